"""Who could walk to a shelter in time: a quick estimate, by which works are shortlisted."""

import numpy as np
from scipy.sparse import csr_array

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.impact.deadlines import latest_departure_min, route_close_min
from gisplan.impact.town import Town
from gisplan.planning.plan.network import Network
from gisplan.planning.stranded import usual_order_min
from gisplan.water.depths.readings import Readings


def leaving_min(network: Network, first_drop_min: float) -> FloatArray:
    """When each hex's people set out, if the order follows the first drop as it usually does."""
    return first_drop_min + usual_order_min(network, None) + network.delay_min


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
