"""The streets as walkers and drivers meet them: directions, lanes, speeds and shortest routes.

A link is one direction of a street: link `2 * s` runs along street s from `u` to `v`, and link
`2 * s + 1` runs back.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from geopandas import GeoDataFrame
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.rules.planning import Planning
from gisplan.sources.geometry.crs import METRES_PER_DEGREE
from gisplan.storage.kernels import kernel

# By road class, 1 to 4, where the map gives no speed.
USUAL_KMH = np.array([30.0, 40.0, 50.0, 70.0])
# Less road than this, on which cars can go both out and back, is a car park or a clipped end.
LEAST_NETWORK_M = 300
NO_LINKS = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Routes:
    """Many routes in one array of links.

    Route r is the links from `first[r]` up to `first[r + 1]`.
    """

    first: IntArray
    link: IntArray

    @classmethod
    def of(cls, paths: Sequence[IntArray]) -> "Routes":
        first = np.cumsum([0, *map(len, paths)])
        return cls(first, np.concatenate([NO_LINKS, *paths]))

    def __len__(self) -> int:
        return len(self.first) - 1

    def paths(self) -> list[IntArray]:
        return [self.links_of(route) for route in range(len(self))]

    def links_of(self, route: int) -> IntArray:
        return self.link[self.first[route] : self.first[route + 1]]

    def streets_of(self, route: int) -> IntArray:
        return self.links_of(route) // 2

    @cached_property
    def street(self) -> IntArray:
        return self.link // 2

    @cached_property
    def owner(self) -> IntArray:
        """The route of each step."""
        return unroll(np.diff(self.first))[0]

    def total(self, by_step: FloatArray | BoolArray) -> FloatArray:
        return np.bincount(self.owner, by_step, len(self)).astype(float)

    def latest_start_min(self, step_min: FloatArray, close_min: FloatArray) -> FloatArray:
        """The last minute to set out and be off every step before it closes.

        >>> Routes.of([np.array([0, 2])]).latest_start_min(np.array([5.0, 10]), np.array([30, 35]))
        array([20.])
        """
        so_far = np.append(0, step_min.cumsum())
        off_min = so_far[1:] - so_far[self.first[self.owner]]
        latest = np.full(len(self), np.inf)
        np.minimum.at(latest, self.owner, close_min - off_min)
        return latest


@dataclass(frozen=True, eq=False)
class Nearest:
    """From each node: the cost to the nearest goal, that goal's node, and the first link to it."""

    cost: FloatArray
    goal: IntArray  # negative where there is no way
    next_link: IntArray
    head: IntArray

    def path(self, node: int) -> IntArray:
        return _follow(self.next_link, self.head, node)

    def total(self, nodes: IntArray, by_street: FloatArray) -> FloatArray:
        """The sum along the way from each of those nodes."""
        return _add_along(self.next_link, self.head, nodes, by_street)

    def routes_after(self, links: IntArray, onward: BoolArray) -> Routes:
        """Each of those links, unless it is negative, and then the way to the goal if `onward`."""
        route = np.flatnonzero(links >= 0)
        steps = [(route, links[route])]
        while len(route):
            link = np.where(onward[route], self.next_link[self.head[steps[-1][1]]], -1)
            route = route[link >= 0]
            steps.append((route, link[link >= 0]))
        route, link = np.concatenate(steps, axis=1)
        first = np.append(0, np.bincount(route, minlength=len(links)).cumsum())
        return Routes(first, link[np.argsort(route, kind="stable")])


@dataclass(frozen=True, eq=False)
class Search:
    """Cheapest routes, for a cost on each street. The links into node n start at `first[n]`."""

    roads: "Roads"
    first: IntArray
    links: IntArray
    cost: FloatArray

    def towards(
        self, goals: IntArray, limit: float = np.inf, wanted: IntArray | None = None
    ) -> Nearest:
        """It stops once the `wanted` nodes are reached, and is then right only for them."""
        roads = self.roads
        waits = np.full(roads.nodes, wanted is None)
        if wanted is not None:
            waits[wanted[wanted >= 0]] = True
        cost, goal, next_link = np.full(roads.nodes, np.inf), *np.full((2, roads.nodes), -1)
        _search(
            self.first, self.links, roads.tail, self.cost, goals.astype(np.int64), float(limit),
            waits, int(np.count_nonzero(waits)), cost, goal, next_link,
        )  # fmt: skip
        return Nearest(cost, goal, next_link, roads.head)


@dataclass(frozen=True, eq=False)
class Roads:
    """The street network as directed links.

    `tail`, `head`, `on_foot` and `by_road` are by link; the other arrays are by street.
    """

    tail: IntArray
    head: IntArray
    on_foot: BoolArray
    by_road: BoolArray
    length_m: FloatArray
    walk_min: FloatArray
    walkers_per_min: FloatArray
    lanes: FloatArray  # in each direction that is open
    speed_kmh: FloatArray
    lon_lat: FloatArray  # of each node
    directed: bool  # false if the district does not say which streets are one-way

    @classmethod
    def of(cls, streets: GeoDataFrame, rules: Planning) -> "Roads":
        given = streets.reindex(columns=["oneway", "lanes", "speed_kmh"]).astype(float)
        oneway, lanes, speed_kmh = given.to_numpy().T
        directed, oneway = not np.isnan(oneway).all(), np.nan_to_num(oneway)
        ends = streets[["u", "v"]].to_numpy(np.int64)
        lon_lat = np.zeros((ends.max() + 1, 2))
        for side, point in enumerate((0, -1)):
            points = shapely.get_point(streets.geometry.to_numpy(), point)
            lon_lat[ends[:, side]] = shapely.get_coordinates(points)
        length_m, width_m = (streets[name].to_numpy(float) for name in ("length_m", "width_m"))
        directions = np.column_stack([oneway >= 0, oneway <= 0])
        usual_kmh = USUAL_KMH[streets["road_class"].to_numpy(int) - 1]
        return cls(
            tail=ends.ravel(),
            head=ends[:, ::-1].ravel(),
            on_foot=np.repeat(streets["walk"].to_numpy(bool), 2),
            by_road=(streets["drive"].to_numpy(bool)[:, None] & directions).ravel(),
            length_m=length_m,
            walk_min=length_m / rules.walk_m_s / 60,
            walkers_per_min=width_m * rules.walkable_width_share * rules.flow_per_m_s * 60,
            lanes=np.fmax(np.floor(lanes / directions.sum(axis=1)), 1),
            speed_kmh=np.where(speed_kmh > 0, speed_kmh, usual_kmh),
            lon_lat=lon_lat,
            directed=directed,
        )

    @property
    def nodes(self) -> int:
        return len(self.lon_lat)

    @cached_property
    def xy_m(self) -> FloatArray:
        return self.in_metres(self.lon_lat)

    def in_metres(self, lon_lat: FloatArray) -> FloatArray:
        """In metres, near enough for straight distances within a district."""
        lon, lat = self.lon_lat[self.tail[0]]
        east = ((lon_lat[:, 0] - lon + 180) % 360 - 180) * np.cos(np.radians(lat))
        return np.column_stack([east, lon_lat[:, 1]]) * METRES_PER_DEGREE

    @cached_property
    def kerb(self) -> IntArray:
        """For each node, the nearest on foot that vehicles can reach and leave, or below 0."""
        link = np.flatnonzero(self.by_road)
        ends = self.tail[link].astype(np.int32), self.head[link].astype(np.int32)
        matrix = csr_array((np.ones(len(link)), ends), (self.nodes, self.nodes))
        count, component = connected_components(matrix, connection="strong")
        inside = link[component[ends[0]] == component[ends[1]]]
        road_m = np.bincount(component[self.tail[inside]], self.length_m[inside // 2], count)
        served = np.flatnonzero(road_m[component] >= min(LEAST_NETWORK_M, max(road_m.max(), 1)))
        return self.walking(self.walk_min).towards(served).goal

    def drive_min(self, top_kmh: float = np.inf) -> FloatArray:
        """The time along each street when it is dry and empty."""
        return self.length_m / np.minimum(self.speed_kmh, top_kmh) * 0.06

    def walking(self, cost: FloatArray) -> Search:
        return Search(self, *self._foot_links, cost)

    def driving(self, cost: FloatArray) -> Search:
        return Search(self, *self._road_links, cost)

    @cached_property
    def _foot_links(self) -> tuple[IntArray, IntArray]:
        return self._by_head(self.on_foot)

    @cached_property
    def _road_links(self) -> tuple[IntArray, IntArray]:
        return self._by_head(self.by_road)

    def _by_head(self, allowed: BoolArray) -> tuple[IntArray, IntArray]:
        links = np.flatnonzero(allowed)
        first = np.append(0, np.bincount(self.head[links], minlength=self.nodes).cumsum())
        return first, links[np.argsort(self.head[links], kind="stable")]


@kernel
def _search(
    first: IntArray,
    links: IntArray,
    tail: IntArray,
    street_cost: FloatArray,
    goals: IntArray,
    limit: float,
    waits: BoolArray,
    waiting: int,
    cost: FloatArray,
    goal: IntArray,
    next_link: IntArray,
) -> None:
    """Dijkstra's search, back from the goals. SciPy's cannot stop when it has found enough."""
    heap = [(0.0, 0)][:0]
    for node in goals:
        cost[node], goal[node] = 0.0, node
        heapq.heappush(heap, (0.0, node))
    while heap and waiting:
        so_far, node = heapq.heappop(heap)
        if so_far > cost[node]:
            continue
        if waits[node]:
            waits[node], waiting = False, waiting - 1
        for slot in range(first[node], first[node + 1]):
            link = links[slot]
            other, further = tail[link], so_far + street_cost[link // 2]
            if further < cost[other] and further <= limit:
                cost[other], goal[other], next_link[other] = further, goal[node], link
                heapq.heappush(heap, (further, other))


@kernel
def _follow(next_link: IntArray, head: IntArray, node: int) -> IntArray:
    path = []
    while next_link[node] >= 0:
        path.append(next_link[node])
        node = head[next_link[node]]
    return np.array(path, np.int64)


@kernel
def _add_along(
    next_link: IntArray, head: IntArray, nodes: IntArray, by_street: FloatArray
) -> FloatArray:
    total = np.zeros(len(nodes))
    for row in range(len(nodes)):
        link = next_link[nodes[row]]
        while link >= 0:
            total[row] += by_street[link // 2]
            link = next_link[head[link]]
    return total
