"""How many of those who leave a hex were threatened, and how many of those are saved.

People leave evenly from the homes that their order reached: the whole hex, or its flood zone.
The threatened are saved if they are on their way before their own home is flooded or cut off, and
end in a shelter that stays dry.
"""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray


@dataclass(eq=False)
class Ledger:
    """By hex. People are fractions here, and are rounded in the score."""

    called: IntArray  # those who leave from the homes that the latest order reached
    called_threatened: IntArray
    threatened_share: FloatArray  # of those on their way
    in_time_share: FloatArray  # of those on their way: threatened, and left in time
    arrived: FloatArray  # the threatened who are in a shelter or out of the area
    saved: FloatArray
    in_flooded_shelter: FloatArray  # in time, but to no avail

    @classmethod
    def empty(cls, hexes: int) -> "Ledger":
        return cls(*np.zeros((2, hexes), np.int64), *np.zeros((5, hexes)))

    def set_off(
        self, leaving: IntArray, walking: IntArray, arrived: IntArray, in_time: FloatArray
    ) -> None:
        """`walking` and `arrived` left before. `in_time` is the share not yet reached."""
        rows = np.flatnonzero(leaving)
        leaving, walking = leaving[rows], walking[rows]
        under_way = self.threatened_share[rows] * walking
        at_home = np.maximum(self.called[rows] - walking - arrived[rows], leaving)
        threatened = self.called_threatened[rows] - under_way - self.arrived[rows]
        joining = leaving * (threatened / at_home).clip(0, 1)
        timely = self.in_time_share[rows] * walking + joining * in_time[rows]
        self.threatened_share[rows] = (under_way + joining) / (walking + leaving)
        self.in_time_share[rows] = timely / (walking + leaving)

    def keep_open(self, hexes: BoolArray) -> None:
        """Units hold open a route that the water would close, so all on it count in full."""
        self.in_time_share[hexes] = self.threatened_share[hexes]

    def arrive(self, arriving: IntArray, unsafely: IntArray, late: BoolArray) -> None:
        """Of those arriving, some do so `unsafely`, in a shelter that floods."""
        timely = self.in_time_share * ~late
        self.arrived += arriving * self.threatened_share
        self.saved += (arriving - unsafely) * timely
        self.in_flooded_shelter += unsafely * timely
