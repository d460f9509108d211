"""Carry out the orders that the desk has accepted."""

import numpy as np

from gisplan.arrays import IntArray
from gisplan.games.flood.board.counters import CONVOY, NEVER, Directive, Event, Status, UnitStatus
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.grammar import Paint
from gisplan.games.flood.orders.judging import Dispatch, Leave, Order, Refuse, Remain
from gisplan.games.flood.state import State
from gisplan.language.message import message


def carry_out(world: World, state: State, order: Order) -> None:
    board = world.board
    match order:
        case Leave():
            _leave(world, state, order)
        case Remain(hexes):
            cancel(board, state, hexes)
            _direct(state, hexes, Directive.STAY)
        case Dispatch(number, task):
            unit = state.units[number].afresh(UnitStatus.MOVING, task)
            state.units = (*state.units[:number], unit, *state.units[number + 1 :])
        case Refuse(sector):
            state.refused += (sector,)
            state.capital = max(state.capital - board.rules.politics.refusal_cost, 0)
            said = message("game.event.refused", capital=state.capital)
            state.events += (Event(state.turn, "card", said, sector),)
        case Paint(hexes):
            state.forecast[list(hexes)] = True


def cancel(board: Board, state: State, hexes: IntArray) -> None:
    """Call off those hexes' evacuations. Their walkers go home and give up their places."""
    cancelled, groups = marked(board, hexes), state.groups
    state.seats += int(groups.people[cancelled[groups.hex] & (groups.shelter == CONVOY)].sum())
    state.groups = groups.take(~cancelled[groups.hex])
    state.people.waiting[hexes] += state.people.walking[hexes]
    state.people.walking[hexes] = 0
    state.progress[hexes] = 0
    state.calls = tuple(call for call in state.calls if not cancelled[call.hex])
    state.bookings = tuple(booking for booking in state.bookings if not cancelled[booking.hex])
    state.directive[hexes], state.status[hexes] = Directive.NONE, Status.UNORDERED
    state.ordered_turn[hexes] = state.set_off_turn[hexes] = NEVER


def _leave(world: World, state: State, order: Leave) -> None:
    if not order.calls:
        return
    board, hexes = world.board, np.array([call.hex for call in order.calls])
    directive = Directive.EVACUATE
    if order.calls[0].shelter == CONVOY:
        cancel(board, state, hexes)
        directive, state.seats = Directive.CONVOY, board.rules.progress.convoy_seats
    fresh = (state.directive[hexes] != directive) | (state.status[hexes] == Status.ARRIVED)
    _direct(state, hexes[fresh], directive)
    state.ordered_out[hexes] = True
    state.calls += order.calls
    zones, tally = world.zones, state.tally
    called, threatened = zones.leavers, world.hazard.threatened
    if order.calls[0].zone:
        row = zones.row(world.bulletin(state.turn))
        called, threatened = zones.people[row], zones.threatened[row]
    tally.called[hexes], tally.called_threatened[hexes] = called[hexes], threatened[hexes]
    state.bookings += order.calls


def _direct(state: State, hexes: IntArray, directive: Directive) -> None:
    state.directive[hexes], state.status[hexes] = directive, Status.TRANSMITTING
    state.ordered_turn[hexes], state.set_off_turn[hexes] = state.turn, NEVER
    state.order_rank[hexes] = state.order_rank.max() + 1
    state.progress[hexes] = 0
