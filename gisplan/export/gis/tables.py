"""CSV tables in which users' text cannot become a formula."""

import re
from pathlib import Path

from pandas import DataFrame, Series
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

# A spreadsheet set to another separator also starts a cell after a semicolon, tab or line break.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_csv(path: Path, table: DataFrame) -> None:
    """Write a table as UTF-8, with the byte-order mark by which Excel knows it."""
    cells = DataFrame({as_text(str(name)): _cells(column) for name, column in table.items()})
    cells.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def as_text(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could see a formula begin.

    >>> print(as_text("=1+1"), as_text("Rue Haute;@SUM(A1)"), as_text("Saint-Denis"))
    '=1+1 Rue Haute;'@SUM(A1) Saint-Denis
    """
    return FORMULA_START.sub(r"\1'", text)


def _cells(column: Series) -> Series:
    if is_numeric_dtype(column):
        return column
    distinct = column.dropna().unique()
    if is_datetime64_any_dtype(column):
        return column.map({moment: moment.isoformat(" ") for moment in distinct})
    return column.map({v: as_text(v) if isinstance(v, str) else v for v in distinct})
