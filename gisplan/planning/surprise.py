"""A defence fails with no notice, so the order cannot foresee where its water will go."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.evacuation.parties import Groups
from gisplan.impact.count import Impact, site_flooded_min
from gisplan.planning.plan.network import Network
from gisplan.water.depths.readings import Readings


@dataclass(frozen=True, eq=False)
class Surprise:
    """The first minute at which each home and each site can be ordered out; -inf for any."""

    home_min: FloatArray
    site_min: FloatArray

    @classmethod
    def none(cls, network: Network) -> "Surprise":
        town = network.town
        return cls(np.full(len(town.hex), -np.inf), np.full(len(town.site_street), -np.inf))

    @classmethod
    def of(
        cls,
        network: Network,
        readings: Readings,
        impact: Impact,
        failures_min: Iterable[float | None],
        delay_min: FloatArray,
        zero_min: float = 0,
    ) -> "Surprise":
        """What the water first reaches after a failure waits for it, and for its hex's delay.

        Minutes count from `zero_min` of the flood's clock. A delay of -inf spares a hex the wait.
        """
        later = sorted(minute for minute in failures_min if minute and minute > zero_min)
        if not later:
            return cls.none(network)
        town, failed_min = network.town, np.array([-np.inf, *later])

        def earliest(reached_min: FloatArray, hexes: IntArray) -> FloatArray:
            last_min = failed_min[np.searchsorted(later, reached_min, "right")]
            return np.where(reached_min < np.inf, last_min - zero_min + delay_min[hexes], -np.inf)

        beside_min = np.append(impact.reached_min, np.inf)[network.region.neighbour]
        site_min = np.where(impact.site_flooded, site_flooded_min(town, readings), beside_min)
        site_hex = town.district.sites["hex"].to_numpy(np.int64)
        return cls(earliest(impact.reached_min, town.hex), earliest(site_min, site_hex))

    def order_min(self, groups: Groups, by_hex_min: FloatArray) -> FloatArray:
        """When each group is ordered out, given the time of its hex."""
        minutes = np.maximum(by_hex_min[groups.hex], np.append(self.site_min, -np.inf)[groups.site])
        homes = np.flatnonzero(groups.home_member >= 0)
        np.maximum.at(minutes, groups.member_group[groups.home_member[homes]], self.home_min[homes])
        return np.asarray(minutes)

    def rank(self, groups: Groups) -> IntArray:
        """1 for the groups that wait for a failure, who get the places that the others leave."""
        at_once = np.full(groups.hex.max(initial=0) + 1, -np.inf)
        return np.isfinite(self.order_min(groups, at_once)).astype(np.int64)

    @property
    def minutes(self) -> list[float]:
        """The times of the orders that wait for a failure."""
        return [float(each) for each in np.unique(self.home_min) if each > -np.inf]
