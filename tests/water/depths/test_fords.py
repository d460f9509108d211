from dataclasses import replace

import numpy as np
import pytest

from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.water.simulate import Setup, flood_district
from gisplan.water.storms.storm import Series, Storm
from tests.towns import BARRIER_Y, make_town, rectangle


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
