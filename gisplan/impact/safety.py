"""Who has no dry walk to safety, and when.

Safety is a shelter that stays dry, or a road out of the district. Where a flood leaves neither, it
is the town's largest dry part: a dry town whose shelter has flooded is not trapped.

The search runs on stretches, the parts of streets in each raster cell, so that it matters which
side of the water a door is on, and not where the hexes happen to cut a street.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.model import OFF_BOARD
from gisplan.district.streets.networks import best_in_each, open_components
from gisplan.impact.graph import Graph
from gisplan.impact.town import Town
from gisplan.water.depths.readings import Readings


class LostAccess(NamedTuple):
    """Some homes, in rising order, and when each has no way out."""

    homes: IntArray
    when: BoolArray  # (moments, those homes)


@dataclass(frozen=True, eq=False)
class Access:
    """Finds which homes one flood cuts off from safety. `shelters` are the doors that stay dry."""

    town: Town
    readings: Readings
    shelters: IntArray  # stretches

    @cached_property
    def door(self) -> IntArray:
        """Each home's stretch, or -1."""
        along = np.asarray(self.town.district.homes["along"], float)
        return self.readings.probes.stretch_at(self.town.street, along)

    @cached_property
    def lost(self) -> LostAccess:
        """The homes that ever have no dry walk to safety, whether or not they flood too."""
        graph, door = self._graph, self.door
        closing, closed = self._closures
        # (moments, dry parts): joined to safety by the stretches that are open then.
        part_is_safe = graph.joined(self._dry_part, closing, ~closed, self._safety)
        home_part = self._dry_part[graph.u[door]]
        # A door's own stretch may close too. Column -1, added here, is for those that never do.
        closed = np.pad(closed, ((0, 0), (0, 1)))
        column = np.full(len(graph.u), -1)
        column[closing] = np.arange(len(closing))
        door_column, walk = column[door], self._flooded_walks

        always_safe = np.asarray(part_is_safe.all(axis=0))[home_part] & (door_column < 0)
        homes = np.union1d(np.flatnonzero((door >= 0) & ~always_safe), walk.homes)
        when = ~part_is_safe[:, home_part[homes]] | closed[:, door_column[homes]]
        when[:, np.searchsorted(homes, walk.homes)] |= walk.when
        ever = when.any(axis=0)
        return LostAccess(homes[ever], when[:, ever])

    def cut_by(self) -> IntArray:
        """For each home in `lost`, the stretch whose closing first left it with no way.

        It is -1 where the water first closed the walk over land to the home's street.
        """
        (homes, when), (closing, closed) = self.lost, self._closures
        graph, dry, door = self._graph, self._dry_part, self.door[homes]
        u, v, first = dry[graph.u[closing]], dry[graph.v[closing]], when.argmax(axis=0)
        cause = np.full(len(homes), -1)
        for moment in np.unique(first):
            # Between the parts that are still joined, search the stretches that have just closed.
            part = open_components(int(dry.max()) + 1, u, v, ~closed[moment])
            new = np.flatnonzero(closed[moment] & ~(closed[moment - 1] & (moment > 0)))
            cut = Graph(part[u[new]], part[v[new]], np.ones(len(new), bool), int(part.max()) + 1)
            tree = cut.weighted(np.ones(len(new))).towards(np.unique(part[dry[self._safety]]))
            these = np.flatnonzero((first == moment) & (door >= 0))
            onward = np.append(closing[new], -1)[tree.next_street[part[dry[graph.u[door[these]]]]]]
            cause[these] = np.where(np.isin(door[these], closing[new]), door[these], onward)
        return cause

    @cached_property
    def in_doubt(self) -> BoolArray:
        """Homes whose every way to safety runs over ground of unknown depth."""
        streets, graph = self.town.district.streets, self._graph
        blank = self.readings.unknown_streets & (streets["hex"].to_numpy() != OFF_BOARD)
        if not blank.any():
            return np.zeros(len(self.door), bool)
        blank = blank[self.readings.probes.street]
        closing, closed = self._closures
        sure = ~blank
        sure[closing] = False
        part = graph.components(sure)
        joined = graph.joined(part, closing, ~closed & ~blank[closing], self._safety)
        safe = np.asarray(joined.all(axis=0))
        return np.asarray((self.door >= 0) & ~safe[part[graph.u[self.door]]])

    @cached_property
    def _graph(self) -> Graph:
        """Each street as a chain of its stretches, between its own two nodes."""
        streets, probes = self.town.walking, self.readings.probes
        u = streets.nodes + np.arange(len(probes.street))
        v = u + 1
        u[probes.starts[:-1]], v[probes.starts[1:] - 1] = streets.u, streets.v
        return Graph(u, v, streets.usable[probes.street], streets.nodes + len(u))

    @cached_property
    def _closures(self) -> tuple[IntArray, BoolArray]:
        """The stretches that depth or speed ever closes to walkers, and (moments, those): when."""
        levels, street = self.readings.stretches, self.readings.probes.street
        limit_m: FloatArray = self.town.ground_limit_m(self.town.rules.water.blocking_m)[street]
        swift, when = self.readings.swift
        # A street that stands above the ground is above its current too.
        low = self._graph.usable[swift] & (
            limit_m[swift] <= self.town.rules.water.blocking_m + 1e-6
        )
        deep = np.flatnonzero(self._graph.usable & (levels.peak_m >= limit_m))
        closing = np.union1d(deep, swift[low])
        closed = levels.over(limit_m[closing], closing)
        closed[:, np.searchsorted(closing, swift[low])] |= when[:, low]
        return closing, closed

    @cached_property
    def _flooded_walks(self) -> LostAccess:
        """The homes whose walk over land to their street ever closes."""
        probes, limit_m = self.readings.probes, self.town.rules.water.blocking_m
        levels = self.readings.levels.of(probes.walks)
        deep = np.flatnonzero(levels.peak_m >= np.float32(limit_m))
        homes, first = np.unique(probes.walkers[deep], return_index=True)
        return LostAccess(homes, np.logical_or.reduceat(levels.over(limit_m, deep), first, axis=1))

    @cached_property
    def _dry_part(self) -> IntArray:
        """Each node's part of the streets that never close."""
        always = np.ones(len(self._graph.u), bool)
        always[self._closures[0]] = False
        return self._graph.components(always)

    @cached_property
    def _safety(self) -> IntArray:
        """The nodes that are safe. An island with no street to the rest is a town of its own."""
        graph, dry, town = self._graph, self._dry_part, self.town
        housed = np.flatnonzero(self.door >= 0)
        doors = graph.u[self.door[housed]]
        # Someone in every dry part with a door, so that a town with no residents has one too.
        people = np.bincount(dry[doors], town.residents[housed] + 1e-9, graph.nodes)
        exits = self._exits[people[dry[self._exits]] > 0]
        shelters = graph.u[self.shelters]
        island = graph.components(graph.usable)
        served = np.zeros(graph.nodes, bool)
        served[island[np.concatenate([shelters, exits])]] = True
        doors = doors[~served[island[doors]]]
        largest = doors[best_in_each(island[doors], people[dry[doors]])]
        return np.concatenate([shelters, self._exits, largest])

    @cached_property
    def _exits(self) -> IntArray:
        """The far ends of the roads out."""
        walking = self.town.walking
        roads = np.flatnonzero(self.town.district.streets["exit"].to_numpy(bool) & walking.usable)
        degree = np.bincount(walking.ends(np.arange(len(walking.u))))
        u, v = walking.u[roads], walking.v[roads]
        return np.asarray(np.where(degree[u] < degree[v], u, v))
