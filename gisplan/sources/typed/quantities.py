"""Durations and storms as people type them: `10min`, `1h30`, `5y`, `70mm/2h`."""

import re
from dataclasses import dataclass

from gisplan.errors import InputError

# A comma before exactly three digits could be a decimal mark or a thousands mark.
NUMBER = r"(?:[0-9]{1,9}(?:\.[0-9]{1,9}|,(?![0-9]{3}(?![0-9]))[0-9]{1,9})?|\.[0-9]{1,9})"
MINUTES_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "secondes"), 1 / 60),
    **dict.fromkeys(("m", "mn", "min", "mins", "minute", "minutes"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "heure", "heures"), 60.0),
    **dict.fromkeys(("d", "day", "days", "jour", "jours"), 1440.0),
}
MM_IN = {"mm": 1.0, "cm": 10.0, "in": 25.4, "inch": 25.4, "inches": 25.4}
RETURN_PERIODS_Y = 0.5, 10_000


@dataclass(frozen=True)
class ReturnPeriod:
    years: float


@dataclass(frozen=True)
class SteadyRain:
    depth_mm: float
    minutes: float


def parse_minutes(text: str, option: str = "The duration") -> float:
    """A duration above zero, in minutes. `option` names its origin in a refusal.

    >>> [parse_minutes(text) for text in ("10min", "1.5 h", "1h30", "90s")]
    [10.0, 90.0, 90.0, 1.5]
    """
    if minutes := minutes_in(text):
        return minutes
    raise InputError(
        f"{option} is {text!r}, which is no duration. Give a number above zero and its unit, "
        "as in 10min, 1h30 or 1d."
    )


def minutes_in(text: str) -> float | None:
    """The duration that a text gives, or None if it gives none."""
    plain = text.strip().lower()
    if found := re.fullmatch(r"([0-9]{1,4}) ?h ?([0-5]?[0-9]) ?(?:m|mn|min)?", plain):
        return int(found[1]) * 60.0 + int(found[2])
    found = re.fullmatch(rf"({NUMBER})[ -]?([a-z]+)", plain)
    return _number(found[1]) * MINUTES_IN[found[2]] if found and found[2] in MINUTES_IN else None


def years_in(text: str) -> float | None:
    """The return period that a text gives, or None if it gives none."""
    found = re.fullmatch(rf"({NUMBER})[ -]?(?:y|yrs?|years?|a|ans?)", text.strip().lower())
    return _number(found[1]) if found else None


def parse_storm(text: str) -> ReturnPeriod | SteadyRain:
    """The value of `--storm`.

    >>> parse_storm("5y"), parse_storm("70mm/2h")
    (ReturnPeriod(years=5.0), SteadyRain(depth_mm=70.0, minutes=120.0))
    """
    if (years := years_in(text)) is not None:
        low, high = RETURN_PERIODS_Y
        if not low <= years <= high:
            raise InputError(f"--storm is {text!r}. Give a return period from {low}y to {high}y.")
        return ReturnPeriod(years)
    found = re.fullmatch(rf"({NUMBER}) ?([a-z]+) ?/(.+)", text.strip().lower())
    if found and found[2] in MM_IN and (minutes := minutes_in(found[3])):
        return SteadyRain(_number(found[1]) * MM_IN[found[2]], minutes)
    raise InputError(
        f"--storm is {text!r}. Give a return period, as in 5y, or a depth of rain and how long "
        "it takes to fall, as in 70mm/2h. For a file, use --rain."
    )


def record_mm(minutes: float) -> float:
    """More rain than has ever been measured in that time.

    Jennings' (1950) envelope of the world's point records, 422 mm x hours^0.475, and a third more
    for the records set since.

    >>> round(record_mm(60))
    563
    """
    return float(422 * 4 / 3 * (minutes / 60) ** 0.475)


def _number(text: str) -> float:
    return float(text.replace(",", "."))
