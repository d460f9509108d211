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
from gisplan.sources.roughness import read_roughness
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
