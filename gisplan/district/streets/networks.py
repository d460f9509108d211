"""Which streets hang together: across the district, and inside each hex."""

from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gisplan.arrays import BoolArray, FloatArray, IntArray, values_at
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD
from gisplan.district.terrain.model import Terrain
from gisplan.sources.geometry.crs import METRES_PER_DEGREE
from gisplan.storage.kernels import kernel

NONE = -1
MODES = ("walk", "drive")
# A network shorter than this is a fragment, such as a car park's aisles or a garden's paths.
FRAGMENT_M = 3000.0
# A road that nobody can walk on serves few doors, so it counts little towards a main network.
NO_DOORS_WEIGHT = 0.1
EDGE_M = 50  # a road that ends this near an edge or a shore ends at it


def components(first: IntArray, second: IntArray, count: int) -> IntArray:
    """For each of `count` things, its group once every `first` is joined to its `second`.

    >>> components(np.array([0, 3]), np.array([1, 2]), 5).tolist()
    [0, 0, 1, 1, 2]
    """
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


def networks(streets: GeoDataFrame, usable: BoolArray, within: IntArray | int = 0) -> IntArray:
    """Each usable street's network, else NONE. Streets join only if `within` is the same."""
    ends = streets[["u", "v"]].to_numpy()
    keys = ends + np.reshape(within, (-1, 1)) * (ends.max(initial=0) + 1)
    known, nodes = np.unique(keys[usable], return_inverse=True)
    u, v = nodes.reshape(-1, 2).T
    network = np.full(len(streets), NONE)
    network[usable] = components(u, v, len(known))[u]
    return network


def parts(streets: GeoDataFrame, usable: BoolArray) -> IntArray:
    """Each usable street's network inside its own hex, else NONE."""
    hexes = streets["hex"].to_numpy()
    return networks(streets, usable & (hexes != OFF_BOARD), hexes)


def at_grade(streets: GeoDataFrame) -> BoolArray:
    """The streets that doors open onto: no bridge, underpass or tunnel."""
    return np.asarray((streets["structure"] == "road") & ~streets["tunnel"])


def dead_ends(streets: GeoDataFrame) -> BoolArray:
    """(streets, 2): whether its `u` and its `v` meet no other street."""
    ends = streets[["u", "v"]].to_numpy()
    return np.asarray(np.bincount(ends.ravel())[ends] == 1)


def group_totals(group: IntArray, values: FloatArray) -> FloatArray:
    """For each member, the total of its group; zero for NONE."""
    totals = np.bincount(group + 1, values * (group != NONE), 1)
    return np.asarray(totals[group + 1], dtype=float)


def best_in_each(group: IntArray, *merits: FloatArray | IntArray | BoolArray) -> IntArray:
    """The index of each group's best member, by the first merit, then by the next.

    >>> best_in_each(np.array([1, 0, 1]), np.array([2.0, 5.0, 3.0])).tolist()
    [1, 2]
    """
    order = np.lexsort((*merits[::-1], group))
    ranked = group[order]
    return np.asarray(order[np.diff(ranked, append=ranked[-1:] + 1) != 0])


def reach_m(streets: GeoDataFrame, mode: str) -> FloatArray:
    """The length of each street's whole network, up to the length that makes it no fragment."""
    network = networks(streets, streets[mode].to_numpy())
    return np.minimum(group_totals(network, streets["length_m"].to_numpy()), FRAGMENT_M)


def part_lengths_m(streets: GeoDataFrame, part: IntArray) -> FloatArray:
    """For each street, how much its part counts towards being the main network."""
    weight = np.where(streets["walk"], 1.0, NO_DOORS_WEIGHT)
    return group_totals(part, weight * streets["length_m"].to_numpy())


def longest_parts(streets: GeoDataFrame, part: IntArray, rank: FloatArray, count: int) -> IntArray:
    """For each hex, the longest of its parts among those of highest rank, else NONE."""
    hexes = np.where(part != NONE, streets["hex"], OFF_BOARD)
    best = best_in_each(hexes, rank, part_lengths_m(streets, part))
    longest = np.full(count + 1, NONE)
    longest[hexes[best]] = part[best]
    return longest[:count]


def find_exits(streets: GeoDataFrame, grid: HexGrid) -> BoolArray:
    """Hexes from whose main network a vehicle can leave the board.

    The road must run on past the margin. Where the street data was clipped short of that, a main
    road that stops dead at the rim is taken to carry on.
    """
    ends, hexes = streets[["u", "v"]].to_numpy(), streets["hex"].to_numpy()
    drive, outside = streets["drive"].to_numpy(), hexes == OFF_BOARD
    clipped = dead_ends(streets).any(axis=1) & (streets["road_class"].to_numpy() >= 2)
    network = networks(streets, drive & outside)
    onward = group_totals(network, (streets["leaves"].to_numpy() | clipped) * 1.0) > 0
    on_rim = grid.neighbours[hexes, 0] == OFF_BOARD
    leaving = np.isin(ends, ends[onward]).any(axis=1) | (clipped & on_rim)
    return grid.total(hexes[leaving & streets["main_drive"].to_numpy()]) > 0


def roads_out(streets: GeoDataFrame, outline: Any, terrain: Terrain) -> BoolArray:
    """Roads that run on past the margin, or main roads that stop dead at the district's edge.

    The street data was clipped there, unless the road ends at the shore.
    """
    drive = streets["drive"].to_numpy()
    main = drive & (streets["road_class"].to_numpy() >= 2)
    row, end = np.nonzero(dead_ends(streets) & main[:, None])
    tips = shapely.get_point(streets.geometry.to_numpy()[row], -end)
    clipped = ~shapely.contains(outline.buffer(-EDGE_M / METRES_PER_DEGREE), tips)
    rows, columns = terrain.to_grid(*shapely.get_coordinates(tips).T)
    around = np.mgrid[-1:2, -1:2].reshape(2, -1, 1) * EDGE_M / terrain.cell_m
    shore = values_at(terrain.open_water, rows + around[0], columns + around[1], False)
    leaves = drive & streets["leaves"].to_numpy()
    leaves[row[clipped & ~shore.any(axis=0)]] = True
    return np.asarray(leaves)


@kernel
def open_components(nodes: int, u: IntArray, v: IntArray, is_open: BoolArray) -> IntArray:
    """Number each node's component from 0, in the order of their lowest nodes.

    Like `components`, but fast enough for a graph whose edges open and close at every turn.

    >>> open_components(4, np.array([0, 1, 3]), np.array([1, 2, 2]), np.array([True, False, True]))
    array([0, 0, 1, 1])
    """
    parent = np.arange(nodes)
    for edge in range(len(is_open)):
        if not is_open[edge]:
            continue
        a, b = u[edge], v[edge]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        parent[max(a, b)] = min(a, b)
    component, count = np.empty(nodes, np.int64), 0
    for node in range(nodes):
        if parent[node] == node:
            component[node] = count
            count += 1
        else:
            component[node] = component[parent[node]]
    return component
