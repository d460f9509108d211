"""A 1 km square that rises 1 m every 100 m eastwards, which the model floods up to x = 400."""

import json

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from geopandas import GeoSeries, read_file
from pandas import concat

from gisplan.export.verification.folder import verdict
from gisplan.language.catalogue import catalogue

CRS, WEST, SOUTH = "EPSG:32631", 500_000, 5_200_000
X = np.tile(np.arange(5, 1000, 10), (100, 1))


def raster(path, values):
    grid = Affine(10, 0, WEST, 0, -10, SOUTH + 1000)
    with rasterio.open(path, "w", "GTiff", 100, 100, 1, CRS, grid, "float32", np.nan) as file:
        file.write(values.astype("float32"), 1)


def box(path, west, south, east, north):
    shape = shapely.box(WEST + west, SOUTH + south, WEST + east, SOUTH + north)
    GeoSeries([shape], crs=CRS).to_crs(4326).to_file(path)
    return path


@pytest.fixture
def verify(gisplan, tmp_path):
    (result := tmp_path / "result").mkdir()
    (result / "summary.json").write_text('{"storm": "<b>Surge</b>"}')
    raster(result / "ground.tif", X / 100)
    raster(result / "peak_depth.tif", np.where(X < 100, np.nan, (X < 400) * (5 - X / 100)))

    def run(observed, *options):
        outcome = gisplan(
            "verify", "result", "--observed", observed, *options, "--out", "out", "--json"
        )
        return outcome.err if outcome.code else json.loads(outcome.out)

    return run


def test_an_outline_is_scored_on_land_beside_the_plain_rule(verify, tmp_path, page):
    dike = GeoSeries([shapely.LineString([(WEST + 90, SOUTH), (WEST + 90, SOUTH + 900)])], crs=CRS)
    dike = dike.to_crs(4326).to_frame("geometry").assign(kind="dike", name="Sea dike")
    dike = concat([dike.assign(outcome="dry"), dike.assign(name="Low", outcome="overtopped")])
    dike.to_file("result/results.gpkg", layer="defences")
    found = verify(box("seen.geojson", 0, 0, 600, 500))
    assert read_file("out/results.gpkg", layer="defences")["name"].tolist() == ["Sea dike", "Low"]
    assert found["area_ha"] == {"hit": 15, "miss": 10, "false_alarm": 15, "dry": 50}
    assert (found["hit_rate"], found["false_alarm_ratio"], found["csi"]) == (0.6, 0.5, 0.375)
    assert (found["plain_rule"]["height_m"], found["plain_rule"]["csi"]) == (5.95, 0.5)
    layer = read_file("out/results.gpkg", layer="agreement")
    assert layer.groupby("outcome")["area_ha"].sum().to_dict() == found["area_ha"]
    page.goto((tmp_path / "out" / "index.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    assert "<b>Surge</b>" in page.text_content("header")
    assert "False alarm" in page.text_content("#legend")
    assert "Dike" in page.text_content("#legend")
    assert "Overtopped" in page.text_content("#legend")
    assert verify("seen.geojson", "--within", box("part.gpkg", 0, 0, 1000, 500))["csi"] == 0.6


@pytest.mark.parametrize("dry", [0, np.nan])
def test_a_raster_of_the_flood_scores_like_its_outline(verify, dry):
    raster("seen.tif", np.where(X < 600, 1, dry))
    assert verify("seen.tif")["csi"] == 0.6


@pytest.mark.parametrize(
    ("header", "values"), [("Water level (m)", (5.3, 4.6, 7)), ("depth_cm", (325, 155, 95))]
)
def test_marks_are_levels_or_depths_and_a_dry_one_counts(verify, tmp_path, header, values):
    rows = [f"{WEST + x},{SOUTH + 55},{v}" for x, v in zip((205, 305, 605), values, strict=True)]
    (tmp_path / "marks.csv").write_text(
        "\n".join([f"x,y,{header}", *rows, f"{WEST + 5},{SOUTH + 5},1"])
    )
    found = verify("marks.csv")
    assert found["rmse_m"] == pytest.approx(np.sqrt((0.3**2 + 0.4**2 + 0.95**2) / 3), abs=1e-3)
    assert (found["marks"], found["dry_marks"]) == (3, 1)


def test_an_outline_that_misses_the_result_is_refused(verify, tmp_path):
    assert "no flooding on the land" in verify(box("far.geojson", 3000, 0, 4000, 500))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("height_m", "said"), [(9.94, "4.6 m too high"), (3.35, "2.0 m too low"), (5.5, "floods”.")]
)
def test_a_best_height_far_from_the_level_points_at_the_dem(height_m, said):
    rule = {"height_m": height_m, "csi": 0.8}
    told = verdict({"csi": 0.2, "plain_rule": rule, "peak_level_m": 5.35}, catalogue("en"))
    assert said in told
    assert ("DEM" in told) == (height_m != 5.5)
