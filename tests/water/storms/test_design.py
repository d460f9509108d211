from dataclasses import replace

import numpy as np
import pytest

from gisplan.errors import InputError
from gisplan.rules.ruleset import Rules
from gisplan.rules.storm import ClockRules, DesignStorm
from gisplan.water.area import area_of
from gisplan.water.storms.design import design_storm, steady_storm
from gisplan.water.storms.idf import idf_depth_mm
from tests.rain_files import said
from tests.towns import shared_town

RULES = Rules()
TABLE = ((2, 10, 15), (2, 60, 40), (2, 360, 60), (10, 10, 22), (10, 60, 60), (10, 360, 95))


@pytest.fixture(scope="module")
def city():
    """The small town's hexes, spread over about 40 km."""
    area = area_of(shared_town())
    return replace(area, centres_m=area.centres_m * 20, idf=TABLE)


def test_the_wettest_hour_on_the_track_is_the_curves_hour(city):
    rules = Rules(storm=DesignStorm(arrival_min=118))  # so that a step starts with that hour
    storm = design_storm(city, rules, 10)
    fallen_mm = storm.rain_mm.cumsum(axis=0)
    assert (fallen_mm[6:] - fallen_mm[:-6]).max() == pytest.approx(60, abs=0.01)
    assert said(storm.assumptions) == ["storm.cell"]


@pytest.mark.parametrize("turn_min", [7, 10, 60])
def test_the_whole_storm_falls_whatever_the_turn_and_the_size_of_the_district(city, turn_min):
    storm = design_storm(
        city, Rules(clock=ClockRules(turn_min=turn_min)), 2, depth_mm=80, speed_km_h=10
    )
    totals_mm = storm.rain_mm.sum(axis=0)
    assert totals_mm.max() == pytest.approx(80, abs=0.01)
    assert totals_mm.min() == pytest.approx(80 * RULES.storm.fringe_share, rel=0.02)
    assert not storm.rain_mm[0].any()


def test_the_peak_travels_along_the_heading_and_the_offset_moves_the_track(city):
    rain_mm = design_storm(city, RULES, 5, heading_deg=90, offset_share=1).rain_mm
    east, north = city.centres_m.T
    assert np.corrcoef(east, rain_mm.argmax(axis=0))[0, 1] > 0.98
    assert rain_mm.sum(axis=0).argmax() == north.argmin()


def test_a_return_period_is_marked_as_assumed_without_or_beyond_the_towns_curve(city):
    assert "storm.default_curve" in said(design_storm(shared_town(), RULES, 5).assumptions)
    assert "storm.period_beyond" in said(design_storm(city, RULES, 100).assumptions)


@pytest.mark.parametrize("idf", [(), TABLE, TABLE[1:2]])
def test_rarer_and_longer_storms_hold_more_rain(idf):
    minutes = [1, 10, 45, 360, 1440]
    depths_mm = np.array([idf_depth_mm(idf, RULES, years, minutes) for years in (0.5, 2, 5, 100)])
    assert (np.diff(depths_mm, axis=0) > 0).all()
    assert (np.diff(depths_mm, axis=1) > 0).all()


def test_steady_rain_starts_at_minute_0_and_may_stop_within_a_turn():
    storm = steady_storm(shared_town(), RULES, 25, 25)
    assert (
        pytest.approx(np.tile([0, 10, 10, 5, 0], (37, 1))) == storm.rain_by(np.arange(0, 50, 10)).T
    )


def test_a_storm_may_last_two_months_and_no_longer():
    assert steady_storm(shared_town(), RULES, 900, 60 * 1440).lasts_min == 60 * 1440
    with pytest.raises(InputError, match=r"63.0 days, and the limit is 62"):
        steady_storm(shared_town(), RULES, 900, 63 * 1440)
