"""The game as lines of text, typed or piped. It shows what the player's page would."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TextIO

import numpy as np

from gisplan.district.hexes.labels import find_hex
from gisplan.errors import InputError
from gisplan.export.console import PlainConsole
from gisplan.export.flood.works import KINDS
from gisplan.games.flood.orders.typed import vocabulary
from gisplan.games.log import COMMENT, LINE
from gisplan.language.catalogue import error_from, reason_for
from gisplan.play.flood.screen import Screen, plan_lines, quarters_table, units_table, water_table
from gisplan.play.flood.session import PLAYING, Session, Stage
from gisplan.sources.files.text import plain

LONGEST_LINE = 250_000


class TerminalGame:
    """Reads typed lines, and plays them on a session."""

    def __init__(self, session: Session, console: PlainConsole) -> None:
        self.session, self.words = session, session.words
        self._live = False  # someone is typing, and can be waited for
        self.screen = screen = Screen(session, console)
        self._commands: dict[str, Callable[[str], object]] = {
            "end": self._end,
            "next": self._end,
            "finish": self._finish,
            "undo": self._undo,
            "preview": lambda text: screen.say(*plan_lines(screen.seat.preview_order(text))),
            "status": lambda _: screen.show(),
            "quarters": lambda _: screen.table(quarters_table(screen.known, self.words)),
            "water": lambda _: screen.table(water_table(screen.known, self.words)),
            "shelters": lambda _: screen.table(screen.shelters()),
            "units": lambda _: screen.table(units_table(screen.known, self.words)),
            "replay": self._replay,
            "buy": self._buy,
            "help": lambda _: screen.help(),
        }

    def play(self, stream: TextIO) -> None:
        """Until `quit`, Ctrl+C or the end of the input. The game is saved all along."""
        self._live = stream.isatty()
        self._lift_restrictions()
        with suppress(KeyboardInterrupt):
            self.screen.show_changes()
            for line in self._lines(stream):
                if self._command(line) == "quit":
                    return
                try:
                    self._obey(line)
                except InputError as refusal:
                    self.screen.say(
                        self.words("play.terminal.refused", reason=reason_for(refusal)), style="red"
                    )
                self.screen.show_changes()

    def _lift_restrictions(self) -> None:
        """Unpause the game and show the score, since a terminal has no facilitator to do it."""
        if self.session.game.room.paused:
            self.session.pause(False)
        if self.session.game.room.score_hidden:
            self.session.game.arrange("show_score", score_hidden=False)

    def _lines(self, stream: TextIO) -> Iterator[str]:
        while self.session.stage is not Stage.SEASON_OVER:
            if self._live:
                self.screen.console.print(self._prompt(), end="", style="bold")
            if not (read := stream.readline(LONGEST_LINE)):
                return
            if line := COMMENT.sub("", read.replace("\0", "").strip("\ufeff \t\r\n")).strip():
                if not self._live:
                    self.screen.say(f"> {line[:200]}", style="bold")
                yield line

    def _command(self, word: str) -> str:
        return vocabulary(self.words, "command").get(plain(word), "")

    def _prompt(self) -> str:
        left_s = self.session.seconds_left()
        return "> " if left_s is None else f"{left_s:.0f} s > "

    def _obey(self, line: str) -> None:
        if self._live and self.session.tick():
            raise InputError(self.words("play.terminal.time_up"))
        if numbered := LINE.fullmatch(line):
            self._reach(max(int(numbered[1]), 1))
            line = numbered[2]
        verb, *rest = line.split(maxsplit=1)
        if command := self._commands.get(self._command(verb)):
            command("".join(rest))
        else:
            self._order(line)

    def _reach(self, turn: int) -> None:
        """End turns until the one that a line of an orders file starts with."""
        game = self.session.game
        if not game.turn <= turn <= game.world.turns:
            raise InputError(
                self.words("play.terminal.other_turn", turn=turn, now=self.screen.known.turn)
            )
        while game.turn < turn:
            self.session.end_turn()
            self.screen.show_changes()

    def _order(self, text: str) -> None:
        plan = self.screen.seat.preview_order(text)
        self.session.order(text)
        if self.session.stage is Stage.BRIEFING and self.session.game.given:
            self.session.begin()
        self.screen.say(*plan_lines(plan), self.screen.allowance())

    def _end(self, _: str) -> None:
        if self.session.stage in PLAYING:
            self.session.end_turn()
        elif self.session.season:
            self.session.go_on()
        else:
            raise InputError(self.words("play.refused.not_now"))

    def _finish(self, _: str) -> None:
        """Play to the end. When lines are piped in, the mayor gets no answer and so is refused."""
        session = self.session
        if not self._live and session.stage in PLAYING:
            while session.stage in PLAYING:
                if session.game.unanswered:
                    self.screen.say(self.words("play.terminal.unanswered"), style="red")
                session.end_turn()
        else:
            session.run_on()

    def _undo(self, _: str) -> None:
        session = self.session
        if session.stage is Stage.WORKS:
            session.refund(len(session.shopping().chapters[-1].bought) - 1)
            self.screen.show()
        elif session.stage is Stage.BRIEFING and session.game.forecasts:
            session.paint([])
            self.screen.say(self.words("play.forecast.painted", count=0))
        else:
            session.take_back()
            self.screen.say(self.words("play.terminal.taken_back"), self.screen.allowance())

    def _replay(self, turn: str) -> None:
        self.session.replay(int(turn) if turn.isdecimal() and len(turn) < 7 else 0)

    def _buy(self, text: str) -> None:
        season, (typed, _, place) = self.session.shopping(), text.partition(" ")
        kind = vocabulary(self.words, "work").get(plain(typed))
        if kind not in KINDS or not place:
            raise InputError(self.words("play.terminal.buying"))
        try:
            row = find_hex(season.district, place.strip())
        except InputError:
            found = self.screen.known.board.find_place(place.strip())
            if found is None:
                raise error_from("play.works.refused.nowhere", word=place.strip()[:60]) from None
            row = self.screen.known.board.main_hex(np.array(found.hexes))
        self.session.buy(kind, row)
        self.screen.show()
