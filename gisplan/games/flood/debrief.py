"""The debrief: the same storm and dice under other players, and the decisions that mattered most.

Every figure comes from a replay. A few likely changes to the log are tried, one at a time.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gisplan.arrays import IntArray
from gisplan.games.flood.board.counters import NEVER
from gisplan.games.flood.episode import Episode, play
from gisplan.games.flood.orders.desk import Desk
from gisplan.games.flood.orders.evacuate import Evacuate
from gisplan.games.flood.orders.expectation import usual_pace
from gisplan.games.flood.orders.grammar import evacuate_text, is_act
from gisplan.games.flood.players import make_player
from gisplan.games.flood.players.deadlines import Deadlines
from gisplan.games.flood.players.moves import ranked
from gisplan.games.flood.score import (
    Hits,
    Score,
    judge_forecast,
    needless_by_hex,
    saved_by_hex,
    unsaved_by_hex,
)
from gisplan.games.flood.simulated import SimulatedEpisode
from gisplan.games.flood.turn.step import briefing
from gisplan.games.log import Entry, Log, texts_of
from gisplan.language.message import Message, message

COMPARED = ("none", "blanket", "oracle")
TRIED = 4  # changes of each kind
SHOWN = 5


@dataclass(frozen=True)
class Decision:
    """One of the player's choices, told in the debrief.

    `saved` and `points` are what the choice gained or, if negative, what it lost.
    """

    message: Message
    turn: int
    hexes: tuple[int, ...]
    saved: int
    points: int


@dataclass(frozen=True)
class Debrief:
    """How other players would have done, and which decisions mattered."""

    comparisons: Mapping[str, Score]
    decisions: tuple[Decision, ...]
    forecast_map: Hits
    titles: tuple[Message | None, ...] = ()  # of each accepted order in the log, as it was given


class Given(NamedTuple):
    """A line of the log, with the title and the hexes that it had when it was given."""

    position: int  # in the log
    entry: Entry
    title: Message | None
    hexes: IntArray  # that it ordered out


def make_debrief(episode: Episode) -> Debrief:
    """Compare a game with automatic players, and find its key decisions.

    The other players meet the facilitator's cards too.
    """
    world = episode.world
    if isinstance(episode, SimulatedEpisode):
        return Debrief({}, (), judge_forecast(world, episode.states[-1].forecast))
    acts = [entry for entry in episode.log if is_act(entry.text)]
    given = list(_as_given(episode))
    return Debrief(
        titles=tuple(order.title for order in given),
        comparisons={name: play(world, make_player(name, world), acts).score for name in COMPARED},
        decisions=_key_decisions(episode, [order for order in given if order.hexes.size]),
        forecast_map=judge_forecast(world, episode.states[-1].forecast),
    )


def _key_decisions(episode: Episode, given: list[Given]) -> tuple[Decision, ...]:
    """The costliest misses, the most wasteful orders and the best ones, largest first."""
    final = episode.states[-1]
    tried: dict[int, Given] = {}
    for by_hex in (saved_by_hex(episode.world, final), needless_by_hex(final)):
        sizes = np.array([by_hex[order.hexes].sum() for order in given], float)
        tried |= {n: given[n] for n in ranked(sizes)[: TRIED // 2]}
    withdrawn = [_without(episode, order) for order in tried.values()]
    decisions = [found for found in (*_misses(episode), *withdrawn) if found]
    return tuple(sorted(decisions, key=lambda decision: -abs(decision.points))[:SHOWN])


def _as_given(episode: Episode) -> Iterator[Given]:
    """Each line of the log, as the desk took it."""
    position = 0
    for before, state in zip(episode.states, episode.states[1:], strict=False):
        if state.log:
            desk = Desk(briefing(episode.world, before, texts_of(state.log, state.turn)))
        for entry in state.log:
            order = desk.submit(entry.text)
            title = None if isinstance(order, Message) else order.title(desk)
            hexes = order.hexes if isinstance(order, Evacuate) else ()
            yield Given(position, entry, title, np.array(hexes, np.int64))
            position += 1


def _gain(episode: Episode, log: Log, from_turn: int) -> tuple[int, int]:
    """The people saved and the points of the game as played, less those of another log."""
    accepted = [entry for entry in log if not entry.refusal]
    played = episode.score
    other = play(episode.world, None, accepted, episode.states[:from_turn]).score
    rules, saved = episode.world.rules.score, played.saved - other.saved
    if played.total is None or other.total is None:
        return saved, rules.saved * saved + rules.needless * (played.needless - other.needless)
    return saved, played.total - other.total


def _without(episode: Episode, order: Given) -> Decision | None:
    log, turn = episode.log, order.entry.turn
    saved, points = _gain(episode, log[: order.position] + log[order.position + 1 :], turn)
    hexes = order.hexes
    needless = round(needless_by_hex(episode.states[-1])[hexes].sum())
    named = {"turn": turn, "order": order.title}
    if points > 0 and saved > 0:
        said = message("game.decision.saved", count=saved, **named)
    elif points < 0 and saved < 0:
        said = message("game.decision.crowded", count=-saved, **named)
    elif points < 0 and needless:
        said = message("game.decision.needless", count=needless, **named)
    else:
        return None
    return Decision(said, turn, tuple(hexes.tolist()), saved, points)


def _misses(episode: Episode) -> Iterator[Decision]:
    """Try ordering out, in good time, the places where most were left behind."""
    world, board, final = episode.world, episode.board, episode.states[-1]
    left = unsaved_by_hex(world, final)
    has_room = board.shelters.places > 0
    if (final.occupants < board.shelters.places).any():
        has_room = final.occupants < board.shelters.places
    has_room &= ~world.hazard.shelter_floods
    latest = Deadlines(board, world.hazard).latest_for_most(
        has_room, usual_pace(episode.knowledge(1))
    )
    ordered = np.where(final.ordered_out, final.ordered_turn, NEVER)
    left[~board.active | (latest < 1) | (ordered == 1)] = 0
    brush = board.rules.centre.brush_hexes[0]
    for _ in range(TRIED):
        if not left.any():
            return
        centre = int(left.argmax())
        hexes = board.disc(centre, brush)
        hexes = hexes[(left[hexes] > 0) & (ordered[hexes] == ordered[centre])]
        left[hexes] = 0
        # One step is kept in hand for a failed roll.
        clock = board.rules.clock
        by_turn = max(int(latest[hexes].min()) - 2, 0) * clock.step_min // clock.turn_min + 1
        if ordered[centre] != NEVER:
            by_turn = min(by_turn, int(ordered[centre]) - 1)
        if decision := _sooner(episode, hexes, int(ordered[centre]), by_turn):
            yield decision


def _sooner(episode: Episode, hexes: IntArray, ordered_turn: int, by_turn: int) -> Decision | None:
    """Add the order at the last turn, up to `by_turn`, at which the centre had one to spare."""
    text = evacuate_text([episode.board.labels[row] for row in hexes], zone=True)
    for turn in range(min(by_turn, episode.turns), 0, -1):
        texts = texts_of(episode.states[turn].log, turn)
        desk = Desk(briefing(episode.world, episode.states[turn - 1], texts), texts)
        if isinstance(desk.submit(text), Evacuate):
            saved, points = _gain(episode, (*episode.log, Entry(turn, text)), turn)
            if saved >= 0:
                return None
            key = "never" if ordered_turn == NEVER else "late"
            place = _place(episode, hexes)
            values = {"count": -saved, "place": place, "turn": ordered_turn, "better": turn}
            said = message(f"game.decision.{key}", **values)
            return Decision(said, turn, tuple(hexes.tolist()), saved, points)
    return None


def _place(episode: Episode, hexes: IntArray) -> Message:
    board = episode.board
    main = board.main_hex(hexes)
    quarter = board.quarter_of(main)
    return message("game.decision.place", count=len(hexes), hex=board.labels[main], quarter=quarter)
