"""The terrain's grid: its CRS, cell size and extent, and layers put onto it."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely
from affine import Affine
from geopandas import GeoSeries
from pyproj import CRS, Proj
from rasterio.features import rasterize
from rasterio.transform import array_bounds
from rasterio.warp import Resampling, transform_bounds

from gisplan.arrays import BoolArray, FloatArray
from gisplan.errors import InputError
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.grids.rasters import Raster, apply, resample

CELL_BUDGET = 2_000_000
MAX_CELLS = 25_000_000
CELL_SIZES_M = (1, 2, 3, 4, 5, 8, 10, 15, 20, 25, 30, 40, 50, 60, 75, 100, 150, 200, 300, 500)
COARSEST_CHOSEN_M = 30  # a coarser DEM is interpolated, so that a hex holds about 100 cells
CELL_LIMITS_M = (0.25, 500)


@dataclass(frozen=True)
class TerrainGrid:
    """Square, north-up cells in a metric CRS."""

    crs: str
    transform: Affine
    shape: tuple[int, ...]

    @property
    def cell_m(self) -> float:
        return float(self.transform.a)

    def sample(self, raster: Raster) -> FloatArray:
        """A raster on this grid: averaged if it is much finer, else interpolated."""
        finer = raster.cell_m < self.cell_m / 1.5
        method = Resampling.average if finer else Resampling.bilinear
        origin, target = (raster.transform, raster.crs), (self.transform, self.crs)
        return resample(raster.values, origin, target, self.shape, method)

    def footprint(self, raster: Raster) -> BoolArray:
        """The cells that a raster reaches, be it with nodata."""
        return ~np.isnan(self.sample(replace(raster, values=np.zeros_like(raster.values))))

    def cover(self, shapes: GeoSeries | None, touched: bool = False) -> BoolArray:
        """The cells whose centre lies in a shape or, if `touched`, that a shape touches at all."""
        if shapes is None or shapes.empty:
            return np.zeros(self.shape, bool)
        placed = shapes.geometry.to_crs(self.crs)
        burnt = rasterize(
            _outlines(placed[~placed.is_empty]),
            self.shape,
            transform=self.transform,
            all_touched=touched,
            dtype="uint8",
        )
        return np.asarray(burnt, bool)


def choose_grid(
    dem: Raster, area: shapely.Geometry, margin_m: float, cell_m: float | None
) -> TerrainGrid:
    """A grid over `area` (in degrees) and as much of the margin as the DEM covers."""
    crs = _metric_crs(dem, area)
    inner = np.array(GeoSeries([area], crs=DEGREES).to_crs(crs).total_bounds)
    known = transform_bounds(dem.crs, crs, *array_bounds(*dem.values.shape, dem.transform))
    west, south = np.minimum(inner[:2], np.maximum(inner[:2] - margin_m, known[:2]))
    east, north = np.maximum(inner[2:], np.minimum(inner[2:] + margin_m, known[2:]))
    area_m2 = (east - west) * (north - south)
    if cell_m is None:
        cell_m = choose_cell_m(dem.source_cell_m, area_m2)
    else:
        _check_cell_size(cell_m, area_m2)
    # Lined up with the DEM's own cells where it can be, so that resampling blurs nothing.
    x0, y0 = (dem.transform.c, dem.transform.f) if crs == dem.crs else (0.0, 0.0)
    west = x0 + math.floor((west - x0) / cell_m) * cell_m
    north = y0 + math.ceil((north - y0) / cell_m) * cell_m
    shape = math.ceil((north - south) / cell_m), math.ceil((east - west) / cell_m)
    return TerrainGrid(crs, Affine(cell_m, 0, west, 0, -cell_m, north), shape)


def choose_cell_m(source_cell_m: float, area_m2: float) -> float:
    """The round size nearest the DEM's own, or the finest that keeps within the cell budget.

    >>> choose_cell_m(28.8, 140e6), choose_cell_m(90, 20e6), choose_cell_m(1, 140e6)
    (30.0, 30.0, 10.0)
    """
    wanted_m = min(source_cell_m, COARSEST_CHOSEN_M)
    affordable = [size for size in CELL_SIZES_M if area_m2 / size**2 <= CELL_BUDGET]
    return float(min(affordable or CELL_SIZES_M[-1:], key=lambda size: abs(size - wanted_m)))


def is_metric(dem: Raster) -> bool:
    """Whether the DEM's coordinates are true metres, to two percent. Web Mercator's are not."""
    system = CRS.from_user_input(dem.crs)
    if not system.is_projected or system.axis_info[0].unit_conversion_factor != 1:
        return False
    projection, (rows, columns) = Proj(system), dem.values.shape
    centre = projection(*apply(dem.transform, columns / 2, rows / 2), inverse=True)
    scales = projection.get_factors(*centre)
    return bool(max(abs(scales.meridional_scale - 1), abs(scales.parallel_scale - 1)) < 0.02)


def _outlines(shapes: GeoSeries) -> list[object]:
    """Shapes for `rasterize`, which is slow to take many separate lines apart by itself."""
    lines = (shapes.geom_type == "LineString").to_numpy()
    points, line = shapely.get_coordinates(shapes.values[lines], return_index=True)
    starts, listed = np.searchsorted(line, np.arange(lines.sum() + 1)).tolist(), points.tolist()
    plain = ({"type": "LineString", "coordinates": listed[a:b]} for a, b in pairwise(starts))
    return [*plain, *shapes[~lines]]


def _check_cell_size(cell_m: float, area_m2: float) -> None:
    low, high = CELL_LIMITS_M
    if not low <= cell_m <= high:
        raise InputError(f"--cell-size is {cell_m:g}. Give metres, from {low} to {high}.")
    if area_m2 / cell_m**2 > MAX_CELLS:
        raise InputError(
            f"--cell-size {cell_m:g} makes {area_m2 / cell_m**2:,.0f} terrain cells, and the limit "
            f"is {MAX_CELLS:,}. Give {math.ceil(math.sqrt(area_m2 / MAX_CELLS))} or more, "
            "or choose a smaller area."
        )


def _metric_crs(dem: Raster, area: shapely.Geometry) -> str:
    """The DEM's own CRS if its units are true metres, else the UTM zone."""
    if dem.crs and is_metric(dem):
        return dem.crs
    return str(GeoSeries([area.centroid], crs=DEGREES).estimate_utm_crs().to_string())
