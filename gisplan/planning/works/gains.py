"""What each option would do in one storm, alone: the figures that the optimiser works from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.impact.count import count
from gisplan.impact.deadlines import latest_departure_min, route_close_min
from gisplan.impact.town import Town
from gisplan.planning.plan.network import Network
from gisplan.planning.storms.rainfall import Rainfall
from gisplan.planning.storms.trials import Trial
from gisplan.planning.stranded import usual_order_min
from gisplan.planning.study import Study
from gisplan.planning.works.options import Option, works_of, zones_of
from gisplan.rules.works import WorkKind, Works, water_works
from gisplan.water.depths.readings import Readings


@dataclass(frozen=True, eq=False)
class Gains:
    """What each option does in one storm.

    People who must leave. From `reach` to `freed`, tables of (shelter or option, zone, people).

    Shelters are numbered as the district's, then as the options that are shelters.
    """

    need: FloatArray  # by zone
    cut_off: FloatArray  # by zone: those of them who are dry
    mobile: FloatArray  # by zone: those who can reach one of the district's shelters in time
    dry: BoolArray  # by shelter
    reach: FloatArray  # those within a walk of the shelter, if it is dry
    drained: FloatArray  # those whom the water no longer reaches
    reconnected: FloatArray  # those who are no longer cut off
    freed: FloatArray  # those who were not mobile, and now get out in time or need not
    prevented_m2: FloatArray  # by option: damage


@dataclass(frozen=True, eq=False)
class _Effect:
    """What one option does, in people by home."""

    option: int
    spared: FloatArray
    freed: FloatArray


def gains_of(study: Study, task: tuple[Trial, Works, tuple[Option, ...]]) -> Gains:
    """With the task's works built already."""
    storm = _Storm(study, *task)
    need, built = storm.need, storm.built
    town, on = built.town, np.flatnonzero(built.town.street >= 0)
    dry = ~storm.impact.site_flooded[built.shelters]
    shape = len(built.length_m), storm.zones.shape[1]
    by_street = csr_array((need[on], (town.street[on], storm.zone[on])), shape)
    reach = (built.within_walk.multiply(dry[:, None]) @ by_street).tocoo()
    drained, freed_by_drains = storm.tables(storm.by_drains())
    others = chain(storm.by_underpasses(), storm.by_shelters(), storm.by_warnings())
    reconnected, freed = storm.tables(others)
    return Gains(
        need=need @ storm.zones,
        cut_off=(need * storm.impact.cut_off) @ storm.zones,
        mobile=(need * storm.mobile) @ storm.zones,
        dry=dry,
        reach=np.column_stack([reach.row, reach.col, reach.data]),
        drained=drained,
        reconnected=reconnected,
        freed=np.concatenate([freed_by_drains, freed]),
        prevented_m2=storm.prevented_m2(),
    )


class _Storm:
    """One storm on the district with some works built, against which each option is tried."""

    def __init__(
        self, study: Study, trial: Trial, works: Works, options: tuple[Option, ...]
    ) -> None:
        self.study, self.trial, self.works, self.options = study, trial, works, options
        self.network = network = study.network(works)
        self.built = study.network((*works, *works_of(self._of_kind("shelter").values())))
        flood, town = study.flood(trial, water_works(works), keep=True), self.built.town
        self.readings = flood.readings
        self.impact = count(town, self.readings, network.shelters)
        self.need = self.impact.must_leave(town)
        self.leave_min = leaving_min(network, Rainfall.of(flood.storm).first_drop_min, study.notice)
        self.mobile = self._out(town, self.readings)
        zones, homes = zones_of(network), np.arange(len(town.hex))
        self.zone = zones[town.hex]
        shape = len(homes), zones.max() + 1
        self.zones = csr_array((np.ones(len(homes)), (homes, self.zone)), shape)

    def tables(self, effects: Iterator[_Effect]) -> tuple[FloatArray, FloatArray]:
        """The spared and the freed, each as rows of (option, zone, people)."""
        spared, freed = [np.empty((0, 3))], [np.empty((0, 3))]
        for effect in effects:
            for rows, people in ((spared, effect.spared), (freed, effect.freed)):
                by_zone = people @ self.zones
                zones = np.flatnonzero(by_zone)
                rows.append(
                    np.column_stack([np.full(len(zones), effect.option), zones, by_zone[zones]])
                )
        return np.concatenate(spared), np.concatenate(freed)

    def by_shelters(self) -> Iterator[_Effect]:
        built, old = self.built, self.network.shelters
        town, sites = built.town, built.shelters[len(old) :]
        near = built.within_walk[len(old) :]
        reach = reach_in_time(built, self.readings, sites, near, self.leave_min)
        cut_off = town.by_street(self.impact.cut_off) > 0
        for row, (option, site) in enumerate(zip(self._of_kind("shelter"), sites, strict=True)):
            if self.impact.site_flooded[site]:
                continue
            spared: FloatArray = np.zeros(len(self.need))
            if cut_off[built.door[site]]:
                spared = self._spared(town, self.readings, np.append(old, site))
            out = np.append(reach[[row]].toarray()[0], False)[town.street]
            yield self._effect(option, spared, out)

    def by_drains(self) -> Iterator[_Effect]:
        """One solve upgrades every quarter, and each is credited with what changes inside it."""
        if drains := self._of_kind("drains"):
            town, readings = self.built.town, self._drained
            spared = self._spared(town, readings, self.network.shelters)
            yield from self._by_quarter(drains, spared, self._out(town, readings))

    def prevented_m2(self) -> FloatArray:
        """By option. Of our own works, only drains prevent damage."""
        town, prevented_m2 = self.network.town, np.zeros(len(self.options))
        if drains := self._of_kind("drains"):
            depths_m = self.impact.peak_m, town.in_homes(self._drained.homes).peak_m
            before, after = (town.by_hex(town.buildings.damage_m2(each)) for each in depths_m)
            for number, option in drains.items():
                prevented_m2[number] = (before - after)[list(option.hexes)].sum()
        return prevented_m2

    @cached_property
    def _drained(self) -> Readings:
        works = (*self.works, *works_of(self._of_kind("drains").values()))
        return self.study.flood(self.trial, water_works(works), keep=True).readings

    def by_warnings(self) -> Iterator[_Effect]:
        rules, nobody = self.network.rules, np.zeros(len(self.need))
        gains_min: dict[WorkKind, float] = {
            "sirens": rules.warning_delay_min - rules.siren_delay_min,
            "station": rules.station_gain_min * (self.study.notice is None),
        }
        for kind, gain_min in gains_min.items():
            out = self._out(self.built.town, self.readings, gain_min)
            yield from self._by_quarter(self._of_kind(kind), nobody, out)

    def by_underpasses(self) -> Iterator[_Effect]:
        """For those that this storm wets."""
        network, readings = self.network, self.readings
        wet = readings.streets.peak_m >= network.town.ground_limit_m(network.rules.route_depth_m)
        wet &= network.district.streets["structure"].to_numpy() == "underpass"
        for number, option in self._of_kind("underpass").items():
            if np.isin(option.hexes, network.street_hex[wet]).any():
                town = self.built.town.with_raised(option.works)
                spared = self._spared(town, readings, network.shelters)
                yield self._effect(number, spared, self._out(town, readings))

    def _spared(self, town: Town, readings: Readings, shelters: IntArray) -> FloatArray:
        return self.need - count(town, readings, shelters).must_leave(town)

    def _out(self, town: Town, readings: Readings, sooner_min: float = 0) -> BoolArray:
        """Homes from which one of the district's dry shelters can be reached in time."""
        dry = self.impact.dry(self.network.shelters)
        return in_time(town, readings, dry, self.leave_min - sooner_min)

    def _effect(self, option: int, spared: FloatArray, out: BoolArray) -> _Effect:
        return _Effect(option, spared, np.where(out, self.need, spared.clip(0)) * ~self.mobile)

    def _by_quarter(
        self, options: dict[int, Option], spared: FloatArray, out: BoolArray
    ) -> Iterator[_Effect]:
        quarter = self.network.town.quarter
        for number, option in options.items():
            inside = quarter[self.network.town.hex] == quarter[option.hexes[0]]
            yield self._effect(number, spared * inside, out & inside)

    def _of_kind(self, kind: WorkKind) -> dict[int, Option]:
        return {n: option for n, option in enumerate(self.options) if option.kind == kind}


def leaving_min(network: Network, first_drop_min: float, notice_min: float | None) -> FloatArray:
    """When each hex's people set out, if the order is given at the usual time."""
    return first_drop_min + usual_order_min(network, notice_min) + network.delay_min


def in_time(town: Town, readings: Readings, sites: IntArray, leave_min: FloatArray) -> BoolArray:
    """Homes from which one of the sites can be reached. With no clock, people leave ahead."""
    latest = latest_departure_min(town, readings, sites)
    return latest >= leave_min[town.hex] if readings.timed else latest > -np.inf


def reach_in_time(
    network: Network, readings: Readings, sites: IntArray, near: csr_array, leave_min: FloatArray
) -> csr_array:
    """Keep, in (sites, streets) `near`, the sites that can still be reached from a street."""
    if not readings.timed:
        return near
    graph, reach = network.walking, near.copy()
    close_min = route_close_min(network.town, readings)
    street_min = np.append(leave_min, leave_min.max())[network.street_hex]
    walk_min = np.full(len(close_min), np.inf)
    for row, door in enumerate(network.door[sites]):
        span = slice(near.indptr[row], near.indptr[row + 1])
        streets = near.indices[span]
        walk_min[streets] = network.walk_min[streets]
        last_min = graph.latest_departure(walk_min, close_min, graph.ends(door[None]), streets)
        reach.data[span] = last_min >= street_min[streets]
        walk_min[streets] = np.inf
    reach.eliminate_zeros()
    return reach
