"""The sample's terrain: a valley whose slopes drain to old marshes behind the river's dykes."""

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt, gaussian_filter

from gisplan.arrays import FloatArray
from gisplan.district.sample.plan import TownPlan, blob, curve

CELL_M = 40
MARGIN_M = 450
WATER_LEVEL_M = 10.0
MARSH_LEVEL_M = 13.0
SLOPE_TO_MARSH = 0.012
SLOPE_TO_RIVER = 0.016
SLOPE_TO_VALLEY = 0.03
SLOPE_OFF_BOARD = 0.07  # the board's edge is a watershed, so no water is missing from beyond
CROWN_M = 0.7  # a flood plain is lowest at the foot of the slopes, where water cuts it off
GULLY_M = 3.0
DYKE_M = 7.0


def heights(plan: TownPlan, rng: np.random.Generator) -> tuple[FloatArray, tuple[float, float]]:
    """Heights on a north-up grid, and the grid's north-west corner."""
    west, south, east, north = np.round(plan.board.buffer(MARGIN_M).bounds)
    x, y = np.meshgrid(
        np.arange(west + CELL_M / 2, east, CELL_M), np.arange(north - CELL_M / 2, south, -CELL_M)
    )

    def distance_m(shape: shapely.Geometry) -> FloatArray:
        return np.asarray(distance_transform_edt(~shapely.contains_xy(shape, x, y)) * CELL_M)

    from_water_m = distance_m(plan.water)
    marshes = shapely.union_all([blob(marsh) for marsh in plan.town["marshes"]])
    from_marsh_m = gaussian_filter(distance_m(marshes), 1)
    into_marsh_m = distance_m(plan.board.difference(marshes))
    from_low_m = np.minimum(from_marsh_m, gaussian_filter(from_water_m, 3))
    rise_m = SLOPE_TO_MARSH * from_marsh_m + SLOPE_TO_RIVER * from_low_m
    # The roads that cross the railway follow side valleys, so water runs through the underpasses.
    roads = [curve(road["path"]) for road in plan.town["roads"]]
    valleys = shapely.union_all([r for r in roads if r.crosses(plan.railway)]).buffer(CELL_M / 2)
    spurs_m = SLOPE_TO_VALLEY * np.minimum(distance_m(valleys), 900)
    gullies_m = GULLY_M * np.abs(_noise(rng, x.shape, 7))
    rise_m += (spurs_m + gullies_m) * np.minimum(from_low_m / 1200, 1)
    rise_m = np.maximum(rise_m - SLOPE_OFF_BOARD * distance_m(plan.board), 0)
    rise_m += CROWN_M * np.clip(into_marsh_m / 320, 0, 1) ** 2
    dyke_m = DYKE_M * np.exp(-(((from_water_m - 40) / 45) ** 2))
    land_m = MARSH_LEVEL_M + rise_m + dyke_m + 0.07 * _noise(rng, x.shape, 6)
    height_m = np.where(from_water_m == 0, WATER_LEVEL_M, land_m)
    return height_m.round(2).astype(np.float32), (west, north)


def _noise(rng: np.random.Generator, shape: tuple[int, ...], cells: float) -> FloatArray:
    """Smooth noise with a standard deviation of one."""
    noise = gaussian_filter(rng.standard_normal(shape), cells)
    return np.asarray(noise / noise.std())
