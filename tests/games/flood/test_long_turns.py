"""People, units and cards keep the same time whatever the length of a turn."""

import pytest

from gisplan.games.flood.board.counters import UnitStatus
from gisplan.games.flood.bulletin import exact_turn
from gisplan.games.flood.knowledge import order_limits
from tests.games.flood.boards import make_world, rules_with, run


def world_of(turn_min, *, sure=True, seed=0, rules=None, **water):
    rules = {"clock": {"turn_min": turn_min}, **(rules or {})}
    return make_world(rules=rules, sure=sure, seed=seed, turns=max(360 // turn_min, 2), **water)


@pytest.mark.parametrize(("turn_min", "turn"), [(5, 16), (10, 8), (15, 6), (50, 2), (360, 1)])
def test_a_walk_of_five_hexes_takes_eighty_minutes(turn_min, turn):
    assert run(world_of(turn_min), "1 evacuate only 0601").arrival(5) == turn


@pytest.mark.parametrize("seed", range(4))
def test_the_same_dice_give_the_same_progress_in_turns_of_an_hour(seed):
    rules = {"alert": {"siren": 8, "cell": 8}}
    short, long = (
        run(world_of(minutes, sure=False, seed=seed, rules=rules), "1 evacuate only 0801")
        for minutes in (10, 60)
    )
    assert short[6].progress[7] == long[1].progress[7] <= 6
    assert short[6].status[7] == long[1].status[7]


def test_walkers_beat_water_that_closes_their_way_late_in_a_long_turn():
    """It reaches 30 cm after 90 minutes of the 360."""
    game = run(world_of(360, links={0: (1.2, 1)}), "1 evacuate only 0401; 1 evacuate only 0801")
    assert game[1].people.sheltered[[3, 7]].tolist() == [100, 0]
    assert [event.message.key for event in game[1].events].count("game.event.arrived") == 1


def test_a_truck_drives_and_starts_its_pump_within_a_long_turn():
    game = run(world_of(60), "1 pump P1 0701 0801")
    assert game.unit(1, "P1").status is UnitStatus.ON_STATION


def test_a_crush_holds_people_up_for_its_forty_minutes_and_not_for_a_turn():
    game = run(world_of(360), "1 facilitator card crush; 1 evacuate only 0201")
    assert game.arrival(1) == 1


def test_supplies_run_out_by_the_hour():
    game = run(world_of(360, links={6: (1.0, 0)}))
    assert (game[1].supplies[7], game[1].unsupplied[7]) == (0, 1000)


def test_the_centre_gives_the_orders_that_it_has_time_for():
    limits = [order_limits(world_of(minutes).board, 1) for minutes in (2, 10, 50, 120)]
    assert limits == [(1, 7), (3, 7), (24, 37), (104, 37)]


def test_the_bulletin_is_exact_after_seventy_minutes():
    turns = [exact_turn(rules_with(clock={"turn_min": minutes})) for minutes in (5, 10, 60, 360)]
    assert turns == [15, 8, 3, 2]
