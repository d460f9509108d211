"""Finding a place on a run's map, and learning there why things happened."""

import re

import pytest

from gisplan.export.flood.pages import write_run_pages
from gisplan.export.gis.run_tables import RunTables
from gisplan.language.catalogue import catalogue
from tests.export.flood.runs import FLOODS_AT, play_run
from tests.export.reading import open_page
from tests.towns import hex_at, shared_town, with_no_road_out

SITES = (("shelter", "École du Nord", 3000, 280, 520),)
IN_VIEW = "at => gisplanView.map.getBounds().contains([at[1], at[0]])"
WHOLE_CARD = """() => {
  const text = document.querySelector(".leaflet-popup-content");
  const [card, map] = [text, gisplanView.map.getContainer()].map((e) => e.getBoundingClientRect());
  return text.scrollHeight <= text.clientHeight && card.top > map.top && card.bottom < map.bottom;
}"""
NAMES_DRAWN = """() => {
  const written = new Set();
  CanvasRenderingContext2D.prototype.fillText = (text) => written.add(text);
  gisplanView.redraw();
  return [...written];
}"""


@pytest.fixture(scope="module")
def bridged(tmp_path_factory):
    """The only bridge floods, and a side street with it. The shelter is north of the river."""
    town = with_no_road_out(shared_town(sites=SITES, barrier="river", fabric="urban_village"))
    streets = town.streets
    wet = (streets["name"] == "Town Bridge") | (
        (streets["name"] == "Street 9") & (streets["hex"] >= 0)
    )
    run = play_run(town, depth_m=2, wet=wet.to_numpy())
    folder = tmp_path_factory.mktemp("bridged")
    write_run_pages(folder, run, catalogue(), turn_maps=False)
    return run, folder / "index.html"


def search(page, text):
    page.fill("#search", text)
    found = page.locator("#search-results b").all_inner_texts()
    page.press("#search", "Enter")
    return found


def test_the_search_finds_streets_sites_quarters_and_hexes_however_they_are_typed(page, bridged):
    run, path = bridged
    open_page(page, path)
    label, quarter = run.district.hexes[["label", "quarter"]].iloc[5]
    sought = {"ecole NORD": "École du Nord", "bridge": "Town Bridge", "street 12": "Street 12"}
    for typed, title in (sought | {quarter.upper(): quarter, label: f"Hex {label}"}).items():
        assert search(page, typed)[0] == title
        assert page.locator(".card h3").first.inner_text() == title
    assert page.evaluate(IN_VIEW, run.district.hexes[["lon", "lat"]].iloc[5].tolist())
    page.fill("#search", "Atlantis")
    assert "Nothing on this map" in page.inner_text("#search-results")
    page.fill("#search", "town r")
    page.click("#search-results li")
    assert page.input_value("#search") == "Town River"

    search(page, "street 12")
    page.evaluate("void gisplanView.map.closePopup().setZoom(17, {animate: false})")
    named = set(page.evaluate(NAMES_DRAWN)) & set(run.district.streets["name"])
    assert ("Street 12" in named, len(named) >= 8) == (True, True)


def test_a_cut_off_hex_names_its_crossing_and_a_street_closes_at_one_time_everywhere(page, bridged):
    run, path = bridged
    spells = RunTables(run.district, run.flood, run.depths, run.episode).street_spells()
    (clock,) = set(spells["start"].dt.strftime("%H:%M"))
    open_page(page, path)
    page.evaluate("hex => gisplanView.visit(hex)", hex_at(run.district, 40, -60))
    said = page.inner_text(".card")
    assert re.search(
        f"cut off, the first from {clock}. .*floods at Town Bridge, from {clock}", said
    )
    assert ("are trapped" in said, "little or no water" in said.lower()) == (True, False)
    page.wait_for_function(WHOLE_CARD)
    page.click(".card button")
    assert f"floods here from {clock}: Town Bridge" in page.locator(".card").last.inner_text()

    page.fill("#turn-slider", "0")
    row = page.locator("#streets tr", has=page.locator("[data-street='Town Bridge']")).first
    assert clock in row.inner_text()
    row.locator("a").click()
    assert page.input_value("#turn-slider") == str(FLOODS_AT)
    card = page.locator(".card").first.inner_text()
    assert re.search(f"(?s)^Town Bridge.*closes to walkers from {clock}", card)
