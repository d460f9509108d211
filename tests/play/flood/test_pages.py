"""The game in Chromium."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from gisplan.play.flood.facilitator import share
from gisplan.play.flood.session import Stage
from tests.play.flood.playing import (
    PATIENCE_MS,
    click_hex,
    fullest,
    on_screen,
    open_page,
    playing,
    press,
    preview,
    sit,
)
from tests.play.serving import served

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


def test_a_whole_episode_by_clicking_then_a_replay(page, opened, tmp_path):
    session = sit(tmp_path / "game", storm="5y", cards=False)
    rows = fullest(session, 4)
    opened(session)
    expect(page.locator("#briefing")).to_contain_text("between a 1-year and a 5-year storm")
    page.click("#to-map")
    with playing(page):
        page.mouse.click(*on_screen(page, rows[0]))
    expect(page.locator("#painted")).to_contain_text("19 hexes")
    press(page, "#begin")

    expect(page.locator("#hint")).to_contain_text("Your first order")
    said = click_hex(page, rows[0])
    assert re.search(r"(?s)Evacuate [\d,]+ people.*→ S\d+.*All in by \d\d:\d\d", said)
    page.click("#tool-stay")
    assert "stay upstairs" in click_hex(page, rows[1])
    expect(page.locator("#orders-left")).to_contain_text("1 order left")
    press(page, "#undo-1")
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
    assert summary["people"]["saved"] > 1000
    debrief = page.frame_locator("#review-page")
    expect(debrief.locator("#headline")).to_contain_text(f"{summary['people']['saved']:,}")
    expect(page.locator("#result")).to_contain_text(f"{summary['score']['total']:,}")
    assert len(list((session.folder / "turns").iterdir())) == 25
    assert (session.folder / "results.gpkg").is_file()

    debrief.locator("#turn-slider").fill("3")
    expect(page.locator("#replay-turn")).to_have_value("3")
    press(page, "#replay")
    expect(page.locator("#caption")).to_have_text("Turn 3 of 24")
    assert session.game.given == []


def test_two_episodes_of_a_season_by_clicking(page, opened, tmp_path):
    session = sit(tmp_path / "season", seed=5, episodes=2)
    (row,) = fullest(session)
    opened(session)
    begin(page)
    click_hex(page, row)
    skip_to_debrief(page)
    press(page, "#go-on-debrief")

    credibility = session.season.standing.credibility
    expect(page.locator("#hint")).to_contain_text(f"was 7, and is now {credibility}")
    page.click("#offer-shelter")
    assert "New shelter" in click_hex(page, row)
    expect(page.locator("#budget")).to_contain_text("0")
    page.click("#go-on")

    expect(page.locator("#caption")).to_contain_text("Episode 2 of 2 · Turn 1")
    expect(page.locator("#briefing")).to_contain_text(f"credibility is {credibility} out of 10")
    expect(page.locator("#briefing")).to_contain_text(f"{18 * 1800 + 2600:,}")
    begin(page)
    skip_to_debrief(page)
    press(page, "#go-on-debrief")
    expect(page.frame_locator("#review-page").locator("body")).to_contain_text("New shelter")
    assert (session.stage, len(session.summary()["episodes"])) == (Stage.SEASON_OVER, 2)


def test_a_few_turns_on_porto_alegre(page, opened, porto_alegre_file, tmp_path):
    session = sit(tmp_path / "game", porto_alegre_file, "70mm/2h", lang="fr")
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


def test_a_tap_previews_and_only_confirming_orders(browser, session):
    phone = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
    session.begin()
    with served(share(session)) as (address, _), browser.new_context(**phone) as context:
        page = context.new_page()
        open_page(page, address)
        page.tap("#tool-evacuate")
        page.touchscreen.tap(*on_screen(page, page.evaluate("gisplanView.hexes.count >> 1")))
        expect(page.locator("#preview")).to_contain_text("Evacuate")
        assert session.game.given == []
        with playing(page):
            page.tap("#confirm")
        assert len(session.game.given) == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_pump_is_sent_to_a_crossing_by_its_two_hexes(page, opened, session):
    board = session.game.world.board
    near, far = board.links.ends[board.links.road_class.argmax()].tolist()
    opened(session)
    begin(page)
    page.click(".pin.unit[title='Pump truck P1'] svg")
    page.click("#job-pump")
    page.mouse.click(*on_screen(page, near))
    assert "Pump truck P1 · Pump" in preview(page, far)
    click_hex(page, far)
    assert session.game.given == [f"pump P1 {board.labels[near]} {board.labels[far]}"]


def test_the_facilitator_steers_the_players_page(page, opened, session):
    _, address = opened(session)
    begin(page)
    press(page, "#end-turn")
    desk = page.context.new_page()
    open_page(desk, address)
    expect(desk.locator("#secrets")).to_contain_text("70 mm")
    assert desk.evaluate("gisplanView.shownLayers().some(({ id }) => id === 'true')")

    desk.fill("#message", "<img src=x onerror=alert(1)> {{7*7}}")
    press(desk, "#message-form button")
    desk.select_option("#card", "political")
    press(desk, "#card-form button")
    expect(page.locator("#feed")).to_contain_text("<img src=x onerror=alert(1)> {{7*7}}")
    press(page, "#refuse")
    expect(desk.locator("#their-orders")).to_contain_text("Refuse the mayor")

    press(desk, "#hide-score")
    press(desk, "#pause")
    expect(page.locator("#curtain")).to_contain_text("Paused")
    expect(page.locator("[data-tally=capital]")).to_have_count(0)
    desk.select_option("#rewind", "1")
    press(desk, "#rewind-form button")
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
