import json

import httpx
import numpy as np
import pytest

from gisplan.errors import InputError
from gisplan.games.radiation.moves import destinations
from gisplan.games.radiation.orders import FlyOut, Go, Load
from gisplan.games.radiation.planner import plan_move
from gisplan.games.radiation.state import HEALTH
from gisplan.language.catalogue import catalogue
from gisplan.play.radiation.roles import share
from gisplan.play.radiation.session import open_session
from gisplan.workflows.scenario import RadiationRequest
from tests.export.reading import taps
from tests.games.radiation.clicks import PLACE, click_hex
from tests.play.serving import served

WORDS = catalogue()


def sit(folder, *seats, **request):
    return open_session(RadiationRequest(**request), list(seats), folder, WORDS)


def played(page, act, *arguments):
    """Do something that changes the game, and wait until the page shows it."""
    revision = int(page.evaluate("document.body.dataset.revision"))
    act(*arguments)
    page.wait_for_function(
        "next => document.body.matches(`[data-revision='${next}']:not([data-busy])`)",
        arg=revision + 1,
    )


def click_through_move(page, game):
    """Play by clicking what the good player would."""
    for order in plan_move(game.board, game.state, game.state.mover):
        if isinstance(order, Go):
            played(page, click_hex, page, order.hex)
        elif isinstance(order, Load):
            played(page, page.click, f"#load-{HEALTH[order.health]}")
        else:
            played(page, page.click, "#fly" if isinstance(order, FlyOut) else "#stop")


def test_a_round_is_played_by_clicking_then_resumed_and_finished(page, tmp_path):
    session = sit(tmp_path / "game", "human", "good", seed=1)
    with served(share(session)) as (address,):
        page.goto(address)
        page.wait_for_function("document.body.dataset.ready")
        lessons = page.inner_text("#how")
        page.click("#to-map")
        assert "Stamina" not in lessons
        page.on("dialog", lambda question: question.accept())
        opening, board = session.game, session.game.board
        legal = np.flatnonzero(destinations(board, opening.state, opening.state.mover))
        offered = page.locator("#legs option").evaluate_all("all => all.map(it => it.value)")
        assert offered[1:] == [board.ground.labels[place] for place in legal]

        click_hex(page, board.reactors[0].hex)
        assert "Not a legal move" in page.inner_text(".leaflet-popup")
        page.click(".leaflet-popup-close-button")
        played(page, click_hex, page, legal[0])
        assert session.game.state.mover.hex == legal[0]
        played(page, page.click, "#undo")
        assert (session.game.log, page.is_disabled("#undo")) == ((), True)

        for kind in ("bus", "car", "helicopter"):
            assert page.inner_text("h1") == f"Round 1: player 1, move your {kind}"
            click_through_move(page, session.game)
        assert page.inner_text("h1") == "Round 2: player 1, move your bus"
        assert session.game.state.waiting[0].sum() < 20

        resumed = sit(tmp_path / "resumed", resume=session.save_file)
        assert (resumed.game.log, resumed.game.seating) == (session.game.log, ("human", "good"))

        assert "Player 2" in page.inner_text("#latest")
        assert "Player 1's helicopter brings" in page.inner_text("#latest")
        assert page.locator("#latest li").first.bounding_box()["y"] < 600
        stop = page.locator("#stop").bounding_box()
        page.focus("#stop")
        played(page, page.keyboard.down, "Enter")
        for _ in range(3):
            page.keyboard.down("Enter")
        page.keyboard.up("Enter")
        page.press("#seat-1", "ArrowDown")
        assert page.inner_text("h1") == "Round 2: player 1, move your car"
        assert (session.game.seating[0], page.locator("#stop").bounding_box()) == ("human", stop)

        played(page, page.click, "#hand-over-1")
        verdict = page.inner_text("h1")
        page.click("#debrief")
        page.wait_for_selector("#turn-slider")
        assert page.inner_text("h1") == verdict
        page.goto("about:blank")
    assert (session.folder / "results.gpkg").is_file()


def test_a_game_with_cards_is_played_to_its_end_by_clicking(page, tmp_path):
    rules = "[radiation]\nboard_limit = 3\ncontamination = {choice_round = 1, spread_round = 1}"
    (tmp_path / "rules.toml").write_text(rules)
    options = {"players": 1, "contamination": True, "rules": str(tmp_path / "rules.toml")}
    session = sit(tmp_path / "game", seed=1, **options)
    with served(share(session)) as (address,):
        page.goto(address)
        page.wait_for_function("document.body.dataset.ready")
        lessons = page.inner_text("#how")
        page.click("#to-map")
        assert all(
            word in lessons for word in ("Counters:", "Your deck", "36 are harmful", "Stamina:")
        )
        assert page.is_disabled("#salvage")
        page.select_option("#target", "1 helicopter")
        played(page, page.click, "#salvage")
        page.check("#controls input")
        played(page, page.click, "#spread")
        board, state = session.game.board, session.game.state
        people = state.waiting[0].any(axis=1) & destinations(board, state, state.mover)
        played(page, click_hex, page, people.argmax())
        played(page, page.click, "#load-healthy")
        played(page, page.click, "#unload-healthy")
        page.on("dialog", lambda question: question.accept())
        while not session.game.state.ending:
            click_through_move(page, session.game)
        assert page.is_visible("#debrief")
        page.goto("about:blank")
    texts = [entry.text for entry in session.game.log]
    assert texts[:2] + texts[3:5] == [
        "salvage 1 helicopter",
        "spread 1",
        "load 2 healthy",
        "unload 1 healthy",
    ]


def test_a_game_is_played_to_its_end_by_touch_and_a_lost_server_is_noticed(browser, tmp_path):
    (tmp_path / "rules.toml").write_text("[radiation]\nboard_limit = 3\n")
    session = sit(tmp_path / "game", players=1, seed=1, rules=str(tmp_path / "rules.toml"))
    tablet = {"viewport": {"width": 1024, "height": 768}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**tablet) as context:
        page = context.new_page()
        with served(share(session)) as (address,):
            page.goto(address)
            page.tap("#to-map")
            game = session.game
            place = int(destinations(game.board, game.state, game.state.mover).argmax())
            at = page.evaluate(PLACE, place)
            played(page, lambda: page.tap(".folium-map", position={"x": at["x"], "y": at["y"]}))
            assert session.game.state.mover.hex == place
            stop = taps(page, "#stop")
            while not page.is_visible("#debrief"):
                played(page, stop)
            assert page.is_hidden("#offline")
        page.wait_for_selector("#offline")


def test_a_refusal_is_in_the_games_language(tmp_path):
    session = open_session(RadiationRequest(seed=1), [], tmp_path / "game", catalogue("fr"))
    with served(share(session)) as (address,):
        reply = httpx.post(f"{address}move/order?revision=0", json={"text": "fly"}, trust_env=False)
    assert "aérodrome" in reply.json()["error"]


def test_an_illegal_order_is_refused_and_changes_nothing(tmp_path):
    session = sit(tmp_path / "game", seed=987654)
    shared = share(session)
    (role,), saved = shared.roles, session.save_file.read_bytes()
    with pytest.raises(InputError, match="from an airfield only"):
        shared.move(role, "order", 0, b'{"text": "fly"}')
    with pytest.raises(InputError, match="no seat"):
        shared.move(role, "seat", 0, b'{"player": 6, "played_by": "human"}')
    assert session.save_file.read_bytes() == saved
    assert json.loads(shared.look(role))["view"]["seating"] == ["human", "good", "good", "good"]
    assert "987654" not in shared.look(role) + shared.page(role)


def test_a_file_added_during_a_game_survives_its_end(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = sit(tmp_path / "game", players=1, seed=1)
    (session.folder / "notes.txt").write_text("mine")
    shared = share(session)
    shared.move(shared.roles[0], "order", 0, b'{"text": "stop"}')
    shared.move(shared.roles[0], "seat", 1, b'{"player": 1, "played_by": "good"}')
    assert (session.folder / "notes.txt").read_text("utf-8") == "mine"
    assert (session.result.folder / "index.html").is_file()


def test_a_game_resumed_twice_from_the_same_file_keeps_the_orders_of_both_sessions(tmp_path):
    file = sit(tmp_path / "game", players=1, seed=1).save_file
    for _ in range(2):
        shared = share(sit(None, resume=file))
        shared.move(shared.roles[0], "order", 0, b'{"text": "stop"}')
    assert [entry.text for entry in sit(None, resume=file).game.log] == ["stop", "stop"]


def test_two_servers_on_one_save_do_not_overwrite_each_others_orders(tmp_path):
    file = sit(tmp_path / "game", players=1, seed=1).save_file
    first, second = (share(sit(None, resume=file)) for _ in range(2))
    first.move(first.roles[0], "order", 0, b'{"text": "stop"}')
    saved = file.read_bytes()
    with pytest.raises(InputError, match="Something else has changed"):
        second.move(second.roles[0], "seat", 0, b'{"player": 1, "played_by": "good"}')
    assert file.read_bytes() == saved
