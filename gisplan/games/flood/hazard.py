"""One storm on one board: its water by turn, and whom it threatens if nobody does anything."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board import Board
from gisplan.games.flood.bulletin import storm_size
from gisplan.games.flood.paths import crow_field, cut_off
from gisplan.games.flood.pieces import BLOCKING, BOATS_ONLY, NEVER
from gisplan.language.message import Message, message
from gisplan.water.depths import water_class
from gisplan.water.flood import Depths
from gisplan.water.storms.storm import Storm


@dataclass(frozen=True, eq=False)
class Hazard:
    """Arrays by turn have a row for the end of each turn, from 0, and no NaN."""

    size: float
    unit: str  # of the size: "y", "mm", or "" for water without rain
    hex_m: FloatArray  # (turns + 1, hexes)
    walk_m: FloatArray  # (turns + 1, links)
    drive_m: FloatArray
    hex_class: IntArray
    walk_class: IntArray
    drive_class: IntArray
    shelter_flooded: BoolArray  # (turns + 1, shelters)
    unknown_hex: BoolArray  # its depth is borrowed from the nearest hex that has one
    unknown_link: BoolArray
    cut: BoolArray  # (turns + 1, hexes): has lost its walking routes to every shelter
    threatened: BoolArray  # only where there are residents or people present
    must_leave: IntArray  # the board's, and under advice all those for whom upstairs will not do
    assumptions: tuple[Message, ...]

    @property
    def turns(self) -> int:
        return len(self.hex_m) - 1

    @cached_property
    def cut_turn(self) -> IntArray:
        """The first turn at which each hex has no route, or NEVER."""
        return first_turn(self.cut)

    @cached_property
    def danger(self) -> BoolArray:
        """(turns + 1, hexes): cut off, or in class 3 water."""
        return self.cut | (self.hex_class >= BOATS_ONLY)


def first_turn(happens: BoolArray) -> IntArray:
    """For each column, the first row that is true, or NEVER.

    >>> first_turn(np.array([[False, False], [True, False]])).tolist()
    [1, -1]
    """
    return np.where(happens.any(axis=0), happens.argmax(axis=0), NEVER)


def make_hazard(board: Board, storm: Storm, depths: Depths) -> Hazard:
    """Judge the storm with no orders and no cards, so that all play is measured alike."""
    rules, links = board.rules, board.links
    hex_m = _borrow_from_nearest(board, depths.hex_m)
    beside_m = hex_m[:, links.ends].max(axis=2)
    walk_m = _filled(depths.link_m, beside_m, np.isfinite(links.walk_steps))
    drive_m = _filled(depths.link_drive_m, beside_m, np.isfinite(links.drive_cost))
    site_m = depths.site_m[:, board.shelters.site]
    flooded = _flooded_shelters(board, _filled(site_m, hex_m[:, board.shelters.hex], True))
    hex_class, walk_class = water_class(hex_m, rules), water_class(walk_m, rules)
    passable = np.isfinite(links.walk_steps) & (walk_class < BLOCKING)
    cut = np.array([cut_off(board, *turn) for turn in zip(passable, flooded, strict=True)])
    trapped = _upstairs_unsafe(board, hex_m, cut)
    reached = (cut | (hex_class >= BOATS_ONLY)).any(axis=0) | trapped
    unknown_hex = np.asarray(np.isnan(depths.hex_m).any(axis=0))
    unknown_link = (np.isnan(depths.link_m).any(axis=0) & np.isfinite(links.walk_steps)) | (
        np.isnan(depths.link_drive_m).any(axis=0) & np.isfinite(links.drive_cost)
    )
    size, unit = storm_size(storm, rules)
    return Hazard(
        size=size,
        unit=unit,
        hex_m=hex_m,
        walk_m=walk_m,
        drive_m=drive_m,
        hex_class=hex_class,
        walk_class=walk_class,
        drive_class=water_class(drive_m, rules),
        shelter_flooded=flooded,
        unknown_hex=unknown_hex,
        unknown_link=unknown_link,
        cut=cut,
        threatened=reached & board.peopled,
        must_leave=np.where(trapped, board.present, board.must_leave),
        assumptions=_assumptions(board, unit, unknown_hex, unknown_link),
    )


def _borrow_from_nearest(board: Board, hex_m: FloatArray) -> FloatArray:
    unknown = np.isnan(hex_m)
    if not unknown.any():
        return hex_m
    known = np.asarray(~unknown.all(axis=0))
    nearest = crow_field(board, known).goal
    borrowed_m = np.where(nearest >= 0, np.nan_to_num(hex_m[:, nearest]), 0)
    return _filled(hex_m, borrowed_m, True)


def _filled(depth_m: FloatArray, stand_in_m: FloatArray, used: BoolArray | bool) -> FloatArray:
    return np.where(used, np.where(np.isnan(depth_m), stand_in_m, depth_m), 0).astype(np.float32)


def _flooded_shelters(board: Board, site_m: FloatArray) -> BoolArray:
    """Under advice, a shelter that floods at any time is not used at all."""
    rules = board.rules
    if rules.advice:
        return np.broadcast_to((site_m >= rules.planning.flooded_m).any(axis=0), site_m.shape)
    return water_class(site_m, rules) >= BOATS_ONLY


def _upstairs_unsafe(board: Board, hex_m: FloatArray, cut: BoolArray) -> BoolArray:
    rules, plan = board.rules, board.rules.planning
    if not rules.advice:
        return np.zeros(board.hexes, bool)
    hours = ((hex_m >= plan.flooded_m) | cut)[1:].sum(axis=0) * rules.clock.turn_min / 60
    too_deep = hex_m.max(axis=0) > plan.upstairs_max_depth_m
    unsafe: BoolArray = too_deep | (hours > plan.upstairs_max_hours)
    return unsafe


def _assumptions(
    board: Board, unit: str, unknown_hex: BoolArray, unknown_link: BoolArray
) -> tuple[Message, ...]:
    notes = []
    peopled = unknown_hex & (board.present > 0)
    if peopled.any() or unknown_link.any():
        notes.append(
            message(
                "game.assumed.unknown_depth",
                hexes=peopled.sum(),
                people=board.present[peopled].sum(),
                links=unknown_link.sum(),
            )
        )
    bulletin = board.rules.bulletin
    if not unit or not bulletin.exact_min:
        notes.append(message("game.assumed.foreknown"))
    elif unit == "mm":
        notes.append(message("game.assumed.scaled", count=bulletin.sizes))
    return tuple(notes)
