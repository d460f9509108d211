"""All that an assessment keeps of one storm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.evacuation.response import Response
from gisplan.evacuation.water import StreetWater
from gisplan.impact.count import Impact, count
from gisplan.impact.deadlines import clear_street_min, latest_departure_min, street_close_min
from gisplan.impact.lives import Danger, danger
from gisplan.planning.plan.network import Network
from gisplan.planning.storms.rainfall import Rainfall
from gisplan.planning.storms.trials import Purpose, Trial
from gisplan.planning.stranded import Stranded, stranded, usual_surprise
from gisplan.water.defences.fates import Fate, line_figures
from gisplan.water.depths.readings import Readings


@dataclass(frozen=True, eq=False)
class Outcome(Impact):
    """A storm's impact on homes, and what a plan needs to know of it besides.

    The minutes below count from the first drop. They are +inf for never, and 0 on a map with no
    clock.
    """

    # By street
    depth_unknown: BoolArray
    close_min: FloatArray  # walkers are stopped
    wet_min: FloatArray  # too deep for a planned route
    street_peak_m: FloatArray
    # By hex, NaN where nobody must leave or there is no deadline
    order_min: FloatArray
    order_rain_mm: FloatArray
    # By hex
    unwarned: FloatArray  # the stranded, had there been no notice; NaN if they were not counted
    # By site
    site_cut_off: BoolArray  # dry, but vehicles cannot get to it
    # In all
    water: StreetWater  # dry, unless a plan may be checked on this storm
    response: Response
    stranded: Stranded
    danger: Danger
    first_drop_min: float
    rain_mm: float
    wettest_hour_mm: float
    defences: FloatArray  # as `line_figures` gives them


def outcome_of(
    network: Network,
    readings: Readings,
    rain: Rainfall,
    trial: Trial,
    notice_min: float | None = None,
    fates: Sequence[Fate] = (),
) -> Outcome:
    town = network.town
    impact = count(town, readings)
    order_min = _latest_order_min(network, readings, impact) - rain.first_drop_min
    water = StreetWater.in_town(town, readings, rain.first_drop_min)
    response = Response.at(town.rules, trial.obedience, trial.haste)
    found = late = Stranded()
    # A forecast's storms are checked too, but its plan leaves nobody out.
    if trial.purpose == Purpose.CHOOSE or (trial.purpose and trial.terrain_seed is not None):
        surprise = usual_surprise(network, readings, impact, fates, rain.first_drop_min)
        found = late = stranded(network, impact, water, notice_min, response, surprise)
        if notice_min is not None:
            late = stranded(network, impact, water, None, response, surprise)

    def first_min(depth_m: float) -> FloatArray:
        minutes = street_close_min(town, readings, depth_m) - rain.first_drop_min
        return np.where(readings.timed | np.isinf(minutes), minutes, 0).astype(np.float32)

    return Outcome(
        **vars(impact),
        depth_unknown=readings.streets.unknown,
        close_min=first_min(town.rules.water.blocking_m),
        wet_min=first_min(network.rules.route_depth_m),
        street_peak_m=town.street_depth_m(readings.streets.peak_m).round(2),
        order_min=order_min,
        order_rain_mm=rain.by(order_min),
        site_cut_off=_vehicles_cut_off(network, readings) & ~impact.site_flooded,
        water=water if trial.purpose is not None else StreetWater.dry(water.streets, town.rules),
        response=response,
        stranded=found,
        unwarned=np.broadcast_to(late.by_hex, order_min.shape),
        danger=danger(town, readings, impact),
        first_drop_min=rain.first_drop_min,
        rain_mm=rain.total_mm,
        wettest_hour_mm=rain.wettest_hour_mm,
        defences=line_figures(fates, network.district.defences),
    )


def _latest_order_min(network: Network, readings: Readings, impact: Impact) -> FloatArray:
    """For each hex, the last order that gets all who must leave out along a planned route."""
    town, leave_min = network.town, np.full(len(network.hex_people), np.nan)
    if readings.timed:
        latest = latest_departure_min(town, readings, impact.dry(town.shelters))
        latest = np.where(latest == -np.inf, clear_street_min(town, readings), latest)
        homes = np.flatnonzero((impact.must_leave(town) > 0) & np.isfinite(latest))
        np.fmin.at(leave_min, town.hex[homes], latest[homes])
    return np.asarray(leave_min - network.delay_min)


def _vehicles_cut_off(network: Network, readings: Readings) -> BoolArray:
    """Sites that vehicles cannot reach, at some moment, from the largest open network."""
    graph, levels = network.town.driving, readings.streets
    if not graph.usable.any() or not len(network.door):
        return np.zeros(len(network.door), bool)
    limit_m = network.town.ground_limit_m(network.rules.vehicle_depth_m)
    always = ~(levels.peak_m >= limit_m)
    component, closing = graph.components(always), np.flatnonzero(graph.usable & ~always)
    length_m = np.bincount(component[graph.u], network.length_m * (always & graph.usable))
    hub = np.flatnonzero(component == length_m.argmax())[:1]
    joined = graph.joined(component, closing, ~levels.over(limit_m[closing], closing), hub)
    return np.asarray(~(np.asarray(joined.all(axis=0))[component[graph.u]] & always)[network.kerb])
