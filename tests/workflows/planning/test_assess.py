import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from geopandas import GeoDataFrame
from pandas import DataFrame, read_csv

from gisplan.district.store import save_district
from gisplan.planning.plan.activation import find_activation
from gisplan.planning.plan.zones import Trigger, Zone
from gisplan.sources.typed.rulesets import read_rules
from gisplan.workflows.games.run import run_flood
from gisplan.workflows.planning.assess import assess
from gisplan.workflows.planning.brief import brief
from gisplan.workflows.planning.studies import open_study, planning_rules
from gisplan.workflows.scenario import Scenario, StormRequest
from tests.export.gis.qgis_reader import assert_valid_and_styled, open_in_qgis
from tests.planning.planted import HOLLOW, STORM, planted_files, planted_town
from tests.towns import hex_at, lon_lat, shared_town


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return planted_files(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def assessed(planted):
    return assess(*planted, storms=2, workers=1, out=planted[0].parent / "assess")


def write_zone(path, radius_deg):
    path.parent.mkdir(parents=True, exist_ok=True)
    zone = shapely.Point(lon_lat(*HOLLOW)).buffer(radius_deg)
    GeoDataFrame({"depth_m": [1.0]}, geometry=[zone], crs=4326).to_file(path)


def test_page_one_names_the_weak_underpass_and_the_shelter_gap(assessed):
    summary, hexes = assessed.summary, planted_town().hexes
    assert "Town Underpass" in summary["actions"]["streets"]
    assert summary["streets_closed"][0]["name"] == "Town Underpass"
    assert "North Clinic" in summary["actions"]["sites"]
    hollow = hexes.iloc[hex_at(planted_town(), *HOLLOW)]
    assert hollow["quarter"] in summary["actions"]["shelters"]
    assert hollow["label"] in [gap["label"] for gap in summary["shelter_gaps"]]


def test_no_note_on_the_games_hexes_is_among_the_assumptions(assessed):
    assert not any("threatened" in line for line in assessed.summary["assumptions"])


def test_the_layers_agree_with_the_summary(assessed):
    hexes, streets = assessed.layer("hexes"), assessed.layer("streets")
    for name in ("flooded", "cut_off"):
        mean = assessed.summary["people"][name]["mean"]
        assert hexes[f"people_{name}"].sum() == pytest.approx(mean, abs=2)
    assert (hexes["people_flooded"] + hexes["people_cut_off"] <= hexes["people"] + 0.2).all()
    assert (hexes["latest_order_min"].notna() == (hexes["people_must_leave"] > 0)).all()
    assert set(hexes["cut_off_probability"]) == {0, 1}
    assert (streets["first_close_min"].notna() == (streets["closure_probability"] > 0)).all()
    assert assessed.layer("plan")["people"].sum() == sum(
        assessed.summary["plan"][name] for name in ("placed", "without_place")
    )


def test_a_chance_per_year_comes_only_from_a_range_of_design_storms(assessed, planted, tmp_path):
    assert assessed.layer("streets")["closure_per_year"].isna().all()
    design = replace(planted[1], storm=StormRequest(climate=5))
    result = assess(planted[0], design, storms=10, workers=1, out=tmp_path / "out")
    streets = result.layer("streets")
    for page in ("report.html", "papers/mayor.html"):
        assert "Rain +5 %: another climate" in (result.folder / page).read_text("utf-8")
    underpass = streets[streets["name"] == "Town Underpass"].iloc[0]
    assert 0 < underpass["closure_per_year"] < underpass["closure_probability"] < 1


def test_the_activation_lies_below_the_storm_that_does_harm(assessed):
    found = assessed.summary["activation"]
    assert 0 < found["threshold_mm"] <= found["harmless_mm"] < found["harmful_mm"] <= 35.01


def test_the_plan_is_active_by_the_time_that_zone_a_is_ordered_out():
    storms = DataFrame({"wettest_hour_mm": [13, 24, 30], "affected": [0, 40, 900]})
    first = Zone("A", np.array([0]), 40, Trigger(13, 1, None), -60, 45, 0, 0, 0)
    assert find_activation(storms, 100).threshold_mm == 24
    assert find_activation(storms, 100, [first]).threshold_mm == 13


@pytest.mark.parametrize(("rules", "sirens"), [("planning", False), ("exercise", True)])
def test_sirens_follow_the_rules_share_and_no_station_is_made_up(tmp_path, rules, sirens):
    save_district(shared_town(), tmp_path / "town.gpkg")
    network = open_study(tmp_path / "town.gpkg", Scenario(rules=rules)).network()
    assert (network.district.sites["kind"] == "station").any()
    assert not network.measured.any()
    assert network.region.sirens.any() == sirens


def test_a_flood_that_needs_no_rain_has_no_rain_threshold(planted, tmp_path):
    lon, lat = lon_lat(*HOLLOW)
    rising = f"lon,lat,minutes,flow_m3_s\n{lon},{lat},0,10\n{lon},{lat},240,40\n"
    (tmp_path / "main.csv").write_text(rising, encoding="utf-8")
    storm = StormRequest("20mm/1h", inflow=tmp_path / "main.csv")
    burst = replace(planted[1], storm=storm)
    result = assess(planted[0], burst, storms=1, workers=1, out=tmp_path / "out")
    assert result.summary["activation"]["threshold_mm"] == 0
    assert "with no rain at all" in result.summary["actions"]["activate"]
    assert result.layer("hexes")["order_from_mm_h"][hex_at(planted_town(), *HOLLOW)] == 0


def test_run_reads_the_plan_and_fills_the_shelter_as_planned(gisplan, planted, assessed):
    orders = assessed.folder / "orders.txt"
    options = "--storm", STORM, "--start=03:00", "--no-maps", "--json"
    rules = assessed.folder / "rules.toml"
    assert read_rules(rules) == planning_rules(planted[1].rules)
    game = gisplan("run", planted[0], *options, "--orders", orders, "--out=run")
    assert game.code == 2
    assert f"--rules {rules} --orders {orders}" in game.err
    outcome = gisplan(
        "run", planted[0], *options, "--rules", rules, "--orders", orders, "--out=run"
    )
    assert outcome.code == 0, outcome.err
    occupants = GeoDataFrame.from_file("run/results.gpkg", layer="shelters")["occupants"]
    assert occupants.sum() == assessed.summary["plan"]["placed"] == 60
    replayed = json.loads(outcome.out)
    assert (replayed["player"], replayed["refused_orders"]) == ("human", [])
    sheltered = assessed.summary["plan"]["check"]["sheltered"]
    people = replayed["people"]
    assert people["saved"] == pytest.approx(sheltered, rel=0.05)
    hexes = GeoDataFrame.from_file("run/results.gpkg", layer="hexes").sum(numeric_only=True)
    assert hexes["sheltered"] == people["saved"] + people["needless"]
    assert hexes["threatened_people"] - hexes["saved"] == people["left_behind"]
    upstairs = people["flooded"] + people["cut_off"] - people["threatened"]
    assert upstairs - people["needless"] <= hexes["upstairs"] <= upstairs


def test_a_brief_takes_the_rules_of_its_plan(planted, assessed):
    scenario, out = replace(planted[1], rules=None), assessed.folder.parent / "brief"
    found = brief(planted[0], scenario, plan=assessed.folder, workers=1, out=out).summary
    assert found["fleet"]["bus"]["on_hand"] == 200


def test_a_run_with_no_orders_leaves_behind_those_whom_the_same_storm_strands(planted, assessed):
    run = run_flood(*planted, maps=False, out=assessed.folder.parent / "run")
    storm = read_csv(assessed.folder / "tables" / "storms.csv").iloc[0]
    assert run.summary["player"] == "forecast"
    assert run.summary["people"]["left_behind"] == pytest.approx(storm["unsaved"], abs=2)
    assert run.layer("hexes")["upstairs"].sum() == pytest.approx(storm["upstairs"], abs=2)


def test_qgis_opens_the_project_styled(assessed, tmp_path):
    assert_valid_and_styled(open_in_qgis(assessed.folder / "project.qgz", tmp_path))


def test_flood_maps_count_once_each_and_give_no_times(gisplan, planted, tmp_path):
    write_zone(tmp_path / "maps" / "10y" / "zone.geojson", 0.001)
    write_zone(tmp_path / "maps" / "100y" / "zone.geojson", 0.003)
    outcome = gisplan("assess", planted[0], "--depth=maps", "--workers=1", "--out=out", "--json")
    summary = json.loads(outcome.out)
    assert (summary["storms"], summary["timed"], summary["activation"]) == (2, False, None)
    layers = {
        name: GeoDataFrame.from_file("out/results.gpkg", layer=name)
        for name in ("hexes", "streets", "plan")
    }
    assert set(layers["streets"]["closure_probability"].dropna()) == {0, 0.5, 1}
    assert layers["streets"]["first_close_min"].isna().all()
    assert layers["hexes"]["latest_order_min"].isna().all()
    assert layers["plan"]["leave_by_min"].isna().all()
    with rasterio.open("out/peak_depth.tif") as peak:
        wet_m2 = (peak.read(1) > 0).sum() * peak.res[0] ** 2
    larger = GeoDataFrame.from_file("maps/100y/zone.geojson").to_crs(peak.crs)
    assert wet_m2 == pytest.approx(larger.area.sum(), rel=0.2)
    assert not any("River and coastal" in line for line in summary["assumptions"])


def test_rain_that_floods_nothing_makes_an_empty_plan_and_page_one_names_the_river(gisplan):
    plain = shapely.Point(lon_lat(*HOLLOW)).buffer(0.003)
    rivers = GeoDataFrame({"depth_100y_m": [2.5]}, geometry=[plain], crs=4326)
    save_district(replace(planted_town(), rivers=rivers), Path("town.gpkg"))
    outcome = gisplan(
        "assess", "town.gpkg", "--storm=1mm/2h", "--storms=1", "--workers=1", "--out=out"
    )
    assert outcome.code == 0
    assert "Nobody is in water" in outcome.out
    assert GeoDataFrame.from_file("out/results.gpkg", layer="plan").empty
    for page in ("report.html", "papers/mayor.html"):
        assert "This plan leaves out the river" in Path("out", page).read_text("utf-8")


@pytest.mark.parametrize(
    "options",
    [
        ("--storms=0",),
        ("--storms=1000000",),
        ("--workers=0",),
        ("--notice=soon",),
        ("--notice=90d",),
        ("--workers=2", "--scheduler=tcp://127.0.0.1:1"),
    ],
)
def test_impossible_options_are_refused_by_name(gisplan, planted, tmp_path, options):
    outcome = gisplan("assess", planted[0], *options, "--out=out")
    assert (outcome.code, options[0].split("=")[0] in outcome.err) == (2, True)
    assert not (tmp_path / "out").exists()
