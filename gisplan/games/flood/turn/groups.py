"""Rerouting and departures: who is on which route, to which place."""

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import NEAREST, Booking, Directive
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.reservations import Reservations, Trip
from gisplan.games.flood.state import Movers, State
from gisplan.games.flood.turn.conditions import Conditions

NO_LINKS = np.zeros(0, np.int64)


def make_groups(trips: list[Trip], blocked: bool = False) -> Movers:
    links = np.full((len(trips), max((len(trip.links) for trip in trips), default=0)), -1)
    for row, trip in zip(links, trips, strict=True):
        row[: len(trip.links)] = trip.links
    hexes, shelters, people = np.array([trip[:3] for trip in trips], np.int64).reshape(-1, 3).T
    targets, starts = np.array([(t.target, t.start) for t in trips], float).reshape(-1, 2).T
    return Movers(hexes, shelters, people, targets, starts, np.full(len(trips), blocked), links)


def on_route(groups: Movers, links: BoolArray) -> BoolArray:
    """The groups whose route takes any of those links."""
    return np.asarray(np.append(links, False)[groups.links].any(axis=1))


def bound_for(groups: Movers, shelters: BoolArray) -> BoolArray:
    """The groups that hold places in any of those shelters."""
    found: BoolArray = np.append(shelters, False)[groups.shelter] & ~groups.by_convoy
    return found


def free_places(board: Board, state: State) -> IntArray:
    """Each shelter's places that are neither taken nor reserved."""
    groups, room = state.groups, board.shelters.places - state.occupants
    holding = ~groups.by_convoy
    np.subtract.at(room, groups.shelter[holding], groups.people[holding])
    return room


def route_groups(world: World, state: State, now: Conditions, patrolled: BoolArray) -> None:
    """Find new routes for groups that have lost theirs, then places for people who have none."""
    if not len(state.groups) and not state.bookings:
        return
    _send_home(state, bound_for(state.groups, now.shelter_flooded))
    groups = state.groups
    closed = np.where(
        groups.by_convoy,
        on_route(groups, ~now.drivable),
        on_route(groups, np.isinf(now.walk_costs)),
    )
    broken = groups.blocked | closed | bound_for(groups, ~now.shelter_open)
    if not broken.any() and not state.bookings:
        return
    board, people = world.board, state.people
    room, in_zone = free_places(board, state), world.zone(state.turn).shelters
    reservations = Reservations(
        board, now.walk_costs, now.drivable, now.shelter_open, in_zone, room, state.seats
    )
    moving, stuck = _reroute(reservations, groups.take(broken), state.order_rank)
    walking = people.walking.copy()
    moving += _depart(reservations, state)
    if (leaving := people.walking - walking).any():
        in_time = _share_in_time(world, state, patrolled)
        state.tally.set_off(leaving, walking, people.arrived, in_time)
    state.groups = _joined(groups.take(~broken), make_groups(moving), make_groups(stuck, True))
    state.seats = reservations.seats


def _share_in_time(world: World, state: State, patrolled: BoolArray) -> FloatArray:
    """Of each hex's threatened, those who can be out of their street before the water has them.

    A convoy fetches them all.
    """
    rules = world.rules
    pace = np.where(patrolled, rules.progress.escorted, rules.progress.alone)
    out_min = state.minute + world.board.base_steps / pace * rules.clock.step_min
    return np.where(state.directive == Directive.CONVOY, 1, 1 - world.hazard.share_reached(out_min))


def _send_home(state: State, which: BoolArray) -> None:
    """A flooded shelter releases its reservations. Its walkers keep their progress."""
    if which.any():
        gone, state.groups = state.groups.take(which), state.groups.take(~which)
        np.add.at(state.people.waiting, gone.hex, gone.people)
        np.subtract.at(state.people.walking, gone.hex, gone.people)
        walkers = zip(gone.hex.tolist(), gone.people.tolist(), gone.start.tolist(), strict=True)
        state.bookings += tuple(Booking(row, NEAREST, *rest) for row, *rest in walkers)


def _reroute(
    reservations: Reservations, groups: Movers, rank: IntArray
) -> tuple[list[Trip], list[Trip]]:
    """To its own shelter while that can be reached, else to the nearest with room, else blocked."""
    moving, stuck, direct = list[Trip](), [], dict[int, Trip | None]()
    for shelter in np.unique(groups.shelter).tolist():
        bound = np.flatnonzero(groups.shelter == shelter)
        routes = reservations.routes(groups.hex[bound], shelter, groups.people[bound])
        direct.update(zip(bound.tolist(), routes, strict=True))
    columns = np.column_stack([groups.hex, groups.shelter, groups.people]).tolist()
    on_foot = ~groups.by_convoy
    for group in np.lexsort((groups.hex, rank[groups.hex])).tolist():
        (row, shelter, people), start = columns[group], groups.start[group]
        if trip := direct[group]:
            moving.append(trip.started_at(start))
            continue
        trips = reservations.place(Booking(row, NEAREST, people)) if on_foot[group] else []
        if moved := sum(trip.people for trip in trips):
            reservations.release(shelter, moved)
            moving += (trip.started_at(start) for trip in trips)
        if moved < people:
            stuck.append(Trip(row, shelter, people - moved, groups.target[group], NO_LINKS, start))
    return moving, stuck


def _depart(reservations: Reservations, state: State) -> list[Trip]:
    """Places are reserved on departure: oldest order first, then by label.

    Those who leave after others from their hex gain nothing from the progress of those others.
    """
    people, rank = state.people, state.order_rank.tolist()
    ready = state.under_way.tolist()
    hopeful, departures, left = reservations.room_in_reach().tolist(), list[Trip](), []
    for booking in sorted(state.bookings, key=lambda booking: (rank[booking.hex], booking.hex)):
        row, shelter, wanting, start, _ = booking
        if not ready[row] or (shelter == NEAREST and not hopeful[row]):
            left.append(booking)
            continue
        trips = reservations.place(Booking(row, shelter, min(wanting, int(people.waiting[row]))))
        placed = sum(trip.people for trip in trips)
        people.waiting[row] -= placed
        people.walking[row] += placed
        departures += (t.started_at(state.progress[row] if start is None else start) for t in trips)
        if placed < wanting:
            left.append(booking._replace(people=wanting - placed))
    waiting = people.waiting.tolist()
    state.bookings = tuple(booking for booking in left if waiting[booking.hex])
    return departures


def _joined(*parts: Movers) -> Movers:
    links = np.full((sum(map(len, parts)), max(part.links.shape[1] for part in parts)), -1)
    first = 0
    for part in parts:
        links[first : first + len(part), : part.links.shape[1]] = part.links
        first += len(part)
    names = ("hex", "shelter", "people", "target", "start", "blocked")
    columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    return Movers(**columns, links=links)
