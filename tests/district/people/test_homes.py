import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine

from gisplan.district.resolve import resolve, without_route
from gisplan.rules.ruleset import Rules
from tests.towns import build_from, lon_lat, make_town, rectangle, shared_town, write_town

LANES = [
    ({"highway": "residential", "name": name}, [(-700, y), (0, y), (700, y)])
    for name, y in (("South Lane", -300), ("North Lane", 160))
]
HALL = (("shelter", "Hall", 500, 0, -300),)


def counted_at(folder, *points, **options):
    """A town with only two lanes, and 10 people at each of those points."""
    files = write_town(folder, rings=2, grid=False, ways=LANES, sites=HALL, **options)
    rows = [(*lon_lat(*point), 10) for point in points]
    pd.DataFrame(rows, columns=["lon", "lat", "population"]).to_csv(
        files["population"], index=False
    )
    return files


def box(size_m):
    return ",".join(map(str, (*lon_lat(-size_m, -size_m), *lon_lat(size_m, size_m))))


def test_homes_add_up_to_their_hexes_and_none_is_on_a_bridge():
    town = shared_town(barrier="river")
    for column in ("population", "jobs", "school_places"):
        by_hex = town.homes.groupby("hex")[column].sum().to_numpy()
        assert by_hex == pytest.approx(town.hexes[column].to_numpy(), abs=1)
    assert town.hexes["population"].tolist() == [500] * 37
    assert set(town.streets["structure"][town.homes["street"]]) == {"road"}


def test_a_zone_shares_its_people_among_its_buildings_by_floor_area():
    flats = {"building": "apartments", "building:levels": 9}
    house = {"building": "house", "building:levels": 1}
    ways = [(flats, rectangle(-30, 50, 30, 20)), (house, rectangle(-30, -50, 30, 20))]
    built = make_town(rings=1, ways=ways).homes.query("floor_m2 > 0").sort_values("floors")
    assert built["population"].tolist() == pytest.approx([50, 450], rel=1e-3)
    assert built["must_leave_share"].tolist() == [1, 0.04]


def test_one_mapped_hut_does_not_hold_a_whole_zone():
    homes = make_town(rings=1, ways=[({"building": "house"}, rectangle(0, 0, 10, 10))]).homes
    assert homes.query("floor_m2 > 0")["population"].item() == pytest.approx(2, rel=0.01)
    assert homes["population"].sum() == pytest.approx(7 * 500)


def test_points_stay_put_and_walk_to_a_street_but_not_across_water_or_too_far(tmp_path):
    points = [(200, -450), (200, 60), (200, -1500)]
    files = counted_at(tmp_path, *points, barrier="river", crossing=False, dem_cell_m=10)
    town = resolve(build_from(files, bbox=box(1600)), Rules())
    homes = town.homes.query("population > 0")
    given = shapely.points([lon_lat(*point) for point in points])
    assert shapely.distance(homes.geometry.to_numpy(), given).max() < 1e-9
    streets = np.append(town.streets["name"], "")[homes["street"]]
    assert streets.tolist() == ["South Lane", "South Lane", ""]
    assert homes["walk_m"].tolist() == pytest.approx([150, 360, 0], abs=2)
    assert without_route(town)["population"].tolist() == [10]


@pytest.mark.parametrize("resolution", [8, 10])
def test_the_area_and_not_the_hexes_decides_who_is_in_the_district(tmp_path, resolution):
    files = counted_at(tmp_path, (0, 0), (380, 0), (430, 0))
    town = build_from(files, bbox=box(400), resolution=resolution)
    assert (town.hexes["population"].sum(), town.source_population) == (20, 30)


def test_people_in_a_hole_of_the_raster_are_guessed_at_and_kept_apart(tmp_path):
    files = write_town(tmp_path, rings=1)
    west, north = lon_lat(-900, 900)
    values = np.full((18, 24), 20, np.float32)
    values[:, 12:] = -1
    grid = {"crs": 4326, "transform": Affine(0.001, 0, west, 0, -0.001, north), "nodata": -1}
    with rasterio.open(tmp_path / "p.tif", "w", None, 24, 18, 1, dtype="float32", **grid) as file:
        file.write(values, 1)
    homes = build_from(files, population=tmp_path / "p.tif", bbox=box(500)).homes
    east = homes.geometry.x > west + 0.012
    assert homes["population"][east].sum() == homes["uncounted"][~east].sum() == 0
    assert homes["uncounted"].sum() == pytest.approx(homes["population"].sum(), rel=0.35)


def test_a_zone_that_is_all_water_puts_its_people_on_the_shore(tmp_path):
    files = write_town(tmp_path, rings=1, barrier="river", dem_cell_m=10)
    zone = shapely.box(*lon_lat(200, 95), *lon_lat(220, 105))
    pd.DataFrame({"wkt": [zone.wkt], "population": 40}).to_csv(files["population"], index=False)
    town = build_from(files, bbox=box(400))
    homes = town.homes.query("population > 0")
    assert homes["population"].sum() == 40
    assert not town.terrain.on_open_water(homes.geometry.x, homes.geometry.y).any()
