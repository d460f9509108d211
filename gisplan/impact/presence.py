"""Where people are at a given hour: at home, at work, at school, on the road or in a crowd."""

from dataclasses import dataclass
from typing import NamedTuple

import h3
import numpy as np
import shapely

from gisplan.arrays import FloatArray
from gisplan.district.hexes.labels import find_hex
from gisplan.district.model import District
from gisplan.rules.people import Presence
from gisplan.sources.geometry.crs import EARTH


@dataclass(frozen=True)
class Hour:
    """When a flood begins. People stay where this finds them."""

    start_min: int = 14 * 60  # after midnight
    day: str = "tue"
    gathering: bool = False

    @property
    def time(self) -> str:
        """As a clock shows it.

        >>> Hour(8 * 60 + 5).time
        '08:05'
        """
        return "{:02}:{:02}".format(*divmod(self.start_min, 60))


class Away(NamedTuple):
    """Shares of the residents."""

    work: float
    school: float
    road: float


def away_from_home(hour: Hour, rules: Presence) -> Away:
    """Who is out at that hour.

    >>> away_from_home(Hour(3 * 60), Presence()), away_from_home(Hour(8 * 60), Presence()).road
    (Away(work=0.0, school=0.0, road=0.0), 0.2)
    """
    routine = rules.weekday
    work, school, road = (
        float(np.interp(hour.start_min / 60, routine.hours, shares, period=24))
        for shares in (routine.work, routine.school, routine.road)
    )
    if hour.day in rules.days_off:
        return Away(work * rules.day_off_work, 0.0, min(road, rules.day_off_road))
    return Away(work, school, road)


def place_people(district: District, hour: Hour, rules: Presence) -> tuple[FloatArray, FloatArray]:
    """The people at each home, and those among them who have no upper floor.

    They add up to the residents. Workers and pupils fill the jobs and school places in proportion;
    those for whom there are none stay at home. Travellers are near homes and jobs, and more so on
    bigger roads.
    """
    homes = district.homes
    residents, jobs, places, share = (
        homes[column].to_numpy(float)
        for column in ("population", "jobs", "school_places", "must_leave_share")
    )
    road_class = np.append(district.streets["road_class"], 0)[homes["street"].to_numpy()]
    away, total = away_from_home(hour, rules), residents.sum()
    work = _spread(min(away.work * total, jobs.sum()), jobs)
    school = _spread(min(away.school * total, places.sum()), places)
    road = _spread(away.road * total, (residents + jobs) * road_class)
    home = _spread(total - (work + school + road).sum(), residents)
    no_upper_floor = (home + work) * share + school * rules.school_must_leave_share + road
    return home + work + school + road, no_upper_floor


def venue(district: District, rules: Presence) -> int:
    """The hex of a gathering. It never depends on a game's seed, which it would give away."""
    hexes = district.hexes
    if rules.gathering_at:
        return find_hex(district, rules.gathering_at)
    return int(np.lexsort((hexes["population"], hexes["jobs"].fillna(0), hexes["active"]))[-1])


def visitors(district: District, rules: Presence) -> FloatArray:
    """A gathering's crowd at each home: evenly over those around the venue."""
    lon, lat = shapely.get_coordinates(district.homes.geometry.to_numpy()).T
    centre = district.hexes[["lon", "lat"]].to_numpy()[venue(district, rules)]
    away_m = EARTH.inv(lon, lat, *np.broadcast_to(centre, (len(lon), 2)).T)[2]
    radius_m = np.sqrt(rules.gathering_hexes * h3.average_hexagon_area(9, "m^2") / np.pi)
    return _spread(rules.gathering_people, 1.0 * (away_m <= max(radius_m, away_m.min())))


def _spread(people: float, weights: FloatArray) -> FloatArray:
    return np.asarray(weights * (people / (weights.sum() or 1)))
