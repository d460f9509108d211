"""One time step of a gridded file, described but not yet read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from gisplan.arrays import FloatArray
from gisplan.sources.files.source import Source
from gisplan.sources.grids.grid import Grid

Window: TypeAlias = tuple[slice, slice]
Reader: TypeAlias = Callable[[Window], FloatArray]  # float32, NaN for nodata
WHOLE: Window = slice(None), slice(None)


@dataclass(frozen=True, eq=False)
class Frame:
    """One map of a series, with a function that reads it.

    Times are minutes, since 1970 if `dated`. A value measured over a period has both.
    """

    source: Source
    grid: Grid
    read: Reader
    units: str  # as the file writes them; "" if it does not
    names: tuple[str, ...]  # the variable or band, then whatever describes it
    end_min: float | None = None
    start_min: float | None = None
    dated: bool = True
    utc: bool = True  # false for a time in a name, which may be local
    whole_day: bool = False  # the time is a date alone
    product: str = ""  # of a format that has several, such as RW or ACRR
    integers: bool = False  # stored as whole numbers, with no scale
    zero_when_dry: bool = False  # so nodata is ground that was not modelled
    peak: Reader | None = None  # the greatest value of the whole run, between frames too
