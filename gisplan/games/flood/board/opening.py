"""The opening situation, which is public, and the clock that runs from it.

Orders are given once a turn. The game then goes on in steps of `clock.step_min`, so that people
and units are as quick in a turn of six hours as in one of ten minutes.
"""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from gisplan.impact.presence import Hour
from gisplan.language.catalogue import error_from
from gisplan.rules.ruleset import Rules

DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS = tuple(name[:3] for name in DAY_NAMES)
DAY_MIN = 24 * 60
TIME = re.compile(r"([01]?[0-9]|2[0-3])(?:[:h.]?([0-5][0-9])|h)?")


@dataclass(frozen=True)
class Opening(Hour):
    """The hour at which an episode begins, with its staffing, its cards and public trust."""

    half_staff: bool = False
    cards: bool = True
    credibility: int | None = None  # None: the ruleset's, as outside a season


class Span(NamedTuple):
    """A stretch of time that is played in one go, in minutes since the opening."""

    start_min: int
    end_min: int

    @property
    def minutes(self) -> int:
        return self.end_min - self.start_min

    def steps(self, rules: Rules) -> float:
        return self.minutes / rules.clock.step_min

    def steps_begun(self, rules: Rules) -> range:
        """The numbers, from 1, of the steps that begin in it. Dice are keyed by them.

        >>> [list(Span(*ends).steps_begun(Rules())) for ends in ((0, 10), (15, 20), (20, 50))]
        [[1], [], [3, 4, 5]]
        """
        first, last = (math.ceil(minute / rules.clock.step_min) for minute in self)
        return range(first + 1, last + 1)


def turn_span(rules: Rules, turn: int) -> Span:
    """Turn 0, the opening, takes no time."""
    return Span(max(turn - 1, 0) * rules.clock.turn_min, turn * rules.clock.turn_min)


def turn_from(rules: Rules, minute: float) -> int:
    """The first turn that begins at or after a minute.

    >>> [turn_from(Rules(), minute) for minute in (0, 65, 70)]
    [1, 8, 8]
    """
    return math.ceil(minute / rules.clock.turn_min) + 1


def turn_holding(rules: Rules, minute: float) -> int:
    """The turn by whose end a minute has come.

    >>> [turn_holding(Rules(), minute) for minute in (0, 65, 70)]
    [0, 7, 7]
    """
    return math.ceil(minute / rules.clock.turn_min - 1e-9)


def parse_opening(
    start: str | None = None,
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
    time = TIME.fullmatch("14:00" if start is None else start.strip().lower())
    if not time:
        raise error_from("errors.flood.start", word=start)
    typed = day.strip().lower()
    days = [typed[:3] for name in DAY_NAMES if len(typed) >= 3 and name.startswith(typed)]
    if not days:
        raise error_from("errors.flood.day", word=day)
    return Opening(int(time[1]) * 60 + int(time[2] or 0), days[0], gathering, half_staff, cards)


def clock(opening: Opening, rules: Rules, turn: int) -> str:
    """The time at the end of a turn, which is when the next one begins.

    >>> clock(Opening(23 * 60), Rules(), 7)
    '00:10'
    """
    return time_of_day(opening, turn * rules.clock.turn_min)


def time_of_day(opening: Opening, minute: int) -> str:
    hours, minutes = divmod((opening.start_min + minute) % DAY_MIN, 60)
    return f"{hours:02}:{minutes:02}"


def is_dark(opening: Opening, rules: Rules, minute: int) -> bool:
    """Whether it is night, that long after the opening.

    >>> [is_dark(Opening(18 * 60), Rules(), minute) for minute in (50, 60)]
    [False, True]
    """
    hour = (opening.start_min + minute) % DAY_MIN / 60
    dusk, dawn = rules.night.from_hour, rules.night.to_hour
    return dusk <= hour < dawn if dusk <= dawn else hour >= dusk or hour < dawn
