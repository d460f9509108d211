import pytest

from gisplan.district.store import save_district
from tests.export.flood.runs import valley_town
from tests.play.flood.playing import sit


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("town") / "town.gpkg"
    save_district(valley_town(), path)
    return path


@pytest.fixture(scope="session")
def short_rules(tmp_path_factory):
    """An episode of a few long turns."""
    path = tmp_path_factory.mktemp("rules") / "short.toml"
    path.write_text("[clock]\nturns = 6\nturn_min = 60\n", encoding="utf-8")
    return str(path)


@pytest.fixture
def session(town_file, short_rules, tmp_path):
    return sit(tmp_path / "game", town_file, "70mm/2h", rules=short_rules, cards=False)
