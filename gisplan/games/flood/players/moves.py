"""Choices that every player makes alike: where to put the brush, and which unit to send."""

from collections.abc import Iterable

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.games.flood.board.counters import Job, Unit
from gisplan.games.flood.board.paths import marked, shortest_path
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.grammar import task_text


def best_centre(knowledge: Knowledge, worth: FloatArray, brush: int) -> int | None:
    """The centre of the stroke that covers the most worth, if any is worth making."""
    totals = (knowledge.board.discs(brush) @ worth).round(6)
    return int(totals.argmax()) if totals.max() > 0 else None


def send_nearest(
    knowledge: Knowledge, free: list[Unit], job: Job, targets: Iterable[tuple[int, ...]], most: int
) -> list[str]:
    """At most `most` orders, each sending the nearest free unit to the next target's hexes."""
    board, orders = knowledge.board, list[str]()
    free = list(free)
    for hexes in targets:
        if len(orders) >= most or not free:
            break
        standing = marked(board, [unit.hex for unit in free])
        if path := shortest_path(board, knowledge.drive_costs, hexes[0], standing):
            unit = next(unit for unit in free if unit.hex == path.hexes[-1])
            free.remove(unit)
            orders.append(task_text(board, job, unit.name, *hexes))
    return orders


def ranked(worth: FloatArray, least: float = 0) -> list[int]:
    """The positions of the values above `least`, greatest first."""
    above = np.flatnonzero(worth > least)
    positions: list[int] = above[np.argsort(-worth[above].round(6), kind="stable")].tolist()
    return positions
