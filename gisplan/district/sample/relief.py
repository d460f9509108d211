"""The sample's terrain: a valley whose slopes drain to hollows behind the river's dykes."""

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt, gaussian_filter

from gisplan.arrays import FloatArray
from gisplan.district.sample.plan import Plan

CELL_M = 30
MARGIN_M = 450
WATER_LEVEL_M = 10.0
PLAIN_M = 4.0  # above the water
PLAIN_WIDTH_M = 900
SLOPE = 0.016
DYKE_M = 3.5
HILL_M = 45


def heights(plan: Plan, rng: np.random.Generator) -> tuple[FloatArray, tuple[float, float]]:
    """Heights on a north-up grid, and the grid's north-west corner."""
    west, south, east, north = np.round(plan.board.buffer(MARGIN_M).bounds)
    x, y = np.meshgrid(
        np.arange(west + CELL_M / 2, east, CELL_M), np.arange(north - CELL_M / 2, south, -CELL_M)
    )
    water = shapely.contains_xy(plan.water, x, y)
    from_water_m = distance_transform_edt(~water, sampling=CELL_M)
    upland_m = gaussian_filter(np.maximum(from_water_m - PLAIN_WIDTH_M, 0), 5)

    height = WATER_LEVEL_M + PLAIN_M + SLOPE * upland_m
    height += _noise(rng, x.shape, 14) * np.minimum(upland_m / 900, 1.6)
    height += _noise(rng, x.shape, 6) * 0.05
    for wood in plan.town["woods"][:3]:
        height += HILL_M * _mound(x, y, wood["at"], wood["radii"])
    for hollow in plan.town["hollows"]:
        height -= hollow["depth_m"] * _mound(x, y, hollow["at"], hollow["radii"])
    height += DYKE_M * np.exp(-(((from_water_m - 60) / 55) ** 2))
    return np.where(water, WATER_LEVEL_M, height).round(2).astype(np.float32), (west, north)


def _mound(x: FloatArray, y: FloatArray, at_km: list[float], radii_km: list[float]) -> FloatArray:
    """One at the centre, falling smoothly to about a third at the radii."""
    reach = np.hypot((x / 1000 - at_km[0]) / radii_km[0], (y / 1000 - at_km[1]) / radii_km[1])
    return np.asarray(np.exp(-(reach**2)))


def _noise(rng: np.random.Generator, shape: tuple[int, ...], cells: float) -> FloatArray:
    """Smooth noise with a standard deviation of one."""
    noise = gaussian_filter(rng.standard_normal(shape), cells)
    return np.asarray(noise / noise.std())
