import pytest

from gisplan.district.store import save_district
from gisplan.language.catalogue import catalogue
from gisplan.play.flood.game import Game
from gisplan.play.flood.session import Session
from tests.export.flood.runs import SITES
from tests.play.flood.playing import sit
from tests.towns import shared_town


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    """A small town whose middle floods."""
    path = tmp_path_factory.mktemp("town") / "town.gpkg"
    save_district(shared_town(sites=SITES, fabric="urban_village", terrain="bowl"), path)
    return path


@pytest.fixture(scope="session")
def short_rules(tmp_path_factory):
    """An episode of a few long turns, in a wet climate."""
    path = tmp_path_factory.mktemp("rules") / "short.toml"
    path.write_text("[clock]\nturns = 6\nturn_min = 30\n[storm.idf]\nhour_mm = 80\n", "utf-8")
    return str(path)


@pytest.fixture(scope="session")
def exercise(town_file, short_rules, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exercise") / "game"
    return sit(folder, town_file, "70mm/2h", rules=short_rules, cards=False).game.exercise


@pytest.fixture
def session(exercise, tmp_path):
    return Session(Game.start(tmp_path / "game", exercise, catalogue()))
