"""A season under way: its finished chapters, the works being chosen, and the next episode."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gisplan.district.model import District
from gisplan.errors import InputError
from gisplan.export.flood.works import KINDS, kind_data, works_data
from gisplan.games.flood.board.counters import ROUNDING
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.season import Chapter, Season, close_chapter, draw_episode, open_season
from gisplan.language.catalogue import Catalogue
from gisplan.play.flood.game import Game
from gisplan.play.save_guard import SaveGuard
from gisplan.rules.works import QUARTER_WORKS, Work, WorkKind, Works
from gisplan.storage.atomic import result_folder
from gisplan.workflows.games.exercise import Setting, drawn_exercise, resettle, with_zones
from gisplan.workflows.games.run import HUMAN
from gisplan.workflows.games.saves.files import read_save, write_save
from gisplan.workflows.games.saves.flood import Room
from gisplan.workflows.games.saves.season import (
    SeasonSave,
    episode_folder,
    restore_chapters,
)
from gisplan.workflows.games.season import write_season


class SeasonGame:
    """A season being played by a person.

    `game` is the episode being played or, between two, the one just closed.
    """

    def __init__(self, folder: Path, save: SeasonSave, words: Catalogue) -> None:
        self.folder, self.save, self.words = folder, save, words
        self._guard = SaveGuard(folder, words)
        self.chapters = list(restore_chapters(folder, save))
        self.number = len(self.chapters)
        if not self.number or episode_folder(folder, self.number + 1).is_dir():
            self.number += 1
        self.game = Game.resume(episode_folder(folder, self.number), words)
        recounted = any(chapter.recount for chapter in self.chapters)
        if recounted or (self.chapters and not (folder / "index.html").is_file()):
            self._write(self.chapters)
        elif save.lang != words.lang or save.own_language or words.own_file:
            with self._guard.writing():
                write_save(folder, save, words)

    @classmethod
    def start(
        cls, folder: Path, setting: Setting, seed: int, episodes: int, room: Room, words: Catalogue
    ) -> "SeasonGame":
        rules, works = setting.rules, setting.works
        save = SeasonSave(
            seed=seed,
            rules=rules,
            player=HUMAN,
            episodes=episodes,
            works=works,
            bought=(),
        )
        with result_folder(folder) as draft:
            _start_episode(draft, setting, seed, open_season(rules, works), room, words)
            write_save(draft, save, words)
        return cls(folder, save, words)

    @classmethod
    def resume(cls, folder: Path, words: Catalogue) -> "SeasonGame":
        return cls(folder, read_save(folder, SeasonSave), words)

    @property
    def district(self) -> District:
        return self.game.exercise.setting.district

    @property
    def standing(self) -> Season:
        """Credibility, budget and works after the last closed episode."""
        if self.chapters:
            return self.chapters[-1].after
        return open_season(self.save.rules, self.save.works)

    @property
    def between(self) -> bool:
        return len(self.chapters) == self.number

    @property
    def over(self) -> bool:
        return len(self.chapters) >= self.save.episodes

    def close_episode(self) -> None:
        """Let the finished episode count. It cannot be replayed after this."""
        chapter = close_chapter(self.game.save.draw, self.game.episode, self.standing, ())
        self._write([*self.chapters, replace(chapter, recount=self.game.save.recount)])

    def choose_works(self, bought: Works) -> None:
        """Replace what is bought since the last episode."""
        last = self.chapters[-1]
        chapter = close_chapter(last.draw, last.episode, last.before, bought)
        self._write([*self.chapters[:-1], replace(chapter, recount=last.recount)])

    def next_episode(self) -> None:
        self._guard.check()
        setting, room = replace(self.game.exercise.setting, rules=self.save.rules), self.game.room
        kept = Room(timer_s=room.timer_s, score_hidden=room.score_hidden)
        self.game = _start_episode(
            self.folder, setting, self.save.seed, self.standing, kept, self.words
        )
        self.number += 1

    def _write(self, chapters: list[Chapter]) -> None:
        save = self.save.model_copy(update={"bought": tuple(c.bought for c in chapters)})
        with self._guard.writing():
            write_season(self.folder, save, self.district, chapters, self.words)
        self.save, self.chapters = save, chapters


def _start_episode(
    folder: Path, setting: Setting, seed: int, standing: Season, room: Room, words: Catalogue
) -> Game:
    draw = draw_episode(setting.rules, seed, standing)
    opening = replace(draw.opening, cards=setting.opening.cards)
    exercise = with_zones(drawn_exercise(resettle(setting, standing.works, opening), draw))
    return Game.start(episode_folder(folder, standing.episode + 1), exercise, words, room=room)


def work_at(season: SeasonGame, kind: WorkKind, row: int) -> Work:
    """The work that a hex stands for. InputError says why money would be wasted there."""
    board, standing = season.game.world.board, season.standing
    quarter = int(board.quarter[row])
    work = Work(
        kind=kind,
        place=board.quarter_names[quarter] if kind in QUARTER_WORKS else board.labels[row],
    )
    objections = {
        "dear": board.rules.works.costs.of(kind) > standing.budget + ROUNDING,
        "no_underpass": kind == "underpass" and row not in board.underpasses,
        "no_street": kind == "shelter" and not (board.routed[row] or board.present[row]),
        "there": (kind in ("sirens", "station", "underpass") and work in standing.works)
        or (kind == "sirens" and board.sirens[quarter])
        or (kind == "station" and row in board.stations),
    }
    for reason, holds in objections.items():
        if holds:
            raise InputError(season.words(f"play.works.refused.{reason}"))
    return work


def describe_works(season: SeasonGame, works: Works) -> list[dict[str, Any]]:
    """In the shape of an order's description, so that the page shows both alike."""
    words = season.words
    return [
        work
        | {
            "title": words("play.works.at", work=work["title"], place=work["place"]),
            "lines": [work["effect"]],
        }
        for work in works_data(season.district, works, season.save.rules, words)
    ]


def describe_offers(season: SeasonGame) -> list[dict[str, Any]]:
    """Underpasses are offered only in a town that has one."""
    rules, has_underpass = season.save.rules, season.game.world.board.underpasses.size > 0
    return [
        kind_data(kind, rules, season.words) | {"cost": rules.works.costs.of(kind)}
        for kind in KINDS
        if kind != "underpass" or has_underpass
    ]


def places_for_works(board: Board) -> dict[str, Any]:
    """What the map must show for a kind of work to be placed well."""
    return {"underpasses": board.underpasses, "sirens": board.sirens[board.quarter]}
