"""A flood as travellers meet it: from when, and until when, each street is past a few depths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.rules.ruleset import Rules

SLOWING_M = 0.05, 0.10, 0.15, 0.20, 0.25
DEEPEST_MEASURED_MM = 300


def safe_kmh(depth_m: FloatArray) -> FloatArray:
    """A car's speed in water (Pregnolato et al. 2017).

    >>> safe_kmh(np.array([0.1, 0.2, 0.3])).round().tolist()
    [41.0, 12.0, 2.0]
    """
    mm = np.minimum(depth_m * 1000, DEEPEST_MEASURED_MM)
    return np.asarray(0.0009 * mm**2 - 0.5529 * mm + 86.9448)


@dataclass(frozen=True, eq=False)
class Water:
    """`from_min` and `until_min` are (wet streets, depths). Both are +inf for a depth never met.

    A street that floods twice is taken to be flooded in between.
    """

    streets: int
    wet: IntArray
    depths_m: FloatArray
    from_min: FloatArray
    until_min: FloatArray

    @classmethod
    def of(cls, minutes: FloatArray, depth_m: FloatArray, rules: Rules) -> "Water":
        """From (readings, streets) of depth. What is there at the last reading stays."""
        planning = rules.planning
        limits = planning.route_depth_m, planning.vehicle_depth_m, rules.water.blocking_m
        depths_m = np.unique([*SLOWING_M, *limits])
        wet = np.flatnonzero(np.fmax.reduce(depth_m, axis=0) >= np.float32(depths_m[0]))
        series = depth_m[:, wet]
        from_min, until_min = np.full((2, len(wet), len(depths_m)), np.inf, np.float32)
        for column, limit_m in enumerate(depths_m.astype(np.float32)):
            deep = series >= limit_m
            rows = np.flatnonzero(deep.any(axis=0))
            first = deep[:, rows].argmax(axis=0)
            earlier = np.maximum(first - 1, 0)
            before, after = series[earlier, rows], series[first, rows]
            share = np.divide(
                limit_m - before, after - before, out=np.zeros(len(rows)), where=after > before
            )
            from_min[rows, column] = minutes[earlier] + share * (minutes[first] - minutes[earlier])
            gone = len(minutes) - deep[::-1, rows].argmax(axis=0)
            until_min[rows, column] = np.append(minutes, np.inf)[gone]
        return cls(depth_m.shape[1], wet, depths_m, from_min, until_min)

    @classmethod
    def dry(cls, streets: int, rules: Rules) -> "Water":
        return cls.of(np.zeros(1), np.zeros((1, streets)), rules)

    @cached_property
    def row(self) -> IntArray:
        """Each street's place among the wet ones, or -1."""
        row = np.full(self.streets, -1)
        row[self.wet] = np.arange(len(self.wet))
        return row

    @property
    def top_kmh(self) -> FloatArray:
        """The speed in water past each depth, taken half way to the next."""
        return safe_kmh((self.depths_m + np.append(self.depths_m[1:], np.inf)) / 2)

    def window_min(self, depth_m: float) -> tuple[FloatArray, FloatArray]:
        """When every street reaches one of the rules' depths, and when it is clear of it again."""
        column = self.depths_m.tolist().index(depth_m)
        window = np.full((2, self.streets), np.inf)
        window[:, self.wet] = self.from_min[:, column], self.until_min[:, column]
        return window[0], window[1]
