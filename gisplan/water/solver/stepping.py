"""Water on a basin through time: the time step, the threads and the count of every cubic metre."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.water.solver import scheme
from gisplan.water.solver.basin import Basin
from gisplan.water.solver.scheme import FACE_SHARE, GRAVITY
from gisplan.water.solver.strips import BLOCK_STEPS, Strips
from gisplan.water.storms.storm import Series

LONGEST_STEP_S = 10.0
SLOWEST_M_S = 1.0  # a step is short enough for water at this speed, even before any has moved
SAFETY = 0.95
HELD_BACK_FACTOR = 1.5
# On coarse cells a creek's width, and so its speed, is the grid's own. There the step follows
# currents up to this Froude number only, and the very fastest may run a little deep.
COARSE_CELL_M, COARSE_FROUDE = 15.0, 0.7
# Theta is 0.8 at the customary step, 0.7 dx / sqrt(g h), and is scaled with the step taken so that
# flows are smoothed at the same rate whatever the step (de Almeida et al. 2012).
CUSTOMARY_COURANT, CUSTOMARY_SMOOTHING = 0.7, 0.2


class Solver:
    """Use it in a `with` block, and call `advance` for each period of steady rain."""

    def __init__(self, basin: Basin, threads: int = 1, depth_m: FloatArray | None = None) -> None:
        self.basin = basin
        self.seconds = 0.0
        self.steps = 0
        self.runoff_m3 = self.inflow_m3 = self.outflow_m3 = 0.0
        self._strips = strips = Strips(basin, threads)
        self._pool = ThreadPoolExecutor(len(strips.bounds))
        self._drained_m = np.zeros(len(strips.grid_rows))
        self._left_m = np.zeros(len(strips.layout.outlet_columns))
        self._springs = [strips.places(spring.rows, spring.columns) for spring in basin.springs]
        start_m = np.zeros(basin.land.shape, np.float32) if depth_m is None else depth_m
        start_m = np.where(basin.land, start_m, 0)
        if basin.raised is not None:
            held_m = self._levels_m(np.zeros(1)) - basin.bed_m
            start_m = np.where(basin.raised & strips.outlets, held_m.clip(0), start_m)
        strips.write(scheme.DEPTH, start_m)
        self._most = self._run_block(0, 1.0, 0.0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    @property
    def depth_m(self) -> FloatArray:
        """The depth now; zero off the land."""
        return self._strips.read(scheme.DEPTH) * self.basin.land

    @property
    def peak_m(self) -> FloatArray:
        """The greatest depth at any step so far; zero off the land."""
        return self._strips.read(scheme.PEAK) * self.basin.land

    @property
    def stored_m3(self) -> float:
        return self._volume_m3(self.depth_m)

    @property
    def drained_m3(self) -> float:
        return self._volume_m3(self._drained_m[self._strips.own_rows])

    def advance(self, seconds: float, runoff_mm_h: FloatArray | float = 0.0) -> None:
        """Move on by `seconds`, with that runoff arriving on the land."""
        strips = self._strips
        runoff_m_s = self.basin.land * np.float32(runoff_mm_h / 3.6e6)
        strips.write(scheme.SOURCE, runoff_m_s)
        self.runoff_m3 += self._volume_m3(runoff_m_s) * seconds
        under_springs = [strips.fields[rows, scheme.SOURCE, at] for rows, at in self._springs]
        held_m = self._held_m()
        end_s = self.seconds + seconds
        longest_s = self._longest_step_s(float(runoff_m_s.max()), end_s)
        while (left_s := end_s - self.seconds) > 1e-6:
            smoothing_per_s = smoothing_rate(self._most[0], self.basin.cell_m)
            stable_s = stable_step_s(*self._most[1:], smoothing_per_s, self.basin.cell_m)
            steps = 2 * math.ceil(left_s / min(stable_s, longest_s) / 2)
            step_s, steps = left_s / steps, min(steps, BLOCK_STEPS)
            self._feed_springs(under_springs, steps * step_s)
            self._most = self._run_block(steps, step_s, smoothing_per_s * step_s)
            self.seconds += steps * step_s
            self.steps += steps
        left_m = self._left_m[strips.own_outlets] + self._held_m() - held_m
        self._left_m[:] = 0
        self.outflow_m3 += self._volume_m3(left_m.clip(min=0))
        self.inflow_m3 -= self._volume_m3(left_m.clip(max=0))

    def _run_block(self, steps: int, step_s: float, smoothing: float) -> tuple[float, float, float]:
        """Take the steps, and return the greatest depth, sum of face depths and speed."""
        strips = self._strips
        froude = COARSE_FROUDE if self.basin.cell_m > COARSE_CELL_M else 1.0
        step = scheme.Step.of(step_s, self.basin.cell_m, smoothing, froude)
        levels_m = self._levels_m(self.seconds + step_s * np.arange(1, steps + 1))

        def run(strip: IntArray) -> tuple[float, float, float]:
            fields, drained_m, left_m = strips.fields.reshape(-1), self._drained_m, self._left_m
            return scheme.advance_strip(
                fields, strips.layout, strip, step, levels_m, drained_m, left_m
            )

        others = self._pool.map(run, strips.bounds[1:])
        maxima = [run(strips.bounds[0]), *others]
        strips.share_edges()
        deepest_m, faces_m, speed_m_s = map(max, zip(*maxima, strict=True))
        # Water that was held to its share of a cell would have gone faster than it shows.
        held_back = speed_m_s * step_s > 0.99 * FACE_SHARE * self.basin.cell_m
        return deepest_m, faces_m, speed_m_s * (HELD_BACK_FACTOR if held_back else 1)

    def _longest_step_s(self, runoff_m_s: float, end_s: float) -> float:
        """Short enough that what arrives during a block cannot outrun the step chosen for it."""
        cell_m, rise_m_s = self.basin.cell_m, runoff_m_s
        for spring in self.basin.springs:
            _, flows_m3_s = _corners(spring.flow_m3_s, self.seconds, end_s)
            rise_m_s = max(rise_m_s, flows_m3_s.max() / len(spring.rows) / cell_m**2)
        times_s, levels_m = _corners(self.basin.level_m, self.seconds, end_s)
        # A level that jumps is spread over a step anyway.
        rise_m_s = max(rise_m_s, (np.diff(levels_m) / np.diff(times_s).clip(1)).max(), 1e-12)
        filling_s = ((FACE_SHARE * cell_m) ** 2 / (GRAVITY * BLOCK_STEPS * rise_m_s)) ** (1 / 3)
        return float(min(filling_s, LONGEST_STEP_S, cell_m / SLOWEST_M_S))

    def _feed_springs(self, runoff_m_s: list[FloatArray], seconds: float) -> None:
        source_m_s = self._strips.fields[:, scheme.SOURCE]
        for cells, under_m_s in zip(self._springs, runoff_m_s, strict=True):
            source_m_s[cells] = under_m_s
        for cells, spring in zip(self._springs, self.basin.springs, strict=True):
            times_s, flows_m3_s = _corners(spring.flow_m3_s, self.seconds, self.seconds + seconds)
            volume_m3 = float(np.trapezoid(flows_m3_s, times_s))
            source_m_s[cells] += volume_m3 / seconds / len(spring.rows) / self.basin.cell_m**2
            self.inflow_m3 += volume_m3

    def _levels_m(self, times_s: FloatArray) -> FloatArray:
        return np.interp(times_s / 60, self.basin.level_m.minutes, self.basin.level_m.values)

    def _held_m(self) -> FloatArray:
        return self._strips.fields[:, scheme.DEPTH][self._strips.outlet_cells].astype(float)

    def _volume_m3(self, depths_m: FloatArray) -> float:
        return float(depths_m.sum(dtype=float)) * self.basin.cell_m**2


def smoothing_rate(deepest_m: float, cell_m: float) -> float:
    """How much of a face's flow is replaced by its neighbours' in a second.

    >>> round(smoothing_rate(deepest_m=5.0, cell_m=30.0), 4)
    0.0667
    """
    crossings_per_s = math.sqrt(GRAVITY * deepest_m) / (CUSTOMARY_COURANT * cell_m)
    return CUSTOMARY_SMOOTHING * max(crossings_per_s, 1 / LONGEST_STEP_S)


def stable_step_s(faces_m: float, speed_m_s: float, smoothing_per_s: float, cell_m: float) -> float:
    """The longest step in which no wave grows and no flow needs more than its share of a cell.

    Waves are stable while g dt2 (sum of a cell's four face depths) <= 2 theta dx2, so a narrow
    channel or pit allows a longer step than a lake of the same depth.

    >>> round(stable_step_s(faces_m=20.0, speed_m_s=0.0, smoothing_per_s=0.0667, cell_m=30.0), 2)
    2.6
    """
    stiffness = GRAVITY * faces_m / (2 * cell_m**2)
    waves_s = 2 / (smoothing_per_s + math.sqrt(smoothing_per_s**2 + 4 * stiffness))
    currents_s = FACE_SHARE * cell_m / max(speed_m_s, 1e-9)
    return SAFETY * min(waves_s, currents_s, 0.4 / smoothing_per_s)


def _corners(series: Series, start_s: float, end_s: float) -> tuple[FloatArray, FloatArray]:
    """Times and values that trace a series exactly from one time to another."""
    times_s = series.minutes.astype(float) * 60
    corners_s: FloatArray = np.r_[start_s, times_s[(times_s > start_s) & (times_s < end_s)], end_s]
    return corners_s, np.asarray(np.interp(corners_s, times_s, series.values))
