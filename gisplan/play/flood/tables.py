"""The situation as tables for a terminal, from the centre's knowledge alone."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rich.table import Table

from gisplan.arrays import IntArray
from gisplan.export.flood.known import known_blocked
from gisplan.games.flood.board.counters import BLOCKING, Unit
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.tasks import task_title
from gisplan.language.catalogue import Catalogue

Row = Sequence[str | float]


def make_table(words: Catalogue, title: str, heads: str, rows: Iterable[Row]) -> Table:
    """`heads` holds the columns' keys. Those of numbers are set to the right."""
    names = (words(f"play.table.{head}") for head in heads.split())
    table = Table(
        *names, title=title, title_justify="left", title_style="bold", box=None, pad_edge=False
    )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, str) else words.number(cell) for cell in row))
        for column, cell in zip(table.columns, row, strict=True):
            column.justify = "left" if isinstance(cell, str) else "right"
    return table


def quarters_table(knowledge: Knowledge, words: Catalogue, most: int | None = None) -> Table:
    """Those with most people in the flood zone first. Each names its hex with most unordered."""
    board = knowledge.board
    columns = [
        np.bincount(board.quarter, by_hex).astype(int)
        for by_hex in (
            knowledge.zone.people,
            board.no_upper_floor,
            knowledge.ordered_out,
            knowledge.arrived,
            known_blocked(knowledge),
            knowledge.picture.hex_class >= BLOCKING,
        )
    ]

    def fullest(quarter: int) -> str:
        waiting: IntArray = knowledge.zone_unordered * board.active * (board.quarter == quarter)
        return board.labels[int(waiting.argmax())] if waiting.any() else ""

    rows = (
        (board.quarter_names[quarter], *(column[quarter] for column in columns), fullest(quarter))
        for quarter in np.lexsort((-columns[1], -columns[0]))[:most]
    )
    heads = "quarter zone no_upper_floor ordered safe blocked flooded fullest"
    return make_table(words, words("play.table.quarters"), heads, rows)


def water_table(knowledge: Knowledge, words: Catalogue, most: int | None = None) -> Table:
    """The hexes believed too deep to walk through: the deepest first, then the freshest."""
    board, picture = knowledge.board, knowledge.picture
    deepest_first = np.lexsort((-picture.hex_turn, -picture.hex_class))
    rows = (
        (
            board.labels[row],
            board.quarter_of(row),
            words(f"flood.effect.{picture.hex_class[row]}"),
            words(f"play.table.{'seen' if picture.hex_exact[row] else 'reported'}"),
            picture.hex_turn[row],
        )
        for row in deepest_first[picture.hex_class[deepest_first] >= BLOCKING][:most]
    )
    return make_table(words, words("flood.layer.known"), "hex quarter depth source turn", rows)


def shelters_table(
    knowledge: Knowledge, free: Sequence[int], words: Catalogue, in_use: bool = False
) -> Table:
    board, shelters = knowledge.board, knowledge.board.shelters
    rows = (
        (
            shelters.title(number),
            board.labels[shelters.hex[number]],
            shelters.places[number],
            knowledge.occupants[number],
            free[number],
            "" if is_open else words("play.news.closed"),
        )
        for number, is_open in enumerate(knowledge.shelter_open)
        if not in_use or free[number] < shelters.places[number] or not is_open
    )
    return make_table(
        words, words("play.news.shelters"), "shelter hex places safe free state", rows
    )


def units_table(knowledge: Knowledge, words: Catalogue, in_use: bool = False) -> Table:
    board = knowledge.board

    def row(unit: Unit) -> Row:
        task = words(task_title(board, unit.task)) if unit.task else ""
        kind, status = words(f"game.unit.{unit.kind}"), words(f"game.unit_status.{unit.status}")
        return unit.name, kind, board.labels[unit.hex], status, task

    rows = (row(unit) for unit in knowledge.units if unit.task or not in_use)
    return make_table(words, words("play.table.units"), "unit kind hex state task", rows)


def offers_table(offers: Iterable[dict[str, Any]], budget: float, words: Catalogue) -> Table:
    rows = (
        (words(f"word.work.{offer['kind']}").split(",")[0], offer["cost"], offer["effect"])
        for offer in offers
    )
    return make_table(words, words("play.works.budget", budget=budget), "work cost effect", rows)


def plan_lines(plan: dict[str, Any]) -> list[str]:
    """An order's or a work's description."""
    problem = plan.get("refusal") or plan.get("warning")
    return [plan["title"], *(f"  {line}" for line in [*plan["lines"], problem] if line)]
