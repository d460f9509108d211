"""The H3 cells of a board: which they are, their shapes, and which of them touch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import h3
import numpy as np
import shapely

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import OFF_BOARD
from gisplan.errors import InputError
from gisplan.sources.files.limits import MAX_HEXES, check_limit
from gisplan.sources.geometry.crs import METRES_PER_DEGREE, Bounds
from gisplan.sources.population.shares import outlines

RESOLUTIONS = range(7, 12)


@dataclass(frozen=True, eq=False)
class HexGrid:
    """Cells in a fixed order. Everything derived from them is worked out once, when first used."""

    cells: Sequence[str]

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {cell: row for row, cell in enumerate(self.cells)}

    @cached_property
    def resolution(self) -> int:
        return int(h3.get_resolution(self.cells[0]))

    @cached_property
    def centres(self) -> FloatArray:
        """(cells, 2) longitudes and latitudes."""
        return np.array([h3.cell_to_latlng(cell)[::-1] for cell in self.cells])

    @cached_property
    def polygons(self) -> Any:
        # H3 gives a shared corner slightly different last digits in each of its three cells.
        return shapely.transform(outlines(self.cells), lambda corners: corners.round(10))

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.polygons)

    @cached_property
    def bounds(self) -> Bounds:
        west, south, east, north = shapely.total_bounds(self.polygons).tolist()
        return west, south, east, north

    @cached_property
    def area_ha(self) -> FloatArray:
        return np.array([h3.cell_area(cell, "km^2") * 100 for cell in self.cells])

    @cached_property
    def neighbours(self) -> IntArray:
        """(cells, 6) rows of the cells around each, ascending; OFF_BOARD where there is none."""
        around = [
            [self.rows.get(other, OFF_BOARD) for other in h3.grid_ring(cell, 1)]
            for cell in self.cells
        ]
        return np.sort(np.array(around, dtype=np.int64), axis=1)

    @cached_property
    def pairs(self) -> IntArray:
        """(shared edges, 2) rows of touching cells, the lower first, in ascending order."""
        row, side = np.nonzero(self.neighbours > np.arange(len(self))[:, None])
        return np.column_stack([row, self.neighbours[row, side]])

    @cached_property
    def flanks(self) -> IntArray:
        """(shared edges, 2) rows of the cells that touch both of a pair, or OFF_BOARD."""
        first, second = self.neighbours[self.pairs.T]
        shared = (first[:, :, None] == second[:, None, :]).any(axis=2)
        return np.sort(np.where(shared, first, OFF_BOARD), axis=1)[:, -2:]

    def locate(self, points: Any) -> IntArray:
        """The row of the cell that holds each Shapely point, or OFF_BOARD."""
        point, row = self.tree.query(points, predicate="intersects")
        found = np.full(len(points), len(self))
        np.minimum.at(found, point, row)
        return np.where(found < len(self), found, OFF_BOARD)

    def total(self, rows: IntArray, values: FloatArray | None = None) -> FloatArray:
        """Add up values (or count them) by cell, leaving out those off the board."""
        return np.bincount(np.asarray(rows, np.int64) + 1, values, len(self) + 1)[1:].astype(float)

    def flatten(self, geometry: Any) -> Any:
        """Shapes in metres from the board's middle, true enough for finding what is near."""
        return shapely.transform(geometry, self.to_metres)

    def to_metres(self, lon_lat: FloatArray) -> FloatArray:
        middle = self.centres.mean(axis=0)
        scale = METRES_PER_DEGREE * np.array([np.cos(np.radians(middle[1])), 1.0])
        return np.asarray((lon_lat - middle) * scale)

    def with_margin(self, margin_m: float) -> "HexGrid":
        """These cells, followed by whole rings of cells around them, at least one ring."""
        spacing_m = h3.average_hexagon_edge_length(self.resolution, "m") * 3**0.5
        rim = set(compress(self.cells, self.neighbours[:, 0] == OFF_BOARD))
        margin: set[str] = set()
        for _ in range(max(1, round(margin_m / spacing_m))):
            around = {other for cell in rim for other in h3.grid_ring(cell, 1)}
            rim = {cell for cell in around - margin if cell not in self.rows}
            margin |= rim
        _refuse_seams(margin)
        return HexGrid([*self.cells, *sorted(margin)])


def check_resolution(resolution: int) -> None:
    if resolution not in RESOLUTIONS:
        raise InputError(
            f"Hexes of resolution {resolution} are no use for walking routes. Give --resolution "
            f"{RESOLUTIONS[0]} to {RESOLUTIONS[-1]}; 9 has about 330 m between centres."
        )


def cells_over(area: Any, resolution: int) -> list[str]:
    """Every cell that holds any part of a polygon, so that nobody inside it is left out."""
    shape = h3.geo_to_h3shape(area)
    return sorted(set(h3.h3shape_to_cells_experimental(shape, resolution, contain="overlap")))


def check_cells(cells: Sequence[str]) -> None:
    """Refuse a board that is empty, too large, or on a seam of the H3 grid or of the map."""
    if not cells:
        raise InputError("The area holds no hexes. Check --place, --bbox or --boundary.")
    fix = "Choose a smaller area, or a lower --resolution."
    check_limit("The area", len(cells), MAX_HEXES, "hexes", fix)
    _refuse_seams(cells)


def _refuse_seams(cells: Iterable[str]) -> None:
    for cell in cells:
        lat, lon = h3.cell_to_latlng(cell)
        if h3.is_pentagon(cell):
            raise InputError(
                f"The area holds or borders one of H3's twelve pentagons, at {lon:.4f}, {lat:.4f}, "
                "where hexes have no columns and rows. Choose an area to one side of it."
            )
        if abs(lon) > 179.5 and np.ptp(np.array(h3.cell_to_boundary(cell))[:, 1]) > 180:
            raise InputError(
                "The area reaches the antimeridian (180 degrees of longitude). Choose an area "
                "that stops at least 2 km short of it, and build each side as its own district."
            )
