"""A recession through time: which cells to work on, and how long a step to take."""

import math

import numpy as np
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.water.recession.layout import choose, list_faces
from gisplan.water.recession.lifts import Lifts, flat
from gisplan.water.recession.scheme import FILM_M, PUSH, Cells, Faces, Weirs, recede
from gisplan.water.solver.basin import Basin
from gisplan.water.solver.scheme import PUDDLE_M
from gisplan.water.solver.stepping import smoothing_rate

POOL_M = 0.1
BLOCK_STEPS = 128  # between two choices of the cells to work on
LIFTING_BLOCK_STEPS = 24  # pumps and gates keep their rate for a block
# While the flood's age grows by a factor of e, it takes this many steps for each cell across its
# widest pool, or the false inertia would rock the pool: the fewest, and the most where it is cheap.
CROSSINGS = 1.5, 6.0
CHEAP_CELL_STEPS = 1_500_000
NARROWEST_POOL = 100  # cells
# A filling pool rises no more than this while a wave crosses it; it overshoots by about as much.
FILLING_M = 0.005
# A flow that is fed never dies down, and level water has no order for it to be implicit in. Unless
# a step's feed is under `FEED_M` on one cell, it crosses at most `CROSSED` of a cell of such water.
FEED_M, CROSSED, LEVEL_M = 0.5, 0.25, 0.002
REGAIN = 2  # a step that either rule has cut grows back as this power of the flood's age
WAVE_M_S = 3  # of a real wave in a metre of water: shorter steps than its own gain nothing
# A pool open at one end swings through this many radians in a step for each cell across it.
SWING_PER_CROSSING, MOST_DAMPING = math.pi / 2 * math.sqrt(PUSH), 0.6
STEPS_PER_AGE, WORK_PER_STEP = 400, 20  # measured; one of the full solver's steps costs 1


def recession_work(basin: Basin, depth_m: FloatArray, age_s: float, rise_m_s: float) -> float:
    """What a minute of that water would cost, in the full solver's cell steps."""
    step_s = age_s / STEPS_PER_AGE
    if rise_m_s > 0:
        pool_cells = math.sqrt(np.count_nonzero(depth_m > POOL_M) or 1)
        step_s = min(step_s, max(FILLING_M / pool_cells / rise_m_s, basin.cell_m / WAVE_M_S))
    return WORK_PER_STEP * int(np.count_nonzero(depth_m > FILM_M)) * 60 / step_s


class Recession:
    """Takes over from a `Solver` once rain has ended and every inflow and level is steady.

    `age_s` is how long the water has had to slow down. Arrays are as `layout` describes.
    """

    def __init__(
        self,
        basin: Basin,
        depth_m: FloatArray,
        flows_m2_s: tuple[FloatArray, FloatArray],
        age_s: float,
    ) -> None:
        self.basin, self.age_s, self.steps = basin, age_s, 0
        self.drained_m3 = self.outflow_m3 = self.inflow_m3 = 0.0
        self._row = basin.land.shape[1] + 2
        self._land = self._ringed(basin.land, bool)
        outlets = basin.outlets & ndimage.binary_dilation(basin.land)
        self._bed_m = self._ringed(np.where(basin.land | outlets, basin.bed_m, np.inf))
        self._bed_m[~self._ringed(basin.land | outlets, bool)] = np.inf
        self._manning_n = self._ringed(basin.manning_n)
        self._drains_m_s = self._ringed(basin.land * (basin.drains_mm_h / 3.6e6))
        source_m_s = np.zeros(basin.land.shape)
        for source in basin.sources:
            area_m2 = len(source.rows) * basin.cell_m**2
            source_m_s[source.rows, source.columns] += source.flow_m3_s.values[-1] / area_m2
        self._source_m_s = self._ringed(source_m_s)
        if basin.raised is not None:
            held_m = (basin.level_m.values[-1] - basin.bed_m).clip(0)
            depth_m = np.where(basin.raised & outlets, held_m, depth_m)
        self._depth_m = self._ringed(depth_m, float)
        self._flow_m2_s = np.column_stack([self._ringed(flow) for flow in flows_m2_s]).ravel()
        self._faces: IntArray = np.flatnonzero(self._flow_m2_s)
        self._cells: IntArray = np.flatnonzero((self._depth_m > 0) | (self._source_m_s > 0))
        self._place = np.zeros(len(self._flow_m2_s), np.uint32)
        self._chosen = np.zeros(len(self._flow_m2_s), bool)
        self._measured_s = self._pool_cells = 0.0
        self._crest_faces, self._crest_sills_m, self._crest_widths = self._crests()
        self._calm_s, self._mean_m2_s = math.inf, self._flow_m2_s.copy()
        self.lifts = Lifts(basin)
        self._block_steps = LIFTING_BLOCK_STEPS if len(self.lifts.cells) else BLOCK_STEPS

    @property
    def depth_m(self) -> FloatArray:
        """The depth now; zero off the land."""
        return self._on_grid(self._depth_m)

    @property
    def stored_m3(self) -> float:
        stored_m = self._depth_m.sum(where=self._land) + self.lifts.in_pipes_m.sum()
        return float(stored_m) * self.basin.cell_m**2

    @property
    def crest_head_m(self) -> FloatArray:
        """The water against each crest now, above it; NaN where it is dry."""
        crests, first = self.basin.crests, self._crest_faces >> 1
        cells = np.array([first, first + np.where(crests.south, self._row, 1)])
        bed_m, depth_m = self._bed_m[cells], self._depth_m[cells]
        height_m = np.maximum(crests.height_m, bed_m.max(axis=0))
        against = (depth_m > PUDDLE_M) & (bed_m < height_m) & np.isfinite(height_m)
        return np.asarray(np.fmax.reduce(np.where(against, bed_m + depth_m, np.nan) - height_m))

    @property
    def speed_m_s(self) -> FloatArray:
        cells, flow = self._cells, self._flow_m2_s
        east = flow[2 * cells] + flow[2 * cells - 2]
        south = flow[2 * cells + 1] + flow[2 * (cells - self._row) + 1]
        speed_m_s = np.zeros(len(self._land), np.float32)
        speed_m_s[cells] = np.hypot(east, south) / 2 / np.maximum(self._depth_m[cells], POOL_M)
        return self._on_grid(speed_m_s)

    def advance(self, seconds: float) -> None:
        end_s, cell_m = self.age_s + seconds, self.basin.cell_m
        while (left_s := end_s - self.age_s) > 1e-6:
            wet = self._wet_cells()
            steps = math.ceil(left_s / self._longest_step_s(len(wet)))
            step_s, steps = left_s / steps, min(steps, self._block_steps)
            before_m = self._depth_m[wet].sum()
            cells, faces = self._gather(wet, step_s)
            fed_m = cells.source_m.sum()
            self.lifts.add_to(cells, self._cells, steps, step_s)
            deepest_m = float(cells.depth_m.max(initial=0))
            mixing = smoothing_rate(deepest_m, cell_m) * step_s
            steps = recede(cells, faces, self._weirs(), steps, step_s / cell_m, cell_m, mixing)
            self.outflow_m3 += self.lifts.settle(cells, steps) * cell_m**2
            self._scatter(cells, faces, step_s)
            self.inflow_m3 += float(fed_m * steps) * cell_m**2
            fed_m -= cells.left_m[cells.land == 0].clip(max=0).sum() / steps
            rise_m = (self._depth_m[wet].sum() - before_m) / max(len(wet), 1) / steps
            filling = FILLING_M / self._pool_cells / max(rise_m, 1e-12)
            calm_s = step_s * min(filling, _room_to_grow(cells, faces, fed_m))
            # Inertia that came and went with each swing of a pool would pump it ever higher.
            regained_s = self._calm_s * (1 + steps * step_s / self.age_s) ** REGAIN
            self._calm_s = min(max(calm_s, cell_m / WAVE_M_S), regained_s)
            if self.basin.raised is not None:
                self._damp_swings(cells, faces, steps)
            self.age_s += steps * step_s
            self.steps += steps

    def _damp_swings(self, cells: Cells, faces: Faces, steps: int) -> None:
        """Draw the flows in pools towards their own running means, which spares a steady flow.

        Friction hardly slows a deep pool that swings about a held level, and growing inertia makes
        the swing higher. This is selective frequency damping (Akervik et al. 2006).
        """
        share = min(steps / self._pool_cells * SWING_PER_CROSSING, MOST_DAMPING)
        flow, mean = self._flow_m2_s[self._faces], self._mean_m2_s[self._faces]
        swing = (flow - mean) * (cells.depth_m[faces.high] - faces.sill_m > POOL_M)
        self._mean_m2_s[self._faces] = flow - swing * (1 - share / 2)
        self._flow_m2_s[self._faces] = flow - swing * share

    def _crests(self) -> tuple[IntArray, FloatArray, FloatArray]:
        """The faces with a crest, and their figures as in `Weirs`. Every breach is fully open."""
        crests = self.basin.crests
        cells = flat(self.basin, crests.rows, crests.columns)
        beds_m = self._bed_m[cells], self._bed_m[cells + np.where(crests.south, self._row, 1)]
        heights_m = np.column_stack([crests.height_m] * 2)
        widths = np.zeros(heights_m.shape)
        widths[:, 0] = crests.length_share
        for breach in self.basin.breaches:
            share = breach.width_m / len(breach.faces) / self.basin.cell_m
            gaps = np.minimum(share, widths[breach.faces].sum(axis=1))
            widths[breach.faces, 0] -= gaps - widths[breach.faces, 1]
            widths[breach.faces, 1], heights_m[breach.faces, 1] = gaps, breach.floor_m
        return 2 * cells + crests.south, (heights_m - np.maximum(*beds_m)[:, None]).clip(0), widths

    def _weirs(self) -> Weirs:
        """The crests on the faces that are worked on."""
        self._place[self._faces] = np.arange(1, len(self._faces) + 1)
        face = self._place[self._crest_faces].astype(np.int64) - 1
        self._place[self._faces], kept = 0, face >= 0
        return Weirs(face[kept], self._crest_sills_m[kept], self._crest_widths[kept])

    def _wet_cells(self) -> IntArray:
        """The cells that can give water. A film is only left to the drains."""
        cells = self._cells
        depth_m, fed = self._depth_m[cells], self._source_m_s[cells] > 0
        self._cells = cells[(depth_m > 0) & (self._drains_m_s[cells] > 0) & (depth_m <= FILM_M)]
        return cells[(depth_m > FILM_M) | fed]

    def _longest_step_s(self, cells: int) -> float:
        if self.age_s > 2 * self._measured_s:
            boxes = ndimage.find_objects(ndimage.label(self.depth_m > POOL_M)[0])
            sides = [side.stop - side.start for box in boxes for side in box]
            self._measured_s, self._pool_cells = self.age_s, max(sides, default=1)
        fewest, most = (each * max(self._pool_cells, NARROWEST_POOL) for each in CROSSINGS)
        step_s = self.age_s / min(max(CHEAP_CELL_STEPS / max(cells, 1), fewest), most)
        return min(step_s, self._calm_s)

    def _gather(self, wet: IntArray, step_s: float) -> tuple[Cells, Faces]:
        """Lay out the wet cells, the faces that their water may cross and the cells beyond."""
        row, bed_m, marks = self._row, self._bed_m, (self._chosen, self._place)
        others = np.r_[self._cells, self.lifts.cells]
        cells = choose(wet, others, row, bed_m, self._depth_m, self._land, *marks)
        cells = cells[np.argsort(-(bed_m[cells] + self._depth_m[cells]))]
        flow_m2_s, per_cell = self._flow_m2_s, np.float32(step_s / self.basin.cell_m)
        faces, links, across = list_faces(cells, row, *marks, flow_m2_s)
        high, low, before, after = links[:, : len(faces)]
        flow_m = np.insert(flow_m2_s[faces] * per_cell, 0, 0)
        flow_m2_s[self._faces] = 0
        self._cells, self._faces = cells, faces
        depth_m, bed_m, land = self._depth_m[cells], bed_m[cells], self._land[cells]
        drop_m, manning_n = bed_m.take(high) - bed_m.take(low), self._manning_n[cells]
        return Cells(
            depth_m,
            self._source_m_s[cells] * np.float64(step_s),
            self._drains_m_s[cells] * np.float64(step_s),
            land.astype(float),
            np.where(depth_m > POOL_M, 2, 1) * POOL_M + depth_m,
            np.zeros(len(cells)),
        ), Faces(
            high,
            low,
            np.where(cells.take(high) == faces >> 1, np.float32(1), np.float32(-1)),
            drop_m,
            (-drop_m).clip(0),
            ((manning_n.take(high) + manning_n.take(low)) / 2) ** 2,
            np.asarray(across * (per_cell / 4)),
            (land.take(high) & land.take(low)).astype(np.float32),
            before,
            after,
            flow_m,
        )

    def _scatter(self, cells: Cells, faces: Faces, step_s: float) -> None:
        cell_m = self.basin.cell_m
        self._depth_m[self._cells] = cells.depth_m
        self._flow_m2_s[self._faces] = faces.flow_m[1:] * (cell_m / step_s)
        out_m = cells.left_m[cells.land == 0]
        self.drained_m3 += float((cells.left_m * cells.land).sum()) * cell_m**2
        self.outflow_m3 += float(out_m.clip(min=0).sum()) * cell_m**2
        self.inflow_m3 += float(-out_m.clip(max=0).sum()) * cell_m**2

    def _ringed(
        self, values: FloatArray | BoolArray | float, kind: type = np.float32
    ) -> np.ndarray:
        return np.pad(np.broadcast_to(values, self.basin.land.shape).astype(kind), 1).ravel()

    def _on_grid(self, values: FloatArray) -> FloatArray:
        inner = values.reshape(-1, self._row)[1:-1, 1:-1]
        return np.multiply(inner, self.basin.land, dtype=np.float32)


def _room_to_grow(cells: Cells, faces: Faces, fed_m: float) -> float:
    """How many times as long a step could be, when that much is fed in each."""
    if fed_m <= 0:
        return math.inf
    high_m, low_m = cells.depth_m[faces.high], cells.depth_m[faces.low]
    over_m = high_m - faces.sill_m
    level = (np.abs(high_m - low_m + faces.drop_m) < LEVEL_M) & (over_m > POOL_M)
    crossed = np.max(np.abs(faces.flow_m[1:][level]) / over_m[level], initial=1e-9)
    return float(max(FEED_M / fed_m, CROSSED / crossed))
