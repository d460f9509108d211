from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.language.catalogue import catalogue
from gisplan.sources.rain.idf import read_idf
from tests.rain_files import write_text

CURVE = ((2, 30, 20.5), (2, 120, 40), (10, 30, 30), (10, 120, 60))


@pytest.mark.parametrize(
    "text",
    [
        "return_period_y,duration_min,depth_mm\n2,30,20.5\n2,120,40\n10,30,30\n10,120,60\n",
        "Duration (h),Return period,Intensity (mm/h)\n0.5,2,41\n2,2,20\n0.5,10,60\n2,10,30\n",
        "Période de retour;Durée;Pluie\n2 ans;30 min;20,5\n2 ans;2 h;40\n10 ans;30 min;30\n"
        "10 ans;2 h;60\n",
        "duration_min,2y,10y\n30,20.5,30\n120,40,60\n",
        "10y,duration_min,2y\n30,30,20.5\n60,120,40\n",
        ",2y,10y\n30min,20.5,30\n2h,40,60\n",
        "Rainfall of Anytown\n\nDuration,2,10\n30,41,60\n120,20,30\n",
        "Duration / return period,T=2,T=10\n30min,20.5,30\n2h,40,60\n",
        "Return period,30 min,2 h\n2,20.5,40\n10,30,60\n",
        "minutes,2-year (mm),10-year (mm)\n30,20.5,30\n120,40,60\n",
    ],
)
def test_a_table_laid_out_in_any_ordinary_way_gives_the_same_curve(tmp_path, text):
    assert read_idf(write_text(tmp_path, text)) == CURVE


def test_litres_a_second_on_a_hectare_are_an_intensity(tmp_path):
    text = "return_period,duration,intensity (l/(s·ha))\n2,15,100\n2,60,50\n"
    assert read_idf(write_text(tmp_path, text)) == ((2, 15, 9), (2, 60, 18))


def test_atlas_14_is_read_in_its_inches_and_without_its_bounds(tmp_path):
    grid = "by duration for ARI (years):, 2,10\n30-min:, 1,1.5\n2-hr:, 2,{}\n\n"
    text = (
        "Point precipitation frequency estimates (inches)\nElevation (USGS): 12 ft\n\n"
        f"PRECIPITATION FREQUENCY ESTIMATES\n{grid.format(3)}"
        f"ESTIMATES AT UPPER BOUND OF 90% CONFIDENCE INTERVAL\n{grid.format(4)}"
    )
    assert read_idf(write_text(tmp_path, text))[::3] == ((2, 30, 25.4), (10, 120, 76.2))


def test_the_line_that_says_what_was_read_gives_depths_in_millimetres(tmp_path):
    notes = []
    read_idf(write_text(tmp_path, "minutes,2y (mm/h),10y (mm/h)\n30,41,60\n120,20,30\n"), notes)
    assert "from 20.5 mm in 30 min for the 2-year storm to 60 mm in 120" in catalogue("en")(
        notes[0]
    )


def test_a_blank_cell_is_left_out(tmp_path):
    assert read_idf(write_text(tmp_path, "duration,2y,10y\n30min,,30\n2h,40,60\n")) == CURVE[1:]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("duration,2y\n6,40\n24,60\n", "minutes or hours"),
        ("duration_min,2y,10y\n30,30,20\n120,60,40\n", "rarer storm holds more"),
        ("years,minutes,depth_mm\n2,30,41\n2,120,20\n", "longer or rarer"),
        ("duration_min,2y\n30,900\n120,1500\n", "world record"),
        ("duration_min,2y\n30,0.8\n120,1.5\n", "units=in"),
        ("name,capacity\nHall,100\n", "not a rainfall table"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read_idf(write_text(tmp_path, text))


CELLS = st.sampled_from(["", "0", "-1", "2", "30", "2y", "1h", "years", "minutes", "mm", "1e300"])


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=4))
def test_any_table_gives_a_curve_or_our_own_error(tmp_path, rows):
    with suppress(InputError):
        curve = read_idf(write_text(tmp_path, "\n".join([*map(",".join, rows), ""])))
        assert min(map(min, curve)) > 0
