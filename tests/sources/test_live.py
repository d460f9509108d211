"""Ask each real service for a small area. Only `pytest -m live` runs these, and needs a network."""

import pytest
import shapely

from gisplan.sources.downloads.catalogue import CATALOGUE, fetch
from gisplan.sources.downloads.elevation import bare_earth

pytestmark = pytest.mark.live

PLACES = {
    "3dep": (-95.37, 29.76),
    "atlas14": (-95.37, 29.76),
    "france": (1.44, 43.6),
    "england": (-1.08, 53.96),
    "ahn": (5.12, 52.09),
}
PORTO_ALEGRE = (-51.23, -30.03)


@pytest.mark.parametrize("key", CATALOGUE)
def test_the_service_answers_as_gisplan_expects(key, monkeypatch, tmp_path):
    for service in CATALOGUE.values():
        monkeypatch.delenv(service.variable, raising=False)
    monkeypatch.setenv("GISPLAN_CACHE", str(tmp_path))
    lon, lat = PLACES.get(key, PORTO_ALEGRE)
    box = lon - 0.005, lat - 0.005, lon + 0.005, lat + 0.005
    if CATALOGUE[key].gives == "dem":
        assert bare_earth(box, box, None, only=key).shares[key] > 0.5
        return
    area = shapely.box(*box)
    asked = {"nominatim": ["Porto Alegre, Brazil"], "overpass": [box, area], "geofabrik": [area]}
    found = fetch(key, *asked.get(key, [box]))
    assert found is not None
    assert not getattr(found, "empty", False)
