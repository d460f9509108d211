"""What each option would do in one storm, alone: the figures that the optimiser works from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array, vstack

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.planning.exposure import dry_doors, expose
from gisplan.planning.options import Option, works_of, zones_of
from gisplan.planning.rainfall import Rainfall
from gisplan.planning.rescue import in_time, leaving_min, reach_in_time
from gisplan.planning.rising import StreetWater
from gisplan.planning.study import Study
from gisplan.planning.trials import Trial
from gisplan.rules.works import WorkKind

Effects: TypeAlias = Iterator[tuple[int, FloatArray]]  # an option, and people by street


@dataclass(frozen=True, eq=False)
class Prospects:
    """People who must leave. The last four are tables of (shelter or option, zone, people).

    Shelters are numbered as the district's, then as the options that are shelters.
    """

    need: FloatArray  # by zone
    cut_off: FloatArray  # by zone: those of them who are dry
    mobile: FloatArray  # by zone: those who can reach one of the district's shelters in time
    dry: BoolArray  # by shelter
    reach: FloatArray  # those who could use the shelter
    drained: FloatArray  # those whom the water no longer reaches
    reconnected: FloatArray  # those who are no longer cut off
    freed: FloatArray  # those who can now get out in time


def prospects_of(study: Study, task: tuple[Trial, tuple[Option, ...]]) -> Prospects:
    storm = _Storm(study, *task)
    need, (dry, reach) = storm.need, storm.shelters()
    raised = list(storm.with_each_underpass_raised())
    unblocked = ((n, storm.spared(water)) for n, water in raised)
    sooner = ((n, storm.freed(water, storm.leave_min)) for n, water in raised)
    return Prospects(
        need=need @ storm.zones,
        cut_off=(need * storm.cut_off) @ storm.zones,
        mobile=(need * storm.mobile) @ storm.zones,
        dry=dry,
        reach=reach,
        drained=storm.table(storm.by_drains()),
        reconnected=storm.table(chain(unblocked, storm.by_shelters())),
        freed=storm.table(chain(sooner, storm.by_warnings())),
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
        self.dry_doors = self.doors[dry_doors(network, self.water, self.doors)]
        self.mobile = in_time(network, self.water, self.dry_doors, self.leave_min)
        self.built = study.network(works_of(self._of_kind("shelter").values()))
        zone, streets = zones_of(network), np.flatnonzero(network.people)
        shape = len(network.people), zone.max() + 1
        self.zones = csr_array(
            (np.ones(len(streets)), (streets, zone[network.street_hex[streets]])), shape
        )

    def table(self, effects: Effects) -> FloatArray:
        rows = [np.empty((0, 3))]
        for option, people in effects:
            by_zone = people @ self.zones
            zones = np.flatnonzero(by_zone)
            rows.append(np.column_stack([np.full(len(zones), option), zones, by_zone[zones]]))
        return np.concatenate(rows)

    def shelters(self) -> tuple[BoolArray, FloatArray]:
        """Which stay dry, and who could use each.

        Other works may hasten people to the district's own, so only `mobile` limits those in time.
        """
        old, built = len(self.doors), self.built
        doors = built.door[built.shelters]
        dry = dry_doors(built, self.water, doors)
        new = reach_in_time(built, self.water, doors[old:], built.within_walk[old:], self.leave_min)
        near = vstack([built.within_walk[:old].multiply(dry[:old, None]), new])
        reach = (near @ self.zones.multiply(self.need[:, None])).tocoo()
        return dry, np.column_stack([reach.row, reach.col, reach.data])

    def spared(self, water: StreetWater, doors: IntArray | None = None) -> FloatArray:
        return self.need - expose(self.network, water, doors).must_leave

    def freed(self, water: StreetWater, leave_min: FloatArray) -> FloatArray:
        return self.need * (in_time(self.network, water, self.dry_doors, leave_min) & ~self.mobile)

    def by_shelters(self) -> Effects:
        doors = self.built.door[self.built.shelters][len(self.doors) :]
        for option, door in zip(self._of_kind("shelter"), doors, strict=True):
            if self.cut_off[door]:
                yield option, self.spared(self.water, np.append(self.doors, door))

    def by_drains(self) -> Effects:
        """One solve upgrades every quarter, and each is credited with what changes inside it."""
        if drains := self._of_kind("drains"):
            flood = self.study.flood(self.trial, works_of(drains.values()))
            yield from self._each_inside(drains, self.spared(self.study.water(flood)))

    def by_warnings(self) -> Effects:
        rules = self.network.rules
        gains_min: dict[WorkKind, float] = {
            "sirens": rules.warning_delay_min - rules.siren_delay_min,
            "station": rules.station_gain_min,
        }
        for kind, gain_min in gains_min.items():
            freed = self.freed(self.water, self.leave_min - gain_min)
            yield from self._each_inside(self._of_kind(kind), freed)

    def with_each_underpass_raised(self) -> Iterator[tuple[int, StreetWater]]:
        """For those that this storm wets."""
        underpasses, way = self._of_kind("underpass"), self.water.way
        raised_m = self.study.water(self.flood, works_of(underpasses.values())).way.depth_m
        matters = (raised_m < way.depth_m).any(axis=0) & (
            way.peak_m >= self.network.rules.route_depth_m
        )
        for number, option in underpasses.items():
            streets = matters & np.isin(self.network.street_hex, option.hexes)
            if streets.any():
                depth_m = np.where(streets, raised_m, way.depth_m)
                yield number, replace(self.water, way=replace(way, depth_m=depth_m))

    def _each_inside(self, options: dict[int, Option], people: FloatArray) -> Effects:
        quarter = self.network.board.quarter
        street_quarter = np.append(quarter, -1)[self.network.street_hex]
        for number, option in options.items():
            yield number, people * (street_quarter == quarter[option.hexes[0]])

    def _of_kind(self, kind: WorkKind) -> dict[int, Option]:
        return {n: option for n, option in enumerate(self.options) if option.kind == kind}
