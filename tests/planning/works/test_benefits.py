from dataclasses import replace

import numpy as np
import pytest

from gisplan.export.planning.works.benefits import benefit_figures, benefit_findings, benefit_notes
from gisplan.language.catalogue import catalogue
from gisplan.planning.risk import Years
from gisplan.planning.storms.trials import Family
from gisplan.planning.works.benefits import benefit_of
from gisplan.planning.works.investment import Investment
from gisplan.planning.works.options import Option
from gisplan.rules.damage import Damage
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Costs, Investments
from gisplan.sources.typed.prices import Price
from tests.planning.planted import mapped_study, planted_town

YEARS = Years.given(np.array([0.1, 0.01]))
RULES = Damage(life_y=2, discount_share=0.25, upkeep_share=0.1)
PREVENTED_M2 = np.array([100.0, 100.0])


def test_benefit_and_upkeep_are_discounted_alike():
    """10 m2 a year at 540 each, for two years that are worth 0.8 and 0.64 of today."""
    found = benefit_of(PREVENTED_M2, YEARS, RULES, Price(1000, "EUR"), cost=2000)
    assert found.over_life.value == pytest.approx(5400 * 1.44)
    assert found.ratio.value == pytest.approx(5400 * 1.44 / (2000 + 200 * 1.44))
    assert found.ratio.low == pytest.approx(0.7 * found.ratio.value)


def test_there_is_no_ratio_unless_both_sides_are_money():
    assert benefit_of(PREVENTED_M2, YEARS, RULES, Price(1000, "EUR"), cost=None).ratio is None
    assert benefit_of(PREVENTED_M2, YEARS, RULES, None, cost=2000).over_life is None


@pytest.mark.parametrize(("cost", "ratio"), [(2000, 3.4), (3, None)])
def test_drains_have_a_ratio_once_the_user_has_priced_them(cost, ratio):
    town = planted_town()
    rules = Rules(damage=RULES, works=Investments(costs=Costs(drains=cost)))
    study = mapped_study(town, np.zeros((2, len(town.streets))), rules=rules)
    chosen = [Option("drains", ("A",), (0,), cost), Option("sirens", ("A",), (0,), 1)]
    people, damage_m2 = np.zeros((2, 3)), np.array([[100.0, 0, 0], [500, 400, 400]])
    study = replace(study, price=Price(1000, "EUR"), family=Family(None, 2, (10, 100)))
    investment = Investment(study, 1e4, (), chosen, people, people, [], [], damage_m2, YEARS)
    assert benefit_figures(investment, 0, 1)["benefit_cost_ratio"] == ratio
    assert benefit_figures(investment, 1, 2)["benefit"] == 0
    for words, wanted in ((catalogue("en"), "ratio is 3.4"), (catalogue("fr"), "est de 3,4")):
        said = " ".join(map(words, benefit_findings(investment) + benefit_notes(investment)))
        assert (wanted in said) == bool(ratio)
