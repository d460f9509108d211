import threading
from types import SimpleNamespace

import pytest

from gisplan.errors import InputError
from gisplan.language.catalogue import catalogue
from gisplan.play.server import hosting
from gisplan.play.server.shared_game import Role, SharedGame


def test_the_default_is_a_free_port_on_loopback():
    listener = hosting.Listener()
    with listener.socket:
        assert listener.socket.getsockname() == ("127.0.0.1", listener.port)
        assert listener.port > 0


def test_a_port_in_use_is_refused_with_the_fix():
    first = hosting.Listener()
    with first.socket, pytest.raises(InputError, match=r"Cannot listen.*--port"):
        hosting.Listener(port=first.port)


def test_every_address_is_printed_and_only_the_first_is_opened(monkeypatch, capsys):
    opened, done = [], threading.Event()
    monkeypatch.setattr(hosting.webbrowser, "open", lambda url: (opened.append(url), done.set()))

    def interrupt(sockets):
        done.wait(30)
        raise KeyboardInterrupt

    listener, roles = hosting.Listener(), [Role(title, str, dict) for title in ("One", "Two")]
    monkeypatch.setattr(listener, "server", lambda _: SimpleNamespace(run=interrupt))
    listener.serve(SharedGame(catalogue(), *roles))
    printed, addresses = capsys.readouterr().out, [listener.addresses(role)[0] for role in roles]
    assert addresses[0] != addresses[1]
    assert all(address in printed for address in addresses)
    assert opened == addresses[:1]
