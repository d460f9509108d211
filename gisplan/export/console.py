"""The terminal, where users' names are only ever text, and a table cuts no word short."""

import re
from typing import IO, Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

CONTROL_CODES = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class PlainConsole(Console):
    """Reads no markup, and lets through no code that would move the cursor or hide a line."""

    def __init__(self, file: IO[str] | None = None) -> None:
        super().__init__(file=file, markup=False, highlight=False, emoji=False)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(CONTROL_CODES.sub("", text), **options)


class WholeWordTable(Table):
    """Each column holds its longest word. Spare room goes to cells first, and then to headings."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        texts = [[str(column.header), *map(str, column.cells)] for column in self.columns]
        widths = [max(map(cell_len, " ".join(own).split()), default=0) for own in texts]
        room = options.max_width - sum(widths)
        gap = 2 if room >= 2 * len(widths) else 1
        self.padding, room = (0, 0, 0, gap), room - gap * len(widths)
        for first in (1, 0):
            for at, own in enumerate(texts):
                wanted = max(map(cell_len, own[first:]), default=0) - widths[at]
                more = max(0, min(room, wanted))
                widths[at], room = widths[at] + more, room - more
        for column, width in zip(self.columns, widths, strict=True):
            column.width, column.overflow = width, "fold"
        return super().__rich_console__(console, options)
