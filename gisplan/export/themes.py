"""A thematic layer: one column of the hexes or the streets, in classes of colour.

It is declared once, and drawn both in QGIS and, by `frame/layers/themes.js`, on a page.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from geopandas import GeoDataFrame

from gisplan.export import palette
from gisplan.export.gis.district import HEX_LABELS, STREET_NAMES
from gisplan.export.gis.layers import Layer
from gisplan.export.gis.styles import CLEAR, Class, Fill, Line, Style, ranges
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import message

BREAK_QUANTILES = 0.3, 0.55, 0.78, 0.93


@dataclass(frozen=True)
class Theme:
    """A map layer that colours the hexes or the streets by one column.

    Its title is the column's name in words: the catalogue entry `<fields>.<column>`.
    """

    id: str  # by which a page's script names it
    table: Literal["hexes", "streets"]
    column: str
    colours: Sequence[str]  # from least to most
    fields: str
    bounds: Sequence[float] = ()  # where each class starts; needed unless the column is a count
    pattern: str = "#,##0.##"  # of the numbers in a page's legend

    def for_gis(self, rows: GeoDataFrame) -> Layer:
        """A layer that starts switched off."""
        bounds, colours = self._classes(rows)
        if self.table == "streets":
            lines = [Line(colour, 0.25 + 0.1 * n) for n, colour in enumerate(colours)]
            unknown = Line(palette.UNKNOWN, 0.2, dashed=True)
            style = Style(ranges(self.column, bounds, lines, unknown), STREET_NAMES)
        else:
            fills = [Fill(f"{colour}c0", palette.PAPER) for colour in colours]
            classes = [Class("", Fill(CLEAR, palette.BASE["grid"], 0.05))]
            classes += ranges(self.column, bounds, fills)
            if "people_unknown" in rows:
                hatch = Fill(palette.UNKNOWN, hatched=True)
                classes.append(Class(message("assess.key.unknown"), hatch, '"people_unknown" >= 1'))
            style = Style(classes, HEX_LABELS)
        title = message(f"{self.fields}.{self.column}")
        return Layer(self.table, rows, title, style, visible=False, fields=self.fields)

    def for_page(self, rows: GeoDataFrame, words: Catalogue) -> dict[str, Any]:
        bounds, colours = self._classes(rows)
        values = rows[self.column].to_numpy(np.float32)
        return {
            "id": self.id,
            "table": self.table,
            "title": words(f"{self.fields}.{self.column}"),
            "values": values,
            "breaks": bounds,
            "colours": colours,
            "pattern": self.pattern,
        }

    def _classes(self, rows: GeoDataFrame) -> tuple[list[float], list[str]]:
        """Each class's lower bound and colour."""
        bounds = [*self.bounds] or round_breaks(
            rows[self.column].to_numpy(float), len(self.colours)
        )
        places = np.linspace(0, 1, len(bounds)) if len(bounds) > 1 else np.array([0.5])
        return bounds, [
            self.colours[n] for n in np.rint(places * (len(self.colours) - 1)).astype(int)
        ]


def for_page(
    themes: Sequence[Theme], tables: Mapping[str, GeoDataFrame], words: Catalogue
) -> list[dict[str, Any]]:
    """What `themeLayers` takes in a page's script."""
    return [theme.for_page(tables[theme.table], words) for theme in themes]


def round_breaks(counts: np.ndarray, most: int) -> list[float]:
    """From 1, round numbers that spread the counts. If there are too many, the lowest are joined.

    >>> round_breaks(np.arange(500.0), 5), round_breaks(np.arange(500.0), 3)
    ([1, 150.0, 300.0, 400.0, 500.0], [1, 400.0, 500.0])
    """
    counted = counts[counts >= 1]
    inner = np.quantile(counted, BREAK_QUANTILES) if len(counted) else ()
    rounded = {float(f"{value:.{2 if 100 < value < 200 else 1}g}") for value in inner}
    return [1, *sorted(rounded - {1})[1 - most :]]
