"""Read CSV and XLSX files as spreadsheets save them."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Any, TypeAlias

import pandas as pd

from gisplan.errors import InputError
from gisplan.sources.files.limits import MAX_ROWS, MAX_TABLE_MB, check_limit
from gisplan.sources.files.source import TABLE_SETTINGS, Given, Source, open_source, reading
from gisplan.sources.files.text import decode, plain
from gisplan.sources.tables.numbers import is_number
from gisplan.sources.tables.stamps import TIME_OF_DAY, is_stamp
from gisplan.sources.tables.table import Table, cell_text, header_key

Row: TypeAlias = tuple[int, Sequence[Any]]  # a line number and its cells

SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".rdb", ".xlsx", ".xlsm", ".xls", ".ods"}
DELIMITERS = ",;\t| "
HEAD_ROWS, MOST_COMMENTS = 60, 500
OLE_MAGIC, ZIP_MAGIC = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
TOTALS = {"total", "totals", "totaux", "sum", "grand_total", "total_general", "subtotal"}
SMALLER = "Keep only the rows and columns that the district needs."
RULE = {"", "-"}
RDB_FORMAT = re.compile(r"\d+[sdn]")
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
    head = text[:200_000]
    delimiter = max(DELIMITERS, key=lambda mark: _fit(_split(head, mark), wanted, mark))
    rows = list(_split(text, delimiter))
    if rows and _is_cut_short(text, rows):
        raise InputError(
            f"{source}, line {rows[-1][0]}: the file ends in the middle of a row or of a "
            "quotation. Save or download it again."
        )
    return _frame(source, rows, wanted, delimiter)


def _is_cut_short(text: str, rows: list[Row]) -> bool:
    """The last row leaves a quotation open, or is narrower than those above and has no line end."""
    last = rows[-1][1]
    if "\n" in last[-1] and text.count('"') % 2:
        return True
    widths = {len(cells) for _, cells in rows[-4:-1]}
    narrow = len(widths) == 1 and len(last) < min(widths)
    return narrow and not text.endswith(("\n", "\r")) and not _is_footer(last)


def _split(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    forced = '="' in text or "'" in text
    for row in reader:
        cells = tuple(
            map(str.strip, row)
        )  # unlike lists, tuples cost the garbage collector nothing
        if any(cells) and not (reader.line_num == 1 and re.fullmatch(r"sep=.?", "".join(cells))):
            yield reader.line_num, tuple(map(_unwrap, cells)) if forced else cells


def _unwrap(cell: str) -> str:
    """Undo the two ways of telling a spreadsheet that digits are text."""
    if cell.startswith("=") and (forced := FORCED_TEXT.fullmatch(cell)):
        return forced[1]
    return cell[1:] if cell.startswith("'") and re.match(r"'[-+]?\d", cell) else cell


def _fit(rows: Iterable[Row], wanted: set[str], delimiter: str) -> tuple[bool, int, float]:
    """How much like a table the text is when split at that delimiter."""
    head = list(islice(rows, MOST_COMMENTS))
    if not head:
        return False, 0, 0
    start = _header_row(head, wanted)
    header, below = head[start][1], head[start : start + HEAD_ROWS]
    titles = sum(not cells[0].startswith("#") for _, cells in head[:start])
    regular = sum(len(cells) == len(header) for _, cells in below) / (len(below) + titles)
    last = below[-1][1]
    values = sum(is_number(cell) or is_stamp(cell) for cell in last) / len(last)
    known = _matches(header, wanted) + _is_reading(header)
    if delimiter == " ":
        named = len(header) > 1 and _matches(header, wanted) > 1
        return False, int(_is_reading(header)), regular + values if named else -1
    return len(header) > 1 and regular > 0.2, known, regular + values / 2


def _is_reading(cells: Sequence[Any]) -> bool:
    """A row with a time and a number, and few words: the first of a record with no header."""
    texts = [text for text in map(cell_text, cells) if text]
    dates = sum(
        is_stamp(text) or (":" in text and bool(TIME_OF_DAY.fullmatch(text))) for text in texts
    )
    numbers = sum(map(is_number, texts))
    worded = sum(text[0].isalpha() and not is_stamp(text) for text in texts)
    return len(texts) > 1 and 0 < dates < 3 and numbers > 0 and worded < len(texts) / 2 + 1


def _matches(cells: Sequence[Any], wanted: set[str]) -> int:
    return len({header_key(cell[:200]) for cell in cells if isinstance(cell, str)} & wanted)


def _filled(cells: Sequence[Any]) -> int:
    return sum(cell != "" for cell in cells)


def _header_row(rows: list[Row], wanted: set[str]) -> int:
    """Of the rows that are about as full as the data, the first with the most expected names."""
    comments = sum(1 for _ in takewhile(lambda row: str(row[1][0]).startswith("#"), rows))
    skipped = max(comments - 2, 0)  # the last comments may be the header and its units
    head = [cells for _, cells in rows[skipped : skipped + HEAD_ROWS]]
    widths = Counter(map(_filled, head))
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))

    def fitness(cells: Sequence[Any]) -> tuple[bool, int]:
        matches = _matches(cells, wanted)
        if str(cells[0]).startswith("#") and cells[0] != "#" and matches <= 1:
            return False, 0
        return _filled(cells) > usual / 2 or matches > 1, matches

    return skipped + head.index(max(head, key=fitness))


def _is_footer(cells: Sequence[Any]) -> bool:
    """A row of totals, or a remark on a row of its own."""
    first, *rest = [cell_text(cell) for cell in cells if cell != ""]
    if plain(first) in TOTALS:
        return all(map(is_number, rest))
    return not rest and " " in first and not first[0].isdigit() and any(cells[:2])


def _is_aside(cells: Sequence[Any], header: Sequence[Any]) -> bool:
    """A repeat of the header, a rule or a comment."""
    comment = str(cells[0]).startswith("#") and (_filled(cells) == 1 or len(cells) != len(header))
    return cells == header or RULE.issuperset(cells) or (comment and len(header) > 1)


def _is_units(cells: Sequence[Any], below: Sequence[Any]) -> bool:
    """A second header row, such as `mm` or `people`, with words over every column of numbers."""
    texts, under = list(map(cell_text, cells)), list(map(cell_text, below))
    measured = [is_number(text) or is_stamp(text) or ":" in text[1:3] for text in under]
    over = [text for text, number in zip(texts, measured, strict=False) if number]
    rest = {text for text, number in zip(texts, measured, strict=False) if not number}
    worded = any(over) and not any(re.match(r"[-+.,]?\d", t) or is_stamp(t) for t in texts)
    return worded and rest <= {"", "-"}


def _frame(source: Source, rows: list[Row], wanted: set[str], delimiter: str) -> Table:
    start = _header_row(rows, wanted) if rows else 0
    header = [cell_text(cell) for cell in rows[start][1]] if rows else []
    if _is_reading(header) and not _matches(header, wanted):
        header, body = [""] * len(header), _body(rows[start:], [""] * len(header))
    else:
        body = _body(rows[start + 1 :], rows[start][1]) if rows else []
    if body and all(RDB_FORMAT.fullmatch(str(cell)) for cell in body[0][1]):
        del body[0]
        if any(cells[0] == header[0] for _, cells in body):
            raise InputError(f"{source} holds several sites' tables. Download one site to a file.")
    elif len(body) > 1 and _is_units(body[0][1], body[1][1]):
        units = [cell_text(cell).strip("()[]-") for cell in body.pop(0)[1]] + [""] * len(header)
        header = [f"{h} ({unit})" if unit else h for h, unit in zip(header, units, strict=False)]
    if header and all(map(is_number, header)):
        raise InputError(f"{source} starts with numbers. Add a first row that names each column.")
    if not body:
        raise InputError(f"{source} has no rows of data. It needs a header, then one row each.")
    for line, cells in body:
        if len(cells) > len(header) and delimiter and any(cells[len(header) :]):
            raise InputError(
                f"{source}, line {line}: there are {len(cells)} cells under {len(header)} "
                f"headers. Put quotes round any cell that holds {delimiter!r}."
            )
    width = len(header)
    padded = [c if len(c) == width else [*c, *[""] * width][:width] for _, c in body]
    frame = pd.DataFrame(padded, [line for line, _ in body], _distinct(header), dtype=object)
    unused = [name for name, text in zip(frame, header, strict=True) if not text]
    frame = frame.drop(columns=[name for name in unused if (frame[name] == "").all()])
    preamble = tuple(" ".join(map(cell_text, cells)).strip() for _, cells in rows[:start])
    return Table(source, frame, None, "line" if delimiter else "row", preamble, delimiter)


def _body(rows: list[Row], header: Sequence[Any]) -> list[Row]:
    """The rows of data: no repeats of the header, rules, comments or footers."""
    firsts = {cells[0] for _, cells in rows}
    odd = {first for first in firsts if str(first)[:1] in "#-"} | {header[0]}
    body = [row for row in rows if row[1][0] not in odd or not _is_aside(row[1], header)]
    while body and len(header) > 1 and _is_footer(body[-1][1]):
        body.pop()
    return body


def _distinct(header: list[str]) -> list[str]:
    """Repeated names get a number in brackets, so that asking for one is found to be ambiguous."""
    seen: Counter[str] = Counter()
    names = []
    for position, text in enumerate(header, 1):
        name = " ".join(text.split()) or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _workbook_rows(source: Source, data: bytes, wanted: set[str]) -> list[Row]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked_mb = sum(entry.file_size for entry in archive.infolist()) / 1e6
    check_limit(source, unpacked_mb, MAX_TABLE_MB, "MB once unpacked", SMALLER)
    sheets = _sheets(source, data, computed=False)
    name = _choose_sheet(source, sheets, wanted)
    if not any(str(cell).startswith("=") for _, cells in sheets[name] for cell in cells):
        return sheets[name]
    rows = _sheets(source, data, computed=True).get(name, [])
    typed = sum(cell != "" and str(cell)[0] != "=" for _, cells in sheets[name] for cell in cells)
    if sum(_filled(cells) for _, cells in rows) == typed:
        raise InputError(
            f"{source} has formulas without their results. Open it in a spreadsheet and save it."
        )
    return rows


def _sheets(source: Source, data: bytes, computed: bool) -> dict[str, list[Row]]:
    """The rows of each sheet that has any. Hidden sheets count only when one is named."""
    from openpyxl import load_workbook

    sheets: dict[str, list[Row]] = {}
    with warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=computed).worksheets:
            if sheet.sheet_state != "visible" and not source.get("sheet", "layer"):
                continue
            sheet.reset_dimensions()
            for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = ["" if value is None else value for value in values]
                cells = [_unwrap(cell.strip()) if isinstance(cell, str) else cell for cell in cells]
                if _filled(cells):
                    sheets.setdefault(sheet.title, []).append((line, cells))
    return sheets


def _choose_sheet(source: Source, sheets: dict[str, list[Row]], wanted: set[str]) -> str:
    if not sheets:
        raise InputError(f"{source} has no cells filled in. Check that it is the right file.")
    if chosen := source.get("sheet", "layer"):
        names = [name for name in sheets if plain(name) == plain(chosen)]
    else:
        headers = {name: rows[_header_row(rows, wanted)][1] for name, rows in sheets.items()}
        fit = {name: (_matches(row, wanted), _filled(row) > 1) for name, row in headers.items()}
        best = max(fit.values())
        names = [name for name in sheets if fit[name] == best or fit[name][0] > 1]
    if len(names) != 1:
        raise InputError(
            f"{source} has the sheets {', '.join(sheets)}. "
            f"Choose one, as in {source.spelled(sheet=next(iter(names or sheets)))}."
        )
    return names[0]
