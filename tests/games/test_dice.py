import numpy as np
import pytest

from gisplan.games.dice import Dice


@pytest.mark.parametrize(("needed", "chance"), [(4, 33), (6, 26), (8, 15), (11, 3)])
def test_two_dice_pass_as_often_as_the_36_outcomes_say(needed, chance):
    assert (Dice(1).roll(1, "alert", 50_000) >= needed).mean() == pytest.approx(
        chance / 36, abs=0.01
    )


def test_each_part_of_the_key_gives_another_stream():
    keys = [(1, 1, "alert"), (2, 1, "alert"), (1, 2, "alert"), (1, 1, "losses")]
    assert len({Dice(seed).uniform(turn, why, 4).tobytes() for seed, turn, why in keys}) == 4


def test_a_place_keeps_its_roll_however_many_places_there_are():
    assert Dice(7).roll(3, "alert", 5).tolist() == Dice(7).roll(3, "alert", 500)[:5].tolist()


def test_the_stream_never_changes_between_releases():
    assert Dice(7).roll(3, "alert", 6).tolist() == [9, 9, 4, 7, 5, 4]


def test_weighted_draws_follow_the_weights():
    drawn = [Dice(seed).weighted(0, "storm", np.array([3.0, 0.0, 1.0])) for seed in range(4000)]
    assert np.bincount(drawn) / 4000 == pytest.approx([0.75, 0, 0.25], abs=0.02)


def test_a_shuffle_keeps_every_card():
    assert sorted(Dice(1).shuffled(0, "deck", 60)) == list(range(60))
