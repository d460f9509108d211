"""Both games, and the pages that they leave, in Firefox."""

import pytest

from gisplan.language.catalogue import catalogue
from gisplan.play.flood.facilitator import share
from gisplan.play.radiation import roles
from gisplan.play.radiation.session import open_session
from gisplan.workflows.scenario import RadiationRequest
from tests.export.reading import PICTURE
from tests.firefox import firefox
from tests.play.serving import served


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as opened:
        yield opened


def play(tab, selector):
    revision = tab.run("() => document.body.dataset.revision")
    tab.click(selector)
    tab.wait_for(f'body:not([data-revision="{revision}"]):not([data-busy])')


def drawn(tab):
    return sum(map(bool, tab.run(PICTURE)))


def test_the_flood_game_is_played_and_its_debrief_drawn(tab, session):
    with served(share(session)) as (player, facilitator):
        tab.open(player)
        tab.click("#to-map")
        play(tab, "#begin")
        assert drawn(tab) >= 3
        tab.click("#tool-evacuate")
        play(tab, ".folium-map")
        assert session.game.given[0].startswith("evacuate")
        play(tab, "#end-turn")
        tab.open(facilitator)
        assert ("70 mm" in tab.text("#secrets"), drawn(tab) >= 2) == (True, True)
    session.run_on()
    for name in ("turns/turn_06.html", "index.html"):
        tab.open((session.folder / name).as_uri())
        assert drawn(tab) == 3
        tab.click(".pin.shelter svg")
        assert tab.text(".card h3") == "East School"


def test_the_radiological_game_is_drawn_and_takes_a_move(tab, tmp_path):
    session = open_session(RadiationRequest(players=1, seed=1), [], tmp_path / "game", catalogue())
    with served(roles.share(session)) as (address,):
        tab.open(address)
        tab.click("#to-map")
        play(tab, "#stop")
        assert (tab.text("h1"), drawn(tab) >= 2) == ("Round 1: player 1, move your car", True)
