from dataclasses import replace

import numpy as np
import pytest

from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.water.simulate import Setup, flood_district
from gisplan.water.storms.storm import Inflow, Series, Storm
from tests.towns import BARRIER_Y, lon_lat, make_town, rectangle


def test_a_ford_has_the_depth_of_its_river_and_a_quay_that_of_the_shore():
    river = {"natural": "water"}, rectangle(-4000, BARRIER_Y - 45, 8000, 90)
    ford = {"highway": "track", "ford": "yes", "name": "Ford"}, [(160, 40), (160, 160)]
    quay = {"highway": "service", "name": "Quay"}, [(280, 40), (280, 90)]
    town = make_town(
        rings=1,
        barrier="river",
        ways=[river, ford, quay],
        terrain=lambda x, y: np.where(abs(y - BARRIER_Y) < 50, 20.0, 24.0) + 0 * x,
    )
    tide = Series(np.array([0.0, 10, 20]), np.array([20, 21.5, 20]))
    storm = replace(Storm.dry(message("water.bare"), len(town.hexes)), level_m=tide)
    streets = flood_district(town, storm, Rules(), setup=Setup(until_min=20)).readings.streets
    depth_m, name = streets.at(np.array([10, 20])), town.streets["name"]
    assert depth_m[:, name == "Ford"].max(axis=1) == pytest.approx([1.5, 0])
    assert not depth_m[:, name == "Quay"].any()

    shower = np.array([[0], [5]], np.float32).repeat(len(town.hexes), axis=1)
    storm = Storm(message("water.bare"), np.array([0, 10.0]), shower)
    flood = flood_district(town, storm, Rules(), setup=Setup(until_min=10))
    unknown = name[flood.readings.unknown_streets & (town.streets["hex"] >= 0)]
    assert set(unknown) == {"Ford"}
    assert "water.fords_unknown" in {note.key for note in flood.assumptions}


def test_a_ford_lies_on_the_bed_of_a_stream_that_was_cut_into_the_dem():
    ford = {"highway": "track", "ford": "yes", "name": "Ford"}, [(100, 40), (100, 160)]
    town = make_town(rings=1, terrain="valley", barrier="railway", ways=[ford])
    row = int(town.terrain.to_grid(*lon_lat(0, BARRIER_Y))[0])
    town.terrain.channels[row] = True
    town.terrain.bed_m[row] -= 2
    x, y = town.terrain.transform @ (town.terrain.to_grid(*lon_lat(250, 0))[1], row + 0.5)
    stream = Inflow("Stream", x, y, 0, Series(np.zeros(1), np.array([8.0])))
    storm = replace(Storm.dry(message("water.bare"), len(town.hexes)), inflows=(stream,))
    peak_m = flood_district(town, storm, Rules(), setup=Setup(until_min=30)).readings.streets.peak_m
    # Manning's formula gives about 0.5 m, which the cut holds.
    assert 0.3 < peak_m[town.streets["name"] == "Ford"].max() < 0.8
