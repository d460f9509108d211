import csv
import re
from dataclasses import replace

import numpy as np
import pytest
import shapely
from geopandas import read_file

from gisplan.export.planning.folder import write_assessment
from gisplan.language.catalogue import catalogue
from gisplan.planning.assessment import assess_study
from tests.export.reading import HOSTILE, open_page, with_hostile_names
from tests.planning.planted import mapped_study, named, run_here, water_on
from tests.towns import shared_town, with_no_road_out

SITES = (("shelter", "Town Hall", 300, 40, -300), ("shelter", "Sports Centre", 900, 40, -900))


def written(folder, change=lambda town: town, lang="en"):
    town = with_no_road_out(shared_town(barrier="railway", fabric="old_town", sites=SITES))
    ground_m = water_on(town, named(town, "Town Underpass"), np.linspace(0, 0.12, 16))
    study = mapped_study(change(town), ground_m)
    return write_assessment(folder, assess_study(study, 1, 0, run_here(study)), catalogue(lang))


def sheets_text(folder):
    return "".join(path.read_text("utf-8") for path in (folder / "sheets").iterdir())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assessment")
    written(folder)
    return folder


def test_the_report_answers_its_questions_and_draws_every_map(folder, page):
    open_page(page, folder / "report.html")
    assert page.locator("section:has(.question)").count() == 11
    assert page.locator(".still").count() == page.locator(".still:has(.ramp)").count() > 5
    legends = set()
    for button in page.locator(".switch button").all():
        button.click()
        legends.add(page.inner_text("#legend"))
    assert len(legends) == 6
    page.click("#lifelines a[data-hex]")
    assert "dry but cut off" in page.inner_text(".leaflet-popup-content")


def test_page_one_fits_a_sheet_of_paper_with_its_stamp(folder, page):
    open_page(page, folder / "report.html")
    page.set_viewport_size({"width": 703, "height": 1032})  # A4, less its margins
    page.emulate_media(media="print")
    assert page.locator(".page-one").bounding_box()["height"] < 1000
    assert "screening only" in page.inner_text(".page-stamp").lower()


def test_on_a_global_dem_nothing_is_called_safe_and_nobody_dead(folder):
    report = (folder / "report.html").read_text("utf-8")
    prose = re.sub(
        r"<(script|style).*?</\1>|<[^>]*>", " ", report + sheets_text(folder), flags=re.S
    )
    assert not re.search(r"\b(safe|deaths?|victims?|dead)\b", prose, re.I)
    assert all("Screening only" in path.read_text("utf-8") for path in folder.glob("sheets/*.html"))


def test_each_quarter_has_a_sheet_and_a_table_that_name_shelter_route_and_time(folder):
    rows = []
    for sheet in folder.glob("sheets/*.html"):
        rows += csv.DictReader(sheet.with_suffix(".csv").read_text("utf-8-sig").splitlines())
    sent = [row for row in rows if row["Route"]]
    assert sum(int(row["People"]) for row in sent) == 1200
    assert {row["Shelter"] for row in sent} == {"Town Hall", "Sports Centre"}
    assert all("Town Underpass" in row["Route"] and row["Leave by (min)"] for row in sent)


def test_a_shelter_that_the_user_did_not_supply_is_on_no_public_sheet(tmp_path):
    def from_osm(town):
        source = town.sites["source"].mask(town.sites["name"] == "Sports Centre", "osm")
        return replace(town, sites=town.sites.assign(source=source))

    summary = written(tmp_path, from_osm)
    assert "Sports Centre" not in sheets_text(tmp_path)
    assert "Town Hall" in sheets_text(tmp_path)
    assert "Sports Centre" in (tmp_path / "tables" / "plan.csv").read_text("utf-8")
    assert "candidate" in summary["actions"]["shelters"]


def test_each_route_on_a_sheet_starts_at_its_meeting_point(folder):
    plan = read_file(folder / "results.gpkg", layer="plan").query("route != ''")
    points = shapely.points(plan[["meeting_lon", "meeting_lat"]].to_numpy())
    assert shapely.distance(points, plan.geometry.to_numpy()).max() < 1e-5
    assert 'class="meeting"' in sheets_text(folder)


def test_a_shelter_with_no_places_is_no_refuge_and_is_named_on_page_one(tmp_path):
    def emptied(town):
        capacity = town.sites["capacity"].mask(town.sites["name"] == "Town Hall", 0)
        return replace(town, sites=town.sites.assign(capacity=capacity))

    summary = written(tmp_path, emptied)
    assert any("is left out: Town Hall" in line for line in summary["assumptions"])
    assert "Town Hall" not in sheets_text(tmp_path)
    assert summary["plan"]["placed"] == 900


def test_page_one_says_when_everyone_is_cut_off_only_because_every_shelter_floods(tmp_path):
    town = with_no_road_out(shared_town(barrier="railway", fabric="old_town", sites=SITES))
    doors = np.isin(np.arange(len(town.streets)), town.sites["street"][:2])
    study = mapped_study(town, water_on(town, doors, [0, 0.5, 0]))
    found = write_assessment(tmp_path, assess_study(study, 1, 0, run_here(study)), catalogue("en"))
    assert "every shelter floods" in found["actions"]["shelters"]


def test_a_range_is_given_only_where_storms_differ(folder):
    prose = re.sub(
        r"<(script|style).*?</\1>", "", (folder / "report.html").read_text("utf-8"), flags=re.S
    )
    assert not re.search(r"(?<![\d,.])([\d,.]+) to \1(?![\d,.])", prose)


def test_names_stay_text_in_a_french_report_and_its_sheets(tmp_path, page):
    written(tmp_path, with_hostile_names, "fr")
    open_page(page, tmp_path / "report.html")
    assert HOSTILE in page.inner_text(".actions")
    page.click("#plan a")
    assert HOSTILE in page.inner_text("h1")
    assert page.locator("img").count() == 0
