"""How many of those who must leave can be given a place: a maximum flow to the dry shelters."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.planning.exposure import dry_doors, latest_departure_min, route_close_min
from gisplan.planning.network import Network
from gisplan.planning.rising import StreetWater

# The flow is in whole numbers, so people are counted in hundredths.
PARTS = 100


def shelter_deficit(network: Network, water: StreetWater, must_leave: FloatArray) -> float:
    """People left without a place in a dry shelter within the longest walk, if they go early."""
    dry = dry_doors(network, water, network.door[network.shelters])
    seeking = must_leave * (1 - network.rules.friends_share)
    return unplaced(seeking, network.within_walk, network.places * dry)


def leaving_min(network: Network, first_drop_min: float) -> FloatArray:
    """When each street's people set out, if the order follows the first drop as it usually does."""
    rules = network.rules
    order_min = first_drop_min + rules.decision_min - network.measured * rules.station_gain_min
    return network.on_streets(order_min + network.delay_min)


def unsaved(
    network: Network, water: StreetWater, must_leave: FloatArray, leave_min: FloatArray
) -> float:
    """People who must leave and, setting out at `leave_min`, get to no dry place in time.

    Those bound for friends need no place, but they need a way out like everyone else.
    """
    doors = network.door[network.shelters]
    dry, friends = dry_doors(network, water, doors), network.rules.friends_share
    trapped = must_leave[~in_time(network, water, doors[dry], leave_min)].sum()
    reach = reach_in_time(network, water, doors, network.within_walk, leave_min)
    without_place = unplaced(must_leave * (1 - friends), reach, network.places * dry)
    return float(trapped * friends + without_place)


def in_time(
    network: Network, water: StreetWater, doors: IntArray, leave_min: FloatArray
) -> BoolArray:
    """Streets from which some door can still be reached. With no clock, people leave ahead."""
    latest = latest_departure_min(network, water, doors)
    return latest >= leave_min if water.way.timed else latest > -np.inf


def reach_in_time(
    network: Network, water: StreetWater, doors: IntArray, near: csr_array, leave_min: FloatArray
) -> csr_array:
    """Keep, in (doors, streets) `near`, the dry doors that can still be reached from a street."""
    graph, reach, close_min = network.walking, near.copy(), route_close_min(network, water)
    walk_min = np.full(len(close_min), np.inf)
    for row, dry in enumerate(dry_doors(network, water, doors)):
        span = slice(near.indptr[row], near.indptr[row + 1])
        streets = near.indices[span]
        reach.data[span] = dry
        if dry and water.way.timed:
            walk_min[streets] = network.walk_min[streets]
            door = graph.ends(doors[row : row + 1])
            last_min = graph.latest_departure(walk_min, close_min, door, streets)
            reach.data[span] = last_min >= leave_min[streets]
            walk_min[streets] = np.inf
    reach.eliminate_zeros()
    return reach


def unplaced(seeking: FloatArray, reach: csr_array, places: FloatArray) -> float:
    """People on streets who find no place, however well the places are shared out.

    >>> reach = csr_array(np.array([[True, True, False], [False, True, False]]))
    >>> unplaced(np.array([80.0, 50.0, 5.0]), reach, places=np.array([60.0, 500.0]))
    25.0
    """
    streets = np.flatnonzero(seeking > 0)
    if not len(streets) or not len(places):
        return float(seeking.sum())
    # Streets that reach the same shelters are one node: a sum of random marks tells them apart.
    marks = np.random.default_rng(0).integers(1, 2**40, len(places))
    by_street = reach[:, streets].T.tocsr()
    _, first, kind = np.unique(by_street @ marks, return_index=True, return_inverse=True)
    demand = np.rint(np.bincount(kind, seeking[streets]) * PARTS)
    pairs = by_street[first].tocoo()
    kinds, shelters = len(first), len(places)
    source, sink = kinds + shelters, kinds + shelters + 1
    start = np.concatenate([np.full(kinds, source), pairs.row, kinds + np.arange(shelters)])
    end = np.concatenate([np.arange(kinds), kinds + pairs.col, np.full(shelters, sink)])
    limit = np.concatenate([demand, demand[pairs.row], np.minimum(places * PARTS, demand.sum())])
    ends = start.astype(np.int32), end.astype(np.int32)
    flow = maximum_flow(csr_array((limit.astype(np.int32), ends), (sink + 1,) * 2), source, sink)
    return float(demand.sum() - flow.flow_value) / PARTS
