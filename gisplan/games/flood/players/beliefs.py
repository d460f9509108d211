"""Which storms the bulletin still allows, how likely each is, and what waiting is worth."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.games.flood.board.hazard import Hazard
from gisplan.games.flood.bulletin import (
    chance_of_dropping_low,
    exact_turn,
    narrowing_turns,
    period_weights,
)
from gisplan.games.flood.knowledge import Knowledge
from gisplan.rules.ruleset import Rules

# The points, by storm and hex, of an order given after that many more turns, when the flood zone
# is that of the storm on a given rung.
Gains = Callable[[int, int], FloatArray]


class Belief(NamedTuple):
    """The rungs from `low` to `high` are left. Weights cover the whole ladder."""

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


def believe(knowledge: Knowledge, library: Sequence[Hazard]) -> Belief:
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
