from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gisplan.evacuation.dispatch import Router, allot, count_leavers, form_parties
from gisplan.evacuation.parties import NO_SHELTER, Mode
from gisplan.export.planning.caveats import assumptions
from gisplan.impact.presence import Hour
from gisplan.language.catalogue import catalogue
from gisplan.planning.assessment import assess_study
from gisplan.planning.plan.check import Encounter, check_plan
from gisplan.planning.plan.replay import PlanOrder, replay
from gisplan.planning.plan.zones import Onsets, divide
from gisplan.planning.storms.trials import Purpose, Trial
from gisplan.planning.study import run_trial
from tests.planning.planted import mapped_study, named, planning_rules, run_here, water_on
from tests.towns import make_town, shared_town, with_no_road_out

SITES = (("shelter", "Near", 300, 40, -300), ("shelter", "Far", 9000, 40, -900))
RISING_M = np.array([0] * 12 + [0.03, 0.06, 0.12, 0.06, 0])
OBEYING = 0.78


@cache
def town(sites=SITES, **options):
    options = {"barrier": "railway"} | options
    return with_no_road_out(shared_town(fabric="old_town", sites=sites, **options))


def assessed(ground_m=None, district=None, notice=None, timed=True, buses=10, **figures):
    """By default the underpass closes on the north, which must leave through it."""
    district = district or town()
    if ground_m is None:
        ground_m = water_on(district, named(district, "Town Underpass"), RISING_M)
    study = mapped_study(district, ground_m, rules=planning_rules(buses, **figures), timed=timed)
    study = replace(study, notice=notice)
    return assess_study(study, 1, 0, run_here(study))


def north_floods(district):
    """Deepest at the town's northern edge."""
    north = district.streets.bounds["miny"] - district.streets.bounds["miny"].median()
    return water_on(district, (north / north.max() - 0.3).clip(0), 25 * RISING_M)


def people(plan, chosen):
    return int(plan.parties.everyone @ chosen)


@pytest.fixture(scope="module")
def usual():
    return assessed()


def test_all_who_must_leave_are_in_the_plan_and_no_shelter_overfills(usual):
    plan = usual.plan
    assert plan.parties.everyone.sum() == round(usual.storms["must_leave"][0]) > 1000
    assert plan.arrivals(usual.network.shelters).tolist() == [300, plan.parties.people.sum() - 300]
    assert people(plan, plan.parties.mode == Mode.CAR) == pytest.approx(
        0.3 * plan.parties.everyone.sum(), rel=0.02
    )


def test_each_route_joins_its_meeting_point_to_its_shelter(usual):
    region, parties = usual.network.region, usual.plan.parties
    for party, group in enumerate(parties.group):
        links = parties.routes.links_of(party)
        nodes = [parties.groups.meeting[group], *region.roads.head[links]]
        assert nodes[:-1] == region.roads.tail[links].tolist()
        assert nodes[-1] == region.site_node[parties.shelter[party]]


def test_orders_on_time_get_out_those_who_go_and_late_ones_do_not():
    usual = assessed(water_on(town(), named(town(), "Town Underpass"), RISING_M[:-2]))
    plan, (storm,) = usual.plan, usual.given
    assert usual.check["sheltered"] > 0.9 * OBEYING * usual.check["seeking"]
    late = replace(
        plan, schedule=replace(plan.schedule, order_min=plan.schedule.order_min * 0 + 125)
    )
    found = check_plan(usual.network, late, Encounter.of(usual.network, storm))
    assert found["sheltered"] < 0.5 * usual.check["sheltered"]
    assert sum(found.values()) - found["sent"] - found["outside"] == pytest.approx(
        2 * found["seeking"]
    )


def test_people_outside_the_plan_fare_as_they_would_with_no_plan():
    slow_m = np.array([0] * 12 + [0.03, 0.06, 0.12])
    study = mapped_study(town(), water_on(town(), named(town(), "Town Underpass"), slow_m))
    nobody = assessed(water_on(town(), named(town(), "Street 3"), RISING_M / 10)).plan
    for notice in (None, 600):
        storm = run_trial(replace(study, notice=notice), Trial(0, purpose=Purpose.CHOOSE))
        found = check_plan(study.network(), nobody, Encounter.of(study.network(), storm))
        assert found["outside"] == found["seeking"] > found["not_in_plan"]
        assert found["not_in_plan"] == pytest.approx(storm.unwarned.sum(), abs=2)
    assert storm.stranded.unsaved <= storm.unwarned.sum()


def test_the_plan_is_checked_on_every_storm_that_was_tallied():
    wet = named(town(), "Town Underpass")
    study = mapped_study(town(), north_floods(town()), water_on(town(), wet, RISING_M))
    found = assess_study(study, 2, 0, run_here(study))
    assert found.with_plan["seeking"].tolist() == pytest.approx(found.storms["must_leave"].tolist())
    for row, storm in enumerate(found.given):
        again = check_plan(found.network, found.plan, Encounter.of(found.network, storm))
        assert found.with_plan.iloc[row].to_dict() == again


def test_a_plans_orders_replayed_shelter_as_many_as_its_check(usual):
    plan, (storm,) = usual.plan, usual.given
    hexes = plan.groups.hex[plan.parties.group]
    orders = [
        PlanOrder(row, plan.hex_order_min[row], shelter, count)
        for row, shelter, count in zip(
            hexes, plan.parties.shelter, plan.parties.people, strict=True
        )
    ]
    again = replay(usual.network, orders, storm, storm.water)
    assert again.needed @ again.evacuation.safe == pytest.approx(usual.check["sheltered"], rel=0.05)


def test_a_shelter_past_the_longest_walk_is_reached_by_road():
    plan = assessed(notice=150, longest_walk_min=2).plan
    assert plan.without_place == people(plan, plan.parties.mode == Mode.WALK) == 0
    buses = plan.schedule.transport[Mode.BUS]
    assert buses.calls.people.sum() == pytest.approx(buses.people)
    assert buses.needed <= buses.on_hand < buses.before_rain
    assert all(zone.cleared for zone in plan.zones)


def test_too_few_buses_leave_people_behind_and_that_much_more_notice_makes_up_for_it():
    plan = assessed(notice=150, buses=3, longest_walk_min=2).plan
    buses = plan.schedule.transport[Mode.BUS]
    assert buses.more > 0
    assert (buses.calls.vehicle.max(), buses.calls_needed.vehicle.max()) == (2, buses.needed - 1)
    assert buses.calls_needed.people.sum() == pytest.approx(buses.people)
    left = sum(zone.unfetched for zone in plan.zones)
    assert 0 < left == pytest.approx(buses.people - buses.calls.people.sum())
    assert buses.calls.leave_min.max() < 140  # when the underpass is at its deepest
    assert all(np.isnan(zone.in_by_min) == (zone.unfetched > 0) for zone in plan.zones)
    sooner = assessed(notice=150 + buses.late_min, buses=3, longest_walk_min=2).plan
    assert sooner.schedule.transport[Mode.BUS].more == 0 < buses.late_min


def test_more_notice_never_raises_the_buses_needed_though_dusk_comes_within_reach():
    night, day = (
        assessed(notice=notice, buses=2, longest_walk_min=2).plan.schedule.transport[Mode.BUS]
        for notice in (540, 660)
    )
    assert night.before_dark is None
    assert day.needed <= night.needed <= night.before_rain < day.before_dark


def test_nobody_is_driven_to_a_wet_road_because_a_path_beside_it_is_dry(usual):
    region, groups = usual.network.region, usual.plan.groups
    roads = region.roads
    path_end, road_end = region.site_node[:2]
    off_road = np.isin(roads.tail, [path_end]) | np.isin(roads.head, [path_end])
    region = replace(region, roads=replace(roads, by_road=roads.by_road & ~off_road))
    dry = np.array([path_end, road_end])
    router = Router(region, 0 * roads.length_m, region.underpass, dry)
    seeking, friends = count_leavers(router, groups)
    parties = form_parties(
        router, groups, allot(router, groups, seeking, 0 * region.places), friends
    )
    assert set(parties.goal[parties.mode != Mode.WALK]) == {road_end}


def test_with_notice_people_are_in_before_the_flood_and_by_dusk():
    # Minute 0 is 03:00, so dusk was 480 minutes before.
    plan = assessed(notice=900).plan
    assert all(-900 <= zone.order_min < zone.in_by_min <= -480 for zone in plan.zones)
    last_min = max(zone.in_by_min for zone in plan.zones)
    assert 0 <= last_min - plan.schedule.arrive_min.max() < 5
    assert not plan.needs_rescue.any()
    assert min(zone.order_min for zone in assessed(notice=30).plan.zones) == -30


def test_an_island_is_fetched_by_boat_and_listed_for_rescue():
    island = town(barrier="river", crossing=False)
    found = assessed(north_floods(island), island, timed=False)
    plan = found.plan
    assert people(plan, plan.parties.mode == Mode.BOAT) == round(found.storms["must_leave"][0]) > 0
    assert plan.needs_rescue.all()
    assert plan.schedule.transport[Mode.BOAT].more > 0


def test_a_care_home_is_fetched_whole_and_is_not_counted_twice():
    district = town((*SITES, ("care_home", "Elms", 45, 40, 800)))
    found = assessed(north_floods(district), district)
    parties = found.plan.parties
    its = parties.groups.site[parties.group] == 2
    assert dict(zip(parties.mode[its], parties.everyone[its], strict=True)) == {
        Mode.BUS: 36, Mode.AMBULANCE: 9,
    }  # fmt: skip
    assert parties.everyone.sum() == round(found.storms["must_leave"][0])
    levels = [zone.trigger.level_m for zone in found.plan.zones]
    assert len(levels) >= 2
    assert levels == sorted(set(levels))


def test_a_school_leaves_whole_though_some_pupils_could_go_upstairs():
    district = town((*SITES, ("school", "Oaks", 240, 40, 800)))
    study = mapped_study(district, water_on(district, named(district, "Town Underpass"), RISING_M))
    study = replace(study, opening=Hour(10 * 60))
    found = assess_study(study, 1, 0, run_here(study))
    parties, network = found.plan.parties, found.network
    pupils = network.town.people[network.region.school == 2].sum()
    assert people(found.plan, parties.groups.site[parties.group] == 2) == pytest.approx(
        pupils, abs=1
    )
    assert pupils > 100


def test_a_district_with_no_road_directions_is_planned_and_says_that_a_rebuild_adds_them():
    streets = town().streets.drop(columns=["oneway", "lanes", "speed_kmh"])
    found = assessed(district=replace(town(), streets=streets))
    assert found.check["sheltered"] > 0
    told = assumptions(found.study, catalogue("en"))["assumptions"]
    assert any("A rebuild would add them" in line for line in told)


def test_routes_go_round_an_underpass_where_there_is_another_way():
    bridge = ({"highway": "residential", "name": "Long Way"}, ((640, 160), (640, 40)))
    district = make_town(barrier="railway", fabric="old_town", sites=SITES, ways=[bridge])
    plan = assessed(north_floods(district), district).plan
    used = plan.travellers(len(district.streets), *Mode)
    assert used[named(district, "Long Way")].min() == plan.parties.everyone.sum() > 0
    assert not used[named(district, "Town Underpass")].any()


def test_with_every_shelter_flooded_people_still_have_a_way_to_dry_ground():
    doors = np.isin(np.arange(len(town().streets)), town().sites["street"][:2])
    found = assessed(north_floods(town()) + water_on(town(), doors, 4 * RISING_M))
    parties = found.plan.parties
    assert len(parties)
    assert (parties.shelter == NO_SHELTER).all()
    assert (parties.goal >= 0).all()
    roads, wet = found.network.region.roads, found.given[0].street_peak_m >= 0.05
    assert not np.isin(parties.goal, roads.tail[np.repeat(wet, 2)]).any()


def test_nobody_is_driven_to_a_shelter_at_their_meeting_point():
    district = town((("shelter", "Corner", 9000, 40, 800),))
    dry = np.arange(len(district.streets)) == district.sites["street"][0]
    parties = assessed(north_floods(district) * ~dry, district).plan.parties
    there = np.diff(parties.routes.first) == 0
    assert set(parties.mode[there]) == {Mode.WALK}


def test_a_storm_that_reaches_nobody_makes_an_empty_plan():
    found = assessed(water_on(town(), named(town(), "Street 3"), RISING_M / 10))
    assert (len(found.plan.parties), found.plan.zones, found.storms["unsaved"][0]) == (0, (), 0)


def test_zones_follow_the_rain_at_which_hexes_flood():
    onsets = Onsets(5, hours=3, lowest_m=0)
    for hexes, rain_mm in ([], 20), ([3], 40), ([3, 0], 60), ([3, 0, 1], 80), ([3, 0, 1, 2], 99):
        onsets.add(np.array(hexes, int), rain_mm, np.nan)
    assert divide(onsets, np.array([90, 50, 50, 100, 0.0]), np.zeros(5)).tolist() == [
        1,
        2,
        3,
        0,
        -1,
    ]
    assert [onsets.trigger(np.array([row])).rain_mm for row in (3, 0, 1)] == [20, 40, 60]


def test_a_few_people_who_flood_early_do_not_lend_their_trigger_to_thousands():
    onsets, people = Onsets(8, hours=1, lowest_m=0), np.array([6, *[900.0] * 7])
    for last, rain_mm in enumerate([12, 40, 44, 50, 60, 66, 80, 85]):
        onsets.add(np.arange(last + 1), rain_mm, np.nan)
    assert divide(onsets, people, np.zeros(8)).tolist() == [0, 1, 1, 1, 2, 2, 3, 3]


def test_neighbours_share_a_meeting_point_that_they_can_walk_to(usual):
    groups, roads = usual.plan.groups, usual.network.region.roads
    assert len(set(groups.meeting)) < len(set(groups.hex))
    for member, group in enumerate(groups.member_group):
        links = groups.member_route.links_of(member)
        assert (roads.head[links[:-1]] == roads.tail[links[1:]]).all()
        assert roads.head[links[-1]] == groups.meeting[group] or groups.site[group] >= 0
        assert not usual.network.region.underpass[links[1:] // 2].any()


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
