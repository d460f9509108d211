"""Where people are at the opening: at home, at work, at school, on the road or in a crowd."""

from typing import NamedTuple

import numpy as np

from gisplan.arrays import FloatArray, IntArray, whole_shares
from gisplan.district.model import District
from gisplan.games.flood.opening import Opening
from gisplan.rules.people import Presence


class Away(NamedTuple):
    """Shares of the residents."""

    work: float
    school: float
    road: float


def away_from_home(opening: Opening, rules: Presence) -> Away:
    """Who is out at the opening hour.

    >>> away_from_home(Opening(3 * 60), Presence()), away_from_home(Opening(8 * 60), Presence())[2]
    (Away(work=0.0, school=0.0, road=0.0), 0.2)
    """
    routine = rules.weekday
    work, school, road = (
        float(np.interp(opening.start_min / 60, routine.hours, shares, period=24))
        for shares in (routine.work, routine.school, routine.road)
    )
    if opening.day in rules.days_off:
        return Away(work * rules.day_off_work, 0.0, min(road, rules.day_off_road))
    return Away(work, school, road)


def place_people(
    district: District, opening: Opening, rules: Presence, best_road: IntArray
) -> tuple[IntArray, IntArray]:
    """The people present in each hex, and the must-leave among them. They add up to the residents.

    Workers and pupils fill the jobs and school places in proportion; those for whom there are none
    stay in their own hex. Travellers are where homes and jobs are, and more so on bigger roads.
    """
    hexes = district.hexes
    residents = hexes["population"].to_numpy(np.int64)
    jobs, places = (np.nan_to_num(hexes[n].to_numpy(float)) for n in ("jobs", "school_places"))
    away, total = away_from_home(opening, rules), int(residents.sum())
    work = _spread(min(away.work * total, jobs.sum()), jobs)
    school = _spread(min(away.school * total, places.sum()), places)
    road = _spread(away.road * total, (residents + jobs) * best_road)
    home = _spread(total - int((work + school + road).sum()), residents.astype(float))
    indoors = (home + work) * hexes["must_leave_share"].to_numpy(float)
    must_leave = np.rint(indoors + school * rules.school_must_leave_share).astype(np.int64) + road
    return home + work + school + road, must_leave


def _spread(people: float, weights: FloatArray) -> IntArray:
    """Whole people, rounded down, in proportion to the weights."""
    return whole_shares(int(people), weights)
