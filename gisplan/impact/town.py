"""A district with its people placed for one hour, ready to meet any number of floods."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely

from gisplan.arrays import BoolArray, FloatArray, IntArray, round_together
from gisplan.district.hexes.labels import find_hex
from gisplan.district.model import District
from gisplan.district.resolve import open_shelters
from gisplan.impact.graph import Graph
from gisplan.impact.presence import Hour, place_people, visitors
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.water.depths import ground_depth_factors


@dataclass(frozen=True, eq=False)
class Town:
    """`district` is resolved under these rules and works. Arrays are by home unless they say not.

    People are fractions at a home, and are rounded for readers.
    """

    district: District
    rules: Rules
    hour: Hour = field(default_factory=Hour)
    works: Works = ()

    @cached_property
    def visitors(self) -> FloatArray:
        if self.hour.gathering:
            return visitors(self.district, self.rules.presence)
        return np.zeros(len(self.hex))

    @cached_property
    def people(self) -> FloatArray:
        return self._placed[0] + self.visitors

    @cached_property
    def no_upper_floor(self) -> FloatArray:
        """People who cannot go upstairs."""
        return self._placed[1] + self.visitors

    @cached_property
    def residents(self) -> FloatArray:
        return np.asarray(self.district.homes["population"], float)

    @cached_property
    def uncounted(self) -> FloatArray:
        """A guess at the residents where the population file has no data. Not among `people`."""
        return np.asarray(self.district.homes["uncounted"], float)

    @cached_property
    def hex(self) -> IntArray:
        return np.asarray(self.district.homes["hex"], np.int64)

    @cached_property
    def street(self) -> IntArray:
        """The street at each home's door, or -1."""
        return np.asarray(self.district.homes["street"], np.int64)

    @cached_property
    def routed(self) -> BoolArray:
        """Whether streets lead to a shelter in dry weather."""
        return np.asarray(self.district.homes["routed"], bool)

    @cached_property
    def shelters(self) -> IntArray:
        """The sites that are shelters, with a door and room for someone."""
        return np.flatnonzero(open_shelters(self.district.sites))

    @cached_property
    def site_street(self) -> IntArray:
        """By site: the street at its door, or -1."""
        return np.asarray(self.district.sites["street"], np.int64)

    @cached_property
    def site_along(self) -> FloatArray:
        """By site: its door's share of the way along that street."""
        lines = self.district.streets.geometry.to_numpy()[self.site_street]
        points = self.district.sites.geometry.to_numpy()
        return np.nan_to_num(shapely.line_locate_point(lines, points, normalized=True))

    @cached_property
    def walking(self) -> Graph:
        return self._graph("walk")

    @cached_property
    def driving(self) -> Graph:
        return self._graph("drive")

    def ground_limit_m(self, depth_m: float) -> FloatArray:
        """By street: the depth on the ground at which a traveller meets `depth_m`.

        Less is enough in an underpass, and more is needed on a bridge or a raised underpass.
        """
        water, streets = self.rules.water, self.district.streets
        lifted = [find_hex(self.district, w.place) for w in self.works if w.kind == "underpass"]
        raised = np.asarray((streets["structure"] == "underpass") & streets["hex"].isin(lifted))
        lower_m = [0, *water.limits_m[:-1]]
        before_m = np.interp(depth_m, lower_m, water.limits_m) + max(depth_m - lower_m[-1], 0)
        with np.errstate(divide="ignore"):
            return np.asarray(np.where(raised, before_m, depth_m) / self._factors, np.float32)

    def by_hex(self, values: FloatArray | BoolArray) -> FloatArray:
        """Add up a figure of the homes in each hex."""
        return np.bincount(self.hex, values, len(self.district.hexes)).astype(float)

    def whole_by_hex(self, people: FloatArray) -> IntArray:
        """The same in whole people, who add up to the rounded total."""
        return round_together(self.by_hex(people))

    def by_street(self, values: FloatArray | BoolArray) -> FloatArray:
        """Add up a figure of the homes on each street. Those with no street are left out."""
        return np.bincount(self.street + 1, values, len(self.district.streets) + 1)[1:].astype(
            float
        )

    @cached_property
    def _placed(self) -> tuple[FloatArray, FloatArray]:
        return place_people(self.district, self.hour, self.rules.presence)

    @cached_property
    def _factors(self) -> FloatArray:
        return ground_depth_factors(self.district, self.rules)

    def _graph(self, mode: str) -> Graph:
        streets = self.district.streets
        u, v = (np.array(streets[end], np.int64) for end in "uv")
        return Graph(u, v, np.array(streets[mode], bool), int(max(u.max(), v.max())) + 1)
