"""A link's depth: the least water between most of one hex's streets and most of the other's.

Streets of the pair and of the two hexes that flank it are opened from the driest up, until one
network crosses the shared edge and holds over half of each hex's main streets. So a puddle on one
street cuts nothing, and a link lasts as long as its best crossing.
"""

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD, District
from gisplan.storage.kernels import inlined, kernel

FIRST, SECOND, CROSSES = 1, 2, 4  # a node has a street in the first hex, in the second; in both


def link_depths(
    district: District, street_m: FloatArray, mode: str, least_m: float = 0.0
) -> FloatArray:
    """(turns + 1, links) for `walk` or `drive`. NaN if there is no way through of known depth.

    A link that never gets deeper than `least_m` may be given as dry, which saves most of the work.
    """
    streets, links, grid = district.streets, district.links, HexGrid(district.hexes["h3"].tolist())
    used = (streets[mode] & (streets["hex"] != OFF_BOARD)).to_numpy() & ~np.isnan(street_m).any(0)
    rows = np.flatnonzero(used)[np.argsort(streets["hex"].to_numpy()[used], kind="stable")]
    hexes = streets["hex"].to_numpy(np.int64)[rows]
    main_m = (streets["length_m"].clip(0.01) * streets[f"main_{mode}"]).to_numpy(float)[rows]
    # Numbered in the order met, so that the nodes of a hex lie together in memory.
    _, first, nodes = np.unique(
        streets[["u", "v"]].to_numpy()[rows], return_index=True, return_inverse=True
    )
    nodes = np.argsort(np.argsort(first))[nodes].reshape(-1, 2)
    passable = np.flatnonzero(links[mode].to_numpy(bool))
    around = np.hstack([grid.pairs, grid.flanks]).astype(np.int64)[passable]
    starts = np.searchsorted(hexes, np.arange(len(grid) + 1))
    half_m = np.bincount(hexes, main_m, len(grid)) / 2

    def at(depth_m: FloatArray, chosen: IntArray, near: IntArray) -> FloatArray:
        """The chosen links' depths. Only the streets `near` them are put in order."""
        order = np.arange(len(rows))
        # The bits of a float that is not negative sort as the float does.
        order[near] = near[np.argsort(hexes[near] << 32 | np.abs(depth_m[near]).view(np.int32))]
        return _bottlenecks(around[chosen], starts, half_m, order, depth_m, nodes, main_m)

    # No link is ever deeper than it would be with every street at its own peak.
    by_turn = np.ascontiguousarray(street_m[:, rows], np.float32)
    most_m = at(by_turn.max(axis=0), np.arange(len(around)), np.arange(len(rows)))
    wet = np.flatnonzero(most_m > least_m)
    near = np.flatnonzero(np.isin(hexes, around[wet]))
    link_m = np.full((len(street_m), len(links)), np.nan, np.float32)
    link_m[:, passable] = most_m * 0
    link_m[:, passable[wet]] = [at(depth_m, wet, near) for depth_m in by_turn]
    return link_m


@inlined
def _network(parent: IntArray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _bottlenecks(
    around: IntArray, starts: IntArray, half_m: FloatArray, order: IntArray,
    depth_m: FloatArray, nodes: IntArray, main_m: FloatArray,
) -> FloatArray:  # fmt: skip
    """Kruskal's algorithm for each link, merging its four hexes' streets, in `order` of depth."""
    found_m = np.full(len(around), np.nan, np.float32)
    seen = np.full(nodes.size, -1)
    parent, marks = np.empty(nodes.size, np.int64), np.empty(nodes.size, np.int64)
    held_m = np.empty((nodes.size, 2))
    upcoming, end = np.empty(4, np.int64), np.empty(4, np.int64)
    for link in range(len(around)):
        for side in range(4):
            row = around[link, side]
            upcoming[side], end[side] = (starts[row], starts[row + 1]) if row >= 0 else (0, 0)
        while True:
            side, least_m = -1, np.float32(np.inf)
            for other in range(4):
                if upcoming[other] < end[other] and depth_m[order[upcoming[other]]] < least_m:
                    side, least_m = other, depth_m[order[upcoming[other]]]
            if side < 0:
                break
            street, crosses = order[upcoming[side]], 0
            upcoming[side] += 1
            for node in (nodes[street, 0], nodes[street, 1]):
                if seen[node] != link:
                    seen[node], parent[node], marks[node] = link, node, 0
                    held_m[node, 0] = held_m[node, 1] = 0.0
                marks[node] |= FIRST if side == 0 else SECOND if side == 1 else 0
                crosses |= CROSSES if marks[node] & FIRST and marks[node] & SECOND else 0
            kept, joined = _network(parent, nodes[street, 0]), _network(parent, nodes[street, 1])
            if kept != joined:
                parent[joined] = kept
                held_m[kept, 0] += held_m[joined, 0]
                held_m[kept, 1] += held_m[joined, 1]
            marks[kept] |= crosses | marks[joined] & CROSSES
            if side < 2:
                held_m[kept, side] += main_m[street]
            if (
                marks[kept] & CROSSES
                and held_m[kept, 0] > half_m[around[link, 0]]
                and held_m[kept, 1] > half_m[around[link, 1]]
            ):
                found_m[link] = least_m
                break
    return found_m
