"""A DEM as a terrain of its own: no district, no conditioning."""

import math
from dataclasses import replace

import numpy as np
import shapely
from pyproj import CRS
from rasterio.transform import array_bounds
from rasterio.warp import transform_bounds

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.terrain.banks import find_banks
from gisplan.district.terrain.grid import CELL_LIMITS_M, choose_grid, is_metric
from gisplan.district.terrain.model import Terrain
from gisplan.district.terrain.open_water import sea_by_height, unmapped_water
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.grids.rasters import Raster

FINEST_CELL_M = 0.05
VOID_SHARE = 0.01  # of a DEM: less nodata than this is holes, unless it lines an edge


def terrain_from_dem(
    dem: Raster, name: str, with_level: bool
) -> tuple[Terrain, tuple[Message, ...]]:
    """The DEM's own grid if it is square and in metres, else a new one; and what was assumed.

    Its own nodata is open water. The corners that a new grid adds are only unknown.
    """
    height_m, transform, crs = dem.values, dem.transform, dem.crs or ""
    square = math.isclose(transform.a, -transform.e, rel_tol=1e-3)
    water, notes = np.isnan(height_m), list(dem.notes)
    banks = None
    if crs and not CRS.from_user_input(crs).is_engineering and not (square and is_metric(dem)):
        degrees = transform_bounds(crs, DEGREES, *array_bounds(*height_m.shape, transform))
        cell_m = float(np.clip(round(dem.cell_m, 1), *CELL_LIMITS_M))
        grid = choose_grid(dem, shapely.box(*degrees), 0, cell_m)
        height_m, transform, crs = grid.sample(dem), grid.transform, grid.crs
        water = np.isnan(height_m) & grid.footprint(dem)
        if banks := find_banks(dem, grid):  # which resampling would lower
            height_m = np.fmax(height_m, banks.top_m)
        notes.append(message("terrain.regridded", cell_m=cell_m))
    elif not square or transform.a < FINEST_CELL_M:
        raise InputError(
            f"{name} has cells of {transform.a:g} by {-transform.e:g}. Resample it to square "
            f"cells of at least {FINEST_CELL_M} m or, if it is not in metres, give its ::crs."
        )
    if with_level:
        water, note = _water_to_raise(height_m, water, transform.a)
        notes.append(note)
    terrain = Terrain(height_m, height_m, height_m, water, transform, crs, dem.source_cell_m, False)
    if banks:
        terrain = replace(terrain, crest_east_m=banks.east_m, crest_south_m=banks.south_m)
    return terrain, tuple(notes)


def _water_to_raise(
    height_m: FloatArray, nodata: BoolArray, cell_m: float
) -> tuple[BoolArray, Message]:
    """The nodata or, if that is only a few holes, the water that the heights show."""
    edges = nodata[0], nodata[-1], nodata[:, 0], nodata[:, -1]
    if nodata.mean() >= VOID_SHARE or any(edge.mean() > 0.5 for edge in edges):
        return nodata, message("terrain.nodata_is_water")
    water, key = unmapped_water(height_m, np.zeros_like(nodata), cell_m), "terrain.unmapped_water"
    if not water.any():
        water, key = sea_by_height(height_m), "terrain.sea_by_height"
    return water, message(key, area_km2=water.sum() * cell_m**2 / 1e6)
