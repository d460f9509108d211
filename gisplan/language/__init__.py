"""Text for readers: messages, and the catalogues that put them into words.

Start with `catalogue`. `translation` reads a user's own file of texts, and `assumptions` ranks what
a result rests on.
"""

from pathlib import Path

FOLDER = Path(__file__).parent / "catalogues"


def languages() -> list[str]:
    """The codes of the languages that have a catalogue."""
    return sorted({file.stem for file in FOLDER.glob("*/*.toml")})
