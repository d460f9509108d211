"""The secret storm, and the bulletin: a range that holds it and narrows until it is exact.

The storm is one rung of a public ladder of sizes. For a design storm the ladder is the ruleset's
return periods. Any other rain is put on a rung drawn by the seed, so that the middle of a range
says nothing, and is told in bands that are the same for all storms, so that no end of a range is
the user's round figure. Each narrowing drops one end of the range: never the truth, else by a coin.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.games.dice import Dice
from gisplan.games.flood.board.counters import Bulletin
from gisplan.games.flood.board.opening import turn_from
from gisplan.language.message import message
from gisplan.rules.centre import Forecasts
from gisplan.rules.ruleset import Rules
from gisplan.water.storms.storm import Storm


def period_weights(rules: Forecasts) -> FloatArray:
    """The chance of each return period.

    >>> period_weights(Forecasts()).round(2).tolist()
    [0.49, 0.25, 0.16, 0.1]
    """
    weights = np.array(rules.return_periods_y) ** -rules.rarity_power
    chances: FloatArray = weights / weights.sum()
    return chances


def draw_return_period(rules: Rules, seed: int) -> float:
    """The storm of an episode for which the user named none."""
    drawn = Dice(seed).weighted(0, "storm", period_weights(rules.bulletin))
    return rules.bulletin.return_periods_y[drawn]


def storm_size(storm: Storm, rules: Rules) -> tuple[float, str]:
    """What the bulletin forecasts: the return period, else the district's mean rain."""
    if storm.return_period_y in rules.bulletin.return_periods_y:
        return float(storm.return_period_y or 0), "y"
    rain_mm = round(float(storm.rain_mm.sum(axis=0, dtype=np.float64).mean()), 3)
    return rain_mm, "mm" if rain_mm > 0 else ""


def ladder(size: float, unit: str, rules: Forecasts, seed: int) -> tuple[list[float], int]:
    """The sizes that the storm might have, rising, and the rung of the true one."""
    if not unit or not rules.exact_min:
        return [size], 0
    if unit == "y":
        return list(rules.return_periods_y), rules.return_periods_y.index(size)
    rung = Dice(seed).pick(0, "rung", rules.sizes)
    return [size * rules.size_ratio ** (other - rung) for other in range(rules.sizes)], rung


def candidate_storms(
    storm: Storm, rules: Rules, seed: int, design: Callable[[float], Storm]
) -> tuple[Storm, ...]:
    """A storm for each rung, `storm` itself among them. `design` makes one by return period."""
    size, unit = storm_size(storm, rules)
    sizes, rung = ladder(size, unit, rules.bulletin, seed)

    def resized(other: float) -> Storm:
        if unit == "mm":
            return replace(storm.scaled(other / size), return_period_y=None)
        return storm.with_rain_of(design(other))

    return tuple(storm if n == rung else resized(other) for n, other in enumerate(sizes))


def exact_turn(rules: Rules) -> int:
    """The first turn whose bulletin gives the storm's size."""
    return turn_from(rules, rules.bulletin.exact_min)


def narrowing_turns(rules: Rules, rungs: int) -> list[int]:
    """The turns that rule out one rung. Two rungs are always left for the exact turn to settle."""
    turns = (turn_from(rules, minute) for minute in rules.bulletin.narrowing_min)
    early = sorted(turn for turn in turns if turn < exact_turn(rules))
    return early[: max(rungs - 2, 0)]


def chance_of_dropping_low(low: int, high: int, rungs: int) -> FloatArray:
    """For each rung, the chance that a narrowing drops the low end if that rung is the truth."""
    chance = np.full(rungs, 0.5)
    chance[low], chance[high] = 0.0, 1.0
    return chance


def band_mm(rain_mm: float, rules: Forecasts) -> tuple[int, int]:
    """The powers of the ladder's ratio on either side of a total, in whole millimetres.

    >>> [band_mm(total, Forecasts()) for total in (70, 80, 87.5)]
    [(69, 87), (69, 87), (86, 109)]
    """
    power = math.floor(math.log(rain_mm, rules.size_ratio) + 1e-9)
    return math.floor(rules.size_ratio**power), math.ceil(rules.size_ratio ** (power + 1))


def issue_bulletin(size: float, unit: str, rules: Rules, seed: int, turn: int) -> Bulletin:
    sizes, rung = ladder(size, unit, rules.bulletin, seed)
    if not unit:
        return Bulletin(size, size, unit, message("game.bulletin.no_rain"))
    if turn >= exact_turn(rules) or len(sizes) == 1:
        return Bulletin(size, size, unit, message(f"game.bulletin.exact_{unit}", size=size))
    low, high = 0, len(sizes) - 1
    coins = Dice(seed).uniform(0, "bulletin", len(sizes))
    for coin, narrowed in zip(coins, narrowing_turns(rules, len(sizes)), strict=False):
        if narrowed <= turn:
            drops_low = coin < chance_of_dropping_low(low, high, len(sizes))[rung]
            low, high = (low + 1, high) if drops_low else (low, high - 1)
    least, most = sizes[low], sizes[high]
    if unit == "mm":
        least, most = band_mm(least, rules.bulletin)[0], band_mm(most, rules.bulletin)[1]
    said = message(f"game.bulletin.range_{unit}", low=least, high=most)
    return Bulletin(sizes[low], sizes[high], unit, said)
