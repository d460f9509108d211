"""What goes into a GeoPackage or a QGIS project."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
from geopandas import GeoDataFrame
from pandas import DataFrame

from gisplan.arrays import IntArray
from gisplan.export.gis.styles import Style
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message
from gisplan.sources.geometry.crs import Bounds

# A scenario has a weekday but no date, and QGIS needs one: days fall in the week of this Monday.
NOMINAL_MONDAY = datetime(2001, 1, 1)
SHARED_FIELDS = "gis.field"


@dataclass(frozen=True)
class Timeline:
    """The turns as dates for QGIS's time slider.

    Turn n ends n steps after the opening, so turn 0 is the step that leads up to it.
    """

    turn_min: float
    turns: int
    opening: datetime = NOMINAL_MONDAY
    until_min: float = math.inf  # where the last turn was cut short
    from_min: float = 0  # where turn 0 ends, if that is after the opening

    def minutes(self, turn: int) -> float:
        return min(self.from_min + self.turn_min * turn, self.until_min)

    def end_of(self, turn: int) -> datetime:
        return self.opening + timedelta(minutes=self.minutes(turn))

    def span(self, turn: int) -> tuple[datetime, datetime]:
        """A turn's first and last second. Were the ends shared, QGIS would show two at once.

        >>> [f"{moment:%X}" for moment in Timeline(10, 24).span(2)]
        ['00:10:00', '00:19:59']
        """
        return self.end_of(turn - 1), self.end_of(turn) - timedelta(seconds=1)

    def columns(self, turn: IntArray) -> DataFrame:
        """The `turn`, `start` and `end` fields, for rows that belong to those turns."""
        spans = np.array([self.span(n) for n in range(self.turns + 1)], dtype="datetime64[ms]")
        return DataFrame({"turn": turn, "start": spans[turn, 0], "end": spans[turn, 1]})


@dataclass(frozen=True)
class Field:
    """How a form asks for a value. Each check is a QGIS expression and what it demands."""

    choices: Mapping[str, Message | str] = field(default_factory=dict)
    default: str = ""
    checks: Sequence[tuple[str, Message]] = ()


@dataclass(frozen=True, eq=False)
class Layer:
    """A table in EPSG:4326. With `start` and `end` fields, it follows the time slider.

    Layers of the same name are views of one table: it is stored once, with the first one's style
    as its default, and the project shows each. One with no `form` is read-only in a project, since
    an edit to it would change no result.
    """

    name: str
    table: GeoDataFrame
    title: Message
    style: Style
    group: Message | None = None
    visible: bool = True
    fields: str = SHARED_FIELDS  # the catalogue table with its aliases, tried before `gis.field`
    shape: str = ""  # shows only the rows of that geometry type, in a table that has several
    form: Mapping[str, Field] = field(default_factory=dict)  # it hides the other fields

    @property
    def timed(self) -> bool:
        return {"start", "end"} <= set(self.table.columns)

    @property
    def attributes(self) -> list[str]:
        return list(self.table.columns.drop(self.table.active_geometry_name))

    def aliases(self, words: Catalogue) -> dict[str, str]:
        """Each field's name in words, with its unit, where the catalogue has one."""
        names = self.attributes
        return {
            name: words(key)
            for table in (SHARED_FIELDS, self.fields)
            for name in names
            if (key := f"{table}.{name}") in words.entries
        }


@dataclass(frozen=True, eq=False)
class RasterLayer:
    """One band of a file beside the project, coloured in steps from each bound to the next."""

    file: str
    title: Message
    crs: str
    bounds: Bounds
    steps: Sequence[tuple[float, str]]  # (from this value, colour); lower values are not drawn
    band: int = 1
    turn: int | None = None  # if set, shown during that turn only
    group: Message | None = None
    visible: bool = True
    labels: Sequence[str] = ()  # for the steps, in place of their bounds
    table: str = ""  # if the file is a GeoPackage


@dataclass(frozen=True)
class Atlas:
    """A print layout with a page for each row of a layer. Its texts are plain."""

    name: str
    coverage: str  # the layer's name
    field: str  # whose values name the pages
    pages: Mapping[str, tuple[str, str]]  # each one's heading and text
    footer: str
    raster_title: str  # short enough for the legend
    layers: Sequence[Layer | RasterLayer]  # those of the project that its map draws
