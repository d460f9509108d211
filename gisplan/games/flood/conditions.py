"""The water's advance, and the true state of the ways that follows from it."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.games.flood import ways
from gisplan.games.flood.feed import announce, announce_shelters
from gisplan.games.flood.paths import cut_off
from gisplan.games.flood.pieces import BLOCKING, BOATS_ONLY, Directive, Job, Status
from gisplan.games.flood.state import State
from gisplan.games.flood.world import World
from gisplan.water.depths import water_class

# Depths are float32, so 48 cm less 18 cm must be rounded to be exactly 30 cm.
DEPTH_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class Conditions:
    """By link, except for the shelters."""

    walk_costs: FloatArray
    footbridges: BoolArray  # open only thanks to a footbridge
    drivable: BoolArray
    cut: BoolArray  # by a card
    shelter_flooded: BoolArray
    shelter_open: BoolArray


def advance_water(world: World, state: State) -> Conditions:
    """Read this turn's water, which no order changes, then take off what the pumps do."""
    board, hazard, rules, turn = world.board, world.hazard, world.rules, state.turn
    walk_m = hazard.walk_m[turn].copy()
    state.walk_class = hazard.walk_class[turn].copy()
    state.drive_class = hazard.drive_class[turn].copy()
    if pumped := ways.held(state.units, Job.PUMP):
        before_m = np.array([walk_m[pumped], hazard.drive_m[turn, pumped]], np.float64)
        after_m = (before_m - rules.actions.pump_m).round(DEPTH_DECIMALS).astype(np.float32)
        walk_m[pumped] = after_m[0]
        state.walk_class[pumped], state.drive_class[pumped] = water_class(after_m, rules)
    cut = ways.cut_by_cards(board, state.cards, state.units, turn)
    closed = cut | (state.walk_class >= BLOCKING)
    flooded = hazard.shelter_flooded[turn]
    _note_cut_off(world, state, np.isfinite(ways.walk_costs(board, closed, state.units)), flooded)
    if rules.advice:
        closed |= walk_m >= rules.planning.route_depth_m
    walk_costs = ways.walk_costs(board, closed, state.units)
    return Conditions(
        walk_costs=walk_costs,
        footbridges=closed & np.isfinite(walk_costs),
        drivable=np.isfinite(board.links.drive_cost) & (state.drive_class < BOATS_ONLY) & ~cut,
        cut=cut,
        shelter_flooded=flooded,
        shelter_open=~(flooded | ways.crushed(board, state.cards, turn)),
    )


def _note_cut_off(world: World, state: State, passable: BoolArray, flooded: BoolArray) -> None:
    board, hazard, turn = world.board, world.hazard, state.turn
    before = state.cut_off
    state.cut_off = cut_off(board, passable, flooded)
    moving = state.status == Status.MOVING
    caught = (hazard.hex_class[turn] >= BOATS_ONLY) & ~moving
    driving = moving & (state.directive == Directive.CONVOY)
    state.stranded |= (state.cut_off & hazard.cut[turn] & ~driving) | caught
    announce(board, state, "water", "cut_off", state.cut_off & ~before & board.active, secret=True)
    newly = flooded & ~hazard.shelter_flooded[turn - 1] if turn else flooded
    announce_shelters(board, state, "shelter_flooded", newly, secret=True)
