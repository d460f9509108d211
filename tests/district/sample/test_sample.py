import numpy as np
import pytest

from gisplan.district.sample import write_sources
from gisplan.games.flood.board.layout import make_board
from gisplan.games.flood.board.opening import Opening
from gisplan.water.storms.design import design_storm
from gisplan.workflows.games.exercise import open_setting, storm_hazard
from gisplan.workflows.scenario import Scenario


@pytest.fixture(scope="module")
def setting():
    return open_setting("sample", Scenario())


def test_the_board_is_44_by_28(sample):
    assert (len(sample.hexes), len(sample.links)) == (1232, 3553)
    assert sample.hexes["label"].iloc[[0, -1]].tolist() == ["0101", "4428"]
    assert sample.hexes["population"].sum() == 437_000


def test_active_hexes_and_links_have_the_reference_proportions(sample):
    assert sample.hexes["active"].sum() == pytest.approx(968, rel=0.03)
    counts = np.bincount(sample.links["link_class"])[::-1]
    assert counts == pytest.approx([39, 206, 311, 2127, 870], rel=0.15)


@pytest.mark.parametrize(
    ("hour", "people"), [(3, 48_100), (14, 78_200), (8, 122_900), (18, 104_200)]
)
def test_those_with_no_upper_floor_follow_the_hour(setting, hour, people):
    board = make_board(setting.district, setting.rules, Opening(hour * 60))
    assert board.no_upper_floor.sum() == pytest.approx(people, rel=0.05)


def test_it_has_a_river_with_bridges_a_railway_with_underpasses_and_named_streets(sample):
    assert {"water", "railway", "park"} <= set(sample.backdrop["kind"])
    assert sample.streets.groupby("structure")["name"].nunique().min() >= 5
    assert (sample.streets["name"] != "").all()
    assert sample.hexes["fabric"].nunique() == 9


def test_one_year_threatens_next_to_nobody_and_five_years_tens_of_thousands(setting):
    slight, severe = (
        storm_hazard(setting, design_storm(setting.district, setting.rules, years))
        for years in (1, 5)
    )
    assert slight.threatened.sum() < 500
    assert 20_000 < severe.threatened.sum() < 32_000


def test_the_sources_come_out_the_same_every_time(tmp_path):
    contents = []
    for name in "ab":
        (tmp_path / name).mkdir()
        write_sources(tmp_path / name)
        contents.append({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()})
    assert contents[0] == contents[1]
