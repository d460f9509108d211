"""Another model's depths, or flood zones, over the western half of a small town."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio
import shapely
import xarray as xr
from geopandas import GeoDataFrame
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS

from gisplan.errors import InputError
from gisplan.rules.ruleset import Rules
from gisplan.sources.depths.model import class_depth_m
from gisplan.water.area import area_of
from gisplan.workflows.scenario import StormRequest
from gisplan.workflows.storms import obtain_flood
from tests.rain_files import said, write_raster
from tests.towns import shared_town


def middle():
    return area_of(shared_town()).centres_m.mean(axis=0)


def raster(path, west, east=0.0, **profile):
    x, y = middle()
    bands = np.array([[[depth, east]] for depth in np.atleast_1d(west)])
    return write_raster(
        path, bands, 5000, (x - 5000, y + 2500), shared_town().terrain.crs, **profile
    )


def zones(path, **columns):
    x, y = middle()
    count = len(next(iter(columns.values()), [0]))
    shapes = [shapely.box(x - 5000, y - 5000, x, y + 5000)] * count
    GeoDataFrame(columns, geometry=shapes, crs=shared_town().terrain.crs).to_crs(2154).to_file(path)
    return path


def flood_of(depth, **options):
    """The flood, and the depth in each turn on the westernmost and the easternmost street."""
    flood = obtain_flood(shared_town(), StormRequest(depth=depth, **options), Rules())
    east = shared_town().streets.bounds["minx"].to_numpy()
    said([flood.storm.title, *flood.assumptions])
    return flood, *flood.street_ground_m(10.0 * np.arange(25))[:, [east.argmin(), east.argmax()]].T


def test_one_raster_stands_from_turn_1_and_gives_no_deadlines(tmp_path):
    flood, west, east = flood_of(raster(tmp_path / "d.tif", 2, units="ft"))
    assert west == pytest.approx([0] + [0.6096] * 24)
    assert not east.any()
    assert (flood.timed, flood.balance) == (False, None)
    assert (
        np.nanmax(flood.rasters.peak_depth_m)
        == np.nanmax(flood.rasters.depth_m(240))
        == pytest.approx(0.6096)
    )


def test_nodata_is_dry_in_a_map_of_the_water_alone_and_unknown_beside_zeros(tmp_path):
    path = raster(tmp_path / "wet.tif", 0.5, -9999)
    flood, _, east = flood_of(path)
    assert (east[-1], "depth.nodata_dry" in said(flood.assumptions)) == (0, True)
    for given_as in (f"{path}::gaps=unknown", raster(tmp_path / "dry.tif", 0, np.nan)):
        flood, _, east = flood_of(given_as)
        assert np.isnan(east).all()
        assert {"depth.nodata_unknown", "depth.uncovered"} <= set(said(flood.assumptions))


def test_a_hec_ras_folder_is_a_series_with_depth_linear_between_maps(tmp_path):
    for stamp, depth in (
        ("31JAN2024 23 40 00", -9999),
        ("31JAN2024 24 00 00", 0.8),
        ("01FEB2024 00 20 00", 0.2),
    ):
        raster(tmp_path / "plan" / f"Depth ({stamp}).Terrain.tif", depth, -9999, nodata=-9999)
    flood, west, _ = flood_of(tmp_path / "plan")
    assert west[:7] == pytest.approx([0, 0.4, 0.8, 0.5, 0.2, 0.2, 0.2])
    assert (flood.timed, "depth.ends_wet" in said(flood.assumptions)) == (True, True)


def test_bands_with_no_times_are_a_series_only_if_given_a_step(tmp_path):
    path = raster(tmp_path / "d.tif", [0.2, 0.6, 0.4])
    flood, west, _ = flood_of(path)
    assert (flood.timed, west[1]) == (False, pytest.approx(0.6))
    assert flood_of(f"{path}::step=20min")[1][:5] == pytest.approx([0, 0.1, 0.2, 0.4, 0.6])


def test_a_rotated_sfincs_grid_is_read_by_its_depth_variable(tmp_path):
    n, m = np.mgrid[-40:40, -40:40] * 60.0
    east, north = 0.8 * m - 0.6 * n, 0.6 * m + 0.8 * n
    depth = np.multiply.outer([0, 0.9], east < 0)
    cells = ("time", "n", "m")
    epsg = {"epsg_code": f"EPSG:{CRS(shared_town().terrain.crs).to_epsg()}"}
    xr.Dataset(
        {"h": (cells, depth, {"units": "m"}), "zs": (cells, depth + 50), "crs": ((), 0, epsg)},
        {
            "time": ("time", [0, 1800], {"units": "seconds since 2024-05-03 14:00:00"}),
            "x": (cells[1:], east + middle()[0]),
            "y": (cells[1:], north + middle()[1]),
        },
    ).to_netcdf(tmp_path / "sfincs_map.nc", engine="scipy")
    _, west, dry = flood_of(tmp_path / "sfincs_map.nc")
    assert (west[:4], dry.max()) == (pytest.approx([0, 0.3, 0.6, 0.9]), 0)


@pytest.mark.parametrize(
    ("name", "depth", "words"),
    [("d.tif", 52.5, "water levels"), ("WSE (Max).tif", 3, "not water depth")],
)
def test_water_levels_are_not_read_as_depths(tmp_path, name, depth, words):
    with pytest.raises(InputError, match=words):
        flood_of(raster(tmp_path / name, depth))


def test_a_map_with_coordinates_in_feet_must_say_what_its_depths_are_in(tmp_path):
    x, y = middle() / 0.3048
    feet = "+proj=utm +zone=31 +datum=WGS84 +units=ft"
    path = write_raster(tmp_path / "d.tif", [[2.0]], 20_000, (x - 10_000, y + 10_000), feet)
    with pytest.raises(InputError, match="::units=ft"):
        flood_of(path)
    assert flood_of(f"{path}::units=ft")[1][-1] == pytest.approx(0.6096)


def test_a_map_of_somewhere_else_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not overlap"):
        flood_of(write_raster(tmp_path / "d.tif", [[1.0]], corner=(300_000, 4e6)))


@pytest.mark.parametrize(
    ("columns", "settings", "depth_m"),
    [
        ({}, "", 0.6),
        ({}, "::depth_m=1.2", 1.2),
        ({"depth_cm": [45, 20]}, "", 0.45),
        ({"ht_min": [0.5], "ht_max": [1.0]}, "", 1),
        ({"Hauteur": ["0,5 à 1 m", "< 0,5 m"]}, "", 0.99),
        ({"legend": ["0.15-0.30 m"]}, "", 0.29),
        ({"hazard": ["Low", "High"]}, "::depth=hazard::classes=low:0.2,high:1.5", 1.5),
        ({"SFHA_TF": ["T", "F"], "DEPTH": [1, -9999]}, "", 0.3048),
        ({"FLD_ZONE": ["AO", "X"], "DEPTH": [1, 5]}, "", 0.3048),
        ({"ht_min": [0, 2], "ht_max": [1, 999]}, "", 2.01),
        ({"h": [1.5]}, "", 1.5),
    ],
)
def test_a_zone_has_its_own_depth_that_of_its_class_or_an_assumed_one(
    tmp_path, columns, settings, depth_m
):
    flood, west, east = flood_of(f"{zones(tmp_path / 'z.gpkg', **columns)}{settings}")
    assert (west[-1], east[-1], flood.timed) == (pytest.approx(depth_m), 0, False)
    assert ("depth.zone_default" in said(flood.assumptions)) == (not columns)


def test_zones_that_differ_in_a_column_that_was_not_read_say_so(tmp_path):
    path = zones(tmp_path / "z.gpkg", alea=["faible", "fort"])
    assert "depth.zones_alike" in said(flood_of(path)[0].assumptions)
    assert "depth.zones_alike" not in said(flood_of(f"{path}::only=alea:fort")[0].assumptions)


@pytest.mark.parametrize(("east_m", "doubted"), [(4.3, True), (0.2, False)])
def test_a_map_with_no_shallows_may_hold_levels(tmp_path, east_m, doubted):
    flood, *_ = flood_of(raster(tmp_path / "a.tif", 4.5, east_m))
    assert ("depth.no_shallows" in said(flood.assumptions)) == doubted


@pytest.mark.parametrize("columns", [{"depth_class": [1, 2]}, {"depth": ["shallow"]}])
def test_a_class_code_is_not_read_as_metres(tmp_path, columns):
    with pytest.raises(InputError, match="classes="):
        flood_of(zones(tmp_path / "z.gpkg", **columns))


@given(st.text() | st.text("0123456789.,-<> mcft+", max_size=12))
def test_any_class_gives_a_depth_or_none(text):
    assert (class_depth_m(text) or 0) >= 0


def test_our_own_depth_raster_reads_back_turn_for_turn(tmp_path):
    path = raster(tmp_path / "depth.tif", [0.2, 0.6])
    with rasterio.open(path, "r+") as file:
        for turn in (1, 2):
            file.update_tags(turn, minutes=10 * turn, time=f"2001-01-01T00:{turn}0:00")
    assert flood_of(path)[1][:3] == pytest.approx([0, 0.2, 0.6])


def test_a_map_of_levels_is_known_by_meeting_the_ground_at_its_edge(tmp_path):
    town = shared_town()
    terrain = replace(town.terrain, ground_m=town.terrain.ground_m - 44)
    town, corner = replace(town, terrain=terrain), (terrain.transform.c, terrain.transform.f)

    def flood(values_m, settings=""):
        bands = np.where(terrain.ground_m < 5.5, values_m, 0)[None]
        path = write_raster(tmp_path / "result.tif", bands, terrain.cell_m, corner, terrain.crs)
        return obtain_flood(town, StormRequest(depth=f"{path}{settings}"), Rules())

    with pytest.raises(InputError, match="seems to hold water levels"):
        flood(5.5)
    assert np.nanmax(flood(5.5, "::units=m").readings.homes.peak_m) == 5.5
    assert np.nanmax(flood(1.5).readings.homes.peak_m) == 1.5
