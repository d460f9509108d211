"""What the centre can expect of an order, worked out from its knowledge alone."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gisplan.games.flood.board.counters import NEVER, ROUNDING, Booking, Status, UnitKind
from gisplan.games.flood.board.opening import turn_span
from gisplan.games.flood.board.paths import marked, shortest_path
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.judging import Desk, Dispatch, Leave, Remain
from gisplan.games.flood.orders.reservations import Reservations, Trip
from gisplan.games.flood.turn.units import move_points, work_min
from gisplan.language.message import Message


@dataclass(frozen=True)
class Preview:
    """Times are the earliest possible: with no failed roll, no crowding and no new water."""

    refusal: Message | None = None
    hexes: tuple[int, ...] = ()  # that the order would reach
    people: int = 0  # who would leave; for `stay`, who would go upstairs
    trips: tuple[Trip, ...] = ()  # `arrival_min(knowledge, trip)` dates each
    unplaced: int = 0  # who would be left with no known route or place; for `stay`, who cannot
    route: tuple[int, ...] = ()  # a unit's hexes, from its own
    links: tuple[int, ...] = ()  # that the unit would act on
    arrival_min: int | None = None  # of the last people, or of a unit's effect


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
    return max(start_min + _walking_min(knowledge, trip), knowledge.minute + rules.clock.step_min)


def preview_order(knowledge: Knowledge, given: Iterable[str], text: str) -> Preview:
    """What an order would do after those already given this turn."""
    desk, board = Desk(knowledge, given), knowledge.board
    order = desk.submit(text)
    if isinstance(order, Message):
        return Preview(refusal=order)
    if isinstance(order, Leave):
        return _preview_leaving(knowledge, desk.calls[: -len(order.calls)], order.calls)
    if isinstance(order, Remain):
        exposed = int(knowledge.still_to_leave[order.hexes].clip(0).sum())
        climbing = int((board.present - knowledge.leavers)[order.hexes].sum())
        hexes = tuple(order.hexes.tolist())
        return Preview(hexes=hexes, people=climbing, unplaced=exposed)
    if isinstance(order, Dispatch):
        return _preview_task(knowledge, order)
    return Preview(hexes=order[0])


def _walking_min(knowledge: Knowledge, trip: Trip) -> int:
    steps = max(math.ceil(trip.target / usual_pace(knowledge) - ROUNDING), 1)
    return steps * knowledge.board.rules.clock.step_min


def _preview_leaving(
    knowledge: Knowledge, earlier: list[Booking], calls: tuple[Booking, ...]
) -> Preview:
    waiting = knowledge.leavers - replace(knowledge, calls=tuple(earlier)).ordered_out
    people = sum(min(call.people, int(waiting[call.hex])) for call in calls)
    trips = Expectation(knowledge, earlier).add(calls)
    arrivals = (knowledge.minute + _walking_min(knowledge, trip) for trip in trips)
    return Preview(
        hexes=tuple(call.hex for call in calls),
        people=people,
        trips=tuple(trips),
        unplaced=max(people - sum(trip.people for trip in trips), 0),
        arrival_min=max(arrivals, default=None),
    )


def _preview_task(knowledge: Knowledge, order: Dispatch) -> Preview:
    board, unit, task = knowledge.board, knowledge.units[order.unit], order.task
    route, travel_steps = (unit.hex, *task.hexes), 0
    if unit.kind is not UnitKind.BOAT:
        path = shortest_path(board, knowledge.drive_costs, unit.hex, marked(board, task.hexes))
        assert path
        route, points, left = tuple(path.hexes.tolist()), move_points(board.rules, unit.kind), 0.0
        for cost in knowledge.drive_costs[path.links]:
            if cost > left + ROUNDING:
                steps = math.ceil(cost / points - ROUNDING)
                travel_steps, left = travel_steps + steps, steps * points
            left -= cost
    step_min = board.rules.clock.step_min
    minutes = max(travel_steps * step_min + work_min(board.rules, task.job), step_min)
    return Preview(
        hexes=task.hexes, route=route, links=task.links, arrival_min=knowledge.minute + minutes
    )
