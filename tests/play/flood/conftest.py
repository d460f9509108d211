import pytest

from gisplan.district.store import save_district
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


@pytest.fixture
def session(town_file, short_rules, tmp_path):
    return sit(tmp_path / "game", town_file, "70mm/2h", rules=short_rules, cards=False)
