from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.games.dice import Dice
from gisplan.games.radiation.game import give, new_game, play_on, replayed, undo
from gisplan.games.radiation.ground import classic_ground
from gisplan.games.radiation.layout import lay_out
from gisplan.games.radiation.orders import Go, Stop, order_to_text, text_to_order
from gisplan.games.radiation.planner import plan_move
from gisplan.games.radiation.players import legal_orders
from gisplan.games.radiation.ranking import standings
from gisplan.rules.radiation import Radiation
from tests.games.radiation.paper import Table

GROUND = classic_ground()


def start(seed, seating, contamination=False, teams=None):
    board = lay_out(GROUND, Radiation(), Dice(seed), len(seating), teams, contamination)
    return new_game(board, seed, seating)


OPENING = start(0, ["human"] * 2, contamination=True)


@settings(max_examples=20)
@given(st.integers(0, 2**63 - 1), st.integers(1, 5), st.booleans(), st.integers(1, 5))
def test_random_play_conserves_people_and_always_ends(seed, players, contamination, teams):
    game = play_on(start(seed, ["random"] * players, contamination, min(teams, players)))
    assert game.state.ending
    for state in game.frames:
        assert state.waiting.min() >= 0
        for each in standings(game.board, state):
            assert each.saved + each.dead + each.stranded == 20
            assert each.drivers_saved + each.drivers_dead + each.drivers_stranded == 3
            assert min(each.counters, each.stamina, each.supplies) >= 0
        parked = {(v.hex, v.seat) for v in state.vehicles if v.on_board}
        hexes = [place for place, _ in parked if place not in game.board.exits]
        assert len(hexes) == len(set(hexes) - game.board.closed)
        assert all(sum(v.aboard) <= game.board.fleet(v.kind).seats for v in state.vehicles)


def test_the_good_player_beats_the_random_one_from_either_seat():
    for seed in range(10):
        seating = ["good", "random"] if seed % 2 else ["random", "good"]
        game = play_on(start(seed, seating, contamination=seed > 5))
        good = standings(game.board, game.state)[seating.index("good")]
        assert (good.rank, good.saved > 5) == (1, True)


def plan(table):
    orders = plan_move(table.board, table.state, table.state.mover)
    return [order_to_text(order, table.board) for order in orders]


def test_the_good_player_chains_pick_ups_on_its_way_to_an_airfield():
    table = Table(([8, 9, 9], [16, 7, 16])).give("stop")
    assert plan(table)[:5] == ["go 8", "load 1 healthy", "go 9", "load 2 healthy", "go 10"]


@pytest.mark.parametrize(("reactor", "first"), [(6, "go 8"), (14, "go 12")])
def test_the_good_player_fetches_first_those_with_the_dose_to_come(reactor, first):
    table = Table(([8, 8, 12, 12], [10, 10, 10]), reactors=(reactor,)).give("stop", "stop")
    assert plan(table.tokens(2))[0] == first


def test_the_good_player_flies_out_when_the_game_will_end_before_another_trip():
    table = Table(([17], [10, 10, 10]))
    assert plan(table)[0] == "go 12"
    assert plan(table.tokens(0, 3, 3, 3, 3, 3)) == ["fly"]


def test_the_same_seed_gives_the_same_game_and_its_log_replays_it():
    game = play_on(start(3, ["good", "random", "good"], contamination=True))
    assert play_on(start(3, game.seating, contamination=True)).log == game.log
    again = replayed(start(3, game.seating, contamination=True), game.log)
    assert standings(again.board, again.state) == standings(game.board, game.state)
    assert {"spread", "fly", "unload"} <= {entry.text.split()[0] for entry in game.log}


def test_orders_never_change_the_dice():
    games = [play_on(start(5, [name])) for name in ("good", "random")]
    assert len({tuple(state.tokens for state in game.frames[:6]) for game in games}) == 1


def test_undo_goes_back_within_a_move_and_no_further():
    leg = next(o for o in legal_orders(OPENING.board, OPENING.state) if isinstance(o, Go))
    back = undo(give(OPENING, leg))
    assert (back.state, back.log) == (OPENING.state, ())
    for game in (OPENING, give(OPENING, Stop())):
        with pytest.raises(InputError, match="nothing to undo"):
            undo(game)


WORDS = [
    "go",
    "load",
    "unload",
    "fly",
    "stop",
    "salvage",
    "spread",
    "vent",
    "bus",
    "sick",
    "1",
    "9",
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*WORDS, *GROUND.labels[:3]]) | st.text(max_size=4), max_size=4))
def test_any_text_is_either_a_legal_order_or_a_clear_refusal(words):
    with suppress(InputError):
        order = text_to_order(" ".join(words), OPENING.board)
        assert text_to_order(order_to_text(order, OPENING.board), OPENING.board) == order
        give(OPENING, order)
        assert order in legal_orders(OPENING.board, OPENING.state)
