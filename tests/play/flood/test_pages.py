"""The game in Chromium."""

import json
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from gisplan.export.frame.packing import pack
from gisplan.play.flood.facilitator import share
from gisplan.play.flood.player import PlayerSeat
from gisplan.play.flood.session import Stage
from tests.export.flood.runs import ONE_STORM
from tests.export.reading import taps
from tests.play.flood.playing import (
    PATIENCE_MS,
    click_hex,
    fullest,
    in_reach,
    on_screen,
    open_page,
    playing,
    press,
    preview,
    sit,
    touch,
)
from tests.play.serving import served

LAPTOP = {"width": 1280, "height": 620}

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def opened(page):
    """Serves a session and opens its player's page. Returns the two addresses."""
    with ExitStack() as stack:

        def seat(session):
            addresses = stack.enter_context(served(share(session)))
            open_page(page, addresses[0])
            return addresses

        page.on("dialog", lambda question: question.accept())
        yield seat
        for tab in page.context.pages:
            tab.goto("about:blank")


def begin(page):
    page.click("#to-map")
    press(page, "#begin")


def skip_to_debrief(page):
    while not page.is_visible("#review"):
        press(page, "#run-on" if page.is_visible("#run-on") else "#end-turn")


def test_a_whole_episode_by_clicking_then_a_replay(page, opened, town_file, short_rules, tmp_path):
    session = sit(tmp_path / "game", town_file, "5y", rules=short_rules, cards=False)
    rows = fullest(session, 3)
    opened(session)
    briefing = page.inner_text("#briefing")
    assert "between a 1-year and a 5-year storm" in briefing
    page.click("#to-map")
    with playing(page):
        page.mouse.click(*on_screen(page, rows[0]))
    expect(page.locator("#painted")).to_contain_text("19 hexes")
    press(page, "#begin")

    expect(page.locator("#hint")).to_contain_text("Your first order")
    page.click("#brush-7")
    said = click_hex(page, rows[0])
    assert re.search(r"(?s)Evacuate [\d,]+ people.*→ S\d+.*All in by \d\d:\d\d", said)
    page.click("#tool-stay")
    assert "It turns back" in preview(page, rows[0])
    page.mouse.click(*on_screen(page, rows[0]))
    left = page.inner_text("#orders-left")
    press(page, "#confirm")
    press(page, "#undo-1")
    assert page.inner_text("#orders-left") == left
    page.click("#tool-unit")
    page.click("#unit-1")
    assert "Patrol 1" in click_hex(page, rows[0])
    assert [text.split()[0] for text in session.game.given] == ["evacuate", "move"]
    page.click("#tool-evacuate")
    for row in rows[1:]:
        press(page, "#end-turn")
        click_hex(page, row)
    while not page.is_visible("#review"):
        press(page, "#end-turn")

    summary = session.summary()
    assert summary["people"]["saved"] > 0
    assert f"{summary['people']['no_upper_floor']:,}\nhave no upper floor" in briefing
    debrief = page.frame_locator("#review-page")
    expect(debrief.locator("#headline")).to_contain_text(f"{summary['people']['saved']:,}")
    expect(debrief.locator("#orders")).to_contain_text(said.splitlines()[0])
    expect(debrief.locator("#forecast")).to_contain_text("painted 19 hexes")
    expect(page.locator("#result")).to_contain_text(f"{summary['score']['total']:,}")
    assert len(list((session.folder / "turns").iterdir())) == session.game.world.turns + 1
    assert (session.folder / "results.gpkg").is_file()

    debrief.locator("#turn-slider").fill("3")
    expect(page.locator("#replay-turn")).to_have_value("3")
    press(page, "#replay")
    expect(page.locator("#caption")).to_contain_text("Turn 3 of")
    assert session.game.given == []


def test_what_a_season_buys_is_there_in_the_next_episode(
    page, opened, town_file, short_rules, tmp_path
):
    session = sit(tmp_path / "season", town_file, episodes=2, rules=short_rules, cards=False)
    (row,) = fullest(session)
    session.run_on()
    opened(session)
    press(page, "#go-on-debrief")

    credibility = session.season.standing.credibility
    expect(page.locator("#verdict")).to_contain_text(f"was 7, and is now {credibility}")
    assert page.locator("#offer-underpass").count() == 0
    page.click("#offer-drains")
    assert "Better drains" in click_hex(page, row)
    expect(page.locator("#budget")).to_contain_text("2")
    page.click("#go-on")

    expect(page.locator("#caption")).to_contain_text("Episode 2 of 2 · Turn 1")
    expect(page.locator("#briefing")).to_contain_text(f"credibility is {credibility} out of 10")
    expect(page.locator("#briefing")).to_contain_text("Already built: Better drains")
    begin(page)
    expect(page.locator("#legend")).to_contain_text("Better drains")
    page.evaluate("hex => gisplanView.visit(hex)", row)
    expect(page.locator(".card")).to_contain_text("drains carry 8 mm/h more")
    skip_to_debrief(page)
    press(page, "#go-on-debrief")
    expect(page.frame_locator("#review-page").locator("#works")).to_contain_text("Better drains")
    assert (session.stage, len(session.summary()["episodes"])) == (Stage.SEASON_OVER, 2)


def test_a_few_turns_on_porto_alegre(page, opened, porto_alegre_file, tmp_path):
    (tmp_path / "one.toml").write_text(ONE_STORM)
    rules = str(tmp_path / "one.toml")
    session = sit(tmp_path / "game", porto_alegre_file, "70mm/2h", lang="fr", rules=rules)
    opened(session)
    begin(page)
    for row in fullest(session, 3):
        assert "évacuer" in click_hex(page, row)
        press(page, "#end-turn")
    expect(page.locator("#clock")).to_have_text("14:30")
    assert session.game.states[-1].people.walking.sum() > 0


def test_neither_a_double_click_nor_a_second_tab_plays_a_turn_twice(page, opened, session):
    address, _ = opened(session)
    begin(page)
    with playing(page):
        page.click("#end-turn")
    page.dispatch_event("#end-turn", "click", {"detail": 2})

    other = page.context.new_page()
    open_page(other, address)
    other.route("**/view?*", lambda route: route.fulfill(status=204))
    press(page, "#end-turn")
    other.click("#end-turn")
    expect(other.locator("#toast")).to_contain_text("moved on")
    page.reload()
    expect(page.locator("#caption")).to_contain_text("Turn 3 of")
    assert session.game.turn == 3


def test_a_typed_order_takes_a_name_and_clears_the_last_refusal(browser, session):
    session.begin()
    with served(share(session)) as (address, _), browser.new_page(viewport=LAPTOP) as page:
        open_page(page, address)
        assert in_reach(page, "#typed-order")
        page.clock.install()
        page.clock.pause_at(2**32)  # or the refusal would go by itself
        page.fill("#typed-order", "evacuate Atlantis")
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("“Atlantis”")
        page.fill("#typed-order", "evacuate main avenue")
        page.keyboard.press("Enter")
        expect(page.locator("#desk")).to_contain_text("people in Main Avenue")
        assert page.is_hidden("#toast")


def test_the_keyboard_alone_gives_takes_back_and_ends(page, opened, session):
    opened(session)
    page.keyboard.press("Enter")

    for key in ("n", "Enter", "z", "Enter", "n"):
        if key == "Enter":
            page.focus(".folium-map")
            page.keyboard.press("e")
            page.keyboard.press("1")
            page.keyboard.press("ArrowRight")
            expect(page.locator("#preview")).to_contain_text("Evacuate")
        with playing(page):
            page.keyboard.press(key)
    ((turn, order),) = session.game.save.orders
    assert (turn, order.endswith("brush 1"), session.game.turn) == (1, True, 2)


@pytest.mark.parametrize("size", [(390, 780), (1024, 768)])
def test_a_whole_episode_by_touch(browser, session, size):
    board, screen = session.game.world.board, dict(zip(("width", "height"), size, strict=True))
    device = {"viewport": screen, "has_touch": True, "is_mobile": True}
    with served(share(session)) as (address, _), browser.new_context(**device) as context:
        page = context.new_page()
        page.on("dialog", lambda question: question.accept())
        open_page(page, address)
        page.tap("#to-map")
        row = page.evaluate("gisplanView.placeAt(gisplanView.map.getCenter()).hex")
        (x, y), zoom = on_screen(page, row), page.evaluate("gisplanView.map.getZoom()")
        touch(page, ((x - 20, y), (x - 30, y)), ((x + 20, y), (x + 30, y)))
        page.wait_for_function(
            f"gisplanView.map.getZoom() > {zoom} && !gisplanView.map._animatingZoom"
        )
        page.tap("#brush-1")
        with playing(page):
            page.touchscreen.tap(*on_screen(page, row))
        assert session.game.forecasts == [f"forecast {board.labels[row]}"]
        with playing(page):
            page.tap("#begin")

        page.tap("#tool-evacuate")
        page.touchscreen.tap(*on_screen(page, row))
        expect(page.locator("#preview")).to_contain_text("Evacuate")
        assert session.game.given == []
        page.evaluate(
            "void import('gisplan/play/flood/pages/status.js').then((it) => it.toast('News'))"
        )
        confirm, toast = (page.locator(f"#{name}").bounding_box() for name in ("confirm", "toast"))
        assert toast["y"] + toast["height"] < confirm["y"]
        with playing(page):
            page.tap("#confirm")
        assert len(session.game.given) == 1
        if size[0] > 860:
            assert in_reach(page, "#typed-order")
        page.tap("#tool-unit")
        page.tap("#unit-P1")
        assert all(in_reach(page, f"#job-{job}") for job in ("move", "pump", "footbridge", "clear"))
        assert page.evaluate("document.documentElement.scrollWidth") == size[0]
        end_turn = taps(page, "#end-turn")
        while not page.is_visible("#review"):
            with playing(page):
                end_turn()
    assert session.summary()["people"]["saved"] + session.summary()["people"]["needless"] > 0


def test_a_units_work_shows_on_the_map_and_no_slip_sends_it_away(page, opened, session):
    board, truck = session.game.world.board, ".pin.unit[title='Pump truck P1'] svg"
    near = next(unit.hex for unit in session.game.knowledge.units if unit.name == "P1")
    link = next(
        link for link in board.hex_links[near] if link >= 0 and board.links.road_class[link]
    )
    far = int(board.links.ends[link].sum() - near)
    opened(session)
    begin(page)
    page.click("#tool-unit")
    page.click(truck)
    page.click("#job-footbridge")
    page.mouse.click(*on_screen(page, near))
    assert "Pump truck P1 · Lay a footbridge" in click_hex(page, far)
    assert session.game.given == [f"footbridge P1 {board.labels[near]} {board.labels[far]}"]
    press(page, "#end-turn")
    expect(page.locator("#prompt")).to_contain_text("Choose a unit")
    press(page, "#end-turn")
    expect(page.locator("#legend")).to_contain_text("Footbridge")
    flooded = {"link_gone": [], "link_cut": [], "drive_class": [], "walk_class": {str(link): 3}}
    scene = {"board": {"land": {"links": {"rank": []}}}, "turn": {"known": flooded}}
    scene["turn"]["units"] = json.loads(pack(PlayerSeat(session).view()["scene"]["units"]))
    closure = (
        "async (all) => (await import('gisplan/export/flood/layers/water.js')).closure(...all)"
    )
    assert page.evaluate(closure, [scene, int(link)]) == "bridged"

    page.click("#tool-look")
    page.click(truck)
    expect(page.locator(".card")).to_contain_text("Task: Lay a footbridge")
    page.mouse.click(*on_screen(page, fullest(session)[0]))
    page.click("#tool-unit")
    page.click("#unit-P1")
    page.mouse.click(*on_screen(page, far))
    expect(page.locator("#preview.docked")).to_contain_text("would give up its present task")
    assert session.game.given == []

    page.click("#tool-evacuate")
    icon = page.locator(truck).bounding_box()
    with playing(page):
        page.mouse.click(icon["x"] + icon["width"] / 2, icon["y"] + icon["height"] / 2)
    assert session.game.given[0].startswith("evacuate")

    session.order(f"pump P1 {board.labels[near]} {board.labels[far]}")
    for _ in range(2):
        press(page, "#end-turn")
    expect(page.locator("#legend")).to_contain_text("Pumped crossing")


def test_the_facilitator_steers_the_players_page(page, opened, session):
    _, address = opened(session)
    begin(page)
    press(page, "#end-turn")
    desk = page.context.new_page()
    open_page(desk, address)
    expect(desk.locator("#secrets")).to_contain_text("70 mm")
    assert desk.evaluate("gisplanView.shownLayers().some(({ id }) => id === 'true')")

    assert all(
        mark in desk.inner_text("#legend") for mark in ("No news", "Water depth", "Known water")
    )

    desk.select_option("#rewind", "1")
    desk.select_option("#card", "crush")
    press(desk, "#card-form button")
    expect(page.locator("#destination option:disabled")).to_have_text("S1 East School (closed)")
    page.locator(".pin.shelter").press("Enter")
    expect(page.locator(".card")).to_contain_text("Crush at a shelter, since 14:30. Expected to")
    desk.fill("#message", "<img src=x onerror=alert(1)> {{7*7}}")
    press(desk, "#message-form button")
    desk.select_option("#card", "political")
    press(desk, "#card-form button")
    expect(page.locator("#feed")).to_contain_text("<img src=x onerror=alert(1)> {{7*7}}")
    expect(page.locator("#end-turn")).to_contain_text("Refuse, and end")
    assert page.locator("#run-on").count() == 0
    press(page, "#refuse")
    expect(desk.locator("#their-orders")).to_contain_text("Refuse the mayor")

    press(desk, "#hide-score")
    desk.route("**/view?*", lambda route: route.fulfill(status=204))
    expect(page.locator("[data-tally=capital]")).to_have_count(0)
    press(page, "#end-turn")
    press(desk, "#pause")
    expect(page.locator("#curtain")).to_contain_text("Paused")
    assert desk.input_value("#rewind") == "1"
    desk.once("dialog", lambda question: question.dismiss())
    desk.click("#rewind-form button")
    assert session.game.turn == 3
    desk.once("dialog", lambda question: question.accept())
    press(desk, "#rewind-form button")
    expect(page.locator("#feed")).to_contain_text("has rewound the game to the start of turn 1")
    expect(page.locator("#caption")).to_contain_text("Turn 1 of")
    gestures = [done.kind for done in session.game.save.room.interventions]
    assert gestures == ["hide_score", "pause", "rewind"]


def test_another_storm_starts_in_a_folder_of_its_own(page, opened, session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session.run_on()
    first = session.folder
    opened(session)
    page.click("#go-worst")
    page.wait_for_selector("#briefing[open]")
    assert session.game.save.water.return_period_y == 5
    assert session.folder != first
    assert (first / "index.html").is_file()
