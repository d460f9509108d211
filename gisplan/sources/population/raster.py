"""Share a raster's counts of people among hexes, by area and without resampling."""

import re
from typing import Any, NamedTuple

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer
from scipy.sparse import csr_array, hstack

from gisplan.arrays import BoolArray, FloatArray
from gisplan.errors import InputError
from gisplan.sources.geometry.crs import DEGREES, Bounds, rough_area_m2
from gisplan.sources.grids import rasters
from gisplan.sources.population import shares
from gisplan.sources.source import Source
from gisplan.sources.text import plain
from gisplan.sources.units import metres_in

DENSITY_M2 = {"km2": 1e6, "ha": 1e4}
DENSITY_NAME = re.compile(r"densit|_pd_")
HEIGHT_DRIVERS = {"SRTMHGT", "DTED", "USGSDEM"}
CELLS_AT_ONCE = 200_000
NODATA_MARKERS = (9999, 32_767, 65_535, 99_999, 999_999)
MOST_PEOPLE_PER_HA = 2000
LEAST_CELLS_JUDGED = 50


class RasterPeople(NamedTuple):
    """The cells that hold people, and their shares in each hex."""

    weights: shares.Weights
    counts: FloatArray
    coarse: bool  # a cell is larger than a hex
    off_board: float  # people who are in the area, but in no hex
    unknown: dict[str, BoolArray]  # the hexes that it says nothing of, by the reason


def raster_people(source: Source, hexes: np.ndarray, area: shapely.Geometry | None) -> RasterPeople:
    """Only the window over the hexes and `area` is read."""
    board = shapely.union_all(hexes)
    bounds: Bounds = tuple(shapely.total_bounds([board, area]))
    fringe = _tiled(np.array([area.difference(board) if area else shapely.Polygon()]))
    weights, counts, cell_m2 = [csr_array((len(hexes), 0))], [np.zeros(0)], np.inf
    off_board, covered, known = 0.0, [], np.zeros(len(hexes), bool)
    for values, transform, crs in _windows(source, bounds):
        _refuse_markers(source, values)
        rows, columns = np.nonzero(values > 0)
        for start in range(0, len(rows), CELLS_AT_ONCE):
            row, column = (cells[start : start + CELLS_AT_ONCE] for cells in (rows, columns))
            squares = _squares(transform, crs, column, row, 1, 1)
            counts.append(values[row, column] * _people_per_value(source, squares))
            weights.append(shares.of_shapes(squares, hexes))
            off_board += float((shares.of_shapes(squares, fringe) @ counts[-1]).sum())
            cell_m2 = float(rough_area_m2(squares[:1])[0])
        corner = np.zeros(1)
        covered.extend(_squares(transform, crs, corner, corner, *values.shape[::-1]))
        known |= _has_value(values, transform, crs, hexes)
    people = np.concatenate(counts)
    _refuse_crowds(source, people, cell_m2)
    weight = hstack(weights, format="csr")
    inside = shapely.intersects(shapely.union_all(covered), shapely.centroid(hexes))
    unknown = {"beyond_raster": ~inside, "nodata_people": inside & ~known & (weight @ people == 0)}
    return RasterPeople(weight, people, cell_m2 > rough_area_m2(hexes).max(), off_board, unknown)


def _has_value(values: FloatArray, transform: Affine, crs: CRS, hexes: np.ndarray) -> BoolArray:
    """Whether the cell nearest each hex's centre holds a count, be it zero."""
    centres = shapely.get_coordinates(shapely.centroid(hexes)).T
    x, y = Transformer.from_crs(DEGREES, crs, always_xy=True).transform(*centres)
    columns, rows = np.floor(rasters.apply(~transform, x, y)).astype(int)
    at = rows.clip(0, values.shape[0] - 1), columns.clip(0, values.shape[1] - 1)
    return np.asarray(values[at] >= 0)


def _refuse_markers(source: Source, values: FloatArray) -> None:
    most = np.nanmax(values, initial=0)
    if most in NODATA_MARKERS and (values == most).sum() > 1:
        raise InputError(
            f"{source} has many cells of exactly {most:,.0f} people, which must mean unknown. "
            f"Give it as {source.spelled(nodata=f'{most:.0f}')}."
        )


def _refuse_crowds(source: Source, people: FloatArray, cell_m2: float) -> None:
    """Densities or heights, read as counts, pack a whole town tighter than any slum."""
    if len(people) < LEAST_CELLS_JUDGED or source.get("units"):
        return
    if (typical := np.median(people) / cell_m2 * 1e4) > MOST_PEOPLE_PER_HA:
        raise InputError(
            f"{source} puts {typical:,.0f} people on a typical hectare, more than any town has. If "
            f"it holds densities, give {source.spelled(units='people/km2')}; if they really are "
            "counts, ::units=people."
        )


def _windows(source: Source, bounds: Bounds) -> list[tuple[FloatArray, Affine, CRS]]:
    """The part over `bounds` of the raster, or of each tile in an archive."""
    windows: list[tuple[FloatArray, Affine, CRS]] = []
    boxes: list[Any] = []
    for name in rasters.raster_names(source):
        with rasters.open_raster(source, name) as dataset:
            if dataset.driver in HEIGHT_DRIVERS or metres_in(dataset.units[0] or ""):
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
    return rough_area_m2(squares) / per_m2
