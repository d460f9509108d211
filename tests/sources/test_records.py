"""Gauge records as services publish them, and several of them on one clock."""

import gzip
import random
import zipfile
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pyproj
import pytest

from gisplan.errors import InputError
from gisplan.language.catalogue import catalogue
from gisplan.sources.files.source import Source
from gisplan.sources.hydrographs import read_inflows, read_level
from gisplan.sources.rain.read import read_rain
from gisplan.sources.rain.totals import doubt_record
from gisplan.sources.records import read_records
from gisplan.sources.tables.stamps import moment_in
from tests.conftest import DATA
from tests.rain_files import CRS, NORTH, QUADRANTS, TO_DEGREES, WEST, said, write_raster

HERE = "::lon={:.6f}::lat={:.6f}".format(*TO_DEGREES.transform(WEST + 300, NORTH - 400))
rain = partial(read_rain, shapes=QUADRANTS)
inflows = partial(read_inflows, crs=pyproj.CRS(CRS), bounds=QUADRANTS.total_bounds)


@pytest.fixture
def save(tmp_path):
    def write(text, name="gauge.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


def rows(header, start, step, values, form="%Y-%m-%d %H:%M"):
    times = pd.date_range(start, periods=len(values), freq=step).strftime(form)
    return "\n".join([*filter(None, [header]), *map("{},{}".format, times, values), ""])


def words(notes):
    return " ".join(map(catalogue("en"), notes))


RDB = (
    "# Some of the data may be provisional, and subject to revision.\n"
    * 70
    + "#    TS_ID   Parameter Description\n#    7001   00060   Discharge, cubic feet per second\n"
    "agency_cd\tsite_no\tdatetime\ttz_cd\t7001_00060\t7001_00060_cd\t7002_00065\t7002_00065_cd"
    "\t7003_00045\t7003_00045_cd\n5s\t15s\t20d\t6s\t14n\t10s\t14n\t10s\t14n\t10s\n"
    "USGS\t0100\t2023-11-05 01:30\tCDT\t1000\tP\t10.00\tP\t0.10\tP\n"
    "USGS\t0100\t2023-11-05 01:00\tCST\tEqp\tP\t11.00\tP\t0.50\tP\n"
    "USGS\t0100\t2023-11-05 01:30\tCST\t2000\tP:e\t12.00\tP\t0.20\tP\n"
)


def test_a_usgs_file_gives_its_flow_its_stage_and_its_rain(save):
    path, start = save(RDB, "nwis.rdb"), moment_in("2023-11-05T06:30Z")
    flow = inflows(path + HERE)[0].flow_m3_s
    assert (flow.times.minutes - start).tolist() == [0, 60]
    assert flow.values == pytest.approx([28.317, 56.634], abs=1e-3)
    assert read_level(f"{path}::offset=-10ft").values == pytest.approx([0, 0.3048, 0.6096])
    assert rain(path).mm[:, 0] == pytest.approx([2.54, 12.7, 5.08])
    assert "column 7001_00060; in ft3/s; from 2023-11-05 01:30" in words(flow.notes)


@pytest.mark.parametrize("other", ["agency_cd", "Stage (ft)"])
def test_a_bare_flow_beside_american_columns_is_asked_about(save, other):
    text = rows(f"time,Flow,{other}", "2024-05-03", "1h", ["900,1", "1200,1"])
    with pytest.raises(InputError, match="::units=cfs"):
        inflows(save(text) + HERE)


def test_a_dry_river_has_no_flow_and_a_daily_mean_keeps_its_units(save):
    (point,) = inflows(save(rows("day,00060_Mean", "2024-05-03", "1D", ["Dry", "ZFl", 100])) + HERE)
    assert point.flow_m3_s.values == pytest.approx([0, 0, 2.8317], abs=1e-4)


@pytest.mark.parametrize(("units", "flow"), [("m3/min", 120), ("1000 m3/s", 0.002), ("l/h", 7.2e6)])
def test_a_flow_may_be_any_volume_in_any_time(save, units, flow):
    (point,) = inflows(save(rows(f"time,flow ({units})", "2024-05-03", "1h", [flow] * 2)) + HERE)
    assert point.flow_m3_s.values == pytest.approx([2, 2])


def test_a_hint_repeats_a_typed_position_as_it_was_typed(save):
    with pytest.raises(InputError, match=f"{HERE}::flow=COLUMN"):
        inflows(save(rows("time,stage_m", "2024-05-03", "1h", [1, 2])) + HERE)


def test_a_service_may_send_its_rows_in_any_order_with_some_missing(save):
    header, *lines = rows("time,level_m", "2024-05-03", "15min", range(20)).splitlines()
    del lines[4:7]
    random.Random(1).shuffle(lines)
    level = read_level(save("\n".join([header, *lines])))
    assert level.values.tolist() == [0, 1, 2, 3, *range(7, 20)]


@pytest.mark.parametrize("window", ["", "::from=2024-05-03T12:00::to=2024-05-03T13:00"])
def test_a_gauge_that_falls_silent_is_pointed_out(save, window):
    lines = rows("time,level_m", "2024-05-03", "1h", np.arange(30) / 10).splitlines()
    level = read_level(save("\n".join(lines[:11] + lines[18:])) + window)
    assert "no reading from 2024-05-03 09:00 to 2024-05-03 17:00" in words(level.notes)


@pytest.mark.parametrize(("year", "zone"), [(1997, "None"), (2003, "UTC")])
def test_dwd_keeps_utc_only_since_2000(save, year, zone):
    text = f"STATIONS_ID;MESS_DATUM;RWS_10\n7;{year}07041200;1.5\n7;{year}07041210;0.5\n"
    assert str(rain(save(text)).dating.zone) == zone


def test_the_last_comment_may_be_the_header(save):
    text = "# RH : Hourly precipitation amount (in 0.1 mm)\n# STN,YYYYMMDD,HH,RH\n"
    found = rain(save(f"{text}260,20210714,12,45\n260,20210714,13,10\n"))
    assert found.mm[:, 0] == pytest.approx([4.5, 1])


def test_of_a_usgs_file_with_several_sites_one_is_chosen(save):
    second = (
        "#\n# Data provided for site 0200\n#    9   00060   Discharge, cubic feet per second\n"
        "agency_cd\tsite_no\tdatetime\ttz_cd\t9_00060\t9_00060_cd\n5s\t15s\t20d\t6s\t14n\t10s\n"
        "USGS\t0200\t2023-11-05 03:00\tCST\t100\tP\nUSGS\t0200\t2023-11-05 04:00\tCST\t300\tP\n"
    )
    path = save(RDB + second, "nwis.txt") + HERE
    with pytest.raises(InputError, match="::only=site_no:0200"):
        inflows(path)
    peaks = [inflows(f"{path}::only=site_no:{n}")[0].flow_m3_s.values[-1] for n in ("0100", "0200")]
    assert peaks == pytest.approx([56.634, 8.495], abs=1e-3)


def test_a_dwd_station_is_read_from_its_archive(tmp_path):
    text = "STATIONS_ID;MESS_DATUM;  QN;RWS_DAU_10;RWS_10;RWS_IND_10;eor\n" + "".join(
        f"   44;2021071415{minute}0;    3;  10;{mm:>6};   1;eor\n"
        for minute, mm in enumerate(["1.20", "4.00", "-999", "2.00", "0.00"])
    )
    with zipfile.ZipFile(tmp_path / "10minutenwerte.zip", "w") as archive:
        archive.writestr("Metadaten_Geographie_00044.txt", "Stations_id;Stationshoehe\n44;44\n")
        archive.writestr("produkt_zehn_min_rr_00044.txt", text)
    (tmp_path / "produkt.txt.gz").write_bytes(gzip.compress(text.encode()))
    for name in ("10minutenwerte.zip", "produkt.txt.gz"):
        found = rain(tmp_path / name)
        assert found.mm[:, 0] == pytest.approx([1.2, 4, 3, 2, 0])
        assert (found.edges_min[1], str(found.dating.zone)) == (
            moment_in("2021-07-14 15:00"),
            "UTC",
        )


HUBEAU = (
    "code_station;grandeur_hydro;date_debut_serie;date_obs;resultat_obs;code_statut\n"
    + "".join(
        f"Y1;{kind};2024-10-01T00:00:00Z;2024-10-17T{hour}:00:00Z;{value};4\n"
        for hour, pair in ((11, (2500, 90000)), (10, (1500, 40000)))
        for kind, value in zip("HQ", pair, strict=True)
    )
)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (HUBEAU, ""),
        (
            "Date,Time (GMT),Preliminary (m),Verified (m)\n"
            "2024/10/17,10:00,-,1.5\n"
            "2024/10/17,11:00,-,2.5\n",
            "",
        ),
        (
            "Date Time, Water Level, Sigma, O, Quality\n"
            "2024-10-17 10:00,1.5,0.1,0,v\n"
            "2024-10-17 11:00,2.5,0.1,0,v\n",
            "::units=m::tz=UTC",
        ),
        (
            "measure,dateTime,value,quality\n"
            "x/measures/1-level-i-900-m-qualified,2024-10-17T10:00:00Z,1.5,Good\n"
            "x/measures/1-level-i-900-m-qualified,2024-10-17T11:00:00Z,2.5,Good\n",
            "",
        ),
        (
            "Data,Hora,Chuva (mm),Nível (cm),Vazão (m3/s)\n"
            "17/10/2024,07:00:00,0,150,9\n"
            "17/10/2024,08:00:00,2,250,12\n",
            "::tz=America/Sao_Paulo",
        ),
        (
            "# Stage in centimetres, zero at 12.5 m\n"
            "# Times are CEST\n"
            "time,stage\n"
            "2024-10-17 12:00,150\n"
            "2024-10-17 13:00,250\n",
            "",
        ),
        ("time,level\nUTC,cm\n2024-10-17 10:00,150\n2024-10-17 11:00,250\n", ""),
        ("time,zone,level\n2024-10-17 21:00,AEDT,150 cm\n2024-10-17 22:00,AEDT,250 cm\n", ""),
        (
            "17.10.2024 10:00;1,5\n"
            "17.10.2024 10:30;-7\n"
            "17.10.2024 10:40;88\n"
            "17.10.2024 11:00;2,5\n",
            "::units=m::nodata=-7,88::tz=Z",
        ),
        (
            "station,time,level_m\n"
            "A,2024-10-17T10:00Z,7\n"
            "B,2024-10-17T10:00Z,1.5\n"
            "B,2024-10-17T11:00Z,2.5\n",
            "::only=station:B",
        ),
        (
            "time,level_m\n2024-10-17T08:00Z,0\n2024-10-17T09:00Z,0.5\n2024-10-17T12:00Z,3.5\n",
            "::from=2024-10-17T10:00::to=2024-10-17T11:00",
        ),
    ],
)
def test_a_level_as_its_service_writes_it_is_the_same(save, text, settings):
    level = read_level(save(text) + settings)
    assert level.values == pytest.approx([1.5, 2.5])
    assert (level.times.minutes - moment_in("2024-10-17T10:00Z")).tolist() == [0, 60]
    assert level.times.dating.zone


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("hours,Predicted (ft),Verified (ft)\n0,1,2\n1,2,5\n", r"::level=Verified \(ft\)"),
        ("hours,level_m,surge_m\n0,1,2\n1,2,5\n", "::level=surge_m"),
        ("hours,Water Level\n0,1\n1,9\n", r"::units=ft +from 0.30 to 2.74 m"),
        ("# units: feet\nhours,level_m\n0,1\n1,9\n", r"(?s)::units=m .*::units=feet"),
        ("site,hours,level\nA,0,1\nA,1,1\nB,0,2\nB,1,2\n", "::only=site:B"),
        ("time,level\n2024-01-20 10:00Z,1\n2024-01-20 11:00,2\n", "::tz=UTC"),
        ("t,a,b\n0,100,200\n1,300,400\n", r"::level=\.\.\.::time_units=\.\.\.::units=\.\.\."),
    ],
)
def test_a_level_that_can_be_read_several_ways_is_asked_about(save, text, asked):
    with pytest.raises(InputError, match=asked):
        read_level(save(text))


@pytest.mark.parametrize(
    "text", ["10:00,1.5\n11:00,2.5\n", "2024-01-20 10:00 1.5\n2024-01-20 11:00 2.5\n"]
)
def test_the_first_row_of_a_gauge_with_no_header_is_a_reading(save, text):
    assert read_level(f"{save(text)}::units=m").values.tolist() == [1.5, 2.5]


def test_a_lone_column_of_something_else_is_not_rain(save):
    with pytest.raises(InputError, match="no column named rain"):
        rain(save("minutes,temp_c\n10,11\n20,12\n"), units="mm")


def test_a_hint_offers_only_units_that_a_level_can_be_in(save):
    with pytest.raises(InputError, match="::units=cm") as stop:
        read_level(save(rows("", "2024-04-20", "1h", [80, 300, 520], "%d/%m/%Y %H:%M")))
    assert "=ft" not in str(stop.value)


@pytest.mark.parametrize("setting", ["::sheet=A", "::tz=UTC", "::dates=dmy", "::crs=2154"])
def test_a_setting_that_would_change_nothing_is_refused(save, setting):
    with pytest.raises(InputError, match="does not apply"):
        read_level(save("hours,level\n0,1\n1,2\n") + setting)


def test_a_jump_and_a_stuck_stretch_are_pointed_out_with_their_time(save):
    tide = (2 * np.sin(np.arange(96) / 8)).round(2)
    assert said(read_level(save(rows("time,level", "2024-01-20", "15min", tide))).notes) == [
        "read.line"
    ]
    tide[20:30], tide[60:] = tide[20], tide[60:] - 1.5
    notes = words(read_level(save(rows("time,level", "2024-01-20", "15min", tide))).notes)
    assert "between 2024-01-20 14:45 and 2024-01-20 15:00" in notes
    assert "from 2024-01-20 05:00 to 2024-01-20 07:15" in notes


def test_a_drop_and_its_recovery_are_told_together_with_the_readings_to_blank(save):
    lake = np.linspace(2, 3, 96).round(2)
    lake[40:61] -= 1
    notes = read_level(save(rows("time,level", "2024-01-20", "15min", lake))).notes
    assert said(notes) == ["read.line", "gauge.jump_and_back"]
    assert "back by +1.01 m" in words(notes)
    assert "from 2024-01-20 10:00 to 2024-01-20 15:00 blank" in words(notes)


PORTO_ALEGRE = DATA / "porto-alegre" / "may-2024" / "gauge.csv"


@pytest.mark.skipif(not PORTO_ALEGRE.exists(), reason="Porto Alegre's gauge is not at hand")
def test_porto_alegres_gauge_as_published_takes_one_answer_and_shows_its_failure():
    with pytest.raises(InputError, match=r'gauge.csv::units=\.\.\."'):
        read_level(PORTO_ALEGRE)
    level = read_level(f"{PORTO_ALEGRE}::units=cm")
    assert level.values.max() == pytest.approx(5.35)
    assert "between 2024-05-02 23:15 and 2024-05-03 00:15" in words(level.notes)


FELL = [0, 2, 9, 4, 0, 1, 7, 3, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("Rain in last 30 minutes (mm)", ""),
        ("rr_30min_mm", "::totals=30min"),
        ("mm", "::totals=0.5h"),
    ],
)
def test_rolling_totals_are_taken_apart_into_their_steps(save, header, settings):
    rolling = np.convolve(FELL, np.ones(3))[:12]
    found = rain(save(rows(f"time,{header}", "2024-06-20", "10min", rolling)) + settings)
    assert found.mm[-12:, 0] == pytest.approx(FELL)
    assert found.mm[:, 0].sum() == pytest.approx(sum(FELL))


@pytest.mark.parametrize(("steps", "period"), [(3, "30min"), (6, "60min"), (18, "180min")])
def test_rolling_totals_that_nothing_names_are_asked_about_with_their_period(save, steps, period):
    path = save(rows("time,rain_mm", "2024-06-20", "10min", np.convolve(FELL, np.ones(steps))))
    with pytest.raises(InputError, match=f"::totals={period}"):
        rain(path)
    assert rain(f"{path}::totals={period}").mm[:, 0].sum() == pytest.approx(sum(FELL))


def test_rolling_totals_in_grids_are_asked_about_and_take_the_same_setting(tmp_path):
    totals = np.convolve(FELL, np.ones(3))[2:]
    labels = pd.date_range("2024-06-20", periods=len(totals) + 2, freq="10min").astype(str)
    bands = np.multiply.outer([0, 0, *totals], np.ones((2, 2)))
    bands[1] = FELL[1]
    path = write_raster(tmp_path / "radar.tif", bands, labels=labels, units="mm")
    with pytest.raises(InputError, match="::totals=30min"):
        rain(path)
    assert rain(f"{path}::totals=30min").mm[:, 0].sum() == pytest.approx(sum(FELL))


def test_ordinary_rain_is_never_taken_for_totals():
    chance = np.random.default_rng(3)
    for _ in range(100):
        mm = np.pad(chance.gamma(1, 2, chance.integers(6, 50)).round(1), 8)
        assert doubt_record(Source("gauge.csv"), 10.0 * np.arange(len(mm)), mm) == ()


def test_a_total_that_stands_until_it_is_reset_is_asked_about_in_a_long_dry_record(save):
    totals = [0] * 30 + [1, 4, 9] + [9] * 10 + [0] * 30
    with pytest.raises(InputError, match=r"::totals=running +each is the total so far: 9 mm"):
        rain(save(rows("time,rain_mm", "2024-06-19 11:30", "30min", totals)))


@pytest.mark.parametrize("header", ["time,precip_24h_mm", "# 3-hour totals\ntime,rain_mm"])
def test_a_period_longer_than_the_step_is_asked_about(save, header):
    with pytest.raises(InputError, match="::totals=running"):
        rain(save(rows(header, "2024-06-20", "1h", FELL)))


@pytest.mark.parametrize(
    ("text", "total"),
    [
        (rows("time,Rain since 9am (mm)", "2024-06-20 06:00", "1h", [0, 4, 9, 20, 3, 3, 8]), 28),
        (rows("time,rain_trace", "2024-06-20 08:00", "1h", [0, 8, 0.2, 0.2, 1]), 9),
        (rows("time,RR (1/10 mm)", "2024-06-20", "1h", [12, 30]), 4.2),
        (rows("# rain in hundredths of an inch\ntime,rain", "2024-06-20", "1h", [40, 10]), 12.7),
        (
            "latitude,longitude,elevation,timezone\n46.9,3.0,38,GMT\n\n"
            + rows("time,precipitation (mm)", "2024-06-20", "1h", [2, 5, 1]),
            8,
        ),
        (rows("time,rain", "2024-06-20", "1h", ["T", "1.5 mm", "0", "trace", "4mm"]), 5.5),
        (
            "time,rain_mm\n"
            + "".join(f"2024-06-20 {t},0.2\n" for t in ("9:02", "9:03", "9:03", "9:07", "14:00")),
            1,
        ),
        (
            "Data;Hora UTC;PRECIPITAÇÃO TOTAL, HORÁRIO (mm);TEMP (°C);\n"
            "2024/05/02;0000 UTC;1,2;19;\n"
            "2024/05/02;0100 UTC;,4;18;\n",
            1.6,
        ),
        (
            "# RH : Hourly precipitation amount (in 0.1 mm)\n"
            "STN,YYYYMMDD,HH,T,RH\n"
            "260,20240620,23,150,12\n"
            "260,20240620,24,140,5\n",
            1.7,
        ),
    ],
)
def test_an_ordinary_gauge_gives_its_total(save, text, total):
    assert rain(save(text)).mm[:, 0].sum() == pytest.approx(total)


@pytest.mark.parametrize("head", ["time,rain (mm x 10)", "# Rain, resolution 0.2 mm\ntime,rain"])
def test_a_factor_that_may_or_may_not_apply_is_asked_about(save, head):
    with pytest.raises(InputError, match="::units=mm "):
        rain(save(rows(head, "2024-06-20", "1h", [12, 30])))


def test_a_flow_with_no_units_among_coordinates_in_feet_is_asked_about(save):
    with pytest.raises(InputError, match="::units=cfs"):
        inflows(save("x,y,flow\n984000,200000,350\n") + "::crs=2263")


def test_a_days_total_falls_on_that_day(save):
    found = rain(save(rows("date,rain_mm", "2024-06-20", "1D", [30, 10], "%Y-%m-%d")))
    assert found.edges_min[0] == moment_in("2024-06-20 00:00")


def test_a_time_given_twice_is_asked_about(save):
    path = save("minutes,rain_mm\n10,3\n20,5\n20,5\n30,1\n")
    with pytest.raises(InputError, match="::repeats=once"):
        rain(path)
    assert [rain(f"{path}::repeats={way}").mm[:, 0].sum() for way in ("add", "once")] == [14, 9]


@pytest.mark.parametrize("settings", ["", "::tz=Europe/Paris"])
@pytest.mark.parametrize("newest_first", [False, True])
def test_the_hour_that_is_repeated_in_autumn_lasts_two_hours(save, settings, newest_first):
    times = pd.date_range("2023-10-29 00:00", periods=12, freq="30min", tz="Europe/Paris")
    lines = [f"{time:%Y-%m-%d %H:%M},{mm}\n" for time, mm in zip(times, FELL, strict=True)]
    found = rain(save("time,rain_mm\n" + "".join(lines[:: -1 if newest_first else 1])) + settings)
    assert (found.mm[:, 0].tolist(), set(np.diff(found.edges_min))) == (FELL, {30})


def together(save, rain_form, level_form, rain_settings="", level_settings=""):
    wet = save(rows("time,rain_mm", "2024-02-07 10:00", "1h", [4, 9, 2], rain_form), "rain.csv")
    sea = save(rows("time,level_m", "2024-02-07 11:00", "1h", [1, 2], level_form), "sea.csv")
    found, _, level = read_records(wet + rain_settings, None, sea + level_settings, rain, inflows)
    return level.times.minutes[0] - found.edges_min[0]


ISO, DMY, MDY = "%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"


@pytest.mark.parametrize("forms", [(ISO, DMY), (MDY, ISO), (MDY, MDY), (DMY, DMY)])
def test_day_and_month_are_read_one_way_in_a_run(save, forms):
    assert together(save, *forms) == 120


def test_files_that_no_one_order_brings_together_are_asked_about(save):
    with pytest.raises(InputError, match=r"(?s)rain.csv::dates=.*sea.csv::dates="):
        together(save, DMY, MDY)
    assert together(save, DMY, MDY, "::dates=dmy", "::dates=mdy") == 120


def test_a_file_with_no_zone_beside_one_with_a_zone_is_asked_about(save):
    with pytest.raises(InputError, match=r"sea.csv::tz=\.\.\."):
        together(save, f"{ISO}Z", ISO)
    assert together(save, f"{ISO}Z", ISO, "", "::tz=America/Lima") == 120 + 300
    with pytest.raises(InputError, match=r"rain\.csv is in IST"):
        together(save, f"{ISO} IST", ISO)
    assert together(save, f"{ISO} IST", f"{ISO} IST") == 120


PIECES = [
    *',;\t\n#:-+./ "',
    "",
    "0",
    "99",
    "1e308",
    "T",
    "Z",
    "24",
    "mm",
    "CST",
    "-999",
    "é",
    "\n\n",
]
SETTINGS = [
    *("", "::units=mm", "::units=m", "::tz=Europe/Paris", "::totals=1h", "::totals=running"),
    *("::from=2023-11-05T01:00", "::to=2024-06-20T01:00Z", "::dates=ymd", "::only=time:1"),
]


def damaged_records(seed, count):
    chance = random.Random(seed)
    samples = [
        RDB[-420:],
        RDB[-420:] * 2,
        HUBEAU,
        rows("", "2024-06-07", "1h", FELL[:3], "%d juin %Y"),
    ]
    samples += [rows("", "2024-06-07", "1h", FELL[:4], DMY)]
    samples += [
        rows(f"time,{h}", "2024-06-20", "10min", FELL) for h in ("rain_last_1h_mm", "level")
    ]
    samples += ["date,hour,flow,rain_mm\n20240620,1,2,0.2\n20240620,2,3,0.2\n20240620,2,3,0.2\n"]
    for _ in range(count):
        text = chance.choice(samples)
        for _ in range(chance.randint(0, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 1, 1, 8]) :]
        yield text, chance.choice(SETTINGS)


def test_a_damaged_record_gives_finite_values_or_our_own_error(save):
    for text, settings in damaged_records(seed=1, count=40):
        with suppress(InputError):
            assert (rain(save(text) + settings).mm >= 0).all()
        with suppress(InputError):
            assert np.isfinite(read_level(save(text) + settings).values).all()
