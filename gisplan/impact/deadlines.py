"""When streets close, and the last minute at which people can leave on foot."""

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.impact.town import Town
from gisplan.water.depths.readings import Readings


def street_close_min(town: Town, readings: Readings, depth_m: float) -> FloatArray:
    """When a traveller first meets that depth on each street; +inf for never."""
    return readings.streets.first_min(town.ground_limit_m(depth_m))


def route_close_min(town: Town, readings: Readings) -> FloatArray:
    """When a planned route must be off each street: a margin before it is too deep."""
    rules = town.rules.planning
    return street_close_min(town, readings, rules.route_depth_m) - rules.margin_min


def latest_departure_min(town: Town, readings: Readings, sites: IntArray) -> FloatArray:
    """The last minute to leave each home for any of those sites, however far or full.

    The whole way stays under the route depth until the margin after the last walker.
    It is +inf where there is no hurry and -inf where there is no way.
    """
    graph, doors = town.walking, town.site_street[sites]
    close_min = route_close_min(town, readings)
    return _from_home(
        town, readings, graph.latest_departure(town.walk_min, close_min, graph.ends(doors))
    )


def clear_street_min(town: Town, readings: Readings) -> FloatArray:
    """The last minute to leave each home and be out of its street, for those with no shelter."""
    latest = _from_home(town, readings, route_close_min(town, readings) - town.walk_min / 2)
    return np.where(town.street < 0, _home_close_min(town, readings), latest)


def _from_home(town: Town, readings: Readings, street_min: FloatArray) -> FloatArray:
    walk_min = town.district.homes["walk_m"].to_numpy(float) / town.rules.planning.walk_m_s / 60
    at_door_min = np.append(street_min, -np.inf)[town.street]
    return np.asarray(np.minimum(at_door_min - walk_min, _home_close_min(town, readings)))


def _home_close_min(town: Town, readings: Readings) -> FloatArray:
    rules = town.rules.planning
    return readings.homes.first_min(rules.route_depth_m) - rules.margin_min
