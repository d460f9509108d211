from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.typed.quantities import (
    ReturnPeriod,
    SteadyRain,
    parse_minutes,
    parse_storm,
    record_mm,
)


@pytest.mark.parametrize(
    ("text", "storm"),
    [
        ("100Y", ReturnPeriod(100)),
        (" 10 ans", ReturnPeriod(10)),
        ("50-year", ReturnPeriod(50)),
        ("70 mm / 2 h", SteadyRain(70, 120)),
        ("42,5mm/1h30", SteadyRain(42.5, 90)),
        ("2in/45min", SteadyRain(50.8, 45)),
        ("0mm/1h", SteadyRain(0, 60)),
    ],
)
def test_a_storm_may_be_typed_in_any_ordinary_way(text, storm):
    assert parse_storm(text) == storm


@pytest.mark.parametrize(
    "text", ["", "5", "0y", "-5y", "1,000y", "70mm", "70mm/h", "70mm/0h", "nanmm/2h", "rain.tif"]
)
def test_a_storm_that_is_incomplete_or_ambiguous_is_refused(text):
    with pytest.raises(InputError, match="--storm"):
        parse_storm(text)


@pytest.mark.parametrize(("minutes", "mm"), [(1, 38), (42, 305), (1440, 1825), (5760, 4869)])
def test_the_worlds_records_are_not_taken_for_mistakes(minutes, mm):
    assert mm < record_mm(minutes)


@given(st.text() | st.from_regex(r"[\d.,]{0,12} ?(mm|y|h|min|in)?/?[\d.,]{0,5}(h|d|s)?\d?"))
def test_any_text_gives_a_value_or_our_own_error(text):
    with suppress(InputError):
        assert parse_minutes(text) > 0
    with suppress(InputError):
        assert isinstance(parse_storm(text), ReturnPeriod | SteadyRain)
