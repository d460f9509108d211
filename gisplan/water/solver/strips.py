"""A basin laid out for the kernels, as one strip of rows per thread.

Each strip carries copies of its neighbours' nearest rows, enough to take a whole block of steps
without hearing from them. A copy goes through the same arithmetic as its original, so the result
does not depend on the number of strips.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.water.solver import scheme
from gisplan.water.solver.basin import FACES, Basin
from gisplan.water.solver.lanes import WIDTH

BLOCK_STEPS = 16
HALO_ROWS = BLOCK_STEPS + 3
MIN_STRIP_ROWS = 2 * HALO_ROWS
WALL_M = 1e6
SHUT_N2 = 1e25


class Strips:
    """The fields of a basin. Grid row r, column c is `fields[own_rows[r], :, c]`."""

    def __init__(self, basin: Basin, threads: int) -> None:
        self.columns = basin.land.shape[1]
        outlets = basin.outlets & ndimage.binary_dilation(basin.land, FACES)
        self.worked = worked = basin.land | outlets
        self.bounds, self.grid_rows, self.own_rows = _stack(worked.sum(axis=1), threads)
        self.stride = stride = WIDTH * (self.columns // WIDTH + 1)  # so that a wall ends every row
        self.fields = _aligned_zeros((len(self.grid_rows), scheme.FIELDS, stride))
        self.fields[:, scheme.BED] = WALL_M
        self.write(scheme.BED, np.where(worked, basin.bed_m, WALL_M), beyond=WALL_M)
        self.write(scheme.DRAIN, basin.land * np.float32(basin.drains_mm_h / 3.6e6))
        self._write_faces(basin, outlets)
        self.flat = self.fields.reshape(-1)
        self.outlets = self._place_outlets(basin, outlets)
        self.crests = self._place_crests(basin)
        self.intakes, self.intake_works = self._place_intakes(basin)
        self.layout = scheme.Layout(
            stride, self.grid_rows, self.outlets.starts, self.outlets.records,
            self.crests.starts, self.crests.records, self.intakes.starts, self.intakes.records,
        )  # fmt: skip
        self._copies = _copies(self.bounds)

    def read(self, field: int) -> FloatArray:
        """A field on the basin's grid."""
        return self.fields[self.own_rows, field, : self.columns]

    def write(self, field: int, values: FloatArray, beyond: float = 0) -> None:
        """Set a field from the basin's grid, and to `beyond` in the walls north and south of it."""
        self.fields[:, field, : self.columns] = self._stacked(values, beyond)

    def copies_of(self, rows: IntArray) -> tuple[IntArray, IntArray]:
        """Every row of `fields` that holds one of those grid rows, and which of them it holds."""
        order = np.argsort(self.grid_rows[1:-1], kind="stable") + 1
        first, end = np.searchsorted(self.grid_rows[order], [rows, rows + 1])
        item, nth = unroll(end - first)
        return order[first[item] + nth], item

    def index(self, field: int, rows: IntArray, columns: IntArray) -> IntArray:
        """Where a field is in `flat`, for those rows of `fields`."""
        return (rows * scheme.FIELDS + field) * self.stride + columns

    def share_edges(self) -> None:
        """Bring each strip's copies up to date."""
        state = self.fields[:, : scheme.CHANGING]
        for copy, original in self._copies:
            state[copy] = state[original]

    def _stacked(self, values: FloatArray | BoolArray, beyond: float = 0) -> FloatArray:
        stacked: FloatArray = values[self.grid_rows]  # type: ignore[assignment]
        stacked[[0, -1]] = beyond
        return stacked

    def _write_faces(self, basin: Basin, outlets: BoolArray) -> None:
        manning_n = np.broadcast_to(np.float32(basin.manning_n), outlets.shape)
        at_outlet = outlets.copy()
        for field, axis in (scheme.EAST_N2, 1), (scheme.SOUTH_N2, 0):
            n2 = ((manning_n + np.roll(manning_n, -1, axis)) / 2) ** 2 * scheme.FRICTION_SCALE
            beyond = np.roll(outlets, -1, axis)
            beyond.swapaxes(0, axis)[-1] = False
            self.write(field, np.where(outlets & beyond, np.float32(SHUT_N2), n2))
            at_outlet |= beyond
        # No flow is solved past an outlet, and averaging with that zero would act as a weir.
        self.write(scheme.BLEND, (~at_outlet).astype(np.float32))

    def _place_outlets(self, basin: Basin, outlets: BoolArray) -> "Items":
        rows, columns = np.nonzero(outlets)
        items = Items(self, rows, columns, scheme.OUTLET)
        raised = False if basin.raised is None else basin.raised[rows, columns]
        items.write("floor_m", np.where(raised, basin.bed_m[rows, columns], np.inf))
        return items

    def _place_crests(self, basin: Basin) -> "Items":
        crests = basin.crests
        rows, columns, south = crests.rows, crests.columns, crests.south.astype(int)
        beds_m = self.fields[:, scheme.BED].astype(float)
        own = self.own_rows[rows]
        ground_m = np.maximum(beds_m[own, columns], beds_m[own + south, columns + 1 - south])
        height_m = np.maximum(crests.height_m, ground_m)
        width = np.broadcast_to(crests.length_share, rows.shape)
        gap_width, floor_m, start_s, duration_s = np.zeros((4, len(rows)))
        for breach in sorted(basin.breaches, key=lambda breach: -breach.start_min):
            at = breach.faces
            gap_width[at] = np.minimum(breach.width_m / max(len(at), 1) / basin.cell_m, width[at])
            floor_m[at] = np.clip(breach.floor_m, ground_m[at], height_m[at])
            start_s[at], duration_s[at] = breach.start_min * 60, max(breach.duration_min * 60, 1e-3)
        items = Items(self, rows, columns, scheme.CREST)
        figures = south, height_m, width, gap_width, floor_m, start_s, duration_s, -np.inf, np.inf
        for name, values in zip((scheme.CREST.names or ())[1:], figures, strict=True):
            items.write(name, values)
        return items

    def _place_intakes(self, basin: Basin) -> tuple["Items", IntArray]:
        """The cells that pumps and gates draw from, and each one's place in pumps, then gates."""
        found = [
            (row, column, at, 0.0, np.inf, pump.stops_min * 60)
            for at, pump in enumerate(basin.pumps)
            for row, column in zip(pump.rows, pump.columns, strict=True)
        ] + [
            (*gate.intake, at, gate.width_m / basin.cell_m, gate.height_m, gate.stops_min * 60)
            for at, gate in enumerate(basin.gates, len(basin.pumps))
        ]
        table = np.array([one for one in found if basin.land[one[:2]]]).reshape(-1, 6).T
        rows, columns, works = table[:3].astype(int)
        items = Items(self, rows, columns, scheme.INTAKE)
        for name, values in zip(("gate_width", "gate_height_m", "stops_s"), table[3:], strict=True):
            items.write(name, values)
        return items, works


class Items:
    """Outlets, crests or intakes as the kernels' records: one for each copy, sorted by line."""

    def __init__(
        self, strips: Strips, rows: IntArray, columns: IntArray, kind: np.dtype[np.void]
    ) -> None:
        self.rows, self.columns = rows, columns
        held, item = strips.copies_of(rows)
        lines = (held * strips.stride + columns[item]) // WIDTH
        order = np.argsort(lines, kind="stable")
        held, self._item = held[order], item[order]
        all_lines = len(strips.grid_rows) * strips.stride // WIDTH
        self.starts = np.searchsorted(lines[order], np.arange(all_lines + 1)).astype(np.uint32)
        self.records = np.zeros(len(order), kind)
        self.write("column", columns)
        own = np.flatnonzero(held == strips.own_rows[rows][self._item])
        self.own = own[np.argsort(self._item[own])]  # each item's record in its own strip
        self.own_cells = strips.index(scheme.DEPTH, strips.own_rows[rows], columns)

    def read(self, name: str) -> FloatArray:
        return np.asarray(self.records[name][self.own])

    def write(self, name: str, values: ArrayLike) -> None:
        self.records[name] = np.asarray(values)[self._item] if np.ndim(values) else values


def _stack(work: IntArray, threads: int) -> tuple[IntArray, IntArray, IntArray]:
    """Each strip's bounds, the grid row of each stacked row, and the reverse for own rows."""
    rows = len(work)
    shares = np.arange(1, threads) / threads * work.sum()
    cuts = [0]
    for cut in np.searchsorted(np.cumsum(work), shares):
        if cuts[-1] + MIN_STRIP_ROWS <= cut <= rows - MIN_STRIP_ROWS:
            cuts.append(int(cut))
    bounds, held, top = [], [], 0
    for first, end in zip(cuts, [*cuts[1:], rows], strict=True):
        above, below = HALO_ROWS if first else 1, HALO_ROWS if end < rows else 1
        held.append(np.arange(first - above, end + below).clip(0, rows - 1))
        bounds.append((top, top + above, top + above + end - first, top + len(held[-1])))
        top += len(held[-1])
    own_rows = np.concatenate([np.arange(first, end) for _, first, end, _ in bounds])
    return np.array(bounds, np.int64), np.concatenate(held), own_rows


def _copies(bounds: IntArray) -> list[tuple[slice, slice]]:
    """The rows that each strip copies, with the rows that they copy."""
    pairs = []
    for own_end, own_top in zip(bounds[:-1, 2], bounds[1:, 1], strict=True):
        pairs.append((slice(own_end, own_end + HALO_ROWS), slice(own_top, own_top + HALO_ROWS)))
        pairs.append((slice(own_top - HALO_ROWS, own_top), slice(own_end - HALO_ROWS, own_end)))
    return pairs


def _aligned_zeros(shape: tuple[int, int, int]) -> FloatArray:
    size = math.prod(shape)
    memory = np.zeros(size + WIDTH, np.float32)
    start = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[start : start + size].reshape(shape)
