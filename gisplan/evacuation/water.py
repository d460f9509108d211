"""A flood as travellers meet it: from when, and until when, each street is past a few depths."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gisplan.arrays import FloatArray, IntArray
from gisplan.impact.town import Town
from gisplan.rules.ruleset import Rules
from gisplan.water.depths.readings import Readings
from gisplan.water.depths.series import DepthSeries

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
class StreetWater:
    """When each wet street passes each of a few depths.

    `from_min` and `until_min` are (wet streets, depths). Both are +inf for a depth never met.

    A street that floods twice is taken to be flooded in between.
    """

    streets: int
    wet: IntArray
    depths_m: FloatArray
    from_min: FloatArray
    until_min: FloatArray

    @classmethod
    def of(
        cls, ground: DepthSeries, rules: Rules, limit_m: Callable[[float], ArrayLike] = np.float32
    ) -> "StreetWater":
        """From each street's levels. `limit_m` gives the ground's depth for a traveller's."""
        planning, streets = rules.planning, len(ground.column)
        stops = planning.route_depth_m, planning.vehicle_depth_m, rules.water.blocking_m
        depths_m = np.unique([*SLOWING_M, *stops])
        wet = np.flatnonzero(ground.peak_m >= np.asarray(limit_m(depths_m[0])))
        levels = ground.of(wet)
        from_min, until_min = np.full((2, len(wet), len(depths_m)), np.inf, np.float32)
        for column, depth_m in enumerate(depths_m):
            limits_m = np.broadcast_to(limit_m(depth_m), streets)[wet]
            from_min[:, column] = levels.first_min(limits_m)
            rows = np.flatnonzero(np.isfinite(from_min[:, column]))
            gone = len(ground.minutes) - levels.over(limits_m[rows], rows)[::-1].argmax(axis=0)
            until_min[rows, column] = np.append(ground.minutes, np.inf)[gone]
        return cls(streets, wet, depths_m, from_min, until_min)

    @classmethod
    def in_town(cls, town: Town, readings: Readings, start_min: float = 0) -> "StreetWater":
        """With minutes counted from `start_min`. A map with no times is all there at minute 0."""
        water = cls.of(readings.streets, town.rules, town.ground_limit_m)
        stretches, swift = readings.swift
        row = water.row[readings.probes.street[stretches]]
        # A current that stops walkers closes a street like deep water, however shallow it is.
        row, swift = row[row >= 0], swift[:, row >= 0]
        gone = len(swift) - swift[::-1].argmax(axis=0)
        until_min = np.where(np.isinf(water.from_min), -np.inf, water.until_min).astype(np.float32)
        np.minimum.at(water.from_min, row, readings.minutes[swift.argmax(axis=0), None])
        np.maximum.at(until_min, row, np.append(readings.minutes, np.inf)[gone, None])
        water = replace(
            water, until_min=np.where(np.isinf(water.from_min), water.from_min, until_min)
        )
        if readings.timed:
            start = np.float32(start_min)
            return replace(
                water, from_min=water.from_min - start, until_min=water.until_min - start
            )
        from_min = np.where(np.isfinite(water.from_min), np.float32(0), water.from_min)
        return replace(water, from_min=from_min, until_min=np.full_like(from_min, np.inf))

    @classmethod
    def dry(cls, streets: int, rules: Rules) -> "StreetWater":
        return cls.of(DepthSeries.compact(np.zeros(1), np.zeros((1, streets))), rules)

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
