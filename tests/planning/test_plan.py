from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gisplan.planning.allocation import street_load
from gisplan.planning.assessment import assess_study
from gisplan.planning.rehearsal import rehearse
from gisplan.planning.study import run_trial
from gisplan.planning.trials import Trial
from tests.planning.planted import mapped_study, named, planning_rules, run_here, water_on
from tests.towns import shared_town, with_no_road_out

SITES = (("shelter", "Near", 300, 40, -300), ("shelter", "Far", 5000, 40, -900))
RISING_M = np.array([0] * 12 + [0.03, 0.06, 0.12, 0.06, 0])


@cache
def town():
    return with_no_road_out(shared_town(barrier="railway", fabric="old_town", sites=SITES))


def assessed(ground_m=None, **figures):
    """By default the underpass closes on the north, which must leave through it."""
    if ground_m is None:
        ground_m = water_on(town(), named(town(), "Town Underpass"), RISING_M)
    study = mapped_study(town(), ground_m, rules=planning_rules(**figures))
    return assess_study(study, 1, 0, run_here(study))


@pytest.fixture(scope="module")
def usual():
    return assessed()


def test_everyone_is_placed_and_no_shelter_overfills(usual):
    plan = usual.plan
    assert plan.groups.seeking.sum() > 1000
    assert not plan.without_place.any()
    assert plan.arrivals.tolist() == [300, plan.groups.seeking.sum() - 300]


def test_each_route_joins_its_meeting_point_to_its_shelter(usual):
    graph, plan = usual.network.walking, usual.plan
    for route in plan.moves.route:
        node = plan.groups.meeting[plan.routes.group[route]]
        for street in plan.routes.streets_of(route):
            assert node in (graph.u[street], graph.v[street])
            node = graph.u[street] + graph.v[street] - node
        door = usual.network.door[usual.network.shelters[plan.routes.shelter[route]]]
        assert node in (graph.u[door], graph.v[door])


def test_the_last_walker_is_through_a_margin_before_the_route_depth(usual):
    plan, network = usual.plan, usual.network
    steps, move = plan.routes.steps_of(plan.moves.route)
    street = plan.routes.street[steps]
    off_min = plan.moves.leave_min[move] + plan.routes.enter_min[steps] + network.walk_min[street]
    slack_min = run_trial(usual.study, Trial(0)).wet_min[street] - off_min
    assert network.rules.margin_min <= slack_min.min() < network.rules.margin_min + 5


def test_the_plan_shelters_more_than_everyone_to_the_nearest_shelter(usual):
    check = usual.checks.iloc[0]
    assert check["sheltered"] == pytest.approx(check["seeking"], rel=0.01)
    assert check["nearest"] == pytest.approx(300)
    assert check["stopped"] == check["turned_away"] == 0


def test_a_narrow_street_is_shared_out_in_earlier_waves(usual):
    narrow = assessed(flow_per_m_s=0.15)
    load = street_load(narrow.plan.routes, narrow.plan.moves, narrow.network.walkers_per_min)
    assert 0.9 < load.max() <= 1
    assert narrow.plan.moves.leave_min.min() < usual.plan.moves.leave_min.min()
    assert not narrow.plan.without_place.any()
    assert narrow.checks["stopped"][0] == 0

    # The plan for wide streets, walked on narrow ones, queues until the water comes.
    outcome = run_trial(narrow.study, Trial(0))
    assert rehearse(narrow.network, usual.plan, outcome).stopped > 100


def test_leaving_late_is_stopped_by_the_water(usual):
    late = replace(usual.plan.moves, leave_min=usual.plan.moves.leave_min + 60)
    found = rehearse(
        usual.network, replace(usual.plan, moves=late), run_trial(usual.study, Trial(0))
    )
    assert (found.stopped, found.sheltered) == (pytest.approx(found.sent), 0)


def test_a_shelter_that_floods_gets_nobody_and_the_rest_are_counted_without_a_place():
    far_door = np.arange(len(town().streets)) == town().sites["street"][1]
    underpass = water_on(town(), named(town(), "Town Underpass"), RISING_M)
    plan = assessed(underpass + water_on(town(), far_door, 4 * RISING_M)).plan
    assert plan.arrivals.tolist() == [300, 0]
    assert plan.without_place.sum() == plan.groups.seeking.sum() - 300


def test_with_every_shelter_flooded_nobody_is_sent_anywhere():
    doors = np.isin(np.arange(len(town().streets)), town().sites["street"][:2])
    plan = assessed(water_on(town(), doors, 4 * RISING_M)).plan
    assert not plan.arrivals.any()
    assert plan.without_place.sum() > 4000


def test_the_one_way_out_is_the_one_lifeline(usual):
    (lifeline,) = usual.lifelines
    assert set(town().streets["name"][lifeline.streets]) == {"Town Underpass"}
    assert lifeline.people_mean == pytest.approx(usual.storms["cut_off"][0])


def test_a_lifeline_spans_every_closed_street_of_a_way_out():
    streets, underpass = town().streets, named(town(), "Town Underpass")
    ends = streets.loc[underpass, ["u", "v"]].to_numpy()
    around = (streets["u"].isin(ends.ravel()) | streets["v"].isin(ends.ravel())).to_numpy()
    found = assessed(water_on(town(), around, 4 * RISING_M), lifeline_length_m=400)
    assert len(found.lifelines[0].streets) >= 3
    assert found.lifelines[0].people_mean == pytest.approx(found.storms["cut_off"][0])


def test_small_shelters_nearby_do_not_hide_a_farther_one_with_room():
    small = [("shelter", f"Room {n}", 10, 40 * n - 200, -100) for n in range(10)]
    town = shared_town(barrier="railway", fabric="old_town", sites=(*small, SITES[1]))
    study = mapped_study(town, water_on(town, named(town, "Town Underpass"), RISING_M))
    plan = assess_study(study, 1, 0, run_here(study)).plan
    assert plan.arrivals[-1] > 1000
    assert not plan.without_place.any()
