import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from geopandas import read_file
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.rules.works import Work
from gisplan.sources.typed.works import format_works
from gisplan.workflows.games.run import run_flood
from gisplan.workflows.planning.assess import assess
from gisplan.workflows.planning.compare import compare, read_side
from gisplan.workflows.scenario import StormRequest
from tests.export.reading import open_page
from tests.planning.planted import planted_files, planted_town
from tests.towns import hex_at

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    town, scenario = planted_files(folder)
    assess(town, scenario, storms=2, workers=1, out=folder / "heavy")
    light = replace(scenario, storm=StormRequest("45mm/2h"))
    assess(town, light, storms=2, workers=1, out=folder / "light")
    for name, each in (("flood", scenario), ("shower", light)):
        run_flood(town, each, player="none", maps=False, out=folder / name)
    shutil.copytree(folder / "heavy", folder / "damaged")
    return folder


def test_two_assessments_are_mapped_as_the_second_less_the_first(results, tmp_path, page):
    result = compare(results / "heavy", results / "light", out=tmp_path / "out")
    change = result.summary["people"]["cut_off"]["change"]
    assert change < -1000
    assert result.layer("hexes")["cut_off_change"].sum() == pytest.approx(change, abs=2)
    open_page(page, result.folder / "report.html")
    assert "fewer people" in page.inner_text("h1")
    assert "different storms" in page.inner_text(".notice")
    assert page.locator(".still .ramp").count() == 2


def test_the_same_rain_in_less_time_or_at_another_hour_is_flagged(results, tmp_path):
    town, scenario = planted_files(tmp_path)
    short = replace(scenario, storm=StormRequest("70mm/1h"), start="04:00")
    assess(town, short, storms=2, workers=1, out=tmp_path / "short")
    notes = compare(results / "heavy", tmp_path / "short", out=tmp_path / "out").summary[
        "assumptions"
    ]
    assert "different storms" in notes[0]
    assert "another hour" in notes[1]


def test_a_work_that_keeps_nobody_dry_shows_in_who_is_stranded(results, tmp_path):
    town, scenario = planted_files(tmp_path)
    label = planted_town().hexes["label"][hex_at(planted_town(), 0, -500)]
    works = tmp_path / "works.toml"
    works.write_text(format_works((Work(kind="shelter", place=label),)), encoding="utf-8")
    assess(town, replace(scenario, works=works), storms=2, workers=1, out=tmp_path / "built")
    summary = compare(results / "heavy", tmp_path / "built", out=tmp_path / "out").summary
    assert summary["people"]["flooded"]["change"] == 0
    assert f"{summary['table'][6][3][1:]} fewer people are stranded" in summary["headline"]
    assert f"New shelter ({label})" in summary["findings"][-1]
    mapped = read_file(tmp_path / "out" / "results.gpkg", layer="hexes")["unsaved_change"].sum()
    assert mapped == pytest.approx(summary["people"]["unsaved"]["change"], rel=0.02)
    assert not any("different storms" in line for line in summary["assumptions"])


def test_two_runs_are_compared_on_who_got_out(gisplan, results):
    outcome = gisplan("compare", results / "flood", results / "shower", "--json")
    summary = json.loads(outcome.out)
    assert summary["people"]["left_behind"]["change"] < -1000
    assert summary["screening"] == (not planted_town().terrain.fine)
    assert summary["assumptions"][0].startswith("Their storms differ. In flood: 70 mm")
    assert "In shower: 45 mm" in summary["assumptions"][0]
    assert "fewer threatened people" in summary["headline"]


def test_a_result_does_not_differ_from_itself(gisplan, results):
    outcome = gisplan("compare", results / "heavy", results / "heavy", "--lang=fr")
    assert (outcome.code, "Autant de personnes" in outcome.out) == (0, True)


@pytest.mark.parametrize(
    ("second", "cause"), [("flood", "same kind"), ("nowhere", "no summary.json")]
)
def test_what_cannot_be_compared_is_refused(gisplan, results, second, cause):
    outcome = gisplan("compare", results / "heavy", results / second)
    assert (outcome.code, cause in outcome.err) == (2, True)


def test_the_output_never_replaces_a_result_being_compared(results):
    with pytest.raises(InputError, match="would replace"):
        compare(results / "heavy", results / "light", out=results / "light")


@given(st.sampled_from(["format", "command", "people", "assumptions", "storms_key"]), JSON)
def test_a_damaged_summary_raises_only_our_error(results, key, value):
    summary = json.loads((results / "heavy" / "summary.json").read_text("utf-8"))
    (results / "damaged" / "summary.json").write_text(json.dumps(summary | {key: value}), "utf-8")
    try:
        side = read_side(results / "damaged")
    except InputError:
        return
    assert side.kind == "assess"


def test_another_climate_is_named_and_not_taken_for_a_mistake(results, tmp_path):
    shutil.copytree(results / "heavy", tmp_path / "future")
    summary = json.loads((tmp_path / "future" / "summary.json").read_text("utf-8"))
    summary |= {"climate_percent": 20, "storms_key": "wetter"}
    (tmp_path / "future" / "summary.json").write_text(json.dumps(summary), "utf-8")
    said = compare(results / "heavy", tmp_path / "future", out=tmp_path / "out").summary
    assert "In future, every storm has its rain changed by +20 %" in said["findings"][0]
    assert not any("different storms" in line for line in said["assumptions"])


def test_a_count_that_goes_against_the_headline_is_said_first(results, tmp_path):
    """As behind a low wall, which keeps some dry and holds the water on the rest."""
    shutil.copytree(results / "heavy", tmp_path / "walled")
    summary = json.loads((tmp_path / "walled" / "summary.json").read_text("utf-8"))
    summary["people"]["cut_off"]["mean"] -= 200
    summary["people"]["unsaved"]["mean"] += 45
    summary["damage"]["floor_m2"]["mean"] = 8_123_456
    (tmp_path / "walled" / "summary.json").write_text(json.dumps(summary), "utf-8")
    said = compare(results / "heavy", tmp_path / "walled", out=tmp_path / "out").summary
    assert "200 fewer people are in water" in said["headline"]
    assert "45 more people are stranded" in said["findings"][0]
    assert said["findings"][1].endswith("8,120,000 in walled.")


@pytest.mark.parametrize(("changes_m2", "split"), [([-900, 500], True), ([-900, -500], False)])
def test_a_change_whose_sign_depends_on_the_storms_is_said_to(results, tmp_path, changes_m2, split):
    table = shutil.copytree(results / "heavy", tmp_path / "walled") / "tables" / "storms.csv"
    storms = pd.read_csv(table)
    storms.assign(damage_floor_m2=storms["damage_floor_m2"] + changes_m2).to_csv(table)
    said = compare(results / "heavy", tmp_path / "walled", out=tmp_path / "out").summary
    assert ("m²: lower in 1 of the storms and higher in 1." in str(said["findings"])) == split
