"""H3 indexes in a table, including those that a spreadsheet has turned into numbers."""

import re

import h3

from gisplan.errors import InputError
from gisplan.sources.geometry.coordinates import has_coordinates, locate_rows
from gisplan.sources.tables.numbers import readings
from gisplan.sources.tables.table import Table, cell_text

H3 = ("h3", "h3_index", "h3_id", "h3_cell", "hex_id", "id_hex", "hex", "cell", "index", "id")
# As integers, all cells lie between these.
FIRST, LAST = 0x08 << 56, 0x09 << 56
FINEST = 15
SCIENTIFIC = re.compile(r"[\d.,]+e\+\d+", re.IGNORECASE)
# Spreadsheets keep 15 of an index's 18 digits.
ROUNDING = 1100
AS_TEXT = "Import that column into the spreadsheet as text, or add lon and lat columns."


def index_column(table: Table) -> str | None:
    """The column of H3 indexes, known by what it holds."""
    if table.source.get("h3"):
        return table.find("h3")
    found = []
    for header in table.headers:
        texts = [text for text in map(cell_text, table.cells[header].head(200)) if text]
        if sum(bool(_cell(text) or _rounded(text)) for text in texts) > len(texts) / 2:
            found.append(header)
    # Beside a cell, a table may list its parents.
    return max(found, key=lambda header: len(set(table.texts(header))), default=None)


def read_indexes(table: Table, header: str) -> list[str]:
    """Each row's cell. An index that lost digits is found again from the row's coordinates."""
    texts = table.texts(header)
    cells = [_cell(text) for text in texts]
    lost = [row for row, cell in enumerate(cells) if not cell]
    for row in lost:
        if not _rounded(texts[row]) and not SCIENTIFIC.fullmatch(texts[row]):
            raise table.fault(row, header, "is not an H3 index", "Correct it or remove the row.")
    if lost:
        if table.geometry is None and has_coordinates(table):
            table = locate_rows(table, None)
        resolutions = {h3.get_resolution(cell) for cell in cells if cell}
        resolutions |= {_resolution(value) for row in lost if (value := _rounded(texts[row]))}
        for row in lost:
            shape = None if table.geometry is None else table.geometry[row]
            if shape is None or len(resolutions) != 1:
                raise _mangled(table, row, header)
            cells[row] = h3.latlng_to_cell(shape.centroid.y, shape.centroid.x, min(resolutions))
            written = _rounded(texts[row])
            if written and abs(h3.str_to_int(cells[row]) / written - 1) > 1e-5:
                raise _mangled(table, row, header)
    return cells


def _mangled(table: Table, row: int, header: str) -> InputError:
    return table.fault(row, header, "is an H3 index that a spreadsheet has rounded", AS_TEXT)


def _cell(text: str) -> str:
    """The cell written in hexadecimal or as an integer, or "".

    >>> _cell("89A901291ABFFFF"), _cell("619966308144644000")
    ('89a901291abffff', '89a901291abffff')
    """
    if re.fullmatch(r"(0x)?0?8[0-9a-f]{14}", text, re.IGNORECASE):
        value = int(text, 16)
    else:
        value = _rounded(text)
        # A cell ends in three set bits for each finer resolution, which outlast the rounding.
        spacing = 8 ** (FINEST - _resolution(value))
        nearest = (value + spacing // 2) // spacing * spacing - 1
        digits = len(re.sub(r"\D", "", text.lower().partition("e")[0]))
        if spacing > 2 * ROUNDING and digits >= 13 and abs(nearest - value) < ROUNDING:
            value = nearest
        elif not text.isdecimal():
            value = 0
    return h3.int_to_str(value) if value > 0 and h3.is_valid_cell(h3.int_to_str(value)) else ""


def _rounded(text: str) -> int:
    """The number, if it is as large as an H3 index; else 0."""
    value = int(text) if text.isdecimal() and len(text) < 20 else readings(text).under(".") or 0
    return int(value) if FIRST <= value < LAST else 0


def _resolution(value: int) -> int:
    """The four bits of an index that hold its resolution, which are too high to be rounded."""
    return value >> 52 & 0b1111
