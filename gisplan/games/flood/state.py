"""The true state of an episode. `step` changes only a copy of its own, so a state can be kept."""

from copy import copy
from dataclasses import dataclass, fields
from typing import TypeVar

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import CONVOY, Booking, Card, Event, Status, Unit
from gisplan.games.flood.board.opening import Span
from gisplan.games.log import Log

Record = TypeVar("Record", bound="People | Picture | State | Ledger")


@dataclass(eq=False)
class Ledger:
    """By hex: how many of those who leave were threatened, and how many of those are saved.

    People leave evenly from the homes that their order reached: the whole hex, or its flood zone.
    The threatened are saved if they are on their way before their own home is flooded or cut off,
    and end in a shelter that stays dry. People are fractions here, and are rounded in the score.
    """

    called: IntArray  # those who leave from the homes that the latest order reached
    called_threatened: IntArray
    threatened_share: FloatArray  # of those on their way
    in_time_share: FloatArray  # of those on their way: threatened, and left in time
    arrived: FloatArray  # the threatened who are in a shelter or out of the area
    saved: FloatArray
    in_flooded_shelter: FloatArray  # in time, but to no avail

    @classmethod
    def empty(cls, hexes: int) -> "Ledger":
        return cls(*np.zeros((2, hexes), np.int64), *np.zeros((5, hexes)))

    def set_off(
        self, leaving: IntArray, walking: IntArray, arrived: IntArray, in_time: FloatArray
    ) -> None:
        """`walking` and `arrived` left before. `in_time` is the share not yet reached."""
        rows = np.flatnonzero(leaving)
        leaving, walking = leaving[rows], walking[rows]
        under_way = self.threatened_share[rows] * walking
        at_home = np.maximum(self.called[rows] - walking - arrived[rows], leaving)
        threatened = self.called_threatened[rows] - under_way - self.arrived[rows]
        joining = leaving * (threatened / at_home).clip(0, 1)
        timely = self.in_time_share[rows] * walking + joining * in_time[rows]
        self.threatened_share[rows] = (under_way + joining) / (walking + leaving)
        self.in_time_share[rows] = timely / (walking + leaving)

    def keep_open(self, hexes: BoolArray) -> None:
        """Units hold open a route that the water would close, so all on it count in full."""
        self.in_time_share[hexes] = self.threatened_share[hexes]

    def arrive(self, arriving: IntArray, unsafely: IntArray, late: BoolArray) -> None:
        """Of those arriving, some do so `unsafely`, in a shelter that floods."""
        timely = self.in_time_share * ~late
        self.arrived += arriving * self.threatened_share
        self.saved += (arriving - unsafely) * timely
        self.in_flooded_shelter += unsafely * timely


@dataclass(eq=False)
class People:
    """Whole people, by the hex where they were at the opening."""

    waiting: IntArray  # would leave if ordered to, and have not set off
    downstairs: IntArray  # could go upstairs, and have not
    upstairs: IntArray
    walking: IntArray  # in a group, moving or blocked
    sheltered: IntArray
    out_of_area: IntArray
    victims: IntArray

    @property
    def exposed(self) -> IntArray:
        return self.waiting + self.downstairs

    @property
    def arrived(self) -> IntArray:
        return self.sheltered + self.out_of_area


@dataclass(frozen=True, eq=False)
class Movers:
    """People on their way, one entry for each hex and destination."""

    hex: IntArray
    shelter: IntArray  # or CONVOY
    people: IntArray
    target: FloatArray  # the progress at which they are in
    start: FloatArray  # the progress at which they set off
    blocked: BoolArray
    links: IntArray  # (groups, longest route): in order from the hex, then -1

    def __len__(self) -> int:
        return len(self.hex)

    @property
    def by_convoy(self) -> BoolArray:
        """The others walk, and hold places in a shelter."""
        return np.asarray(self.shelter == CONVOY)

    def take(self, which: BoolArray | IntArray) -> "Movers":
        return Movers(*(getattr(self, column.name)[which] for column in fields(self)))

    def route(self, group: int) -> IntArray:
        """The links that one group follows."""
        links: IntArray = self.links[group][self.links[group] >= 0]
        return links


@dataclass(eq=False)
class Picture:
    """The water as the centre last heard of it. Classes and turns are NEVER until then."""

    hex_class: IntArray
    hex_turn: IntArray  # when that was the water; the age is the turn now, less this
    hex_exact: BoolArray  # from a unit or a station, not from residents
    walk_class: IntArray  # by link, after pumps
    drive_class: IntArray
    link_turn: IntArray
    link_gone: BoolArray  # roadworks that someone has seen


@dataclass(eq=False)
class State:
    """The end of a turn; turn 0 is the opening. Arrays are by hex unless they say otherwise."""

    turn: int
    span: Span  # the part of the turn that is being played, or was played last
    people: People
    groups: Movers
    directive: IntArray  # a Directive
    status: IntArray  # a Status
    ordered_turn: IntArray  # of its directive, or NEVER
    order_rank: IntArray  # older orders have lower ranks
    ordered_out: BoolArray  # at any time so far
    set_off_turn: IntArray  # when it acted on that directive, or NEVER
    calls: tuple[Booking, ...]  # as ordered, oldest first, unless cancelled since
    bookings: tuple[Booking, ...]  # what is left of them: people who have no place yet
    heard: BoolArray  # alerted by word of mouth
    progress: FloatArray
    occupants: IntArray  # by shelter
    seats: int  # still free in the convoy under way
    stranded: BoolArray  # has lost its route at some time, whatever units did
    tally: Ledger
    walk_class: IntArray  # by link: the true water, after pumps
    drive_class: IntArray
    no_route: BoolArray  # has no walking route to a shelter now, with units and cards
    isolated: BoolArray
    isolated_min: IntArray
    supplies: IntArray
    unsupplied: IntArray  # the most people left without supplies
    loss_share: FloatArray  # the mortality curve so far
    losses_due: FloatArray  # victims, before rounding
    units: tuple[Unit, ...]
    cards: tuple[Card, ...]  # every card so far
    demand: tuple[int, ...]  # the sector of a political order that awaits an answer
    refused: tuple[tuple[int, ...], ...]  # sectors that the centre refused to order out
    capital: int
    forecast: BoolArray  # the forecast map
    picture: Picture
    events: tuple[Event, ...]  # of this turn
    log: Log  # of this turn, with refusals

    @property
    def minute(self) -> int:
        """The time by which cards and darkness are judged."""
        return self.span.start_min

    @property
    def under_way(self) -> BoolArray:
        """The hexes whose evacuation has begun and not ended, blocked or not."""
        return np.asarray((self.status == Status.MOVING) | (self.status == Status.BLOCKED))


def copied(record: Record) -> Record:
    """A copy whose arrays can be changed without changing the original's."""
    twin = copy(record)
    for name, part in vars(record).items():
        if type(part) is np.ndarray:
            setattr(twin, name, part.copy())
        elif type(part) in (People, Picture, Ledger):
            setattr(twin, name, copied(part))
    return twin
