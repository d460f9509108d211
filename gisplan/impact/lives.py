"""Who is caught in water that is unsafe for everyone, and how many might die.

The mortality functions are those of Jonkman, Vrijling and Vrouwenvelder (2008). That for water
which is neither violent nor deep and fast-rising has an R2 of 0.09, so lives are only ever a range.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from gisplan.arrays import BoolArray, FloatArray
from gisplan.impact.count import Impact
from gisplan.impact.town import Town
from gisplan.water.depths.readings import Readings
from gisplan.water.hazard import hazard_class

UNSAFE_FOR_EVERYONE = 4  # from this hazard class on
DEADLY_M2_S, DEADLY_M_S = 7.0, 2.0
DEEP_M, FAST_RISE_M_H = 2.1, 0.5
RISE_FROM_M, RISE_TO_M = 0.02, 1.5  # the rate of rise is measured between these depths
SLOW, FAST = (7.60, 2.75), (1.46, 0.28)  # mean and deviation of the logarithm of depth


@dataclass(frozen=True, eq=False)
class Danger:
    """People in water that is unsafe for everyone, and a range of how many might die."""

    unsafe: BoolArray  # by home: in hazard class H4 or over
    lives_low: float  # if all leave in time but the few who never do, and upper floors are safe
    lives_high: float  # if nobody leaves


def mortality(depth_m: FloatArray, flow_m2_s: FloatArray, rises_fast: BoolArray) -> FloatArray:
    """The share who die of those present. `flow_m2_s` is depth times speed.

    >>> mortality(np.array([1.0, 3, 3, 3]), np.array([0, 0, 0, 8]), np.arange(4) == 2).round(4)
    array([0.0029, 0.009 , 0.0984, 1.    ])
    """
    slow, fast = (ndtr((np.log(depth_m) - mean) / deviation) for mean, deviation in (SLOW, FAST))
    share = np.where(rises_fast & (depth_m >= DEEP_M), np.maximum(slow, fast), slow)
    return np.where((flow_m2_s >= DEADLY_M2_S) & (flow_m2_s >= DEADLY_M_S * depth_m), 1.0, share)


def danger(town: Town, readings: Readings, impact: Impact) -> Danger:
    """The homes that are unsafe for everyone, and a range of lives lost.

    On a map with no times, the water rises slowly for the low end and fast for the high.
    """
    rows = np.flatnonzero(impact.flooded)
    depth_m, places = impact.peak_m[rows], readings.probes.homes[rows]
    flow_m2_s = np.zeros(len(rows))
    if readings.flows is not None:
        flow_m2_s = np.nan_to_num(readings.flows.of(places).peak_m)
    unsafe = np.zeros(len(impact.flooded), bool)
    classes = np.maximum(hazard_class(depth_m, 0 * depth_m), readings.hazard_at(places))
    unsafe[rows] = classes >= UNSAFE_FOR_EVERYONE

    fast, water = np.zeros(len(rows), bool), town.in_homes(readings.homes).of(rows)
    if readings.timed:
        hours = (water.first_min(RISE_TO_M) - water.first_min(RISE_FROM_M).clip(max=1e9)) / 60
        fast = hours * FAST_RISE_M_H <= RISE_TO_M - RISE_FROM_M
    staying = impact.must_leave(town)[rows] * town.rules.evacuation.never_least_share
    return Danger(
        unsafe,
        float(staying @ mortality(depth_m, flow_m2_s, fast)),
        float(town.people[rows] @ mortality(depth_m, flow_m2_s, fast | (not readings.timed))),
    )
