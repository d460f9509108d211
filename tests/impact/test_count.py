"""The one count, on a town of lanes that all lead to one spine, with water drawn by hand."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from affine import Affine
from pyproj import Transformer

from gisplan.district.resolve import resolve
from gisplan.impact.count import count
from gisplan.impact.presence import Hour
from gisplan.impact.town import Town
from gisplan.rules.ruleset import Rules
from gisplan.sources.typed.rulesets import read_rules
from gisplan.water.depths.readings import Readings, place_probes
from gisplan.water.depths.series import DepthSeries
from tests.towns import CRS, build_from, lon_lat, shared_town, with_no_road_out, write_town

LANE_YS = range(-400, 401, 200)
HOMES = np.array([(x, y + 12) for y in LANE_YS for x in range(-385, 600, 50)] + [(300, 700)])
X, Y = HOMES.T
NIGHT = Hour(3 * 60)
# The flood map's cells, whose first is 1,310 m west and north of the centre.
CELL_X, CELL_Y = np.meshgrid(np.arange(-1305, 1310, 10), np.arange(1305, -1310, -10))


@cache
def comb(resolution=9, each=10, way_out=False):
    """The spine runs along x = -400, with the shelter at its south end. Lanes end at x = 600."""
    spine = [(-400, y) for y in (-600, *LANE_YS)] + [(-400, 4000)] * way_out
    lanes = [[(-400, y), (600, y)] for y in LANE_YS]
    ways = [({"highway": "residential"}, points) for points in (spine, *lanes)]
    with TemporaryDirectory() as folder:
        sites = [("shelter", "Hall", 5000, -400, -590)]
        options = {"grid": False, "ways": ways, "sites": sites}
        files = write_town(Path(folder), rings=2, **options)
        table = pd.DataFrame([lon_lat(*home) for home in HOMES], columns=["lon", "lat"])
        table.assign(population=each).to_csv(files["population"], index=False)
        box = ",".join(map(str, (*lon_lat(-450, -650), *lon_lat(650, 750))))
        district = build_from(files, bbox=box, resolution=resolution)
    district.hexes["must_leave_share"] = 0.25
    return Town(resolve(district, Rules()), read_rules("planning"), NIGHT)


@cache
def probes_of(town):
    east, north = Transformer.from_crs(4326, CRS, always_xy=True).transform(*lon_lat(-1310, 1310))
    return place_probes(town.district, Affine(10, 0, east, 0, -10, north), CRS, CELL_X.shape)


def flood(town, *maps_m, step_min=60, **options):
    """Dry at first, then each map in turn."""
    probes = probes_of(town)
    depth_m = np.array([probes.read(np.float32(each + 0 * CELL_X)) for each in (0, *maps_m)])
    depth_m[0, np.isnan(depth_m[1])] = np.nan
    levels = DepthSeries.compact(np.arange(len(depth_m), dtype=float) * step_min, depth_m)
    return Readings(probes, levels, **options)


def patch(west, south, east, north, depth_m=1.0):
    inside = (west < CELL_X) & (east > CELL_X) & (south < CELL_Y) & (north > CELL_Y)
    return np.where(inside, depth_m, 0)


def totals(town, readings):
    return {name: people.sum() for name, people in count(town, readings).people(town).items()}


def random_water(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform((-450, -450), (600, 700), (6, 2))
    ponds = [patch(*at, *(at + rng.uniform(40, 250, 2)), rng.uniform(0.1, 2)) for at in corners]
    return [sum(ponds[:3]), sum(ponds), sum(ponds[3:])]


def test_only_the_homes_in_the_water_are_in_it_and_only_those_behind_it_are_cut_off():
    impact = count(comb(), flood(comb(), patch(100, -50, 200, 50)))
    assert (impact.flooded == ((Y == 12) & (X > 100) & (X < 200))).all()
    assert (impact.cut_off == ((Y == 12) & (X > 200))).all()


def test_a_dry_home_is_cut_off_by_water_on_its_walk_to_the_street():
    impact = count(comb(), flood(comb(), patch(200, 500, 400, 550)))
    assert (impact.cut_off == (Y == 700)).all()


def test_a_dry_town_whose_shelter_floods_is_not_trapped():
    water = patch(-500, -700, -300, -500) + patch(100, -50, 150, 5)
    impact = count(comb(), flood(comb(), water))
    assert impact.site_flooded[0]
    assert (impact.cut_off == ((Y == 12) & (X > 100))).all()


def test_a_road_out_of_the_district_is_safety_too():
    water = patch(-450, 50, -350, 150)
    assert (count(comb(), flood(comb(), water)).cut_off == (Y > 200)).all()
    town = comb(way_out=True)
    assert not count(town, flood(town, water)).reached.any()


def test_unknown_depth_at_a_home_or_on_its_only_way_is_neither_dry_nor_wet():
    impact = count(comb(), flood(comb(), patch(-460, 220, 700, 900, np.nan)))
    assert (impact.unknown == (Y > 400)).all()
    assert not impact.reached.any()


@pytest.mark.parametrize(
    ("depths_m", "options", "share"),
    [
        ([0.6, 0.4, 0], {}, 0.25),
        ([2.1, 0], {}, 1),
        ([0.6] * 11 + [0], {}, 0.25),
        ([0.6] * 13 + [0], {}, 1),
        ([0.6], {"lasts": True}, 1),
    ],
)
def test_upstairs_is_a_refuge_only_up_to_a_depth_and_a_duration(depths_m, options, share):
    readings = flood(comb(), *(patch(500, -50, 700, 50, m) for m in depths_m), **options)
    assert totals(comb(), readings)["must_leave"] == pytest.approx(20 * share)
    in_a_game = replace(comb(), rules=Rules())
    assert totals(in_a_game, readings)["must_leave"] == pytest.approx(20 * 0.25)


def test_those_cut_off_for_too_long_must_all_leave():
    found = totals(comb(), flood(comb(), *[patch(470, -10, 500, 5)] * 2, 0, step_min=400))
    assert found == pytest.approx({"flooded": 0, "cut_off": 20, "must_leave": 20, "unknown": 0})


@pytest.mark.parametrize("seed", range(6))
def test_more_water_never_lowers_a_count_while_the_shelter_stays_dry(seed):
    maps_m = random_water(seed)
    less, more = (totals(comb(), flood(comb(), *(m * k for m in maps_m))) for k in (0.6, 1.4))
    assert less["flooded"] <= more["flooded"]
    assert less["flooded"] + less["cut_off"] <= more["flooded"] + more["cut_off"]
    assert less["must_leave"] <= more["must_leave"] > 0


@pytest.mark.parametrize("seed", range(6))
def test_the_size_of_the_hexes_moves_no_count_and_twice_the_people_doubles_them(seed):
    maps_m = random_water(seed)
    usual = totals(comb(), flood(comb(), *maps_m))
    for town, times in ((comb(8), 1), (comb(10, each=20), 2)):
        expected = {name: people * times for name, people in usual.items()}
        assert totals(town, flood(town, *maps_m)) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("hour", [Hour(8 * 60), Hour(14 * 60), Hour(18 * 60, "sun")])
def test_everyone_is_somewhere_at_any_hour(hour):
    town = replace(comb(), hour=hour)
    assert town.people.sum() == pytest.approx(10 * len(HOMES))
    crowded = replace(town, hour=replace(hour, gathering=True))
    assert crowded.no_upper_floor.sum() - town.no_upper_floor.sum() == pytest.approx(6000)


@pytest.mark.parametrize("seed", range(3))
def test_cut_off_under_random_water_agrees_with_networkx(seed):
    district, rng = resolve(shared_town(), Rules()), np.random.default_rng(seed)
    streets, doors = district.streets, district.sites.query("kind == 'shelter'")["street"]
    depth_m = rng.uniform(0, 0.45, len(streets)) * rng.uniform(0.6, 1, (5, len(streets)))
    depth_m[:, doors] = 0
    district = with_no_road_out(district)

    def joined(is_open):
        graph = nx.Graph(zip(streets["u"][is_open], streets["v"][is_open], strict=True))
        graph.add_edges_from((streets["u"][door], "safe") for door in doors)
        return is_open & streets["u"].isin(nx.node_connected_component(graph, "safe")).to_numpy()

    lost = ~np.all([joined(row < 0.3) for row in depth_m], axis=0) & (depth_m < 0.3).all(axis=0)
    impact = count(Town(district, Rules()), Readings.by_street(district, np.arange(5.0), depth_m))
    assert impact.cut_off.any()
    assert (impact.cut_off == lost[district.homes["street"]]).all()
