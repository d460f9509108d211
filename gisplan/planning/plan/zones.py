"""Nested zones: which hexes are ordered out at how much rain, or at what level of water.

Zone A floods first. Whoever orders a zone out orders those before it too.
"""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from gisplan.arrays import FloatArray, IntArray

MOST_ZONES = 4
NO_ZONE = -1
# With no harmless storm to go by, a trigger is this share of the lightest harmful one.
UNBOUNDED_SHARE = 0.5
LEVEL_STEP_M = 0.05
# Two floods that do not differ by their rain are taken to be as far apart as this factor of rain.
USUAL_STEP = 1.25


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
    """Hexes that are ordered out together.

    Minutes count from the first drop, or with no rain from the start of the flood.
    """

    name: str
    hexes: IntArray
    people: int  # its own, without those of the zones before it
    trigger: Trigger
    order_min: float
    # With the fleet on hand, every zone ordered out, and everyone obeying
    clearance_min: float  # NaN unless it is `cleared`
    unfetched: int  # people whom the fleet does not reach before the water
    too_late: int  # people for whom the notice is too short, whatever the fleet
    left: int  # people who are either

    @property
    def cleared(self) -> bool:
        return not self.left

    @property
    def in_by_min(self) -> float:
        return self.order_min + self.clearance_min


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
    """Each hex's zone, or NO_ZONE.

    A zone is ordered out for the storm that floods its first hex, which is too soon for the others.
    The zones are the runs of like onset that make this error least, over all their people. If all
    flood in the same storm, the half that must leave first is zone A.
    """
    hexes, zone = np.flatnonzero(people > 0), np.full(len(people), NO_ZONE)
    keys = np.column_stack([onsets.rain_mm[hexes], onsets.level_m[hexes]])
    onset, step = np.unique(keys, axis=0, return_inverse=True)
    if len(onset) > 1:
        with np.errstate(divide="ignore", invalid="ignore"):
            gaps = np.diff(np.log(onset[:, 0]))
        gaps = np.where(np.isfinite(gaps) & (gaps > 0), gaps, np.log(USUAL_STEP))
        at_step = np.bincount(step.ravel(), people[hexes]).astype(float)
        firsts = _best_runs(np.append(0, gaps.cumsum()), at_step)
        zone[hexes] = np.searchsorted(firsts, step.ravel(), "right") - 1
    elif len(hexes):
        hexes = hexes[np.argsort(deadline_min[hexes], kind="stable")]
        last = np.abs(people[hexes].cumsum()[: max(len(hexes) - 1, 1)] - people.sum() / 2).argmin()
        zone[hexes] = np.arange(len(hexes)) > last
    return zone


def _best_runs(position: FloatArray, people: FloatArray) -> list[int]:
    """Where each run starts, so that people are least far from the start of theirs.

    >>> _best_runs(np.arange(6.0), np.array([1, 900, 10, 500, 20, 300]))
    [0, 1, 3, 5]
    """
    count = len(position)
    heads, moment = (np.append(0, each.cumsum()) for each in (people, people * position))
    # (first, end): of the run from `first` up to `end`
    cost = moment - moment[:-1, None] - position[:, None] * (heads - heads[:-1, None])
    cost[np.tril_indices(count, m=count + 1)] = np.inf
    best, firsts = cost[0], []
    for _ in range(min(MOST_ZONES, count) - 1):
        totals = best[:-1, None] + cost
        best = totals.min(axis=0)
        firsts.append(totals.argmin(axis=0))
    starts = [count]
    for first in reversed(firsts):
        starts.append(int(first[starts[-1]]))
    return [0, *starts[:0:-1]]


def zone_name(number: int) -> str:
    return ascii_uppercase[number]


def _below(harmful: float, tried: list[float], nothing: float) -> float:
    lighter = [each for each in tried if nothing < each < harmful]
    return max(lighter, default=min(nothing + UNBOUNDED_SHARE * (harmful - nothing), harmful))
