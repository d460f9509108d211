"""From a record's amounts to the rain of each step, checked against what rain can do."""

import numpy as np

from gisplan.arrays import FloatArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.grids.steps import JITTER, holes, usual_step_min
from gisplan.sources.quantities import record_mm
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.timeline import Timeline, increase_mm
from gisplan.sources.source import Source

STEPS_PER_RESET = 12


def step_depths(request: RainRequest, line: Timeline, amounts_mm: FloatArray) -> Rain:
    """Take running totals apart, and give each hole in time a row of NaN."""
    notes, first = _doubt_totals(request, line, amounts_mm), 0
    mm, periods_min = amounts_mm, line.ends_min - line.starts_min
    if not line.bounded and periods_min.max() > JITTER * periods_min.min():
        notes += (message("rain.uneven", low=periods_min.min(), high=periods_min.max()),)
    if line.carried.any():
        mm, notes = _taken_apart(line, amounts_mm), (message("rain.running"),)
        if _has_gaps(line, amounts_mm):
            notes += (message("rain.gap_in_totals"),)
        # A counter that was already running says nothing of its first step.
        first = int(line.carried[0] or (line.dated and _is_base(line, mm)))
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
        records_mm = [record_mm(each) for each in minutes]
        if (beyond := first_true(most_mm > records_mm)) is not None:
            raise InputError(
                f"{source} gives {most_mm[beyond]:,.0f} mm in {minutes[beyond]:g} minutes, which "
                "is beyond the world record, so its units or step must be wrong. Check "
                "--rain-units and --rain-step, or add ::units=0.1mm, ::totals=running or "
                "::nodata=VALUE after its name."
            )


def _taken_apart(line: Timeline, totals_mm: FloatArray) -> FloatArray:
    """The total on both sides of a missing one tells how much fell between them."""
    totals_mm, times = totals_mm.copy(), line.ends_min
    for place in np.flatnonzero(np.isnan(totals_mm).any(axis=0)):
        known = np.isfinite(totals_mm[:, place])
        if known.any():
            column = totals_mm[known, place]
            totals_mm[:, place] = np.interp(times, times[known], column, np.nan, np.nan)
    later = np.where(
        line.carried[1:, None], increase_mm(totals_mm[:-1], totals_mm[1:]), totals_mm[1:]
    )
    return np.concatenate([totals_mm[:1], later])


def _has_gaps(line: Timeline, totals_mm: FloatArray) -> bool:
    skipped = len(totals_mm) > 1 and holes(line.ends_min, usual_step_min(line.ends_min)).any()
    return bool(skipped or np.isnan(totals_mm).any())


def _is_base(line: Timeline, mm: FloatArray) -> bool:
    known = np.nan_to_num(mm)
    return not line.bounded and bool(known[0].max() > known[1:].max(initial=0))


def _doubt_totals(request: RainRequest, line: Timeline, mm: FloatArray) -> tuple[Message, ...]:
    """Totals that never fall anywhere are probably running ones: too costly a thing to guess."""
    source = request.source
    if line.carried.any() or line.units.per_min or source.get("totals"):
        return ()
    change = np.nan_to_num(np.diff(mm, axis=0))
    rises = int((change > 0.01).any(axis=1).sum())
    falls = int((change < -0.01).any(axis=1).sum())
    # Reanalyses and loggers reset their totals once a day.
    resets = falls <= len(mm) // STEPS_PER_RESET and rises >= 4 * falls and np.mean(mm > 0) > 0.5
    if rises < 2 or (falls and not resets):
        return ()
    if rises == 2 or request.units or line.bounded:
        return (message("rain.never_falls"),)
    raise InputError(
        f"{source}: the values hardly ever fall, so they may be running totals. Give it as "
        f"{source.spelled(totals='running')} if so, or with totals=step if each is one step's rain."
    )
