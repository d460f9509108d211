from dataclasses import replace

import numpy as np
import pytest

from gisplan.district.resolve import resolve
from gisplan.export.checking.page import terrain_changes, write_checking_map
from gisplan.language.catalogue import catalogue
from gisplan.rules.ruleset import Rules
from tests.export.reading import HOSTILE, open_page, picture, with_hostile_names
from tests.towns import shared_town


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
