"""All that an assessment keeps of one storm."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.planning.exposure import (
    Exposure,
    dry_doors,
    expose,
    latest_departure_min,
    route_close_min,
)
from gisplan.planning.network import Network
from gisplan.planning.rainfall import Rainfall
from gisplan.planning.rescue import leaving_min, shelter_deficit, unsaved
from gisplan.planning.rising import StreetWater


@dataclass(frozen=True, eq=False)
class Outcome:
    """Minutes count from the first drop. They are +inf for never, and 0 on a map with no clock."""

    # By street
    flooded: BoolArray
    cut_off: BoolArray
    unknown: BoolArray
    past_limits: BoolArray
    depth_unknown: BoolArray
    close_min: FloatArray  # walkers are stopped
    wet_min: FloatArray  # too deep for a planned route
    peak_m: FloatArray
    # By hex, NaN where nobody must leave or there is no deadline
    order_min: FloatArray
    order_rain_mm: FloatArray
    # By site
    site_flooded: BoolArray
    site_cut_off: BoolArray  # dry, but vehicles cannot get to it
    # In all
    shelter_deficit: float
    unsaved: float  # as `invest` counts them
    first_drop_min: float
    rain_mm: float
    wettest_hour_mm: float

    def must_leave(self, network: Network) -> FloatArray:
        """People, by street."""
        return network.leavers(self.past_limits) * (self.flooded | self.cut_off)


def outcome_of(network: Network, water: StreetWater, rain: Rainfall) -> Outcome:
    exposure = expose(network, water)
    order_min = _latest_order_min(network, water, exposure) - rain.first_drop_min
    leave_min = leaving_min(network, rain.first_drop_min)
    site_flooded = (network.door >= 0) & exposure.flooded[network.door]

    def first_min(limit_m: float) -> FloatArray:
        minutes = water.way.first_min(limit_m) - rain.first_drop_min
        return np.where(water.way.timed | np.isinf(minutes), minutes, 0).astype(np.float32)

    return Outcome(
        flooded=exposure.flooded,
        cut_off=exposure.cut_off,
        unknown=exposure.unknown,
        past_limits=exposure.past_limits,
        depth_unknown=water.way.unknown,
        close_min=first_min(water.blocking_m),
        wet_min=first_min(network.rules.route_depth_m),
        peak_m=water.way.peak_m.round(2),
        order_min=order_min,
        order_rain_mm=rain.by(order_min),
        site_flooded=site_flooded,
        site_cut_off=_vehicles_cut_off(network, water) & ~site_flooded,
        shelter_deficit=shelter_deficit(network, water, exposure.must_leave),
        unsaved=unsaved(network, water, exposure.must_leave, leave_min),
        first_drop_min=rain.first_drop_min,
        rain_mm=rain.total_mm,
        wettest_hour_mm=rain.wettest_hour_mm,
    )


def _latest_order_min(network: Network, water: StreetWater, exposure: Exposure) -> FloatArray:
    """For each hex, the last order that gets all who must leave out along a planned route."""
    if not water.way.timed:
        return np.full(len(network.hex_people), np.nan)
    doors = network.door[network.shelters]
    latest = latest_departure_min(network, water, doors[dry_doors(network, water, doors)])
    # With no dry shelter to make for, the deadline is to be out of one's own street.
    own = route_close_min(network, water) - network.walk_min / 2
    latest = np.where(latest == -np.inf, own, latest)
    leave_min = network.earliest_by_hex(np.where(exposure.must_leave > 0, latest, np.nan))
    return leave_min - network.delay_min


def _vehicles_cut_off(network: Network, water: StreetWater) -> BoolArray:
    """Sites that vehicles cannot reach, at some moment, from the largest open network."""
    graph = network.driving
    if not graph.usable.any() or not len(network.door):
        return np.zeros(len(network.door), bool)
    is_open = ~(water.way.depth_m >= network.rules.vehicle_depth_m)
    always = np.asarray(is_open.all(axis=0))
    piece = graph.pieces(always)
    length_m = np.bincount(piece[graph.u], network.length_m * (always & graph.usable))
    hub = np.flatnonzero(piece == length_m.argmax())[:1]
    kerb = network.kerb
    return np.asarray(~(graph.reaches(is_open, hub)[:, kerb] & is_open[:, kerb]).all(axis=0))
