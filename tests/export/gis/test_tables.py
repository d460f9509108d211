import csv

import numpy as np
import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st

from gisplan.export.gis.tables import write_csv


def cells(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@given(st.text("=+-@;,\t\r\n \"'aé1", max_size=8))
@example('=HYPERLINK("x")')
@example("a;=1+1")
def test_no_text_begins_a_formula_whichever_separator_the_spreadsheet_uses(tmp_path, text):
    write_csv(tmp_path / "t.csv", pd.DataFrame({"row": [1], f" {text}": [text]}))
    for separator in ",;\t":
        for row in cells(tmp_path / "t.csv", separator):
            assert not any(cell.strip().startswith(tuple("=+-@")) for cell in row)
    assert cells(tmp_path / "t.csv")[1][1].replace("'", "") == text.replace("'", "")


def test_numbers_stay_numbers_and_what_is_unknown_stays_empty(tmp_path):
    table = {"lon": [-51.25, np.nan], "cut": pd.array([None, 3]), "name": ["São João", None]}
    write_csv(tmp_path / "t.csv", pd.DataFrame(table))
    assert cells(tmp_path / "t.csv")[1:] == [["-51.25", "", "São João"], ["", "3", ""]]
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
