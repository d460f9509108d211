"""Add lines to a turn's feed of events."""

import numpy as np

from gisplan.arrays import BoolArray
from gisplan.games.flood.board import Board
from gisplan.games.flood.pieces import Event
from gisplan.games.flood.state import State
from gisplan.language.message import message

LABELS_SHOWN = 4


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


def announce_shelters(
    board: Board, state: State, key: str, which: BoolArray, *, secret: bool = False
) -> None:
    """One line for each shelter to which something happened."""
    for shelter in np.flatnonzero(which):
        said = message(f"game.event.{key}", shelter=board.shelters.names[shelter])
        where = (int(board.shelters.hex[shelter]),)
        state.events += (Event(state.turn, "shelter", said, where, secret),)
