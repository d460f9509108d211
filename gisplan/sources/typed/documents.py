"""Small text files that users write themselves: rulesets, works and orders."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from gisplan.errors import InputError
from gisplan.sources.files.source import Source, decode
from gisplan.storage.formats import check_format

LARGEST_BYTES = 5_000_000

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path, kind: str) -> str:
    """A text file as any editor saves it."""
    try:
        if not path.is_file():
            raise InputError(f"There is no file {path}. Give the path of the {kind}.")
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    if len(data) > LARGEST_BYTES:
        raise InputError(f"{path} is not a text file of under 5 MB. Give the path of the {kind}.")
    text = decode(Source(path), data) if data else ""
    if not text.strip():
        raise InputError(f"{path} is empty. Give the path of the {kind}.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path, kind: str, supported: int, keep_format: bool = False) -> dict[str, Any]:
    """A TOML file's content, without its `format`, which a hand-written file may leave out."""
    text = read_text(path, kind)
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from error
    check_format(path, kind, content.get("format", supported), supported)
    return {key: value for key, value in content.items() if keep_format or key != "format"}


def validated(model: type[Model], content: Mapping[str, Any], source: str) -> Model:
    """The content as that model, or an error that names the first key at fault."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the spelling is the cause.
        fault = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(model, fault)}") from error


def _explain(model: type[BaseModel], fault: Mapping[str, Any]) -> str:
    path = fault["loc"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
    if fault["type"] == "extra_forbidden":
        known = _keys_beside(model, path)
        close = difflib.get_close_matches(str(path[-1]), known, 1)
        advice = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."
        return f"there is no key {key}. {advice}"
    if fault["type"] == "missing":
        return f"{key} is missing. Add it."
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if isinstance(fault["input"], dict) and fault["type"] == "value_error":
        return f"in [{key}], {reason}. Correct it."
    return f"{key} cannot be {str(fault['input'])[:60]!r}: {reason}. Correct it."


def _keys_beside(model: type[BaseModel], path: tuple[str | int, ...]) -> list[str]:
    """The keys that the table holding `path` may have."""
    kind: Any = model
    for part in path[:-1]:
        if inner := get_args(kind):
            kind = next(a for a in inner if isinstance(a, type) and issubclass(a, BaseModel))
        else:
            kind = kind.model_fields[part].annotation
    return list(kind.model_fields)
