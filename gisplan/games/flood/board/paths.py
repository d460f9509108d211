"""Shortest paths and connected parts of the board. A link of infinite cost is closed."""

import heapq
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.streets.networks import open_components
from gisplan.games.flood.board.model import Board
from gisplan.storage.kernels import kernel


class Path(NamedTuple):
    cost: float
    hexes: IntArray  # from the start to the goal, both included
    links: IntArray


class NearestGoals(NamedTuple):
    """For each hex, the way to the nearest of some goals; -1 and infinity where there is none."""

    cost: FloatArray
    goal: IntArray
    next_hex: IntArray
    next_link: IntArray

    def path(self, start: int) -> Path | None:
        if self.goal[start] < 0:
            return None
        return Path(self.cost[start], *_trace(self.next_hex, self.next_link, start))


def shortest_path(board: Board, costs: FloatArray, start: int, goals: BoolArray) -> Path | None:
    """The cheapest way from a hex to any goal. Of goals equally near, the lowest label wins."""
    goal, cost, *trail = _search(board.neighbours, board.hex_links, costs, int(start), goals, 1)
    hexes, links = _trace(trail[0], trail[1], goal)
    return Path(cost[goal], hexes[::-1], links[::-1]) if goal >= 0 else None


def shortest_paths(board: Board, costs: FloatArray, starts: IntArray, goal: int) -> list[Path]:
    """The cheapest ways to one goal from several hexes that can all reach it, in one search."""
    wanted = marked(board, starts)
    _, cost, next_hex, next_link = _search(
        board.neighbours, board.hex_links, costs, goal, wanted, int(wanted.sum())
    )
    return [Path(cost[start], *_trace(next_hex, next_link, start)) for start in starts.tolist()]


def field_to(board: Board, costs: FloatArray, goals: BoolArray) -> NearestGoals:
    """Of goals equally near, the lowest label wins."""
    field = NearestGoals(np.full(board.hexes, np.inf), *np.full((3, board.hexes), -1, np.int32))
    redirect(field, board, costs, goals)
    return field


def crow_field(board: Board, goals: BoolArray) -> NearestGoals:
    """The same as the crow flies: a step from hex to hex costs 1, street or no street."""
    return field_to(board, np.ones(len(board.links.ends)), goals)


def redirect(field: NearestGoals, board: Board, costs: FloatArray, goals: BoolArray) -> None:
    """Make a field over the same costs lead to other goals. Only what changes is searched."""
    _spread(board.neighbours, board.hex_links, costs, goals, *field)


def parts(board: Board, passable: BoolArray) -> IntArray:
    """A number for each hex, below the number of hexes, shared by those that links join."""
    ends = board.links.ends
    return open_components(board.hexes, ends[:, 0], ends[:, 1], passable)


def reaches(board: Board, passable: BoolArray, goals: BoolArray) -> BoolArray:
    """The hexes that have a way to a goal."""
    part = parts(board, passable)
    return marked(board, part[goals])[part]


def without_route(board: Board, passable: BoolArray, shelter_closed: BoolArray) -> BoolArray:
    """The hexes that have lost every walking route to an open shelter, full or not."""
    shelters = marked(board, board.shelters.hex[~shelter_closed])
    return board.routed & ~reaches(board, passable, shelters)


def marked(board: Board, hexes: IntArray | tuple[int, ...] | list[int]) -> BoolArray:
    """True on those hexes only."""
    mask = np.zeros(board.hexes, bool)
    mask[np.asarray(hexes, np.int64)] = True
    return mask


@kernel
def _search(
    neighbours: IntArray,
    hex_links: IntArray,
    costs: FloatArray,
    start: int,
    stop: BoolArray,
    stops: int,
) -> tuple[int, FloatArray, IntArray, IntArray]:
    """Dijkstra's algorithm, until it has met that many hexes marked `stop`."""
    cost = np.full(len(neighbours), np.inf)
    previous = np.full(len(neighbours), -1, np.int32)
    via = previous.copy()
    cost[start], queue = 0.0, [(0.0, start)]
    while queue:
        so_far, here = heapq.heappop(queue)
        if so_far > cost[here]:
            continue
        stops -= stop[here]
        if not stops:
            return here, cost, previous, via
        for side in range(6):
            there, link = neighbours[here, side], hex_links[here, side]
            if there >= 0 and so_far + costs[link] < cost[there]:
                cost[there], previous[there], via[there] = so_far + costs[link], here, link
                heapq.heappush(queue, (cost[there], there))
    return -1, cost, previous, via


@kernel
def _spread(
    neighbours: IntArray,
    hex_links: IntArray,
    costs: FloatArray,
    goals: BoolArray,
    cost: FloatArray,
    goal: IntArray,
    next_hex: IntArray,
    next_link: IntArray,
) -> None:
    """Dijkstra's algorithm from the new goals, and from the rim of the old goals' ground."""
    queue = [(0.0, 0)][:0]
    for here in range(len(goals)):
        if goals[here] and goal[here] != here:
            cost[here], goal[here], next_hex[here], next_link[here] = 0.0, here, -1, -1
            heapq.heappush(queue, (0.0, here))
        elif goal[here] >= 0 and not goals[goal[here]]:
            cost[here], goal[here], next_hex[here], next_link[here] = np.inf, -1, -1, -1
        else:
            continue
        for side in range(6):
            there = neighbours[here, side]
            if there >= 0 and goal[there] >= 0 and goals[goal[there]]:
                heapq.heappush(queue, (cost[there], there))
    while queue:
        so_far, here = heapq.heappop(queue)
        if so_far > cost[here]:
            continue
        for side in range(6):
            there, link = neighbours[here, side], hex_links[here, side]
            if there < 0 or goals[there]:
                continue
            total = so_far + costs[link]
            if total < cost[there] or (total == cost[there] and goal[here] < goal[there]):
                cost[there], goal[there] = total, goal[here]
                next_hex[there], next_link[there] = here, link
                heapq.heappush(queue, (total, there))


@kernel
def _trace(previous: IntArray, via: IntArray, end: int) -> tuple[IntArray, IntArray]:
    """The hexes and links from `end` back to where the search began."""
    length, here = 0, end
    while here >= 0:
        length, here = length + 1, previous[here]
    hexes, links = np.empty(length, np.int64), np.empty(length, np.int64)
    here = end
    for place in range(length):
        hexes[place], links[place] = here, via[here]
        here = previous[here]
    return hexes, links[:-1]
