"""A flood: a storm's water, solved once and then reused by every game and plan."""

from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.language.message import Message
from gisplan.water.defences.fates import Fate
from gisplan.water.depths.readings import Readings
from gisplan.water.rasters import Rasters
from gisplan.water.storms.storm import Storm, in_steps


@dataclass(frozen=True)
class Balance:
    """Cubic metres: rain + inflow = lost + drained + outflow + stored."""

    rain: float
    inflow: float
    lost: float
    drained: float
    outflow: float
    stored: float

    @property
    def error(self) -> float:
        """The share of what came in that is not accounted for.

        >>> Balance(rain=90, inflow=10, lost=20, drained=30, outflow=40, stored=9).error
        0.01
        """
        came = self.rain + self.inflow
        return (came - self.lost - self.drained - self.outflow - self.stored) / (came or 1)


@dataclass(frozen=True, eq=False)
class Flood:
    """A storm's solved or mapped water. It has its own clock, on which `turns` opens a window."""

    storm: Storm
    runoff_mm: FloatArray  # in the storm's steps
    readings: Readings
    rasters: Rasters | None  # if kept
    balance: Balance | None  # when the flood has ended; None for another model's depths
    solver_seconds: float | None  # None if it came from the cache or from another model
    assumptions: tuple[Message, ...] = ()  # the storm's and the solver's
    defences: tuple[Fate, ...] = ()

    @property
    def timed(self) -> bool:
        """False for a flood map with no times, which gives no deadlines."""
        return self.readings.timed

    def since(self, minute: float) -> "Flood":
        """On a clock that starts at that minute. Its peaks, balance and defences are kept."""
        storm, readings, rasters = self.storm.since(minute), self.readings, self.rasters
        flows = readings.flows and readings.flows.since(minute)
        readings = replace(readings, levels=readings.levels.since(minute), flows=flows)
        if rasters:
            later_min = rasters.minutes[rasters.minutes > minute] - minute
            rasters = rasters.only(np.append(0.0, later_min), minute)
        runoff_mm = in_steps(self.runoff_mm, self.storm.minutes, storm.minutes + minute)
        return replace(self, storm=storm, runoff_mm=runoff_mm, readings=readings, rasters=rasters)

    def street_ground_m(self, minutes: FloatArray) -> FloatArray:
        """(minutes, streets): each street's deepest point, before structures, pumps and works."""
        return self.readings.streets.at(minutes)


@dataclass(frozen=True, eq=False)
class Depths:
    """What people meet, after structures and works: float32 (turns + 1, ...), NaN if unknown."""

    street_m: FloatArray
    link_m: FloatArray  # the bottleneck on foot; NaN too where the link has class 0
    link_drive_m: FloatArray  # the bottleneck for vehicles
    hex_m: FloatArray  # on the streets where its people are
    site_m: FloatArray
