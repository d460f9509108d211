import numpy as np
import pytest

from gisplan.errors import InputError
from gisplan.sources.rain.read import read_rain
from tests.rain_files import NORTH, PATTERN, QUADRANTS, WEST, said, write_raster

TEN_MINUTES = {"units": "mm", "step": "10min"}


def read(given, **options):
    return read_rain(given, QUADRANTS, **(TEN_MINUTES | options))


def transposed(rain):
    return next(note.values for note in rain.notes if note.key == "rain.transposed")


def test_each_band_is_a_step_and_each_shape_gets_the_rain_over_it(tmp_path):
    rain = read(write_raster(tmp_path / "r.tif", [2 * PATTERN, PATTERN]))
    assert np.diff(rain.edges_min).tolist() == [10, 10]
    np.testing.assert_allclose(rain.mm, [[2, 4, 6, 8], [1, 2, 3, 4]])


def test_a_rate_is_multiplied_by_its_step(tmp_path):
    rain = read(write_raster(tmp_path / "r.tif", 6 * PATTERN), units="mm/h")
    np.testing.assert_allclose(rain.mm, [[1, 2, 3, 4]])


def test_small_pixels_are_averaged_and_large_ones_shared_by_area(tmp_path):
    fine = np.zeros((100, 100))
    fine[3, 3] = 250
    np.testing.assert_allclose(
        read(write_raster(tmp_path / "a.tif", fine, 20)).mm, [[0.1, 0, 0, 0]]
    )
    coarse = write_raster(tmp_path / "b.tif", [[8, 0]], 5000, (WEST - 4750, NORTH))
    np.testing.assert_allclose(read(coarse).mm, [[2, 0, 2, 0]])


def test_a_files_own_scale_units_and_band_times_are_used(tmp_path):
    times = ["2024-05-03T14:30", "2024-05-03T14:15"]
    bands = [10 * PATTERN, 20 * PATTERN]
    path = write_raster(
        tmp_path / "r.tif", bands, dtype="int16", scale=0.1, units="mm", labels=times
    )
    rain = read_rain(path, QUADRANTS)
    assert np.diff(rain.edges_min).tolist() == [15, 15]
    np.testing.assert_allclose(rain.mm[:, 0], [2, 1])


@pytest.mark.parametrize(
    ("profile", "options", "words"),
    [
        ({}, {"units": None}, "gives no units. Add --rain-units"),
        ({}, {"step": None}, "Add --rain-step"),
        ({}, {"units": "buckets"}, "not a unit of rain"),
        ({"units": "mm/h"}, {}, "but --rain-units says mm"),
        ({"units": "K"}, {}, "and not rain"),
        ({"units": "W m-2"}, {}, "not a unit of rain"),
        ({"units": "dBZ"}, {}, "reflectivity"),
        ({"crs": None}, {}, "crs="),
        ({"corner": (600_000, NORTH)}, {}, "does not overlap.*--transpose"),
        ({"scale": 100}, {}, "beyond the world record"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_fix(tmp_path, profile, options, words):
    with pytest.raises(InputError, match=words):
        read(write_raster(tmp_path / "r.tif", PATTERN, **profile), **options)


def test_rates_read_as_totals_pass_the_record_over_the_whole_storm(tmp_path):
    with pytest.raises(InputError, match="world record"):
        read(write_raster(tmp_path / "r.tif", np.full((12, 2, 2), 100)))


@pytest.mark.parametrize("content", [b"", b"II*\0", b"CDF\x01\0", b"\x89HDF\r\n\x1a\n", b"GRIB"])
def test_a_damaged_file_gives_our_own_error(tmp_path, content):
    (tmp_path / "r.nc").write_bytes(content)
    with pytest.raises(InputError, match=r"r\.nc"):
        read(tmp_path / "r.nc")


@pytest.mark.parametrize(
    "names",
    [
        ["r_202405032350", "r_202405040000", "r_202405040020", "r_202405040030"],
        ["r8_v2", "r9_v2", "r11_v2", "r12_v2"],
        ["r_1440", "r_1450", "r_1510", "r_1520"],
        ["r_040min", "r_050min", "r_070min", "r_080min"],
    ],
)
def test_a_missing_file_is_a_gap_filled_from_the_steps_around(tmp_path, names):
    for name, mm in zip(names, [1, 2, 6, 1], strict=True):
        write_raster(tmp_path / "storm" / f"{name}.tif", mm * PATTERN)
    rain = read(tmp_path / "storm")
    np.testing.assert_allclose(rain.mm[:, 0], [1, 2, 4, 6, 1])
    assert "rain.gap_in_time" in said(rain.notes)


def test_a_step_that_contradicts_the_files_times_is_refused(tmp_path):
    for name in ("202405031400", "202405031405"):
        write_raster(tmp_path / "storm" / f"{name}.tif", PATTERN)
    with pytest.raises(InputError, match="step of 5 minutes"):
        read(tmp_path / "storm")
    assert np.ptp(read(f"{tmp_path / 'storm'}::times=Ignore").edges_min) == 20


@pytest.mark.parametrize(("hole", "profile"), [(np.nan, {}), (-3, {}), (99, {"nodata": 99})])
def test_a_hole_takes_the_rain_beside_it_and_is_reported(tmp_path, hole, profile):
    rain = read(write_raster(tmp_path / "r.tif", [[hole, 5], [5, 5]], **profile))
    np.testing.assert_allclose(rain.mm, 5)
    assert "rain.gap_in_space" in said(rain.notes)


def test_a_large_gap_is_the_users_to_settle(tmp_path):
    path = write_raster(tmp_path / "r.tif", [[5], [5]])
    with pytest.raises(InputError, match="no data for 50%"):
        read(path)
    np.testing.assert_allclose(read(f"{path}::gaps=fill").mm, 5)
    dry = read(f"{path}::gaps=dry")
    np.testing.assert_allclose(dry.mm, [[5, 0, 5, 0]])
    assert "rain.gaps_dry" in said(dry.notes)


def test_totals_that_never_fall_are_not_guessed_at(tmp_path):
    path = write_raster(tmp_path / "r.tif", [mm * PATTERN for mm in (1, 3, 7, 8)], units="mm")
    with pytest.raises(InputError, match="totals=running"):
        read(path, units=None)
    np.testing.assert_allclose(read(f"{path}::totals=running").mm[:, 0], [1, 2, 4, 1])
    np.testing.assert_allclose(read(f"{path}::totals=step").mm[:, 0], [1, 3, 7, 8])
    assert "rain.never_falls" in said(read(path).notes)


@pytest.mark.parametrize("at", [(10, 10), (0, 0), (19, 7)])
def test_transposing_puts_the_wettest_pixel_on_the_district_even_from_an_edge(tmp_path, at):
    storm = np.ones((20, 20))
    storm[at] = 30
    far = write_raster(tmp_path / "r.tif", storm, corner=(499_000, 1e6), crs="EPSG:32650")
    rain = read(far, transpose=True)
    np.testing.assert_allclose(np.sort(rain.mm[0]), [1, 1, 1, 30], atol=0.1)
    assert said(rain.notes) == ["rain.read", "read.line", "rain.transposed"]


def test_real_radar_totals_give_their_wettest_pixel(data):
    rain = read_rain(data / "rain" / "brisbane", QUADRANTS.scale(0.3, 0.3), transpose=True)
    assert np.ptp(rain.edges_min) == 120
    assert rain.mm.sum(axis=0).max() == pytest.approx(63.4)
    moved = transposed(rain)
    assert (moved["lon"], moved["lat"]) == pytest.approx((153.2, -27.9), abs=0.3)


def test_real_grib_rates_give_their_peak_and_no_rain_from_undeclared_nodata(data):
    rain = read_rain(data / "rain" / "mrms", QUADRANTS, transpose=True)
    assert np.diff(rain.edges_min).tolist() == [2, 2]
    assert transposed(rain)["rate"] == pytest.approx(149.8)
    assert rain.mm.min() >= 0


def test_a_real_curvilinear_grid_gives_its_peak(data):
    rain = read_rain(data / "rain" / "test_stageiv_xyt.nc", QUADRANTS, transpose=True)
    assert np.diff(rain.edges_min).tolist() == [60] * 23
    assert transposed(rain)["step_mm"] == pytest.approx(163.75)
    assert rain.mm.sum(axis=0).max() == pytest.approx(transposed(rain)["mm"])


def test_a_real_imerg_file_of_zeros_says_that_it_holds_no_rain(data):
    rain = read_rain(next((data / "rain").glob("*.HDF5")), QUADRANTS, transpose=True)
    assert (np.ptp(rain.edges_min), rain.mm.max(), said(rain.notes)) == (30, 0, ["rain.none"])


@pytest.mark.parametrize("options", [{}, TEN_MINUTES])
@pytest.mark.parametrize(
    ("name", "words"),
    [("bcsd_obs_1999.nc", "monthly.*not a storm"), ("201609281445_FINUTM.tif", "reflectivity")],
)
def test_real_files_that_are_no_storm_are_refused(data, name, words, options):
    with pytest.raises(InputError, match=words):
        read_rain(data / "rain" / name, QUADRANTS, transpose=True, **options)


def test_a_hole_smaller_than_a_shape_neither_dilutes_its_rain_nor_goes_unreported(tmp_path):
    values = np.full((8, 8), 5.0)
    values[0, 0] = np.nan
    rain = read(write_raster(tmp_path / "r.tif", values, 250))
    np.testing.assert_allclose(rain.mm, 5)
    assert "rain.gap_in_part" in said(rain.notes)


def test_running_totals_that_reset_each_day_are_not_read_as_steps(tmp_path):
    totals = np.multiply.outer(np.arange(30) % 24 + 1, PATTERN / 10)
    path = write_raster(tmp_path / "r.tif", totals, units="mm")
    with pytest.raises(InputError, match="totals=running"):
        read_rain(path, QUADRANTS, step="1h")
    running = read_rain(f"{path}::totals=running", QUADRANTS, step="1h")
    np.testing.assert_allclose(running.mm[:, 0], 0.1, rtol=1e-4)


def test_a_scale_that_is_only_a_tag_is_applied_to_whole_numbers_alone(tmp_path):
    for values, dtype in ((10 * PATTERN, "int16"), (PATTERN, "float32")):
        path = write_raster(tmp_path / "r.tif", values, dtype=dtype, tags={"scale_factor": 0.1})
        np.testing.assert_allclose(read(path).mm, [[1, 2, 3, 4]])


@pytest.mark.parametrize(
    ("name", "bands", "words"), [("radar.tif", 3, "picture"), ("3B.3IMERG.30min.tif", 1, "tenths")]
)
def test_colours_and_unscaled_tenths_are_not_millimetres(tmp_path, name, bands, words):
    path = write_raster(tmp_path / name, [10 * PATTERN] * bands, dtype="uint8")
    with pytest.raises(InputError, match=words):
        read(path)
    np.testing.assert_allclose(read(f"{path}::units=0.1mm").mm[0], [1, 2, 3, 4])
