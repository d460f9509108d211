"""When to give each zone its order: worked back from the water, by running the evacuation dry."""

from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.evacuation.fleet import STOP_MIN, Calls, Vehicles, fetch, vehicles_needed
from gisplan.evacuation.parties import FETCHED, Mode, Parties
from gisplan.evacuation.region import Region
from gisplan.evacuation.response import Response
from gisplan.evacuation.simulation import Evacuation, evacuate, ready_after_min
from gisplan.evacuation.water import StreetWater

STEP_MIN = 5
DAY_MIN = 1440
# Added to every deadline of a dry run, which keeps their order and lets the fleet finish.
NO_HURRY_MIN = 1e6
# The least time that an order leaves for the fleet, once people are ready.
LEAST_FETCH_MIN = 60


@dataclass(frozen=True, eq=False)
class Transport:
    """One kind of vehicle. `calls` is the timetable with as many as are on hand or needed."""

    people: int
    on_hand: int
    needed: int
    late_min: float  # the most by which those on hand miss a pick-up's deadline
    calls: Calls

    @property
    def more(self) -> int:
        return max(self.needed - self.on_hand, 0)


@dataclass(frozen=True, eq=False)
class Schedule:
    """A plan's times, and the vehicles that they need."""

    # By zone
    order_min: FloatArray
    clearance_min: FloatArray  # from its order until it is in, with the fleet on hand
    # By party
    leave_by_min: FloatArray  # out of the door; the same for all of a group
    arrive_min: FloatArray  # when nine in ten are in, or all who are fetched
    in_time: BoolArray  # false where the notice is too short to be ahead of the water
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
    if notice_min is not None:
        leave_min = np.minimum(leave_min, -journey_min - rules.planning.margin_min)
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
        for number, (least, wanted) in enumerate(spans):
            latest_min = -by_zone(least_min - leave_min)[number]
            if day := last_daylight(*light, -notice_min, latest_min, due_min[number], least):
                order_min[number] = max(day[0], min(order_min[number], day[1] - wanted))
                due_min[number] = day[1]
        leave_min = np.minimum(leave_min, due_min[zone[group]] - journey_min)
    order_min = np.minimum.accumulate(_earlier(order_min)[::-1])[::-1]
    if notice_min is not None:
        order_min = np.maximum(order_min, -notice_min)

    done, on_hand_min = dry_run(order_min, leave_min)
    ordered_min = order_min[zone[group]]
    transport = {mode: _transport(region, parties, done, mode) for mode in FETCHED}
    arrive_min = np.where(fetched, np.nan, on_hand_min)
    for each in transport.values():
        np.fmax.at(arrive_min, each.calls.party, each.calls.arrive_min)
    # Where the fleet lacks a kind of vehicle altogether, the timetable's stand in.
    clearance_min = np.fmax(np.fmax(on_hand_min, arrive_min) - ordered_min, ready_min)
    leave_by_min = np.full(len(groups), np.inf)
    np.minimum.at(leave_by_min, group, leave_min)
    return Schedule(
        order_min=order_min,
        clearance_min=-_earlier(-by_zone(clearance_min)),
        leave_by_min=np.maximum(_earlier(leave_by_min[group]), ordered_min),
        arrive_min=arrive_min,
        in_time=ordered_min + ready_min <= last_min[group] + 1e-6,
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


def _transport(region: Region, parties: Parties, done: Evacuation, mode: Mode) -> Transport:
    """The vehicles of one kind that are needed, and their trips.

    Those who cannot be ready by their deadline are fetched within the hour after they are.
    """
    vehicles, pick_ups = Vehicles.of(region.rules.evacuation.fleet, mode), done.pick_ups[mode]
    loading_min = STOP_MIN + vehicles.seats * vehicles.boarding_min
    queue_min = (pick_ups.trip_min.max(axis=1) - pick_ups.free_min).clip(0)
    soonest_min = pick_ups.ready_min + np.maximum(loading_min + queue_min + 1, LEAST_FETCH_MIN)
    pick_ups = replace(pick_ups, last_min=np.maximum(pick_ups.last_min - NO_HURRY_MIN, soonest_min))
    needed = vehicles_needed(pick_ups, vehicles)
    calls = fetch(pick_ups, vehicles, max(needed, vehicles.count))
    if calls.people.sum() < pick_ups.people.sum() - 0.5:
        calls = fetch(pick_ups, vehicles, needed)
    people = int(parties.everyone[parties.mode == mode].sum())
    due_min, on_hand = np.full(len(parties), np.inf), done.calls[mode]
    due_min[pick_ups.party] = pick_ups.last_min
    late_min = (on_hand.leave_min - due_min[on_hand.party]).max(initial=0, keepdims=True)
    return Transport(people, vehicles.count, needed, -_earlier(-late_min).item(), calls)


def _earlier(minutes: FloatArray) -> FloatArray:
    return np.asarray(np.floor(minutes / STEP_MIN + 1e-9) * STEP_MIN)
