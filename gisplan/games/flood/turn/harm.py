"""Losses in deep water, and the supplies of hexes that it isolates."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import BOATS_ONLY, HOSTILE
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked, reaches
from gisplan.games.flood.board.world import World
from gisplan.games.flood.state import State
from gisplan.games.flood.turn.conditions import Conditions
from gisplan.games.flood.turn.feed import announce
from gisplan.rules.people import LossRules

MEAN_ROLL = 7


def mortality(depth_m: FloatArray, rules: LossRules) -> FloatArray:
    """Jonkman's share lost in slowly rising water.

    >>> mortality(np.array([1.0, 3.0]), LossRules()).round(4).tolist()
    [0.0029, 0.009]
    """
    share: FloatArray = ndtr((np.log(depth_m) - rules.mean) / rules.spread)
    return share


def take_losses(world: World, state: State, now: Conditions) -> None:
    """Count the victims of deep water.

    Only a new peak costs lives, and only among people with no shelter at that moment.
    """
    board, rules, people = world.board, world.rules, state.people
    hostile = np.flatnonzero(now.hex_class >= HOSTILE)
    if not rules.losses.counted or not hostile.size:
        return
    share = mortality(now.hex_m[hostile].astype(float), rules.losses)
    added = np.maximum(share - state.loss_share[hostile], 0)
    state.loss_share[hostile] += added
    luck = world.dice.roll(0, "losses", len(board.quarter_names)) / MEAN_ROLL
    night = rules.night.loss_factor if board.is_dark(state.minute) else 1
    at_risk = people.exposed + people.walking
    involved = np.where(at_risk > 0, at_risk + people.victims, 0)
    state.losses_due[hostile] += involved[hostile] * added * luck[board.quarter[hostile]] * night
    owed = np.bincount(board.quarter, state.losses_due - people.victims)
    before = people.victims.copy()
    for quarter in np.flatnonzero(owed >= 0.5):
        _lose(state, hostile[board.quarter[hostile] == quarter], int(owed[quarter] + 0.5))
    lost = people.victims - before
    announce(board, state, "loss", "victims", lost > 0, secret=True, count=lost.sum())


def use_supplies(world: World, state: State, now: Conditions) -> None:
    board, rules, people = world.board, world.rules.supplies, state.people
    before, state.isolated = state.isolated, _isolated(board, state, now)
    if not state.isolated.any():
        return
    newly = state.isolated & ~before & (board.present > 0)
    announce(board, state, "water", "isolated", newly, secret=True)
    meals_before = state.isolated_min // rules.lasts_min
    state.isolated_min += state.isolated * state.span.minutes
    meals = state.isolated_min // rules.lasts_min - meals_before
    due = np.flatnonzero(meals)
    mouths = (people.exposed + people.upstairs + people.walking)[due]
    eaten = np.ceil(mouths / rules.people).astype(np.int64)
    for_the_last = np.maximum(state.supplies[due] - eaten * (meals[due] - 1), 0)
    state.unsupplied[due] = np.maximum(state.unsupplied[due], mouths - for_the_last * rules.people)
    state.supplies[due] = np.maximum(for_the_last - eaten, 0)


def _isolated(board: Board, state: State, now: Conditions) -> BoolArray:
    """Hexes whose open links are all at class 3, and islands with no way out under class 3."""
    on_foot, by_road = np.isfinite(board.links.walk_steps), np.isfinite(board.links.drive_cost)
    exists = (on_foot | by_road) & ~now.cut
    shallow = (on_foot & (state.walk_class < BOATS_ONLY)) | (
        by_road & (state.drive_class < BOATS_ONLY)
    )
    passable = exists & shallow
    if (passable == exists).all() and not now.shelter_flooded.any():
        return np.zeros(board.hexes, bool)
    ends, shelters = board.links.ends, board.shelters.hex
    enclosed = marked(board, ends[exists]) & ~marked(board, ends[passable])
    dry_way = reaches(board, exists, board.exit | marked(board, shelters))
    way = reaches(board, passable, board.exit | marked(board, shelters[~now.shelter_flooded]))
    return enclosed | (dry_way & ~way)


def _lose(state: State, hexes: IntArray, victims: int) -> None:
    """Take each victim from the hex that is furthest behind its share."""
    people = state.people
    for _ in range(victims):
        at_risk = people.waiting[hexes] + people.downstairs[hexes] + people.walking[hexes]
        peopled = hexes[at_risk > 0]
        if not peopled.size:
            return
        row = peopled[(state.losses_due[peopled] - people.victims[peopled]).argmax()]
        pool = max((people.waiting, people.downstairs, people.walking), key=lambda p: int(p[row]))
        pool[row] -= 1
        people.victims[row] += 1
        if pool is people.walking:
            _lose_walker(state, int(row))


def _lose_walker(state: State, row: int) -> None:
    groups = state.groups
    lost = np.arange(len(groups)) == (groups.people * (groups.hex == row)).argmax()
    state.seats += int(groups.by_convoy[lost].sum())
    state.groups = replace(groups, people=groups.people - lost).take(groups.people > lost)
