import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import httpx
import pytest

from gisplan.errors import InputError, OutputError
from gisplan.games.flood.board.counters import CardKind
from gisplan.games.flood.episode import play
from gisplan.language.catalogue import catalogue
from gisplan.play.flood import game as game_module
from gisplan.play.flood.facilitator import share
from gisplan.play.flood.session import Stage, Timer
from gisplan.play.server.shared_game import StaleMoveError
from gisplan.workflows.games.run import replay_flood
from gisplan.workflows.games.saves.files import language_of
from tests.play.flood.playing import fullest, resume, sit
from tests.play.serving import served

RESULTS = {"index.html", "summary.json", "turns", "tables", "results.gpkg", "depth.tif"}


def evacuation(session):
    return f"evacuate {session.label(fullest(session)[0])}"


def views(session):
    shared = share(session)
    return [json.loads(shared.look(role))["view"] for role in shared.roles]


def names(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def test_a_game_resumed_after_any_move_shows_the_same_to_both_roles(session):
    moves = [
        lambda: session.paint([1, 2]),
        session.begin,
        lambda: session.order(evacuation(session)),
        lambda: session.order(f"move 1 {session.label(fullest(session)[0])}"),
        lambda: session.take_back(),
        session.end_turn,
        lambda: session.say("Hello"),
        lambda: session.play_card(CardKind.JAM, 3),
        lambda: session.hide_score(True),
        session.end_turn,
        lambda: session.rewind(2),
        lambda: session.pause(True),
    ]
    shown = views(session)
    for move in moves:
        move()
        before, shown = shown, views(session)
        assert views(resume(session.save_file)) == shown != before


def test_an_order_that_cannot_be_saved_is_not_given(session, monkeypatch):
    def fail(*_):
        raise OutputError("full")

    monkeypatch.setattr(game_module, "write_save", fail)
    for move in (lambda: session.order(evacuation(session)), session.end_turn):
        with pytest.raises(OutputError):
            move()
    assert (session.game.given, session.game.turn) == ([], 1)


def test_two_programs_cannot_write_over_each_others_orders(session):
    other = resume(session.save_file)
    session.order(evacuation(session))
    with pytest.raises(InputError, match="--resume"):
        other.end_turn()
    assert resume(session.save_file).game.given == [evacuation(session)]


def test_taking_an_order_back_returns_it_and_leaves_no_trace(session):
    before = views(session)
    session.order(evacuation(session))
    assert views(session)[0]["desk"]["left"] == before[0]["desk"]["left"] - 1
    session.take_back()
    assert views(session) == before


def test_the_player_cannot_take_back_a_past_order_or_a_facilitators_act(session):
    session.order(evacuation(session))
    session.end_turn()
    session.say("Hello")
    with pytest.raises(InputError, match="no such order"):
        session.take_back()


def test_a_refused_order_is_not_saved(session):
    for text in ("facilitator card jam", " Facilitator\nsay hi", "", "evacuate ?"):
        with pytest.raises(InputError):
            session.order(text)
    assert resume(session.save_file).game.save.orders == ()


def test_the_forecast_map_is_replaced_by_each_painting_and_closed_once_play_begins(session):
    session.paint([1, 2])
    session.paint([2, 3])
    session.begin()
    with pytest.raises(InputError):
        session.paint([4])
    session.end_turn()
    assert session.game.knowledge.forecast.nonzero()[0].tolist() == [2, 3]


def test_a_pause_stops_the_player_but_not_the_facilitator(session):
    session.pause(True)
    for move in (session.end_turn, session.run_on, lambda: session.order(evacuation(session))):
        with pytest.raises(InputError, match="paused"):
            move()
    session.say("Talk it over")
    session.close_turn()
    assert session.game.turn == 2


def test_a_secret_card_changes_nothing_that_the_player_sees(session):
    before = views(session)[0]
    session.play_card(CardKind.ROADWORKS, fullest(session)[0])
    assert views(session)[0] == before
    assert "Unlisted roadworks" in views(session)[1]["record"][0]["text"]


def test_a_card_that_cannot_be_played_is_refused_at_once(session):
    session.play_card(CardKind.POLITICAL)
    with pytest.raises(InputError, match="no further political"):
        session.play_card(CardKind.POLITICAL)


def test_skipping_ahead_stops_for_the_mayor(session):
    session.end_turn()
    session.end_turn()
    session.play_card(CardKind.POLITICAL)
    session.game.go_back(1, "replay")
    session.run_on()
    assert session.game.turn == 3
    assert views(session)[0]["desk"]["demand"]
    with pytest.raises(InputError, match="The mayor is waiting"):
        session.run_on()
    assert session.game.turn == 3


def test_a_rumour_is_told_as_one_of_the_last_turns_reports_and_stays_there(session):
    def reports():
        feed = views(session)[0]["feed"]
        return [
            (each["turn"], line)
            for each in feed
            for line in each["lines"]
            if "Residents" in line["text"]
        ]

    session.end_turn()
    session.end_turn()
    session.play_card(CardKind.RUMOUR, session.game.world.board.hexes - 1)
    told = reports()
    assert [turn for turn, _ in told if turn >= 2] == [2]
    session.end_turn()
    assert [line for line in reports() if line[0] <= 2] == told


def test_moves_that_do_not_conflict_both_go_through_and_others_do_not(session):
    session.begin()
    shared = share(session)
    player, facilitator = shared.roles

    def together(*moves):
        """Every move is chosen on the same view. Returns which were played."""
        revision, played = json.loads(shared.look(player))["revision"], []
        for role, name, values in moves:
            with suppress(StaleMoveError):
                shared.move(role, name, revision, json.dumps(values).encode())
                played.append(name)
        return played

    first, second = ({"text": f"evacuate only {session.label(row)}"} for row in (3, 4))
    say, end = (facilitator, "say", {"text": "Hello"}), (player, "end_turn", {})
    assert len(together((player, "order", first), say, (player, "order", second))) == 3
    assert together((player, "take_back", first), (player, "take_back", second), say, end, end) == [
        "take_back", "take_back", "say", "end_turn",
    ]  # fmt: skip
    mayor = (facilitator, "play_card", {"kind": "political"})
    assert together(mayor, end, (player, "order", first)) == ["play_card", "order"]
    assert together((facilitator, "rewind", {"turn": 2}), (player, "order", second)) == ["rewind"]
    assert together(end, (player, "order", second), (facilitator, "pause", {"paused": True})) == [
        "end_turn", "pause",
    ]  # fmt: skip


def test_two_clients_that_act_at_the_same_instant_are_both_served(session):
    session.begin()
    together = Barrier(2)

    def send(address, move, values):
        together.wait()
        return client.post(f"{address}move/{move}?revision={revision}", json=values).status_code

    with (
        served(share(session)) as (player, facilitator),
        httpx.Client(trust_env=False) as client,
        ThreadPoolExecutor(2) as pool,
    ):
        for turn in range(1, 4):
            revision = client.get(f"{player}view").json()["revision"]
            order = {"text": f"evacuate only {session.label(turn)}"}
            moves = (player, "order", order), (facilitator, "say", {"text": "Hello"})
            assert list(pool.map(send, *zip(*moves, strict=True))) == [200, 200]
            moves = (player, "end_turn", {}), (facilitator, "close_turn", {})
            assert sorted(pool.map(send, *zip(*moves, strict=True))) == [200, 409]
    resumed = resume(session.save_file).game
    assert (resumed.turn, len(resumed.save.orders)) == (4, 6)


def test_a_game_in_a_users_own_language_resumes_in_it_without_the_file(
    town_file, short_rules, tmp_path
):
    own = tmp_path / "de.toml"
    own.write_text('"word.order.evacuate" = "räumen"\n"play.cancel" = "Zurück"', "utf-8")
    session = sit(tmp_path / "game", town_file, "70mm/2h", lang=own, rules=short_rules)
    session.order(evacuation(session).replace("evacuate", "Räumen"))
    own.unlink()
    assert catalogue(language_of(session.folder))("play.cancel") == "Zurück"
    assert resume(session.folder).game.given == [evacuation(session)]


def test_a_rewind_undoes_orders_and_cards_and_keeps_a_record_of_them(session):
    order = evacuation(session)
    session.end_turn()
    session.order(order)
    session.play_card(CardKind.JAM)
    session.end_turn()
    session.rewind(2)
    save = resume(session.save_file).game.save
    (record,) = save.room.interventions
    assert (save.orders, save.turns_played) == ((), 1)
    assert (record.kind, record.turn, record.to_turn) == ("rewind", 3, 2)
    assert record.undone == ((2, order), (2, "facilitator card jam"))


def test_the_timer_ends_the_turn_and_waits_during_the_briefing_and_a_pause(session):
    now = [0.0]
    session.timer = Timer(lambda: now[0])
    session.game.arrange(timer_s=45)

    def wait(seconds):
        session.tick()
        now[0] += seconds
        return session.tick()

    assert not wait(500)
    session.begin()
    assert not wait(30)
    session.pause(True)
    assert not wait(500)
    session.pause(False)
    assert not wait(14)
    assert wait(1)
    assert (session.game.turn, session.seconds_left()) == (2, 45)


def test_a_hidden_score_holds_the_debrief_back(session):
    player = share(session).roles[0]
    session.hide_score(True)
    session.run_on()
    shown = views(session)[0]
    assert [shown[key] for key in ("capital", "debrief", "result")] == [None] * 3
    assert player.folder() is None
    assert "seed" not in session.summary()
    session.hide_score(False)
    assert (session.stage, player.folder()) == (Stage.DEBRIEF, session.folder)


def test_a_finished_game_is_a_whole_run_that_replays_to_the_same_result(session, tmp_path):
    session.order(f"evacuate {session.label(session.game.world.board.shelters.hex[0])}")
    session.say("Hello")
    session.run_on()
    again = replay_flood(session.save_file, tmp_path / "again", "en")
    assert names(session.folder) == names(again.folder) > RESULTS
    assert session.summary()["people"]["needless"] + session.summary()["people"]["saved"] > 0
    assert session.summary() | {"seconds": 0} == again.summary | {"seconds": 0}


def test_a_replay_meets_the_same_storm_dice_and_cards_and_keeps_the_first_attempt(session):
    order = evacuation(session)
    session.end_turn()
    session.order(order)
    session.end_turn()
    session.play_card(CardKind.COUNTERFLOW)
    session.run_on()
    first, events = session.summary(), session.game.episode.events
    (session.folder / "notes.txt").write_text("mine", "utf-8")
    session.replay(2)
    assert (session.game.turn, session.game.given) == (2, [])
    kept = {"game.json", "district.gpkg", "water.npz", "zones.npz", "attempts", "notes.txt"}
    assert names(session.folder) == kept
    assert resume(session.folder / "attempts" / "01").summary() == first
    session.order(order)
    assert play(session.game.world, log=session.game.save.log).events == events


def test_a_game_killed_while_its_results_were_written_writes_them_on_resuming(session):
    while not session.game.over:
        session.game.end_turn()
    assert session.stage is Stage.WAITING
    assert resume(session.folder).stage is Stage.DEBRIEF


def test_resuming_into_another_folder_leaves_the_first_alone(session, tmp_path):
    session.order(evacuation(session))
    saved = session.save_file.read_bytes()
    copy = resume(session.save_file, out=tmp_path / "copy")
    assert copy.game.given == session.game.given
    copy.end_turn()
    assert session.save_file.read_bytes() == saved


def test_with_no_seed_each_game_draws_its_own(town_file, short_rules, tmp_path):
    games = [sit(tmp_path / name, town_file, seed=None, rules=short_rules).game for name in "ab"]
    assert games[0].save.seed != games[1].save.seed


def test_the_planning_rules_play_with_no_limit_and_no_score(town_file, tmp_path):
    session = sit(tmp_path / "game", town_file, "70mm/2h", rules="planning", lang="fr")
    session.order(evacuation(session))
    player, facilitator = views(session)
    assert (player["desk"]["left"], player["capital"]) == (None, None)
    assert not any("Score" in line for line in facilitator["secrets"])
