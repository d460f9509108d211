import numpy as np
import pytest

from gisplan.rules.ruleset import Rules
from gisplan.water.setup.runoff import open_ground_runoff_mm, runoff_mm, runoff_share


def shed_mm(key, hourly_mm):
    fabric = Rules().fabrics[key]
    share = runoff_share(fabric.runoff_coefficient, fabric.retention)
    return runoff_mm(np.array(hourly_mm, float)[:, None], 60, share, fabric.curve_number)[:, 0]


def test_paved_ground_sheds_the_games_share_however_long_it_rains():
    assert shed_mm("old_town", [20] * 48) == pytest.approx(20 * 0.88 * 0.9)


def test_a_park_sheds_the_games_share_at_first_and_nearly_all_once_full():
    hourly_mm = shed_mm("park", [10] * 48)
    assert hourly_mm[:4] == pytest.approx(10 * 0.2 * 0.55)
    assert 9.5 < hourly_mm[-1] < 10


def test_a_long_storm_sheds_what_tr_55_gives_whatever_the_turn():
    for turns in (1, 7, 100):  # 10 inches on curve number 75 give 6.88
        rain_mm = np.full((turns, 1), 254 / turns)
        assert open_ground_runoff_mm(rain_mm, 10, Rules()).sum() == pytest.approx(174.6, abs=0.3)


def test_soil_is_still_full_the_next_day_and_dry_a_month_later():
    first, next_day, next_month = (
        shed_mm("farmland", [150] * bool(dry_h) + [0] * dry_h + [20])[-1] for dry_h in (0, 24, 720)
    )
    assert next_day > 3 * first
    assert next_month == pytest.approx(first)
