"""Turns: the window through which a game or a map sees a flood. They never change the water."""

import math

import numpy as np
from scipy import ndimage

from gisplan.arrays import FloatArray
from gisplan.rules.ruleset import Rules
from gisplan.rules.storm import MOST_TURNS, ClockRules
from gisplan.water.flood import Flood

LONGER_TURNS_MIN = 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440
AFTER_FAILURE_MIN = 120
ARRIVED_SHARE = 0.95  # of the places that a river or the sea will flood
DAY_MIN = 24 * 60
LONG_RECORD_MIN = 3 * DAY_MIN  # past this, the window is fitted to the flood within the record


def turn_ends_min(clock: ClockRules) -> FloatArray:
    """The minute at which each turn ends, from the opening at 0."""
    return np.arange(clock.turns + 1.0) * clock.turn_min


def opening_min(flood: Flood, rules: Rules, reached_min: float = math.inf) -> int:
    """When turns should open: whole days into a long record, at least a day before the flood.

    `reached_min` is when the first person is flooded or cut off, if that is known.
    """
    if flood.storm.lasts_min <= LONG_RECORD_MIN or not (wet_min := _flooded_min(flood, rules)).size:
        return 0
    first_min = min(wet_min[0], reached_min, *(each.minute for each in flood.storm.failures))
    return max(int(first_min // DAY_MIN) - 1, 0) * DAY_MIN


def with_window(rules: Rules, flood: Flood, opens_min: float = 0) -> Rules:
    """The rules with turns that suit a flood, from that minute on."""
    clock = covering(rules.clock, _worth_seeing_min(flood, rules) - opens_min)
    return rules if clock == rules.clock else rules.model_copy(update={"clock": clock})


def covering(clock: ClockRules, minutes: float) -> ClockRules:
    """The clock with turns enough for that time. Past `max_turns` they grow longer instead,
    unless the user chose their length.

    >>> clocks = (covering(ClockRules(), hours * 60) for hours in (2, 6, 120, 1440))
    >>> [(clock.turns, clock.turn_min) for clock in clocks]
    [(24, 10), (36, 10), (60, 120), (60, 1440)]
    """
    chosen = clock.turn_min != ClockRules().turn_min
    turn_min, most = clock.turn_min, MOST_TURNS if chosen else max(clock.max_turns, clock.turns)
    if turns_in(minutes, turn_min) > most:
        fitting = (each for each in LONGER_TURNS_MIN if 2 * turns_in(minutes, each) <= most)
        turn_min = next(fitting, LONGER_TURNS_MIN[-1])
    least = turns_in(clock.turns * clock.turn_min, turn_min)
    turns = max(least, turns_in(minutes, turn_min))
    return clock.model_copy(update={"turn_min": turn_min, "turns": turns})


def turns_in(minutes: float, turn_min: float) -> int:
    return math.ceil(minutes / turn_min - 1e-6)


def _worth_seeing_min(flood: Flood, rules: Rules) -> float:
    """As long as the storm's records last, or as a river or the sea takes to arrive.

    Under rain of a few days it does not depend on the water, which would give away a game's secret.
    """
    storm, clock = flood.storm, rules.clock
    failed_min = max([0, *(each.minute + AFTER_FAILURE_MIN for each in storm.failures)])
    minutes, rains = max(storm.lasts_min, failed_min), storm.rain_mm.any()
    long = minutes > (LONG_RECORD_MIN if rains else clock.max_turns * clock.turn_min)
    if long and (wet_min := _flooded_min(flood, rules)).size:  # leave out the dry end
        minutes = max(min(minutes, wet_min[-1]), failed_min)
    if rains or not flood.timed:
        return minutes
    first_min = flood.readings.levels.first_min(rules.water.blocking_m)
    first_min = first_min[np.isfinite(first_min)]
    return max(minutes, float(np.quantile(first_min, ARRIVED_SHARE))) if first_min.size else minutes


def _flooded_min(flood: Flood, rules: Rules) -> FloatArray:
    """The moments at or next to which a home is wet, or more than a ford or two."""
    if not flood.timed:
        return np.zeros(0)
    readings = flood.readings
    wet = readings.levels.depth_m >= np.float32(rules.water.limits_m[0])
    flooded = wet.sum(axis=1) > (1 - ARRIVED_SHARE) * wet.any(axis=0).sum()
    flooded |= wet[:, np.unique(readings.homes.column)].any(axis=1)
    return np.asarray(readings.minutes[ndimage.binary_dilation(flooded)])
