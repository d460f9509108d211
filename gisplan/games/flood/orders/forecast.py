"""`forecast`: paint where people are expected to be threatened. It has no effect on play."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.grammar import Refusal, misspelt, plain_words, read_hexes
from gisplan.games.flood.orders.order import Order, Preview
from gisplan.games.flood.state import State
from gisplan.language.message import Message, message

if TYPE_CHECKING:
    from gisplan.games.flood.orders.desk import Desk


@dataclass(frozen=True)
class Paint(Order):
    verbs = ("forecast",)
    free = True

    hexes: tuple[int, ...]

    @classmethod
    def read(cls, board: Board, verb: str, words: list[str]) -> "Paint":
        if not (words := plain_words(words)):
            raise misspelt(verb)
        return cls(read_hexes(board, words))

    def judge(self, desk: "Desk") -> "Paint":
        if desk.knowledge.turn > 1:
            raise Refusal("forecast_late")
        return self

    def title(self, desk: "Desk") -> Message:
        return message("play.forecast.painted", count=len(set(self.hexes)))

    def preview(self, desk: "Desk") -> Preview:
        return Preview(hexes=self.hexes)

    def carry_out(self, world: World, state: State) -> None:
        state.forecast[list(self.hexes)] = True
