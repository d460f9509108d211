"""What really happened in a turn, for the debrief and the facilitator."""

from typing import Any

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import OFF_BOARD, District
from gisplan.export.flood.known import event_lines, figure_list
from gisplan.games.flood.board import Board
from gisplan.games.flood.pieces import BLOCKING, BOATS_ONLY, SLOWED, CardKind
from gisplan.games.flood.state import State
from gisplan.games.flood.ways import crushed, cut_by_cards
from gisplan.games.flood.world import World
from gisplan.language.catalogue import Catalogue
from gisplan.water.depths import water_class
from gisplan.water.flood import Depths

UNKNOWN_CM = -1
# No model knows a depth more closely, and finer figures would swell the pages.
DEPTH_STEP_CM = 5
WORST_QUARTERS = 3


def true_turn(
    district: District, depths: Depths, world: World, state: State, words: Catalogue
) -> dict[str, Any]:
    """`scene.turn.truth` in a page."""
    board, people, turn = world.board, state.people, state.turn
    on_board = district.streets["hex"].to_numpy() != OFF_BOARD
    street_m = np.where(on_board, depths.street_m[turn], np.nan)
    street_class = water_class(street_m, board.rules)
    hex_class = world.hazard.hex_class[turn]
    trapped, with_a_floor = _cut_off_people(world, state)
    out = people.arrived
    closed_km = district.streets["length_m"].to_numpy()[street_class >= BLOCKING].sum() / 1000
    return {
        "hex_class": hex_class,
        "hex_cm": _centimetres(depths.hex_m[turn], hex_class),
        "street_class": street_class,
        "street_cm": _centimetres(street_m, street_class),
        "walk_class": state.walk_class,
        "drive_class": state.drive_class,
        **_closed_by_cards(world, state),
        "isolated": state.isolated,
        "trapped": trapped,
        "with_a_floor": with_a_floor.sum(),
        "out": out,
        "walking": _moving(board, state),
        "upstairs": people.upstairs,
        "victims": people.victims,
        "walkers": true_walkers(board, state),
        "worst": _worst_quarters(board, trapped),
        "events": event_lines((event for event in state.events if event.secret), words),
        "figures": figure_list(
            trapped=trapped.sum(),
            out=out.sum(),
            walking=_moving(board, state).sum(),
            closed_km=round(closed_km, 1 if closed_km < 10 else None),
        ),
    }


def true_walkers(board: Board, state: State) -> IntArray:
    """For each link, the people whose route uses it. A blocked group has no route."""
    groups, links = state.groups, len(board.links.ends)
    group, position = np.nonzero(groups.links >= 0)
    return np.bincount(groups.links[group, position], groups.people[group], links).astype(int)


def _cut_off_people(world: World, state: State) -> tuple[IntArray, IntArray]:
    """Those still where there is no route or deep water: without a safe floor, and with one."""
    board, hazard, people = world.board, world.hazard, state.people
    level = hazard.hex_class[state.turn]
    # Under planning rules an upper floor may not do, and then everyone in the hex must leave.
    no_refuge = hazard.must_leave > board.must_leave
    caught = (state.cut_off & board.routed) | (level >= np.where(no_refuge, SLOWED, BOATS_ONLY))
    leavers = people.waiting + people.walking - _moving(board, state)
    stayers = people.downstairs + people.upstairs
    return caught * (leavers + no_refuge * stayers), caught * ~no_refuge * stayers


def _moving(board: Board, state: State) -> IntArray:
    groups = state.groups
    return np.bincount(groups.hex, groups.people * ~groups.blocked, board.hexes).astype(int)


def _centimetres(depth_m: FloatArray, level: IntArray) -> IntArray:
    """Rounded down, so that a depth never seems to be in the class above its own."""
    steps = np.floor(np.nan_to_num(depth_m) * 100 / DEPTH_STEP_CM + 1e-4)
    return np.select([np.isnan(depth_m), level > 0], [UNKNOWN_CM, steps * DEPTH_STEP_CM]).astype(
        int
    )


def _closed_by_cards(world: World, state: State) -> dict[str, Any]:
    board, cards, turn = world.board, state.cards, state.turn
    gone = [card.link for card in cards if card.kind is CardKind.ROADWORKS]
    return {
        "link_gone": np.isin(np.arange(len(board.links.ends)), gone),
        "link_cut": cut_by_cards(board, cards, state.units, state.minute),
        "shelter_open": ~(world.hazard.shelter_flooded[turn] | crushed(board, cards, state.minute)),
    }


def _worst_quarters(board: Board, trapped: IntArray) -> list[dict[str, Any]]:
    people = np.bincount(board.quarter, trapped).astype(int)
    return [
        {
            "name": board.quarter_names[quarter],
            "people": people[quarter],
            "hex": np.argmax(trapped * (board.quarter == quarter)),
        }
        for quarter in np.argsort(-people, kind="stable")[:WORST_QUARTERS]
        if people[quarter]
    ]
