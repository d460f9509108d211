"""One flood episode, from its options or from its save, written as a run's folder."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gisplan.export.defences import defence_summary
from gisplan.export.flood.pages import write_run_pages
from gisplan.export.flood.run import Run
from gisplan.export.gis.run import write_run_gis
from gisplan.export.planning.plan.orders import RULES_FILE
from gisplan.games.dice import DEFAULT_SEED
from gisplan.games.flood.debrief import Debrief, make_debrief
from gisplan.games.flood.episode import Episode, play
from gisplan.games.flood.orders.typed import log_in_log_words
from gisplan.games.flood.players import PLAYERS, check_player, make_player
from gisplan.games.flood.simulated import SimulatedEpisode
from gisplan.games.log import Log, parse_log
from gisplan.language.assumptions import word_assumptions
from gisplan.language.catalogue import Catalogue, catalogue, error_from, explained
from gisplan.language.message import Message, message
from gisplan.progress import stage
from gisplan.sources.typed.documents import read_text
from gisplan.storage.atomic import result_folder
from gisplan.workflows.games.advice import simulate_run
from gisplan.workflows.games.exercise import (
    Exercise,
    make_exercise,
    open_setting,
    storm_library,
    with_zones,
)
from gisplan.workflows.games.saves.files import write_save
from gisplan.workflows.games.saves.flood import (
    keep_episode,
    recount,
    restore_episode,
    restore_exercise,
)
from gisplan.workflows.planning.forecasts import across_range, worst_flood
from gisplan.workflows.results import Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import Scenario
from gisplan.workflows.storms import obtain_flood

PLAN_MINUTE = re.compile(r"\sat -?[0-9]+min$")
HUMAN = "human"
PLAN = "plan"  # what the pages call an evacuation that was simulated on the streets
PEOPLE = (
    "present", "no_upper_floor", "flooded", "cut_off", "unknown",
    "threatened", "saved", "left_behind", "needless", "victims",
)  # fmt: skip
SCORE = ("total", "bound", "capital", "recall", "precision")
POINTS = ("saved", "needless", "victims", "capital")


@explained
def run_flood(
    district: str | Path,
    scenario: Scenario,
    *,
    player: str | None = None,
    orders: Path | None = None,
    maps: bool = True,
    out: Path | None = None,
    lang: str = "en",
) -> Result:
    """Play a storm with an automatic player, a file of orders, or the file and then the player."""
    words = catalogue(lang)
    player = check_player(player) if player else HUMAN if orders else "forecast"
    log: Log = parse_log(read_text(orders, "orders file"), str(orders)) if orders else ()
    folder = choose_folder(out, Path(district).stem, "run")
    seconds: Seconds = {}
    with stage(seconds, "district", "Opening the district"):
        setting = open_setting(district, scenario)
    if orders and not setting.rules.advice:
        _refuse_a_plan(district, orders, log)
    with stage(seconds, "storm", "Solving the water"):
        obtain = worst_flood if across_range(scenario.storm) else obtain_flood
        flood = obtain(setting.district, scenario.request, setting.rules, setting.works)
        exercise = make_exercise(setting, flood, scenario.seed or DEFAULT_SEED)
    log = log_in_log_words(exercise.setting.board, log, words)
    seconds["water"] = flood.solver_seconds
    if setting.rules.advice:
        with stage(seconds, "game", "Simulating the evacuation"):
            episode, refused, notes = simulate_run(exercise, log, player)
        with result_folder(folder) as draft:
            summary = write_run(
                draft, exercise, episode, player, words, maps, seconds, notes, refused=refused
            )
        return Result(folder, summary)
    with stage(seconds, "forecast", "Solving the other storms that the forecast allows"):
        library = storm_library(exercise, milder=player == "forecast")
        exercise = with_zones(exercise, library)
    with stage(seconds, "game", "Playing"):
        automatic = None if player == HUMAN else make_player(player, exercise.world, library)
        episode = play(exercise.world, automatic, log)
    del library, automatic  # writing needs their memory
    with result_folder(folder) as draft:
        summary = write_run(draft, exercise, episode, player, words, maps, seconds)
    return Result(folder, summary)


def _refuse_a_plan(district: str | Path, orders: Path, log: Log) -> None:
    """Only a plan's orders have a minute. The game would score them as if they came late."""
    if any(PLAN_MINUTE.search(entry.text) for entry in log):
        beside = orders.with_name(RULES_FILE)
        rules = beside if beside.is_file() else "planning"
        words = "gisplan", "run", district, "--rules", rules, "--orders", orders
        command = " ".join(f'"{word}"' if " " in str(word) else str(word) for word in words)
        raise error_from("errors.plan_in_game", file=str(orders), command=command)


def replay_flood(path: Path, out: Path | None, lang: str, maps: bool = True) -> Result:
    """Play a save's orders again, on its own district and water."""
    words = catalogue(lang)
    seconds: Seconds = {"water": None}
    with stage(seconds, "district", "Opening the saved game"):
        exercise, save = restore_exercise(path)
    folder = choose_folder(out, exercise.setting.district.name, "replay")
    with stage(seconds, "game", "Playing"):
        episode = restore_episode(path, exercise, save)
    recounted = recount(path, save, episode)
    unfinished = save.turns_played < episode.turns
    notes = (message("run.unfinished", turn=save.turns_played),) if unfinished else ()
    with result_folder(folder) as draft:
        summary = write_run(
            draft, exercise, episode, save.player, words, maps, seconds, notes, recounted
        )
    return Result(folder, summary)


def write_run(
    folder: Path,
    exercise: Exercise,
    episode: Episode,
    player: str,
    words: Catalogue,
    maps: bool = True,
    seconds: Seconds | None = None,
    notes: tuple[Message, ...] = (),
    recounted: Message | None = None,
    refused: Log = (),
) -> dict[str, Any]:
    """Fill a folder with a finished episode's pages, GIS files, save and summary."""
    seconds = {"water": None} if seconds is None else seconds
    district, flood, depths = exercise.setting.district, exercise.flood, exercise.depths
    assumed = (recounted, *notes, *district.assumptions, *flood.assumptions, *episode.assumptions)
    told = word_assumptions(filter(None, assumed), words)
    assumptions = told["assumptions"]
    with stage(seconds, "debrief", "Comparing other ways to play"):
        debrief = make_debrief(episode)
    with stage(seconds, "maps", "Drawing the maps"):
        automatic = player if player in PLAYERS else None
        automatic = PLAN if isinstance(episode, SimulatedEpisode) else automatic
        run = Run(district, flood, depths, episode, debrief, assumptions, automatic)
        write_run_pages(folder, run, words, maps)
    with stage(seconds, "gis", "Writing the GIS files"):
        write_run_gis(folder, district, flood, depths, episode, words, assumptions)
    with stage(seconds, "save", "Saving the game"):
        save = keep_episode(folder, exercise, episode, player)
        write_save(folder, save.model_copy(update={"recount": recounted}), words)
    summary = {
        "district": district.name,
        "storm": words(flood.storm.title),
        "player": player,
        "seed": exercise.seed,
        "turns": episode.turns,
        **told,
        "recount": recounted and words(recounted),
        **_outcome(episode, debrief, refused, words),
        "defences": defence_summary(flood.defences, words, flood.storm.clock),
        "peak_level_m": flood.storm.peak_level_m,
        "screening": not district.terrain.fine,
        "works_built": [work.model_dump() for work in episode.board.town.works],
        "credits": list(district.credits),
        "water_m3": asdict(flood.balance) if flood.balance else None,
        "seconds": seconds,
    }
    return write_summary(folder, summary)


def score_summary(episode: Episode) -> dict[str, Any]:
    """The `people` and `score` entries of a summary."""
    score = episode.score
    return {
        "people": {name: getattr(score, name) for name in PEOPLE},
        "score": {name: getattr(score, name) for name in SCORE}
        | {"points": {name: getattr(score, f"points_{name}") for name in POINTS}},
    }


def _outcome(episode: Episode, debrief: Debrief, refused: Log, words: Catalogue) -> dict[str, Any]:
    board, unknown = episode.board, episode.hazard.unknown
    return {
        **score_summary(episode),
        "threatened_hexes": int((episode.hazard.threatened > 0).sum()),
        "unknown_by_hex": [
            {
                "label": board.labels[row],
                "h3": board.h3[row],
                "quarter": board.quarter_names[board.quarter[row]],
                "people": int(unknown[row]),
            }
            for row in unknown.nonzero()[0]
        ],
        "comparisons": {
            name: {"saved": other.saved, "needless": other.needless, "total": other.total}
            for name, other in debrief.comparisons.items()
        },
        "refused_orders": [
            {"order": str(entry), "reason": words(entry.refusal)}
            for entry in (*episode.log, *refused)
            if entry.refusal
        ],
    }
