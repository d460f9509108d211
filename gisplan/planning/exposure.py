"""Who is in water in one storm, who is dry but cut off, and who must leave by when."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.planning.network import Network
from gisplan.planning.rising import StreetWater


@dataclass(frozen=True, eq=False)
class Exposure:
    """By street. `flooded`, `cut_off` and `unknown` exclude one another."""

    flooded: BoolArray
    cut_off: BoolArray  # dry, but at some moment without a way to a dry shelter
    unknown: BoolArray  # neither, as far as is known: its depth or its only way out has no data
    past_limits: BoolArray  # too deep or too long for an upper floor to be a refuge
    must_leave: FloatArray  # people


def dry_doors(network: Network, water: StreetWater, doors: IntArray) -> BoolArray:
    """Doors that never flood. One with no known depth gets the benefit of the doubt."""
    return ~(water.ground.peak_m[doors] >= network.rules.flooded_m)


def expose(network: Network, water: StreetWater, doors: IntArray | None = None) -> Exposure:
    """Count people along the streets. `doors` replaces the doors of the district's shelters."""
    rules, graph = network.rules, network.walking
    doors = network.door[network.shelters] if doors is None else doors
    doors = doors[dry_doors(network, water, doors)]
    flooded = water.ground.peak_m >= rules.flooded_m
    closed = water.way.depth_m >= water.blocking_m
    stuck = ~graph.reaches(~closed, graph.ends(doors)) & network.has_route
    cut_off = stuck.any(axis=0) & ~flooded
    affected = flooded | cut_off

    past_limits = water.ground.peak_m > rules.upstairs_max_depth_m
    if water.way.timed:
        hours = _minutes_marooned(network, water, doors, stuck) / 60
        past_limits |= affected & (hours > rules.upstairs_max_hours)
    return Exposure(
        flooded=flooded,
        cut_off=cut_off,
        unknown=_in_doubt(network, water, doors, closed) & ~affected,
        past_limits=past_limits & affected,
        must_leave=network.leavers(past_limits) * affected,
    )


def route_close_min(network: Network, water: StreetWater) -> FloatArray:
    """When a planned route must be off each street: a margin before it is too deep."""
    return water.way.first_min(network.rules.route_depth_m) - network.rules.margin_min


def latest_departure_min(network: Network, water: StreetWater, doors: IntArray) -> FloatArray:
    """The last minute to leave each street for any of those doors, however far or full.

    The whole route stays under the route depth until the margin after the last walker.
    It is +inf where there is no hurry and -inf where there is no way.
    """
    graph, close_min = network.walking, route_close_min(network, water)
    return graph.latest_departure(network.walk_min, close_min, graph.ends(doors))


def _minutes_marooned(
    network: Network, water: StreetWater, doors: IntArray, stuck: BoolArray
) -> FloatArray:
    """Time in water or cut off, with what is left of it when the readings end."""
    graph, flooded_m = network.walking, network.rules.flooded_m
    turns = (stuck | (water.ground.depth_m >= flooded_m)).sum(axis=0)
    # With no walking time, the search finds the way whose slowest street clears soonest.
    left_min = water.way.left_min(water.blocking_m)
    wait_min = -graph.latest_start(np.zeros(len(left_min)), -left_min, graph.ends(doors))
    way_out_min = np.where(stuck[-1], np.minimum(wait_min[graph.u], wait_min[graph.v]), 0.0)
    # Where the shelter itself has flooded there is no street to wait for, and the time is unknown.
    joined = graph.reaches(np.ones((1, len(left_min)), bool), graph.ends(doors))[0]
    left = np.maximum(np.where(joined, way_out_min, 0.0), water.ground.left_min(flooded_m))
    return np.asarray(turns * water.way.turn_min + left)


def _in_doubt(
    network: Network, water: StreetWater, doors: IntArray, closed: BoolArray
) -> BoolArray:
    unknown = water.way.unknown
    if not unknown.any():
        return unknown
    graph = network.walking
    sure = graph.reaches(~closed & ~unknown, graph.ends(doors[~unknown[doors]])).all(axis=0)
    return unknown | (network.has_route & ~sure)
