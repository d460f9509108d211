"""Readings over time, as gauges give them: which column, in which units, and which rows."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import FloatArray, IntArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.text import plain, words
from gisplan.sources.files.units import (
    has_other_factor,
    header_units,
    m3_s_in,
    metres_in,
    rain_units,
    units_named,
)
from gisplan.sources.geometry.coordinates import LAT, LON
from gisplan.sources.tables.codes import meaning_of
from gisplan.sources.tables.numbers import is_number
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.table import WITH_UNITS, Table
from gisplan.sources.tables.times import Times, time_columns

PARAMETER_HEADERS = ("parameter code", "parameter", "grandeur hydro", "grandeur hydro elab",
                     "measure", "variable", "element")  # fmt: skip
VALUE_HEADER = re.compile(r"(value|valeur|valor|wert|result|resultat_obs|column_\d+)(_.*)?")
NOT_MEASURED = re.compile(
    r"qual|flag|code|status|statut|sigma|grade|symbol|duration|radius|rayon|(^|_)(cd|id|qn|no)(_|$)"
    r"|temperat|(^|_)temp(_|$)|wind|humid|pressure|snow|evap|veloc|batter|wave|depth_to|^[-\d_]+$"
)
# What services write where they have no reading.
NO_READING = {"m", "mm", "missing", "ice", "eqp", "ssn", "dis", "mnt", "rat", "bkw", "fld", "***",
              "dry", "zfl", "pr", "tst"}  # fmt: skip
REMARKED = re.compile(r"([-\d.]*)_[A-Z][A-Za-z]{1,2}")  # the USGS's 2.4_Rat and _Eqp
NO_READING_NUMBERS = -999, -999.9, -999.99, -9999, -9999.9, -99999, -999999, -32768
RESOLUTION = re.compile(r"(?i)(?=.*\b0\.\d).*(r[eé]solution|accura|pr[eé]cision|bucket|\btip)")
LEAST_JUDGED = 12  # readings; fewer are a sketch, whose steps are meant
MOST_POINTED_OUT = 3
GAP_STEPS, LEAST_GAP_MIN = 4, 120


@dataclass(frozen=True)
class Quantity:
    """Something that a gauge measures, such as flow or rain.

    `role` is the setting that names its column, and `words` match a header that is likely to.
    """

    role: str
    words: str
    scale_of: Callable[[str], Hashable]  # equal for two spellings of a unit, and None for no unit


FLOW = Quantity(
    "flow", "(in|out|stream)?flow|discharge|debit|vazao|caudal|abfluss|portata|q", m3_s_in
)
LEVEL = Quantity(
    "level",
    "(water|sea)?level|stage|height|tide|surge|niveau|hauteur|cote|cota|nivel|livello|wasserstand"
    "|pegel|wse|wl|h|(total|observed|verified|preliminary|predict[a-z]+|forecast)(?=_?(m|cm|ft)?$)",
    metres_in,
)
RAIN = Quantity(
    "rain",
    "(rain|precip|pluie|pluvio|chuva|lluvia|pioggia|niederschlag|prcp|intensit|cumul)[a-z]*|rr",
    rain_units,
)


@dataclass(frozen=True, eq=False)
class Column:
    """A column's numbers, all that the file says about it, and the units that it may be in."""

    header: str
    about: str
    values: FloatArray
    units: list[str]
    sure: bool  # the units are said of this column, and not just somewhere in the file


def read_column(
    table: Table, quantity: Quantity, marks: Mapping[str, str] = {}
) -> tuple[Table, Column]:
    """The column of that quantity, and the rows that hold it. `marks` are cells to replace."""
    others = [other for other in (FLOW, LEVEL, RAIN) if other != quantity]
    table, parameter = _one_parameter(table, quantity)
    if named := table.source.get("variable"):
        table = replace(table, source=table.source.given(**{quantity.role: named}))
    header = table.choose(
        quantity.role,
        f"Which column is the {quantity.role}?",
        _candidates(table, quantity, others, parameter),
    )
    about = "; ".join(filter(None, [table.about(header), parameter]))
    remarked = filter(None, map(REMARKED.fullmatch, set(table.texts(header))))
    marks = dict.fromkeys(NO_READING, "") | {f[0].lower(): f[1] for f in remarked} | dict(marks)
    table, in_cells = table.without_units(header, quantity.scale_of, marks)
    written = {*table.units(), *in_cells}
    if len(set(map(quantity.scale_of, written))) > 1:
        raise InputError(
            f"{table.source} mixes the units {', '.join(sorted(written)[:5])}. Keep to one, or "
            "choose rows with ::only=COLUMN:VALUE."
        )
    values = table.numbers(header)
    values[np.isin(values, NO_READING_NUMBERS)] = np.nan
    units, sure = _stated_units(table, quantity, [header_units(header), *sorted(written)], about)
    foreign = [u for u in (header_units(header), *written) if any(q.scale_of(u) for q in others)]
    if foreign and not (sure or has_other_factor(header) or table.source.get("units")):
        raise InputError(
            f"{table.source}: {header!r} is in {foreign[0]}, which are the wrong units for a "
            f"{quantity.role}. Name another column with ::{quantity.role}, or correct the header."
        )
    return table, Column(header, about, values, units, sure)


def settle_units(
    table: Table, column: Column, possible: Mapping[str, str], usual: Mapping[str, str] = {}
) -> str:
    """As typed or stated, else `usual` for one of gisplan's own headers, else asked about.
    `possible` gives the units that make sense, each with what the readings would then be."""
    source = table.source
    if column.sure or source.get("units"):
        stated = {unit: possible.get(unit, "") for unit in column.units}
        return source.decide("units", f"It gives several units for {column.header!r}.", stated)
    own = usual.get(plain(column.header), "")
    if own in possible and not (column.units or table.may_be_imperial):
        return own
    source.ask("units", f"It gives no units for {column.header!r}, or unclear ones.", possible)
    return next(iter(possible))


def in_order(
    table: Table, rows: IntArray, times: Times, before_min: float = 0
) -> tuple[IntArray, Times]:
    """A series' rows from first to last, where times may repeat. Of a long record only those are
    kept that lie between `::from` (less `before_min`) and `::to`, and the next on either side."""
    minutes, (first, last) = times.minutes, times.window or (-np.inf, np.inf)
    if not times.dated and table.source.get("from", "to"):
        raise InputError(f"{table.source} has no dates, so ::from and ::to cannot be used.")
    if minutes.max() < first or minutes.min() > last:
        raise InputError(
            f"{table.source} runs from {times.shown(minutes.min())} to "
            f"{times.shown(minutes.max())}. Set ::from and ::to within that."
        )
    start = minutes[minutes < first - before_min].max(initial=-np.inf)
    kept = (start <= minutes) & (minutes <= minutes[minutes > last].min(initial=np.inf))
    rows, minutes = rows[kept], minutes[kept]
    if times.dated and times.dating.zone is None:
        for change in _clocks_put_back(minutes):
            first, last = (at + 60 * (at > minutes[change] + 60) for at in (first, last))
            minutes[change:] += 60
            times = replace(times, dating=replace(times.dating, put_back=True))
    if (late := first_true(np.diff(minutes) < 0)) is not None:
        order = np.argsort(minutes, kind="stable")
        steps = np.diff(minutes[order])
        # A few rows out of place may hold a mistyped time, unless they sort into even steps.
        many = (np.diff(minutes) < 0).sum() > max(2, len(rows) / 10)
        if not times.dated or not (many or 0 < steps.max() <= 1.5 * steps[steps > 0].min()):
            raise InputError(
                f"{table.where(rows[late + 1])}: the times are out of order, as this one is before "
                "the one above. Correct it, or sort the rows by time."
            )
        rows, minutes = rows[order], minutes[order]
    return rows, replace(times, minutes=minutes, window=(first, last))


def once_each(
    table: Table, rows: IntArray, times: Times, values: FloatArray
) -> tuple[IntArray, Times]:
    """Of the rows for one time, which must agree unless they are blank, the one with a value."""
    order = np.lexsort((np.isnan(values[rows]), times.minutes))
    rows, minutes = rows[order], times.minutes[order]
    again = np.diff(minutes, prepend=np.nan) == 0
    if (row := first_true(again & (np.abs(np.diff(values[rows], prepend=0)) > 0))) is not None:
        raise InputError(
            f"{table.where(rows[row])} is a second value for {times.shown(minutes[row])}. Keep one "
            "or, if the file holds several series, choose one with ::only=COLUMN:VALUE."
        )
    return rows[~again], replace(times, minutes=minutes[~again])


def period_facts(times: Times, first_min: float, last_min: float) -> list[Message]:
    """The period and the zone, for the line that says what was read."""
    period = message("read.period", first=times.shown(first_min), last=times.shown(last_min))
    if not times.dated:
        return [period]
    zone = times.dating.zone
    said = [period, message("read.zone", zone=str(zone)) if zone else message("read.no_zone")]
    said += [message(f"read.{times.dating.order}")] if times.dating.guessed else []
    return said + ([message("read.put_back")] if times.dating.put_back else [])


def gaps(name: str, times: Times, step_min: float) -> list[Message]:
    """The longest stretches with no reading. A gauge that drowns leaves one at the very peak."""
    minutes, lengths = times.minutes, np.diff(times.minutes)
    longest = np.argsort(-lengths, kind="stable")[:MOST_POINTED_OUT]
    return [
        message("gauge.gap", file=name, first=times.shown(start), last=times.shown(end))
        for start, end in zip(minutes[longest], minutes[longest + 1], strict=True)
        if end - start > max(GAP_STEPS * step_min, LEAST_GAP_MIN)
    ]


def faults(name: str, times: Times, values: FloatArray, least: float, units: str) -> list[Message]:
    """Where a gauge jumps by over `least`, far faster than around, or sticks at one value."""
    if len(values) < LEAST_JUDGED:
        return []
    changes, minutes = np.diff(values), times.minutes
    rates = np.abs(changes) / np.diff(minutes)
    jumps = []
    for at in np.flatnonzero(np.abs(changes) > max(least, np.ptp(values) / 10)).tolist():
        around = np.delete(np.arange(max(at - 6, 0), min(at + 7, len(rates))), min(at, 6))
        # A flash flood rises over several readings.
        along = rates[around[(np.abs(around - at) == 1) & (changes[around] * changes[at] > 0)]]
        if rates[at] > max(5 * np.median(rates[around]), 3 * along.max(initial=0)):
            jumps.append(at)
    ends = np.flatnonzero(np.append(changes != 0, True))
    starts, finest = np.append(0, ends[:-1] + 1), np.abs(changes[changes != 0]).min(initial=np.inf)
    stuck = []
    long = (ends - starts >= 5) & (values[starts] != 0)
    for start, end in zip(starts[long], ends[long], strict=True):
        beside = np.abs(np.append(changes[max(start - 6, 0) : start], changes[end : end + 6]))
        # At the pace of the readings on either side, it would have moved by many of its units.
        moved = np.median(beside) * (end - start) if len(beside) else 0
        if moved >= 12 * finest:
            first, last = times.shown(minutes[start]), times.shown(minutes[end])
            facts = {"first": first, "last": last, "value": values[start], "units": units}
            stuck.append(message("gauge.stuck", file=name, **facts))
    return _jumps(name, times, changes, jumps, units) + stuck[:MOST_POINTED_OUT]


def _jumps(
    name: str, times: Times, changes: FloatArray, jumps: list[int], units: str
) -> list[Message]:
    """The largest first. One that the next undoes is told with it, as a stretch of readings."""
    said, waiting = [], jumps[::-1]
    while waiting:
        at = waiting.pop()
        key, rows = "gauge.jump", {"first": at, "last": at + 1}
        facts = {"file": name, "change": changes[at], "units": units}
        if waiting and -2 < changes[waiting[-1]] / changes[at] < -0.5:
            key, back = "gauge.jump_and_back", waiting.pop()
            rows |= {"until": back, "again": back + 1}
            facts["back"] = changes[back]
        facts |= {field: times.shown(times.minutes[row]) for field, row in rows.items()}
        said.append((abs(changes[at]), message(key, **facts)))
    return [note for _, note in sorted(said, key=lambda pair: -pair[0])[:MOST_POINTED_OUT]]


def _one_parameter(table: Table, quantity: Quantity) -> tuple[Table, str]:
    """Where a column says what each row measures: the rows of this quantity, and their words."""
    header = next((h for name in PARAMETER_HEADERS for h in table.named(name)), None)
    value = next((plain(h) for h in table.headers if VALUE_HEADER.fullmatch(plain(h))), None)
    if not header or not value:
        return table, ""
    texts = np.array(table.texts(header))
    said = {
        text: meaning_of(f"{value}_{plain(text).zfill(5 * text.isdigit())}")
        or text.rpartition("measures/")[2].replace("-", ", ")
        for text in dict.fromkeys(texts.tolist())
    }
    likely = [text for text in said if _says(said[text], quantity)] or list(said)
    if len(likely) > 1:
        answers = {f"{header}:{text}": "" for text in likely}
        table.source.ask("only", f"Which rows are the {quantity.role}?", answers)
    return table.take(texts == likely[0]), said[likely[0]]


def _says(text: str, quantity: Quantity) -> bool:
    return bool(re.search(rf"(?<![a-z])({quantity.words})(?![a-z])", words(text)))


def _candidates(
    table: Table, quantity: Quantity, others: Sequence[Quantity], parameter: str
) -> list[str]:
    """The columns of numbers whose name or units are the quantity's; else those of no other."""
    taken = {*time_columns(table), table.find(*LON), table.find(*LAT)}
    about = {header: table.about(header) for header in table.headers if header not in taken}
    about = {h: text for h, text in about.items() if not NOT_MEASURED.search(plain(text))}
    numeric = [h for h in about if any(map(_has_number, set(table.texts(h))))]
    in_units = [h for h in numeric if quantity.scale_of(header_units(h))]
    alien = [
        h
        for h in numeric
        if any(_says(about[h], other) for other in others) and not _says(about[h], quantity)
    ]
    named = [h for h in numeric if _says(about[h], quantity)]
    named = [
        h for h in named if h in in_units or not any(q.scale_of(header_units(h)) for q in others)
    ] or named
    own = any(plain(h).partition("_")[0] == quantity.role for h in named)
    fits = [h for h in numeric if h in named or (h in in_units and h not in alien and not own)]
    if parameter or not fits:
        fits = [h for h in numeric if VALUE_HEADER.fullmatch(plain(h))] or fits
    return (
        fits or [h for h in numeric if h not in alien] or [h for h in about if _says(h, quantity)]
    )


def _has_number(text: str) -> bool:
    found = WITH_UNITS.fullmatch(text)
    return is_number(found[1] if found else text)


def _stated_units(
    table: Table, quantity: Quantity, written: Sequence[str], about: str
) -> tuple[list[str], bool]:
    """Every unit that the cells, the header or a comment state, and whether they are clear.

    Units that differ are all returned. A comment on units counts against the header's.
    """
    scale_of = quantity.scale_of
    own = [unit for unit in written if scale_of(unit)] or units_named(about, scale_of)
    lines = {line: units for line in table.preamble if (units := units_named(line, scale_of))}
    on_units = [line for line in lines if re.search("(?i)unit|einheit", line)]
    on_it = [line for line in lines if _says(line, quantity) or "alue" in line]
    heeded = on_units or ([] if own else on_it)
    if {*map(scale_of, own)} & {scale_of(unit) for line in heeded for unit in lines[line]}:
        heeded = []
    stated = own + [unit for line in heeded for unit in lines[line]]
    found = stated or [unit for units in lines.values() for unit in units]
    unclear = any(map(has_other_factor, [about, *heeded])) or any(map(RESOLUTION.search, heeded))
    distinct = list({scale_of(unit): unit for unit in reversed(found)}.values())[::-1]
    return distinct, bool(stated) and not unclear


def _clocks_put_back(minutes: FloatArray) -> list[int]:
    """The first rows after summer time ends: early on a Sunday of spring or autumn, the clock
    goes back to what would be its next step but for an hour."""
    steps = np.diff(minutes)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 0
    after = np.flatnonzero((steps <= 0) & (np.abs(steps + 60 - step) <= step / 10)) + 1
    moments = minutes[after].astype("int64").astype("datetime64[m]")
    month = moments.astype("datetime64[M]").astype(int) % 12 + 1
    sunday = (minutes[after] + 60) // DAY_MIN % 7 == 3
    early = (minutes[after] + 60) % DAY_MIN <= 5 * 60
    return list(after[sunday & early & np.isin(month, (2, 3, 4, 9, 10, 11))])
