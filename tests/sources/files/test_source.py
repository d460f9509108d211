from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.files.source import Source, open_source, opened, split_source


def test_settings_survive_a_windows_path():
    source = split_source(str(PureWindowsPath("C:/My data/r.nc::units=mm/h::crs=ESRI::54009")))
    assert str(source.path) == r"C:\My data\r.nc"
    assert source.settings == {"units": "mm/h", "crs": "ESRI::54009"}


@given(st.text(max_size=30))
def test_any_file_name_raises_only_our_error(text):
    with pytest.raises(InputError):
        open_source(f"no such file{text}", "crs")


def test_a_choice_is_read_in_any_case_and_another_word_is_refused():
    source = Source(Path("rain.csv"), {"gaps": "Dry", "times": "ignored"})
    assert (source.choice("gaps", "fill", "dry"), source.choice("totals", "step")) == ("dry", "")
    with pytest.raises(InputError, match=r"::times=ignored is unknown\. Use ignore"):
        source.choice("times", "ignore")


def read_with_two_doubts(given):
    with opened(given, "units", "dates", "band") as source:
        source.decide("level", "Which column?", {"stage": "the only one"})
        units = source.decide("units", "Which units?", {"cm": "5 m at most", "mm": "0.5 m at most"})
        return units, source.decide("dates", "Which order?", {"dmy": "5 March", "mdy": "3 May"})


def test_all_open_questions_come_in_one_round_and_their_answers_are_taken():
    with pytest.raises(InputError, match=r"(?s)::units=mm +0.5 m.*::dates=mdy +3 May") as stop:
        read_with_two_doubts(__file__)
    assert "level" not in str(stop.value)
    assert read_with_two_doubts(f"{__file__}::units=mm::dates=mdy") == ("mm", "mdy")


@pytest.mark.parametrize(
    ("more", "cause"), [("::band=2", "::band does not apply"), ("::units=m", "given twice")]
)
def test_a_setting_is_never_ignored(more, cause):
    with pytest.raises(InputError, match=cause):
        read_with_two_doubts(f"{__file__}::units=mm::dates=mdy{more}")
