from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from gisplan.errors import InputError
from gisplan.impact.damage import Buildings, curves_for
from gisplan.rules.damage import Damage
from gisplan.sources.typed.prices import Price, parse_price
from tests.planning.planted import mapped_study, planning_rules, planted_town

RULES = Damage()


def damage_m2(depth_m, floor_m2=100, floors=1, use=0, rules=RULES, continent="europe"):
    areas = floor_m2 * (np.arange(3) == use)[:, None]
    one = np.array([floors]), np.array([True]), curves_for(rules, continent), continent, rules
    return Buildings(areas, *one).damage_m2(np.array([depth_m]))[0]


@pytest.mark.parametrize(
    ("depth_m", "expected"), [(np.nan, 0), (0.3, 0), (0.55, 12.5), (1.3, 40), (2.8, 67.5), (9, 100)]
)
def test_a_house_follows_its_curve_from_its_floor_up(depth_m, expected):
    assert damage_m2(depth_m) == pytest.approx(expected, abs=1e-4)


def test_each_floor_has_its_own_depth():
    assert damage_m2(1.3, 1000, floors=10) == pytest.approx(40)
    assert damage_m2(4.3, 1000, floors=10) == pytest.approx(85 + 40)
    assert damage_m2(4.3, 150, floors=1.5) == pytest.approx(85 + 20)


def test_the_curve_is_that_of_the_use_and_the_continent():
    assert [damage_m2(1.3, use=use) for use in (1, 2)] == pytest.approx([51, 48])
    assert damage_m2(0.31, continent="north_america") == pytest.approx(20)


def test_the_users_curve_replaces_only_its_own_use():
    own = Damage(depths_m=(1, 2), homes=(0.1, 0.5), floor_height_m=0)
    assert [damage_m2(m, rules=own) for m in (0.5, 1.5, 5)] == pytest.approx([5, 30, 50])
    assert damage_m2(1, use=1, rules=own) == pytest.approx(51)


@pytest.mark.parametrize(
    ("depths_m", "homes"),
    [
        ((1, 2), (10, 50)),
        ((2, 1), (0.1, 0.5)),
        ((1,), (0.1, 0.5)),
        ((1, 2), (0.5, 0.1)),
        ((1,), ()),
    ],
)
def test_a_curve_that_cannot_be_meant_is_refused(depths_m, homes):
    with pytest.raises(ValidationError):
        Damage(depths_m=depths_m, homes=homes)


def test_floor_is_estimated_from_people_only_where_no_building_holds_them():
    town, rules = planted_town(), planning_rules()
    district = mapped_study(town, np.zeros((2, len(town.streets)))).network().district
    homes = district.homes.assign(floor_m2=0.0, uncounted=0.0, jobs=0.0, population=0.0, hex=0)
    homes.loc[0, "population"] = 10
    homes.loc[1, ["floor_m2", "floors", "use"]] = 200, 1, "residential"
    found = Buildings.of(replace(district, homes=homes), rules).floor_m2
    assert found[0, :2].tolist() == [10 * rules.land.floor_m2_per_resident - 200, 200]
    assert found.sum() == 10 * rules.land.floor_m2_per_resident


@pytest.mark.parametrize("text", ["1200EUR", "eur 1200", "1 200,0 €/m²", "€1,200.00 per m2"])
def test_a_price_is_read_as_people_write_it(text):
    assert parse_price(text) == Price(1200, "EUR")


@pytest.mark.parametrize("text", ["", "900", "EUR", "-9EUR", "0EUR", "$900", "1,200USD", "9xEUR"])
def test_a_price_is_never_guessed(text):
    with pytest.raises(InputError, match="--price"):
        parse_price(text)
