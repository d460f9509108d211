"""The time step of a series, and the holes in it."""

import re
from collections.abc import Sequence

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.sources.grids.frame import Frame

JITTER = 1.5  # an interval up to this many steps long is one step with a late clock
CLOCK = re.compile(r"(?<!\d)([01]\d|2[0-4])[-_.h]?([0-5]\d)(?:[-_.]?00)?(?!\d)")


def usual_step_min(stamps_min: FloatArray) -> float:
    """The commonest interval between rising times; of two as common, the shorter.

    >>> usual_step_min(np.array([0, 10, 30.0]))
    10.0
    """
    intervals = np.sort(np.diff(stamps_min))
    alike = np.searchsorted(intervals, intervals * 1.1) - np.arange(len(intervals))
    first = int(np.argmax(alike))
    return float(np.median(intervals[first : first + alike[first]]))


def holes(stamps_min: FloatArray, step_min: float) -> BoolArray:
    """The intervals in which steps are missing. Three long ones alike are a change of step.

    >>> holes(np.array([0, 1, 3, 4, 7, 10, 13.0]), 1).tolist()
    [False, True, False, False, False, False]
    """
    intervals = np.diff(stamps_min)
    run = np.cumsum(np.abs(np.diff(intervals, prepend=intervals[:1])) > 0.1 * intervals)
    return np.asarray((intervals > JITTER * step_min) & (np.bincount(run)[run] < 3))


def positions(frames: Sequence[Frame], step_min: float) -> FloatArray:
    """Each untimed frame's place from 1, leaving room for a file missing from a set whose names
    hold times of day, minutes elapsed or a count."""
    stems = [frame.source.path.stem for frame in frames]
    clocks = [[int(h) * 60 + int(m) for h, m in CLOCK.findall(stem)] for stem in stems]
    numbers = [[int(digits) for digits in re.findall(r"\d{1,9}", stem)] for stem in stems]
    for rows, unit in ((clocks, step_min), (numbers, step_min), (numbers, 1)):
        for column in reversed(list(zip(*rows, strict=False))):
            places = (np.array(column) - column[0]) / unit + 1
            whole = len(places) > 1 and np.diff(places).min() == 1 and not (places % 1).any()
            if whole and (rows is clocks or places[-1] <= 2 * len(places)):
                return np.asarray(places)
    return np.arange(1.0, len(frames) + 1)
