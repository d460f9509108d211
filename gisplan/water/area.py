"""The ground that a storm falls on: a district's hexes, or square blocks of a bare DEM."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from geopandas import GeoSeries

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import District
from gisplan.district.terrain.model import Terrain
from gisplan.sources.rain.idf import Idf

BLOCKS_ACROSS = 100


@dataclass(frozen=True, eq=False)
class Area:
    """Each of `shapes`, in the terrain's CRS, gets one column of a storm's rain."""

    shapes: GeoSeries
    centres_m: FloatArray  # (shapes, 2)
    terrain: Terrain
    idf: Idf = ()


def area_of(place: District | Area) -> Area:
    """A district's hexes; an area is returned as it is."""
    return place if isinstance(place, Area) else _hex_area(place)


def block_area(terrain: Terrain) -> tuple[Area, IntArray]:
    """Square blocks of cells, and the block that each cell lies in."""
    rows, columns = terrain.raw_m.shape
    side = math.ceil(max(rows, columns) / BLOCKS_ACROSS)
    top, left = (a.ravel() for a in np.mgrid[0:rows:side, 0:columns:side])
    west, north = terrain.transform @ (left, top)
    east, south = terrain.transform @ (
        np.minimum(left + side, columns),
        np.minimum(top + side, rows),
    )
    shapes = GeoSeries(shapely.box(west, south, east, north), crs=terrain.crs or None)
    row, column = np.ogrid[:rows, :columns]
    blocks = row // side * math.ceil(columns / side) + column // side
    return Area(shapes, _centres_m(shapes), terrain), blocks.astype(np.int32)


@lru_cache(maxsize=1)
def _hex_area(district: District) -> Area:
    shapes = district.hexes.geometry.to_crs(district.terrain.crs)
    return Area(shapes, _centres_m(shapes), district.terrain, district.idf)


def _centres_m(shapes: GeoSeries) -> FloatArray:
    return np.asarray(shapely.get_coordinates(shapes.centroid))
