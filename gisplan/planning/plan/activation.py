"""At how much rain the plan must be activated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pandas import DataFrame

from gisplan.arrays import FloatArray
from gisplan.planning.plan.zones import Zone


@dataclass(frozen=True)
class Activation:
    """The rain at which the plan must be activated, and the storms that show it.

    Rain is the district's average in a storm's wettest hour.
    """

    people: int  # a storm is harmful from this many in water or cut off
    harmful_mm: float | None  # the lightest harmful storm; None if no storm was
    harmless_mm: float | None  # the heaviest storm below that; None if even the lightest harmed
    heaviest_mm: float
    first_zone_mm: float | None  # zone A's trigger, if that is rain in one hour too

    @property
    def threshold_mm(self) -> int | None:
        """The most rain that is known to do no such harm and to order no zone out. It may be 0."""
        if self.harmful_mm is None:
            return None
        return int(min(self.harmless_mm or 0, self.first_zone_mm or np.inf))


def thresholds_mm(harmful_mm: FloatArray, tried_mm: FloatArray) -> FloatArray:
    """For each lightest harmful storm, the storm tried just below it: the truth lies between.

    >>> thresholds_mm(np.array([30, 10, np.nan]), tried_mm=np.array([10, 30, 22.5]))
    array([22.,  0., nan])
    """
    tried_mm = np.sort(np.append(tried_mm, 0))
    below_mm = tried_mm[np.maximum(np.searchsorted(tried_mm, harmful_mm) - 1, 0)]
    return np.where(np.isnan(harmful_mm), np.nan, np.floor(below_mm))


def find_activation(storms: DataFrame, people: int, zones: Sequence[Zone] = ()) -> Activation:
    """From each storm's `wettest_hour_mm` and people `affected`.

    >>> storms = DataFrame({"wettest_hour_mm": [10, 22.5, 30, 35], "affected": [0, 40, 900, 60]})
    >>> found = find_activation(storms, people=100)
    >>> found.harmful_mm, found.harmless_mm, found.threshold_mm
    (30.0, 22.5, 22)
    """
    rain_mm = storms["wettest_hour_mm"].to_numpy(float)
    harmful = rain_mm[storms["affected"] >= people]
    lighter = rain_mm[rain_mm < harmful.min(initial=np.inf)]
    return Activation(
        people,
        float(harmful.min()) if len(harmful) else None,
        float(lighter.max()) if len(lighter) else None,
        float(rain_mm.max()),
        zones[0].trigger.rain_mm if zones and zones[0].trigger.hours == 1 else None,
    )
