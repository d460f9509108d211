"""Walkers and cars along their routes, with queues, until they arrive or water stops them.

Cars follow Newell's (2002) simplified car-following, taken link by link: a link lets cars in and
out one headway apart, holds only as many as fit, and frees a place at its entrance only when the
gap left at its exit has travelled back. So a queue spills into the streets behind it. Where streets
merge, drivers take turns.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.evacuation.roads import Roads, Routes
from gisplan.evacuation.water import StreetWater
from gisplan.rules.ruleset import Rules
from gisplan.storage.kernels import inlined, kernel

# After this long at the head of a queue a driver squeezes in, so that a ring of queues unlocks.
PATIENCE_MIN = 5.0


@dataclass(frozen=True, eq=False)
class Traffic:
    """Each car's journey, and every passage along a link, in the order in which they entered it."""

    arrive_min: FloatArray  # +inf for a car that water stopped
    in_water: BoolArray  # water rose round it; the other stopped cars found the road ahead closed
    first: IntArray  # link k's passages are `first[k]` up to `first[k] + count[k]`
    count: IntArray
    enter_min: FloatArray
    leave_min: FloatArray


def walk(
    roads: Roads,
    routes: Routes,
    route: IntArray,
    people: FloatArray,
    start_min: FloatArray,
    water: StreetWater,
    rules: Rules,
) -> FloatArray:
    """When each knot of walkers arrives, or +inf. A street lets in what its width allows."""
    return _walk(
        route, people, start_min, routes.first, routes.street,
        roads.walk_min, roads.walkers_per_min, *water.window_min(rules.water.blocking_m),
    )  # fmt: skip


def drive(
    roads: Roads,
    routes: Routes,
    route: IntArray,
    start_min: FloatArray,
    water: StreetWater,
    rules: Rules,
) -> Traffic:
    """Car c sets out along route `route[c]` at `start_min[c]`."""
    figures, links = rules.evacuation, len(roads.tail)
    cars = np.bincount(route, minlength=len(routes))
    passages = np.bincount(routes.link, cars[routes.owner], links).astype(np.int64)
    # Cars wait to join their first link in a driveway, which is link `links` + that link's number.
    moving = np.flatnonzero(np.diff(routes.first)[route] > 0)
    moving = moving[np.argsort(start_min[moving], kind="stable")]
    driveways = np.bincount(routes.link[routes.first[route[moving]]], minlength=links)
    first = np.append(0, np.concatenate([passages, driveways]).cumsum())
    room = np.ceil(roads.length_m * roads.lanes / figures.queued_car_m).clip(1).astype(np.int64)
    arrive_min, in_water, count, enter_min, leave_min = _drive(
        moving, routes.first[route], routes.first[route + 1], start_min, routes.link, first,
        room, roads.length_m, roads.lanes, roads.speed_kmh,
        figures.gap_s / 60, figures.queued_car_m,
        *water.window_min(rules.planning.vehicle_depth_m), _slowing(water),
    )  # fmt: skip
    return Traffic(arrive_min, in_water, first, count, enter_min, leave_min)


def trip_min(
    roads: Roads,
    routes: Routes,
    route: IntArray,
    start_min: FloatArray,
    water: StreetWater,
    traffic: Traffic,
    top_kmh: float,
) -> FloatArray:
    """How long a vehicle takes among the cars, passing none, for (routes, times) of start."""
    row, column = unroll(np.full(len(route), start_min.shape[1]))
    taken = _follow_traffic(
        routes.first[route[row]], routes.first[route[row] + 1], start_min[row, column], routes.link,
        roads.length_m, np.minimum(roads.speed_kmh, top_kmh), _slowing(water),
        traffic.first, traffic.count, traffic.enter_min, traffic.leave_min,
    )  # fmt: skip
    return taken.reshape(start_min.shape)


Slowing = tuple[IntArray, FloatArray, FloatArray, FloatArray]


def _slowing(water: StreetWater) -> Slowing:
    return water.row, water.from_min, water.until_min, water.top_kmh


@inlined
def _metres_per_min(dry_kmh: float, slowing: Slowing, street: int, minute: float) -> float:
    rows, from_min, until_min, top_kmh = slowing
    kmh, row = dry_kmh, rows[street]
    if row >= 0:
        for depth in range(len(top_kmh)):
            if not from_min[row, depth] <= minute < until_min[row, depth]:
                break
            kmh = min(kmh, top_kmh[depth])
    return kmh / 0.06


@kernel
def _walk(
    route: IntArray,
    people: FloatArray,
    start_min: FloatArray,
    first: IntArray,
    street_of: IntArray,
    walk_min: FloatArray,
    walkers_per_min: FloatArray,
    close_min: FloatArray,
    open_min: FloatArray,
) -> FloatArray:
    arrive_min = np.full(len(route), np.inf)
    free_min = np.full(len(walk_min), -np.inf)
    heap = [(start_min[knot], knot, first[route[knot]]) for knot in range(len(route))]
    heapq.heapify(heap)
    while heap:
        minute, knot, step = heapq.heappop(heap)
        if step == first[route[knot] + 1]:
            arrive_min[knot] = minute
            continue
        street = street_of[step]
        enter_min = max(minute, free_min[street])
        all_in_min = enter_min + people[knot] / walkers_per_min[street]
        if all_in_min + walk_min[street] <= close_min[street] or enter_min >= open_min[street]:
            free_min[street] = all_in_min
            heapq.heappush(heap, (enter_min + walk_min[street], knot, step + 1))
    return arrive_min


@kernel
def _drive(
    moving: IntArray,
    first_step: IntArray,
    last_step: IntArray,
    start_min: FloatArray,
    link_of: IntArray,
    first: IntArray,
    room: IntArray,
    length_m: FloatArray,
    lanes: FloatArray,
    speed_kmh: FloatArray,
    gap_min: float,
    car_m: float,
    close_min: FloatArray,
    open_min: FloatArray,
    slowing: Slowing,
) -> tuple[FloatArray, BoolArray, IntArray, FloatArray, FloatArray]:
    """Only the car at the head of a link has an event: the minute at which it could leave it."""
    cars, links = len(start_min), 2 * len(room)
    arrive_min, in_water = start_min.copy(), np.zeros(cars, np.bool_)
    step, on = first_step.copy(), np.zeros(cars, np.int64)  # its next step, and its present link
    ready_min, headway_min = start_min.copy(), np.zeros(cars)
    entered, left = np.zeros(2 * links, np.int64), np.zeros(2 * links, np.int64)
    car_in = np.empty(first[-1], np.int64)
    enter_min, leave_min = np.zeros(first[-1]), np.zeros(first[-1])
    next_in_min, next_out_min = np.full(links, -np.inf), np.full(2 * links, -np.inf)
    # The cars that wait at a link's entrance are a list, from `waiting` on through `behind`.
    waiting, behind = np.full(links, -1), np.full(cars, -1)

    heap = [(0.0, 0, 0)][:0]  # minute, car, and the step at which its patience ends, or -1
    for car in moving:
        on[car] = link = links + link_of[step[car]]
        car_in[first[link] + entered[link]] = car
        entered[link] += 1
        if entered[link] == 1:
            heapq.heappush(heap, (start_min[car], int(car), -1))

    freed = [0][:0]  # links that may have room for a car that waits
    while heap or freed:
        if freed:
            link = freed.pop()
            car = waiting[link]
            if car < 0 or entered[link] - left[link] >= room[link // 2]:
                continue
            waiting[link], minute = behind[car], ready_min[car]
            freed.append(link)
        else:
            minute, car, impatient_at = heapq.heappop(heap)
            link = link_of[step[car]] if step[car] < last_step[car] else -1
            if impatient_at >= 0:
                if step[car] != impatient_at:
                    continue
                # The list is in order of arrival, so the first to lose patience is at its head.
                car = waiting[link]
                waiting[link] = behind[car]
            elif link >= 0 and entered[link] - left[link] >= room[link // 2]:
                ready_min[car], behind[car], last = minute, -1, waiting[link]
                while last >= 0 and behind[last] >= 0:
                    last = behind[last]
                if last < 0:
                    waiting[link] = car
                else:
                    behind[last] = car
                heapq.heappush(heap, (minute + PATIENCE_MIN, car, step[car]))
                continue

        street = link // 2
        if link >= 0:
            minute = max(minute, next_in_min[link])
            ahead = entered[link] - room[street]
            if 0 <= ahead < left[link]:
                wave_min = room[street] * gap_min / lanes[street]
                minute = max(minute, leave_min[first[link] + ahead] + wave_min)

        # The car leaves the link that it is on, and the one behind it comes to the head.
        old = on[car]
        slot = first[old] + left[old]
        leave_min[slot], next_out_min[old] = minute, minute + headway_min[car]
        left[old] += 1
        if left[old] < entered[old]:
            follower = car_in[slot + 1]
            heapq.heappush(heap, (max(ready_min[follower], next_out_min[old]), follower, -1))
        if old < links:
            freed.append(old)
            in_water[car] = close_min[old // 2] < minute and enter_min[slot] < open_min[old // 2]

        if in_water[car] or (link >= 0 and close_min[street] <= minute < open_min[street]):
            arrive_min[car], step[car] = np.inf, last_step[car]
        elif link < 0:
            arrive_min[car] = minute
        else:
            speed = _metres_per_min(speed_kmh[street], slowing, street, minute)
            ready_min[car] = minute + length_m[street] / speed
            headway_min[car] = (gap_min + car_m / speed) / lanes[street]
            next_in_min[link] = minute + headway_min[car]
            slot = first[link] + entered[link]
            car_in[slot], enter_min[slot], on[car] = car, minute, link
            entered[link] += 1
            step[car] += 1
            if entered[link] - left[link] == 1:
                heapq.heappush(heap, (max(ready_min[car], next_out_min[link]), car, -1))
    return arrive_min, in_water, entered, enter_min, leave_min


@kernel
def _follow_traffic(
    first_step: IntArray,
    last_step: IntArray,
    start_min: FloatArray,
    link_of: IntArray,
    length_m: FloatArray,
    speed_kmh: FloatArray,
    slowing: Slowing,
    first: IntArray,
    count: IntArray,
    enter_min: FloatArray,
    leave_min: FloatArray,
) -> FloatArray:
    taken = np.empty(len(start_min))
    for trip, start in enumerate(start_min):
        minute = start
        for link in link_of[first_step[trip] : last_step[trip]]:
            street = link // 2
            ahead, later = 0, count[link]  # a bisection for the cars that entered before it
            while ahead < later:
                middle = (ahead + later) // 2
                if enter_min[first[link] + middle] < minute:
                    ahead = middle + 1
                else:
                    later = middle
            minute += length_m[street] / _metres_per_min(speed_kmh[street], slowing, street, minute)
            if ahead:
                minute = max(minute, leave_min[first[link] + ahead - 1])
        taken[trip] = minute - start
    return taken
