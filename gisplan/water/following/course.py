"""The course of a flood, on its own clock, from the opening until it has gone down or settled.

The full solver runs while rain, a river, a level or a defence is changing, and on until the peak
has passed nearly everywhere. A `Recession` takes over from there, once it is the cheaper.
"""

import math
from bisect import bisect
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.progress import report
from gisplan.water.depths.readings import Probes, Readings
from gisplan.water.following.recorder import Recorder
from gisplan.water.hazard import hazard_class
from gisplan.water.rasters import Rasters
from gisplan.water.recession.stepping import POOL_M, Recession, recession_work
from gisplan.water.solver.basin import Basin
from gisplan.water.solver.scheme import OVERTOPPED_M
from gisplan.water.solver.stepping import Solver
from gisplan.water.storms.steps import LONGEST_MIN

READING_MIN = 10
SLOW_READING_MIN = 30  # in a flood of many days, except under heavy rain
MANY_DAYS_MIN = 2 * 24 * 60
HEAVY_MM_H = 5
CLOSELY_READ_MIN = 240  # a recession is read every `READING_MIN` until then, and ever less often
READINGS_PER_AGE = 5, 2  # before and after `MANY_DAYS_MIN`

# The peak has passed when no more than this share of the flooded cells still set records.
RISING_SHARE, RISING_M_H = 0.1, 0.03
LEAST_SOLVED_MIN, LONGEST_WAIT_MIN = 60, 24 * 60
HEAD_START_MIN = 90  # the age of a recession when a long storm ends; half of a shorter one

GONE_M = 0.02
SETTLED_M, SETTLED_MIN = 0.002, 180  # water that moves less than this, in at least this long
ROCKING_M, ROCKING_READINGS = 0.03, 7  # or that only rocks, within this, over this many readings
ROCKING_MIN = 12 * 60  # readings that span less than this allow a ripple in proportion
FED_SETTLED_MIN, FED_READING_MIN = 60, 12 * 60  # fed water is dear, so it is read this often
GLANCE_S = 30  # over which the rise of fed water is taken; much shorter than a pool's swing
FLICKERING_SHARE = 0.005  # of the wet cells, which never come to rest at the edge of a current


@dataclass(frozen=True, eq=False)
class Problem:
    """All that decides a flood's water and what is read of it. It is the key in the cache."""

    basin: Basin
    minutes: FloatArray
    runoff_mm: FloatArray  # (minutes, zones), as a storm's rain
    zones: IntArray  # each cell's column of `runoff_mm`
    buried_m: FloatArray  # how far the bed is under the ground; NaN where no depth is given
    probes: Probes
    until_min: float | None = None  # stop here, with the full solver throughout
    reading_min: float = READING_MIN
    on_beds: int = 0  # how many of the last probes are read above the bed, and not the ground

    @cached_property
    def steady_from_min(self) -> float:
        """When the last rain has fallen, and nothing else that drives the water changes."""
        basin, rainy = self.basin, self.runoff_mm.any(axis=1)
        series = [basin.level_m, *(source.flow_m3_s for source in basin.sources)]
        changes = [one.steady_from_min for one in series]
        changes += [breach.start_min + breach.duration_min for breach in basin.breaches]
        changes += [work.stops_min for work in basin.pumps] + [g.stops_min for g in basin.gates]
        return float(max([*self.minutes[rainy], *filter(math.isfinite, changes)]))

    @cached_property
    def is_fed(self) -> bool:
        """Whether an inflow or a level goes on putting water on the land for good."""
        basin = self.basin
        if any(source.flow_m3_s.values[-1] for source in basin.sources):
            return True
        if basin.raised is None:
            return False
        shore = ndimage.binary_dilation(basin.raised) & basin.land
        return bool((basin.bed_m[shore] < basin.level_m.values[-1] - GONE_M).any())


@dataclass(frozen=True, eq=False)
class Course:
    """What became of the water. Volumes are cubic metres, at `end_min`."""

    readings: Readings
    rasters: Rasters | None
    end_min: float
    still_rising: bool
    inflow: float
    drained: float
    outflow: float
    stored: float
    overtopped_min: FloatArray  # for each of the basin's crests, as `Solver` gives them
    crest_head_m: FloatArray
    lifted_m3: FloatArray  # by each pump, then each gate


def follow(problem: Problem, threads: int = 1, keep_rasters: bool = True) -> Course:
    """Solve a flood from its start to its end."""
    watch = _Watch(problem, keep_rasters)
    report("Preparing the flow solver")
    with Solver(problem.basin, threads) as solver:
        _solve(problem, solver, watch)
        falling = _falling_minutes(problem, watch)
        goes_on = problem.until_min is None and _solve_while_cheaper(
            problem, solver, watch, falling
        )
    watch.raise_peaks(solver.peak_m, solver.peak_speed_m_s, solver.peak_flow_m2_s)
    moved_m3 = np.array([solver.inflow_m3, solver.drained_m3, solver.outflow_m3])
    overtopped_min, head_m = solver.overtopped_min, solver.crest_head_m
    stored_m3, flows_m2_s = solver.stored_m3, solver.flows_m2_s
    lifted_m3 = np.r_[solver.pumped_m3, solver.gated_m3]
    del solver  # its memory
    if goes_on:
        slow = Recession(problem.basin, watch.depth_m, flows_m2_s, _age_min(problem, watch) * 60)
        stored_m3 -= slow.stored_m3
        for minute in falling:
            slow.advance((minute - watch.minute) * 60)
            depth_m, speed_m_s = slow.depth_m, slow.speed_m_s
            watch.read(minute, depth_m, speed_m_s)
            watch.raise_peaks(depth_m, speed_m_s, depth_m * speed_m_s)
            head_m = np.fmax(head_m, slow.crest_head_m)
            overtopped_min[np.isnan(overtopped_min) & (head_m > OVERTOPPED_M)] = watch.minute
        moved_m3 += slow.inflow_m3, slow.drained_m3, slow.outflow_m3
        stored_m3 += slow.stored_m3
        lifted_m3 += slow.lifts.lifted_m3
    inflow, drained, outflow = moved_m3.tolist()
    return Course(
        *watch.results(), watch.minute, watch.rising_share > RISING_SHARE,
        inflow, drained, outflow, stored_m3, overtopped_min, head_m, lifted_m3,
    )  # fmt: skip


def _solve(problem: Problem, solver: Solver, watch: "_Watch") -> None:
    """Run the full solver to `until_min`, or until the peak has passed."""
    steady_min, minutes = problem.steady_from_min, problem.minutes
    expected_min = problem.until_min or steady_min + LEAST_SOLVED_MIN
    watch.read(0.0, solver.depth_m, solver.speed_m_s)
    for minute in _stops(problem):
        report("Moving the water", min(watch.minute / expected_min, 1))
        step = int(minutes.searchsorted((watch.minute + minute) / 2))
        runoff_mm_h: FloatArray | float = 0.0
        if step < len(minutes) and problem.runoff_mm[step].any():
            hours = float(minutes[step] - minutes[step - 1]) / 60
            runoff_mm_h = (problem.runoff_mm[step] / hours)[problem.zones]
        solver.advance((minute - watch.minute) * 60, runoff_mm_h)
        watch.read(minute, solver.depth_m, solver.speed_m_s)
        if problem.until_min or minute < max(steady_min + READING_MIN, LEAST_SOLVED_MIN):
            continue
        if watch.rising_share <= RISING_SHARE or minute >= steady_min + LONGEST_WAIT_MIN:
            return


def _stops(problem: Problem) -> list[float]:
    """The minutes at which the full solver is read: regularly, and whenever the rain changes."""
    steady_min, minutes = problem.steady_from_min, problem.minutes
    end_min = problem.until_min or steady_min + LONGEST_WAIT_MIN + SLOW_READING_MIN
    regular = np.arange(problem.reading_min, end_min, problem.reading_min)
    most_mm = problem.runoff_mm.max(axis=1)
    if (problem.until_min or steady_min) > MANY_DAYS_MIN:
        heavy = np.append(most_mm * 60 > HEAVY_MM_H * np.diff(minutes, prepend=0), False)
        regular = regular[(regular % SLOW_READING_MIN == 0) | heavy[minutes.searchsorted(regular)]]
    changes = minutes[(most_mm > 0) | np.append(most_mm[1:] > 0, False)]
    stops = np.unique(np.r_[regular, changes[changes < end_min], end_min])
    stops = stops[np.diff(stops, append=np.inf) > 1e-4]
    return [float(minute) for minute in stops if minute > 0]


def _solve_while_cheaper(
    problem: Problem, solver: Solver, watch: "_Watch", minutes: Iterator[float]
) -> bool:
    """Go on with the full solver until a recession would cost less; false if the flood ends."""
    work_per_min = solver.cell_steps / watch.minute
    # A recession takes short steps in a pool that fills, or that swings as it takes over.
    swing_m_s = math.inf if problem.is_fed else 0.0
    while work_per_min < recession_work(
        problem.basin, watch.depth_m, _age_min(problem, watch) * 60, swing_m_s
    ):
        if (minute := next(minutes, None)) is None:
            return False
        before = solver.cell_steps
        solver.advance((minute - watch.minute) * 60 - GLANCE_S * problem.is_fed)
        if problem.is_fed:
            swing_m_s = _glance(solver)
        work_per_min = (solver.cell_steps - before) / (minute - watch.minute)
        watch.read(minute, solver.depth_m, solver.speed_m_s)
    return True


def _glance(solver: Solver) -> float:
    """Move on a little. Return how fast the pools rise or, where a level holds them, fall."""
    basin, before_m = solver.basin, solver.depth_m
    solver.advance(GLANCE_S)
    rise_m_s, pooled = (solver.depth_m - before_m) / GLANCE_S, before_m > POOL_M
    held = np.abs(basin.bed_m + before_m - basin.level_m.values[-1]) < POOL_M
    swing_m_s = np.where(held & (basin.raised is not None), np.abs(rise_m_s), rise_m_s.clip(0))
    return float(swing_m_s.sum(where=pooled) / max(pooled.sum(), 1))


def _falling_minutes(problem: Problem, watch: "_Watch") -> Iterator[float]:
    """When to read next, ever less often, until the water has gone or settled."""
    last_min = watch.minute + LONGEST_MIN
    recent = deque([(watch.minute, watch.depth_m)], ROCKING_READINGS)
    while (problem.is_fed or watch.depth_m.max() > GONE_M) and watch.minute < last_min:
        report("Following the water down")
        age_min, before_min = _age_min(problem, watch), watch.minute
        readings = age_min / READINGS_PER_AGE[age_min > MANY_DAYS_MIN] // READING_MIN
        readings = 1 if before_min < CLOSELY_READ_MIN else max(readings, 1)
        readings = min(readings, FED_READING_MIN // READING_MIN) if problem.is_fed else readings
        yield (before_min // READING_MIN + readings) * READING_MIN
        recent.append((watch.minute, watch.depth_m))
        if _has_settled(
            [at for at, _ in recent], [depth_m for _, depth_m in recent], problem.is_fed
        ):
            return


def _has_settled(minutes: list[float], recent_m: list[FloatArray], fed: bool) -> bool:
    """Whether all water stands still, or only rocks.

    Steps stay short in a current that is fed, so it would be dear to wait for readings that are
    hours apart. There an hour is enough, at the same rate.
    """
    if minutes[-1] - minutes[-2] >= SETTLED_MIN:
        moving = np.abs(recent_m[-1] - recent_m[-2]) >= SETTLED_M
    elif fed and (before := bisect(minutes, minutes[-1] - FED_SETTLED_MIN)):
        share = min((minutes[-1] - minutes[before - 1]) / SETTLED_MIN, 1)
        moving = np.abs(recent_m[-1] - recent_m[before - 1]) >= SETTLED_M * share
        ripple_m = ROCKING_M * min((minutes[-1] - minutes[0]) / ROCKING_MIN, 1)
        moving[moving] = ~_only_rocks(recent_m, moving, ripple_m)
        if moving.sum() > FLICKERING_SHARE * np.count_nonzero(recent_m[-1]):
            return False
        moving &= recent_m[-1] > ROCKING_M
    else:
        return False
    return bool(_only_rocks(recent_m, moving, ROCKING_M).all())


def _only_rocks(recent_m: list[FloatArray], cells: BoolArray, within_m: float) -> BoolArray:
    """For each of those cells, whether its water has turned twice, and gone nowhere."""
    depths_m = np.array([depth_m[cells] for depth_m in recent_m])
    turns = np.diff(np.diff(depths_m, axis=0) > 0, axis=0).sum(axis=0)
    return np.asarray((turns >= 2) & (np.ptp(depths_m, axis=0) < within_m))


def _age_min(problem: Problem, watch: "_Watch") -> float:
    """How long the water has had to slow down."""
    steady_min = problem.steady_from_min
    return watch.minute - steady_min + min(steady_min / 2, HEAD_START_MIN)


class _Watch:
    """Reads a basin's water at one moment after another, above the ground as it really is."""

    def __init__(self, problem: Problem, keep_rasters: bool) -> None:
        self._problem = problem
        self._cells = problem.probes.cells
        self._buried_m = np.append(problem.buried_m, np.float32(np.nan))[self._cells]
        self._buried_m[len(self._cells) - problem.on_beds :] *= 0
        self._recorder = Recorder(len(self._cells), keep_rasters)
        self._peaks = np.zeros((3, *problem.buried_m.shape), np.float32)  # depth, speed and flow
        self.minute, self.rising_share = 0.0, 0.0
        self.depth_m: FloatArray = self._peaks[0]

    def read(self, minute: float, depth_m: FloatArray, speed_m_s: FloatArray) -> None:
        peak_m = self._peaks[0]
        record_m = np.maximum(peak_m + RISING_M_H * (minute - self.minute) / 60, POOL_M)
        np.maximum(peak_m, depth_m, out=peak_m)
        flooded = max(int(np.count_nonzero(peak_m > POOL_M)), 1)
        self.rising_share = int(np.count_nonzero(depth_m > record_m)) / flooded
        self.minute, self.depth_m = minute, depth_m
        above_m = np.maximum(depth_m.take(self._cells) - self._buried_m, 0)
        self._recorder.add(minute, above_m, above_m * speed_m_s.take(self._cells))
        if (frames := self._recorder.frames) is not None:
            frames.add(minute, depth_m - self._problem.buried_m)

    def raise_peaks(self, *depth_speed_and_flow: FloatArray) -> None:
        for peak, values in zip(self._peaks, depth_speed_and_flow, strict=True):
            np.maximum(peak, values, out=peak)

    def results(self) -> tuple[Readings, Rasters | None]:
        recorder, probes = self._recorder, self._problem.probes
        peak_m = np.maximum(self._peaks[0] - self._problem.buried_m, 0)
        speed_m_s = np.where(peak_m > 0, self._peaks[1], peak_m)
        flow_m2_s = np.minimum(self._peaks[2], peak_m * speed_m_s)
        hazard = hazard_class(peak_m, speed_m_s, flow_m2_s)
        readings = Readings(
            probes,
            recorder.depths(np.maximum(probes.read(self._peaks[0]) - self._buried_m, 0)),
            lasts=bool(self.depth_m.max() > GONE_M),
            flows=recorder.flows(probes.read(flow_m2_s)),
            hazard=hazard.take(probes.cells) * (probes.cells >= 0),
        )
        if recorder.frames is None:
            return readings, None
        return readings, Rasters(recorder.minutes, recorder.frames, peak_m, speed_m_s, hazard)
