"""Share a raster's counts of people among hexes, by area and without resampling."""

import re
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources import rasters, shares
from gisplan.sources.crs import DEGREES, METRES_PER_DEGREE, Bounds
from gisplan.sources.dem import UNITS_M
from gisplan.sources.source import Source
from gisplan.sources.table import plain

DENSITY_M2 = {"km2": 1e6, "ha": 1e4}
DENSITY_NAME = re.compile(r"densit|_pd_")
HEIGHT_DRIVERS = {"SRTMHGT", "DTED", "USGSDEM"}
CELLS_AT_ONCE = 200_000


def raster_people(
    source: Source, hexes: np.ndarray, area: shapely.Geometry | None
) -> tuple[FloatArray, float, list[Message]]:
    """People in each hex, people on the board or in `area`, and what the raster left unknown."""
    board = shapely.union_all(hexes)
    bounds: Bounds = tuple(shapely.total_bounds([board, area]))
    fringe = np.array([area.difference(board) if area else shapely.Polygon()])
    people, outside, covered = np.zeros(len(hexes)), 0.0, []
    for counts, transform, crs in _windows(source, bounds):
        rows, columns = np.nonzero(counts > 0)
        for start in range(0, len(rows), CELLS_AT_ONCE):
            row, column = (cells[start : start + CELLS_AT_ONCE] for cells in (rows, columns))
            squares = _squares(transform, crs, column, row, 1, 1)
            amounts = counts[row, column] * _people_per_value(source, squares)
            people += shares.of_shapes(squares, hexes) @ amounts
            outside += float((shares.of_shapes(squares, _tiled(fringe)) @ amounts).sum())
        corner = np.zeros(1)
        covered.extend(_squares(transform, crs, corner, corner, *counts.shape[::-1]))
    beyond = int((~shapely.intersects(shapely.union_all(covered), shapely.centroid(hexes))).sum())
    notes = [message("sources.beyond_raster", count=beyond)] if beyond else []
    return people, float(people.sum()) + outside, notes


def _windows(source: Source, bounds: Bounds) -> list[tuple[FloatArray, Affine, CRS]]:
    """The part over `bounds` of the raster, or of each tile in an archive."""
    windows: list[tuple[FloatArray, Affine, CRS]] = []
    boxes: list[Any] = []
    for name in rasters.raster_names(source):
        with rasters.open_raster(source, name) as dataset:
            if dataset.driver in HEIGHT_DRIVERS or plain(dataset.units[0] or "") in UNITS_M:
                raise InputError(f"{source} holds heights, not people. Give it to --dem.")
            crs = rasters.raster_crs(source, dataset)
            missed = rasters.no_overlap(source, dataset, crs, bounds)
            if window := rasters.covering_window(dataset, crs, bounds):
                windows.append((*rasters.read_window(source, dataset, window), crs))
                boxes.append(shapely.box(*rasters.extent(dataset)))
    if not windows:
        raise missed
    if shapely.area(boxes).sum() > 1.001 * shapely.union_all(boxes).area:
        raise InputError(
            f"{source} holds several rasters of the same ground. "
            f"Choose one by its name, as in {source.spelled(layer='NAME')}."
        )
    return windows


def _squares(transform: Affine, crs: CRS, column: Any, row: Any, wide: int, tall: int) -> Any:
    """Blocks of cells as polygons in degrees."""
    columns = column[:, None] + np.array([0, wide, wide, 0])
    rows = row[:, None] + np.array([0, 0, tall, tall])
    to_degrees = Transformer.from_crs(crs, DEGREES, always_xy=True)
    lon, lat = to_degrees.transform(*rasters.apply(transform, columns, rows))
    return shapely.polygons(np.stack([np.where(lon > 180, lon - 360, lon), lat], axis=-1))


def _tiled(shapes: np.ndarray) -> np.ndarray:
    """Small pieces of a shape, which are quicker to intersect than a long ragged rim."""
    return np.asarray(shapely.get_parts(shapely.constrained_delaunay_triangles(shapes)))


def _people_per_value(source: Source, squares: Any) -> FloatArray:
    if not source.get("units") and DENSITY_NAME.search(plain(source.path.stem)):
        raise InputError(
            f"{source} is named like a density, not a count. "
            f"Give {source.spelled(units='people/km2')}, or ::units=people for counts."
        )
    units = plain(source.get("units") or "people")
    if units in {"people", "count"}:
        return np.ones(len(squares))
    per_m2 = DENSITY_M2.get(units.rpartition("_")[2])
    if per_m2 is None:
        raise InputError(
            f"{source}: ::units is {source.get('units')!r}. Use people, people/km2 or people/ha."
        )
    shrink = np.cos(np.radians(shapely.bounds(squares)[:, 1]))
    return np.asarray(shapely.area(squares) * METRES_PER_DEGREE**2 * shrink / per_m2)
