"""Bare earth from the best sources that a place has, each checked against GLO-30, and joined."""

import math
from dataclasses import dataclass, replace

import numpy as np
from rasterio.warp import Resampling
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray
from gisplan.language.message import Message
from gisplan.sources.downloads.catalogue import CATALOGUE, attempt, fetch, offering, remark
from gisplan.sources.downloads.transfer import Transfer
from gisplan.sources.geometry.crs import DEGREES, Bounds, project_bounds, sides_m, widen
from gisplan.sources.grids.rasters import Raster, apply, resample
from gisplan.sources.ground.dem import ENOUGH_CELLS

REFERENCE = "glo30"
# GEDTM30's versions differ in their units, and are not all labelled rightly.
SCALES = {"gedtm30": (1, 0.1, 10)}
FINEST_CELL_M = 2
FEWEST_CELLS = 25  # of GLO-30, on which to judge a source
WHOLE_SHARE = 0.995
SURVEYED_SHARE = 0.8  # of the district's land: with less lidar, results are for screening
AGREEMENT_M, TALLEST_COVER_M, CLEAR_RELIEF_M = 3, 30, 40
SEAM_M, FADE_M = 30, 300


@dataclass(frozen=True)
class Elevation:
    """Downloaded heights, and which sources gave them."""

    dem: Raster
    shares: dict[str, float]  # of the land that each source gave, best first
    remarks: list[Message]  # on the sources that were not used


def bare_earth(
    bounds: Bounds, district: Bounds, cell_m: float | None, only: str | None
) -> Elevation:
    """Heights over `bounds`. A source that `only` names must work; GLO-30 fills its gaps."""
    surface: Raster = fetch(REFERENCE, widen(bounds, 100), None)
    land = ~np.isnan(surface.values) & (surface.values != 0)
    finest_m = math.sqrt(math.prod(sides_m(bounds)) / ENOUGH_CELLS)
    lidar_m = math.ceil(max(finest_m, min(cell_m or FINEST_CELL_M, FINEST_CELL_M)))
    wanted = land & _within(surface, bounds)
    left, size = wanted.copy(), max(wanted.sum(), 1)
    layers, shares = [], {}
    remarks: list[Message] = []
    for key in [only] if only else offering("dem", bounds):
        if key == REFERENCE or left.sum() < (1 - WHOLE_SHARE) * size:
            break
        if found := _trusted(key, bounds, lidar_m, surface, land, remarks, needed=bool(only)):
            known = ~np.isnan(_onto(found, surface, Resampling.average))
            layers.append((found, known))
            shares[key] = (left & known).sum() / size
            left &= ~known
    if not layers or left.sum() >= (1 - WHOLE_SHARE) * size:
        shares[REFERENCE] = left.sum() / size
    dem, town = surface, land & _within(surface, district)
    for layer, known in reversed(layers):
        mostly = known[town].sum() >= SURVEYED_SHARE * town.sum()
        dem = replace(join(layer, dem), source_cell_m=(layer if mostly else dem).source_cell_m)
    return Elevation(replace(dem, notes=()), shares, remarks)


def join(better: Raster, base: Raster) -> Raster:
    """`better`, with its gaps filled from `base` and no step at their edges.

    The base is moved by the difference at the nearest edge, which fades to the usual difference
    between the two. The sea, which is at 0 in the base, stays there.
    """
    gaps = np.isnan(better.values)
    if not gaps.any():
        return better
    under_m = _onto(base, better, Resampling.bilinear)
    difference_m = better.values - under_m
    cell_m = better.cell_m
    away, nearest = ndimage.distance_transform_edt(np.isnan(difference_m), return_indices=True)
    edge_m, away_m = difference_m[tuple(nearest)], (away[gaps] * cell_m).astype(np.float32)
    blurred_m = ndimage.uniform_filter(edge_m, 2 * round(SEAM_M / cell_m) + 1)[gaps]
    shift_m = edge_m[gaps] + (blurred_m - edge_m[gaps]) * (away_m / SEAM_M).clip(0, 1)
    shift_m += (np.nanmedian(difference_m) - shift_m) * (away_m / FADE_M).clip(0, 1)
    heights = better.values.copy()
    heights[gaps] = np.where(under_m[gaps] == 0, 0, under_m[gaps] + shift_m)
    return replace(better, values=heights)


def disagreement(ground_m: FloatArray, surface_m: FloatArray) -> str | None:
    """Why these cannot be the bare earth under that surface, if they cannot.

    Bare earth lies under roofs and trees, meets the surface on open ground, and has the same hills.

    >>> hill = np.linspace(20, 120, 50)
    >>> disagreement(hill - hill % 9, hill), disagreement(hill + 47, hill)
    (None, 'its heights are about +47 m from those of GLO-30')
    """
    usual_m, open_m = np.percentile(ground_m - surface_m, [50, 98])
    if not -TALLEST_COVER_M <= usual_m <= AGREEMENT_M or open_m < -AGREEMENT_M:
        return f"its heights are about {usual_m:+.0f} m from those of GLO-30"
    own_m, theirs_m = (np.ptp(np.percentile(each, [5, 95])) for each in (ground_m, surface_m))
    if max(own_m, theirs_m) > CLEAR_RELIEF_M and not theirs_m / 3 < own_m < 2 * theirs_m:
        return f"its hills are {own_m:.0f} m high where those of GLO-30 are {theirs_m:.0f} m"
    return None


def _trusted(
    key: str,
    bounds: Bounds,
    cell_m: int,
    surface: Raster,
    land: BoolArray,
    remarks: list[Message],
    needed: bool,
) -> Raster | None:
    service = CATALOGUE[key]
    if CATALOGUE[REFERENCE].mirrored and not (service.mirrored or service.off or needed):
        remarks.append(remark("unmirrored", service))
        return None
    found: Raster | None
    found = fetch(key, bounds, cell_m) if needed else attempt(key, remarks, bounds, cell_m)
    cause = "it has no heights on land here"
    if found:
        ground_m = _onto(found, surface, Resampling.average)
        both = land & ~np.isnan(ground_m)
        causes = []
        for scale in SCALES.get(key, (1,)) if both.sum() >= FEWEST_CELLS else ():
            causes.append(disagreement(ground_m[both] * scale, surface.values[both]))
            if not causes[-1]:
                scaled: Raster = replace(found, values=found.values * np.float32(scale))
                return scaled
        cause = next(filter(None, causes), cause)
        remarks.append(remark("failed" if causes else "empty", service, cause))
    if needed:
        raise Transfer(service).failure(cause)
    return None


def _onto(raster: Raster, other: Raster, method: Resampling) -> FloatArray:
    grids = (raster.transform, raster.crs), (other.transform, other.crs)
    return resample(raster.values, *grids, other.values.shape, method)


def _within(raster: Raster, bounds: Bounds) -> BoolArray:
    west, south, east, north = project_bounds(bounds, DEGREES, raster.crs)
    rows, columns = np.ogrid[: len(raster.values), : raster.values.shape[1]]
    x, y = apply(raster.transform, columns + 0.5, rows + 0.5)
    return np.asarray((west < x) & (x < east) & (south < y) & (y < north))
