"""How much of each row of a source falls in each hex, as sparse hexes-by-rows weights."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import h3
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_array

Weights: TypeAlias = Any  # a SciPy sparse array


def outlines(hexes: Sequence[str]) -> np.ndarray:
    """The hexes as polygons in degrees."""
    rings = [h3.cell_to_boundary(cell) for cell in hexes]
    owner = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
    points = np.concatenate(rings)[:, ::-1]
    return np.asarray(shapely.polygons(shapely.linearrings(points, indices=owner)))


def at_most(cell: str, resolution: int) -> str:
    """The cell, or its parent if it is finer than that resolution."""
    return h3.cell_to_parent(cell, resolution) if h3.get_resolution(cell) > resolution else cell


def of_cells(cells: Sequence[str], hexes: Sequence[str]) -> Weights:
    """A finer cell goes to its parent, and a coarser one is split evenly among its children."""
    resolution = h3.get_resolution(hexes[0])
    rows = pd.DataFrame({"cell": [at_most(cell, resolution) for cell in cells]}).reset_index()
    levels = sorted(set(map(h3.get_resolution, rows.cell)))
    family = pd.DataFrame(
        [(n, h3.cell_to_parent(cell, level)) for level in levels for n, cell in enumerate(hexes)],
        columns=["hex", "cell"],
    )
    pairs = family.merge(rows, on="cell")
    share = [1 / h3.cell_to_children_size(cell, resolution) for cell in pairs.cell]
    return csr_array((share, (pairs["hex"], pairs["index"])), (len(hexes), len(cells)), float)


def of_shapes(shapes: np.ndarray, hexes: np.ndarray) -> Weights:
    """Polygons are shared by area. Anything else goes to the hex of one point on it."""
    size = np.nan_to_num(shapely.area(shapes))
    shapes = np.where(size > 0, shapes, shapely.point_on_surface(shapes))
    row, cell = shapely.STRtree(hexes).query(shapes, "intersects")
    shapely.prepare(hexes)
    split = size[row] > 0
    # A point on an edge touches two hexes.
    share = 1 / np.bincount(row, minlength=len(shapes))[row]
    split[split] = ~shapely.contains_properly(hexes[cell[split]], shapes[row[split]])
    overlap = shapely.intersection(shapes[row[split]], hexes[cell[split]])
    share[split] = shapely.area(overlap) / size[row[split]]
    return csr_array((share, (cell, row)), (len(hexes), len(shapes)))


def leading(weights: Weights, texts: list[str]) -> np.ndarray:
    """For each hex, the text of the rows with most weight in it, or "" if there is none."""
    pairs = weights.tocoo()
    votes = pd.DataFrame({"hex": pairs.row, "text": np.array(texts)[pairs.col], "n": pairs.data})
    tally = votes[votes.text != ""].groupby(["hex", "text"], as_index=False).n.sum()
    best = tally.sort_values("n", kind="stable").groupby("hex").text.last()
    return np.asarray(best.reindex(range(weights.shape[0]), fill_value=""), dtype=object)
