import shutil

import numpy as np
import pytest
import rasterio

from tests.export.gis.qgis_reader import assert_valid_and_styled, open_in_qgis

# The pictures are not maps, which rasterio would warn about.
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def pixels(path):
    with rasterio.open(path) as picture:
        return picture.read()[:3].astype(int)


def blue_share(picture):
    return (picture[2] - picture[0] > 60).mean()


def test_qgis_opens_a_moved_project_styled_and_steps_through_turns(run_folder, tmp_path):
    moved = shutil.copytree(run_folder, tmp_path / "déplacé ailleurs")
    opened = open_in_qgis(moved / "project.qgz", tmp_path, 1, 13, 24)
    assert_valid_and_styled(opened)
    assert all(layer["source"].startswith(str(moved)) for layer in opened["layers"])
    assert opened["title"].startswith("R&D (town): ")
    assert opened["groups"][:2] == ["Turn by turn", "The whole episode"]
    assert all(layer["timed"] for layer in opened["layers"] if layer["source"].endswith("_turns"))
    assert opened["frames"] == {str(n): {"turns": [n], "bands": [n]} for n in (1, 13, 24)}
    early, late = (pixels(tmp_path / f"frame_{n}.png") for n in (1, 13))
    assert np.std(early) > 5
    assert blue_share(late) > blue_share(early) + 0.005


def test_results_and_districts_open_styled_without_a_project(run_folder, town_file, tmp_path):
    for package in (run_folder / "results.gpkg", town_file):
        opened = open_in_qgis(package, tmp_path)
        assert_valid_and_styled(opened)
        layers = {layer["name"]: layer for layer in opened["layers"]}
        assert layers["streets"]["aliases"]["length_m"] == "Length (m)"
