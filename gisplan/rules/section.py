"""The base of every part of the ruleset, and the two ways to declare a figure."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

GAME_RULE = "A rule of the game."
LONGEST = 1_440_000  # minutes, for any duration in a game


class Section(BaseModel):
    """One TOML table. Its docstring and its figures' descriptions become the file's comments."""

    # Hex labels, and quarters known by a number, need no quotes.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


def fixed(value: Any, meaning: str, **limits: Any) -> Any:
    """A figure that is a rule of the game. `limits` are pydantic's `ge`, `gt`, `le`, ..."""
    return assumed(value, meaning, GAME_RULE, **limits)


def assumed(value: Any, meaning: str, reason: str, **limits: Any) -> Any:
    """A default of ours, with the source or reason that the docs give for it."""
    return Field(value, description=meaning, json_schema_extra={"reason": reason}, **limits)
