from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.files.units import header_units, rain_units
from gisplan.sources.tables.stamps import moment_in
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.times import read_times


def elapsed(settings=None, **columns):
    table = Table(Source("t.csv", settings or {}), pd.DataFrame(columns, dtype=object))
    ((_, times),) = read_times(table, [np.arange(len(table))])
    return np.round(times.minutes - times.minutes[0], 3).tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"time": ["2024-05-03T23:50:00Z", "2024-05-04T02:00+02:00", "2024-05-04 00:20 UTC"]},
        {"time": ["03/05/2024 23:50", "04/05/2024 00:00", "04/05/2024 00:20"]},
        {"time": ["5/3/2024 11:50 PM", "5/4/2024 12:00 AM", "5/4/2024 12:20 AM"]},
        {"time": ["03May2024 2350", "03May2024 2400", "04May2024 0020"]},
        {"time": ["202405032350", "202405040000", "202405040020"]},
        {"time": ["23:50 03/05/2024", "00:00 04/05/2024", "00:20 04/05/2024"]},
        {
            "time": [
                "Fri May  3 23:50:00 2024",
                "Sat May  4 00:00:00 2024",
                "Sat May  4 00:20:00 2024",
            ]
        },
        {"time": ["31 mars 2024 23:50", "1 avril 2024 00:00", "lundi 1 avr. 2024 à 0h20"]},
        {"time": ["30. Sep. 2024 23:50", "1. Okt. 2024 00:00", "1. Oktober 2024 00:20"]},
        {"data": ["30/nov/24", "01/dez/24", "1 de dezembro de 2024"], "hora": ["2350", "0", "20"]},
        {"date": ["45415", "45416", "45416"], "time": ["23:50", "00:00", "00:20"]},
        {"time": ["23:50", "00:00", "00:20"]},
        {"time": ["0", "10min", "0.5h"]},
        {"time": [45415.993056, 45416.0, 45416.013889]},
        {"Date": ["03.05.2024", "04.05.2024", "04.05.2024"], "Heure": ["23h50", "0h00", "0h20"]},
        {"Time (s)": ["0", "600", "1800"]},
        {"time_min": ["5", "15", "35"]},
    ],
)
def test_times_written_in_any_ordinary_way_are_the_same(columns):
    assert elapsed(**columns) == [0, 10, 30]


def test_bare_numbers_need_a_unit():
    with pytest.raises(InputError, match="time_units=min"):
        elapsed(time=["0", "1"])
    assert elapsed({"time_units": "h"}, time=["0", "1"]) == [0, 60]


def test_dates_that_could_be_days_or_months_apart_are_not_guessed():
    dates = ["01/02/2024", "01/03/2024"]
    with pytest.raises(InputError, match="dates=dmy"):
        elapsed(date=dates)
    assert elapsed({"dates": "mdy"}, date=dates) == [0, 1440]
    with pytest.raises(InputError, match="::dates=us is unknown"):
        elapsed({"dates": "us"}, date=["05/03/2024 10:00", "05/03/2024 11:00"])


NEARLY_TIMES = st.text() | st.text("0123456789-/:.T +hZpm", max_size=24)


@given(st.lists(NEARLY_TIMES, min_size=1, max_size=4), st.sampled_from(["time", "date", "hours"]))
def test_any_text_gives_times_or_our_own_error(texts, header):
    with suppress(InputError):
        assert len(elapsed(**{header: texts})) == len(texts)
    for text in texts:
        moment_in(text), rain_units(header_units(text))
