"""One storm on one board: its water by turn, and `impact`'s count of people, added up by hex."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import BLOCKING, BOATS_ONLY, NEVER
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import without_route
from gisplan.games.flood.bulletin import storm_size
from gisplan.impact.count import Impact
from gisplan.language.message import Message, message
from gisplan.water.depths.by_turn import water_class
from gisplan.water.flood import Depths
from gisplan.water.storms.storm import Storm

QUARTERS_NAMED = 3


class Threats(NamedTuple):
    """The threatened, grouped by hex and by the minute at which they are flooded or cut off."""

    hex: IntArray
    minute: FloatArray
    share: FloatArray  # of the hex's threatened


@dataclass(frozen=True, eq=False)
class BoardFlood:
    """A storm's water on the board, and whom it threatens.

    Arrays by turn have a row for the end of each turn, from 0. An unknown depth is 0 in them.

    Counts are whole people by hex, if nobody does anything and no card falls.
    """

    board: Board
    impact: Impact
    size: float
    unit: str  # of the size: "y", "mm", or "" for water without rain
    hex_m: FloatArray  # (turns + 1, hexes)
    walk_m: FloatArray  # (turns + 1, links)
    drive_m: FloatArray
    hex_class: IntArray
    walk_class: IntArray
    drive_class: IntArray
    unknown_hex: BoolArray
    unknown_link: BoolArray
    shelter_closed: BoolArray  # (turns + 1, shelters): takes nobody new
    shelter_floods: BoolArray  # at any time in the flood, so that nobody in it is saved
    threatened: IntArray  # those who must leave
    flooded: IntArray
    cut_off: IntArray
    unknown: IntArray

    @property
    def turns(self) -> int:
        return len(self.hex_m) - 1

    @cached_property
    def threatened_at_homes(self) -> FloatArray:
        return self.impact.must_leave(self.board.town)

    @cached_property
    def onsets(self) -> Threats:
        town, homes = self.board.town, np.flatnonzero(self.threatened_at_homes)
        minutes, moment = np.unique(self.impact.reached_min[homes], return_inverse=True)
        keys, group = np.unique(town.hex[homes] * len(minutes) + moment, return_inverse=True)
        hexes, moments = np.divmod(keys, max(len(minutes), 1))
        people = np.bincount(group, self.threatened_at_homes[homes], len(keys))
        return Threats(hexes, minutes[moments], people / np.bincount(hexes, people)[hexes])

    def share_reached(self, minute: FloatArray | float) -> FloatArray:
        """The share of each hex's threatened who are flooded or cut off by a minute, or its own."""
        onsets, hexes = self.onsets, self.board.hexes
        reached = onsets.minute <= np.broadcast_to(minute, hexes)[onsets.hex]
        return np.bincount(onsets.hex, onsets.share * reached, hexes).astype(float)

    @cached_property
    def cut_turn(self) -> IntArray:
        """The turn in which the first of each hex's threatened are reached, or NEVER."""
        first_min = np.full(self.board.hexes, np.inf)
        np.minimum.at(first_min, self.onsets.hex, self.onsets.minute)
        turn = np.ceil(first_min / self.board.rules.clock.turn_min - 1e-9)
        return np.where(self.threatened > 0, turn, NEVER).astype(np.int64)

    @cached_property
    def no_route(self) -> BoolArray:
        """(turns + 1, hexes): the water has closed the links to every open shelter."""
        passable = np.isfinite(self.board.links.walk_steps) & (self.walk_class < BLOCKING)
        turns = zip(passable, self.shelter_closed, strict=True)
        return np.array([without_route(self.board, *turn) for turn in turns])

    @cached_property
    def assumptions(self) -> tuple[Message, ...]:
        board, notes = self.board, []
        if self.unknown.any():
            by_quarter = np.bincount(board.quarter, self.unknown)
            most = np.argsort(-by_quarter, kind="stable")[:QUARTERS_NAMED]
            names = ", ".join(board.quarter_names[n] for n in most if by_quarter[n])
            count = self.unknown.sum()
            notes.append(message("game.assumed.unknown_people", count=count, quarters=names))
        if self.unknown_link.any():
            notes.append(message("game.assumed.open_links", count=self.unknown_link.sum()))
        bulletin = board.rules.bulletin
        if not self.unit or not bulletin.exact_min:
            notes.append(message("game.assumed.foreknown"))
        elif self.unit == "mm":
            notes.append(message("game.assumed.scaled", count=bulletin.sizes))
        return tuple(notes)


def first_turn(happens: BoolArray) -> IntArray:
    """For each column, the first row that is true, or NEVER.

    >>> first_turn(np.array([[False, False], [True, False]])).tolist()
    [1, -1]
    """
    return np.where(happens.any(axis=0), happens.argmax(axis=0), NEVER)


def make_hazard(board: Board, storm: Storm, depths: Depths, impact: Impact) -> BoardFlood:
    """`impact` is the same flood's, on the board's town."""
    rules, links, town = board.rules, board.links, board.town
    on_foot = np.isfinite(links.walk_steps) & (links.road_class > 0)
    by_road = np.isfinite(links.drive_cost)
    hex_m = np.nan_to_num(depths.hex_m)
    walk_m = np.nan_to_num(depths.link_m) * on_foot
    drive_m = np.nan_to_num(depths.link_drive_m) * by_road
    floods = impact.site_flooded[board.shelters.site]
    closed = water_class(depths.site_m[:, board.shelters.site], rules) >= BOATS_ONLY
    people = {name: town.whole_by_hex(homes) for name, homes in impact.people(town).items()}
    size, unit = storm_size(storm, rules)
    return BoardFlood(
        board=board,
        impact=impact,
        size=size,
        unit=unit,
        hex_m=hex_m,
        walk_m=walk_m,
        drive_m=drive_m,
        hex_class=water_class(hex_m, rules),
        walk_class=water_class(walk_m, rules),
        drive_class=water_class(drive_m, rules),
        unknown_hex=np.asarray(np.isnan(depths.hex_m).any(axis=0)),
        unknown_link=(np.isnan(depths.link_m).any(axis=0) & on_foot)
        | (np.isnan(depths.link_drive_m).any(axis=0) & by_road),
        shelter_closed=closed,
        shelter_floods=floods,
        threatened=people["must_leave"],
        flooded=people["flooded"],
        cut_off=people["cut_off"],
        unknown=people["unknown"],
    )
