"""A game's fixed facts: where everything starts, who plays, and how far apart hexes are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import h3
import numpy as np
from scipy.sparse.csgraph import shortest_path

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.games.radiation.ground import BoardMap, graph
from gisplan.language.catalogue import error_from
from gisplan.rules.radiation import Radiation, VehicleRules

Kind = Literal["bus", "car", "helicopter"]
KINDS: tuple[Kind, ...] = ("bus", "car", "helicopter")
MOST_PLAYERS = 5


@dataclass(frozen=True)
class Site:
    """A reactor or an airfield. One that the seed placed has no name."""

    hex: int
    name: str = ""
    assumed: bool = True


@dataclass(frozen=True)
class Start:
    """One player's starting hexes: one for each person, and one for each kind of vehicle."""

    people: tuple[int, ...]
    vehicles: tuple[int, int, int]


@dataclass(frozen=True)
class RadiationBoard:
    """All that players may know beside the state. It holds neither the seed nor the decks."""

    ground: BoardMap
    rules: Radiation
    reactors: tuple[Site, ...]
    airfields: tuple[Site, ...]
    starts: tuple[Start, ...]
    teams: int  # as many as players when each plays alone
    contamination: bool

    @property
    def seats(self) -> range:
        return range(len(self.starts))

    def team(self, seat: int) -> int:
        return seat % self.teams

    def fleet(self, kind: Kind) -> VehicleRules:
        fleet: VehicleRules = getattr(self.rules, kind)
        return fleet

    @cached_property
    def closed(self) -> frozenset[int]:
        return frozenset(site.hex for site in self.reactors)

    @cached_property
    def exits(self) -> frozenset[int]:
        return frozenset(site.hex for site in self.airfields)

    @cached_property
    def reactor_distance(self) -> IntArray:
        """(reactors, hexes)."""
        return self.ground.distance[[site.hex for site in self.reactors]].astype(np.int16)

    @cached_property
    def steps(self) -> dict[Kind, FloatArray]:
        """For each kind, the hexes travelled from each hex to each; infinite if there is no way."""
        size = len(self.ground.cells)
        roads = graph(size, self.ground.roads, self.closed)
        by_road = shortest_path(roads, directed=False, unweighted=True)
        sky = self._airspace()
        air = graph(len(sky), HexGrid(sky).pairs, self.closed)
        by_air = shortest_path(air, directed=False, unweighted=True, indices=range(size))
        return {"bus": by_road, "car": by_road, "helicopter": by_air[:, :size]}

    @cached_property
    def steps_to_airfield(self) -> dict[Kind, FloatArray]:
        return {kind: np.min(self.steps[kind][sorted(self.exits)], axis=0) for kind in KINDS}

    def way(self, kind: Kind, start: int, end: int) -> list[int]:
        """The hexes of a shortest way, after `start`. Any gap that is flown over is left out."""
        steps, way = self.steps[kind], [start]
        on_a_way = np.flatnonzero(steps[start] + steps[end] == steps[start, end])
        for place in on_a_way[np.argsort(steps[start, on_a_way], kind="stable")][1:]:
            if steps[start, way[-1]] + steps[way[-1], place] == steps[start, place]:
                way.append(int(place))
        return way[1:]

    def _airspace(self) -> list[str]:
        """The board's cells and, around a district, the bays and gaps that can be flown over."""
        cells = self.ground.cells
        reach = 0 if self.ground.classic else self.rules.helicopter.range_hexes // 2
        around = {other for cell in cells for other in h3.grid_disk(cell, reach)}
        return [*cells, *sorted(around - set(cells))]


def check_table(players: int, teams: int) -> None:
    """Refuse a number of players or of teams that the game has no place for."""
    if not 1 <= players <= MOST_PLAYERS:
        raise error_from("errors.radiation.players", players=players, most=MOST_PLAYERS)
    if not 1 <= teams <= players:
        raise error_from("errors.radiation.teams", players=players, teams=teams)
