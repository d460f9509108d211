import threading
from types import SimpleNamespace

import pytest

from gisplan.errors import InputError
from gisplan.language.catalogue import catalogue
from gisplan.play.server import hosting
from gisplan.play.server.table import Door, Table


def test_the_default_is_a_free_port_on_loopback():
    venue = hosting.Venue()
    with venue.socket:
        assert venue.socket.getsockname() == ("127.0.0.1", venue.port)
        assert venue.port > 0


def test_a_port_in_use_is_refused_with_the_fix():
    first = hosting.Venue()
    with first.socket, pytest.raises(InputError, match=r"Cannot listen.*--port"):
        hosting.Venue(port=first.port)


def test_every_address_is_printed_and_only_the_first_is_opened(monkeypatch, capsys):
    opened, done = [], threading.Event()
    monkeypatch.setattr(hosting.webbrowser, "open", lambda url: (opened.append(url), done.set()))

    def interrupt(sockets):
        done.wait(30)
        raise KeyboardInterrupt

    venue, doors = hosting.Venue(), [Door(title, str, dict) for title in ("One", "Two")]
    monkeypatch.setattr(venue, "server", lambda _: SimpleNamespace(run=interrupt))
    venue.serve(Table(*doors), catalogue())
    printed, addresses = capsys.readouterr().out, [venue.address(door) for door in doors]
    assert addresses[0] != addresses[1]
    assert all(address in printed for address in addresses)
    assert opened == addresses[:1]
