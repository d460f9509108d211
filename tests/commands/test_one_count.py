"""The same town, storm, hour and rules give the same counts, whichever command is asked."""

import json
from pathlib import Path

import pytest

STORM = "--storm", "150mm/2h", "--start", "14:00", "--json"


def people(outcome):
    assert (outcome.code, outcome.err) == (0, "")
    return json.loads(outcome.out)["people"]


def counts_of_run(gisplan, town, rules):
    found = people(gisplan("run", town, *STORM, "--rules", rules, "--no-maps"))
    return [found[name] for name in ("flooded", "cut_off", "threatened")]


def test_run_assess_and_info_agree_whatever_the_turns(gisplan, bowl):
    assessed = people(gisplan("assess", bowl, *STORM, "--storms", 1, "--workers", 1))
    counts = [assessed[name]["max"] for name in ("flooded", "cut_off", "must_leave")]
    assert counts[0] > 0
    assert counts_of_run(gisplan, bowl, "planning") == pytest.approx(counts, abs=0.55)
    Path("long.toml").write_text(
        'preset = "planning"\n[clock]\nturns = 7\nturn_min = 50\n', "utf-8"
    )
    assert counts_of_run(gisplan, bowl, "long.toml") == pytest.approx(counts, abs=0.55)
    assert people(gisplan("info", bowl, "--json"))["without_route"] == assessed["without_route"]


def test_a_design_storm_is_the_same_storm_in_run_and_assess(gisplan, bowl):
    storm = bowl, "--storm", "500y", "--json"
    assessed = people(gisplan("assess", *storm, "--storms", 1, "--workers", 1))
    played = people(gisplan("run", *storm, "--rules", "planning", "--no-maps"))
    counts = [assessed[name]["max"] for name in ("flooded", "cut_off", "must_leave")]
    assert counts[0] > 0
    assert [played[name] for name in ("flooded", "cut_off", "threatened")] == pytest.approx(
        counts, abs=0.55
    )
