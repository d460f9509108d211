import pytest

from gisplan.errors import InputError
from gisplan.play.flood.facilitator import share
from gisplan.play.flood.session import Stage
from tests.play.flood.playing import fullest, resume, sit


@pytest.fixture
def shopping(town_file, short_rules, tmp_path):
    """A season of two episodes, after the first."""
    session = sit(tmp_path / "season", town_file, episodes=2, rules=short_rules, cards=False)
    session.run_on()
    session.go_on()
    return session


def test_works_are_paid_for_refunded_and_kept_through_a_resume(shopping, tmp_path):
    (row,) = fullest(shopping)
    with pytest.raises(InputError, match="no underpass"):
        shopping.buy("underpass", row)
    shopping.buy("station", row)
    for kind, reason in (("station", "already"), ("shelter", "budget")):
        with pytest.raises(InputError, match=reason):
            shopping.buy(kind, row)
    assert shopping.season.standing.budget == 4
    shopping.refund(0)
    shopping.buy("shelter", row)
    places = shopping.game.world.board.shelters.places.sum()

    resumed = resume(shopping.save_file, out=tmp_path / "copy")
    assert (resumed.stage, resumed.season.standing.budget) == (Stage.WORKS, 0)
    resumed.go_on()
    game = resume(resumed.save_file).game
    assert game.world.board.shelters.places.sum() == places + 2600
    assert game.save.opening.credibility == shopping.season.standing.credibility


def test_nothing_that_names_the_next_storm_is_shown_between_episodes(shopping):
    shared = share(shopping)
    assert not {"seed", "episodes"} & set(shopping.summary())
    shopping.go_on()
    assert shared.roles[0].folder() is None
    with pytest.raises(InputError):
        shopping.buy("station", 0)
