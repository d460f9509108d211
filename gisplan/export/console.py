"""The terminal, where users' names are only ever text."""

import re
from typing import IO, Any

from rich.console import Console
from rich.text import Text

CONTROL_CODES = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class PlainConsole(Console):
    """Reads no markup, and lets through no code that would move the cursor or hide a line."""

    def __init__(self, file: IO[str] | None = None) -> None:
        super().__init__(file=file, markup=False, highlight=False, emoji=False)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(CONTROL_CODES.sub("", text), **options)
