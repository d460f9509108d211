"""What the centre knows, and what it cannot."""

from dataclasses import replace

import numpy as np
import pytest

from gisplan.games.flood.board.counters import NEVER
from gisplan.games.flood.episode import play
from gisplan.games.flood.orders.desk import preview_order
from gisplan.games.flood.orders.expectation import expected_trips
from gisplan.games.flood.players import make_player
from gisplan.games.flood.turn.step import briefing
from tests.games.flood.boards import (
    DAY,
    NIGHT,
    comparable,
    make_district,
    make_world,
    run,
    valley,
    valley_library,
)

SILENT = {"observation": {"report_share": 0}}


@pytest.mark.parametrize(("opening", "seen"), [(DAY, [0, 2, 3, 4, 6]), (NIGHT, [0, 3, 6])])
def test_patrols_see_round_them_by_day_and_trucks_and_stations_their_own_hex(opening, seen):
    district = make_district(sites=(("police", 3), ("station", 6)))
    water = dict.fromkeys(range(8), (0.35, 1))
    picture = run(make_world(district, rules=SILENT, opening=opening, hexes=water))[1].picture
    assert np.flatnonzero(picture.hex_class == 2).tolist() == seen
    assert set(np.delete(picture.hex_class, seen)) == {NEVER}


def test_the_last_known_value_stays_and_ages():
    game = run(make_world(rules=SILENT, hexes={5: (0.2, 1, 3)}), "1 move 1 0601; 3 move 1 0101")
    assert (game[9].picture.hex_class[5], game[9].picture.hex_turn[5]) == (1, 2)


@pytest.mark.parametrize(("opening", "share"), [(DAY, 0.5), (NIGHT, 0.25)])
def test_half_the_hexes_report_two_turns_late_and_one_in_three_is_off_by_one(opening, share):
    water = {row: [(0.35, 0), (2.0, 1)] for row in range(2500)}
    game = run(make_world(make_district(50, 50), opening=opening, hexes=water, turns=2))
    assert (game[1].picture.hex_class[~game[1].picture.hex_exact] == NEVER).all()
    picture = game[2].picture
    reports = picture.hex_class[picture.hex_turn == 0]
    assert len(reports) / 2500 == pytest.approx(share, abs=0.03)
    assert np.bincount(reports) / len(reports) == pytest.approx([0, 1 / 6, 2 / 3, 1 / 6], abs=0.04)


def test_empty_hexes_never_report():
    game = run(make_world(make_district(people=[9, 9, 9, 9, 0, 9, 9, 9])))
    assert np.flatnonzero(game[24].picture.hex_turn == NEVER).tolist() == [4]


@pytest.mark.parametrize("player", ["reactive", "forecast"])
def test_two_storms_that_look_alike_so_far_give_a_player_identical_knowledge(player):
    def alike(seed):
        return valley(3.0, seed=seed).bulletin(7) == valley(5.0, seed=seed).bulletin(7)

    seed, received = next(filter(alike, range(99))), []
    for years in (3.0, 5.0):
        world = valley(years, seed=seed)
        episode = play(world, make_player(player, world, valley_library(world.board)))
        received.append([briefing(world, state) for state in episode.states[:8]])
    assert comparable(received[0][:7]) == comparable(received[1][:7])
    assert comparable(received[0][7]) != comparable(received[1][7])


def test_unseen_water_changes_nothing_that_the_player_receives_even_as_people_reroute():
    district = make_district(12, 2, sites=(("police", 23), ("depot", 23)))
    dry = make_world(district, rules=SILENT)
    cut = (dry.board.link_between(2, other) for other in (4, 5))
    water = {"links": dict.fromkeys(cut, (0.4, 2)), "hexes": {6: (3.0, 2)}}
    received, targets = [], []
    for world in (dry, make_world(district, rules=SILENT, **water)):
        state = run(world, "1 evacuate only 0501")[4]
        known = briefing(world, state)
        received.append([known, expected_trips(known), preview_order(known, [], "evacuate 0301")])
        targets.append(state.groups.target[0])
    assert targets == [7, 8]
    assert comparable(received[0]) == comparable(received[1])


def test_knowledge_does_not_hold_the_seed():
    world = make_world(rules=SILENT)
    first, second = (run(replace(world, seed=seed)).episode.knowledge(2) for seed in (1, 2))
    assert comparable(first) == comparable(second)
