"""Nested zones: which hexes are ordered out at how much rain, or at what level of water.

Zone A floods first. Whoever orders a zone out orders those before it too.
"""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from gisplan.arrays import FloatArray, IntArray

MOST_ZONES = 3
NO_ZONE = -1
# With no harmless storm to go by, a trigger is this share of the lightest harmful one.
UNBOUNDED_SHARE = 0.5
LEVEL_STEP_M = 0.05


@dataclass(frozen=True)
class Gauge:
    """The place where a level is read when the flood comes from a river or a map."""

    home: int
    ground_m: float


@dataclass(frozen=True)
class Trigger:
    """Order the zone out when either figure is forecast. None: that one does not flood it."""

    rain_mm: float | None  # the district's average
    hours: float | None
    level_m: float | None  # of the sea or lake, or else at the gauge


@dataclass(frozen=True, eq=False)
class Zone:
    """Minutes count from the first drop, or with no rain from the start of the flood."""

    name: str
    hexes: IntArray
    people: int  # its own, without those of the zones before it
    trigger: Trigger
    order_min: float
    due_min: float  # when its last people should be in
    clearance_min: float  # from the order until they are, with the fleet on hand


class Onsets:
    """For each hex, the lightest storm so far in which anyone there must leave."""

    def __init__(self, hexes: int, hours: float, lowest_m: float) -> None:
        self.hours, self.lowest_m = hours, lowest_m
        self.rain_mm: FloatArray = np.full(hexes, np.inf)
        self.level_m: FloatArray = np.full(hexes, np.inf)  # among the storms with no rain
        self._tried_mm: list[float] = []
        self._tried_m: list[float] = []

    def add(self, hexes: IntArray, rain_mm: float, level_m: float) -> None:
        """A storm with that rain in `hours` and that level, which clears those hexes."""
        self._tried_mm.append(rain_mm)
        self.rain_mm[hexes] = np.minimum(self.rain_mm[hexes], rain_mm)
        if rain_mm == 0 and np.isfinite(level_m):
            self._tried_m.append(level_m)
            self.level_m[hexes] = np.minimum(self.level_m[hexes], level_m)

    def trigger(self, hexes: IntArray) -> Trigger:
        """The heaviest storm tried that leaves those hexes alone: the truth lies above it.

        >>> onsets = Onsets(2, hours=3, lowest_m=0)
        >>> for hexes, rain_mm in ([0], 40.5), ([0, 1], 90):
        ...     onsets.add(np.array(hexes), rain_mm, np.nan)
        >>> onsets.trigger(np.array([0])).rain_mm, onsets.trigger(np.array([1]))
        (20.0, Trigger(rain_mm=40.0, hours=3, level_m=None))
        """
        rain_mm, level_m = self.rain_mm[hexes], self.level_m[hexes].min(initial=np.inf)
        harmful_mm = rain_mm[rain_mm > 0].min(initial=np.inf)
        if np.isinf(harmful_mm) and np.isinf(level_m):  # only a wrong terrain floods them
            harmful_mm = max(self._tried_mm, default=0) or np.inf
            level_m = max(self._tried_m, default=np.inf) if np.isinf(harmful_mm) else np.inf
        mm = level = None
        if np.isfinite(harmful_mm):
            mm = max(float(np.floor(_below(harmful_mm, self._tried_mm, 0))), 1.0)
        if np.isfinite(level_m):
            steps = np.floor(_below(level_m, self._tried_m, self.lowest_m) / LEVEL_STEP_M + 1e-6)
            level = round(float(steps) * LEVEL_STEP_M, 2)
        return Trigger(mm, None if mm is None else self.hours, level)


def divide(onsets: Onsets, people: FloatArray, deadline_min: FloatArray) -> IntArray:
    """Each hex's zone, or NO_ZONE: runs of like onset, with about as many people in each.

    If all flood in the same storm, the half that must leave first is zone A.
    """
    hexes, zone = np.flatnonzero(people > 0), np.full(len(people), NO_ZONE)
    keys = np.column_stack([onsets.rain_mm[hexes], onsets.level_m[hexes]])
    step, zones = np.unique(keys, axis=0, return_inverse=True)[1].ravel(), MOST_ZONES
    if not step.any():
        step, zones = np.lexsort((hexes, deadline_min[hexes])).argsort(), 2
    so_far = np.bincount(step, people[hexes]).cumsum()
    wanted = people.sum() * np.arange(1, zones) / zones
    if len(so_far) > zones:
        last_steps = np.unique(np.abs(so_far[:-1, None] - wanted).argmin(axis=0))
        step = np.searchsorted(last_steps, step)
    zone[hexes] = step
    return zone


def zone_name(number: int) -> str:
    return ascii_uppercase[number]


def _below(harmful: float, tried: list[float], nothing: float) -> float:
    lighter = [each for each in tried if nothing < each < harmful]
    return max(lighter, default=min(nothing + UNBOUNDED_SHARE * (harmful - nothing), harmful))
