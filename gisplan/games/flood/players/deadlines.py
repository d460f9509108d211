"""How late each hex can be ordered out of a storm, and the chance that its people then get in."""

import math
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import NEVER, ROUNDING
from gisplan.games.flood.board.hazard import BoardFlood, first_turn
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import NearestGoals, field_to, marked, redirect
from gisplan.games.flood.turn.alert import NATURAL, alert_needed, passes, roll_modifier

TWO_DICE = np.add.outer(np.arange(1, 7), np.arange(1, 7)).ravel()
LONGEST_DELAY = 24  # steps
MOST_NETWORKS = 32


class Deadlines:
    """One storm's closing times, in steps. A link that closes is taken never to reopen."""

    def __init__(self, board: Board, hazard: BoardFlood) -> None:
        self.board, self.hazard = board, hazard
        self._steps_a_turn = board.rules.clock.turn_min / board.rules.clock.step_min
        self.last_step = math.ceil(hazard.turns * self._steps_a_turn)
        self._starts: dict[tuple[bytes, float], FloatArray] = {}

    @cached_property
    def link_step(self) -> IntArray:
        """The last step in which each link can be walked."""
        return self._last_step_under(self.hazard.walk_m, self.board.rules.water.blocking_m)

    def latest_start(self, has_room: BoolArray, pace: float) -> FloatArray:
        """For each of the storm's onsets, the last step in which its people can set off.

        They must be out of their street before it is reached, then get to one of those shelters.
        """
        key = has_room.tobytes(), pace
        if key not in self._starts:
            board, onsets = self.board, self.hazard.onsets
            out_steps = board.base_steps / board.rules.progress.alone
            at_home = np.ceil(onsets.minute / board.rules.clock.step_min - out_steps - ROUNDING)
            self._starts[key] = np.minimum(self._by_links(has_room, pace)[onsets.hex], at_home)
        return self._starts[key]

    def latest_for_most(self, has_room: BoolArray, pace: float) -> FloatArray:
        """For each hex, that step for half of those who could ever get out; 0 if nobody could."""
        latest, onsets = self.latest_start(has_room, pace), self.hazard.onsets
        order = np.lexsort((-latest, onsets.hex))
        hexes, latest, share = (
            onsets.hex[order],
            latest[order],
            (onsets.share * (latest >= 1))[order],
        )
        able = np.bincount(hexes, share, self.board.hexes)
        later = np.cumsum(share) - share - (np.cumsum(able) - able)[hexes]
        enough = (share > 0) & (later < able[hexes] / 2)
        steps = np.where(able > 0, np.inf, 0)
        np.minimum.at(steps, hexes[enough], latest[enough])
        return steps

    def _by_links(self, has_room: BoolArray, pace: float) -> FloatArray:
        board = self.board
        latest = np.full(board.hexes, -np.inf)
        shelters = marked(board, board.shelters.hex[has_room & ~self.hazard.shelter_floods])
        for step, costs, field in self._networks:
            redirect(field, board, costs, shelters)
            target = board.base_steps + field.cost
            latest = np.maximum(latest, step + 1 - np.ceil(target / pace - ROUNDING))
        return latest

    @cached_property
    def _networks(self) -> list[tuple[int, FloatArray, NearestGoals]]:
        """The walking costs just before each closure, or before some of them if there are many."""
        steps = np.unique(np.append(self.link_step, self.last_step))
        steps = steps[steps > 0]
        steps = steps[np.unique(np.linspace(0, len(steps) - 1, MOST_NETWORKS).round().astype(int))]
        board, nowhere = self.board, np.zeros(self.board.hexes, bool)
        costs = {s: np.where(self.link_step >= s, board.links.walk_steps, np.inf) for s in steps}
        return [(int(s), costs[s], field_to(board, costs[s], nowhere)) for s in steps]

    def _last_step_under(self, depth_m: FloatArray, limit_m: float) -> IntArray:
        """For each column of depths by turn, which change evenly within a turn."""
        turn, columns = first_turn(depth_m >= np.float32(limit_m)), np.arange(depth_m.shape[1])
        before_m, after_m = depth_m[np.maximum(turn - 1, 0), columns], depth_m[turn, columns]
        share = ((limit_m - before_m) / np.maximum(after_m - before_m, 1e-6)).clip(1e-3, 1)
        closing = np.ceil((turn - 1 + share) * self._steps_a_turn - ROUNDING).astype(np.int64)
        return np.where(turn == NEVER, self.last_step, closing - 1)


class Delays(NamedTuple):
    """How long each hex may take to set off once it is ordered."""

    needed: IntArray  # its alert roll
    chances: FloatArray  # by that roll and by steps: the chance of no longer a delay

    def in_time(self, hexes: IntArray, spare_steps: FloatArray) -> FloatArray:
        """For each of those hexes, the chance of setting off with no more delay than that."""
        column = spare_steps.clip(-1, LONGEST_DELAY).astype(np.int64)
        return self.chances[self.needed[hexes], column + 1]


def delays_of(board: Board, minute: int, unpowered: BoolArray) -> Delays:
    rules = board.rules
    modifier = roll_modifier(board, minute)
    return Delays(alert_needed(board, unpowered), _chances(modifier, rules.alert.preparation))


@cache
def _chances(modifier: int, preparation: int) -> FloatArray:
    """Both rolls are first tried in the order's own step: the delay is two geometric waits."""
    waits = np.arange(LONGEST_DELAY + 1)

    def wait(needed: int) -> FloatArray:
        chance = passes(TWO_DICE, modifier, needed).mean()
        odds: FloatArray = chance * (1 - chance) ** waits
        return odds

    both = [np.convolve(wait(n), wait(preparation))[: len(waits)] for n in range(NATURAL + 1)]
    return np.pad(np.cumsum(both, axis=1), ((0, 0), (1, 0)))
