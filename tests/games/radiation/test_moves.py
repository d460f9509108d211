from dataclasses import replace

import pytest

from gisplan.errors import InputError
from gisplan.games.radiation.ranking import standings
from tests.games.radiation.paper import Table, strip


@pytest.mark.parametrize(("waits", "hexes", "seats"), [(0, 2, 4), (1, 3, 3), (2, 4, 2)])
def test_bus_car_and_helicopter_have_their_range_and_seats(waits, hexes, seats):
    table = Table(([3] * 6, [3, 3, 3])).give(*["stop"] * waits)
    with pytest.raises(InputError, match=f"room for {seats} more"):
        table.give(f"load {seats + 1} healthy")
    with pytest.raises(InputError, match=f"{hexes + 1} away .* can cover {hexes} more"):
        table.give(f"go {3 + hexes + 1}")
    table.give(f"load {seats} healthy", f"go {3 + hexes}")
    assert (table.state.mover.aboard, table.state.range_left) == ((seats, 0, 0), 0)


def test_people_are_loaded_and_unloaded_anywhere_along_a_move():
    table = Table(([4, 5, 5], [3, 3, 3])).give("stop")
    table.give("go 4", "load 1 healthy", "go 5", "load 2 healthy", "go 6", "unload 2 healthy")
    assert [table.on_foot(place)[0] for place in (4, 5, 6)] == [0, 0, 2]
    assert table.state.mover.aboard == (1, 0, 0)


def test_a_vehicle_carries_only_its_own_players_people():
    table = Table(([5], [4, 4, 4]), ([4], [16, 16, 16]))
    with pytest.raises(InputError, match="Player 1 has 0 healthy on hex 4"):
        table.give("load 1 healthy")
    with pytest.raises(InputError, match="0 healthy in the vehicle"):
        table.give("unload 1 healthy")


def test_a_reactor_hex_is_closed_even_to_helicopters():
    table = Table(([3], [4, 4, 4]), reactors=(5,))
    for _ in range(3):
        with pytest.raises(InputError, match="holds a reactor"):
            table.give("go 5")
        with pytest.raises(InputError, match="no way"):
            table.give("go 6")
        table.give("stop")


def test_the_way_round_a_reactor_costs_a_hex_more():
    table = Table(([3], [4, 4, 4]), reactors=(5,), ground=strip(width=2)).give("stop", "go 6")
    assert table.state.range_left == 0
    assert table.board.way("car", 4, 6) == [24 + 5, 24 + 6, 6]


def test_a_move_may_pass_another_players_vehicle_but_not_end_on_it():
    table = Table(([5], [4, 4, 4]), ([15], [5, 6, 16]))
    with pytest.raises(InputError, match="would have to end on another player's vehicle"):
        table.give("go 6")
    table.give("go 5", "load 1 healthy")
    with pytest.raises(InputError, match="may not end on another player's vehicle"):
        table.give("stop")
    table.give("go 4", "stop", "stop", "go 7", "stop")
    assert table.state.vehicle(0, "car").hex == 7


def test_vehicles_of_different_players_may_share_an_airfield():
    table = Table(([5], [9, 4, 4]), ([15], [10, 16, 16])).give("go 10", "stop")
    assert table.state.vehicle(0, "bus").hex == table.state.vehicle(1, "bus").hex == 10


def test_people_who_reach_an_airfield_are_saved_and_the_vehicle_may_go_on():
    table = Table(([9, 9, 11], [9, 4, 4])).give("load 2 healthy", "go 10", "go 11")
    assert (table.state.services[0].saved, table.state.mover.aboard) == ((2, 0, 0), (0, 0, 0))


def test_a_driver_flies_out_from_an_airfield_only_and_scores_one():
    table = Table(([9, 5], [9, 4, 4]))
    with pytest.raises(InputError, match="Go to one first: 10"):
        table.give("fly")
    table.give("load 1 healthy", "go 10", "fly").finish_round()
    (result,) = standings(table.board, table.state)
    assert (result.saved, result.drivers_saved, result.score) == (1, 1, 2)
    assert table.mover == (0, "car")


def test_buses_and_cars_keep_to_roads_while_helicopters_fly():
    table = Table(([3], [4, 4, 4]), ground=strip(classic=False, roads=((3, 4), (5, 6))))
    for _ in range(2):
        with pytest.raises(InputError, match="no way from hex 4 to hex 5"):
            table.give("go 5")
        table.give("go 3", "stop")
    assert table.give("go 8").state.mover.hex == 8


def test_on_a_district_a_helicopter_flies_over_a_gap_in_the_board():
    ground = strip(25, classic=False, roads=((0, 1),))
    cells = ground.cells[:5] + ground.cells[6:]
    ground = replace(ground, cells=cells, labels=ground.labels[:24], population=(1,) * 24)
    table = Table(([3], [4, 4, 4]), ground=ground).give("stop", "stop", "go 5")
    assert table.state.range_left == 2


def test_an_order_out_of_turn_says_what_is_due():
    with pytest.raises(InputError, match="player 1 must move the bus"):
        Table(([15], [16, 16, 16])).give("vent")
