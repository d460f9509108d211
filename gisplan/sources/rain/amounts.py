"""From a record's amounts to the rain of each step, checked against what rain can do."""

import numpy as np

from gisplan.arrays import FloatArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import message
from gisplan.sources.files.source import Source
from gisplan.sources.grids.steps import JITTER, holes, usual_step_min
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.timeline import Periods
from gisplan.sources.rain.totals import daily_resets, doubt_steps, taken_apart
from gisplan.sources.typed.quantities import record_mm


def step_depths(
    request: RainRequest, line: Periods, amounts_mm: FloatArray, may_run: bool = False
) -> Rain:
    """Take running totals apart, and give each hole in time a row of NaN. `may_run` says that the
    product is published both as steps and as running totals."""
    notes, first = doubt_steps(request.source, line, amounts_mm, may_run, bool(request.units)), 0
    mm, periods_min = amounts_mm, line.ends_min - line.starts_min
    if not line.bounded and periods_min.max() > JITTER * periods_min.min():
        notes += (message("rain.uneven", low=periods_min.min(), high=periods_min.max()),)
    if line.carried.any():
        daily = daily_resets(line, amounts_mm)
        mm, notes = taken_apart(line, amounts_mm, daily), (message("rain.running"),)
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
        if most_mm.max() <= record_mm(minutes.min()):
            continue
        if (beyond := first_true(most_mm > np.vectorize(record_mm)(minutes))) is not None:
            raise InputError(
                f"{source} gives {most_mm[beyond]:,.0f} mm in {minutes[beyond]:g} minutes, which "
                "is beyond the world record, so its units or step must be wrong. Check in "
                "the provider's notes its units (--rain-units), its step (--rain-step), whether it "
                "holds running totals (::totals) and its mark for no data (::nodata)."
            )


def _has_gaps(line: Periods, totals_mm: FloatArray) -> bool:
    skipped = len(totals_mm) > 1 and holes(line.ends_min, usual_step_min(line.ends_min)).any()
    return bool(skipped or np.isnan(totals_mm).any())


def _is_base(line: Periods, mm: FloatArray) -> bool:
    known = np.nan_to_num(mm)
    return line.dated and not line.bounded and bool(known[0].max() > known[1:].max(initial=0))
