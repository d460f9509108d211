"""What every kind of order can do: be read, judged, previewed and carried out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.reservations import Trip
from gisplan.games.flood.state import State
from gisplan.language.message import Message

if TYPE_CHECKING:
    from gisplan.games.flood.orders.desk import Desk


@dataclass(frozen=True)
class Preview:
    """What the centre can expect of an order.

    Times are the earliest possible: with no failed roll, no crowding and no new water.
    """

    refusal: Message | None = None
    title: Message | None = None
    lines: tuple[Message, ...] = ()
    warnings: tuple[Message, ...] = ()
    undoes: bool = False  # it calls off something under way, so a page asks before giving it
    hexes: tuple[int, ...] = ()  # that the order would reach
    people: int = 0  # who would leave; for `stay`, who would go upstairs
    trips: tuple[Trip, ...] = ()  # `arrival_min(knowledge, trip)` dates each
    unplaced: int = 0  # who would be left with no known route or place; for `stay`, who cannot
    route: tuple[int, ...] = ()  # a unit's hexes, from its own
    links: tuple[int, ...] = ()  # that the unit would act on
    arrival_min: int | None = None  # of the last people, or of a unit's effect


class Order(ABC):
    """The base of every kind of order.

    `read` and `judge` raise a `Refusal`. The other methods are for what `judge` returns.
    """

    verbs: ClassVar[tuple[str, ...]]
    takes_places: ClassVar[bool] = True  # whose typed names and option words are looked up
    free: ClassVar[bool] = False  # it does not count against the turn's orders

    @classmethod
    @abstractmethod
    def read(cls, board: Board, verb: str, words: list[str]) -> "Order":
        """What the words after the verb ask for, whether or not it is legal now."""

    @abstractmethod
    def judge(self, desk: "Desk") -> "Order":
        """Check it against what the centre knows, note it on the desk, and settle its details."""

    @abstractmethod
    def title(self, desk: "Desk") -> Message:
        """What the page, the terminal and the debrief all call it."""

    @abstractmethod
    def preview(self, desk: "Desk") -> Preview:
        """What the centre can expect of it, as the last order on the desk."""

    @abstractmethod
    def carry_out(self, world: World, state: State) -> None:
        """Its effect on the true state, at the start of the turn."""
