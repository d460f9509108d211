"""The words of the order log: hexes, places, shelters and counts, and the facilitator's acts.

The log is the same in every language. A place's name is one word in it, as in `@Old_Town`.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from gisplan.games.flood.board.counters import CardKind, Job
from gisplan.games.flood.board.model import Board, Place, shelter_code
from gisplan.language.message import Message, message
from gisplan.sources.files.text import name_key, spelling_key

FACILITATOR = "facilitator"
LONGEST_MESSAGE = 500
NAME = "@"


class Refusal(Exception):
    """An order that cannot be carried out. It never leaves the game, which logs its reason."""

    def __init__(self, key: str, **values: object) -> None:
        self.reason: Message = message(f"game.refused.{key}", **values)


class PlayCard(NamedTuple):
    kind: CardKind
    hex: int | None


class Say(NamedTuple):
    text: str


def is_act(text: str) -> bool:
    """Whether a line of the log is the facilitator's."""
    return text.lower().split()[:1] == [FACILITATOR]


def parse_act(board: Board, text: str) -> PlayCard | Say:
    match text.split()[1:]:
        case [verb, *words] if verb.lower() == "say" and words:
            return Say(" ".join(words)[:LONGEST_MESSAGE])
        case [verb, kind, *place] if verb.lower() == "card" and len(place) <= 1:
            if kind.lower() not in tuple(CardKind):
                raise Refusal("card", word=kind[:40], cards=", ".join(CardKind))
            return PlayCard(CardKind(kind.lower()), read_hex(board, place[0]) if place else None)
    raise misspelt(FACILITATOR)


def evacuate_text(
    labels: Sequence[str], shelter: str | None = None, people: int | None = None, zone: bool = False
) -> str:
    """The order that evacuates exactly those hexes, or their flood zone.

    >>> evacuate_text(["2314"], shelter="S3", people=120)
    'evacuate only 2314 to S3 people 120'
    """
    words = ["evacuate zone only" if zone else "evacuate only", *labels]
    if shelter:
        words.append(f"to {shelter}")
    if people is not None:
        words.append(f"people {people}")
    return " ".join(words)


def task_text(board: Board, job: Job, unit: str, *hexes: int) -> str:
    return " ".join([job, unit, *(board.labels[row] for row in hexes)])


def name_word(name: str) -> str:
    """A name as the log writes it.

    >>> name_word("Old Town, east")
    '@Old_Town_east'
    """
    return NAME + "_".join(name.replace(",", " ").split())


def plain_words(words: list[str]) -> list[str]:
    """In lower case, but for names, and without commas."""
    apart = " ".join(words).replace(",", " ").split()
    return [word if word.startswith(NAME) else word.lower() for word in apart]


def misspelt(verb: str) -> Refusal:
    return Refusal("usage", usage=message(f"game.usage.{verb}"))


def read_count(word: str) -> int:
    if not re.fullmatch("[0-9]{1,8}", word) or not int(word):
        raise Refusal("count", word=word[:40])
    return int(word)


def read_hexes(board: Board, words: list[str]) -> tuple[int, ...]:
    """A name stands for all of its hexes."""
    places = (
        read_place(board, w).hexes if w.startswith(NAME) else [read_hex(board, w)] for w in words
    )
    return tuple(row for hexes in places for row in hexes)


def read_place(board: Board, word: str) -> Place:
    name = word.removeprefix(NAME).replace("_", " ")[:200]
    if place := board.find_place(name):
        return place
    close = get_close_matches(spelling_key(name), board.places, 3)
    examples = [board.places[key].name for key in close] or board.quarter_names[:1]
    raise Refusal("place", word=name[:60], examples=", ".join(examples)[:200])


def read_hex(board: Board, word: str) -> int:
    """A name stands for its hex with the most people who have no upper floor."""
    if word.startswith(NAME):
        return board.main_hex(np.array(read_place(board, word).hexes))
    row = board.find_hex(word)
    if row is None:
        raise Refusal("hex", word=word[:40], first=board.labels[0], last=board.labels[-1])
    return row


def read_shelter(board: Board, word: str) -> int:
    """By number or by name, or else the largest in a hex."""
    shelters = board.shelters
    if re.fullmatch("s[0-9]{1,6}", word) and 1 <= int(word[1:]) <= len(shelters.hex):
        return int(word[1:]) - 1
    if word.startswith(NAME):
        word = word.removeprefix(NAME).replace("_", " ")
        known = name_key(place.name if (place := board.find_place(word)) else word)
        named = [
            n for n, name in enumerate(shelters.names) if name_key(name) in (known, name_key(word))
        ]
        if len(named) > 1:
            raise Refusal("shelters", word=word[:40], codes=", ".join(map(shelter_code, named[:9])))
        if named:
            return named[0]
    row = board.find_hex(word)
    if row is None or row not in shelters.hex:
        raise Refusal("shelter", word=word[:40], count=len(shelters.hex))
    return int(np.where(shelters.hex == row, shelters.places, -1).argmax())


def read_quarter(board: Board, name: str) -> int:
    if name in board.quarter_names:
        return board.quarter_names.index(name)
    for key in (spelling_key, name_key):
        keys = [key(known) for known in board.quarter_names]
        if key(name) in keys:
            return keys.index(key(name))
    if name.lower() in board.rows:
        return int(board.quarter[board.rows[name.lower()]])
    raise Refusal("quarter", word=name[:60], example=board.quarter_names[0])
