"""Give each group its shelter, its ways of getting there, and their routes.

Places go first to those who can walk to them, the nearest first. Then they go by road at any
distance, then on foot at any distance, then by boat. So nobody lacks a place while one is empty.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pandas import DataFrame
from scipy.spatial import KDTree

from gisplan.arrays import BoolArray, FloatArray, IntArray, round_together
from gisplan.evacuation.parties import NO_SHELTER, NO_SITE, Groups, Mode, Parties
from gisplan.evacuation.region import Region
from gisplan.evacuation.roads import NO_LINKS, Nearest, Routes, Search

# A street that is sure to be wet, or of unknown depth, counts as this many times its length.
WET_DETOUR = 6
# A street that is shunned adds this much, so it is taken only where there is no other way.
SHUNNED_MIN = 1000
# Nobody drives, or waits for a bus, from a meeting point this near to their goal.
NEXT_DOOR_MIN = 1


@dataclass(frozen=True, eq=False)
class Router:
    """Finds routes that avoid wet streets. `refuges` are dry nodes, for people with no shelter."""

    region: Region
    risk: FloatArray  # by street, from 0 to 1
    shunned: BoolArray
    refuges: IntArray

    @cached_property
    def walking(self) -> Search:
        return self.region.roads.walking(self._cost(self.region.roads.walk_min))

    @cached_property
    def driving(self) -> Search:
        return self.region.roads.driving(self._cost(self.region.roads.drive_min()))

    @property
    def longest_walk_cost(self) -> float:
        return self.region.rules.planning.longest_walk_min * WET_DETOUR / 2

    def to_safety_min(self, shelters: IntArray) -> FloatArray:
        goals = self.region.site_node[shelters] if len(shelters) else self.refuges
        return self.walking.towards(goals).cost

    def within_walk(self, nearest: Nearest, nodes: IntArray) -> BoolArray:
        reached = np.isfinite(nearest.cost[nodes])
        cost = np.where(reached, nearest.cost[nodes], 0) % SHUNNED_MIN
        walk_min = nearest.total(nodes, self.region.roads.walk_min)
        longest_min = self.region.rules.planning.longest_walk_min
        return np.asarray(reached & (cost <= self.longest_walk_cost) & (walk_min <= longest_min))

    def _cost(self, minutes: FloatArray) -> FloatArray:
        return minutes * (1 + (WET_DETOUR - 1) * self.risk) + SHUNNED_MIN * self.shunned


def friends_share(router: Router, groups: Groups) -> FloatArray:
    """The share of each group who go to friends, and so need no shelter place.

    It is 0 for a site's people, who stay together, and where no street leads to a shelter.
    """
    region = router.region
    free = region.routed[groups.meeting] & (groups.site == NO_SITE) & (groups.meeting_street >= 0)
    return np.asarray(free * region.rules.planning.friends_share)


def count_leavers(
    router: Router, groups: Groups, everyone: IntArray | None = None
) -> tuple[IntArray, IntArray]:
    """By group, in whole people: who needs a place, and who goes to friends.

    `everyone` counts only those people of each group.
    """
    everyone = groups.whole_people() if everyone is None else everyone
    friends = round_together(everyone * friends_share(router, groups))
    # One at least needs a place, or the group would be on no list.
    friends = np.minimum(friends, (everyone - 1).clip(0))
    return everyone - friends, friends


def allot(
    router: Router,
    groups: Groups,
    seeking: IntArray,
    places: IntArray,
    rank: IntArray | None = None,
) -> DataFrame:
    """Share the shelters' places among the groups, as rows of `group`, `shelter` and `people`.

    `places` is by site. Groups of low `rank` are served first.
    """
    region, roads = router.region, router.region.roads
    seeking, places, rows = seeking.copy(), places.copy(), []
    rank = np.where(groups.site == NO_SITE, 0 if rank is None else rank, -1)
    on_street, door = groups.meeting_street >= 0, region.site_node

    def along(search: Search, start: IntArray, end: IntArray, walk: bool, limit: float) -> Finder:
        def find(waiting: IntArray, shelters: IntArray) -> tuple[IntArray, FloatArray]:
            shelters = shelters[end[shelters] >= 0]
            nearest = search.towards(end[shelters], limit, start[waiting])
            at_node = np.full(roads.nodes + 1, NO_SHELTER)
            at_node[end[shelters]] = shelters
            nodes = start[waiting]
            found = on_street[waiting] & (nodes >= 0) & np.isfinite(nearest.cost[nodes])
            if walk:
                found &= router.within_walk(nearest, nodes)
            return at_node[np.where(found, nearest.goal[nodes], -1)], nearest.cost[nodes]

        return find

    def across(waiting: IntArray, shelters: IntArray) -> tuple[IntArray, FloatArray]:
        away_m, row = KDTree(roads.xy_m[door[shelters]]).query(
            roads.in_metres(groups.lon_lat[waiting])
        )
        return shelters[row], away_m

    by_road = router.driving, roads.kerb[groups.meeting], roads.kerb[door], False
    on_foot = router.walking, groups.meeting, door
    finders = [
        along(*on_foot, True, router.longest_walk_cost),
        along(*by_road, SHUNNED_MIN),
        along(*on_foot, False, SHUNNED_MIN),
        along(*by_road, np.inf),
        along(*on_foot, False, np.inf),
        across,
    ]
    # Where places are short, the sites and then the zones that flood first must have them.
    short = seeking.sum() > places.sum()
    for tier in np.unique(rank) if short else [rank.max(initial=0)]:
        for find in finders:
            waiting = np.flatnonzero((seeking > 0) & (rank <= tier))
            while len(waiting) and places.any():
                shelter, cost = find(waiting, np.flatnonzero(places))
                for row in np.lexsort((cost, rank[waiting])):
                    group, site = waiting[row], shelter[row]
                    if site != NO_SHELTER and (people := min(seeking[group], places[site])):
                        rows.append((group, site, people))
                        seeking[group] -= people
                        places[site] -= people
                waiting = waiting[(shelter != NO_SHELTER) & (seeking[waiting] > 0)]
    rows += [(group, NO_SHELTER, seeking[group]) for group in np.flatnonzero(seeking)]
    return DataFrame(rows, columns=["group", "shelter", "people"], dtype=np.int64)


Finder = Callable[[IntArray, IntArray], tuple[IntArray, FloatArray]]


def form_parties(router: Router, groups: Groups, allotted: DataFrame, friends: IntArray) -> Parties:
    """Divide each row of `allot` among the ways of travelling that are open to it.

    A group's `friends` go the way of its largest row. Those with no place make for dry ground.
    """
    rows = allotted.sort_values(["group", "people"], ascending=[True, False], kind="stable")
    rows = rows.assign(friends=friends[rows["group"]] * ~rows["group"].duplicated())
    group, shelter, people, along = rows[["group", "shelter", "people", "friends"]].to_numpy(int).T
    shares, goals = np.zeros((len(rows), len(Mode))), np.full((len(rows), len(Mode)), -1)
    paths: dict[tuple[int, int], IntArray] = {}
    for site in np.unique(shelter).tolist():
        bound = np.flatnonzero(shelter == site).tolist()
        for row, options in zip(bound, _options(router, groups, group[bound], site), strict=True):
            for mode, share, goal, path in options:
                shares[row, mode], goals[row, mode], paths[row, mode] = share, goal, path
    counts = [_split(each, shares) for each in (people, along)]
    # Friends go only with a party that is on the lists.
    stray = counts[1] * (counts[0] == 0)
    counts[1] -= stray
    counts[1][np.arange(len(rows)), counts[0].argmax(axis=1)] += stray.sum(axis=1)
    kept = source, modes = np.nonzero(counts[0])
    routes = Routes.of([paths[key] for key in zip(source.tolist(), modes.tolist(), strict=True)])
    people, along = (each[kept] for each in counts)
    return Parties(
        groups, group[source], modes, people, along, shelter[source], goals[kept], routes
    )


def _options(
    router: Router, groups: Groups, bound: IntArray, shelter: int
) -> Iterator[list[tuple[Mode, float, int, IntArray]]]:
    """For each group bound for one shelter: its modes, with their share, goal and route."""
    region, roads, rules = router.region, router.region.roads, router.region.rules
    goals = router.refuges if shelter == NO_SHELTER else region.site_node[[shelter]]
    kerbs = np.unique(roads.kerb[goals])
    if shelter == NO_SHELTER:  # the road nearest to a dry path may itself flood
        kerbs = np.intersect1d(kerbs, goals)
    meeting, kerb = groups.meeting[bound], roads.kerb[groups.meeting[bound]]
    walking = router.walking.towards(goals, wanted=meeting)
    driving = router.driving.towards(kerbs[kerbs >= 0], wanted=kerb)
    figures, kinds = rules.evacuation, region.site_kind
    stretchers = {
        "hospital": figures.hospital_ambulance_share,
        "care_home": figures.care_home_ambulance_share,
    }
    near = router.within_walk(walking, meeting)
    for group, node, start, is_near in zip(bound, meeting, kerb, near, strict=True):
        on_street, site = groups.meeting_street[group] >= 0, groups.site[group]
        walk_cost = walking.cost[node] if on_street else np.inf
        drive_cost = driving.cost[start] if on_street and start >= 0 else np.inf
        # Nobody takes a shunned street in one mode who could go round it in the other.
        walk_shuns, drive_shuns = walk_cost >= SHUNNED_MIN, drive_cost >= SHUNNED_MIN
        if np.isinf(drive_cost) or drive_shuns > walk_shuns:
            if np.isfinite(walk_cost):
                yield [(Mode.WALK, 1, walking.goal[node], walking.path(node))]
            else:
                apart = roads.xy_m[goals] - roads.in_metres(groups.lon_lat[[group]])
                goal = goals[np.hypot(*apart.T).argmin()] if len(goals) else -1
                yield [(Mode.BOAT, 1, goal, NO_LINKS)]
            continue
        road = driving.goal[start], driving.path(start)
        if site != NO_SITE:
            lying = stretchers.get(kinds[site], 0)
            yield [(Mode.AMBULANCE, lying, *road), (Mode.BUS, 1 - lying, *road)]
            continue
        if walk_cost <= NEXT_DOOR_MIN or (is_near and not walk_shuns and not len(road[1])):
            yield [(Mode.WALK, 1, walking.goal[node], walking.path(node))]
            continue
        helped = rules.planning.help_share
        by_car = min(figures.car_share, 1 - helped)
        walkable = is_near and walk_shuns <= drive_shuns
        rest = (1 - helped - by_car) * walkable
        yield [
            (Mode.WALK, rest, walking.goal[node], walking.path(node)),
            (Mode.CAR, by_car, *road),
            (Mode.BUS, 1 - by_car - rest, *road),
        ]


def _split(people: IntArray, shares: FloatArray) -> IntArray:
    """Whole people by mode. What rounding owes a mode is carried on, so small groups get theirs."""
    exact = people[:, None] * shares
    counts = np.floor(exact + 1e-9).astype(np.int64)
    parts, short = (exact - counts).tolist(), (people - counts.sum(axis=1)).tolist()
    owed = [0.0] * shares.shape[1]
    for row, part in enumerate(parts):
        claims = [mode for mode, each in enumerate(part) if each > 1e-9]
        for mode in claims:
            owed[mode] += part[mode]
        for mode in sorted(claims, key=owed.__getitem__, reverse=True)[: short[row]]:
            counts[row, mode] += 1
            owed[mode] -= 1
    return counts
