"""One evacuation: every party gets its order, gets ready, and walks, drives or is fetched."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.evacuation.fleet import TRIP_AFTER_MIN, Calls, PickUps, Vehicles, fetch
from gisplan.evacuation.parties import FETCHED, NO_SHELTER, NO_SITE, Mode, Parties
from gisplan.evacuation.response import READY_SHARE, Response
from gisplan.evacuation.roads import Roads
from gisplan.evacuation.traffic import Traffic, drive, trip_min, walk
from gisplan.evacuation.water import StreetWater
from gisplan.rules.ruleset import Rules

# Walkers move in knots, each with its own delay.
KNOT_PEOPLE, FEWEST_KNOTS = 20, 10
GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Evacuation:
    """What became of each party in one storm.

    Each party's people, as shares that add up to 1 over the first six arrays.

    Arrivals are listed from `party` to `arrive_min`, whether or not a place awaits them.
    """

    safe: FloatArray  # in a dry shelter, or with friends
    stayed: FloatArray  # never set out
    stopped: FloatArray  # met water before they could leave, or on the way
    in_cars: FloatArray  # water rose round their car
    not_fetched: FloatArray  # no vehicle came in time, or they had nowhere to go
    no_place: FloatArray  # got through, but their shelter had flooded or there was none
    party: IntArray
    share: FloatArray
    start_min: FloatArray
    arrive_min: FloatArray
    pick_ups: dict[Mode, PickUps]
    calls: dict[Mode, Calls]

    def in_by_min(self, share: float = READY_SHARE) -> FloatArray:
        """When that share of each party's arrivals are in; NaN if nobody arrives."""
        order = np.lexsort((self.arrive_min, self.party))
        party, so_far = self.party[order], self.share[order].cumsum()
        total = np.bincount(self.party, self.share, len(self.safe))
        arrived = np.flatnonzero(total > 0)
        wanted = (total.cumsum() - (1 - share) * total)[arrived]
        first, last = (np.searchsorted(party, arrived, side) for side in ("left", "right"))
        found = np.searchsorted(so_far, wanted - 1e-9).clip(first, last - 1)
        minutes = np.full(len(total), np.nan)
        minutes[arrived] = self.arrive_min[order][found]
        return minutes


FATES = "safe", "stayed", "stopped", "in_cars", "not_fetched", "no_place"


def evacuate(
    roads: Roads,
    parties: Parties,
    order_min: FloatArray,
    water: StreetWater,
    response: Response,
    rules: Rules,
    flooded_sites: BoolArray | None = None,
    due_min: FloatArray | None = None,
) -> Evacuation:
    """Simulate one storm. `order_min` is by group, on the water's clock.

    `due_min` is the last minute at which each party is fetched. By default people wait, from the
    flood's coming or from a later order, for as long as the rules let them stay upstairs.
    """
    groups, count = parties.groups, len(parties)
    going = np.where(groups.site == NO_SITE, 1 - response.never_share, 1.0)[parties.group]
    people = parties.everyone * going * (parties.goal >= 0)
    start = _Start(roads, parties, order_min, water, response, rules)

    walkers = np.where(parties.mode == Mode.WALK, people, 0)
    knots = np.maximum(np.ceil(walkers / KNOT_PEOPLE), FEWEST_KNOTS) * (walkers > 0)
    knot, knot_share, knot_min = start.spread(knots.astype(np.int64))
    knot_min += groups.gather_min[parties.group[knot]] / 2
    sizes = walkers[knot] * knot_share
    walked_min = walk(roads, parties.routes, knot, sizes, knot_min, water, rules)

    drivers = np.where(parties.mode == Mode.CAR, people, 0)
    cars = np.maximum(np.rint(drivers / rules.evacuation.people_per_car), 1) * (drivers > 0)
    car, car_share, car_min = start.spread(cars.astype(np.int64))
    traffic = drive(roads, parties.routes, car, car_min, water, rules)

    waiting = people * start.gathered(np.arange(count), start.ready_min)
    if due_min is None:
        flood_min = np.nan_to_num(start.close_min.min(), posinf=0)
        due_min = np.maximum(start.order_min, flood_min) + rules.planning.upstairs_max_hours * 60
    pick_ups = {mode: start.pick_ups(mode, waiting, traffic, due_min) for mode in FETCHED}
    calls = {
        mode: fetch(each, Vehicles.of(rules.evacuation.fleet, mode))
        for mode, each in pick_ups.items()
    }

    carried = [each.people / people[each.party] for each in calls.values()]
    party = np.concatenate([knot, car, *(each.party for each in calls.values())])
    share = np.concatenate([knot_share, car_share, *carried]) * going[party]
    arrive_min = np.concatenate(
        [walked_min, traffic.arrive_min, *(each.arrive_min for each in calls.values())]
    )
    start_min = np.concatenate([knot_min, car_min, *(each.leave_min for each in calls.values())])
    through = np.isfinite(arrive_min) & (share > 0)
    party, share, start_min, arrive_min = (
        a[through] for a in (party, share, start_min, arrive_min)
    )
    arrived = np.bincount(party, share, count)

    everyone = np.maximum(parties.everyone, 1)
    in_cars = np.bincount(car, car_share * traffic.in_water, count).astype(float) * going
    left = np.where(np.isin(parties.mode, FETCHED), waiting / everyone - arrived, 0)
    left = np.where(parties.goal < 0, going, left).clip(0)
    placed = parties.shelter != NO_SHELTER
    if flooded_sites is not None:
        placed[placed] = ~flooded_sites[parties.shelter[placed]]
    no_place = arrived * ~placed * parties.people / everyone
    stopped = (going - arrived - in_cars - left).clip(0)
    return Evacuation(
        arrived - no_place, 1 - going, stopped, in_cars, left, no_place,
        party, share, start_min, arrive_min, pick_ups, calls,
    )  # fmt: skip


def ready_after_min(
    parties: Parties, response: Response, rules: Rules, share: float = READY_SHARE
) -> FloatArray:
    """For each party, from the order until that share of it is out of the door."""
    groups = parties.groups
    households = response.delay_min(rules, groups.sirens, share)
    return np.where(groups.site == NO_SITE, households, groups.preparation_min)[parties.group]


class _Start:
    """From the order to the meeting point."""

    def __init__(
        self,
        roads: Roads,
        parties: Parties,
        order_min: FloatArray,
        water: StreetWater,
        response: Response,
        rules: Rules,
    ) -> None:
        self.roads, self.parties, self.water = roads, parties, water
        self.response, self.rules, groups = response, rules, parties.groups
        self.order_min = order_min[parties.group]
        self.ready_min = self.order_min + ready_after_min(parties, response, rules)
        self.close_min = water.window_min(rules.water.blocking_m)[0]
        # Members in order of group, then of their deadline, with their people added up.
        self._minutes, rank = np.unique(
            groups.leave_home_by_min(roads, self.close_min), return_inverse=True
        )
        keys = groups.member_group * (len(self._minutes) + 1) + rank
        order = np.argsort(keys, kind="stable")
        self._keys, self._so_far = keys[order], np.append(0, groups.member_people[order].cumsum())

    def gathered(self, party: IntArray, minute: FloatArray) -> FloatArray:
        """The share of a party's group whose way to the meeting point is still open by then."""
        span = len(self._minutes) + 1
        base = self.parties.group[party] * span
        first, late, last = (
            self._so_far[np.searchsorted(self._keys, base + rank)]
            for rank in (0, np.searchsorted(self._minutes, minute), span)
        )
        return np.asarray((last - late) / np.maximum(last - first, 1e-12))

    def spread(self, counts: IntArray) -> tuple[IntArray, FloatArray, FloatArray]:
        """Divide parties into that many lots each: its party, its share of it, and when it leaves.

        Lots leave at evenly spaced quantiles of the delay, shifted from one party to the next. A
        lot whose homes are all under water by then is left out.
        """
        groups = self.parties.groups
        party, place = unroll(counts)
        group = self.parties.group[party]
        quantile = (place + (0.5 + groups.meeting[group] * GOLDEN) % 1) / counts[party]
        delay_min = self.response.delay_min(self.rules, groups.sirens[group], quantile)
        delay_min = np.where(
            groups.site[group] == NO_SITE, delay_min, groups.preparation_min[group]
        )
        minute = self.order_min[party] + delay_min
        share = self.gathered(party, minute) / counts[party]
        return party[share > 0], share[share > 0], minute[share > 0]

    def pick_ups(
        self, mode: Mode, waiting: FloatArray, traffic: Traffic, due_min: FloatArray
    ) -> PickUps:
        roads, parties, fleet = self.roads, self.parties, self.rules.evacuation.fleet
        party = np.flatnonzero((parties.mode == mode) & (waiting > 0))
        groups, group, routes = parties.groups, parties.group[party], parties.routes
        ready_min = self.ready_min[party] + groups.gather_min[group]
        free_min = parties.travel_min(roads, fleet)[party]
        last_min = due_min[party]
        last_min = np.minimum(
            last_min, np.append(self.close_min, np.inf)[groups.meeting_street[group]]
        )
        starts = ready_min[:, None] + TRIP_AFTER_MIN
        if mode == Mode.BOAT:
            trips = free_min[:, None] + np.zeros_like(starts)
        else:
            trips = trip_min(roads, routes, party, starts, self.water, traffic, fleet.road_kmh)
            close_min, open_min = self.water.window_min(self.rules.planning.vehicle_depth_m)
            # Water that has gone by the time people are ready is no obstacle.
            gone = open_min[routes.street] <= self.ready_min[routes.owner]
            close_min = np.where(gone, np.inf, close_min[routes.street])
            by_road = routes.latest_start_min(parties.step_min(roads, fleet), close_min)
            last_min = np.minimum(last_min, by_road[party])
        goal = parties.goal[party]
        # A trip with no shelter at its end waits for one to be found, unless it is a rescue.
        placed = parties.shelter[party] != NO_SHELTER
        first = placed | (groups.site[group] != NO_SITE) | (mode == Mode.BOAT)
        return PickUps(
            party, waiting[party], ready_min, last_min, free_min, trips,
            goal, roads.in_metres(groups.lon_lat[group]), roads.xy_m[goal], first,
        )  # fmt: skip
