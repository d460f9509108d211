"""A table served on a free port of this machine, for as long as a test needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from gisplan.play.server.hosting import Venue
from gisplan.play.server.table import Table


@contextmanager
def served(table: Table) -> Iterator[list[str]]:
    """Yields each door's address."""
    venue = Venue()
    server = venue.server(table)
    thread = Thread(target=server.run, kwargs={"sockets": [venue.socket]}, daemon=True)
    thread.start()
    try:
        yield [venue.address(door) for door in table.doors]
    finally:
        server.should_exit = True
        thread.join()
