"""Move a storm to a district: "what if that had hit us?" """

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.sources.files.limits import MAX_FRAME_PIXELS
from gisplan.sources.geometry.crs import EARTH, LON_LAT, Pair
from gisplan.sources.grids.frame import WHOLE, Frame
from gisplan.sources.grids.grid import Grid
from gisplan.sources.rain.timeline import Periods
from gisplan.sources.rain.totals import increase_mm

ANCHORS_TRIED = 400
PIXELS_TRIED = 50_000
SPIKE = 2  # times the median of the nine pixels around it
LEAST_STORM_MM = 5


@dataclass(frozen=True, eq=False)
class Heaviest:
    """The storm's wettest pixel in a whole record, and the heaviest step anywhere in it."""

    row: int
    column: int
    total_mm: float
    step_mm: float
    rate_mm_h: float
    measured: BoolArray  # pixels with data at some time
    faulty: BoolArray  # pixels that are wetter still, and stand alone

    def note(self, grid: Grid) -> Message:
        """Where the storm came from, and how heavy it was."""
        lon, lat = grid.centre(self.row, self.column)
        figures = {"mm": self.total_mm, "step_mm": self.step_mm, "rate": self.rate_mm_h}
        return message("rain.transposed", lon=lon, lat=lat, **figures)


def find_heaviest(frames: Sequence[Frame], line: Periods, fine: bool) -> Heaviest:
    """Read every frame whole, one at a time. In a `fine` grid a storm spans several pixels."""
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
    most_mm = _storm_mm(total, measured) if fine else float(total.max())
    row, column = _middlemost(measured & (total == most_mm)) if most_mm else (0, 0)
    return Heaviest(row, column, most_mm, step_mm, rate_mm_h, measured, total > most_mm)


def _storm_mm(total: FloatArray, measured: BoolArray) -> float:
    """The greatest total that its neighbours bear out. A stuck pixel, clutter or a spoke of
    interference towers over most of them. With no storm elsewhere, the greatest of all."""
    wet = np.flatnonzero(total > 0)
    wet = wet[np.argsort(total.flat[wet])[-PIXELS_TRIED:]]
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
    rows, columns = np.unravel_index(wet, total.shape)
    around = np.pad(np.where(measured, total, np.nan), 1, constant_values=np.nan)
    medians = np.nanmedian(around[rows + 1 + down, columns + 1 + across], axis=0)
    borne_mm = total.flat[wet][total.flat[wet] <= SPIKE * medians].max(initial=0)
    return float(borne_mm if borne_mm >= min(LEAST_STORM_MM, total.max() / SPIKE) else total.max())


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
