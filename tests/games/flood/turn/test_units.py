"""Units: movement on what the centre knows, and the work that keeps routes open."""

import pytest

from gisplan.games.flood.board.counters import UnitStatus
from tests.games.flood.boards import make_district, make_world, run


def watched_street(length=40, **options):
    return make_district(length, sites=[("station", row) for row in range(length)], **options)


@pytest.mark.parametrize(("depth_m", "hexes"), [(0, 35), (0.15, 11), (0.3, 5)])
def test_35_points_on_a_primary_road_give_35_11_and_5_hexes(depth_m, hexes):
    world = make_world(watched_street(), links=dict.fromkeys(range(39), (depth_m, 0)), turns=1)
    assert run(world, "1 move 1 4001").unit(1, "1").hex == hexes


@pytest.mark.parametrize(("road", "hexes"), [(4, 18), (3, 18), (2, 9), (1, 6)])
def test_a_pump_trucks_18_points_go_further_on_a_bigger_road(road, hexes):
    world = make_world(make_district(40, road=road), turns=1)
    assert run(world, "1 move P1 4001").unit(1, "P1").hex == hexes


@pytest.mark.parametrize(("resolution", "hexes"), [(8, 6), (10, 47)])
def test_a_unit_covers_the_same_ground_at_any_resolution(resolution, hexes):
    world = make_world(make_district(60, resolution=resolution), turns=1)
    assert run(world, "1 move P1 6001").unit(1, "P1").hex == hexes


def test_a_link_dearer_than_a_turns_points_takes_more_turns():
    world = make_world(watched_street(3, road=1, resolution=8), links={0: (0.3, 0)}, turns=2)
    game = run(world, "1 move P1 0201")
    assert [game.unit(turn, "P1").hex for turn in (1, 2)] == [0, 1]


def test_a_unit_stops_blocked_where_the_water_is_worse_than_known():
    game = run(make_world(links={4: (0.5, 0)}, turns=2), "1 move 1 0801")
    assert game.unit(1, "1")[2:4] == (4, UnitStatus.BLOCKED)
    assert (game.unit(1, "1").unreachable, game.unit(2, "1").unreachable) == (False, True)


def test_a_blocked_unit_goes_round_once_the_centre_knows():
    world = make_world(make_district(8, 2), turns=2)
    route = run(world, "1 move 1 0801")
    assert route.unit(1, "1").hex == 14
    flooded = make_world(make_district(8, 2), links={world.board.link_between(8, 10): (0.5, 0)})
    game = run(flooded, "1 move 1 0801")
    assert [game.unit(turn, "1").hex for turn in (1, 2)] == [8, 14]


def test_a_pump_takes_18_cm_off_after_its_travel_and_one_turn():
    game = run(
        make_world(links={3: (0.47, 2), 5: (0.48, 2)}), "1 pump P1 0401 0501; 1 pump P2 0601 0701"
    )
    assert game.unit(1, "P1").status is UnitStatus.WORKING
    assert game[2].walk_class[[3, 5]].tolist() == [1, 2]


def test_a_pumps_effect_ends_when_its_truck_is_sent_elsewhere():
    game = run(make_world(links={0: (0.4, 1)}), "1 pump P1 0101 0201; 5 move P1 0101")
    assert [game[turn].walk_class[0] for turn in (1, 4, 5)] == [1, 1, 2]


def test_a_footbridge_takes_two_turns_and_carries_200_people_a_turn():
    world = make_world(make_district(share=0.5), links={0: (0.9, 0)})
    game = run(world, "1 footbridge P1 0101 0201; 1 evacuate only 0201")
    assert [game[turn].occupants[0] for turn in range(4, 9)] == [0, 200, 400, 500, 500]


def test_clearing_takes_two_turns_and_holds_the_unit_while_the_accident_lasts():
    world = make_world(make_district(4, road=[3, 1, 1]))
    game = run(world, "1 facilitator card accident; 1 clear 1 0101 0201; 1 evacuate only 0301")
    assert game.arrival(2) == 1 + 3 + 2
    statuses = [game.unit(turn, "1").status for turn in (1, 2, 4, 5)]
    assert statuses == ["working", "on_station", "on_station", "idle"]
