"""A town's streets as a plan uses them: their capacity, and each shelter's catchment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from shapely import STRtree

from gisplan.arrays import BoolArray, FloatArray, IntArray, values_at
from gisplan.district.model import District
from gisplan.evacuation.region import Region
from gisplan.evacuation.response import READY_SHARE, Response
from gisplan.evacuation.roads import Roads
from gisplan.impact.graph import Graph
from gisplan.impact.town import Town
from gisplan.rules.planning import Planning


@dataclass(frozen=True, eq=False)
class Network:
    """A town's streets, shelters and walking times, shared by all its storms.

    Arrays are by street unless they say not.
    """

    town: Town

    @property
    def district(self) -> District:
        return self.town.district

    @property
    def rules(self) -> Planning:
        return self.town.rules.planning

    @property
    def walking(self) -> Graph:
        return self.town.walking

    @property
    def walk_min(self) -> FloatArray:
        return self.town.walk_min

    @property
    def door(self) -> IntArray:
        """Each site's street, or -1."""
        return self.town.site_street

    @property
    def shelters(self) -> IntArray:
        return self.town.shelters

    @cached_property
    def hex_people(self) -> IntArray:
        return self.town.whole_by_hex(self.town.people)

    @cached_property
    def street_hex(self) -> IntArray:
        return np.asarray(self.district.streets["hex"], np.int64)

    @cached_property
    def length_m(self) -> FloatArray:
        return np.asarray(self.district.streets["length_m"], float)

    @cached_property
    def region(self) -> Region:
        town = self.town
        return Region(town, Roads.of(self.district.streets, self.rules), town.sirens[town.quarter])

    @cached_property
    def home_ground_m(self) -> FloatArray:
        """NaN where the terrain does not cover a home."""
        terrain = self.district.terrain
        cells = terrain.to_grid(*self.region.home_lon_lat.T)
        return np.asarray(values_at(terrain.ground_m, *cells, np.nan), float)

    @property
    def lowest_home_m(self) -> float:
        return float(np.nan_to_num(np.fmin.reduce(self.home_ground_m, initial=np.nan)))

    def refuges(self, reached: BoolArray) -> IntArray:
        """Dry nodes for people with no shelter: by homes not `reached`, or on roads out."""
        street, exits = self.town.street, np.flatnonzero(self.district.streets["exit"])
        dry = np.setdiff1d(np.append(street[~reached], exits), np.append(street[reached], -1))
        return np.unique(self.walking.u[dry])

    @cached_property
    def people(self) -> FloatArray:
        return self.town.by_street(self.town.people)

    @cached_property
    def delay_min(self) -> FloatArray:
        """For each hex, from the order until nine in ten of those who go are out of the door."""
        rules = self.town.rules
        return Response.at(rules).delay_min(rules, self.region.sirens, READY_SHARE)

    @cached_property
    def measured(self) -> BoolArray:
        """Hexes whose quarter has a measuring station. One that `build` made up does not count."""
        sites, quarter = self.district.sites, self.town.quarter
        real = (sites["kind"] == "station") & (sites["source"] != "assumed")
        return np.isin(quarter, quarter[sites.loc[real, "hex"].to_numpy(np.int64)])

    @cached_property
    def kerb(self) -> IntArray:
        """Each site's nearest street on the main network for vehicles."""
        graph, district = self.town.driving, self.district
        component = graph.components(graph.usable)[graph.u]
        main = component == np.bincount(component, self.length_m * graph.usable).argmax()
        streets = np.flatnonzero(main & graph.usable)
        tree = STRtree(district.streets.geometry.values[streets])
        return np.asarray(streets[tree.nearest(district.sites.geometry.values)])

    @cached_property
    def places(self) -> FloatArray:
        """In each of `shelters`."""
        return np.asarray(self.district.sites["capacity"], float)[self.shelters]

    @cached_property
    def hex_without_route(self) -> IntArray:
        """Residents with no way to a shelter even in dry weather."""
        return self.town.whole_by_hex(self.town.residents * ~self.town.routed)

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
