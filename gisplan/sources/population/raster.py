"""Read a raster of people as zones: one square for each cell, without resampling."""

import re
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer
from rasterio.features import shapes as patches

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.files.text import plain
from gisplan.sources.files.units import metres_in
from gisplan.sources.geometry.crs import DEGREES, Bounds, rough_area_m2
from gisplan.sources.grids import rasters

DENSITY_M2 = {"km2": 1e6, "ha": 1e4}
DENSITY_NAME = re.compile(r"densit|_pd_")
PER_AREA = re.compile(r"km|kilomet|_ha$|hectare")
HEIGHT_DRIVERS = {"SRTMHGT", "DTED", "USGSDEM"}
NODATA_MARKERS = (9999, 32_767, 65_535, 99_999, 999_999)
MOST_PEOPLE_PER_HA = 2000
LEAST_CELLS_JUDGED = 50


def raster_zones(source: Source, bounds: Bounds) -> tuple[np.ndarray, FloatArray]:
    """The cells over `bounds` that hold people, as polygons in degrees, and their counts.

    The ground that the raster says nothing of follows, as polygons with a count of NaN.
    """
    cells, counts, holes, covered = [], [], [], []
    for values, transform, crs, declared in _windows(source, bounds):
        _refuse_markers(source, values)
        row, column = np.nonzero(values > 0)
        cells.append(_in_degrees(shapely.box(column, row, column + 1, row + 1), transform, crs))
        counts.append(values[row, column] * _people_per_value(source, cells[-1], declared))
        blank = ~(values >= 0)
        found = [shapely.geometry.shape(hole) for hole, _ in patches(blank.view(np.uint8), blank)]
        holes.extend(_in_degrees(np.array(found, object), transform, crs))
        window = shapely.segmentize(shapely.box(0, 0, *values.shape[::-1]), 8)
        covered.append(_in_degrees(window, transform, crs))
    squares, people = np.concatenate(cells), np.concatenate(counts)
    _refuse_crowds(source, people, squares)
    holes.append(shapely.box(*bounds).difference(shapely.union_all(covered)))
    return np.concatenate([squares, holes]), np.append(people, np.full(len(holes), np.nan))


def _refuse_markers(source: Source, values: FloatArray) -> None:
    most = np.nanmax(values, initial=0)
    if most in NODATA_MARKERS and (values == most).sum() > 1:
        raise InputError(
            f"{source} has many cells of exactly {most:,.0f} people, which must mean unknown. "
            f"Give it as {source.spelled(nodata=f'{most:.0f}')}."
        )


def _refuse_crowds(source: Source, people: FloatArray, squares: Any) -> None:
    """Refuse an impossible density, which means that the raster does not hold counts."""
    if len(people) < LEAST_CELLS_JUDGED or source.get("units"):
        return
    if (typical := np.median(people / rough_area_m2(squares)) * 1e4) > MOST_PEOPLE_PER_HA:
        raise InputError(
            f"{source} puts {typical:,.0f} people on a typical hectare, more than any town has. If "
            f"it holds densities, give {source.spelled(units='people/km2')}; if they really are "
            "counts, ::units=people."
        )


def _windows(source: Source, bounds: Bounds) -> list[tuple[FloatArray, Affine, CRS, str]]:
    """The part over `bounds` of the raster, or of each tile in an archive, with its units."""
    windows: list[tuple[FloatArray, Affine, CRS, str]] = []
    boxes: list[Any] = []
    for name in rasters.raster_names(source):
        with rasters.open_raster(source, name) as dataset:
            if dataset.driver in HEIGHT_DRIVERS or metres_in(dataset.units[0] or ""):
                raise InputError(f"{source} holds heights, not people. Give it to --dem.")
            crs = rasters.raster_crs(source, dataset)
            missed = rasters.no_overlap(source, dataset, crs, bounds)
            if window := rasters.covering_window(dataset, crs, bounds):
                units = rasters.band_units(dataset, rasters.only_band(source, dataset))
                windows.append((*rasters.read_window(source, dataset, window), crs, units))
                boxes.append(shapely.box(*rasters.extent(dataset)))
    if not windows:
        raise missed
    if shapely.area(boxes).sum() > 1.001 * shapely.union_all(boxes).area:
        raise InputError(
            f"{source} holds several rasters of the same ground. "
            f"Choose one by its name, as in {source.spelled(layer='NAME')}."
        )
    return windows


def _in_degrees(shapes: Any, transform: Affine, crs: CRS) -> Any:
    """Shapes that are drawn in columns and rows, in longitude and latitude."""
    to_degrees = Transformer.from_crs(crs, DEGREES, always_xy=True)

    def place(cells: FloatArray) -> FloatArray:
        lon, lat = to_degrees.transform(*rasters.apply(transform, *cells.T))
        return np.column_stack([np.where(lon > 180, lon - 360, lon), lat])

    return shapely.transform(shapes, place)


def _people_per_value(source: Source, squares: Any, declared: str) -> FloatArray:
    said = plain(f"{source.path.stem} {declared}")
    if not source.get("units") and (DENSITY_NAME.search(said) or PER_AREA.search(plain(declared))):
        likely = "people/ha" if re.search("_ha$|hectare", said) else "people/km2"
        raise InputError(
            f"{source} is named like a density, not a count. "
            f"Give {source.spelled(units=likely)}, or ::units=people for counts."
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
