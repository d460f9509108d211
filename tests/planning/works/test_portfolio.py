from itertools import combinations

import numpy as np
import pytest

from gisplan.planning.works.gains import Gains
from gisplan.planning.works.options import Option
from gisplan.planning.works.portfolio import average_classes, choose


def table(*rows):
    return np.array(rows, float).reshape(-1, 3)


def chosen(options, budget, places, need, mobile, **tables):
    """One storm. The district has one shelter, which comes first in `places`."""
    empty = dict.fromkeys(("reach", "drained", "reconnected", "freed"), table())
    need, dry = np.array(need, float), np.ones(len(places), bool)
    storm = Gains(need, need, np.array(mobile, float), dry, **empty | tables, prevented_m2=None)
    classes = average_classes([storm], 1, len(options), len(need))
    return [
        options.index(each)
        for each in choose(classes, options, np.array(places, float), budget, 0.1)
    ]


def options_of(kind, *costs):
    return tuple(Option(kind, (str(n),), (n,), cost) for n, cost in enumerate(costs))


@pytest.mark.parametrize("budget", [0.5, 3, 7, 10])
def test_the_choice_is_the_best_of_every_set_that_the_budget_allows(budget):
    costs, gains = (6, 5, 5, 2, 1), (660, 500, 490, 100, 30)
    freed = table(*((n, n, gain) for n, gain in enumerate(gains)))
    reach = table(*((0, n, gain) for n, gain in enumerate(gains)))
    found = chosen(
        options_of("sirens", *costs), budget, [9999], gains, [0] * 5, freed=freed, reach=reach
    )
    sets = (each for size in range(6) for each in combinations(range(5), size))
    best = max(
        sum(gains[n] for n in each) for each in sets if sum(costs[n] for n in each) <= budget
    )
    assert sum(gains[n] for n in found) == best


def test_two_shelters_for_the_same_people_are_not_both_built():
    reach = table((1, 0, 900), (2, 0, 900), (3, 1, 200))
    found = chosen(
        options_of("shelter", 5, 5, 5), 15, [0, *[1000] * 3], [900, 200], [900, 200], reach=reach
    )
    assert found in ([0, 2], [1, 2])


def test_sirens_are_not_bought_for_people_who_would_find_no_place():
    tables = {"freed": table((0, 0, 500)), "reach": table((0, 0, 600))}
    assert chosen(options_of("sirens", 1), 9, [100], [600], [100], **tables) == []


def test_a_shelter_is_not_bought_for_people_who_cannot_get_out_in_time():
    reach = table((0, 0, 600), (1, 0, 600))
    assert chosen(options_of("shelter", 5), 9, [1000, 1000], [600], [100], reach=reach) == []


def test_a_work_that_helps_only_beside_another_is_listed_after_it():
    options = (*options_of("sirens", 1), *options_of("shelter", 5))
    tables = {"freed": table((0, 0, 500)), "reach": table((1, 0, 600))}
    assert chosen(options, 6, [0, 1000], [600], [100], **tables) == [1, 0]


def test_a_shelter_is_bought_for_the_one_storm_in_twelve_that_overfills_the_others():
    def storm(people):
        need, reach = np.array([people]), table((0, 0, people), (1, 0, people))
        return Gains(need, need, need, np.ones(2, bool), reach, *[table()] * 4)

    options = options_of("shelter", 5)
    classes = average_classes([*[storm(100.0)] * 11, storm(3000.0)], 12, 1, 1)
    assert choose(classes, options, np.array([1000.0, 2000.0]), 5, 0.1) == list(options)


@pytest.mark.parametrize(("floods", "built"), [(1, True), (2, False)])
def test_no_shelter_is_built_that_floods_too_often_for_a_plan_to_use(floods, built):
    def storm(dry):
        need, reach = np.array([500.0]), table((1, 0, 500 * dry))
        return Gains(need, need, need, np.array([True, dry]), reach, *[table()] * 4)

    classes = average_classes([storm(n >= floods) for n in range(20)], 20, 1, 1)
    assert bool(choose(classes, options_of("shelter", 5), np.array([0, 900.0]), 5, 0.1)) == built
