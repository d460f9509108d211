import numpy as np
import pytest
import shapely
from affine import Affine
from geopandas import GeoSeries
from scipy import ndimage

from gisplan.district.terrain.conditioning import make_terrain
from gisplan.sources.grids.rasters import Raster
from gisplan.water.defences.walls import regions

WEST, NORTH, CRS, SIDE_M = 500_000, 5_200_000, "EPSG:32631", 1200


def terrain_of(height, pixel_m, cell_m):
    """x and y are metres from the middle of a square DEM."""
    along = np.arange(pixel_m / 2, SIDE_M, pixel_m) - SIDE_M / 2
    x, y = np.meshgrid(along, -along)
    transform = Affine(pixel_m, 0, WEST, 0, -pixel_m, NORTH)
    dem = Raster((height(x, y) + 0 * x).astype(np.float32), transform, CRS, pixel_m)
    box = shapely.box(WEST + 400, NORTH - 800, WEST + 800, NORTH - 400)
    return make_terrain(dem, GeoSeries([box], crs=CRS).to_crs(4326)[0], cell_m=cell_m)[0]


def joined(terrain, level_m, a, b):
    """Whether water at a level passes between two places, given as shares of the grid's sides."""
    crests_m = np.array([terrain.crest_east_m, terrain.crest_south_m])
    pools = regions(terrain.bed_m < level_m, crests_m >= level_m)
    first, second = (pools[*(np.array(p) * pools.shape).astype(int)] for p in (a, b))
    assert first
    assert second
    return first == second


@pytest.mark.parametrize("degrees", [0, 17, 45, 71, 90, 128])
@pytest.mark.parametrize(("pixel_m", "cell_m"), [(4, 25), (10, 10), (30, 30), (30, 20)])
def test_a_dike_one_pixel_wide_holds_to_its_crest_on_any_bearing(degrees, pixel_m, cell_m):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    thinnest_m = pixel_m * max(abs(cos), abs(sin))
    terrain = terrain_of(
        lambda x, y: np.where(abs(x * cos + y * sin - 3) <= thinnest_m / 2, 11.8, 10 + 1e-4 * x),
        pixel_m,
        cell_m,
    )
    places = (0.5 - 0.3 * sin, 0.5 + 0.3 * cos), (0.5 + 0.3 * sin, 0.5 - 0.3 * cos)
    assert not joined(terrain, 11.79, *places)
    assert joined(terrain, 11.81, *places)


@pytest.mark.parametrize(("cell_m", "known_m"), [(35, 600), (46, 600), (30, 515), (30, 530)])
def test_a_dike_does_not_leak_where_the_dem_ends_inside_a_cell(cell_m, known_m):
    def clipped(x, y):
        return np.where(abs(y) > known_m, np.nan, np.where(abs(x - 3) < 4, 13, 10 + 1e-4 * x))

    assert not joined(terrain_of(clipped, 5, cell_m), 12.9, (0.5, 0.2), (0.5, 0.8))


def test_a_dike_with_a_blank_sea_at_its_foot_keeps_its_crest():
    def shore(x, y):
        return np.where(x < 8, np.nan, np.where(x < 20, 4, 1 + 1e-4 * x))

    terrain = terrain_of(shore, 5, 30)
    assert np.nanmax(terrain.crest_east_m, axis=1)[:-1] == pytest.approx(4)


def test_a_ring_dike_is_overtopped_at_its_low_spot():
    def ring(x, y):
        crest_m = np.where((x > 0) & (abs(y) < 12), 3.0, 5.0)
        return np.where(abs(np.hypot(x, y) - 400) < 4, crest_m, 1 + 1e-4 * y)

    terrain = terrain_of(ring, 5, 30)
    assert not joined(terrain, 2.99, (0.5, 0.5), (0.05, 0.05))
    assert joined(terrain, 3.01, (0.5, 0.5), (0.05, 0.05))


def noise(x, size=0):
    field = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=x.shape), size)
    return field / field.std()


NOT_BANKS = {
    "a sharp ridge": lambda x, y: 90 - 0.15 * abs(x),
    "rolling ground": lambda x, y: 20 + 3 * np.sin(x / 90) * np.cos(y / 300),
    "a cliff": lambda x, y: 20 + 6 * (x > y) + 1e-3 * x,
    "noise": lambda x, y: 20 + 1.5 * noise(x, 1),
    "blocks of roofs": lambda x, y: 20 + 8 * ((x % 100 > 20) & (y % 50 > 30)),
    "scattered trees": lambda x, y: 20 + 12 * (noise(x, 1) > 1.2),
    "a wood": lambda x, y: 20 + (abs(x) < 200) * (12 + 3 * noise(x)),
    "a row of trees": lambda x, y: 20 + (abs(x - 3) < 6) * np.maximum(8 + 5 * noise(x), 0),
}


@pytest.mark.parametrize("ground", NOT_BANKS)
@pytest.mark.parametrize("pixel_m", [5, 10])
def test_ordinary_ground_roofs_and_trees_are_no_walls(ground, pixel_m):
    assert terrain_of(NOT_BANKS[ground], pixel_m, 30).crest_east_m is None


@pytest.mark.parametrize("field_m", [-4, 0, 37])
def test_a_level_field_inside_a_ring_dike_is_no_lake(field_m):
    def polder(x, y):
        away_m = np.maximum(abs(x), abs(y))
        return field_m + np.select([away_m < 400, away_m < 410], [0, 4], 0.3 + 1e-4 * x)

    assert not terrain_of(polder, 10, 30).open_water.any()
