"""The `forecast` and `oracle` players: one planner, given the possible storms or the true one."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.games.flood import ways
from gisplan.games.flood.board import Board
from gisplan.games.flood.grammar import evacuate_text
from gisplan.games.flood.hazard import Hazard
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.pieces import NEAREST, ROUNDING, Booking, CardKind, Directive
from gisplan.games.flood.players.beliefs import Belief, believe, worth_of_waiting
from gisplan.games.flood.players.deadlines import Deadlines, delays_of
from gisplan.games.flood.players.moves import best_centre
from gisplan.games.flood.players.support import support
from gisplan.games.flood.previews import Expectation, usual_pace

# Below this many points a person, an order is not worth the places that it ties up.
LEAST_GAIN = 0.2
PAINTED_FROM_CHANCE = 0.2


class Planner:
    """Orders a hex out when its expected gain is positive, and no less than that of waiting."""

    def __init__(self, board: Board, library: Sequence[Hazard]) -> None:
        self.library = library
        self.deadlines = [Deadlines(board, hazard) for hazard in library]
        self.threatened = np.array([hazard.threatened for hazard in library])
        self.must_leave = np.array([hazard.must_leave for hazard in library])
        self._beliefs: dict[tuple[float, float], Belief] = {}

    def __call__(self, knowledge: Knowledge) -> list[str]:
        told = knowledge.bulletin.low, knowledge.bulletin.high
        if told not in self._beliefs:
            self._beliefs[told] = believe(knowledge, self.library)
        belief, expected = self._beliefs[told], Expectation(knowledge)
        board, unordered = knowledge.board, knowledge.directive == Directive.NONE
        free = self._paint(knowledge, belief)
        if knowledge.demand:
            free.append(self._answer(knowledge, belief))
            unordered[list(knowledge.demand)] &= free[-1] != "obey"
        everywhere = np.ones(len(board.shelters.hex), bool)
        in_time = self.threatened & (self._spare_steps(knowledge, belief, everywhere) >= 0)
        candidates = in_time.any(axis=0) & unordered & board.active & (board.present > 0)
        orders = self._evacuate(knowledge, belief, expected, candidates)
        likeliest = self.deadlines[int((belief.weights * self.threatened.sum(axis=1)).argmax())]
        left = knowledge.orders_allowed - len(orders)
        return free + orders + support(knowledge, likeliest, expected.trips, left)

    def _paint(self, knowledge: Knowledge, belief: Belief) -> list[str]:
        likely = np.flatnonzero(belief.weights @ self.threatened >= PAINTED_FROM_CHANCE)
        if knowledge.turn > 1 or not likely.size:
            return []
        return [" ".join(["forecast", *(knowledge.board.labels[row] for row in likely)])]

    def _answer(self, knowledge: Knowledge, belief: Belief) -> str:
        rules, sector = knowledge.board.rules, list(knowledge.demand)
        politics, capital = rules.politics, knowledge.capital
        spared = belief.weights @ ~self.threatened[:, sector].any(axis=1)
        refused = max(capital - politics.refusal_cost, 0)
        vindicated = min(refused + politics.vindication, politics.most_capital)
        refusing = rules.score.capital * (spared * vindicated + (1 - spared) * refused - capital)
        # The threatened can be ordered out either way, so obeying only costs the needless places.
        needless = self.must_leave * ~self.threatened * (knowledge.directive == Directive.NONE)
        obeying = rules.score.needless * belief.weights @ needless[:, sector].sum(axis=1)
        return "obey" if obeying > refusing else "refuse"

    def _evacuate(
        self, knowledge: Knowledge, belief: Belief, expected: Expectation, candidates: BoolArray
    ) -> list[str]:
        """Stroke by stroke, counting the places that each takes from the next."""
        board, orders = knowledge.board, list[str]()
        has_room = worth = None
        while candidates.any() and len(orders) < knowledge.orders_allowed:
            now = (expected.usher.room > 0) & knowledge.shelter_open
            if worth is None or has_room != now.tobytes():
                has_room, worth = now.tobytes(), self._worth(knowledge, belief, now)
            centre = best_centre(knowledge, worth * candidates, knowledge.brush)
            if centre is None:
                break
            hexes = board.disc(centre, knowledge.brush)
            hexes = hexes[candidates[hexes] & (worth[hexes] > 0)].tolist()
            candidates[hexes] = False
            expected.add(Booking(row, NEAREST, int(board.present[row])) for row in hexes)
            orders.append(evacuate_text([board.labels[row] for row in hexes]))
        return orders

    def _worth(self, knowledge: Knowledge, belief: Belief, has_room: BoolArray) -> FloatArray:
        """The expected points of ordering each hex out now; 0 where it is better not to."""
        board, turn, rules = knowledge.board, knowledge.turn, knowledge.board.rules
        unpowered = ways.under_card(board, knowledge.cards, knowledge.minute, CardKind.POWER_CUT)
        delays = delays_of(board, knowledge.minute, unpowered)
        spare_steps = self._spare_steps(knowledge, belief, has_room)

        steps_a_turn = rules.clock.turn_min / rules.clock.step_min

        @cache
        def gains(later: int) -> FloatArray:
            saved = rules.score.saved * delays.in_time(spare_steps - later * steps_a_turn)
            return np.where(self.threatened, saved, rules.score.needless)

        now = belief.weights @ gains(0)
        good = now > LEAST_GAIN
        if belief.low < belief.high:
            good &= now >= worth_of_waiting(belief, gains, rules, turn) - ROUNDING
        return np.where(good, now * (belief.weights @ self.must_leave), 0)

    def _spare_steps(self, knowledge: Knowledge, belief: Belief, has_room: BoolArray) -> FloatArray:
        """By storm and hex, how much later than now it could set off; below 0 if it is too late."""
        latest = np.full(self.threatened.shape, -1.0)
        for rung in range(belief.low, belief.high + 1):
            latest[rung] = self.deadlines[rung].latest_start(has_room, usual_pace(knowledge))
        latest -= knowledge.minute / knowledge.board.rules.clock.step_min + 1
        return latest
