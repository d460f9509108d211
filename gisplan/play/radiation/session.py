"""A radiological game that people are playing, kept in its folder after every order."""

import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any

from gisplan.errors import OutputError
from gisplan.games.radiation.game import HUMAN, RadiationGame, play_on
from gisplan.language.catalogue import Catalogue
from gisplan.play.save_guard import SaveGuard
from gisplan.storage.atomic import check_replaceable, record_contents, result_folder
from gisplan.workflows.games.radiation import open_match, summarise, write_match
from gisplan.workflows.games.saves.files import SAVE_FILE, save_path, write_save
from gisplan.workflows.games.saves.radiation import Match, keep_match, save_of
from gisplan.workflows.results import SUMMARY_FORMAT, Result, choose_folder
from gisplan.workflows.scenario import RadiationRequest

FRESH_SEEDS = 1_000_000


class RadiationSession:
    """A game being played by people.

    `game` is never ahead of its save: an order that cannot be saved is not played.
    """

    def __init__(self, match: Match, folder: Path, words: Catalogue, guard: SaveGuard) -> None:
        self.match, self.folder, self.words, self._guard = match, folder, words, guard
        self.result: Result | None = None
        with guard.writing(), result_folder(folder) as draft:
            self._district = keep_match(draft, match)
            write_save(draft, save_of(match, self._district), words)
        self.go_on(match.game)

    @property
    def game(self) -> RadiationGame:
        return self.match.game

    @property
    def save_file(self) -> Path:
        return self.folder / SAVE_FILE

    @property
    def summary(self) -> dict[str, Any]:
        return {"format": SUMMARY_FORMAT, **summarise(self.game, self.words)}

    def go_on(self, game: RadiationGame) -> None:
        """Let the automatic players answer, then save. A game that is over gets its results."""
        match = replace(self.match, game=play_on(game))
        ours = _is_ours(self.folder)
        with self._guard.writing():
            write_save(self.folder, save_of(match, self._district), self.words)
        if ours:
            record_contents(self.folder)
        if match.game.state.ending:
            name = match.game.board.ground.name
            folder = self.folder if ours else choose_folder(None, name, "radiation")
            with self._guard.writing(), result_folder(folder) as draft:
                summary = write_match(draft, match, self.words)
            self.result = Result(folder, summary)
        self.match = match


def open_session(
    request: RadiationRequest, seats: list[str], out: Path | None, words: Catalogue
) -> RadiationSession:
    """A new game with a fresh seed and one person, unless told otherwise; or a resumed one.

    A game under way goes on in its own folder, so that the same command resumes it every time.
    """
    if request.resume is None and request.seed is None:
        request = replace(request, seed=secrets.randbelow(FRESH_SEEDS))
    file = request.resume and save_path(request.resume)
    guard = file and SaveGuard(file.parent, words)
    match = open_match(request, seats, default=[HUMAN, "good"])
    if file and out is None and not match.game.state.ending:
        out = file.parent if file.name == SAVE_FILE and _is_ours(file.parent) else None
    folder = choose_folder(out, match.game.board.ground.name, "radiation")
    if not (guard and file and file.parent.resolve() == folder.resolve()):
        guard = SaveGuard(folder, words)
    return RadiationSession(match, folder, words, guard)


def _is_ours(folder: Path) -> bool:
    """Whether gisplan wrote everything in the folder, so that it may be replaced."""
    try:
        check_replaceable(folder)
    except OutputError:
        return False
    return True
