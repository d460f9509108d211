"""What the damage that a work prevents is worth, over its life and beside its cost."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.planning.risk import Range, Years
from gisplan.rules.damage import Damage
from gisplan.sources.typed.prices import Price


@dataclass(frozen=True)
class Benefit:
    floor_m2_per_year: Range
    over_life: Range | None  # money of today; None with no price
    ratio: Range | None  # to the cost with upkeep; None unless the cost is money too


def present_value(per_year: float, years: int, rate: float) -> float:
    """Of a sum that comes at the end of each year.

    >>> round(present_value(100, 50, 0.04)), present_value(100, 50, 0)
    (2148, 5000.0)
    """
    return float(per_year * np.sum((1.0 + rate) ** -np.arange(1, years + 1)))


def benefit_of(
    prevented_m2: FloatArray, years: Years, rules: Damage, price: Price | None, cost: float | None
) -> Benefit:
    """From the damage prevented in each flood. `cost` is in the price's currency."""
    yearly = years.per_year(prevented_m2).widened(rules.error_share)
    if price is None:
        return Benefit(yearly, None, None)
    worth = present_value(1, rules.life_y, rules.discount_share)
    over_life = yearly.times(price.per_m2 * rules.loss_share * worth)
    if cost is None:
        return Benefit(yearly, over_life, None)
    return Benefit(
        yearly, over_life, over_life.times(1 / (cost + cost * rules.upkeep_share * worth))
    )
