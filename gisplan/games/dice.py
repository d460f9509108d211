"""Dice keyed by seed, turn, purpose and place.

No roll depends on the rolls before it, so an order in one place never changes the luck of
another, and two plans can be compared on the same dice.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray, IntArray

DEFAULT_SEED = 0


@dataclass(frozen=True)
class Dice:
    """Places are numbered from 0. A place's roll is the same however many places there are."""

    seed: int

    def uniform(self, turn: int, purpose: str, places: int = 1) -> FloatArray:
        """One number from 0 up to, but not including, 1 for each place.

        >>> bool(Dice(1).uniform(3, "alert", 2)[1] == Dice(1).uniform(3, "alert", 9)[1])
        True
        """
        # A standard hash, unlike NumPy's generators, gives the same stream in every release.
        stream = hashlib.shake_128(f"{self.seed}/{turn}/{purpose}".encode()).digest(4 * places)
        numbers: FloatArray = np.frombuffer(stream, "<u4") / 2.0**32
        return numbers

    def roll(
        self, turn: int, purpose: str, places: int = 1, *, count: int = 2, sides: int = 6
    ) -> IntArray:
        """The sum of `count` dice for each place: 2d6 unless told otherwise."""
        faces = (self.uniform(turn, purpose, places * count) * sides).astype(np.int64) + 1
        total: IntArray = faces.reshape(places, count).sum(axis=1)
        return total

    def pick(self, turn: int, purpose: str, choices: int) -> int:
        """One of the numbers from 0 to `choices - 1`, each as likely."""
        return int(self.uniform(turn, purpose)[0] * choices)

    def weighted(self, turn: int, purpose: str, weights: FloatArray) -> int:
        """The position of one weight, drawn in proportion to it."""
        edges = np.cumsum(weights)
        return int(np.searchsorted(edges, self.uniform(turn, purpose)[0] * edges[-1], "right"))

    def shuffled(self, turn: int, purpose: str, size: int) -> IntArray:
        """The numbers from 0 to `size - 1`, in random order."""
        return np.argsort(self.uniform(turn, purpose, size), kind="stable")
