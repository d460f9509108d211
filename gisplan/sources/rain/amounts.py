"""From a record's amounts to the rain of each step, checked against what rain can do."""

from dataclasses import replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.source import Source
from gisplan.sources.grids.steps import JITTER, holes, usual_step_min
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.timeline import ROUNDING_MM, Timeline, increase_mm
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.typed.quantities import record_mm

STEPS_PER_RESET = 12
STORM_RISES = 5  # a storm seldom grows at every step for longer


def step_depths(
    request: RainRequest, line: Timeline, amounts_mm: FloatArray, may_run: bool = False
) -> Rain:
    """Take running totals apart, and give each hole in time a row of NaN. `may_run` says that the
    product is published both as steps and as running totals."""
    daily = _daily_resets(line, amounts_mm)
    notes, first = _doubt_totals(request, line, amounts_mm, daily, may_run), 0
    mm, periods_min = amounts_mm, line.ends_min - line.starts_min
    if not line.bounded and periods_min.max() > JITTER * periods_min.min():
        notes += (message("rain.uneven", low=periods_min.min(), high=periods_min.max()),)
    if line.carried.any():
        mm, notes = _taken_apart(line, amounts_mm, daily), (message("rain.running"),)
        if _has_gaps(line, amounts_mm):
            notes += (message("rain.gap_in_totals"),)
        # A counter that was already running says nothing of its first step.
        first = int(line.carried[0] or (not daily[0] if daily.any() else _is_base(line, mm)))
    if not line.dated and line.ends_min[0] == 0 and len(mm) > 1:
        first = int(line.carried[1] or not np.nansum(mm[0]))
    if first and np.nansum(mm[0]):
        notes += (message("rain.running_base", mm=np.nanmax(mm[0])),)
    starts, ends = line.starts_min[first:], line.ends_min[first:]
    edges_min = np.unique(np.round(np.concatenate([starts, ends]), 3))
    return Rain(edges_min, spread(starts, ends, mm[first:], edges_min), line.dated, notes)


def spread(starts: FloatArray, ends: FloatArray, mm: FloatArray, edges: FloatArray) -> FloatArray:
    """Depths on finer edges, at a steady rate within each period; NaN outside every period.

    >>> spread(np.array([0.0]), np.array([4.0]), np.array([[8.0]]), np.array([0, 1, 4, 5.0])).T
    array([[ 2.,  6., nan]])
    """
    middles = (edges[1:] + edges[:-1]) / 2
    period = np.maximum(np.searchsorted(starts, middles) - 1, 0)
    inside = (starts[period] < middles) & (middles < ends[period])
    share = np.where(inside, np.diff(edges) / (ends - starts)[period], np.nan)
    return np.asarray(mm[period] * share[:, None])


def check_records(source: Source, rain: Rain) -> None:
    """Refuse rain that beats the world record over any span of it."""
    fallen = np.cumsum(np.nan_to_num(np.insert(rain.mm, 0, 0, axis=0), posinf=1e30), axis=0)
    steps = len(rain.mm)
    for span in sorted({*(2**power for power in range(steps.bit_length())), steps}):
        most_mm = (fallen[span:] - fallen[:-span]).max(axis=1)
        minutes = rain.edges_min[span:] - rain.edges_min[:-span]
        lengths_min, length = np.unique(minutes, return_inverse=True)
        records_mm = np.array(list(map(record_mm, lengths_min)))[length]
        if (beyond := first_true(most_mm > records_mm)) is not None:
            raise InputError(
                f"{source} gives {most_mm[beyond]:,.0f} mm in {minutes[beyond]:g} minutes, which "
                "is beyond the world record, so its units or step must be wrong. Check in "
                "the provider's notes its units (--rain-units), its step (--rain-step), whether it "
                "holds running totals (::totals) and its mark for no data (::nodata)."
            )


def _taken_apart(line: Timeline, totals_mm: FloatArray, daily: BoolArray) -> FloatArray:
    """The total on both sides of a missing one tells how much fell between them."""
    totals_mm, times = totals_mm.copy(), line.ends_min
    for place in np.flatnonzero(np.isnan(totals_mm).any(axis=0)):
        known = np.isfinite(totals_mm[:, place])
        if known.any():
            column = totals_mm[known, place]
            totals_mm[:, place] = np.interp(times, times[known], column, np.nan, np.nan)
    carried = (line.carried & ~daily)[1:, None]
    later = np.where(carried, increase_mm(totals_mm[:-1], totals_mm[1:]), totals_mm[1:])
    return np.concatenate([totals_mm[:1], later])


def _daily_resets(line: Timeline, mm: FloatArray) -> BoolArray:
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


def _has_gaps(line: Timeline, totals_mm: FloatArray) -> bool:
    skipped = len(totals_mm) > 1 and holes(line.ends_min, usual_step_min(line.ends_min)).any()
    return bool(skipped or np.isnan(totals_mm).any())


def _is_base(line: Timeline, mm: FloatArray) -> bool:
    known = np.nan_to_num(mm)
    return line.dated and not line.bounded and bool(known[0].max() > known[1:].max(initial=0))


def _doubt_totals(
    request: RainRequest, line: Timeline, mm: FloatArray, daily: BoolArray, may_run: bool
) -> tuple[Message, ...]:
    """Values that fall only where a total would be reset can be read two ways."""
    source = request.source
    if line.carried.any() or line.units.per_min or source.get("totals"):
        return ()
    change = np.nan_to_num(np.diff(mm, axis=0), nan=1e-9)
    rises = int((change > 0.01).any(axis=1).sum())
    falls = int((change < -ROUNDING_MM).any(axis=1).sum())
    emptied = falls <= len(mm) // STEPS_PER_RESET and rises >= 4 * falls and np.mean(mm > 0) > 0.5
    standing = int(((change == 0) & (mm[1:] > 0)).any(axis=1).sum())
    if falls and not (emptied or daily.any()):
        return ()
    step_mm = np.nansum(mm, axis=0).max()
    running_mm = np.nansum(_taken_apart(replace(line, carried=~daily), mm, daily), axis=0).max()
    if step_mm <= running_mm + ROUNDING_MM or not (may_run or daily.any() or rises >= 2):
        return ()
    # A few growing steps are likelier a storm's start, above all if the user has said so.
    brief = rises <= (STORM_RISES if request.units else 2) and not (standing > 2 or daily.any())
    if not may_run and (brief or line.bounded):
        return (message("rain.never_falls"),)
    readings = {
        "running": f"each is the total so far: {running_mm:,.0f} mm at most",
        "step": f"each is the rain of its own step: {step_mm:,.0f} mm at most",
    }
    source.decide("totals", "The values hardly ever fall. Are they running totals?", readings)
    source.settle()
    return ()
