"""What the damage that works prevent is worth, over their lives and beside their cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.planning.risk import Range, Years
from gisplan.planning.works.options import Option
from gisplan.rules.damage import Damage
from gisplan.rules.works import LEAST_MONEY
from gisplan.sources.typed.prices import Price


@dataclass(frozen=True)
class Benefit:
    """A work's benefit and cost over its life, in money of today."""

    over_life: Range
    life_cost: float | None = None  # with upkeep; this and the ratio are None for a cost in points
    ratio: Range | None = None


def present_value(per_year: float, years: int, rate: float) -> float:
    """Of a sum that comes at the end of each year.

    >>> round(present_value(100, 50, 0.04)), present_value(100, 50, 0)
    (2148, 5000.0)
    """
    return float(per_year * np.sum((1.0 + rate) ** -np.arange(1, years + 1)))


def annuity(option: Option, rules: Damage) -> float:
    """What one unit of money a year is worth today, over the work's life."""
    return present_value(1, option.life_y or rules.life_y, rules.discount_share)


def upkeep(option: Option, rules: Damage) -> float:
    """Money a year."""
    return option.cost * rules.upkeep_share if option.upkeep is None else option.upkeep


def life_cost(option: Option, rules: Damage) -> float:
    """Building it today, and its discounted upkeep."""
    return option.cost + upkeep(option, rules) * annuity(option, rules)


def benefit_of(
    options: Sequence[Option],
    prevented_m2: FloatArray,
    years: Years,
    rules: Damage,
    price: Price,
) -> Benefit:
    """`prevented_m2` is (options, floods): what each adds to those before it."""
    discounted_m2 = np.array([annuity(each, rules) for each in options]) @ prevented_m2
    over_life = years.per_year(discounted_m2).widened(rules.error_share)
    over_life = over_life.times(price.per_m2 * rules.loss_share)
    if not options or min(each.cost for each in options) < LEAST_MONEY:
        return Benefit(over_life)
    cost = sum(life_cost(each, rules) for each in options)
    return Benefit(over_life, cost, over_life.times(1 / cost))
