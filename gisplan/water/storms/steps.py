"""How long a storm may last, and the steps in which its rain is kept."""

import math

import numpy as np

from gisplan.arrays import FloatArray, unroll
from gisplan.errors import InputError

LONGEST_DAYS = 62  # two months of a calendar
LONGEST_MIN = LONGEST_DAYS * 24 * 60
USUAL_STEP_MIN = 10
SHORTEST_STEP_MIN, LONGEST_STEP_MIN = 5, 60
USUAL_STEPS = 288


def check_duration(minutes: float, what: str) -> None:
    if minutes > LONGEST_MIN:
        raise InputError(
            f"{what} lasts {minutes / 1440:,.1f} days, and the limit is {LONGEST_DAYS}. Keep only "
            "the days that matter, as with ::from=2024-05-01::to=2024-05-20 after a file's name."
        )


def rain_steps_min(edges_min: FloatArray) -> FloatArray:
    """A record's own times, with very short steps joined and long ones cut, as soil fills in them.

    >>> rain_steps_min(np.array([0, 25, 30.0])).round(1).tolist()
    [0.0, 8.3, 16.7, 25.0, 30.0]
    >>> rain_steps_min(np.arange(13.0)).tolist()
    [0.0, 5.0, 10.0, 12.0]
    """
    end_min, lengths_min = edges_min[-1], np.diff(edges_min)
    if lengths_min.min() < SHORTEST_STEP_MIN - 1e-6:
        return np.append(np.arange(0, end_min - 1e-6, SHORTEST_STEP_MIN), end_min)
    longest_min = min(
        USUAL_STEP_MIN * math.ceil(end_min / USUAL_STEP_MIN / USUAL_STEPS), LONGEST_STEP_MIN
    )
    parts = np.ceil(lengths_min / longest_min - 1e-6).astype(np.int64)
    step, part = unroll(parts)
    return np.append(edges_min[step] + lengths_min[step] * part / parts[step], end_min)
