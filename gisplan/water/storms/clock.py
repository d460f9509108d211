"""The clock on which a storm's minutes are told."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from gisplan.language.message import Message, message
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.times import Times


@dataclass(frozen=True)
class Clock:
    """The time of day and the date at a storm's opening, as far as they are known."""

    start_min: int | None = None  # after midnight
    day: date | None = None
    utc: bool = False  # so it does not tell the local hour

    @classmethod
    def of(cls, times: Times, opening_min: float) -> "Clock":
        """That of a dated record."""
        try:
            opens = datetime.fromisoformat(times.shown(opening_min))
        except ValueError:  # beyond the calendar
            return cls()
        return cls(60 * opens.hour + opens.minute, opens.date(), str(times.dating.zone) == "UTC")

    def shown(self, minute: float = 0) -> str:
        """
        >>> Clock(60, date(2024, 5, 5)).shown(33_983), Clock(23 * 60).shown(240)
        ('2024-05-28 15:23', '03:00')
        """
        midnight = datetime.combine(self.day or date.min, time())
        moment = midnight + timedelta(minutes=(self.start_min or 0) + round(minute))
        return f"{moment:%Y-%m-%d %H:%M}{' UTC' * self.utc}" if self.day else f"{moment:%H:%M}"

    def when(self, minute: float) -> Message:
        """By the date if there is one; else by the time gone, and by the hour on the first day."""
        if self.day:
            day, hour = self.shown(minute).split(maxsplit=1)
            return message("defences.when.date", day=day, time=hour)
        if minute >= DAY_MIN:
            days, hours = divmod(round(minute / 60, 1), 24)
            return message("defences.when.days", count=int(days), hours=round(hours, 1))
        if self.start_min is None:
            return message("defences.when.minute", minute=minute)
        return message("defences.when.time", minute=minute, time=self.shown(minute))

    def minute_of(self, typed: str) -> float | None:
        """The first minute at which it shows a time, or a date and a time. None if it never does.

        >>> Clock(23 * 60).minute_of("3:00")
        240.0
        >>> Clock(0, date(2024, 5, 5)).minute_of("2024-05-06 0:10")
        1450.0
        """
        day, _, hour = typed.replace("T", " ").rpartition(" ")
        if self.start_min is None:
            return None
        try:
            at = datetime.strptime(hour, "%H:%M")
            minute = 60 * at.hour + at.minute - self.start_min
            if not day:
                return minute % DAY_MIN
            if self.day is None:
                return None
            return (date.fromisoformat(day) - self.day).days * DAY_MIN + minute
        except ValueError:
            return None


NO_CLOCK = Clock()
