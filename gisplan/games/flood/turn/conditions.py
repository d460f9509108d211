"""The water's advance, and the true state of the ways that follows from it."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import BLOCKING, BOATS_ONLY, Directive, Job, Status
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import without_route
from gisplan.games.flood.board.world import World
from gisplan.games.flood.state import State
from gisplan.games.flood.turn import link_costs
from gisplan.games.flood.turn.feed import announce, announce_shelters
from gisplan.water.depths.by_turn import water_class

# Depths are float32, so 48 cm less 18 cm must be rounded to be exactly 30 cm.
DEPTH_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class Conditions:
    """What the water and the cards allow at this moment.

    By link, except for the hexes and shelters.
    """

    hex_m: FloatArray
    hex_class: IntArray
    no_route_unaided: BoolArray  # by hex: if no unit kept a way open
    walk_costs: FloatArray
    footbridges: BoolArray  # open only thanks to a footbridge
    drivable: BoolArray
    cut: BoolArray  # by a card
    shelter_flooded: BoolArray
    shelter_open: BoolArray


def advance_water(world: World, state: State) -> Conditions:
    """Read the water at the end of this span, which no order changes, less what the pumps do."""
    board, hazard, rules, turn = world.board, world.hazard, world.rules, state.turn
    # Between the ends of two turns, depths change evenly.
    still_to_come = turn - state.span.end_min / rules.clock.turn_min

    def read(depth_m: FloatArray, classes: IntArray) -> tuple[FloatArray, IntArray]:
        if not still_to_come:
            return depth_m[turn].copy(), classes[turn].copy()
        now_m = depth_m[turn] + np.float32(still_to_come) * (depth_m[turn - 1] - depth_m[turn])
        return now_m, water_class(now_m, rules)

    hex_m, hex_class = read(hazard.hex_m, hazard.hex_class)
    walk_m, state.walk_class = read(hazard.walk_m, hazard.walk_class)
    drive_m, state.drive_class = read(hazard.drive_m, hazard.drive_class)
    turns = slice(turn - bool(still_to_come), turn + 1)
    if pumped := link_costs.held(state.units, Job.PUMP):
        before_m = np.array([walk_m[pumped], drive_m[pumped]], np.float64)
        after_m = (before_m - rules.actions.pump_m).round(DEPTH_DECIMALS).astype(np.float32)
        state.walk_class[pumped], state.drive_class[pumped] = water_class(after_m, rules)
    cut = link_costs.cut_by_cards(board, state.cards, state.units, state.minute)
    closed = cut | (state.walk_class >= BLOCKING)
    flooded = hazard.shelter_closed[turns.start]
    walk_costs = link_costs.walk_costs(board, closed, state.units)
    unaided = np.asarray(hazard.no_route[turns].any(axis=0))
    _note_lost_routes(board, state, np.isfinite(walk_costs), flooded, unaided)
    if not still_to_come:
        newly = flooded & ~hazard.shelter_closed[turn - 1] if turn else flooded
        announce_shelters(board, state, "shelter_flooded", newly, secret=True)
    return Conditions(
        hex_m=hex_m,
        hex_class=hex_class,
        no_route_unaided=unaided,
        walk_costs=walk_costs,
        footbridges=closed & np.isfinite(walk_costs),
        drivable=np.isfinite(board.links.drive_cost) & (state.drive_class < BOATS_ONLY) & ~cut,
        cut=cut,
        shelter_flooded=flooded,
        shelter_open=~(flooded | link_costs.crushed(board, state.cards, state.minute)),
    )


def _note_lost_routes(
    board: Board, state: State, passable: BoolArray, flooded: BoolArray, by_water: BoolArray
) -> None:
    before = state.no_route
    state.no_route = without_route(board, passable, flooded)
    driving = (state.status == Status.MOVING) & (state.directive == Directive.CONVOY)
    state.stranded |= state.no_route & by_water & ~driving
    announce(
        board, state, "water", "no_route", state.no_route & ~before & board.active, secret=True
    )
