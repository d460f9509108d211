import geopandas as gpd
import numpy as np
import pytest
import shapely

from gisplan.errors import InputError
from gisplan.sources.ground.buildings import read_buildings
from tests.towns import build_from, lon_lat, rectangle, write_town

BOX = (2.9, 46.9, 3.1, 47.1)


def houses(path, crs=2154, **columns):
    count = len(next(iter(columns.values())))
    corners = ([lon_lat(*xy) for xy in rectangle(20 * n, 0, 12, 12)] for n in range(count))
    shapes = list(map(shapely.Polygon, corners))
    gpd.GeoDataFrame(columns, geometry=shapes, crs=4326).to_crs(crs).to_file(path)
    return path


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({"NB_ETAGES": [1, 4, 0]}, ""),
        ({"Hauteur": [4.2, 12.5, -9999]}, ""),
        ({"height_ft": [13, 41, None]}, ""),
        ({"floors": [None, 4, None], "height": [3, 30, 0], "floor_area": [90, 90, 90]}, ""),
        ({"n": ["1", "4", ""], "height": [30, 30, 30]}, "::floors=n"),
    ],
)
def test_floors_come_from_a_count_or_a_height(tmp_path, columns, settings):
    found, _ = read_buildings(f"{houses(tmp_path / 'b.gpkg', **columns)}{settings}", BOX)
    np.testing.assert_array_equal(found["levels"], [1, 4, np.nan])
    assert found["area_m2"].to_numpy() == pytest.approx(144, rel=0.02)


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"height_max": [9], "height_mean": [5]}, "Which column is the height"),
        ({"floors": [9999]}, "too many floors"),
        ({"height": [212.0] * 30}, "not above the sea"),
    ],
)
def test_doubtful_heights_are_asked_about(tmp_path, columns, said):
    with pytest.raises(InputError, match=said):
        read_buildings(houses(tmp_path / "b.gpkg", **columns), BOX)


def test_given_buildings_replace_their_twins_and_decide_who_has_an_upper_floor(tmp_path):
    mapped = [
        ({"building": "yes", "building:levels": 9}, rectangle(1, 1, 12, 12)),
        ({"building": "yes", "building:levels": 2}, rectangle(41, 1, 12, 12)),
        ({"building": "yes", "building:levels": 5}, rectangle(0, -50, 12, 12)),
    ]
    files = write_town(tmp_path, rings=1, ways=mapped)
    town = build_from(files, buildings=houses(tmp_path / "b.shp", 3857, floors=[1, 3, None]))
    homes = town.homes[town.homes["floors_mapped"]].sort_values("floors")
    assert homes["floors"].tolist() == [1, 2, 3, 5]
    assert homes["must_leave_share"].tolist() == [1, 0.04, 0.04, 0.04]
