"""What the saves of both games share: `game.json`, and the files that it names beside it."""

import json
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from gisplan.district.model import District
from gisplan.district.store import load_district
from gisplan.errors import InputError
from gisplan.games.log import Entry, Log
from gisplan.language import languages
from gisplan.language.catalogue import Catalogue, error_from
from gisplan.language.translation import LANGUAGE_CODE
from gisplan.migrations.rules import in_minutes
from gisplan.rules.ruleset import Rules
from gisplan.sources.typed.documents import read_text, validated
from gisplan.storage.atomic import atomic_file, copy_package
from gisplan.storage.formats import check_format

SAVE_FORMAT = 2
SAVE_FILE = "game.json"
LANGUAGE_FILE = "game-language.toml"
DISTRICT_FILE = "district.gpkg"
GAMES = ("flood", "season", "radiation")

# A bare name, so that a save can never point outside its own folder.
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Save(BaseModel):
    """A game is its inputs and its orders. Each game adds its own inputs in a subclass."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format: int = SAVE_FORMAT
    game: str
    lang: str = Field("en", pattern=LANGUAGE_CODE)  # that it was last played in
    own_language: bool = False  # its texts are a user's own, and a copy is in `LANGUAGE_FILE`
    seed: int = Field(ge=0, lt=2**63)
    orders: tuple[tuple[Annotated[int, Field(ge=0)], str], ...] = ()
    rules: Rules

    @property
    def log(self) -> Log:
        return tuple(Entry(turn, text) for turn, text in self.orders)


class StoredDistrict(BaseModel):
    """The copy of a district that a save carries."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    file: FileName = DISTRICT_FILE
    fingerprint: str


SaveType = TypeVar("SaveType", bound=Save)


def stored_orders(log: Log) -> tuple[tuple[int, str], ...]:
    """A log without its refusals, which replaying finds again."""
    return tuple((entry.turn, entry.text) for entry in log)


def write_save(folder: Path, save: Save, words: Catalogue) -> Path:
    """Write `game.json` atomically, with its language. The files that it names must be there."""
    own, kept = words.own_file.encode(), folder / LANGUAGE_FILE
    if own and not (kept.is_file() and kept.read_bytes() == own):
        with atomic_file(kept) as draft:
            draft.write_bytes(own)
    save = save.model_copy(update={"lang": words.lang, "own_language": bool(own)})
    with atomic_file(folder / SAVE_FILE) as draft:
        draft.write_text(save.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return folder / SAVE_FILE


def save_path(path: Path) -> Path:
    """The save itself, given it or its folder."""
    return path / SAVE_FILE if path.is_dir() else path


def game_of(path: Path) -> str:
    """Which game a save is of."""
    game: str = _content(save_path(path))["game"]
    return game


def language_of(path: Path | None, asked: str | None = None) -> str:
    """The language asked for, or else that of the save, if there is one."""
    if asked or path is None:
        return asked or "en"
    content = _content(save_path(path))
    if content.get("own_language"):
        return str(beside(path, LANGUAGE_FILE))
    lang = str(content.get("lang"))
    return lang if lang.partition("-")[0] in languages() else "en"


def read_save(path: Path, model: type[SaveType]) -> SaveType:
    """A save of the game that `model` names as the default of its `game` field."""
    file = save_path(path)
    content, wanted = _content(file), model.model_fields["game"].default
    if content["game"] != wanted:
        raise error_from("errors.save.other_game", file=str(file))
    try:
        return validated(model, content, file.name)
    except InputError as error:
        cause = str(error).removeprefix(f"{file.name}: ")
        raise error_from("errors.save.damaged", file=str(file), cause=cause) from error


def beside(path: Path, name: str) -> Path:
    """A file that a save names."""
    file = save_path(path).with_name(name)
    if not file.is_file():
        raise error_from("errors.save.missing", file=str(file))
    return file


def keep_district(folder: Path, source: Path, district: District) -> StoredDistrict:
    """Copy a district's file into a save's folder."""
    with atomic_file(folder / DISTRICT_FILE) as draft:
        copy_package(source, draft)
    return StoredDistrict(fingerprint=district.fingerprint)


def restore_district(path: Path, stored: StoredDistrict) -> District:
    file = beside(path, stored.file)
    district = load_district(file)
    if district.fingerprint != stored.fingerprint:
        raise error_from("errors.save.foreign", file=str(file))
    return district


def _content(file: Path) -> dict[str, Any]:
    text = read_text(file, "saved game")
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise error_from("errors.save.torn", file=str(file), cause=str(error)) from error
    if isinstance(content, dict) and "game" in content:
        check_format(file, "saved game", content.get("format"), SAVE_FORMAT)
    if not isinstance(content, dict) or content.get("game") not in GAMES or "rules" not in content:
        raise error_from("errors.save.not_one", file=str(file))
    if content["format"] == 1 and isinstance(content["rules"], dict):
        content |= {"format": SAVE_FORMAT, "rules": in_minutes(content["rules"], played=True)}
    return content
