"""A town's intensity-duration-frequency table, as a list or as a grid either way round."""

import re
from collections.abc import Sequence

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.limits import MAX_IDF_CELLS
from gisplan.sources.files.source import TABLE_SETTINGS, Given, Source, opened
from gisplan.sources.files.text import plain
from gisplan.sources.files.units import RainUnits, header_units, rain_units, units_named
from gisplan.sources.tables.spreadsheets import read_table
from gisplan.sources.tables.table import Table
from gisplan.sources.typed.quantities import MINUTES_IN, NUMBER, minutes_in, record_mm, years_in

PERIOD_WORDS = "return|retour|retorno|years?|periode?|ari|tr|t"
DURATION_WORDS = "duration|duree|duracao|duracion|minutes|min|hours|d"
RAIN_WORDS = "depth|intensity|intensite|intensidade|rain|rainfall|pluie|mm|i"
SETTINGS = (*TABLE_SETTINGS, "units", "time_units", "return_period", "duration", "rain")
RAIN_UNITS_IN_HEADER = re.compile(r"\s*[(\[][^)\]]*(mm|in)[^)\]]*[)\]]|[ _]mm.*")
LEAST_HOUR_MM = 5  # below this, a table's heaviest rain must be in inches
USUAL_MINUTES = {5, 10, 15, 30, 60, 120, 180, 360, 1440}  # no table in hours has two of these
DEPTH_EXPONENT = 0.4  # depth grows about as duration to this power
ROUNDING = 0.97  # a depth may fall this far short of a shorter or commoner storm's
LITRE_S_HA_MM_H = 0.36

# Rows of (return period in years, duration in minutes, depth in mm), sorted.
Idf = tuple[tuple[float, float, float], ...]


def read_idf(given: Given, notes: list[Message] | None = None) -> Idf:
    """A table in any layout and units, checked against itself and the world records. The line
    that says how it was read is added to `notes`."""
    with opened(given, *SETTINGS) as source:
        expect = "duration", "duree", "return period", "years", "minutes"
        rows = _curve(read_table(source, expect))
    if notes is not None:
        first, last = (
            message("read.rainfall", years=y, minutes=t, mm=mm) for y, t, mm in (rows[0], rows[-1])
        )
        notes.append(source.understood(message("read.period", first=first, last=last)))
    return rows


def _curve(table: Table) -> Idf:
    source = table.source
    # NOAA's Atlas 14 goes on, under further titles, to the bounds of its estimates.
    bounds = [bool(re.search("(?i)bound of", text)) for text in table.texts(table.headers[0])]
    table = table.take(np.cumsum(bounds) == 0)
    if len(table) * len(table.headers) > MAX_IDF_CELLS:
        raise InputError(f"{source} has over {MAX_IDF_CELLS:,} cells. Give the table of one place.")
    years, minutes, values, label = _cells(table)
    given_cells = np.isfinite(values)
    years, minutes, values = (column[given_cells] for column in (years, minutes, values))
    if not len(values) or not all(np.all((a > 0) & (a < 1e6)) for a in (years, minutes, values)):
        raise InputError(
            f"{source} has a return period, duration or depth that is missing, zero or negative. "
            "Fill it in, or delete its row."
        )
    units = _units(table, label, years, minutes, values)
    depths_mm = values * units.mm * (minutes / units.per_min if units.per_min else 1)
    rows = sorted(
        {*zip(years.tolist(), minutes.tolist(), depths_mm.round(4).tolist(), strict=True)}
    )
    _check(source, rows, "/h" if units.per_min else "")
    return tuple(rows)


def _cells(table: Table) -> tuple[FloatArray, FloatArray, FloatArray, str]:
    """Each value with its return period and duration, and the words that may give its units."""
    period = _header(table, "return_period", PERIOD_WORDS, ())
    duration = _header(table, "duration", DURATION_WORDS, (period,))
    if period and duration:
        rain = _header(table, "rain", RAIN_WORDS, (period, duration)) or table.need("rain")
        years = _years(table, _labels(table, period))
        minutes = _minutes(table, duration, _labels(table, duration))
        return years, minutes, table.numbers(rain), rain
    return _grid_cells(table, period, duration)


def _grid_cells(
    table: Table, period: str | None, duration: str | None
) -> tuple[FloatArray, FloatArray, FloatArray, str]:
    """The same for a grid, whose other headers are durations or else return periods."""
    named = [header for header in table.headers if not re.fullmatch(r"column \d+", header)]
    across = [header for header in named if re.search(r"\d", header)]
    corner = duration or period or next((h for h in table.headers if h not in across), None)
    if not across or not corner:
        raise InputError(
            f"{table.source} is not a rainfall table. Give the columns return_period_y, "
            "duration_min and depth_mm, or one row per duration and one column per return period."
        )
    down = _labels(table, corner)
    heads = [h if "min" in h else RAIN_UNITS_IN_HEADER.sub("", h) for h in across]
    values = np.concatenate([table.numbers(header) for header in across])
    periods_down = period == corner and not _header(table, "duration", DURATION_WORDS, ())
    if periods_down or all(minutes_in(head) for head in heads):
        years = np.tile(_years(table, down), len(across))
        return years, np.repeat(_minutes(table, "", heads), len(down)), values, across[0]
    minutes = np.tile(_minutes(table, corner, down), len(across))
    return np.repeat(_years(table, heads), len(down)), minutes, values, across[0]


def _header(table: Table, role: str, words: str, taken: Sequence[str | None]) -> str | None:
    """The header that has the likeliest of those words. Two for rain are asked about."""
    if table.source.get(role):
        return table.need(role)
    free = [h for h in table.headers if h not in taken and not re.search(r"\d", h)]
    for word in words.split("|"):
        if fits := [h for h in free if re.search(f"(?<![a-z]){word}(?![a-z])", plain(h))]:
            return (
                table.choose(role, "Which column is the rain?", fits) if role == "rain" else fits[0]
            )
    return None


def _labels(table: Table, header: str) -> list[str]:
    """A column's texts, with plain numbers written one way."""
    texts = [text.rstrip(":") for text in table.texts(header)]
    if any(re.search("[a-zA-Z]", text) for text in texts):
        return texts
    return [f"{number:.9g}" for number in table.numbers(header)]


def _years(table: Table, labels: Sequence[str]) -> FloatArray:
    years = []
    for label in labels:
        figure = re.sub(r"^(?:tr?|rp|ari|p)[ =_]*", "", label.strip().lower()).replace("_", " ")
        chance = re.fullmatch(rf"({NUMBER}) ?%(?: aep)?", figure)
        number = years_in(f"{chance[1]}y" if chance else figure) or years_in(f"{figure}y")
        if not number:
            raise InputError(f"{table.source}: {label!r} is no return period. Write it as in 10y.")
        years.append(100 / number if chance else number)
    return np.array(years)


def _minutes(table: Table, header: str, labels: Sequence[str]) -> FloatArray:
    words = re.findall("[a-z]+", plain(table.source.get("time_units") or header))
    unit = next((word for word in reversed(words) if word in MINUTES_IN and word != "d"), None)
    minutes = [minutes_in(label) or minutes_in(f"{label} {unit or 'min'}") for label in labels]
    for label, found in zip(labels, minutes, strict=True):
        if not found:
            raise InputError(
                f"{table.source}: {label!r} is no duration. Write it as in 30min or 2h."
            )
    usual = len(USUAL_MINUTES & set(minutes)) >= min(2, len(set(minutes)))
    if not (unit or usual or all(map(minutes_in, labels))):
        question = "Are its durations in minutes or hours?"
        table.source.ask("time_units", question, {"min": "", "h": ""})
    return np.array(minutes, float)


def _units(
    table: Table, label: str, years: FloatArray, minutes: FloatArray, values: FloatArray
) -> RainUnits:
    """As stated; else a depth if it grows with the duration, and a rate if it falls."""
    source = table.source
    stated = source.get("units") or header_units(label) or "/".join(table.units())
    if units := rain_units(stated):
        return units
    if re.fullmatch(r"l\W*s\W*ha\W*", stated.lower()):
        return RainUnits(LITRE_S_HA_MM_H, 60)
    periods, counts = np.unique(years, return_counts=True)
    same = years == periods[counts.argmax()]
    change = values[same][np.argmax(minutes[same])] - values[same][np.argmin(minutes[same])]
    words = plain(" ".join([label, *table.preamble]))
    rate = change < 0 if change else "intensi" in words
    titles = [unit for line in table.preamble for unit in units_named(line, rain_units)]
    titles = [unit for unit in titles if not re.fullmatch("m|met.*|f[eot]*", unit)]
    per = "/h" if rate else ""
    if source.get("units"):
        raise InputError(f"{source}: {stated} is no unit of rain. Use mm, mm/h, in or l/s/ha.")
    if stated or not (change or titles or re.search("depth|intensi", words)):
        source.ask("units", "It does not give its rain in known units.", {"mm": "", "mm/h": ""})
    named = {
        rain_units(unit if "/" in unit or "per" in unit else unit + per): unit for unit in titles
    }
    if len(named) > 1:
        source.ask("units", "Its titles give several units.", dict.fromkeys(named.values(), ""))
    return next(filter(None, named), RainUnits(1.0, 60 if rate else None))


def _check(source: Source, rows: list[tuple[float, float, float]], per: str) -> None:
    fix = f"Check the figure, or give the units, as in {source.spelled(units='mm/h')}."
    for years, minutes, mm in rows:
        where = f"{source}: {mm:g} mm in {minutes:g} minutes at {years:g} years"
        if mm > record_mm(minutes):
            raise InputError(f"{where} is beyond the world record. {fix}")
        for other_years, other_minutes, other_mm in rows:
            lesser = other_years <= years and other_minutes <= minutes
            same = (other_years, other_minutes) == (years, minutes)
            if (lesser and other_mm * ROUNDING > mm) or (same and other_mm != mm):
                raise InputError(
                    f"{where} contradicts {other_mm:g} mm in {other_minutes:g} minutes at "
                    f"{other_years:g} years: a longer or rarer storm holds more rain. {fix}"
                )
    hour_mm = max(mm / (minutes / 60) ** DEPTH_EXPONENT for _, minutes, mm in rows)
    if hour_mm < LEAST_HOUR_MM and not source.get("units"):
        inches = {f"{unit}{per}": "" for unit in ("in", "mm")}
        source.ask("units", "It holds too little rain to be in millimetres.", inches)
