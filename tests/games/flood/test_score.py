import pytest

from gisplan.games.flood.score import judge_forecast
from tests.games.flood.boards import make_district, make_world, run

CUT = {"links": {3: (0.4, 12, 15)}}  # hexes 4 to 7 are threatened


def test_two_points_for_the_saved_minus_one_for_a_needless_place():
    score = run(make_world(**CUT), "1 evacuate 0501").score
    assert (score.threatened, score.saved, score.left_behind, score.needless) == (
        400,
        200,
        200,
        100,
    )
    assert (score.points_saved, score.points_needless, score.total) == (400, -100, 300)
    assert (score.recall, score.precision) == (0.5, pytest.approx(2 / 3))


def test_a_victim_costs_four_points():
    score = run(make_world(make_district(share=1), hexes={7: (3.0, 5)})).score
    assert score.total == score.points_victims == -4 * score.victims < 0


def test_a_ratio_with_no_denominator_is_not_applicable():
    score = run(make_world()).score
    assert (score.recall, score.precision, score.bound) == (None, None, 0)


def test_those_who_arrive_only_after_the_water_falls_score_nothing():
    score = run(make_world(**CUT), "9 evacuate only 0501").score
    assert (score.places_used, score.late, score.saved, score.total) == (100, 100, 0, 0)


def test_a_route_that_units_kept_open_counts_in_full_against_the_same_threatened():
    score = run(make_world(**CUT), "10 evacuate only 0501; 9 pump P1 0401 0501").score
    assert (score.threatened, score.saved) == (400, 100)


@pytest.mark.parametrize(
    ("share", "exits", "bound"), [(0.1, (), 800), (1, (), 3600), (1, (0,), 7600)]
)
def test_the_bound_is_twice_the_threatened_or_the_places_and_seats(share, exits, bound):
    assert (
        run(make_world(make_district(share=share, exits=exits), turns=23, **CUT)).score.bound
        == bound
    )


def test_the_forecast_map_has_its_own_recall_and_precision():
    world = make_world(**CUT)
    hits = judge_forecast(world, run(world, "0 forecast 0401 0501")[24].forecast)
    assert (hits.recall, hits.precision) == (0.25, 0.5)


def test_people_must_be_out_of_their_street_before_it_floods():
    world = make_world(hexes={3: (0.6, 5, 7)})
    assert [run(world, f"{turn} evacuate only 0401").score.saved for turn in (2, 3, 9)] == [
        100,
        0,
        0,
    ]


def test_a_convoy_that_never_stopped_counts_though_the_water_fell_before_it_arrived():
    world = make_world(make_district(exits=(7,)), links={3: (0.4, 5, 9)})
    assert [run(world, f"{turn} convoy only 0501").score.saved for turn in (1, 10)] == [100, 0]
