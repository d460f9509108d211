"""The board, the clock and where people are."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.errors import InputError
from gisplan.games.flood.board.layout import make_board
from gisplan.games.flood.board.opening import Opening, is_dark, parse_opening
from gisplan.games.flood.turn.units import muster
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work
from tests.games.flood.boards import make_district, make_world, rules_with, run

ROUTINE = {"weekday": {"hours": [3, 14], "work": [0, 0.4], "school": [0, 0.1], "road": [0, 0.2]}}


def commuter_town(opening, jobs=10_000):
    """Hex 0 has 1,000 homes, hex 1 the jobs, hex 2 the school."""
    district = make_district(
        3, people=[1000, 0, 0], share=[0.1, 0.25, 0], jobs=[0, jobs, 0], school_places=[0, 0, 500]
    )
    return make_board(district, rules_with(presence=ROUTINE), opening)


def test_at_night_everyone_is_at_home():
    board = commuter_town(Opening(3 * 60))
    assert (board.present.tolist(), board.no_upper_floor.tolist()) == ([1000, 0, 0], [100, 0, 0])


def test_by_day_people_are_at_work_at_school_and_on_the_road_with_no_upstairs():
    board = commuter_town(Opening(14 * 60), jobs=1000)
    # 300 at home, 400 at work, 100 at school; the 200 travellers split evenly over homes and jobs.
    assert board.present.tolist() == [400, 500, 100]
    assert board.no_upper_floor.tolist() == [30 + 100, 100 + 100, 5]
    assert board.active.all()


def test_on_a_day_off_schools_are_empty_and_few_work_or_travel():
    board = commuter_town(Opening(14 * 60, "sun"), jobs=1000)
    assert board.present.tolist() == [830 + 25, 120 + 25, 0]


def test_workers_without_jobs_stay_in_their_hex_and_that_is_declared():
    board = commuter_town(Opening(14 * 60), jobs=0)
    assert board.present.tolist() == [900, 0, 100]
    assert "game.assumed.no_jobs" in [note.key for note in board.assumptions]


@pytest.mark.parametrize("day", ["tue", "sat"])
@pytest.mark.parametrize("minute", range(0, 1440, 250))
def test_everyone_is_somewhere_at_any_hour(minute, day):
    district = make_district(3, people=[977, 13, 0], jobs=[5, 700, 1], school_places=[0, 9, 500])
    board = make_board(district, Rules(), Opening(minute, day))
    assert board.present.sum() == 990
    assert ((board.no_upper_floor >= 0) & (board.no_upper_floor <= board.present)).all()


def test_a_gathering_adds_visitors_with_no_upstairs_on_known_hexes():
    district = make_district(5, jobs=[0, 0, 0, 9, 0])
    usual, crowded = (
        make_board(district, Rules(), Opening(180, gathering=g)) for g in (False, True)
    )
    assert crowded.gathering.tolist() == [3, 2, 4]
    assert (crowded.no_upper_floor - usual.no_upper_floor).tolist() == [0, 0, 2000, 2000, 2000]


def test_a_hex_without_a_dry_route_is_inactive():
    board = make_world(make_district(3, road=[3, 0])).board
    assert board.active.tolist() == [True, True, False]


def test_homes_that_walk_over_land_to_a_street_can_be_evacuated():
    district = make_district(5, road=[3, 0, 0, 0])
    district.homes["routed"] = [True, True, False, True, False]
    world = make_world(district)
    assert world.board.active.tolist() == [True, True, True, True, False]
    assert run(world, "1 evacuate only 0401").arrival(3) == 3 + 3


def test_a_walk_over_land_never_joins_two_banks_that_each_have_a_shelter():
    district = make_district(3, road=0, shelters=((0, 10), (2, 10)))
    district.homes["routed"] = True
    assert np.isfinite(make_world(district).board.links.walk_steps).tolist() == [True, False]


@pytest.mark.parametrize(
    ("residents", "half", "fleet"),
    [(437_000, False, [10, 6, 2]), (437_000, True, [5, 3, 1]), (874_000, False, [20, 12, 4]),
     (100, True, [1, 1, 1])],
)  # fmt: skip
def test_units_scale_with_the_population_and_the_staffing(residents, half, fleet):
    district = make_district(2, people=[residents, 0])
    kinds = [unit.kind for unit in muster(make_board(district, Rules(), Opening(half_staff=half)))]
    assert [kinds.count(kind) for kind in ("patrol", "pump", "boat")] == fleet


def test_sirens_are_where_most_no_upper_floor_or_named_or_bought():
    district = make_district(4, share=[0.1, 0.9, 0.1, 0.1], quarters=list("ABCD"))

    def sirens(rules, *works):
        return np.flatnonzero(make_board(district, rules, works=works).sirens).tolist()

    assert sirens(Rules()) == [1]
    assert sirens(Rules(), Work(kind="sirens", place="d")) == [1, 3]
    assert sirens(rules_with(alert={"siren_quarters": ["A"]})) == [0]


def test_bought_sirens_are_declared_as_works_and_not_among_the_assumed():
    district = make_district(4, share=[0.1, 0.9, 0.1, 0.1], quarters=list("ABCD"))
    board = make_board(district, Rules(), works=(Work(kind="sirens", place="D"),))
    notes = {note.key: note.values for note in board.assumptions}
    assert notes["game.assumed.sirens"] == {"count": 1, "of": 4}
    assert notes["game.assumed.works"] == {"count": 1}


def test_night_runs_from_19_to_6():
    hours = [hour for hour in range(24) if is_dark(Opening(60 * hour), Rules(), 0)]
    assert hours == [*range(6), *range(19, 24)]


@pytest.mark.parametrize(("start", "day"), [("24:00", "tue"), ("14:60", "tue"), ("14:00", "t")])
def test_an_impossible_opening_is_refused(start, day):
    with pytest.raises(InputError):
        parse_opening(start, day)


@given(st.text() | st.from_regex(r"\d{1,3}[:h]?\d{0,3}", fullmatch=True))
def test_any_start_is_a_time_of_day_or_refused(start):
    try:
        assert 0 <= parse_opening(start).start_min < 1440
    except InputError as error:
        assert "--start" in str(error)  # noqa: PT017
