from collections import Counter

import pytest

from gisplan.errors import InputError
from gisplan.games.dice import Dice
from gisplan.games.radiation.ranking import standings, tie_break
from gisplan.games.radiation.rounds import Luck, playing_order
from tests.games.radiation.paper import Table

PLAYERS = [([15], [place] * 3) for place in (12, 13, 14, 16, 17)]


def test_a_round_is_leak_buses_leak_cars_repair_helicopters_sickness():
    table, seen = Table(([1], [12] * 3), PLAYERS[1], rolls=[1, 1, 1]), []
    for _ in range(6):
        seen.append((*table.mover, table.state.tokens[0], table.on_foot(1)[0]))
        table.give("stop")
    assert seen == [
        *[(seat, "bus", 1, 1) for seat in (0, 1)],
        *[(seat, "car", 2, 1) for seat in (0, 1)],
        *[(seat, "helicopter", 1, 1) for seat in (0, 1)],
    ]
    assert (table.state.round, table.on_foot(1)) == (2, [0, 1, 0])


def test_an_eight_leaks_nothing_and_a_sound_reactor_cannot_be_repaired():
    assert Table(PLAYERS[0], rolls=[8, 7, 3]).finish_round().state.tokens == (0, 0, 0, 0, 0, 0, 1)


def test_the_die_has_eight_fair_faces():
    luck = Luck(Table(PLAYERS[0]).board, Dice(1))
    faces = Counter(luck.die(number, step) for number in range(800) for step in (1, 3, 5))
    assert sorted(faces) == list(range(1, 9))
    assert all(250 < count < 350 for count in faces.values())


def test_the_first_player_rotates():
    table = Table(*PLAYERS[:3])
    assert [table.finish_round().mover[0] for _ in range(3)] == [1, 2, 0]
    assert playing_order(table.board, 2) == [1, 2, 0]


def test_a_teams_members_move_together():
    board = Table(*PLAYERS[:4], teams=2).board
    assert [playing_order(board, number) for number in (1, 2)] == [[0, 2, 1, 3], [1, 3, 2, 0]]


@pytest.mark.parametrize(
    ("tokens", "ending"),
    [((4,), "reactor"), ((3, 3, 3, 3, 3), "board"), ((3,), None), ((2, 3, 3, 3, 3), None)],
)
def test_the_game_ends_at_once_at_five_tokens_on_a_reactor_or_sixteen_in_all(tokens, ending):
    table = Table(([1], [12] * 3), rolls=[8, 1]).tokens(*tokens).give("stop")
    assert (table.state.ending and table.state.ending.key.split(".")[-1]) == ending
    assert table.on_foot(1) == [1, 0, 0]


def test_the_game_ends_when_nobody_is_left_to_save_and_then_takes_no_orders():
    table = Table(([9], [9, 10, 10])).give("load 1 healthy", "go 10", "fly", "fly")
    assert not table.state.ending
    assert table.give("fly").state.ending.key == "radiation.ending.nobody"
    with pytest.raises(InputError, match="game is over"):
        table.give("stop")


def ranks(*saved, teams=None):
    table = Table(*PLAYERS[: len(saved)], teams=teams or len(saved))
    for seat, people in enumerate(saved):
        table.service(seat, saved=people)
    return [standing.rank for standing in standings(table.board, table.state)]


def test_ranking_is_most_saved_then_most_healthy_then_most_sick():
    assert ranks((5, 0, 0), (0, 0, 6), (4, 0, 1), (4, 1, 0), (4, 1, 0)) == [2, 1, 5, 3, 3]


def test_a_team_is_ranked_on_its_members_average():
    assert ranks((4, 0, 0), (6, 0, 0), (7, 0, 0), teams=2) == [2, 1, 2]


@pytest.mark.parametrize(
    ("saved", "health"),
    [((2, 1, 0), "healthy"), ((1, 2, 0), "sick"), ((1, 1, 1), None), ((4, 0, 0), None)],
)
def test_a_win_on_equal_scores_names_what_broke_the_tie(saved, health):
    table = Table(([5], [3, 4, 5]), ([6], [6, 7, 8]))
    state = table.state.with_service(0, saved=(1, 1, 1)).with_service(1, saved=saved)
    assert tie_break(table.board, state) == health
