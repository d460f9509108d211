"""The plugin and a district's project, in real QGIS. `analyst.py` does the work, once."""

import json
import os
import shlex
import sys
from zipfile import ZipFile

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

from gisplan.export.planning.plan.clock import duration
from gisplan.language.catalogue import catalogue
from gisplan.storage.atomic import PARTIAL
from gisplan.workflows.plugin import write_plugin
from tests.conftest import ROOT
from tests.export.gis.qgis_reader import run_in_qgis
from tests.towns import MAIN_X, lon_lat, rectangle, write_town

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

SHORE_Y = -620


def coast(x, y):
    """Land that rises from the sea, and faster towards the west."""
    return np.where(y < SHORE_Y, 0, 1 + 0.004 * (y - SHORE_Y) + 0.01 * np.maximum(-x - 200, 0))


def script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


def prepare(folder):
    xs, ys = range(MAIN_X - 600, 600, 120), range(-500, 600, 120)
    lines = [[(x, y) for x in xs] for y in ys] + [[(x, y) for y in ys] for x in xs]
    ways = [({"highway": "residential"}, line) for line in lines]
    ways.append(({"natural": "water"}, rectangle(-2000, SHORE_Y - 2000, 4000, 2000)))
    write_town(folder, rings=1, terrain=coast, fabric="urban_village", ways=ways, grid=False)
    write_plugin(folder / "plugin.zip")
    # QGIS is given a bare environment, so this brings back the one that the tests run in.
    ours = ("GISPLAN_", "NUMBA_", "PYTHONPATH")
    kept = [f"{name}={value}" for name, value in os.environ.items() if name.startswith(ours)]
    script(folder / "gisplan", f'exec env {shlex.join([*kept, sys.executable])} -m gisplan "$@"')
    script(folder / "echo", 'printf "%s\\n" "$@" >&2; exit 2')
    places = {
        "low": shapely.Point(lon_lat(60, -300)),
        "high": shapely.Point(lon_lat(60, 300)),
        "street": shapely.Point(lon_lat(MAIN_X, 160)),
        # It guards the west of the town, and leaves the east open to the sea.
        "dike": shapely.LineString([lon_lat(-700, -560), lon_lat(0, -560), lon_lat(0, 100)]),
        "area": shapely.Point(lon_lat(0, 0)).buffer(0.001),
    }
    (folder / "day.json").write_text(json.dumps({k: shape.wkt for k, shape in places.items()}))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("l'été à 100%")


@pytest.fixture(scope="module")
def seen(folder):
    prepare(folder)
    return run_in_qgis(ROOT / "tests" / "qgis_plugin" / "analyst.py", folder, folder)


def test_the_zip_installs_six_algorithms(seen):
    assert seen["algorithms"] == ["assess", "brief", "build", "invest", "run", "verify"]


def test_a_district_is_built_from_an_unsaved_scratch_layer_whose_name_stays_text(seen, folder):
    assert seen["built"]["shelter_places"] == 5000
    assert not list(folder.rglob("pwned"))


def test_a_missing_program_and_bad_input_get_our_own_messages(seen):
    assert "was not found" in seen["not_found"]
    assert "pipx install" in seen["not_found"]
    assert "Options > Processing" in seen["not_found"]
    assert "-x; $(touch pwned) 'é' has no column" in seen["bad_input"]
    assert "Traceback" not in seen["bad_input"]


def test_only_the_analysts_layers_are_editable_and_their_forms_refuse_bad_values(seen):
    forms = seen["forms"]
    assert forms["invalid"] == []
    candidates = [f"candidates_{shape}" for shape in ("lines", "points", "polygons")]
    assert forms["editable"] == [*candidates, "corrections", "defences", "sites"]
    assert forms["kinds"] == {"Dike": "dike", "Flood wall": "wall", "Embankment": "embankment"}
    assert forms["fabrics"]["Shops and offices"] == "commercial"
    assert forms["label"] == "Crest level (m)"
    assert forms["refused"] == [
        *(["capacity"], ["capacity"], ["kind"]),
        *(["crest_m", "height_m"], ["height_m"], ["flow_m3_s"]),
        *(["structure"], ["must_leave_share"], ["hex"]),
        ["cost", "capacity"],
    ]


def test_progress_is_shown_and_a_cancelled_job_leaves_nothing(seen, folder):
    assert any(step.startswith("Running storms: 1 of") for step in seen["steps"])
    assert not list(folder.glob("cancelled/*"))
    assert not list(folder.glob(f"{PARTIAL}*"))
    assert seen["before"]["runs"]["resumed"] > 0


def test_a_moved_shelter_and_a_drawn_dike_change_the_counts_once_saved(seen, folder):
    assert "not saved, in: Sites" in seen["unsaved"]
    assert seen["model"] == "ran"
    after = json.loads((folder / "after" / "summary.json").read_text("utf-8"))
    flooded = [each["people"]["flooded"]["mean"] for each in (seen["before"], after)]
    assert 0 < flooded[1] < 0.8 * flooded[0]
    usable = [
        pyogrio.read_dataframe(folder / name / "results.gpkg", "shelters")["usable"].tolist()
        for name in ("before", "after")
    ]
    assert usable == [[False], [True]]


def test_results_load_as_a_group_with_rasters_zones_and_the_plan(seen):
    assessed = [f"sea & town: flood assessment ({name})" for name in ("after", "before")]
    assert seen["groups"] == [*assessed, "sea & town"]
    assert not seen["results_editable"]
    depth, hazard = seen["rasters"]
    assert (depth.split(":")[0], hazard.split(":")[0]) == ("Peak depth (m)", "Hazard class")
    assert {"Evacuation zones", "Evacuation plan", depth} <= set(seen["shown"])
    assert seen["zones"] == len(seen["before"]["zones"]) > 0


def test_the_atlas_has_a_page_for_each_zone(seen, folder):
    zones = pyogrio.read_dataframe(folder / "after" / "results.gpkg", "zones").set_index("zone")
    assert list(seen["atlas"]) == sorted(zones.index) != []
    for zone, (title, text) in seen["atlas"].items():
        assert title == f"sea & town: zone {zone}"
        assert text.startswith(f"Zone {zone} (")
        assert "• S1, Hall [% 1 %" in text
        taken_min = zones["in_by_min"][zones.index <= zone].max() - zones["order_by_min"].min()
        assert f"{catalogue()(duration(taken_min))} to clear" in text
        listed = [line.split()[-1] for line in text.splitlines() if line.startswith("•")]
        assert sum(int(each.replace(",", "")) for each in listed) == zones["people"][zone]
        with rasterio.open(folder / f"page_{zone}.png") as page:
            red, _, blue = page.read()[:3, 100:700, 50:750].astype(int)
        assert (blue - red > 40).mean() > 0.02, "its map shows no water"


def test_a_rebuild_under_an_open_project_keeps_the_edits_and_takes_more(seen, folder):
    def layer(name):
        return pyogrio.read_dataframe(folder / "sea & town.gpkg", name)

    assert seen["groups_after_rebuild"] == 3
    assert (layer("streets")["structure"] == "underpass").any()
    assert layer("defences")["kind"].tolist() == ["dike", "pump"]
    assert layer("candidates_points")["cost"].tolist() == [1000]
    assert "After the rebuild" in layer("sites")["name"].tolist()


def test_values_reach_the_command_as_arguments(seen, folder):
    given = {name: said.splitlines() for name, said in seen["arguments"].items()}
    assert {"--dem=glo30", "--osm=a.pbf::crs=4326"} <= set(given["build"])
    [box] = (each[7:].split(",") for each in given["build"] if each.startswith("--bbox="))
    assert [*map(float, box)] == pytest.approx([0, 0, 1, 1], abs=1e-5)
    options = {"--no-maps", "--fail=A@5", "--fail=B", "--player=oracle", "--out=out"}
    assert set(given["run"][2:-2]) == options
    assert given["run"][:2] + given["run"][-2:] == ["run", "--json", "--", "-town"]
    options = {"--storm=90-140mm/3h", "--plan=plan", f"--seed={2**40}", "--out=out"}
    assert set(given["brief"][2:-2]) == options
    assert {"--budget=20", "--climate=12.5", f"--depth={folder}"} <= set(given["invest"])
    assert given["verify"][2:] == ["--observed=Area", "--within=Area", "--out=out", "--", "flood"]


def test_the_command_writes_the_zip_and_overwrites_only_its_own(gisplan, tmp_path):
    assert gisplan("qgis-plugin").code == gisplan("qgis-plugin").code == 0
    with ZipFile(tmp_path / "gisplan-qgis.zip") as archive:
        assert "$" not in archive.read("gisplan_processing/metadata.txt").decode()
    (tmp_path / "mine.zip").write_text("mine")
    assert "is not gisplan's plugin" in gisplan("qgis-plugin", "--out", "mine.zip").err
    assert "installs only a .zip" in gisplan("qgis-plugin", "--out", "plugin").err
