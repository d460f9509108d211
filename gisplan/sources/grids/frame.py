"""One time step of a gridded file, described but not yet read."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from pyproj import CRS

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.geometry.crs import source_crs
from gisplan.sources.grids.grid import Grid
from gisplan.sources.source import Source

Window: TypeAlias = tuple[slice, slice]
WHOLE: Window = slice(None), slice(None)


@dataclass(frozen=True, eq=False)
class Frame:
    """Times are minutes, since 1970 if `dated`. A value measured over a period has both."""

    source: Source
    grid: Grid
    read: Callable[[Window], FloatArray]  # float32, NaN for nodata
    units: str  # as the file writes them; "" if it does not
    about: str  # whatever the file says of the quantity
    end_min: float | None = None
    start_min: float | None = None
    dated: bool = True


@dataclass(frozen=True)
class Wanted:
    """The quantity to look for in a file that holds several."""

    name: str
    patterns: tuple[str, ...]  # for a variable's name or standard name, the likeliest first
    unplaced: bool = False  # a file with no CRS will do, as the terrain has none either

    def choose(self, source: Source, variables: Mapping[str, Sequence[str]]) -> str:
        """The variable that `::variable` names, the only one, or the one likeliest by its names."""
        listed = ", ".join(list(variables)[:20])
        if asked := source.get("variable"):
            for name in variables:
                if asked.lower() in (name.lower(), name.rpartition("/")[2].lower()):
                    return name
            raise InputError(f"{source} has no grid named {asked!r}. Choose from: {listed}.")
        if not variables:
            raise InputError(f"{source} holds no grid. Give a file of gridded {self.name}.")
        likely = list(variables)
        for pattern in self.patterns:
            fits = re.compile(pattern, re.IGNORECASE).fullmatch
            if found := [name for name, words in variables.items() if any(map(fits, words))]:
                likely = found
                break
        if len(likely) > 1:
            raise InputError(
                f"{source} holds several grids ({listed}). Say which is the {self.name}, as in "
                f"{source.spelled(variable=likely[0])}."
            )
        return likely[0]

    def crs(self, source: Source, declared: CRS | None) -> CRS | None:
        """The `::crs` setting, else the file's own; refused if there is none and one is needed."""
        if self.unplaced:
            return None
        return source_crs(source, None) if source.get("crs") or declared is None else declared
