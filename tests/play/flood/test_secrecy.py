"""Two games that look alike so far must give the player the same bytes."""

import io

import numpy as np
from rich.console import Console

from gisplan.play.flood.facilitator import make_table
from gisplan.play.flood.terminal import TerminalGame
from tests.play.flood.sittings import click_hex, fullest, open_page, playing, press, sit
from tests.play.serving import served

# With this seed, the bulletins of these two storms agree for as long as the test plays.
STORMS, SEED, TURNS = ("3y", "5y"), 3, 3


def recording(page, session):
    """Every reply that the page gets while it plays a few turns, apart from "no change"."""
    replies = []

    def keep(route):
        reply = route.fetch()
        if reply.status != 204:
            headers = {name: value for name, value in reply.headers.items() if name != "date"}
            path = route.request.url.removeprefix(address)
            replies.append((path, reply.status, headers, reply.body()))
        route.fulfill(response=reply)

    # Polls would race with moves, and so come in a different order each time.
    def is_poll(url):
        return "view?since=" in url and not url.endswith("-1")

    with served(make_table(session)) as (address, _):
        page.route(f"{address}**", keep)
        page.route(is_poll, lambda route: route.fulfill(status=204))
        open_page(page, address)
        page.click("#to-map")
        press(page, "#begin")
        for row in fullest(session, TURNS):
            click_hex(page, row)
            page.fill("#typed-order", f"move {session.game.turn} {session.label(row)}")
            with playing(page):
                page.keyboard.press("Enter")
            press(page, "#end-turn")
        page.unroute_all(behavior="wait")
        page.goto("about:blank")
    moves = [reply for reply in replies if not reply[0].startswith("ask/")]
    return moves, {reply[3] for reply in replies if reply[0].startswith("ask/")}


def test_the_players_page_receives_the_same_in_two_storms_that_look_alike(page, tmp_path):
    sessions = [sit(tmp_path / storm, storm=storm, seed=SEED) for storm in STORMS]
    (mild, mild_previews), (severe, severe_previews) = (recording(page, s) for s in sessions)
    hazards = [session.game.world.hazard for session in sessions]
    assert not np.array_equal(hazards[0].hex_m[TURNS], hazards[1].hex_m[TURNS])
    assert hazards[0].threatened.sum() < hazards[1].threatened.sum()
    assert len(mild) == 3 + 3 * TURNS
    assert mild == severe
    assert mild_previews == severe_previews != set()


def test_the_opening_is_the_same_whatever_the_seed_and_the_storm(town_file, tmp_path):
    def opening(storm, seed):
        table = make_table(sit(tmp_path / storm, town_file, storm, seed))
        return table.page(table.doors[0]), table.look(table.doors[0])

    assert opening("1y", 1) == opening("5y", 123_456_789)


def test_the_terminal_and_its_map_are_the_same_in_two_storms(town_file, tmp_path):
    def shown(storm):
        session = sit(tmp_path / storm, town_file, storm, SEED)
        console = Console(file=io.StringIO(), markup=False)
        lines = f"evacuate {session.label(fullest(session)[0])}\nend\nunits\nshelters\n"
        TerminalGame(session, console).play(io.StringIO(lines))
        printed = console.file.getvalue().replace(str(session.folder), "")
        return printed, (session.folder / "known.html").read_bytes(), session.summary().keys()

    assert shown("1y") == shown("5y")
