"""Ways from groups to shelters, street by street."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.planning.groups import Groups
from gisplan.planning.network import Network

# A way that costs this many times the longest walk is not worth searching for.
MOST_DETOUR = 2.5


@dataclass(frozen=True, eq=False)
class Routes:
    """Route r is steps `first[r]` up to `first[r + 1]`; minutes count from leaving home."""

    group: IntArray
    shelter: IntArray  # among the network's shelters
    walk_min: FloatArray
    first: IntArray
    street: IntArray  # of each step
    enter_min: FloatArray

    def __len__(self) -> int:
        return len(self.group)

    def streets_of(self, route: int) -> IntArray:
        return self.street[self.first[route] : self.first[route + 1]]

    def steps_of(self, routes: IntArray) -> tuple[IntArray, IntArray]:
        """Every step of those routes, and the position in `routes` of the one that it is on."""
        counts = np.diff(self.first)[routes]
        owner = np.repeat(np.arange(len(routes)), counts)
        along = np.arange(counts.sum()) - (counts.cumsum() - counts)[owner]
        return self.first[routes][owner] + along, owner

    def latest_start_min(self, walk_min: FloatArray, close_min: FloatArray) -> FloatArray:
        """The last minute to leave home and be off each street of the route before it closes."""
        steps, route = self.steps_of(np.arange(len(self)))
        street, latest = self.street[steps], np.full(len(self), np.inf)
        np.minimum.at(latest, route, close_min[street] - walk_min[street] - self.enter_min[steps])
        return latest


def find_routes(
    network: Network, groups: Groups, cost: FloatArray, shelters: IntArray, each: IntArray
) -> Routes:
    """The cheapest way from each group to its `each[group]` cheapest shelters within a walk."""
    graph, longest_min = network.walking, network.rules.longest_walk_min
    weighted = graph.weighted(cost)
    limit = longest_min * MOST_DETOUR
    best: list[list[tuple[float, int, IntArray]]] = [[] for _ in range(len(groups))]
    to_beat = np.full(len(groups), np.inf)
    near = network.within_walk[:, groups.streets].tocsr()
    for shelter in shelters.tolist():
        nearby = np.unique(groups.street_group[near.indices[slice(*near.indptr[shelter:][:2])]])
        door = network.door[network.shelters[shelter : shelter + 1]]
        tree = weighted.towards(graph.ends(door), limit)
        for group in nearby[tree.cost[groups.meeting[nearby]] < to_beat[nearby]].tolist():
            node = groups.meeting[group]
            path = tree.path(node)
            if network.walk_min[path].sum() <= longest_min:
                found = sorted([*best[group], (tree.cost[node], shelter, path)])
                best[group] = found = found[: each[group]]
                to_beat[group] = found[-1][0] if len(found) == each[group] else np.inf
    ways = ((group, *way[1:]) for group, found in enumerate(best) for way in found)
    return _pack(network, groups, ways)


def _pack(network: Network, groups: Groups, ways: Iterable[tuple[int, int, IntArray]]) -> Routes:
    listed = list(ways)
    group = np.array([way[0] for way in listed], np.int64)
    first = np.cumsum([0, *(len(way[2]) for way in listed)])
    street = np.concatenate([np.empty(0, np.int64), *(way[2] for way in listed)])
    walked_min = np.append(0, network.walk_min[street].cumsum())
    start_min = groups.gather_min[group] - walked_min[first[:-1]]
    return Routes(
        group=group,
        shelter=np.array([way[1] for way in listed], np.int64),
        walk_min=start_min + walked_min[first[1:]],
        first=first,
        street=street,
        enter_min=np.repeat(start_min, np.diff(first)) + walked_min[:-1],
    )
