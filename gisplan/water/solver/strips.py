"""A basin laid out for the kernels, as one strip of rows per thread.

Each strip carries copies of its neighbours' nearest rows, enough to take a whole block of steps
without hearing from them. A copy goes through the same arithmetic as its original, so the result
does not depend on the number of strips.
"""

import math

import numpy as np
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray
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
        self.outlets = outlets = basin.outlets & ndimage.binary_dilation(basin.land, FACES)
        worked = basin.land | outlets
        self.bounds, self.grid_rows, self.own_rows = _stack(worked.sum(axis=1), threads)
        stride = WIDTH * (self.columns // WIDTH + 1)  # so that a wall ends every row
        self.fields = _aligned_zeros((len(self.grid_rows), scheme.FIELDS, stride))
        self.fields[:, scheme.BED] = WALL_M
        self.write(scheme.BED, np.where(worked, basin.bed_m, WALL_M), beyond=WALL_M)
        self.write(scheme.DRAIN, basin.land * np.float32(basin.drains_mm_h / 3.6e6))
        self._write_faces(basin, outlets)
        rows, columns = np.nonzero(self._stacked(outlets))
        cells = self.grid_rows[rows], columns
        raised = False if basin.raised is None else basin.raised[cells]
        self.own_outlets = np.flatnonzero(self.own_rows[cells[0]] == rows)
        self.outlet_cells = rows[self.own_outlets], columns[self.own_outlets]
        self.layout = scheme.Layout(
            stride,
            *_spans(self._stacked(worked)),
            np.searchsorted(rows, np.arange(len(self.grid_rows) + 1)),
            np.ascontiguousarray(columns),
            np.where(raised, basin.bed_m[cells], np.inf).astype(float),
        )
        self._copies = _copies(self.bounds)

    def read(self, field: int) -> FloatArray:
        """A field on the basin's grid."""
        return self.fields[self.own_rows, field, : self.columns]

    def write(self, field: int, values: FloatArray, beyond: float = 0) -> None:
        """Set a field from the basin's grid, and to `beyond` in the walls north and south of it."""
        self.fields[:, field, : self.columns] = self._stacked(values, beyond)

    def places(self, rows: IntArray, columns: IntArray) -> tuple[IntArray, IntArray]:
        """Every row and column of `fields` that holds one of those grid cells."""
        held, cell = np.nonzero(self.grid_rows[:, None] == rows)
        return held, columns[cell]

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


def _spans(worked: FloatArray) -> tuple[IntArray, IntArray]:
    """Runs of whole lanes that cover the worked cells, and where each row's runs start."""
    lines = np.logical_or.reduceat(worked, np.arange(0, worked.shape[1], WIDTH), axis=1)
    rows, ends = np.nonzero(np.diff(lines, axis=1, prepend=False, append=False))
    return np.searchsorted(rows[::2], np.arange(len(worked) + 1)), ends.reshape(-1, 2) * WIDTH


def _aligned_zeros(shape: tuple[int, int, int]) -> FloatArray:
    size = math.prod(shape)
    memory = np.zeros(size + WIDTH, np.float32)
    start = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[start : start + size].reshape(shape)
