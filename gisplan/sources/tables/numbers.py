"""Numbers as people and spreadsheets write them, in any locale."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from gisplan.errors import InputError
from gisplan.sources.files.source import Source

BLANKS = {"", "-", "--", "---", *"\u2013\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
GROUPING_SPACE = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
ANGLE = re.compile(
    r"([NSEWO-]?)\s*(\d{1,3}(?:\.\d+)?)\s*[°º]?\s*(?:(\d\d?(?:\.\d+)?)\s*['\u2032\u2019]\s*)?"
    r"(?:(\d\d?(?:\.\d+)?)\s*(?:[\"\u2033\u201d]|'')\s*)?([NSEWO]?)"
)


class Decimals(NamedTuple):
    """A number's value if the decimal mark is a point, and if it is a comma. None: impossible."""

    point: float | None
    comma: float | None

    @property
    def ambiguous(self) -> bool:
        return self.point is not None and self.comma is not None and self.point != self.comma

    @property
    def proven_mark(self) -> str | None:
        if (self.point is None) == (self.comma is None):
            return None
        return "." if self.comma is None else ","

    def under(self, mark: str | None) -> float | None:
        """The value with that decimal mark if it has one, else its only value."""
        first, second = (self.comma, self.point) if mark == "," else self
        return second if first is None else first


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    digits = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    return re.compile(rf"[+-]?{digits}(?:[eE][+-]?\d{{1,3}})?", re.ASCII)


WITH_POINT, WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


def readings(text: str) -> Decimals:
    """What a cell can mean.

    >>> readings("1,800"), readings("1 800,5")
    (Decimals(point=1800.0, comma=1.8), Decimals(point=None, comma=1800.5))
    """
    text = GROUPING_SPACE.sub("", text.replace("\u2212", "-"))
    point = float(text.replace(",", "")) if WITH_POINT.fullmatch(text) else math.inf
    comma = math.inf
    if WITH_COMMA.fullmatch(text):
        comma = float(text.replace(".", "").replace(",", "."))
    return Decimals(*(value if math.isfinite(value) else None for value in (point, comma)))


def is_number(text: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return readings(text) != (None, None)


def lone_number(text: str) -> float | None:
    """A number with no others to tell its decimal mark by, in which a comma is that mark.

    >>> lone_number("0,250"), lone_number("0.25"), lone_number("some")
    (0.25, 0.25, None)
    """
    return readings(text).under("," if "," in text else ".")


def proven_mark(cells: Iterable[Decimals]) -> str | None:
    """The decimal mark of nearly all the cells that can only be read one way."""
    votes = Counter(filter(None, (cell.proven_mark for cell in cells)))
    return next((mark for mark, count in votes.items() if count >= 0.9 * votes.total()), None)


def count_mark(texts: list[str], file_mark: str | None) -> str | None:
    """The decimal mark for a column of counts that proves none itself, or None if in doubt.

    >>> count_mark(["1,800", "950"], ","), count_mark(["159.000", "12.000"], ".")
    ('.', '.')
    """
    written = {mark for text in texts for mark in ".," if mark in text}
    if len(written) > 1:
        return file_mark
    if file_mark and file_mark not in written:
        return file_mark
    # Fixed decimals would be on every number, so one without them marks the rest as thousands.
    if any(text.isdecimal() and text.strip("0") for text in texts):
        return "." if "," in written else ","
    if file_mark:
        return file_mark if all(text.endswith("000") or text == "0" for text in texts) else None
    return "." if "," in written else None


def angle_degrees(text: str) -> float | None:
    """A latitude or longitude written with a compass letter, or with minutes and seconds.

    >>> angle_degrees("30°01'30\\" S"), angle_degrees("7,42 E")
    (-30.025, 7.42)
    """
    found = ANGLE.fullmatch(text.upper().replace(",", "."))
    if not found:
        return None
    before, degrees, minutes, seconds, after = found.groups("0")
    if (before and after) or float(minutes) >= 60 or float(seconds) > 60:
        return None
    size = float(degrees) + float(minutes) / 60 + float(seconds) / 3600
    return -size if (before or after) in {"S", "W", "O", "-"} else size


def is_nodata(source: Source, stored: Any) -> Any:
    """Which of a file's values are among those that `::nodata=-999,9999` calls unknown."""
    found: Any = False
    for text in nodata_marks(source):
        if (value := readings(text).point) is not None:
            found = found | np.isclose(stored, value, rtol=1e-6, atol=0)
        elif not text[:1].isalpha() and text.strip("*?/-."):
            raise InputError(f"{source}: ::nodata is {text!r}. Give numbers, as in -9999,-99.9.")
    return found


def nodata_marks(source: Source) -> list[str]:
    """The values of `::nodata`. In a table they may be words, such as `Eqp`."""
    return [text.strip() for text in re.split("[,;]", source.get("nodata") or "") if text.strip()]
