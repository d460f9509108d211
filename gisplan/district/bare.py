"""A DEM as a terrain of its own: no district, no conditioning."""

import math

import numpy as np
import shapely
from pyproj import CRS
from rasterio.transform import array_bounds
from rasterio.warp import transform_bounds

from gisplan.district.open_water import unmapped_water
from gisplan.district.terrain import Terrain
from gisplan.district.terrain_grid import CELL_LIMITS_M, choose_grid, is_metric
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.rasters import Raster

FINEST_CELL_M = 0.05


def bare_terrain(dem: Raster, name: str, with_level: bool) -> tuple[Terrain, tuple[Message, ...]]:
    """The DEM's own grid if it is square and in metres, else a new one; and what was assumed.

    For a level to raise, the open water is the nodata or, failing that, what lies dead level.
    """
    height_m, transform, crs = dem.values, dem.transform, dem.crs or ""
    square = math.isclose(transform.a, -transform.e, rel_tol=1e-3)
    notes = []
    if crs and not CRS.from_user_input(crs).is_engineering and not (square and is_metric(dem)):
        degrees = transform_bounds(crs, "EPSG:4326", *array_bounds(*height_m.shape, transform))
        cell_m = float(np.clip(round(dem.cell_m, 1), *CELL_LIMITS_M))
        grid = choose_grid(dem, shapely.box(*degrees), 0, cell_m)
        height_m, transform, crs = grid.sample(dem), grid.transform, grid.crs
        notes.append(message("terrain.regridded", cell_m=cell_m))
    elif not square or transform.a < FINEST_CELL_M:
        raise InputError(
            f"{name} has cells of {transform.a:g} by {-transform.e:g}. Resample it to square "
            f"cells of at least {FINEST_CELL_M} m or, if it is not in metres, give its ::crs."
        )
    water = np.zeros(height_m.shape, bool)
    if with_level and np.isnan(height_m).any():
        water = np.isnan(height_m)
        notes.append(message("terrain.nodata_is_water"))
    elif with_level:
        water = unmapped_water(height_m, water, transform.a)
        notes.append(message("terrain.unmapped_water", area_km2=water.sum() * transform.a**2 / 1e6))
    terrain = Terrain(height_m, height_m, height_m, water, transform, crs, dem.source_cell_m, False)
    return terrain, tuple(notes)
