import re
import zipfile

import numpy as np
import pytest
import rasterio
from affine import Affine

from gisplan.export.gis.layers import Timeline
from gisplan.export.gis.rasters import depth_steps, write_flood_rasters
from gisplan.export.gis.results import write_gis
from gisplan.language.catalogue import catalogue
from gisplan.rules.ruleset import Rules
from gisplan.water.hazard import hazard_class
from gisplan.water.rasters import DepthSpool, Rasters

GRID = Affine(10, 0, 500_000, 0, -10, 5_000_000)


@pytest.mark.parametrize("crs", ["EPSG:32631", ""])
def test_depths_are_cloud_optimised_with_nodata_units_and_times(tmp_path, crs):
    depth_m = np.zeros((4, 300, 600), np.float32) + np.float32([0, 0.1, 0.2, 0.3])[:, None, None]
    depth_m[:, 0, 0], depth_m[:, 0, 1] = np.nan, 0
    timeline, words = Timeline(10, 3, until_min=25), catalogue()
    minutes, frames, speed_m_s = np.array([0, 10, 20, 25]), DepthSpool(), depth_m[-1] * 10
    for minute, grid in zip(minutes, depth_m, strict=True):
        frames.add(minute, grid)
    rasters = Rasters(minutes, frames, depth_m[-1], speed_m_s, hazard_class(depth_m[-1], speed_m_s))
    layers = write_flood_rasters(tmp_path, rasters, GRID, crs, timeline, Rules(), words)
    write_gis(tmp_path, "Water", layers, words, timeline)
    with rasterio.open(tmp_path / "depth.tif") as file:
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert (file.units, file.transform, bool(file.overviews(1))) == (("m",) * 3, GRID, True)
        assert [file.tags(band)["minutes"] for band in file.indexes] == ["10", "20", "25"]
        bands = file.read(masked=True)
    assert np.array_equal(bands.filled(np.nan), depth_m[1:], equal_nan=True)
    with rasterio.open(tmp_path / "hazard.tif") as file:
        assert file.read(1, masked=True)[0, :3].tolist() == [None, None, 5]
    with zipfile.ZipFile(tmp_path / "project.qgz") as bundle:
        project = bundle.read("project.qgs").decode()
    assert re.search(r'value="5.5"[^>]*label="H5"', project)  # the upper end of its colour
    assert sorted(p.name for p in tmp_path.iterdir()) == [
        "depth.tif",
        "hazard.tif",
        "peak_depth.tif",
        "peak_speed.tif",
        "project.qgz",
    ]


@pytest.mark.parametrize(("slowed_m", "film"), [(0.1, [0.05]), (0.02, [])])
def test_depths_are_coloured_by_the_rulesets_classes(slowed_m, film):
    limits = {"slowed_m": slowed_m, "blocking_m": 0.4, "boats_only_m": 1, "hostile_m": 2}
    steps = depth_steps(Rules.model_validate({"water": limits}))
    assert [low for low, _ in steps] == [*film, *limits.values()]
