"""The sea, lakes and large rivers, from the map and from the DEM itself."""

import numpy as np
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray

MIN_MAPPED_M2 = 50_000  # a smaller pond can fill, so it is solved like any hollow
MIN_WIDTH_M = 40
MIN_UNMAPPED_M2 = 250_000
MAX_STREET_SHARE = 0.02
LEVEL_WITHIN_M = 0.001
LOW_SHORE_M = 5
SPILL_M = 0.5  # a lake finds a way out within this much of its surface
DEEPEST_POLDER_M = -10
AROUND = np.ones((3, 3), bool)


def large_water(mapped: BoolArray, cell_m: float) -> BoolArray:
    """The bodies of mapped water that are both large and, somewhere, wide."""
    across = 2 * int(MIN_WIDTH_M / cell_m / 2) + 1
    wide = ndimage.minimum_filter(mapped, max(across, 2), mode="nearest")
    bodies, count = ndimage.label(mapped, AROUND)
    large = _count(bodies, mapped, count) * cell_m**2 >= MIN_MAPPED_M2
    return np.asarray((large & (_count(bodies, wide, count) > 0))[bodies])


def unmapped_water(height_m: FloatArray, streets: BoolArray, cell_m: float) -> BoolArray:
    """Water as a DEM shows it: wide, dead level, lower than its shore and free of streets."""
    known = np.where(np.isnan(height_m), np.float32(1e6), height_m)
    relief_m = ndimage.maximum_filter(known, 3) - ndimage.minimum_filter(known, 3)
    flats, count = ndimage.label((relief_m <= LEVEL_WITHIN_M) & ~np.isnan(height_m))
    water = np.zeros(height_m.shape, bool)
    for flat in _open_bodies(flats, count, streets, cell_m):
        level_m = np.median(height_m[flats == flat])
        level = np.abs(height_m - level_m) <= LEVEL_WITHIN_M
        body = ndimage.binary_dilation(flats == flat, AROUND, iterations=3, mask=level)
        shore_m = _shore_m(body, height_m)
        higher, lower = np.sum(shore_m > level_m + 0.01), np.sum(shore_m < level_m - 0.01)
        # Sea level needs no proof from its shore, which may be a polder.
        if higher and (level_m == 0 or lower < 0.02 * higher):
            water |= body
    return water


def without_fields(
    flats: BoolArray, height_m: FloatArray, rim_m: FloatArray, water: BoolArray
) -> BoolArray:
    """Level flats, less those that are fields: with no way out, or in a polder under the sea.

    `rim_m` is the ground with its banks at their full height, and `water` is known for water. A
    closed flat fills like any hollow, even if it is a lake.
    """
    bodies, count = ndimage.label(flats, AROUND)
    if not count:
        return flats
    levels_m = ndimage.median(height_m, bodies, np.arange(1, count + 1))
    beyond = ~ndimage.binary_erosion(ndimage.binary_fill_holes(~np.isnan(height_m)))
    lakes = np.zeros(flats.shape, bool)
    for number, level_m in enumerate(levels_m, 1):
        body = bodies == number
        hollows, _ = ndimage.label((rim_m < level_m + SPILL_M) | water, AROUND)
        way_out = np.isin(hollows[beyond | water], np.setdiff1d(hollows[body], 0)).any()
        sunken = DEEPEST_POLDER_M < level_m < -SPILL_M
        polder = sunken and (0 in levels_m or np.median(_shore_m(body, height_m)) < 0)
        if way_out and not polder:
            lakes |= body
    return lakes


def masked_water(
    height_m: FloatArray, on_dem: BoolArray, streets: BoolArray, cell_m: float
) -> BoolArray:
    """Water that a DEM leaves as nodata: wide, free of streets, and with the lowest shore."""
    void = np.isnan(height_m) & on_dem
    wide = ndimage.maximum_filter(ndimage.minimum_filter(void, 7), 9) & void
    voids, count = ndimage.label(wide)
    water = np.zeros(height_m.shape, bool)
    for found in _open_bodies(voids, count, streets, cell_m):
        shore_m = _shore_m(voids == found, height_m)
        if shore_m.size and np.median(shore_m) < np.nanmin(height_m) + LOW_SHORE_M:
            water |= voids == found
    return water


def sea_by_height(height_m: FloatArray) -> BoolArray:
    """The ground at or below sea level that reaches the edge, if it is all of one piece.

    Of several pieces, any could be a polder, so none is chosen.
    """
    bodies, _ = ndimage.label(height_m <= LEVEL_WITHIN_M, AROUND)
    edge = ~ndimage.binary_erosion(ndimage.binary_fill_holes(~np.isnan(height_m)))
    found = np.unique(bodies[edge & (bodies > 0)])
    return np.isin(bodies, found if len(found) == 1 else [])


def _open_bodies(bodies: IntArray, count: int, streets: BoolArray, cell_m: float) -> IntArray:
    cells = _count(bodies, bodies > 0, count)
    empty = _count(bodies, streets, count) <= MAX_STREET_SHARE * cells
    return np.flatnonzero(empty & (cells * cell_m**2 >= MIN_UNMAPPED_M2))


def _shore_m(body: BoolArray, height_m: FloatArray) -> FloatArray:
    shore_m: FloatArray = height_m[ndimage.binary_dilation(body) & ~body & ~np.isnan(height_m)]
    return shore_m


def _count(bodies: IntArray, cells: BoolArray, count: int) -> IntArray:
    """How many of `cells` each body holds. Entry 0, for what is in no body, is 0."""
    return np.bincount(bodies[cells & (bodies > 0)], minlength=count + 1)
