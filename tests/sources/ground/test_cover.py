import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from rasterio.transform import from_bounds

from gisplan.errors import InputError
from gisplan.language.catalogue import catalogue
from gisplan.rules.ruleset import Rules
from gisplan.sources.geometry.crs import project_bounds
from gisplan.sources.ground.cover import COVERS, read_land_cover
from gisplan.water.setup.runoff import by_hex, catchment_runoff_mm, patch_surface
from tests.towns import build_from, lon_lat, write_town

BOX = (2.98, 46.98, 3.02, 47.02)


def halves(path, west, east, crs="EPSG:2154", box=BOX):
    grid = from_bounds(*project_bounds(box, "EPSG:4326", crs), 100, 100)
    with rasterio.open(path, "w", "GTiff", 100, 100, 1, crs, grid, "float32") as raster:
        raster.write(np.tile(np.repeat([west, east], 50), (100, 1)), 1)
    return path


def sides(cover):
    middle = cover.values[len(cover.values) // 2]
    names = {code: name for name, code in COVERS.items()}
    return names[middle[len(middle) // 4]], names[middle[-len(middle) // 4]]


@pytest.mark.parametrize(
    ("codes", "settings", "crs"),
    [
        ((10, 50), "", "EPSG:4326"),
        ((311, 112), "", "EPSG:3035"),
        ((42, 23), "", "EPSG:3857"),
        ((2, 7), "::legend=esri", "EPSG:32631"),
        ((1, 2), "::classes=1:forest,2:built", "EPSG:2154"),
    ],
)
def test_a_raster_is_read_in_any_legend_and_crs(tmp_path, codes, settings, crs):
    path = halves(tmp_path / "cover.tif", *codes, crs)
    assert sides(read_land_cover(f"{path}{settings}", BOX)) == ("trees", "built")


@pytest.mark.parametrize(("codes", "said"), [((1, 2), "::classes=1:"), ((0.5, 3), "not classes")])
def test_codes_of_unknown_meaning_are_not_guessed(tmp_path, codes, said):
    with pytest.raises(InputError, match=said):
        read_land_cover(halves(tmp_path / "cover.tif", *codes), BOX)


@pytest.mark.parametrize("labels", [("Forêt", "Tissu urbain"), (312, 111)])
def test_the_smaller_polygon_lies_on_top(tmp_path, labels):
    shapes = [shapely.box(3, 46.98, 3.02, 47.02), shapely.box(*BOX)]
    frame = gpd.GeoDataFrame({"id": [1, 2], "occ": labels[::-1]}, geometry=shapes, crs=4326)
    frame.to_crs(2154).to_file(tmp_path / "cover.gpkg")
    assert sides(read_land_cover(tmp_path / "cover.gpkg", BOX)) == ("trees", "built")


def test_cover_sets_runoff_and_roughness_in_the_town_and_its_catchment(tmp_path):
    files = write_town(tmp_path, rings=1, fabric="old_town", terrain="valley")
    (west, south), (east, north) = lon_lat(-4000, -4000), lon_lat(4000, 4000)
    cover = halves(tmp_path / "cover.tif", 50, 10, box=(west, south, east, north))
    town, rules = build_from(files, land_cover=cover), Rules()
    surface, cells, hexes = patch_surface(town, rules)
    shed_mm = surface.runoff_mm(np.full((1, len(hexes)), 50.0), 60)
    row = cells[len(cells) // 2]
    assert shed_mm[0, row[[5, -5]]] == pytest.approx([50 * 0.88 * 0.9, 50 * 0.08])
    assert surface.manning_n[row[[5, -5]]] == pytest.approx([0.06, 0.12])
    assert by_hex(shed_mm, cells, hexes)[0, town.hexes["lon"].argmax()] < 10
    upstream = gpd.GeoDataFrame({"trees_share": [1, 0, 0.5], "built_share": [0, 1, 0]})
    upstream_mm = catchment_runoff_mm(np.array([[50.0]]), 60, upstream, rules)
    assert upstream_mm[0] == pytest.approx([4, 35.2, (4 + 10.5) / 2])


def test_a_raster_that_ends_inside_the_area_says_how_much_it_covers(tmp_path):
    west, south, east, north = BOX
    halves(tmp_path / "cover.tif", 10, 50, "EPSG:4326")
    (line,) = read_land_cover(
        tmp_path / "cover.tif", (west, south, 3 * east - 2 * west, north)
    ).notes
    assert "it covers 33%" in catalogue("en")(line)
