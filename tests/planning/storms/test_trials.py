import numpy as np
import pytest

from gisplan.planning.storms.trials import Family, Purpose, draw
from gisplan.rules.planning import Planning

DESIGN = Family((1, 100))


def test_storms_vary_in_size_duration_track_and_terrain():
    trials = draw(DESIGN, Planning(), 20, 0, Purpose.CHOOSE)
    for figure in ("return_period_y", "duration_min", "heading_deg", "offset_share"):
        assert len({getattr(trial.storm, figure) for trial in trials}) > 15
    assert len({trial.terrain_seed for trial in trials}) == 20
    assert trials == draw(DESIGN, Planning(), 20, 0, Purpose.CHOOSE)


@pytest.mark.parametrize("family", [DESIGN, Family(None, own=2)])
def test_no_storm_of_a_check_was_used_to_choose(family):
    seen, unseen = (draw(family, Planning(), 12, 0, purpose) for purpose in Purpose)
    assert not set(seen) & set(unseen)


def test_yearly_rates_give_back_the_return_period():
    trials = draw(DESIGN, Planning(), 40, 3, Purpose.CHOOSE)
    rare = [trial.per_year for trial in trials if trial.storm.return_period_y >= 10]
    assert np.sum(rare) == pytest.approx(1 / 10)


def test_storms_of_one_return_period_give_no_yearly_rate():
    assert {t.per_year for t in draw(Family((5, 5)), Planning(), 12, 0, Purpose.CHOOSE)} == {None}
