"""The rain as a duty officer sees it: the district's average, on a clock from the first drop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.water.storms.storm import Storm

FORECAST_HOURS = 1, 2, 3, 6, 12, 24, 48, 72


@dataclass(frozen=True, eq=False)
class Rainfall:
    """A storm's mean rain over time.

    `fallen_mm` is the total so far at each of `minutes`, which are the storm's own.
    """

    minutes: FloatArray
    fallen_mm: FloatArray

    @classmethod
    def of(cls, storm: Storm) -> "Rainfall":
        fallen_mm = storm.rain_mm.mean(axis=1, dtype=float).cumsum()
        return cls(storm.minutes, fallen_mm)

    @cached_property
    def first_drop_min(self) -> float:
        """The start of the first step with rain anywhere; 0 if there is none."""
        return float(self.minutes[max(int((self.fallen_mm > 0).argmax()) - 1, 0)])

    @property
    def total_mm(self) -> float:
        return float(self.fallen_mm[-1])

    @property
    def wettest_hour_mm(self) -> float:
        """
        >>> Rainfall(np.arange(4) * 30.0, np.array([0, 5, 25, 35.0])).wettest_hour_mm
        30.0
        """
        return self.wettest_mm(1)

    def wettest_mm(self, hours: float) -> float:
        starts_min = np.append(self.minutes, self.minutes - 60 * hours)
        before, after = np.interp(
            [starts_min, starts_min + 60 * hours], self.minutes, self.fallen_mm
        )
        return float((after - before).max())

    @property
    def forecast_hours(self) -> float:
        """The shortest of the periods that forecasts use in which nearly all of it falls."""
        enough = (h for h in FORECAST_HOURS if self.wettest_mm(h) >= 0.95 * self.total_mm)
        return next(enough, FORECAST_HOURS[-1])

    def by(self, after_first_drop_min: FloatArray) -> FloatArray:
        """The rain fallen by those minutes; NaN stays NaN."""
        minutes = after_first_drop_min + self.first_drop_min
        return np.asarray(np.interp(minutes, self.minutes, self.fallen_mm))
