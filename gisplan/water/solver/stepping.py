"""Water on a basin through time: the time step, the threads and the count of every cubic metre."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
from scipy import ndimage

from gisplan.arrays import FloatArray, IntArray
from gisplan.water.solver import scheme
from gisplan.water.solver.activity import Activity
from gisplan.water.solver.basin import FACES, Basin
from gisplan.water.solver.forcing import Forcing, corners_s
from gisplan.water.solver.lanes import WIDTH
from gisplan.water.solver.scheme import FACE_SHARE, GRAVITY, MOST_SMOOTHING, STILL_M
from gisplan.water.solver.strips import BLOCK_STEPS, Strips

LONGEST_STEP_S = 10.0
SLOWEST_M_S = 1.0  # a step is short enough for water at this speed, even before any has moved
SAFETY = 0.95
HELD_BACK_FACTOR = 1.5
# Theta is 0.8 at the customary step, 0.7 dx / sqrt(g h), and is scaled with the step taken so that
# flows are smoothed at the same rate whatever the step (de Almeida et al. 2012).
CUSTOMARY_COURANT, CUSTOMARY_SMOOTHING = 0.7, 0.2
MOST_BLOCKS = 8  # of steps under one plan
PATIENCE = 2  # a plan lasts no longer than this many blocks of the longest steps
THREADED_LINES = 500  # fewer moving lines than this are done before another thread could start


class Solver:
    """Moves a basin's water through time.

    Use it in a `with` block, and call `advance` for each period of steady rain.

    Rasters are float32, and zero off the land. Depths are watched at every step, and speeds at the
    end of each plan of 16 to 128. `skip_still=False` moves every cell at every step, for checking.
    """

    def __init__(
        self,
        basin: Basin,
        threads: int = 1,
        depth_m: FloatArray | None = None,
        skip_still: bool = True,
    ) -> None:
        self.basin = basin
        self.seconds = 0.0
        self.steps = self.cell_steps = 0
        self.runoff_m3 = self._entered_m3 = self._left_m3 = 0.0
        self._skip_still = skip_still
        self._strips = strips = Strips(basin, threads)
        self._activity = Activity(basin.land, strips.worked, strips.lines)
        self._forcing = Forcing(basin, strips, self._activity)
        self._pool = ThreadPoolExecutor(len(strips.bounds))
        self._runoff_mm_h: FloatArray = np.zeros(())
        self._runoff_m3_s = self._runoff_m_s = 0.0
        self._step_s = self._planned_s = 1e-9  # the last step, and all those of its plan
        self._level = basin.level_m.minutes.astype(float) * 60, basin.level_m.values.astype(float)
        self._woke_at_m = float(np.interp(0, *self._level))
        self._find_shore()
        start_m = np.where(basin.land, 0 if depth_m is None else depth_m, np.float32(0))
        if basin.raised is not None:
            held_m = (self._woke_at_m - basin.bed_m.astype(float)).clip(0)
            start_m = np.where(basin.raised & strips.worked & ~basin.land, held_m, start_m)
        strips.write(scheme.DEPTH, start_m)
        strips.write(scheme.PEAK, start_m)
        self._survey_everything()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    @property
    def depth_m(self) -> FloatArray:
        return self._on_land(scheme.DEPTH)

    @property
    def speed_m_s(self) -> FloatArray:
        return self._speeds(scheme.SPEED)

    @property
    def flows_m2_s(self) -> tuple[FloatArray, FloatArray]:
        """The flow out through each cell's east face and its south face, outlets included."""
        east, south = (self._strips.read(face) for face in (scheme.EAST, scheme.SOUTH))
        return east * scheme.ROOT_G, south * scheme.ROOT_G

    @property
    def peak_m(self) -> FloatArray:
        return self._on_land(scheme.PEAK)

    @property
    def peak_speed_m_s(self) -> FloatArray:
        return self._speeds(scheme.PEAK_SPEED)

    @property
    def peak_flow_m2_s(self) -> FloatArray:
        """The greatest product of depth and speed at one moment."""
        return self._speeds(scheme.PEAK_FLOW)

    @property
    def overtopped_min(self) -> FloatArray:
        """When water first rose over each of `basin.crests`, or NaN."""
        seconds = self._strips.crests.read("overtopped_s")
        return np.where(np.isinf(seconds), np.nan, seconds / 60)

    @property
    def crest_head_m(self) -> FloatArray:
        """The highest water against each crest, above it: negative if it held, NaN if dry."""
        head_m = self._strips.crests.read("head_m")
        return np.where(np.isinf(head_m), np.nan, head_m)

    @property
    def pumped_m3(self) -> FloatArray:
        """What each of `basin.pumps` has lifted."""
        return self._forcing.taken_m3[: len(self.basin.pumps)].copy()

    @property
    def gated_m3(self) -> FloatArray:
        """What each of `basin.gates` has let out."""
        return self._forcing.taken_m3[len(self.basin.pumps) :].copy()

    @property
    def inflow_m3(self) -> float:
        """From inflows, and from the raised water."""
        return self._entered_m3 + self._forcing.inflow_m3

    @property
    def outflow_m3(self) -> float:
        """To outlets, and through pumps and gates that lead out of the basin."""
        return self._left_m3 + self._forcing.outflow_m3

    @property
    def stored_m3(self) -> float:
        return self._volume_m3(self.depth_m) + float(self._forcing.in_pipes_m3.sum())

    @property
    def drained_m3(self) -> float:
        return self._volume_m3(self._activity.survey.drained_m)

    def advance(self, seconds: float, runoff_mm_h: FloatArray | float = 0.0) -> None:
        """Move on by `seconds`, with that runoff arriving on the land."""
        if seconds <= 1e-6:
            return
        outlets = self._strips.outlets
        self._set_runoff(runoff_mm_h)
        self.runoff_m3 += self._runoff_m3_s * seconds
        held_m = self._strips.flat[outlets.own_cells].astype(float)
        end_s = self.seconds + seconds
        filling_s = self._filling_step_s(self._forcing.start(self.seconds, end_s), end_s)
        while (left_s := end_s - self.seconds) > 1e-6:
            self._take_steps(*self._plan_steps(left_s, filling_s))
        left_m = outlets.read("left_m") + self._strips.flat[outlets.own_cells] - held_m
        outlets.write("left_m", 0)
        self._left_m3 += self._volume_m3(left_m.clip(min=0))
        self._entered_m3 -= self._volume_m3(left_m.clip(max=0))

    def _plan_steps(self, left_s: float, filling_s: float) -> tuple[int, float, float]:
        """Choose the lines to move. Returns how many steps to take, their length and smoothing."""
        cell_m, activity = self.basin.cell_m, self._activity
        usual_s = min(filling_s, LONGEST_STEP_S, cell_m / SLOWEST_M_S)
        patient_s = min(filling_s, PATIENCE * usual_s)
        self._forcing.wake()
        self._wake_shore(self.seconds + BLOCK_STEPS * patient_s)
        if not self._skip_still:
            activity.wake_all()
        deepest_m, faces_m, speed_m_s = activity.choose(self._planned_s / cell_m)
        # Water that was held to its share of a cell would have gone faster than it shows.
        if speed_m_s * self._step_s > 0.99 * FACE_SHARE * cell_m:
            speed_m_s *= HELD_BACK_FACTOR
        smoothing_per_s = smoothing_rate(deepest_m, cell_m)
        current_s = SAFETY * FACE_SHARE * cell_m / max(speed_m_s, 1e-9)
        step_s = min(usual_s, current_s, wave_step_s(faces_m, smoothing_per_s, cell_m))
        steps = 2 * math.ceil(left_s / step_s / 2)
        step_s, opening = left_s / steps, self._is_opening(BLOCK_STEPS * patient_s)
        calm = self._skip_still and not opening and 2 * step_s <= usual_s
        activity.calm_below(
            calm * deepest_faces_m(2 * step_s, smoothing_per_s, cell_m),
            SAFETY * FACE_SHARE * cell_m / (2 * step_s),
        )
        # Where waves on deep, slow water keep the step short, little changes in a block. One plan
        # then serves for as long as a block could last without them, unless they are spreading.
        blocks = int(min(patient_s, current_s) / step_s) if step_s < usual_s / PATIENCE else 1
        blocks = 1 if opening or activity.stirs_a_pool or not self.steps else max(blocks, 1)
        return min(steps, min(blocks, MOST_BLOCKS) * BLOCK_STEPS), step_s, smoothing_per_s

    def _is_opening(self, within_s: float) -> bool:
        """Whether a breach is opening, within that long of now."""
        return any(
            -within_s <= self.seconds - one.start_min * 60 <= one.duration_min * 60 + within_s
            for one in self.basin.breaches
        )

    def _take_steps(self, steps: int, step_s: float, smoothing_per_s: float) -> None:
        levels_m = np.interp(self.seconds + step_s * np.arange(1, steps + 1), *self._level)
        self._forcing.before_block(self.seconds, steps * step_s, levels_m[steps // 2])
        step = scheme.Step.of(self.seconds, step_s, self.basin.cell_m, smoothing_per_s)
        for first in range(0, steps, BLOCK_STEPS):
            block, end = step._replace(start_s=self.seconds + first * step_s), first + BLOCK_STEPS
            self._run_strips(block, levels_m[first:end], surveying=end >= steps)
        self._forcing.after_block()
        self._step_s, self._planned_s = step_s, max(steps, BLOCK_STEPS) * step_s
        self.seconds += steps * step_s
        self.steps += steps
        self.cell_steps += steps * self._activity.moving_lines * WIDTH

    def _run_strips(self, step: scheme.Step, levels_m: FloatArray, surveying: bool = True) -> None:
        strips, activity = self._strips, self._activity

        def run(strip: IntArray) -> None:
            scheme.advance_strip(
                strips.flat, strips.layout, activity.plan, activity.survey, strip, step, levels_m,
                surveying,
            )  # fmt: skip

        here = 1 if activity.moving_lines >= THREADED_LINES else len(strips.bounds)
        others = [self._pool.submit(run, strip) for strip in strips.bounds[here:]]
        for strip in strips.bounds[:here]:
            run(strip)
        for other in others:
            other.result()
        strips.share_edges()

    def _survey_everything(self) -> None:
        """Take no step, but look again at every line."""
        self._activity.wake_all()
        self._activity.choose(1.0)
        self._run_strips(scheme.Step.of(self.seconds, 1.0, self.basin.cell_m, 0.0), np.zeros(0))

    def _set_runoff(self, runoff_mm_h: FloatArray | float) -> None:
        if np.all(runoff_mm_h == self._runoff_mm_h):
            return
        self._runoff_mm_h = np.array(runoff_mm_h)
        runoff_m_s = self.basin.land * np.float32(runoff_mm_h / 3.6e6)
        self._strips.write(scheme.SOURCE, runoff_m_s)
        self._forcing.note_runoff()
        self._runoff_m3_s, self._runoff_m_s = self._volume_m3(runoff_m_s), float(runoff_m_s.max())
        self._survey_everything()

    def _find_shore(self) -> None:
        """List the lines of raised water by the level at which they first touch the land."""
        basin, outlets = self.basin, self._strips.outlets
        raised = np.isfinite(outlets.read("floor_m"))
        cells = outlets.rows[raised], outlets.columns[raised]
        shore_m = np.full(len(self._activity.woken), np.inf)
        if raised.any():
            land_m = np.where(basin.land, basin.bed_m, np.inf)
            beside_m = ndimage.minimum_filter(land_m, footprint=FACES)[cells]
            np.minimum.at(shore_m, self._activity.line_of(*cells), beside_m)
        self._shore_lines = np.argsort(shore_m)[: np.isfinite(shore_m).sum()]
        self._shore_m = shore_m[self._shore_lines]
        shore = np.zeros(basin.land.shape, bool)
        shore[cells] = True
        self._shore_bits = self._activity.bits(shore)[self._shore_lines]

    def _wake_shore(self, until_s: float) -> None:
        """Set the shore moving if the level has changed since it last was, or is about to."""
        if not len(self._shore_m):
            return
        now_m, next_m = np.interp((self.seconds, until_s), *self._level).tolist()
        levels_m = now_m, next_m, self._woke_at_m
        if max(levels_m) - min(levels_m) > STILL_M:
            wet = self._shore_m.searchsorted(max(levels_m))
            self._activity.woken[self._shore_lines[:wet]] |= self._shore_bits[:wet]
            self._woke_at_m = now_m

    def _filling_step_s(self, fed_m_s: float, end_s: float) -> float:
        """Short enough that what arrives during a block cannot outrun the step chosen for it."""
        cell_m = self.basin.cell_m
        times_s = corners_s([self.basin.level_m], self.seconds, end_s)
        # A level that jumps is spread over a step anyway.
        level_m_s = np.diff(np.interp(times_s, *self._level)) / np.diff(times_s).clip(1)
        rise_m_s = max(self._runoff_m_s, fed_m_s, level_m_s.max(), 1e-12)
        return float(((FACE_SHARE * cell_m) ** 2 / (GRAVITY * BLOCK_STEPS * rise_m_s)) ** (1 / 3))

    def _on_land(self, field: int) -> FloatArray:
        return self._strips.read(field) * self.basin.land

    def _speeds(self, field: int) -> FloatArray:
        rows, columns = self.basin.land.shape
        lanes = self._activity.survey.speeds.reshape(rows, -1, 3 * WIDTH)[
            ..., field : field + WIDTH
        ]
        return lanes.reshape(rows, -1)[:, :columns] * self.basin.land

    def _volume_m3(self, depths_m: FloatArray) -> float:
        return float(depths_m.sum(dtype=float)) * self.basin.cell_m**2


def smoothing_rate(deepest_m: float, cell_m: float) -> float:
    """How much of a face's flow is replaced by its neighbours' in a second.

    >>> round(smoothing_rate(deepest_m=5.0, cell_m=30.0), 4)
    0.0667
    """
    crossings_per_s = math.sqrt(GRAVITY * deepest_m) / (CUSTOMARY_COURANT * cell_m)
    return CUSTOMARY_SMOOTHING * max(crossings_per_s, 1 / LONGEST_STEP_S)


def wave_step_s(faces_m: float, smoothing_per_s: float, cell_m: float) -> float:
    """The longest step in which no wave grows.

    Waves are stable while g dt2 (sum of a cell's four face depths) <= 2 theta dx2, so a narrow
    channel or pit allows a longer step than a lake of the same depth.

    >>> round(wave_step_s(faces_m=20.0, smoothing_per_s=0.0667, cell_m=30.0), 2)
    2.6
    """
    stiffness = GRAVITY * faces_m / (2 * cell_m**2)
    waves_s = 2 / (smoothing_per_s + math.sqrt(smoothing_per_s**2 + 4 * stiffness))
    return SAFETY * min(waves_s, MOST_SMOOTHING / smoothing_per_s)


def deepest_faces_m(step_s: float, smoothing_per_s: float, cell_m: float) -> float:
    """The inverse of `wave_step_s`: the greatest sum of face depths that allows that step.

    >>> round(deepest_faces_m(step_s=2.6, smoothing_per_s=0.0667, cell_m=30.0), 1)
    20.0
    """
    theta = 1 - min(smoothing_per_s * step_s / SAFETY, MOST_SMOOTHING)
    return 2 * theta * (SAFETY * cell_m / step_s) ** 2 / GRAVITY
