"""The time allowed for a turn."""

import time
from collections.abc import Callable


class Timer:
    """It counts only between one `run` and the next, so it waits for a player to arrive."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._spent_s = 0.0
        self._since: float | None = None

    def reset(self) -> None:
        self._spent_s, self._since = 0.0, None

    def run(self, counting: bool) -> float:
        """Say whether time counts from now on, and return the seconds spent so far."""
        now = self._now()
        if self._since is not None:
            self._spent_s += now - self._since
        self._since = now if counting else None
        return self._spent_s
