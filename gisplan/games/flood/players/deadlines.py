"""How late each hex can be ordered out of a storm, and the chance that its people then get in."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.alert import NATURAL, alert_needed, passes, roll_modifier
from gisplan.games.flood.board import Board
from gisplan.games.flood.hazard import Hazard, first_turn
from gisplan.games.flood.paths import Field, field_to, marked, redirect
from gisplan.games.flood.pieces import BLOCKING, BOATS_ONLY, NEVER, ROUNDING

TWO_DICE = np.add.outer(np.arange(1, 7), np.arange(1, 7)).ravel()
LONGEST_DELAY = 24


class Deadlines:
    """One storm's closing times. A link or shelter that closes is taken never to reopen."""

    def __init__(self, board: Board, hazard: Hazard) -> None:
        self.board, self.hazard = board, hazard
        self._starts: dict[tuple[bytes, float], FloatArray] = {}

    @cached_property
    def link_turn(self) -> IntArray:
        """The last turn at which each link can be walked."""
        rules, hazard = self.board.rules, self.hazard
        too_deep = hazard.walk_class >= BLOCKING
        if rules.advice:
            too_deep |= hazard.walk_m >= rules.planning.route_depth_m
        return self._last_turn(too_deep)

    @cached_property
    def shelter_turn(self) -> IntArray:
        return self._last_turn(self.hazard.shelter_flooded)

    def latest_start(self, has_room: BoolArray, pace: float) -> FloatArray:
        """The last turn at which a threatened hex can set off and reach one of those shelters."""
        key = has_room.tobytes(), pace
        if key not in self._starts:
            self._starts[key] = self._latest_start(has_room, pace)
        return self._starts[key]

    def _latest_start(self, has_room: BoolArray, pace: float) -> FloatArray:
        board = self.board
        latest = np.full(board.hexes, -np.inf)
        for turn, costs, field in self._networks:
            shelters = marked(board, board.shelters.hex[has_room & (self.shelter_turn >= turn)])
            redirect(field, board, costs, shelters)
            target = board.base_turns + field.cost
            latest = np.maximum(latest, turn + 1 - np.ceil(target / pace - ROUNDING))
        # Leaving a deep street counts only before the water comes, or while it lasts.
        before_deep = self._last_turn(self.hazard.hex_class >= BOATS_ONLY)
        return np.where(self.hazard.danger[-1], latest, np.minimum(latest, before_deep))

    @cached_property
    def _networks(self) -> list[tuple[int, FloatArray, Field]]:
        """The walking costs just before each closure, until all the threatened are cut off."""
        last = self._last_turn(self.hazard.cut)[self.hazard.threatened].max(initial=0)
        turns = np.unique(
            np.concatenate([self.link_turn, self.shelter_turn]).clip(0, last)
        ).tolist()
        board, nowhere = self.board, np.zeros(self.board.hexes, bool)
        costs = {t: np.where(self.link_turn >= t, board.links.walk_turns, np.inf) for t in turns}
        return [(t, costs[t], field_to(board, costs[t], nowhere)) for t in turns if t > 0]

    def _last_turn(self, closed: BoolArray) -> IntArray:
        first = first_turn(closed)
        return np.where(first == NEVER, self.hazard.turns, first - 1)


class Delays(NamedTuple):
    """How long each hex may take to set off once it is ordered."""

    needed: IntArray  # its alert roll
    chances: FloatArray  # by that roll and by turns: the chance of no longer a delay

    def in_time(self, spare_turns: FloatArray) -> FloatArray:
        """For each hex, the chance of setting off with no more delay than it can spare."""
        column = spare_turns.clip(-1, LONGEST_DELAY).astype(np.int64)
        return self.chances[self.needed, column + 1]


def delays_of(board: Board, turn: int, unpowered: BoolArray) -> Delays:
    rules = board.rules
    modifier = NATURAL if rules.advice else roll_modifier(board, turn)
    return Delays(alert_needed(board, unpowered), _chances(modifier, rules.alert.preparation))


@cache
def _chances(modifier: int, preparation: int) -> FloatArray:
    """Both rolls are first tried in the order's own turn: the delay is two geometric waits."""
    waits = np.arange(LONGEST_DELAY + 1)

    def wait(needed: int) -> FloatArray:
        chance = passes(TWO_DICE, modifier, needed).mean()
        odds: FloatArray = chance * (1 - chance) ** waits
        return odds

    both = [np.convolve(wait(n), wait(preparation))[: len(waits)] for n in range(NATURAL + 1)]
    return np.pad(np.cumsum(both, axis=1), ((0, 0), (1, 0)))
