"""Rulesets of format 1, which counted time in turns, as format 2, which counts it in minutes."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, TypeGuard

from gisplan.rules.ruleset import Rules

USUAL_TURN_MIN = 10
# Each old key, its new name, and what its number was: a length in turns, the number of a turn, or
# an evacuation's progress.
LENGTH, TURN, PROGRESS = range(3)
RENAMED = {
    ("bulletin", "exact_turn"): ("exact_min", TURN),
    ("bulletin", "narrowing_turns"): ("narrowing_min", TURN),
    ("centre", "from_turn"): ("from_min", TURN),
    ("actions", "pump_turns"): ("pump_min", LENGTH),
    ("actions", "footbridge_turns"): ("footbridge_min", LENGTH),
    ("actions", "clear_turns"): ("clear_min", LENGTH),
    ("actions", "corridor_turns"): ("corridor_min", LENGTH),
    ("observation", "report_delay_turns"): ("report_delay_min", LENGTH),
    ("observation", "fade_turns"): ("fade_min", LENGTH),
    ("progress", "base_turns"): ("base_min", PROGRESS),
    ("progress", "convoy_turns"): ("convoy_min", PROGRESS),
    ("supplies", "turns"): ("lasts_min", LENGTH),
    ("supplies", "boat_turns"): ("boat_min", LENGTH),
    ("cards", "from_turn"): ("from_min", TURN),
    ("cards", "accident_turns"): ("accident_min", LENGTH),
    ("cards", "jam_turns"): ("jam_min", LENGTH),
    ("cards", "counterflow_turns"): ("counterflow_min", PROGRESS),
    ("cards", "crush_turns"): ("crush_min", LENGTH),
    ("cards", "power_cut_turns"): ("power_cut_min", LENGTH),
}
# Rates that were for a turn, and are for a step.
RATES = (
    ("progress", "alone"), ("progress", "escorted"), ("progress", "link_walkers"),
    ("services", "patrol_points"), ("services", "pump_points"), ("actions", "footbridge_people"),
    ("centre", "orders"), ("observation", "report_share"), ("cards", "chance"),
)  # fmt: skip
CHANCES = ("report_share", "chance")


def upgraded(content: dict[str, Any], default: str) -> dict[str, Any]:
    """A user's ruleset in format 2, without its `format`. `default` is the command's own preset."""
    old_keys = any(key in _table(content, table) for table, key in RENAMED)
    if content.pop("format", None) != 1 and not old_keys:
        return content
    # The planning commands took a format-1 file as advice, whatever its preset.
    advice = {"advice": True} if default == "planning" else {}
    return in_minutes({"preset": default} | content | advice)


def in_minutes(content: Mapping[str, Any], *, played: bool = False) -> dict[str, Any]:
    """A format-1 ruleset in format 2. A value of the wrong kind is left for validation to name.

    A figure that the file changes keeps the time that it stood for. One that has its default gets
    the default in minutes, so that a longer turn slows nothing down. The rules of a game that was
    `played` all keep their time, so that its orders and dice fall as they did.

    >>> cards = {"jam_turns": 2, "crush_turns": 4}
    >>> in_minutes({"clock": {"turn_min": 30}, "cards": cards})["cards"]
    {'jam_min': 60, 'crush_min': 40}
    """
    migrated, usual = deepcopy(dict(content)), Rules().model_dump(mode="json")
    turn_min = _table(migrated, "clock").get("turn_min", USUAL_TURN_MIN)
    if not _is_number(turn_min) or not 1 <= turn_min <= 1440:
        turn_min = USUAL_TURN_MIN
    if played:
        _table(migrated, "clock")["step_min"] = turn_min
    if content.get("advice") is True and isinstance(migrated.setdefault("presence", {}), dict):
        migrated["presence"].setdefault("upstairs_always_safe", False)
    step_min = turn_min if played else USUAL_TURN_MIN
    for (name, old), (new, kind) in RENAMED.items():
        table = _table(migrated, name)
        if old in table and new not in table:
            value = table.pop(old)
            table[new] = _minutes(value, kind, USUAL_TURN_MIN)
            if played or table[new] != usual[name][new]:
                table[new] = _minutes(value, kind, step_min if kind == PROGRESS else turn_min)
    # Planning rules always took their rates from speeds and widths.
    if step_min != turn_min and not (content.get("advice") or content.get("preset") == "planning"):
        for name, key in RATES:
            table, default = _table(migrated, name), usual[name][key]
            if table.get(key, default) != default:
                table[key] = _rate(table[key], key, default, step_min / turn_min)
    return migrated


def _minutes(value: Any, kind: int, unit_min: float) -> Any:
    return _each(value, lambda turns: (turns - (kind == TURN)) * unit_min)


def _rate(value: Any, key: str, default: Any, turns_a_step: float) -> Any:
    if key in CHANCES:
        return _each(value, lambda p: 1 - (1 - p) ** turns_a_step if 0 <= p <= 1 else p)
    if isinstance(default, float):
        return _each(value, lambda rate: rate * turns_a_step)
    return _each(value, lambda count: max(round(count * turns_a_step), 1) if count >= 1 else count)


def _each(value: Any, convert: Callable[[float], float]) -> Any:
    if isinstance(value, list):
        return [_each(part, convert) for part in value]
    return convert(value) if _is_number(value) else value


def _is_number(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and abs(value) < 1e9


def _table(content: Mapping[str, Any], name: str) -> dict[str, Any]:
    table = content.get(name)
    return table if isinstance(table, dict) else {}
