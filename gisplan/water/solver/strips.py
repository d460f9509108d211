"""A basin laid out for the kernels, as one strip of rows per thread.

Each strip carries copies of its neighbours' nearest rows, enough to take a whole block of steps
without hearing from them. A copy goes through the same arithmetic as its original, so the result
does not depend on the number of strips.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.water.solver import scheme
from gisplan.water.solver.basin import FACES, Basin, beyond
from gisplan.water.solver.lanes import WIDTH, aligned_zeros

BLOCK_STEPS = 16
HALO_ROWS = BLOCK_STEPS + 3
MIN_STRIP_ROWS = 2 * HALO_ROWS
SHUT_M = 1e30  # the rise of the bed at a face that no water crosses


class Strips:
    """The fields of a basin. Grid row r is `fields[own_rows[r]]`."""

    def __init__(self, basin: Basin, threads: int) -> None:
        self.columns = basin.land.shape[1]
        outlets = basin.outlets & ndimage.binary_dilation(basin.land, FACES)
        self.worked = worked = basin.land | outlets
        self.bounds, self.grid_rows, self.own_rows = _stack(worked.sum(axis=1), threads)
        self.lines = self.columns // WIDTH + 1  # so that a wall ends every row
        self.fields = aligned_zeros((len(self.grid_rows), self.lines, scheme.LINE))
        self.flat = self.fields.reshape(-1)
        self.write(scheme.DRAIN, basin.land * np.float32(basin.drains_mm_h / 3.6e6))
        self._write_faces(basin, outlets)
        self.outlets = self._place_outlets(basin, outlets)
        self.crests = self._place_crests(basin)
        self.intakes, self.intake_works = self._place_intakes(basin)
        self.layout = scheme.Layout(
            self.lines, self.grid_rows, self.outlets.starts, self.outlets.records,
            self.crests.starts, self.crests.records, self.intakes.starts, self.intakes.records,
        )  # fmt: skip
        self._copies = _copies(self.bounds)

    def read(self, field: int) -> FloatArray:
        """A field on the basin's grid."""
        lanes = self.fields[self.own_rows, :, field : field + WIDTH]
        return lanes.reshape(len(lanes), -1)[:, : self.columns]

    def write(self, field: int, values: FloatArray, walls: float = 0) -> None:
        """Set a field from the basin's grid, and to `walls` in the walls around it."""
        rows = np.full((len(self.grid_rows), self.lines * WIDTH), walls, np.float32)
        rows[1:-1, : self.columns] = values[self.grid_rows[1:-1]]
        self.fields[:, :, field : field + WIDTH] = rows.reshape(len(rows), -1, WIDTH)

    def copies_of(self, rows: IntArray) -> tuple[IntArray, IntArray]:
        """Every row of `fields` that holds one of those grid rows, and which of them it holds."""
        order = np.argsort(self.grid_rows[1:-1], kind="stable") + 1
        first, end = np.searchsorted(self.grid_rows[order], [rows, rows + 1])
        item, nth = unroll(end - first)
        return order[first[item] + nth], item

    def index(self, field: int | IntArray, rows: IntArray, columns: IntArray) -> IntArray:
        """Where a field is in `flat`, for those rows of `fields`."""
        lines = rows * self.lines + columns // WIDTH
        return np.asarray(lines * scheme.LINE + field + columns % WIDTH)

    def share_edges(self) -> None:
        """Bring each strip's copies up to date."""
        state = self.fields[:, :, : scheme.CHANGING]
        for copy, original in self._copies:
            state[copy] = state[original]

    def _write_faces(self, basin: Basin, outlets: BoolArray) -> None:
        manning_n = np.broadcast_to(np.float32(basin.manning_n), outlets.shape)
        bed_m, land = np.where(self.worked, basin.bed_m, 0), basin.land
        at_outlet = outlets.copy()
        faces = (scheme.EAST_RISE, scheme.EAST_N2, 1), (scheme.SOUTH_RISE, scheme.SOUTH_N2, 0)
        for rise, n2, axis in faces:
            is_open = self.worked & beyond(self.worked, axis) & (land | beyond(land, axis))
            self.write(rise, np.where(is_open, beyond(bed_m, axis) - bed_m, SHUT_M), SHUT_M)
            face_n = np.where(is_open, (manning_n + beyond(manning_n, axis)) / 2, 1)
            self.write(n2, face_n**2 * scheme.N2_SCALE, scheme.N2_SCALE)
            at_outlet |= beyond(outlets, axis)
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
        own = self.own_rows[rows]
        field = np.where(south, scheme.SOUTH_RISE, scheme.EAST_RISE)
        rise_m = self.flat[self.index(field, own, columns)].astype(float)
        bed_m = np.nan_to_num(basin.bed_m[rows, columns]).astype(float)
        ground_m = rise_m.clip(0)
        height_m = np.maximum(crests.height_m - bed_m, ground_m)
        width = np.broadcast_to(crests.length_share, rows.shape)
        gap_width, floor_m, start_s, duration_s = np.zeros((4, len(rows)))
        for breach in sorted(basin.breaches, key=lambda breach: -breach.start_min):
            at = breach.faces
            gap_width[at] = np.minimum(breach.width_m / max(len(at), 1) / basin.cell_m, width[at])
            floor_m[at] = np.clip(breach.floor_m - bed_m[at], ground_m[at], height_m[at])
            start_s[at], duration_s[at] = breach.start_min * 60, max(breach.duration_min * 60, 1e-3)
        items = Items(self, rows, columns, scheme.CREST)
        figures = {
            "south": south, "rise_m": rise_m, "height_m": height_m, "width": width,
            "gap_width": gap_width, "gap_floor_m": floor_m, "gap_start_s": start_s,
            "gap_opens_s": duration_s, "head_m": -np.inf, "overtopped_s": np.inf,
        }  # fmt: skip
        for name, values in figures.items():
            items.write(name, values)
        ends_line = columns % WIDTH == WIDTH - 1
        eastward = np.where(ends_line, scheme.LINE - WIDTH + 1, 1)
        items.write("beyond", np.where(south, self.lines * scheme.LINE, eastward))
        items.records["beyond"] += items.records["cell"]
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
        lines = held * strips.lines + columns[item] // WIDTH
        order = np.argsort(lines, kind="stable")
        held, self._item = held[order], item[order]
        all_lines = len(strips.grid_rows) * strips.lines
        self.starts = np.searchsorted(lines[order], np.arange(all_lines + 1)).astype(np.uint32)
        self.records = np.zeros(len(order), kind)
        self.records["cell"] = strips.index(scheme.DEPTH, held, columns[self._item])
        self.records["line"] = (rows * strips.lines + columns // WIDTH)[self._item]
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
