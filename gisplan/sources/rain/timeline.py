"""The period that each value of a record covers, and the rain that it stands for."""

from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray, first_true
from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.files.units import RainUnits
from gisplan.sources.grids.steps import holes, usual_step_min
from gisplan.sources.rain.model import RainRequest
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.times import Times, window_min, written

MOST_LEADERS = 24
ROUNDING_MM = 0.05  # packing leaves zeros slightly negative; anything lower marks nodata


@dataclass(frozen=True, eq=False)
class Periods:
    """The time that each value of a record covers.

    Periods in order, which never overlap but may leave holes.
    """

    rows: IntArray  # of the record
    starts_min: FloatArray
    ends_min: FloatArray
    carried: BoolArray  # a running total, which includes the row before
    dated: bool
    units: RainUnits
    bounded: bool = False  # the file gives each period's start as well as its end

    def amount_mm(self, step: int, values: FloatArray) -> FloatArray:
        """A row's values as millimetres, still including whatever they carry."""
        per_min = self.units.per_min
        periods = (self.ends_min[step] - self.starts_min[step]) / per_min if per_min else 1
        least = -ROUNDING_MM / self.units.mm * (per_min or 60) / 60
        usable = np.isfinite(values) & (values >= least)
        with np.errstate(over="ignore"):
            mm = np.maximum(values, 0) * values.dtype.type(self.units.mm * periods)
        mm[~usable] = np.nan
        return mm


def make_timeline(
    request: RainRequest,
    units: RainUnits,
    ends: Times,
    starts_min: FloatArray | None = None,
    running: bool = False,
) -> Periods:
    """Each row's period.

    A total ends at its time stamp and a rate starts there, unless the file gives periods.
    """
    stamps = np.round(ends.minutes * 60) / 60
    if (twice := first_true(np.diff(stamps) <= 0)) is not None:
        raise InputError(
            f"{request.source} has two steps for {written(stamps[twice], ends.dated)}. "
            "Keep one product, level or forecast, with each time once."
        )
    rows = np.arange(len(stamps))
    running = running and not units.per_min
    if starts_min is not None and not (running and np.ptp(starts_min)):
        line = _bounded(rows, np.round(starts_min * 60) / 60, stamps, ends.dated, units)
        _check_step(request, float(np.median(line.ends_min - line.starts_min)))
        return _cut(request.source, line, ends)
    step_min = _step_min(request, stamps)
    spans = np.diff(stamps)
    spans = spans if running else np.where(holes(stamps, step_min), step_min, spans)
    if units.per_min:
        edges = stamps, stamps + np.append(spans, step_min)
    else:
        edges = stamps - np.insert(spans, 0, step_min), stamps
    line = Periods(rows, *edges, (rows > 0) & running, ends.dated, units)
    return _cut(request.source, line, ends)


def counted(request: RainRequest, positions: FloatArray, units: RainUnits) -> Times:
    """Times for a record that has none, from the step that the user gave."""
    if request.step_min is None:
        raise _no_step(request.source)
    return Times((positions - bool(units.per_min)) * request.step_min, dated=False)


def _step_min(request: RainRequest, stamps: FloatArray) -> float:
    if len(stamps) > 1:
        step_min = usual_step_min(stamps)
    elif request.step_min:
        step_min = request.step_min
    else:
        raise _no_step(request.source)
    _check_step(request, step_min)
    return step_min


def refuse_climate(source: Source, step_min: float) -> None:
    """Refuse steps of over a day, which make a climate record and not a storm."""
    if step_min > 1.05 * DAY_MIN:
        kind = "monthly" if 27 < step_min / DAY_MIN < 32 else f"{step_min / DAY_MIN:.3g}-day"
        raise InputError(
            f"{source} holds {kind} rain, which is a climate record and not a storm: it "
            "does not say how hard the rain fell. Give rain in steps of a day at most, and of an "
            "hour or less if you can."
        )


def _check_step(request: RainRequest, step_min: float) -> None:
    refuse_climate(request.source, step_min)
    if request.step_min and abs(request.step_min - step_min) > 0.1 * step_min:
        raise InputError(
            f"{request.source} has a step of {step_min:g} minutes, but --rain-step says "
            f"{request.step_min:g}. Leave the option out or, if the file's times are wrong, "
            f"give it as {request.source.spelled(times='ignore')}."
        )


def _no_step(source: Source) -> InputError:
    return InputError(
        f"{source} does not say how long each step lasts. Add --rain-step, as in --rain-step 10min."
    )


def _bounded(
    rows: IntArray, starts: FloatArray, ends: FloatArray, dated: bool, units: RainUnits
) -> Periods:
    """Periods from the file's own starts and ends.

    Periods that share a start are a running total. Of others that overlap, some are enough.
    """
    timed = np.flatnonzero(ends > starts)

    def chain(first: int) -> list[int]:
        kept = [first]
        for row in timed[timed > first].tolist():
            late = starts[row] >= ends[kept[-1]] - 0.1 * (ends[row] - starts[row])
            if late or (starts[row] == starts[kept[-1]] and not units.per_min):
                kept.append(row)
        return kept

    # Any period that overlaps the first may lead. Take the chain that misses least after it.
    first = int(timed[0]) if len(timed) else 0
    leaders = np.flatnonzero((starts[first] < starts) & (starts < ends[first] - 1))[:MOST_LEADERS]
    chains = map(chain, [first, *(leaders.tolist() if np.diff(starts).all() else ())])
    kept = max(chains, key=lambda c: (ends[c] - np.maximum(starts[c], ends[first])).sum().round())
    starts, ends = starts[kept], np.maximum(ends[kept], starts[kept] + 1 / 60)
    before = np.insert(ends[:-1], 0, -np.inf)
    carried = np.diff(starts, prepend=np.nan) == 0
    joined = carried | (np.abs(starts - before) <= 0.1 * (ends - starts))
    return Periods(rows[kept], np.where(joined, before, starts), ends, carried, dated, units, True)


def _cut(source: Source, line: Periods, ends: Times) -> Periods:
    """The periods between `::from` and `::to`."""
    first, last = ends.window or window_min(source, line.dated)
    keep = (line.ends_min > first) & (line.starts_min < last)
    if not keep.any():
        start, end = (ends.shown(at) for at in (line.starts_min[0], line.ends_min[-1]))
        raise InputError(f"{source} runs from {start} to {end}. Set ::from and ::to within that.")
    # A running total needs the row before, which then serves only as its base.
    keep[:-1] |= keep[1:] & line.carried[1:]
    parts = ("rows", "starts_min", "ends_min", "carried")
    return replace(line, **{part: getattr(line, part)[keep] for part in parts})
