"""A flood map is read as what it is, or asked about, or refused."""

import re
import shutil

import numpy as np
import pytest
import shapely
import xarray as xr
from affine import Affine
from geopandas import GeoDataFrame
from pyproj import CRS as System

from gisplan.errors import InputError
from gisplan.sources.depths.model import Canvas
from gisplan.sources.depths.read import maps_by_return_period, open_depths
from tests.rain_files import CRS, NORTH, WEST, said, write_raster

CANVAS = Canvas((4, 4), Affine(25, 0, WEST, 0, -25, NORTH), System(CRS))
HALVES = [shapely.box(x, NORTH - 100, x + 50, NORTH) for x in (WEST, WEST + 50)]


def raster(path, west, east=0.0, **profile):
    return write_raster(path, [[west, east]] * 2, 50, **profile)


def zones(path, shapes=HALVES, crs=CRS, **columns):
    path.parent.mkdir(exist_ok=True)
    GeoDataFrame(columns, geometry=shapes, crs=CRS).to_crs(crs).to_file(path)
    return path


def series(given):
    """The maps, and the depth in each in the middle of the western and the eastern half."""
    with open_depths(given, CANVAS, 0.6) as maps:
        said(maps.notes)
        cells = [~maps.transform @ (WEST + x, NORTH - 40) for x in (25, 75)]
        count = 1 if maps.minutes is None else len(maps.minutes)
        found = [[maps.read(i)[int(row), int(col)] for col, row in cells] for i in range(count)]
        return maps, np.round(np.array(found, float), 3).tolist()


def depths(given):
    (only,) = series(given)[1]
    return only


def offered(given):
    """The settings that the refusal offers."""
    with pytest.raises(InputError) as refusal:
        series(given)
    return re.findall(r"::(\w+=[^\s\":]\S*)", str(refusal.value).replace("=...", ""))


@pytest.mark.parametrize(
    "name",
    [
        "MaxVelocity", "run3_V_Max", "Depth x Velocity", "flood_level", "Arrival Time (Max)",
        "rainfall_depth", "vitesse_q100", "WSE (Max).Terrain", "hazard_rating",
        "run_vmag", "stroomsnelheid", "DxV", "maxwl", "cota_maxima",
    ],
)  # fmt: skip
def test_a_raster_of_something_else_is_refused_with_no_setting_to_force_it(tmp_path, name):
    path = raster(tmp_path / f"{name}.tif", 1.7)
    assert offered(path) == []
    assert offered(f"{path}::units=ft") == []


@pytest.mark.parametrize(
    ("depth", "beside"),
    [
        ("rain100_depth", ["rain100_speed", "rain100_stage", "dem"]),
        ("M01_d_Max", ["M01_h_Max", "M01_V_Max", "M01_Z0_Max"]),
        ("flood", ["elevation", "duration"]),
        ("Depth (Max).Terrain", ["Depth (Min).Terrain", "D _ V (Max).Terrain"]),
    ],
)
def test_only_the_depths_in_a_models_folder_or_archive_are_read(tmp_path, depth, beside):
    raster(tmp_path / "out" / f"{depth}.tif", 0.3)
    for name in beside:
        raster(tmp_path / "out" / f"{name}.tif", 2.5, 2.5)
    for given in (tmp_path / "out", shutil.make_archive(tmp_path / "o", "gztar", tmp_path / "out")):
        assert depths(given) == [0.3, 0]


def test_only_the_band_of_depth_is_read(tmp_path):
    bands = np.array([[[1.9, 1.9]] * 2, [[0.4, 0]] * 2])
    path = write_raster(tmp_path / "run.tif", bands, 50, labels=["speed", "max depth (ft)"])
    assert depths(path) == [0.122, 0]
    assert offered(f"{path}::band=1") == []


@pytest.mark.parametrize(
    ("name", "profile", "depth_m"),
    [
        ("depth_ft", {}, 0.762),
        ("Depth (cm) 2019", {}, 0.025),
        ("depth_100yr_feet", {}, 0.762),
        ("d", {"tags": {"UNITS": "Feet"}}, 0.762),
        ("depth_10ft", {}, 2.5),
        ("depth_2m", {"units": "ft"}, 0.762),
    ],
)
def test_units_come_from_the_metadata_or_the_name(tmp_path, name, profile, depth_m):
    assert depths(raster(tmp_path / f"{name}.tif", 2.5, **profile)) == [depth_m, 0]


@pytest.mark.parametrize(("name", "units"), [("ft_myers_depth", None), ("depth_ft", "m")])
def test_units_that_are_hinted_at_or_that_disagree_are_asked_about(tmp_path, name, units):
    path = raster(tmp_path / f"{name}.tif", 2.5, units=units)
    assert sorted(offered(path)) == ["units=ft", "units=m"]
    assert depths(f"{path}::units=m") == [2.5, 0]


def test_a_hint_for_deep_water_offers_only_what_would_make_a_flood_of_it(tmp_path):
    edged = write_raster(tmp_path / "a.tif", [[2.5, 80.5], [150.5, 90.5]], 50)
    assert "units=cm" in offered(edged)
    assert offered(raster(tmp_path / "b.tif", 52.5, 53.1)) == []
    assert offered(raster(tmp_path / "c.tif", 0.5, 9999)) == ["nodata=9999"]


def test_whole_numbers_are_classes_or_an_outline_once_the_user_says_so(tmp_path):
    path = raster(tmp_path / "map.tif", 2, 5, dtype="uint8")
    assert offered(path) == ["classes=2:METRES,5:METRES"]
    assert offered(f"{path}::classes=2:0.2") == ["classes=2:METRES,5:METRES"]
    assert depths(f"{path}::classes=2:0.2,5:0") == [0.2, 0]
    assert depths(f"{path}::depth_m=1.5") == [1.5, 1.5]
    assert depths(f"{path}::units=m") == [2, 5]


@pytest.mark.parametrize(
    "setting",
    ["only=a:b", "depth=h", "step=1h", "from=2024-01-01", "layer=x", "variable=h", "classes=1:2"],
)
def test_a_setting_that_would_do_nothing_to_a_raster_is_refused(tmp_path, setting):
    with pytest.raises(InputError, match=setting.partition("=")[0]):
        depths(f"{raster(tmp_path / 'depth.tif', 0.5)}::{setting}")


@pytest.mark.parametrize("setting", ["units=ft", "band=1", "gaps=dry", "step=1h"])
def test_a_setting_that_would_do_nothing_to_zones_is_refused(tmp_path, setting):
    with pytest.raises(InputError, match="does not apply"):
        depths(f"{zones(tmp_path / 'z.gpkg')}::{setting}")


def sfincs(path, *names):
    """Dry at first. The water peaks at 0.9 m between two maps; the east is outside the model."""
    x, y = np.meshgrid(WEST + np.arange(4) * 25 + 12.5, NORTH - 87.5 + np.arange(4) * 25)
    bed, cells = np.where(x < WEST + 50, 7.0, np.nan), ("n", "m")
    depth = np.multiply.outer([np.nan, 0.6, 0.2], bed / 7)
    most = np.multiply.outer([0.9, np.nan], bed / 7)
    variables = {
        "msk": (cells, np.isfinite(bed) * 1.0, {"units": "-"}),
        "zb": (cells, bed, {"standard_name": "altitude"}),
        "h": (("time", *cells), depth, {"standard_name": "depth"}),
        "zs": (("time", *cells), depth + bed, {"long_name": "water_level"}),
        "zsmax": (("timemax", *cells), most + bed, {"long_name": "maximum_water_level"}),
        "cumprcp": (
            ("timemax", *cells),
            most * 99,
            {"long_name": "cumulative_precipitation_depth"},
        ),
    }
    since = {"units": "seconds since 2024-05-03 14:00:00"}
    xr.Dataset(
        {n: (*variables[n][:2], {"units": "m"} | variables[n][2]) for n in names}
        | {"crs": ((), 32631, {"EPSG": "-"})},
        {"x": (cells, x), "y": (cells, y), "time": ("time", [0, 3600, 7200], since)}
        | {"timemax": ("timemax", [7200, 9.97e36], since)},
    ).to_netcdf(path, engine="scipy")
    return path


@pytest.mark.parametrize(
    ("names", "setting", "west_m"),
    [
        (["zsmax"], "", [0.9]),
        (["zs"], "", [0, 0.6, 0.2]),
        (["zs", "zsmax"], "", [0, 0.9, 0.2]),
        (["h", "zs", "zsmax"], "", [0, 0.9, 0.2]),
        (["h", "zs", "zsmax"], "::variable=zsmax", [0.9]),
        (["h", "zsmax"], "::from=2024-05-03T15:00", [0.6, 0.2]),
    ],
)
def test_sfincs_gives_its_level_less_its_bed_and_keeps_its_peak(tmp_path, names, setting, west_m):
    path = sfincs(tmp_path / "sfincs_map.nc", "msk", "zb", "cumprcp", *names)
    west, east = np.transpose(series(f"{path}{setting}")[1])
    assert west.tolist() == west_m
    assert np.isnan(east).all()


def test_sfincs_with_no_water_offers_none_of_its_other_variables(tmp_path):
    assert offered(sfincs(tmp_path / "a.nc", "msk", "zb", "cumprcp")) == []
    assert offered(sfincs(tmp_path / "b.nc", "msk", "zsmax")) == []
    assert offered(f"{sfincs(tmp_path / 'c.nc', 'cumprcp', 'zb', 'h')}::variable=cumprcp") == []


def test_hec_ras_tiles_are_timed_by_their_own_date_and_keep_their_maximum(tmp_path):
    for stamp, depth in (("03MAY2024 14 00 00", 0.1), ("03MAY2024 15 00 00", 0.4), ("Max", 0.7)):
        raster(tmp_path / f"Depth ({stamp}).Terrain.lidar_20190312.tif", depth)
    maps, found = series(tmp_path)
    assert (maps.minutes.tolist(), found) == ([0, 60], [[0.1, 0], [0.7, 0]])


@pytest.mark.parametrize(
    "columns",
    [
        {"inondable": ["Oui", "Non"]},
        {"is_flooded": [True, False]},
        {"in_floodplain": [1, 0]},
        {"state": ["Wet", "Dry"], "surveyed": ["N", "Y"]},
        {"risk": ["High", "None"]},
        {"legend": ["Zone inondable", "Non inondable"]},
        {"FLD_ZONE": ["AE", "X"], "DUAL_ZONE": ["F", "T"]},
    ],
)
def test_a_zone_marked_dry_is_dry(tmp_path, columns):
    assert depths(zones(tmp_path / "z.gpkg", **columns)) == [0.6, 0]


@pytest.mark.parametrize("header", ["affected", "flood_defence", "FloodFree", "flood_type"])
def test_a_yes_or_no_that_may_mean_either_is_asked_about(tmp_path, header):
    path = zones(tmp_path / "z.gpkg", **{header: ["Y", "N"]})
    assert offered(path) == [f"only={header}:{kept}" for kept in ("Y", "N", "Y,N")]
    assert depths(f"{path}::only={header}:N") == [0, 0.6]


@pytest.mark.parametrize(
    "columns", [{"alea": ["M", "F"]}, {"flood_id": [1, 0]}, {"iso": ["NO"] * 2}]
)
def test_a_class_or_a_number_is_no_mark_of_dry_ground(tmp_path, columns):
    assert depths(zones(tmp_path / "z.gpkg", **columns)) == [0.6, 0.6]


def test_only_overrules_the_marks_of_its_own_column_alone(tmp_path):
    path = zones(tmp_path / "z.gpkg", flooded=["yes", "no"], study=["a", "a"])
    assert depths(f"{path}::only=study:a") == [0.6, 0]
    assert depths(f"{path}::only=flooded:yes,no") == [0.6, 0.6]


def test_depths_written_as_text_are_numbers_and_not_ranges(tmp_path):
    assert depths(zones(tmp_path / "a.gpkg", depth=["7.5E-01", "n/a"])) == [0.75, 0.6]
    with pytest.raises(InputError, match="is not a number"):
        depths(zones(tmp_path / "b.gpkg", depth=["0.5", "#REF!"]))


def test_zones_that_are_all_dry_are_refused(tmp_path):
    with pytest.raises(InputError, match="every zone as dry"):
        depths(zones(tmp_path / "z.gpkg", flooded=["no", "no"]))


def test_a_zones_depth_is_never_its_velocity_and_its_feet_are_never_skipped(tmp_path):
    both = zones(tmp_path / "a.gpkg", depth_velocity=[3, 3], rain_depth=[9, 9], depth_ft=[1, 2])
    assert depths(both) == [0.305, 0.61]
    assert depths(zones(tmp_path / "b.gpkg", depth=[10, 20], unit=["cm", "cm"])) == [0.1, 0.2]
    feet = "+proj=utm +zone=31 +datum=WGS84 +units=us-ft"
    assert offered(zones(tmp_path / "c.gpkg", crs=feet, depth=[1, 2])) == ["units=ft", "units=m"]
    two = zones(tmp_path / "d.gpkg", depth_2050=[1, 2], depth_2100=[2, 3])
    assert offered(two) == ["depth=depth_2050", "depth=depth_2100"]


@pytest.mark.parametrize(
    "write", [lambda p: raster(p / "d.tif", 0.6), lambda p: zones(p / "z.gpkg", HALVES[:1])]
)
def test_a_map_takes_a_duration_and_is_unknown_outside_the_area_that_it_covers(tmp_path, write):
    area = zones(tmp_path / "studied.geojson", HALVES[:1], crs=4326)
    maps, [[west, east]] = series(f"{write(tmp_path)}::hours=72::within={area}")
    assert (maps.lasts_min, west, np.isnan(east)) == (72 * 60, 0.6, True)
    with pytest.raises(InputError, match="above zero"):
        series(f"{write(tmp_path)}::hours=0")


def test_the_columns_of_a_layer_carry_the_return_period_in_their_names(tmp_path):
    path = zones(tmp_path / "rivers.gpkg", depth_100y_m=[1.5, 0.4], depth_10y_m=[0.7, 0.0])
    found = {years: series(given) for years, given in maps_by_return_period(path).items()}
    assert [(years, maps.return_period_y, at) for years, (maps, at) in found.items()] == [
        (10, 10, [[0.7, 0]]),
        (100, 100, [[1.5, 0.4]]),
    ]


def test_a_file_of_something_else_in_a_models_folder_is_passed_over(tmp_path):
    raster(tmp_path / "out.tif", 0.4)
    raster(tmp_path / "forcing.tif", 9, labels=["wind"])
    assert depths(tmp_path) == [0.4, 0]


@pytest.mark.parametrize(
    "columns", [{"risk": ["High", "No risk"]}, {"zone": ["A", "Outside floodplain"]}]
)
def test_a_zone_of_no_risk_is_dry(tmp_path, columns):
    assert depths(zones(tmp_path / "z.gpkg", **columns)) == [0.6, 0]


def test_ones_and_zeros_are_asked_about_unless_they_number_the_rows(tmp_path):
    assert "only=gridcode" in offered(zones(tmp_path / "a.gpkg", gridcode=[1, 0]))[0]
    assert depths(zones(tmp_path / "b.gpkg", zone_id=[1, 0])) == [0.6, 0.6]


def test_a_series_takes_no_duration(tmp_path):
    with pytest.raises(InputError, match="::hours does not apply"):
        series(f"{sfincs(tmp_path / 'a.nc', 'zb', 'h')}::hours=5")


def test_maps_and_subfolders_carry_the_return_period_in_their_names(tmp_path):
    raster(tmp_path / "Depth_RP10.tif", 0.1)
    raster(tmp_path / "Velocity_RP10.tif", 3.3)
    raster(tmp_path / "100y" / "max.tif", 0.5)
    zones(tmp_path / "rp_1000" / "zones.shp", HALVES[:1])
    (tmp_path / "notes 50y.txt").write_text("none")
    found = {years: series(given) for years, given in maps_by_return_period(tmp_path).items()}
    assert [(y, maps.return_period_y, at[0][0]) for y, (maps, at) in found.items()] == [
        (10, 10, 0.1), (100, 100, 0.5), (1000, 1000, 0.6),
    ]  # fmt: skip
    assert offered(tmp_path) == ["layer=RP10", "layer=100y", "layer=rp_1000"]
    assert [depths(f"{tmp_path}::{layer}")[0] for layer in offered(tmp_path)] == [0.1, 0.5, 0.6]
