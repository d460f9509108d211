"""The time step of a series, and the holes in it."""

import re
from collections.abc import Sequence

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.sources.frames.frame import Frame

JITTER = 1.5  # an interval up to this many steps long is one step with a late clock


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


def positions(frames: Sequence[Frame]) -> FloatArray:
    """Each untimed frame's place from 1, leaving room for a file missing from a numbered set."""
    digits = [re.findall(r"\d{1,9}", frame.source.path.stem) for frame in frames]
    for column in reversed(list(zip(*digits, strict=False))):
        numbers = np.array(column, float)
        if len(numbers) > 1 and np.diff(numbers).min() == 1 and np.ptp(numbers) < 2 * len(numbers):
            return np.asarray(numbers - numbers[0] + 1)
    return np.arange(1.0, len(frames) + 1)
