"""Times as files write them: in a name, in a CF attribute, or in a table's column."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
from dateutil.parser import parse

from gisplan.arrays import FloatArray, IntArray, first_true
from gisplan.errors import InputError
from gisplan.sources.quantities import MINUTES_IN, minutes_in
from gisplan.sources.source import Source
from gisplan.sources.tables.table import Table, cell_text
from gisplan.sources.tables.zones import to_utc, typed_zone
from gisplan.sources.text import plain

DAY_MIN = 1440.0
CF_MINUTES_IN = MINUTES_IN | {
    "months": 30.4 * DAY_MIN,
    "milliseconds": 1 / 6e4,
    "nanoseconds": 1 / 6e10,
}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TIME_SETTINGS = ("time", "date", "time_units", "dates")
TIME_HEADERS = (
    "time", "datetime", "date time", "timestamp", "horodatage", "date heure", "data hora",
    "minutes", "minute", "min", "time min", "t min", "elapsed", "seconds", "second", "time s",
    "t s", "hours", "hour", "time h", "t h", "heure", "heures", "hora", "temps", "t",
)  # fmt: skip
DATE_HEADERS = ("date", "day", "data", "fecha", "jour")
PART_HEADERS = (
    ("year", "annee", "ano", "jahr"), ("month", "mois", "mes", "monat"),
    ("day", "jour", "dia", "tag"), ("hour", "hours", "heure", "hora", "stunde"),
    ("minute", "minutes", "min", "minuto"),
)  # fmt: skip
ELAPSED_HEADER = re.compile(
    rf"((elapsed|time|temps|t)[\W_]+)+(in[\W_])?({'|'.join(MINUTES_IN)})\W*", re.IGNORECASE
)
START_HEADER = re.compile(r"(.*_)?(start|begin|from|debut|inicio)")
UNIX_SECONDS = 6e8, 5e9  # 1989 to 2128
LONGEST_ELAPSED_MIN = 1e6  # a larger count runs from 1970
MIDNIGHT_JUMP_MIN = DAY_MIN * 2 / 3
SPREADSHEET_DAYS = 20_000, 80_000  # 1954 to 2119, counted as spreadsheets count dates
SPREADSHEET_EPOCH_DAY = 25_569

_DATE = r"(?<!\d)((?:19|20|21)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
_TIME_OF_DAY = r"(?:[-_ .T]{0,2}S?(\d\d)(?:[-_:.h]?(\d\d)(?:[-_:.]?(\d\d))?)?)?(?!\d)"
_HEC_STAMP = r"(\d\d[A-Za-z]{3}\d{4})[ ,]+(\d\d)[ :]?(\d\d)(?:[ :](\d\d))?"
_CLOCK = r"(\d{1,3})[:h](\d\d)(?::(\d\d))?(?:\.\d+)?\s*([ap]m)?"


@dataclass(frozen=True, eq=False)
class Times:
    """Minutes since 1970 if `dated`, else since the opening."""

    minutes: FloatArray
    dated: bool


def in_utc(source: Source, minutes: FloatArray) -> FloatArray:
    """Times that carry no zone, moved to UTC from the zone of `::tz`, if that is given."""
    zone = typed_zone(source)
    return minutes if zone is None else to_utc(minutes, zone)


def window_min(source: Source, dated: bool, zone: tzinfo | None = None) -> tuple[float, float]:
    """`::from` and `::to` in minutes since 1970, infinite if not given. Unless they carry a zone
    they are in that of `::tz`, else in `zone`, the file's own. A day alone counts whole."""
    limits = []
    for key, limit_min in (("from", -np.inf), ("to", np.inf)):
        if text := source.get(key):
            found = re.fullmatch(r"(\d{4}-\d\d-\d\d)([T ]\d\d(?::\d\d)*)?(Z|[-+][\d:]+)?", text)
            if not found or not dated or (moment := moment_in(text)) is None:
                raise InputError(
                    f"{source}: ::{key}={text} cannot be used. It needs a file with dates, and a "
                    "value such as 2024-05-03T14:00."
                )
            limit_min = moment + DAY_MIN * (key == "to" and not found[2])
            if not found[3]:
                limit_min = to_utc(np.array([limit_min]), typed_zone(source) or zone or UTC)[0]
        limits.append(limit_min)
    if limits[0] >= limits[1]:
        raise InputError(f"{source}: ::from is not before ::to. Correct one of them.")
    return limits[0], limits[1]


def time_in_name(name: str) -> float | None:
    """The last date and time in a file's or band's name, in minutes since 1970.

    >>> time_in_name("66_20201031_041000.prcp") - time_in_name("Depth (30OCT2020 24 00 00)")
    250.0
    """
    for found in reversed(list(re.finditer(_DATE + _TIME_OF_DAY, name))):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        with suppress(ValueError):
            if hour <= 24 and minute < 60:
                return _since_epoch(datetime(year, month, day)) + hour * 60 + minute + second / 60
    if stamp := re.search(_HEC_STAMP, name):
        with suppress(ValueError, OverflowError):
            day_min = _since_epoch(parse(stamp[1]))
            return day_min + int(stamp[2]) * 60 + int(stamp[3]) + int(stamp[4] or 0) / 60
    return None


def moment_in(text: str, day_first: bool = True) -> float | None:
    """A date, with or without a time and a zone, in minutes since 1970.

    >>> moment_in("1970-01-02T01:00+01:00"), moment_in("01/01/1970 24:00"), moment_in("soon")
    (1440.0, 1440.0, None)
    """
    if re.fullmatch(r"\d{8,14}", text) or re.fullmatch(_HEC_STAMP, text):
        return time_in_name(text)
    if len(re.findall(r"\d+|[A-Za-z]{3,}", text)) < 3 or re.fullmatch(_CLOCK, text.lower()):
        return None
    text, midnights = re.subn(r"(?<=[ T])24:00", "00:00", text)
    year_first = re.match(r"\d{4}", text) is not None
    try:
        # A zone's abbreviation is ambiguous, and only the differences between times matter.
        moment = parse(text, dayfirst=day_first and not year_first, tzinfos=lambda _, s: s or 0)
        return _since_epoch(moment) + midnights * DAY_MIN
    except (ValueError, ArithmeticError):
        return None


def cf_times(values: FloatArray, units: str) -> Times | None:
    """Times in CF units such as `hours since 2020-01-01`, or plain `minutes`.

    >>> cf_times(np.array([1.0, 2.0]), "Hour since 1970-01-01T01:00:00Z").minutes.tolist()
    [120.0, 180.0]
    """
    unit, _, origin = (part.strip() for part in units.replace("Since", "since").partition("since"))
    scale = CF_MINUTES_IN.get(unit.lower())
    if scale is None:
        return None
    origin_min = moment_in(origin) if origin else None
    return Times(values * scale + (origin_min or 0.0), origin_min is not None)


def written(minutes: float, dated: bool) -> str:
    """A time for a message.

    >>> written(90, True), written(90, False)
    ('1970-01-01 01:30', '+1:30')
    """
    with suppress(OverflowError):
        if dated:
            return f"{EPOCH + timedelta(seconds=round(minutes * 60)):%Y-%m-%d %H:%M}"
    return f"{'-' if minutes < 0 else '+'}{abs(round(minutes)) // 60}:{abs(round(minutes)) % 60:02}"


def time_columns(table: Table) -> list[str]:
    """The headers that between them give each row's time, if any do."""
    return [header for part in _date_and_clock(table) for header in part]


def read_times(table: Table) -> Times | None:
    """The time of each row: dates, times of day, or time elapsed. None with no such column."""
    date, clock = _date_and_clock(table)
    columns = [table.texts(header) for header in (*date, *clock)]
    if not columns:
        return None
    for row, cells in enumerate(zip(*columns, strict=True)):
        if not all(cells):
            raise InputError(f"{table.where(row)} has no time. Fill it in, or delete the row.")
    if date:
        texts = ["-".join(cells) for cells in zip(*columns[: len(date)], strict=True)]
        days = _dates(table, texts, hours_apart=bool(clock))
        if (days % DAY_MIN).any():
            return Times(days, dated=True)
        return Times(days + _elapsed_in(table, clock), dated=True)
    minutes = _elapsed_in(table, clock)
    if ":" not in columns[0][0] and len(clock) == 1:
        return Times(minutes, dated=bool(minutes[0] > LONGEST_ELAPSED_MIN))
    # Times of day run on past midnight, and back again where the next gauge's rows begin. A
    # smaller step back is a mistake, left for the caller.
    midnights = 0
    for row, step in enumerate(np.diff(minutes), 1):
        midnights += int(step < -MIDNIGHT_JUMP_MIN) - int(midnights and step > MIDNIGHT_JUMP_MIN)
        minutes[row] += midnights * DAY_MIN
    return Times(minutes - minutes.min(), dated=False)


def read_starts(table: Table, ends: Times) -> FloatArray | None:
    """When each row's period starts, if a column of dates beside that of its end says so."""
    for header in table.headers:
        if ends.dated and START_HEADER.match(plain(header)) and _is_date(table.texts(header)[0]):
            starts_min = _dates(table, table.texts(header))
            if len(set(starts_min)) > 1 and (starts_min < ends.minutes).all():
                return starts_min
    return None


def rising_rows(table: Table, rows: IntArray, times: Times) -> IntArray:
    """A series' rows from first to last; services often list the newest first. Times that repeat
    or are otherwise out of order are refused."""
    falling = (np.diff(times.minutes[rows]) < 0).all() and (times.dated or len(rows) > 2)
    rows = rows[::-1] if falling else rows
    if (late := first_true(np.diff(times.minutes[rows]) <= 0)) is not None:
        raise InputError(
            f"{table.where(rows[late + 1])}: the times are out of order, as this one is not after "
            "the one before. Sort the rows by time, and give each time once."
        )
    return rows


def _date_and_clock(table: Table) -> tuple[list[str], list[str]]:
    """The columns of the date, which may hold the time too, and those of the time of day or the
    time elapsed. What no header names is known by its cells, so that times are never ignored."""
    date, time = table.find("date", *DATE_HEADERS), table.find("time", *TIME_HEADERS)
    year, month, day, hour, minute = (table.find(*names) for names in PART_HEADERS)
    if time and _is_date(table.texts(time)[0]):
        return [time], []
    time = time or next(filter(ELAPSED_HEADER.fullmatch, table.headers), None)
    time = time or _holding(table, lambda text: bool(re.fullmatch(_CLOCK, text.lower())))
    clock = [time] if time else []
    if hour and minute and time in (hour, minute):
        clock = [hour, minute]
    if year and month and day and date in (None, day):
        return [year, month, day], clock
    if date and date != time and (time or _is_date(table.texts(date)[0])):
        return [date], clock
    if date:
        return [], [date]
    counted = time and len(clock) == 1 and ":" not in table.texts(time)[0]
    # Eight digits alone may as well be a station's number.
    date = _holding(table, lambda text: _is_date(text) and not re.fullmatch(r"\d{8}", text))
    if not date or counted or not (time or table.cells[date].nunique() > 1):
        return [], clock
    return [date], clock


def _is_date(text: str) -> bool:
    return (
        bool(re.search(r"\d{4}|\d[-/.]\d+[-/.]\d|\d-[A-Za-z]", text))
        and moment_in(text) is not None
    )


def _holding(table: Table, is_time: Callable[[str], bool]) -> str | None:
    """The most varied column that starts with such times; of a start and an end, the end."""
    found = [h for h in table.headers if all(map(is_time, map(cell_text, table.cells[h].head(5))))]
    return max(reversed(found), key=lambda header: len(set(table.texts(header))), default=None)


def _elapsed_in(table: Table, clock: list[str]) -> FloatArray:
    if len(clock) == 2:
        return table.numbers(clock[0]) * 60 + table.numbers(clock[1])
    return _elapsed(table, clock[0]) if clock else np.zeros(len(table))


def _dates(table: Table, texts: list[str], hours_apart: bool = False) -> FloatArray:
    """Day first or month first: whichever reads every row, or alone gives one short event."""
    asked = table.source.choice("dates", "dmy", "mdy")
    readings = []
    for day_first in {"dmy": [True], "mdy": [False]}.get(asked, [True, False]):
        known = {text: moment_in(text, day_first) for text in set(texts)}
        readings.append(np.array([known[text] for text in texts], float))
    if (row := first_true(np.isnan(readings[0]))) is not None:
        raise InputError(
            f"{table.where(row)}: {texts[row]!r} is not a date and time. "
            "Write it as in 2024-05-03 14:10."
        )
    shortest = min(readings, key=lambda minutes: np.ptp(minutes) if len(minutes) else 0)
    if np.array_equal(np.diff(readings[0]), np.diff(readings[-1])):
        return readings[0]
    if np.ptp(shortest) < 27 * DAY_MIN and (hours_apart or (shortest % DAY_MIN).any()):
        return shortest
    raise InputError(
        f"{table.source}: dates such as {texts[0]!r} may have the day or the month first. "
        f"Give it as {table.source.spelled(dates='dmy')}, or with dates=mdy."
    )


def _elapsed(table: Table, header: str) -> FloatArray:
    texts = table.texts(header)
    if not any(re.search(r"[:a-zA-Z]", text) for text in texts):
        return _counted(table, header)
    minutes = np.array([_clock_min(text) for text in texts], float)
    if (row := first_true(np.isnan(minutes))) is not None:
        raise InputError(
            f"{table.where(row)}: {texts[row]!r} is not a time. "
            "Write all times alike, as in 2024-05-03 14:10, 14:10 or 30min."
        )
    return minutes


def _counted(table: Table, header: str) -> FloatArray:
    """Plain numbers, in the unit that the header or `::time_units` names."""
    numbers = table.numbers(header)
    words = re.findall(r"[a-z]+", plain(table.source.get("time_units") or header))
    if _all_within(numbers, SPREADSHEET_DAYS) and MINUTES_IN.keys().isdisjoint(words):
        return np.round((numbers - SPREADSHEET_EPOCH_DAY) * DAY_MIN, 1)
    for word in reversed(words):
        if word in MINUTES_IN:
            return numbers * MINUTES_IN[word]
    for seconds in (numbers, numbers / 1000):
        if _all_within(seconds, UNIX_SECONDS):
            return seconds / 60
    raise InputError(
        f"{table.source}: the column {header!r} does not say whether it counts seconds, minutes "
        f"or hours. Name it minutes, or give the file as {table.source.spelled(time_units='min')}."
    )


def _all_within(numbers: FloatArray, limits: tuple[float, float]) -> bool:
    return bool(np.all((limits[0] < numbers) & (numbers < limits[1])))


def _clock_min(text: str) -> float | None:
    found = re.fullmatch(_CLOCK, re.sub(r"^(1899|1900)-\d\d-\d\d[ t]", "", text.lower()))
    if not found:
        return 0.0 if text == "0" else minutes_in(text)
    hour = int(found[1]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[1])
    return hour * 60 + int(found[2]) + int(found[3] or 0) / 60


def _since_epoch(moment: datetime) -> float:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds() / 60
