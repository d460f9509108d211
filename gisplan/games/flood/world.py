"""An episode's fixed facts, secret ones included. No player but the oracle is given this."""

from dataclasses import dataclass

from gisplan.games.dice import Dice
from gisplan.games.flood.board import Board
from gisplan.games.flood.bulletin import issue_bulletin
from gisplan.games.flood.hazard import Hazard
from gisplan.games.flood.pieces import Bulletin
from gisplan.rules.ruleset import Rules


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
        return issue_bulletin(size, unit, self.rules, self.seed, turn)
