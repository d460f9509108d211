from dataclasses import replace

import pytest

from gisplan.errors import InputError
from gisplan.games.flood.players.investor import choose_works
from gisplan.games.flood.season import (
    Season,
    buy,
    conclude,
    draw_episode,
    judge_alert,
    open_season,
    play_season,
)
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work
from tests.games.flood.boards import make_district, make_world, run, valley, valley_library

SERIOUS = {"links": {2: (0.4, 12)}}  # five hexes of the eight
GENERAL = "1 evacuate 0201; 1 evacuate 0501"


@pytest.mark.parametrize(
    ("orders", "water", "change"),
    [
        ("1 evacuate 0601", SERIOUS, +1),
        ("1 evacuate 0601", {}, -1),
        (GENERAL, {}, -2),
        ("", SERIOUS, -3),
        ("1 evacuate only 0601", SERIOUS, -3),
        (GENERAL, SERIOUS, 0),
        ("", {}, 0),
    ],
)
def test_credibility_follows_the_alert_and_the_event(orders, water, change):
    assert judge_alert(run(make_world(turns=12, **water), orders).episode)[0] == change


def test_credibility_starts_at_7_and_stays_between_0_and_10():
    world = make_world(turns=12, **SERIOUS)
    assert open_season(Rules()).credibility == 7
    assert conclude(Season(0, 1, 0, ()), run(world).episode).credibility == 0
    assert conclude(Season(0, 10, 0, ()), run(world, "1 evacuate 0601").episode).credibility == 10


def test_a_work_is_paid_from_the_budget():
    shelter = Work(kind="shelter", place="0101")
    season = buy(Season(1, 7, 6.0, ()), shelter, Rules())
    assert (season.budget, season.works) == (1, (shelter,))
    with pytest.raises(InputError, match="costs 5, and 1 is left"):
        buy(season, shelter, Rules())


def test_most_episodes_are_minor_and_past_play_never_changes_the_draw():
    draws = [draw_episode(Rules(), 1, Season(number, 7, 0, ())) for number in range(100)]
    assert sum(draw.return_period_y <= 2 for draw in draws) > 60
    distrusted = draw_episode(Rules(), 1, Season(3, 0, 9, ()))
    assert distrusted == replace(draws[3], opening=replace(draws[3].opening, credibility=0))


def test_a_player_builds_a_shelter_among_those_whom_no_order_can_save():
    world = make_world(make_district(12), links={7: (0.9, 2)})
    episode, library = run(world).episode, [world.hazard] * 4
    for player in ("reactive", "forecast", "oracle"):
        (work,) = choose_works(player, [episode], library, 5, ())
        assert (work.kind, work.place >= "0901") == ("shelter", True)
    assert choose_works("none", [episode], library, 5, ()) == ()


def test_a_season_carries_credibility_and_works_into_the_next_episode():
    asked = []

    def prepare(works, opening):
        asked.append((works, opening.credibility))
        board = valley(opening=opening).board
        return board, valley_library(board)

    chapters = play_season(valley().rules, "forecast", 3, 1, prepare)
    assert asked[1:] == [(c.after.works, c.after.credibility) for c in chapters[:-1]]
    assert chapters[-1].after.works
    assert chapters[-1].bought == ()
