"""`evacuate` and `convoy`: send people to a shelter on foot, or out of the area by road."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gisplan.arrays import IntArray
from gisplan.games.flood.board.counters import (
    CONVOY,
    NEAREST,
    NEVER,
    Booking,
    Directive,
    Status,
)
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.expectation import Expectation, walking_min
from gisplan.games.flood.orders.grammar import (
    NAME,
    Refusal,
    misspelt,
    plain_words,
    read_count,
    read_hexes,
    read_place,
    read_shelter,
)
from gisplan.games.flood.orders.order import Order, Preview
from gisplan.games.flood.orders.reservations import Trip
from gisplan.games.flood.state import State
from gisplan.language.message import Message, message

if TYPE_CHECKING:
    from gisplan.games.flood.orders.desk import Desk

SHELTERS_NAMED = 3


@dataclass(frozen=True)
class Evacuate(Order):
    """An order for some hexes to leave, on foot or by convoy."""

    verbs = ("evacuate", "convoy")

    hexes: tuple[int, ...]  # the brush's centre, unless `exact`
    exact: bool = True
    brush: int | None = None
    shelter: int = NEAREST  # or CONVOY
    people: int | None = None
    zone: bool = False  # only the homes in the flood zone
    at_min: int | None = None  # when a plan wants it given; the game goes by the order's turn
    place: str = ""  # the quarter, street or site that `hexes` stand for, if it was named
    # Settled by the desk:
    calls: tuple[Booking, ...] = ()
    leaving: int = 0
    beyond: int = 0  # people of the named place whom one brush does not reach
    for_mayor: bool = False

    @property
    def by_convoy(self) -> bool:
        return self.shelter == CONVOY

    @classmethod
    def read(cls, board: Board, verb: str, words: list[str]) -> "Evacuate":
        allowed = ("brush",) if verb == "convoy" else ("brush", "to", "people", "at")
        words = plain_words(words)
        zone, words = "zone" in words, [word for word in words if word != "zone"]
        options: dict[str, str] = {}
        while len(words) > 2 and words[-2] in allowed and words[-2] not in options:
            options[words[-2]], words = words[-1], words[:-2]
        only = words[:1] == ["only"]
        places = words[1:] if only else words
        exact = only or len(places) > 1
        if not places or {"brush", "to", "people"} & set(places) or (exact and "brush" in options):
            raise misspelt(verb)
        shelter = read_shelter(board, options["to"]) if "to" in options else NEAREST
        named = [read_place(board, word) for word in places if word.startswith(NAME)]
        hexes = read_hexes(board, [word for word in places if not word.startswith(NAME)])
        return cls(
            hexes=tuple(dict.fromkeys((*hexes, *(row for each in named for row in each.hexes)))),
            exact=exact or bool(named),
            brush=read_count(options["brush"]) if "brush" in options else None,
            shelter=CONVOY if verb == "convoy" else shelter,
            people=read_count(options["people"]) if "people" in options else None,
            zone=zone,
            at_min=_minute(options["at"], verb) if "at" in options else None,
            place=", ".join(each.name for each in named),
        )

    def judge(self, desk: "Desk") -> "Evacuate":
        board = desk.board
        if self.by_convoy:
            desk.check_no_convoy()
            if not board.exit.any() or not board.rules.progress.convoy_seats:
                raise Refusal("no_exit")
        hexes = self._stroke(desk)
        if not (board.active & (board.present > 0))[hexes].any():
            raise Refusal("nobody")
        if self.zone and not desk.knowledge.zone.people[hexes].any():
            raise Refusal("no_zone")
        hexes = self.still_to_call(desk, hexes)
        if not hexes.size:
            raise Refusal("already_out")
        if not self.place or not (board.rules.centre.limited or self.brush):
            return self.call(desk, hexes)
        waiting = np.zeros(board.hexes)
        waiting[hexes] = self._waiting(desk, hexes)
        size = self.brush or desk.knowledge.brush
        centre = int((board.discs(size) @ (waiting + 1e-3 * marked(board, hexes))).argmax())
        brushed = np.intersect1d(hexes, board.disc(centre, size))
        beyond = int(waiting.sum() - waiting[brushed].sum())
        return replace(self, beyond=beyond).call(desk, brushed)

    def still_to_call(self, desk: "Desk", hexes: IntArray) -> IntArray:
        """Those of the hexes with people left. A convoy may also take over a stalled walk."""
        board = desk.board
        free = desk.called < board.present
        if self.by_convoy:
            stalled = (Status.TRANSMITTING, Status.ALERTED, Status.BLOCKED)
            free = (free | np.isin(desk.status, stalled)) & (desk.status != Status.MOVING)
        else:
            free &= desk.directive != Directive.CONVOY
        if self.zone:
            free &= self._left_in_zone(desk) > 0
        return np.asarray(hexes[(board.active & (board.present > 0) & free)[hexes]])

    def call(self, desk: "Desk", hexes: IntArray) -> "Evacuate":
        everyone = (self._left_in_zone(desk) if self.zone else desk.board.present)[hexes]
        counts = np.minimum(everyone, self.people) if self.people else everyone
        pairs = zip(hexes.tolist(), counts.tolist(), strict=True)
        calls = tuple(Booking(row, self.shelter, count, zone=self.zone) for row, count in pairs)
        if self.by_convoy:
            desk.cancel(hexes)
        waiting = desk.knowledge.leavers[hexes] - desk.told_to_leave(hexes)
        desk.record(calls)
        desk.direct(hexes, Directive.CONVOY if self.by_convoy else Directive.EVACUATE)
        leaving = int(np.minimum(counts, waiting).sum())
        return replace(self, hexes=tuple(hexes.tolist()), calls=calls, leaving=leaving)

    def title(self, desk: "Desk") -> Message:
        if self.for_mayor:
            return message("play.order.obey", count=self.leaving)
        key = "convoy" if self.by_convoy else "evacuate_zone" if self.zone else "evacuate"
        quarter = desk.board.quarter_of(desk.board.main_hex(np.array(self.hexes)))
        return message(f"play.order.{key}", count=self.leaving, quarter=self.place or quarter)

    def preview(self, desk: "Desk") -> Preview:
        known = desk.knowledge
        earlier = desk.calls[: len(desk.calls) - len(self.calls)]
        trips = Expectation(known, earlier).add(self.calls)
        unplaced = max(self.leaving - sum(trip.people for trip in trips), 0)
        at_work = sum(unit.task is not None for unit in known.units) * self.by_convoy
        closed = self.shelter >= 0 and not known.shelter_open[self.shelter]
        warnings = (
            unplaced and message("play.order.unplaced", count=unplaced),
            self.beyond and message("play.order.beyond", count=self.beyond, place=self.place),
            at_work and message("play.order.units_stop", count=at_work),
            closed and message("play.order.closed", place=desk.board.shelters.title(self.shelter)),
        )
        arrivals = (known.minute + walking_min(known, trip) for trip in trips)
        return Preview(
            lines=tuple(_destinations(desk.board, trips)),
            warnings=tuple(warning for warning in warnings if isinstance(warning, Message)),
            undoes=at_work > 0,
            hexes=self.hexes,
            people=self.leaving,
            trips=tuple(trips),
            unplaced=unplaced,
            arrival_min=max(arrivals, default=None),
        )

    def carry_out(self, world: World, state: State) -> None:
        if not self.calls:
            return
        board, hexes, directive = world.board, np.array(self.hexes), Directive.EVACUATE
        if self.by_convoy:
            cancel(board, state, hexes)
            directive, state.seats = Directive.CONVOY, board.rules.progress.convoy_seats
        fresh = (state.directive[hexes] != directive) | (state.status[hexes] == Status.ARRIVED)
        direct(state, hexes[fresh], directive)
        state.ordered_out[hexes] = True
        state.calls += self.calls
        zones, tally = world.zones, state.tally
        called, threatened = zones.leavers, world.hazard.threatened
        if self.zone:
            row = zones.row(world.bulletin(state.turn))
            called, threatened = zones.people[row], zones.threatened[row]
        tally.called[hexes], tally.called_threatened[hexes] = called[hexes], threatened[hexes]
        state.bookings += self.calls

    def _stroke(self, desk: "Desk") -> IntArray:
        board, largest = desk.board, desk.knowledge.brush
        if (self.brush or 0) > largest:
            raise Refusal("brush", count=largest)
        if not self.exact:
            return board.disc(self.hexes[0], self.brush or largest)
        hexes = np.unique(self.hexes)
        if board.rules.centre.limited and len(hexes) > 1 and not self.place:
            centres = np.concatenate([board.disc(row, largest) for row in hexes])
            if np.bincount(centres).max() < len(hexes):
                raise Refusal("brush", count=largest)
        return hexes

    def _left_in_zone(self, desk: "Desk") -> IntArray:
        """A convoy takes over from the earlier orders."""
        known = desk.knowledge
        gone = known.arrived if self.by_convoy else np.maximum(desk.called, known.arrived)
        return known.zone.people - gone

    def _waiting(self, desk: "Desk", hexes: IntArray) -> IntArray:
        known = desk.knowledge
        if self.zone:
            return self._left_in_zone(desk)[hexes]
        gone = known.arrived[hexes] if self.by_convoy else desk.told_to_leave(hexes)
        return known.leavers[hexes] - gone


def cancel(board: Board, state: State, hexes: IntArray) -> None:
    """Call off those hexes' evacuations. Their walkers go home and give up their places."""
    cancelled, groups = marked(board, hexes), state.groups
    state.seats += int(groups.people[cancelled[groups.hex] & groups.by_convoy].sum())
    state.groups = groups.take(~cancelled[groups.hex])
    state.people.waiting[hexes] += state.people.walking[hexes]
    state.people.walking[hexes] = 0
    state.progress[hexes] = 0
    state.calls = tuple(call for call in state.calls if not cancelled[call.hex])
    state.bookings = tuple(booking for booking in state.bookings if not cancelled[booking.hex])
    state.directive[hexes], state.status[hexes] = Directive.NONE, Status.UNORDERED
    state.ordered_turn[hexes] = state.set_off_turn[hexes] = NEVER


def direct(state: State, hexes: IntArray, directive: Directive) -> None:
    """Start to transmit a new directive to those hexes."""
    state.directive[hexes], state.status[hexes] = directive, Status.TRANSMITTING
    state.ordered_turn[hexes], state.set_off_turn[hexes] = state.turn, NEVER
    state.order_rank[hexes] = state.order_rank.max() + 1
    state.progress[hexes] = 0


def _minute(word: str, verb: str) -> int:
    if not re.fullmatch("-?[0-9]{1,7}min", word):
        raise misspelt(verb)
    return int(word.removesuffix("min"))


def _destinations(board: Board, trips: Sequence[Trip]) -> Iterator[Message]:
    bound: Counter[int] = Counter()
    for trip in trips:
        bound[trip.shelter] += trip.people
    ranked = bound.most_common()
    for shelter, people in ranked[:SHELTERS_NAMED]:
        place = message("play.order.away") if shelter == CONVOY else board.shelters.title(shelter)
        yield message("play.order.bound", count=people, place=place)
    if others := ranked[SHELTERS_NAMED:]:
        yield message("play.order.elsewhere", count=sum(people for _, people in others))
