"""Searches on the street graph. They know nothing of water: only which streets are open when."""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.streets.networks import open_components
from gisplan.storage.kernels import kernel

EVERY_STREET = slice(None)


@dataclass(frozen=True, eq=False)
class Graph:
    """Street s joins nodes `u[s]` and `v[s]`, both ways, if it is `usable`."""

    u: IntArray
    v: IntArray
    usable: BoolArray
    nodes: int

    def ends(self, streets: IntArray) -> IntArray:
        return np.concatenate([self.u[streets], self.v[streets]])

    def components(self, open_streets: BoolArray) -> IntArray:
        """Number each node's connected component, from 0."""
        return open_components(self.nodes, self.u, self.v, open_streets & self.usable)

    def joined(
        self, component: IntArray, changing: IntArray, is_open: BoolArray, goals: IntArray
    ) -> BoolArray:
        """(moments, components): whether the `changing` streets then open join each to a goal.

        Streets that never close are inside the components, so a moment costs only those that do.
        """
        count = int(component.max()) + 1
        u, v = component[self.u[changing]], component[self.v[changing]]
        joined = np.empty((len(is_open), count), bool)
        for moment, open_now in enumerate(np.ascontiguousarray(is_open)):
            merged = open_components(count, u, v, open_now)
            has_goal = np.zeros(count, bool)
            has_goal[merged[component[goals]]] = True
            joined[moment] = has_goal[merged]
        return joined

    def latest_start(
        self, walk_min: FloatArray, close_min: FloatArray, goals: IntArray
    ) -> FloatArray:
        """The last minute to set out from each node and leave every street before it closes.

        It is +inf where a way never closes and -inf where there is none.

        >>> line = Graph(np.array([0, 1]), np.array([1, 2]), np.ones(2, bool), 3)
        >>> line.latest_start(np.array([5.0, 10.0]), np.array([np.inf, 40.0]), np.array([2]))
        array([25., 30., inf])
        """
        return _latest_start(*self._neighbours, walk_min, close_min, goals)

    def latest_departure(
        self,
        walk_min: FloatArray,
        close_min: FloatArray,
        goals: IntArray,
        streets: IntArray | slice = EVERY_STREET,
    ) -> FloatArray:
        """The same from the middle of each of `streets`, by whichever end allows more time.

        >>> line = Graph(np.array([0, 1]), np.array([1, 2]), np.ones(2, bool), 3)
        >>> line.latest_departure(np.array([5.0, 10.0]), np.array([np.inf, 40.0]), np.array([2]))
        array([27.5, 35. ])
        """
        latest = self.latest_start(walk_min, close_min, goals)
        either_end = np.maximum(latest[self.u[streets]], latest[self.v[streets]])
        return np.asarray(np.minimum(either_end, close_min[streets]) - walk_min[streets] / 2)

    def weighted(self, cost: FloatArray) -> "Weighted":
        """The graph with a cost on each street; of parallel streets, the cheapest is kept."""
        street = np.flatnonzero(self.usable & np.isfinite(cost) & (self.u != self.v))
        start = np.concatenate([self.u[street], self.v[street]])
        end = np.concatenate([self.v[street], self.u[street]])
        street = np.tile(street, 2)
        order = np.lexsort((cost[street], end, start))
        keys, first = np.unique((start * self.nodes + end)[order], return_index=True)
        kept = order[first]
        # SciPy reads a zero as no street at all.
        costs = np.maximum(cost[street[kept]], 1e-6)
        ends = start[kept].astype(np.int32), end[kept].astype(np.int32)
        return Weighted(csr_array((costs, ends), (self.nodes, self.nodes)), keys, street[kept])

    @cached_property
    def _neighbours(self) -> tuple[IntArray, IntArray, IntArray]:
        """Each node's slice of (the node at the far end, the street), in compressed rows."""
        street = np.flatnonzero(self.usable)
        start = self.ends(street)
        order = np.argsort(start, kind="stable")
        first = np.searchsorted(start[order], np.arange(self.nodes + 1))
        far = np.concatenate([self.v[street], self.u[street]])
        return first, far[order], np.tile(street, 2)[order]


@dataclass(frozen=True, eq=False)
class Tree:
    """The cheapest way from each node to a goal: its cost, next node and next street (or -1)."""

    cost: FloatArray
    next_node: IntArray
    next_street: IntArray

    def path(self, node: int) -> IntArray:
        """The streets from `node` to its goal, in order."""
        return _follow(self.next_node, self.next_street, node)


@dataclass(frozen=True, eq=False)
class Weighted:
    """A graph ready for shortest paths."""

    matrix: csr_array
    keys: IntArray
    streets: IntArray

    def towards(self, goals: IntArray, limit: float = np.inf) -> Tree:
        cost, following, _ = dijkstra(
            self.matrix, indices=goals, min_only=True, return_predecessors=True, limit=limit
        )
        nodes = np.flatnonzero(following >= 0)
        next_street = np.full(len(cost), -1)
        found = np.searchsorted(self.keys, nodes * len(cost) + following[nodes])
        next_street[nodes] = self.streets[found]
        return Tree(cost, following, next_street)


@kernel
def _latest_start(
    first: IntArray,
    far: IntArray,
    via: IntArray,
    walk_min: FloatArray,
    close_min: FloatArray,
    goals: IntArray,
) -> FloatArray:
    """Dijkstra's search backwards in time. Nodes with no deadline skip the heap."""
    latest = np.full(len(first) - 1, -np.inf)
    latest[goals] = np.inf
    unhurried = [int(goal) for goal in goals]
    heap = [(0.0, 0)][:0]
    while unhurried or heap:
        if unhurried:
            node = unhurried.pop()
        else:
            negated, node = heapq.heappop(heap)
            if -negated < latest[node]:
                continue
        for slot in range(first[node], first[node + 1]):
            street, other = via[slot], int(far[slot])
            minute = min(latest[node], close_min[street]) - walk_min[street]
            if minute > latest[other]:
                latest[other] = minute
                if minute == np.inf:
                    unhurried.append(other)
                else:
                    heapq.heappush(heap, (-minute, other))
    return latest


@kernel
def _follow(next_node: IntArray, next_street: IntArray, node: int) -> IntArray:
    path = []
    while next_street[node] >= 0:
        path.append(next_street[node])
        node = next_node[node]
    return np.array(path, np.int64)
