"""The public Python API, as its page of the manual describes it."""

import inspect
import logging
import re
import subprocess
import sys

import pandas as pd
import pytest
from geopandas import GeoDataFrame
from shapely import Point

import gisplan as api
from gisplan.workflows.jobs import JOBS
from tests.conftest import ROOT
from tests.towns import lon_lat, write_town

PAGE = (ROOT / "docs" / "python.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_manuals_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], names)
    assert names["streets"].crs.to_epsg() == 4326
    assert (names["closed"]["peak_depth_m"] >= 0.3).all()
    assert len(names["closed"]) > 0


@pytest.mark.parametrize("name", JOBS)
def test_a_function_takes_and_describes_every_option_of_its_command(gisplan, name):
    function, usage = getattr(api, name), gisplan(name, "--help").out.partition("Options:")[2]
    flags = set(re.findall(r"^  --(?:no-)?([\w-]+)", usage, re.M)) - {"json"}
    keywords = set(inspect.signature(function).parameters)
    assert {flag.replace("-", "_") for flag in flags} <= keywords
    assert set(re.findall(r"^(\w+) : .*\n    \S", function.__doc__, re.M)) == keywords
    assert f"`{name}(" in PAGE


def test_a_script_works_from_text_paths_tables_and_earlier_results(tmp_path, caplog, capsys):
    caplog.set_level(logging.INFO, "gisplan")
    files = write_town(tmp_path / "raw", rings=2, terrain="bowl", fabric="urban_village")
    files = {flag: str(path) for flag, path in files.items()}
    files["population"] = pd.read_csv(files["population"])
    hall = {"fid": ["a"], "kind": ["shelter"], "name": ["Hall"], "capacity": [321]}
    sites = GeoDataFrame(hall, geometry=[Point(lon_lat(500, 300))], crs=4326).to_crs(3857)
    built = api.build("town", offline=True, sites=sites, place=None, **files)
    assert built.layer("hexes")["population"].sum() == built.summary["people"]["board"] == 19 * 500
    assert built.summary["shelter_places"] == 321

    flood = api.water(built, storm="120mm/2h", hours=2)
    everywhere = built.layer("hexes").geometry
    score = api.verify(flood, everywhere, within=everywhere).summary
    assert 0 < score["hit_rate"] < 1
    assert score["false_alarm_ratio"] == 0
    assert {"Building the district", f"Wrote {flood.folder}"} <= set(caplog.messages)
    assert capsys.readouterr() == ("", "")


def test_a_table_that_cannot_be_used_is_named_by_its_keyword(tmp_path):
    files = write_town(tmp_path / "raw", rings=1)
    sites = GeoDataFrame({"kind": ["castle"]}, geometry=[Point(lon_lat(0, 0))])
    with pytest.raises(api.GisplanError, match=r"^sites has no CRS"):
        api.build("town", offline=True, sites=sites, **files)
    with pytest.raises(api.GisplanError, match=r"^sites\.gpkg.*not a kind of site"):
        api.build("town", offline=True, sites=sites.set_crs(4326), **files)


def test_a_misspelt_keyword_or_a_number_out_of_range_is_refused():
    with pytest.raises(TypeError, match="storn"):
        api.assess(storn="5y")
    with pytest.raises(api.GisplanError, match="seed is -1"):
        api.run(seed=-1)


def test_bad_input_raises_the_commands_message():
    with pytest.raises(api.GisplanError, match=r"There is no district at .*nowhere\.gpkg"):
        api.run("nowhere")


@pytest.mark.parametrize("first", ["import gisplan.water.solver", "gisplan.water"])
def test_water_is_both_a_function_and_a_package_whichever_is_used_first(first):
    script = f"""
import inspect, gisplan
{first}
import gisplan.water.solver.reference as reference
assert gisplan.water.solver.reference is reference
assert "hours" in inspect.signature(gisplan.water).parameters
try:
    gisplan.water("no-such-town")
except gisplan.GisplanError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "There is no district" in done.stdout, done.stderr
