import numpy as np

from gisplan.planning.works.investment import by_true_value
from gisplan.planning.works.options import Option


def sorted_names(costs, saved_by):
    def gains_of(order):
        names = [each.places[0] for each in order]
        return np.diff([saved_by(set(names[:step])) for step in range(len(order) + 1)])

    works = [Option("sirens", (name,), (0,), cost) for name, cost in costs.items()]
    return "".join(each.places[0] for each in by_true_value(works, gains_of))


def test_works_are_listed_by_checked_value_and_the_useless_are_dropped():
    saved = {"a": 30, "b": 0, "c": 70, "d": 1, "e": 40}
    costs = {"a": 1, "b": 3, "c": 1, "d": 0.01, "e": 5}
    assert sorted_names(costs, lambda built: sum(saved[name] for name in built)) == "cae"


def test_of_two_works_that_do_the_same_one_is_kept():
    assert sorted_names({"a": 1, "b": 1}, lambda built: 50 * bool(built)) == "a"


def test_works_that_help_only_together_are_both_kept():
    assert set(sorted_names({"a": 1, "b": 1}, lambda built: 50 * (len(built) == 2))) == {"a", "b"}
