import numpy as np
import pytest
import shapely

from gisplan.district.resolve import resolve
from gisplan.district.works import check_drawn, with_basins
from gisplan.errors import InputError
from gisplan.impact.count import count
from gisplan.impact.town import Town
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work
from gisplan.water.depths.readings import Readings
from tests.towns import MAIN_X, lon_lat, rectangle, shared_town

WEST = rectangle(-2000, -2000, 2000, 4000)


def drawn(kind, points, **figures):
    shape = shapely.Point if len(points) == 1 else shapely.LineString
    shape = shapely.Polygon if kind in ("basin", "raised_homes") else shape
    return Work(kind=kind, place="Ours", shape=shape([lon_lat(*p) for p in points]).wkt, **figures)


def town_with(*works):
    return Town(resolve(shared_town(rings=2), Rules(), works), Rules(), works=works)


@pytest.mark.parametrize(("width_m", "height_m"), [(10, 20), (100, 70)])
def test_a_basin_holds_its_area_times_its_depth_whatever_the_cells(width_m, height_m):
    town = shared_town(rings=2)
    basin = drawn("basin", rectangle(7, 11, width_m, height_m), depth_m=2)
    before, after = town.terrain, with_basins(town, (basin,)).terrain
    dug = after.bed_m < before.bed_m
    held_m3 = (before.bed_m[dug].min() - after.bed_m[dug]).sum() * before.cell_m**2
    assert held_m3 == pytest.approx(2 * width_m * height_m, rel=0.01)


def test_raised_homes_meet_less_water_and_the_others_as_much():
    town = town_with(drawn("raised_homes", WEST, height_m=0.8))
    street_m = np.outer([0, 1.0], np.ones(len(town.district.streets)))
    impact = count(town, Readings.by_street(town.district, np.array([0.0, 60]), street_m))
    west = town.district.homes.geometry.x.to_numpy() < lon_lat(-20, 0)[0]
    east = town.district.homes.geometry.x.to_numpy() > lon_lat(20, 0)[0]
    assert impact.peak_m[west] == pytest.approx(0.2)
    assert (impact.flooded[west].any(), impact.flooded[east].all()) == (False, True)


def test_a_raised_road_lifts_the_street_that_it_follows_and_none_that_it_crosses():
    town = town_with(drawn("raised_road", [(MAIN_X + 8, -320), (MAIN_X - 8, 280)], height_m=1))
    streets = town.district.streets
    lifted = town.ground_limit_m(0.3) > 1.29
    assert streets["length_m"][lifted & (streets["name"] == "Main Avenue")].sum() == pytest.approx(
        600, abs=10
    )
    assert not (lifted & (streets["name"] != "Main Avenue") & (streets["length_m"] > 40)).any()
    assert town.street_depth_m(np.full(len(streets), 1.25))[lifted] == pytest.approx(0.25)


def test_a_drawn_shelter_has_its_name_its_places_and_a_door():
    town = town_with(drawn("shelter", [(170, 50)], capacity=77))
    site = town.district.sites.iloc[town.shelters[-1]]
    assert (site["name"], site["capacity"], site["source"]) == ("Ours", 77, "works")


def test_resolving_twice_adds_a_wall_once():
    works = (drawn("wall", [(0, 0), (0, 300)], height_m=1),)
    assert resolve(town_with(*works).district, Rules(), works).defences["name"].tolist() == ["Ours"]


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (drawn("wall", [(9000, 0), (9000, 300)], height_m=1), "lies off the district"),
        (Work(kind="pump", place="Ours", shape="POINT (-170 80)", flow_m3_s=1), "lies off"),
        (Work(kind="pump", place="Ours", shape="here", flow_m3_s=1), "not drawn as a point"),
        (drawn("wall", [(0, 0)], height_m=1), "not drawn as a line"),
        (drawn("wall", [(0, 0), (0, 300)], crest_m=2), "ground under it is 50.* height_m"),
        (drawn("shelter", [(1100, 1100)], capacity=5), "in no hex"),
        (drawn("raised_road", [(90, 90), (110, 110)], height_m=1), "follows no street"),
        (drawn("raised_homes", rectangle(95, 95, 5, 5), height_m=1), "no home"),
    ],
)
def test_a_work_that_could_do_nothing_where_it_is_drawn_is_refused(work, cause):
    with pytest.raises(InputError, match=f"'Ours' .*{cause}"):
        check_drawn(shared_town(rings=2), (work,))
