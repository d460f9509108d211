"""How well a flood's peak depths agree with what was seen, beside the plainest rule.

That rule is "everything below this height floods". It is given the height that suits it best,
chosen with the answer in hand, so a model that beats it has added something.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gisplan.arrays import BoolArray, FloatArray, IntArray

# A cell's number in a map of agreement. 0 is a cell that is not scored.
OUTCOMES = ("unscored", "dry", "hit", "miss", "false_alarm")
BESIDE_CELLS = 2


@dataclass(frozen=True)
class Scores:
    """How well two outlines agree. A score is None if there is nothing to divide by."""

    hit_rate: float | None  # of what flooded, the share that the model floods
    false_alarm_ratio: float | None  # of what the model floods, the share that stayed dry
    csi: float | None  # hits, over hits, misses and false alarms together


def agreement(wet: BoolArray, seen_wet: BoolArray, scored: BoolArray) -> IntArray:
    """Each cell's place in OUTCOMES."""
    return np.select([~scored, wet & seen_wet, seen_wet, wet], [0, 2, 3, 4], 1).astype(np.uint8)


def scores(outcomes: IntArray) -> Scores:
    """The usual ratios of a contingency table.

    >>> scores(np.array([2, 2, 2, 3, 4, 4, 1, 0]))
    Scores(hit_rate=0.75, false_alarm_ratio=0.4, csi=0.5)
    """
    hits, misses, alarms = np.bincount(outcomes.ravel(), minlength=len(OUTCOMES))[2:].tolist()
    ratios = (hits, hits + misses), (alarms, hits + alarms), (hits, hits + misses + alarms)
    return Scores(*(round(part / whole, 4) if whole else None for part, whole in ratios))


def best_height_m(ground_m: FloatArray, seen_wet: BoolArray) -> float:
    """The height up to which flooding all ground gives the best CSI.

    >>> best_height_m(np.array([1.0, 2, 3, 4, 5]), np.array([1, 0, 1, 1, 0], bool))
    4.0
    """
    heights_m, step = np.unique(ground_m, return_inverse=True)
    hits, flooded = np.bincount(step, seen_wet).cumsum(), np.bincount(step).cumsum()
    return float(heights_m[np.argmax(hits / (flooded + seen_wet.sum() - hits))])


def at_marks(
    marks: pd.DataFrame, cells: IntArray, depth_m: FloatArray, ground_m: FloatArray
) -> pd.DataFrame:
    """`observed_m`, `modelled_m`, `error_m`, `dry` and `ground_m` at marks in those cells.

    Where the model is dry its level is the ground's. But a mark is often on a wall: if its cell is
    dry and higher than the mark, the nearest wet cell beside it is read.
    """
    cells, levels = cells.copy(), "level_m" in marks
    observed_m = marks["level_m" if levels else "depth_m"].to_numpy()
    steps = np.mgrid[-BESIDE_CELLS : BESIDE_CELLS + 1, -BESIDE_CELLS : BESIDE_CELLS + 1]
    steps = steps.reshape(2, -1)[:, np.argsort(np.hypot(*steps).ravel(), kind="stable")]
    for mark in np.flatnonzero(levels & (ground_m[*cells] > observed_m)):
        beside = (cells[:, [mark]] + steps).T.clip(0, np.subtract(depth_m.shape, 1)).T
        low = (depth_m[*beside] > 0) & (ground_m[*beside] < observed_m[mark])
        cells[:, mark] = beside[:, np.argmax(low)]
    modelled_m = depth_m[*cells] + (ground_m[*cells] if levels else 0)
    figures = {"observed_m": observed_m, "modelled_m": modelled_m, "ground_m": ground_m[*cells]}
    table = pd.DataFrame(figures | {"error_m": modelled_m - observed_m}, marks.index, dtype=float)
    return table.assign(dry=depth_m[*cells] < 0.01)


def level_rule(seen_m: FloatArray, ground_m: FloatArray) -> tuple[float, float]:
    """The one water level that fits surveyed levels best, and its root mean square error.

    >>> level_rule(np.array([5.0, 7.0]), np.array([4.0, 4.0]))
    (6.0, 1.0)
    """
    heights_m = np.r_[seen_m.mean(), np.linspace(seen_m.min(), seen_m.max(), 501)]
    errors_m = [rmse_m(np.maximum(height_m, ground_m) - seen_m) for height_m in heights_m]
    return round(float(heights_m[np.argmin(errors_m)]), 3), min(errors_m)


def rmse_m(errors_m: FloatArray) -> float:
    return round(float(np.sqrt(np.mean(np.square(errors_m)))), 4)
