"""Isolation, supplies and losses."""

from dataclasses import replace

import pytest

from tests.games.flood.boards import DAY, NIGHT, make_district, make_world, run

AT_1_M, AT_3_M = 0.002858, 0.009036  # Phi((ln depth - 7.60) / 2.75), from tables


def rolling(total, world):
    """The same world, with a seed whose loss roll is `total`."""
    worlds = (replace(world, seed=seed) for seed in range(999))
    return next(other for other in worlds if other.dice.roll(0, "losses") == total)


def crowd(people=100_000):
    return make_district(3, people=people, share=1, shelters=((0, 10**6),))


def test_a_hex_or_an_island_with_no_way_out_under_class_3_is_isolated():
    def isolated(depth_m, **options):
        world = make_world(make_district(4, **options), links={1: (depth_m, 1)}, turns=1)
        return run(world)[1].isolated.tolist()

    assert isolated(0.49) == [False] * 4
    assert isolated(0.5) == [False, False, True, True]
    assert isolated(0.5, exits=(3,)) == [False] * 4


def test_a_hex_whose_links_are_all_at_class_3_is_isolated_even_with_a_shelter():
    assert run(make_world(links={0: (0.5, 1)}, turns=1))[1].isolated[0]


def test_each_thousand_people_or_part_use_one_supply_every_six_turns():
    game = run(make_world(make_district(3, people=[1, 1000, 1001]), links={0: (0.6, 1)}, turns=12))
    assert [game[turn].supplies[1:].tolist() for turn in (5, 6, 12)] == [[2, 2], [1, 0], [0, 0]]
    assert (game[11].unsupplied.sum(), game.score.unsupplied) == (0, 1001)


def test_a_boat_trip_adds_one_supply_after_three_turns():
    world = make_world(make_district(2, people=[1, 2500]), links={0: (0.6, 1)}, turns=6)
    assert run(world).score.unsupplied == 500
    game = run(world, "2 supply B1 0201; 3 supply B1 0201")
    assert [game[turn].supplies[1] for turn in (3, 4)] == [2, 3]
    assert (game.score.unsupplied, game.refusals) == (0, ["busy"])


@pytest.mark.parametrize(
    ("roll", "opening", "factor"), [(7, DAY, 1), (12, DAY, 12 / 7), (7, NIGHT, 1.5)]
)
def test_losses_follow_the_curve_times_the_quarters_roll_and_the_night(roll, opening, factor):
    world = rolling(roll, make_world(crowd(), hexes={2: (1.0, 2)}, opening=opening, turns=4))
    assert run(world).score.victims == round(100_000 * AT_1_M * factor)


def test_losses_go_by_the_peak_so_far_and_only_in_class_4():
    water = {1: (0.7, 1), 2: [(1.0, 1), (3.0, 3, 3)]}
    game = run(rolling(7, make_world(crowd(), hexes=water, turns=5)))
    victims = [game[turn].people.victims.tolist() for turn in (2, 5)]
    assert victims == [[0, 0, round(100_000 * AT_1_M)], [0, 0, round(100_000 * AT_3_M)]]


def test_fractions_add_up_over_the_quarter_before_rounding():
    water = dict.fromkeys(range(3), (1.0, 1))
    assert run(rolling(7, make_world(crowd(120), hexes=water, turns=1))).score.victims == 1


def test_walkers_are_at_risk_in_the_hex_they_left_and_people_upstairs_are_not():
    district = make_district(3, people=100_000, share=0.5, shelters=((0, 10**6),))
    world = rolling(7, make_world(district, hexes={2: (1.0, 2)}))
    game = run(world, "1 evacuate only 0301")
    assert game.score.victims == round(50_000 * AT_1_M)
    assert game[24].occupants[0] == 50_000 - game.score.victims
