"""Move a storm to a district: "what if that had hit us?" """

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.sources.geometry.crs import EARTH, LON_LAT, Pair
from gisplan.sources.grids.frame import WHOLE, Frame
from gisplan.sources.grids.grid import Grid
from gisplan.sources.limits import MAX_FRAME_PIXELS
from gisplan.sources.rain.timeline import Timeline, increase_mm

ANCHORS_TRIED = 400


@dataclass(frozen=True, eq=False)
class Heaviest:
    """The pixel with the most rain in a whole record, and the heaviest step anywhere in it."""

    row: int
    column: int
    total_mm: float
    step_mm: float
    rate_mm_h: float
    measured: BoolArray  # pixels with data at some time

    def note(self, grid: Grid) -> Message:
        """Where the storm came from, and how heavy it was."""
        lon, lat = grid.centre(self.row, self.column)
        figures = {"mm": self.total_mm, "step_mm": self.step_mm, "rate": self.rate_mm_h}
        return message("rain.transposed", lon=lon, lat=lat, **figures)


def find_heaviest(frames: Sequence[Frame], line: Timeline) -> Heaviest:
    """Read every frame whole, one at a time."""
    source, shape = frames[0].source, frames[0].grid.shape
    if shape[0] * shape[1] > MAX_FRAME_PIXELS:
        raise InputError(
            f"{source} has {shape[0] * shape[1]:,} pixels, and --transpose searches at most "
            f"{MAX_FRAME_PIXELS:,}. Cut out the part that holds the storm."
        )
    total, measured = np.zeros(shape, np.float32), np.zeros(shape, bool)
    step_mm = rate_mm_h = 0.0
    before: FloatArray = total
    for step, row in enumerate(line.rows):
        report("Finding the heaviest rain", step / len(line.rows))
        amount = line.amount_mm(step, frames[row].read(WHOLE))
        measured |= np.isfinite(amount)
        mm = increase_mm(before, amount) if line.carried[step] else amount
        before = np.where(np.isnan(amount), before, amount) if line.carried.any() else before
        if step or not line.carried[0]:
            np.add(total, mm, out=total, where=np.isfinite(mm))
            most_mm = float(np.fmax.reduce(mm, axis=None, initial=0))
            hours = (line.ends_min[step] - line.starts_min[step]) / 60
            step_mm, rate_mm_h = max(step_mm, most_mm), max(rate_mm_h, float(most_mm / hours))
        del amount, mm  # a continent's frame is 100 MB
    row, column = _middlemost(measured & (total == total.max())) if total.any() else (0, 0)
    return Heaviest(row, column, float(total.max()), step_mm, rate_mm_h, measured)


def moved(
    lon: FloatArray, lat: FloatArray, anchor: Sequence[float], target: Sequence[float]
) -> Pair:
    """Points at the same distance and bearing from `target` as they were from `anchor`."""
    each = np.ones(lon.shape)
    bearing, _, metres = EARTH.inv(anchor[0] * each, anchor[1] * each, lon, lat)
    east, north, _ = EARTH.fwd(target[0] * each, target[1] * each, bearing, metres)
    return east, north


def by_centrality(places_m: FloatArray) -> list[int]:
    """The places, from the middle of them all outwards."""
    distances = np.linalg.norm(places_m - places_m.mean(axis=0), axis=1)
    return [int(place) for place in np.argsort(distances, kind="stable")]


def choose_anchor(grid: Grid, heaviest: Heaviest, centres: Pair, order: list[int]) -> int:
    """The place to put the heaviest pixel on: the first in `order` that leaves fewest places
    outside the data, which matters for a storm at the edge of its file."""
    target = grid.centre(heaviest.row, heaviest.column)
    middle = centres[0][order[0]], centres[1][order[0]]
    pixels = np.stack(grid.locate(*moved(*centres, middle, target), LON_LAT), axis=1)
    pixels = np.nan_to_num(pixels, nan=-1e9, posinf=-1e9, neginf=-1e9)

    def covered(anchor: int) -> int:
        at = np.floor(pixels - pixels[anchor] + pixels[order[0]]).astype(int)
        rows, columns = at[((at >= 0) & (at < grid.shape)).all(axis=1)].T
        return int(heaviest.measured[rows, columns].sum())

    return max(order[:: math.ceil(len(order) / ANCHORS_TRIED)], key=covered)


def _middlemost(pixels: BoolArray) -> tuple[int, int]:
    found = np.argwhere(pixels)
    row, column = found[np.argmin(np.abs(found - found.mean(axis=0)).sum(axis=1))]
    return int(row), int(column)
