"""Keep two programs that resumed the same save from overwriting each other's orders."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gisplan.errors import InputError
from gisplan.language.catalogue import Catalogue
from gisplan.workflows.games.saves.files import SAVE_FILE


class SaveGuard:
    """Remembers a folder's save as this program last saw it. Make it before reading the save."""

    def __init__(self, folder: Path, words: Catalogue) -> None:
        self._file, self._words = folder / SAVE_FILE, words
        self.seen = self._read()

    def check(self) -> None:
        if self._read() != self.seen:
            raise InputError(self._words("play.refused.save_changed"))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Refuse to run the block if the save has changed, and remember what the block leaves."""
        self.check()
        try:
            yield
        finally:
            self.seen = self._read()

    def _read(self) -> bytes:
        try:
            return self._file.read_bytes()
        except OSError:
            return b""
