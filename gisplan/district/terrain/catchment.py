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
from gisplan.district.terrain.conditioning import BREACH_M, smoothed
from gisplan.district.terrain.drainage import Drainage, Flow, steepest_drainage, trace_drainage
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.district.terrain.ground import read_at
from gisplan.district.terrain.model import PONDED, Terrain, no_catchments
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
MANNING_N, LEAST_SLOPE = 0.06, 0.001  # the roughness is that of farmland
STREAM_KM2 = 0.2  # water from more land than this has left the slopes, and runs in a valley
VALLEY_CELLS = 7  # the width over which a valley's section is measured
LEAST_BEND = 1e-4  # per metre: the flattest valley rises 1 m in the first 100 m of its sides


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
    box = shapely.box(*terrain.bounds)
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
    grids = (terrain.transform, terrain.crs), (grid.transform, grid.crs)
    water = np.where(terrain.footprint, terrain.open_water, np.float32(np.nan))
    water = resample(water, *grids, grid.shape, Resampling.nearest)
    height_m = np.where(water == 1, np.float32(np.nan), grid.sample(dem))
    height_m = smoothed(height_m, dem.source_cell_m, grid.cell_m)
    solved, land = ~np.isnan(water), ~np.isnan(height_m)
    drainage = trace_drainage(height_m, height_m)
    flow = steepest_drainage(drainage, height_m, grid.cell_m)
    # Water counts once: where it last comes in before the district, or else where it first does.
    entering = ~solved & flow.below(solved & land, False)
    arriving = flow.first_met(grid.cover(district) & land, stops=~solved) >= 0
    entry = flow.first_met(entering & flow.below(arriving, False))
    entry = np.where(entry >= 0, entry, flow.first_met(entering))
    entry[solved] = -1

    slope = np.fmax((height_m - flow.below(height_m, np.nan)) / flow.step_m, LEAST_SLOPE)
    figures = _travel(flow, height_m, slope, grid.cell_m)
    figures |= _ponded(flow, drainage, height_m, entry >= 0)

    rim = np.ones(grid.shape, bool)
    rim[2:-2, 2:-2] = False
    table, number = _by_stretch(entry, figures, rim, grid)
    edge = land & ~ndimage.binary_erosion(ndimage.binary_fill_holes(land | solved & (water == 1)))
    feeding = (flow.first_met(arriving) >= 0) & (slope > LEAST_SLOPE)
    feeding &= ~np.isin(number, table.index[table["area_km2"] > LARGEST_KM2])
    return _Survey(table, float(np.sum(edge & feeding) * grid.cell_m))


def _travel(
    flow: Flow, height_m: FloatArray, slope: FloatArray, cell_m: float
) -> dict[str, FloatArray]:
    """Figures for each cell whose means over a catchment are its lags and its streams' share.

    Under steady runoff, the mean time that water takes is the water on the land over the rate.
    By Manning's formula it runs as a sheet on a slope, and in a parabolic section along a valley.
    """
    land = ~np.isnan(height_m)
    above_m2 = np.maximum(flow.upstream_sum(land * 1.0), 1) * cell_m**2
    stream = above_m2 > STREAM_KM2 * 1e6
    conveyance = above_m2 * LAG_RUNOFF_MM_H / 3.6e6 * MANNING_N / np.sqrt(slope)
    sheet_m2 = cell_m * (conveyance / cell_m) ** 0.6
    known = ndimage.uniform_filter(land * 1.0, VALLEY_CELLS).clip(1e-9)
    around_m = ndimage.uniform_filter(np.nan_to_num(height_m).astype(float), VALLEY_CELLS) / known
    # Across the valley the bed is bend x^2, and its conveyance is 0.56 width depth^(5/3).
    bend = np.fmax((around_m - height_m) / ((VALLEY_CELLS * cell_m) ** 2 / 12), LEAST_BEND)
    depth_m = (conveyance * np.sqrt(bend) / (2 * 0.56)) ** (6 / 13)
    width_m = np.maximum(2 * np.sqrt(depth_m / bend), cell_m)
    section_m2 = np.where(stream, np.maximum(2 / 3 * width_m * depth_m, sheet_m2), sheet_m2)
    lag_min = section_m2 * flow.step_m / cell_m**2 / (LAG_RUNOFF_MM_H / 60_000)
    wet_share = stream * width_m * flow.step_m / cell_m**2
    return {"lag_min": lag_min, "slope_lag_min": lag_min * ~stream, "stream_share": wet_share}


def _ponded(
    flow: Flow, drainage: Drainage, height_m: FloatArray, upstream: BoolArray
) -> dict[str, FloatArray]:
    """What each hollow keeps, in mm on one of its cells, once breached as in the terrain."""
    bed_m = drainage.breach(height_m, height_m - BREACH_M)
    depth_mm = np.where(upstream, drainage.fill(bed_m) - bed_m, 0) * 1000
    pond = depth_mm > 0
    last = flow.first_met(pond & ~flow.below(pond, False))
    room_mm: FloatArray = np.bincount(last[last >= 0], depth_mm[last >= 0], last.size).astype(float)
    room_mm = room_mm.reshape(last.shape)
    return {name: flow.held(runoff_mm, room_mm) for name, runoff_mm in PONDED.items()}


def _by_stretch(
    entry: IntArray, figures: dict[str, FloatArray], rim: BoolArray, grid: TerrainGrid
) -> tuple[GeoDataFrame, IntArray]:
    """A catchment for each stretch of the terrain's edge, and each cell's catchment or -1."""
    feeds = entry >= 0
    row, column = np.unravel_index(entry[feeds], grid.shape)
    x, y = apply(grid.transform, column + 0.5, row + 0.5)
    side = max(round(STRETCH_M / grid.cell_m), 1)
    number = np.full(grid.shape, -1, np.int32)
    number[feeds] = row // side * grid.shape[1] + column // side
    cells = pd.DataFrame({"x": x, "y": y, "cut": rim[feeds]})
    cells = cells.assign(**{name: values[feeds] for name, values in figures.items()})
    groups = cells.groupby(number[feeds])
    table = groups[["x", "y", *figures]].mean()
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
    """Warn of rivers that are open water: they never rise, so the user must give their flood."""
    points = wide.representative_point()
    points = points[read_at(terrain, terrain.open_water, points.to_numpy()) == 1]
    names = {_name_near(point, rivers) for point in points.to_crs(terrain.crs)}
    unnamed = [message("terrain.a_river")] if names == {""} else []
    return [message("terrain.wide_river", river=name) for name in sorted(names - {""}) or unnamed]


def _name_near(point: shapely.Point, rivers: GeoSeries) -> str:
    away_m = rivers[rivers.index != ""].distance(point)
    return str(away_m.idxmin()) if (away_m < NAMED_WITHIN_M).any() else ""
