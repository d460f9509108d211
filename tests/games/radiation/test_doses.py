import pytest

from gisplan.games.radiation.doses import reactor_doses_sv
from gisplan.games.radiation.ranking import standings
from tests.games.radiation.paper import Table

AWAY = [16, 16, 16]


def test_a_dose_is_the_tokens_less_one_for_each_hex_past_the_first():
    doses = reactor_doses_sv(Table(([5], AWAY)).board, [4, 0, 0, 0, 0, 0, 0])
    assert doses[0, 1:7].tolist() == [4, 3, 2, 1, 0, 0]


def test_one_sievert_makes_sick_two_very_sick_and_three_kill():
    table = Table(([1, 2, 3, 4], AWAY)).tokens(3).finish_round()
    assert [table.on_foot(place) for place in (1, 2, 3, 4)] == [
        [0, 0, 0],
        [0, 0, 1],
        [0, 1, 0],
        [1, 0, 0],
    ]
    assert table.state.services[0].dead == 1


def test_doses_add_over_reactors():
    table = Table(([2], AWAY), reactors=(0, 3)).tokens(2, 1).finish_round()
    assert table.on_foot(2) == [0, 0, 1]


def test_doses_add_over_rounds():
    table = Table(([1], AWAY)).tokens(1)
    seen = [table.finish_round().on_foot(1) for _ in range(3)]
    assert seen == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_passengers_take_their_dose_and_keep_their_state_once_saved():
    table = Table(([8, 8, 15], [8, 16, 16]), reactors=(7,)).tokens(2)
    table.give("load 2 healthy").finish_round()
    assert table.state.vehicle(0, "bus").aboard == (0, 0, 2)
    table.give("go 10").tokens(4).finish_round().finish_round()
    assert (table.state.services[0].saved, table.state.services[0].dead) == ((0, 0, 2), 0)


def test_drivers_accumulate_nothing_over_rounds_or_reactors():
    table = Table(([15], [1, 16, 16]), reactors=(0, 2)).tokens(2, 2)
    assert table.finish_round().finish_round().state.vehicle(0, "bus").on_board


@pytest.mark.parametrize(("tokens", "place", "dies"), [(3, 1, True), (4, 2, True), (4, 3, False)])
def test_a_driver_dies_of_three_sieverts_from_one_reactor(tokens, place, dies):
    table = Table(([15], [place, 16, 16])).tokens(tokens).finish_round()
    assert standings(table.board, table.state)[0].drivers_dead == dies
    assert table.mover == (0, "car" if dies else "bus")


def test_a_dead_drivers_passengers_stay_on_the_hex():
    """With the usual figures the same dose kills them, so here a driver dies of 1 Sv."""
    rules = Table(([5], AWAY)).board.rules.model_copy(update={"driver_fatal_sv": 1})
    table = Table(([2, 2], [2, 16, 16]), rules=rules).tokens(1)
    table.give("load 2 healthy", "go 1").finish_round()
    assert (table.state.vehicle(0, "bus").fate, table.on_foot(1)) == ("driver_dead", [0, 2, 0])
