"""Depths from SFINCS, which with sub-grid tables writes only water levels and the bed."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.sources.grids.frame import Frame, Window

BED = "zb"
SERIES, MAXIMA = ("h", "zs"), ("hmax", "zsmax")  # each a depth, then a level


def depth_frames(held: Collection[str], frames_of: Callable[[str], list[Frame]]) -> list[Frame]:
    """The series with the run's maximum as its peak, or whichever of the two is `held`."""
    bed = frames_of(BED)[0]

    def read(frame: Frame, window: Window) -> FloatArray:
        bed_m, water_m = bed.read(window), frame.read(window)
        depth_m = water_m - bed_m if frame.names[0].startswith("zs") else water_m
        return np.where(np.isnan(bed_m), np.nan, np.fmax(depth_m, 0))

    def depths(names: tuple[str, str]) -> list[Frame]:
        name = next((name for name in names if name in held), "")
        said = f"depth as {name} - {BED}" if name == names[1] else name
        return [
            replace(frame, read=partial(read, frame), names=(said,), zero_when_dry=True)
            for frame in (frames_of(name) if name else [])
        ]

    series, maxima = depths(SERIES), depths(MAXIMA)

    def peak(window: Window) -> FloatArray:
        return reduce(np.fmax, (frame.read(window) for frame in maxima))

    if not maxima:
        return series
    if len(series) < 2:
        return [replace(maxima[0], read=peak, end_min=None, start_min=None)]
    return [replace(frame, peak=peak) for frame in series]
