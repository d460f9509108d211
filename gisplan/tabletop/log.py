"""The order log: numbered lines of text, the same in a file, a terminal and a saved game."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gisplan.errors import InputError
from gisplan.language.message import Message

LINE = re.compile(r"([0-9]{1,6})(?:\s*[:,;]\s*|\s+)(\S.*)")
COMMENT = re.compile(r"(?:^|\s)#(?:\s.*|$)|^#.*")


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
        content = COMMENT.sub("", line.strip()).strip()
        if found := LINE.fullmatch(content):
            entries.append(Entry(int(found[1]), " ".join(found[2].split())))
        elif content:
            raise InputError(
                f"{source}, line {number}: {content[:60]!r} is not a turn and an order. "
                "Write one order a line, such as: 3 evacuate 2314"
            )
    return tuple(sorted(entries, key=lambda entry: entry.turn))


def texts_of(log: Iterable[Entry], turn: int) -> tuple[str, ...]:
    """The orders of one turn."""
    return tuple(entry.text for entry in log if entry.turn == turn)
