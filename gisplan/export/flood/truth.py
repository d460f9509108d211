"""What really happened in a turn, for the debrief and the facilitator."""

from typing import Any

import numpy as np

from gisplan.arrays import FloatArray, IntArray, round_together
from gisplan.district.model import OFF_BOARD, District
from gisplan.export.flood.known import event_lines, figure_list
from gisplan.games.flood.board.counters import BLOCKING, CardKind
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.state import State
from gisplan.games.flood.turn.link_costs import crushed, cut_by_cards
from gisplan.language.catalogue import Catalogue
from gisplan.water.depths.by_turn import water_class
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
    trapped = trapped_by_hex(world, state)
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
        "unknown": world.hazard.unknown,
        "trapped": trapped,
        "with_a_floor": _with_a_floor(world, state),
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


def trapped_by_hex(world: World, state: State) -> IntArray:
    """The threatened whom the water has reached, and who are neither out nor moving."""
    hazard, tally = world.hazard, state.tally
    gone = tally.arrived + tally.threatened_share * _moving(world.board, state)
    at_home = np.maximum(hazard.threatened - gone - state.people.victims, 0)
    return round_together(at_home * hazard.share_reached(state.span.end_min))


def _with_a_floor(world: World, state: State) -> int:
    """The others whom it has flooded or cut off, and who can wait upstairs."""
    hazard = world.hazard
    reached = hazard.impact.reached_min <= state.span.end_min
    return round(float((world.board.town.people - hazard.threatened_at_homes)[reached].sum()))


def _moving(board: Board, state: State) -> IntArray:
    groups = state.groups
    blocked = np.bincount(groups.hex, groups.people * groups.blocked, board.hexes).astype(int)
    return np.asarray(state.people.walking - blocked)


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
        "shelter_open": ~(world.hazard.shelter_closed[turn] | crushed(board, cards, state.minute)),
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
