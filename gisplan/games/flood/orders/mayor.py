"""`obey` and `refuse`: the answer to a political order."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gisplan.games.flood.board.counters import Event
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.evacuate import Evacuate
from gisplan.games.flood.orders.grammar import Refusal, misspelt, plain_words
from gisplan.games.flood.orders.order import Order, Preview
from gisplan.games.flood.state import State
from gisplan.language.message import Message, message

if TYPE_CHECKING:
    from gisplan.games.flood.orders.desk import Desk


@dataclass(frozen=True)
class MayorAnswer(Order):
    """The desk turns one that obeys into an evacuation, so only a refusal is ever carried out."""

    verbs = ("obey", "refuse")
    takes_places = False
    free = True

    obey: bool
    sector: tuple[int, ...] = ()

    @classmethod
    def read(cls, board: Board, verb: str, words: list[str]) -> "MayorAnswer":
        if plain_words(words):
            raise misspelt(verb)
        return cls(verb == "obey")

    def judge(self, desk: "Desk") -> Order:
        if not desk.demand:
            raise Refusal("no_demand")
        sector, desk.demand = desk.demand, ()
        if not self.obey:
            return replace(self, sector=sector)
        order = Evacuate(sector, for_mayor=True)
        return order.call(desk, order.still_to_call(desk, np.array(sector)))

    def title(self, desk: "Desk") -> Message:
        return message("play.order.refuse", cost=desk.board.rules.politics.refusal_cost)

    def preview(self, desk: "Desk") -> Preview:
        return Preview(hexes=self.sector)

    def carry_out(self, world: World, state: State) -> None:
        state.refused += (self.sector,)
        state.capital = max(state.capital - world.rules.politics.refusal_cost, 0)
        said = message("game.event.refused", capital=state.capital)
        state.events += (Event(state.turn, "card", said, self.sector),)
