"""Share residents, jobs and school places among the points where people can be.

A count for a point stays there. A zone shares its count among its buildings by floor area, else
among points along its streets, else over its own land. Nothing here depends on the hexes.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, FloatArray, unroll
from gisplan.district.people.buildings import WORK_USES
from gisplan.district.streets.networks import at_grade
from gisplan.district.terrain.model import Terrain
from gisplan.language.message import Message, message
from gisplan.rules.land import Land
from gisplan.sources.geometry.crs import METRES_PER_DEGREE, line_lengths_m, rough_area_m2

COUNTS = ("population", "jobs", "school_places", "uncounted")
# Doors per metre, beside a residential street's.
FRONTAGE = {
    **dict.fromkeys(("residential", "living_street", "pedestrian", "tertiary", "secondary"), 1.0),
    **dict.fromkeys(("primary", "unclassified", "road"), 0.6),
}
OTHER_FRONTAGE = 0.1
# With less mapped floor than this for each metre of street, a town's buildings are not mapped.
MAPPED_M2_PER_STREET_M = 1.0
STREET_SPACING_M = 40
LAND_SPACING_M, MOST_LAND_POINTS = 60, 24  # along each side of a zone
SHORE_M = 1000
WEIGHTS = ("living_m2", "working_m2", "frontage_m", "road_m")


def along_streets(streets: GeoDataFrame) -> pd.DataFrame:
    """Evenly spaced points: the `row` of each one's street, the `point`, and its `frontage_m`."""
    lines = streets.geometry.to_numpy()
    length_m = line_lengths_m(lines)
    count = np.maximum(np.rint(length_m / STREET_SPACING_M), 1).astype(np.int64)
    row, place = unroll(count)
    points = shapely.line_interpolate_point(lines[row], (place + 0.5) / count[row], normalized=True)
    doors = streets["highway"].map(FRONTAGE).fillna(OTHER_FRONTAGE).to_numpy(float)
    return pd.DataFrame(
        {"row": row, "point": points, "frontage_m": (doors * length_m / count)[row]}
    )


class Dwellings:
    """The points where people can be, with the counts that have been shared among them so far.

    `table` has `point`, COUNTS, the WEIGHTS that draw people to it, and a building's `use`,
    `floor_m2`, `levels` and `counted`.
    """

    def __init__(
        self, buildings: pd.DataFrame, ways: GeoDataFrame, terrain: Terrain, land: Land
    ) -> None:
        self.terrain, self.land = terrain, land
        floor_m2, use = buildings["floor_m2"], buildings["use"]
        built = buildings[["point", "use", "floor_m2", "levels", "counted"]].assign(
            living_m2=floor_m2 * (use == "residential"), working_m2=floor_m2 * use.isin(WORK_USES)
        )
        ways = ways[ways["walk"] & at_grade(ways)]
        fronts = along_streets(ways)
        fronts["road_m"] = fronts["frontage_m"] * ways["drive"].to_numpy()[fronts.pop("row")]
        self.table = pd.DataFrame()
        self.uncorrected: dict[str, list[list[float]]] = {}  # corrected hexes, and their counts
        self._add(built, fronts[~self._afloat(fronts["point"].to_numpy())])

    @property
    def points(self) -> Any:
        return self.table["point"].to_numpy()

    @property
    def mapped(self) -> bool:
        """Whether the town's buildings are mapped well enough to tell where people live."""
        floor_m2, road_m = self.table["floor_m2"].sum(), self.table["road_m"].sum()
        return bool(floor_m2 > MAPPED_M2_PER_STREET_M * road_m)

    def share(self, column: str, places: Any, counts: FloatArray) -> None:
        """Add each point's or zone's count to `column`."""
        places, counts = places[counts > 0], counts[counts > 0].astype(float)
        is_zone = shapely.area(places) > 0
        pinned = pd.DataFrame({"point": shapely.point_on_surface(places[~is_zone])})
        zones, left = places[is_zone], counts[is_zone]
        zone, row = shapely.STRtree(self.points).query(zones, "intersects")
        for weight, room in self._preferences(column):
            weights = self.table[weight].to_numpy()[row]
            total = np.bincount(zone, weights, len(zones))
            taken = np.where(total > 0, room(total, left), 0)
            each = np.divide(taken, total, out=np.zeros(len(zones)), where=total > 0)
            self.table[column] += np.bincount(row, weights * each[zone], len(self.table))
            left = left - taken
        spread = self._over_land(zones[left > 0], left[left > 0]).rename(columns={"count": column})
        self._add(pinned.assign(**{column: counts[~is_zone]}), spread)

    def replace(self, column: str, zones: Any, counts: FloatArray) -> FloatArray:
        """Give each zone a new count, and return the old. Its people keep their proportions."""
        zone, row = shapely.STRtree(self.points).query(zones, "intersects")
        values = self.table[column].to_numpy(copy=True)
        had = np.bincount(zone, values[row], len(zones))
        values[row] *= np.divide(counts, had, out=np.zeros(len(zones)), where=had > 0)[zone]
        self.table[column] = values
        if column == "population":
            self.table.loc[row, "uncounted"] = 0.0
        self.share(column, zones, np.where(had > 0, 0, counts))
        return had.astype(float)

    def estimate_residents(self) -> Message:
        """Residents from living space or, where buildings are hardly mapped, from streets."""
        land, mapped = self.land, self.mapped
        each = land.floor_m2_per_resident if mapped else land.street_m_per_resident
        self.table["population"] = self.table["living_m2" if mapped else "road_m"] / each
        return message(f"district.people_from_{'buildings' if mapped else 'streets'}", each=each)

    def estimate_uncounted(self, holes: Any) -> None:
        """Residents of the zones that have no count, as crowded as the rest of the town."""
        table = self.table
        blank = np.zeros(len(table), bool)
        blank[shapely.STRtree(self.points).query(holes, "intersects")[1]] = True
        blank &= table["population"].to_numpy() == 0
        weight = table["living_m2" if self.mapped else "road_m"]
        lived_in = weight[table["population"] > 0].sum()
        if lived_in:
            table["uncounted"] = blank * weight * (table["population"][weight > 0].sum() / lived_in)

    def keep(self, wanted: BoolArray) -> None:
        self.table = self.table[wanted].reset_index(drop=True)

    def estimate_jobs(self) -> Message:
        """In mapped workplaces as far as they have room, and the rest near homes."""
        table, share = self.table, self.land.jobs_per_resident
        room = table["working_m2"] / self.land.floor_m2_per_job
        placed = min(share * table["population"].sum(), room.sum())
        table["jobs"] = room * (placed / (room.sum() or 1)) + self._near_homes(share, placed)
        key = "district.jobs_from_buildings" if placed else "district.jobs_from_residents"
        return message(key, share=share)

    def estimate_pupils(self, places: Any, schools: FloatArray) -> Message:
        """The town's pupils, shared among the `schools` in each place or else left near home."""
        land, share = self.land, self.land.pupils_per_resident
        total = share * self.table["population"].sum()
        # One school in a city's data says nothing about where the city's children are.
        placed = min(total, schools.sum() * land.most_pupils_per_school)
        self.table["school_places"] = self._near_homes(share, placed)
        self.share("school_places", places, schools * (placed / (schools.sum() or 1)))
        key = "district.pupils_at_schools" if placed else "district.pupils_near_homes"
        return message(key, share=share)

    def _near_homes(self, share: float, placed: float) -> pd.Series:
        residents = self.table["population"]
        return residents * max(share - placed / (residents.sum() or 1), 0)

    def _preferences(self, column: str) -> Sequence[tuple[str, Callable[..., FloatArray]]]:
        """The weights to try in turn, and how many of a zone's people each can take."""
        land = self.land

        def everyone(_: FloatArray, people: FloatArray) -> FloatArray:
            return people

        def as_mapped(floor_m2: FloatArray, people: FloatArray) -> FloatArray:
            """A few mapped buildings among many unmapped ones hold only their own share."""
            few = floor_m2 < land.mapped_m2_per_resident * people
            return np.where(few, np.minimum(floor_m2 / land.floor_m2_per_resident, people), people)

        rest = ("frontage_m", "living_m2", "working_m2")
        if column == "population":
            return [("living_m2", as_mapped), *((weight, everyone) for weight in rest)]
        return [("working_m2", as_mapped), *((w, everyone) for w in ("population", *rest))]

    def _over_land(self, zones: Any, counts: FloatArray) -> pd.DataFrame:
        """A lattice of points on each zone's land, or one point in a zone that has none."""
        side = np.rint(np.sqrt(rough_area_m2(shapely.envelope(zones))) / LAND_SPACING_M)
        side = side.clip(1, MOST_LAND_POINTS).astype(np.int64)
        zone, place = unroll(side**2)
        share = (np.column_stack(np.divmod(place, side[zone])) + 0.5) / side[zone, None]
        box = shapely.bounds(zones)[zone]
        points = shapely.points(box[:, :2] + share * (box[:, 2:] - box[:, :2]))
        good = shapely.contains(zones[zone], points) & ~self._afloat(points)
        landless = np.setdiff1d(np.arange(len(zones)), zone[good])
        zone = np.concatenate([zone[good], landless])
        points = np.concatenate([points[good], self._ashore(zones[landless])])
        return pd.DataFrame({"point": points, "count": counts[zone] / np.bincount(zone)[zone]})

    def _ashore(self, zones: Any) -> Any:
        """A point in each zone. A cell that is all sea counts people of the nearest shore."""
        points = shapely.point_on_surface(zones)
        afloat = np.flatnonzero(self._afloat(points))
        if afloat.size:
            homes = self.points[~self._afloat(self.points)]
            zone, home = shapely.STRtree(homes).query_nearest(
                points[afloat], SHORE_M / METRES_PER_DEGREE
            )
            points[afloat[zone]] = homes[home]
        return points

    def _afloat(self, points: Any) -> BoolArray:
        """Which of the points are on open water."""
        return self.terrain.on_open_water(*shapely.get_coordinates(points).T)

    def _add(self, *rows: pd.DataFrame) -> None:
        blank: dict[str, Any] = dict.fromkeys((*COUNTS, *WEIGHTS, "floor_m2"), 0.0)
        blank |= {"use": "", "levels": np.nan, "counted": False}
        whole = [part.assign(**{k: v for k, v in blank.items() if k not in part}) for part in rows]
        parts = [part for part in (self.table, *whole) if len(part)]
        self.table = pd.concat(parts, ignore_index=True) if parts else whole[0]
