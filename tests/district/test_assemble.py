"""Fabric, people and quarters, as read from what is mapped and what is given."""

import h3
import numpy as np
import pytest
import shapely
from geopandas import GeoDataFrame

from gisplan.district.hexes.grid import HexGrid
from gisplan.district.hexes.quarters import quarters_from_polygons
from gisplan.errors import InputError
from gisplan.rules.ruleset import Rules
from tests.towns import (
    build_from,
    hex_at,
    lon_lat,
    make_town,
    rectangle,
    shared_town,
    write_town,
)

LAND = Rules().land


def houses(side, pitch, reach=100, **tags):
    corners = range(-reach, reach - side + 1, pitch)
    tags = {"building": "yes"} | {key.replace("_", ":"): value for key, value in tags.items()}
    return [(tags, rectangle(x + 0.5, y + 0.5, side, side)) for x in corners for y in corners]


def keys(district):
    return {note.key.removeprefix("district.") for note in district.assumptions}


def centre_hex(town):
    return town.hexes.loc[hex_at(town, 0, 0)]


@pytest.mark.parametrize(
    ("ways", "fabric", "must_leave"),
    [
        (houses(25, 60, building_levels=15), "towers", 0.04),
        (houses(25, 50, building_levels=5), "slab_blocks", 0.04),
        (houses(10, 25, building_levels=1), "low_rise", 1.0),
        (houses(11, 12), "urban_village", np.nan),
        (houses(14, 15, building_levels=3), "old_town", 0.04),
        (houses(45, 60, building="warehouse"), "industrial", np.nan),
        (houses(45, 60, building="retail"), "commercial", np.nan),
    ],
)
def test_fabric_and_upper_floors_follow_the_buildings(ways, fabric, must_leave):
    found = centre_hex(make_town(rings=1, ways=ways, people=300))
    assert (found["fabric"], found["fabric_source"]) == (fabric, "osm")
    assert found["must_leave_share"] == pytest.approx(must_leave, nan_ok=True)


def test_a_few_mapped_buildings_do_not_speak_for_a_crowded_hex():
    found = centre_hex(make_town(rings=1, ways=houses(45, 100, building="retail"), people=3000))
    assert (found["fabric"], found["fabric_source"]) == ("slab_blocks", "density")


def test_a_mapped_park_with_residents_is_no_park_since_nobody_must_leave_a_park():
    park = [({"leisure": "park"}, rectangle(-700, -700, 1400, 1400))]
    town = make_town(rings=1, ways=park, people=lambda x, y: 200 * (np.hypot(x, y) < 50))
    assert town.hexes["fabric"].value_counts().to_dict() == {"park": 6, "low_rise": 1}


def test_a_given_fabric_wins_however_it_is_spelt_and_an_unknown_one_is_refused():
    town = make_town(rings=1, fabric="Old Town", ways=houses(10, 25, building_levels=1))
    assert set(town.hexes["fabric"]) == {"old_town"}
    assert town.hexes["must_leave_share"].isna().all()
    with pytest.raises(InputError, match=r"castles.*old_town"):
        make_town(rings=1, fabric="castles")


def test_with_no_population_residents_come_from_floor_space_and_it_is_said(tmp_path):
    files = write_town(tmp_path, rings=1, ways=houses(20, 40, building_levels=5))
    box = ",".join(map(str, [*lon_lat(-150, -150), *lon_lat(150, 150)]))
    town = build_from(files, population=None, bbox=box)
    expected = 25 * 400 * 5 / LAND.floor_m2_per_resident
    assert town.hexes["population"].sum() == pytest.approx(expected, rel=0.01)
    assert "people_from_buildings" in keys(town)


def test_with_no_buildings_either_the_guess_from_streets_is_said(tmp_path):
    town = build_from(write_town(tmp_path, rings=1), population=None)
    assert town.hexes["population"].sum() == town.source_population > 0
    assert "people_from_streets" in keys(town)


def test_assumed_jobs_and_school_places_go_to_workplaces_and_schools():
    school = [({"amenity": "school"}, rectangle(-60, -60, 10, 10))]
    town = make_town(rings=1, ways=[*houses(45, 50, building="office", building_levels=3), *school])
    totals = town.hexes[["jobs", "school_places"]].sum().tolist()
    assert totals == [1400, 560] == centre_hex(town)[["jobs", "school_places"]].tolist()
    assert {"jobs_from_buildings", "pupils_at_schools"} <= keys(town)


def test_default_quarters_are_resolution_7_parents_named_after_two_streets():
    hexes = shared_town().hexes
    parents = hexes["h3"].map(lambda cell: h3.cell_to_parent(cell, 7))
    assert len(set(zip(parents, hexes["quarter"], strict=True))) == parents.nunique()
    assert hexes["quarter"].nunique() == parents.nunique()
    street = r"(?:(?:Street|Avenue) \d+|Main Avenue)"
    assert hexes["quarter"].str.fullmatch(f"{street} - {street}").all()


def test_given_quarters_take_the_hexes_they_cover_most_and_the_rest_get_their_own(tmp_path):
    boxes = [(-2000, 0, 100, 2000), (100, 0, 2000, 2000)]
    shapes = [shapely.box(*lon_lat(*box[:2]), *lon_lat(*box[2:])) for box in boxes]
    layer = GeoDataFrame({"name": ["São João", "East"]}, geometry=shapes, crs=4326)
    layer.to_file(tmp_path / "quarters.gpkg")
    town = build_from(write_town(tmp_path), quarters=tmp_path / "quarters.gpkg")
    quarter = town.hexes["quarter"]
    assert quarter[[hex_at(town, 0, 0), hex_at(town, 600, 500)]].tolist() == ["São João", "East"]
    assert quarter[hex_at(town, 0, -800)] not in ("São João", "East", "")


def test_a_quarter_takes_no_hex_that_it_barely_touches_and_a_small_one_keeps_its_own():
    town = shared_town()
    grid, middle, east = HexGrid(list(town.hexes["h3"])), hex_at(town, 0, 0), hex_at(town, 700, 0)
    shapes = [grid.polygons[middle].buffer(2e-4), grid.polygons[east].centroid.buffer(2e-4)]
    layer = GeoDataFrame({"name": ["Middle", "Hamlet"]}, geometry=shapes, crs=4326)
    names = quarters_from_polygons(layer, grid, town.homes)
    assert {name: row for row, name in enumerate(names) if name} == {
        "Middle": middle,
        "Hamlet": east,
    }
    assert names.count("") == len(grid) - 2


def test_a_shore_hex_is_in_the_quarter_that_holds_its_people_however_little_ground_that_is():
    town = shared_town()
    grid, homes = HexGrid(list(town.hexes["h3"])), town.homes
    layer = GeoDataFrame(
        {"name": ["Port"]}, geometry=[grid.polygons[hex_at(town, 0, 0)].buffer(6e-4)]
    )
    names = quarters_from_polygons(layer, grid, homes[homes.within(layer.geometry[0])])
    assert names.count("Port") == 7


@pytest.mark.parametrize("resolution", [8, 10])
def test_other_resolutions_keep_everyone_and_link_the_town(resolution):
    town = make_town(rings=2, resolution=resolution)
    hexes = town.hexes
    assert set(hexes["h3"].map(h3.get_resolution)) == {resolution}
    assert hexes["population"].sum() == 19 * 500
    assert hexes["population"][hexes["active"]].sum() >= 0.95 * 19 * 500


def test_hexes_past_the_dem_are_kept_and_flagged(tmp_path):
    files = write_town(tmp_path, terrain=lambda x, y: np.where(y < 600, 50 + 0.01 * x, np.nan))
    town = build_from(files)
    assert town.hexes["terrain_share"][[hex_at(town, 0, 0), hex_at(town, 0, 900)]].tolist() == [
        1,
        0,
    ]
    assert "beyond_the_dem" in keys(town)


def test_a_census_zone_that_reaches_past_the_streets_keeps_its_people_on_them(tmp_path):
    files = write_town(
        tmp_path, grid=False, ways=[({"highway": "residential"}, [(-600, 0), (600, 0)])]
    )
    zone = shapely.Polygon([lon_lat(*corner) for corner in rectangle(-700, -700, 1400, 1400)])
    files["population"].write_text(f'wkt,population\n"{zone.wkt}",900\n')
    hexes = build_from(files, boundary=files["population"]).hexes
    assert hexes["population"].sum() == hexes["population"][hexes["active"]].sum() == 900
