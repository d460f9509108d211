"""The terrain, read at places: how high each is, and whether it lies in a hollow."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.ndimage import uniform_filter

from gisplan.arrays import BoolArray, FloatArray, values_at
from gisplan.district.terrain.model import Terrain

SURROUNDINGS_M = 600


def read_at(terrain: Terrain, raster: FloatArray | BoolArray, points: Any) -> FloatArray:
    """A raster on the terrain's grid at an array of Shapely points; NaN beyond the grid."""
    values = values_at(raster, *terrain.to_grid(*shapely.get_coordinates(points).T), np.nan)
    return np.asarray(values, float).reshape(np.shape(points))


def relief_m(terrain: Terrain) -> FloatArray:
    """Height above the mean of the land around: negative in hollows and valleys."""
    land = np.isfinite(terrain.ground_m) & ~terrain.open_water
    size = 2 * round(SURROUNDINGS_M / 2 / terrain.cell_m) + 1
    total_m = uniform_filter(np.where(land, terrain.ground_m, 0), size)
    share = uniform_filter(land.astype(np.float32), size)
    return np.where(land, terrain.ground_m - total_m / np.maximum(share, 1e-6), np.nan)


def ground_of_hexes(terrain: Terrain, points: Any) -> pd.DataFrame:
    """From (hexes, points) samples: `elevation_m`, `terrain_share` and `water_share`."""
    heights_m = read_at(terrain, terrain.raw_m, points)
    water = read_at(terrain, terrain.open_water, points) == 1
    return pd.DataFrame(
        {
            "elevation_m": pd.DataFrame(heights_m).mean(axis=1).round(2),
            "terrain_share": (np.isfinite(heights_m) | water).mean(axis=1).round(2),
            "water_share": water.mean(axis=1),
        }
    )
