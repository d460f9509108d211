"""The public Python API, as its page of the manual describes it."""

import inspect
import re
from dataclasses import fields

import pytest

import gisplan as api
from gisplan.workflows.building.inputs import BuildRequest
from gisplan.workflows.scenario import Scenario, StormRequest
from tests.conftest import ROOT
from tests.towns import write_town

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


def test_the_manual_lists_every_keyword():
    keywords = {
        field.name for kind in (BuildRequest, Scenario, StormRequest) for field in fields(kind)
    }
    for function in (api.build, api.run, api.assess):
        parameters = inspect.signature(function).parameters.values()
        keywords |= {p.name for p in parameters if p.kind == p.KEYWORD_ONLY}
    assert keywords - set(re.findall(r"`(\w+)`", PAGE)) == {"name"}


def test_a_script_builds_and_assesses_from_paths_given_as_text(tmp_path):
    files = write_town(tmp_path / "raw", terrain="bowl", fabric="urban_village")
    built = api.build("town", offline=True, **{flag: str(path) for flag, path in files.items()})
    assert built.layer("hexes")["population"].sum() == built.summary["people"]["board"] == 37 * 500

    study = api.assess("town", storm="120mm/2h", storms=2, workers=1, out="study")
    assert study.layer("streets")["closure_probability"].max() == 1
    assert (study.folder / "report.html").is_file()


def test_bad_input_raises_the_commands_message():
    with pytest.raises(api.GisplanError, match=r"There is no district at .*nowhere\.gpkg"):
        api.run("nowhere")
