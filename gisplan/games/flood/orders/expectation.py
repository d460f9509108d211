"""The routes and arrival times that the centre expects, worked out from its knowledge alone."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from gisplan.games.flood.board.counters import NEVER, ROUNDING, Booking, Status
from gisplan.games.flood.board.opening import turn_span
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.reservations import Reservations, Trip


class Expectation:
    """The evacuations ordered so far, routed over the water that the centre knows of."""

    def __init__(self, knowledge: Knowledge, calls: Iterable[Booking] | None = None) -> None:
        board = knowledge.board
        self._waiting = knowledge.still_to_leave
        self.reservations = Reservations(
            board,
            knowledge.walk_costs,
            np.isfinite(knowledge.drive_costs),
            knowledge.shelter_open,
            knowledge.zone.shelters,
            board.shelters.places - knowledge.occupants,
            board.rules.progress.convoy_seats,
        )
        self.trips: list[Trip] = []
        self.add(_outstanding(knowledge, knowledge.calls if calls is None else calls))

    def add(self, calls: Iterable[Booking]) -> list[Trip]:
        """Place some more people, and return their trips."""
        first = len(self.trips)
        for call in calls:
            wanting = min(call.people, int(self._waiting[call.hex]))
            trips = self.reservations.place(Booking(call.hex, call.shelter, wanting))
            self._waiting[call.hex] -= sum(trip.people for trip in trips)
            self.trips += trips
        return self.trips[first:]


def _outstanding(knowledge: Knowledge, calls: Iterable[Booking]) -> Iterator[Booking]:
    """Those calls less the people who have arrived, who answered the oldest first."""
    arrived, done = knowledge.arrived.tolist(), (knowledge.status == Status.ARRIVED).tolist()
    for call in calls:
        answered = min(call.people, arrived[call.hex])
        arrived[call.hex] -= answered
        if answered < call.people and not done[call.hex]:
            yield call._replace(people=call.people - answered) if call.zone else call


def expected_trips(knowledge: Knowledge) -> list[Trip]:
    """The routes to draw for a player: the true ones would give the water away."""
    return Expectation(knowledge).trips


def usual_pace(knowledge: Knowledge) -> float:
    """An unescorted evacuation's gain a step, on a dry route."""
    rules = knowledge.board.rules
    return rules.progress.alone * (rules.night.progress_share if knowledge.night else 1)


def arrival_min(knowledge: Knowledge, trip: Trip) -> int:
    rules, set_off = knowledge.board.rules, int(knowledge.set_off_turn[trip.hex])
    start_min = knowledge.minute if set_off == NEVER else turn_span(rules, set_off).start_min
    return max(start_min + walking_min(knowledge, trip), knowledge.minute + rules.clock.step_min)


def walking_min(knowledge: Knowledge, trip: Trip) -> int:
    steps = max(math.ceil(trip.target / usual_pace(knowledge) - ROUNDING), 1)
    return steps * knowledge.board.rules.clock.step_min
