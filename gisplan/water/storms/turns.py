"""How many turns a storm needs, and when they end."""

import math

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.rules.storm import Clock


def turns_for(minutes: float, clock: Clock, what: str) -> int:
    """The usual episode, or as many turns as `what` lasts, up to the ruleset's limit.

    >>> turns_for(120, Clock(), "The rain"), turns_for(305, Clock(), "The rain")
    (24, 31)
    """
    return max(clock.turns, whole_turns(minutes, clock, what))


def whole_turns(minutes: float, clock: Clock, what: str) -> int:
    """The turns that cover a time, refused past the ruleset's limit."""
    turns, limit = math.ceil(minutes / clock.turn_min - 1e-6), max(clock.max_turns, clock.turns)
    if turns > limit:
        needed_min = math.ceil(minutes / limit / 5) * 5
        longer = f", or set turn_min = {needed_min} under [clock] in a --rules file"
        raise InputError(
            f"{what} lasts {minutes / 60:,.1f} hours: {turns:,} turns of {clock.turn_min} minutes, "
            f"and the limit is {limit}. Keep only the hours that matter"
            f"{longer if needed_min <= 1440 else ''}."
        )
    return turns


def turn_ends_min(minutes: float, clock: Clock, what: str) -> FloatArray:
    """The minute at which each turn ends, from the opening at 0."""
    return np.arange(turns_for(minutes, clock, what) + 1.0) * clock.turn_min


def per_turn_mm(fallen_mm: FloatArray) -> FloatArray:
    """A storm's rain, from the running total at the end of each turn."""
    rain_mm = np.diff(fallen_mm, axis=0, prepend=fallen_mm[:1])
    return np.maximum(rain_mm, 0).astype(np.float32)
