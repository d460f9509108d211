"""`stay`: a quarter goes upstairs, and its evacuations are called off."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gisplan.games.flood.board.counters import Directive, Status
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.evacuate import cancel, direct
from gisplan.games.flood.orders.grammar import Refusal, misspelt, read_quarter
from gisplan.games.flood.orders.order import Order, Preview
from gisplan.games.flood.state import State
from gisplan.language.message import Message, message

if TYPE_CHECKING:
    from gisplan.games.flood.orders.desk import Desk


@dataclass(frozen=True)
class Stay(Order):
    verbs = ("stay",)
    takes_places = False  # its words are a quarter's name as they stand

    quarter: int
    # Settled by the desk:
    hexes: tuple[int, ...] = ()
    turned_back: int = 0  # people who were told to leave, and have not arrived

    @classmethod
    def read(cls, board: Board, verb: str, words: list[str]) -> "Stay":
        if not words:
            raise misspelt(verb)
        return cls(read_quarter(board, " ".join(words)))

    def judge(self, desk: "Desk") -> "Stay":
        board = desk.board
        inside = (board.quarter == self.quarter) & (board.present > 0)
        if not inside.any():
            raise Refusal("nobody")
        settled = (desk.directive == Directive.STAY) | (desk.status == Status.ARRIVED)
        hexes = np.flatnonzero(inside & ~settled)
        if not hexes.size:
            raise Refusal("already_staying", quarter=board.quarter_names[self.quarter])
        leaving = desk.told_to_leave(hexes) - desk.knowledge.arrived[hexes]
        desk.cancel(hexes)
        desk.direct(hexes, Directive.STAY)
        return replace(self, hexes=tuple(hexes.tolist()), turned_back=int(leaving.clip(0).sum()))

    def title(self, desk: "Desk") -> Message:
        return message("play.order.stay", quarter=desk.board.quarter_names[self.quarter])

    def preview(self, desk: "Desk") -> Preview:
        known, hexes = desk.knowledge, list(self.hexes)
        exposed = int(known.still_to_leave[hexes].clip(0).sum())
        climbing = int((desk.board.present - known.leavers)[hexes].sum())
        warnings = {"turned_back": self.turned_back, "exposed": exposed}
        return Preview(
            lines=(message("play.order.climbing", count=climbing),),
            warnings=tuple(
                message(f"play.order.{key}", count=n) for key, n in warnings.items() if n
            ),
            undoes=self.turned_back > 0,
            hexes=self.hexes,
            people=climbing,
            unplaced=exposed,
        )

    def carry_out(self, world: World, state: State) -> None:
        cancel(world.board, state, np.array(self.hexes))
        direct(state, np.array(self.hexes), Directive.STAY)
