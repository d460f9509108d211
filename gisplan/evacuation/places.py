"""Reserve places: at the nearest reachable shelter, with the overflow at the next."""

from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.evacuation.board import Board
from gisplan.evacuation.paths import Path, marked, parts, shortest_path
from gisplan.evacuation.pieces import CONVOY, FRIENDS, NEAREST, Booking


class Trip(NamedTuple):
    hex: int
    shelter: int  # or CONVOY, or FRIENDS
    people: int
    target: float  # the progress at which they are in
    links: IntArray


class Usher:
    """Hands out the free places and seats of one turn, first come first served."""

    def __init__(
        self,
        board: Board,
        walk_costs: FloatArray,
        drivable: BoolArray,
        shelter_open: BoolArray,
        room: IntArray,
        seats: int,
    ) -> None:
        self.board, self.room, self.seats = board, room.copy(), seats
        self._walk_costs, self._open = walk_costs, shelter_open
        self._drive_costs = np.where(drivable, board.scale, np.inf)
        self._part = parts(board, np.isfinite(walk_costs))
        self._take_stock()

    def place(self, booking: Booking) -> list[Trip]:
        """Trips for as many of the booking's people as have a route and a place."""
        row, wanted, people = booking
        if wanted == CONVOY:
            people = min(people, self.seats)
        if wanted >= 0:
            people = min(people, int(self.room[wanted]))
        trip = self.route(row, wanted, people) if people > 0 and wanted != NEAREST else None
        trips = [self._reserve(trip)] if trip else []
        if wanted not in (CONVOY, FRIENDS):
            trips += self._place_nearest(row, booking.people - (people if trip else 0))
        return trips

    def route(self, row: int, shelter: int, people: int) -> Trip | None:
        """The way to one destination, if it is open. Nothing is reserved."""
        board = self.board
        if shelter == CONVOY:
            path = shortest_path(board, self._drive_costs, row, board.exit)
            base_turns = board.rules.progress.convoy_turns
            return path and Trip(row, shelter, people, base_turns + path.cost, path.links)
        # Friends are taken to live as far away as the nearest open shelter.
        usable = self._open if shelter == FRIENDS else [shelter] * bool(self._open[shelter])
        goals = board.shelters.hex[usable]
        if not (self._part[goals] == self._part[row]).any():
            return None
        path = shortest_path(board, self._walk_costs, row, marked(board, goals))
        return path and self._walk(row, shelter, people, path)

    def room_in_reach(self) -> BoolArray:
        """The hexes that can still walk to a free place."""
        return self._part_has_room[self._part]

    def release(self, shelter: int, people: int) -> None:
        self.room[shelter] += people
        if self._open[shelter]:
            self._take_stock()

    def _place_nearest(self, row: int, people: int) -> list[Trip]:
        trips = []
        while people > 0 and self._part_has_room[self._part[row]]:
            path = shortest_path(self.board, self._walk_costs, row, self._hex_has_room)
            assert path
            shelter = int((self._has_room & (self.board.shelters.hex == path.hexes[-1])).argmax())
            taken = min(people, int(self.room[shelter]))
            trips.append(self._reserve(self._walk(row, shelter, taken, path)))
            people -= taken
        return trips

    def _walk(self, row: int, shelter: int, people: int, path: Path) -> Trip:
        return Trip(row, shelter, people, self.board.base_turns[row] + path.cost, path.links)

    def _reserve(self, trip: Trip) -> Trip:
        if trip.shelter == CONVOY:
            self.seats -= trip.people
        elif trip.shelter >= 0:
            self.room[trip.shelter] -= trip.people
            if not self.room[trip.shelter]:
                self._take_stock()
        return trip

    def _take_stock(self) -> None:
        self._has_room = self._open & (self.room > 0)
        hexes = self.board.shelters.hex[self._has_room]
        self._hex_has_room = marked(self.board, hexes)
        self._part_has_room = marked(self.board, self._part[hexes])


def with_friends(board: Board, call: Booking, must_leave: int) -> list[Booking]:
    """Under advice, a share of those who leave go to friends. A head count does not cover them."""
    share = board.rules.planning.friends_share
    if not board.rules.advice or call.shelter == CONVOY:
        return [call]
    if call.people < board.present[call.hex] and share < 1:
        return [call, Booking(call.hex, FRIENDS, round(call.people * share / (1 - share)))]
    return [Booking(call.hex, FRIENDS, round(must_leave * share)), call]
