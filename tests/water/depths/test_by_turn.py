from dataclasses import replace

import numpy as np
import pytest
import shapely
from affine import Affine
from geopandas import GeoDataFrame

from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work
from gisplan.water.depths.bottlenecks import link_depths
from gisplan.water.depths.by_turn import read_depths, street_water, water_class
from gisplan.water.depths.readings import Readings, terrain_probes
from gisplan.water.depths.series import DepthSeries
from gisplan.water.depths.streets import locate
from gisplan.water.flood import Flood
from tests.towns import BARRIER_Y, MAIN_X, lon_lat, shared_town

RULES = Rules()


def flood_of(town, ground_m):
    ground_m = np.broadcast_to(np.float32(ground_m), (1, len(town.streets)))
    return Flood(None, None, Readings.by_street(town, np.zeros(1), ground_m), None, None, None)


def street_depths(town, depth_m):
    probes = terrain_probes(town, ~town.terrain.open_water)
    levels = DepthSeries.compact(np.zeros(1), probes.read(depth_m)[None])
    return Readings(probes, levels).streets.at(np.zeros(1))


def test_one_puddle_cuts_no_link():
    town = shared_town()
    puddle = np.arange(len(town.streets)) == town.streets["people"].argmax()
    assert np.nanmax(read_depths(town, flood_of(town, puddle), RULES).link_m) == 0


def test_a_flooded_hex_cuts_its_own_links():
    town = shared_town()
    depths = read_depths(town, flood_of(town, 0.6 * (town.streets["hex"] == 18)), RULES)
    own = ((town.links[["a", "b"]] == 18).any(axis=1) & town.links["walk"]).to_numpy()
    assert depths.link_m[0, own] == pytest.approx(0.6)
    assert np.nanmedian(depths.link_m[0, ~own]) == 0
    # A few homes have their door in the next hex.
    assert depths.hex_m[0] == pytest.approx(0.6 * (town.hexes.index == 18), abs=0.02)


@pytest.mark.parametrize(("flow_m2_s", "walk_m"), [(0.25, 0.2), (0.35, RULES.water.blocking_m)])
def test_fast_shallow_water_closes_links_to_walkers(flow_m2_s, walk_m):
    town = shared_town()
    flood = flood_of(town, 0.2)
    flows = DepthSeries.compact(np.zeros(1), np.full((1, len(town.streets)), flow_m2_s))
    depths = read_depths(town, replace(flood, readings=replace(flood.readings, flows=flows)), RULES)
    assert np.nanmin(depths.link_m) == pytest.approx(walk_m)
    assert np.nanmax(depths.link_drive_m) == np.nanmax(depths.street_m) == pytest.approx(0.2)


def test_an_underpass_deepens_its_link_and_raising_it_gains_one_class():
    town = shared_town(barrier="railway")
    flood, under = flood_of(town, 0.1), town.streets["structure"] == "underpass"
    link = (town.links["structure"] == "underpass").to_numpy()
    assert read_depths(town, flood, RULES).link_m[0, link].max() == pytest.approx(0.35)
    labels = town.hexes["label"][town.streets["hex"][under].unique()]
    works = tuple(Work(kind="underpass", place=label) for label in labels)
    assert set(water_class(street_water(town, flood, RULES, works)[0, under], RULES)) == {1}


@pytest.mark.parametrize(("dip_m", "factor"), [(0, 3.5), (2, 1)])
def test_an_underpass_that_a_fine_dem_shows_is_not_counted_twice(dip_m, factor):
    town = shared_town(barrier="railway")
    ground_m = town.terrain.ground_m.copy()
    row, column = town.terrain.to_grid(*lon_lat(MAIN_X, BARRIER_Y))
    ground_m[int(row), round(column) - 1 : round(column) + 1] -= dip_m
    town = replace(town, terrain=replace(town.terrain, ground_m=ground_m, fine=True))
    under = town.streets["structure"] == "underpass"
    assert street_water(town, flood_of(town, 1), RULES)[0, under] == pytest.approx(factor)


def test_a_bridge_is_read_at_its_ends_and_never_in_the_river():
    town = shared_town(barrier="river")
    town = replace(town, terrain=replace(town.terrain, open_water=town.terrain.open_water & False))
    depth_m = np.full((1, *town.terrain.bed_m.shape), 0.1, np.float32)
    depth_m[0, int(town.terrain.to_grid(*lon_lat(MAIN_X, BARRIER_Y))[0])] = 5
    bridge = town.streets["structure"] == "bridge"
    assert street_depths(town, depth_m)[0, bridge].max() == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("highway", "structure"),
    [("steps", "road"), ("steps", "bridge"), ("footway", "road"), ("primary_link", "bridge")],
)
def test_stairs_and_ramps_do_not_bring_a_viaduct_down_to_the_street_below(highway, structure):
    places = [(0.5, 0.5), (1.5, 0.5), (5.5, 0.5), (9.5, 0.5), (5.5, 1.5), (6.5, 1.5)]
    ends = np.array([(0, 1), (1, 2), (2, 3), (2, 4), (4, 5)])
    table = {"u": ends[:, 0], "v": ends[:, 1], "length_m": [1, 4, 4, 1, 1]}
    table["structure"] = ["road", "bridge", "bridge", structure, "road"]
    table["highway"] = ["primary", "primary", "primary", highway, "residential"]
    table["drive"] = [True, True, True, highway == "primary_link", True]
    streets = GeoDataFrame(table, geometry=shapely.linestrings(np.array(places)[ends]))
    depth_m = np.zeros((2, 10), np.float32)
    depth_m[:, 4:8] = 2
    cells = locate(streets, Affine.identity(), "EPSG:4326", depth_m.shape)
    assert np.maximum.reduceat(depth_m.take(cells.cells), cells.starts[:-1]).tolist() == [
        0,
        0,
        0,
        2,
        2,
    ]


def test_unknown_ground_is_unknown_on_streets_links_and_hexes():
    town = shared_town()
    ground_m = street_depths(town, np.full((1, *town.terrain.bed_m.shape), np.nan, np.float32))
    depths = read_depths(town, flood_of(town, ground_m), RULES)
    assert all(np.isnan(values).all() for values in vars(depths).values())


def test_skipping_shallow_links_changes_no_deeper_one():
    town, rng = shared_town(), np.random.default_rng(4)
    by_hex = rng.random((5, len(town.hexes))) ** 12
    street_m = by_hex[:, town.streets["hex"]] * rng.random((5, len(town.streets)))
    alone = np.vstack([link_depths(town, turn[None], "walk") for turn in street_m])
    np.testing.assert_array_equal(link_depths(town, street_m, "walk"), alone)
    deep = (alone > 0.2).any(axis=0)
    quick = link_depths(town, street_m, "walk", least_m=0.2)
    assert deep.any()
    np.testing.assert_array_equal(quick[:, deep], alone[:, deep])
    assert np.nansum(quick) < np.nansum(alone)
