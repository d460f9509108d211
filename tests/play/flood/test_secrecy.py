"""Two games that look alike so far must give the player the same bytes."""

import io
import json
from dataclasses import replace
from itertools import count

import numpy as np

from gisplan.export.console import PlainConsole
from gisplan.games.flood.bulletin import issue_bulletin, ladder
from gisplan.play.flood.facilitator import share
from gisplan.play.flood.game import Game
from gisplan.play.flood.session import Session
from gisplan.play.flood.terminal import TerminalGame
from gisplan.rules.ruleset import Rules
from gisplan.water.depths.readings import Readings
from gisplan.workflows.games.exercise import make_exercise
from tests.play.flood.playing import click_hex, fullest, open_page, playing, press, sit
from tests.play.serving import served

YEARS, TURNS = (3, 5), 3


def seed_with_the_same_bulletins(turn):
    def said(years, seed):
        return issue_bulletin(years, "y", Rules(), seed, turn)

    return next(seed for seed in count() if said(YEARS[0], seed) == said(YEARS[1], seed))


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

    with served(share(session)) as (address, _):
        page.route(f"{address}**", keep)
        page.route(is_poll, lambda route: route.fulfill(status=204))
        open_page(page, address)
        page.click("#to-map")
        press(page, "#begin")
        page.click("#tool-evacuate")
        page.click("#brush-1")
        for row in fullest(session, TURNS):
            click_hex(page, row)
            page.fill("#typed-order", f"move 1 {session.label(row)}")
            with playing(page):
                page.keyboard.press("Enter")
            press(page, "#end-turn")
        page.unroute_all(behavior="wait")
        page.goto("about:blank")
    moves = [reply for reply in replies if not reply[0].startswith("ask/")]
    return moves, {reply[3] for reply in replies if reply[0].startswith("ask/")}


def test_the_players_page_receives_the_same_in_two_storms_that_look_alike(
    page, town_file, tmp_path
):
    (tmp_path / "wet.toml").write_text("[storm.idf]\nhour_mm = 130")
    seed = seed_with_the_same_bulletins(TURNS + 1)
    sessions = [
        sit(tmp_path / f"{years}", town_file, f"{years}y", seed, rules=str(tmp_path / "wet.toml"))
        for years in YEARS
    ]
    (mild, mild_previews), (severe, severe_previews) = (recording(page, s) for s in sessions)
    hazards = [session.game.world.hazard for session in sessions]
    assert not np.array_equal(hazards[0].hex_m[TURNS], hazards[1].hex_m[TURNS])
    assert hazards[0].threatened.sum() < hazards[1].threatened.sum()
    assert len(mild) == 3 + 3 * TURNS
    assert mild == severe
    assert mild_previews == severe_previews != set()


def test_water_that_nobody_has_seen_yet_changes_nothing_that_the_player_is_sent(
    town_file, tmp_path
):
    """The same rain, so the same bulletins, but one town floods far from any unit or station."""
    dry = sit(tmp_path / "dry", town_file, "10mm/2h", cards=False)
    exercise, board = dry.game.exercise, dry.game.world.board
    watched = [*board.stations, *(unit.hex for unit in dry.game.knowledge.units)]
    unseen = np.ones(board.hexes, bool)
    unseen[np.concatenate([board.disc(row, 19) for row in watched])] = False
    minutes = 10.0 * np.arange(25)
    ground_m = exercise.flood.street_ground_m(minutes)
    ground_m[1:, np.isin(exercise.setting.district.streets["hex"], np.flatnonzero(unseen))] = 1
    readings = Readings.by_street(exercise.setting.district, minutes, ground_m)
    flood = replace(exercise.flood, readings=readings)
    flooded = replace(make_exercise(exercise.setting, flood, exercise.seed), zones=exercise.zones)
    wet = Session(Game.start(tmp_path / "wet", flooded, dry.words))
    assert wet.game.world.hazard.hex_class[1].max() > dry.game.world.hazard.hex_class[1].max()

    def sent(session):
        shared, order = share(session), f"evacuate {session.label(unseen.argmax())}"
        role, values = shared.roles[0], json.dumps({"text": order}).encode()
        # Residents' reports take two turns.
        turns = [shared.move(role, "end_turn", revision, b"") for revision in range(2)]
        preview = shared.ask(role, "order", values)
        return shared.page(role), turns, preview, shared.move(role, "order", 2, values)

    assert sent(wet) == sent(dry)


def test_the_opening_is_the_same_whatever_the_seed_and_the_storm(town_file, tmp_path):
    def opening(storm, seed):
        shared = share(sit(tmp_path / storm, town_file, storm, seed))
        return shared.page(shared.roles[0]), shared.look(shared.roles[0])

    assert opening("1y", 1) == opening("5y", 123_456_789)


def test_the_opening_does_not_say_which_of_its_storms_was_typed(town_file, short_rules, tmp_path):
    """100 mm is the worst storm still possible in both."""

    def opening(total_mm, rung):
        seed = next(n for n in count() if ladder(total_mm, "mm", Rules().bulletin, n)[1] == rung)
        storm = f"{total_mm}mm/1h"
        shared = share(sit(tmp_path / f"{total_mm}", town_file, storm, seed, rules=short_rules))
        return shared.page(shared.roles[0]), shared.look(shared.roles[0])

    page, view = opening(100, 3)
    assert (page, view) == opening(80, 2)
    assert "between 44 and 109 mm" in view


def test_the_terminal_and_its_map_are_the_same_in_two_storms(town_file, tmp_path):
    def shown(storm):
        session = sit(tmp_path / storm, town_file, storm)
        console = PlainConsole(io.StringIO())
        lines = f"evacuate {session.label(fullest(session)[0])}\nend\nunits\nshelters\n"
        TerminalGame(session, console).play(io.StringIO(lines))
        printed = console.file.getvalue().replace(str(session.folder), "")
        return printed, (session.folder / "known.html").read_bytes(), session.summary().keys()

    assert shown("1y") == shown("5y")
