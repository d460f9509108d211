from dataclasses import replace

import numpy as np
import pytest
from shapely import Point

import gisplan as api
from gisplan.district.resolve import resolve
from gisplan.export.checking.page import terrain_changes, write_checking_map
from gisplan.language.catalogue import catalogue
from gisplan.rules.ruleset import Rules
from tests.export.reading import HOSTILE, open_page, picture, with_hostile_names
from tests.towns import MAIN_X, lon_lat, shared_town, write_town


@pytest.fixture(scope="module")
def town():
    """A railway with one underpass, and one hex of 500 people that has no route."""
    built = resolve(shared_town(barrier="railway"), Rules())
    hexes = built.hexes.assign(active=built.hexes.index != 4)
    return replace(built, hexes=hexes, homes=built.homes.assign(routed=built.homes["hex"] != 4))


def test_each_view_draws_something_else_and_the_stranded_are_a_click_away(page, town, tmp_path):
    write_checking_map(tmp_path / "town.html", town, catalogue("en"))
    open_page(page, tmp_path / "town.html")
    assert "500 have no route" in " ".join(page.inner_text("#side").split())
    assert "Town Underpass" in page.inner_text("main")
    assert page.locator(".small-print li").count() == len(town.assumptions)
    views = set()
    for button in page.locator(".switch button").all():
        button.click()
        views.add(tuple(picture(page)))
    assert len(views) == 4
    page.get_by_role("link", name=town.hexes["label"][4], exact=True).first.click()
    assert "no street leads from here to a shelter" in page.inner_text(".leaflet-popup-content")


def test_hostile_names_show_as_typed(page, town, tmp_path):
    write_checking_map(tmp_path / "town.html", with_hostile_names(town), catalogue("fr"))
    open_page(page, tmp_path / "town.html")
    assert HOSTILE in page.title()
    assert HOSTILE in page.inner_text("h1")
    page.click(".switch [value=people]")
    page.locator(".pin.site").first.press("Enter")
    assert page.inner_text(".card h3") == HOSTILE
    assert page.locator("img").count() == 0


def test_conditioning_is_told_apart_from_outlets_and_unknown_ground(town):
    ground_m = np.array([[5, 5, 5, 5, np.nan]])
    terrain = replace(
        town.terrain,
        raw_m=ground_m,
        ground_m=ground_m,
        bed_m=np.array([[5, 4, 8, 0, np.nan]]),
        open_water=np.array([[False, False, False, True, False]]),
    )
    assert terrain_changes(terrain).tolist() == [[0, 1, 2, 3, 4]]


def click(page, x, y):
    """Zoom in on a place, in metres from the town's centre, and click on it."""
    lon, lat = lon_lat(x, y)
    page.evaluate(
        """(place) => {
            gisplanView.map.closePopup().setView(place, 17, { animate: false });
            gisplanView.map.fire("click", { latlng: L.latLng(place) });
        }""",
        [lat, lon],
    )
    return page.locator(".leaflet-popup-content").last


def test_marks_download_as_corrections_that_a_build_applies_with_the_earlier_ones(page, tmp_path):
    lane = {"highway": "residential"}, [(MAIN_X, 160), (MAIN_X + 120, 280)]
    files = write_town(tmp_path, rings=1, ways=[lane])
    first = tmp_path / "first.csv"
    first.write_text(f'wkt,fabric\n"{Point(lon_lat(0, 0)).buffer(1e-4)}",Commerces et bureaux\n')
    before = api.build(tmp_path / "town.gpkg", corrections=first, offline=True, **files)
    unnamed = before.layer("streets").query("name == ''")
    open_page(page, tmp_path / "town.html")
    assert "6 hexes of 7 is a guess" in page.inner_text("#side")

    card = click(page, MAIN_X + 60, 220)
    lon, lat = lon_lat(MAIN_X + 60, 220)
    assert f"OSM way {unnamed['osm_id'].iloc[0]}" in card.inner_text()
    assert f"Longitude {lon:.5f}, latitude {lat:.5f}" in card.inner_text()
    assert "guessed from density" in card.inner_text()
    card.get_by_label("Correct it").select_option(label="An underpass")
    card.get_by_label("True fabric").select_option(label="Towers")
    click(page, MAIN_X, 100).get_by_label("Correct it").select_option("closed")
    page.locator("#marks li", has_text="Main Avenue").get_by_role("button").click()
    open_page(page, tmp_path / "town.html")
    assert page.locator("#marks li").count() == 2
    click(page, MAIN_X + 60, 220).get_by_label("True residents").fill("1234")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(marked := tmp_path / "corrections.csv")

    after = api.build(tmp_path / "town.gpkg", corrections=marked, offline=True, **files)
    streets, hexes = after.layer("streets"), after.layer("hexes")
    assert list(streets.query("structure == 'underpass'").index) == list(unnamed.index)
    assert streets["drive"].all()
    corrected = hexes.query("fabric_source == 'corrected'").set_index("fabric")
    assert corrected["population"].to_dict() == {"commercial": 500, "towers": 1234}
    assert corrected.geometry["towers"].contains(Point(lon, lat))
