import numpy as np
import pytest

from gisplan.evacuation.fleet import TRIP_AFTER_MIN, PickUps, Vehicles, fetch, vehicles_needed
from gisplan.evacuation.parties import NO_SHELTER, Mode
from gisplan.evacuation.response import Response
from gisplan.evacuation.simulation import FATES, evacuate
from tests.evacuation.streets import RULES, dry, flood, line, one_group

USUAL = Response.at(RULES)
ROADS = line(4)
EVERY_MODE = {Mode.WALK: 200, Mode.CAR: 100, Mode.BUS: 600, Mode.AMBULANCE: 20, Mode.BOAT: 50}


def leave(parties, water=None, order_min=0.0, response=USUAL, **more):
    order = np.array([order_min])
    return evacuate(ROADS, parties, order, water or dry(ROADS), response, RULES, **more)


def test_in_dry_weather_all_get_out_but_those_who_never_go():
    done = leave(one_group(ROADS, EVERY_MODE))
    assert done.safe == pytest.approx(0.78)
    assert done.stayed == pytest.approx(0.22)


def test_the_response_spans_the_rules_range_and_sirens_hasten_it():
    worst, best = Response.at(RULES, 0, 0), Response.at(RULES, 1, 1)
    assert (worst.never_share, best.never_share) == pytest.approx((0.33, 0.11))
    assert (worst.pace, USUAL.pace, best.pace) == pytest.approx((2.5, 1, 0.4))
    plain, sirens = USUAL.delay_min(RULES, np.array([False, True]), 0.5)
    medians = RULES.planning.warning_delay_min + RULES.planning.preparation_min
    assert sirens + 10 < plain
    assert medians < plain < 1.15 * medians


@pytest.mark.parametrize("street", range(4))
def test_everyone_has_one_fate_and_a_later_order_saves_no_more(street):
    parties, saved = one_group(ROADS, EVERY_MODE, friends=10), []
    for order_min in range(-300, 200, 50):
        done = leave(parties, flood(ROADS, street, 120), order_min)
        assert sum(getattr(done, fate) for fate in FATES) == pytest.approx(1)
        saved.append(done.safe[:4])
    assert (np.diff(saved, axis=0) < 1e-9).all()
    assert saved[0][:3] == pytest.approx(0.78)
    assert not saved[-1].any()


def test_without_a_dry_place_only_those_bound_for_friends_are_safe():
    placed = one_group(ROADS, {Mode.WALK: 75}, friends=25)
    unplaced = one_group(ROADS, {Mode.WALK: 75}, friends=25, shelter=NO_SHELTER)
    for done in (leave(unplaced), leave(placed, flooded_sites=np.array([True]))):
        assert done.safe == pytest.approx(0.78 * 0.25)
        assert done.no_place == pytest.approx(0.585)


def test_a_care_home_leaves_whole_after_its_preparation_in_round_trips():
    done = leave(one_group(ROADS, {Mode.AMBULANCE: 16}, site=3, preparation_min=120))
    calls = done.calls[Mode.AMBULANCE]
    # Four ambulances load two each in 11 minutes, drive 6, unload in 5 and drive 6 back.
    assert done.safe == pytest.approx(1)
    assert calls.arrive_min == pytest.approx([137] * 4 + [165] * 4)
    assert done.in_by_min() == pytest.approx([165])


def test_a_fleet_that_is_too_small_leaves_people_and_says_how_many_it_takes():
    home = one_group(ROADS, {Mode.AMBULANCE: 40}, site=3, preparation_min=120)
    done = leave(home, flood(ROADS, 0, 170))
    assert done.not_fetched * 40 == pytest.approx(24)
    pick_ups, ambulances = done.pick_ups[3], Vehicles.of(RULES.evacuation.fleet, Mode.AMBULANCE)
    assert vehicles_needed(pick_ups, ambulances) == 10
    assert not len(fetch(pick_ups, ambulances, 0).people)


@pytest.mark.parametrize(("buses", "carried"), [(1, [0, 50]), (2, [50, 50])])
def test_too_few_buses_go_to_those_who_have_a_shelter_place(buses, carried):
    """There is time for one trip. The more urgent party has no place."""
    two, at_m = np.ones(2), np.zeros((2, 2))
    pick_ups = PickUps(
        np.arange(2), 50 * two, 0 * two, np.array([30.0, 40.0]), 30 * two,
        np.full((2, len(TRIP_AFTER_MIN)), 30.0), np.arange(2), at_m, at_m, np.array([False, True]),
    )  # fmt: skip
    calls = fetch(pick_ups, Vehicles(buses, 50, 0.1, 5.0, 30.0))
    assert np.bincount(calls.party, calls.people).tolist() == carried
