import json
from contextlib import suppress

import numpy as np
import pytest
import rasterio
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

from gisplan.district.store import save_district
from gisplan.errors import InputError
from gisplan.sources.ground.roughness import read_roughness
from gisplan.workflows.water import parse_edges
from tests.towns import shared_town

UTM = "EPSG:32631", Affine(10, 0, 500_000, 0, -10, 5_200_000)
SLOPE_M = 10 + 0.1 * np.indices((20, 20))[1]
RAIN = "--storm", "60mm/1h", "--out", "out"


def write(path, values=SLOPE_M, grid=UTM):
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], 1, *grid, "float32") as raster:
        raster.write(values.astype("float32"), 1)
    return path


@pytest.mark.parametrize("crs", [UTM[0], None])
def test_a_closed_dem_keeps_all_the_rain_of_the_hours_asked(gisplan, tmp_path, crs):
    dem = write(tmp_path / "dem.tif", grid=(crs, UTM[1]))
    summary = json.loads(gisplan("water", dem, *RAIN, "--closed=all", "--hours=.25", "--json").out)
    assert summary["water_m3"]["stored"] == pytest.approx(0.015 * 200**2)
    with rasterio.open(tmp_path / "out" / "depth.tif") as depth:
        assert (depth.count, depth.transform) == (2, UTM[1])


def test_a_roughness_raster_acts_as_its_number_does(gisplan, tmp_path):
    dem, n = write(tmp_path / "dem.tif"), write(tmp_path / "n.tif", SLOPE_M * 0 + 0.2)
    raster, number, default = (
        json.loads(gisplan("water", dem, *RAIN, "--hours=1", "--json", *flag).out)["water_m3"]
        for flag in (["--manning", n], ["--manning=0.2"], [])
    )
    assert raster["stored"] == pytest.approx(number["stored"])
    assert number["stored"] > 1.5 * default["stored"]


def test_a_dem_in_degrees_is_put_on_a_metric_grid(gisplan, tmp_path):
    dem = write(tmp_path / "dem.tif", grid=("EPSG:4326", Affine(3e-4, 0, 3, 0, -3e-4, 47)))
    assert "resampled" in gisplan("water", dem, *RAIN).out


def test_a_district_prints_its_balance_in_french(gisplan, tmp_path):
    save_district(shared_town(), tmp_path / "town.gpkg")
    assert "Bilan de l" in gisplan("water", "town.gpkg", *RAIN, "--lang=fr").out


@pytest.mark.parametrize(
    "flag",
    ["--hours=0", "--hours=nan", "--manning=30", "--manning=dem.tif", "--closed=up", "--level=11"],
)
def test_a_bad_option_gives_one_message_and_no_folder(gisplan, tmp_path, flag):
    outcome = gisplan("water", write(tmp_path / "dem.tif"), *RAIN, flag)
    assert (outcome.code, outcome.err.count("error:")) == (2, 1)
    assert flag.split("=")[0] in outcome.err
    assert not (tmp_path / "out").exists()


@given(st.text(max_size=12) | st.floats().map(str))
def test_any_text_is_a_roughness_and_edges_or_is_refused(text):
    with suppress(InputError):
        assert 0.004 < read_roughness(text, None) <= 1
    with suppress(InputError):
        assert set(parse_edges(text)) <= {"north", "east", "south", "west"}


DEGREES = "EPSG:4326", Affine(1e-4, 0, 5.5, 0, -1e-4, 45)


@pytest.mark.parametrize("grid", [UTM, DEGREES], ids=["metres", "degrees"])
@pytest.mark.parametrize("sea_m", [np.nan, 0, -4], ids=["nodata", "level", "sounded"])
def test_a_level_enters_from_the_sea_and_not_from_a_hole_or_a_corner(
    gisplan, tmp_path, grid, sea_m
):
    heights_m = np.tile(np.repeat([sea_m, 1, 3, 0.5], [8, 8, 4, 20]), (40, 1))
    heights_m[20, 35] = np.nan
    gisplan("water", write(tmp_path / "dem.tif", heights_m, grid), "--level=2", "--out=out")
    with rasterio.open(tmp_path / "out" / "peak_depth.tif") as raster:
        across_m = raster.read(1, masked=True)[10]
    assert across_m[len(across_m) * 3 // 10] == pytest.approx(1, abs=0.05)
    assert across_m[len(across_m) * 6 // 10 :].max() == 0


@pytest.mark.parametrize("grid", [DEGREES, (UTM[0], UTM[1] @ Affine.scale(1, 2))])
def test_closed_edges_hold_water_on_a_resampled_dem(gisplan, tmp_path, grid):
    dem = write(tmp_path / "dem.tif", grid=grid)
    volumes = json.loads(gisplan("water", dem, *RAIN, "--closed=all", "--json").out)["water_m3"]
    assert volumes["stored"] == pytest.approx(volumes["rain"])


def test_rain_that_ends_within_a_turn_has_all_fallen_by_then(gisplan, tmp_path):
    options = "--storm=60mm/15min", "--hours=.25", "--closed=all", "--out=out", "--json"
    summary = json.loads(gisplan("water", write(tmp_path / "dem.tif"), *options).out)
    assert summary["water_m3"]["stored"] == pytest.approx(0.06 * 200**2)
    assert abs(summary["balance_error"]) < 1e-6


@pytest.mark.parametrize(("closed", "warned"), [("south", True), ("east", False)])
def test_an_inflow_beside_an_open_edge_is_warned_of(gisplan, tmp_path, closed, warned):
    (tmp_path / "q.csv").write_text("x,y,minutes,flow\n500185,5199900,5,1\n500185,5199900,9,0\n")
    options = "--inflow=q.csv", f"--closed={closed}", "--hours=.2", "--out=out", "--json"
    said = gisplan("water", write(tmp_path / "dem.tif"), *options).out
    assert ("--closed east" in said, "starts after the opening" in said) == (warned, True)


def test_nodata_on_a_closed_edge_is_still_an_outlet_and_says_so(gisplan, tmp_path):
    heights_m = SLOPE_M.copy()
    heights_m[10, 0] = np.nan
    dem = write(tmp_path / "dem.tif", heights_m)
    summary = json.loads(gisplan("water", dem, *RAIN, "--closed=all", "--json").out)
    assert summary["water_m3"]["outflow"] > 0.9 * summary["water_m3"]["rain"]
    assert sum("closed, except" in note for note in summary["assumptions"]) == 1


def test_a_level_below_the_shore_does_not_rise_in_a_lower_hole_instead(gisplan, tmp_path):
    heights_m = np.tile(np.repeat([np.nan, 1, 0], [5, 5, 10]), (20, 1))
    heights_m[10, 15] = np.nan
    dem = write(tmp_path / "dem.tif", heights_m)
    said = gisplan("water", dem, "--level=0.5", "--out=out", "--json").out
    assert (json.loads(said)["water_m3"]["inflow"], "floods nothing" in said) == (0, True)
