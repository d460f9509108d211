"""Shortest paths and connected parts of the board. A link of infinite cost is closed."""

import heapq
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.evacuation.board import Board
from gisplan.storage.kernels import kernel


class Path(NamedTuple):
    cost: float
    hexes: IntArray  # from the start to the goal, both included
    links: IntArray


class Field(NamedTuple):
    """For each hex, the way to the nearest of some goals; -1 and infinity where there is none."""

    cost: FloatArray
    goal: IntArray
    next_hex: IntArray
    next_link: IntArray


def shortest_path(board: Board, costs: FloatArray, start: int, goals: BoolArray) -> Path | None:
    """The cheapest way from a hex to any goal. Of goals equally near, the lowest label wins."""
    cost, hexes, links = _path(board.neighbours, board.hex_links, costs, start, goals)
    return Path(cost, hexes, links) if len(hexes) else None


def field_to(board: Board, costs: FloatArray, goals: BoolArray) -> Field:
    starts, nowhere = np.flatnonzero(goals), np.zeros_like(goals)
    return Field(*_search(board.neighbours, board.hex_links, costs, starts, nowhere)[1:])


def parts(board: Board, passable: BoolArray) -> IntArray:
    """A number for each hex, below the number of hexes, shared by those that links join."""
    return _parts(board.links.ends, passable, board.hexes)


def reaches(board: Board, passable: BoolArray, goals: BoolArray) -> BoolArray:
    """The hexes that have a way to a goal."""
    part = parts(board, passable)
    return marked(board, part[goals])[part]


def marked(board: Board, hexes: IntArray | tuple[int, ...] | list[int]) -> BoolArray:
    """True on those hexes only."""
    mask = np.zeros(board.hexes, bool)
    mask[np.asarray(hexes, np.int64)] = True
    return mask


@kernel
def _search(
    neighbours: IntArray, hex_links: IntArray, costs: FloatArray, starts: IntArray, stop: BoolArray
) -> tuple[int, FloatArray, IntArray, IntArray, IntArray]:
    """Dijkstra's algorithm from several starts, as far as the first hex marked `stop`."""
    cost = np.full(len(neighbours), np.inf)
    trail = np.full((3, len(neighbours)), -1, np.int32)
    origin, previous, via = trail[0], trail[1], trail[2]
    queue = [(0.0, np.int64(start)) for start in starts]
    for start in starts:
        cost[start], origin[start] = 0.0, start
    while queue:
        so_far, here = heapq.heappop(queue)
        if so_far > cost[here]:
            continue
        if stop[here]:
            return int(here), cost, origin, previous, via
        for side in range(6):
            there, link = neighbours[here, side], hex_links[here, side]
            if there >= 0 and so_far + costs[link] < cost[there]:
                cost[there] = so_far + costs[link]
                origin[there], previous[there], via[there] = origin[here], here, link
                heapq.heappush(queue, (cost[there], np.int64(there)))
    return -1, cost, origin, previous, via


@kernel
def _path(
    neighbours: IntArray, hex_links: IntArray, costs: FloatArray, start: int, goals: BoolArray
) -> tuple[float, IntArray, IntArray]:
    goal, cost, _, previous, via = _search(neighbours, hex_links, costs, np.full(1, start), goals)
    length, here = 0, goal
    while here >= 0:
        length, here = length + 1, previous[here]
    hexes, links = np.empty(length, np.int64), np.empty(length, np.int64)
    here = goal
    for place in range(length - 1, -1, -1):
        hexes[place], links[place] = here, via[here]
        here = previous[here]
    return cost[goal], hexes, links[1:]


@kernel
def _parts(ends: IntArray, passable: BoolArray, hexes: int) -> IntArray:
    """Union-find, in which a hex's root is never above it."""
    root = np.arange(hexes)
    for link in range(len(ends)):
        if passable[link]:
            a, b = ends[link, 0], ends[link, 1]
            while root[a] != a:
                root[a] = root[root[a]]
                a = root[a]
            while root[b] != b:
                root[b] = root[root[b]]
                b = root[b]
            root[max(a, b)] = min(a, b)
    for row in range(hexes):
        root[row] = root[root[row]]
    return root
