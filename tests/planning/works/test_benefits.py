from dataclasses import replace

import numpy as np
import pytest

from gisplan.planning.risk import Years
from gisplan.planning.works.benefits import benefit_of
from gisplan.planning.works.options import Option
from gisplan.rules.damage import Damage
from gisplan.sources.typed.prices import Price

WALL = Option("wall", ("Quay",), (), cost=2000)


def benefit(*options):
    """Each prevents 10 m2 a year, at 540 each. Two years are worth 0.8 and 0.64 of today."""
    years, prevented_m2 = Years.given(np.array([0.1, 0.01])), np.full((len(options), 2), 100.0)
    rules = Damage(life_y=2, discount_share=0.25, upkeep_share=0.1)
    return benefit_of(options, prevented_m2, years, rules, Price(1000, "EUR"))


def test_benefit_and_upkeep_are_discounted_alike():
    found = benefit(WALL)
    assert found.over_life.value == pytest.approx(5400 * 1.44)
    assert found.ratio.value == pytest.approx(5400 * 1.44 / (2000 + 200 * 1.44))
    assert found.ratio.low == pytest.approx(0.7 * found.ratio.value)


def test_each_work_counts_for_its_own_life_and_upkeep():
    found = benefit(WALL, replace(WALL, life_y=1, upkeep=500))
    assert found.over_life.value == pytest.approx(5400 * (1.44 + 0.8))
    assert found.life_cost == pytest.approx(2000 + 200 * 1.44 + 2000 + 500 * 0.8)


def test_a_cost_in_points_gives_no_ratio():
    assert benefit(WALL, replace(WALL, cost=3)).ratio is None
