"""Everything that changes during a game. A state is never altered: each rule returns a new one."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from gisplan.arrays import IntArray
from gisplan.games.radiation.board import KINDS, Kind, RadiationBoard
from gisplan.language.message import Message, message

# A person's position in this list is their total dose in Sv. One more is fatal.
HEALTH = ("healthy", "sick", "very_sick")
NOBODY = (0, 0, 0)

Fate = Literal["on_board", "flown_out", "driver_dead", "destroyed"]
Step = Literal["choice", "spread", "leak", "repair", "sickness"] | Kind
T = TypeVar("T")


class RoundStep(NamedTuple):
    """One thing that a round holds: a step, its number from 1 to 7 (cards: 0), and whose it is."""

    number: int
    step: Step
    seat: int = -1


@dataclass(frozen=True)
class Vehicle:
    seat: int
    kind: Kind
    trail: tuple[int, ...]  # where it began this round, and each hex where it has halted since
    aboard: tuple[int, ...] = NOBODY  # by health
    fate: Fate = "on_board"

    @property
    def hex(self) -> int:
        return self.trail[-1]

    @property
    def on_board(self) -> bool:
        return self.fate == "on_board"

    @property
    def name(self) -> Message:
        return message(f"radiation.vehicle_of.{self.kind}", player=self.seat + 1)


@dataclass(frozen=True)
class RescueService:
    """A player's rescue service: whom it has saved and lost, and what contamination did to it."""

    stamina: int
    saved: tuple[int, ...] = NOBODY  # by health
    dead: int = 0
    counters: int = 0
    supplies: int = 0
    cards_drawn: int = 0
    discard_round: int = 0  # the last round in which it faced its deck


@dataclass(frozen=True, eq=False)
class RadiationState:
    round: int
    agenda: tuple[RoundStep, ...]  # what is left of the round; the first is under way
    tokens: tuple[int, ...]  # on each reactor
    waiting: IntArray  # people on foot: (players, hexes, health)
    vehicles: tuple[Vehicle, ...]  # each player's three in turn
    services: tuple[RescueService, ...]
    range_left: int = 0  # of the vehicle that is moving
    events: tuple[Message, ...] = ()  # of this round
    ending: Message | None = None
    past: tuple["RadiationState", ...] = ()  # the opening, then the close of each finished round

    @property
    def task(self) -> RoundStep:
        return self.agenda[0]

    @property
    def mover(self) -> Vehicle | None:
        """The vehicle whose move it is, unless a card is being played or the game is over."""
        if self.ending or self.task.step not in KINDS:
            return None
        return self.vehicle(self.task.seat, self.task.step)

    def vehicle(self, seat: int, kind: Kind) -> Vehicle:
        return self.vehicles[_slot(seat, kind)]

    def fleet(self, seat: int) -> tuple[Vehicle, ...]:
        return tuple(self.vehicle(seat, kind) for kind in KINDS)

    def stranded(self, seat: int) -> int:
        """The player's people who are alive and still on the board, on foot or in a vehicle."""
        return int(self.waiting[seat].sum()) + sum(sum(each.aboard) for each in self.fleet(seat))

    def with_vehicle(self, vehicle: Vehicle) -> "RadiationState":
        slot = _slot(vehicle.seat, vehicle.kind)
        return replace(self, vehicles=swapped(self.vehicles, slot, vehicle))

    def with_service(self, seat: int, **changes: Any) -> "RadiationState":
        service = replace(self.services[seat], **changes)
        return replace(self, services=swapped(self.services, seat, service))

    def without_vehicle(self, vehicle: Vehicle, fate: Fate) -> "RadiationState":
        """Take a vehicle off the board. Any passengers stay on its hex."""
        waiting = self.waiting.copy()
        waiting[vehicle.seat, vehicle.hex] += vehicle.aboard
        gone = replace(vehicle, aboard=NOBODY, fate=fate)
        return replace(self, waiting=waiting).with_vehicle(gone)

    def noting(self, event: str, /, **values: Any) -> "RadiationState":
        return replace(self, events=(*self.events, message(f"radiation.event.{event}", **values)))


def set_out(board: RadiationBoard) -> RadiationState:
    """The pieces on their starting hexes, before the first round."""
    waiting = np.zeros((len(board.seats), len(board.ground.cells), len(HEALTH)), dtype=np.int16)
    for seat, start in enumerate(board.starts):
        np.add.at(waiting[seat, :, 0], list(start.people), 1)
    vehicles = tuple(
        Vehicle(seat, kind, (place,))
        for seat, start in enumerate(board.starts)
        for kind, place in zip(KINDS, start.vehicles, strict=True)
    )
    services = (RescueService(board.rules.contamination.stamina),) * len(board.seats)
    return RadiationState(0, (), (0,) * len(board.reactors), waiting, vehicles, services)


def swapped(items: tuple[T, ...], position: int, item: T) -> tuple[T, ...]:
    return (*items[:position], item, *items[position + 1 :])


def _slot(seat: int, kind: Kind) -> int:
    return seat * len(KINDS) + KINDS.index(kind)
