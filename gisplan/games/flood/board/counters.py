"""Units, cards, bookings and events, which the true state and the centre's knowledge both hold."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

from gisplan.arrays import IntArray
from gisplan.language.message import Message

CLEAR, SLOWED, BLOCKING, BOATS_ONLY, HOSTILE = range(5)  # the water classes
ROUNDING = 1e-9  # of steps, points and money, which are sums of fractions
NEVER = -1  # as a turn; as a class, nothing is known
CONVOY, NEAREST = -1, -2  # where people may be bound, other than a shelter's own row


class Directive(IntEnum):
    """What a hex has been told to do."""

    NONE = 0
    STAY = 1
    EVACUATE = 2
    CONVOY = 3


class Status(IntEnum):
    """How far a hex has got with its directive. A hex told to stay ends UPSTAIRS."""

    UNORDERED = 0
    TRANSMITTING = 1
    ALERTED = 2
    MOVING = 3
    BLOCKED = 4  # no open route, or no place left
    ARRIVED = 5
    UPSTAIRS = 6


def convoy_under_way(directive: IntArray, status: IntArray) -> bool:
    return bool(((directive == Directive.CONVOY) & (status != Status.ARRIVED)).any())


class UnitKind(StrEnum):
    PATROL = "patrol"
    PUMP = "pump"
    BOAT = "boat"


class UnitStatus(StrEnum):
    IDLE = "idle"
    MOVING = "moving"
    WORKING = "working"  # in place, but its work has no effect yet
    ON_STATION = "on_station"
    BLOCKED = "blocked"
    CONVOY = "convoy"


class Job(StrEnum):
    """What a unit can be sent to do."""

    MOVE = "move"
    PUMP = "pump"
    FOOTBRIDGE = "footbridge"
    CLEAR = "clear"
    CORRIDOR = "corridor"
    SUPPLY = "supply"


class Task(NamedTuple):
    """A unit's job, and the hexes and links on which it is to be done."""

    job: Job
    hexes: tuple[int, ...]  # from any of which it can be done
    links: tuple[int, ...] = ()  # that it acts on


class Unit(NamedTuple):
    """One patrol, pump truck or boat, with where it is and what it is doing."""

    name: str  # 1, 2, ... for patrols; P1, ... for pump trucks; B1, ... for boats
    kind: UnitKind
    hex: int
    status: UnitStatus = UnitStatus.IDLE
    task: Task | None = None
    route: tuple[int, ...] = ()  # the hexes still to pass, from its own to its destination
    unreachable: bool = False  # the centre knows of no way to the destination
    worked_min: int = 0
    spare_points: float = 0.0  # saved up for a link that costs more than a step's points

    def afresh(self, status: UnitStatus = UnitStatus.IDLE, task: Task | None = None) -> "Unit":
        """The same unit where it stands, with its route and its work so far forgotten."""
        return Unit(self.name, self.kind, self.hex, status, task)

    @property
    def destination(self) -> int | None:
        if self.task is None:
            return None
        if self.hex in self.task.hexes:
            return self.hex
        return self.route[-1] if self.route else self.task.hexes[0]


class CardKind(StrEnum):
    ACCIDENT = "accident"
    ROADWORKS = "roadworks"
    JAM = "jam"
    COUNTERFLOW = "counterflow"
    CRUSH = "crush"
    POWER_CUT = "power_cut"
    RUMOUR = "rumour"
    REINFORCEMENTS = "reinforcements"
    POLITICAL = "political"


class Card(NamedTuple):
    """An event card, in force from the start of `turn` to `until_min`."""

    kind: CardKind
    turn: int
    until_min: int
    hexes: tuple[int, ...] = ()
    link: int = -1
    shelter: int = -1


class Booking(NamedTuple):
    """At most this many of those who would leave a hex, and where an order sends them."""

    hex: int
    shelter: int  # or NEAREST or CONVOY
    people: int
    start: float | None = None  # of walkers who lost their places: the progress at which they left
    zone: bool = False  # only from the homes in its flood zone


@dataclass(frozen=True)
class Event:
    """A line of the feed. A secret one is kept from the centre until the debrief."""

    turn: int
    kind: str  # bulletin, card, message, alert, evacuation, shelter, unit, water, loss
    message: Message
    hexes: tuple[int, ...] = ()
    secret: bool = False


@dataclass(frozen=True)
class Bulletin:
    """The least and worst storms still possible: in years, in mm, or in "" for water without rain.

    People are shown only the message, whose range in mm is wider.
    """

    low: float
    high: float
    unit: str
    message: Message
