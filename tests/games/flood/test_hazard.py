"""Who is threatened, and what stands in for an unknown depth."""

import numpy as np

from gisplan.games.flood.pieces import NEVER
from tests.games.flood.boards import make_district, make_world, run


def test_a_hex_is_threatened_once_it_has_no_walking_route_to_any_shelter():
    hazard = make_world(make_district(5), links={1: (0.29, 3), 2: (0.30, 11, 12)}).hazard
    assert hazard.threatened.tolist() == [False, False, False, True, True]
    assert hazard.cut_turn.tolist() == [NEVER, NEVER, NEVER, 11, 11]


def test_a_route_to_a_full_shelter_is_still_a_route():
    district = make_district(5, shelters=((0, 1800), (4, 0)))
    assert not make_world(district, links={2: (1, 1)}).hazard.threatened.any()


def test_a_shelter_at_class_3_is_no_destination():
    assert not make_world(sites={0: (0.49, 5)}).hazard.threatened.any()
    assert make_world(sites={0: (0.5, 5)}).hazard.cut_turn.tolist() == [5] * 8


def test_a_hex_that_reaches_class_3_is_threatened_even_with_a_route():
    hazard = make_world(make_district(3), hexes={1: (0.49, 5), 2: (0.5, 5)}).hazard
    assert hazard.threatened.tolist() == [False, False, True]


def test_an_unknown_depth_is_borrowed_from_the_nearest_hex_declared_and_never_seen():
    water = {"hexes": {1: (0.6, 4), 2: (np.nan, 0)}, "links": {1: (np.nan, 0)}}
    world = make_world(make_district(3, sites=(("station", 2),)), **water)
    assert world.hazard.hex_class[4].tolist() == [0, 3, 3]
    assert world.hazard.cut_turn[2] == 4
    assert world.hazard.assumptions[0].values == {"hexes": 1, "people": 1000, "links": 1}
    assert run(world)[24].picture.hex_class[2] == NEVER
