"""Depth over time at a set of places, on the water's own clock."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray

DRY, UNKNOWN = 0, 1  # the first two columns
FILM_M = 0.005  # a place that never gets deeper than this is stored as dry


@dataclass(frozen=True, eq=False)
class DepthSeries:
    """Depths over time at many places.

    Place p has the depths in `depth_m[:, column[p]]`, linear between `minutes`, NaN if unknown.

    Places share a column where they have the same water, so dry ones take no room.
    """

    minutes: FloatArray  # rising from 0, at any spacing
    depth_m: FloatArray  # float32 (moments, columns)
    column: IntArray

    @classmethod
    def compact(cls, minutes: FloatArray, depth_m: FloatArray) -> "DepthSeries":
        """From (moments, places).

        >>> depth_m = np.array([[0, np.nan, 0], [0, np.nan, 1]])
        >>> DepthSeries.compact(np.array([0, 10]), depth_m).column
        array([0, 1, 2])
        """
        peak_m, gaps = np.fmax.reduce(depth_m, axis=0), np.isnan(depth_m).any(axis=0)
        kept = (peak_m > FILM_M) | (gaps & ~np.isnan(peak_m))
        column = np.where(kept, np.cumsum(kept) + UNKNOWN, np.where(gaps, UNKNOWN, DRY))
        table_m = np.empty((len(minutes), kept.sum() + 2), np.float32)
        table_m[:, DRY], table_m[:, UNKNOWN] = 0, np.nan
        for row_m, moment_m in zip(table_m, depth_m, strict=True):
            row_m[UNKNOWN + 1 :] = moment_m[kept]
        return cls(minutes, table_m, column)

    def of(self, places: IntArray) -> "DepthSeries":
        """The same water at those places. Place -1 is unknown."""
        return replace(self, column=np.append(self.column, UNKNOWN)[places])

    @cached_property
    def peak_m(self) -> FloatArray:
        """The deepest known water, or NaN if none is known."""
        return np.asarray(np.fmax.reduce(self.depth_m, axis=0)[self.column])

    @cached_property
    def unknown(self) -> BoolArray:
        """Whether a place's depth is unknown at any moment."""
        return np.take(np.isnan(self.depth_m).any(axis=0), self.column)

    def over(self, limit_m: FloatArray | float, places: IntArray) -> BoolArray:
        """(moments, places): whether the water is at least that deep."""
        return np.asarray(self.depth_m[:, self.column[places]] >= np.float32(limit_m))

    def at(self, minutes: FloatArray) -> FloatArray:
        """(minutes, places). After the last moment the water stays as it is."""
        position = np.interp(minutes, self.minutes, np.arange(len(self.minutes)))
        before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
        share = (position - before).astype(np.float32)[:, None]
        depth_m = self.depth_m[before] + share * (self.depth_m[after] - self.depth_m[before])
        return np.asarray(depth_m.take(self.column, axis=1))

    def since(self, minute: float) -> "DepthSeries":
        """On a clock that starts at that minute."""
        minutes = np.append(minute, self.minutes[self.minutes > minute])
        by_column = replace(self, column=np.arange(self.depth_m.shape[1]))
        return DepthSeries(minutes - minute, by_column.at(minutes), self.column)

    def first_min(self, limit_m: FloatArray | float) -> FloatArray:
        """When each place first reaches that depth; +inf if it never does.

        >>> depth_m = np.array([[0, 0], [0.2, 0.1], [0.4, 0.2]])
        >>> DepthSeries.compact(np.array([0, 10, 30]), depth_m).first_min(0.3).round()
        array([20., inf])
        """
        minutes = np.full(len(self.column), np.inf)
        limits_m = np.broadcast_to(np.asarray(limit_m, np.float32), minutes.shape)
        places = np.flatnonzero(self.peak_m >= limits_m)
        column, limits_m = self.column[places], limits_m[places]
        moment = (self.depth_m[:, column] >= limits_m).argmax(axis=0)
        earlier = np.maximum(moment - 1, 0)
        before, after = self.depth_m[earlier, column], self.depth_m[moment, column]
        # With no reading before, the water may have come straight after the earlier moment.
        share = np.divide(
            limits_m - before, after - before, out=np.zeros(len(places)), where=after > before
        )
        start = self.minutes[earlier]
        minutes[places] = start + share * (self.minutes[moment] - start)
        return minutes
