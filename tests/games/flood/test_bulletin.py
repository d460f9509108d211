from itertools import product

import numpy as np
import pytest

from gisplan.games.flood.bulletin import candidate_storms, draw_return_period, issue_bulletin
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.water.storms.storm import Storm

RULES = Rules()


def rain(total_mm, years=None):
    return Storm(
        message("storm"), np.array([0, 10.0]), np.array([[0.0], [total_mm]], np.float32), years
    )


def test_the_secret_storm_is_drawn_with_weight_one_over_its_period():
    drawn = np.array([draw_return_period(RULES, seed) for seed in range(4000)])
    shares = [(drawn == years).mean() for years in (1, 2, 3, 5)]
    assert shares == pytest.approx(np.array([30, 15, 10, 6]) / 61, abs=0.02)


@pytest.mark.parametrize(("size", "unit"), [(1, "y"), (2, "y"), (3, "y"), (5, "y"), (70, "mm")])
def test_the_range_holds_the_truth_narrows_and_is_exact_only_at_turn_8(size, unit):
    for seed in range(20):
        issued = [issue_bulletin(size, unit, RULES, seed, turn) for turn in range(1, 10)]
        low, high = np.array([(bulletin.low, bulletin.high) for bulletin in issued]).T
        assert ((low <= size) & (size <= high)).all()
        assert (np.diff(low) >= 0).all()
        assert (np.diff(high) <= 0).all()
        assert (low == high).tolist() == [False] * 7 + [True] * 2
        assert len(set(high - low)) == 4


@pytest.mark.parametrize("total_mm", [30, 70, 100, 140, 250])
def test_a_round_total_cannot_be_read_from_the_ranges(total_mm):
    """It is inside each and never at an end, and a total 2 % smaller or larger is told the same."""

    def told(size, seed):
        return [issue_bulletin(size, "mm", RULES, seed, turn).message for turn in range(1, 8)]

    for seed in range(20):
        ranges = told(total_mm, seed)
        assert all(said.values["low"] < total_mm < said.values["high"] for said in ranges)
        assert ranges in (told(0.98 * total_mm, seed), told(1.02 * total_mm, seed))


def test_a_first_range_is_given_for_storms_all_across_it():
    rungs = {}
    for total_mm, seed in product((50, 60, 80, 100, 120, 150, 200), range(20)):
        said = issue_bulletin(total_mm, "mm", RULES, seed, 1).message.values
        rungs.setdefault((said["low"], said["high"]), set()).add(total_mm)
    assert rungs[69, 170] == {80, 100, 120, 150}


def test_other_rain_is_as_likely_to_be_any_of_its_candidates():
    storm = rain(70)
    ladders = [candidate_storms(storm, RULES, seed, None) for seed in range(400)]
    rungs = [ladder.index(storm) for ladder in ladders]
    assert np.bincount(rungs) / 400 == pytest.approx([0.25] * 4, abs=0.06)
    totals = [float(other.rain_mm.sum()) for other in ladders[rungs.index(1)]]
    assert totals == pytest.approx([56, 70, 87.5, 109.375])


def test_a_design_storms_candidates_are_the_other_design_storms():
    ladder = candidate_storms(rain(40, 3.0), RULES, 0, lambda years: rain(10 * years, years))
    assert [storm.return_period_y for storm in ladder] == [1, 2, 3, 5]


def test_water_without_rain_has_no_other_candidate():
    storm = rain(0)
    assert candidate_storms(storm, RULES, 0, None) == (storm,)
