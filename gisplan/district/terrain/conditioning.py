"""From a DEM to ground that water can flow over, by what its resolution can be trusted for."""

import math
from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoSeries
from scipy import ndimage

from gisplan.arrays import FloatArray
from gisplan.district.terrain.banks import find_banks, without_islands
from gisplan.district.terrain.drainage import trace_drainage
from gisplan.district.terrain.grid import CELL_BUDGET, COARSEST_CHOSEN_M, TerrainGrid, choose_grid
from gisplan.district.terrain.model import Terrain
from gisplan.district.terrain.open_water import (
    MAX_STREET_SHARE,
    large_water,
    masked_water,
    unmapped_water,
    without_fields,
)
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.grids.rasters import Raster

MARGIN_M = 1500
FINE_UP_TO_M = 5  # hollows in such a DEM are real, and its cells can tell a house from a street
SMOOTHED_ABOVE_M = 15
BREACH_M = 2.0
CHANNEL_CUT_M = 4.0
CULVERT_CUT_M = 12.0  # on a fine DEM, which shows an embankment at its full height
BUILDING_M = 3.0
MAX_VOID_M2 = 50_000
ZERO_FILL_BELOW_M = 20
NOTABLE_WATER_SHARE = 0.1  # of the mapped water: less than this is only a ragged shore


def make_terrain(
    dem: Raster,
    area: shapely.Geometry,
    *,
    water: GeoSeries | None = None,
    waterways: GeoSeries | None = None,
    buildings: GeoSeries | None = None,
    streets: GeoSeries | None = None,
    dikes: GeoSeries | None = None,
    highest: Raster | None = None,
    cell_m: float | None = None,
    margin_m: float = MARGIN_M,
) -> tuple[Terrain, tuple[Message, ...]]:
    """The terrain under `area` and its margin, and what was assumed to make it.

    Shapes are in degrees. `streets` are those on the ground, so without bridges. `dikes` are
    mapped lines of defence. If `dem` was averaged as it was read, `highest` has its highest points.
    """
    grid = choose_grid(dem, area, margin_m, cell_m)
    raw_m, inside = grid.sample(dem), grid.cover(GeoSeries([area], crs=DEGREES), touched=True)
    if np.isnan(raw_m[inside]).all():
        raise InputError("The DEM has no heights in the district. Give --dem one that covers it.")
    paved, mapped = grid.cover(streets, touched=True), grid.cover(water)
    _refuse_zero_fill(dem, raw_m[paved & inside])
    large = large_water(mapped, grid.cell_m)
    banks = find_banks(highest or dem, grid, buildings, dikes)
    rim_m = np.fmax.reduce([raw_m, banks.east_m, banks.south_m]) if banks else raw_m
    found = without_fields(unmapped_water(raw_m, paved, grid.cell_m), raw_m, rim_m, large)
    if np.isnan(dem.values).any():
        found |= masked_water(raw_m, grid.footprint(dem), paved, grid.cell_m)
    found &= ~large
    open_water = large | found
    banks = banks and without_islands(banks, open_water)
    fine = dem.source_cell_m <= FINE_UP_TO_M
    channels = grid.cover(waterways, touched=True) & ~open_water
    obstacles = grid.cover(buildings if fine and grid.cell_m <= FINE_UP_TO_M else None)
    land_m = np.where(open_water, np.float32(np.nan), raw_m)
    if fine and dem.cell_m < grid.cell_m / 1.5:
        # A cell's mean would lift a sunken street, or a house at the foot of a bank, out of water.
        used_m = np.fmin(*(_mean_under(shapes, dem, grid) for shapes in (streets, buildings)))
        land_m = np.where(np.isnan(used_m + land_m), land_m, used_m)
    land_m = smoothed(land_m, dem.source_cell_m, grid.cell_m)
    ground_m = np.where(open_water, raw_m, np.fmax(land_m, banks.top_m) if banks else land_m)
    uncut = Terrain(
        raw_m=raw_m,
        ground_m=ground_m,
        bed_m=ground_m,
        open_water=open_water,
        transform=grid.transform,
        crs=grid.crs,
        source_cell_m=dem.source_cell_m,
        fine=fine,
        channels=channels,
        buildings=obstacles & ~paved & ~channels & ~open_water,
        crest_east_m=banks.east_m if banks else None,
        crest_south_m=banks.south_m if banks else None,
    )
    terrain = _cut_bed(uncut)
    notes = [*_method_notes(terrain, chosen=cell_m is None)]
    if found.sum() > NOTABLE_WATER_SHARE * large.sum():
        notes.append(message("terrain.unmapped_water", area_km2=found.sum() * grid.cell_m**2 / 1e6))
    return terrain, tuple(notes)


def with_error(
    terrain: Terrain, rng: np.random.Generator, sigma_m: float, correlation_m: float
) -> Terrain:
    """The terrain with a random height error, breached again. Open water stays where it is.

    The error has standard deviation `sigma_m`, and correlation 1/e at `correlation_m`.
    """
    if sigma_m == 0:
        return terrain
    spread = correlation_m / 2 / terrain.cell_m
    white = rng.standard_normal(terrain.raw_m.shape, np.float32)
    field = ndimage.gaussian_filter(white, spread, mode="wrap")
    impulse = np.zeros(2 * math.ceil(4 * spread) + 3)
    impulse[impulse.size // 2] = 1
    deviation = np.sum(ndimage.gaussian_filter(impulse, spread) ** 2)
    error_m = np.where(terrain.open_water, 0, field * float(sigma_m / deviation))
    moved = replace(terrain, raw_m=terrain.raw_m + error_m, ground_m=terrain.ground_m + error_m)
    if terrain.crest_east_m is not None and terrain.crest_south_m is not None:
        east_m, south_m = terrain.crest_east_m + error_m, terrain.crest_south_m + error_m
        moved = replace(moved, crest_east_m=east_m, crest_south_m=south_m)
    return _cut_bed(moved)


def _refuse_zero_fill(dem: Raster, street_m: FloatArray) -> None:
    """Refuse an upland DEM that a GIS has clipped and padded with undeclared zeros."""
    if not street_m.size or np.mean(street_m == 0) < MAX_STREET_SHARE:
        return
    lowest_m = np.nanmin(dem.values[dem.values != 0], initial=np.inf)
    if ZERO_FILL_BELOW_M < lowest_m < np.inf:
        raise InputError(
            f"The DEM puts some streets at a height of exactly 0, and all other ground above "
            f"{lowest_m:,.0f} m. If 0 means unknown, add ::nodata=0 after the --dem file's name."
        )


def _mean_under(shapes: GeoSeries | None, dem: Raster, grid: TerrainGrid) -> FloatArray:
    """In each cell, the mean of the DEM's own pixels under those shapes; NaN if there are none."""
    under = TerrainGrid(dem.crs or grid.crs, dem.transform, dem.values.shape).cover(shapes)
    return grid.sample(replace(dem, values=np.where(under, dem.values, np.float32(np.nan))))


def smoothed(height_m: FloatArray, source_cell_m: float, cell_m: float) -> FloatArray:
    """A coarse DEM's noise evened out, over known cells only, so that the shore is not lowered."""
    if source_cell_m <= SMOOTHED_ABOVE_M:
        return height_m
    known, cells = ~np.isnan(height_m), source_cell_m / cell_m
    total = ndimage.gaussian_filter(np.where(known, height_m, 0).astype(float), cells)
    weight = ndimage.gaussian_filter(known.astype(float), cells)
    return np.where(known, total / np.maximum(weight, 1e-9), np.nan).astype(np.float32)


def _cut_bed(terrain: Terrain) -> Terrain:
    """Breach false pits, open waterways through what crosses them, and raise buildings."""
    ground_m = _bridge_voids(terrain)
    land_m = np.where(terrain.open_water, np.float32(np.nan), ground_m)
    cut_m = np.full(land_m.shape, 0 if terrain.fine else BREACH_M, np.float32)
    route_m = land_m.copy()
    if terrain.channels is not None:
        channel_cut_m = CULVERT_CUT_M if terrain.fine else CHANNEL_CUT_M
        cut_m[terrain.channels] = channel_cut_m
        route_m[terrain.channels] -= channel_cut_m  # so that drainage follows the mapped line
    drainage = trace_drainage(route_m, land_m)
    bed_m = np.where(terrain.open_water, ground_m, drainage.breach(land_m, land_m - cut_m))
    if terrain.buildings is not None:
        bed_m[terrain.buildings] += BUILDING_M
    return replace(terrain, bed_m=bed_m)


def _bridge_voids(terrain: Terrain) -> FloatArray:
    """Let water cross a small hole in the DEM, which would otherwise swallow it as an outlet."""
    unknown = np.isnan(terrain.ground_m)
    voids, _ = ndimage.label(np.pad(unknown, 1, constant_values=True))
    small = np.bincount(voids.ravel()) * terrain.cell_m**2 <= MAX_VOID_M2
    small[:2] = False  # the known cells, and the outside
    holes = small[voids[1:-1, 1:-1]] & ~terrain.open_water
    if not holes.any():
        return terrain.ground_m
    nearest = ndimage.distance_transform_edt(unknown, return_distances=False, return_indices=True)
    return np.where(holes, terrain.ground_m[tuple(nearest)], terrain.ground_m)


def _method_notes(terrain: Terrain, chosen: bool) -> list[Message]:
    source_m, cell_m = terrain.source_cell_m, terrain.cell_m
    kind = "fine" if terrain.fine else "smoothed" if source_m > SMOOTHED_ABOVE_M else "breached"
    notes = [message(f"terrain.{kind}", source_m=source_m, cell_m=cell_m, breach_m=BREACH_M)]
    if chosen and cell_m > 1.3 * max(min(source_m, COARSEST_CHOSEN_M), 1):
        notes.append(message("terrain.budget", cell_m=cell_m, cells=CELL_BUDGET))
    if terrain.channels is not None and terrain.channels.any():
        notes.append(message("terrain.waterways"))
    if terrain.buildings is not None and terrain.buildings.any():
        notes.append(message("terrain.buildings", height_m=BUILDING_M))
    return notes
