"""A town as an evacuation needs it: its roads, its sirens, and the sites that leave as one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.evacuation.roads import Roads
from gisplan.impact.town import Town
from gisplan.rules.ruleset import Rules

# A junction has a name that people can find, which is worth this much more walking.
MID_STREET_MIN = 2
# Nobody is asked to wait at the mouth of an underpass if there is anywhere else.
UNDERPASS_MIN = 60
AT_SCHOOL_M = 30  # pupils who are counted this near a school are its own
NEIGHBOUR_M = 200


@dataclass(frozen=True, eq=False)
class Region:
    """A town with its roads and sirens. It is the same for every storm."""

    town: Town
    roads: Roads
    sirens: BoolArray  # by hex

    @property
    def rules(self) -> Rules:
        return self.town.rules

    @cached_property
    def home_lon_lat(self) -> FloatArray:
        return np.asarray(shapely.get_coordinates(self.town.district.homes.geometry.to_numpy()))

    @cached_property
    def site_lon_lat(self) -> FloatArray:
        return np.asarray(shapely.get_coordinates(self.town.district.sites.geometry.to_numpy()))

    @cached_property
    def site_node(self) -> IntArray:
        """The end of its street that each site is nearer to; with no street, the nearest node."""
        town = self.town
        door = self.roads.tail[2 * town.site_street + (town.site_along > 0.5)]
        lost = town.site_street < 0
        door[lost] = self.nearest_node(self.site_lon_lat[lost])
        return door

    @cached_property
    def site_kind(self) -> list[str]:
        return list(self.town.district.sites["kind"])

    @cached_property
    def routed(self) -> BoolArray:
        """By node: whether streets lead to a shelter in dry weather."""
        doors = self.site_node[self.town.shelters]
        return np.isfinite(self.roads.walking(self.roads.walk_min).towards(doors).cost)

    @cached_property
    def awkward_min(self) -> FloatArray:
        """By node: the walking that is worth doing to meet somewhere else."""
        roads = self.roads
        mid_street = np.bincount(roads.tail[roads.on_foot], minlength=roads.nodes) < 3
        below = np.bincount(roads.tail, np.repeat(self.underpass, 2), roads.nodes) > 0
        return np.asarray(MID_STREET_MIN * mid_street + UNDERPASS_MIN * below, float)

    @cached_property
    def places(self) -> IntArray:
        """By site: the room in a shelter, and 0 elsewhere."""
        town = self.town
        places = np.zeros(len(town.site_street), np.int64)
        places[town.shelters] = town.district.sites["capacity"].to_numpy(float)[town.shelters]
        return places

    @cached_property
    def underpass(self) -> BoolArray:
        """By street."""
        return np.asarray(self.town.district.streets["structure"] == "underpass")

    @cached_property
    def school(self) -> IntArray:
        """By home: the school whose pupils it holds, or -1."""
        district, school = self.town.district, np.full(len(self.town.hex), -1)
        sites = np.flatnonzero(district.sites["kind"] == "school")
        homes = district.homes
        pupils = np.flatnonzero((homes["school_places"] > 0) & (homes["population"] == 0))
        nearest = self._nearest(self.site_lon_lat[sites], self.home_lon_lat[pupils], AT_SCHOOL_M)
        school[pupils] = np.append(sites, -1)[nearest]
        return school

    @cached_property
    def occupants(self) -> FloatArray:
        """By site: its patients, residents or campers. Pupils have a home row of their own."""
        sites = self.town.district.sites
        usual = sites["kind"].map(self.rules.evacuation.occupants.model_dump())
        people = pd.to_numeric(sites["capacity"]).fillna(usual).where(usual.notna(), 0)
        return np.asarray(people * (sites["hex"] >= 0), float)

    def sites_to_leave(self, site_flooded: BoolArray, no_refuge: BoolArray) -> BoolArray:
        """Sites that flood, or whose nearest home is cut off for longer than anyone can stay."""
        return np.asarray(site_flooded | np.append(no_refuge, False)[self.neighbour])

    def nearest_node(self, lon_lat: FloatArray) -> IntArray:
        nodes = np.unique(self.roads.tail) if len(lon_lat) else self.roads.tail[:1]
        return np.asarray(nodes[self._nearest(self.roads.lon_lat[nodes], lon_lat)])

    @cached_property
    def neighbour(self) -> IntArray:
        """Each site's nearest home, or the number of homes if none is near."""
        return self._nearest(self.home_lon_lat, self.site_lon_lat, NEIGHBOUR_M)

    def _nearest(self, among: FloatArray, points: FloatArray, within_m: float = np.inf) -> IntArray:
        """Rows of `among`, or its length where none is that near."""
        tree = KDTree(self.roads.in_metres(among))
        return np.asarray(
            tree.query(self.roads.in_metres(points), distance_upper_bound=within_m)[1]
        )
