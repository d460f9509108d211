"""Between the words of the log and what people type: their language's order words, and names."""

import re
from collections.abc import Iterator
from functools import lru_cache

from gisplan.games.flood.board.counters import CardKind, Job
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.orders.desk import VERBS
from gisplan.games.flood.orders.grammar import FACILITATOR, NAME, name_word
from gisplan.games.log import Entry, Log
from gisplan.language.catalogue import Catalogue
from gisplan.sources.files.text import plain

NAMING_PLACES = {verb for verb, kind in VERBS.items() if kind.takes_places}
LONGEST_NAME = 20  # words
# A number, a shelter's code, a time, an H3 index or a name in the log's own form.
FIGURE = re.compile(rf"s?-?[0-9]+(min)?|8[0-9a-f]{{14}}|{NAME}.*", re.IGNORECASE)


@lru_cache(maxsize=16)
def vocabulary(words: Catalogue, table: str) -> dict[str, str]:
    """The English word for each of a catalogue's `word.TABLE`, by `plain` spelling.

    An entry lists its spellings between commas. An English word always stands for itself.
    """
    entries = {key.rpartition(".")[2]: words(key) for key in words.section(f"word.{table}")}
    spellings = {plain(own): word for word, listed in entries.items() for own in listed.split(",")}
    return spellings | {word: word for word in entries}


def in_log_words(board: Board, text: str, words: Catalogue) -> str:
    """An order as a save holds it. One that is written so already stays as it is."""
    typed, *rest = text.split() or [""]
    verb = vocabulary(words, "order").get(plain(typed))
    if verb is None:
        return " ".join(text.split())
    if verb in NAMING_PLACES:
        apart = " ".join(rest).replace(",", " ").split()
        unit, apart = (apart[:1], apart[1:]) if verb in tuple(Job) else ([], apart)
        changed = list(_arguments(board, apart, vocabulary(words, "option")))
        # As in "move 1 to Old Town". Elsewhere, `to` names a shelter and a later `at` a time.
        if unit:
            changed = [word for word in changed if word.lower() not in ("to", "at")]
        elif changed[:1] == ["at"]:
            changed = changed[1:]
        if changed != apart:
            rest = [*unit, *changed]
    return " ".join([typed if typed.lower() == verb else verb, *rest])


def log_in_log_words(board: Board, log: Log, words: Catalogue) -> Log:
    return tuple(Entry(entry.turn, in_log_words(board, entry.text, words)) for entry in log)


def in_own_words(text: str, words: Catalogue) -> str:
    """A line of the log as it is typed in that language, or what the facilitator did."""

    def own(table: str, word: str) -> str:
        if word.startswith(NAME):
            return word.removeprefix(NAME).replace("_", " ")
        key = f"word.{table}.{word.lower()}"
        return words(key).split(",")[0] if key in words.entries else word

    match text.split():
        case [verb, "card", kind, *place] if verb == FACILITATOR and kind in tuple(CardKind):
            return " ".join([words(f"game.card_name.{kind}"), *place])
        case [verb, "say", *said] if verb == FACILITATOR:
            return words("game.event.message", text=" ".join(said))
        case [verb, *rest] if verb.lower() in NAMING_PLACES:
            return " ".join([own("order", verb), *(own("option", word) for word in rest)])
        case [verb, *rest]:
            return " ".join([own("order", verb), *rest])
    return text


def _arguments(board: Board, typed: list[str], options: dict[str, str]) -> Iterator[str]:
    """The longest name wins, so that Zone Industrielle is a place and not a flood zone."""

    def is_keyword(word: str) -> bool:
        return plain(word) in options or board.find_hex(word) is not None

    def name_end(start: int) -> int:
        if typed[start].startswith(NAME) or all(map(FIGURE.fullmatch, typed[start : start + 2])):
            return start
        for end in range(min(len(typed), start + LONGEST_NAME), start, -1):
            span = typed[start:end]
            if not all(map(is_keyword, span)) and board.find_place(" ".join(span)):
                return end
        return start

    def is_stray(at: int) -> bool:
        known = plain(typed[at]) in options or FIGURE.fullmatch(typed[at])
        return not known and name_end(at) == at

    start = 0
    while start < len(typed):
        word, end = typed[start], name_end(start)
        if end == start and not is_stray(start):
            option = options.get(plain(word), word.lower())
            yield word if option == word.lower() else option
            start += 1
            continue
        # Stray words join the name before them, so that a refusal quotes it whole.
        while end < len(typed) and is_stray(end):
            end += 1
        yield name_word(" ".join(typed[start:end]))
        start = end
