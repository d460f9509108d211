from dataclasses import replace

import numpy as np
import pytest

from gisplan.errors import InputError
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.board.zones import make_zones
from gisplan.games.flood.episode import play
from gisplan.games.flood.players import PLAYERS, make_player
from gisplan.games.flood.players.deadlines import Deadlines, delays_of
from gisplan.games.flood.players.planner import believe
from tests.games.flood.boards import (
    DAY,
    make_district,
    make_flood,
    make_world,
    run,
    valley,
    valley_library,
)


def played(name, world):
    return play(world, make_player(name, world, valley_library(world.board)))


def verbs(episode):
    return {entry.text.split()[0] for entry in episode.log}


@pytest.mark.parametrize("name", PLAYERS)
def test_a_player_gives_only_legal_orders(name):
    for seed in range(2):
        assert not [entry for entry in played(name, valley(seed=seed)).log if entry.refusal]


def test_an_unknown_player_lists_the_players():
    with pytest.raises(InputError, match="none, blanket"):
        make_player("wizard", valley())


def test_blanket_orders_everyone_out():
    assert played("blanket", valley(1.0)).states[-1].ordered_out.all()


def test_reactive_waits_until_it_has_seen_water():
    ordered = played("reactive", valley(opening=DAY)).states[-1].ordered_turn
    assert ordered[ordered > 0].min() > 9


def test_the_forecaster_waits_for_the_bulletin_and_the_oracle_does_not():
    """Only the 5-year storm floods hex 0301, and late."""
    world = make_world(hexes={2: (0.6, 20)})
    library = [*(make_flood(world.board, years=years) for years in (1.0, 2.0, 3.0)), world.hazard]
    world = replace(world, mapped_zones=make_zones(world.hazard, library))
    episodes = (play(world, make_player(name, world, library)) for name in ("forecast", "oracle"))
    assert [episode.states[-1].ordered_turn[2] for episode in episodes] == [8, 1]


def test_the_planner_uses_pumps_and_patrols_where_the_water_would_overtake_people():
    world = make_world(make_district(12), links={2: (0.4, 9)})
    world = replace(world, mapped_zones=make_zones(world.hazard, [world.hazard]))
    episode = play(world, make_player("oracle", world))
    assert verbs(episode) >= {"evacuate", "pump", "move"}
    assert episode.score.saved >= 300


def test_the_planner_refuses_to_evacuate_a_safe_sector_and_obeys_for_a_threatened_one():
    world = valley(opening=DAY)
    for label, answer in (("0103", "refuse"), ("0803", "obey")):
        acts = run(world, f"1 facilitator card political {label}").episode.log
        assert answer in verbs(play(world, make_player("oracle", world), acts))


def test_beliefs_follow_bayes_rule():
    world = valley()
    known = run(world).episode.knowledge(5)
    assert (known.bulletin.low, known.bulletin.high) == (3, 5)
    # A 5-year storm always gives this range; a 3-year one needs two coins: 1/5 against 1/3 x 1/4.
    weights = believe(known, valley_library(world.board)).weights
    assert weights == pytest.approx([0, 0, 5 / 17, 12 / 17])


def test_the_latest_start_is_the_last_turn_that_still_gets_people_in():
    world = make_world(links={1: (0.3, 12)})
    latest = Deadlines(world.board, world.hazard).latest_for_most(np.array([True]), 1.0)
    assert latest[3] == 6
    assert [run(world, f"{turn} evacuate only 0401").score.saved for turn in (6, 7)] == [100, 0]


def test_the_chance_of_setting_off_at_once_is_that_of_both_rolls():
    board = replace(make_world(sure=False).board, sirens=np.array([False]))
    assert delays_of(board, 1, np.zeros(8, bool)).in_time(np.arange(8), np.zeros(8))[
        0
    ] == pytest.approx(26 / 36 * 33 / 36)


@pytest.mark.parametrize("town", [{"columns": 1}, {"shelters": ()}, {"road": 0}, {"people": 0}])
def test_a_board_with_nowhere_to_go_or_nobody_on_it_still_plays(town):
    world = make_world(make_district(**town), opening=Opening(), hexes={0: (1.0, 2)}, turns=8)
    for name in PLAYERS:
        score = play(world, make_player(name, world, [world.hazard])).score
        assert score.saved <= score.threatened == world.board.no_upper_floor[0]


def test_a_player_gives_no_order_that_a_files_orders_have_ruled_out():
    world = valley(opening=DAY)
    written = run(world, "1 move 1 0203; 1 move 2 0203").episode.log
    log = play(world, make_player("blanket", world), written).states[1].log
    assert [(entry.text.split()[0], entry.refusal) for entry in log] == [
        ("move", None), ("move", None), ("evacuate", None),
    ]  # fmt: skip
