"""Orders as text: read a line into what it asks for. Whether it is legal now is judged later."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gisplan.district.hexes.labels import name_key, spelling_key
from gisplan.games.flood.board.counters import CONVOY, NEAREST, CardKind, Job
from gisplan.games.flood.board.model import Board
from gisplan.language.message import Message, message

FACILITATOR = "facilitator"
LONGEST_MESSAGE = 500
HEXES_NAMED = {Job.MOVE: 1, Job.SUPPLY: 1}  # any other job names two


class Refusal(Exception):
    """An order that cannot be carried out. It never leaves the game, which logs its reason."""

    def __init__(self, key: str, **values: object) -> None:
        self.reason: Message = message(f"game.refused.{key}", **values)


class Evacuate(NamedTuple):
    hexes: tuple[int, ...]  # the brush's centre, unless `exact`
    exact: bool = True
    brush: int | None = None
    shelter: int = NEAREST  # or CONVOY
    people: int | None = None
    zone: bool = False  # only the homes in the flood zone
    at_min: int | None = None  # when a plan wants it given; the game goes by the order's turn


class Stay(NamedTuple):
    quarter: int


class Assign(NamedTuple):
    job: Job
    unit: str
    hexes: tuple[int, ...]


class Answer(NamedTuple):
    obey: bool


class Paint(NamedTuple):
    hexes: tuple[int, ...]


class PlayCard(NamedTuple):
    kind: CardKind
    hex: int | None


class Say(NamedTuple):
    text: str


Request = Evacuate | Stay | Assign | Answer | Paint


def parse_order(board: Board, text: str) -> Request:
    verb, *words = text.split() or [""]
    verb = verb.lower()
    if verb == "stay" and words:
        return Stay(_quarter(board, " ".join(words)))
    words = " ".join(words).replace(",", " ").lower().split()
    if verb in ("evacuate", "convoy"):
        return _evacuate(board, verb, words)
    if verb in tuple(Job) and len(words) == 1 + HEXES_NAMED.get(Job(verb), 2):
        return Assign(Job(verb), words[0].upper(), _hexes(board, words[1:]))
    if verb in ("obey", "refuse") and not words:
        return Answer(verb == "obey")
    if verb == "forecast" and words:
        return Paint(_hexes(board, words))
    if verb in (*Job, "stay", "obey", "refuse", "forecast"):
        raise _misspelt(verb)
    raise Refusal("verb", word=verb[:40])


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
            return PlayCard(CardKind(kind.lower()), _hex(board, place[0]) if place else None)
    raise _misspelt(FACILITATOR)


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


def _evacuate(board: Board, verb: str, words: list[str]) -> Evacuate:
    allowed = ("brush",) if verb == "convoy" else ("brush", "to", "people", "at")
    zone, words = "zone" in words, [word for word in words if word != "zone"]
    options: dict[str, str] = {}
    while len(words) > 2 and words[-2] in allowed and words[-2] not in options:
        options[words[-2]], words = words[-1], words[:-2]
    only = words[:1] == ["only"]
    places = words[1:] if only else words
    exact = only or len(places) > 1
    if not places or {"brush", "to", "people"} & set(places) or (exact and "brush" in options):
        raise _misspelt(verb)
    shelter = _shelter(board, options["to"]) if "to" in options else NEAREST
    return Evacuate(
        hexes=_hexes(board, places),
        exact=exact,
        brush=_count(options["brush"]) if "brush" in options else None,
        shelter=CONVOY if verb == "convoy" else shelter,
        people=_count(options["people"]) if "people" in options else None,
        zone=zone,
        at_min=_minute(options["at"], verb) if "at" in options else None,
    )


def _misspelt(verb: str) -> Refusal:
    return Refusal("usage", usage=message(f"game.usage.{verb}"))


def _count(word: str) -> int:
    if not re.fullmatch("[0-9]{1,8}", word) or not int(word):
        raise Refusal("count", word=word[:40])
    return int(word)


def _minute(word: str, verb: str) -> int:
    if not re.fullmatch("-?[0-9]{1,7}min", word):
        raise _misspelt(verb)
    return int(word.removesuffix("min"))


def _hexes(board: Board, words: list[str]) -> tuple[int, ...]:
    return tuple(_hex(board, word) for word in words)


def _hex(board: Board, word: str) -> int:
    row = board.find_hex(word)
    if row is None:
        raise Refusal("hex", word=word[:40], first=board.labels[0], last=board.labels[-1])
    return row


def _shelter(board: Board, word: str) -> int:
    """By number, or else the largest in a hex."""
    shelters = board.shelters
    if re.fullmatch("s[0-9]{1,6}", word) and 1 <= int(word[1:]) <= len(shelters.hex):
        return int(word[1:]) - 1
    row = board.find_hex(word)
    if row is None or row not in shelters.hex:
        raise Refusal("shelter", word=word[:40], count=len(shelters.hex))
    return int(np.where(shelters.hex == row, shelters.places, -1).argmax())


def _quarter(board: Board, name: str) -> int:
    if name in board.quarter_names:
        return board.quarter_names.index(name)
    for key in (spelling_key, name_key):
        keys = [key(known) for known in board.quarter_names]
        if key(name) in keys:
            return keys.index(key(name))
    if name.lower() in board.rows:
        return int(board.quarter[board.rows[name.lower()]])
    raise Refusal("quarter", word=name[:60], example=board.quarter_names[0])
