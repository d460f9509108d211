"""Read CSV and XLSX files as spreadsheets save them."""

import csv
import io
import re
import warnings
import zipfile
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat, takewhile
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gisplan.errors import InputError
from gisplan.sources.files.limits import MAX_ROWS, MAX_TABLE_MB, check_limit
from gisplan.sources.files.source import TABLE_SETTINGS, Given, Source, decode, open_source, reading
from gisplan.sources.files.text import plain
from gisplan.sources.tables.numbers import is_number
from gisplan.sources.tables.stamps import TIME_OF_DAY, is_stamp
from gisplan.sources.tables.table import Table, cell_text, header_key

Cells: TypeAlias = Sequence[Any]
Rows: TypeAlias = dict[int, Cells]  # by their line, without the blank ones

SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".rdb", ".xlsx", ".xlsm", ".xls", ".ods"}
DELIMITERS = ",;\t| "
# For each, the signs that some cell has spaces round it that the CSV reader leaves.
PADDING = {mark: {f" {mark}", " \n", " \r", "\t"} - {mark} for mark in DELIMITERS}
HEAD_ROWS, MOST_COMMENTS = 60, 500
OLE_MAGIC, ZIP_MAGIC = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
TOTALS = {"total", "totals", "totaux", "sum", "grand_total", "total_general", "subtotal"}
SMALLER = "Keep only the rows and columns that the district needs."
RULE = {"", "-"}
SEPARATOR_HINT = re.compile(r'\A"?sep=[^\r\n]*')  # a first line that is meant for Excel
RDB_FORMAT = re.compile(r"\d+[sdnSDN]")
DRAWN = re.compile(r"(?i)(multi)?(point|linestring|polygon) ?z?m? ?\(")  # WKT
FORCED_TEXT = re.compile(r'="(.*)"')


def is_table(source: Source) -> bool:
    """Whether the file is named as a table is, and is no MapInfo layer."""
    suffix = source.path.suffix.lower()
    mapinfo = suffix == ".tab" and any(
        source.path.with_suffix(s).exists() for s in (".map", ".MAP")
    )
    return suffix in SUFFIXES and not mapinfo


def read_table(given: Given, expect: Sequence[str] = ()) -> Table:
    """Read a table. `expect` lists likely headers, which tell the header row from titles."""
    source = open_source(given, *TABLE_SETTINGS)
    wanted = {header_key(word) for word in (*expect, *source.settings.values())} - {""}
    with reading(source, "a table"):
        check_limit(source, source.path.stat().st_size / 1e6, MAX_TABLE_MB, "MB", SMALLER)
        data = source.path.read_bytes()
        if data.startswith(OLE_MAGIC) or b"opendocument" in data[:100]:
            raise InputError(
                f"{source} is an XLS, ODS or password-protected workbook. Save it as XLSX or CSV."
            )
        if data.startswith(ZIP_MAGIC):
            return _frame(source, _workbook_rows(source, data, wanted), wanted, "").only()
        return _text_table(source, decode(source, data), wanted).only()


def _text_table(source: Source, text: str, wanted: set[str]) -> Table:
    lines = max(text.count("\n"), text.count("\r")) + (text[-1:] not in "\r\n")
    check_limit(source, lines - 1, MAX_ROWS, "rows", SMALLER)
    # A boundary written as WKT is one very long cell.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    text = SEPARATOR_HINT.sub("", text[:100]) + text[100:]
    head = text[:200_000]
    delimiter = max(DELIMITERS, key=lambda mark: _fit(_split(head, mark), wanted, mark))
    rows = dict(_split(text, delimiter))
    if rows and _is_cut_short(text, [*rows.values()][-4:]):
        raise InputError(
            f"{source}, line {max(rows)}: the file ends in the middle of a row or of a "
            "quotation. Save or download it again."
        )
    if delimiter == "\t" and (formats := [line for line in rows if _is_rdb_format(rows[line])]):
        return _rdb_table(source, rows, formats, wanted)
    return _frame(source, rows, wanted, delimiter)


def _is_rdb_format(cells: Cells) -> bool:
    return cells[0][-1:] in "sdnSDN" and all(map(RDB_FORMAT.fullmatch, cells))


def _rdb_table(source: Source, rows: Rows, formats: list[int], wanted: set[str]) -> Table:
    """The USGS writes a table for each site: comments, a header, a row of formats, then data."""
    comments = tuple(" ".join(cells) for cells in rows.values() if cells[0].startswith("#"))
    sites: defaultdict[int, Rows] = defaultdict(dict)
    for line, cells in rows.items():
        if line not in formats and not cells[0].startswith("#"):
            sites[bisect(formats, line + 1)][line] = cells
    filled = [site for site in sites.values() if len(site) > 1] or [{}]
    tables = [_frame(source, site, wanted, "\t") for site in filled]
    joined = pd.concat([table.cells for table in tables]).fillna("")
    return replace(tables[0], cells=joined, preamble=comments)


def _is_cut_short(text: str, rows: list[Cells]) -> bool:
    """The last row leaves a quotation open, or is narrower than those above and has no line end."""
    last = rows[-1]
    if "\n" in last[-1] and text.count('"') % 2:
        return True
    widths = {len(cells) for cells in rows[:-1]}
    narrow = len(widths) == 1 and len(last) < min(widths)
    return narrow and not text.endswith(("\n", "\r")) and not _is_footer(last)


def _split(text: str, delimiter: str) -> Iterator[tuple[int, Cells]]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: Iterator[Cells] = map(tuple, reader)  # lists would slow the garbage collector
    if not text.isascii() or any(mark in text for mark in ('"', *PADDING[delimiter])):
        rows = (tuple(map(str.strip, cells)) for cells in rows)
    if '="' in text or "'" in text:
        rows = (tuple(map(_unwrap, cells)) for cells in rows)
    return ((reader.line_num, cells) for cells in filter(any, rows))


def _unwrap(cell: str) -> str:
    """Undo the two ways of telling a spreadsheet that digits are text."""
    if cell.startswith("=") and (forced := FORCED_TEXT.fullmatch(cell)):
        return forced[1]
    return cell[1:] if cell.startswith("'") and re.match(r"'[-+]?\d", cell) else cell


def _fit(
    rows: Iterable[tuple[int, Cells]], wanted: set[str], delimiter: str
) -> tuple[bool, int, float]:
    """How much like a table the text is when split at that delimiter."""
    head = [cells for _, cells in islice(rows, MOST_COMMENTS)]
    if not head:
        return False, 0, 0
    start = _header_row(head, wanted)
    header, below = head[start], head[start : start + HEAD_ROWS]
    titles = sum(not cells[0].startswith("#") for cells in head[:start])
    # Some services end each row of data with the delimiter, but not the header.
    even = sum(len(header) in (len(cells), len(cells) - (not cells[-1])) for cells in below)
    regular = even / (len(below) + titles)
    last = below[-1]
    values = sum(is_number(cell) or is_stamp(cell) for cell in last) / len(last)
    known = _matches(header, wanted) + _is_reading(header)
    if delimiter == " ":
        named = len(header) > 1 and _matches(header, wanted) > 1
        return False, int(_is_reading(header)), regular + values if named else -1
    return len(header) > 1 and regular > 0.2, known, regular + values / 2


def _is_reading(cells: Cells) -> bool:
    """A row with a time and a number, and few words: the first of a record with no header."""
    texts = [text for text in map(cell_text, cells) if text]
    dates = sum(
        is_stamp(text) or (":" in text and bool(TIME_OF_DAY.fullmatch(text))) for text in texts
    )
    numbers = sum(map(is_number, texts))
    worded = sum(text[0].isalpha() and not is_stamp(text) for text in texts)
    return len(texts) > 1 and 0 < dates < 3 and numbers > 0 and worded < len(texts) / 2 + 1


def _matches(cells: Cells, wanted: set[str]) -> int:
    return len({header_key(cell[:200]) for cell in cells if isinstance(cell, str)} & wanted)


def _filled(cells: Cells) -> int:
    return sum(cell != "" for cell in cells)


def _header_row(rows: list[Cells], wanted: set[str]) -> int:
    """Of the rows that are about as full as the data, the first with the most expected names."""
    comments = sum(1 for _ in takewhile(lambda row: str(row[0]).startswith("#"), rows))
    skipped = max(comments - 2, 0)  # the last comments may be the header and its units
    head = rows[skipped : skipped + HEAD_ROWS]
    widths = Counter(map(_filled, head))
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    if _is_reading(head[-1]):  # the facts about a station may outnumber its readings
        usual = max(usual, _filled(head[-1]))

    numbers = 0 < comments < len(rows) and all(is_number(str(c)) for c in rows[comments] if c)
    above_numbers = rows[comments - 1] if numbers else None

    def fitness(cells: Cells) -> tuple[bool, int, bool]:
        matches = _matches(cells, wanted)
        if matches and any(is_stamp(cell_text(cell)) for cell in cells):
            matches = 0  # beside a date, T is a trace and Y a flag
        if str(cells[0]).startswith("#") and cells[0] != "#" and matches <= 1:
            return cells is above_numbers and _filled(cells) == usual > 1, 0, False
        fits = matches > 1 and _filled(cells) == usual
        return _filled(cells) > usual / 2 or matches > 1, matches, fits

    return skipped + head.index(max(head, key=fitness))


def _is_footer(cells: Cells) -> bool:
    """A row of totals, or a remark on a row of its own."""
    first, *rest = [cell_text(cell) for cell in cells if cell != ""]
    if plain(first) in TOTALS:
        return all(map(is_number, rest))
    remark = " " in first and not first[0].isdigit() and not DRAWN.match(first)
    return not rest and remark and any(cells[:2])


def _is_aside(cells: Cells, header: Cells) -> bool:
    """A repeat of the header, a rule or a comment."""
    comment = str(cells[0]).startswith("#") and (_filled(cells) == 1 or len(cells) != len(header))
    return cells == header or RULE.issuperset(cells) or (comment and len(header) > 1)


def _is_units(cells: Cells, below: Cells) -> bool:
    """A second header row, such as `mm` or `people`, with words over every column of numbers."""
    texts, under = list(map(cell_text, cells)), list(map(cell_text, below))
    measured = [is_number(text) or is_stamp(text) or ":" in text[1:3] for text in under]
    over = [text for text, number in zip(texts, measured, strict=False) if number]
    rest = {
        t for t, cell, number in zip(texts, under, measured, strict=False) if cell and not number
    }
    worded = any(over) and not any(re.match(r"[-+.,]?\d", t) or is_stamp(t) for t in texts)
    return worded and rest <= {"", "-"}


def _subheadings(rows: list[Cells]) -> int:
    """How many of the three rows under a header are more of it. The first has the units."""
    if len(rows) == 3 and _is_reading(rows[2]):
        units, remarks = (list(map(cell_text, cells)) for cells in rows[:2])
        if not any(re.search(r"\d[-/.:]\d", text) for text in units + remarks):
            return 0 if any(map(is_number, [*units[1:], *remarks])) else 2
    return int(len(rows) > 1 and _is_units(*rows[:2]))


def _frame(source: Source, rows: Rows, wanted: set[str], delimiter: str) -> Table:
    """The rows under the header, less repeats of it, rules, comments, units and footers."""
    listed = list(rows.values()) or [("",)]
    start = _header_row(listed, wanted)
    top, header = listed[start], [cell_text(cell) for cell in listed[start]]
    headless = _is_reading(header) and not _matches(header, wanted)
    if headless:
        top = header = [""] * len(header)
    body = {
        line: cells
        for line, cells in islice(rows.items(), start + (not headless), None)
        if not ((cells[0] == top[0] or str(cells[0])[:1] in "#-") and _is_aside(cells, top))
    }
    while body and len(header) > 1 and _is_footer(next(reversed(body.values()))):
        body.popitem()
    if more := [*islice(body, _subheadings([*islice(body.values(), 3)]))]:
        under, *_ = map(body.pop, more)
        units = [cell_text(cell).strip("()[]-") for cell in under]
        pairs = zip(header, chain(units, repeat("")), strict=False)
        header = [f"{text} ({unit})" if unit else text for text, unit in pairs]
    if all(map(is_number, header)):
        raise InputError(f"{source} starts with numbers. Add a first row that names each column.")
    if not body:
        raise InputError(f"{source} has no rows of data. It needs a header, then one row each.")
    width = len(header)
    for line in [line for line, cells in body.items() if len(cells) != width]:
        if delimiter and any(body[line][width:]):
            raise InputError(
                f"{source}, line {line}: there are {len(body[line])} cells under {width} "
                f"headers. Put quotes round any cell that holds {delimiter!r}."
            )
        body[line] = (*body[line], *[""] * width)[:width]
    frame = pd.DataFrame([*body.values()], np.fromiter(body, int), _distinct(header), dtype=object)
    unused = [name for name, text in zip(frame, header, strict=True) if not text]
    frame = frame.drop(columns=[name for name in unused if (frame[name] == "").all()])
    preamble = tuple(" ".join(map(cell_text, cells)).strip() for cells in listed[:start])
    return Table(source, frame, None, "line" if delimiter else "row", preamble, delimiter)


def _distinct(header: list[str]) -> list[str]:
    """Headers with repeats numbered in brackets, so that asking for one is seen to be ambiguous."""
    seen: Counter[str] = Counter()
    names = []
    for position, text in enumerate(header, 1):
        name = " ".join(text.split()) or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _workbook_rows(source: Source, data: bytes, wanted: set[str]) -> Rows:
    """Those of the sheet whose header has the most expected names."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked_mb = sum(entry.file_size for entry in archive.infolist()) / 1e6
    check_limit(source, unpacked_mb, MAX_TABLE_MB, "MB once unpacked", SMALLER)
    if not (sheets := _sheets(source, data, computed=False)):
        raise InputError(f"{source} has no cells filled in. Check that it is the right file.")
    listed = {name: list(rows.values()) for name, rows in sheets.items()}
    headers = {name: rows[_header_row(rows, wanted)] for name, rows in listed.items()}
    fit = {name: (_matches(row, wanted), _filled(row) > 1) for name, row in headers.items()}
    likely = [name for name in sheets if fit[name] == max(fit.values()) or fit[name][0] > 1]
    name = source.pick("sheet layer", sheets, dict.fromkeys(likely, ""))
    written = [str(cell) for cells in listed[name] for cell in cells if cell != ""]
    if not (formulas := sum(text.startswith("=") for text in written)):
        return sheets[name]
    rows = _sheets(source, data, computed=True).get(name, {})
    if sum(map(_filled, rows.values())) == len(written) - formulas:
        raise InputError(
            f"{source} has formulas without their results. Open it in a spreadsheet and save it."
        )
    return rows


def _sheets(source: Source, data: bytes, computed: bool) -> dict[str, Rows]:
    """The rows of each sheet that has any. Hidden sheets count only when one is named."""
    from openpyxl import load_workbook

    sheets: dict[str, Rows] = {}
    with warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=computed).worksheets:
            if sheet.sheet_state != "visible" and not source.get("sheet", "layer"):
                continue
            sheet.reset_dimensions()
            for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = ["" if value is None else value for value in values]
                cells = [_unwrap(cell.strip()) if isinstance(cell, str) else cell for cell in cells]
                if _filled(cells):
                    sheets.setdefault(sheet.title, {})[line] = tuple(cells)
    return sheets
