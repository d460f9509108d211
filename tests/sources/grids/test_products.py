"""Rain products as their providers lay them out: each is counted once, and at its own time."""

import bz2
import contextlib
import gzip
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio.shutil
import shapely
from geopandas import GeoSeries

from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.files.units import length_unit
from gisplan.sources.grids.formats.radolan import radolan_frame
from gisplan.sources.grids.names import period_in_name, time_in_name
from gisplan.sources.rain.gridded import RAIN
from gisplan.sources.rain.read import read_rain
from gisplan.sources.tables.times import written
from tests.rain_files import PATTERN, QUADRANTS, said, write_raster
from tests.sources.grids.test_formats import projected

# Just north-east of 9 E, 51 N, where the middle four pixels of RADOLAN's national grid meet.
HESSE = GeoSeries([shapely.box(9.004, 51.003, 9.008, 51.006)], crs=4326).to_crs(32632)


def span(rain):
    return [written(rain.edges_min[at], True) for at in (0, -1)]


def offered(given, shapes=QUADRANTS, **options):
    with pytest.raises(InputError) as refusal:
        read_rain(given, shapes, **options)
    return re.findall(r"::(\w+=\w+)", str(refusal.value))


def reanalysis(path, mm, first="2021-07-13T01", hours=1):
    times = pd.date_range(first, periods=len(mm), freq=f"{hours}h")
    dataset = projected(np.multiply.outer(mm, np.ones((2, 2))) / 1000, range(len(mm)), units="m")
    dataset.rename(rain="tp").assign_coords(time=times).to_netcdf(path, engine="scipy")
    return path


def test_era5_land_starts_from_zero_each_day_even_when_that_day_opens_wetter(tmp_path):
    hourly = np.zeros((3, 24))
    hourly[0, 22], hourly[1, 0], hourly[1, 5], hourly[2, 3] = 2, 5, 11, 1
    path = reanalysis(tmp_path / "land.nc", [0.5, *hourly.cumsum(axis=1).ravel()], "2021-07-13")
    assert offered(path) == ["totals=running", "totals=step"]
    rain = read_rain(f"{path}::totals=running", QUADRANTS)
    np.testing.assert_allclose(rain.mm[:, 0], hourly.ravel(), atol=1e-4)
    assert span(rain) == ["2021-07-13 00:00", "2021-07-16 00:00"]


def test_a_window_of_era5_land_after_the_rain_is_not_read_as_steady_rain(tmp_path):
    assert offered(reanalysis(tmp_path / "a.nc", [9, 9, 9], "2021-07-13T18"))[0] == "totals=running"


def test_era5_falls_within_the_day_and_is_one_hours_rain_whichever_hours_were_ordered(tmp_path):
    hourly = read_rain(reanalysis(tmp_path / "a.nc", [1, 4, 2]), QUADRANTS)
    assert hourly.mm[:, 0].sum() == pytest.approx(7)
    path = reanalysis(tmp_path / "b.nc", [2, 4, 2], hours=3)
    assert offered(path)[:2] == ["step=180min", "step=60min"]
    filled = read_rain(f"{path}::step=60min::gaps=fill", QUADRANTS)
    assert filled.mm[:, 0].sum() == pytest.approx(20)
    assert read_rain(f"{path}::step=180min", QUADRANTS).mm[:, 0].sum() == pytest.approx(8)


def grib(folder, parameter, process, records):
    """Each record is its first and last hour, and its value."""
    options = {"DISCIPLINE": 0, "IDS": "CENTER=7 REF_TIME=2024-05-03T00:00:00Z", "PDS_PDTN": 8}
    for band, (start, end, _) in enumerate(records, 1):
        options[f"BAND_{band}_PDS_TEMPLATE_ASSEMBLED_VALUES"] = (
            f"1 {parameter} 2 0 96 0 0 1 {start} 1 0 0 255 0 0 2024 5 3 {end} 0 0 1 0 "
            f"{process} 2 1 {end - start} 255 0"
        )
    values = write_raster(folder / "r.tif", [np.full((2, 2), value) for *_, value in records])
    path = folder / "gfs" / "gfs.t00z.pgrb2.0p25.f012"
    path.parent.mkdir()
    rasterio.shutil.copy(
        values, path, driver="GRIB", DATA_ENCODING="IEEE_FLOATING_POINT", **options
    )
    return path.parent


@pytest.mark.parametrize(
    ("parameter", "process", "records"),
    [
        (8, 1, [(0, 3, 3), (0, 3, 3), (0, 6, 12), (0, 6, 12), (6, 9, 6), (0, 9, 18)]),
        (52, 1, [(0, 0, 0), (0, 3, 3), (0, 6, 12), (0, 9, 18)]),
        (7, 0, [(0, 3, 1 / 3600), (0, 6, 2 / 3600), (6, 9, 2 / 3600)]),
    ],
    ids=["GFS's two totals", "a total labelled as a rate", "average rates"],
)
def test_grib_periods_are_counted_once(tmp_path, parameter, process, records):
    rain = read_rain(grib(tmp_path, parameter, process, records), QUADRANTS)
    assert np.diff(rain.edges_min).tolist() == [180] * 3
    np.testing.assert_allclose(rain.mm[:, 0], [3, 9, 6], rtol=1e-4)


@pytest.mark.parametrize("units", ["[kg/(m^2 s)]", "[kg/(m^2*s)]"])
def test_a_grib_rate_is_a_rate_however_gdal_spells_it(tmp_path, units):
    for minute in (0, 10):
        tags = {"GRIB_UNIT": units, "GRIB_ELEMENT": "PRATE", "GRIB_VALID_TIME": 60 * minute}
        write_raster(tmp_path / f"{minute}.tif", PATTERN / 600, tags=tags)
    np.testing.assert_allclose(read_rain(tmp_path, QUADRANTS).mm, [[1, 2, 3, 4]] * 2, rtol=1e-5)


def radolan(clock, stored, product="RW"):
    header = (
        f"{product}14{clock}100000721BY1620134VS 3SW   2.13.1PR E-01INT  60GP 900x 900MS  5<ess>"
    )
    values = np.full((900, 900), 0x29C4, "<u2")
    values[450, 450] = stored
    return header.encode() + b"\x03" + values.tobytes()


def test_radolan_is_in_tenths_with_flags_and_its_overlapping_hours_count_once(tmp_path):
    records = {"1250": 125, "1320": 99, "1350": 0x1000 + 30, "1450": 0x8000 + 2490, "1550": 10}
    for clock, stored in records.items():
        name = f"raa01-rw_10000-210714{clock}-dwd---bin.gz"
        (tmp_path / name).write_bytes(gzip.compress(radolan(clock, stored), 1))
    rain = read_rain(tmp_path, HESSE)
    np.testing.assert_allclose(rain.mm[:, 0], [12.5, 3, 2, 1])
    assert span(rain) == ["2021-07-14 11:50", "2021-07-14 15:50"]
    assert "rain.gap_in_time" in said(rain.notes)
    assert offered(tmp_path, HESSE, units="in") == []


def test_a_providers_folder_gives_one_product_and_its_latest_file_once(tmp_path):
    files = [("RW", "1250", "1250"), ("RW", "1350", "1350"), ("RW", "1350", "latest")]
    for product, clock, name in [*files, ("RY", "1255", "1255"), ("RX", "1255", "1255")]:
        (tmp_path / f"raa01-{product}_10000-{name}-bin").write_bytes(radolan(clock, 20, product))
    assert offered(tmp_path, HESSE) == ["layer=rw", "layer=ry"]
    np.testing.assert_allclose(read_rain(f"{tmp_path}::layer=rw", HESSE).mm, [[2], [2]])


def test_overlapping_hours_are_chosen_so_that_the_last_rain_counts(tmp_path):
    for clock, stored in {"1250": 0, "1320": 10, "1350": 30, "1420": 250}.items():
        (tmp_path / f"rw{clock}").write_bytes(radolan(clock, stored))
    rain = read_rain(tmp_path, HESSE)
    np.testing.assert_allclose(rain.mm[:, 0], [1, 25])
    assert span(rain) == ["2021-07-14 12:20", "2021-07-14 14:20"]


@pytest.mark.parametrize(
    ("dry", "wet", "tags"),
    [
        (np.nan, 6.0, {"undetect": "nan"}),
        (1, 610, {"Undetect": 1, "Gain": 0.01, "Offset": -0.1, "Nodata": 65535}),
    ],
)
def test_a_radar_geotiff_is_read_by_its_odim_tags(tmp_path, dry, wet, tags):
    for start, end in (("1300", "1400"), ("1330", "1430"), ("1400", "1500")):
        bands = [[[dry, wet]] * 2, [[1, 1]] * 2]
        own = {"starttime": f"{start}00", "endtime": f"{end}00", **tags}
        path = tmp_path / f"OPERA@20240503T{end}@0@ACRR.tiff"
        write_raster(path, bands, tags=own, dtype="uint16" if dry == 1 else "float32")
    rain = read_rain(tmp_path, QUADRANTS)
    np.testing.assert_allclose(rain.mm, [[0, 6, 0, 6]] * 2, atol=1e-5)
    assert span(rain) == ["2024-05-03 13:00", "2024-05-03 15:00"]


def test_radolan_reflectivity_is_refused(tmp_path):
    (tmp_path / "rx.bz2").write_bytes(bz2.compress(radolan("1250", 1, "RX")[:200]))
    with pytest.raises(InputError, match="reflectivity"):
        read_rain(tmp_path / "rx.bz2", HESSE)


@pytest.mark.parametrize(
    ("name", "value", "mm"),
    [("RW_20210714-{}50", "42", 4.2), ("RW_2017.002_20210714_{}50", "4.2", 4.2)],
)
def test_radolan_ascii_grids_are_read_from_a_month_of_daily_archives(tmp_path, name, value, mm):
    head = (
        "ncols 2\nnrows 2\nxllcorner -74462\nyllcorner -4209645\ncellsize 1000\nNODATA_value -1\n"
    )
    (tmp_path / "day").mkdir()
    for hour in (12, 13):
        (tmp_path / "day" / f"{name.format(hour)}.asc").write_text(f"{head}0 {value}\n-1 0\n")
    day = shutil.make_archive(tmp_path / "month" / "RW-20210714", "gztar", tmp_path / "day")
    for given in (day, shutil.make_archive(tmp_path / "RW-202107", "tar", tmp_path / "month")):
        rain = read_rain(given, HESSE)
        np.testing.assert_allclose(rain.mm, [[mm], [mm]], rtol=1e-5)
        assert span(rain) == ["2021-07-14 11:50", "2021-07-14 13:50"]
    assert offered(day, HESSE, units="in") == []


@pytest.mark.parametrize(
    ("version", "size", "corner"),
    [(3, " 900x 900", (3.5889, 46.9526)), (5, "1200x1100", (3.566995, 45.696425))],
)
def test_radolans_grids_have_the_corners_that_dwd_gives(tmp_path, version, size, corner):
    header = f"RV141250100000721BY1VS {version}PR E-02INT   5GP{size}VV 060\x03"
    (tmp_path / "rv").write_text(header)
    frame = radolan_frame(Source(tmp_path / "rv"), RAIN)
    assert frame.grid.centre(-0.5, -0.5) == pytest.approx(corner, abs=1e-4)
    assert written(frame.start_min, True) == "2021-07-14 13:45"


@pytest.mark.parametrize(
    ("names", "options", "period"),
    [
        (["chirps-v2.0.2024.05.03", "chirps-v2.0.2024.05.04"], {}, ["03 00:00", "05 00:00"]),
        (["chirps-v3.0.2024.05.03"], {"units": "mm/day"}, ["03 00:00", "04 00:00"]),
        (["daily_20240503"], {"units": "mm", "step": "1d"}, ["03 00:00", "04 00:00"]),
        (["sum_202405030600", "sum_202405040600"], {"units": "mm"}, ["02 06:00", "04 06:00"]),
        (["3IMERG.20240503-S140000-E142959.0840"], {"units": "mm"}, ["03 14:00", "03 14:30"]),
        (["3IMERG.20240503-S233000-E235959.3hr"], {"units": "mm"}, ["03 21:00", "04 00:00"]),
    ],
)  # fmt: skip
def test_the_time_in_a_name_is_the_right_end_of_its_period(tmp_path, names, options, period):
    for name in names:
        write_raster(tmp_path / f"{name}.tif", PATTERN)
    assert span(read_rain(tmp_path, QUADRANTS, **options)) == [f"2024-05-{at}" for at in period]


@pytest.mark.parametrize(("name", "mm"), [("rain_inches", 25.4), ("radar_mm_h_001", 0.5)])
def test_units_at_the_end_of_a_name_are_used(tmp_path, name, mm):
    path = write_raster(tmp_path / f"{name}.tif", PATTERN)
    assert read_rain(path, QUADRANTS, step="30min").mm[0, 0] == pytest.approx(mm)
    assert offered(path, step="30min", units="mm") == []


def test_times_in_names_take_a_zone(tmp_path):
    for clock in ("1410", "1420"):
        write_raster(tmp_path / f"r_20240503_{clock}.tif", PATTERN, units="mm")
    rain = read_rain(f"{tmp_path}::tz=America/Sao_Paulo::from=2024-05-03T14:10", QUADRANTS)
    assert span(rain) == ["2024-05-03 17:10", "2024-05-03 17:20"]


def test_a_period_in_a_name_that_is_not_the_step_is_asked_about(tmp_path):
    for clock, mm in (("1400", 6), ("1430", 5), ("1500", 2)):
        write_raster(tmp_path / f"precip_1h_20240503{clock}.tif", mm * PATTERN, units="mm")
    assert offered(tmp_path) == ["step=60min", "step=30min"]
    np.testing.assert_allclose(read_rain(f"{tmp_path}::step=60min", QUADRANTS).mm[:, 0], [6, 2])


def test_only_variables_that_may_be_rain_are_offered(tmp_path):
    dataset = projected().rename(rain="a")
    others = {"b": dataset.a, "c": dataset.a.assign_attrs(units="K"), "qind": dataset.a}
    dataset.assign(others).to_netcdf(tmp_path / "r.nc", engine="scipy")
    assert offered(tmp_path / "r.nc") == ["variable=a", "variable=b"]


@pytest.mark.parametrize(
    ("units", "calendar"),
    [
        ("minutes since 2024-5-3 16:00:00 +02:00", "standard"),
        ("Minutes Since 2024-05-03 14:00", "noleap"),
    ],
)
def test_cf_times_keep_their_zone_and_their_calendar(tmp_path, units, calendar):
    dataset = projected()
    dataset.time.attrs = {"units": units, "calendar": calendar}
    dataset.to_netcdf(tmp_path / "r.nc", engine="scipy")
    assert span(read_rain(tmp_path / "r.nc", QUADRANTS)) == ["2024-05-03 14:00", "2024-05-03 14:20"]


@pytest.mark.parametrize(
    "fault", [np.s_[30, 5], np.s_[30:32, 5:7], np.s_[35, :], np.s_[10, 11]],
    ids=["a pixel", "clutter", "a spoke", "inside the storm"],
)  # fmt: skip
def test_transposing_follows_the_storm_and_leaves_faulty_pixels_out(tmp_path, fault):
    rain = np.full((40, 40), 0.5)
    rain[6:15, 6:15], rain[10, 10], rain[fault] = 20, 24, 90
    path = write_raster(tmp_path / "r.tif", rain, corner=(499_000, 1e6), crs="EPSG:32650")
    found = read_rain(path, QUADRANTS, units="mm", step="1h", transpose=True)
    assert 19.9 < found.mm.min() <= found.mm.max() == pytest.approx(24, abs=0.1)
    assert "grid.spikes" in said(found.notes)


def test_damaged_files_give_only_our_own_errors(tmp_path):
    random = np.random.default_rng(14)
    write_raster(tmp_path / "in" / "r_202405031400.tif", PATTERN, units="mm")
    shutil.make_archive(tmp_path / "a", "gztar", tmp_path / "in")
    projected().to_netcdf(tmp_path / "a.nc", engine="scipy")
    (tmp_path / "a-bin").write_bytes(radolan("1250", 7))
    for name, reach in (("a-bin", 80), ("a.nc", 2000), ("a.tar.gz", 300)):
        whole = (tmp_path / name).read_bytes()
        for trial in range(25):
            data = bytearray(whole if trial % 5 else whole[: random.integers(1, reach)])
            for at in random.integers(0, min(reach, len(data)), 2):
                data[at] = random.choice(list(b"0129 -xE\xff"))
            (tmp_path / name).write_bytes(data)
            with contextlib.suppress(InputError):
                shapes = HESSE if name == "a-bin" else QUADRANTS
                assert np.isfinite(read_rain(tmp_path / name, shapes).mm).all()


def test_any_name_gives_a_time_a_period_and_a_unit_or_none():
    random = np.random.default_rng(14)
    parts = [
        "2024",
        "0229",
        "31",
        "FEB",
        "MAY",
        "99",
        "00",
        "_",
        ".",
        "T",
        "h",
        "ft",
        "(",
        "٣",
        " ",
    ]
    for _ in range(1500):
        name = "".join(random.choice(parts, random.integers(1, 9)))
        assert np.isfinite((time_in_name(name) or [0])[0] + (period_in_name(name) or 0))
        with contextlib.suppress(InputError):
            assert length_unit(Source(name), "", [name], None) in ("", "ft")


def test_opera_totals_are_of_an_hour_even_if_no_tag_says_so(tmp_path):
    tags = {"undetect": "nan", "comment": "made from reflectivity"}
    for end in ("1400", "1430", "1500"):
        path = tmp_path / f"OPERA@20240503T{end}@0@ACRR.tiff"
        write_raster(path, [np.full((2, 2), 6.0)], labels=["ACRR"], tags=tags)
    rain = read_rain(tmp_path, QUADRANTS)
    np.testing.assert_allclose(rain.mm[:, 0], [6, 6])
    assert span(rain) == ["2024-05-03 13:00", "2024-05-03 15:00"]


def test_a_period_joined_to_the_quantity_in_a_name_is_asked_about(tmp_path):
    for hour in (12, 13):
        write_raster(tmp_path / f"20240503{hour}00_acrr3h.tif", [np.full((2, 2), 6.0)])
    assert offered(tmp_path, units="mm") == ["step=180min", "step=60min"]


def test_a_global_models_outer_cells_may_reach_past_the_date_line(tmp_path):
    path = tmp_path / "rain.tif"
    write_raster(path, [np.full((73, 144), 6.0)], 2.5, (-181.25, 91.25), "EPSG:4326")
    np.testing.assert_allclose(read_rain(path, QUADRANTS, units="mm", step="6h").mm, 6, 1e-5)


def test_a_mesh_is_refused_as_a_mesh(tmp_path):
    dataset = projected(np.ones((2, 2, 2)), range(2), units="mm")
    dataset["mesh2d"] = ((), 0, {"cf_role": "mesh_topology"})
    dataset.to_netcdf(tmp_path / "map.nc", engine="scipy")
    with pytest.raises(InputError, match="a mesh or a quadtree"):
        read_rain(tmp_path / "map.nc", QUADRANTS)
