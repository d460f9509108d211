"""A plan's minutes in words: on the clock if the user said when the storm starts."""

import math
from dataclasses import dataclass

from gisplan.language.message import Message, message

DAY_MIN = 1440


def duration(minutes: float) -> Message:
    """In hours and minutes."""
    hours, rest = divmod(round(minutes), 60)
    key = "both" if hours and rest else "hours" if hours else "minutes"
    return message(f"assess.duration.{key}", hours=hours, minutes=rest)


@dataclass(frozen=True)
class PlanClock:
    """Words a plan's times.

    Minutes count from the first drop, or with no rain from the start of the flood.
    """

    has_rain: bool
    timed: bool = True
    zero_min: float | None = None  # after midnight

    @property
    def origin(self) -> Message:
        return message("assess.origin.rain" if self.has_rain else "assess.origin.flood")

    @property
    def note(self) -> Message:
        """How to read the times. Every page that gives one carries it."""
        if not self.timed:
            return message("assess.no_clock")
        if self.zero_min is None:
            return message("assess.clock.relative", origin=self.origin)
        return message("assess.clock.given", origin=self.origin, time=self.short(0))

    def by(self, minutes: float, terse: bool = False) -> Message:
        """A deadline, to end a sentence with. Its day is told from the storm's, not from today.

        `terse` gives the day as a table does, for a list of several deadlines.

        >>> from gisplan.language.catalogue import catalogue
        >>> catalogue()(PlanClock(True, zero_min=180).by(-720))
        'by 15:00 on the day before the rain'
        """
        if not self.timed:
            return message("assess.when.untimed")
        if self.zero_min is not None:
            day, time = self._day_and_time(minutes)
            if day >= 0 or terse:
                return message("assess.when.by", time=self.short(minutes))
            event = message("assess.event.rain" if self.has_rain else "assess.event.flood")
            return message("assess.when.days_before", time=time, count=-day, event=event)
        return message(f"assess.when.{_side(minutes)}", time=_whole(minutes), origin=self.origin)

    def short(self, minutes: float) -> Message:
        """A moment, for a table.

        >>> from gisplan.language.catalogue import catalogue
        >>> [catalogue()(PlanClock(True, zero_min=120).short(minute)) for minute in (-150, 35)]
        ['23:30 (D-1)', '02:35']
        >>> catalogue()(PlanClock(True).short(-150))
        '2 h 30 min before'
        """
        if not self.timed or not math.isfinite(minutes):
            return message("assess.time.none")
        if self.zero_min is None:
            return message(f"assess.time.{_side(minutes)}", time=_whole(minutes))
        day, time = self._day_and_time(minutes)
        key = "same_day" if day == 0 else "days_after" if day > 0 else "days_before"
        return message(f"assess.time.{key}", time=time, days=abs(day))

    def _day_and_time(self, minutes: float) -> tuple[int, str]:
        day, minute = divmod(math.floor((self.zero_min or 0) % DAY_MIN + minutes), DAY_MIN)
        return day, "{:02}:{:02}".format(*divmod(minute, 60))


def _side(minutes: float) -> str:
    return "before" if minutes < 0 else "after" if minutes >= 1 else "at"


def _whole(minutes: float) -> Message:
    return duration(abs(math.floor(minutes)))
