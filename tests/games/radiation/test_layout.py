from collections import Counter
from dataclasses import replace

import h3
import numpy as np
import pandas as pd
import pytest
import shapely
from geopandas import GeoDataFrame

from gisplan.errors import InputError
from gisplan.games.dice import Dice
from gisplan.games.radiation.ground import classic_ground, district_ground
from gisplan.games.radiation.layout import lay_out
from gisplan.rules.radiation import Radiation

CLASSIC, RULES = classic_ground(), Radiation()


def points(*rows):
    kinds, places = zip(*rows, strict=True)
    table = {"kind": kinds, "name": [f"{kind} A" for kind in kinds]}
    return GeoDataFrame(table, geometry=shapely.points(places), crs=4326)


class Town:
    """The seven-times-finer children of the classic board, every pair joined by a road."""

    def __init__(self, cells=CLASSIC.cells, depth=1):
        self.name, self.resolution = "town", 7 + depth
        fine = [child for cell in cells for child in h3.cell_to_children(cell, self.resolution)]
        self.hexes = pd.DataFrame({"h3": fine, "population": 10})
        pairs = replace(CLASSIC, cells=tuple(fine)).grid.pairs
        self.links = pd.DataFrame(pairs, columns=["a", "b"]).assign(drive=True, link_class=1)


def test_the_classic_board_is_twelve_neighbouring_tiles_of_seven_hexes():
    assert list(Counter(CLASSIC.tiles).values()) == [7] * 12
    assert np.isfinite(lay_out(CLASSIC, RULES, Dice(0), 1).steps["bus"]).sum() == 77 * 77 + 7


@pytest.mark.parametrize("players", range(1, 6))
def test_each_player_has_twenty_people_and_three_vehicles_and_an_equal_start(players):
    for seed in range(4):
        board = lay_out(CLASSIC, RULES, Dice(seed), players)
        assert (len(board.closed), len(board.exits)) == (7, 2)
        assert [len(start.people) for start in board.starts] == [20] * players
        vehicles = {place for start in board.starts for place in start.vehicles}
        people = {place for start in board.starts for place in start.people}
        assert len(vehicles) == 3 * players
        assert not (vehicles | people) & (board.closed | board.exits)
        travel = [board.steps_to_airfield["car"][list(s.people)].mean() for s in board.starts]
        assert np.ptp(travel) < 1.5


@pytest.mark.parametrize(("players", "teams"), [(6, None), (0, None), (2, 3), (2, 0)])
def test_a_sixth_player_or_too_many_teams_is_refused(players, teams):
    with pytest.raises(InputError, match=r"a number from 1 to"):
        lay_out(CLASSIC, RULES, Dice(0), players, teams)


def test_a_district_is_grouped_into_the_cells_nearest_to_84():
    ground = district_ground(Town(depth=2), RULES)
    assert (ground.cells, ground.roads) == (CLASSIC.cells, CLASSIC.roads)
    assert set(ground.population) == {490}


def test_a_district_too_small_is_refused():
    with pytest.raises(InputError, match=r"too small .* has 28 hexes and the game needs 30"):
        district_ground(Town(CLASSIC.cells[:4]), RULES)


def test_a_road_that_enters_a_cell_but_never_meets_its_network_is_no_road():
    town = Town()
    parent, links = np.repeat(np.arange(84), 7), town.links
    clipping = links.index[(parent[links["a"]] == 0) & (parent[links["b"]] == 1)][0]
    corner = links["a"][clipping]
    within = (parent[links["a"]] == parent[links["b"]]) & (links[["a", "b"]] != corner).all(axis=1)
    drive = within | (links.index == clipping)
    town.links["drive"] = drive
    assert district_ground(town, RULES).roads == ()
    town.links["drive"] = drive | (town.links["b"] < 7)
    assert district_ground(town, RULES).roads == ((0, 1),)


def test_people_start_where_the_population_is():
    ground = replace(CLASSIC, classic=False, population=(0,) * 40 + (300, 100) + (0,) * 42)
    given = points(*(("reactor", CLASSIC.grid.centres[n]) for n in range(7)))
    board = lay_out(ground, RULES, Dice(0), 2, points=given)
    assert Counter(place for start in board.starts for place in start.people) == {40: 30, 41: 10}


def test_given_sites_keep_their_hex_and_number_and_the_seed_places_the_rest():
    centres = CLASSIC.grid.centres
    given = points(("reactor", centres[30]), ("shelter", (0, 0)), ("airfield", centres[5]))
    board = lay_out(CLASSIC, RULES, Dice(0), 2, points=given)
    assert (board.reactors[0].hex, board.airfields[0].hex) == (30, 5)
    assert [site.assumed for site in board.reactors] == [False] + [True] * 6


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("reactor", (2.35, 48.85))], "'reactor A' at longitude 2.3500.* is off the board"),
        ([("reactor", CLASSIC.grid.centres[n]) for n in range(8)], "8 reactors"),
        ([(kind, CLASSIC.grid.centres[3]) for kind in ("reactor", "airfield")], "shares hex"),
    ],
)
def test_sites_that_cannot_be_played_are_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        lay_out(CLASSIC, RULES, Dice(0), 2, points=points(*rows))


def test_with_no_roads_at_all_vehicles_start_at_an_airfield():
    board = lay_out(replace(CLASSIC, classic=False, roads=()), RULES, Dice(0), 5)
    assert {start.vehicles[0] for start in board.starts} <= board.exits


@pytest.mark.parametrize("seed", range(6))
def test_the_seed_puts_nothing_in_the_sea(seed):
    land = np.arange(len(CLASSIC.cells)) >= 35
    board = lay_out(CLASSIC, RULES, Dice(seed), 4, land=land)
    pieces = [place for start in board.starts for place in (*start.people, *start.vehicles)]
    assert land[[*board.closed, *board.exits, *pieces]].all()
