"""A record of 60 days, whose river floods only from day 20 to day 23."""

from dataclasses import replace

import numpy as np
import pytest

from gisplan.district.resolve import resolve
from gisplan.games.flood.board.opening import Opening
from gisplan.impact.count import count
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.water.depths.readings import Readings
from gisplan.water.depths.turns import DAY_MIN, opening_min, with_window
from gisplan.water.flood import Flood
from gisplan.water.storms.storm import Failure, Series, Storm
from gisplan.workflows.games.exercise import Setting, make_exercise
from tests.towns import shared_town

RULES = Rules()
MINUTES = np.arange(0.0, 60 * DAY_MIN + 1, 360)


def late_flood(town, rain_mm=0, **changes):
    rise_m = np.interp(MINUTES / DAY_MIN, [20, 21, 23], [0, 1.5, 0])
    street_m = np.outer(rise_m, town.streets["hex"] % 2 == 0)
    street_m[:, np.flatnonzero(town.streets["hex"] < 0)[0]] = 0.4  # a ford that is always wet
    rain = np.outer(MINUTES > 0, np.full(len(town.hexes), rain_mm, np.float32))
    storm = Storm(message("storm.no_rain"), MINUTES, rain, level_m=Series(MINUTES, rise_m))
    readings = Readings.by_street(town, MINUTES, street_m)
    return Flood(replace(storm, **changes), rain, readings, None, None, None)


@pytest.mark.parametrize("rain_mm", [0, 1])
def test_turns_open_a_day_before_a_late_flood_and_end_with_it(rain_mm):
    flood = late_flood(shared_town(), rain_mm)
    assert opening_min(flood, RULES) == 19 * DAY_MIN
    clock = with_window(RULES, flood, 19 * DAY_MIN).clock
    assert (clock.turns, clock.turn_min) == (48, 120)


def test_turns_open_before_a_defence_fails():
    flood = late_flood(shared_town(), failures=(Failure("Dike", 10.5 * DAY_MIN, 50, 30),))
    assert opening_min(flood, RULES) == 9 * DAY_MIN


def test_a_game_that_opens_late_counts_the_same_people_at_the_same_hour():
    town = resolve(shared_town(), RULES)
    setting, flood = Setting(None, town, RULES, (), Opening(180)), late_flood(town, 1)
    exercise, whole = make_exercise(setting, flood, 1), count(setting.board.town, flood.readings)
    impact = exercise.hazard.impact
    assert (impact.no_refuge == whole.no_refuge).all()
    assert impact.reached_min + 19 * DAY_MIN == pytest.approx(whole.reached_min)
    assert exercise.depths.street_m[24].max() == 1.5
    assert exercise.flood.storm.rain_mm[:, 0].sum() == 41 * 4
