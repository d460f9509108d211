"""An episode's fixed facts, secret ones included. No player but the oracle is given this."""

from dataclasses import dataclass

from gisplan.evacuation.board import Board
from gisplan.evacuation.bulletin import issue_bulletin
from gisplan.evacuation.hazard import Hazard
from gisplan.evacuation.pieces import Bulletin
from gisplan.rules.ruleset import Rules
from gisplan.tabletop.dice import Dice


@dataclass(frozen=True, eq=False)
class World:
    board: Board
    hazard: Hazard
    seed: int

    @property
    def rules(self) -> Rules:
        return self.board.rules

    @property
    def dice(self) -> Dice:
        return Dice(self.seed)

    @property
    def turns(self) -> int:
        return self.hazard.turns

    def bulletin(self, turn: int) -> Bulletin:
        size, unit = self.hazard.size, self.hazard.unit
        return issue_bulletin(size, unit, self.rules.bulletin, self.seed, turn)
