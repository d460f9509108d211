"""Judge a turn's orders, one after another, on the centre's knowledge alone.

So a refusal gives nothing away, and a page can check an order before the turn ends.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from gisplan.arrays import IntArray
from gisplan.games.flood.board.counters import Booking, Directive, Status, convoy_under_way
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.evacuate import Evacuate
from gisplan.games.flood.orders.forecast import Paint
from gisplan.games.flood.orders.grammar import Refusal, is_act
from gisplan.games.flood.orders.mayor import MayorAnswer
from gisplan.games.flood.orders.order import Order, Preview
from gisplan.games.flood.orders.stay import Stay
from gisplan.games.flood.orders.tasks import Assign
from gisplan.language.message import Message

KINDS: tuple[type[Order], ...] = (Evacuate, Stay, Assign, MayorAnswer, Paint)
VERBS = {verb: kind for kind in KINDS for verb in kind.verbs}


def parse_order(board: Board, text: str) -> Order:
    verb, *words = text.split() or [""]
    if verb.lower() not in VERBS:
        raise Refusal("verb", word=verb[:40])
    return VERBS[verb.lower()].read(board, verb.lower(), words)


class Desk:
    """Takes one turn's orders, and remembers what those before have used up."""

    def __init__(self, knowledge: Knowledge, given: Iterable[str] = ()) -> None:
        self.knowledge, self.board = knowledge, knowledge.board
        self.orders_left = knowledge.orders_allowed
        self.calls: list[Booking] = []
        self.called = np.zeros(self.board.hexes, np.int64)  # people in those calls, by hex
        self.record(knowledge.calls)
        self.demand = knowledge.demand
        self.directive, self.status = knowledge.directive.copy(), knowledge.status.copy()
        self.tasked: list[str] = []  # the names of the units
        for text in given:
            self.submit(text)

    def submit(self, text: str) -> Order | Message:
        """The order to carry out, or the reason for refusing it, which costs nothing."""
        try:
            if is_act(text):
                raise Refusal("facilitator")
            asked = parse_order(self.board, text)
            if not (asked.free or self.orders_left):
                raise Refusal("no_orders", count=self.knowledge.orders_allowed)
            order = asked.judge(self)
        except Refusal as refusal:
            return refusal.reason
        self.orders_left -= not asked.free
        return order

    def told_to_leave(self, hexes: IntArray) -> IntArray:
        """The people of each of those hexes who have been told to leave, or have left."""
        known = self.knowledge
        return np.minimum(np.maximum(self.called, known.arrived), known.leavers)[hexes]

    def record(self, calls: Sequence[Booking]) -> None:
        self.calls += calls
        if calls:
            np.add.at(self.called, [call.hex for call in calls], [call.people for call in calls])

    def cancel(self, hexes: IntArray) -> None:
        self.called[hexes] = 0
        cancelled = marked(self.board, hexes)
        self.calls = [call for call in self.calls if not cancelled[call.hex]]

    def direct(self, hexes: IntArray, directive: Directive) -> None:
        self.directive[hexes], self.status[hexes] = directive, Status.TRANSMITTING

    def check_no_convoy(self) -> None:
        if convoy_under_way(self.directive, self.status):
            raise Refusal("convoy")


def check_order(knowledge: Knowledge, given: Iterable[str], text: str) -> Message | None:
    """Why an order would be refused after those already given this turn, or None."""
    verdict = Desk(knowledge, given).submit(text)
    return verdict if isinstance(verdict, Message) else None


def preview_order(knowledge: Knowledge, given: Iterable[str], text: str) -> Preview:
    """What an order would do after those already given this turn."""
    desk = Desk(knowledge, given)
    order = desk.submit(text)
    if isinstance(order, Message):
        return Preview(refusal=order)
    return replace(order.preview(desk), title=order.title(desk))
