import shutil
import zipfile

import numpy as np
import pytest
import rasterio
from affine import Affine
from pyproj import Transformer

from gisplan.errors import InputError
from gisplan.sources.geometry.crs import project_bounds
from gisplan.sources.ground.dem import dem_footprint, doubt_feet, read_dem

UTM, X, Y = "EPSG:32632", 372_000, 4_844_000
SLOPE = np.add.outer(np.arange(60.0), np.arange(80.0) * 2)
NEAR = project_bounds((X, Y - 600, X + 800, Y), UTM, "EPSG:4326")


def write(path, values=SLOPE, crs=UTM, grid=None, nodata=None, dtype="float32", **properties):
    grid, (height, width) = grid or at(0), values.shape
    with rasterio.open(path, "w", None, width, height, 1, crs, grid, dtype, nodata) as raster:
        raster.write(values.astype(dtype), 1)
        for name, value in properties.items():
            setattr(raster, name, [value])
    return path


def at(column, cell=10):
    return Affine(cell, 0, X + column * cell, 0, -cell, Y)


def test_tiles_join_exactly_as_files_a_folder_or_an_archive(tmp_path):
    (tmp_path / "tiles").mkdir()
    east = write(tmp_path / "tiles" / "a.tif", SLOPE[:, 40:], grid=at(40))
    west = write(tmp_path / "tiles" / "b.asc", SLOPE[:, :41])
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for file in (tmp_path / "tiles").iterdir():
            archive.write(file, f"dem/{file.name}")
    for tiles in ([east, west], [tmp_path / "tiles"], [tmp_path / "all.zip"]):
        dem = read_dem(tiles, NEAR)
        assert np.array_equal(dem.values, SLOPE)
        assert dem.transform == at(0)
    assert dem_footprint([east, west]).bounds == pytest.approx(NEAR)


def test_averaged_tiles_leave_no_seam(tmp_path, monkeypatch):
    monkeypatch.setattr("gisplan.sources.ground.dem.STRIP_CELLS", 500)
    flat = np.repeat(SLOPE[:, :1], 80, axis=1)
    tiles = [
        write(tmp_path / "a.tif", flat[:, :41]),
        write(tmp_path / "b.tif", flat[:, 41:], grid=at(41)),
    ]
    joined, whole = (read_dem(f, NEAR, 70) for f in (tiles, [write(tmp_path / "c.tif", flat)]))
    assert np.array_equal(joined.values, whole.values)
    assert (joined.transform, joined.cell_m) == (whole.transform, 70)
    assert np.diff(joined.values[1:-1, 0]) == pytest.approx(7)


def test_a_coarse_tile_in_another_crs_fills_only_the_gaps(tmp_path):
    holed = np.where(SLOPE == 100, np.nan, SLOPE)
    grid = Affine(0.0003, 0, NEAR[0] - 0.003, 0, -0.0003, NEAR[3] + 0.003)
    coarse = write(tmp_path / "coarse.tif", np.full((50, 60), 7), "EPSG:4326", grid)
    dem = read_dem([coarse, write(tmp_path / "fine.tif", holed)], NEAR)
    column, row = round((X - dem.transform.c) / 10), round((dem.transform.f - Y) / 10)
    assert np.allclose(
        dem.values[row : row + 60, column : column + 80], np.nan_to_num(holed, nan=7)
    )
    assert dem.source_cell_m == 10


def test_only_the_window_is_read_from_a_vast_file(tmp_path, monkeypatch):
    path, sparse = (
        tmp_path / "vast.tif",
        {"tiled": True, "sparse_ok": True, "blockxsize": 1024, "blockysize": 1024},
    )
    with rasterio.open(path, "w", "GTiff", 50_000, 50_000, 1, UTM, at(0, 1), "uint8", **sparse):
        pass
    assert read_dem([path], NEAR).values.size < 600_000
    monkeypatch.setattr("gisplan.sources.ground.dem.ENOUGH_CELLS", 20_000)
    assert (dem := read_dem([path], NEAR)).cell_m == 4 * dem.source_cell_m
    with pytest.raises(InputError, match="2,500,000,000 cells"):
        read_dem([path])


@pytest.mark.parametrize("void", [-9999, -32768, -3.4e38, 3.4e38, 32767])
def test_an_undeclared_void_is_not_a_height_even_when_cells_are_averaged(tmp_path, void):
    heights = np.full((60, 80), 5.0)
    heights[0, 0] = heights[2:4, 2:4] = void
    dem = read_dem([write(tmp_path / "a.tif", heights)], NEAR, finest_m=20)
    assert (dem.cell_m, dem.source_cell_m, dem.values[0, 0]) == (20, 10, 5)
    assert np.isnan(dem.values).sum() == 1


def test_scale_offset_and_nodata_are_applied(tmp_path):
    path = write(tmp_path / "a.tif", dtype="int16", nodata=0, scales=0.1, offsets=-3)
    heights = read_dem([f"{path}::nodata=1"]).values
    assert np.isnan(heights[:2, 0]).all()
    assert heights[2:] == pytest.approx(SLOPE[2:] / 10 - 3, abs=1e-5)


def test_feet_are_converted_when_stated_and_asked_about_when_likely(tmp_path):
    stated = write(tmp_path / "band.tif", units="ft")
    vertical = write(tmp_path / "vertical.tif", crs="EPSG:2263+6360")
    silent = write(tmp_path / "silent.tif", crs="EPSG:2263")
    with pytest.raises(InputError, match=r"(?s)silent\.tif.*::units=ft"):
        read_dem([silent])
    for given in (stated, vertical, f"{silent}::units=ft"):
        assert read_dem([given]).values == pytest.approx(SLOPE * 0.3048, rel=1e-5)
    assert read_dem([vertical]).cell_m == pytest.approx(3.048, rel=1e-5)


@pytest.mark.parametrize("finest_m", [None, 20])
def test_a_raster_stored_upside_down_comes_out_north_up(tmp_path, finest_m):
    flipped = write(tmp_path / "a.tif", SLOPE[::-1], grid=Affine(10, 0, X, 0, 10, Y - 600))
    dem, upright = (read_dem([p], NEAR, finest_m) for p in (flipped, write(tmp_path / "b.tif")))
    assert np.array_equal(dem.values, upright.values)
    assert dem.transform == upright.transform


def test_a_bare_grid_needs_a_crs_only_to_be_placed(tmp_path):
    path = write(tmp_path / "a.asc", crs=None)
    assert read_dem([path]).crs is None
    with pytest.raises(InputError, match=r"a\.asc::crs="):
        read_dem([path], NEAR)
    assert np.array_equal(read_dem([f"{path}::crs=32632"], NEAR).values, SLOPE)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"crs": "EPSG:32732"}, "does not overlap"),
        ({"values": SLOPE * 0, "nodata": 0}, "only nodata"),
        ({"values": SLOPE * 1000}, "above any mountain.*::units="),
        ({"grid": at(0, 1000)}, "90 m or less"),
        ({"crs": "EPSG:4326"}, "should be in degrees"),
    ],
)
def test_a_dem_that_cannot_serve_is_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read_dem([write(tmp_path / "a.tif", **options)], NEAR)


@pytest.mark.parametrize("name", ["a.tif", "a.asc"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    path = write(tmp_path / name)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match="cannot be read as a raster"):
        read_dem([path], NEAR)


def test_an_area_with_swapped_coordinates_is_told_so(tmp_path):
    with pytest.raises(InputError, match="swapped"):
        read_dem([write(tmp_path / "a.tif")], (NEAR[1], NEAR[0], NEAR[3], NEAR[2]))


def test_a_picture_is_not_a_dem(tmp_path):
    with rasterio.open(tmp_path / "a.tif", "w", None, 80, 60, 3, UTM, at(0), "uint8"):
        pass
    with pytest.raises(InputError, match="::band=1"):
        read_dem([tmp_path / "a.tif"], NEAR)


def test_zipped_srtm_and_ascii_tiles_are_read_in_place(data):
    monaco = read_dem([data / "monaco" / "N43E007.hgt.zip"], (7.40, 43.72, 7.44, 43.76))
    assert monaco.cell_m == pytest.approx(92.66, abs=0.01)
    assert 500 < np.nanmax(monaco.values) < 1200
    zipped = data / "merewether" / "topography1.zip"
    lon, lat = Transformer.from_crs(32756, 4326, always_xy=True).transform(382_400, 6_354_400)
    window = read_dem([f"{zipped}::crs=32756"], (lon, lat, lon + 0.0005, lat + 0.0005))
    assert window.values.size < read_dem([zipped]).values.size == 416 * 321


def test_a_mask_beside_the_heights_is_not_taken_for_them(tmp_path):
    write(tmp_path / "N43_AUX.tif", SLOPE * 0)
    write(tmp_path / "N43_DEM.tif")
    with pytest.raises(InputError, match=r"same ground.*::layer=DEM"):
        read_dem([tmp_path], NEAR)
    assert np.array_equal(read_dem([f"{tmp_path}::layer=DEM"], NEAR).values, SLOPE)


@pytest.mark.parametrize(
    ("name", "metres"), [("dtm_ft", 0.3048), ("DEM (cm)", 0.01), ("dem_3ft", 1)]
)
def test_a_unit_in_the_name_is_used_and_a_cell_size_is_not(tmp_path, name, metres):
    dem = read_dem([f"{write(tmp_path / f'{name}.tif')}::offset=-1.5"], NEAR)
    assert dem.values == pytest.approx(SLOPE * metres - 1.5, abs=1e-4)


def test_tiles_are_read_from_a_tar_archive_without_the_hillshade_beside_them(tmp_path):
    (tmp_path / "in").mkdir()
    write(tmp_path / "in" / "town.tif")
    shade = write(tmp_path / "in" / "town_hillshade.tif", SLOPE * 0 + 181)
    archive = shutil.make_archive(tmp_path / "dem", "gztar", tmp_path, "in")
    assert np.array_equal(read_dem([archive], NEAR).values, SLOPE)
    with pytest.raises(InputError, match="not heights"):
        read_dem([shade], NEAR)


def test_a_web_mercator_cell_is_measured_on_the_ground(tmp_path):
    path = write(tmp_path / "a.tif", crs="EPSG:3857", grid=Affine(4, 0, 1e6, 0, -4, 8_399_738))
    assert read_dem([path]).source_cell_m == 2


def test_feet_that_only_the_maps_spot_heights_show_are_asked_about(tmp_path):
    x, y = np.array([[105, 405, 705], [-105, -505, -205]]) + np.array([[X], [Y]])
    lon, lat = Transformer.from_crs(UTM, 4326, always_xy=True).transform(x, y)
    spots = list(zip(lon, lat, SLOPE[[10, 50, 20], [10, 40, 70]] + [2, -3, 1], strict=True))
    metres, feet = write(tmp_path / "a.tif"), write(tmp_path / "b.tif", SLOPE / 0.3048)
    for settled in (metres, f"{feet}::units=ft", f"{feet}::units=m"):
        doubt_feet(settled, read_dem([settled], NEAR), spots)
    with pytest.raises(InputError, match=r"::units=ft +2 m from them"):
        doubt_feet(feet, read_dem([feet], NEAR), spots)
