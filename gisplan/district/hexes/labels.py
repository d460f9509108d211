"""Hex labels, column then row, and finding a hex or a quarter by what a user typed."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

import h3
import numpy as np
from pandas import DataFrame

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import District
from gisplan.errors import InputError
from gisplan.sources.files.text import name_key


def in_label_order(cells: Sequence[str]) -> tuple[HexGrid, IntArray]:
    """The board sorted by column and then by row, and the column and row of each hex."""
    grid = HexGrid(sorted(cells))
    places = _columns_and_rows(grid)
    order = np.lexsort(places.T[::-1])
    return HexGrid([grid.cells[row] for row in order]), places[order]


def label_texts(columns_rows: IntArray) -> list[str]:
    """Two digits each, or more on a larger board.

    >>> label_texts(np.array([[23, 14], [1, 2]])), label_texts(np.array([[123, 4]]))
    (['2314', '0102'], ['123004'])
    """
    digits = max(2, len(str(columns_rows.max())))
    return [f"{column:0{digits}}{row:0{digits}}" for column, row in columns_rows.tolist()]


def find_hex(district: District, text: str) -> int:
    """The row of the hex with that label or H3 index."""
    found = hexes_named(district.hexes, text)
    first, last = district.hexes["label"].iloc[[0, -1]]
    if not found.any():
        raise InputError(
            f"{district.name} has no hex {text!r}. Give an H3 index, or a label from the map: "
            f"column then row, from {first} to {last}."
        )
    return int(np.argmax(found))


def hexes_named(hexes: DataFrame, text: str) -> BoolArray:
    """Which hex, if any, has that label or H3 index. A spreadsheet drops a label's first zeros."""
    wanted, labels = text.strip().lower(), hexes["label"]
    return np.asarray((labels == wanted.zfill(len(labels.iloc[0]))) | (hexes["h3"] == wanted))


def find_quarter(district: District, text: str) -> str:
    """The quarter's name as the district spells it, from any case, accents or hyphens."""
    names: list[str] = sorted(set(district.hexes["quarter"]))
    if text in names:
        return text
    by_key = {name_key(name): name for name in names}
    if name_key(text) in by_key:
        return by_key[name_key(text)]
    close = [by_key[key] for key in get_close_matches(name_key(text), by_key, 3)]
    raise InputError(
        f"{district.name} has no quarter {text!r}. Try {', '.join(close or names[:5])}; "
        "`gisplan info` lists them all."
    )


def _columns_and_rows(grid: HexGrid) -> IntArray:
    """(cells, 2) columns and rows from 1, running as nearly east and south as the grid allows.

    A board that is a full rectangle in H3's own local coordinates is numbered along those.
    """
    layouts = list(_layouts(_local_ij(grid)))
    if layouts[0].max(axis=0).prod() == len(grid):
        return layouts[0]
    east_south_m = grid.to_metres(grid.centres) * [1, -1]
    return max(layouts, key=lambda layout: _alignment(layout, east_south_m))


def _local_ij(grid: HexGrid) -> IntArray:
    origin = grid.cells[int(np.abs(grid.to_metres(grid.centres)).sum(axis=1).argmin())]
    try:
        ij = np.array([h3.cell_to_local_ij(origin, cell) for cell in grid.cells])
    except h3.H3BaseException:
        ij = None
    if ij is None or len(np.unique(ij, axis=0)) < len(ij):
        raise InputError(
            "The hexes cannot be numbered in columns and rows: they lie far apart, or around one "
            "of H3's twelve pentagons. Choose one town with --place, --bbox or --boundary."
        )
    return ij


def _layouts(ij: IntArray) -> Iterator[IntArray]:
    """The grid's twelve symmetries, H3's own first."""
    for i, j in (ij.T, ij.T[::-1]):
        for _ in range(6):
            column = i - i.min()
            row = j - column // 2
            yield np.column_stack([column, row - row.min()]) + 1
            i, j = i - j, i


def _alignment(layout: IntArray, east_south_m: FloatArray) -> float:
    """The cosines between columns and east and between rows and south, added."""
    steps, *_ = np.linalg.lstsq(layout - layout.mean(axis=0), east_south_m)
    lengths = np.maximum(np.linalg.norm(steps, axis=1), 1e-9)
    return round(float((steps.diagonal() / lengths).sum()), 6)
