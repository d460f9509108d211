"""One storm's water on the streets, and when it passes a given depth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gisplan.arrays import BoolArray, FloatArray

# The fall over this last stretch of a flood is carried forward to tell when the water will go.
RECESSION_MIN = 30


@dataclass(frozen=True, eq=False)
class Levels:
    """`depth_m` is (turns + 1, streets), NaN where unknown. Without `timed`, it has no clock."""

    depth_m: FloatArray
    turn_min: float
    timed: bool = True

    @cached_property
    def peak_m(self) -> FloatArray:
        """The deepest known water, or NaN if none is known."""
        return np.asarray(np.fmax.reduce(self.depth_m, axis=0))

    @cached_property
    def unknown(self) -> BoolArray:
        return np.asarray(np.isnan(self.depth_m).any(axis=0))

    def first_min(self, limit_m: float) -> FloatArray:
        """When each street first reaches that depth, between two readings; +inf if it never does.

        >>> Levels(np.array([[0, 0], [0.2, 0.1], [0.4, 0.2]]), turn_min=10).first_min(0.3).round()
        array([15., inf])
        """
        minutes = np.full(self.depth_m.shape[1], np.inf)
        streets = np.flatnonzero(self.peak_m >= limit_m)
        turn = (self.depth_m[:, streets] >= limit_m).argmax(axis=0)
        after = self.depth_m[turn, streets]
        before = self.depth_m[np.maximum(turn - 1, 0), streets]
        # With no reading before, the water may have come at the very start of the turn.
        share = np.divide(
            limit_m - before, after - before, out=np.zeros(len(streets)), where=after > before
        )
        minutes[streets] = (np.maximum(turn - 1, 0) + share) * self.turn_min
        return minutes

    def left_min(self, limit_m: float) -> FloatArray:
        """How much longer each street stays that deep after the last reading; +inf if not falling.

        >>> Levels(np.array([[0.6, 0.1, 0.5], [0.5, 0.1, 0.5]]), turn_min=30).left_min(0.3).round()
        array([60.,  0., inf])
        """
        turns = min(max(1, round(RECESSION_MIN / self.turn_min)), len(self.depth_m) - 1)
        last = self.depth_m[-1]
        fall_m_min = (self.depth_m[-1 - turns] - last) / (max(turns, 1) * self.turn_min)
        never = np.full(len(last), np.inf)
        left = np.divide(last - limit_m, fall_m_min, out=never, where=fall_m_min > 0)
        return np.where(last >= limit_m, left, 0.0)


@dataclass(frozen=True, eq=False)
class StreetWater:
    """`way` is what a traveller meets, deeper in an underpass; `ground` is what a door meets."""

    way: Levels
    ground: Levels
    blocking_m: float  # walkers stop from this depth
