import csv
import re
from dataclasses import replace

import numpy as np
import pytest
import shapely
from geopandas import read_file
from pandas import Timedelta

from gisplan.evacuation.parties import Mode
from gisplan.export.planning.assessment.advice import actions
from gisplan.export.planning.assessment.folder import write_assessment
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.phrases import listed
from gisplan.export.planning.plan.directions import Guide
from gisplan.export.planning.plan.itineraries import plan_table
from gisplan.language import languages
from gisplan.language.catalogue import catalogue
from gisplan.planning.assessment import assess_study
from tests.export.reading import HOSTILE, open_page, with_hostile_names
from tests.planning.planted import mapped_study, named, planning_rules, run_here, water_on
from tests.towns import shared_town, with_no_road_out

SITES = (("shelter", "Town Hall", 300, 40, -300), ("shelter", "Sports Centre", 900, 40, -900))


def written(folder, change=lambda town: town, lang="en"):
    town = with_no_road_out(shared_town(barrier="railway", fabric="old_town", sites=SITES))
    ground_m = water_on(town, named(town, "Town Underpass"), np.linspace(0, 0.12, 16))
    study = mapped_study(change(town), ground_m)
    return write_assessment(
        folder, assess_study(study, 1, 0, run_here(study)), catalogue(lang), True
    )


def sheets_text(folder):
    return "".join(path.read_text("utf-8") for path in (folder / "sheets").iterdir())


def printed_pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))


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
    assert len(legends) == 7
    page.click("#lifelines a[data-street]")
    card = page.inner_text(".leaflet-popup-content")
    assert card.startswith("Town Underpass")
    assert "Closes in 100%" in card


def test_on_a_phone_every_view_can_be_pressed_and_the_papers_are_near_the_top(folder, page):
    page.set_viewport_size({"width": 360, "height": 700})
    open_page(page, folder / "report.html")
    row = page.locator(".switch").bounding_box()
    for button in page.locator(".switch button").all():
        box = button.bounding_box()
        assert box["x"] + box["width"] <= row["x"] + row["width"] + 1
    assert page.locator('a[href="#plan"]').bounding_box()["y"] < 1000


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
    for table in folder.glob("sheets/*.csv"):
        rows += csv.DictReader(table.read_text("utf-8-sig").splitlines())
    sent = [row for row in rows if row["Shelter"]]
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
    points = re.findall(r'<div class="point">(.*?)</div>', sheets_text(tmp_path), re.S)
    assert any("No shelter is confirmed" in point and "Dry ground" in point for point in points)
    assert all(re.search("On foot|[Ww]ith no car|nearest dry ground", point) for point in points)


def test_each_route_on_a_sheet_starts_at_its_meeting_point(folder):
    plan = read_file(folder / "results.gpkg", layer="plan").query("route != ''")
    points = shapely.points(plan[["meeting_lon", "meeting_lat"]].to_numpy())
    assert shapely.distance(points, plan.geometry.to_numpy()).max() < 1e-5
    assert 'class="pin meeting"' in sheets_text(folder)


def test_a_shelter_with_no_places_is_no_refuge_and_is_named_on_page_one(tmp_path):
    def emptied(town):
        capacity = town.sites["capacity"].mask(town.sites["name"] == "Town Hall", 0)
        return replace(town, sites=town.sites.assign(capacity=capacity))

    summary = written(tmp_path, emptied)
    assert any("is left out: Town Hall" in line for line in summary["assumptions"])
    assert "Town Hall" not in sheets_text(tmp_path)
    assert summary["plan"]["placed"] == 900


def test_page_one_says_when_every_shelter_floods(tmp_path):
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
    page.click("#plan a[href^=sheets]")
    assert HOSTILE in page.inner_text("h1")
    assert page.locator("img").count() == 0


def test_page_one_leads_with_the_stranded_and_links_to_every_paper(folder):
    report = (folder / "report.html").read_text("utf-8")
    assert "stranded" in re.search("<h1.*?</h1>", report)[0]
    papers = {path.relative_to(folder).as_posix() for path in folder.glob("*/*.html")}
    assert papers == set(re.findall(r'href="((?:papers|sheets)/[^"]*html)"', report))


def test_the_fullest_paper_of_each_kind_prints_on_one_page(folder, page):
    for kind in ("papers/mayor", "papers/police", "papers/transport", "papers/shelter", "sheets/"):
        path = max(folder.glob(f"{kind}*.html"), key=lambda path: path.stat().st_size)
        page.goto(path.as_uri())
        assert printed_pages(page) == 1, path


@pytest.fixture(scope="module")
def under_water():
    town = shared_town(barrier="railway", fabric="old_town", sites=SITES)
    north = town.streets.bounds["miny"].rank(pct=True).to_numpy() > 0.3
    study = mapped_study(town, water_on(town, north, np.linspace(0, 2, 16)))
    study = replace(study, district=replace(town, streets=town.streets.assign(road_class=2)))
    return assess_study(study, 1, 0, run_here(study))


@pytest.mark.parametrize("lang", sorted(set(languages()) - {"en"}))
def test_in_a_town_under_water_each_service_still_has_one_page_and_loses_no_road(
    under_water, lang, tmp_path, page
):
    words = catalogue(lang)
    write_assessment(tmp_path, under_water, words)
    assert not list(tmp_path.glob("papers/[mpt]*-page-2.html"))
    roads = len(read_file(tmp_path / "results.gpkg", layer="road_blocks"))
    assert len((tmp_path / "papers" / "roads.csv").read_text("utf-8").splitlines()) == roads + 1
    annex = "".join(path.read_text("utf-8") for path in tmp_path.glob("papers/roads*.html"))
    assert annex.count("<tr><td>") == roads
    page.goto((tmp_path / "papers" / "police.html").as_uri())
    more = words("paper.police.more", count=roads - page.locator("tbody tr").count())
    assert more in page.inner_text("ul")
    for path in [
        *tmp_path.glob("papers/[mprt]*.html"),
        *sorted(tmp_path.glob("sheets/*.html"), key=lambda path: "index" in path.name)[:2],
        *sorted(tmp_path.glob("sheets/*-index.html"))[:1],
    ]:
        page.goto(path.as_uri())
        assert printed_pages(page) == 1, path
    # The water is too deep for an upper floor to be a refuge.
    assert words("paper.key.ground-floor") not in sheets_text(tmp_path)
    assert words("sheet.without_floor", streets="")[:-1] not in sheets_text(tmp_path)
    assert ',"{}",'.format(words("paper.mode.walk")) in sheets_text(tmp_path)


def test_a_zone_has_one_order_time_on_the_clock_on_every_paper(folder):
    plan = read_file(folder / "results.gpkg", layer="plan")
    times = set(zip(plan["zone"], plan["order_by"], strict=True))
    assert len(times) == plan["zone"].nunique()
    assert set(re.findall(r"Zone (.): the order comes by ([^.]*)", sheets_text(folder))) == times
    hours, minutes = divmod(int(180 + plan["order_by_min"][0]), 60)
    assert plan["order_by"][0] == f"{hours:02}:{minutes:02}"
    for name in ("report", "papers/mayor", "papers/police", "papers/transport"):
        assert all(time in (folder / f"{name}.html").read_text("utf-8") for _, time in times)


def table_rows(path):
    rows = re.findall(r"<tr>(<td>.*?)</tr>", path.read_text("utf-8"))
    return [re.findall(r"<td>(.*?)</td>", row) for row in rows]


def test_a_zones_order_and_its_time_to_clear_add_up_to_its_end(folder):
    rows = table_rows(folder / "papers" / "mayor.html")
    assert rows
    for *_, order, clearance, end in rows:
        taken = Timedelta(f"{end[:5]}:00") - Timedelta(f"{order[:5]}:00")
        assert taken % Timedelta(days=1) == Timedelta(clearance)


def test_the_transport_paper_adds_up_and_names_every_place(tmp_path):
    sites = (*SITES, ("hospital", "", 30, 40, 800), ("care_home", "Elms", 45, -400, 700))
    town = shared_town(barrier="railway", fabric="old_town", sites=sites)
    north = town.streets.bounds["miny"].rank(pct=True).to_numpy() > 0.7
    study = mapped_study(town, water_on(town, north, np.linspace(0, 1, 16)))
    write_assessment(tmp_path, assess_study(study, 1, 0, run_here(study)), catalogue("en"))
    rows = table_rows(tmp_path / "papers" / "transport.html")
    fleet, trips = ([row for row in rows if len(row) == cells] for cells in (6, 8))
    assert {row[0] for row in fleet} == {"Bus", "Ambulance"}
    for vehicle, people, count, _, in_fleet, _ in fleet:
        own = [row for row in trips if row[0] == vehicle]
        assert sum(int(row[3].replace(",", "")) for row in own) == int(people.replace(",", ""))
        assert sum(int(row[5]) for row in own if row[5].isdigit()) == int(count)
        assert "assumed" in in_fleet
    assert all(re.match(r"S\d\s\(?\w|Shelter to be found", row[2]) for row in trips)
    patients = [row[1] for row in trips if row[0] == "Ambulance"]
    assert len(patients) == 2
    assert all(re.search(r"(Street|Avenue) ?\d*, ", place) for place in patients)


def cyclone(folder, buses):
    """The north floods, too few places await it, and the south has a hospital and a school."""
    sites = SITES[0], ("hospital", "Mercy", 30, -400, -700), ("school", "Oaks", 90, 400, -700)
    town = shared_town(barrier="railway", fabric="old_town", sites=sites)
    north = town.streets.bounds["miny"].rank(pct=True).to_numpy() > 0.75
    rules = planning_rules(buses, longest_walk_min=2)
    study = mapped_study(town, water_on(town, north, np.linspace(0, 2, 16)), rules=rules)
    study = replace(study, notice=240)
    found = assess_study(study, 1, 0, run_here(study))
    return found, write_assessment(folder, found, catalogue("en"), True)


def csv_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def points_on_sheets(folder):
    """By number, what each meeting point is told."""
    points = re.findall(r'<div class="point">(.*?)</div>', sheets_text(folder), re.S)
    return {re.search(r'badge">(\d+)', point)[1]: point for point in points}


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    folder = tmp_path_factory.mktemp("short")
    return folder, *cyclone(folder, buses=1)


def test_with_too_few_buses_no_paper_gives_a_time_that_does_not_hold(short):
    folder, _, summary = short
    buses, left = summary["plan"]["fleet"]["bus"], [z["people_unfetched"] for z in summary["zones"]]
    assert "not enough buses" in sheets_text(folder)
    assert not re.search("wait here for the bus|last one calls", sheets_text(folder))
    assert [z["in_by_min"] is None for z in summary["zones"]] == [people > 0 for people in left]
    mayor = (folder / "papers" / "mayor.html").read_text("utf-8")
    assert f"all obey: {sum(left):,}." in mayor
    assert f"needs {buses['needed']} to beat the water" in mayor
    assert "notice is too short to make up" in mayor
    assert "sooner" not in summary["actions"]["transport"]
    on_hand, needed = (csv_rows(folder / "papers" / f"{n}.csv") for n in ("trips", "trips-needed"))
    assert {row["vehicle"] for row in on_hand} == {"1", ""}
    assert sum(float(row["people"]) for row in on_hand if not row["vehicle"]) == sum(left)
    assert len({row["vehicle"] for row in needed}) == buses["needed"]
    shelters = "".join(path.read_text("utf-8") for path in folder.glob("papers/shelter*"))
    assert "(buses: 1;" in shelters


def test_with_enough_buses_a_sheet_gives_the_last_call_at_its_point(tmp_path):
    cyclone(tmp_path, buses=30)
    assert not (tmp_path / "papers" / "trips-needed.csv").exists()
    points, late_min = points_on_sheets(tmp_path), []

    def minute(text):
        return (int(text[:2]) * 60 + int(text[3:5]) + 720) % 1440

    for row in csv_rows(tmp_path / "papers" / "trips.csv"):
        if row["shelter_number"] != "0":
            told = re.findall(r"last one calls by (..:..)", points[row["meeting_number"]])
            late_min.append(minute(row["leave"]) - max(map(minute, told)))
    assert -5 <= max(late_min) <= 0


def test_people_with_no_place_wait_for_no_bus_and_no_table_hides_them(short):
    folder, found, _ = short
    parties, trips = found.plan.parties, csv_rows(folder / "papers" / "trips.csv")
    riders = parties.everyone @ ((parties.shelter < 0) & (parties.mode == Mode.BUS))
    unplaced = [row for row in trips if row["shelter"] == "Shelter to be found"]
    assert sum(float(row["people"]) for row in unplaced) == riders > 0
    assert all(row["dry_ground"] for row in unplaced)
    rows = [row for row in table_rows(folder / "papers" / "transport.html") if len(row) == 8]
    assert sum(int(row[3].replace(",", "")) for row in rows if "to be found" in row[2]) == riders
    points = points_on_sheets(folder)
    for told in {points[row["meeting_number"]] for row in unplaced}:
        assert "No shelter place is confirmed" in told
        assert "Do not stay outdoors" in told
        assert "No vehicle comes for you" in told
        assert "On foot" in told or "nearest dry ground" in told


def test_the_causes_on_page_one_are_the_figures_of_the_summary(short):
    folder, _, summary = short
    causes = summary["plan"]["stranded_by_cause"]
    assert sum(causes.values()) == pytest.approx(summary["plan"]["stranded"]["mean"], abs=0.5)
    mayor = (folder / "papers" / "mayor.html").read_text("utf-8")
    told = re.search(r"([\d,]+) never set out", mayor)[1]
    assert int(told.replace(",", "")) == pytest.approx(causes["stayed"], abs=0.55)


def test_a_hospital_that_loses_its_road_is_named_apart_from_the_schools(short):
    _, found, _ = short
    tables, words = Tables(found), catalogue("en")
    tables.facilities["lost"] = 1.0
    told = actions(tables, plan_table(tables, words), words)["sites"]
    assert re.search(r"hospital.*: Mercy \(100% of the storms\)\. Warn one school.*Oaks", told)


def test_a_street_index_leads_to_the_sheet_of_each_point(short):
    folder, seen = short[0], set()
    for index in folder.glob("sheets/*-index*.html"):
        stem = index.name.split("-index")[0]
        for street, where in table_rows(index):
            for numbers, sheet in re.findall(r"([\d, ]+) \(sheet (\d+)\)", where):
                name = f"{stem}{f'-page-{sheet}' * (sheet != '1')}.html"
                text = (folder / "sheets" / name).read_text("utf-8")
                assert all(f'badge">{n.strip()}<' in text for n in numbers.split(","))
                assert street in text or street.startswith("Every point")
                seen.add(street)
    assert len(seen) > 3


def test_page_one_prints_its_map_before_any_script_has_run(folder, browser):
    page = browser.new_page(java_script_enabled=False)
    page.goto((folder / "report.html").as_uri())
    page.emulate_media(media="print")
    assert page.locator(".page-one .print-only > svg path.zone-0").is_visible()
    page.close()


def test_a_quarter_with_no_depth_data_is_told_so_and_not_reassured(tmp_path):
    town = shared_town(barrier="railway", fabric="old_town", sites=SITES)
    study = mapped_study(town, np.full((3, len(town.streets)), np.nan))
    write_assessment(tmp_path, assess_study(study, 1, 0, run_here(study)), catalogue("en"))
    assert "Not assessed" in sheets_text(tmp_path)
    assert "reached nobody" not in sheets_text(tmp_path)


def test_going_east_and_then_north_is_a_left_turn():
    town = shared_town(barrier="railway", fabric="old_town", sites=SITES)
    network = mapped_study(town, np.zeros((2, len(town.streets)))).network()
    roads = network.region.roads
    east, north = (roads.xy_m[roads.head] - roads.xy_m[roads.tail]).T
    eastward, northward = east > 10 + 9 * abs(north), north > 10 + 9 * abs(east)
    crossings = np.flatnonzero(np.bincount(roads.tail) == 4)
    node = next(n for n in crossings if {n} <= {*roads.head[eastward]} & {*roads.tail[northward]})
    links = np.append(
        *map(np.flatnonzero, (eastward & (roads.head == node), northward & (roads.tail == node)))
    )
    guide = Guide(network, catalogue("en"))
    there, back = guide.steps(links), guide.steps(links[::-1] ^ 1)
    assert re.fullmatch(r"go east .*0 m; left .*0 m", "; ".join(there))
    assert re.fullmatch(r"go south .*0 m; right .*0 m", "; ".join(back))


def test_right_to_left_names_are_isolated_so_that_a_list_keeps_its_order():
    assert listed(["\u05d0", "\u05d1", "Rue"]) == "\u2068\u05d0\u2069; \u2068\u05d1\u2069; Rue"
