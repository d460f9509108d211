from dataclasses import replace

import numpy as np
import pytest

from gisplan.games.flood.board.counters import Status
from gisplan.games.flood.turn.alert import alert_needed, passes, roll_modifier
from tests.games.flood.boards import DAY, NIGHT, make_district, make_world, run

CELL_ONLY = {"alert": {"siren_share": 0}}


def first_pass(world, purpose, needed, from_turn, quarter=0):
    rolls = ((t, world.dice.roll(t, purpose, quarter + 1)[quarter]) for t in range(from_turn, 25))
    return next(turn for turn, roll in rolls if roll >= needed)


def test_each_hex_is_reached_by_the_best_means_that_it_has():
    district = make_district(4, quarters=list("ABBA"), fabric=["towers"] * 2 + ["farmland"] * 2)
    board = make_world(district, sure=False, rules={"alert": {"siren_quarters": ["A"]}}).board
    assert alert_needed(board, np.zeros(4, bool)).tolist() == [4, 6, 8, 4]
    assert alert_needed(board, np.ones(4, bool)).tolist() == [11] * 4


def test_the_means_of_alert_reach_92_72_42_and_8_percent_and_a_natural_12_always_does():
    alert, rolls = make_world(sure=False).rules.alert, np.add.outer(range(1, 7), range(1, 7))
    means = alert.siren, alert.cell, alert.radio, alert.word_of_mouth
    assert [round(100 * passes(rolls, 0, needed).mean()) for needed in means] == [92, 72, 42, 8]
    assert rolls[passes(rolls, -5, alert.word_of_mouth)].tolist() == [12]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("opening", "harder"), [(DAY, 0), (NIGHT, 2)])
def test_a_hex_is_alerted_then_prepares_on_its_quarters_rolls(seed, opening, harder):
    world = make_world(sure=False, rules=CELL_ONLY, seed=seed, opening=opening, turns=18)
    game = run(world, "2 evacuate only 0501 0601")
    alerted = first_pass(world, "alert", 6 + harder, 2)
    assert game.first(lambda state: state.status[4] > Status.TRANSMITTING) == alerted
    moving = first_pass(world, "preparation", 4 + harder, alerted)
    assert game[18].set_off_turn[4:6].tolist() == [moving, moving]


def test_a_roll_serves_only_the_hexes_then_waiting_for_it():
    worlds = (make_world(sure=False, rules=CELL_ONLY, seed=seed) for seed in range(99))
    world = next(w for w in worlds if w.dice.roll(1, "alert") >= 6 > w.dice.roll(2, "alert"))
    state = run(world, "1 evacuate only 0501; 2 evacuate only 0801")[2]
    assert state.status[4] > state.status[7] == Status.TRANSMITTING


def test_a_patrol_in_the_hex_alerts_it_whatever_the_roll():
    world = make_world(rules={"alert": {"siren": 12, "cell": 12}})
    assert world.dice.roll(1, "alert") < 12
    state = run(world, "1 evacuate only 0501 0601; 1 move 1 0501")[1]
    assert state.status[4:6].tolist() == [Status.MOVING, Status.TRANSMITTING]


def test_credibility_shifts_the_rolls_from_plus_1_to_minus_3():
    board = make_world(sure=False).board
    shifts = [
        roll_modifier(replace(board, opening=replace(DAY, credibility=trust)), 1)
        for trust in range(11)
    ]
    assert shifts == [-3, -3, -2, -2, -1, -1, 0, 0, 0, 1, 1]


def test_word_of_mouth_sends_unordered_neighbours_upstairs_never_to_a_shelter():
    world = make_world(seed=1)
    heard = first_pass(world, "alert", 11, 2)
    game = run(world, "1 evacuate only 0501")
    assert game[heard - 1].people.upstairs.tolist() == [0, 0, 0, 0, 900, 0, 0, 0]
    assert game[heard].people.upstairs.tolist() == [0, 0, 0, 900, 900, 900, 0, 0]
    assert game.score.places_used == 100


def test_stay_takes_one_turn_and_leaves_the_must_leave_exposed():
    state = run(make_world(make_district(3, quarters=list("AAB"))), "1 stay A")[1]
    assert state.people.upstairs.tolist() == [900, 900, 0]
    assert state.people.exposed.tolist() == [100, 100, 1000]


def test_unwarned_people_go_up_by_themselves_from_class_2():
    game = run(make_world(make_district(2), hexes={0: (0.29, 1), 1: (0.3, 5)}))
    assert game.first(lambda state: state.people.upstairs[1]) == 5
    assert game[24].people.upstairs.tolist() == [0, 900]


def test_an_order_in_one_quarter_never_changes_the_dice_of_another():
    district = make_district(quarters=list("AAAABBBB"))
    for seed in range(5):
        world = make_world(district, sure=False, opening=NIGHT, seed=seed, turns=12)
        alone, both = (run(world, f"{other} 2 evacuate 0701") for other in ("", "1 stay A;"))
        assert alone[12].set_off_turn[5:].tolist() == both[12].set_off_turn[5:].tolist()
