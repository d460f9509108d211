"""What the solver is given: cells of land, and where water can leave or enter them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.terrain.open_water import AROUND
from gisplan.water.solver.structures import Breach, Crests, Gate, Pump
from gisplan.water.storms.storm import Series

EDGES: dict[str, Any] = {
    "north": np.s_[0, :],
    "east": np.s_[:, -1],
    "south": np.s_[-1, :],
    "west": np.s_[:, 0],
}
FACES = ndimage.generate_binary_structure(2, 1)


@dataclass(frozen=True, eq=False)
class InflowCells:
    """An inflow on the grid: a flow shared equally between cells."""

    rows: IntArray
    columns: IntArray
    flow_m3_s: Series


@dataclass(frozen=True, eq=False)
class Basin:
    """A grid of land, outlets and walls. A cell that is neither land nor outlet is a wall."""

    bed_m: FloatArray
    cell_m: float
    land: BoolArray
    outlets: BoolArray  # take whatever reaches them
    manning_n: FloatArray | float
    drains_mm_h: FloatArray | float = 0.0
    sources: tuple[InflowCells, ...] = ()
    raised: BoolArray | None = None  # outlets that stand at `level_m`
    level_m: Series = field(default_factory=lambda: Series(np.zeros(1), np.zeros(1)))
    crests: Crests = field(default_factory=Crests)
    breaches: tuple[Breach, ...] = ()
    pumps: tuple[Pump, ...] = ()
    gates: tuple[Gate, ...] = ()


def beyond(values: NDArray[Any], axis: int) -> NDArray[Any]:
    """The value across each cell's south face (axis 0) or east face (axis 1); zero off the grid."""
    return np.pad(values, (0, 1))[np.s_[1:, :-1] if axis == 0 else np.s_[:-1, 1:]]


def outer_ring(shape: tuple[int, ...], closed: Collection[str] = ()) -> BoolArray:
    """The outermost cells of a grid, along every edge that is not closed.

    >>> outer_ring((2, 3), closed=["south", "west"]).astype(int).tolist()
    [[1, 1, 1], [0, 0, 1]]
    """
    ring = np.zeros(shape, bool)
    for edge, cells in EDGES.items():
        if edge not in closed:
            ring[cells] = True
    return ring


def bodies_at(cells: BoolArray, seeds: BoolArray, corners: bool = True) -> BoolArray:
    """The connected groups of `cells` that hold a seed."""
    if not (cells & seeds).any():
        return np.zeros(cells.shape, bool)
    bodies, _ = ndimage.label(cells, AROUND if corners else None)
    return np.isin(bodies, np.unique(bodies[cells & seeds]))


def outfall_bed(bed_m: FloatArray, land: BoolArray, sunk: BoolArray) -> FloatArray:
    """The bed with each `sunk` cell no higher than the land beside it, so that water runs in."""
    shore_m = ndimage.minimum_filter(np.where(land, bed_m, np.inf), footprint=FACES)
    return np.where(sunk & np.isfinite(shore_m), np.fmin(bed_m, shore_m), bed_m)


def open_basin(
    bed_m: FloatArray, cell_m: float, manning_n: FloatArray | float, closed: Collection[str] = ()
) -> Basin:
    """A DEM as it is: nodata cells are outlets, and so is the outer ring except where closed."""
    unknown = np.isnan(bed_m)
    land = ~unknown & ~outer_ring(bed_m.shape, closed)
    return Basin(outfall_bed(bed_m, land, unknown), cell_m, land, ~land, manning_n)
