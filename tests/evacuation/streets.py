"""Streets and parties small enough to work out on paper."""

import numpy as np
from geopandas import GeoDataFrame
from shapely import LineString

from gisplan.evacuation.parties import NO_SITE, Groups, Parties
from gisplan.evacuation.roads import Roads, Routes
from gisplan.evacuation.water import StreetWater
from gisplan.rules.ruleset import Rules
from gisplan.sources.geometry.crs import METRES_PER_DEGREE
from gisplan.water.depths.series import DepthSeries

RULES = Rules()


def roads_of(*streets, **columns):
    """Streets as (u, v, metres). Node n lies n km east of node 0."""
    u, v, length_m = np.array(streets).T
    degrees = 1000 / METRES_PER_DEGREE
    lines = [LineString([(a * degrees, 0), (b * degrees, 0)]) for a, b in zip(u, v, strict=True)]
    table = {"u": u, "v": v, "length_m": length_m, "width_m": 6, "road_class": 1}
    table |= {"walk": True, "drive": True} | columns
    return Roads.of(GeoDataFrame(table, geometry=lines), RULES.planning)


def line(count, length_m=1000, **columns):
    return roads_of(*((n, n + 1, length_m) for n in range(count)), **columns)


def flood(roads, street, from_min, depth_m=1.0, until_min=None):
    minutes = [from_min - 1e-3, from_min, *([until_min - 1e-3, until_min] if until_min else [])]
    depths = np.zeros((len(minutes), len(roads.length_m)))
    depths[1:3, street] = depth_m
    return StreetWater.of(DepthSeries.compact(np.array(minutes), depths), RULES)


def dry(roads):
    return StreetWater.dry(len(roads.length_m), RULES)


def one_group(roads, people_by_mode, site=NO_SITE, preparation_min=np.nan, friends=0, shelter=0):
    """They live on street 0, meet at node 1, and go to the line's far end."""
    modes, people = map(np.array, zip(*people_by_mode.items(), strict=True))
    zero, each = np.zeros(1, int), np.ones(len(modes), int)
    groups = Groups(
        zero, zero + site, np.array([preparation_min]), zero > 0, zero + 1, zero,
        roads.lon_lat[1:2], zero * 1.0,
        zero, zero, np.array([people.sum() * 1.0]), Routes.of([zero]), zero,
    )  # fmt: skip
    way = np.arange(2, len(roads.tail), 2)
    routes = Routes.of([way[: 0 if mode == 4 else None] for mode in modes])
    goal = each * (roads.nodes - 1)
    return Parties(groups, each * 0, modes, people, each * friends, each * shelter, goal, routes)
