"""A town's intensity-duration-frequency table, as a list or as a grid either way round."""

import re
from collections.abc import Sequence

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.limits import MAX_IDF_CELLS
from gisplan.sources.quantities import MINUTES_IN, NUMBER, minutes_in, record_mm, years_in
from gisplan.sources.source import TABLE_SETTINGS, Given, Source, open_source
from gisplan.sources.tables.spreadsheets import read_table
from gisplan.sources.tables.table import Table
from gisplan.sources.text import plain
from gisplan.sources.units import RainUnits, header_units, rain_units

PERIOD_WORDS = (
    "return",
    "retour",
    "retorno",
    "years",
    "year",
    "period",
    "periode",
    "ari",
    "tr",
    "t",
)
DURATION_WORDS = ("duration", "duree", "duracao", "duracion", "minutes", "min", "hours", "d")
RAIN_WORDS = (
    "depth",
    "intensity",
    "intensite",
    "intensidade",
    "rain",
    "rainfall",
    "pluie",
    "mm",
    "i",
)
RAIN_UNITS_IN_HEADER = re.compile(r"\s*[(\[][^)\]]*(mm|in)[^)\]]*[)\]]|[ _]mm.*")
LEAST_HOUR_MM = 5  # below this, a table's heaviest rain must be in inches
USUAL_MINUTES = {5, 10, 15, 30, 60, 120, 180, 360, 1440}  # no table in hours has two of these
DEPTH_EXPONENT = 0.4  # depth grows about as duration to this power
ROUNDING = 0.97  # a depth may fall this far short of a shorter or commoner storm's
LITRE_S_HA_MM_H = 0.36

# Rows of (return period in years, duration in minutes, depth in mm), sorted.
Idf = tuple[tuple[float, float, float], ...]


def read_idf(given: Given) -> Idf:
    """A table in any layout and units, checked against itself and the world records."""
    known = *TABLE_SETTINGS, "units", "time_units", "return_period", "duration", "rain"
    source = open_source(given, *known)
    table = read_table(source, ("duration", "duree", "return period", "years", "minutes"))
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
    _check(source, rows)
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


def _header(
    table: Table, role: str, words: Sequence[str], taken: Sequence[str | None]
) -> str | None:
    if table.source.get(role):
        return table.need(role)
    free = [h for h in table.headers if h not in taken and not re.search(r"\d", h)]
    fits = (h for word in words for h in free if word in re.findall("[a-z]+", plain(h)))
    return next(fits, None)


def _labels(table: Table, header: str) -> list[str]:
    """A column's texts, with plain numbers written one way."""
    texts = [text.rstrip(":") for text in table.texts(header)]
    if any(re.search("[a-zA-Z]", text) for text in texts):
        return texts
    return [f"{number:.9g}" for number in table.numbers(header)]


def _years(table: Table, labels: Sequence[str]) -> FloatArray:
    years = []
    for label in labels:
        bare = re.sub(r"^(?:tr?|rp|ari|p)[ =_]*", "", label.strip().lower()).replace("_", " ")
        chance = re.fullmatch(rf"({NUMBER}) ?%(?: aep)?", bare)
        number = years_in(f"{chance[1]}y" if chance else bare) or years_in(f"{bare}y")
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
        raise InputError(
            f"{table.source} does not say whether its durations are minutes or hours. "
            f"Give it as {table.source.spelled(time_units='min')}, or with time_units=h."
        )
    return np.array(minutes, float)


def _units(
    table: Table, label: str, years: FloatArray, minutes: FloatArray, values: FloatArray
) -> RainUnits:
    """As stated; else a depth if it grows with the duration, and a rate if it falls."""
    source = table.source
    stated = source.get("units") or header_units(label)
    if units := rain_units(stated):
        return units
    if re.fullmatch(r"l\W*s\W*ha\W*", stated.lower()):
        return RainUnits(LITRE_S_HA_MM_H, 60)
    periods, counts = np.unique(years, return_counts=True)
    same = years == periods[counts.argmax()]
    change = values[same][np.argmax(minutes[same])] - values[same][np.argmin(minutes[same])]
    words = plain(" ".join([label, *table.preamble]))
    if stated or not (change or re.search("depth|intensi", words)):
        raise InputError(
            f"{source} does not give its rain in known units. "
            f"Give it as {source.spelled(units='mm')}, or with units=mm/h."
        )
    titles = re.findall(
        r"\b(?:mm|in(?:ch(?:es)?)?)(?: ?/ ?[a-z]+)|\binches", " ".join(table.preamble).lower()
    )
    rate = change < 0 if change else "intensi" in words
    return next(filter(None, map(rain_units, titles)), RainUnits(1.0, 60 if rate else None))


def _check(source: Source, rows: list[tuple[float, float, float]]) -> None:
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
        raise InputError(
            f"{source} holds too little rain to be in millimetres. "
            f"Give it as {source.spelled(units='in')}, or with units=mm if it is."
        )
