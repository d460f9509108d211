"""Which pieces of street in two touching hexes are joined, inside the pair and its two flanks."""

from itertools import combinations

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from gisplan.arrays import IntArray
from gisplan.district.hexgrid import HexGrid
from gisplan.district.model import OFF_BOARD
from gisplan.district.networks import NONE, components

PAIR = ["hex_a", "hex_b"]


def find_crossings(streets: GeoDataFrame, grid: HexGrid) -> pd.DataFrame:
    """Each two segments that meet on a shared edge: link, hex_a, hex_b, street_a, street_b."""
    inside = streets.loc[streets["hex"] != OFF_BOARD, ["u", "v", "hex"]].reset_index(names="street")
    ends = inside.melt(["street", "hex"], value_name="node").drop(columns="variable")
    ends = ends[ends.groupby("node")["hex"].transform("nunique") > 1]
    meetings = ends.merge(ends, on="node", suffixes=("_a", "_b"))
    edges = pd.DataFrame(grid.pairs, columns=PAIR).reset_index(names="link")
    return edges.merge(meetings, on=PAIR)


def passages(crossings: pd.DataFrame, piece: IntArray, grid: HexGrid) -> pd.DataFrame:
    """Each `crossing` with every piece `a` of `hex_a` and `b` of `hex_b` that it is joined to.

    Every link gets its own copy of the pieces in its four hexes, so that one search for connected
    components settles all of them.
    """
    steps = crossings[["link", *PAIR]].assign(
        a=piece[crossings["street_a"]], b=piece[crossings["street_b"]]
    )
    steps = steps[(steps["a"] != NONE) & (steps["b"] != NONE)]
    local = _edges_around(grid).merge(steps[[*PAIR, "a", "b"]].drop_duplicates(), on=PAIR)
    stride = piece.max(initial=0) + 1
    joins = local[["link"]].to_numpy() * stride + local[["a", "b"]].to_numpy()
    copies, first, ends = np.unique(joins, return_index=True, return_inverse=True)
    group = components(*ends.reshape(-1, 2).T, len(copies))
    members = pd.DataFrame({"group": group, "hex": local[PAIR].to_numpy().ravel()[first]})
    found = steps[PAIR].assign(
        crossing=steps.index,
        group=group[np.searchsorted(copies, steps["link"] * stride + steps["a"])],
    )
    for side in "ab":
        named = members.rename(columns={"hex": f"hex_{side}"}).assign(**{side: copies % stride})
        found = found.merge(named, on=["group", f"hex_{side}"])
    return found


def _edges_around(grid: HexGrid) -> pd.DataFrame:
    """For each link, the pairs of hexes among its own two and their flanks."""
    around = np.hstack([grid.pairs, grid.flanks])
    pairs = np.sort(around[:, list(combinations(range(4), 2))], axis=2)
    edges = pd.DataFrame(pairs.reshape(-1, 2), columns=PAIR)
    return edges.assign(link=np.repeat(np.arange(len(around)), pairs.shape[1]))
