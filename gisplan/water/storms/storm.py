"""A storm: everything that brings water to a district, in minutes from the opening."""

from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.language.message import Message
from gisplan.water.storms.clock import NO_CLOCK, Clock


@dataclass(frozen=True, eq=False)
class Series:
    """Values at rising times, linear between them and held before the first and after the last."""

    minutes: FloatArray
    values: FloatArray

    @property
    def steady_from_min(self) -> float:
        """
        >>> Series(np.array([0, 30, 60, 90.0]), np.array([0, 5, 2, 2.0])).steady_from_min
        60.0
        """
        changing = np.flatnonzero(self.values != self.values[-1])
        return float(self.minutes[changing[-1] + 1]) if changing.size else 0.0

    def since(self, minute: float) -> "Series":
        minutes = np.append(minute, self.minutes[self.minutes > minute])
        return Series(minutes - minute, np.interp(minutes, self.minutes, self.values))


@dataclass(frozen=True, eq=False)
class Inflow:
    """A river, breach or burst main, spread over the cells within `radius_m` of a point."""

    name: str
    x: float  # in the terrain's CRS
    y: float
    radius_m: float
    flow_m3_s: Series


@dataclass(frozen=True)
class Failure:
    """A defence that gives way, over that width and time, or a pump that stops."""

    name: str
    minute: float
    width_m: float
    duration_min: float


@dataclass(frozen=True, eq=False)
class Storm:
    """Rain, inflows, a level and failures of defences.

    Row n of `rain_mm` falls steadily on each hex from `minutes[n - 1]` to `minutes[n]`.

    Row 0, the opening, is dry. The steps may have any lengths, and owe nothing to a game's turns.
    """

    title: Message
    minutes: FloatArray  # rising from 0
    rain_mm: FloatArray  # float32 (minutes, hexes), never NaN
    return_period_y: float | None = None  # set for a design storm
    inflows: tuple[Inflow, ...] = ()
    level_m: Series | None = None  # of the open water, on the DEM's datum
    assumptions: tuple[Message, ...] = ()
    failures: tuple[Failure, ...] = ()
    upstream_mm: FloatArray | None = None  # like `rain_mm`, on the catchments; None: its mean
    clock: Clock = NO_CLOCK  # of the whole storm, even in what `since` leaves of it

    @classmethod
    def dry(cls, title: Message, hexes: int, minutes: float = 0) -> "Storm":
        edges_min = np.unique([0.0, minutes])
        return cls(title, edges_min, np.zeros((len(edges_min), hexes), np.float32))

    @property
    def step_min(self) -> FloatArray:
        """How long each row of `rain_mm` takes."""
        return np.diff(self.minutes, prepend=0)

    @property
    def lasts_min(self) -> float:
        """Until the last of its records ends."""
        series = [*(inflow.flow_m3_s for inflow in self.inflows), self.level_m]
        return float(max([self.minutes[-1], *(one.minutes[-1] for one in series if one)]))

    @property
    def peak_level_m(self) -> float | None:
        return round(float(self.level_m.values.max()), 3) if self.level_m else None

    def rain_by(self, minutes: FloatArray) -> FloatArray:
        """The rain on each hex between each of those minutes and the one before."""
        return in_steps(self.rain_mm, self.minutes, minutes)

    def scaled(self, share: float) -> "Storm":
        """With that share of its rain."""
        upstream_mm = None if self.upstream_mm is None else self.upstream_mm * np.float32(share)
        return replace(self, rain_mm=self.rain_mm * np.float32(share), upstream_mm=upstream_mm)

    def since(self, minute: float) -> "Storm":
        """What is left of it, on a clock that starts at that minute."""
        ends_min = np.append(minute, self.minutes[self.minutes > minute])
        far_mm = self.upstream_mm
        return replace(
            self,
            minutes=ends_min - minute,
            rain_mm=self.rain_by(ends_min),
            upstream_mm=None if far_mm is None else in_steps(far_mm, self.minutes, ends_min),
            inflows=tuple(replace(i, flow_m3_s=i.flow_m3_s.since(minute)) for i in self.inflows),
            level_m=self.level_m and self.level_m.since(minute),
            failures=tuple(replace(f, minute=max(f.minute - minute, 0)) for f in self.failures),
        )

    def with_rain_of(self, other: "Storm") -> "Storm":
        """The same rivers, sea and failures, under another storm's rain."""
        rain = "title", "minutes", "rain_mm", "upstream_mm", "return_period_y", "assumptions"
        return replace(self, **{name: getattr(other, name) for name in rain})


def in_steps(amounts: FloatArray, ends_min: FloatArray, minutes: FloatArray) -> FloatArray:
    """Amounts by step, shared among other steps. Row 0 of both is the opening.

    >>> in_steps(np.array([[0], [6.0]]), np.array([0, 30]), np.array([0, 20, 40])).ravel().tolist()
    [0.0, 4.0, 2.0]
    """
    position = np.interp(minutes, ends_min, np.arange(len(ends_min)))
    step = np.ceil(position).astype(int)
    so_far = amounts.cumsum(axis=0, dtype=float)[step] - (step - position)[:, None] * amounts[step]
    return np.asarray(np.diff(so_far, axis=0, prepend=so_far[:1]).clip(0), np.float32)
