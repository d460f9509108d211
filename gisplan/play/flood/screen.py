"""What the terminal game prints at each stage, and the map that it writes beside."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table

from gisplan.arrays import IntArray
from gisplan.export.console import PlainConsole, WholeWordTable
from gisplan.export.flood.known import event_lines, known_blocked
from gisplan.export.flood.pages import write_known_map
from gisplan.games.flood.board.counters import BLOCKING, Event, Unit
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.desk import VERBS
from gisplan.games.flood.orders.tasks import task_title
from gisplan.language.catalogue import Catalogue
from gisplan.play.flood import describe
from gisplan.play.flood.player import PlayerSeat
from gisplan.play.flood.session import PLAYING, Session, Stage
from gisplan.storage.atomic import atomic_file

MAP_FILE = "known.html"
ROWS_SHOWN = 8
COMMANDS = ("end", "finish", "undo", "preview", "status", "tables", "replay", "help", "quit")

Row = Sequence[str | float]


class Screen:
    """Prints the player's view of a session."""

    def __init__(self, session: Session, console: PlainConsole) -> None:
        self.session, self.console, self.words = session, console, session.words
        self.seat = PlayerSeat(session)
        self._shown: object = None

    @property
    def known(self) -> Knowledge:
        return self.session.game.knowledge

    def help(self) -> None:
        orders = (f"  {self.words(f'game.usage.{verb}')}" for verb in VERBS)
        commands = (f"  {self.words(f'play.terminal.command.{name}')}" for name in COMMANDS)
        self.say(self.words("play.terminal.orders"), *orders)
        self.say(self.words("play.terminal.commands"), *commands)

    def show_changes(self) -> None:
        session = self.session
        moment = (session.boards, session.game.turn, session.stage in PLAYING or session.stage)
        if moment != self._shown:
            self._shown = moment
            self.show()

    def show(self) -> None:
        stage = self.session.stage
        if stage is Stage.BRIEFING:
            self._show_briefing()
        if stage in PLAYING:
            self._show_turn()
        elif stage is Stage.DEBRIEF:
            self._show_result()
        elif stage is Stage.WORKS:
            self._show_works()

    def _show_briefing(self) -> None:
        known, words, clock = self.known, self.words, self.known.board.rules.clock
        self.say("", describe.briefing_heading(known.board, words), style="bold")
        figures = describe.briefing_figures(known.board, words)
        self.say(words("play.briefing.role"), *(f"  {n:>9} {label}" for n, label in figures))
        self.say(words("play.briefing.aim", turns=known.turns, minutes=clock.turn_min))
        self.say(*describe.briefing_lines(known, words), words("play.terminal.start"))

    def _show_turn(self) -> None:
        view, known, words = self.seat.view(), self.known, self.words
        scene, desk = view["scene"], view["desk"]
        self.say("", f"== {scene['clock']} · {scene['caption']} ==", style="bold")
        lines = event_lines(self._latest_news(), words)
        self.say(scene["bulletin"], *(f"  - {line['text']}" for line in lines))
        self.table(quarters_table(known, words, ROWS_SHOWN))
        self.table(water_table(known, words, ROWS_SHOWN))
        self.table(self.shelters(in_use=True))
        self.table(units_table(known, words, in_use=True))
        self.say("", *(plan["title"] for plan in desk["orders"]))
        if desk["demand"]:
            choice = {name: desk["demand"][name] for name in ("text", "obey", "refuse")}
            self.say(words("play.terminal.demand", **choice), style="red")
        self.say(self.allowance(), words("play.terminal.map", file=str(self._write_map())))

    def _show_result(self) -> None:
        game, words = self.session.game, self.words
        score, page = game.episode.score, str(game.folder / "index.html")
        counts = {name: getattr(score, name) for name in ("saved", "threatened", "needless")}
        self.say("", words("play.terminal.result", **counts), style="bold")
        onward = "play.terminal.season_next" if self.session.season else "play.terminal.game_next"
        self.say(words("play.terminal.debrief", file=page), words(onward))

    def _show_works(self) -> None:
        season = self.seat.view()["season"]
        told = {name: season[name] for name in ("verdict", "before", "credibility")}
        self.say("", self.words("play.works.verdict", **told))
        self.table(offers_table(season["offers"], season["budget"], self.words))
        bought = (f"  + {work['title']}" for work in season["bought"])
        self.say(*bought, self.words("play.terminal.buying"))

    def _latest_news(self) -> tuple[Event, ...]:
        """What came of the last turn, and what this one opens with."""
        now, opening = self.known.turn, ("card", "message")
        return tuple(
            event
            for event in self.session.game.news
            if event.turn == now or (event.turn == now - 1 and event.kind not in opening)
        )

    def _write_map(self) -> Path:
        game, known = self.session.game, replace(self.known, events=self._latest_news())
        with atomic_file(game.folder / MAP_FILE) as draft:
            write_known_map(draft, game.exercise.setting.district, known, self.words)
        return game.folder / MAP_FILE

    def allowance(self) -> str:
        desk = self.seat.centre.desk(self.session.game.given)
        if desk["left"] is None:
            return self.words("play.terminal.unlimited")
        left = self.words("play.desk.left", count=desk["left"])
        return self.words("play.terminal.allowance", left=left, brush=desk["brush"])

    def shelters(self, in_use: bool = False) -> Table:
        free = self.seat.centre.desk(self.session.game.given)["free"]
        return shelters_table(self.known, free, self.words, in_use)

    def table(self, table: Table) -> None:
        if table.row_count:
            self.console.print("", table)

    def say(self, *lines: str, style: str | None = None) -> None:
        """Unwrapped, so that paths can be copied."""
        for line in lines:
            self.console.print(line, style=style, soft_wrap=True)


def make_table(words: Catalogue, title: str, heads: str, rows: Iterable[Row]) -> Table:
    """`heads` holds the columns' keys. Those of numbers are set to the right."""
    names = (words(f"play.table.{head}") for head in heads.split())
    table = WholeWordTable(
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
