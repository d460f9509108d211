"""A storm: everything that brings water to a district, turn by turn."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.language.message import Message


@dataclass(frozen=True, eq=False)
class Series:
    """Values at rising times, linear between them and held before the first and after the last."""

    minutes: FloatArray
    values: FloatArray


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
    """Row t of `rain_mm` is what falls on each hex during turn t. Row 0, the opening, is dry."""

    title: Message
    turn_min: int
    rain_mm: FloatArray  # float32 (turns + 1, hexes), never NaN
    return_period_y: float | None = None  # set for a design storm
    inflows: tuple[Inflow, ...] = ()
    level_m: Series | None = None  # of the open water, on the DEM's datum
    assumptions: tuple[Message, ...] = ()
    rain_ends_min: float | None = None  # the last rain falls before this, not over its whole turn
    failures: tuple[Failure, ...] = ()
    upstream_mm: FloatArray | None = None  # like `rain_mm`, on the catchments; None: its mean

    @property
    def turns(self) -> int:
        return len(self.rain_mm) - 1

    def rain_over(self, turns: int) -> FloatArray:
        """`rain_mm` over at least that many turns, the added ones dry."""
        return np.pad(self.rain_mm, ((0, max(turns - self.turns, 0)), (0, 0)))
