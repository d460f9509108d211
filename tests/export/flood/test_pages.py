import re
from dataclasses import replace

import numpy as np
import pytest

from gisplan.export.flood.pages import write_known_map, write_run_pages
from gisplan.games.flood.debrief import make_debrief
from gisplan.games.flood.simulated import SimulatedPeople, as_episode
from gisplan.language.catalogue import catalogue
from tests.export.flood.runs import FLOODS_AT, ONE_STORM, TURNS, play_run, valley_town
from tests.export.reading import (
    HOSTILE,
    click_place,
    open_page,
    page_data,
    picture,
    with_hostile_names,
)
from tests.towns import hex_at, lon_lat

EN = catalogue("en")
FLOODED_STREET = lon_lat(-620, 40)


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    written = tmp_path_factory.mktemp("résultats du jour")
    write_run_pages(written, run, EN)
    return written


def figure(page, kind):
    return float(page.inner_text(f"[data-figure={kind}] b").replace(",", ""))


def index_text(run, folder):
    write_run_pages(folder, run, EN, turn_maps=False)
    body = (folder / "index.html").read_text("utf-8").split("<body>")[1]
    return body.split("<script")[0]


def test_there_is_a_folium_map_for_every_turn_and_the_same_bytes_every_time(run, folder, tmp_path):
    write_run_pages(tmp_path, run, EN)
    names = [f"turns/turn_{turn:02}.html" for turn in range(TURNS + 1)]
    assert sorted(folder.rglob("*.html")) == [folder / name for name in ["index.html", *names]]
    for name in ["index.html", *names]:
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()
    assert 'class="folium-map"' in (folder / names[3]).read_text("utf-8")


def test_the_slider_and_play_button_step_through_the_story(page, run, folder):
    open_page(page, folder / "index.html")
    assert figure(page, "trapped") > 0
    page.fill("#turn-slider", "0")
    dry = picture(page)
    assert [figure(page, kind) for kind in ("trapped", "out", "closed_km")] == [0, 0, 0]
    page.fill("#turn-slider", str(FLOODS_AT + 1))
    people = run.episode.states[FLOODS_AT + 1].people
    assert picture(page) != dry
    assert page.inner_text(".clock b") == "16:10"
    assert figure(page, "out") == people.sheltered.sum() > 0
    assert figure(page, "trapped") == run.episode.score.left_behind > 0
    page.click("#play")
    page.wait_for_function(f"document.querySelector('#turn-slider').value > {FLOODS_AT + 1}")


def test_each_of_the_six_layers_has_a_switch_and_an_opacity_slider(page, folder):
    page.set_viewport_size({"width": 900, "height": 640})
    open_page(page, folder / f"turns/turn_{FLOODS_AT}.html")
    page.click("#layer-panel summary")
    for layer in ("fabric", "density", "known", "roads", "relief", "forecast"):
        row, without = page.locator(f"[data-layer={layer}]"), picture(page)
        row.locator("[type=checkbox]").check()
        strong = picture(page)
        row.locator("[type=range]").fill("20")
        assert len({tuple(without), tuple(strong), tuple(picture(page))}) == 3, layer
        row.locator("[type=checkbox]").uncheck()


def test_a_click_explains_a_street_hex_shelter_or_unit_and_the_switch_hides_the_truth(page, folder):
    open_page(page, folder / f"turns/turn_{FLOODS_AT}.html")
    assert "m" in page.inner_text(".leaflet-control-scale")
    page.click(".pin.shelter svg")
    assert re.search(r"East School.*of its 3,000 places", page.inner_text(".card"), re.S)
    said = click_place(page, *FLOODED_STREET)
    assert re.search(r"Street \d+.*About 60 cm of water that only boats.*Hex \d{4}", said, re.S)
    page.click(".switch [value=known]")
    assert "60 cm" not in page.inner_text(".leaflet-popup-content")
    assert "Known water" in page.inner_text("#legend")
    page.locator(".pin.unit[title='Patrol 1']").press("Enter")
    assert "on station" in page.locator(".card", has_text="Patrol 1").inner_text()


def test_the_sea_takes_no_class_of_the_relief(page, run, tmp_path):
    hexes = run.district.hexes
    sea = hexes["lon"] < hexes["lon"].median()
    hexes = hexes.assign(
        fabric=hexes["fabric"].where(~sea, "water"),
        elevation_m=(100 + (hexes.index % 7) ** 2).where(~sea, 0),
    )
    coast = replace(run.district, hexes=hexes)
    write_known_map(tmp_path / "map.html", coast, run.episode.knowledge(1), EN)
    open_page(page, tmp_path / "map.html")
    altitude, hollows = page.evaluate(
        """() => ["altitude", "hollows"].map((choice) =>
            ({ ...gisplanView.layer("relief"), choice }).legend()[0].ramp.map((it) => it.label))"""
    )
    assert altitude[0].startswith("100")
    assert len(hollows) > 1


def test_dragging_slides_the_canvases_and_draws_only_at_rest(page, folder):
    open_page(page, folder / f"turns/turn_{FLOODS_AT}.html")
    page.evaluate("window.draws = 0; void gisplanView.add({draw: () => window.draws++})")
    page.mouse.move(500, 300)
    page.mouse.down()
    page.mouse.move(560, 340, steps=5)
    assert page.evaluate("draws") == 0
    page.mouse.up()
    page.wait_for_function("draws > 0")


def test_pages_fit_a_phone_and_print_the_whole_flood_on_one_canvas(page, folder):
    page.set_viewport_size({"width": 360, "height": 740})
    open_page(page, folder / "index.html")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.emulate_media(media="print")
    page.wait_for_function("gisplanView.printing && gisplanView.map.getSize().x > 600")
    in_view = "hex => gisplanView.map.getBounds().contains(gisplanView.hexLatLng(hex))"
    focus = page_data(folder / "index.html")["board"]["focus"].tolist()
    assert page.evaluate(f"focus => focus.every({in_view})", focus)
    assert [bool(sheet) for sheet in picture(page)] == [False, False, True]
    assert not page.is_visible("#layer-panel")


def test_hostile_names_show_as_typed_in_french_too(page, tmp_path):
    hostile = replace(play_run(with_hostile_names(valley_town())), assumptions=[HOSTILE])
    write_run_pages(tmp_path, hostile, catalogue("fr"), turn_maps=False)
    open_page(page, tmp_path / "index.html")
    assert "personnes menacées" in page.inner_text("h1")
    assert page.title().startswith(HOSTILE)
    for place in (".kicker", ".tally", "#streets td", ".small-print li", ".credit"):
        assert HOSTILE in page.locator(place).first.inner_text()
    orders = page.inner_text("#orders")
    assert all(line in orders for line in ("<b>panic</b>", "pinceau 7", "déplacer 1"))
    assert not re.search("evacuate|brush|move|forecast", orders)
    page.click(".pin.shelter svg")
    assert page.inner_text(".card h3") == HOSTILE
    assert click_place(page, *FLOODED_STREET).count(HOSTILE) == 3  # street, quarter, crossing
    assert page.locator("img").count() == 0


def test_the_centres_own_map_is_the_same_whatever_water_is_to_come(page, run, tmp_path):
    """Both have the same flood zone, which is public."""
    for name, game in {"wet": run, "dry": play_run(valley_town(), depth_m=0)}.items():
        world = replace(game.episode.world, mapped_zones=run.episode.world.zones)
        knowledge = replace(game.episode, world=world).knowledge(FLOODS_AT - 1)
        write_known_map(tmp_path / f"{name}.html", game.district, knowledge, EN)
    assert (tmp_path / "wet.html").read_bytes() == (tmp_path / "dry.html").read_bytes()
    open_page(page, tmp_path / "wet.html")
    assert page.locator(".switch, [data-layer=true]:not([hidden])").count() == 0


def test_the_debrief_gives_the_score_its_bound_and_the_other_players(run, tmp_path):
    text, score = index_text(run, tmp_path), run.episode.score
    assert f"{score.saved:,} of the {score.threatened:,} people threatened" in text
    assert f"<b>{score.bound:,}</b>" in text
    assert all(f"({name})" in text for name in ("none", "blanket", "oracle"))
    assert all(EN(decision.message) in text for decision in run.debrief.decisions)
    assert "Exercise grade" in text
    assert not (tmp_path / "turns").exists()
    assert "turns/" not in text


def test_under_planning_rules_there_is_no_score_no_death_and_no_centre(page, tmp_path):
    run = play_run(valley_town(), rules="planning", depth_m=2)
    board, nobody = run.episode.board, np.zeros_like(run.episode.hazard.hex_m)
    occupants = np.zeros((TURNS + 1, 1))
    plan = as_episode(
        run.episode.world, SimulatedPeople(np.zeros(board.hexes), *[nobody] * 3, occupants)
    )
    text = index_text(
        replace(run, episode=plan, debrief=make_debrief(plan), player="plan"), tmp_path
    )
    assert not re.search(r"score|victim|points|dice", text, re.I)
    assert "Screening only" in text
    open_page(page, tmp_path / "index.html")
    assert "About 200 cm" in click_place(page, *FLOODED_STREET)
    page.click("#layer-panel summary")
    assert not re.search("centre|bulletin|report|known water|patrol", page.inner_text("body"), re.I)


def test_a_flood_map_with_no_times_gives_no_closing_times(run, tmp_path):
    flood = replace(run.flood, readings=replace(run.flood.readings, timed=False))
    text = index_text(replace(run, flood=flood), tmp_path)
    assert "has no times" in text
    assert not re.search(r"\d\d:\d\d", text.split('id="streets"')[1].split("</section>")[0])


def test_unknown_depth_is_never_shown_as_dry(page, tmp_path):
    game = play_run(valley_town(), unknown=True)
    write_run_pages(tmp_path, game, EN, turn_maps=False)
    open_page(page, tmp_path / "index.html")
    page.evaluate("hex => gisplanView.visit(hex)", hex_at(game.district, 0, 0))
    assert "The depth here is unknown" in page.inner_text(".leaflet-popup-content")
    assert "Depth unknown" in page.inner_text("#legend")


def test_online_tiles_are_offered_for_real_places_only(run, folder, tmp_path):
    fiction = replace(run, district=replace(run.district, fictional=True))
    write_run_pages(tmp_path, fiction, EN, turn_maps=False)
    assert " data-online>" in (folder / "index.html").read_text("utf-8")
    assert " data-online>" not in (tmp_path / "index.html").read_text("utf-8")


def test_porto_alegres_pages_are_small_enough_to_email(page, porto_alegre_file, gisplan, tmp_path):
    (tmp_path / "one.toml").write_text(ONE_STORM)
    options = "--storm", "70mm/2h", "--player", "oracle", "--rules", "one.toml"
    ran = gisplan("run", porto_alegre_file, *options, "--out", "a")
    assert ran.code == 0
    assert (tmp_path / "a/index.html").stat().st_size < 6e6
    assert max(file.stat().st_size for file in (tmp_path / "a/turns").iterdir()) < 2.5e6
    assert len(page_data(tmp_path / "a/index.html")["turns"]) == 25
    open_page(page, tmp_path / "a/index.html")
    assert figure(page, "closed_km") > 0
