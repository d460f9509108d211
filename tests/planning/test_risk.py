from dataclasses import replace

import numpy as np
import pytest
from geopandas import GeoDataFrame

from gisplan.export.planning.money import uncounted, unknown_floor_m2
from gisplan.planning.risk import Years, exceedance_rates
from gisplan.planning.storms import trials
from gisplan.planning.storms.trials import Family, Purpose, Shape, Trial, durations_min
from gisplan.planning.study import run_trial
from gisplan.workflows.planning.assess import assess
from gisplan.workflows.scenario import StormRequest
from tests.planning.planted import mapped_study, planning_rules, planted_files, planted_town


def flooded_by(depths_m, timed=True):
    town = planted_town()
    return mapped_study(town, np.outer(depths_m, np.ones(len(town.streets))), timed=timed)


def test_the_yearly_loss_is_the_area_under_the_curve():
    """A loss of ln(T / 10) has the area 1/10 - 1/1000, if it grows no more past 1000 years."""
    periods_y = np.array([100, 10, 1000, 50])
    assert Years.given(1 / periods_y).per_year(np.log(periods_y / 10)).value == pytest.approx(0.099)


def test_maps_bound_the_floods_between_them():
    found = Years.given(np.array([0.1, 0.01])).per_year([0, 1000])
    assert (found.low, found.value, found.high) == pytest.approx((10, 90 / np.log(10), 100))


def test_design_storms_give_the_mean_of_each_years_worst():
    """The worst of a year's storms follows Gumbel's law, so ln(T) has the mean 0.5772."""
    study = replace(flooded_by([0, 0]), family=Family((1, 1000)))
    drawn = trials.draw(study.family, study.rules.planning, 200, 1, Purpose.CHOOSE)
    drawn += trials.frequent(study.family)
    found = Years.of(study, drawn).per_year(10 - np.log(exceedance_rates(study, drawn)))
    assert found.low < found.value < found.high
    assert found.value == pytest.approx(10.5772, abs=0.05)


def test_a_share_of_a_storm_is_dated_on_the_rainfall_curve():
    study = flooded_by([0, 0])
    share = 1 - study.rules.storm.idf.growth
    assert exceedance_rates(study, [Trial(Shape(1), rain_share=share)]) == pytest.approx(10)


def test_storms_last_longer_where_water_comes_from_afar_or_cannot_leave():
    town, rules = planted_town(), planning_rules()
    assert durations_min(town, rules)[1] <= 240
    upstream = town.catchments.reindex([0]).assign(lag_min=200.0)
    assert durations_min(replace(town, catchments=upstream), rules) == (60, 720)
    diked = town.defences.reindex([0]).assign(kind="dike")
    assert durations_min(replace(town, defences=diked), rules) == (60, 1440)


@pytest.mark.parametrize(
    ("depths_m", "unsafe", "dying"),
    [([0, 1, 1], 0, 0.00286), ([0, 3, 3], 1, 0.0984), ([*np.linspace(0, 3, 50)], 1, 0.00903)],
)
def test_deep_water_that_rises_fast_is_the_deadliest(depths_m, unsafe, dying):
    study = flooded_by(depths_m)
    outcome, people = run_trial(study, Trial(0)), study.network().town.people
    wet = people[outcome.flooded].sum()
    assert people[outcome.danger.unsafe].sum() == pytest.approx(unsafe * wet)
    assert outcome.danger.lives_high == pytest.approx(dying * wet, rel=0.01)
    assert 0 < outcome.danger.lives_low < outcome.danger.lives_high / 5


def test_a_folder_of_maps_named_by_return_period_gives_damage_per_year(tmp_path):
    town, scenario = planted_files(tmp_path)
    (tmp_path / "maps").mkdir()
    hexes = planted_town().hexes
    everywhere = GeoDataFrame(geometry=[hexes.union_all().buffer(0.01)], crs=4326)
    for years, depth_m in ((100, 1.3), (10, 0.1)):
        everywhere.assign(depth_m=depth_m).to_file(tmp_path / "maps" / f"RP{years}.geojson")
    hexes.head(3)[["geometry"]].assign(name="Ward").to_file(tmp_path / "wards.geojson")
    scenario = replace(scenario, storm=StormRequest(depth=tmp_path / "maps"))
    given = {"price": "1000EUR", "areas": tmp_path / "wards.geojson"}
    result = assess(town, scenario, workers=1, out=tmp_path / "out", **given)
    damage, areas = result.summary["damage"], result.layer("areas")
    expected_m2 = damage["floor_m2"]["max"] * 0.09 / np.log(10)
    assert damage["floor_m2_per_year"] == pytest.approx(expected_m2, rel=1e-3) != 0
    assert damage["per_year"] == pytest.approx(540 * expected_m2, rel=1e-3)
    assert set(areas["name"]) == {"Ward", "Outside your areas"}
    assert areas["cost"].sum() == pytest.approx(damage["per_year"], rel=1e-3)
    # An underpass is deeper than its ground, so the lesser flood closes it too.
    closing = result.layer("streets").set_index("name")["closure_per_year"]
    assert (closing.median(), closing.loc[["Town Underpass"]].max()) == pytest.approx((0.01, 0.1))


def test_floor_of_unknown_depth_is_reported_and_not_taken_to_be_dry():
    town, depth_m = planted_town(), np.ones((2, len(planted_town().streets)))
    assert uncounted(mapped_study(town, depth_m)) == []
    depth_m[:, ::2] = np.nan
    study = mapped_study(town, depth_m)
    floor_m2 = study.network().town.buildings.floor_m2.sum(axis=0)
    assert unknown_floor_m2(study) == pytest.approx(floor_m2[town.homes["street"] % 2 == 0].sum())
    assert [each.key for each in uncounted(study)] == ["risk.unknown"]
