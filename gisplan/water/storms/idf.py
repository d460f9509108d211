"""How much rain falls in a given time, once in a given number of years."""

import numpy as np
from numpy.typing import ArrayLike

from gisplan.arrays import FloatArray
from gisplan.language.message import Message, message
from gisplan.rules.ruleset import Rules
from gisplan.rules.storm import DefaultCurve
from gisplan.sources.rain.idf import Idf


def idf_depth_mm(idf: Idf, rules: Rules, return_period_y: float, minutes: ArrayLike) -> FloatArray:
    """The depth on a town's own curve, or on the ruleset's if it has none.

    Between tabulated return periods, depth is linear in their logarithm, as under Gumbel's law.
    Beyond the table, it grows as the ruleset's curve does.

    >>> table = ((2, 60, 40), (8, 60, 60))
    >>> round(float(idf_depth_mm(table, Rules(), 4, 60)), 1)
    50.0
    """
    curve, durations = rules.storm.idf, np.asarray(minutes, float)
    if not idf:
        return _default_mm(curve, return_period_y, durations)
    periods = sorted({row[0] for row in idf})
    nearest_y = min(max(return_period_y, periods[0]), periods[-1])
    weights = [np.interp(np.log(nearest_y), np.log(periods), one) for one in np.eye(len(periods))]
    depth_mm = sum(
        weight * _tabulated_mm(idf, curve, years, durations)
        for weight, years in zip(weights, periods, strict=True)
    )
    return np.asarray(depth_mm * _growth(curve, return_period_y) / _growth(curve, nearest_y))


def idf_assumptions(idf: Idf, return_period_y: float, minutes: float) -> tuple[Message, ...]:
    """What a design storm rests on beyond the town's own table."""
    if not idf:
        return (message("storm.default_curve"),)
    periods, durations, _ = zip(*idf, strict=True)
    said = []
    if not min(periods) <= return_period_y <= max(periods):
        said.append(message("storm.period_beyond", years=return_period_y))
    if minutes > max(durations) or min(durations) > 30:
        said.append(message("storm.duration_beyond", low=min(durations), high=max(durations)))
    return tuple(said)


def _tabulated_mm(idf: Idf, curve: DefaultCurve, years: float, minutes: FloatArray) -> FloatArray:
    """Through the table's points on log axes, with the default curve's shape past both ends."""
    known_min, known_mm = np.array(sorted(row[1:] for row in idf if row[0] == years), float).T
    inside_min = np.clip(minutes, known_min[0], known_min[-1])
    inside_mm = np.exp(np.interp(np.log(inside_min), np.log(known_min), np.log(known_mm)))
    return np.asarray(
        inside_mm * _default_mm(curve, 1, minutes) / _default_mm(curve, 1, inside_min)
    )


def _default_mm(curve: DefaultCurve, years: float, minutes: FloatArray) -> FloatArray:
    intensity = ((60 + curve.offset_min) / (minutes + curve.offset_min)) ** curve.decay
    return np.asarray(curve.hour_mm * _growth(curve, years) * intensity * minutes / 60)


def _growth(curve: DefaultCurve, years: float) -> float:
    return max(1 + curve.growth * float(np.log10(years)), 0.1)
