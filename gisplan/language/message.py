"""A sentence kept as a key and its values, so that it can be stored and worded in any language."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Value: TypeAlias = "str | int | float | Message"


@dataclass(frozen=True)
class Message:
    """A sentence not yet put into any language.

    `key` names a catalogue entry. Stored files hold keys, so a released key is never removed.
    """

    key: str
    values: Mapping[str, Value] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        values = {k: v.to_json() if isinstance(v, Message) else v for k, v in self.values.items()}
        return {"key": self.key, "values": values}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Message":
        values = {
            name: cls.from_json(value) if isinstance(value, dict) else value
            for name, value in data["values"].items()
        }
        return cls(data["key"], values)


def message(key: str, /, **values: Any) -> Message:
    """Make a message, turning NumPy numbers into plain ones.

    >>> message("district.uncounted", count=3)
    Message(key='district.uncounted', values={'count': 3})
    """
    return Message(key, {k: v.item() if hasattr(v, "item") else v for k, v in values.items()})
