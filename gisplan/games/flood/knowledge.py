"""What the centre knows. It is all that a player is given, and holds no seed and no true water."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import (
    BLOCKING,
    BOATS_ONLY,
    Booking,
    Bulletin,
    Card,
    CardKind,
    Event,
    Unit,
)
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.opening import turn_span
from gisplan.games.flood.board.world import World
from gisplan.games.flood.board.zones import ForecastZone
from gisplan.games.flood.state import Picture, State
from gisplan.games.flood.turn import link_costs

UNLIMITED = 1_000_000


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Fields named as in `State` mean the same."""

    board: Board
    turn: int
    minute: int
    turns: int
    bulletin: Bulletin
    zone: ForecastZone
    leavers: IntArray  # by hex: all who leave when the whole of it is ordered out
    picture: Picture
    directive: IntArray
    status: IntArray
    ordered_turn: IntArray
    set_off_turn: IntArray
    calls: tuple[Booking, ...]
    arrived: IntArray  # people in a shelter or out of the area, by the hex that they left
    occupants: IntArray
    units: tuple[Unit, ...]
    cards: tuple[Card, ...]  # never a rumour, and roadworks only once seen
    demand: tuple[int, ...]
    capital: int
    forecast: BoolArray
    events: tuple[Event, ...]

    @property
    def night(self) -> bool:
        return self.board.is_night(self.turn)

    @property
    def orders_allowed(self) -> int:
        return order_limits(self.board, self.turn)[0]

    @property
    def brush(self) -> int:
        """The largest brush, in resolution-9 hexes."""
        return order_limits(self.board, self.turn)[1]

    @property
    def still_to_leave(self) -> IntArray:
        return self.leavers - self.arrived

    @cached_property
    def ordered_out(self) -> IntArray:
        """The people of each hex who have been told to leave, or have left."""
        called = np.zeros(self.board.hexes, np.int64)
        for call in self.calls:
            called[call.hex] += call.people
        return called.clip(self.arrived, self.leavers)

    @property
    def zone_unordered(self) -> IntArray:
        """The people of each hex's flood zone who have not been told to leave."""
        return np.asarray(np.maximum(self.zone.people - self.ordered_out, 0))

    @cached_property
    def link_cut(self) -> BoolArray:
        """Links known to be cut by an accident or roadworks."""
        return link_costs.cut_by_cards(self.board, self.cards, self.units, self.minute)

    @cached_property
    def shelter_open(self) -> BoolArray:
        """Shelters not known to be closed by a crush or to stand in deep water."""
        flooded = self.picture.hex_class[self.board.shelters.hex] >= BOATS_ONLY
        return ~(flooded | link_costs.crushed(self.board, self.cards, self.minute))

    @cached_property
    def walk_costs(self) -> FloatArray:
        closed = self.link_cut | (self.picture.walk_class >= BLOCKING)
        return link_costs.walk_costs(self.board, closed, self.units)

    @cached_property
    def drive_costs(self) -> FloatArray:
        jam = link_costs.jammed(self.board, self.cards, self.units, self.minute)
        return link_costs.drive_costs(self.board, self.picture.drive_class, self.link_cut, jam)


Player = Callable[[Knowledge], Sequence[str]]


def order_limits(board: Board, turn: int) -> tuple[int, int]:
    """The orders that the centre has time for in a turn, one at least, and its largest brush."""
    centre = board.rules.centre
    if not centre.limited:
        return UNLIMITED, max(centre.brush_hexes)
    span = turn_span(board.rules, max(turn, 1))
    ends = (*centre.from_min[1:], span.end_min)
    stages = list(zip(centre.orders, centre.from_min, ends, strict=True))

    def orders_by(minute: int) -> int:
        worked = sum(orders * max(min(end, minute) - start, 0) for orders, start, end in stages)
        return worked // board.rules.clock.step_min

    last_stage = sum(start < span.end_min for start in centre.from_min) - 1
    allowed = orders_by(span.end_min) - orders_by(span.start_min)
    return max(allowed, 1), centre.brush_hexes[last_stage]


def knowledge_of(world: World, state: State) -> Knowledge:
    bulletin = world.bulletin(state.turn)
    return Knowledge(
        board=world.board,
        turn=state.turn,
        minute=state.minute,
        turns=world.turns,
        bulletin=bulletin,
        zone=world.zones.public(bulletin),
        leavers=world.zones.leavers,
        picture=state.picture,
        directive=state.directive,
        status=state.status,
        ordered_turn=state.ordered_turn,
        set_off_turn=state.set_off_turn,
        calls=state.calls,
        arrived=state.people.arrived,
        occupants=state.occupants,
        units=state.units,
        cards=tuple(card for card in state.cards if _is_known(card, state.picture)),
        demand=state.demand,
        capital=state.capital,
        forecast=state.forecast,
        events=tuple(event for event in state.events if not event.secret),
    )


def _is_known(card: Card, picture: Picture) -> bool:
    if card.kind is CardKind.ROADWORKS:
        return bool(picture.link_gone[card.link])
    return card.kind is not CardKind.RUMOUR
