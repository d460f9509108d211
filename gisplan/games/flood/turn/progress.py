"""Progress and arrivals. Each hex has one counter, and each of its groups has a target."""

from dataclasses import replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import ROUNDING, SLOWED, Directive, Job, Status
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.evacuate import cancel
from gisplan.games.flood.state import State
from gisplan.games.flood.turn import link_costs
from gisplan.games.flood.turn.conditions import Conditions
from gisplan.games.flood.turn.feed import announce, announce_shelters
from gisplan.games.flood.turn.groups import bound_for, on_route


def advance_groups(world: World, state: State, now: Conditions, patrolled: BoolArray) -> None:
    """A hex moves at the pace of its slowest group that has a route."""
    board, groups, rules = world.board, state.groups, world.rules.progress
    if not len(groups):
        return
    state.tally.keep_open(now.no_route_unaided & ~state.no_route)
    pace = np.where(patrolled[groups.hex], rules.escorted, rules.alone)
    pace *= _congestion(board, state, now) * _darkness(board, state, now)
    gain = np.full(board.hexes, np.inf)
    np.minimum.at(gain, groups.hex[~groups.blocked], pace[~groups.blocked])
    state.progress += np.where(np.isinf(gain), 0, gain) * state.span.steps(world.rules)
    due = ~groups.blocked & (state.progress[groups.hex] >= groups.target - ROUNDING)
    if due.any():
        _arrive(world, state, now, _over_footbridges(board, state, groups.people * due, now))


def update_statuses(board: Board, state: State, before: IntArray) -> None:
    """Moving if anyone is, arrived if everyone is, and otherwise blocked."""
    groups = state.groups
    under_way = state.under_way
    if not under_way.any():
        return
    unplaced = marked(board, [booking.hex for booking in state.bookings])
    walking = state.people.walking > 0
    state.status[under_way] = Status.ARRIVED
    state.status[under_way & (unplaced | walking)] = Status.BLOCKED
    state.status[groups.hex[~groups.blocked]] = Status.MOVING
    if not state.seats:
        unseated = (state.directive == Directive.CONVOY) & unplaced & ~walking
        announce(board, state, "evacuation", "no_seats", unseated)
        if unseated.any():
            cancel(board, state, np.flatnonzero(unseated))
    newly = (state.status == Status.BLOCKED) & (before != Status.BLOCKED)
    announce(board, state, "evacuation", "blocked", newly)


def _congestion(board: Board, state: State, now: Conditions) -> FloatArray:
    """Walkers slow in proportion to the overload of their worst link, down to a least speed."""
    groups = state.groups
    walkers = groups.people * ~groups.by_convoy
    taken = groups.links >= 0
    load = np.bincount(
        groups.links[taken], np.repeat(walkers, taken.sum(axis=1)), len(board.links.ends)
    )
    speed = np.append(np.minimum(board.links.walkers / np.maximum(load, 1), 1), 1)
    speed[link_costs.held(state.units, Job.CORRIDOR)] = 1
    speed[:-1][now.footbridges] = 1
    slowest = np.maximum(
        speed[groups.links].min(axis=1, initial=1), board.rules.progress.slowest_share
    )
    return np.where(groups.by_convoy, 1, slowest)


def _darkness(board: Board, state: State, now: Conditions) -> FloatArray:
    groups, night = state.groups, board.rules.night
    if not board.is_dark(state.minute):
        return np.ones(len(groups))
    wading = on_route(groups, (state.walk_class == SLOWED) & ~now.footbridges)
    return np.where(wading & ~groups.by_convoy, night.wading_share, night.progress_share)


def _over_footbridges(board: Board, state: State, due: IntArray, now: Conditions) -> IntArray:
    """Of the people due to arrive, those whom the footbridges on their way can carry now."""
    groups, rules = state.groups, board.rules
    most = max(round(rules.actions.footbridge_people * state.span.steps(rules)), 1)
    for link in np.flatnonzero(now.footbridges):
        crossing = (groups.links == link).any(axis=1) & ~groups.by_convoy
        through = np.minimum(np.cumsum(due[crossing]), most)
        due[crossing] = np.diff(through, prepend=0)
    return due


def _arrive(world: World, state: State, now: Conditions, arriving: IntArray) -> None:
    board, groups, people = world.board, state.groups, state.people
    sheltered = ~groups.by_convoy
    had_room = state.occupants < board.shelters.places
    np.add.at(state.occupants, groups.shelter[sheltered], arriving[sheltered])
    np.add.at(people.sheltered, groups.hex[sheltered], arriving[sheltered])
    np.add.at(people.out_of_area, groups.hex[~sheltered], arriving[~sheltered])
    arrived = np.bincount(groups.hex, arriving, board.hexes).astype(np.int64)
    people.walking -= arrived
    unsafely = arriving * bound_for(groups, world.hazard.shelter_floods)
    unsafely = np.bincount(groups.hex, unsafely, board.hexes).astype(np.int64)
    state.tally.arrive(arrived, unsafely, late=state.stranded & ~now.no_route_unaided)
    state.groups = replace(groups, people=groups.people - arriving).take(groups.people > arriving)
    announce(board, state, "evacuation", "arrived", arrived > 0, count=arrived.sum())
    announce_shelters(board, state, "full", had_room & (state.occupants >= board.shelters.places))
