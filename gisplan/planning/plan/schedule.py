"""When to give each zone its order: worked back from the water, by running the evacuation dry."""

from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.evacuation.fleet import Vehicles
from gisplan.evacuation.parties import FETCHED, Mode, Parties
from gisplan.evacuation.region import Region
from gisplan.evacuation.response import Response
from gisplan.evacuation.simulation import Evacuation, evacuate, ready_after_min
from gisplan.evacuation.water import StreetWater
from gisplan.planning.plan.transport import (
    LEAST_FETCH_MIN,
    NO_HURRY_MIN,
    FetchBy,
    Transport,
    plan_transport,
)

STEP_MIN = 5
DAY_MIN = 1440


@dataclass(frozen=True, eq=False)
class Schedule:
    """A plan's times, and the vehicles that they need. Arrivals suppose the fleet on hand."""

    # By zone
    order_min: FloatArray
    clearance_min: FloatArray  # from its order until it is in; NaN if the water comes first
    # By party
    leave_by_min: FloatArray  # out of the door; the same for all of a group
    arrive_min: FloatArray  # when nine in ten are in, or all who are fetched
    in_time: BoolArray  # false where the notice is too short to be ahead of the water
    unfetched: IntArray  # people for whom no vehicle comes before the water
    last_call_min: FloatArray  # NaN if no vehicle calls
    transport: dict[Mode, Transport]


def last_departure_min(
    region: Region, parties: Parties, close_min: FloatArray, hex_min: FloatArray
) -> FloatArray:
    """By group: the last minute to leave home, before its hex's minute and every street's."""
    roads, groups, routes = region.roads, parties.groups, parties.routes
    step_min = parties.step_min(roads, region.rules.evacuation.fleet)
    by_route = routes.latest_start_min(step_min, close_min[routes.street])
    last_min = np.append(close_min, np.inf)[groups.meeting_street]
    np.minimum.at(last_min, parties.group, by_route)
    last_min = np.minimum(last_min - groups.gather_min, hex_min[groups.hex])
    np.minimum.at(last_min, groups.member_group, groups.leave_home_by_min(roads, close_min))
    # Where nothing gives a time, people leave as the flood starts.
    return np.where(np.isfinite(last_min), last_min, 0)


def schedule(
    region: Region,
    parties: Parties,
    zone: IntArray,
    last_min: FloatArray,
    notice_min: float | None,
    clock_min: float | None,
) -> Schedule:
    """Each zone's order time, and the vehicles that it needs.

    `zone` and `last_min` are by group. `clock_min` is the time of day at minute 0, if known.

    With no notice, each order is as late as the water allows. With one, people are in by minute 0,
    and by dusk if that is possible, but no order comes before the notice does.
    """
    rules, groups, group = region.rules, parties.groups, parties.group
    zones, fetched = int(zone.max(initial=-1)) + 1, np.isin(parties.mode, FETCHED)
    gather_min = groups.gather_min[group]
    journey_min = gather_min + parties.travel_min(region.roads, rules.evacuation.fleet)
    everyone_goes = replace(Response.at(rules), never_share=0)
    ready_min = ready_after_min(parties, everyone_goes, rules)
    water = StreetWater.dry(len(region.roads.length_m), rules)

    def dry_run(order_min: FloatArray, leave_min: FloatArray) -> tuple[Evacuation, FloatArray]:
        done = evacuate(
            region.roads, parties, order_min[zone], water, everyone_goes, rules,
            due_min=NO_HURRY_MIN + leave_min + gather_min,
        )  # fmt: skip
        return done, np.where(fetched, done.in_by_min(1), done.in_by_min())

    def by_zone(values: FloatArray) -> FloatArray:
        most = np.full(zones, -np.inf)
        np.fmax.at(most, zone[group], values)
        return most

    leave_min = last_min[group]
    deadlines = FetchBy(leave_min + gather_min, None, None)
    if notice_min is not None:
        leave_min = np.minimum(leave_min, -journey_min - rules.planning.margin_min)
        deadlines = replace(deadlines, rain_min=leave_min + gather_min)
    # From the order until a party has left, queues included: at the least, and with round trips.
    taken_min = np.fmax(dry_run(np.zeros(zones), leave_min)[1] - journey_min, ready_min)
    least_min = np.where(fetched, ready_min + LEAST_FETCH_MIN, taken_min)
    longest_min = rules.evacuation.longest_fetch_min if notice_min is None else np.inf
    taken_min = np.maximum(np.minimum(taken_min, ready_min + longest_min), least_min)
    order_min = -by_zone(taken_min - leave_min)
    due_min = by_zone(leave_min + journey_min)
    if notice_min is not None:
        order_min = np.maximum(order_min, -notice_min)
    if notice_min is not None and clock_min is not None:
        spans = zip(by_zone(least_min + journey_min), by_zone(taken_min + journey_min), strict=True)
        light = rules.night.to_hour * 60 - clock_min, rules.night.from_hour * 60 - clock_min
        lit = np.zeros(zones, bool)
        for number, (least, wanted) in enumerate(spans):
            latest_min = -by_zone(least_min - leave_min)[number]
            if day := last_daylight(*light, -notice_min, latest_min, due_min[number], least):
                order_min[number] = max(day[0], min(order_min[number], day[1] - wanted))
                due_min[number], lit[number] = day[1], True
        leave_min = np.minimum(leave_min, due_min[zone[group]] - journey_min)
        if lit[zone[group[fetched]]].all():
            deadlines = replace(deadlines, dark_min=leave_min + gather_min)
    order_min = np.minimum.accumulate(_earlier(order_min)[::-1])[::-1]
    if notice_min is not None:
        order_min = np.maximum(order_min, -notice_min)

    done, arrive_min = dry_run(order_min, leave_min)
    ordered_min = order_min[zone[group]]
    in_time = ordered_min + np.where(fetched, ready_min, least_min) <= last_min[group] + 1e-6
    arrive_min[fetched], last_call_min = np.nan, np.full(len(parties), np.nan)
    transport, waiting = {}, (parties.everyone * fetched).astype(float)
    for mode in FETCHED:
        vehicles = Vehicles.of(rules.evacuation.fleet, mode)
        people = int(parties.everyone[parties.mode == mode].sum())
        each = plan_transport(done.pick_ups[mode], vehicles, deadlines, people)
        transport[mode] = replace(each, late_min=abs(_earlier(np.array(-each.late_min)).item()))
        calls, enough = each.calls, each.calls_needed
        in_time[enough.party[enough.leave_min > deadlines.water_min[enough.party] + 1e-6]] = False
        np.fmax.at(arrive_min, calls.party, calls.arrive_min)
        np.fmax.at(last_call_min, calls.party, calls.leave_min)
        np.subtract.at(waiting, calls.party, calls.people)
    unfetched = np.rint(waiting).astype(np.int64)
    clearance_min = -_earlier(-by_zone(np.fmax(arrive_min - ordered_min, ready_min)))
    clearance_min[zone[group[(unfetched > 0) | ~in_time]]] = np.nan
    leave_by_min = np.full(len(groups), np.inf)
    np.minimum.at(leave_by_min, group, leave_min)
    return Schedule(
        order_min=order_min,
        clearance_min=clearance_min,
        leave_by_min=np.maximum(_earlier(leave_by_min[group]), ordered_min),
        arrive_min=arrive_min,
        in_time=in_time,
        unfetched=unfetched,
        last_call_min=last_call_min,
        transport=transport,
    )


def last_daylight(
    dawn_min: float,
    dusk_min: float,
    first_order_min: float,
    last_order_min: float,
    due_min: float,
    least_min: float,
) -> tuple[float, float] | None:
    """The last daylight that lasts `least_min`, starts between those orders, and ends in time.

    >>> last_daylight(180, 960, -720, -100, 0, least_min=90)  # minute 0 is 03:00
    (-720, -480)
    >>> last_daylight(180, 960, -540, -100, 0, least_min=90) is None
    True
    """
    length_min = (dusk_min - dawn_min) % DAY_MIN or DAY_MIN
    dawn_min += (last_order_min - dawn_min) // DAY_MIN * DAY_MIN
    while dawn_min + length_min > first_order_min:
        start, end = max(dawn_min, first_order_min), min(dawn_min + length_min, due_min)
        if end - start >= least_min and start <= last_order_min:
            return start, end
        dawn_min -= DAY_MIN
    return None


def _earlier(minutes: FloatArray) -> FloatArray:
    return np.asarray(np.floor(minutes / STEP_MIN + 1e-9) * STEP_MIN)
