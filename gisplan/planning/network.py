"""A district as planning sees it: streets with people along them, and sites with a door."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from shapely import STRtree

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.model import OFF_BOARD, District
from gisplan.games.flood.board import Board
from gisplan.impact.graph import Graph
from gisplan.rules.planning import Planning


@dataclass(frozen=True, eq=False)
class Network:
    """`district` is resolved. People are fractions on a street, and are rounded for readers."""

    district: District
    rules: Planning
    board: Board  # lends its people at the chosen hour, its quarters and its sirens

    @cached_property
    def hex_people(self) -> FloatArray:
        return self.board.present.astype(float)

    @cached_property
    def walking(self) -> Graph:
        return self._graph("walk")

    @cached_property
    def driving(self) -> Graph:
        return self._graph("drive")

    @cached_property
    def street_hex(self) -> IntArray:
        return np.asarray(self.district.streets["hex"], np.int64)

    @cached_property
    def length_m(self) -> FloatArray:
        return np.asarray(self.district.streets["length_m"], float)

    @cached_property
    def walk_min(self) -> FloatArray:
        return self.length_m / self.rules.walk_m_s / 60

    @cached_property
    def walkers_per_min(self) -> FloatArray:
        """What each street can carry."""
        width_m = np.asarray(self.district.streets["width_m"], float)
        return np.asarray(width_m * self.rules.walkable_width_share * self.rules.flow_per_m_s * 60)

    @cached_property
    def people(self) -> FloatArray:
        return self.on_streets(self.hex_people) * self._share_of_hex

    @cached_property
    def without_floor(self) -> FloatArray:
        """People who have no floor to go up to."""
        return self.on_streets(self.board.must_leave.astype(float)) * self._share_of_hex

    @cached_property
    def residents(self) -> FloatArray:
        return np.asarray(self.district.streets["people"], float)

    @cached_property
    def delay_min(self) -> FloatArray:
        """For each hex, from the order until its people are out of the door."""
        rules, sirens = self.rules, self.board.sirens[self.board.quarter]
        heard = np.where(sirens, rules.siren_delay_min, rules.warning_delay_min)
        return heard + rules.preparation_min

    @cached_property
    def measured(self) -> BoolArray:
        """Hexes whose quarter has a measuring station. One that `build` made up does not count."""
        sites, quarter = self.district.sites, self.board.quarter
        real = (sites["kind"] == "station") & (sites["source"] != "assumed")
        return np.isin(quarter, quarter[sites.loc[real, "hex"].to_numpy(np.int64)])

    @cached_property
    def door(self) -> IntArray:
        """Each site's street, or -1."""
        return np.asarray(self.district.sites["street"], np.int64)

    @cached_property
    def kerb(self) -> IntArray:
        """Each site's nearest street on the main network for vehicles."""
        graph, district = self.driving, self.district
        piece = graph.pieces(graph.usable)[graph.u]
        main = piece == np.bincount(piece, self.length_m * graph.usable).argmax()
        streets = np.flatnonzero(main & graph.usable)
        tree = STRtree(district.streets.geometry.values[streets])
        return np.asarray(streets[tree.nearest(district.sites.geometry.values)])

    @cached_property
    def shelters(self) -> IntArray:
        """The sites that are shelters, with a door and room for someone."""
        sites = self.district.sites
        has_room = (sites["kind"] == "shelter") & (sites["capacity"] >= 1)
        return np.flatnonzero(has_room & (self.door >= 0))

    @cached_property
    def places(self) -> FloatArray:
        """In each of `shelters`."""
        return np.asarray(self.district.sites["capacity"], float)[self.shelters]

    @cached_property
    def has_route(self) -> BoolArray:
        """Streets with a way to a shelter in dry weather."""
        every_street = np.ones((1, len(self.length_m)), bool)
        goals = self.walking.ends(self.door[self.shelters])
        return np.asarray(self.walking.reaches(every_street, goals)[0])

    @cached_property
    def hex_without_route(self) -> FloatArray:
        """People with no way to a shelter even in dry weather, in hexes without streets too."""
        return np.maximum(self.hex_people - self.by_hex(self.people * self.has_route), 0)

    @cached_property
    def within_walk(self) -> csr_array:
        """(shelters, streets): whether the street is within the longest walk, in dry weather."""
        return self.catchments(self.door[self.shelters])

    def catchments(self, doors: IntArray) -> csr_array:
        """(doors, streets): the streets within the longest walk of each door."""
        graph, rows = self.walking, []
        weighted = graph.weighted(self.walk_min)
        for door in doors:
            cost = weighted.towards(graph.ends(door[None]), self.rules.longest_walk_min).cost
            rows.append(np.flatnonzero(np.isfinite(cost[graph.u]) | np.isfinite(cost[graph.v])))
        streets = np.concatenate([np.empty(0, np.int64), *rows]).astype(np.int32)
        starts = np.cumsum([0, *map(len, rows)]).astype(np.int32)
        shape = len(doors), len(graph.u)
        return csr_array((np.ones(len(streets), bool), streets, starts), shape)

    def leavers(self, past_limits: BoolArray) -> FloatArray:
        """Who must leave a street that the flood reaches: everyone, where no floor is a refuge."""
        return np.where(past_limits, self.people, self.without_floor)

    def by_hex(self, values: FloatArray | BoolArray) -> FloatArray:
        """Add up a figure of the streets in each hex."""
        return np.bincount(self.street_hex + 1, values, len(self.hex_people) + 1)[1:].astype(float)

    def earliest_by_hex(self, minutes: FloatArray) -> FloatArray:
        """The least finite value among each hex's streets, or NaN."""
        streets = np.flatnonzero(np.isfinite(minutes) & (self.street_hex != OFF_BOARD))
        earliest = np.full(len(self.hex_people), np.nan)
        np.fmin.at(earliest, self.street_hex[streets], minutes[streets])
        return earliest

    def on_streets(self, values: FloatArray) -> FloatArray:
        """Give each street its hex's figure, and zero off the board."""
        return np.append(values, 0.0)[self.street_hex]

    @cached_property
    def _share_of_hex(self) -> FloatArray:
        """People are spread like residents, or by street length in a hex where nobody lives."""
        lived_in = self.on_streets(self.by_hex(self.residents)) > 0
        weight = np.where(lived_in, self.residents, self.length_m * self.walking.usable)
        total = self.on_streets(self.by_hex(weight))
        return np.asarray(np.divide(weight, total, out=np.zeros_like(weight), where=total > 0))

    def _graph(self, mode: str) -> Graph:
        streets = self.district.streets
        u, v = (np.array(streets[end], np.int64) for end in "uv")
        return Graph(u, v, np.array(streets[mode], bool), int(max(u.max(), v.max())) + 1)
