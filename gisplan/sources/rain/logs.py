"""What a rain gauge's readings stand for: steps, running or rolling totals, or a bucket's tips."""

import re
from dataclasses import replace

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.text import plain
from gisplan.sources.files.units import RainUnits
from gisplan.sources.grids.steps import usual_step_min
from gisplan.sources.rain.amounts import step_depths
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.timeline import counted, is_running, make_timeline
from gisplan.sources.tables.series import Column, faults, in_order, once_each
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.times import (
    START_HEADER,
    Times,
    period_lengths_min,
    read_times,
    time_columns,
)
from gisplan.sources.typed.quantities import MINUTES_IN, minutes_in

PERIOD = re.compile(
    rf"(?<![\d.:])(\d+|last|past|previous)_?({'|'.join(set(MINUTES_IN) - {'m', 's'})})(?![a-z\d])"
)
NAMED_PERIODS = {"hourly": 60.0, "horaire": 60.0, "horario": 60.0, "daily": DAY_MIN}
SINCE = re.compile(r"since|depuis|desde|seit|today|so_far|to_date|storm_total|event_total")
ROLLING = re.compile(r"rolling|moving|glissant|(?<![a-z])(last|past|previous|preceding)(?![a-z])")
ABOUT_TOTALS = re.compile(r"(?i)total|sum\b|cumul|amount|value|rolling")
LARGEST_TIP_MM = 1.0
LONGEST_TIP_MIN = (
    60.0  # a bucket that tips after a longer wait is taken to have filled in this time
)
LEAST_JUMP_MM = 25
ROUNDING_MM = 0.15


def read_logs(
    request: RainRequest, table: Table, column: Column, units: RainUnits, groups: list[IntArray]
) -> list[Rain]:
    """The rain of each gauge, whose rows are in `groups`."""
    for rows in groups:
        if len(rows) == 1 < len(table) and not request.step_min:
            raise InputError(
                f"{table.where(rows[0])} is the only reading at its position. Write a gauge's "
                "position alike on all its rows, or add --rain-step if each has one reading."
            )
    timed = None if request.source.choice("times", "ignore") else read_times(table, groups)
    lengths_min = period_lengths_min(table, timed[0][1].dating) if timed else None
    stamped_first = timed and START_HEADER.match(plain(time_columns(table)[0]))
    timed = timed or [(rows, counted(request, _positions(table, rows), units)) for rows in groups]
    return [
        _log(request, table, column, units, rows, times, lengths_min, bool(stamped_first))
        for rows, times in timed
    ]


def _log(
    request: RainRequest,
    table: Table,
    column: Column,
    units: RainUnits,
    rows: IntArray,
    times: Times,
    lengths_min: FloatArray | None,
    stamped_first: bool,
) -> Rain:
    stamps = np.unique(times.minutes)
    step_min = usual_step_min(stamps) if len(stamps) > 1 else request.step_min or 0
    rate = bool(units.per_min)
    totals, period_min = ("", 0.0) if rate else _totals(table, column, step_min, rows, units)
    if not (rate or totals) and np.isfinite(times.window or np.inf).any():
        _doubt_whole_record(table, times, column.values[rows])
    rows, times = in_order(table, rows, times, period_min if totals == "rolling" else 0)
    tips = not rate and totals != "running" and _are_tips(times, column.values[rows] * units.mm)
    if rate or totals == "rolling":
        rows, times = once_each(table, rows, times, column.values)
    rows, times, values = _merged(table, rows, times, column.values[rows], totals, tips)
    ends, starts = times.minutes, None
    notes: list[Message] = []
    if tips:
        totals, notes = "step", [message("gauge.tips")]
        ends, values = _with_dry_spells(ends, values)
        starts = np.insert(
            ends[:-1], 0, ends[0] - min(np.diff(ends)[:1].sum() or 1, LONGEST_TIP_MIN)
        )
    elif totals == "rolling":
        totals, notes = "step", [message("gauge.rolling", minutes=period_min)]
        ends, values = _unrolled(table, ends, values, step_min, period_min, ROUNDING_MM / units.mm)
    elif lengths_min is not None:
        starts = ends - lengths_min[rows]
    elif not rate and totals != "running" and (stamped_first or _are_days(times, step_min)):
        ends = ends + step_min
    elif 0 < period_min < 0.9 * step_min:
        starts = ends - period_min
    if totals:
        request = replace(request, source=request.source.given(totals=totals))
    line = make_timeline(request, units, replace(times, minutes=ends), starts, totals == "running")
    request.check_minutes(line.ends_min[-1] - line.starts_min[0])
    periods = (line.ends_min - line.starts_min) / units.per_min if units.per_min else 1
    readings = values[line.rows]
    amounts_mm = np.where(readings >= 0, readings, np.nan) * units.mm * periods
    rain = step_depths(request, line, amounts_mm[:, None])
    if not notes and (known := np.isfinite(rain.mm[:, 0])).any():
        at = replace(times, minutes=rain.edges_min[1:][known])
        mm = rain.mm[known, 0].round(3)
        notes += faults(table.source.path.name, at, mm, LEAST_JUMP_MM, "mm")
    return replace(rain, notes=(*notes, *rain.notes), dating=times.dating)


def _totals(
    table: Table, column: Column, step_min: float, rows: IntArray, units: RainUnits
) -> tuple[str, float]:
    """Which kind of total the settings, the header or the comments say that each value is, if
    they do, and the minutes that they say it covers."""
    source = table.source
    comments = plain(" ".join(filter(ABOUT_TOTALS.search, table.preamble)))
    about = plain(column.about)
    period_min = _period_min(about) or _period_min(comments)
    if typed := (source.get("totals") or "").lower():
        if typed == "rolling" and period_min:
            return typed, period_min
        if typed in ("running", "step"):
            return typed, 0
        if typed_min := minutes_in(typed):
            return "rolling" if typed_min > step_min else "step", typed_min
        raise InputError(
            f"{source}: ::totals={typed} is unknown. Use step, running, or the time that a "
            "rolling total covers, such as 1h."
        )
    if SINCE.search(about) or (is_running(source, column.about) and not period_min):
        return "running", 0
    if 0 < period_min < 1.1 * step_min or not step_min:
        return "step" if period_min else "", period_min
    if not (
        period_min
        or ROLLING.search(about + comments)
        or SINCE.search(comments)
        or is_running(source, comments)
    ):
        return "", 0
    if period_min and ROLLING.search(about):
        return "rolling", period_min
    mm = np.nan_to_num(column.values[rows]).clip(0) * units.mm
    span_min = period_min or 60
    readings = {
        f"{span_min:g}min": f"each is the total of the last {span_min:g} minutes",
        "running": "each is the total so far, which may be reset to zero",
        "step": f"each is the rain of one step: {mm.sum():,.0f} mm in all",
    }
    question = f"{column.header!r} has a reading every {step_min:g} minutes. What totals are they?"
    source.ask("totals", question, readings)
    return "running", 0


def _doubt_whole_record(table: Table, times: Times, values: FloatArray) -> None:
    """The hours that `::from` and `::to` keep may be too few to show that totals are running."""
    known = values[values >= 0]
    changes = np.diff(known)
    falls, stands = (changes < 0).sum(), ((changes == 0) & (known[1:] > 0)).sum()
    rare = falls <= np.ptp(times.minutes) / DAY_MIN + 1 and stands > 6 * max(falls, 1)
    if rare and (changes > 0).sum() > 2 * max(falls, 1):
        readings = {"running": "each is the total so far", "step": "each is one step's rain"}
        table.source.ask(
            "totals", "The values hardly ever fall. Are they running totals?", readings
        )


def _period_min(words: str) -> float:
    """The period that a header's words name.

    >>> [_period_min(w) for w in ("rain_1h_mm", "in_last_10_minutes", "daily_rain", "since_9am")]
    [60.0, 10.0, 1440.0, 0.0]
    """
    if found := PERIOD.search(words):
        return (int(found[1]) if found[1].isdigit() else 1) * MINUTES_IN[found[2]]
    return next((minutes for name, minutes in NAMED_PERIODS.items() if name in words), 0.0)


def _are_days(times: Times, step_min: float) -> bool:
    """A total under a date with no time is that day's."""
    return times.dated and step_min == DAY_MIN and times.shown(times.minutes[0]).endswith("00:00")


def _are_tips(times: Times, mm: FloatArray) -> bool:
    """A tipping bucket writes a row each time that it fills: small, alike and at uneven times."""
    wet, steps = mm[mm > 0], np.diff(times.minutes)
    if len(wet) < max(3, 0.8 * len(mm)) or wet.min() > LARGEST_TIP_MM or np.isnan(mm).any():
        return False
    tips = wet / wet.min()
    if (steps == 0).any() and steps[steps > 0].min(initial=1) <= 1:  # within a minute
        return bool(np.allclose(tips, tips.round(), atol=0.01) and np.median(tips) < 3)
    uneven = (steps == 0).any() or np.mean(np.isclose(steps, np.median(steps), 0.1)) < 0.8
    return bool(uneven and np.mean(tips == 1) >= 0.6)


def _merged(
    table: Table, rows: IntArray, times: Times, values: FloatArray, totals: str, tips: bool
) -> tuple[IntArray, Times, FloatArray]:
    """One value for each time. Tips add up, and a running total's last reading holds the rest."""
    minutes, first = np.unique(times.minutes, return_index=True)
    most, added = (
        np.fmax.reduceat(values, first),
        np.add.reduceat(np.nan_to_num(values).clip(0), first),
    )
    twice = added > np.maximum(most, 0) * 1.001
    if twice.any() and totals != "running":
        when = times.shown(minutes[twice.argmax()])
        readings = {"add": "each row is more rain", "once": "the rows tell of the same rain"}
        typed = table.source.choice("repeats", *readings)
        question = f"It has several rows with rain for {when}. What are they?"
        if (
            typed or ("add" if tips else table.source.decide("repeats", question, readings))
        ) == "add":
            most = np.where(twice, added, most)
    return rows[first], replace(times, minutes=minutes), most


def _with_dry_spells(ends: FloatArray, mm: FloatArray) -> tuple[FloatArray, FloatArray]:
    long = np.flatnonzero(np.diff(ends) > LONGEST_TIP_MIN) + 1
    return np.insert(ends, long, ends[long] - LONGEST_TIP_MIN), np.insert(mm, long, 0)


def _unrolled(
    table: Table,
    ends: FloatArray,
    totals: FloatArray,
    step_min: float,
    period_min: float,
    slack: float,
) -> tuple[FloatArray, FloatArray]:
    """Each step's rain: the change in the total, plus the rain of the step that it has dropped."""
    size, known = round(period_min / step_min), totals >= 0
    steps = round((ends[-1] - ends[0]) / step_min)
    if not known.any() or steps + size > 100 * len(ends):
        raise InputError(f"{table.source} has too few readings to take its rolling totals apart.")
    grid = ends[0] + step_min * np.arange(1 - size, steps + 1)
    totals = np.interp(grid[size - 1 :], ends[known], totals[known])
    changes = np.concatenate([np.zeros(size), np.diff(totals), np.zeros(-steps % size)])
    rain = changes.reshape(-1, size).cumsum(axis=0)
    # The steps of the first total held at least enough for no later step to be negative.
    least = -rain.min(axis=0)
    spare = totals[0] - least.sum()
    if (
        spare < -slack * size
    ):  # rounding or gaps have spoilt the sums: use totals that do not overlap
        ends = grid[size - 1 :][::-size][::-1]
        return ends, totals[::-size][::-1]
    rain = (rain + least + spare / size).ravel()[: len(grid)].round(6)
    fallen = np.maximum.accumulate(np.cumsum(rain)).clip(0)
    first = min(int(np.argmax(rain > 0)), size - 1)
    return grid[first:], np.diff(fallen, prepend=0)[first:]


def _positions(table: Table, rows: IntArray) -> FloatArray:
    """Each row's place from 1: by a column that numbers the steps, so that a missing one shows."""
    names = [header for header in table.headers if plain(header) in ("step", "timestep", "turn")]
    numbers = table.numbers(names[0])[rows] if names else np.zeros(0)
    if len(numbers) > 1 and np.diff(numbers).min() == 1:
        return np.asarray(numbers - numbers[0] + 1)
    return np.arange(1.0, len(rows) + 1)
