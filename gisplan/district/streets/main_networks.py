"""Each hex's main network: the part of street that stands for the hex on the board.

It is the longest part, with one exception. On a hillside of parallel roads, or a bridge with two
carriageways, neighbours may each pick a different road, and the board would then fall into islands
that the streets do join. There, a chain of hexes takes the part that leads through.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD
from gisplan.district.streets.networks import (
    MODES,
    NONE,
    best_in_each,
    components,
    longest_parts,
    networks,
    part_lengths_m,
    parts,
    reach_m,
)
from gisplan.district.streets.passages import find_crossings, find_passages

# Each trial looks at the whole board, so these bound the work; the largest islands come first.
ROUNDS, ISLANDS_PER_ROUND, TRIALS_PER_ISLAND = 5, 40, 5


@dataclass(frozen=True, eq=False)
class _Choices:
    """The parts that could be main, and which of them would link."""

    hex: IntArray  # of each part
    network: IntArray  # of each part, across the board
    length_m: FloatArray  # of each part
    joined: IntArray  # (pairs, 2) parts

    def islands(self, main: IntArray) -> tuple[IntArray, IntArray]:
        """Each hex's island under that choice of parts, and each island's number of hexes."""
        hexes = self.hex[self.joined]
        linked = hexes[(main[hexes] == self.joined).all(axis=1)]
        island = components(linked[:, 0], linked[:, 1], len(main))
        return island, np.bincount(island)

    def cohesion(self, main: IntArray) -> int:
        return int((self.islands(main)[1] ** 2).sum())


def mark_main_networks(streets: GeoDataFrame, grid: HexGrid) -> GeoDataFrame:
    """Add `main_walk`, `main_drive`, and `main` for either."""
    crossings, marks = find_crossings(streets, grid), {}
    for mode in MODES:
        part = parts(streets, streets[mode].to_numpy())
        main = longest_parts(streets, part, reach_m(streets, mode), len(grid))
        joined = np.unique(find_passages(crossings, part, grid).parts, axis=0)
        if len(joined):
            main = _join_islands(main, _choices(streets, part, main, joined))
        marks[f"main_{mode}"] = (part != NONE) & (part == main[streets["hex"]])
    return streets.assign(main=marks["main_walk"] | marks["main_drive"], **marks)


def _choices(streets: GeoDataFrame, part: IntArray, main: IntArray, joined: IntArray) -> _Choices:
    """The parts that could be a hex's main network: those joined to its longest on the board."""
    numbers, first = np.unique(part, return_index=True)
    first = first[numbers != NONE]
    hexes = streets["hex"].to_numpy()
    network = networks(streets, (part != NONE) & (hexes != OFF_BOARD))[first]
    fit = network == network[main[hexes[first]]]
    length_m = part_lengths_m(streets, part)[first]
    return _Choices(hexes[first], network, length_m, joined[fit[joined].all(axis=1)])


def _join_islands(main: IntArray, choices: _Choices) -> IntArray:
    cohesion = choices.cohesion(main)
    for _ in range(ROUNDS):
        before = cohesion
        for chains in _chains_to_islands(main, choices):
            for chain in chains:
                trial = main.copy()
                trial[choices.hex[chain]] = chain
                if (gained := choices.cohesion(trial)) > cohesion:
                    main, cohesion = trial, gained
                    break
        if cohesion == before:
            break
    return main


def _chains_to_islands(main: IntArray, choices: _Choices) -> Iterator[list[list[int]]]:
    """For each lesser island, the cheapest chains of parts to it from its network's largest."""
    island, size = choices.islands(main)
    home = island[choices.hex]
    mains = main[main != NONE]
    largest = home[mains[best_in_each(choices.network[mains], size[home[mains]])]]
    is_main = main[choices.hex] == np.arange(len(home))
    # Keeping a main part is nearly free. Changing one costs more, the shorter its stand-in.
    share_of_main = (choices.length_m / choices.length_m[main[choices.hex]]).clip(max=1)
    price = np.where(is_main, 1e-3, 1.5 - share_of_main)
    start, end = np.concatenate([choices.joined, choices.joined[:, ::-1]]).T
    graph = coo_array((price[end], (start, end)), shape=(len(home), len(home)))
    mainland = np.isin(home, largest)
    roots = np.flatnonzero(mainland & is_main)
    cost, parents, _ = dijkstra(graph, indices=roots, return_predecessors=True, min_only=True)
    shores = np.flatnonzero(np.isfinite(cost) & ~mainland & (home[parents.clip(0)] != home))
    shores = shores[np.lexsort((cost[shores], home[shores], -size[home[shores]]))]
    for lesser in pd.unique(home[shores])[:ISLANDS_PER_ROUND]:
        ends = shores[home[shores] == lesser][:TRIALS_PER_ISLAND]
        yield [list(_back_to_root(part, parents)) for part in ends]


def _back_to_root(part: int, parents: IntArray) -> Iterator[int]:
    while part >= 0:
        yield part
        part = int(parents[part])
