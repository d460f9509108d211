"""A dataclass of arrays and numbers as a flat set of named arrays, for an .npz file, and back."""

from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

Record = TypeVar("Record")


def save_record(path: Path, record: Any) -> None:
    np.savez_compressed(path, **_flat(record))


def load_record(path: Path, kind: type[Record]) -> Record:
    """Raises KeyError if the file lacks one of its fields."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        record: Record = _nested(stored, kind)
    return record


def _flat(record: Any, prefix: str = "") -> dict[str, Any]:
    """A record's arrays and numbers, and those of the records inside it, by dotted name."""
    found: dict[str, Any] = {}
    for field in fields(record):
        value, name = getattr(record, field.name), prefix + field.name
        found |= _flat(value, f"{name}.") if is_dataclass(value) else {name: value}
    return found


def _nested(stored: Any, kind: Any, prefix: str = "") -> Any:
    def part(name: str, hint: Any) -> Any:
        if is_dataclass(hint):
            return _nested(stored, hint, f"{name}.")
        array = stored[name]
        return array if array.ndim else array.item()

    return kind(**{f.name: part(prefix + f.name, f.type) for f in fields(kind)})
