"""What the terminal game prints at each stage, and the map that it writes beside."""

from dataclasses import replace
from pathlib import Path

from rich.table import Table

from gisplan.export.console import PlainConsole
from gisplan.export.flood.known import event_lines
from gisplan.export.flood.pages import write_known_map
from gisplan.games.flood.board.counters import Event
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.desk import VERBS
from gisplan.play.flood import describe, tables
from gisplan.play.flood.player import PlayerSeat
from gisplan.play.flood.session import PLAYING, Session, Stage
from gisplan.storage.atomic import atomic_file

MAP_FILE = "known.html"
ROWS_SHOWN = 8
COMMANDS = ("end", "finish", "undo", "preview", "status", "tables", "replay", "help", "quit")


class Screen:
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
        self.table(tables.quarters_table(known, words, ROWS_SHOWN))
        self.table(tables.water_table(known, words, ROWS_SHOWN))
        self.table(self.shelters(in_use=True))
        self.table(tables.units_table(known, words, in_use=True))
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
        self.table(tables.offers_table(season["offers"], season["budget"], self.words))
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
        return tables.shelters_table(self.known, free, self.words, in_use)

    def table(self, table: Table) -> None:
        if table.row_count:
            self.console.print("", table)

    def say(self, *lines: str, style: str | None = None) -> None:
        """Unwrapped, so that paths can be copied."""
        for line in lines:
            self.console.print(line, style=style, soft_wrap=True)
