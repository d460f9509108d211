"""Which coordinate system a file is in, moving between systems, and boxes in degrees."""

import math
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import shapely
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import CRSError

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.files.source import Source

Bounds: TypeAlias = tuple[float, float, float, float]
Pair: TypeAlias = tuple[FloatArray, FloatArray]  # x and y, or rows and columns

DEGREES = "EPSG:4326"
LON_LAT = CRS(DEGREES)
EARTH = Geod(ellps="WGS84")
METRES_PER_DEGREE = 111_195.0  # on a sphere of the Earth's mean radius, as H3 has it


def source_crs(source: Source, declared: Any, extent: Bounds | None = None) -> CRS:
    """The `::crs` setting, else what the file declares, else degrees if `extent` looks like it."""
    crs = stated_crs(source, declared)
    in_degrees = extent is not None and _could_be_degrees(extent)
    if crs is None and in_degrees:
        return CRS(DEGREES)
    if crs is None:
        raise InputError(f"{source} does not say which coordinate system it is in. {ask(source)}")
    if crs.is_geographic and extent is not None and not in_degrees:
        raise InputError(
            f"{source} should be in degrees, but its coordinates reach "
            f"{max(map(abs, extent)):,.0f}. {ask(source)}"
        )
    return crs


def stated_crs(source: Source, declared: Any) -> CRS | None:
    """The `::crs` setting, else what the file declares, unless that is nowhere on Earth."""
    text = source.get("crs")
    try:
        crs = CRS.from_user_input(text or declared) if text or declared else None
    except CRSError:
        crs = None
    placed = crs is not None and (crs.is_geographic or crs.is_projected)
    if text and not placed:
        raise InputError(f"{source}: {text!r} is not a known coordinate system. {ask(source)}")
    # GeoPackage has a named stand-in for "no CRS".
    return crs if crs and placed and not crs.name.lower().startswith("undefined") else None


def ask(source: Source) -> str:
    """The sentence that asks for a file's CRS."""
    return f"You can give its EPSG code, as in {source.spelled(crs='EPSG:32722')}."


def in_feet(crs: CRS | None) -> bool:
    """Whether a projected CRS is in feet, so that the file's heights may well be too."""
    return crs is not None and crs.is_projected and crs.axis_info[0].unit_conversion_factor != 1


def project_points(x: FloatArray, y: FloatArray, origin: CRS | None, target: CRS | None) -> Pair:
    """Points in another CRS; unchanged if either is unknown."""
    if origin is None or target is None or origin == target:
        return x, y
    moved = Transformer.from_crs(origin, target, always_xy=True).transform(x, y)
    return np.asarray(moved[0]), np.asarray(moved[1])


@lru_cache(maxsize=8)  # making one takes milliseconds, and planning asks for it in every storm
def from_degrees(crs: str) -> Transformer:
    return Transformer.from_crs(DEGREES, crs, always_xy=True)


def project_bounds(bounds: Bounds, origin: Any, target: Any) -> Bounds:
    """The box that holds `bounds` in another CRS. It is infinite where that CRS does not reach."""
    transformer = Transformer.from_crs(origin, target, always_xy=True)
    return transformer.transform_bounds(*bounds, densify_pts=21)


def widen(bounds: Bounds, margin_m: float) -> Bounds:
    """A box in degrees with a margin all round.

    >>> [round(side, 2) for side in widen((10, 59, 11, 60), 1113.2)]
    [9.98, 58.99, 11.02, 60.01]
    """
    west, south, east, north = bounds
    tall = margin_m / METRES_PER_DEGREE
    wide = tall / max(math.cos(math.radians(max(abs(south), abs(north)))), 0.01)
    south, north = max(south - tall, -90), min(north + tall, 90)
    return max(west - wide, -180), south, min(east + wide, 180), north


def sides_m(bounds: Bounds) -> tuple[float, float]:
    """The width and height of a box in degrees.

    >>> [round(side) for side in sides_m((0, 59.5, 1, 60.5))]
    [55598, 111195]
    """
    west, south, east, north = bounds
    shrink = math.cos(math.radians((south + north) / 2))
    return (east - west) * METRES_PER_DEGREE * shrink, (north - south) * METRES_PER_DEGREE


def rough_area_m2(shapes: Any) -> FloatArray:
    """The size of each of many small polygons in degrees."""
    latitude = shapely.bounds(shapes)[:, 1::2].mean(axis=1)
    return np.asarray(shapely.area(shapes) * (METRES_PER_DEGREE**2 * np.cos(np.radians(latitude))))


def line_lengths_m(lines: Any) -> FloatArray:
    """The length on the ground of each of many lines in degrees."""
    lon_lat, line = shapely.get_coordinates(lines, return_index=True)
    steps_m = EARTH.inv(*lon_lat[:-1].T, *lon_lat[1:].T)[2]
    return np.asarray(np.bincount(line[1:], steps_m * (np.diff(line) == 0), len(lines)), float)


def describe(bounds: Bounds) -> str:
    """A box as `--bbox` takes it.

    >>> describe((7.4, 43.7, 7.45, 43.76))
    '7.400,43.700,7.450,43.760'
    """
    return ",".join(f"{side:.3f}" for side in bounds)


def _could_be_degrees(extent: Bounds) -> bool:
    # Wide enough for longitudes from 0 to 360, for the outer half of a global model's cells, and
    # for swapped axes, which get their own message.
    return all(-183 <= side <= 363 for side in extent)
