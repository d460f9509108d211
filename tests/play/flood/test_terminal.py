import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gisplan.export.console import PlainConsole
from gisplan.language.catalogue import catalogue
from gisplan.play.flood.screen import water_table
from gisplan.play.flood.terminal import TerminalGame
from tests.export.flood.runs import FLOODS_AT, play_run, valley_town
from tests.play.flood.playing import fullest, sit


@pytest.fixture
def piped(gisplan, monkeypatch):
    def run(text, *args):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        return gisplan("play", "--terminal", *args)

    return run


@pytest.fixture
def options(town_file, short_rules):
    return town_file, "--rules", short_rules, "--seed", 1, "--no-cards"


def test_an_orders_file_piped_in_plays_as_it_does_in_run(
    piped, gisplan, options, session, tmp_path
):
    label = session.label(fullest(session)[0])
    orders = f"\ufeff# a plan\n0 forecast {label}\n1 move 1 {label}\r\n2 evacuate {label}\n"
    (tmp_path / "orders.txt").write_text(orders, encoding="utf-8")
    storm = (*options, "--storm", "70mm/2h", "--json")
    played = json.loads(piped(orders + "finish\n", *storm).out)
    run = json.loads(gisplan("run", *storm, "--orders", "orders.txt", "--no-maps").out)
    assert played["people"]["saved"] + played["people"]["needless"] > 0
    assert played | {"seconds": 0} == run | {"seconds": 0}


def test_the_end_of_the_input_leaves_a_game_to_resume(piped, options, session, tmp_path):
    label = session.label(fullest(session)[0])
    first = piped(f"end\nevacuate {label}\npanic\nunits\n", *options, "--out", "my game")
    assert first.code == 0
    for expected in ("Quarters", "Evacuate", "Refused: “panic”", "patrol", '--resume "my game'):
        assert expected in first.out
    assert "what the centre knows" in (tmp_path / "my game" / "known.html").read_text("utf-8")
    second = piped("undo\nquit\nend\n", "--resume", "my game/game.json", "--json")
    assert "Taken back" in second.err
    assert json.loads(second.out)["turns_played"] == 1


def test_a_french_game_takes_french_and_names_and_resumes_in_french(piped, options, tmp_path):
    lines = "évacuer Main Avenue vers East School\nfin\névacuer Nulle Part\nquitter\n"
    first = piped(lines, *options, "--lang", "fr", "--out", "a")
    assert "appelle «\xa0Nulle Part" in first.out
    save = json.loads((tmp_path / "a/game.json").read_text("utf-8"))
    assert save["orders"] == [[1, "evacuate @Main_Avenue to @East_School"]]
    assert "Tour 2 sur" in piped("", "--resume", "a").out
    (tmp_path / "a/water.npz").unlink()
    assert "introuvable" in piped("", "--resume", "a").err


def test_the_water_table_lists_known_deep_water_and_nothing_else():
    episode = play_run(valley_town()).episode
    assert water_table(episode.knowledge(FLOODS_AT - 1), catalogue()).row_count == 0
    known = episode.knowledge(FLOODS_AT)
    hexes, _, depths, sources, turns = (
        list(column.cells) for column in water_table(known, catalogue()).columns
    )
    assert known.board.labels[known.board.stations[0]] in hexes
    assert depths[0] == "water that only boats can cross"
    assert (set(sources), set(turns)) == ({"seen"}, {str(FLOODS_AT)})


def test_a_season_can_be_played_from_a_pipe(piped, options, session):
    quarter = session.game.world.board.quarter_names[0]
    lines = f"finish\nnext\nbuy drains {quarter}\nbuy moat 1\nnext\nfinish\nnext\n"
    summary = json.loads(piped(lines, *options, "--season", "--episodes", 2, "--json").out)
    bought = [episode["bought"] for episode in summary["episodes"]]
    assert bought == [[{"kind": "drains", "place": quarter}], []]


@pytest.mark.parametrize(
    ("args", "fix"),
    [
        (("--resume", "game.json", "--storm", "5y"), "Give --resume without"),
        (("--resume", "nothing.json"), "no file"),
        (("--season", "--storm", "5y"), "A season draws"),
        (("--episodes", 2), "Add --season"),
        (("--port", 8000), "starts no server"),
    ],
)
def test_options_that_cannot_work_are_refused(piped, tmp_path, args, fix):
    outcome = piped("", *args)
    assert (outcome.code, fix in outcome.err) == (2, True)
    assert not (tmp_path / "outputs").exists()


@pytest.fixture(scope="module")
def typed_at(town_file, short_rules, tmp_path_factory):
    session = sit(tmp_path_factory.mktemp("fuzz") / "game", town_file, rules=short_rules, lang="fr")
    return TerminalGame(session, PlainConsole(io.StringIO()))


WORDS = "evacuate stay convoy pump move preview undo buy replay help shelters quarters only to 1 P1"


@given(
    st.lists(st.sampled_from([*WORDS.split(), "0202", "0303"]) | st.text(max_size=5), max_size=5)
)
def test_no_line_stops_the_game(typed_at, words):
    typed_at.play(io.StringIO(" ".join(words) + "\nhelp\n"))
    assert typed_at.screen.console.file.getvalue().rstrip().endswith("la partie est enregistrée")
