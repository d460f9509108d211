"""A result has one clock, for `--fail` and for what it says of the defences."""

import pytest

from gisplan.errors import InputError
from gisplan.export.defences import defence_summary
from gisplan.language.assumptions import word_assumptions
from gisplan.language.catalogue import catalogue
from gisplan.water.defences.fates import Fate
from gisplan.workflows.scenario import Scenario, StormRequest
from gisplan.workflows.storms import resolve_storm
from tests.water.defences.test_defences import RULES, SEA_DIKE, defended

WORDS = catalogue("en")


@pytest.fixture
def storm(tmp_path):
    """Under a record that opens on a Sunday at 01:00. With no options, as `water` has it."""
    (tmp_path / "lake.csv").write_text("time,level\n2024-05-05 01:00,1\n2024-05-07 01:00,3\n")

    def resolve(fail=None, level=str(tmp_path / "lake.csv"), **options):
        request = StormRequest(level=level, fail=fail)
        request = Scenario(request, **options).request if options else request
        return resolve_storm(defended(SEA_DIKE), request, RULES)

    return resolve


@pytest.mark.parametrize(
    ("time", "options", "minute", "said"),
    [
        ("03:00", {}, 120, "on 2024-05-05 at 03:00"),
        ("2024-05-06 03:00", {"start": "01:00"}, 1560, "on 2024-05-06 at 03:00"),
        ("03:00", {"start": "23:00"}, 240, "at minute 240 (03:00)"),
        ("180", {"start": None}, 180, "at minute 180."),
        ("33983", {"level": "3"}, 33983, "after 23 days and 14.4 h"),
    ],
)
def test_a_failure_is_read_and_told_on_the_same_clock(storm, time, options, minute, said):
    made = storm(f"Dike@{time}", **options)
    assert made.failures[0].minute == minute
    (entry,) = defence_summary([Fate("Dike", "dike", failed_min=minute)], WORDS, made.clock)
    assert said in entry["text"]


def test_a_clock_that_is_not_the_records_is_said_first_with_what_to_type(storm):
    first = word_assumptions(storm(start=None).assumptions, WORDS)["main_assumptions"][0]
    assert "Tuesday at 14:00" in first
    assert "--start 01:00 --day sun" in first
    notes = storm(start="01:00", day="sun").assumptions
    assert "storm.other_clock" not in {note.key for note in notes}


@pytest.mark.parametrize(
    ("time", "options", "said"),
    [
        ("03:00", {"start": None}, "Add --start"),
        ("25:00", {}, "Dike@2024-05-05 04:00"),
        ("2024-05-04 03:00", {}, "no time that can be used"),
    ],
)
def test_a_time_that_is_on_no_clock_is_refused(storm, time, options, said):
    with pytest.raises(InputError, match=said):
        storm(f"Dike@{time}", **options)
