"""Open water behind a defence, which is solved like land: no level raises it, and it can fill."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from gisplan.arrays import BoolArray, IntArray
from gisplan.district.terrain.model import Terrain
from gisplan.district.terrain.open_water import AROUND
from gisplan.water.defences.walls import Walls, bank_cells, regions
from gisplan.water.setup.raised_level import main_water
from gisplan.water.solver.basin import outer_ring

OWN_SEA_SHARE = 0.5  # of the main water: so much at the edge is more of the sea, and not behind it


def without_impounded(terrain: Terrain, walls: Walls, level_m: float | None) -> Terrain:
    """The terrain, with land for the water that crests enclose or cut off from the main water."""
    shut, water = np.isfinite(walls.crest_m), terrain.open_water
    if not shut.any() or not water.any():
        return terrain
    known = ~np.isnan(terrain.bed_m) | water
    edge = outer_ring(water.shape) | ~ndimage.binary_erosion(ndimage.binary_fill_holes(known))
    compartments, parts = regions(known, shut), regions(water, shut)
    behind = water & ~np.isin(compartments, compartments[edge])
    main = main_water(terrain, np.inf if level_m is None else level_m)
    sizes = np.bincount(parts[main], minlength=parts.max() + 1)
    at_edge = np.isin(np.arange(sizes.size), parts[edge & main])
    front = parts == np.argmax(sizes + sizes.max() * at_edge)
    # What would join the front, were the crests and their banks not there.
    banks = ndimage.maximum_filter(shut.any(axis=0), 2 * bank_cells(terrain) + 1)
    low = main | (terrain.bed_m < (-np.inf if level_m is None else level_m))
    cut_off = _joined(ndimage.label(low | banks, AROUND)[0], front)
    cut_off &= ~_joined(regions(ndimage.binary_dilation(low) & banks | low, shut & banks), front)
    cut_off |= _joined(ndimage.label(main, AROUND)[0], front) & banks & ~front
    own_sea = at_edge & (sizes >= OWN_SEA_SHARE * front.sum())
    behind |= main & _joined(parts, cut_off & main) & ~own_sea[parts]
    if level_m is not None:
        behind &= ~front
    if not behind.any():
        return terrain
    bodies, count = ndimage.label(behind)
    shore_m = ndimage.minimum_filter(np.nan_to_num(terrain.bed_m, nan=np.inf), 3)
    surface_m = ndimage.minimum(shore_m, bodies, np.arange(count + 1)).astype(np.float32)[bodies]
    behind &= np.isfinite(surface_m)
    bed_m = np.where(behind & np.isnan(terrain.bed_m), surface_m, terrain.bed_m)
    ground_m = np.where(behind, bed_m, terrain.ground_m)
    return replace(terrain, open_water=water & ~behind, bed_m=bed_m, ground_m=ground_m)


def _joined(groups: IntArray, seeds: BoolArray) -> BoolArray:
    return np.isin(groups, np.setdiff1d(groups[seeds], 0))
