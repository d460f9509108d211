"""One episode under way. Every change reaches its save first, and memory only after."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gisplan.errors import InputError
from gisplan.games.flood.board.counters import Event
from gisplan.games.flood.episode import Episode
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.desk import Desk, check_order
from gisplan.games.flood.orders.grammar import FACILITATOR, is_act
from gisplan.games.flood.orders.typed import in_log_words
from gisplan.games.flood.score import score_of
from gisplan.games.flood.state import State
from gisplan.games.flood.turn.feed import merged
from gisplan.games.flood.turn.step import briefing, opening_state, step
from gisplan.language.catalogue import Catalogue, error_from
from gisplan.play.flood.results import has_results, shelve_results, write_results
from gisplan.play.save_guard import SaveGuard
from gisplan.storage.atomic import result_folder
from gisplan.workflows.games.exercise import Exercise
from gisplan.workflows.games.run import HUMAN
from gisplan.workflows.games.saves.files import DISTRICT_FILE, write_save
from gisplan.workflows.games.saves.flood import (
    Count,
    FloodSave,
    Gesture,
    Intervention,
    Room,
    keep_exercise,
    recount,
    restore_exercise,
)

FORECAST = "forecast"
LONGEST_LOG = 2_000_000  # characters; a save must stay small enough to be read again


class Game:
    """An episode being played by a person, with its save.

    `states[t]` is the end of turn t. The log may already hold lines for later turns.
    """

    def __init__(
        self, folder: Path, exercise: Exercise, save: FloodSave, words: Catalogue, guard: SaveGuard
    ) -> None:
        self.folder, self.exercise, self.save, self.words = folder, exercise, save, words
        if save.simulated:
            raise error_from("errors.save.simulated", file=str(folder))
        self.world = exercise.world
        self.states = [opening_state(self.world)]
        for turn in range(1, min(save.turns_played, self.world.turns) + 1):
            self.states.append(step(self.world, self.states[-1], self._texts(turn)))
        self._knowledge: Knowledge | None = None
        self._guard = guard
        self.recount_note = recount(folder, save, self.episode)
        if save.count != self._count(self.states[-1]):
            # Results that were counted otherwise are kept, and written afresh beside them.
            shelve_results(folder)
            self._write(count=self._count(self.states[-1]), recount=self.recount_note)

    @classmethod
    def start(cls, folder: Path, exercise: Exercise, words: Catalogue, **fields: Any) -> "Game":
        """Save a game in a new folder. `fields` replace those of its save at the opening."""
        with result_folder(folder) as draft:
            save = keep_exercise(draft, exercise, HUMAN).model_copy(update=fields)
            write_save(draft, save, words)
        setting = replace(exercise.setting, district_file=folder / DISTRICT_FILE)
        return cls(
            folder, replace(exercise, setting=setting), save, words, SaveGuard(folder, words)
        )

    @classmethod
    def resume(cls, folder: Path, words: Catalogue) -> "Game":
        guard = SaveGuard(folder, words)
        return cls(folder, *restore_exercise(folder), words, guard)

    @property
    def turn(self) -> int:
        """The turn whose orders are being given; one past the last once the game is over."""
        return len(self.states)

    @property
    def over(self) -> bool:
        return self.turn > self.world.turns

    @property
    def written(self) -> bool:
        return has_results(self.folder)

    @property
    def room(self) -> Room:
        return self.save.room

    @property
    def episode(self) -> Episode:
        return Episode(self.world, tuple(self.states))

    @property
    def knowledge(self) -> Knowledge:
        """What the centre knows now. It is the same object until there is more to know."""
        if self._knowledge is None:
            self._knowledge = (
                self.episode.knowledge(self.world.turns)
                if self.over
                else briefing(self.world, self.states[-1], self._texts(self.turn))
            )
        return self._knowledge

    @property
    def news(self) -> tuple[Event, ...]:
        """All that the centre has been told. A rumour joins the true reports of its turn."""
        past = (event for state in self.states[1:] for event in state.events if not event.secret)
        return merged(self.world.board, [*past, *(() if self.over else self.knowledge.events)])

    @property
    def given(self) -> list[str]:
        """The player's orders this turn, apart from the forecast map."""
        return [self.save.orders[line][1] for line in self._own_lines()]

    @property
    def unanswered(self) -> bool:
        """Whether ending the turn now would refuse the mayor."""
        return bool(self.knowledge.demand and Desk(self.knowledge, self.given).demand)

    @property
    def forecasts(self) -> list[str]:
        return [text for text in self._texts(1) if _is_forecast(text)]

    def give(self, text: str) -> None:
        text = in_log_words(self.world.board, text, self.words)
        if refusal := check_order(self.knowledge, self.given, text):
            raise InputError(self.words(refusal))
        self._write(orders=self._with_line(text))

    def take_back(self, text: str | None) -> None:
        """Withdraw the last of `given`, or the last with that text."""
        orders = self.save.orders
        lines = [line for line in self._own_lines() if text in (None, orders[line][1])]
        if not lines:
            raise InputError(self.words("play.refused.nothing_to_take_back"))
        self._write(orders=orders[: lines[-1]] + orders[lines[-1] + 1 :])

    def paint(self, labels: list[str]) -> None:
        """Replace the forecast map."""
        kept = tuple(line for line in self.save.orders if not _is_forecast(line[1]))
        painted = [(1, " ".join([FORECAST, *labels]))] if labels else []
        self._write(orders=(*painted, *kept))

    def act(self, deed: str) -> None:
        """Play a facilitator's card or message, which the centre learns of at once."""
        text = " ".join([FACILITATOR, *deed.split()])
        acts = [*filter(is_act, self._texts(self.turn)), text]
        if refusal := step(self.world, self.states[-1], acts).log[len(acts) - 1].refusal:
            raise InputError(self.words(refusal))
        self._write(orders=self._with_line(text))
        self._knowledge = None

    def arrange(self, gesture: Gesture | None = None, **changes: Any) -> None:
        """Change the room, and keep a record if the change is a facilitator's gesture."""
        record = [Intervention(turn=self.turn, kind=gesture)] if gesture else []
        self._write(room=self._room_with(*record, **changes))

    def end_turn(self) -> None:
        state = step(self.world, self.states[-1], self._texts(self.turn))
        room = self._room_with(begun=True)
        self._write(turns_played=self.turn, count=self._count(state), room=room)
        self.states.append(state)
        self._knowledge = None

    def finish(self) -> None:
        """Write the run's folder, if the game is over and it is not there yet."""
        if self.over and not self.written:
            write_results(self.folder, self.exercise, self.episode, self.save, self.words)

    def go_back(self, turn: int, gesture: Gesture) -> None:
        """Return to the start of a turn. A replay meets the facilitator's later cards again."""
        latest = min(self.turn, self.world.turns)
        if not 1 <= turn <= latest:
            raise InputError(self.words("play.refused.no_such_turn", latest=latest))

        def stands(line: tuple[int, str]) -> bool:
            when, text = line
            lasting = _is_forecast(text) or (gesture == "replay" and is_act(text))
            return lasting or max(when, 1) < turn

        undone = tuple(line for line in self.save.orders if not stands(line))
        record = Intervention(turn=self.turn, kind=gesture, to_turn=turn, undone=undone)
        self._guard.check()
        shelve_results(self.folder)
        self._write(
            orders=tuple(filter(stands, self.save.orders)),
            turns_played=turn - 1,
            count=self._count(self.states[turn - 1]),
            recount=None,
            player=HUMAN,
            room=self._room_with(record, begun=True),
        )
        del self.states[turn:]
        self._knowledge = None

    def _count(self, state: State) -> Count:
        return Count.of(score_of(self.world, state))

    def _texts(self, turn: int) -> list[str]:
        return [text for when, text in self.save.orders if max(when, 1) == turn]

    def _own_lines(self) -> list[int]:
        return [
            line
            for line, (when, text) in enumerate(self.save.orders)
            if max(when, 1) == self.turn and not is_act(text) and not _is_forecast(text)
        ]

    def _with_line(self, text: str) -> tuple[tuple[int, str], ...]:
        if len(text) + len(self._guard.seen) > LONGEST_LOG:
            raise InputError(self.words("play.refused.log_full"))
        return tuple(sorted([*self.save.orders, (self.turn, text)], key=lambda line: line[0]))

    def _room_with(self, *record: Intervention, **changes: Any) -> Room:
        changes["interventions"] = (*self.room.interventions, *record)
        return self.room.model_copy(update=changes)

    def _write(self, **changes: Any) -> None:
        save = self.save.model_copy(update=changes)
        with self._guard.writing():
            write_save(self.folder, save, self.words)
        self.save = save


def _is_forecast(text: str) -> bool:
    return text.lower().split(maxsplit=1)[:1] == [FORECAST]
