import numpy as np
import pytest

from gisplan.district.resolve import resolve
from gisplan.district.terrain.ground import read_at, relief_m
from gisplan.errors import InputError
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work
from tests.towns import (
    BARRIER_Y,
    build_from,
    hex_at,
    lon_lat,
    make_town,
    rectangle,
    shared_town,
    write_town,
)

RULES = Rules()
SOUTH_HALL = (("shelter", "South Hall", 300, 0, -500),)


def of_kind(district, kind):
    return district.sites[district.sites["kind"] == kind]


def note(district, key):
    [found] = [note for note in district.assumptions if note.key == f"district.{key}"]
    return dict(found.values)


def egg_box(x, y):
    return 50 + 3 * np.sin(x / 110) * np.sin(y / 110)


def test_assumed_sites_scale_with_the_population_and_are_marked():
    town = shared_town(people=5905, terrain=egg_box)
    counts = town.sites["kind"].value_counts().to_dict()
    assert counts == {"shelter": 9, "station": 6, "police": 1, "depot": 1}
    assert town.sites["assumed"].all()
    assert note(town, "shelter_assumed") == {"count": 9}


def test_assumed_shelters_stand_on_rises_and_stations_in_hollows():
    town = shared_town(people=5905, terrain=egg_box)
    relief = read_at(town.terrain, relief_m(town.terrain), town.sites.geometry.to_numpy())
    assert (relief[town.sites["kind"] == "shelter"] > 0.5).all()
    assert (relief[town.sites["kind"] == "station"] < -0.5).all()


def test_an_assumed_shelter_keeps_off_the_floor_of_a_wide_bowl():
    town = shared_town(terrain="bowl")
    assert town.hexes["elevation_m"][of_kind(town, "shelter")["hex"]].item() > 55


def test_given_sites_are_kept_as_they_are_and_those_outside_are_reported():
    town = make_town(sites=[*SOUTH_HALL, ("shelter", "Far Hall", 10, 3000, 0)])
    [hall] = of_kind(town, "shelter").itertuples()
    assert (hall.name, hall.capacity, hall.assumed) == ("South Hall", 300, False)
    assert hall.hex == hex_at(town, 0, -500)
    assert town.streets["name"][hall.street] == "Main Avenue"
    assert of_kind(town, "police")["assumed"].all()
    assert note(town, "sites_outside")["names"] == "Far Hall"


def test_an_osm_hall_is_a_candidate_with_places_from_its_floor_and_a_bus_shelter_is_not():
    tags = {"building": "yes", "building:levels": 2, "amenity": "community_centre", "name": "Hall"}
    stop = {"building": "yes", "amenity": "shelter"}, rectangle(200, 200, 40, 40)
    town = resolve(make_town(ways=[(tags, rectangle(-50, -50, 35, 20)), stop]), RULES)
    [hall] = of_kind(town, "shelter").itertuples()
    assert (hall.name, hall.source, hall.assumed) == ("Hall", "osm", True)
    assert hall.capacity == pytest.approx(35 * 20 * 2 * 0.5 / 3.5, abs=1)


@pytest.mark.parametrize(("setting", "schools"), [("", ["Ours"]), ("::add=school", ["Ours", "B"])])
def test_a_list_replaces_the_maps_sites_and_says_so_or_adds_to_them(tmp_path, setting, schools):
    mapped = [
        ({"amenity": "school", "name": name}, rectangle(x, 0, 30, 30))
        for name, x in (("A", 0), ("B", 400))
    ]
    files = write_town(tmp_path, rings=2, ways=mapped, sites=[("school", "Ours", 200, 20, 20)])
    town = build_from(files | {"sites": f"{files['sites']}{setting}"})
    assert of_kind(town, "school")["name"].tolist() == schools
    said = [n.values["count"] for n in town.assumptions if n.key == "district.sites_replaced"]
    assert said == ([] if setting else [2])


def test_one_stray_hall_is_not_a_whole_citys_shelters():
    hall = {"building": "yes", "amenity": "townhall"}, rectangle(-50, -50, 35, 20)
    town = make_town(people=5905, ways=[hall])
    assert of_kind(town, "shelter")["source"].value_counts().to_dict() == {"assumed": 8, "osm": 1}


def test_hexes_with_no_way_to_a_shelter_are_reported_until_a_work_gives_them_one():
    town = shared_town(barrier="river", crossing=False, sites=SOUTH_HALL)
    cut_off = (~town.hexes["active"]).sum()
    assert 10 < cut_off < 20
    before = resolve(town, RULES)
    north_bank = town.homes.geometry.y > lon_lat(0, BARRIER_Y)[1]
    people = town.homes["population"][north_bank].sum()
    assert note(before, "without_route") == {"count": round(people)}
    north = hex_at(town, 0, 600)
    after = resolve(before, RULES, (Work(kind="shelter", place=town.hexes["label"][north]),))
    assert after.hexes["active"].all()
    assert "district.without_route" not in [assumption.key for assumption in after.assumptions]
    new = after.sites.iloc[-1]
    assert (new["capacity"], new["hex"], town.streets["hex"][new["street"]]) == (2600, north, north)


def test_resolving_follows_the_rules_changes_nothing_stored_and_can_be_repeated():
    town = shared_town()
    rules = RULES.model_copy(update={"sites": RULES.sites.model_copy(update={"shelter_places": 7})})
    resolved = resolve(town, rules)
    assert of_kind(resolved, "shelter")["capacity"].tolist() == [7]
    assert set(resolved.hexes["must_leave_share"]) == {0.35}
    assert of_kind(town, "shelter")["capacity"].isna().all()
    assert resolve(resolved, rules).assumptions == resolved.assumptions


@pytest.mark.parametrize("kind", ["shelter", "station", "underpass", "drains", "sirens"])
def test_a_work_in_no_known_place_is_refused(kind):
    with pytest.raises(InputError, match="Nowhere"):
        resolve(shared_town(), RULES, (Work(kind=kind, place="Nowhere"),))


def test_raising_an_underpass_where_there_is_none_is_refused():
    town = shared_town()
    with pytest.raises(InputError, match="which has none"):
        resolve(town, Rules(), (Work(kind="underpass", place=town.hexes["label"][0]),))
