"""CSV tables in which users' text cannot become a formula."""

import codecs
import re
from pathlib import Path

import pyarrow as pa
from pandas import DataFrame, Series, factorize
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype
from pyarrow import csv

# A spreadsheet set to another separator also starts a cell after a semicolon, tab or line break.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_csv(path: Path, table: DataFrame) -> None:
    """Write a table as UTF-8, with the byte-order mark by which Excel knows it."""
    cells = pa.table({as_text(str(name)): _cells(column) for name, column in table.items()})
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        csv.write_csv(cells, file)


def as_text(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could see a formula begin.

    >>> print(as_text("=1+1"), as_text("Rue Haute;@SUM(A1)"), as_text("Saint-Denis"))
    '=1+1 Rue Haute;'@SUM(A1) Saint-Denis
    """
    return FORMULA_START.sub(r"\1'", text)


def _cells(column: Series) -> pa.Array:
    if is_numeric_dtype(column):
        return pa.array(column)
    codes, distinct = factorize(column)
    if is_datetime64_any_dtype(column):
        texts = [moment.isoformat(" ") for moment in distinct]
    else:
        texts = [as_text(value) if isinstance(value, str) else str(value) for value in distinct]
    return pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))
