"""A whole episode: play it from a log, a player or both, and keep every turn."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from gisplan.games.flood.board.counters import Event
from gisplan.games.flood.board.hazard import BoardFlood
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.knowledge import Knowledge, Player, knowledge_of
from gisplan.games.flood.score import Score, score_of
from gisplan.games.flood.state import State
from gisplan.games.flood.turn.step import opening_state, step
from gisplan.games.log import Entry, Log
from gisplan.language.message import Message, message


@dataclass(frozen=True, eq=False)
class Episode:
    """`states[t]` is the end of turn t. An episode in progress has fewer states."""

    world: World
    states: tuple[State, ...]
    unplayed: Log = ()  # orders for turns past the end, refused

    @property
    def board(self) -> Board:
        return self.world.board

    @property
    def hazard(self) -> BoardFlood:
        return self.world.hazard

    @property
    def turns(self) -> int:
        return len(self.states) - 1

    @property
    def log(self) -> Log:
        return tuple(entry for state in self.states for entry in state.log) + self.unplayed

    @property
    def events(self) -> tuple[Event, ...]:
        return tuple(event for state in self.states for event in state.events)

    @property
    def assumptions(self) -> tuple[Message, ...]:
        return self.board.assumptions + self.hazard.assumptions

    @cached_property
    def score(self) -> Score:
        return score_of(self.world, self.states[-1])

    def knowledge(self, turn: int) -> Knowledge:
        """What the centre knew at the end of a turn."""
        return knowledge_of(self.world, self.states[turn])


def play(
    world: World,
    player: Player | None = None,
    log: Iterable[Entry] = (),
    so_far: Sequence[State] = (),
) -> Episode:
    """Play to the end, from the opening or after the states `so_far`.

    Each turn the log's orders come first, then the player's. Turn 0's are given with turn 1's.
    """
    written: dict[int, list[str]] = defaultdict(list)
    unplayed = []
    for entry in log:
        written[max(entry.turn, 1)].append(entry.text)
        if entry.turn > world.turns:
            reason = message("game.refused.after_end", count=world.turns)
            unplayed.append(Entry(entry.turn, entry.text, reason))
    states = list(so_far) or [opening_state(world)]
    for turn in range(len(states), world.turns + 1):
        states.append(step(world, states[-1], written[turn], player))
    return Episode(world, tuple(states), tuple(unplayed))
