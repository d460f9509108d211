"""What each hex's fabric does to water: how much runs off, what drains take, how rough it is."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from geopandas import GeoSeries
from rasterio.features import rasterize
from scipy import ndimage

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.hexes.labels import find_quarter
from gisplan.district.model import District
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.sources.geometry.crs import DEGREES


@dataclass(frozen=True, eq=False)
class Surface:
    """One value per hex."""

    runoff_share: FloatArray
    drains_mm_h: FloatArray
    manning_n: FloatArray


def runoff_share(coefficient: float, retention: float) -> float:
    """The share of the rain that reaches the streets.

    >>> round(runoff_share(coefficient=0.88, retention=0.10), 3)
    0.792
    """
    return coefficient * (1 - retention)


def hex_surface(district: District, rules: Rules, works: Works = ()) -> Surface:
    """Each hex's figures under these rules, with the drains that works add."""
    fabrics = [rules.fabrics[key] for key in district.hexes["fabric"]]
    drains_mm_h = np.array([fabric.drains_mm_h for fabric in fabrics], np.float32)
    for work in works:
        if work.kind == "drains":
            upgraded = district.hexes["quarter"] == find_quarter(district, work.place)
            drains_mm_h[upgraded.to_numpy()] += rules.works.drains_mm_h
    return Surface(
        np.array([runoff_share(f.runoff_coefficient, f.retention) for f in fabrics], np.float32),
        drains_mm_h,
        np.array([fabric.manning_n for fabric in fabrics], np.float32),
    )


def hex_of_cells(district: District) -> IntArray:
    """The hex that each terrain cell lies in. A cell in the margin takes the nearest land hex."""
    terrain, hexes = district.terrain, district.hexes
    grid = TerrainGrid(terrain.crs, terrain.transform, terrain.bed_m.shape)
    outlines = tuple(shapely.to_wkb(hexes.geometry.values))
    return _hex_of_cells(grid, outlines, tuple(hexes["fabric"] != "water"))


@lru_cache(maxsize=1)  # planning solves many storms on one grid
def _hex_of_cells(
    grid: TerrainGrid, outlines: tuple[bytes, ...], land: tuple[bool, ...]
) -> IntArray:
    placed = GeoSeries.from_wkb(list(outlines), crs=DEGREES).to_crs(grid.crs)
    shapes = zip(placed, range(len(placed)), strict=True)
    own = rasterize(shapes, grid.shape, -1, transform=grid.transform, dtype="int32")
    lends = np.array([*land, False])[own]
    nearest = ndimage.distance_transform_edt(
        ~lends if lends.any() else own < 0, return_distances=False, return_indices=True
    )
    return np.asarray(np.where(own < 0, own[tuple(nearest)].clip(0), own))
