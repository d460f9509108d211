import pytest

from gisplan.export.flood.closures import closed_streets
from tests.export.flood.runs import FALLS_AT, FLOODS_AT, play_run, valley_town


def test_closed_streets_have_their_times_and_depth_and_add_up(run):
    closed = closed_streets(run.district, run.depths, run.episode.board.rules)
    streets = run.district.streets
    wet = streets[(run.depths.street_m[FLOODS_AT] > 0) & (streets["hex"] >= 0)]
    assert set(closed["name"]) == set(wet["name"])
    assert "Main Avenue" not in set(closed["name"])
    assert set(closed["first_turn"]) == {FLOODS_AT}
    assert set(closed["last_turn"]) == {FALLS_AT - 1}
    assert closed["peak_m"].tolist() == pytest.approx([0.6] * len(closed))
    assert closed["length_m"].sum() == pytest.approx(wet["length_m"].sum())


def test_water_that_only_slows_people_closes_nothing():
    run = play_run(valley_town(), depth_m=0.29)
    assert closed_streets(run.district, run.depths, run.episode.board.rules).empty
