"""The one count: who is in water, who is cut off, and who must leave."""

from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.impact.safety import Access
from gisplan.impact.town import Town
from gisplan.water.depths.readings import Readings
from gisplan.water.depths.series import DepthSeries
from gisplan.water.hazard import UNSAFE_FOR_BUILDINGS


@dataclass(frozen=True, eq=False)
class Impact:
    """One flood, if nobody does anything. Arrays are by home, except the last two.

    `flooded`, `cut_off` and `unknown` exclude one another. Minutes are on the flood's clock, and
    +inf for never.
    """

    flooded: BoolArray  # in water, by the depth at the home
    cut_off: BoolArray  # not in water, but at some moment with no dry walk to safety
    unknown: BoolArray  # neither, as far as is known: the home or its only way has no depth
    no_refuge: BoolArray  # the water is too deep or too fast, or lasts too long, for an upper floor
    peak_m: FloatArray
    flooded_min: FloatArray
    cut_off_min: FloatArray  # whether or not the home floods as well
    site_peak_m: FloatArray
    site_flooded: BoolArray

    @property
    def reached(self) -> BoolArray:
        return self.flooded | self.cut_off

    @property
    def reached_min(self) -> FloatArray:
        return np.minimum(self.flooded_min, self.cut_off_min)

    def dry(self, sites: IntArray) -> IntArray:
        """Those of the sites that never flood. One with no known depth is not ruled out."""
        return sites[~self.site_flooded[sites]]

    def must_leave(self, town: Town) -> FloatArray:
        """People whom the flood reaches with no upper floor, or with no refuge in one."""
        return np.where(self.no_refuge, town.people, town.no_upper_floor) * self.reached

    def people(self, town: Town) -> dict[str, FloatArray]:
        """The people at each home in each count, by the name that results give it."""
        return {
            "flooded": town.people * self.flooded,
            "cut_off": town.people * self.cut_off,
            "must_leave": self.must_leave(town),
            "unknown": town.people * self.unknown + town.uncounted,
        }


def count(town: Town, readings: Readings, shelters: IntArray | None = None) -> Impact:
    """What a flood does to each home. `shelters` are the sites to use, if not all the town's."""
    shelters = town.shelters if shelters is None else shelters
    rules, homes = town.rules.planning, town.in_homes(readings.homes)
    flooded = homes.peak_m >= np.float32(rules.flooded_m)
    site_door, at_sites = _at_sites(town, readings)
    site_peak_m = at_sites.peak_m
    site_flooded = site_peak_m >= np.float32(rules.flooded_m)

    access = Access(town, readings, site_door[shelters[~site_flooded[shelters]]])
    lost = access.lost
    cut_off_min = np.full(len(flooded), np.inf)
    cut_off_min[lost.homes] = readings.minutes[lost.when.argmax(axis=0)]
    reached = flooded | np.isfinite(cut_off_min)

    no_refuge = homes.peak_m > np.float32(rules.upstairs_max_depth_m)
    no_refuge |= readings.hazard_at(readings.probes.homes) >= UNSAFE_FOR_BUILDINGS
    rows = np.flatnonzero(reached)
    in_water_or_cut_off = homes.over(rules.flooded_m, rows)
    in_water_or_cut_off[:, np.searchsorted(rows, lost.homes)] |= lost.when
    no_refuge[rows] |= _lasting_min(readings, in_water_or_cut_off) > rules.upstairs_max_hours * 60
    return Impact(
        flooded=flooded,
        cut_off=reached & ~flooded,
        unknown=(homes.unknown | access.in_doubt) & ~reached,
        no_refuge=no_refuge & reached & (not town.rules.presence.upstairs_always_safe),
        peak_m=homes.peak_m,
        flooded_min=homes.first_min(rules.flooded_m),
        cut_off_min=cut_off_min,
        site_peak_m=site_peak_m,
        site_flooded=site_flooded,
    )


def site_flooded_min(town: Town, readings: Readings) -> FloatArray:
    """When each site floods, by the same depths as `Impact.site_flooded`."""
    _, at_sites = _at_sites(town, readings)
    return at_sites.first_min(town.rules.planning.flooded_m)


def _at_sites(town: Town, readings: Readings) -> tuple[IntArray, DepthSeries]:
    """Each site's door, and its water: that in its own cell, or at its door if works added it."""
    door = readings.probes.stretch_at(town.site_street, town.site_along)
    at_doors, own = readings.stretches.of(door), readings.sites.column[: len(door)]
    return door, replace(at_doors, column=np.append(own, at_doors.column[len(own) :]))


def _lasting_min(readings: Readings, happens: BoolArray) -> FloatArray:
    """For how long each column of (moments, things) is true, to halfway between moments."""
    minutes = readings.minutes
    span_min = np.diff(
        np.concatenate([minutes[:1], (minutes[1:] + minutes[:-1]) / 2, minutes[-1:]])
    )
    total = np.einsum("m,mt->t", span_min, happens)
    return np.where(happens[-1] & readings.lasts, np.inf, total)
