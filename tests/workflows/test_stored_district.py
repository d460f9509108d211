"""A made-up town of 19 hexes in district format 1, which every later version must open."""

import json
import lzma

import pytest

from gisplan.workflows.districts import open_district
from tests.conftest import ROOT


@pytest.fixture
def stored(tmp_path):
    packed = ROOT / "tests" / "workflows" / "stored" / "district-1.gpkg.xz"
    path = tmp_path / "stored.gpkg"
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path


def test_it_opens_whole(stored):
    district = open_district(stored)
    assert district.hexes["population"].tolist() == [500] * 19
    assert (district.links["structure"] == "underpass").sum() == 2
    assert "Hall d'été" in district.sites["name"].tolist()
    assert district.terrain.cell_m == 30
    assert len(district.corrections) == 1


@pytest.mark.parametrize("lang", ["en", "fr"])
def test_its_assumptions_can_still_be_put_into_words(gisplan, stored, lang):
    summary = json.loads(gisplan("info", stored, "--lang", lang, "--json").out)
    assert len(summary["assumptions"]) >= len(open_district(stored).assumptions) > 0


def test_it_still_runs(gisplan, stored):
    outcome = gisplan("run", stored, "--storm", "120mm/2h", "--no-maps", "--json")
    assert json.loads(outcome.out)["people"]["threatened"] > 0
