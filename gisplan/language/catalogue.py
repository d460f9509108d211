"""Put messages into words.

A language is every TOML file named for it under `catalogues/`, which has a folder for each topic.
An entry is a template with `{name}` fields, or a table of plural forms (`one`, `other`, ...) chosen
by the value named `count`. Numbers follow the language; a field may give a CLDR pattern, as in
`{depth_m:0.00}` or `{share:0%}`.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from babel import Locale
from babel.numbers import format_decimal

from gisplan.errors import InputError
from gisplan.language.message import Message, Value, message

FOLDER = Path(__file__).parent / "catalogues"
FIELD = re.compile(r"\{(\w+)(?::([^}]+))?\}")
PLURAL_FORMS = {"zero", "one", "two", "few", "many", "other"}

Entry = str | dict[str, str]


class Catalogue:
    """One language's wording. Call it with a message, or with a key and its values."""

    def __init__(self, lang: str, entries: Mapping[str, Entry]) -> None:
        self.lang = lang
        self.entries = entries
        self._locale = Locale.parse(lang)

    def __call__(self, what: Message | str, /, **values: Any) -> str:
        said = what if isinstance(what, Message) else message(what, **values)
        entry = self.entries[said.key]
        if isinstance(entry, dict):
            count = said.values["count"]
            assert isinstance(count, int | float)
            entry = entry.get(self._locale.plural_form(count), entry["other"])
        return FIELD.sub(lambda field: self._word(said.values[field[1]], field[2]), entry)

    def number(self, value: float, pattern: str | None = None) -> str:
        """A number as this language writes it, by default with one decimal at most."""
        return format_decimal(value, pattern or "#,##0.#", locale=self._locale)

    def section(self, *prefixes: str) -> dict[str, Entry]:
        """The templates under those prefixes, for a page that words them in the browser."""
        starts = tuple(f"{prefix}." for prefix in prefixes)
        return {key: entry for key, entry in self.entries.items() if key.startswith(starts)}

    def _word(self, value: Value, pattern: str | None) -> str:
        if isinstance(value, Message):
            return self(value)
        return value if isinstance(value, str) else self.number(value, pattern)


def languages() -> list[str]:
    """The codes of the languages that have a catalogue."""
    return sorted({file.stem for file in FOLDER.rglob("*.toml")})


@cache
def catalogue(lang: str = "en") -> Catalogue:
    """The wording for a language, with English wherever it has no entry."""
    if lang not in languages():
        raise InputError(f"There is no text in {lang!r}. Use --lang {' or '.join(languages())}.")
    return Catalogue(lang, read_entries("en") | read_entries(lang))


def read_entries(lang: str) -> dict[str, Entry]:
    """One language's own entries, by dotted key."""
    tables = (tomllib.loads(file.read_text("utf-8")) for file in FOLDER.rglob(f"{lang}.toml"))
    return {key: entry for table in tables for key, entry in _flatten(table)}


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Entry]]:
    for name, entry in table.items():
        if isinstance(entry, str) or ("other" in entry and set(entry) <= PLURAL_FORMS):
            yield prefix + name, entry
        else:
            yield from _flatten(entry, f"{prefix}{name}.")
