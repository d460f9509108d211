"""An episode's fixed facts, secret ones included. No player but the oracle is given this."""

from dataclasses import dataclass
from functools import cached_property

from gisplan.games.dice import Dice
from gisplan.games.flood.board.counters import Bulletin
from gisplan.games.flood.board.hazard import BoardFlood
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.zones import ForecastZone, ForecastZones, make_zones
from gisplan.games.flood.bulletin import issue_bulletin
from gisplan.rules.ruleset import Rules


@dataclass(frozen=True, eq=False)
class World:
    """A board with its storm and its dice."""

    board: Board
    hazard: BoardFlood
    seed: int
    mapped_zones: ForecastZones | None = None  # from the storms that the bulletin allows, if solved

    @cached_property
    def zones(self) -> ForecastZones:
        return self.mapped_zones or make_zones(self.hazard)

    def zone(self, turn: int) -> ForecastZone:
        return self.zones.public(self.bulletin(turn))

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
