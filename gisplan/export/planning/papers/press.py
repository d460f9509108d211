"""What all papers share: their frame, and the sums that keep each to one A4 page.

Text is measured as if in a font a little wider than the page's. A map takes what the text leaves,
and shrinks if that errs; a page with no map keeps room to spare.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from gisplan.export.frame.page import render_page, write_page
from gisplan.export.planning import caveats
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.sketch import Sketch
from gisplan.export.planning.phrases import isolated
from gisplan.language.catalogue import Catalogue

# These follow paper.css.
PAGE_MM, WIDTH_MM = 272, 186
LINE_MM, LETTER_MM = 4.0, 1.55
ROW_MM = 1.4  # a row's padding and rule
FRAME_MM = 30  # the title, the map's key, and the lines to fill in
MAP_MM = 84, 135  # its least and greatest height
SPARE_MM = 30  # on a page with no map
# The other warnings are about the planner's counts.
FOR_ALL = ("screening", "no_river", "untimed")

BLANK: dict[str, Any] = {
    "alarms": [],
    "lead": "",
    "lines": [],
    "sketch": None,
    "beside": False,
    "footnote": "",
    "grids": [],
}

Row = TypeVar("Row")


@dataclass(frozen=True)
class Link:
    """A paper's files, from the top of the results folder."""

    title: str
    pages: list[str]
    table: str = ""


@dataclass(frozen=True)
class Grid:
    """A table. `widths` are shares of the page, in percent."""

    title: str
    heads: Sequence[str]
    widths: Sequence[int]

    def row_mm(self, cells: Sequence[str]) -> float:
        widths_mm = (WIDTH_MM * width / 100 - 2 for width in self.widths)
        return ROW_MM + max(map(text_mm, cells, widths_mm))

    @property
    def head_mm(self) -> float:
        return self.row_mm(self.heads) + 2 * LINE_MM

    def fitting(self, rows: Iterable[Sequence[str]], room_mm: float) -> list[Sequence[str]]:
        """The first rows, as many as that room holds."""
        kept, room_mm = [], room_mm - self.head_mm
        for row in rows:
            if (room_mm := room_mm - self.row_mm(row)) < 0:
                break
            kept.append(row)
        return kept

    def height_mm(self, rows: Sequence[Sequence[str]]) -> float:
        return self.head_mm + sum(map(self.row_mm, rows)) if rows else 0


class Press:
    """Writes the papers of one assessment."""

    def __init__(self, folder: Path, tables: Tables, words: Catalogue) -> None:
        self.folder, self.tables, self.words = folder, tables, words
        self.study = study = tables.assessment.study
        self.guide = tables.guide(words)
        self.sketcher = tables.sketcher(words)
        warnings = [each for each in caveats.warnings(study) if each.key.endswith(FOR_ALL)]
        self._notes = [words(each) for each in [tables.clock.note] * study.timed + warnings]

    def moment(self, minutes: float) -> str:
        return self.words(self.tables.clock.short(minutes))

    def orders(self) -> str:
        """Each zone's order time, in one sentence."""
        zones = self.tables.zones.groupby("order_by_min", dropna=False)["zone"]
        each = (
            self.words(
                "paper.order", count=len(own), zones=", ".join(own), when=self.tables.clock.by(at)
            )
            for at, own in zones
        )
        return self.words("paper.orders", orders="; ".join(each))

    def room_mm(self, title: str, lines: Iterable[str]) -> float:
        """What is left of a page that opens with those lines."""
        small = " ".join([*self._notes, *self.study.district.credits])
        used_mm = FRAME_MM + 1.7 * text_mm(title, WIDTH_MM / 2.2) + 0.62 * text_mm(small) + LINE_MM
        return PAGE_MM - used_mm - sum(text_mm(line, WIDTH_MM - 6) + 1 for line in lines)

    def write(self, template: str, stem: str, title: str, pages: Sequence[dict[str, Any]]) -> Link:
        """A file for each page: `stem.html`, `stem-page-2.html` and so on."""
        files = []
        for number, page in enumerate(pages, 1):
            part = self.words("paper.part", title=isolated(title), number=number, all=len(pages))
            html = render_page(
                f"export/planning/papers/{template}.html",
                self.words,
                title=part if len(pages) > 1 else title,
                styles=["export/planning/papers/paper.css", "export/planning/papers/sketch.css"],
                district=isolated(self.study.district.name),
                stamp=caveats.stamp(self.study, self.words),
                notes=self._notes,
                credits=self.study.district.credits,
                **BLANK | page,
            )
            files.append(f"{stem}{f'-page-{number}' * (number > 1)}.html")
            write_page(self.folder / files[-1], html)
        return Link(title, files)

    def write_tables(
        self,
        stem: str,
        title: str,
        alarms: Sequence[str],
        lines: Sequence[str],
        grids: Sequence[tuple[Grid, Sequence[Sequence[str]]]],
        sketch: Sketch | None = None,
    ) -> Link:
        """Tables one after another, over as many pages as they need.

        `sketch`, of the greatest height, goes above them on the first.
        """
        Line = tuple[Grid, Sequence[str]]

        def height_mm(above: Line | None, line: Line) -> float:
            grid, cells = line
            head_mm = grid.head_mm * (above is None or above[0] is not grid)
            sketch_mm = MAP_MM[1] - SPARE_MM if sketch and line is rows[0] else 0
            return grid.row_mm(cells) + head_mm + sketch_mm

        rows = [(grid, cells) for grid, own in grids for cells in own]
        room_mm = self.room_mm(title, [*alarms, *lines]) - SPARE_MM
        pages: list[dict[str, Any]] = []
        for page, _ in paginate(rows, height_mm, room_mm):
            own = [(grid, [row[1] for row in same]) for grid, same in groupby(page, itemgetter(0))]
            pages.append({"alarms": alarms, "lines": lines, "grids": own})
        pages[0]["sketch"] = sketch
        return self.write("paper", stem, title, pages)

    def grid(self, name: str, **widths: int) -> Grid:
        heads = [self.words(f"paper.column.{column}") for column in widths]
        return Grid(self.words(f"paper.table.{name}"), heads, list(widths.values()))


def text_mm(text: str, width_mm: float = WIDTH_MM) -> float:
    """The height of a paragraph, with a little lost at the end of each line.

    >>> text_mm("Rue Haute"), text_mm("Rue Haute " * 15), text_mm("")
    (4.0, 8.0, 0.0)
    """
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(c) == "W" for c in text)
    letters, per_line = len(text) + wide + sum(map(str.isupper, text)) / 4, width_mm / LETTER_MM
    return LINE_MM * (bool(text) if letters <= per_line else math.ceil(letters / (per_line - 3)))


def paginate(
    rows: Iterable[Row], height_mm: Callable[[Row | None, Row], float], room_mm: float
) -> list[tuple[list[Row], float]]:
    """Pages of rows, each with the room that it has left. There is always one.

    `height_mm` gets the row above too, which is None at the top of a page.

    >>> paginate([3, 4, 5], lambda above, row: row, room_mm=8)
    [([3, 4], 1), ([5], 3)]
    """
    pages: list[tuple[list[Row], float]] = [([], room_mm)]
    for row in rows:
        page, left_mm = pages[-1]
        if page and height_mm(page[-1], row) > left_mm:
            pages.append(([], room_mm))
            page, left_mm = pages[-1]
        pages[-1] = [*page, row], left_mm - height_mm(page[-1] if page else None, row)
    return pages


def map_mm(spare_mm: float) -> float:
    """A map's height on a page that has that much more than its least."""
    return min(MAP_MM[0] + max(spare_mm, 0), MAP_MM[1])


def file_name(number: int, name: str) -> str:
    """Safe on every system, and never the same for two numbers.

    >>> file_name(7, "São João / Norte")
    '07-sao-joao-norte'
    """
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join([f"{number:02}", *re.findall(r"[a-z0-9]+", plain[:40])])
