from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.rain.read import read_rain
from tests.rain_files import NORTH, QUADRANTS, TO_DEGREES, WEST, said, write_text

WESTERN, EASTERN = (
    "{},{}".format(*TO_DEGREES.transform(WEST + x, NORTH - 1000)) for x in (0, 2000)
)


def read(folder, text, settings="", **options):
    return read_rain(f"{write_text(folder, text)}{settings}", QUADRANTS, **options)


@pytest.mark.parametrize(
    "text",
    [
        "minutes,rain_mm\n10,1.5\n20,6\n30,3\n",
        "minutes,rain_mm\n0,0\n10,1.5\n20,6\n30,3\n",
        "Time,Intensity (mm/h)\n14:00,9\n14:10,36\n14:20,18\n",
        "Station 12\n\nDate;Heure;Pluie (mm)\n03/05/2024;14:10;1,5\n03/05/2024;14:20;6\n"
        "03/05/2024;14:30;3\n",
        "time,rain_mm\n2024-05-03 14:30,3\n2024-05-03 14:20,6\n2024-05-03 14:10,1.5\n",
        "time,Cumulative rain (mm)\n14:00,200\n14:10,201.5\n14:20,207.5\n14:30,3\n",
        "timestamp,T,Precip (mm)\n1714745400,12,1.5\n1714746000,12,6\n1714746600,11,3\n",
        "minutes,value,unit\n0,9,mm/h\n10,36,mm/h\n20,18,mm/h\n",
        "minutes,intensity_mm_per_hour\n0,9\n10,36\n20,18\n",
        "minutes,precip [in]\n10,0.0590551\n20,0.23622\n30,0.11811\n",
    ],
)
def test_one_gauge_written_in_any_ordinary_way_gives_the_same_rain(tmp_path, text):
    rain = read(tmp_path, text)
    assert np.diff(rain.edges_min).tolist() == [10, 10, 10]
    np.testing.assert_allclose(rain.mm.T, [[1.5, 6, 3]] * 4, atol=1e-4)
    assert "rain.gauges" in said(rain.notes)


def test_each_shape_takes_its_nearest_gauge_whatever_their_clocks(tmp_path):
    rows = f"W,{WESTERN},20,8\nW,,,40,4\nE,{EASTERN},10,0\n,,,20,0\n,,,30,1\n,,,40,0\n"
    rain = read(tmp_path, "gauge,lon,lat,minutes,rain_mm\n" + rows)
    np.testing.assert_allclose(rain.mm.T[:2], [[4, 4, 2, 2], [0, 0, 1, 0]])


def test_a_gauge_that_fails_is_replaced_by_the_next_and_reported(tmp_path):
    rows = f"{WESTERN},10,8\n{WESTERN},20,-999\n{EASTERN},10,2\n{EASTERN},20,1\n"
    rain = read(tmp_path, "lon,lat,minutes,rain_mm\n" + rows)
    np.testing.assert_allclose(rain.mm[:, 0], [8, 1])
    assert "rain.gap_in_gauges" in said(rain.notes)


def test_a_running_total_keeps_the_rain_of_a_missing_reading(tmp_path):
    rain = read(tmp_path, "minutes,rain_mm\n0,0\n10,2\n20,\n30,10\n", "::totals=running")
    np.testing.assert_allclose(rain.mm[:, 0], [2, 4, 4])


def test_a_far_gauge_is_refused_unless_transposed(tmp_path):
    text = "lon,lat,minutes,rain_mm\n100,10,10,8\n100,10,20,2\n"
    with pytest.raises(InputError, match="km from the district"):
        read(tmp_path, text)
    rain = read(tmp_path, text, transpose=True)
    np.testing.assert_allclose(rain.mm.sum(axis=0), 10)
    assert "rain.transposed_gauge" in said(rain.notes)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("minutes,rain\n10,1\n20,2\n", "gives no units"),
        ("minutes,rain_mm\n10,1\n30,2\n20,1\n", "line 4: the times are out of order"),
        ("gauge,minutes,rain_mm\nA,10,1\nB,10,2\n", "no positions"),
        ("5\n2\n3\n", "names each column"),
        ("minutes,rain,unit\n10,1,mm\n20,1,in\n", "mixes the units"),
        ("minutes,A,B\n10,1,2\n20,1,2\n", "Which column is the rain"),
        ("date,rain_mm\n2024-01-01,80\n2024-02-01,70\n2024-03-01,90\n", "monthly"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


CELLS = st.sampled_from(["", "0", "-1", "10", "20", "0.001", "1e30", "14:00", "2024-05-03", "x"])


@given(
    st.sampled_from(["minutes,rain_mm", "time,mm/h", "date,cumulative mm", "lon,lat,hours,mm"]),
    st.lists(st.lists(CELLS, min_size=4, max_size=4), max_size=4),
)
def test_any_table_gives_whole_rain_or_our_own_error(tmp_path, header, rows):
    lines = [header, *(",".join(row[: header.count(",") + 1]) for row in rows)]
    with suppress(InputError):
        assert (read(tmp_path, "\n".join(lines) + "\n").mm >= 0).all()


def test_a_lasting_change_of_step_is_no_gap_but_is_reported(tmp_path):
    rows = "".join(
        f"{minute},{mm}\n"
        for minute, mm in zip((5, 10, 15, 20, 50, 80, 110), [2, 1] * 4, strict=False)
    )
    rain = read(tmp_path, "minutes,rain_mm\n" + rows)
    assert rain.mm[:, 0].sum() == 11
    assert "rain.uneven" in said(rain.notes)


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        ("MESS_DATUM", "2024050314{}"),
        ("observed_utc", "2024-05-03T14:{}:00Z"),
        ("Datum,Uhrzeit", "03.05.2024,14:{}"),
        ("date,valid", "2024-05-03,14:{}"),
        ("Year,Month,Day,Hour,Minute", "2024,5,3,14,{}"),
        ("Date,Hour,Minute", "2024-05-03,14,{}"),
        ("date,datetime", "2024-05-03,2024-05-03 14:{}"),
        ("elapsed_minutes", "{}"),
        ("step", "{}e-1"),
    ],
)
def test_times_under_any_header_show_the_gap_that_counting_rows_would_hide(tmp_path, header, stamp):
    rows = "".join(f"20110917,{stamp.format(m)},{mm}\n" for m, mm in ((10, 2), (20, 1), (40, 3)))
    rain = read(tmp_path, f"station,{header},Niederschlag in mm\n{rows}", step="10min")
    np.testing.assert_allclose(rain.mm[:, 0], [2, 1, 2, 3])
    assert "rain.gap_in_time" in said(rain.notes)


def test_gauges_that_each_run_past_midnight_share_one_night(tmp_path):
    rows = f"{WESTERN},23:50,8\n{WESTERN},00:00,4\n{EASTERN},23:50,2\n{EASTERN},00:00,1\n"
    rain = read(tmp_path, "lon,lat,time,rain_mm\n" + rows)
    np.testing.assert_allclose(rain.mm.T[:2], [[8, 4], [2, 1]])


def test_a_start_and_an_end_give_each_row_its_own_period(tmp_path):
    rows = "2024-05-03 14:00,2024-05-03 14:10,1\n2024-05-03 14:10,2024-05-03 14:40,6\n"
    rain = read(tmp_path, "start,end,rain_mm\n" + rows)
    assert (np.diff(rain.edges_min).tolist(), rain.mm[:, 0].tolist()) == ([10, 30], [1, 6])
