"""Who leaves: groups that gather at one point, and the parties into which each divides."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray, round_together, unroll
from gisplan.evacuation.roads import Roads, Routes
from gisplan.rules.evacuation import FleetRules

NO_SITE = NO_SHELTER = -1
# A way across open water or through a town is about this much longer than a straight line.
DETOUR = 1.3


class Mode(IntEnum):
    """How a party travels."""

    WALK = 0
    CAR = 1
    BUS = 2
    AMBULANCE = 3
    BOAT = 4


FETCHED = Mode.BUS, Mode.AMBULANCE, Mode.BOAT


@dataclass(frozen=True, eq=False)
class Groups:
    """Neighbours in one hex who share a meeting point, or the people of one site."""

    hex: IntArray
    site: IntArray  # the care home, hospital, school or campsite, else NO_SITE
    preparation_min: FloatArray  # of a site; NaN for households, who each take their own time
    sirens: BoolArray
    meeting: IntArray  # a node, which is the pick-up point too; far from any street, the nearest
    meeting_street: IntArray  # one that ends there, or -1 for people far from any street
    lon_lat: FloatArray  # where they meet
    gather_min: FloatArray  # the longest walk to it
    # A member is the people of one street, or of the site.
    member_group: IntArray
    member_street: IntArray  # or -1
    member_people: FloatArray
    member_route: Routes  # to the meeting point, from the member's own street on
    home_member: IntArray  # by home; -1 for one that stays

    def __len__(self) -> int:
        return len(self.hex)

    def total(self, by_member: FloatArray) -> FloatArray:
        return np.bincount(self.member_group, by_member, len(self)).astype(float)

    def whole_people(self) -> IntArray:
        """Each hex is rounded first, so that its total does not depend on how it is grouped."""
        exact = self.total(self.member_people)
        in_hex = round_together(np.bincount(self.hex, exact).astype(float))
        whole: IntArray = np.floor(exact + 1e-9).astype(np.int64)
        short = in_hex - np.bincount(self.hex, whole).astype(np.int64)
        order = np.lexsort((whole - exact, self.hex))
        place = unroll(np.bincount(self.hex))[1]
        whole[order] += place < short[self.hex[order]]
        return whole

    def among_members(self, by_home: FloatArray) -> FloatArray:
        """How many of those people each member holds. What a hex has over is at its sites."""
        people, hex_ = self.member_people, self.hex[self.member_group]
        found = np.bincount(self.home_member + 1, by_home, len(people) + 1)[1:]
        own = np.minimum(found, people)
        room = (people - own) * (self.site[self.member_group] != NO_SITE)
        over, hex_room = (np.bincount(hex_, each)[hex_] for each in (found - own, room))
        return np.asarray(own + room * np.minimum(over / np.maximum(hex_room, 1e-9), 1))

    def leave_home_by_min(self, roads: Roads, close_min: FloatArray) -> FloatArray:
        """For each member, the last minute to set out and get to the meeting point."""
        route = self.member_route
        step_min = roads.walk_min[route.street]
        step_min[route.first[:-1][self.member_street >= 0]] /= 2
        return route.latest_start_min(step_min, close_min[route.street])


@dataclass(frozen=True, eq=False)
class Parties:
    """People of one group who travel in the same way to the same place. Party p takes route p."""

    groups: Groups
    group: IntArray
    mode: IntArray
    people: IntArray  # who need a place in a shelter
    friends: IntArray  # who go the same way, and then on to friends
    shelter: IntArray  # the site that has places for `people`, else NO_SHELTER
    goal: IntArray  # the node at which they are safe; negative if they have nowhere to go
    routes: Routes  # empty for a boat

    def __len__(self) -> int:
        return len(self.group)

    @cached_property
    def everyone(self) -> IntArray:
        return self.people + self.friends

    def step_min(self, roads: Roads, fleet: FleetRules) -> FloatArray:
        """The time along each step of each route, dry and without queues."""
        street, mode = self.routes.street, self.mode[self.routes.owner]
        own = [roads.walk_min[street], roads.drive_min()[street]]
        fetched = roads.drive_min(fleet.road_kmh)[street]
        return np.select([mode == Mode.WALK, mode == Mode.CAR], own, fetched)

    def travel_min(self, roads: Roads, fleet: FleetRules) -> FloatArray:
        """From the meeting point to the goal, dry and without queues."""
        apart = roads.in_metres(self.groups.lon_lat[self.group]) - roads.xy_m[self.goal.clip(0)]
        by_boat = np.hypot(*apart.T) * DETOUR / fleet.boat_kmh * 0.06
        along = self.routes.total(self.step_min(roads, fleet))
        return np.where((self.mode == Mode.BOAT) & (self.goal >= 0), by_boat, along)
