"""Judge a turn's orders, one after another, on the centre's knowledge alone.

So a refusal gives nothing away, and a page can check an order before the turn ends.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, IntArray
from gisplan.games.flood.board.counters import (
    CONVOY,
    NEAREST,
    Booking,
    Directive,
    Job,
    Status,
    Task,
    Unit,
    UnitKind,
)
from gisplan.games.flood.board.paths import marked, shortest_path
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.grammar import (
    Answer,
    Assign,
    Evacuate,
    Paint,
    Refusal,
    Stay,
    is_act,
    parse_order,
)
from gisplan.games.flood.turn import link_costs as ways
from gisplan.language.message import Message, message

ABLE = {
    Job.MOVE: (UnitKind.PATROL, UnitKind.PUMP),
    Job.PUMP: (UnitKind.PUMP,),
    Job.FOOTBRIDGE: (UnitKind.PUMP,),
    Job.CLEAR: (UnitKind.PATROL, UnitKind.PUMP),
    Job.CORRIDOR: (UnitKind.PATROL,),
    Job.SUPPLY: (UnitKind.BOAT,),
}


class Leave(NamedTuple):
    calls: tuple[Booking, ...]


class Remain(NamedTuple):
    hexes: IntArray


class Dispatch(NamedTuple):
    unit: int
    task: Task


class Refuse(NamedTuple):
    sector: tuple[int, ...]


Order = Leave | Remain | Dispatch | Refuse | Paint


def convoy_under_way(directive: IntArray, status: IntArray) -> bool:
    return bool(((directive == Directive.CONVOY) & (status != Status.ARRIVED)).any())


class Desk:
    """Takes one turn's orders, and remembers what those before have used up."""

    def __init__(self, knowledge: Knowledge, given: Iterable[str] = ()) -> None:
        self.knowledge, self.board = knowledge, knowledge.board
        self.orders_left = knowledge.orders_allowed
        self.calls: list[Booking] = []
        self._called = np.zeros(self.board.hexes, np.int64)
        self._record(knowledge.calls)
        self.demand = knowledge.demand
        self._directive, self._status = knowledge.directive.copy(), knowledge.status.copy()
        self._tasked: set[int] = set()
        for text in given:
            self.submit(text)

    def submit(self, text: str) -> Order | Message:
        """The order to carry out, or the reason for refusing it, which costs nothing."""
        try:
            if is_act(text):
                raise Refusal("facilitator")
            return self._judge(text)
        except Refusal as refusal:
            return refusal.reason

    def _judge(self, text: str) -> Order:
        request = parse_order(self.board, text)
        if isinstance(request, Paint):
            if self.knowledge.turn > 1:
                raise Refusal("forecast_late")
            return request
        if isinstance(request, Answer):
            return self._answer(request)
        if not self.orders_left:
            raise Refusal("no_orders", count=self.knowledge.orders_allowed)
        order: Order
        if isinstance(request, Evacuate):
            order = self._evacuate(request)
        elif isinstance(request, Stay):
            order = self._stay(request)
        else:
            order = self._assign(request)
        self.orders_left -= 1
        return order

    def _answer(self, answer: Answer) -> Order:
        if not self.demand:
            raise Refusal("no_demand")
        sector, self.demand = self.demand, ()
        if not answer.obey:
            return Refuse(sector)
        hexes = np.array(sector)
        return self._call(hexes[self._callable(NEAREST)[hexes]], NEAREST, None)

    def _evacuate(self, request: Evacuate) -> Leave:
        if request.shelter == CONVOY:
            self._check_no_convoy()
            if not self.board.exit.any() or not self.board.rules.progress.convoy_seats:
                raise Refusal("no_exit")
        hexes = self._stroke(request)
        if not (self.board.active & (self.board.present > 0))[hexes].any():
            raise Refusal("nobody")
        if request.zone and not self.knowledge.zone.people[hexes].any():
            raise Refusal("no_zone")
        hexes = hexes[self._callable(request.shelter)[hexes]]
        if request.zone:
            hexes = hexes[self._left_in_zone(request.shelter)[hexes] > 0]
        if not hexes.size:
            raise Refusal("already_out")
        return self._call(hexes, request.shelter, request.people, request.zone)

    def _left_in_zone(self, shelter: int) -> IntArray:
        """A convoy takes over from the earlier orders."""
        known = self.knowledge
        gone = known.arrived if shelter == CONVOY else np.maximum(self._called, known.arrived)
        return known.zone.people - gone

    def _stroke(self, request: Evacuate) -> IntArray:
        largest, limited = self.knowledge.brush, self.board.rules.centre.limited
        if not request.exact:
            if (request.brush or 0) > largest:
                raise Refusal("brush", count=largest)
            return self.board.disc(request.hexes[0], request.brush or largest)
        hexes = np.unique(request.hexes)
        if limited and len(hexes) > 1:
            centres = np.concatenate([self.board.disc(row, largest) for row in hexes])
            if np.bincount(centres).max() < len(hexes):
                raise Refusal("brush", count=largest)
        return hexes

    def _callable(self, shelter: int) -> BoolArray:
        """The hexes with people still to call. A convoy may also take over a stalled walk."""
        free = self._called < self.board.present
        if shelter == CONVOY:
            stalled = (Status.TRANSMITTING, Status.ALERTED, Status.BLOCKED)
            free = (free | np.isin(self._status, stalled)) & (self._status != Status.MOVING)
        else:
            free &= self._directive != Directive.CONVOY
        return self.board.active & (self.board.present > 0) & free

    def _call(self, hexes: IntArray, shelter: int, people: int | None, zone: bool = False) -> Leave:
        everyone = (self._left_in_zone(shelter) if zone else self.board.present)[hexes]
        counts = np.minimum(everyone, people) if people else everyone
        pairs = zip(hexes.tolist(), counts.tolist(), strict=True)
        calls = [Booking(row, shelter, count, zone=zone) for row, count in pairs]
        if shelter == CONVOY:
            self._cancel(hexes)
        self._record(calls)
        self._directive[hexes] = Directive.CONVOY if shelter == CONVOY else Directive.EVACUATE
        self._status[hexes] = Status.TRANSMITTING
        return Leave(tuple(calls))

    def _record(self, calls: Sequence[Booking]) -> None:
        self.calls += calls
        if calls:
            np.add.at(self._called, [call.hex for call in calls], [call.people for call in calls])

    def _cancel(self, hexes: IntArray) -> None:
        self._called[hexes] = 0
        cancelled = marked(self.board, hexes)
        self.calls = [call for call in self.calls if not cancelled[call.hex]]

    def _stay(self, request: Stay) -> Remain:
        inside = (self.board.quarter == request.quarter) & (self.board.present > 0)
        if not inside.any():
            raise Refusal("nobody")
        settled = (self._directive == Directive.STAY) | (self._status == Status.ARRIVED)
        hexes = np.flatnonzero(inside & ~settled)
        if not hexes.size:
            raise Refusal("already_staying", quarter=self.board.quarter_names[request.quarter])
        self._cancel(hexes)
        self._directive[hexes], self._status[hexes] = Directive.STAY, Status.TRANSMITTING
        return Remain(hexes)

    def _check_no_convoy(self) -> None:
        if convoy_under_way(self._directive, self._status):
            raise Refusal("convoy")

    def _assign(self, request: Assign) -> Dispatch:
        names = [unit.name for unit in self.knowledge.units]
        if request.unit not in names:
            raise Refusal("unit", word=request.unit[:40], units=", ".join(names))
        number = names.index(request.unit)
        unit = self.knowledge.units[number]
        if unit.kind not in ABLE[request.job]:
            job, kind = message(f"game.job.{request.job}"), message(f"game.unit.{unit.kind}")
            raise Refusal("unable", unit=unit.name, kind=kind, job=job)
        self._check_no_convoy()
        if number in self._tasked or (unit.kind is UnitKind.BOAT and unit.task):
            raise Refusal("busy", unit=unit.name)
        task = self._task(request)
        if task == unit.task:
            raise Refusal("already_tasked", unit=unit.name)
        self._check_reachable(unit, task)
        self._tasked.add(number)
        return Dispatch(number, task)

    def _task(self, request: Assign) -> Task:
        if len(request.hexes) == 1:
            return Task(request.job, request.hexes)
        if request.job is Job.CORRIDOR:
            return self._corridor(*request.hexes)
        board, known = self.board, self.knowledge
        link = board.link_between(*request.hexes)
        on_foot = request.job is Job.FOOTBRIDGE
        if link < 0 or not board.links.road_class[link]:
            raise Refusal("no_link")
        if on_foot and np.isinf(board.links.walk_steps[link]):
            raise Refusal("no_link")
        if request.job is Job.CLEAR and not ways.clearable(board, known.cards, known.minute, link):
            raise Refusal("nothing_to_clear")
        return Task(request.job, tuple(sorted(request.hexes)), (link,))

    def _corridor(self, start: int, end: int) -> Task:
        board = self.board
        path = shortest_path(board, self.knowledge.walk_costs, start, marked(board, (end,)))
        if path is None or start == end:
            raise Refusal("no_corridor")
        longest = max(round(board.rules.actions.corridor_hexes / board.scale), 1)
        if len(path.links) > longest:
            raise Refusal("long_corridor", count=longest)
        return Task(Job.CORRIDOR, (start,), tuple(path.links.tolist()))

    def _check_reachable(self, unit: Unit, task: Task) -> None:
        if unit.kind is UnitKind.BOAT:
            if not self.board.present[task.hexes[0]]:
                raise Refusal("nobody")
            return
        goals = marked(self.board, task.hexes)
        if shortest_path(self.board, self.knowledge.drive_costs, unit.hex, goals) is None:
            raise Refusal("no_route", unit=unit.name)


def check_order(knowledge: Knowledge, given: Iterable[str], text: str) -> Message | None:
    """Why an order would be refused after those already given this turn, or None."""
    verdict = Desk(knowledge, given).submit(text)
    return verdict if isinstance(verdict, Message) else None
