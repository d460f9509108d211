"""Figures as a reader should get them: rounded to what is known, and names kept whole."""

import math
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message

NOTHING = "\N{EN DASH}"
RIGHT_TO_LEFT = {"R", "AL", "RLE", "RLO"}


def about(value: float) -> int:
    """Two significant figures: more would claim a precision that no storm has.

    >>> about(12_345), about(987), about(7.4), about(0.2)
    (12000, 990, 7, 0)
    """
    digits = 1 - math.floor(math.log10(abs(value))) if abs(value) >= 10 else 0
    return int(round(value, digits))


def spread(values: ArrayLike) -> dict[str, int]:
    """The mean over storms, as on the maps, with the least and the most."""
    values = np.asarray(values, float)
    least, middle, most = values.min(), values.mean(), values.max()
    return {"least": about(least), "middle": about(middle), "most": about(most)}


def ranged(values: ArrayLike) -> Message:
    """The mean over storms, and the range in brackets if there is one."""
    found = spread(values)
    return message("assess.range" if found["least"] < found["most"] else "assess.exactly", **found)


def share(words: Catalogue, value: float) -> str:
    """A chance, never rounded to "never" or "always"."""
    if math.isnan(value):
        return words("assess.unknown")
    if 0 < value < 0.01 or 0.99 < value < 1:
        return ("< " if value < 0.5 else "> ") + words.number(min(max(value, 0.01), 0.99), "0%")
    return words.number(value, "0%")


def figure(words: Catalogue, value: float, pattern: str = "#,##0") -> str:
    return NOTHING if math.isnan(value) else words.number(value, pattern)


def listed(names: Iterable[str]) -> str:
    return "; ".join(map(isolated, dict.fromkeys(names)))


def first_few(names: Iterable[str], most: int, words: Catalogue) -> str:
    names = list(names)
    first = listed(names[:most])
    return first if len(names) <= most else words("assess.and_others", names=first)


def cut(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "…"


def isolated(name: str) -> str:
    """A right-to-left name in Unicode isolates, or it would swap places with its neighbours."""
    if name.isascii() or not RIGHT_TO_LEFT & set(map(unicodedata.bidirectional, name)):
        return name
    return f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"
