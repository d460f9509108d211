"""Read a ruleset: a preset, or a user's TOML file that holds only what differs from one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gisplan.rules
from gisplan.errors import InputError
from gisplan.migrations.rules import upgraded
from gisplan.rules.ruleset import Rules
from gisplan.sources.typed.documents import read_toml, validated

RULES_FORMAT = 2
PRESETS = ("exercise", "planning")


def read_rules(name_or_path: str | Path | None = None, default: str = "exercise") -> Rules:
    """A preset's or a file's rules. `default` serves for None, and for a file with no `preset`."""
    given = name_or_path or default
    if given in PRESETS:
        return validated(Rules, _preset(str(given)), str(given))
    path = Path(given)
    if not path.suffix and not path.exists():
        raise InputError(f"There is no ruleset {given}. Use exercise, planning or a TOML file.")
    changes = upgraded(read_toml(path, "ruleset", RULES_FORMAT, keep_format=True), default)
    preset = changes.pop("preset", default)
    if preset not in PRESETS:
        raise InputError(f"{path}: there is no preset {preset!r}. Use exercise or planning.")
    return validated(Rules, _merged(_preset(preset), changes, path), str(path))


def _preset(name: str) -> dict[str, Any]:
    path = Path(gisplan.rules.__file__).parent / "presets" / f"{name}.toml"
    return _merged(Rules().model_dump(), read_toml(path, "ruleset", RULES_FORMAT), path)


def _merged(
    base: Mapping[str, Any], changes: Mapping[str, Any], path: Path, table: str = ""
) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        if isinstance(value, dict) and isinstance(old, dict):
            value = _merged(old, value, path, f"{table}{key}.")
        elif isinstance(value, bool) and old is not None and not isinstance(old, bool):
            raise InputError(f"{path}: {table}{key} cannot be true or false. Correct it.")
        merged[key] = value
    return merged
