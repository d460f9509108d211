from dataclasses import replace

import numpy as np
import pytest
from affine import Affine

from gisplan.district.terrain.model import Terrain
from gisplan.errors import InputError
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work
from gisplan.water.simulate import Setup, flood_dem, flood_district
from gisplan.water.storms.design import steady_storm
from gisplan.water.storms.storm import Inflow, Series, Storm
from tests.towns import shared_town

RULES = Rules()
ZONES = np.zeros((30, 40), int)


def steady(value):
    return Series(np.zeros(1), np.array([float(value)]))


def dry_storm(**sources):
    return replace(Storm.dry(message("water.bare"), 1), **sources)


def coast(breached=False):
    """Sea to the west, then a beach at 1 m, a dyke at 3 m and a polder at 0 m."""
    raw_m = np.tile(np.repeat([0, 1, 3, 0], [5, 10, 1, 24]), (30, 1)).astype(np.float32)
    bed_m = raw_m.copy()
    bed_m[15, 15] = 1 if breached else 3
    sea = np.indices(raw_m.shape)[1] < 5
    return Terrain(raw_m, raw_m, bed_m, sea, Affine(10, 0, 0, 0, -10, 300), "", 10, False)


def test_rain_over_one_half_makes_runoff_in_that_half_only():
    town = shared_town(terrain="flat", fabric="old_town")
    storm = steady_storm(town, RULES, 120, 60)
    west = (town.hexes["lon"] < town.hexes["lon"].median()).to_numpy()
    flood = flood_district(town, replace(storm, rain_mm=storm.rain_mm * west), RULES)
    assert flood.runoff_mm.sum(axis=0) == pytest.approx(west * 120 * 0.88 * 0.9, rel=1e-4)
    hexes, peak_m = town.streets["hex"], flood.readings.streets.peak_m
    assert peak_m[hexes == town.hexes["lon"].argmin()].min() > 0.03
    assert peak_m[hexes == town.hexes["lon"].argmax()].max() < 0.005
    assert abs(flood.balance.error) < 1e-6


def test_drain_works_take_more_water():
    town = shared_town(terrain="flat", fabric="old_town")
    storm = steady_storm(town, RULES, 200, 240)
    works = tuple(Work(kind="drains", place=q) for q in town.hexes["quarter"].unique())
    before, after = (
        flood_district(town, storm, RULES, w, setup=Setup(until_min=240)).balance
        for w in ((), works)
    )
    assert after.drained / before.drained == pytest.approx(23 / 15, rel=0.05)


@pytest.mark.parametrize("breached", [False, True])
def test_a_level_floods_only_what_is_connected_whatever_conditioning_cut(breached):
    flood = flood_dem(coast(breached), dry_storm(level_m=steady(2)), ZONES)
    assert flood.rasters.depth_m(np.inf)[:, 5:15] == pytest.approx(1, abs=0.01)
    assert flood.rasters.depth_m(np.inf)[:, 16:].max() < 0.01
    assert flood.rasters.peak_depth_m[:, 5:].max() < 1.05
    assert abs(flood.balance.error) < 1e-5


def test_a_falling_tide_takes_its_water_back():
    tide = Series(np.array([0.0, 30, 60]), np.array([0.0, 2, 0]))
    balance = flood_dem(coast(), dry_storm(level_m=tide), ZONES).balance
    assert balance.inflow == pytest.approx(30_000, rel=0.1)
    assert balance.stored < 0.02 * balance.inflow
    assert abs(balance.error) < 1e-5


def test_an_inflow_brings_the_volume_under_its_hydrograph():
    flow = Series(np.array([0.0, 7, 33]), np.array([0.0, 5, 0]))
    storm = dry_storm(inflows=(Inflow("main", 300, 150, 0, flow),))
    balance = flood_dem(coast(), storm, ZONES).balance
    assert balance.inflow == pytest.approx(5 * 33 * 60 / 2)
    assert abs(balance.error) < 1e-5


def test_an_inflow_in_a_river_is_carried_and_not_swallowed():
    storm = dry_storm(inflows=(Inflow("river", 25, 150, 20, steady(50)),))
    assert flood_dem(coast(), storm, ZONES).rasters.depth_m(np.inf)[15, 2] > 0.05


@pytest.mark.parametrize(
    ("sources", "complaint"),
    [
        ({"level_m": steady(250)}, "datum"),
        ({"inflows": (Inflow("a", -500, 0, 0, steady(1)),)}, "off the terrain"),
        ({"inflows": (Inflow("a", 300, 150, 0, steady(19_700)),)}, "m3/s"),
        ({"inflows": (Inflow("a", 25, 150, 0, steady(1)),), "level_m": steady(2)}, "no effect"),
    ],
)
def test_a_level_or_inflow_that_cannot_be_meant_is_refused(sources, complaint):
    with pytest.raises(InputError, match=complaint):
        flood_dem(coast(), dry_storm(**sources), ZONES)


def test_a_dyke_that_conditioning_cut_holds_until_the_level_passes_its_crest():
    rise = Series(np.array([0.0, 120]), np.array([0.0, 4]))  # 3 m at the end of turn 9
    flood = flood_dem(coast(breached=True), dry_storm(level_m=rise), ZONES)
    assert flood.rasters.depth_m(80)[:, 16:].max() < 0.01
    assert flood.rasters.depth_m(120)[:, 16:].min() > 3


@pytest.mark.parametrize(("surface_m", "floods"), [(-0.5, True), (1.5, False)])
def test_water_at_the_edge_is_an_arm_of_the_sea_only_if_it_stands_as_high(surface_m, floods):
    land = coast()
    lake = np.indices(ZONES.shape)[1] >= 37
    raw_m = np.where(lake, np.float32(surface_m), land.raw_m)
    land = replace(
        land, raw_m=raw_m, ground_m=raw_m, bed_m=raw_m, open_water=land.open_water | lake
    )
    flood = flood_dem(land, dry_storm(level_m=steady(2)), ZONES)
    assert (flood.rasters.peak_depth_m[15, 25] > 1) == floods
    assert ("water.level_bodies" in [note.key for note in flood.assumptions]) == floods
