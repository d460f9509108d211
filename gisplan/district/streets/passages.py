"""Which parts of street in two touching hexes are joined, inside the pair and its two flanks."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from geopandas import GeoDataFrame

from gisplan.arrays import IntArray, unroll
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD
from gisplan.district.streets.networks import NONE, components


class Crossings(NamedTuple):
    """Each two segments that meet on a shared edge."""

    link: IntArray
    streets: IntArray  # (crossings, 2): in the link's first hex, and in its second


class Passages(NamedTuple):
    """Each crossing, with every two parts, one on each side, that it is joined to."""

    crossing: IntArray
    parts: IntArray  # (passages, 2)


def find_crossings(streets: GeoDataFrame, grid: HexGrid) -> Crossings:
    nodes, hexes = streets[["u", "v"]].to_numpy().ravel(), streets["hex"].to_numpy().repeat(2)
    ends = np.column_stack(_matches(nodes, nodes))
    ends = ends[(hexes[ends[:, 0]] != OFF_BOARD) & (hexes[ends[:, 0]] < hexes[ends[:, 1]])]
    link, meeting = _matches(_keys(grid.pairs), _keys(hexes[ends]))
    return Crossings(link, ends[meeting] // 2)


def find_passages(crossings: Crossings, part: IntArray, grid: HexGrid) -> Passages:
    """Every link gets its own copy of the parts in its four hexes, so that one search for
    connected components settles all of them."""
    usable = np.flatnonzero((part[crossings.streets] != NONE).all(axis=1))
    link, steps = crossings.link[usable], part[crossings.streets[usable]]
    hex_of = np.zeros(part.max(initial=0) + 1, np.int64)
    hex_of[steps] = grid.pairs[link]
    around = np.hstack([grid.pairs, grid.flanks])
    edges = np.sort(around[:, list(combinations(range(4), 2))], axis=2)
    edge, step = _matches(_keys(edges).ravel(), _keys(grid.pairs[link]))
    joins = (edge // edges.shape[1] * len(hex_of))[:, None] + steps[step]
    copies, ends = np.unique(joins, return_inverse=True)
    first, second = ends.reshape(-1, 2).T
    group = components(first, second, len(copies))
    own = group[np.searchsorted(copies, link * len(hex_of) + steps[:, 0])]
    copied = copies % len(hex_of)
    in_a, in_b = (hex_of[copied][:, None] == grid.pairs[copies // len(hex_of)]).T
    found, a = _matches(own, group[in_a])
    kept, b = _matches(own[found], group[in_b])
    parts = np.column_stack([copied[in_a][a[kept]], copied[in_b][b]])
    return Passages(usable[found[kept]], parts)


def _keys(pairs: IntArray) -> IntArray:
    return (pairs[..., 0] << 32) + pairs[..., 1]


def _matches(left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
    """Every two indexes at which the arrays hold the same value.

    >>> [side.tolist() for side in _matches(np.array([7, 5, 9]), np.array([9, 7, 7]))]
    [[0, 0, 2], [1, 2, 0]]
    """
    order = np.argsort(right, kind="stable")
    start = np.searchsorted(right[order], left, "left")
    count = np.searchsorted(right[order], left, "right") - start
    index, nth = unroll(count)
    return index, order[start[index] + nth]
