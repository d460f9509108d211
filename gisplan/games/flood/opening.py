"""The opening situation, which is public, and the clock that runs from it."""

import re
from dataclasses import dataclass

from gisplan.errors import InputError
from gisplan.rules.ruleset import Rules

DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS = tuple(name[:3] for name in DAY_NAMES)
DAY_MIN = 24 * 60
TIME = re.compile(r"([01]?[0-9]|2[0-3])(?:[:h.]?([0-5][0-9])|h)?")


@dataclass(frozen=True)
class Opening:
    start_min: int = 14 * 60  # after midnight
    day: str = "tue"
    gathering: bool = False
    half_staff: bool = False
    cards: bool = True
    credibility: int | None = None  # None: the ruleset's, as outside a season


def parse_opening(
    start: str = "14:00",
    day: str = "tue",
    gathering: bool = False,
    half_staff: bool = False,
    cards: bool = True,
) -> Opening:
    """An opening from the command line's words.

    >>> opening = parse_opening("8h30", "Saturday")
    >>> opening.start_min, opening.day
    (510, 'sat')
    """
    time = TIME.fullmatch(start.strip().lower())
    if not time:
        raise InputError(f"--start {start!r} is not a time of day. Write it like 14:00.")
    typed = day.strip().lower()
    days = [typed[:3] for name in DAY_NAMES if len(typed) >= 3 and name.startswith(typed)]
    if not days:
        raise InputError(f"--day {day!r} is not a day. Use mon, tue, wed, thu, fri, sat or sun.")
    return Opening(int(time[1]) * 60 + int(time[2] or 0), days[0], gathering, half_staff, cards)


def clock(opening: Opening, rules: Rules, turn: int) -> str:
    """The time at the end of a turn, which is when the next one begins.

    >>> clock(Opening(23 * 60), Rules(), 7)
    '00:10'
    """
    hours, minutes = divmod((opening.start_min + turn * rules.clock.turn_min) % DAY_MIN, 60)
    return f"{hours:02}:{minutes:02}"


def is_night(opening: Opening, rules: Rules, turn: int) -> bool:
    """Whether a turn begins in the dark.

    >>> [is_night(Opening(18 * 60), Rules(), turn) for turn in (6, 7)]
    [False, True]
    """
    hour = (opening.start_min + max(turn - 1, 0) * rules.clock.turn_min) % DAY_MIN / 60
    dusk, dawn = rules.night.from_hour, rules.night.to_hour
    return dusk <= hour < dawn if dusk <= dawn else hour >= dusk or hour < dawn
