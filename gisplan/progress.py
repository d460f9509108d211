"""Long jobs say what they are doing here; whoever started the job decides how to show it."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from threading import Event

Listener = Callable[[str, float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_warned: ContextVar[Callable[[str], None] | None] = ContextVar("warned", default=None)


@contextmanager
def heeding(listener: Callable[[str], None]) -> Iterator[None]:
    """Send the first warning made inside the block to `listener`."""
    token = _warned.set(listener)
    try:
        yield
    finally:
        _warned.reset(token)


def warn(text: str) -> None:
    """Say that the job will be long. Unlike a report, this stays on the screen."""
    if listener := _warned.get():
        _warned.set(None)
        listener(text)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send every report made inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def stopping_when(abandoned: Event) -> AbstractContextManager[None]:
    """For a thread: its next report ends it once that is set, so Ctrl-C need not wait for it."""

    def stop_if_abandoned(*_: object) -> None:
        if abandoned.is_set():
            raise CancelledError

    return listening(stop_if_abandoned)


def report(activity: str, share_done: float | None = None) -> None:
    """Say what is under way and, if known, how much of it is done (0 to 1)."""
    if listener := _listener.get():
        listener(activity, share_done)


@contextmanager
def stage(seconds: dict[str, float | None], name: str, activity: str) -> Iterator[None]:
    """Report `activity`, and add the time that the block takes to `seconds[name]`."""
    report(activity)
    started = time.perf_counter()
    yield
    seconds[name] = round((seconds.get(name) or 0.0) + time.perf_counter() - started, 3)
