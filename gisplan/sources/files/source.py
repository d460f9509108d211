"""A user's file, with the settings written after its name: `zones.gpkg::layer=q100::crs=2154`.

Two colons cannot occur in a Windows file name and mean nothing to any shell, so the same text
serves every option that takes a file, everywhere.

Every reader follows one rule. It works inside `opened`, and gives `Source.decide` the readings
that the file allows. With one it goes on, and `Source.understood` says what it read. With several
it stops, and lists all its open questions, each with the setting to type.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import TypeAlias

import chardet

from gisplan.errors import GisplanError, InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.text import plain

SEPARATOR = "::"
TABLE_SETTINGS = (
    *("layer", "sheet", "encoding", "decimal", "nodata", "only"),
    *("crs", "axes", "lon", "lat", "geometry"),
)
RASTER_SETTINGS = ("crs", "layer", "variable", "band", "units", "nodata")
SERIES_SETTINGS = ("from", "to", "tz")
MOST_READINGS_LISTED = 12


class OpenQuestions(InputError):
    """The file can be read in several ways, and the message lists them."""


@dataclass(frozen=True)
class Source:
    """A user's file, its `::` settings, and the questions that reading it has raised.

    Prints as the path alone, so that messages can start with it.
    """

    path: Path
    settings: Mapping[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set, compare=False, repr=False)
    # The open questions by their setting. Outside `opened` this is None, and each stops at once.
    questions: dict[str, str] | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return str(self.path)

    def get(self, *keys: str) -> str | None:
        """The value of the first of those settings that was given, which then counts as used."""
        key = next((key for key in keys if key in self.settings), None)
        if key is None:
            return None
        self.used.add(key)
        return self.settings[key]

    def decide(self, key: str, question: str, readings: Mapping[str, str]) -> str:
        """The value of `::key`: as typed, else the only reading, else an open question.

        `readings` maps each value that makes sense to what it would mean, the likeliest first.
        While the question is open the first is returned, so that further questions can be found.

        >>> Source(Path("sea.csv")).decide("units", "Which units?", {"cm": "5.3 m at most"})
        'cm'
        """
        if chosen := self.get(key):
            return chosen
        if len(readings) > 1:
            self.ask(key, question, readings)
        return next(iter(readings))

    def ask(self, key: str, question: str, answers: Mapping[str, str]) -> None:
        """Open a question. Unlike `decide`, this suits one whose answer is only an example."""
        listed = list(answers.items())[:MOST_READINGS_LISTED]
        width = max(len(value) for value, _ in listed)
        lines = [f"    {SEPARATOR}{key}={value:{width}}  {meaning}" for value, meaning in listed]
        if len(answers) > len(listed):
            lines.append(f"    and {len(answers) - len(listed)} more")
        text = "\n".join([f"  {question}", *map(str.rstrip, lines)])
        if self.questions is None:
            replace(self, questions={key: text}).settle()
        else:
            self.questions.setdefault(key, text)

    def pick(self, keys: str, names: Collection[str], likely: Mapping[str, str]) -> str:
        """One of a file's sheets, layers or the like: as typed, else the only `likely` one, else
        asked about at once. `keys` are the settings that name it, such as "sheet layer"."""
        key = keys.split()[0]
        chosen = self.get(*keys.split()) or self.decide(key, f"Which {key} is meant?", likely)
        if len(likely) > 1:
            self.settle()
        fitting = [name for name in names if plain(name) == plain(chosen)]
        if chosen not in names and len(fitting) != 1:
            listed = ", ".join(list(likely)[:30])
            raise InputError(f"{self} has no {key} named {chosen!r}. Choose from: {listed}.")
        return chosen if chosen in names else fitting[0]

    def settle(self) -> None:
        """Stop if questions are open. Call it before slow work that their answers would change."""
        if self.questions:
            raise OpenQuestions(self.asked())

    def asked(self) -> str:
        """The open questions, under the form of what to type."""
        questions = self.questions or {}
        form = self.spelled(**dict.fromkeys(questions, "..."))
        head = f"{self} can be read in more than one way. Give it as {form}:"
        return "\n".join([head, *questions.values()])

    def refuse_unused(self) -> None:
        """Once a file has been read, refuse a setting that its reader never looked at."""
        if unused := [key for key in self.settings if key not in self.used]:
            raise InputError(
                f"{self}: {SEPARATOR}{unused[0]} does not apply to this file, and would change "
                "nothing. Leave it out."
            )

    def understood(self, *facts: Message | None) -> Message:
        """The line that says what was read. The facts are under [read] in the catalogue."""
        listed = reduce(lambda a, b: message("read.and", first=a, then=b), filter(None, facts))
        return message("read.line", file=self.path.name, facts=listed)

    def choice(self, key: str, *allowed: str) -> str:
        """A setting that is one of a few words, in any case; "" if it was not given."""
        chosen = (self.get(key) or "").lower()
        if chosen and chosen not in allowed:
            raise InputError(
                f"{self}: {SEPARATOR}{key}={chosen} is unknown. Use {' or '.join(allowed)}."
            )
        return chosen

    def spelled(self, **settings: str) -> str:
        """What to type to read this file with those settings, for error messages to quote.

        >>> Source(Path("dem.asc"), {"units": "ft"}).spelled(crs="EPSG:2263")
        '"dem.asc::units=ft::crs=EPSG:2263"'
        """
        pairs = (f"{key}={value}" for key, value in {**self.settings, **settings}.items())
        return '"' + SEPARATOR.join([str(self.path), *pairs]) + '"'

    def given(self, **settings: str) -> "Source":
        """The same file, as if those settings had been typed too."""
        self.used.update(settings)
        return replace(self, settings={**self.settings, **settings})

    def without(self, key: str) -> "Source":
        """The same file, for a part of it that a setting is not meant for."""
        return replace(self, settings={k: v for k, v in self.settings.items() if k != key})

    def at(self, path: Path) -> "Source":
        """Another file, such as one in this folder or archive, with the same settings."""
        return replace(self, path=path)


Given: TypeAlias = str | Path | Source


def split_source(given: Given) -> Source:
    """Separate a file's name from its settings, without looking at the disk.

    >>> split_source(r"rain.nc::Variable=tp::units=mm\\h").settings
    {'variable': 'tp', 'units': 'mm/h'}
    """
    if isinstance(given, Source):
        return given
    name, *pairs = re.split(rf"{SEPARATOR}(?=[^\W\d][\w -]*(?:=|$))", str(given))
    settings: dict[str, str] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if not value.strip():
            raise InputError(
                f"{name}: the setting {SEPARATOR}{pair} has no value. "
                f'Write each as key=value, as in "{name}{SEPARATOR}crs=EPSG:4326".'
            )
        # A Windows path has already turned the slash of `mm/h` round.
        key, value = key.strip().lower().replace("-", "_"), value.strip().replace("\\", "/")
        if key in settings and key in ("only", "nodata"):
            value = f"{settings[key]};{value}"
        elif settings.get(key, value) != value:
            raise InputError(f"{name}: {SEPARATOR}{key} is given twice. Keep one.")
        settings[key] = value
    return Source(Path(os.path.expanduser(name)), settings)  # noqa: PTH111 (this one never raises)


def open_source(given: Given, *known: str, folder: bool = False) -> Source:
    """Check that the file is there, is not empty, and has no settings but those `known`.

    A Source passes with any settings: the reader that made it has checked them already.
    """
    source = split_source(given)
    unknown = [key for key in source.settings if key not in known]
    if unknown and not isinstance(given, Source):
        fix = f"Use {', '.join(dict.fromkeys(known))}." if known else "Leave it out."
        raise InputError(f"{source}: {SEPARATOR}{unknown[0]} is not a setting of this input. {fix}")
    try:
        if source.path.is_dir():
            if not folder:
                raise InputError(f"{source} is a folder. Give a file in it.")
            return source
        with source.path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{source} is empty. Save or download it again.")
    except FileNotFoundError:
        raise InputError(f"{source} does not exist. Check the name and the folder.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{source} cannot be opened: {cause}. Check the name, and close any program using it."
        ) from error
    return source


@contextmanager
def opened(given: Given, *known: str, folder: bool = False) -> Iterator[Source]:
    """Open a file for a reader. At the end, ask its questions and refuse any unused setting."""
    source = open_source(given, *known, folder=folder)
    if source.questions is not None:  # an outer reader does both
        yield source
        return
    source = replace(source, questions={})
    try:
        yield source
    except OpenQuestions as theirs:
        if source.questions and not str(theirs).startswith(f"{source} "):  # of another file
            raise OpenQuestions(f"{source.asked()}\n{theirs}") from None
        raise
    except InputError:
        source.settle()  # the fault may come from a reading that was only provisional
        raise
    source.settle()
    source.refuse_unused()


@contextmanager
def reading(source: Source, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged or foreign file into one clear error.

    `kind` completes "cannot be read as", for instance "a raster".
    """
    try:
        yield
    except (GisplanError, MemoryError):
        raise
    except Exception as error:
        said = " ".join(str(error.__cause__ or error).split()).split("; It might")[0]
        cause = re.sub(r"'?/vsi\S+", "it", said)[:160]
        raise InputError(
            f"{source} cannot be read as {kind} ({cause.rstrip('.') or type(error).__name__}). "
            "Check that it is the right file and that it is complete."
        ) from error


def decode(source: Source, data: bytes) -> str:
    """A file's text, in the encoding that `::encoding` names or else the one that chardet finds."""
    encoding = source.get("encoding") or chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data),
        prefer_superset=True,
    ).get("encoding")
    if encoding is None:
        raise InputError(f"{source} is not a text file. Check that it is the right file.")
    try:
        return data.decode(encoding).lstrip("\ufeff").rstrip("\0\x1a")  # DOS ends a file so
    except (LookupError, ValueError):
        raise InputError(
            f"{source} cannot be read in the encoding {encoding}. Save it as UTF-8, "
            f"or name its encoding, as in {source.spelled(encoding='cp1251')}."
        ) from None
