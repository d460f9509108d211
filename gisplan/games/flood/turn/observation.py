"""News of the water reaches the centre: from residents, late and unsure, and from its own eyes.

To see a hex is to see its water and that of its six links. A hex of unknown depth is never seen.
"""

import numpy as np

from gisplan.arrays import BoolArray, IntArray
from gisplan.games.flood.board.counters import BLOCKING, CLEAR, HOSTILE, NEVER, CardKind, UnitKind
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.opening import turn_span
from gisplan.games.flood.board.paths import marked
from gisplan.games.flood.board.world import World
from gisplan.games.flood.state import Picture, State
from gisplan.games.flood.turn import link_costs
from gisplan.games.flood.turn.feed import announce
from gisplan.games.flood.turn.units import covered
from gisplan.rules.ruleset import Rules


def blank_picture(board: Board) -> Picture:
    hexes, links = board.hexes, len(board.links.ends)
    return Picture(
        hex_class=np.full(hexes, NEVER, np.int8),
        hex_turn=np.full(hexes, NEVER, np.int16),
        hex_exact=np.zeros(hexes, bool),
        walk_class=np.full(links, NEVER, np.int8),
        drive_class=np.full(links, NEVER, np.int8),
        link_turn=np.full(links, NEVER, np.int16),
        link_gone=np.zeros(links, bool),
    )


def observe(world: World, state: State, hex_class: IntArray) -> None:
    """Units and stations see the water at every step. Reports come in as the turn ends."""
    board, picture = world.board, state.picture
    unpowered = link_costs.under_card(board, state.cards, state.minute, CardKind.POWER_CUT)
    was_deep = picture.hex_class >= BLOCKING
    if state.span.end_min == turn_span(world.rules, state.turn).end_min:
        _hear_reports(world, state, unpowered)
    _look(world, state, _watched(board, state, unpowered), hex_class)
    newly = (picture.hex_class >= BLOCKING) & ~was_deep
    announce(board, state, "water", "seen", newly & picture.hex_exact)
    announce(board, state, "water", "reported", newly & ~picture.hex_exact)


def hear_rumour(board: Board, state: State, hexes: IntArray) -> None:
    """False reports, filed and worded like the latest true ones, so that nothing betrays them."""
    picture, rules = state.picture, board.rules
    then = max(state.turn - 1 - _report_delay(rules), 0)
    hexes = hexes[(picture.hex_turn[hexes] <= then) & (board.present[hexes] > 0)]
    links = board.hex_links[hexes]
    links = links[(links >= 0) & (picture.link_turn[links] <= then)]
    # True reports come in as a turn ends, and are only of deep water that was not known.
    news = marked(board, hexes) & (picture.hex_class < BLOCKING)
    announce(board, state, "water", "reported", news, turn=max(state.turn - 1, 1))
    _file_reports(picture, then, hexes, rules.cards.rumour_class)
    picture.walk_class[links] = picture.drive_class[links] = rules.cards.rumour_class
    picture.link_turn[links] = then


def _report_delay(rules: Rules) -> int:
    """In whole turns."""
    return round(rules.observation.report_delay_min / rules.clock.turn_min)


def _file_reports(picture: Picture, turn: int, hexes: IntArray, classes: IntArray | int) -> None:
    picture.hex_class[hexes], picture.hex_turn[hexes] = classes, turn
    picture.hex_exact[hexes] = False


def _watched(board: Board, state: State, unpowered: BoolArray) -> BoolArray:
    rules = board.rules
    sight = rules.night if board.is_dark(state.minute) else rules.observation
    return (
        covered(board, state.units, UnitKind.PATROL, sight.patrol_sight_hexes)
        | covered(board, state.units, UnitKind.PUMP)
        | (marked(board, board.stations) & ~unpowered)
    )


def _look(world: World, state: State, watched: BoolArray, hex_class: IntArray) -> None:
    board, hazard, picture, turn = world.board, world.hazard, state.picture, state.turn
    seen = watched & ~hazard.unknown_hex
    picture.hex_class[seen], picture.hex_turn[seen] = hex_class[seen], turn
    picture.hex_exact[seen] = True
    links = board.hex_links[watched]
    links = links[links >= 0]
    for card in link_costs.in_force(state.cards, state.minute, CardKind.ROADWORKS):
        if card.link in links and not picture.link_gone[card.link]:
            picture.link_gone[card.link] = True
            announce(board, state, "card", "roadworks_seen", marked(board, card.hexes))
    picture.walk_class[links] = state.walk_class[links]
    picture.drive_class[links] = state.drive_class[links]
    picture.link_turn[links] = turn


def _hear_reports(world: World, state: State, unpowered: BoolArray) -> None:
    """A report that is off is off by the same class for the hex and for its links."""
    board, hazard, rules, picture = world.board, world.hazard, world.rules, state.picture
    then = state.turn - _report_delay(rules)
    if then < 0:
        return
    share = rules.observation.report_share
    if board.is_night(state.turn):
        share *= rules.night.report_share
    share = 1 - (1 - share) ** (rules.clock.turn_min / rules.clock.step_min)
    calling = world.dice.uniform(state.turn, "report", board.hexes) < share
    hexes = np.flatnonzero(calling & (board.present > 0) & ~unpowered & ~hazard.unknown_hex)
    truth = hazard.hex_class[then, hexes]
    error = _errors(world, state.turn, hexes, truth)
    news = picture.hex_turn[hexes] < then
    _file_reports(picture, then, hexes[news], (truth + error)[news])
    links, error = board.hex_links[hexes].ravel(), np.repeat(error, 6)
    links, error = links[links >= 0], error[links >= 0]
    news = (picture.link_turn[links] < then) & ~hazard.unknown_link[links]
    links, error = links[news], error[news]
    picture.walk_class[links] = (hazard.walk_class[then, links] + error).clip(CLEAR, HOSTILE)
    picture.drive_class[links] = (hazard.drive_class[then, links] + error).clip(CLEAR, HOSTILE)
    picture.link_turn[links] = then


def _errors(world: World, turn: int, hexes: IntArray, truth: IntArray) -> IntArray:
    """0, or one class either way; at the ends of the scale there is only one way to be wrong."""
    share = world.rules.observation.report_error_share
    luck = world.dice.uniform(turn, "error", world.board.hexes)[hexes]
    upwards = ((luck < share / 2) | (truth == CLEAR)) & (truth < HOSTILE)
    return np.where(upwards, 1, -1) * (luck < share)
