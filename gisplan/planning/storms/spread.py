"""How a figure varies over storms, kept in memory that does not grow with their number."""

import numpy as np

from gisplan.arrays import FloatArray, IntArray

BINS = 128


class Histograms:
    """A histogram for each of many places. A place counts only the storms that give it a value."""

    def __init__(self, places: int, low: float, high: float, finest: float) -> None:
        """Bins are whole multiples of `finest`; values outside `low` to `high` join the ends."""
        self._step = finest * max(1.0, np.ceil((high - low) / finest / (BINS - 3)))
        self._low = (np.floor(low / self._step) - 1) * self._step  # the first bin is for less
        self._counts = np.zeros((places, BINS), np.uint16)
        self.count: IntArray = np.zeros(places, np.int32)
        self.least: FloatArray = np.full(places, np.nan)
        self.most: FloatArray = np.full(places, np.nan)

    def add(self, values: FloatArray) -> None:
        """One storm's values; those that are not finite are left out."""
        places = np.flatnonzero(np.isfinite(values))
        found = values[places]
        bins = np.clip((found - self._low) // self._step, 0, BINS - 1).astype(int)
        self._counts[places, bins] += 1
        self.count[places] += 1
        self.least[places] = np.fmin(self.least[places], found)
        self.most[places] = np.fmax(self.most[places], found)

    def quantile(self, share: float, of: int | None = None) -> FloatArray:
        """The value reached in `share` of a place's own storms, or of `of` storms; else NaN.

        It is rounded down to a bin, which makes a deadline earlier and never later.

        >>> minutes = Histograms(2, low=0, high=240, finest=5)
        >>> for minute in (42, 58, 77, 93):
        ...     minutes.add(np.array([minute, np.nan]))
        >>> minutes.quantile(0.5), minutes.quantile(0.5, of=8)
        (array([55., nan]), array([90., nan]))
        """
        storms = self.count if of is None else np.full_like(self.count, of)
        rank = np.maximum(np.ceil(share * storms - 1e-9), 1)
        places = np.flatnonzero(self.count >= rank)
        below = self._counts[places].cumsum(axis=1, dtype=np.uint16) < rank[places, None]
        bins = below.sum(axis=1)
        edges = np.where(bins == 0, -np.inf, self._low + self._step * bins)
        values = np.full(len(self.count), np.nan)
        values[places] = np.clip(edges, self.least[places], self.most[places])
        return values
