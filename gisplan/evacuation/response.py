"""How households answer an order: the warning spreads, they get ready, and some never go.

The delays are those that Sorensen and Mileti tell apart. The shape of each, log-normal, is ours.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from gisplan.arrays import BoolArray, FloatArray
from gisplan.rules.ruleset import Rules

# A plan waits for this share of those who go. The rest are the long tail.
READY_SHARE = 0.9
_SHARES = (np.arange(64) + 0.5) / 64


@dataclass(frozen=True)
class Response:
    """How people respond in one storm: the share who never leave, and a factor on every delay."""

    never_share: float
    pace: float

    @classmethod
    def at(cls, rules: Rules, obedience: float = 0.5, haste: float = 0.5) -> "Response":
        """Each figure runs from 0, the worst that the rules allow, to 1, the best."""
        figures = rules.evacuation
        most, least = figures.never_most_share, figures.never_least_share
        return cls(most + (least - most) * obedience, figures.pace_factor ** (1 - 2 * haste))

    def delay_min(self, rules: Rules, sirens: BoolArray, share: FloatArray | float) -> FloatArray:
        """Minutes from the order until that share of those who go are out of the door."""
        planning = rules.planning
        factor = np.exp(rules.evacuation.delay_spread * ndtri(_SHARES))

        def after(hearing_min: float) -> FloatArray:
            both = np.add.outer(hearing_min * factor, planning.preparation_min * factor)
            return np.asarray(np.interp(share, np.linspace(0, 1, both.size), np.sort(both, None)))

        heard = np.where(sirens, after(planning.siren_delay_min), after(planning.warning_delay_min))
        return np.asarray(self.pace * heard)
