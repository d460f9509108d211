"""The ruleset for readers: as commented TOML, and as a table of defaults with their reasons."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit
from pydantic.fields import FieldInfo

from gisplan.rules.ruleset import Rules
from gisplan.rules.section import GAME_RULE, Section
from gisplan.sources.typed.rulesets import RULES_FORMAT

WIDTH = 98
PREFACE = (
    "A gisplan ruleset. Save it, change what you need and give it with --rules FILE. "
    "Whatever you delete keeps the value that it has in the preset named below."
)
# The other figures of the fabrics are rules of the game, and need no reason.
OUR_FABRICS = {"low_rise": "Our estimate for houses on small plots."}
OUR_FABRIC_FIGURES = {
    "manning_n": "Our estimate; higher where walls or plants slow the flow.",
    "curve_number": "Grass and crops on soil of group B (USDA TR-55).",
}


def format_rules(rules: Rules, preset: str) -> str:
    """TOML that `read_rules` reads back to the same rules."""
    lines = [*_comment(PREFACE), f"format = {RULES_FORMAT}", f"preset = {_toml(preset)}"]
    explained = set()
    for path, section in _tables(rules):
        # Fabrics share their keys, which need explaining only once.
        first = type(section) not in explained
        explained.add(type(section))
        if path:
            lines += ["", *(_comment(type(section).__doc__ or "") if first else ()), f"[{path}]"]
        for key, field, value in _figures(section):
            lines += _comment(_meaning(field, value)) if first else ()
            lines.append(f"{key} = {_toml(value)}")
    return "\n".join(lines) + "\n"


def defaults_table(rules: Rules) -> str:
    """Markdown: a row for each figure that is assumed, as opposed to a rule of a game."""
    rows = ["| Key | Default | Meaning | Source or reason |", "|---|---|---|---|"]
    for name, fabric in rules.fabrics.items():
        for key, field, value in _figures(fabric):
            if reason := OUR_FABRICS.get(name) or OUR_FABRIC_FIGURES.get(key):
                rows.append(_row(f"fabrics.{name}.{key}", field, value, reason))
    for path, section in _tables(rules):
        for key, field, value in _figures(section):
            if _reason(field) not in ("", GAME_RULE):
                rows.append(_row(f"{path}.{key}", field, value, _reason(field)))
    return "\n".join(rows) + "\n"


def _row(key: str, field: FieldInfo, value: Any, reason: str) -> str:
    cells = f"`{key}`", f"`{_toml(value)}`", str(field.description), reason
    return f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |"


def _tables(section: Section, path: str = "") -> Iterator[tuple[str, Section]]:
    yield path, section
    for key, value in section:
        inner = f"{path}.{key}".lstrip(".")
        if isinstance(value, Section):
            yield from _tables(value, inner)
        elif _holds_tables(value):
            for name, table in value.items():
                yield from _tables(table, f"{inner}.{tomlkit.key(name).as_string()}")


def _figures(section: Section) -> Iterator[tuple[str, FieldInfo, Any]]:
    for key, value in section:
        if not isinstance(value, Section) and not _holds_tables(value) and value is not None:
            yield key, type(section).model_fields[key], value


def _holds_tables(value: Any) -> bool:
    return isinstance(value, Mapping) and any(isinstance(v, Section) for v in value.values())


def _reason(field: FieldInfo) -> str:
    extra = field.json_schema_extra
    return str(extra.get("reason", "")) if isinstance(extra, dict) else ""


def _meaning(field: FieldInfo, value: Any) -> str:
    if not field.is_required() and _reason(field) and _toml(value) != _toml(field.default):
        return f"{field.description}. The exercise has {_toml(field.default)}."
    if _reason(field) in ("", GAME_RULE):
        return f"{field.description}."
    return f"{field.description}. Assumed: {_reason(field)}"


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(" ".join(text.split()), WIDTH)]


def _toml(value: Any) -> str:
    """A value on one line."""
    line = tomlkit.array()
    line.append(int(value) if isinstance(value, float) and value.is_integer() else value)
    return line.as_string()[1:-1]
