"""Put messages into words.

A language is every TOML file named for it under `catalogues/`, which has a folder for each topic.
An entry is a template with `{name}` fields, or a table of plural forms (`one`, `other`, ...) chosen
by the value named `count`. Numbers follow the language; a field may give a CLDR pattern, as in
`{depth_m:0.00}` or `{share:0%}`. `translation.py` reads a user's own file of entries.
"""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, wraps
from inspect import signature
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from babel import Locale
from babel.numbers import format_decimal

from gisplan.errors import GisplanError, InputError
from gisplan.language import FOLDER, languages
from gisplan.language.message import Message, Value, message
from gisplan.language.translation import (
    FIELD,
    LANGUAGE_CODE,
    Entry,
    flatten,
    known_locale,
    read_translation,
    template,
)

# The form for a count of exactly 1. In many languages `one` also takes 0, or 21.
EXACTLY_ONE = "1"

Options = ParamSpec("Options")
Outcome = TypeVar("Outcome")


class Catalogue:
    """One language's wording. Call it with a message, or with a key and its values."""

    def __init__(
        self, lang: str, entries: Mapping[str, Entry], like: str = "", own_file: str = ""
    ) -> None:
        self.lang = lang
        self.entries = {key: _spelt_for_one(entry) for key, entry in entries.items()}
        self.locale = Locale.parse(like or lang, sep="-")  # of numbers, dates and plurals
        self.own_file = own_file  # the text of the user's translation, if there is one

    def __call__(self, what: Message | str, /, **values: Any) -> str:
        said = what if isinstance(what, Message) else message(what, **values)
        entry = self.entries[said.key]
        if isinstance(entry, dict):
            count = said.values["count"]
            assert isinstance(count, int | float)
            entry = (
                entry.get(f"{count:g}")
                or entry.get(self.locale.plural_form(count))
                or entry["other"]
            )
        return FIELD.sub(lambda field: self._word(said.values[field[1]], field[2]), entry)

    def number(self, value: float, pattern: str | None = None) -> str:
        """A number as this language writes it, by default with one decimal at most."""
        return format_decimal(value, pattern or "#,##0.#", locale=self.locale)

    def section(self, *prefixes: str) -> dict[str, Entry]:
        """The templates under those prefixes, for a page that words them in the browser."""
        starts = tuple(f"{prefix}." for prefix in prefixes)
        return {key: entry for key, entry in self.entries.items() if key.startswith(starts)}

    def explain(self, error: GisplanError) -> str:
        """An error's text: in this language if `error_from` made it."""
        return self._word(reason_for(error), None)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Put any error that the block raises into this language."""
        try:
            yield
        except GisplanError as error:
            raise type(error)(self.explain(error)) from error

    def _word(self, value: Value, pattern: str | None) -> str:
        if isinstance(value, Message):
            return self(value)
        return value if isinstance(value, str) else self.number(value, pattern)


def error_from(key: str, kind: type[GisplanError] = InputError, /, **values: Any) -> GisplanError:
    """An error that reads in English, and that any catalogue can `explain` in its own language."""
    said = message(key, **values)
    error = kind(catalogue()(said))
    error.reason = said
    return error


def reason_for(error: GisplanError) -> Message | str:
    """An error as the value of a field in another message."""
    return error.reason if isinstance(error.reason, Message) else str(error)


def catalogue(lang: str | Path = "en") -> Catalogue:
    """The wording for a language's code, or for a user's own file of texts.

    What a file leaves out comes from the same language's catalogue, or else from the English one.
    """
    if Path(lang).suffix.lower() != ".toml":
        return _packaged(str(lang))
    own = read_translation(Path(lang), read_entries("en"))
    return Catalogue(own.lang, _entries(own.lang) | own.entries, own.like, own.text)


def translation_template(code: str) -> str:
    """A file to fill in, with the texts that a language, or a user's own file, has so far."""
    english, lang, own = read_entries("en"), code.replace("_", "-"), dict[str, Entry]()
    if Path(code).suffix.lower() == ".toml":
        lang, like, own, _ = read_translation(Path(code), english)
    elif re.fullmatch(LANGUAGE_CODE, lang):
        like = lang if known_locale(lang) else "en"
    else:
        raise InputError(f"{code!r} is not a language's code. Give one such as de or pt-BR.")
    return template(lang, like, english, read_entries(lang.partition("-")[0]) | own)


def explained(job: Callable[Options, Outcome]) -> Callable[Options, Outcome]:
    """Make a function with a `lang` parameter raise its errors in that language."""

    @wraps(job)
    def run(*args: Options.args, **kwargs: Options.kwargs) -> Outcome:
        with catalogue(
            signature(job).bind(*args, **kwargs).arguments.get("lang", "en")
        ).explaining():
            return job(*args, **kwargs)

    return run


@cache
def read_entries(lang: str) -> dict[str, Entry]:
    """One language's own entries, by dotted key."""
    files = sorted(file for file in FOLDER.rglob("*.toml") if file.stem == lang)
    return {
        key: entry
        for file in files
        for key, entry in flatten(tomllib.loads(file.read_text("utf-8")))
    }


@cache
def _packaged(code: str) -> Catalogue:
    """A code may name a region, as pt-BR does, whose numbers and dates it then follows."""
    locale = known_locale(code)
    if locale is None or locale.language not in languages():
        raise InputError(
            f"There is no text in {code!r}. Use --lang {' or '.join(languages())}, or give --lang "
            "a .toml file of your own: `gisplan language` prints one to fill in."
        )
    lang = str(locale).replace("_", "-")
    return Catalogue(lang, _entries(lang))


def _spelt_for_one(entry: Entry) -> Entry:
    """A form that spells out "one" is kept for exactly 1: in French, `one` also takes 0."""
    if isinstance(entry, str) or "{count" in entry.get("one", "{count"):
        return entry
    return _for_exactly_one(entry) if "{count" in entry["other"] else entry


def _for_exactly_one(forms: Mapping[str, str]) -> dict[str, str]:
    return {EXACTLY_ONE if form == "one" else form: text for form, text in forms.items()}


def _entries(lang: str) -> dict[str, Entry]:
    """English stands in for what is missing, and keeps its own rule for plurals."""
    english = {
        key: entry if isinstance(entry, str) else _for_exactly_one(entry)
        for key, entry in read_entries("en").items()
    }
    base = lang.partition("-")[0]
    return english if base == "en" else english | read_entries(base)
