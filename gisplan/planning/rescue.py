"""How many of those who must leave can be given a place: a maximum flow to the dry shelters."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.impact.count import Impact
from gisplan.impact.deadlines import latest_departure_min, route_close_min
from gisplan.impact.town import Town
from gisplan.planning.network import Network
from gisplan.water.readings import Readings

# The flow is in whole numbers, so people are counted in hundredths.
PARTS = 100


def shelter_deficit(network: Network, impact: Impact) -> float:
    """People left without a place in a dry shelter within the longest walk, if they go early."""
    return _without_place(network, impact, network.within_walk)


def leaving_min(network: Network, first_drop_min: float) -> FloatArray:
    """When each hex's people set out, if the order follows the first drop as it usually does."""
    rules = network.rules
    order_min = first_drop_min + rules.decision_min - network.measured * rules.station_gain_min
    return order_min + network.delay_min


def unsaved(network: Network, readings: Readings, impact: Impact, first_drop_min: float) -> float:
    """People who must leave and, setting out at the usual time, get to no dry place in time.

    Those bound for friends need no place, but they need a way out like everyone else.
    """
    town, leave_min = network.town, leaving_min(network, first_drop_min)
    out = in_time(town, readings, impact.dry(town.shelters), leave_min)
    reach = reach_in_time(network, readings, town.shelters, network.within_walk, leave_min)
    trapped = impact.must_leave(town)[~out].sum()
    return float(trapped * network.rules.friends_share + _without_place(network, impact, reach))


def in_time(town: Town, readings: Readings, sites: IntArray, leave_min: FloatArray) -> BoolArray:
    """Homes from which one of the sites can be reached. With no clock, people leave ahead."""
    latest = latest_departure_min(town, readings, sites)
    return latest >= leave_min[town.hex] if readings.timed else latest > -np.inf


def reach_in_time(
    network: Network, readings: Readings, sites: IntArray, near: csr_array, leave_min: FloatArray
) -> csr_array:
    """Keep, in (sites, streets) `near`, the sites that can still be reached from a street."""
    if not readings.timed:
        return near
    graph, reach = network.walking, near.copy()
    close_min = route_close_min(network.town, readings)
    street_min = np.append(leave_min, leave_min.max())[network.street_hex]
    walk_min = np.full(len(close_min), np.inf)
    for row, door in enumerate(network.door[sites]):
        span = slice(near.indptr[row], near.indptr[row + 1])
        streets = near.indices[span]
        walk_min[streets] = network.walk_min[streets]
        last_min = graph.latest_departure(walk_min, close_min, graph.ends(door[None]), streets)
        reach.data[span] = last_min >= street_min[streets]
        walk_min[streets] = np.inf
    reach.eliminate_zeros()
    return reach


def _without_place(network: Network, impact: Impact, reach: csr_array) -> float:
    town = network.town
    seeking = impact.must_leave(town) * (1 - network.rules.friends_share)
    places = network.places * ~impact.site_flooded[town.shelters]
    return unplaced(town.by_street(seeking), reach, places) + float(seeking[town.street < 0].sum())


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
