"""A game served on a free port of this machine, for as long as a test needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from gisplan.play.server.hosting import Listener
from gisplan.play.server.shared_game import SharedGame


@contextmanager
def served(shared: SharedGame) -> Iterator[list[str]]:
    """Yields each role's address."""
    listener = Listener()
    server = listener.server(shared)
    thread = Thread(target=server.run, kwargs={"sockets": [listener.socket]}, daemon=True)
    thread.start()
    try:
        yield [listener.addresses(role)[0] for role in shared.roles]
    finally:
        server.should_exit = True
        thread.join()
