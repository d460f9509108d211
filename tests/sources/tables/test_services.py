"""Gauge records as the services and loggers lay them out."""

import zipfile

import numpy as np
import pytest

from gisplan.errors import InputError
from gisplan.sources.hydrographs import read_level
from gisplan.sources.rain.read import read_rain
from gisplan.sources.tables.times import written
from tests.rain_files import QUADRANTS, write_text

BUREAU = (
    "Year,Month,Day,Rainfall amount (millimetres),Period over which rainfall was measured (days)"
)
RAIN = {
    "a DWD day runs from 05:50": (
        "STATIONS_ID;MESS_DATUM;RSK;eor\n7;20240601;30.0;eor\n7;20240602;4.0;eor\n",
        ("2024-06-01 05:50", "2024-06-03 05:50"),
        [30, 4],
    ),
    "an Australian day ends at 9 am, and may hold the day before": (
        f"{BUREAU}\n2022,02,26,8.0,1\n2022,02,27,,\n2022,02,28,90.0,2\n",
        ("2022-02-25 09:00", "2022-02-28 09:00"),
        [8, 45, 45],
    ),
    "the DWD's older headers": (
        "MESS_DATUM;NIEDERSCHLAG_GEFALLEN_IND;NIEDERSCHLAGSHOEHE;NIEDERSCHLAGSFORM\n"
        "2013060110;1;2.5;6\n2013060111;1;4.0;6\n",
        ("2013-06-01 09:00", "2013-06-01 11:00"),
        [2.5, 4],
    ),
    "a comment explains the mark of a trace": (
        "# RH : Hourly rain (in 0.1 mm) (-1 for <0.05 mm)\n# STN,YYYYMMDD,HH,RH\n"
        "1,20240601,10,80\n1,20240601,11,-1\n1,20240601,12,60\n",
        ("2024-06-01 09:00", "2024-06-01 12:00"),
        [8, 0, 6],
    ),
    "an airport's special reports are part of the hour": (
        "valid,p01m\n2024-06-01 10:53,2\n2024-06-01 11:14,3\n2024-06-01 11:53,7\n"
        "2024-06-01 12:53,7\n",
        ("2024-06-01 09:53", "2024-06-01 12:53"),
        [2, 3, 4, 7],
    ),
    "a trace is no header": (
        "when,got (mm)\n2024-06-01 10:00,9\n2024-06-01 11:00,T\n2024-06-01 12:00,1\n",
        ("2024-06-01 09:00", "2024-06-01 12:00"),
        [9, 0, 1],
    ),
    "three rows of headers": (
        "day;hour;wind;rain\n42;Unit;km/h;mm\nDatum;Zeit;Wind;Regen\n"
        "21.06.24;10:00;---;1,5\n21.06.24;11:00;---;0,5\n",
        ("2024-06-21 09:00", "2024-06-21 11:00"),
        [1.5, 0.5],
    ),
    "more facts about the station than readings": (
        "UF:;RS\nNOME:;X\nLATITUDE:;-30,1\nALTITUDE:;4\nData;Hora UTC;Chuva (mm);Vento;Sol\n"
        "2024/06/01;1000 UTC;,4;1;2\n2024/06/01;1100 UTC;3;1;2\n",
        ("2024-06-01 09:00", "2024-06-01 11:00"),
        [0.4, 3],
    ),
    "only the rows of data end in a delimiter": (
        "uf;datahora;chuva_mm\n"
        + "".join(f"RS;2024-06-01 1{hour}:00;{hour % 2},5;\n" for hour in range(6)),
        ("2024-06-01 09:00", "2024-06-01 15:00"),
        [0.5, 1.5] * 3,
    ),
}
LEVELS = {
    "remarks joined to values": "datetime\t3_00065\n20d\t14n\n"
    "2024-06-01 10:00\t10_Rat\n2024-06-01 11:00\t_Eqp\n2024-06-01 12:00\t20\n",
    "capital formats": "date_time\tstage_ft\n14N\t16N\n20240601100000\t10\n20240601120000\t20\n",
    "an id for each reading": "id,monitoring_location_id,parameter_code,time,value\n"
    "a,USGS-1,00065,2024-06-01T12:00Z,20\nb,USGS-1,00065,2024-06-01T10:00Z,10\n"
    "c,USGS-1,00060,2024-06-01T10:00Z,900\n",
}


@pytest.mark.parametrize(("text", "span", "mm"), RAIN.values(), ids=RAIN)
def test_rain(tmp_path, text, span, mm):
    rain = read_rain(write_text(tmp_path, text), QUADRANTS)
    np.testing.assert_allclose(rain.mm[:, 0], mm)
    assert tuple(written(at, True) for at in rain.edges_min[[0, -1]]) == span


@pytest.mark.parametrize("text", LEVELS.values(), ids=LEVELS)
def test_usgs_levels(tmp_path, text):
    level = read_level(write_text(tmp_path, text))
    np.testing.assert_allclose(level.values, [3.048, 6.096])
    assert np.ptp(level.times.minutes) == 120


def test_a_tide_gauges_flag_is_not_offered_as_the_level(tmp_path):
    text = "Date Time, Water Level, O or I (for verified)\n2024-06-01 10:00,1.5,0\n"
    with pytest.raises(InputError, match="::units=ft") as refusal:
        read_level(write_text(tmp_path, text))
    assert "::level" not in str(refusal.value)


def test_a_date_picks_the_services_own_day_and_a_recent_one_is_in_utc(tmp_path):
    rows = "".join(
        f"{day};{mm}\n" for day, mm in ((19991230, 1), (19991231, 2), (20000101, 4), (20000102, 8))
    )
    path = write_text(tmp_path, f"MESS_DATUM;RS\n{rows}")
    rain = read_rain(f"{path}::from=2000-01-01::to=2000-01-01", QUADRANTS)
    assert rain.mm[:, 0].tolist() == [4]
    assert (written(rain.edges_min[0], True), str(rain.dating.zone)) == ("2000-01-01 05:50", "UTC")
    assert read_rain(path, QUADRANTS).dating.zone is None


def test_the_note_in_an_archive_is_not_offered_as_readings(tmp_path):
    with zipfile.ZipFile(tmp_path / "rain.zip", "w") as archive:
        archive.writestr("x_Data.csv", f"{BUREAU}\n2022,02,26,8.0,1\n2022,02,27,2.0,1\n")
        archive.writestr("x_Note.txt", "About the data")
    assert read_rain(tmp_path / "rain.zip", QUADRANTS).mm[:, 0].tolist() == [8, 2]
