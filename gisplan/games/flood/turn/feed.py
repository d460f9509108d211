"""Add lines to a turn's feed of events."""

from typing import cast

import numpy as np

from gisplan.arrays import BoolArray
from gisplan.games.flood.board.counters import Event
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked
from gisplan.games.flood.state import State
from gisplan.language.message import message

LABELS_SHOWN = 4
OF_PEOPLE = ("arrived", "victims")  # the other lines count hexes


def announce(
    board: Board,
    state: State,
    kind: str,
    key: str,
    where: BoolArray,
    *,
    secret: bool = False,
    **values: object,
) -> None:
    """One line for all the hexes to which something happened, if there are any."""
    hexes = tuple(np.flatnonzero(where).tolist())
    if hexes:
        labels = ", ".join(board.labels[row] for row in hexes[:LABELS_SHOWN])
        if len(hexes) > LABELS_SHOWN:
            labels += "…"
        said = message(f"game.event.{key}", **{"count": len(hexes), "hexes": labels, **values})
        state.events += (Event(state.turn, kind, said, hexes, secret),)


def merge_repeats(board: Board, state: State) -> None:
    """Make one line of what `announce` said in several steps of a long turn."""
    alike: dict[object, list[Event]] = {}
    for position, event in enumerate(state.events):
        key = event.message.key if "hexes" in event.message.values else position
        alike.setdefault(key, []).append(event)
    state.events = ()
    for first, *others in alike.values():
        if not others:
            state.events += (first,)
            continue
        events, key = (first, *others), first.message.key.removeprefix("game.event.")
        where = marked(board, [row for event in events for row in event.hexes])
        counts = (cast(int, event.message.values["count"]) for event in events)
        total = {"count": sum(counts)} if key in OF_PEOPLE else {}
        announce(board, state, first.kind, key, where, secret=first.secret, **total)


def announce_shelters(
    board: Board, state: State, key: str, which: BoolArray, *, secret: bool = False
) -> None:
    """One line for each shelter to which something happened."""
    for shelter in np.flatnonzero(which):
        said = message(f"game.event.{key}", shelter=board.shelters.names[shelter])
        where = (int(board.shelters.hex[shelter]),)
        state.events += (Event(state.turn, "shelter", said, where, secret),)
