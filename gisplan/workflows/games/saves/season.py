"""A saved season: the works that were bought, and a saved game for each episode."""

from dataclasses import replace
from pathlib import Path

from pydantic import Field

from gisplan.errors import InputError
from gisplan.games.flood.episode import play
from gisplan.games.flood.season import (
    Chapter,
    close_chapter,
    open_season,
)
from gisplan.language.catalogue import error_from
from gisplan.rules.works import Works
from gisplan.workflows.games.saves.files import Save, save_path
from gisplan.workflows.games.saves.flood import recount, restore_exercise


class SeasonSave(Save):
    """The orders are in each episode's own save, in `episode_folder`."""

    game: str = "season"
    player: str
    episodes: int = Field(ge=1, le=100)  # to play in all
    works: Works = ()  # in place before the first episode
    bought: tuple[Works, ...]  # after each finished episode


def episode_folder(season_folder: Path, number: int) -> Path:
    """Where an episode's run is kept. They are numbered from 1."""
    return season_folder / "episodes" / f"{number:02}"


def restore_chapters(folder: Path, save: SeasonSave) -> tuple[Chapter, ...]:
    """The finished episodes of a saved season, by replaying each."""
    season, chapters = open_season(save.rules, save.works), []
    for number, bought in enumerate(save.bought, 1):
        exercise, game = restore_exercise(episode_folder(folder, number))
        # A long flood gives its episode more turns than the season's rules ask for.
        rules = game.rules.model_copy(update={"clock": save.rules.clock})
        if (rules, game.works) != (save.rules, season.works):
            raise error_from("errors.save.foreign", file=str(episode_folder(folder, number)))
        episode = play(exercise.world, log=game.log)
        note = recount(episode_folder(folder, number), game, episode)
        try:
            chapters.append(
                replace(close_chapter(game.draw, episode, season, bought), recount=note)
            )
        except InputError as error:
            raise error_from("errors.save.overspent", file=str(save_path(folder))) from error
        season = chapters[-1].after
    return tuple(chapters)
