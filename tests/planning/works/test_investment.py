"""A town of 19 hexes with two planted faults, under water that is put there by hand.

A railway parts the north from the only shelter, and its underpass floods at once and for good. In
the third hour, 1.3 m of water covers the south-west, whose people the shelter has no room for.
Everyone obeys at once and on foot, nobody has friends to go to, and there are no buses or boats.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
import shapely

from gisplan.export.planning.works.figures import Appraisal
from gisplan.export.planning.works.findings import findings
from gisplan.language.catalogue import catalogue
from gisplan.planning.storms.trials import Family
from gisplan.planning.works.investment import by_true_value, invest_in, with_runners_up
from gisplan.planning.works.options import Option, Terms
from gisplan.rules.ruleset import Rules
from gisplan.sources.typed.prices import Price
from tests.district.test_works import drawn
from tests.planning.planted import mapped_study, named, run_here, water_on
from tests.towns import BARRIER_Y, MAIN_X, lon_lat, make_town, rectangle, with_no_road_out

PLACES = 60
SOUTH_WEST = rectangle(-2000, -2000, 1860, 1860)
RULES = {
    "advice": True,
    "presence": {"upstairs_always_safe": False},
    "planning": {"friends_share": 0, "help_share": 0},
    "evacuation": {
        **{"never_least_share": 0, "never_most_share": 0, "delay_spread": 0, "pace_factor": 1},
        **{"car_share": 0, "fleet": {"buses": 0, "boats": 0}},
    },
}
STILTS = drawn("raised_homes", rectangle(-2000, -2000, 4000, 4000), height_m=0.5)
HALL = drawn("shelter", [(160, -200)], capacity=5000)
CAUSEWAY = drawn("raised_road", [(MAIN_X, 30), (MAIN_X, 170)], height_m=0.5)


@cache
def town():
    """The most populous hexes are under the flood, where a shelter is of no use."""
    sites = [("shelter", "School", PLACES, 280, -80)]
    people = lambda x, y: 400 if max(x, y) < -200 else 100  # noqa: E731
    return with_no_road_out(
        make_town(rings=2, barrier="railway", people=people, fabric="low_rise", sites=sites)
    )


def inside(shapes):
    return shapes.intersects(shapely.Polygon([lon_lat(*p) for p in SOUTH_WEST])).to_numpy()


@cache
def study(help_share=0):
    rules = RULES | {"planning": RULES["planning"] | {"help_share": help_share}}
    depth_m = water_on(town(), named(town(), "Town Underpass"), [0] + [0.12] * 24)
    depth_m += water_on(town(), inside(town().streets), [0] * 18 + [1.3] * 7)
    found = mapped_study(town(), depth_m, depth_m, rules=Rules.model_validate(rules))
    return replace(found, family=Family(None, 2, (10, 100)), price=Price(1000, "EUR"))


def people():
    """In the north, and in the south-west."""
    homes, present = town().homes, study().network().town.people
    north = shapely.get_y(shapely.centroid(town().streets.geometry.to_numpy()))[homes["street"]]
    north = north > lon_lat(0, BARRIER_Y)[1]
    return present @ north, present @ inside(town().streets)[homes["street"]]


def invest(terms, help_share=0):
    found = study(help_share)
    return Appraisal(invest_in(found, terms, 2, 0, run_here(found)), catalogue("en"))


def offer(**costs):
    works = {"stilts": STILTS, "hall": HALL, "causeway": CAUSEWAY}
    return tuple(Option(works[n].kind, (n,), (), cost, (works[n],)) for n, cost in costs.items())


def test_our_suggestions_raise_the_underpass_and_shelter_the_south_west():
    found, (north, south_west) = invest(Terms(7)), people()
    investment, works = found.investment, {work["kind"]: work for work in found.works}
    assert investment.today.unsaved == pytest.approx(north + south_west - PLACES, rel=0.01)
    assert works.keys() == {"underpass", "shelter"}
    assert works["underpass"]["saved"] == pytest.approx(north, rel=0.01)
    assert works["shelter"]["saved"] == pytest.approx(south_west - PLACES, rel=0.01)
    assert sum(work["share"] for work in found.works) == pytest.approx(1, abs=0.01)
    assert investment.crowds
    assert investment.saved_by_crowds == pytest.approx(0, abs=1)
    assert found.whole["benefit"] == 0


def test_drawn_works_are_listed_by_value_and_one_that_saves_nobody_is_not():
    candidates = offer(stilts=1000, hall=10_000, causeway=90_000)
    found, (north, south_west) = invest(Terms(np.inf, "people", (), candidates, True)), people()
    assert [(work["place"], work["saved"]) for work in found.works] == [
        ("hall", pytest.approx(south_west - PLACES, rel=0.01)),
        ("causeway", pytest.approx(north, rel=0.01)),
    ]
    assert found.candidates[-1]["verdict"] == "too_little_for_people"


def test_each_goal_says_what_it_gives_up_of_the_other():
    """Water 1 m over a floor takes 40 % of a home and 51 % of a shop; 0.5 m takes 25 and 32."""
    terms = Terms(10_000, "damage", (), offer(stilts=10_000, hall=10_000), True, "EUR")
    found = invest(terms)
    today_m2, (stilts,) = found.investment.today.damage_m2[0], found.works
    assert 19 / 51 < stilts["floor_m2_prevented"] / today_m2 < 15 / 40
    assert stilts["benefit_cost_ratio"] == pytest.approx(
        0.1 * stilts["floor_m2_prevented"] * 540 * 21.482 / (10_000 + 100 * 21.482), rel=0.001
    )
    for_people, saved = found.choices["people"], people()[1] - PLACES
    assert (stilts["saved"], for_people["floor_m2_prevented"]) == (0, 0)
    assert for_people["saved"] == pytest.approx(saved, rel=0.01)
    assert "invest.other.people" in [each.key for each in findings(found)]


def test_for_damage_a_work_must_prevent_more_than_it_costs():
    found = invest(Terms(np.inf, "damage", (), offer(stilts=1e9), True))
    assert (found.works, found.candidates[0]["verdict"]) == ([], "too_little_for_damage")
    yearly = 0.1 * found.candidates[0]["floor_m2_prevented"] * 540
    ratio = yearly * 21.482 / (1e9 + 1e7 * 21.482)
    assert found.candidates[0]["benefit_cost_ratio"] == round(ratio, 2) < 1
    assert ratio > 0.005


def test_buses_compete_with_drawn_works_where_people_need_a_seat():
    terms = Terms(100, "people", ("buses",), offer(hall=90), True)
    assert {work["kind"] for work in invest(terms, help_share=0.3).works} == {"shelter", "buses"}
    assert [work["kind"] for work in invest(terms).works] == ["shelter"]


@dataclass
class Storms:
    """Stands for a testbed in which each work saves so many, unless `instead` is built too."""

    saved: dict
    instead: str = ""

    def gains(self, _goal, sets):
        built = [{work.place for work in works} for works in sets]
        built = [{self.instead} if self.instead in names else names for names in built]
        return np.array([sum(self.saved[name] for name in names) for names in built])

    def least(self, *_):
        return 2

    noise = least

    def outlay(self, _goal, option):
        return option.cost


def runners_up(in_choice, in_check, budget=9, plan="", instead=""):
    """The names of the works in the plan, and of those disputed. Each costs 1."""
    works = {name: Option("sirens", (name,), (0,), 1) for name in in_check}
    terms = Terms(budget, candidates=tuple(works.values()))
    beds = Storms(in_choice, instead), Storms(in_check, instead)
    found = with_runners_up([works[name] for name in plan], terms, *beds)
    return ["".join(each.places[0] for each in some) for some in found]


def test_an_affordable_work_is_not_rejected_for_a_storm_that_the_choice_did_not_draw():
    assert runners_up({"a": 9, "b": 0}, {"a": 9, "b": 30}, plan="a") == ["ab", ""]


def test_money_that_the_check_frees_goes_to_the_next_best_of_the_choice():
    in_choice, in_check = {"a": 90, "b": 20, "c": 30}, {"a": 0, "b": 40, "c": 25}
    assert runners_up(in_choice, in_check, budget=1) == ["c", ""]


def test_a_lucky_check_does_not_buy_a_work():
    assert runners_up({"a": -5, "b": 0}, {"a": 50, "b": 3}) == ["", "ba"]


def test_a_work_that_adds_nothing_to_the_plan_is_not_bought_with_spare_money():
    saved = {"a": 50, "b": 40}
    assert runners_up(saved, saved, plan="a", instead="a") == ["a", ""]


def sorted_names(costs, saved_by):
    def gains_of(order):
        names = [each.places[0] for each in order]
        return np.diff([saved_by(set(names[:step])) for step in range(len(order) + 1)])

    works = [Option("sirens", (name,), (0,), cost) for name, cost in costs.items()]
    kept = by_true_value(works, gains_of, lambda _: 2, lambda each: each.cost)
    return "".join(each.places[0] for each in kept)


def test_works_are_listed_by_checked_value_and_the_useless_are_dropped():
    saved = {"a": 30, "b": 0, "c": 70, "d": 1, "e": 40}
    costs = {"a": 1, "b": 3, "c": 1, "d": 0.01, "e": 5}
    assert sorted_names(costs, lambda built: sum(saved[name] for name in built)) == "cae"


def test_of_two_works_that_do_the_same_one_is_kept():
    assert sorted_names({"a": 1, "b": 1}, lambda built: 50 * bool(built)) == "a"


def test_works_that_help_only_together_are_kept_and_a_useless_one_between_them_is_not():
    costs = {"a": 1, "x": 1, "b": 1}
    assert set(sorted_names(costs, lambda built: 50 * ({"a", "b"} <= built))) == {"a", "b"}
