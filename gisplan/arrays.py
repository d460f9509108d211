"""The array types used in signatures, and the few operations on arrays that NumPy lacks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]


def first_true(flags: ArrayLike) -> int | None:
    """The position of the first true value, if there is one.

    >>> first_true([False, True, True]), first_true([False])
    (1, None)
    """
    found = np.flatnonzero(flags)
    return int(found[0]) if len(found) else None


def unroll(counts: IntArray) -> tuple[IntArray, IntArray]:
    """For runs of those lengths laid end to end: each item's run, and its place in that run.

    >>> [part.tolist() for part in unroll(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def round_together(amounts: FloatArray) -> IntArray:
    """Whole numbers with the same total, by largest remainder.

    >>> round_together(np.array([0.4, 0.45, 2.15]))
    array([0, 1, 2])
    """
    whole: IntArray = np.floor(amounts + 1e-9).astype(np.int64)
    short = round(float(amounts.sum())) - int(whole.sum())
    whole[np.argsort(np.round(whole - amounts, 9), kind="stable")[: max(short, 0)]] += 1
    return whole


def whole_shares(total: float, weights: FloatArray | IntArray) -> IntArray:
    """Whole numbers in proportion to the weights that add up to the total, by largest remainder.

    >>> whole_shares(10, np.array([1, 1, 1, 0])).tolist()
    [4, 3, 3, 0]
    """
    if not weights.sum():
        return np.zeros(len(weights), np.int64)
    return round_together(np.asarray(round(total) * weights / weights.sum(), float))


def values_at(grid: Any, rows: FloatArray, columns: FloatArray, beyond: Any) -> Any:
    """A grid's values at fractional rows and columns, and `beyond` off its edge.

    >>> values_at(np.eye(2), np.array([1.9, 2.0]), np.array([1.2, 0.5]), np.nan).tolist()
    [1.0, nan]
    """
    inside = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    row, column = (np.where(inside, place, 0).astype(np.int64) for place in (rows, columns))
    return np.where(inside, grid[row, column], beyond)
