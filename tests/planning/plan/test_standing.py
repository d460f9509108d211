"""A brief with a plan: a town whose west floods, with one shelter on each side of its middle."""

from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest
from pandas import read_csv

from gisplan.errors import InputError
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.brief.instructions import instruction, with_changes
from gisplan.export.planning.brief.page import write_brief
from gisplan.export.planning.plan.itineraries import plan_table
from gisplan.export.planning.plan.orders import PLAN_FILE, write_standing
from gisplan.language.catalogue import catalogue
from gisplan.planning.assessment import assess_study
from gisplan.planning.forecast import plan_forecast
from gisplan.workflows.planning.brief import read_plan
from tests.planning.planted import mapped_study, run_here, water_on
from tests.towns import shared_town

WORDS = catalogue("en")
SHEET = ["zone", "meeting_number", "meeting_lon", "meeting_lat", "mode", "people", "to_friends"]
LOW, NEAR, FAR, HOSPITAL, HOME = range(5)


@cache
def town(places=9000):
    sites = (
        ("shelter", "Low", 900, -800, 40),
        ("shelter", "Near", places, 300, 40),
        ("shelter", "Far", places, 800, 40),
        ("hospital", "", 30, -560, 160),
        ("care_home", "Hill Home", 20, 600, -520),
    )
    return shared_town(fabric="old_town", sites=sites)


def west(share):
    return town().streets.geometry.bounds["minx"].rank(pct=True).to_numpy() < share


def doors(*sites):
    return np.isin(np.arange(len(town().streets)), town().sites["street"][list(sites)])


def study_of(streets, at_once=False, places=9000):
    """Those streets flood from the third hour to the fifth, and those `at_once` from the start."""
    rising_m = np.concatenate([np.zeros(18), np.linspace(0, 0.6, 12), np.zeros(2)])
    depth_m = water_on(town(places), streets, rising_m)
    depth_m[:-2] += 0.6 * at_once
    return replace(mapped_study(town(places), depth_m), notice=0)


@cache
def assessed(places=9000):
    study = study_of(west(0.4), places=places)
    return assess_study(study, 1, 0, run_here(study))


def tonight(folder, study, places=9000):
    """The forecast, its rows of the plan, and the sheets' rows."""
    write_standing(folder, assessed(places))
    forecast = plan_forecast(study, run_here(study), read_plan(folder, study.network().town))
    rows = with_changes(forecast, plan_table(Tables(forecast.assessment), WORDS))
    return forecast, rows, plan_table(Tables(assessed(places)), WORDS)


def told(forecast, rows):
    return instruction(forecast, Tables(forecast.assessment), rows, WORDS)


def same(rows, sheets, *more):
    ours, theirs = (sorted(each[[*SHEET, *more]].to_numpy().tolist()) for each in (rows, sheets))
    return ours == theirs != []


def test_a_milder_flood_keeps_every_sheet_its_hospital_and_its_ban_on_a_shelter(tmp_path):
    forecast, rows, sheets = tonight(tmp_path, study_of(west(0.4) & ~doors(LOW, HOSPITAL)))
    assert same(rows, sheets, "shelter", "route")
    assert set(rows["change"]) == {"none"}
    assert forecast.assessment.plan.usable.tolist() == [False, True, True]
    assert HOSPITAL in forecast.assessment.plan.groups.site


def test_those_outside_the_plan_get_one_more_zone_and_later_numbers(tmp_path):
    forecast, rows, sheets = tonight(tmp_path, study_of(west(0.5)))
    assert same(rows[rows["change"] == "none"], sheets, "shelter", "route")
    old = rows.set_index(["meeting_lon", "meeting_lat"]).index.isin(
        sheets.set_index(["meeting_lon", "meeting_lat"]).index
    )
    assert (rows["meeting_number"][~old] > sheets["meeting_number"].max()).all()
    must_leave = forecast.assessment.storms["must_leave"].max()
    assert (rows["people"] + rows["to_friends"]).sum() >= must_leave - 1
    found = write_brief(tmp_path, forecast, WORDS, on_clock=False)
    assert "outside the plan" in found["advice"]["zones"][sheets["zone"].nunique()]
    assert f"from {sheets['meeting_number'].max() + 1}," in found["advice"]["sheets"][-1]
    stored = read_csv(tmp_path / "tables" / "plan.csv", encoding="utf-8-sig")
    assert stored["meeting_number"].tolist() == rows["meeting_number"].tolist()


def test_a_shelter_that_floods_is_replaced_and_the_alert_says_so(tmp_path):
    forecast, rows, sheets = tonight(tmp_path, study_of(west(0.4) | doors(NEAR)))
    moved = rows[rows["change"] == "shelter"]
    assert set(moved["shelter"]) == {"Far"}
    assert set(moved["meeting_number"]) == set(
        sheets["meeting_number"][sheets["shelter"] == "Near"]
    )
    assert "Near" not in set(rows["shelter"])
    assert "shelter can flood. Go instead to S3, Far" in told(forecast, moved)


def test_a_way_that_floods_too_soon_is_replaced_and_the_alert_says_so(tmp_path):
    plan = assessed().plan
    used = plan.travellers(len(town().streets), *set(plan.parties.mode))
    busiest = np.arange(len(used)) == (used * (~west(0.55) & west(0.62))).argmax()
    forecast, rows, sheets = tonight(tmp_path, study_of(west(0.4), at_once=busiest))
    assert same(rows[rows["change"] != "added"], sheets, "shelter")
    diverted, routes = rows[rows["change"] == "way"], forecast.assessment.plan.parties.routes
    assert (diverted["people"] + diverted["to_friends"]).sum() == used[busiest].sum()
    assert not any(busiest[routes.streets_of(party)].any() for party in diverted["party"])
    assert "floods too soon. On foot: go " in told(forecast, diverted)


def test_an_alert_sends_nobody_to_a_full_shelter_and_lets_upper_floors_stay(tmp_path):
    forecast, rows, _ = tonight(tmp_path, study_of(west(0.4), places=40), places=40)
    first, last = (rows[rows["zone"] == zone] for zone in "AB")
    lacking = first["people"][first["shelter"] == ""].sum()
    assert f"is confirmed for {WORDS.number(lacking)} people" in told(forecast, first)
    assert "No shelter place is confirmed for this zone" in told(forecast, last)
    assert WORDS("sheet.no_ride") in told(forecast, last)
    assert "Near" not in told(forecast, first) + told(forecast, last)
    assert last["without_upper_floor_from"].any()
    assert "Others need not leave" in told(forecast, last)


def test_the_brief_warns_of_lost_access_and_gives_each_road_a_position(tmp_path):
    kerbs = np.isin(np.arange(len(town().streets)), assessed().network.kerb[[FAR, HOME]])
    ends = town().streets[["u", "v"]].to_numpy()
    around = np.isin(ends, ends[kerbs]).any(axis=1) & ~kerbs & ~doors(FAR, HOME)
    study = study_of(west(0.4) | doors(NEAR) | around)
    found = write_brief(tmp_path, plan_forecast(study, run_here(study)), WORDS, on_clock=False)
    advice = found["advice"]
    assert any("Hill Home" in line and "lose road access" in line for line in advice["sites"])
    assert any("Open S3" in line and "cut its roads" in line for line in advice["shelters"])
    for block in found["road_blocks"]:
        assert any(f"{block['lat']:.5f}, {block['lon']:.5f}" in line for line in advice["roads"])
    alert = ElementTree.parse(tmp_path / found["alerts"][0]).findtext("{*}info/{*}instruction")
    assert "S3, Far" in alert
    assert "sheet" not in alert


def test_a_zone_that_the_fleet_cannot_clear_gets_no_time_and_no_promise_of_a_bus(tmp_path):
    study = study_of(west(0.4))
    fleet = study.rules.evacuation.fleet.model_copy(update={"buses": 1})
    evacuation = study.rules.evacuation.model_copy(update={"fleet": fleet})
    study = replace(study, rules=study.rules.model_copy(update={"evacuation": evacuation}))
    forecast, rows, _ = tonight(tmp_path, study)
    found = write_brief(tmp_path, forecast, WORDS, on_clock=True)
    left = [row for row, zone in enumerate(found["zones"]) if zone["people_unfetched"]]
    assert left
    for row in left:
        assert found["zones"][row]["in_by_min"] is None
        assert "Not all can be out before the water" in found["advice"]["zones"][row]
    assert any("cannot be cleared" in line for line in found["findings"])
    assert "of notice" in " ".join(found["advice"]["transport"])
    assert WORDS("sheet.fear.few_buses") in told(forecast, rows)


def test_a_plan_for_other_shelters_or_a_damaged_one_is_refused(tmp_path):
    write_standing(tmp_path, assessed())
    with pytest.raises(InputError, match="other streets, homes or sites"):
        read_plan(tmp_path, assessed(40).network.town)
    (tmp_path / PLAN_FILE).write_bytes((tmp_path / PLAN_FILE).read_bytes()[:900])
    with pytest.raises(InputError, match="is damaged"):
        read_plan(tmp_path, assessed().network.town)
