"""A raised sea, lake or river: which water rises, how it starts, and what holds it back."""

from functools import reduce

import numpy as np
import pandas as pd
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.terrain.model import Terrain
from gisplan.district.terrain.open_water import AROUND
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.water.solver.basin import bodies_at, outer_ring
from gisplan.water.storms.storm import Series

LEVEL_RANGE_M = 30  # a level further than this from the shore is in other units or on another datum
RISE_MIN = 30
MIN_PROTECTED_M2 = 20_000
FREEBOARD_M = 0.01
DYKE_STEP_M = 0.25  # between the levels at which dykes are looked for
SAME_SURFACE_M = 1.0
LEAST_ARM_SHARE = 0.05  # of the largest water, for nodata at the edge to be an arm of it


def main_water(terrain: Terrain, top_m: float) -> BoolArray:
    """The largest body of open water, and those that may join it past the DEM's edge.

    One at the edge and under the level comes before a larger one, which may be a reservoir. A
    lake with another surface is not the same water, and nor is a small hole in the DEM.
    """
    bodies, count = ndimage.label(terrain.open_water, AROUND)
    if not count:
        raise InputError(
            "--level has nothing to raise: the terrain has no sea, lake or large river. "
            "In a bare DEM, mark the water as nodata; for a small river, use --inflow."
        )
    if count == 1:
        return terrain.open_water
    labels, unknown = np.arange(1, count + 1), np.isnan(terrain.raw_m)
    cells = np.bincount(bodies.ravel())[1:]
    # Bathymetry counts as sea level, and nodata as the lowest ground beside it.
    known_m = np.where(unknown, np.float32(np.inf), terrain.raw_m)
    water = terrain.open_water
    shore_m = pd.Series(ndimage.minimum_filter(known_m, 3)[water]).groupby(bodies[water]).min()
    surface_m = pd.Series(known_m[water]).groupby(bodies[water]).median().to_numpy()
    blank = np.isinf(surface_m)
    surface_m = np.where(blank, shore_m, surface_m)
    outside = bodies_at(unknown & ~terrain.open_water, outer_ring(unknown.shape))
    at_edge = np.isin(labels, bodies[ndimage.binary_dilation(outside, border_value=1)])
    at_edge &= ~blank | (cells >= LEAST_ARM_SHARE * cells.max())
    main = int(np.argmax(cells + cells.max() * (at_edge & (surface_m < top_m))))
    same = np.abs(surface_m.clip(0) - max(surface_m[main], 0)) <= SAME_SURFACE_M
    arms = at_edge & (same | blank | blank[main])
    return np.isin(bodies, labels[arms | (labels == labels[main])])


def from_the_shore(
    level_m: Series, terrain: Terrain, raised: BoolArray
) -> tuple[Series, list[Message]]:
    """A level checked against the shore. One that starts above it is brought up gently.

    Let go at once, it would run inland as from a broken dam, and over ground that it cannot reach.
    """
    shore = ndimage.binary_dilation(raised) & ~raised & ~np.isnan(terrain.ground_m)
    if not shore.any():
        raise InputError("--level has no shore to flood. Give a DEM that reaches the water.")
    shore_m, top_m = float(terrain.ground_m[shore].min()), float(level_m.values.max())
    if abs(top_m - shore_m) > LEVEL_RANGE_M:
        raise InputError(
            f"--level reaches {top_m:g} m, but the shore starts at {shore_m:.1f} m in the DEM. "
            "Give the level in metres, on the DEM's datum."
        )
    if top_m <= shore_m:
        return level_m, [message("water.level_too_low", level_m=top_m, shore_m=shore_m)]
    above_m = np.interp(0, level_m.minutes, level_m.values) - shore_m
    if above_m <= 0:
        return level_m, []
    minutes = np.union1d(level_m.minutes.clip(0), np.arange(RISE_MIN + 1))
    to_come = (1 + np.cos(np.pi * np.minimum(minutes / RISE_MIN, 1))) / 2
    values = np.interp(minutes, level_m.minutes, level_m.values) - above_m * to_come
    return Series(minutes, values), [message("water.level_rises", minutes=RISE_MIN)]


def keep_dykes(terrain: Terrain, raised: BoolArray, level_m: Series) -> FloatArray:
    """The bed, with what conditioning cut put back wherever it holds the rising level back.

    A dyke that is overtopped in the end still decides when the land behind it floods.
    """
    if not (terrain.bed_m < terrain.raw_m).any():
        return terrain.bed_m
    top_m = level_m.values.max()
    levels_m = np.arange(top_m, level_m.values.min(), -DYKE_STEP_M)
    beds_m = (_dykes_at(terrain, raised, float(each_m)) for each_m in levels_m[1:])
    return reduce(np.maximum, beds_m, _dykes_at(terrain, raised, float(top_m)))


def _dykes_at(terrain: Terrain, raised: BoolArray, level_m: float) -> FloatArray:
    low = (terrain.raw_m < level_m) & ~raised
    if terrain.channels is not None:
        low |= terrain.channels & (terrain.bed_m < level_m)
    hollows, _ = ndimage.label(low & ~bodies_at(low | raised, raised, corners=False))
    large = np.bincount(hollows.ravel()) * terrain.cell_m**2 >= MIN_PROTECTED_M2
    protected = large[hollows] & (hollows > 0)
    cut = terrain.bed_m < np.minimum(terrain.raw_m, level_m + FREEBOARD_M)
    dykes = ndimage.binary_dilation(protected) & ~protected & cut
    return np.where(dykes, np.minimum(terrain.raw_m, level_m + FREEBOARD_M), terrain.bed_m)
