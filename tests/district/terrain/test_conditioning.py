import numpy as np
import pytest
import shapely
from affine import Affine
from geopandas import GeoSeries

from gisplan.district.terrain.conditioning import make_terrain, with_error
from gisplan.errors import InputError
from gisplan.sources.grids.rasters import Raster

WEST, NORTH, CRS = 500_000, 5_200_000, "EPSG:32631"


def in_degrees(shape, cell_m):
    """A shape given in columns and rows."""
    placed = shapely.transform(shape, lambda xy: xy * [cell_m, -cell_m] + [WEST, NORTH])
    return GeoSeries([placed], crs=CRS).to_crs(4326)


def condition(height_m, source_m, cell_m=None, **shapes):
    transform = Affine(source_m, 0, WEST, 0, -source_m, NORTH)
    dem = Raster(height_m.astype(np.float32), transform, CRS, source_m)
    area = in_degrees(shapely.box(20, 20, 60, 60), source_m)[0]
    layers = {name: in_degrees(shape, source_m) for name, shape in shapes.items()}
    terrain, notes = make_terrain(dem, area, cell_m=cell_m, **layers)
    return terrain, {note.key for note in notes}


def dammed_valley(dam_m):
    rows, columns = np.indices((80, 80))
    return 10 + 0.05 * columns + 0.2 * np.abs(rows - 40) + dam_m * (np.abs(columns - 30) < 3)


@pytest.mark.parametrize(("dam_m", "drains"), [(1.5, True), (6, False)])
def test_a_coarse_dem_is_breached_by_two_metres_at_most(dam_m, drains):
    terrain, _ = condition(dammed_valley(dam_m), 30)
    assert (terrain.bed_m[:, 30].min() <= terrain.bed_m[40, 36]) == drains
    assert np.nanmax(terrain.ground_m - terrain.bed_m) <= 2.001


def test_a_fine_dem_is_left_as_it_is():
    terrain, _ = condition(dammed_valley(1.5), 2)
    assert np.array_equal(terrain.bed_m, terrain.raw_m, equal_nan=True)


def test_a_culvert_passes_under_a_road_that_keeps_its_height():
    stream = shapely.LineString([(80, 40.5), (0, 40.5)])
    terrain, _ = condition(dammed_valley(6), 2, waterways=stream)
    assert terrain.bed_m[40, 30] <= terrain.bed_m[40, 36]
    assert terrain.ground_m[40, 30] > 16


@pytest.mark.parametrize(("source_m", "raised_m"), [(2, 3), (30, 0)])
def test_buildings_are_obstacles_only_on_a_fine_dem(source_m, raised_m):
    terrain, _ = condition(dammed_valley(0), source_m, buildings=shapely.box(45, 25, 50, 30))
    assert np.nanmax(terrain.bed_m - terrain.ground_m) == pytest.approx(raised_m)


def test_a_level_flat_is_a_lake_unless_streets_cross_it():
    height_m = np.maximum(np.indices((80, 80))[1] - 30, 0)
    assert condition(height_m, 30)[0].open_water[:, :30].all()
    streets = shapely.MultiLineString([[(0, y), (30, y)] for y in np.arange(0.5, 80, 5)])
    assert not condition(height_m, 30, streets=streets)[0].open_water.any()


def test_a_small_void_stays_unknown_but_swallows_no_water():
    height_m = dammed_valley(0)
    height_m[39:41, 50:52] = np.nan
    terrain, _ = condition(height_m, 30)
    assert np.isnan(terrain.ground_m[40, 50])
    assert np.isfinite(terrain.bed_m[40, 50])


@pytest.mark.parametrize("cell_m", [0, 0.3, float("nan")])
def test_an_impossible_cell_size_is_refused(cell_m):
    with pytest.raises(InputError, match="--cell-size"):
        condition(dammed_valley(0), 30, cell_m)


def test_added_error_is_seeded_and_of_the_size_asked():
    terrain, _ = condition(dammed_valley(0), 30)
    first, again = (with_error(terrain, np.random.default_rng(1), 1.0, 90) for _ in range(2))
    assert np.array_equal(first.bed_m, again.bed_m, equal_nan=True)
    assert np.nanstd(first.ground_m - terrain.ground_m) == pytest.approx(1, rel=0.1)
    assert np.nanmax(first.ground_m - first.bed_m) > 0.5


def test_an_upland_dem_padded_with_zeros_is_not_a_pit():
    height_m = 500 + dammed_valley(0)
    height_m[:, :30] = 0
    with pytest.raises(InputError, match="::nodata=0"):
        condition(height_m, 30, streets=shapely.LineString([(10, 40), (70, 40)]))
