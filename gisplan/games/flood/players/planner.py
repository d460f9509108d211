"""The `forecast` and `oracle` players: one planner, given the possible storms or the true one."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import NEAREST, ROUNDING, Booking, CardKind, Directive
from gisplan.games.flood.board.hazard import BoardFlood
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.zones import ForecastZone
from gisplan.games.flood.bulletin import (
    chance_of_dropping_low,
    exact_turn,
    narrowing_turns,
    period_weights,
)
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.expectation import Expectation, usual_pace
from gisplan.games.flood.orders.grammar import evacuate_text
from gisplan.games.flood.players.deadlines import Deadlines, delays_of
from gisplan.games.flood.players.moves import best_centre
from gisplan.games.flood.players.support import support
from gisplan.games.flood.turn import link_costs
from gisplan.rules.ruleset import Rules

# The points, by storm and hex, of an order given after that many more turns, when the flood zone
# is that of the storm on a given rung.
Gains = Callable[[int, int], FloatArray]

# Below this many points a person, an order is not worth the places that it ties up.
LEAST_GAIN = 0.2
PAINTED_FROM_CHANCE = 0.2


class Belief(NamedTuple):
    """Which sizes of storm the bulletin still allows, and how likely each is.

    The rungs from `low` to `high` are left. Weights cover the whole ladder.
    """

    low: int
    high: int
    weights: FloatArray

    def narrowed(self) -> tuple["Belief", "Belief"]:
        """The two things that the next narrowing may say, each weighted by its chance."""
        low, high, weights = self
        drop_low = chance_of_dropping_low(low, high, len(weights))
        return (
            Belief(low + 1, high, weights * drop_low),
            Belief(low, high - 1, weights * (1 - drop_low)),
        )


def believe(knowledge: Knowledge, library: Sequence[BoardFlood]) -> Belief:
    """Bayes' rule over the ways in which the bulletin could have come to its range."""
    rules, bulletin, rungs = knowledge.board.rules.bulletin, knowledge.bulletin, len(library)
    sizes = np.array([hazard.size for hazard in library])
    low, high = (int(np.abs(sizes - end).argmin()) for end in (bulletin.low, bulletin.high))
    by_period = bulletin.unit == "y" and rungs == len(rules.return_periods_y)
    beliefs = [Belief(0, rungs - 1, period_weights(rules) if by_period else np.ones(rungs))]
    while beliefs[0].high - beliefs[0].low > high - low:
        beliefs = [after for belief in beliefs for after in belief.narrowed()]
    weights = np.sum([belief.weights for belief in beliefs if belief.low == low], axis=0)
    return Belief(low, high, weights / weights.sum())


def worth_of_waiting(belief: Belief, gains: Gains, rules: Rules, turn: int) -> FloatArray:
    """The expected points of deciding later, each time the bulletin has said more."""
    early = [later for later in narrowing_turns(rules, len(belief.weights)) if later > turn]

    def waiting(now: Belief, news: list[int]) -> FloatArray:
        if not news or now.high - now.low < 2:
            later, rungs = max(exact_turn(rules) - turn, 1), range(now.low, now.high + 1)
            certain = [np.maximum(gains(later, rung)[rung], 0) for rung in rungs]
            return np.asarray(now.weights[rungs] @ np.array(certain))
        best: FloatArray = np.sum(
            [
                np.maximum(
                    after.weights @ gains(news[0] - turn, after.high), waiting(after, news[1:])
                )
                for after in now.narrowed()
            ],
            axis=0,
        )
        return best

    return waiting(belief, early)


class Planner:
    """Orders a hex's flood zone out when that is expected to gain, and no less than waiting.

    The oracle has one storm in its library, and is told the zone of each turn to come.
    """

    def __init__(
        self,
        board: Board,
        library: Sequence[BoardFlood],
        zone_at: Callable[[int], ForecastZone] | None = None,
    ) -> None:
        self.library, self.zone_at = library, zone_at
        self.deadlines = [Deadlines(board, hazard) for hazard in library]
        self.threatened = np.array([hazard.threatened for hazard in library])
        self._beliefs: dict[tuple[float, float], Belief] = {}

    def __call__(self, knowledge: Knowledge) -> list[str]:
        told = knowledge.bulletin.low, knowledge.bulletin.high
        if told not in self._beliefs:
            self._beliefs[told] = believe(knowledge, self.library)
        belief, expected = self._beliefs[told], Expectation(knowledge)
        candidates = (knowledge.directive == Directive.NONE) & knowledge.board.active
        free = self._paint(knowledge, belief)
        if knowledge.demand:
            free.append(self._answer(knowledge, belief))
            candidates[list(knowledge.demand)] &= free[-1] != "obey"
        orders = self._evacuate(
            knowledge, belief, expected, candidates & (knowledge.zone.people > 0)
        )
        likeliest = self.deadlines[int((belief.weights * self.threatened.sum(axis=1)).argmax())]
        left = knowledge.orders_allowed - len(orders)
        return free + orders + support(knowledge, likeliest, expected.trips, left)

    def _paint(self, knowledge: Knowledge, belief: Belief) -> list[str]:
        likely = np.flatnonzero(belief.weights @ (self.threatened > 0) >= PAINTED_FROM_CHANCE)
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
        needless = knowledge.leavers - np.maximum(self.threatened, knowledge.ordered_out)
        obeying = rules.score.needless * belief.weights @ needless[:, sector].clip(0).sum(axis=1)
        return "obey" if obeying > refusing else "refuse"

    def _evacuate(
        self, knowledge: Knowledge, belief: Belief, expected: Expectation, candidates: BoolArray
    ) -> list[str]:
        """Stroke by stroke, counting the places that each takes from the next."""
        board, zone, orders = knowledge.board, knowledge.zone, list[str]()
        has_room = worth = None
        while candidates.any() and len(orders) < knowledge.orders_allowed:
            now = (expected.reservations.room > 0) & knowledge.shelter_open & ~zone.shelters
            if worth is None or has_room != now.tobytes():
                has_room, worth = now.tobytes(), self._worth(knowledge, belief, now)
            centre = best_centre(knowledge, worth * candidates, knowledge.brush)
            if centre is None:
                break
            hexes = board.disc(centre, knowledge.brush)
            hexes = hexes[candidates[hexes] & (worth[hexes] > 0)].tolist()
            candidates[hexes] = False
            expected.add(Booking(row, NEAREST, int(zone.people[row]), zone=True) for row in hexes)
            orders.append(evacuate_text([board.labels[row] for row in hexes], zone=True))
        return orders

    def _worth(self, knowledge: Knowledge, belief: Belief, has_room: BoolArray) -> FloatArray:
        """The expected points of ordering each hex's zone out now; 0 where it is better not to."""
        board, turn, rules = knowledge.board, knowledge.turn, knowledge.board.rules
        in_time = cache(lambda later: self._share_in_time(knowledge, belief, has_room, later))

        def gains(later: int, zone: IntArray) -> FloatArray:
            threatened = np.minimum(self.threatened, zone)
            saved = rules.score.saved * threatened * in_time(later)
            return np.asarray(saved + rules.score.needless * (zone - threatened))

        now = belief.weights @ gains(0, knowledge.zone.people)
        waiting: FloatArray = np.zeros(board.hexes)
        if belief.low < belief.high:
            waiting = worth_of_waiting(
                belief, lambda n, rung: gains(n, self.threatened[rung]), rules, turn
            )
        elif self.zone_at:
            zone = knowledge.zone.people
            for later in range(1, exact_turn(rules) - turn + 1):
                before, zone = zone, self.zone_at(turn + later).people
                if (zone != before).any():
                    waiting = np.maximum(waiting, gains(later, zone)[0])
        good = (now > LEAST_GAIN * knowledge.zone.people) & (now >= waiting - ROUNDING)
        return np.where(good, now, 0)

    def _share_in_time(
        self, knowledge: Knowledge, belief: Belief, has_room: BoolArray, later: int
    ) -> FloatArray:
        """By storm and hex, the threatened who would be saved by an order that many turns later."""
        board, clock = knowledge.board, knowledge.board.rules.clock
        unpowered = link_costs.under_card(
            board, knowledge.cards, knowledge.minute, CardKind.POWER_CUT
        )
        delays = delays_of(board, knowledge.minute, unpowered)
        step = (knowledge.minute + later * clock.turn_min) / clock.step_min + 1
        shares = np.zeros(self.threatened.shape)
        for rung in range(belief.low, belief.high + 1):
            onsets = self.library[rung].onsets
            spare_steps = self.deadlines[rung].latest_start(has_room, usual_pace(knowledge)) - step
            chance = delays.in_time(onsets.hex, spare_steps)
            shares[rung] = np.bincount(onsets.hex, onsets.share * chance, board.hexes)
        return shares
