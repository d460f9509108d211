"""What holds under any play, and games that must replay exactly in every release."""

import json
import os
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.games.flood.board.counters import CONVOY, Status
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.episode import play
from gisplan.games.flood.turn.groups import free_places
from gisplan.games.flood.turn.step import step
from gisplan.games.log import parse_log
from gisplan.language.catalogue import catalogue
from tests.games.flood.boards import comparable, make_world, random_log, run, valley

GOLDEN = Path(__file__).parent / "golden"


@given(st.integers(0, 10**6), st.sampled_from([3, 14, 18]), st.sampled_from([2.0, 5.0, 9.0]))
def test_random_play_conserves_people_and_never_overfills_a_shelter(seed, hour, years):
    world = valley(years, seed=seed, opening=Opening(60 * hour, gathering=seed % 3 == 0))
    episode, board = play(world, log=random_log(seed)), world.board
    for state in episode.states:
        counts, groups = np.array(list(vars(state.people).values())), state.groups
        assert (counts >= 0).all()
        assert (counts.sum(axis=0) == board.present).all()
        assert (np.bincount(groups.hex, groups.people, 48) == state.people.walking).all()
        assert state.occupants.sum() == state.people.sheltered.sum()
        assert (free_places(board, state) >= 0).all()
        assert groups.people[groups.shelter == CONVOY].sum() <= 2000
    score = episode.score
    assert 0 <= score.saved <= score.threatened
    assert score.points_saved <= score.bound
    said = [e.message for e in episode.events] + [e.refusal for e in episode.log if e.refusal]
    assert all(catalogue("en")(text) != catalogue("fr")(text) for text in said)


def test_a_turn_is_card_orders_units_water_rolls_progress_losses_and_then_news():
    """Each step finds the work of the one before, all within turn 1."""
    water = {"hexes": {5: (1.0, 1)}, "links": {2: (0.6, 1)}}
    rules = {"alert": {"siren": 12, "cell": 12}, "losses": {"mean": 0}}
    orders = "1 move 11 0601; 1 evacuate only 0601; 1 facilitator card reinforcements"
    game = run(make_world(rules=rules, turns=1, **water), orders)
    people = game[1].people
    assert game.unit(1, "11").hex == 5  # the card's patrol took an order, and beat the water
    assert people.upstairs[5] == 900  # it alerted them, and they went up before the losses
    assert (people.walking[5], game[1].status[5]) == (0, Status.BLOCKED)  # the water beat them
    assert 0 < people.victims[5] <= 100
    assert game[1].picture.hex_class[5] == 4


def test_a_step_changes_nothing_that_it_is_given():
    world = valley(seed=4)
    episode = play(world, log=random_log(4))
    before = comparable([episode.states, world.hazard])
    for state in episode.states[:-1]:
        step(world, state, ["evacuate 0603", "stay North-East", "facilitator card rumour"])
    assert comparable([episode.states, world.hazard]) == before


def test_the_log_replays_exactly_from_the_opening_or_from_any_turn():
    world = valley(seed=6)
    episode = play(world, log=random_log(6))
    log = parse_log("\n".join(map(str, episode.log)), "log")
    assert comparable(play(world, log=log).states) == comparable(episode.states)
    assert comparable(play(world, log=log, so_far=episode.states[:9]).states) == comparable(
        episode.states
    )


@pytest.mark.parametrize(("name", "hour", "seed"), [("day", 14, 11), ("dusk", 18, 12)])
def test_a_golden_game_replays_as_recorded(name, hour, seed):
    """If a rule was changed on purpose, run this with GISPLAN_REWRITE=1 and read the difference."""
    log = parse_log((GOLDEN / f"{name}.txt").read_text("utf-8"), name)
    episode = play(valley(seed=seed, opening=Opening(60 * hour)), log=log)
    lines = [json.dumps(asdict(episode.score))]
    for state in episode.states:
        people = {key: int(count.sum()) for key, count in vars(state.people).items()}
        lines += [f"turn {state.turn}: {people}", f"  known {state.picture.hex_class.tolist()}"]
        lines += [f"  {entry.text}: {entry.refusal.key}" for entry in state.log if entry.refusal]
        lines += [f"  {event.message.key} {list(event.hexes)}" for event in state.events]
    record = GOLDEN / f"{name}.record.txt"
    if os.environ.get("GISPLAN_REWRITE"):
        record.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
    assert lines == record.read_text("utf-8").splitlines()
