from dataclasses import replace

import numpy as np
import pytest

from gisplan.sources.typed.works import read_works
from gisplan.workflows.planning.assess import assess
from gisplan.workflows.planning.invest import invest
from tests.export.reading import open_page
from tests.planning.planted import HOLLOW, planted_files, planted_town
from tests.towns import hex_at


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return planted_files(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def invested(planted):
    return invest(
        *planted, budget=7, storms=2, price="900EUR", workers=1, out=planted[0].parent / "invest"
    )


def test_invest_raises_the_weak_underpass_and_fills_the_shelter_gap(invested):
    town, works = planted_town(), read_works(invested.folder / "works.toml")
    underpass = town.streets.loc[town.streets["name"] == "Town Underpass", "hex"].iloc[0]
    assert [work.kind for work in works] == ["underpass", "shelter"]
    assert works[0].place == town.hexes["label"][underpass]
    assert invested.summary["unsaved_before"] > 1000
    assert invested.summary["unsaved_after"] == 0
    # With buses to spare, a shelter where most people live has room for everyone too.
    assert invested.summary["unsaved_where_most_people_live"] == 0


def test_assessing_with_those_works_finds_both_faults_gone(planted, invested, tmp_path):
    town, scenario = planted
    built = replace(scenario, works=invested.folder / "works.toml")
    after = assess(town, built, storms=1, workers=1, out=tmp_path / "after")
    assert after.layer("hexes")["people_flooded"][hex_at(planted_town(), *HOLLOW)] > 0
    assert after.summary["people"]["cut_off"]["max"] == 0
    assert after.summary["people"]["shelter_deficit"]["max"] == 0
    assert after.summary["people"]["unsaved"]["max"] == 0


def test_the_works_shares_add_up_to_the_people_saved(invested):
    summary, works = invested.summary, invested.layer("works")
    assert works["cost"].sum() == summary["spent"] <= summary["budget"]
    assert works["share"].sum() == pytest.approx(1, abs=0.01)
    assert np.isclose(
        works["saved"].sum(), summary["unsaved_before"] - summary["unsaved_after"], atol=0.3
    )


def test_works_that_move_no_water_are_credited_with_no_damage(invested):
    damage = invested.summary["damage"]
    assert (damage["damage_prevented"], damage["currency"], damage["benefit"]) == (0, "EUR", None)


def test_a_check_on_the_same_rain_is_not_called_unseen(invested):
    assert not invested.summary["checked_on_unseen_storms"]
    assert any(
        "only the terrain's error is new" in line for line in invested.summary["assumptions"]
    )


def test_the_report_maps_each_work(invested, page):
    open_page(page, invested.folder / "report.html")
    assert page.locator(".pin").count() == 2
    assert "Town Underpass" in page.inner_text(".actions")
    assert page.locator(".chart").count() == 2


def test_a_budget_that_buys_nothing_says_so_and_keeps_the_works_already_built(
    planted, invested, tmp_path
):
    built = replace(planted[1], works=invested.folder / "works.toml")
    out = tmp_path / "out"
    result = invest(planted[0], built, budget=0.5, storms=2, workers=1, out=out, lang="fr")
    assert read_works(out / "works.toml") == read_works(built.works)
    assert result.summary["works"] == []
    assert result.summary["unsaved_after"] == result.summary["unsaved_before"]
    assert "ne permet rien" in result.summary["headline"]


@pytest.mark.parametrize("budget", ["-1", "nan", "inf"])
def test_a_budget_must_be_a_sum_of_money(gisplan, planted, budget):
    outcome = gisplan("invest", planted[0], f"--budget={budget}")
    assert (outcome.code, "--budget" in outcome.err) == (2, True)
