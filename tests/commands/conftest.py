import pytest

from gisplan.district.store import save_district
from tests.towns import shared_town

SHELTERS = (("shelter", "East Hall", 3000, 850, 0), ("shelter", "West Hall", 3000, -850, 0))


@pytest.fixture(scope="session")
def bowl(tmp_path_factory):
    """The file of a small town whose middle floods, with a shelter on each rim."""
    path = tmp_path_factory.mktemp("layers") / "bowl.gpkg"
    save_district(shared_town(terrain="bowl", fabric="urban_village", sites=SHELTERS), path)
    return path
