"""The same rain in each format gives the same depths."""

import gzip
import shutil

import h5py
import numpy as np
import pyproj
import pytest
import rasterio.shutil
import shapely
import xarray as xr
from geopandas import GeoSeries

from gisplan.errors import InputError
from gisplan.sources.rain.read import read_rain
from tests.rain_files import CRS, NORTH, PATTERN, QUADRANTS, TO_DEGREES, WEST, write_raster

X, Y = WEST + np.array([500.0, 1500]), NORTH - np.array([500.0, 1500])
STORM = np.array([2 * PATTERN, PATTERN])
MINUTES = {"units": "minutes since 2024-05-03 14:00"}


def projected(values=STORM, minutes=(10, 20), **attributes):
    attributes = {"units": "mm", "grid_mapping": "map", **attributes}
    return xr.Dataset(
        {"rain": (("time", "y", "x"), values, attributes), "map": ((), 0, pyproj.CRS(CRS).to_cf())},
        {"time": ("time", list(minutes), MINUTES), "x": X, "y": Y},
    )


def curvilinear():
    lon, lat = TO_DEGREES.transform(*np.meshgrid(X, Y))
    places = {"XLONG": (("y", "x"), lon), "XLAT": (("y", "x"), lat)}
    return projected().drop_vars(["x", "y", "map"]).assign_coords(places)


def in_km():
    return projected().assign_coords(x=("x", X / 1e3, {"units": "km"}), y=("y", Y / 1e3))


def read(folder, dataset, settings="", engine="scipy", shapes=QUADRANTS):
    dataset.to_netcdf(folder / "r.nc", engine=engine)
    return read_rain(f"{folder / 'r.nc'}{settings}", shapes)


def check(rain):
    assert np.diff(rain.edges_min).tolist() == [10, 10]
    np.testing.assert_allclose(rain.mm, STORM.reshape(2, 4), atol=0.02)


LAYOUTS = {
    "plain": projected,
    "time last, x first": lambda: projected().transpose("x", "y", "time"),
    "south up": lambda: projected().isel(y=[1, 0]),
    "newest first": lambda: projected().isel(time=[1, 0]),
    "one level": lambda: projected().expand_dims(height=[2.0]),
    "kilometres": in_km,
    "curvilinear": curvilinear,
    "curvilinear, x first": lambda: curvilinear().transpose("time", "x", "y"),
    "flux": lambda: projected(STORM / 600, units="kg m-2 s-1"),
    "metres": lambda: projected(STORM / 1000, units="m"),
    "among others": lambda: projected().assign(
        t2m=lambda d: d.rain + 280, terrain=lambda d: d.rain
    ),
    "running": lambda: projected(
        np.multiply.outer([50, 52, 53], PATTERN), (0, 10, 20), long_name="Cumulative rain"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_netcdf_in_any_layout_gives_the_same_rain(tmp_path, layout):
    check(read(tmp_path, LAYOUTS[layout]()))


def test_periods_with_one_start_are_a_running_total(tmp_path):
    dataset = projected(STORM.cumsum(axis=0)).assign(time_bnds=(("time", "nv"), [[0, 10], [0, 20]]))
    check(read(tmp_path, dataset, engine="h5netcdf"))


def test_overlapping_periods_are_not_counted_twice(tmp_path):
    dataset = projected(STORM[[0, 0, 1]], (10, 15, 20))
    check(read(tmp_path, dataset.assign(time_bnds=(("time", "nv"), [[0, 10], [5, 15], [10, 20]]))))


def test_from_and_to_pick_the_storm_out_of_a_record(tmp_path):
    dataset = projected(STORM[[1, 0, 1, 0]], (10, 20, 30, 40))
    check(read(tmp_path, dataset, "::from=2024-05-03T14:10::to=2024-05-03T14:30"))


def test_x_and_y_with_no_crs_are_never_taken_for_degrees(tmp_path):
    with pytest.raises(InputError, match="crs="):
        read(tmp_path, projected().drop_vars("map").assign_coords(x=[1.0, 5], y=[48.0, 44]))
    check(read(tmp_path, projected().drop_vars("map"), f"::crs={CRS}"))


def test_two_likely_variables_or_an_ensemble_are_not_guessed_between(tmp_path):
    both = projected().assign(precip=lambda dataset: dataset.rain * 9)
    with pytest.raises(InputError, match="variable=rain"):
        read(tmp_path, both)
    check(read(tmp_path, both, "::variable=rain"))
    with pytest.raises(InputError, match="member"):
        read(tmp_path, projected().expand_dims(member=3))


@pytest.mark.parametrize(("lon", "mm"), [(-50.2, 31), (0.0, 35.9 / 2 + 0.05)])
def test_a_global_grid_from_0_to_360_has_no_seam(tmp_path, lon, mm):
    east, north = np.arange(360.0) + 0.5, np.array([0.5, 1.5])
    values = np.broadcast_to(np.round(east + 0.4) / 10, (2, 2, 360))
    dataset = xr.Dataset(
        {"tp": (("time", "lat", "lon"), values, {"units": "mm"})},
        {"time": ("time", [60, 120], MINUTES), "lon": east, "lat": north},
    )
    shapes = GeoSeries([shapely.box(lon - 0.01, 1, lon + 0.01, 1.02)], crs=4326).to_crs(3857)
    assert read(tmp_path, dataset, shapes=shapes).mm[0, 0] == pytest.approx(mm, abs=0.06)


def test_imerg_has_longitude_before_latitude(tmp_path):
    lon, lat = TO_DEGREES.transform(X, Y)
    with h5py.File(tmp_path / "3B.HDF5", "w") as file:
        columns = {"time": [0, 600], "lon": lon, "lat": lat[::-1]}
        rate = file.create_dataset("Grid/precipitation", data=6 * STORM[:, ::-1].transpose(0, 2, 1))
        rate.attrs["units"] = "mm/hr"
        for axis, (name, values) in zip(rate.dims, columns.items(), strict=True):
            file.create_dataset(f"Grid/{name}", data=values).make_scale()
            axis.attach_scale(file["Grid"][name])
        file["Grid/time"].attrs["units"] = "seconds since 1980-01-06 00:00:00 UTC"
    check(read_rain(tmp_path / "3B.HDF5", QUADRANTS))


def write_odim(path, quantity, values, end):
    (west, east), (north, south) = TO_DEGREES.transform([WEST, WEST + 2000], [NORTH, NORTH - 2000])
    corners = {"UL_lon": west, "UL_lat": north, "LR_lon": east, "LR_lat": south}
    period = {"starttime": f"14{end - 10:02}00", "endtime": f"14{end}00"}
    groups = {
        "what": {"date": "20240503", "time": f"14{end}00"},
        "where": {"projdef": np.bytes_("+proj=utm +zone=31 +ellps=WGS84"), **corners},
        "dataset1/what": {"startdate": "20240503", "enddate": "20240503", **period},
        "dataset1/data1/what": {"quantity": quantity, "gain": 0.5, "offset": -1.0, "nodata": 255},
    }
    with h5py.File(path, "w") as file:
        for name, attributes in groups.items():
            file.require_group(name).attrs.update(attributes)
        file["dataset1/data1/data"] = ((values + 1) * 2).astype(np.uint8)


@pytest.mark.parametrize(("quantity", "factor"), [("ACRR", 1), ("RATE", 6)])
def test_odim_totals_and_rates_are_rain(tmp_path, quantity, factor):
    for end, values in zip((10, 20), STORM, strict=True):
        write_odim(tmp_path / f"radar{end}.h5", quantity, values * factor, end)
    check(read_rain(tmp_path, QUADRANTS))


def test_a_map_published_as_hdf5_and_as_a_geotiff_counts_once(tmp_path):
    for end, values in zip((10, 20), STORM, strict=True):
        write_odim(tmp_path / f"radar{end}.h5", "ACRR", values, end)
        write_raster(tmp_path / f"radar{end}.tiff", [values])
    check(read_rain(tmp_path, QUADRANTS))


def test_odim_reflectivity_is_never_rain(tmp_path):
    write_odim(tmp_path / "radar.h5", "DBZH", PATTERN, 10)
    with pytest.raises(InputError, match="reflectivity"):
        read_rain(f"{tmp_path / 'radar.h5'}::units=mm", QUADRANTS, step="10min")


def test_a_grib_forecast_accumulates_from_its_start(tmp_path):
    options = {"DISCIPLINE": 0, "IDS": "CENTER=7 REF_TIME=2024-05-03T14:00:00Z", "PDS_PDTN": 8}
    for band, end in ((1, 10), (2, 20)):
        period = f"1 8 2 0 96 0 0 0 0 1 0 0 255 0 0 2024 5 3 14 {end} 0 1 0 1 2 0 {end} 255 0"
        options[f"BAND_{band}_PDS_TEMPLATE_ASSEMBLED_VALUES"] = period
    totals = write_raster(tmp_path / "r.tif", STORM.cumsum(axis=0))
    rasterio.shutil.copy(totals, tmp_path / "r.grib2", driver="GRIB", **options)
    check(read_rain(tmp_path / "r.grib2", QUADRANTS))


def test_a_zip_of_files_and_a_gzipped_netcdf_read_as_they_would_unpacked(tmp_path):
    (folder := tmp_path / "storm").mkdir()
    for step in (0, 1):
        projected().isel(time=[step]).transpose("time", "x", "y").to_netcdf(folder / f"{step}.nc")
    check(read_rain(shutil.make_archive(folder, "zip", tmp_path, "storm"), QUADRANTS))
    for file in list(folder.iterdir()):
        file.with_suffix(".nc.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    check(read_rain(folder, QUADRANTS))


def test_a_fault_inside_a_zip_is_put_right_on_the_zip(tmp_path):
    write_raster(tmp_path / "storm" / "r 1.tif", STORM, crs=None)
    with pytest.raises(InputError, match=r"storm\.zip does not say.*storm\.zip::crs="):
        read_rain(shutil.make_archive(tmp_path / "storm", "zip", tmp_path / "storm"), QUADRANTS)


def test_nodata_names_the_stored_value_of_packed_netcdf(tmp_path):
    dataset = projected(np.where(STORM == 8, 25.5, 5))
    dataset.rain.encoding = {"dtype": "int16", "scale_factor": 0.1, "_FillValue": -1}
    np.testing.assert_allclose(read(tmp_path, dataset, "::nodata=255").mm, 5)
