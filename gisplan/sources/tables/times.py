"""The time of each row of a table: its columns, the order of day and month, and its zone."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

import numpy as np
import pandas as pd

from gisplan.arrays import FloatArray, IntArray, first_true
from gisplan.errors import InputError
from gisplan.sources.files.source import SERIES_SETTINGS, Source
from gisplan.sources.files.text import plain
from gisplan.sources.tables.stamps import (
    DAY_MIN,
    ORDERS,
    TIME_OF_DAY,
    Stamps,
    clock_min,
    is_stamp,
    moment_in,
)
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.zones import row_zones, to_utc, typed_zone
from gisplan.sources.typed.quantities import MINUTES_IN, minutes_in

TIME_SETTINGS = ("time", "date", "time_units", "dates", *SERIES_SETTINGS)
TIME_HEADERS = (
    "time", "datetime", "date time", "timestamp", "horodatage", "date heure", "data hora",
    "minutes", "minute", "min", "time min", "t min", "elapsed", "seconds", "second", "time s",
    "t s", "hours", "hour", "time h", "t h", "heure", "heures", "hora", "temps", "t",
)  # fmt: skip
DATE_HEADERS = ("date", "day", "data", "fecha", "jour")
PART_HEADERS = (
    "year|annee|ano|jahr|yy|yr|.*yyyy", "month|mois|mes|monat|mm|mo", "day|jour|dia|tag|dd|dy",
    "hours?|heure|hora|stunde|hh|hh24|hr", "minutes?|min|minuto|mm|mn|mi(_.*)?",
)  # fmt: skip
ELAPSED_HEADER = re.compile(
    rf"((elapsed|time|temps|t)[\W_]+)+(in[\W_])?({'|'.join(MINUTES_IN)})\W*", re.IGNORECASE
)
START_HEADER = re.compile(r"(.*_)?(start|begin|from|debut|inicio)")
SPREADSHEET_ZERO = re.compile(r"^(1899|1900)-\d\d-\d\d[ T]")  # the date of a cell with a time alone
UNIX_SECONDS = 6e8, 5e9  # 1989 to 2128
LONGEST_ELAPSED_MIN = 1e6  # a larger count runs from 1970
MIDNIGHT_JUMP_MIN = DAY_MIN * 2 / 3
SPREADSHEET_DAYS = 20_000, 80_000  # 1954 to 2119, counted as spreadsheets count dates
SPREADSHEET_EPOCH_DAY = 25_569


@dataclass(frozen=True, eq=False)
class Dating:
    """How a record's dates were read. One with no `zone` keeps the times of its own clock."""

    zone: tzinfo | None = UTC
    order: str = ""  # of day and month, if the dates depend on it
    spans: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by likely order
    guessed: bool = False  # the other order gives valid dates too
    put_back: bool = False  # the clock goes back an hour, and later times are moved on by one
    unknown_zone: str = ""  # the file's name for a zone that it does not pin down


@dataclass(frozen=True, eq=False)
class Times:
    """The time of each row of a series. Minutes since 1970 if `dated`, else since the opening."""

    minutes: FloatArray
    dated: bool
    dating: Dating = field(default_factory=Dating)
    window: tuple[float, float] | None = None  # ::from and ::to, if they have been worked out

    def shown(self, minutes: float) -> str:
        """A time as the file's own clock gives it."""
        return written(minutes, self.dated, self.dating.zone)


def in_utc(source: Source, minutes: FloatArray) -> FloatArray:
    """Times that carry no zone, moved to UTC from the zone of `::tz`, if that is given."""
    zone = typed_zone(source)
    return minutes if zone is None else to_utc(minutes, zone)


def window_min(source: Source, dated: bool, zone: tzinfo | None = None) -> tuple[float, float]:
    """`::from` and `::to` in minutes since 1970, infinite if not given. Unless they carry a zone
    they are in that of `::tz`, else in `zone`, the file's own. A day alone counts whole."""
    first, last = (_limit_min(source, key, dated, zone) for key in ("from", "to"))
    if first >= last:
        raise InputError(f"{source}: ::from is not before ::to. Correct one of them.")
    return first, last


def written(minutes: float, dated: bool, zone: tzinfo | None = None) -> str:
    """A time for a message.

    >>> written(90, True), written(90, False)
    ('1970-01-01 01:30', '+1:30')
    """
    with suppress(OverflowError):
        if dated:
            moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=round(minutes * 60))
            return f"{moment.astimezone(zone or UTC):%Y-%m-%d %H:%M}"
    return f"{'-' if minutes < 0 else '+'}{abs(round(minutes)) // 60}:{abs(round(minutes)) % 60:02}"


def time_columns(table: Table) -> list[str]:
    """The headers that between them give each row's time, if any do."""
    return [header for part in _date_and_clock(table) for header in part]


def read_times(table: Table, series: Sequence[IntArray]) -> list[tuple[IntArray, Times]] | None:
    """For each series, its rows in the order of the file or, if that is newest first, reversed;
    and their times, which may be dates, times of day or time elapsed. None with no such column."""
    date, clock = _date_and_clock(table)
    if not date and not clock:
        return None
    for header in (*date, *clock):
        if not all(texts := table.texts(header)):
            where = table.where(texts.index(""))
            raise InputError(f"{where} has no time. Fill it in, or delete the row.")
    zones: Any = pd.Categorical([""]).repeat(len(table))
    if date:
        minutes, dating, zones = _dated(table, date, clock)
    else:
        minutes, dating = _elapsed(table, clock), Dating()
        if not np.isfinite(minutes).all():
            raise InputError(f"{table.where(int(np.isnan(minutes).argmax()))} has no time.")
        if minutes[0] <= LONGEST_ELAPSED_MIN:
            return [
                (r, Times(minutes[r], False)) for r in (_forward(s, minutes, 3) for s in series)
            ]
        if not _all_within(table.numbers(clock[0]), SPREADSHEET_DAYS):
            zones = zones.rename_categories(["UTC"])
    codes, known, unknown = row_zones(table, (*date, *clock), zones)
    dating = replace(dating, unknown_zone=unknown)
    forward = (_forward(rows, minutes, 2) for rows in series)
    return [(r, _on_clock(table.source, minutes[r], codes[r], known, dating)) for r in forward]


def period_lengths_min(table: Table, dating: Dating) -> FloatArray | None:
    """How long before its time each row's period starts, if a column of starts says so."""
    date, clock = _date_and_clock(table)
    for header in table.headers if len(date) == 1 and not clock else ():
        if header != date[0] and START_HEADER.match(plain(header)):
            starts, ends = (
                Stamps.of(table.texts(h)).minutes(dating.order or "dmy") for h in (header, date[0])
            )
            # Some services name a period by its first and last minutes.
            inclusive = np.median(starts[1:] - ends[:-1]) == 1 if len(ends) > 1 else False
            if len(set(starts)) > 1 and (starts - inclusive < ends).all():
                return np.asarray(ends - starts + inclusive)
    return None


def _limit_min(source: Source, key: str, dated: bool, zone: tzinfo | None) -> float:
    if not (text := source.get(key)):
        return np.inf if key == "to" else -np.inf
    stamp, moment = Stamps.of([text]), moment_in(text)
    if moment is None or not dated or not re.match(r"\d{4}", text):
        raise InputError(
            f"{source}: ::{key}={text} cannot be used. It needs a file with dates, and a value "
            "such as 2024-05-03T14:00."
        )
    moment += DAY_MIN * (key == "to" and not stamp.clocks[0])
    own = UTC if stamp.zones[0] else typed_zone(source) or zone or UTC
    return float(to_utc(np.array([moment]), own)[0])


def _forward(rows: IntArray, minutes: FloatArray, least: int) -> IntArray:
    steps = np.diff(minutes[rows])
    falling = len(rows) >= least and (steps < 0).sum() > 4 * (steps > 0).sum()
    return rows[::-1] if falling else rows


def _on_clock(
    source: Source, clock: FloatArray, codes: IntArray, zones: Sequence[tzinfo], dating: Dating
) -> Times:
    """One series in UTC, if its zones are known."""
    if not zones:
        if any(Stamps.of([t]).zones[0] for t in map(source.get, ("from", "to")) if t):
            source.ask("tz", "::from or ::to has a time zone, and the file has none.", {"UTC": ""})
        return Times(clock, True, replace(dating, zone=None), window_min(source, True))
    minutes = np.empty_like(clock)
    for code in np.unique(codes):
        minutes[codes == code] = to_utc(clock[codes == code], zones[code])
    # ::from and ::to are on the clock that the file keeps at those times.
    rough = np.clip(window_min(source, True), clock.min(), clock.max())
    start, end = (zones[codes[np.argmax(clock >= limit)]] for limit in rough)
    window = _limit_min(source, "from", True, start), _limit_min(source, "to", True, end)
    return Times(minutes, True, replace(dating, zone=typed_zone(source) or start), window)


def _date_and_clock(table: Table) -> tuple[list[str], list[str]]:
    """The columns of the date, which may hold the time too, and those of the time of day or the
    time elapsed. What no header names is known by its cells, so that times are never ignored."""
    date, time = table.find("date", *DATE_HEADERS), table.find("time", *TIME_HEADERS)
    if time and _holds_dates(table, time):
        return [time], []
    dates = [h for h in table.headers if _holds_dates(table, h)]
    # Eight digits alone may as well be a station's number.
    dates = [h for h in dates if not re.fullmatch(r"\d{8}", table.texts(h, 1)[0]) or _is_dated(h)]
    free, parts = list(table.headers), []
    for pattern in PART_HEADERS:
        parts.append(next((h for h in free if re.fullmatch(pattern, plain(h))), ""))
        free = [h for h in free if h != parts[-1] and (parts[0] or plain(h) != "mm")]
    year, month, day, hour, minute = parts
    if time and plain(time) == "t" and not table.source.get("time") and (dates or year):
        time = None  # a temperature
    time = time or next(filter(ELAPSED_HEADER.fullmatch, table.headers), None)
    clocks = [h for h in table.headers if all(map(TIME_OF_DAY.fullmatch, table.texts(h, 5)))]
    time = time or _most_varied(table, clocks) or hour
    clock = [time] if time else []
    if (
        hour
        and minute
        and time in (hour, minute)
        and (plain(minute) != "mm" or plain(month) == "mm")
    ):
        clock = [hour, minute]
    if year and month and day and date in (None, day):
        return [year, month, day], clock
    if date and date != time and _holds_dates(table, date):
        return [date], clock
    if date and (not time or table.source.get("date") or plain(date) == "date"):
        return ([date], clock) if time else ([], [date])
    date = _most_varied(table, dates)
    counted = time and time not in clocks and time != hour
    if not date or counted or not (time or len(set(table.texts(date))) > 1):
        return [], clock
    return [date], clock


def _is_dated(header: str) -> bool:
    return bool(re.search("dat|yyyy|jj", plain(header)))


def _holds_dates(table: Table, header: str) -> bool:
    first = SPREADSHEET_ZERO.sub("", table.texts(header, 1)[0])
    return is_stamp(first) and (not first.isdigit() or moment_in(first) is not None)


def _most_varied(table: Table, headers: list[str]) -> str | None:
    """The column with most distinct values. Of equals, such as a start and an end, the last."""
    if len(headers) > 1:
        return max(reversed(headers), key=lambda header: len(set(table.texts(header))))
    return next(iter(headers), None)


def _dated(table: Table, date: list[str], clock: list[str]) -> tuple[FloatArray, Dating, Any]:
    """Each row's time on the file's clock, and the zone written after it."""
    days = list(map("-".join, zip(*map(table.texts, date), strict=True)))
    later: FloatArray = np.zeros(len(table))
    if re.fullmatch(r"\d{5}", days[0]):  # as a spreadsheet counts them
        days, later = ["1970-01-01"] * len(table), _counted(table, date[0])
    stamps = Stamps.of(days)
    zones = stamps.zones
    # A spreadsheet adds 00:00 to a date, but any other time beside it makes a clock needless.
    if clock and not any(text.strip("0:") for text in stamps.clocks.categories):
        codes, texts = pd.factorize(np.array(table.texts(clock[0]), object))
        hours = [SPREADSHEET_ZERO.sub("", text) for text in texts]
        counted = re.search("min|sec|_s$", plain(clock[0])) and ":" not in hours[0]
        if len(clock) == 2 or counted or any(re.fullmatch(r"\d+[.,]\d+|\d+min", h) for h in hours):
            later = later + _elapsed(table, clock, wrap=False)
        else:
            digits = 4 if hours[0].isdigit() and max(map(len, hours)) > 2 else 1
            times = Stamps.of([f"1970-01-01 {hour.zfill(digits)}" for hour in hours])
            later, zones = later + times.minutes("dmy")[codes], times.zones[codes]
    return *_in_order(table, [*date, *clock], stamps, later), zones


def _in_order(
    table: Table, headers: list[str], stamps: Stamps, later_min: FloatArray
) -> tuple[FloatArray, Dating]:
    """Day first or month first: whichever reads every row, or alone gives one short event."""
    source = table.source
    typed = source.choice("dates", *ORDERS)
    orders = [typed] if typed else ["dmy", "mdy"]
    read = {order: stamps.minutes(order) + later_min for order in orders}
    valid = {order: minutes for order, minutes in read.items() if np.isfinite(minutes).all()}
    if not valid:
        row = max(int(np.isnan(minutes).argmax()) for minutes in read.values())
        text = " ".join(table.texts(header)[row] for header in headers)
        raise InputError(
            f"{table.where(row)}: {text!r} is not a date and time, or not like the others. "
            "Write it as in 2024-05-03 14:10."
        )
    (order, minutes), *other = valid.items()
    if not other or np.array_equal(minutes, other[0][1]):
        return minutes, Dating(order="" if other else order)
    spans = {order: (float(m.min()), float(m.max())) for order, m in valid.items()}
    first, last = window_min(source, True)
    likely = [o for o, (start, end) in spans.items() if start <= last and end >= first] or [*spans]
    short = [o for o in likely if np.ptp(spans[o]) < 27 * DAY_MIN and (valid[o] % DAY_MIN).any()]
    if not short:
        shown = {o: " to ".join(written(at, True) for at in spans[o]) for o in likely}
        question = f"Is the day or the month first in {stamps.days[0]!r}?"
        short = [source.decide("dates", question, shown)]
    return valid[short[0]], Dating(order=short[0], spans={o: spans[o] for o in short}, guessed=True)


def _elapsed(table: Table, clock: list[str], wrap: bool = True) -> FloatArray:
    """Times with no date: plain numbers, durations such as 30min, or times of day."""
    texts = table.texts(clock[0])
    if len(clock) == 2:
        minutes = table.numbers(clock[0]) * 60 + table.numbers(clock[1])
    elif not re.search(r"[:a-df-zA-Z]", "".join(texts)):
        return _counted(table, clock[0])
    else:
        clocks = {text: SPREADSHEET_ZERO.sub("", text) for text in set(texts)}
        known = {
            t: clock_min(b) if ":" in b or b == "0" else minutes_in(b) for t, b in clocks.items()
        }
        minutes = np.array([known[text] for text in texts], float)
    if (row := first_true(np.isnan(minutes))) is not None:
        raise InputError(
            f"{table.where(row)}: {texts[row]!r} is not a time. "
            "Write all times alike, as in 2024-05-03 14:10, 14:10 or 30min."
        )
    if not wrap or (len(clock) == 1 and ":" not in texts[0]):
        return minutes
    # Times of day run on past midnight, and back again where the next gauge's rows begin. A
    # smaller step back is a mistake, left for the caller.
    midnights = 0
    for row, step in enumerate(np.diff(minutes), 1):
        midnights += int(step < -MIDNIGHT_JUMP_MIN) - int(midnights and step > MIDNIGHT_JUMP_MIN)
        minutes[row] += midnights * DAY_MIN
    return np.asarray(minutes - minutes.min())


def _counted(table: Table, header: str) -> FloatArray:
    """Plain numbers, in the unit that `::time_units` or the header names."""
    source, numbers = table.source, table.numbers(header)
    words = plain(source.get("time_units") or header).split("_")
    if not (units := [word for word in words if word in MINUTES_IN]):
        if _all_within(numbers, SPREADSHEET_DAYS):
            return np.round((numbers - SPREADSHEET_EPOCH_DAY) * DAY_MIN, 1)
        for seconds in (numbers, numbers / 1000):
            if _all_within(seconds, UNIX_SECONDS):
                return seconds / 60
        span = np.ptp(np.nan_to_num(numbers))
        lasting = {
            unit: f"it lasts {span * MINUTES_IN[unit]:,g} minutes" for unit in ("min", "h", "s")
        }
        source.ask("time_units", f"What does the column {header!r} count?", lasting)
    return numbers * MINUTES_IN[units[-1] if units else "min"]


def _all_within(numbers: FloatArray, limits: tuple[float, float]) -> bool:
    return bool(np.all((limits[0] < numbers) & (numbers < limits[1])))
