"""The land beyond the terrain that drains onto it: its area, its delay, and where it comes in.

The search widens until it holds the whole catchment, the DEM ends, or a river proves too large.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from affine import Affine
from geopandas import GeoDataFrame, GeoSeries
from rasterio.features import shapes
from rasterio.transform import array_bounds
from rasterio.warp import Resampling
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.terrain.drainage import steepest_drainage
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.district.terrain.ground import read_at
from gisplan.district.terrain.model import Terrain, no_catchments
from gisplan.errors import GisplanError
from gisplan.language.message import Message, message
from gisplan.sources.geometry.crs import DEGREES, Bounds, project_bounds
from gisplan.sources.grids.rasters import Raster, apply, resample
from gisplan.sources.osm import Osm

ReadDem = Callable[[Bounds, float], Raster]  # heights over a box in degrees, at about a cell size

WIDENINGS_M = (3000, 6000, 12_000, 24_000, 24_000)
FINEST_CELL_M, CELL_BUDGET = 30, 1_000_000
LARGEST_KM2 = 500  # one storm does not fall evenly on more, and its flood takes days to come
SMALLEST_KM2 = 0.01
STRETCH_M = 300  # of the terrain's edge: what comes in along one stretch is one catchment
OPEN_EDGE_SHARE = 0.25  # of the district's width: a shorter cut is only a ragged divide
NAMED_WITHIN_M = 500
LAG_RUNOFF_MM_H = 10.0  # the rate at which `lag_min` holds
MANNING_N, LEAST_SLOPE = 0.05, 0.001
LACEY = 4.75  # a river is this many metres wide, times the root of its flow in m3/s


@dataclass(frozen=True, eq=False)
class _Survey:
    """One search. `table` is in the terrain's CRS, and has a column `cut` by the search's edge."""

    table: GeoDataFrame
    open_m: float  # of that edge, from which slopes drain into the district itself


def find_catchments(
    terrain: Terrain, area: shapely.Geometry, dem: Raster, read: ReadDem, osm: Osm
) -> tuple[GeoDataFrame, list[Message]]:
    """A district's `catchments`, and what was assumed.

    `area` is the district, in degrees. `dem` is what the terrain was made from, and `read` gives
    more of it.
    """
    box = shapely.box(*array_bounds(*terrain.bed_m.shape, terrain.transform))
    district = GeoSeries([area], crs=DEGREES).to_crs(terrain.crs)
    survey = _survey(terrain, dem, _grid(terrain, box.bounds), district)
    searched, notes = box, []
    for widening_m in WIDENINGS_M:
        table = survey.table
        wanted = table[table["cut"] & (table["area_km2"] <= LARGEST_KM2)]
        wider = shapely.buffer([*wanted.envelope] if searched != box else [box], widening_m)
        grid = _grid(terrain, shapely.total_bounds([searched, *wider]))
        bounds = array_bounds(*grid.shape, grid.transform)
        try:
            dem = read(project_bounds(bounds, terrain.crs, DEGREES), grid.cell_m)
        except GisplanError as error:
            notes.append(message("terrain.catchment_unread", cause=str(error)))
            break
        survey, searched = _survey(terrain, dem, grid, district), shapely.box(*bounds)
        table = survey.table
        if not (table["cut"] & (table["area_km2"] <= LARGEST_KM2)).any():
            break
    table = survey.table
    large, kept = table[table["area_km2"] > LARGEST_KM2], table[table["area_km2"] <= LARGEST_KM2]
    wide = osm.water[osm.water["kind"] == "river"]
    rivers = pd.concat([osm.waterways, wide]).set_index("name").geometry.to_crs(terrain.crs)
    notes += [_too_large(row, rivers) for row in large.itertuples()]
    notes += _wide_rivers(wide, rivers, terrain)
    if len(kept):
        figures = {"area_km2": kept["area_km2"].sum(), "minutes": kept["lag_min"].max()}
        notes.append(message("terrain.catchment_added", **figures))
    if survey.open_m >= OPEN_EDGE_SHARE * math.sqrt(district.area.sum()):
        notes.append(message("terrain.dem_ends", length_km=survey.open_m / 1000))
    return _as_stored(kept), notes


def _grid(terrain: Terrain, bounds: Bounds) -> TerrainGrid:
    """Cells over a box, lined up with the terrain's corner."""
    west, south, east, north = bounds
    cell_m = max(FINEST_CELL_M, math.ceil(math.sqrt((east - west) * (north - south) / CELL_BUDGET)))
    west = terrain.transform.c - round((terrain.transform.c - west) / cell_m) * cell_m
    north = terrain.transform.f - round((terrain.transform.f - north) / cell_m) * cell_m
    shape = math.ceil((north - south) / cell_m), math.ceil((east - west) / cell_m)
    return TerrainGrid(terrain.crs, Affine(cell_m, 0, west, 0, -cell_m, north), shape)


def _survey(terrain: Terrain, dem: Raster, grid: TerrainGrid, district: GeoSeries) -> _Survey:
    planes = (terrain.transform, terrain.crs), (grid.transform, grid.crs)
    water = resample(terrain.open_water.astype(np.float32), *planes, grid.shape, Resampling.nearest)
    height_m = np.where(water == 1, np.float32(np.nan), grid.sample(dem))
    solved, land = ~np.isnan(water), ~np.isnan(height_m)
    flow = steepest_drainage(height_m, grid.cell_m)
    # Water counts once: where it last comes in before the district, or else where it first does.
    entering = ~solved & flow.below(solved & land, False)
    arriving = flow.first_met(grid.cover(district) & land, stops=~solved) >= 0
    entry = flow.first_met(entering & flow.below(arriving, False))
    entry = np.where(entry >= 0, entry, flow.first_met(entering))
    entry[solved] = -1

    runoff_m3_s = flow.upstream_sum(land * grid.cell_m**2 * LAG_RUNOFF_MM_H / 3.6e6)
    width_m = np.maximum(grid.cell_m, LACEY * np.sqrt(runoff_m3_s))
    slope = np.fmax((height_m - flow.below(height_m, np.nan)) / flow.step_m, LEAST_SLOPE)
    speed_m_s = (runoff_m3_s / width_m) ** 0.4 * slope**0.3 / MANNING_N**0.6
    to_end_min = flow.downstream_sum(flow.step_m / np.maximum(speed_m_s, 1e-3) / 60)
    lag_min = to_end_min - flow.below(to_end_min, 0).ravel()[entry]

    rim = np.ones(grid.shape, bool)
    rim[2:-2, 2:-2] = False
    table, number = _by_stretch(entry, lag_min, rim, grid)
    edge = land & ~ndimage.binary_erosion(ndimage.binary_fill_holes(land | solved & (water == 1)))
    feeding = (flow.first_met(arriving) >= 0) & (slope > LEAST_SLOPE)
    feeding &= ~np.isin(number, table.index[table["area_km2"] > LARGEST_KM2])
    return _Survey(table, float(np.sum(edge & feeding) * grid.cell_m))


def _by_stretch(
    entry: IntArray, lag_min: FloatArray, rim: BoolArray, grid: TerrainGrid
) -> tuple[GeoDataFrame, IntArray]:
    """A catchment for each stretch of the terrain's edge, and each cell's catchment or -1."""
    feeds = entry >= 0
    row, column = np.unravel_index(entry[feeds], grid.shape)
    x, y = apply(grid.transform, column + 0.5, row + 0.5)
    side = max(round(STRETCH_M / grid.cell_m), 1)
    number = np.full(grid.shape, -1, np.int32)
    number[feeds] = row // side * grid.shape[1] + column // side
    cells = pd.DataFrame({"x": x, "y": y, "lag_min": lag_min[feeds], "cut": rim[feeds]})
    groups = cells.groupby(number[feeds])
    table = groups[["x", "y", "lag_min"]].mean()
    table["cut"], table["area_km2"] = groups["cut"].any(), groups.size() * grid.cell_m**2 / 1e6
    spread_m2 = groups[["x", "y"]].var(ddof=0).sum(axis=1)
    table["width_m"] = np.sqrt(12 * spread_m2) + 2 * grid.cell_m  # as wide as an even spread
    parts: dict[int, list[shapely.Geometry]] = {key: [] for key in table.index}
    for shape, key in shapes(number, feeds, transform=grid.transform):
        parts[int(key)].append(shapely.geometry.shape(shape))
    outlines = [shapely.MultiPolygon(each) for each in parts.values()]
    table = GeoDataFrame(table, geometry=outlines, crs=grid.crs)
    return table[table["area_km2"] >= SMALLEST_KM2], number


def _as_stored(table: GeoDataFrame) -> GeoDataFrame:
    if table.empty:
        return no_catchments()
    entries = GeoSeries.from_xy(table["x"], table["y"], crs=table.crs).to_crs(DEGREES)
    table = table.round(3).assign(lon=entries.x, lat=entries.y).to_crs(DEGREES)
    return table[no_catchments().columns].reset_index(drop=True)


def _too_large(catchment: Any, rivers: GeoSeries) -> Message:
    entry = GeoSeries.from_xy([catchment.x], [catchment.y], crs=rivers.crs)
    place, river = entry.to_crs(DEGREES)[0], _name_near(entry[0], rivers)
    figures = {"area_km2": catchment.area_km2, "lon": place.x, "lat": place.y}
    return message("terrain.river_too_large", river=river or message("terrain.a_river"), **figures)


def _wide_rivers(wide: GeoDataFrame, rivers: GeoSeries, terrain: Terrain) -> list[Message]:
    """A river that is open water takes whatever reaches it, so its own flood has to be given."""
    points = wide.representative_point()
    points = points[read_at(terrain, terrain.open_water, points.to_numpy()) == 1]
    names = {_name_near(point, rivers) for point in points.to_crs(terrain.crs)}
    unnamed = [message("terrain.a_river")] if names == {""} else []
    return [message("terrain.wide_river", river=name) for name in sorted(names - {""}) or unnamed]


def _name_near(point: shapely.Point, rivers: GeoSeries) -> str:
    away_m = rivers[rivers.index != ""].distance(point)
    return str(away_m.idxmin()) if (away_m < NAMED_WITHIN_M).any() else ""
