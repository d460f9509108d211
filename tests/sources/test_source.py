from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.source import Source, open_source, split_source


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
