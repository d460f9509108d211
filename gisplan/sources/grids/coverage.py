"""The exact area that each shape shares with each pixel, however large or small the pixels."""

from dataclasses import dataclass

import numpy as np
import shapely
from geopandas import GeoSeries
from scipy.sparse import csr_array

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.sources.grids.frame import Window
from gisplan.sources.grids.grid import Grid

PAIRS_AT_ONCE = 250_000
SLIVER = 1e-4  # of a shape: what rounding alone puts in a neighbouring pixel


@dataclass(frozen=True, eq=False)
class Coverage:
    """How some shapes overlap the pixels of a window.

    `shares` is (shapes, pixels of the window): the part of each shape that a pixel covers.
    """

    window: Window
    shares: csr_array

    def mean(self, values: FloatArray) -> tuple[FloatArray, BoolArray]:
        """Each shape's mean over its pixels with data, NaN if they cover under half of it; and
        the shapes whose mean rests on only a part of them."""
        known = np.isfinite(values).ravel()
        covered = self.shares @ known.astype(float)
        total = self.shares @ np.where(known, values.ravel(), 0)
        enough = covered >= 0.5
        return np.where(enough, total / np.maximum(covered, 0.5), np.nan), enough & (covered < 0.99)


def closed_rings(shapes: GeoSeries) -> tuple[FloatArray, FloatArray]:
    """The x and y of closed rings, as (shapes, vertices); shorter rings repeat their last."""
    points, owner = shapely.get_coordinates(shapes.exterior, return_index=True)
    counts = np.bincount(owner)
    along = np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    rings = points[(np.cumsum(counts) - counts)[:, None] + along]
    return rings[..., 0], rings[..., 1]


def pixels_under(grid: Grid, rows: FloatArray, columns: FloatArray) -> int:
    """How many pixels `cover` would weigh."""
    _, _, heights, widths = _boxes(grid, rows, columns)
    return int((heights * widths).sum())


def cover(grid: Grid, rows: FloatArray, columns: FloatArray) -> Coverage | None:
    """The coverage of rings given in pixel coordinates, or None if they all miss the grid."""
    tops, lefts, heights, widths = _boxes(grid, rows, columns)
    counts = heights * widths
    if not counts.any():
        return None
    owner, in_box = unroll(counts)
    down, across = np.divmod(in_box, widths[owner])
    row, column, shares = tops[owner] + down, lefts[owner] + across, np.empty(len(owner))
    for first in range(0, len(owner), PAIRS_AT_ONCE):
        part = slice(first, first + PAIRS_AT_ONCE)
        x, y = columns[owner[part]] - column[part, None], rows[owner[part]] - row[part, None]
        whole = np.abs(np.sum(np.diff(x) * (y[:, 1:] + y[:, :-1]), axis=1)) / 2
        shares[part] = area_in_pixel(x, y) / np.maximum(whole, 1e-30)
    shares[shares < SLIVER / counts[owner]] = 0
    column %= grid.shape[1]
    top, left, bottom, right = row.min(), column.min(), row.max() + 1, column.max() + 1
    pixel = (row - top) * (right - left) + column - left
    matrix = csr_array((shares, (owner, pixel)), shape=(len(rows), (bottom - top) * (right - left)))
    return Coverage((slice(int(top), int(bottom)), slice(int(left), int(right))), matrix)


def area_in_pixel(x: FloatArray, y: FloatArray) -> FloatArray:
    """The area of each closed ring inside the unit square, by Green's theorem: the integral of
    y dx round the ring, with both held between 0 and 1.

    >>> area_in_pixel(np.array([[-1.0, 1, -1, -1]]), np.array([[-1.0, 1, 1, -1]])).tolist()
    [0.5]
    """
    run, held_x = np.diff(x), np.clip(x, 0, 1)
    slope = np.diff(y) / np.where(np.abs(run) < 1e-12, 1, run)
    enters, leaves = (
        y[:, :-1] + slope * (at - x[:, :-1]) for at in (held_x[:, :-1], held_x[:, 1:])
    )
    level = np.abs(leaves - enters) < 1e-9

    def integral(height: FloatArray) -> FloatArray:
        return np.clip(height, 0, 1) ** 2 / 2 + np.maximum(height - 1, 0)

    sloping = (integral(leaves) - integral(enters)) / np.where(level, 1, leaves - enters)
    mean_y = np.where(level, np.clip(enters, 0, 1), sloping)
    return np.asarray(np.abs(np.sum(np.diff(held_x) * mean_y, axis=1)))


def _boxes(
    grid: Grid, rows: FloatArray, columns: FloatArray
) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """The top, left, height and width of the pixels around each ring, cut to the grid."""
    height, width = grid.shape
    placed = np.isfinite(rows + columns).all(axis=1, keepdims=True)
    rows = np.clip(np.where(placed, rows, 0), 0, height)
    columns = np.clip(np.where(placed, columns, 0), -width * grid.wraps, width * (1 + grid.wraps))
    tops, lefts = (np.floor(edge.min(axis=1)).astype(int) for edge in (rows, columns))
    bottoms, rights = (np.ceil(edge.max(axis=1)).astype(int) for edge in (rows, columns))
    return tops, lefts, bottoms - tops, rights - lefts
