"""The game or season being played, and what may be done at each of its stages.

The pages and the terminal both act through it, so they follow the same rules.
"""

import json
import time
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any

from gisplan.errors import InputError
from gisplan.games.flood.board.counters import CardKind
from gisplan.play.flood.game import Game
from gisplan.play.flood.opening import another_game
from gisplan.play.flood.season import SeasonGame, work_at
from gisplan.rules.works import WorkKind
from gisplan.workflows.games.saves.files import SAVE_FILE
from gisplan.workflows.results import SUMMARY_FILE


class Timer:
    """The time spent on a turn.

    It counts only between one `run` and the next, so it waits for a player to arrive.
    """

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._spent_s = 0.0
        self._since: float | None = None

    def reset(self) -> None:
        self._spent_s, self._since = 0.0, None

    def run(self, counting: bool) -> float:
        """Say whether time counts from now on, and return the seconds spent so far."""
        now = self._now()
        if self._since is not None:
            self._spent_s += now - self._since
        self._since = now if counting else None
        return self._spent_s


class Stage(StrEnum):
    """How far a game or a season has got, which decides what may be done."""

    BRIEFING = "briefing"  # with the forecast map
    ORDERS = "orders"
    WAITING = "waiting"  # over, but the debrief is held back or could not be written
    DEBRIEF = "debrief"
    WORKS = "works"
    SEASON_OVER = "season_over"


PLAYING = (Stage.BRIEFING, Stage.ORDERS)
CONCLUDED = (Stage.DEBRIEF, Stage.WORKS, Stage.SEASON_OVER)


class Session:
    """The game or season being played, and every action on it."""

    def __init__(self, played: Game | SeasonGame, timer: Timer | None = None) -> None:
        self._played = played
        self.words = played.words
        self.timer = timer or Timer()
        self.boards = 0  # goes up with each new episode, whose page must be loaded afresh
        self.on_new_save: Callable[[Path], None] = lambda _: None

    @property
    def season(self) -> SeasonGame | None:
        return self._played if isinstance(self._played, SeasonGame) else None

    @property
    def game(self) -> Game:
        return self._played.game if isinstance(self._played, SeasonGame) else self._played

    @property
    def folder(self) -> Path:
        return self._played.folder

    @property
    def save_file(self) -> Path:
        return self.folder / SAVE_FILE

    @property
    def stage(self) -> Stage:
        game, season = self.game, self.season
        if season and season.between:
            return Stage.SEASON_OVER if season.over else Stage.WORKS
        if not game.over:
            return Stage.ORDERS if game.room.begun or game.turn > 1 else Stage.BRIEFING
        return Stage.DEBRIEF if game.written and not game.room.score_hidden else Stage.WAITING

    @property
    def finished(self) -> bool:
        """Nothing is left to play, and nothing is held back."""
        return self.stage is (Stage.SEASON_OVER if self.season else Stage.DEBRIEF)

    def summary(self) -> dict[str, Any]:
        """That of the results, or else where the game stands, with no secret in it."""
        if self.finished:
            return dict(json.loads((self.folder / SUMMARY_FILE).read_text("utf-8")))
        return {"finished": False, "save": str(self.save_file), "turns_played": self.game.turn - 1}

    def seconds_left(self) -> float | None:
        room, playing = self.game.room, self.stage is Stage.ORDERS
        spent_s = self.timer.run(playing and not room.paused)
        return max(room.timer_s - spent_s, 0) if room.timer_s and playing else None

    def tick(self) -> bool:
        """End the turn if its time is up, and say whether it did."""
        if self.seconds_left() != 0:
            return False
        self.close_turn()
        return True

    # What moves are chosen on. Each mark changes whenever those above it do.

    def episode_mark(self) -> object:
        return self.boards

    def attempt_mark(self) -> object:
        return self.boards, sum(done.to_turn > 0 for done in self.game.room.interventions)

    def turn_mark(self) -> object:
        return self.attempt_mark(), self.game.turn, self.stage in PLAYING or self.stage

    def demand_mark(self) -> object:
        """Ending a turn must not refuse a mayor whom the player has not seen yet."""
        return self.turn_mark(), self.game.knowledge.demand

    # The player's moves.

    def paint(self, hexes: list[int]) -> None:
        self._allow(Stage.BRIEFING)
        self.game.paint([self.label(row) for row in sorted(set(hexes))])

    def begin(self) -> None:
        self._allow(*PLAYING)
        self.game.arrange(begun=True)

    def order(self, text: str) -> None:
        self._allow(*PLAYING)
        self.game.give(text)

    def take_back(self, text: str | None = None) -> None:
        """The last order, or the last with that text."""
        self._allow(*PLAYING)
        self.game.take_back(text)

    def end_turn(self) -> None:
        self._allow(*PLAYING)
        self.close_turn()

    def run_on(self) -> None:
        """Play to the end with no more orders, but stop where silence would be a refusal."""
        self._allow(*PLAYING)
        if self.game.unanswered:
            raise InputError(self.words("play.refused.mayor_waits"))
        self.close_turn()
        while not self.game.over and not self.game.knowledge.demand:
            self.close_turn()

    def write_debrief(self) -> None:
        self._allow(Stage.WAITING)
        self.game.finish()

    def replay(self, turn: int) -> None:
        self._allow(Stage.DEBRIEF)
        self.game.go_back(turn, "replay")
        self.timer.reset()

    def go_on(self, worst: bool = False) -> None:
        """From a debrief to a new storm or a season's works, and from those to the next episode."""
        self._allow(Stage.DEBRIEF, Stage.WORKS)
        if self.season and not self.season.between:
            self.season.close_episode()
            return
        if self.season:
            self.season.next_episode()
        else:
            self._played = another_game(self.game, worst)
            self.on_new_save(self.save_file)
        self.boards += 1
        self.timer.reset()

    def buy(self, kind: WorkKind, row: int) -> None:
        season = self.shopping()
        self.label(row)
        season.choose_works((*season.chapters[-1].bought, work_at(season, kind, row)))

    def refund(self, position: int) -> None:
        season = self.shopping()
        bought = season.chapters[-1].bought
        if not 0 <= position < len(bought):
            raise InputError(self.words("play.refused.nothing_to_take_back"))
        season.choose_works(bought[:position] + bought[position + 1 :])

    # The facilitator's moves, which a pause does not stop.

    def pause(self, paused: bool) -> None:
        if paused != self.game.room.paused:
            self.game.arrange("pause" if paused else "resume", paused=paused)

    def hide_score(self, hidden: bool) -> None:
        self._require(*PLAYING, Stage.WAITING, Stage.DEBRIEF)
        if hidden != self.game.room.score_hidden:
            self.game.arrange("hide_score" if hidden else "show_score", score_hidden=hidden)

    def play_card(self, kind: CardKind, row: int | None = None) -> None:
        self._require(*PLAYING)
        self.game.act(f"card {kind} {'' if row is None else self.label(row)}")

    def say(self, text: str) -> None:
        self._require(*PLAYING)
        self.game.act(f"say {text}")

    def rewind(self, turn: int) -> None:
        self._require(Stage.ORDERS, Stage.WAITING, Stage.DEBRIEF)
        self.game.go_back(turn, "rewind")
        self.timer.reset()

    def close_turn(self) -> None:
        self._require(*PLAYING)
        self.timer.reset()
        self.game.end_turn()
        self.game.finish()

    def label(self, row: int) -> str:
        labels = self.game.world.board.labels
        if not 0 <= row < len(labels):
            raise InputError(self.words("play.refused.off_board"))
        return labels[row]

    def shopping(self) -> SeasonGame:
        self._allow(Stage.WORKS)
        assert self.season
        return self.season

    def _allow(self, *stages: Stage) -> None:
        self._require(*stages)
        if self.game.room.paused:
            raise InputError(self.words("play.refused.paused"))

    def _require(self, *stages: Stage) -> None:
        if self.stage not in stages:
            raise InputError(self.words("play.refused.not_now"))
