"""Alert and preparation rolls, one of each for a whole quarter, and going upstairs."""

import numpy as np

from gisplan.arrays import BoolArray, IntArray
from gisplan.games.flood.board.counters import BLOCKING, CardKind, Directive, Status
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.state import State
from gisplan.games.flood.turn import link_costs
from gisplan.games.flood.turn.feed import announce

NATURAL = 12
MOST_TRIES = 12  # of a roll in the quiet part of a long turn; more would change next to nothing


def roll_modifier(board: Board, minute: int) -> int:
    """What night and credibility add to both rolls."""
    rules, credibility = board.rules, board.opening.credibility
    trust = rules.season.credibility if credibility is None else credibility
    darkness = rules.night.roll_modifier if board.is_dark(minute) else 0
    return rules.season.roll_modifiers[trust] + darkness


def alert_needed(board: Board, unpowered: BoolArray) -> IntArray:
    """The roll that each hex needs, by the best means that reaches it, short of a patrol."""
    alert = board.rules.alert
    needed = np.where(board.cell_coverage, alert.cell, alert.radio)
    needed[board.sirens[board.quarter]] = alert.siren
    needed[unpowered] = alert.word_of_mouth
    return needed


def passes(roll: IntArray, modifier: int, needed: IntArray | int) -> BoolArray:
    """Whether 2d6 is enough.

    >>> passes(np.array([5, 6, 12]), -2, np.array([4, 4, 11])).tolist()
    [False, True, True]
    """
    passed: BoolArray = (roll + modifier >= needed) | (roll == NATURAL)
    return passed


def roll_alerts(world: World, state: State, patrolled: BoolArray) -> None:
    board, minute = world.board, state.minute
    roll, modifier = _roll(world, state, "alert"), roll_modifier(board, minute)
    _spread_word(board, state, passes(roll, modifier, world.rules.alert.word_of_mouth))
    unpowered = link_costs.under_card(board, state.cards, minute, CardKind.POWER_CUT)
    hearing = patrolled | passes(roll, modifier, alert_needed(board, unpowered))
    waiting = hearing & (state.status == Status.TRANSMITTING)
    state.status[waiting] = Status.ALERTED


def roll_preparations(world: World, state: State, hex_class: IntArray) -> None:
    """Those who are ready act on their directive; all who can, go upstairs."""
    board, rules, turn, people = world.board, world.rules, state.turn, state.people
    roll, modifier = _roll(world, state, "preparation"), roll_modifier(board, state.minute)
    ready = passes(roll, modifier, rules.alert.preparation)
    acting = ready & (state.status == Status.ALERTED)
    climbing = acting | (ready & (state.heard | (hex_class >= BLOCKING)))
    people.upstairs[climbing] += people.downstairs[climbing]
    people.downstairs[climbing] = 0
    staying = acting & (state.directive == Directive.STAY)
    state.status[acting], state.set_off_turn[acting] = Status.MOVING, turn
    state.status[staying] = Status.UPSTAIRS
    if state.span.end_min == turn * rules.clock.turn_min:
        announce(board, state, "alert", "unheard", state.status == Status.TRANSMITTING)
        announce(board, state, "alert", "preparing", state.status == Status.ALERTED)
    announce(board, state, "alert", "upstairs", staying)
    announce(board, state, "evacuation", "set_off", acting & ~staying)


def _roll(world: World, state: State, purpose: str) -> IntArray:
    """For each hex, its quarter's best roll in the steps that begin now."""
    board, steps = world.board, state.span.steps_begun(world.rules)[:MOST_TRIES]
    rolls = [world.dice.roll(step, purpose, len(board.quarter_names)) for step in steps]
    best: IntArray = np.max(rolls, axis=0)[board.quarter]
    return best


def _spread_word(board: Board, state: State, lucky: BoolArray) -> None:
    """Unordered hexes hear from neighbours that were alerted before this roll."""
    listening = np.flatnonzero(lucky & (state.directive == Directive.NONE) & (board.present > 0))
    alerted = np.append(state.heard | (state.status >= Status.ALERTED), False)
    state.heard[listening] |= alerted[board.neighbours[listening]].any(axis=1)
