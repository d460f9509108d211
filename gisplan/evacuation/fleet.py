"""Buses, ambulances and boats on round trips, and how many it would take to be in time.

The vehicle that is free first goes to the most urgent pick-up that is ready. With seats to spare,
it calls at others nearby that are bound for the same shelter.
"""

import math
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.evacuation.parties import DETOUR, Mode
from gisplan.rules.evacuation import FleetRules
from gisplan.storage.kernels import inlined, kernel

# The trip from each pick-up is known for a start this long after its people are ready.
TRIP_AFTER_MIN = np.array([0.0, 10, 20, 35, 50, 70, 100, 140, 200, 300, 480, 720, 1440])
STOP_MIN = 1.0
LONGEST_CALL_MIN = 5.0  # the longest detour, or wait, for one more pick-up
MOST_VEHICLES = 10_000


@dataclass(frozen=True)
class Vehicles:
    """The vehicles of one kind: how many there are, their seats and their pace."""

    count: int
    seats: int
    boarding_min: float  # for each person
    unloading_min: float
    kmh: float

    @classmethod
    def of(cls, fleet: FleetRules, mode: Mode) -> "Vehicles":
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
    first: BoolArray  # served first by a fleet that cannot fetch everyone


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
    """Run the round trips, by urgency unless that leaves behind some who should come first."""
    count = vehicles.count if count is None else count
    calls = _round_trips(pick_ups, vehicles, count)

    def carried_first(done: Calls) -> float:
        return float(done.people[np.isin(done.party, pick_ups.party[pick_ups.first])].sum())

    if pick_ups.first.all() or carried_first(calls) >= pick_ups.people[pick_ups.first].sum() - 0.5:
        return calls
    return max(calls, _round_trips(pick_ups, vehicles, count, ranked=True), key=carried_first)


def _round_trips(pick_ups: PickUps, vehicles: Vehicles, count: int, ranked: bool = False) -> Calls:
    """Each vehicle is at its first pick-up when the people there are ready."""
    # Every call empties a pick-up or fills a vehicle.
    most = 2 * len(pick_ups.party) + int(pick_ups.people.sum()) + 1
    rows, per_min = np.empty((most, 6)), vehicles.kmh / 0.06 / DETOUR
    pending = np.lexsort((pick_ups.last_min, ~pick_ups.first & ranked))
    calls = _fetch(
        np.full(count, -np.inf), np.full(count, -1), pending,
        float(vehicles.seats), vehicles.boarding_min, vehicles.unloading_min,
        pick_ups.people.astype(float), pick_ups.ready_min, pick_ups.last_min, pick_ups.free_min,
        pick_ups.trip_min, pick_ups.goal, pick_ups.xy_m / per_min, pick_ups.goal_xy_m / per_min,
        rows,
    )  # fmt: skip
    stop, vehicle, trip = rows[:calls, :3].T.astype(np.int64)
    return Calls(pick_ups.party[stop], vehicle, trip, *rows[:calls, 3:].T.copy())


def vehicles_needed(pick_ups: PickUps, vehicles: Vehicles) -> int:
    """The fewest that fetch in time everyone whom any number could."""
    most = int(min(np.ceil(pick_ups.people / vehicles.seats).sum(), MOST_VEHICLES))
    wanted = _round_trips(pick_ups, vehicles, most).people.sum() - 0.5
    too_few, enough = -1, most
    while enough - too_few > 1:
        count = (too_few + enough) // 2
        if _round_trips(pick_ups, vehicles, count).people.sum() >= wanted:
            enough = count
        else:
            too_few = count
    return enough


@inlined
def _ride_min(trip_min: FloatArray, stop: int, after_min: float) -> float:
    """Between the two nearest of TRIP_AFTER_MIN. `np.interp` takes Numba seconds to compile."""
    late = 1
    while late < len(TRIP_AFTER_MIN) - 1 and TRIP_AFTER_MIN[late] < after_min:
        late += 1
    early_min, late_min = TRIP_AFTER_MIN[late - 1], TRIP_AFTER_MIN[late]
    share = min((after_min - early_min) / (late_min - early_min), 1.0)
    return float(trip_min[stop, late - 1] * (1 - share) + trip_min[stop, late] * share)


@inlined
def _between_min(a_min: FloatArray, a: int, b_min: FloatArray, b: int) -> float:
    return math.hypot(a_min[a, 0] - b_min[b, 0], a_min[a, 1] - b_min[b, 1])


@kernel
def _fetch(
    idle_min: FloatArray,  # by vehicle; +inf once there is nothing more that it can do
    was_at: IntArray,  # by vehicle: its last pick-up
    pending: IntArray,  # the pick-ups, most urgent first
    seats: float,
    boarding_min: float,
    unloading_min: float,
    left: FloatArray,
    ready_min: FloatArray,
    last_min: FloatArray,
    free_min: FloatArray,
    trip_min: FloatArray,
    goal: IntArray,
    xy_min: FloatArray,  # places, in minutes of travel
    goal_xy_min: FloatArray,
    rows: FloatArray,
) -> int:
    """Fill `rows` with pick-up, vehicle, trip, people, and the minutes of leaving and arriving."""
    calls, trips, waiting = 0, 0, len(pending)
    while waiting and len(idle_min):
        vehicle = 0
        for other in range(len(idle_min)):
            if idle_min[other] < idle_min[vehicle]:
                vehicle = other
        now_min, before = idle_min[vehicle], was_at[vehicle]
        if now_min == np.inf:
            break
        here, spare, first_call = -1, seats, calls
        while spare >= 1:
            # The first call is the one that can start soonest; the others, the nearest to the last.
            stop, leave_min = -1, np.inf
            start_min = np.inf if here < 0 else now_min + LONGEST_CALL_MIN
            for place in range(waiting):
                other = pending[place]
                if left[other] <= 1e-6 or (here >= 0 and goal[other] != goal[here]):
                    continue
                if here >= 0:
                    travel_min = _between_min(xy_min, here, xy_min, other)
                    travel_min = max(travel_min, abs(free_min[here] - free_min[other]))
                elif before >= 0 and goal[other] != goal[before]:
                    travel_min = _between_min(goal_xy_min, before, xy_min, other)
                else:
                    travel_min = free_min[other]
                there_min = max(now_min + travel_min, ready_min[other])
                if there_min >= start_min:
                    continue
                minute = there_min + STOP_MIN + min(left[other], spare) * boarding_min
                queue_min = _ride_min(trip_min, other, minute - ready_min[other]) - free_min[other]
                if minute + max(queue_min, 0.0) <= last_min[other]:
                    stop, leave_min, start_min = other, minute, there_min
                    if here < 0 and there_min > ready_min[other]:
                        break  # they are the most urgent of those who are kept waiting
            if stop < 0:
                break
            taken = min(left[stop], spare)
            left[stop] -= taken
            rows[calls, 0], rows[calls, 1], rows[calls, 2] = stop, vehicle, trips
            rows[calls, 3], rows[calls, 4] = taken, leave_min
            here, now_min, spare, calls = stop, leave_min, spare - taken, calls + 1
        if here < 0:
            idle_min[vehicle] = np.inf
            continue
        arrive_min = now_min + _ride_min(trip_min, here, now_min - ready_min[here])
        for call in range(first_call, calls):
            rows[call, 5] = arrive_min
        idle_min[vehicle], was_at[vehicle], trips = arrive_min + unloading_min, here, trips + 1
        kept = 0
        for place in range(waiting):
            if left[pending[place]] > 1e-6:
                pending[kept] = pending[place]
                kept += 1
        waiting = kept
    return calls
