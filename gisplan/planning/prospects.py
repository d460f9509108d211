"""What each option would do in one storm, alone: the figures that the optimiser works from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.planning.exposure import dry_doors, expose
from gisplan.planning.options import Option, works_of, zones_of
from gisplan.planning.rainfall import Rainfall
from gisplan.planning.rescue import in_time, leaving_min, reach_in_time
from gisplan.planning.rising import StreetWater
from gisplan.planning.study import Study
from gisplan.planning.trials import Trial
from gisplan.rules.works import WorkKind


@dataclass(frozen=True, eq=False)
class Prospects:
    """People who must leave. The last four are tables of (shelter or option, zone, people).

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


@dataclass(frozen=True, eq=False)
class _Effect:
    """What one option does, in people by street."""

    option: int
    spared: FloatArray
    freed: FloatArray


def prospects_of(study: Study, task: tuple[Trial, tuple[Option, ...]]) -> Prospects:
    storm = _Storm(study, *task)
    need, built = storm.need, storm.built
    dry = dry_doors(built, storm.water, built.door[built.shelters])
    reach = (built.within_walk.multiply(dry[:, None]) @ storm.zones.multiply(need[:, None])).tocoo()
    drained, freed_by_drains = storm.tables(storm.by_drains())
    others = chain(storm.by_underpasses(), storm.by_shelters(), storm.by_warnings())
    reconnected, freed = storm.tables(others)
    return Prospects(
        need=need @ storm.zones,
        cut_off=(need * storm.cut_off) @ storm.zones,
        mobile=(need * storm.mobile) @ storm.zones,
        dry=dry,
        reach=np.column_stack([reach.row, reach.col, reach.data]),
        drained=drained,
        reconnected=reconnected,
        freed=np.concatenate([freed_by_drains, freed]),
    )


class _Storm:
    """One storm on the district as it is, against which each option is tried."""

    def __init__(self, study: Study, trial: Trial, options: tuple[Option, ...]) -> None:
        self.study, self.trial, self.options = study, trial, options
        self.network = network = study.network()
        self.flood = study.flood(trial)
        self.water = study.water(self.flood)
        exposure = expose(network, self.water)
        self.need, self.cut_off = exposure.must_leave, exposure.cut_off
        self.leave_min = leaving_min(network, Rainfall.of(self.flood.storm).first_drop_min)
        self.doors = network.door[network.shelters]
        self.mobile = self._out(self.water)
        self.built = study.network(works_of(self._of_kind("shelter").values()))
        zone, streets = zones_of(network), np.flatnonzero(network.people)
        shape = len(network.people), zone.max() + 1
        self.zones = csr_array(
            (np.ones(len(streets)), (streets, zone[network.street_hex[streets]])), shape
        )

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
        built, old = self.built, len(self.doors)
        doors = built.door[built.shelters][old:]
        reach = reach_in_time(built, self.water, doors, built.within_walk[old:], self.leave_min)
        for row, (option, door) in enumerate(zip(self._of_kind("shelter"), doors, strict=True)):
            spared: FloatArray = np.zeros(len(self.need))
            if self.cut_off[door]:
                spared = self._spared(self.water, np.append(self.doors, door))
            yield self._effect(option, spared, reach[[row]].toarray()[0])

    def by_drains(self) -> Iterator[_Effect]:
        """One solve upgrades every quarter, and each is credited with what changes inside it."""
        if drains := self._of_kind("drains"):
            water = self.study.water(self.study.flood(self.trial, works_of(drains.values())))
            yield from self._by_quarter(drains, self._spared(water), self._out(water))

    def by_warnings(self) -> Iterator[_Effect]:
        rules, nobody = self.network.rules, np.zeros(len(self.need))
        gains_min: dict[WorkKind, float] = {
            "sirens": rules.warning_delay_min - rules.siren_delay_min,
            "station": rules.station_gain_min,
        }
        for kind, gain_min in gains_min.items():
            yield from self._by_quarter(
                self._of_kind(kind), nobody, self._out(self.water, gain_min)
            )

    def by_underpasses(self) -> Iterator[_Effect]:
        """For those that this storm wets."""
        underpasses, way = self._of_kind("underpass"), self.water.way
        raised_m = self.study.water(self.flood, works_of(underpasses.values())).way.depth_m
        wet = way.peak_m >= self.network.rules.route_depth_m
        changed = wet & (raised_m < way.depth_m).any(axis=0)
        for number, option in underpasses.items():
            streets = changed & np.isin(self.network.street_hex, option.hexes)
            if streets.any():
                raised = replace(way, depth_m=np.where(streets, raised_m, way.depth_m))
                water = replace(self.water, way=raised)
                yield self._effect(number, self._spared(water), self._out(water))

    def _spared(self, water: StreetWater, doors: IntArray | None = None) -> FloatArray:
        return self.need - expose(self.network, water, doors).must_leave

    def _out(self, water: StreetWater, sooner_min: float = 0) -> BoolArray:
        """Streets from which a dry shelter can be reached in time."""
        doors = self.doors[dry_doors(self.network, water, self.doors)]
        return in_time(self.network, water, doors, self.leave_min - sooner_min)

    def _effect(self, option: int, spared: FloatArray, out: BoolArray) -> _Effect:
        return _Effect(option, spared, np.where(out, self.need, spared.clip(0)) * ~self.mobile)

    def _by_quarter(
        self, options: dict[int, Option], spared: FloatArray, out: BoolArray
    ) -> Iterator[_Effect]:
        quarter = self.network.board.quarter
        street_quarter = np.append(quarter, -1)[self.network.street_hex]
        for number, option in options.items():
            inside = street_quarter == quarter[option.hexes[0]]
            yield self._effect(number, spared * inside, out & inside)

    def _of_kind(self, kind: WorkKind) -> dict[int, Option]:
        return {n: option for n, option in enumerate(self.options) if option.kind == kind}
