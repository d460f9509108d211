"""The vehicles that a plan needs, and what those on hand can do."""

from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.evacuation.fleet import STOP_MIN, Calls, PickUps, Vehicles, fetch, vehicles_needed

# Added to every deadline of a dry run, which keeps their order and lets the fleet finish.
NO_HURRY_MIN = 1e6
# The least time that an order leaves for the fleet, once people are ready.
LEAST_FETCH_MIN = 60


@dataclass(frozen=True, eq=False)
class FetchBy:
    """By party, the last minute to be driven off. None where the plan has no such aim."""

    water_min: FloatArray
    rain_min: FloatArray | None
    dark_min: FloatArray | None


@dataclass(frozen=True, eq=False)
class Transport:
    """One kind of vehicle."""

    people: int
    on_hand: int
    needed: int  # to be ahead of the water
    before_rain: int | None  # to have everyone in by minute 0; None if no number could
    before_dark: int | None
    late_min: float  # how much sooner the orders must come for those on hand to be enough
    calls: Calls  # with those on hand, who leave out what the water does not let them reach
    calls_needed: Calls  # with enough

    @property
    def more(self) -> int:
        return max(self.needed - self.on_hand, 0)


def plan_transport(
    pick_ups: PickUps, vehicles: Vehicles, deadlines: FetchBy, people: int
) -> Transport:
    """The timetable keeps the strictest of the deadlines that the vehicles on hand can.

    Those who cannot be ready before the water are fetched within the hour after they are.
    """
    loading_min = STOP_MIN + vehicles.seats * vehicles.boarding_min
    queue_min = (pick_ups.trip_min.max(axis=1) - pick_ups.free_min).clip(0)
    soonest_min = pick_ups.ready_min + np.maximum(loading_min + queue_min + 1, LEAST_FETCH_MIN)

    def meet(due_min: FloatArray) -> tuple[int, Calls]:
        """The fewest vehicles that do, and the timetable with those on hand if they are enough."""
        due = replace(pick_ups, last_min=np.maximum(due_min[pick_ups.party], soonest_min))
        fewest, calls = vehicles_needed(due, vehicles), fetch(due, vehicles)
        if calls.people.sum() >= pick_ups.people.sum() - 0.5:
            return min(fewest, vehicles.count), calls
        return fewest, fetch(due, vehicles, fewest)

    needed, enough = meet(deadlines.water_min)
    counts: list[int | None] = []
    for due_min in (deadlines.rain_min, deadlines.dark_min):
        counts.append(None)
        if due_min is not None:
            count, calls = meet(due_min)
            if (calls.leave_min <= due_min[calls.party] + 1e-6).all():
                counts[-1] = count
                if count <= max(needed, vehicles.count):
                    needed, enough = min(needed, count), calls
    rain, dark = counts
    if needed <= vehicles.count:
        return Transport(people, vehicles.count, needed, rain, dark, 0, enough, enough)

    water_min = deadlines.water_min
    calls = fetch(replace(pick_ups, last_min=water_min[pick_ups.party]), vehicles)
    slow = fetch(replace(pick_ups, last_min=water_min[pick_ups.party] + NO_HURRY_MIN), vehicles)
    late_min = float((slow.leave_min - water_min[slow.party]).max(initial=0))
    return Transport(people, vehicles.count, needed, rain, dark, late_min, calls, enough)
