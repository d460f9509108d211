"""A season: its episodes as run folders, and its own page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gisplan.district.model import District
from gisplan.export.flood.season import write_season_page
from gisplan.games.dice import DEFAULT_SEED
from gisplan.games.flood.board.hazard import BoardFlood
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.opening import Opening, clock
from gisplan.games.flood.players import check_player
from gisplan.games.flood.season import (
    Chapter,
    Draw,
    play_season,
)
from gisplan.language.assumptions import word_assumptions
from gisplan.language.catalogue import Catalogue, catalogue, error_from, explained
from gisplan.language.message import Message, message
from gisplan.progress import report, stage
from gisplan.rules.works import Works
from gisplan.sources.typed.works import format_works
from gisplan.storage.atomic import result_folder
from gisplan.water.storms.design import design_storm
from gisplan.workflows.games.exercise import (
    Exercise,
    drawn_exercise,
    open_setting,
    resettle,
    storm_hazards,
)
from gisplan.workflows.games.run import score_summary, write_run
from gisplan.workflows.games.saves.files import read_save, save_path, write_save
from gisplan.workflows.games.saves.flood import FloodSave, restore_exercise
from gisplan.workflows.games.saves.season import SeasonSave, episode_folder, restore_chapters
from gisplan.workflows.results import Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import Scenario


@explained
def run_season(
    district: str | Path,
    *,
    player: str | None = None,
    episodes: int | None = None,
    rules: str | None = None,
    seed: int | None = None,
    out: Path | None = None,
    lang: str = "en",
) -> Result:
    """Play a season with an automatic player, who also spends the budget."""
    words, player = catalogue(lang), check_player(player or "forecast")
    folder = choose_folder(out, Path(district).stem, "season")
    first, seed = open_setting(district, Scenario(rules=rules)), seed or DEFAULT_SEED
    count = episodes or first.rules.season.episodes
    setting_for = cache(lambda works, opening: resettle(first, works, opening))

    def prepare(works: Works, opening: Opening) -> tuple[Board, list[BoardFlood]]:
        periods = first.rules.bulletin.return_periods_y
        # Its clock is that of the episode as it is written, with turns enough for the storms.
        setting = drawn_exercise(
            setting_for(works, opening), Draw(seed, periods[0], opening)
        ).setting
        storms = [design_storm(setting.district, setting.rules, years) for years in periods]
        return setting.board, storm_hazards(setting, storms)

    seconds: Seconds = {}
    with stage(seconds, "game", "Playing"):
        chapters = play_season(first.rules, player, count, seed, prepare)
    exercises = (
        drawn_exercise(setting_for(chapter.before.works, chapter.draw.opening), chapter.draw)
        for chapter in chapters
    )
    bought = tuple(chapter.bought for chapter in chapters)
    save = SeasonSave(seed=seed, rules=first.rules, player=player, episodes=count, bought=bought)
    return _write_all(folder, save, first.district, chapters, exercises, words, seconds)


def replay_season(path: Path, out: Path | None, lang: str) -> Result:
    """Write a saved season again, as far as it was played."""
    words, save = catalogue(lang), read_save(path, SeasonSave)
    home = save_path(path).parent
    if not save.bought:
        raise error_from("errors.save.no_episode", file=str(path))
    district = restore_exercise(episode_folder(home, 1))[0].setting.district
    folder = choose_folder(out, district.name, "season")
    chapters = restore_chapters(home, save)
    exercises = (restore_exercise(episode_folder(home, n + 1))[0] for n in range(len(chapters)))
    return _write_all(folder, save, district, chapters, exercises, words, {})


def write_season(
    folder: Path,
    save: SeasonSave,
    district: District,
    chapters: Sequence[Chapter],
    words: Catalogue,
    seconds: Seconds | None = None,
) -> dict[str, Any]:
    """Write all but the episodes' own folders: the page, the works, the save and the summary."""
    recounts = [
        message("run.recount.in_episode", number=number, note=chapter.recount)
        for number, chapter in enumerate(chapters, 1)
        if chapter.recount
    ]
    assumed = (*recounts, *district.assumptions, *_episode_assumptions(folder, chapters))
    told = word_assumptions(assumed, words)
    assumptions = told["assumptions"]
    pages = [
        (episode_folder(Path(), n + 1) / "index.html").as_posix() for n in range(len(chapters))
    ]
    write_season_page(folder / "index.html", district, chapters, words, assumptions, pages)
    (folder / "works.toml").write_text(format_works(chapters[-1].after.works), encoding="utf-8")
    write_save(folder, save, words)
    summary = {
        "district": district.name,
        "player": save.player,
        "seed": save.seed,
        **told,
        "recount": " ".join(map(words, recounts)) or None,
        "credibility": chapters[-1].after.credibility,
        "episodes": [_chapter_summary(chapter, words) for chapter in chapters],
        "seconds": seconds or {},
    }
    return write_summary(folder, summary)


def _write_all(
    folder: Path,
    save: SeasonSave,
    district: District,
    chapters: Sequence[Chapter],
    exercises: Iterator[Exercise],
    words: Catalogue,
    seconds: Seconds,
) -> Result:
    with result_folder(folder) as draft:
        with stage(seconds, "write", "Writing the episodes"):
            for number, (chapter, exercise) in enumerate(zip(chapters, exercises, strict=True), 1):
                report(f"Writing episode {number}", (number - 1) / len(chapters))
                own = episode_folder(draft, number)
                own.mkdir(parents=True)
                write_run(
                    own,
                    exercise,
                    chapter.episode,
                    save.player,
                    words,
                    maps=False,
                    recounted=chapter.recount,
                )
        summary = write_season(draft, save, district, chapters, words, seconds)
    return Result(folder, summary)


def _episode_assumptions(folder: Path, chapters: Sequence[Chapter]) -> Iterator[Message]:
    """Each once. One that is not the same in every episode is given for the first that has it."""
    cases: dict[str, list[tuple[int, Message]]] = defaultdict(list)
    for number, chapter in enumerate(chapters, 1):
        water = read_save(episode_folder(folder, number), FloodSave).water
        for note in (*water.assumptions, *chapter.episode.assumptions):
            cases[note.key].append((number, note))
    for (number, first), *others in cases.values():
        if [note for _, note in others] == [first] * (len(chapters) - 1):
            yield first
        else:
            yield message("game.assumed.in_episode", number=number, note=first)


def _chapter_summary(chapter: Chapter, words: Catalogue) -> dict[str, Any]:
    opening = chapter.draw.opening
    return {
        "return_period_y": chapter.draw.return_period_y,
        "day": opening.day,
        "start": clock(opening, chapter.episode.board.rules, 0),
        **score_summary(chapter.episode),
        "verdict": words(chapter.verdict),
        "credibility": chapter.after.credibility,
        "bought": [work.model_dump() for work in chapter.bought],
    }
