"""Turns: the window through which a game or a map sees a flood. They never change the water."""

import math

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.rules.ruleset import Rules
from gisplan.rules.storm import MOST_TURNS, Clock
from gisplan.water.flood import Flood

LONGER_TURNS_MIN = 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440
AFTER_FAILURE_MIN = 120
ARRIVED_SHARE = 0.95  # of the places that a river or the sea will flood


def turn_ends_min(clock: Clock) -> FloatArray:
    """The minute at which each turn ends, from the opening at 0."""
    return np.arange(clock.turns + 1.0) * clock.turn_min


def with_window(rules: Rules, flood: Flood) -> Rules:
    """The rules with turns that suit a flood."""
    clock = covering(rules.clock, _worth_seeing_min(flood, rules))
    return rules if clock == rules.clock else rules.model_copy(update={"clock": clock})


def covering(clock: Clock, minutes: float) -> Clock:
    """The clock with turns enough for that time. Past `max_turns` they grow longer instead,
    unless the user chose their length.

    >>> clocks = (covering(Clock(), hours * 60) for hours in (2, 6, 120, 1440))
    >>> [(clock.turns, clock.turn_min) for clock in clocks]
    [(24, 10), (36, 10), (60, 120), (60, 1440)]
    """
    chosen = clock.turn_min != Clock().turn_min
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

    Under rain it does not depend on the water, which would give away a game's secret storm.
    """
    storm, clock = flood.storm, rules.clock
    minutes = max([storm.lasts_min, *(each.minute + AFTER_FAILURE_MIN for each in storm.failures)])
    if storm.rain_mm.any() or not flood.timed:
        return minutes
    levels, deep_m = flood.readings.levels, rules.water.blocking_m
    first_min = levels.first_min(deep_m)
    if not np.isfinite(first_min).any():
        return minutes
    if minutes > clock.max_turns * clock.turn_min:  # leave out the dry end of a long record
        wet = np.flatnonzero((levels.depth_m >= deep_m).any(axis=1))
        minutes = min(minutes, levels.minutes[min(wet[-1] + 1, len(levels.minutes) - 1)])
    return float(np.maximum(minutes, np.quantile(first_min[np.isfinite(first_min)], ARRIVED_SHARE)))
