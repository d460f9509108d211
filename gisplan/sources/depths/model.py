"""A flood map as the readers hand it on, and the ground that it is read for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from affine import Affine
from pyproj import CRS

from gisplan.arrays import FloatArray
from gisplan.language.message import Message
from gisplan.sources.grids.rasters import apply

MOST_CELLS = 25_000_000
DEEPEST_M = 100


@dataclass(frozen=True)
class Canvas:
    """A north-up grid in metres."""

    shape: tuple[int, int]
    transform: Affine
    crs: CRS

    def finer(self, cell_m: float) -> "Canvas":
        """The same ground in cells of about that size, as far as memory allows."""
        rows, columns = self.shape
        most = int((MOST_CELLS / (rows * columns)) ** 0.5)
        parts = max(1, min(round(self.transform.a / cell_m), most))
        return Canvas(
            (rows * parts, columns * parts), self.transform @ Affine.scale(1 / parts), self.crs
        )

    def points(self, rows: FloatArray, columns: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The x and y of every pairing of those fractional rows and columns."""
        return apply(self.transform, *np.meshgrid(columns, rows))


@dataclass(frozen=True, eq=False)
class DepthMaps:
    """`read(i)` is map i in float32 metres: 0 where dry, NaN where unknown."""

    read: Callable[[int], FloatArray]
    minutes: FloatArray | None  # since the opening, for each map; None for one map with no time
    transform: Affine
    crs: CRS
    notes: tuple[Message, ...]
    lasts_min: float | None = None  # how long the water of a map with no time stands, if known
    return_period_y: float | None = None
