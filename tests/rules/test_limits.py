"""Any figure that the ruleset accepts can be played with, however extreme."""

from contextlib import suppress
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from gisplan.errors import InputError
from gisplan.games.dice import Dice
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.episode import play
from gisplan.games.flood.players import make_player
from gisplan.games.radiation.game import new_game, play_on
from gisplan.games.radiation.ground import classic_ground
from gisplan.games.radiation.layout import lay_out
from gisplan.games.radiation.ranking import standings
from gisplan.rules.ruleset import Rules
from gisplan.rules.section import Section
from tests.games.flood.boards import random_log, valley, valley_library

NUMBERS = (-(10**30), -(10**4), -12, 0, 1e-9, 0.5, 1, 2, 8, 12, 50, 100, 1000, 10**7, 10**30)
FLOOD_TABLES = (
    "water", "bulletin", "presence", "centre", "services", "actions", "observation", "alert",
    "progress", "supplies", "losses", "night", "cards", "politics", "score", "season",
)  # fmt: skip


def extremes(section, path):
    """(path, value) for the least and the greatest number that each figure accepts."""
    for key, value in section:
        if isinstance(value, Section):
            yield from extremes(value, (*path, key))
        elif type(value) in (int, float):
            accepted = []
            for number in NUMBERS:
                with suppress(ValidationError):
                    section.model_validate(dict(section) | {key: number})
                    accepted.append(((*path, key), number))
            yield from accepted[:: max(len(accepted) - 1, 1)]


def changed(path, number):
    content = table = Rules().model_dump()
    for name in path[:-1]:
        table = table[name]
    table[path[-1]] = number
    return Rules.model_validate(content)


FLOOD = [found for name in FLOOD_TABLES for found in extremes(getattr(Rules(), name), (name,))]
RADIATION = list(extremes(Rules().radiation, ("radiation",)))


@settings(max_examples=20)
@given(st.sampled_from(FLOOD))
def test_a_flood_is_played_to_its_end_with_everyone_accounted_for(extreme):
    world = valley(rules=changed(*extreme), opening=Opening(18 * 60, gathering=True))
    world = replace(world, seed=3)
    player = make_player("forecast", world, valley_library(world.board))
    episode = play(world, player, random_log(3))
    assert (sum(vars(episode.states[-1].people).values()) == world.board.present).all()
    assert 0 <= episode.score.saved <= episode.score.threatened


@settings(max_examples=8)
@given(st.sampled_from(RADIATION))
def test_a_radiological_game_is_played_to_its_end_or_refused(extreme):
    rules = changed(*extreme).radiation
    with suppress(InputError):
        board = lay_out(classic_ground(), rules, Dice(1), 2, contamination=True)
        game = play_on(new_game(board, 1, ("good", "random")))
        for result in standings(board, game.state):
            assert result.saved + result.dead + result.stranded == rules.people
