"""Figures as a reader should get them: rounded to what is known, with their unit and clock."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.study import Study

NOTHING = "\N{EN DASH}"


def about(value: float) -> int:
    """Two significant figures: more would claim a precision that no storm has.

    >>> about(12_345), about(987), about(7.4), about(0.2)
    (12000, 990, 7, 0)
    """
    digits = 1 - math.floor(math.log10(abs(value))) if abs(value) >= 10 else 0
    return int(round(value, digits))


def spread(values: ArrayLike) -> dict[str, int]:
    """The median over storms, with the least and the most, for a sentence's fields."""
    least, middle, most = np.quantile(np.asarray(values, float), [0, 0.5, 1])
    return {"least": about(least), "middle": about(middle), "most": about(most)}


def ranged(values: ArrayLike) -> Message:
    """The median over storms, and the range in brackets if there is one."""
    found = spread(values)
    return message("assess.range" if found["least"] < found["most"] else "assess.exactly", **found)


def when(minutes: float, study: Study) -> Message:
    """A moment on the clock that starts with the first drop, or else with the flood itself."""
    origin = message("assess.origin.rain" if study.has_rain else "assess.origin.flood")
    side = "at" if minutes == 0 else "after" if minutes > 0 else "before"
    return message(f"assess.when.{side}", minutes=abs(int(minutes)), origin=origin)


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
    return "; ".join(dict.fromkeys(names))
