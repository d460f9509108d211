"""The order log: numbered lines of text, the same in a file, a terminal and a saved game."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass

from gisplan.language.catalogue import error_from
from gisplan.language.message import Message

LINE = re.compile(r"([0-9]{1,6})(?:\s*:\s*|\.?\s+)(\S.*)")
# A quarter may be called Ward #3, and #REF! is a spreadsheet's error in place of a turn.
COMMENT = re.compile(r"\s#(?![0-9]).*|^#(?!N/A|[A-Z/0]+[!?]).*")
# A spreadsheet's row: its first cell is a number, a heading or nothing, or a comment in quotes.
ROW = re.compile(r'(?:"?(?:[0-9]*|turno?|tour)"?|"#.*")\s*([,;])', re.IGNORECASE)
HEADING = re.compile(r"(turno?|tour)\s+ord\w+", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """One order as it was given, and the reason if it was refused."""

    turn: int
    text: str
    refusal: Message | None = None

    def __str__(self) -> str:
        return f"{self.turn} {self.text}"


Log = tuple[Entry, ...]


def parse_log(text: str, source: str) -> Log:
    """Read one order a line, each after its turn. Orders keep their sequence within a turn.

    >>> [str(entry) for entry in parse_log("4 stay Docks\\n3 evacuate 2314  # school", "a.txt")]
    ['3 evacuate 2314', '4 stay Docks']
    """
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        content = COMMENT.sub("", _without_cells(line.strip())).strip()
        if found := LINE.fullmatch(content):
            entries.append(Entry(int(found[1]), " ".join(found[2].split())))
        elif content and (entries or not HEADING.fullmatch(content)):
            raise error_from("errors.order_line", file=source, line=str(number), text=content[:60])
    return tuple(sorted(entries, key=lambda entry: entry.turn))


def _without_cells(line: str) -> str:
    if (row := ROW.match(line)) and len(line) < csv.field_size_limit():
        return " ".join(next(csv.reader([line], delimiter=row[1], skipinitialspace=True))).strip()
    return line


def texts_of(log: Iterable[Entry], turn: int) -> tuple[str, ...]:
    """The orders of one turn."""
    return tuple(entry.text for entry in log if entry.turn == turn)
