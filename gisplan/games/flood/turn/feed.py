"""Add lines to a turn's feed of events."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from gisplan.arrays import BoolArray
from gisplan.games.flood.board.counters import Event
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.state import State
from gisplan.language.message import Message, message

LABELS_SHOWN = 4
OF_PEOPLE = ("game.event.arrived", "game.event.victims")  # the other lines count hexes


def announce(
    board: Board,
    state: State,
    kind: str,
    key: str,
    where: BoolArray,
    *,
    secret: bool = False,
    turn: int | None = None,
    **values: object,
) -> None:
    """One line for all the hexes to which something happened, if any. It may be backdated."""
    if hexes := tuple(np.flatnonzero(where).tolist()):
        said = _about(board, f"game.event.{key}", hexes, **values)
        state.events += (Event(turn or state.turn, kind, said, hexes, secret),)


def merged(board: Board, events: Sequence[Event]) -> tuple[Event, ...]:
    """Make one line of what `announce` said several times for one turn."""
    alike: dict[object, list[Event]] = {}
    for position, event in enumerate(events):
        key = (event.turn, event.message.key) if "hexes" in event.message.values else position
        alike.setdefault(key, []).append(event)
    return tuple(_joined(board, same) if same[1:] else same[0] for same in alike.values())


def announce_shelters(
    board: Board, state: State, key: str, which: BoolArray, *, secret: bool = False
) -> None:
    """One line for each shelter to which something happened."""
    for shelter in np.flatnonzero(which):
        said = message(f"game.event.{key}", shelter=board.shelters.names[shelter])
        where = (int(board.shelters.hex[shelter]),)
        state.events += (Event(state.turn, "shelter", said, where, secret),)


def _about(board: Board, key: str, hexes: tuple[int, ...], **values: object) -> Message:
    labels = ", ".join(board.labels[row] for row in hexes[:LABELS_SHOWN])
    if len(hexes) > LABELS_SHOWN:
        labels += "…"
    return message(key, **{"count": len(hexes), "hexes": labels, **values})


def _joined(board: Board, events: list[Event]) -> Event:
    key, hexes = (
        events[0].message.key,
        tuple(sorted({row for each in events for row in each.hexes})),
    )
    counts = (cast(int, event.message.values["count"]) for event in events)
    total = {"count": sum(counts)} if key in OF_PEOPLE else {}
    return replace(events[0], message=_about(board, key, hexes, **total), hexes=hexes)
