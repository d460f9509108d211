"""A district with its people placed for one hour, ready to meet any number of floods."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from gisplan.arrays import BoolArray, FloatArray, IntArray, round_together
from gisplan.district.hexes.labels import find_quarter
from gisplan.district.model import District
from gisplan.district.resolve import open_shelters
from gisplan.district.works import raised_homes_m, raised_streets_m
from gisplan.impact.damage import Buildings
from gisplan.impact.graph import Graph
from gisplan.impact.presence import Hour, away_from_home, place_people, venue, visitors
from gisplan.language.message import Message, message
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.water.depths.by_turn import ground_depth_factors, one_class_lower, raised_underpasses
from gisplan.water.depths.series import DepthSeries


@dataclass(frozen=True, eq=False)
class Town:
    """A district with its people placed for one hour.

    `district` is resolved under these rules and works. Arrays are by home unless they say not.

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
    def buildings(self) -> Buildings:
        return Buildings.of(self.district, self.rules)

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
        return np.asarray(np.nan_to_num(shapely.line_locate_point(lines, points, normalized=True)))

    @cached_property
    def walking(self) -> Graph:
        return self._graph("walk")

    @cached_property
    def driving(self) -> Graph:
        return self._graph("drive")

    @cached_property
    def walk_min(self) -> FloatArray:
        """By street: the time to walk its length."""
        length_m: FloatArray = self.district.streets["length_m"].to_numpy(float)
        return length_m / self.rules.planning.walk_m_s / 60

    @cached_property
    def quarter_names(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.district.hexes["quarter"])))

    @cached_property
    def quarter(self) -> IntArray:
        """By hex: its place in `quarter_names`."""
        names = self.district.hexes["quarter"].to_numpy(str)
        return np.asarray(np.searchsorted(self.quarter_names, names))

    @cached_property
    def assumed_sirens(self) -> BoolArray:
        """By quarter: unless the rules name some, those with most residents with no upstairs."""
        alert, homes = self.rules.alert, self.district.homes
        residents = self.by_hex(np.asarray(homes["population"] * homes["must_leave_share"]))
        people = np.bincount(self.quarter, residents)
        sirens = np.zeros(len(people), bool)
        if not alert.siren_quarters:
            order = np.argsort(-people, kind="stable")
            sirens[order] = (
                np.cumsum(people[order]) - people[order] / 2 < alert.siren_share * people.sum()
            )
        return sirens

    @cached_property
    def sirens(self) -> BoolArray:
        """By quarter: whether it has sirens, be they assumed, named in the rules or bought."""
        bought = (work.place for work in self.works if work.kind == "sirens")
        named = [
            find_quarter(self.district, n) for n in (*self.rules.alert.siren_quarters, *bought)
        ]
        return self.assumed_sirens | np.isin(self.quarter_names, named)

    @cached_property
    def assumptions(self) -> tuple[Message, ...]:
        """What is assumed about where people are."""
        district, rules = self.district, self.rules.presence
        away, notes = away_from_home(self.hour, rules), [message("game.assumed.presence")]
        if away.work and not district.homes["jobs"].any():
            notes.append(message("game.assumed.no_jobs"))
        if away.school and not district.homes["school_places"].any():
            notes.append(message("game.assumed.no_schools"))
        if rules.upstairs_always_safe:
            notes.append(message("game.assumed.upstairs"))
        if self.hour.gathering:
            label = district.hexes["label"].iloc[venue(district, rules)]
            notes.append(message("game.assumed.gathering", count=rules.gathering_people, hex=label))
        return tuple(notes)

    def with_raised(self, underpasses: Works) -> "Town":
        """The same town with those underpasses raised, sharing all that is already worked out."""
        town = replace(self, works=(*self.works, *underpasses))
        vars(town).update({k: v for k, v in vars(self).items() if k not in ("works", "_raised")})
        return town

    @cached_property
    def raised_m(self) -> FloatArray:
        """How far works lift each home."""
        return raised_homes_m(self.district, self.works)

    def in_homes(self, ground: DepthSeries) -> DepthSeries:
        """The water that each home meets, from that on its ground: a raised one meets less."""
        raised = np.flatnonzero(self.raised_m)
        if not raised.size:
            return ground
        column, depth_m = ground.column.copy(), ground.depth_m
        less_m = (depth_m[:, column[raised]] - self.raised_m[raised]).clip(0)
        column[raised] = depth_m.shape[1] + np.arange(len(raised))
        return DepthSeries(ground.minutes, np.hstack([depth_m, less_m]), column)

    def street_depth_m(self, ground_m: FloatArray) -> FloatArray:
        """By street, on the last axis: the depth that a traveller meets over that on the ground."""
        street_m: FloatArray = (ground_m - self._road_lift_m).clip(0) * self._factors
        street_m[..., self._raised] = one_class_lower(street_m[..., self._raised], self.rules)
        return street_m

    def ground_limit_m(self, depth_m: float) -> FloatArray:
        """By street: the depth on the ground at which a traveller meets `depth_m`.

        Less is enough in an underpass, and more is needed in a raised one, or on a raised road.
        """
        water = self.rules.water
        lower_m = [0, *water.limits_m[:-1]]
        before_m = np.interp(depth_m, lower_m, water.limits_m) + max(depth_m - lower_m[-1], 0)
        limit_m = np.where(self._raised, before_m, depth_m) / self._factors
        return np.asarray(limit_m + self._road_lift_m, np.float32)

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
        """By street: a traveller's depth over the ground's. Only the game's may be under 1."""
        return np.maximum(ground_depth_factors(self.district, self.rules), np.float32(1))

    @cached_property
    def _road_lift_m(self) -> FloatArray:
        return raised_streets_m(self.district, self.works)

    @cached_property
    def _raised(self) -> BoolArray:
        return raised_underpasses(self.district, self.works)

    def _graph(self, mode: str) -> Graph:
        streets = self.district.streets
        u, v = (np.array(streets[end], np.int64) for end in "uv")
        return Graph(u, v, np.array(streets[mode], bool), int(max(u.max(), v.max())) + 1)
