"""Dates and times of day as text, read a column at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from babel.dates import get_day_names, get_month_names

from gisplan.arrays import FloatArray
from gisplan.sources.files.text import plain
from gisplan.sources.tables.zones import minutes_of, zones_named

DAY_MIN = 1440.0
ORDERS = {"dmy": "%d/%m/%y", "mdy": "%m/%d/%y", "ymd": "%y/%m/%d"}
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
STAMP = re.compile(
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d\b)|(?:1[89]|2[01])\d{6}"
    rf"|\d\d?[-/. ]*{MONTH}[-/, ]*(?:\d{{4}}|\d\d)|{MONTH}[- ]\d\d?[-, ]+\d{{4}})[ t,_]*"
    r"(?P<clock>\d[\d:h.,]*(?: ?[ap]\.?m\.?)?|) ?\(?(?P<zone>[-+a-z][-+\w:/]*|)\)?$",
    re.ASCII,
)
TIME_OF_DAY = re.compile(r"\d{1,3}[:h]\d\d(:\d\d)?(\.\d+)? ?([ap]m)?|\d{4} utc", re.IGNORECASE)
# Rarer layouts, and how to write them as STAMP expects.
REWRITTEN = (
    (r"^(\d\d?:[\d:]+(?: ?[AaPp][Mm])?),? +(\S.*\d{4}\S*)$", r"\2 \1"),  # 14:10 03/05/2024
    (r"^(.*[a-z] +\d\d?) (\d\d:[\d:]+(?: [A-Z]+)?) (\d{4})$", r"\1 \3 \2"),  # May 3 14:10 2024
    (r"(\d ?[-+]\d\d:?\d\d) [A-Z]+$", r"\1"),  # 14:10 +0200 CEST
    (r"\s{2,}", " "),
)
LANGUAGES = ("fr", "de", "es", "pt", "it", "nl")
WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
FILLERS = ("de", "à", "às", "um", "uhr", "at")  # as in 3 de maio de 2024 às 14:10
WORD = re.compile(r"[^\W\d_]+")
CLOCK = re.compile(
    r"(\d{1,3}(?=[:h])|\d\d?(?=(?:\d\d){0,2}(?!\d)))"
    r"(?:[:h.]?([0-5]\d)(?:[:.]?([0-5]\d)(?:[.,]\d+)?)?|h?)(?: ?([ap])\.?m\.?)?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True, eq=False)
class Stamps:
    """Texts taken apart. A record repeats its days and hours, so each is parsed only once."""

    days: pd.Categorical
    clocks: pd.Categorical
    zones: pd.Categorical

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Stamps":
        coded = pa.array(texts, pa.string()).dictionary_encode()
        column = pd.Series(pd.arrays.ArrowExtensionArray(coded.dictionary))
        parts = column.str.extract(STAMP.pattern)
        if (odd := parts["day"].isna()).any():
            rewritten = column[odd].map(_rewritten).astype(column.dtype)
            parts[odd] = rewritten.str.extract(STAMP.pattern)
        found, rows = (parts[name].fillna("").factorize() for name in parts), coded.indices
        return cls(*(pd.Categorical.from_codes(at[rows], list(names)) for at, names in found))

    def minutes(self, order: str) -> FloatArray:
        """Since 1970 on the file's own clock, or NaN. `order` settles dates such as 03/05/24."""
        into_day = np.array([clock_min(text or "0") for text in self.clocks.categories], float)
        into_day[into_day > DAY_MIN] = np.nan
        days_min = _days_min(pd.Series(self.days.categories), order)
        return np.asarray(days_min[self.days.codes] + into_day[self.clocks.codes])


def clock_min(text: str) -> float | None:
    """A time of day, or hours and minutes elapsed.

    >>> [clock_min(text) for text in ("14h30", "0930", "12:15 AM", "24", "141030", "soon")]
    [870.0, 570.0, 15.0, 1440.0, 850.5, None]
    """
    if not (found := CLOCK.fullmatch(text)):
        return None
    hour = int(found[1]) % 12 + 12 * (found[4] in "pP") if found[4] else int(found[1])
    return hour * 60 + int(found[2] or 0) + int(found[3] or 0) / 60


def is_stamp(text: str) -> bool:
    """Whether a text is a date, with or without a time."""
    return len(text) < 60 and bool(STAMP.fullmatch(text) or STAMP.fullmatch(_rewritten(text)))


@lru_cache
def moment_in(text: str) -> float | None:
    """A date, with or without a time and a zone, in minutes since 1970.

    >>> moment_in("1970-01-02T01:00+01:00"), moment_in("01/01/1970 24:00"), moment_in("soon")
    (1440.0, 1440.0, None)
    """
    stamp = Stamps.of([text])
    ahead = next((zone.utcoffset(None) for zone in zones_named(stamp.zones[0])), None)
    minutes = float(stamp.minutes("dmy")[0]) - (ahead.total_seconds() / 60 if ahead else 0)
    return None if np.isnan(minutes) else minutes


def _rewritten(text: str) -> str:
    """
    >>> _rewritten("mar. 3 déc. 2024 à 14h10"), _rewritten("14:10 3 de maio de 2024")
    ('3 Dec. 2024 14h10', '3 May 2024 14:10')
    """
    if len(re.findall(r"\d", text := text[:60])) < 3:
        return text
    if re.search(r"[^\W\d_]{3}", text):
        weekdays, english = _calendar_words()
        text = WORD.sub(lambda word: english.get(plain(word[0]), word[0]), weekdays.sub("", text))
    for pattern, replacement in REWRITTEN:
        text = re.sub(pattern, replacement, text.strip())
    return text


@cache
def _calendar_words() -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern of the weekday before a date, and the English for a date's other words."""
    days: list[str] = []
    english = dict.fromkeys(map(plain, FILLERS), "") | {"mrz": "Mar"}
    for language, width in product(LANGUAGES, WIDTHS):
        days += [name.rstrip(".") for name in get_day_names(width, locale=language).values()]
        for number, name in get_month_names(width, locale=language).items():
            english[plain(name)] = get_month_names("abbreviated", locale="en")[number]
    before_date = r"\.?,? +(?=\d\d?\W*(de )?[^\W\d]{3}|\d+[-/.]\d)"
    return re.compile(f"(?i)^({'|'.join(days)}){before_date}"), english


def _days_min(days: pd.Series, order: str) -> FloatArray:
    slashed = days.str.replace("[-.]", "/", regex=True)
    named = (
        days.where(days.str.contains("[A-Za-z]"))
        .str.replace(r"([A-Za-z]{3})[A-Za-z]*\.?", r" \1 ", regex=True)
        .str.replace("[-/.]", " ", regex=True)
    )
    minutes = minutes_of(pd.to_datetime(named, format="mixed", dayfirst=True, errors="coerce"))
    for form in ("%Y/%m/%d", "%Y%m%d", ORDERS[order].replace("y", "Y"), ORDERS[order]):
        if np.isfinite(minutes).all():
            break
        parsed = minutes_of(pd.to_datetime(slashed, format=form, errors="coerce"))
        minutes = np.where(np.isnan(minutes), parsed, minutes)
    return minutes
