"""A breach that nobody foresees, in a small town behind a sea dike."""

from dataclasses import replace

import numpy as np
import pytest

from gisplan.district.store import save_district
from gisplan.evacuation.gathering import gather
from gisplan.impact.count import count
from gisplan.planning.storms.trials import Purpose, Trial
from gisplan.planning.stranded import usual_surprise
from gisplan.planning.study import run_trial
from gisplan.workflows.games.run import run_flood
from gisplan.workflows.planning.compare import compare
from gisplan.workflows.planning.studies import open_study
from gisplan.workflows.scenario import Scenario, StormRequest
from tests.water.defences.test_defences import SEA_DIKE, defended

BREAKS = Scenario(StormRequest(level="3.8", fail="Dike@03:00"), "01:00", rules="planning")


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    path = tmp_path_factory.mktemp("surprise") / "town.gpkg"
    save_district(defended(SEA_DIKE), path)
    return path


@pytest.fixture(scope="module")
def broken(town):
    return run_flood(town, BREAKS, maps=False, out=town.parent / "broken")


@pytest.fixture(scope="module")
def study(town):
    return open_study(town, BREAKS)


def test_each_home_is_ordered_out_after_the_last_failure_before_its_water(study):
    flood, network = study.flood(Trial(0)), study.network()
    impact, town = count(network.town, flood.readings), network.town
    # Every other home is reached before the breach, so that both kinds share each street.
    early = np.arange(len(town.hex)) % 2 == 0
    impact = replace(impact, flooded_min=np.where(early, 60, 130), cut_off_min=early + np.inf)
    surprise = usual_surprise(network, flood.readings, impact, flood.defences, 0)
    no_sites, to_safety_min = impact.site_flooded & False, np.zeros(network.region.roads.nodes)
    groups = gather(network.region, town.people, no_sites, to_safety_min, surprise.home_min)
    minutes = surprise.order_min(groups, np.full(len(network.measured), 20.0))
    homes = np.flatnonzero((groups.home_member >= 0) & (network.region.school < 0))
    told_min = minutes[groups.member_group[groups.home_member[homes]]]
    gain_min = network.measured[town.hex[homes]] * network.rules.station_gain_min
    assert told_min.tolist() == np.where(early[homes], 20, 140 - gain_min).tolist()


def test_run_and_assess_strand_the_same_people_and_a_notice_saves_more(broken, study):
    trial = Trial(0, purpose=Purpose.CHOOSE)
    late, warned = (run_trial(replace(study, notice=n), trial).stranded for n in (None, 0.0))
    assert broken.summary["people"]["left_behind"] == pytest.approx(late.unsaved, abs=2)
    assert warned.stopped < 0.5 < late.stopped
    assert warned.unsaved < late.unsaved
    assert any("nobody foresees" in line for line in broken.summary["assumptions"])


def test_the_page_says_when_the_dike_broke_and_when_the_orders_went_out(broken):
    html = (broken.folder / "index.html").read_text("utf-8")
    assert "Dike fails at minute 120 (03:00)." in html
    assert ">03:20<" in html.partition('id="orders"')[2]


def test_a_comparison_names_both_storms_and_what_became_of_the_dike(town, broken, tmp_path):
    holds = replace(BREAKS, storm=StormRequest(level="3.2"))
    run_flood(town, holds, maps=False, out=tmp_path / "whole")
    summary = compare(tmp_path / "whole", broken.folder, out=tmp_path / "out").summary
    assert "Dike holds in whole, and fails in broken." in summary["findings"]
    assert "In whole: No rain, with open water up to 3.2" in summary["assumptions"][0]
