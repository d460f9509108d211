import pytest

from gisplan.workflows.games.radiation import run_radiation
from gisplan.workflows.games.saves.radiation import restore_match
from gisplan.workflows.scenario import RadiationRequest
from tests.export.gis.qgis_reader import assert_valid_and_styled, open_in_qgis
from tests.games.radiation.clicks import click_hex

NAME = "</script><img src=x onerror=alert(1)> {{7*7}} ${x}"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("radiation")
    (folder / "sites.csv").write_text(f"kind,name,lon,lat\nreactor,{NAME},-117,19\n")
    request = RadiationRequest(players=2, contamination=True, sites=folder / "sites.csv")
    return run_radiation(request, out=folder / "game", lang="fr")


def test_the_index_steps_through_rounds_and_explains_a_reactor(result, page):
    page.goto((result.folder / "index.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    game = restore_match(result.folder).game
    for number, state in enumerate(game.frames):
        page.fill("#turn-slider", str(number))
        assert page.locator(".pips .held").count() == sum(state.tokens)
        counters = page.locator(".counters").all_inner_texts()
        assert [int(text.split()[0]) for text in counters] == [s.counters for s in state.services]
    click_hex(page, game.board.reactors[0].hex)
    assert page.locator(".card h3, .card .note").all_inner_texts() == ["Réacteur 1", NAME]


def test_a_rounds_map_explains_people_and_leads_to_the_next(result, page):
    page.goto((result.folder / "turns" / "turn_00.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    click_hex(page, restore_match(result.folder).game.board.starts[1].people[0])
    assert "Joueur 2, à pied\xa0: 2 indemnes." in page.inner_text(".card")
    page.click("text=Suivante")
    page.wait_for_selector("h1:text('Manche 1')")


def test_qgis_opens_the_project_and_shows_one_round_at_a_time(result, tmp_path):
    opened = open_in_qgis(result.folder / "project.qgz", tmp_path, 0, 4)
    assert_valid_and_styled(opened)
    assert [frame["turns"] for frame in opened["frames"].values()] == [[0], [4]]
    assert (tmp_path / "frame_0.png").read_bytes() != (tmp_path / "frame_4.png").read_bytes()
