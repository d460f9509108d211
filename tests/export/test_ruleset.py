import os
from itertools import pairwise
from pathlib import Path

import pytest

from gisplan.export.ruleset import defaults_table
from gisplan.rules.ruleset import Rules
from gisplan.sources.typed.rulesets import PRESETS, read_rules

DEFAULTS = Path(__file__).parents[2] / "docs" / "defaults.md"


@pytest.mark.parametrize("preset", PRESETS)
def test_the_printed_ruleset_reads_back_the_same(gisplan, tmp_path, preset):
    printed = gisplan("rules", preset).out
    # Windows PowerShell redirects output as UTF-16.
    (tmp_path / "mine.toml").write_text(printed, "utf-16")
    assert read_rules(tmp_path / "mine.toml") == read_rules(preset)


def test_every_figure_is_explained_once(gisplan):
    lines = gisplan("rules").out.splitlines()
    explained = {line.split()[0] for above, line in pairwise(lines) if above[:1] == "#" and line}
    assert {line.split()[0] for line in lines if " = " in line} - explained == {"preset"}
    assert "# None." not in lines


def test_an_unknown_preset_exits_with_2(gisplan):
    outcome = gisplan("rules", "drill")
    assert (outcome.code, outcome.out) == (2, "")


def test_the_table_of_defaults_is_current():
    """After changing a default, run this test with GISPLAN_REWRITE=1."""
    preface, table = DEFAULTS.read_text("utf-8").split("| Key |")[0], defaults_table(Rules())
    if os.environ.get("GISPLAN_REWRITE"):
        DEFAULTS.write_text(preface + table, "utf-8", newline="\n")
    assert DEFAULTS.read_text("utf-8") == preface + table
