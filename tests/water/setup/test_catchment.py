"""A town at the foot of a valley whose floor runs from the north along x = 0."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine

from gisplan.district.terrain.catchment import find_catchments
from gisplan.district.terrain.conditioning import make_terrain
from gisplan.district.terrain.model import PONDED
from gisplan.rules.ruleset import Rules
from gisplan.sources.grids.rasters import read_raster
from gisplan.sources.osm import read_osm
from gisplan.water.setup.catchment import route, upstream_water
from gisplan.water.setup.runoff import catchment_drains_mm_h, soil_runoff_mm
from gisplan.water.simulate import Setup, flood_district
from gisplan.workflows.scenario import StormRequest
from gisplan.workflows.storms import resolve_storm
from tests.towns import CRS, build_from, lon_lat, write_town

HALF_WIDTH_M, SOUTH_M = 1500, -3000


def valley_town(
    folder, length_m, beyond_m=2000, half_width_m=HALF_WIDTH_M, ways=(), hollow_m=0, **request
):
    """The divides are at x = ±`half_width_m` and y = `length_m`. The DEM goes `beyond_m` past."""
    files = write_town(folder, rings=1, ways=ways, fabric="farmland", block_m=240)
    with rasterio.open(files["dem"]) as small:
        x0, y0 = small.transform @ (small.width / 2, small.height / 2)
    east_m, north_m, cell_m = half_width_m + 2000, length_m + beyond_m, 60
    xs, ys = np.arange(-east_m, east_m, cell_m), np.arange(north_m, SOUTH_M, -cell_m)
    x, y = np.meshgrid(xs + cell_m / 2, ys - cell_m / 2)
    outside_m = np.maximum(np.maximum(abs(x) - half_width_m, y - length_m), 0)
    height_m = 100 + 0.008 * y + 0.04 * abs(x) - 0.08 * outside_m
    height_m -= hollow_m * np.exp(-(np.hypot(x, y - 4500) ** 2) / 400**2)
    grid = Affine(cell_m, 0, x0 - east_m, 0, -cell_m, y0 + north_m)
    with rasterio.open(
        files["dem"], "w", "GTiff", len(xs), len(ys), 1, CRS, grid, "float32"
    ) as dem:
        dem.write(height_m.astype("float32"), 1)
    town = build_from(files, **request)
    return town, {note.key: note.values for note in town.assumptions}


def test_the_whole_valley_is_found_and_its_runoff_arrives_late(tmp_path):
    town, notes = valley_town(tmp_path, 14_000)
    top_m = town.terrain.bed_m.shape[0] * town.terrain.cell_m / 2
    area_km2 = 2 * HALF_WIDTH_M * (14_000 - top_m) / 1e6
    assert town.catchments["area_km2"].sum() == pytest.approx(area_km2, rel=0.05)
    assert not {"terrain.catchment", "terrain.dem_ends"} & set(notes)

    storm = resolve_storm(town, StormRequest(storm="90mm/1h"), Rules())
    wild = town.catchments.assign(grass_share=1.0)  # which has no drains
    upstream = upstream_water(wild, town.terrain, storm, Rules())
    minutes = upstream.sources[0].flow_m3_s.minutes
    flow_m3_s = sum(source.flow_m3_s.values for source in upstream.sources)
    runoff_mm = soil_runoff_mm(90.0, Rules().covers["grass"].curve_number)
    assert np.trapezoid(flow_m3_s, minutes * 60) == pytest.approx(runoff_mm * area_km2 * 1e3, 0.1)
    assert 60 < minutes[flow_m3_s.argmax()] < 240
    assert upstream.edge[0].any()
    assert not upstream.edge[-1].any()
    assert (
        upstream_water(
            town.catchments, town.terrain, replace(storm, rain_mm=storm.rain_mm * 0), Rules()
        )
        is None
    )


def test_the_sea_is_no_catchment_where_the_terrain_has_a_blank_rim(tmp_path):
    town, _ = valley_town(tmp_path, 6000)
    dem, area = read_raster(tmp_path / "elevation.tif"), shapely.box(*town.hexes.total_bounds)
    dem = replace(dem, values=np.where(np.indices(dem.values.shape)[1] < 45, 0, dem.values))
    coast, _ = make_terrain(dem, area)
    coast.bed_m[:5], coast.open_water[:5] = np.nan, False
    osm = read_osm(tmp_path / "streets.osm", area.bounds)
    found, _ = find_catchments(coast, area, dem, lambda *_: dem, osm)
    assert found["lon"].min() > lon_lat(-900, 0)[0]

    storm = resolve_storm(town, StormRequest(storm="90mm/1h"), Rules())
    sources = upstream_water(found, coast, storm, Rules()).sources
    largest = sources[found["area_km2"].argmax()]
    assert set(largest.rows) == {7}
    assert largest.columns.mean() == pytest.approx(coast.bed_m.shape[1] / 2, abs=4)


def test_a_dem_that_ends_inside_the_catchment_is_reported(tmp_path):
    assert "terrain.dem_ends" in valley_town(tmp_path, 9000, beyond_m=-4000)[1]


def test_a_river_too_large_is_named_and_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr("gisplan.district.terrain.catchment.LARGEST_KM2", 8)
    river = {"waterway": "river", "name": "Long River"}, [(0, 2600), (0, -1000)]
    town, notes = valley_town(tmp_path, 9000, ways=[river])
    assert notes["terrain.river_too_large"]["river"] == "Long River"
    assert town.catchments["area_km2"].sum() < 2


def catchment(lag_min):
    figures = {"lag_min": [lag_min], "slope_lag_min": lag_min / 3, "stream_share": 0.05}
    return pd.DataFrame(figures | dict.fromkeys(PONDED, 0))


@pytest.mark.parametrize("lag_min", [1, 30, 300])
def test_routing_keeps_the_water_and_holds_it_for_the_lag(lag_min):
    minutes, mm_h = route(np.full((600, 1), 10 / 12), np.zeros(1), catchment(lag_min))
    assert np.trapezoid(mm_h[:, 0], minutes / 60) == pytest.approx(500, rel=0.02)
    early = minutes < 3000
    held_mm = 10 * minutes[early][-1] / 60 - np.trapezoid(mm_h[early, 0], minutes[early] / 60)
    assert held_mm / 10 * 60 == pytest.approx(lag_min, abs=4, rel=0.05)


def test_wild_land_has_no_drains_and_unknown_land_has_a_farm_s():
    shares = pd.DataFrame({"trees_share": [1, 0, 0.5], "built_share": [0, 1, 0]})
    assert catchment_drains_mm_h(shares, Rules()).tolist() == [0, 12, 2]


@pytest.mark.parametrize("hollow_m", [0, 25])
def test_routed_runoff_floods_the_town_as_if_the_whole_valley_were_solved(tmp_path, hollow_m):
    routed, _ = valley_town(tmp_path, 7000, 300, 900, hollow_m=hollow_m, cell_size=60)
    area = shapely.box(*routed.hexes.total_bounds)
    terrain, _ = make_terrain(
        read_raster(tmp_path / "elevation.tif"), area, cell_m=60, margin_m=9e3
    )
    whole = replace(routed, terrain=terrain, catchments=routed.catchments[:0])
    minutes = np.arange(0.0, 301, 10)
    for rain in "40mm/1h", "75mm/2h", "160mm/3h":
        depths_m = []
        for town in routed, whole:
            storm = resolve_storm(town, StormRequest(storm=rain), Rules())
            flood = flood_district(town, storm, Rules(), (), 1, False, Setup(until_min=300))
            depths_m.append(flood.street_ground_m(minutes)[:, town.streets["hex"] >= 0].max(axis=1))
        # Manning's n is known to a quarter or so, and depth and delay go as n^0.6.
        assert depths_m[0].max() == pytest.approx(depths_m[1].max(), rel=0.15, abs=0.03)
        if depths_m[1].max() > 0.1:  # a film has no peak to time
            routed_min, whole_min = minutes[np.argmax(depths_m, axis=1)]
            assert routed_min == pytest.approx(whole_min, rel=0.2)


def test_rain_that_falls_only_upstream_reaches_the_town(tmp_path):
    town, _ = valley_town(tmp_path, 8000)
    with rasterio.open(tmp_path / "elevation.tif") as dem:
        profile, rows = dem.profile, np.indices(dem.shape)[0]
    with rasterio.open(tmp_path / "rain.tif", "w", **profile) as rain:
        rain.write(np.where(rows < 100, 90, 0).astype("float32"), 1)
    request = StormRequest(rain=tmp_path / "rain.tif", rain_units="mm", rain_step="1h")
    storm = resolve_storm(town, request, Rules())
    assert storm.rain_mm.shape[1] == len(town.hexes)
    assert not storm.rain_mm.any()
    assert storm.upstream_mm.sum(axis=0).max() > 30
    assert upstream_water(town.catchments, town.terrain, storm, Rules()).sources


def test_drains_swallow_a_shower_but_not_days_of_gentle_rain():
    shed_mm = []
    for hours in 3, 72:
        minutes, mm_h = route(np.full((12 * hours, 1), 2 / 12), np.array([4.0]), catchment(120))
        shed_mm.append(np.trapezoid(mm_h[:, 0], minutes / 60))
    assert shed_mm[0] == 0
    assert 144 - 2 * 24 < shed_mm[1] < 144 - 24  # they hold 24 mm, and dry by less than that
