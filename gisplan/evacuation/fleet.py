"""Buses, ambulances and boats on round trips, and how many it would take to be in time.

The vehicle that is free first goes to the most urgent pick-up that is ready. With seats to spare,
it calls at others nearby that are bound for the same shelter.
"""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.evacuation.parties import DETOUR, Mode
from gisplan.rules.evacuation import Fleet
from gisplan.storage.kernels import kernel

# The trip from each pick-up is known for a start this long after its people are ready.
TRIP_AFTER_MIN = np.array([0.0, 10, 20, 35, 50, 70, 100, 140, 200, 300, 480, 720, 1440])
STOP_MIN = 1.0
LONGEST_CALL_MIN = 5.0  # the longest detour, or wait, for one more pick-up
MOST_VEHICLES = 10_000


@dataclass(frozen=True)
class Vehicles:
    count: int
    seats: int
    boarding_min: float  # for each person
    unloading_min: float
    kmh: float

    @classmethod
    def of(cls, fleet: Fleet, mode: Mode) -> "Vehicles":
        count, seats, boarding_min = {
            Mode.BUS: (fleet.buses, fleet.bus_seats, fleet.bus_boarding_min),
            Mode.AMBULANCE: (fleet.ambulances, fleet.ambulance_seats, fleet.ambulance_boarding_min),
            Mode.BOAT: (fleet.boats, fleet.boat_seats, fleet.boat_boarding_min),
        }[mode]
        kmh = fleet.boat_kmh if mode == Mode.BOAT else fleet.road_kmh
        return cls(count, seats, float(boarding_min), float(fleet.unloading_min), float(kmh))


@dataclass(frozen=True, eq=False)
class PickUps:
    """The parties that wait for one kind of vehicle."""

    party: IntArray
    people: FloatArray
    ready_min: FloatArray
    last_min: FloatArray  # the last minute to drive off, if there is no queue
    free_min: FloatArray  # the trip to the shelter, with no queue
    trip_min: FloatArray  # (pick-ups, TRIP_AFTER_MIN), with the queues and the water
    goal: IntArray
    xy_m: FloatArray
    goal_xy_m: FloatArray


@dataclass(frozen=True, eq=False)
class Calls:
    """Each stop at a pick-up. The calls of one trip share `trip`, `vehicle` and `arrive_min`."""

    party: IntArray
    vehicle: IntArray
    trip: IntArray
    people: FloatArray
    leave_min: FloatArray
    arrive_min: FloatArray


def fetch(pick_ups: PickUps, vehicles: Vehicles, count: int | None = None) -> Calls:
    """Run the round trips. Each vehicle is at its first pick-up when the people there are ready."""
    rows = _fetch(
        vehicles.count if count is None else count,
        vehicles.seats, vehicles.boarding_min, vehicles.unloading_min, vehicles.kmh / 0.06 / DETOUR,
        pick_ups.people.astype(float), pick_ups.ready_min, pick_ups.last_min, pick_ups.free_min,
        pick_ups.trip_min, pick_ups.goal, pick_ups.xy_m, pick_ups.goal_xy_m,
    )  # fmt: skip
    stop, vehicle, trip = rows[:, :3].T.astype(np.int64)
    return Calls(pick_ups.party[stop], vehicle, trip, *rows[:, 3:].T)


def vehicles_needed(pick_ups: PickUps, vehicles: Vehicles) -> int:
    """The fewest that fetch in time everyone whom any number could."""
    most = int(min(np.ceil(pick_ups.people / vehicles.seats).sum(), MOST_VEHICLES))
    wanted = fetch(pick_ups, vehicles, most).people.sum() - 0.5
    too_few, enough = -1, most
    while enough - too_few > 1:
        count = (too_few + enough) // 2
        if fetch(pick_ups, vehicles, count).people.sum() >= wanted:
            enough = count
        else:
            too_few = count
    return enough


@kernel
def _fetch(
    count: int,
    seats: int,
    boarding_min: float,
    unloading_min: float,
    metres_per_min: float,
    people: FloatArray,
    ready_min: FloatArray,
    last_min: FloatArray,
    free_min: FloatArray,
    trip_min: FloatArray,
    goal: IntArray,
    xy_m: FloatArray,
    goal_xy_m: FloatArray,
) -> FloatArray:
    """Rows of pick-up, vehicle, trip, people, minute of leaving, minute of arriving."""
    left, rows, arrivals = people.copy(), [np.zeros(5)][:0], [0.0][:0]
    idle_min = np.full(count, -np.inf)  # +inf once there is nothing more that it can do
    was_at = np.full(count, -1)

    def between_min(a: FloatArray, b: FloatArray) -> float:
        return float(np.hypot(a[0] - b[0], a[1] - b[1]) / metres_per_min)

    def ride_min(stop: int, minute: float) -> float:
        return float(np.interp(minute - ready_min[stop], TRIP_AFTER_MIN, trip_min[stop]))

    def leaving_min(stop: int, there_min: float, boarding: float) -> float:
        """+inf if that is too late."""
        minute = max(there_min, ready_min[stop]) + STOP_MIN + boarding * boarding_min
        late = minute > last_min[stop]
        late = late or minute + ride_min(stop, minute) - free_min[stop] > last_min[stop]
        return np.inf if late else minute

    pending = np.argsort(last_min, kind="mergesort")
    while count and idle_min.min() < np.inf:
        pending = pending[left[pending] > 1e-6]
        vehicle = idle_min.argmin()
        before, stop, minute = was_at[vehicle], -1, np.inf
        start_min = np.inf  # when the boarding at `stop` would start
        for other in pending:
            there_min = idle_min[vehicle]
            if max(there_min, ready_min[other]) >= min(start_min, last_min[other]):
                continue
            if before >= 0 and goal[other] == goal[before]:
                there_min += free_min[other]
            elif before >= 0:
                there_min += between_min(goal_xy_m[before], xy_m[other])
            if max(there_min, ready_min[other]) < start_min:
                leave = leaving_min(other, there_min, min(left[other], seats))
                if leave < np.inf:
                    stop, minute, start_min = other, leave, max(there_min, ready_min[other])
                    if ready_min[other] <= there_min:
                        break
        if stop < 0:
            idle_min[vehicle] = np.inf
            continue

        spare = float(seats)
        while stop >= 0:
            taken = min(left[stop], spare)
            left[stop] -= taken
            spare -= taken
            rows.append(np.array([stop, vehicle, len(arrivals), taken, minute]))
            here, left_min, stop, nearest_min = stop, minute, -1, LONGEST_CALL_MIN
            for other in pending:
                if spare < 1 or goal[other] != goal[here] or left[other] <= 1e-6:
                    continue
                way_min = between_min(xy_m[here], xy_m[other])
                way_min = max(way_min, abs(free_min[here] - free_min[other]))
                way_min = max(way_min, ready_min[other] - left_min)
                if way_min < nearest_min:
                    leave = leaving_min(other, left_min + way_min, min(left[other], spare))
                    if leave < np.inf:
                        stop, minute, nearest_min = other, leave, way_min
        arrivals.append(left_min + ride_min(here, left_min))
        idle_min[vehicle], was_at[vehicle] = arrivals[-1] + unloading_min, here

    table = np.empty((len(rows), 6))
    for number, row in enumerate(rows):
        table[number, :5], table[number, 5] = row, arrivals[int(row[2])]
    return table
