"""Reserve places: at the nearest reachable shelter, with the overflow at the next."""

from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import CONVOY, NEAREST, Booking
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import (
    NearestGoals,
    Path,
    field_to,
    marked,
    parts,
    redirect,
    shortest_path,
    shortest_paths,
)


class Trip(NamedTuple):
    """People on one route from a hex to a shelter, or out of the area by convoy."""

    hex: int
    shelter: int  # or CONVOY
    people: int
    target: float  # the progress at which they are in
    links: IntArray
    start: float = 0.0  # the hex's progress when they set off, which is part of the target

    @property
    def by_convoy(self) -> bool:
        return self.shelter == CONVOY

    def started_at(self, start: float) -> "Trip":
        """The same trip for people who left when their hex had already made that progress."""
        return self._replace(target=self.target + start, start=start) if start else self


class Reservations:
    """Hands out the free places and seats of one step, first come first served.

    A shelter in the flood zone is used only by those whom an order sends to it by name.
    """

    def __init__(
        self,
        board: Board,
        walk_costs: FloatArray,
        drivable: BoolArray,
        shelter_open: BoolArray,
        in_zone: BoolArray,
        room: IntArray,
        seats: int,
    ) -> None:
        self.board, self.room, self.seats = board, room.copy(), seats
        self._walk_costs, self._open = walk_costs, shelter_open
        self._offered = shelter_open & ~in_zone
        self._drive_costs = np.where(drivable, board.scale, np.inf)
        self._part = parts(board, np.isfinite(walk_costs))
        self._to_room: NearestGoals | None = None
        self._take_stock()

    def place(self, booking: Booking) -> list[Trip]:
        """Trips for as many of the booking's people as have a route and a place."""
        row, wanted, people = booking[:3]
        if wanted == CONVOY:
            people = min(people, self.seats)
        if wanted >= 0:
            people = min(people, int(self.room[wanted]))
        trip = self.route(row, wanted, people) if people > 0 and wanted != NEAREST else None
        trips = [self._reserve(trip)] if trip else []
        if wanted != CONVOY:
            trips += self._place_nearest(row, booking.people - (people if trip else 0))
        return trips

    def route(self, row: int, shelter: int, people: int) -> Trip | None:
        """The way to one destination, if it is open. Nothing is reserved."""
        board = self.board
        if shelter == CONVOY:
            path = shortest_path(board, self._drive_costs, row, board.exit)
            base_steps = board.rules.progress.convoy_min / board.rules.clock.step_min
            return path and Trip(row, shelter, people, base_steps + path.cost, path.links)
        return self.routes(np.array([row]), shelter, np.array([people]))[0]

    def routes(self, rows: IntArray, shelter: int, people: IntArray) -> list[Trip | None]:
        """`route` for several hexes that are bound for one destination."""
        if shelter == CONVOY:
            return [self.route(row, shelter, n) for row, n in zip(rows, people, strict=True)]
        goal = int(self.board.shelters.hex[shelter])
        able = np.flatnonzero((self._part[rows] == self._part[goal]) & self._open[shelter])
        trips: list[Trip | None] = [None] * len(rows)
        if able.size:
            paths = shortest_paths(self.board, self._walk_costs, rows[able], goal)
            for n, path in zip(able, paths, strict=True):
                trips[n] = self._walk(int(rows[n]), shelter, int(people[n]), path)
        return trips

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
            self._to_room = self._to_room or field_to(
                self.board, self._walk_costs, self._hex_has_room
            )
            path = self._to_room.path(row)
            assert path
            shelter = self._room_at[int(path.hexes[-1])]
            taken = min(people, int(self.room[shelter]))
            trips.append(self._reserve(self._walk(row, shelter, taken, path)))
            people -= taken
        return trips

    def _walk(self, row: int, shelter: int, people: int, path: Path) -> Trip:
        return Trip(row, shelter, people, self.board.base_steps + path.cost, path.links)

    def _reserve(self, trip: Trip) -> Trip:
        if trip.by_convoy:
            self.seats -= trip.people
        else:
            self.room[trip.shelter] -= trip.people
            if not self.room[trip.shelter]:
                self._take_stock()
        return trip

    def _take_stock(self) -> None:
        with_room = np.flatnonzero(self._offered & (self.room > 0))[::-1]
        hexes = self.board.shelters.hex[with_room]
        self._room_at = dict(zip(hexes.tolist(), with_room.tolist(), strict=True))  # a hex's first
        self._hex_has_room = marked(self.board, hexes)
        self._part_has_room = marked(self.board, self._part[hexes])
        if self._to_room:
            redirect(self._to_room, self.board, self._walk_costs, self._hex_has_room)
