"""Files of the first format, which every later version must open, and damaged copies of them."""

import json
import zipfile

import pytest
from hypothesis import given, settings

from gisplan.errors import InputError
from gisplan.games.flood.episode import play
from gisplan.language.catalogue import catalogue
from gisplan.play.flood.game import Game
from gisplan.sources.typed.rulesets import read_rules
from gisplan.sources.typed.works import read_works
from gisplan.workflows.games.saves.files import language_of, read_save
from gisplan.workflows.games.saves.flood import FloodSave, restore_exercise
from gisplan.workflows.games.saves.season import SeasonSave, restore_chapters
from tests.conftest import ROOT
from tests.workflows.damage import damaged, replaced

STORED = ROOT / "tests" / "workflows" / "stored"


def unpacked(game, tmp_path):
    with zipfile.ZipFile(STORED / f"{game}-1.zip") as archive:
        archive.extractall(tmp_path / game)
    return tmp_path / game


def save_text(game):
    with zipfile.ZipFile(STORED / f"{game}-1.zip") as archive:
        return archive.read("game.json").decode()


def test_a_flood_of_the_first_format_keeps_its_orders_and_says_that_it_is_recounted(
    gisplan, tmp_path
):
    folder, old = unpacked("flood", tmp_path), {"threatened": 1437, "saved": 966, "needless": 100}
    (folder / "summary.json").write_text(json.dumps({"people": old, "score": {"total": 4082}}))
    replay = gisplan("replay", folder, "--json", "--no-maps", "--out", "new", "--lang", "fr")
    summary, save = json.loads(replay.out), json.loads((tmp_path / "new/game.json").read_text())
    assert (save["format"], save["orders"]) == (2, json.loads(save_text("flood"))["orders"])
    assert [entry["order"] for entry in summary["refused_orders"]] == ["2 evacuate 9999"]
    assert 0 < summary["people"]["saved"] < summary["people"]["threatened"]
    assert "au lieu de 966" in summary["recount"]
    again = json.loads(gisplan("replay", "new", "--json", "--no-maps").out)
    assert [again[key] for key in ("people", "recount")] == [summary["people"], summary["recount"]]


def test_a_season_of_the_first_format_keeps_its_works_and_says_so_too(gisplan, tmp_path):
    summary = json.loads(gisplan("replay", unpacked("season", tmp_path), "--json").out)
    assert [len(episode["bought"]) for episode in summary["episodes"]] == [1, 0]
    assert summary["recount"].startswith("Episode 1: This game was saved by an earlier version")


def test_an_old_game_with_long_turns_keeps_the_time_of_every_rule(tmp_path):
    folder = unpacked("flood", tmp_path)
    (folder / "game.json").write_text(
        replaced(save_text("flood"), ["rules", "clock", "turn_min"], 30)
    )
    rules = read_save(folder, FloodSave).rules
    assert (rules.clock.step_min, rules.progress.base_min, rules.bulletin.exact_min) == (
        30,
        90,
        210,
    )


def test_a_resumed_game_is_recounted_once_and_keeps_its_turn(tmp_path):
    folder, turns = unpacked("flood", tmp_path), 5
    (folder / "game.json").write_text(replaced(save_text("flood"), ["turns_played"], turns))
    first = Game.resume(folder, catalogue("fr"))
    assert (first.turn, first.recount_note.key) == (turns + 1, "run.recount.unknown")
    assert language_of(folder) == "fr"
    changed = replaced((folder / "game.json").read_text(), ["count", "threatened"], 1)
    (folder / "game.json").write_text(changed)
    assert Game.resume(folder, catalogue()).recount_note.key == "run.recount.under_way"


def test_a_ruleset_of_the_first_format_is_read():
    rules = read_rules(STORED / "rules-1.toml")
    assert (rules.storm.idf.hour_mm, rules.alert.siren_share) == (90, 0.5)
    assert (rules.centre.orders, rules.fabrics["marsh"].retention) == ((4, 5, 8, 12), 0.6)


def test_works_of_the_first_format_are_read():
    assert [(work.kind, work.place) for work in read_works(STORED / "works-1.toml")] == [
        ("shelter", "0503"),
        ("station", "303"),
        ("drains", "Street 3"),
        ("sirens", "Street 6"),
    ]


@pytest.mark.parametrize(
    ("game", "path", "value", "words"),
    [
        ("flood", ["format"], 3, "from a newer gisplan"),
        ("season", ["format"], 3, "from a newer gisplan"),
        ("flood", ["game"], "chess", "is not a saved game"),
        ("flood", ["opening", "credibility"], 11, "credibility must be from 0 to 10"),
        ("flood", ["opening", "day"], "someday", "no time of the week"),
        ("flood", ["works"], [], "does not belong to this game"),
        ("flood", ["water", "file"], "../water.npz", "is damaged"),
        ("flood", ["district", "fingerprint"], "", "does not belong to this game"),
        ("season", ["bought"], [], "No episode"),
        ("season", ["bought", 0], [], "does not belong to this game"),
        ("season", ["bought", 0], [{"kind": "shelter", "place": "0503"}] * 2, "its budget"),
    ],
)
def test_a_changed_save_gets_one_message_and_writes_nothing(
    gisplan, tmp_path, game, path, value, words
):
    (unpacked(game, tmp_path) / "game.json").write_text(replaced(save_text(game), path, value))
    outcome = gisplan("replay", game)
    assert (outcome.code, outcome.err.count("\n"), words in outcome.err) == (2, 1, True)
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize("name", ["game.json", "water.npz", "district.gpkg"])
def test_a_file_of_a_save_that_is_cut_short_or_missing_is_named(gisplan, tmp_path, name):
    file = unpacked("flood", tmp_path) / name
    for harm in (lambda: file.write_bytes(file.read_bytes()[:5000]), file.unlink):
        harm()
        outcome = gisplan("replay", "flood")
        assert (outcome.code, name in outcome.err) == (2, True)


@given(damaged(save_text("flood")))
def test_a_damaged_flood_is_playable_or_refused_by_name(tmp_path, text):
    folder = unpacked("flood", tmp_path)
    (folder / "game.json").write_text(text)
    try:
        exercise, save = restore_exercise(folder)
        assert play(exercise.world, log=save.log).score.present >= 9500
    except InputError as error:
        assert str(folder) in str(error)  # noqa: PT017


@settings(max_examples=20)
@given(damaged(save_text("season")))
def test_a_damaged_season_is_playable_or_refused_by_name(tmp_path, text):
    folder = unpacked("season", tmp_path)
    (folder / "game.json").write_text(text)
    try:
        save = read_save(folder, SeasonSave)
        assert len(restore_chapters(folder, save)) == len(save.bought)
    except InputError as error:
        assert str(folder) in str(error)  # noqa: PT017
