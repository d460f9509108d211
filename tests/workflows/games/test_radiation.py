import json
import shutil

import pytest
from hypothesis import given, settings

from gisplan.errors import InputError
from gisplan.games.radiation.game import play_on
from gisplan.workflows.games.radiation import run_radiation
from gisplan.workflows.games.saves.radiation import restore_match
from gisplan.workflows.scenario import RadiationRequest
from tests.conftest import ROOT
from tests.towns import flags, lon_lat, write_town
from tests.workflows.damage import damaged

STORED = ROOT / "tests" / "workflows" / "stored" / "radiation-1.json"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    request = RadiationRequest(players=3, teams=2, contamination=True, seed=4)
    return run_radiation(request, out=tmp_path_factory.mktemp("radiation") / "game")


def timeless(summary):
    return {key: value for key, value in summary.items() if key != "seconds"}


def test_a_run_writes_a_map_a_round_and_accounts_for_all_twenty(finished):
    summary = finished.summary
    assert len(list((finished.folder / "turns").iterdir())) == summary["rounds"] + 1
    assert [p["saved"] + p["dead"] + p["stranded"] for p in summary["players"]] == [20] * 3
    assert "not from a dispersion model" in summary["assumptions"][0]
    assert len(finished.layer("hex_turns")) == 84 * (summary["rounds"] + 1)


def test_replay_gives_the_same_summary_and_pages(gisplan, finished, tmp_path):
    replay = gisplan("replay", finished.folder / "game.json", "--json", "--out", "again")
    assert timeless(json.loads(replay.out)) == timeless(finished.summary)
    pages = [folder / "index.html" for folder in (tmp_path / "again", finished.folder)]
    assert pages[0].read_bytes() == pages[1].read_bytes()


def test_a_save_of_the_first_format_still_replays():
    game = restore_match(STORED).game
    assert (game.state.round, game.state.tokens) == (5, (0, 0, 0, 0, 2, 1, 2))
    assert [service.saved for service in game.state.services] == [(10, 0, 0), (13, 0, 0)]


def test_run_finishes_a_saved_game(gisplan):
    summary = json.loads(gisplan("radiation", "run", "--resume", STORED, "--json").out)
    assert summary["ending"]
    assert summary["rounds"] > 5


def test_it_runs_on_porto_alegre_by_its_roads(gisplan, porto_alegre_file, tmp_path):
    outcome = gisplan("radiation", "run", porto_alegre_file, "--players=2", "--json", "--out=a")
    summary = json.loads(outcome.out)
    assert 30 <= summary["hexes"] <= 140
    assert all(player["saved"] > 5 for player in summary["players"])
    ground = restore_match(shutil.move(tmp_path / "a", tmp_path / "b")).game.board.ground
    assert sum(ground.population) == 812_935
    assert len(ground.cells) < len(ground.roads) < len(ground.grid.pairs)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--players=6"], "no place for 6 players"),
        (["--players=0"], "no place for 0 players"),
        (["--seats=good,good,good,good,good,good"], "no place for 6 players"),
        (["--players=2", "--teams=3"], "cannot form 3 teams"),
        (["--players=1", "--seats=good,random"], "names 2 players for 1"),
        (["--seats=clever"], "no player called 'clever'"),
        (["--seats=human"], "radiation play"),
        (["--resume", STORED, "--seed=2"], "keeps its own"),
        (["--resume=absent.json"], "no file"),
        (["nowhere"], "no district"),
    ],
)
def test_bad_options_get_one_message_and_write_nothing(gisplan, tmp_path, options, cause):
    outcome = gisplan("radiation", "run", *options)
    assert (outcome.code, outcome.err.count("\n"), cause in outcome.err) == (2, 1, True)
    assert list(tmp_path.iterdir()) == []


def test_a_district_too_small_is_refused(gisplan, tmp_path):
    gisplan("build", "small", *flags(write_town(tmp_path / "town", rings=2)))
    assert "too small for the radiological game" in gisplan("radiation", "run", "small").err


def test_a_reactor_off_the_board_is_refused_however_it_was_given(gisplan, tmp_path):
    files = write_town(
        tmp_path, sites=[("reactor", "Far", None, 0, 4000), ("police", "P", 1, 0, 0)]
    )
    assert gisplan("build", "town", *flags(files)).code == 0
    for options in ([], ["--sites", files["sites"]]):
        outcome = gisplan("radiation", "run", "town", *options)
        assert (outcome.code, "off the board" in outcome.err, "Far" in outcome.err) == (
            2,
            True,
            True,
        )
    files["sites"].write_text("kind,name,lon,lat\nreactor,Near,{},{}\n".format(*lon_lat(0, 0)))
    outcome = gisplan("radiation", "run", "town", "--players=1", "--sites", files["sites"])
    assert "6 reactors were placed by the seed" in outcome.out


def test_a_guessed_population_is_declared(gisplan, tmp_path):
    files = write_town(tmp_path, rings=4)
    del files["population"]
    assert gisplan("build", "town", *flags(files)).code == 0
    summary = json.loads(gisplan("radiation", "run", "town", "--players=1", "--json").out)
    assert any("No population was given" in note for note in summary["assumptions"])


@settings(max_examples=60)
@given(damaged(STORED.read_text("utf-8")))
def test_a_damaged_save_is_playable_or_refused_clearly(tmp_path, text):
    (tmp_path / "game.json").write_text(text, "utf-8")
    try:
        game = restore_match(tmp_path).game
    except InputError:
        return
    assert play_on(game).log[: len(game.log)] == game.log
