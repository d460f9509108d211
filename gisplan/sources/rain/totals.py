"""What each value of a record is: one step's rain, the total so far, or a rolling total.

`::totals` settles it, else the words of a header. Failing both, the values may raise a question.
"""

import re
from dataclasses import replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.source import Source
from gisplan.sources.files.text import plain
from gisplan.sources.grids.steps import usual_step_min
from gisplan.sources.rain.timeline import ROUNDING_MM, Periods
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.typed.quantities import MINUTES_IN, minutes_in

PERIOD = re.compile(
    rf"(?<![\d.:])(\d+|last|past|previous)_?({'|'.join(set(MINUTES_IN) - {'m', 's'})})(?![a-z\d])"
)
NAMED_PERIODS = {"hourly": 60.0, "horaire": 60.0, "horario": 60.0, "daily": DAY_MIN}
RUNNING = re.compile(
    r"(?<!ac)cumulative|running_total|since_(the_)?start|(?<![a-z])cumule|^rainn?c$"
)
SINCE = re.compile(r"since|depuis|desde|seit|today|so_far|to_date|storm_total|event_total")
ROLLING = re.compile(r"rolling|moving|glissant|(?<![a-z])(last|past|previous|preceding)(?![a-z])")
# The longest first, since totals of an hour also pass for totals of half an hour.
ROLLING_PERIODS_MIN = (1440, 720, 360, 180, 120, 60, 30, 15)
SLACK_MM = 0.15  # what rounding may add to each step of a rolling total
STEPS_PER_RESET = 12
STORM_RISES = 5  # a storm seldom grows at every step for longer


def typed_totals(source: Source) -> tuple[str, float]:
    """`::totals` as "step", "running", "rolling" or "", and the minutes that it gives."""
    typed = (source.get("totals") or "").lower()
    if typed in ("", "step", "running"):
        return typed, 0
    if minutes := minutes_in(typed):
        return "rolling", minutes
    raise InputError(
        f"{source}: ::totals={typed} is unknown. Use step, running, or the time that a rolling "
        "total covers, such as 1h."
    )


def is_running(source: Source, *names: str) -> bool:
    """Each value is the total so far: `::totals` says so, or else the quantity's name."""
    typed, _ = typed_totals(source)
    return typed == "running" or (not typed and any(RUNNING.search(plain(n)) for n in names))


def stated_totals(source: Source, about: str, comments: str, step_min: float) -> tuple[str, float]:
    """Which kind of total the setting, a column's words or the comments say that each value is,
    if they do, and the minutes that they say it covers."""
    kind, typed_min = typed_totals(source)
    if kind:
        return "step" if 0 < typed_min <= step_min else kind, typed_min
    about, comments = plain(about), plain(comments)
    period_min = _period_min(about) or _period_min(comments)
    if SINCE.search(about) or (RUNNING.search(about) and not period_min):
        return "running", 0
    if 0 < period_min < 1.1 * step_min or not step_min:
        return "step" if period_min else "", period_min
    if period_min and ROLLING.search(about):
        return "rolling", period_min
    hints = ROLLING.search(f"{about} {comments}"), SINCE.search(comments), RUNNING.search(comments)
    if not (period_min or any(hints)):
        return "", 0
    readings = _readings(period_min or 60) | {"running": "each is the total so far"}
    source.ask("totals", f"It has a reading every {step_min:g} minutes. What are they?", readings)
    return "running", 0


def doubt_record(source: Source, minutes: FloatArray, mm: FloatArray) -> tuple[Message, ...]:
    """Ask if the values of one place, at rising times, look like rolling or running totals. The
    hours that `::from` and `::to` keep may be too few to show it, so give the whole record."""
    known = mm[mm >= 0]
    if len(known) < 6 or minutes[-1] == minutes[0]:
        return ()
    step_min, doubts = usual_step_min(np.unique(minutes)), []
    totals = _at_every_step(minutes, mm, step_min) if _is_dense(minutes, step_min) else known[:0]
    for period_min in ROLLING_PERIODS_MIN:
        if 2 < (size := round(period_min / step_min)) < len(totals):
            rain, spare = _steps(totals, size)
            # In a dry step, a rolling total falls by just the rain of the step that it drops.
            dropped, fell = rain[size:-size], rain[2 * size :]
            echoes = dropped[(dropped > ROUNDING_MM) & (fell < dropped / 50)].round(2)
            if spare > -known.max() / 50 and len(set(echoes)) > 2:
                question = f"The values fall by what they rose {period_min} minutes before."
                source.ask("totals", f"{question} What are they?", _readings(period_min))
            elif spare > -1e-6 and len(echoes) + len(set(echoes)) > 3:
                doubts.append(message("rain.may_roll", minutes=period_min))
    changes = np.diff(known)
    falls, rises = max((changes < 0).sum(), 1), (changes > 0).sum()
    stands = ((changes == 0) & (known[1:] > 0)).sum()
    if falls <= np.ptp(minutes) / DAY_MIN + 1 and stands > 6 * falls and rises > 2 * falls:
        _ask_running(source, known[0] + increase_mm(known[:-1], known[1:]).sum(), known.sum())
    return tuple(doubts[:1])


def doubt_steps(
    source: Source, line: Periods, mm: FloatArray, may_run: bool, typed_units: bool
) -> tuple[Message, ...]:
    """Ask whether values are running totals, if they fall only where a total would be reset."""
    if line.carried.any() or line.units.per_min or source.get("totals"):
        return ()
    daily = daily_resets(line, mm)
    change = np.nan_to_num(np.diff(mm, axis=0), nan=1e-9)
    rises = int((change > 0.01).any(axis=1).sum())
    falls = int((change < -ROUNDING_MM).any(axis=1).sum())
    emptied = falls <= len(mm) // STEPS_PER_RESET and rises >= 4 * falls and np.mean(mm > 0) > 0.5
    standing = int(((change == 0) & (mm[1:] > 0)).any(axis=1).sum())
    if falls and not (emptied or daily.any()):
        return ()
    step_mm = np.nansum(mm, axis=0).max()
    running_mm = np.nansum(taken_apart(replace(line, carried=~daily), mm, daily), axis=0).max()
    if step_mm <= running_mm + ROUNDING_MM or not (may_run or daily.any() or rises >= 2):
        return ()
    # A few growing steps are likelier a storm's start, above all if the user has said so.
    brief = rises <= (STORM_RISES if typed_units else 2) and not (standing > 2 or daily.any())
    if not may_run and (brief or line.bounded):
        return (message("rain.never_falls"),)
    _ask_running(source, running_mm, step_mm)
    source.settle()
    return ()


def increase_mm(before_mm: FloatArray, now_mm: FloatArray) -> FloatArray:
    """The rain between two running totals. One that falls by half has been reset to zero.

    >>> increase_mm(np.array([4, 4, 4.0]), np.array([6, 3.9, 1])).tolist()
    [2.0, 0.0, 1.0]
    """
    return np.where(now_mm < before_mm / 2, now_mm, np.maximum(now_mm - before_mm, 0))


def taken_apart(line: Periods, totals_mm: FloatArray, daily: BoolArray) -> FloatArray:
    """Each step's rain from running totals, with a missing total interpolated."""
    totals_mm, times = totals_mm.copy(), line.ends_min
    for place in np.flatnonzero(np.isnan(totals_mm).any(axis=0)):
        known = np.isfinite(totals_mm[:, place])
        if known.any():
            column = totals_mm[known, place]
            totals_mm[:, place] = np.interp(times, times[known], column, np.nan, np.nan)
    carried = (line.carried & ~daily)[1:, None]
    later = np.where(carried, increase_mm(totals_mm[:-1], totals_mm[1:]), totals_mm[1:])
    return np.concatenate([totals_mm[:1], later])


def daily_resets(line: Periods, mm: FloatArray) -> BoolArray:
    """If the values fall only at midnight, or again and again at one time of day: the steps that
    start from zero each day, whether or not they are smaller than the day before."""
    before_min = np.insert(line.ends_min[:-1], 0, line.starts_min[0])
    change = np.diff(mm, axis=0, prepend=np.nan)
    falls, stands = (change < -ROUNDING_MM).any(axis=1), ((change == 0) & (mm > 0)).any(axis=1)
    if falls.any() and not line.bounded:
        opening_min = 0 if line.dated else line.starts_min[0]
        for at_min in (opening_min, before_min[falls][0])[: falls.sum()]:
            resets = np.ceil((before_min - at_min) / DAY_MIN) < (line.ends_min - at_min) / DAY_MIN
            if resets[falls].all() and not resets.all() and not (resets & stands & ~falls).any():
                return np.asarray(resets)
    return np.zeros(len(mm), bool)


def unrolled(
    source: Source, ends: FloatArray, totals_mm: FloatArray, step_min: float, period_min: float
) -> tuple[FloatArray, FloatArray]:
    """The end and the rain of each step, from rolling totals."""
    size = round(period_min / step_min) if step_min else 0
    if not (size and (totals_mm >= 0).any() and _is_dense(ends, step_min, size)):
        raise InputError(f"{source} has too few readings to take its rolling totals apart.")
    totals_mm = _at_every_step(ends, totals_mm, step_min)
    rain, spare = _steps(totals_mm, size)
    ends = ends[0] + step_min * np.arange(1 - size, len(totals_mm))
    if spare < -SLACK_MM * size:  # gaps have spoilt the sums: use totals that do not overlap
        return ends[size - 1 :][::-size][::-1], totals_mm[::-size][::-1]
    rain = (rain + spare / size).round(6)
    fallen = np.maximum.accumulate(np.cumsum(rain)).clip(0)
    first = min(int(np.argmax(rain > 0)), size - 1)
    return ends[first:], np.diff(fallen, prepend=0)[first:]


def _steps(totals: FloatArray, size: int) -> tuple[FloatArray, float]:
    """The least rain that each step can have had, from those of the first total on, if each total
    is of `size` steps; and what that leaves of the first total.

    >>> _steps(np.array([0, 2, 7, 7, 5, 0.0]), 3)[0][2:].tolist()
    [0.0, 2.0, 5.0, 0.0, 0.0, 0.0]
    """
    changes = np.concatenate([np.zeros(size), np.diff(totals), np.zeros((1 - len(totals)) % size)])
    rain = changes.reshape(-1, size).cumsum(axis=0)
    least = -rain.min(axis=0)
    return (rain + least).ravel()[: size + len(totals) - 1], float(totals[0] - least.sum())


def _is_dense(minutes: FloatArray, step_min: float, more: int = 0) -> bool:
    return bool(np.ptp(minutes) / step_min + more <= 100 * len(minutes))


def _at_every_step(minutes: FloatArray, mm: FloatArray, step_min: float) -> FloatArray:
    every = minutes[0] + step_min * np.arange(round(np.ptp(minutes) / step_min) + 1)
    return np.asarray(np.interp(every, minutes[mm >= 0], mm[mm >= 0]))


def _readings(period_min: float) -> dict[str, str]:
    rolling = f"each is the total of the last {period_min:g} minutes; or give another period"
    return {f"{period_min:g}min": rolling, "step": "each is the rain of its own step"}


def _ask_running(source: Source, running_mm: float, step_mm: float) -> None:
    readings = {
        "running": f"each is the total so far: {running_mm:,.0f} mm at most",
        "step": f"each is the rain of its own step: {step_mm:,.0f} mm at most",
    }
    source.ask("totals", "The values hardly ever fall. Are they running totals?", readings)


def _period_min(words: str) -> float:
    """The period that a header's words name.

    >>> [_period_min(w) for w in ("rain_1h_mm", "in_last_10_minutes", "daily_rain", "since_9am")]
    [60.0, 10.0, 1440.0, 0.0]
    """
    if found := PERIOD.search(words):
        return (int(found[1]) if found[1].isdigit() else 1) * MINUTES_IN[found[2]]
    return next((minutes for name, minutes in NAMED_PERIODS.items() if name in words), 0.0)
