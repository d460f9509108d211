"""Whatever is written has its line in docs/outputs.md, under its own heading."""

import json
import re

import pandas as pd
import pyogrio
import pytest

from tests.conftest import ROOT
from tests.export.gis.conftest import command

MANUAL = (ROOT / "docs" / "outputs.md").read_text("utf-8")
DISTRICT, RUN, WATER, RADIATION = "A district", "A run", "Water alone", "A radiological game"


def section(text, marks, title):
    found = re.search(rf"^{marks} [^\n]*{title}.*?(?=^#{{1,{len(marks)}}} |\Z)", text, re.M | re.S)
    return found[0] if found else ""


def named(text):
    return {word for code in re.findall("`(.+?)`", text) for word in re.findall(r"[\w.]+", code)}


def fields_of(chapter, layer):
    """A result's layer that is also a district's has the district's fields too."""
    chapters = (section(MANUAL, "##", title) for title in (chapter, DISTRICT))
    return named("".join(section(text, "###", f"`{layer}`") for text in chapters))


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


@pytest.fixture(scope="module")
def folders(town_file, run_folder):
    water, radiation = run_folder.with_name("water"), run_folder.with_name("radiation")
    command("water", town_file, "--storm=30mm/20min", "--hours=0.5", "--out", water)
    command("radiation", "run", town_file, "--players=1", "--contamination", "--out", radiation)
    return {RUN: run_folder, WATER: water, RADIATION: radiation}


def test_every_field_of_a_district_is_documented(town_file):
    for layer, shape in pyogrio.list_layers(town_file):
        if shape:
            fields = set(pyogrio.read_info(town_file, layer)["fields"])
            assert fields - fields_of(DISTRICT, layer) == set(), layer


@pytest.mark.parametrize("chapter", [RUN, WATER, RADIATION])
def test_every_file_field_and_summary_key_of_a_result_is_documented(folders, chapter):
    folder, text = folders[chapter], section(MANUAL, "##", chapter)
    assert {path.name for path in folder.glob("[!.]*")} - named(text) == set()
    summary = json.loads((folder / "summary.json").read_text("utf-8"))
    assert keys(summary) - named(section(text, "###", "`summary.json`")) == set()
    for table in folder.glob("tables/*.csv"):
        assert set(pd.read_csv(table, nrows=0)) - fields_of(chapter, table.stem) == set(), table
