"""Getting people to safety: progress, places, rerouting, congestion, night and the convoy."""

import pytest

from gisplan.games.flood.board.counters import Status, UnitStatus
from tests.games.flood.boards import NIGHT, make_district, make_world, run


def test_the_target_is_three_plus_the_distance():
    game = run(make_world(make_district(sites=(("police", 7),))), "2 evacuate only 0501")
    assert game.arrival(4) == 2 + (3 + 4) - 1
    assert (game[7].people.walking[4], game[7].people.upstairs[4]) == (100, 900)
    assert (game[8].status[4], game[8].occupants[0]) == (Status.ARRIVED, 100)


def test_a_patrol_on_the_hex_doubles_the_gain():
    assert run(make_world(), "1 evacuate only 0601; 1 move 1 0601").arrival(5) == (3 + 5) / 2


def test_a_blocked_hex_gains_nothing_and_keeps_its_progress():
    game = run(make_world(links={1: (0.3, 3, 6)}), "1 evacuate only 0501")
    assert (game[6].status[4], game[6].progress[4]) == (Status.BLOCKED, 2)
    assert game.arrival(4) == 7 + 4


def test_a_new_route_moves_the_target():
    district = make_district(shelters=((0, 1800), (7, 1800)))
    game = run(make_world(district, links={0: (0.3, 3)}), "1 evacuate only 0301")
    assert game.arrival(2) == 3 + 5
    assert game[24].occupants.tolist() == [0, 100]


def test_a_group_keeps_its_shelter_if_it_can_walk_round_the_water():
    world = make_world(make_district(3, 2, sites=(("police", 5),)), links={1: (0.3, 2)})
    assert world.board.links.ends[1].tolist() == [0, 2]
    assert run(world, "1 evacuate only 0201").arrival(2) == 3 + 2


def test_overflow_forms_a_group_for_the_next_shelter():
    district = make_district(shelters=((0, 60), (7, 1800)))
    game = run(make_world(district), "1 evacuate only 0301")
    assert [game[turn].occupants.tolist() for turn in (5, 7, 8)] == [[60, 0], [60, 0], [60, 40]]


def test_places_go_to_the_oldest_order_then_by_label_and_the_rest_wait_at_home():
    world = make_world(make_district(shelters=((0, 150),)))
    game = run(world, "1 evacuate only 0701; 1 evacuate only 0301 0201")
    assert game[24].people.sheltered.tolist() == [0, 50, 0, 0, 0, 0, 100, 0]
    assert game[24].people.waiting[1:3].tolist() == [50, 100]
    assert game[24].status[2] == Status.BLOCKED


def test_a_flooded_shelter_keeps_its_occupants_and_releases_its_reservations():
    district = make_district(shelters=((0, 1800), (7, 1800)))
    game = run(make_world(district, sites={0: (0.5, 5)}), "1 evacuate only 0201 0401")
    assert game[24].occupants.tolist() == [100, 100]
    assert game.arrival(3) == 3 + 4


def test_stay_cancels_the_quarters_evacuations_and_frees_their_places():
    district = make_district(shelters=((0, 100),), quarters=list("AAAABBBB"))
    game = run(make_world(district), "1 evacuate only 0601; 2 evacuate only 0201; 3 stay B")
    assert (game[3].people.waiting[5], game[3].progress[5]) == (100, 0)
    assert (game.arrival(5), game.arrival(1)) == (None, 3 + 4 - 1)


def test_an_order_can_name_a_shelter_and_a_head_count():
    district = make_district(shelters=((0, 1800), (7, 1800)))
    orders = "1 evacuate only 0201 to S2 people 30; 1 evacuate only 0201 to 0101 people 50"
    state = run(make_world(district), orders)[24]
    assert (state.occupants.tolist(), state.people.waiting[1]) == ([50, 30], 20)


@pytest.mark.parametrize(("water", "turns"), [({}, 3 + 2), ({"links": {0: (0.3, 7)}}, 3 + 5)])
def test_people_ordered_out_later_gain_nothing_from_those_who_left_before(water, turns):
    world = make_world(make_district(shelters=((0, 1800), (7, 1800))), **water)
    game = run(world, "1 evacuate only 0301 to S2 people 1; 6 evacuate only 0301")
    assert game.arrival(2) == 6 + turns - 1


def test_people_who_waited_for_a_place_still_have_the_whole_walk_before_them():
    district = make_district(shelters=((0, 150),), quarters=list("AAAABBBB"))
    game = run(make_world(district), "1 evacuate only 0801; 1 evacuate only 0301; 4 stay B")
    assert [game[turn].occupants[0] for turn in (4, 5, 7, 8)] == [0, 50, 50, 100]


@pytest.mark.parametrize(("walkers", "turns"), [(1500, 6), (2000, 8), (9000, 12)])
def test_an_overloaded_link_slows_its_groups_in_proportion_to_half_speed_at_worst(walkers, turns):
    district = make_district(people=walkers, share=1, road=1, shelters=((0, 9000),))
    assert run(make_world(district), "1 evacuate only 0401").arrival(3) == turns


def test_a_corridor_removes_congestion_along_its_links():
    district = make_district(people=9000, share=1, road=1, shelters=((0, 9000),))
    assert run(make_world(district), "1 corridor 1 0101 0401; 1 evacuate only 0401").arrival(3) == 6


@pytest.mark.parametrize(("depth_m", "turns"), [(0, 10), (0.15, 12)])
def test_night_slows_progress_to_60_percent_or_to_half_through_class_1(depth_m, turns):
    world = make_world(opening=NIGHT, links={1: (depth_m, 0)})
    assert run(world, "1 evacuate only 0401").arrival(3) == turns


def test_class_1_water_does_not_slow_walkers_by_day():
    assert run(make_world(links={1: (0.2, 0)}), "1 evacuate only 0401").arrival(3) == 6


def test_speed_factors_multiply():
    district = make_district(people=9000, share=1, road=1, shelters=((0, 9000),))
    game = run(make_world(district, opening=NIGHT), "1 evacuate only 0401; 1 move 1 0401")
    assert game[1].progress[3] == pytest.approx(2 * 0.5 * 0.6)


@pytest.mark.parametrize(("resolution", "hexes", "turns"), [(8, 2, 9), (10, 7, 6)])
def test_a_walk_takes_as_long_as_its_ground_at_any_resolution(resolution, hexes, turns):
    world = make_world(make_district(resolution=resolution))
    assert run(world, f"1 evacuate only 0{hexes + 1}01").arrival(hexes) == turns


def test_a_convoy_takes_twelve_plus_the_distance_and_passes_water_that_stops_walkers():
    world = make_world(make_district(exits=(7,)), links={5: (0.4, 0)})
    game = run(world, "1 convoy 0501 brush 1")
    assert (game.arrival(4), game[24].people.out_of_area[4]) == (12 + 3, 100)


def test_a_convoy_seats_two_thousand():
    world = make_world(make_district(exits=(7,), share=0.9))
    state = run(world, "1 convoy 0501")[24]
    assert state.people.out_of_area[3:6].tolist() == [900, 900, 200]


def test_a_convoy_ties_up_every_unit_until_it_ends():
    orders = "1 pump P1 0101 0201; 2 convoy 0801 brush 1; 13 move 1 0301; 13 convoy 0201;"
    game = run(make_world(make_district(exits=(7,))), orders + "14 move 1 0301")
    assert {unit.status for unit in game[12].units} == {UnitStatus.CONVOY}
    assert game.refusals == ["convoy", "convoy"]
    assert (game.unit(14, "1").hex, game.unit(14, "P1").task) == (2, None)
