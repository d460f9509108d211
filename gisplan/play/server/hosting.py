"""Put a game on a port, say where it is, and serve it until Ctrl+C."""

import ipaddress
import socket
import webbrowser
from contextlib import suppress
from threading import Thread

import uvicorn

from gisplan.errors import InputError
from gisplan.language.catalogue import Catalogue
from gisplan.play.server.app import make_app
from gisplan.play.server.shared_game import Role, SharedGame

LOOPBACK = "127.0.0.1"


class Listener:
    """A port, taken at once so that a bad --host or --port is refused before any slow work."""

    def __init__(self, host: str | None = None, port: int = 0) -> None:
        self.host = host or LOOPBACK
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            self.socket = socket.create_server((self.host, port), family=family)
        except (OSError, OverflowError, TypeError, ValueError) as error:
            raise InputError(
                f"Cannot listen on {self.host}, port {port}: {error}. Give --host an address of "
                "this machine and --port a free port, or leave them out."
            ) from error
        # Without this, a small reply can wait 40 ms for the browser to acknowledge its headers.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, self.port = self.socket.getsockname()[:2]
        self._bound = ipaddress.ip_address(bound)

    def address(self, role: Role) -> str:
        host = _own_address() if self._bound.is_unspecified else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/{role.token}/"

    def server(self, shared: SharedGame) -> uvicorn.Server:
        """Run it with `sockets=[listener.socket]`. It keeps no log, which would hold the tokens."""
        config = uvicorn.Config(
            make_app(shared, self._names()),
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        return uvicorn.Server(config)

    def serve(self, shared: SharedGame, words: Catalogue, browser: bool = True) -> None:
        """Print every role's address, open the first in a browser, and return after Ctrl+C."""
        for role in shared.roles:
            print(f"{role.title}\n  {self.address(role)}")
        if not self._bound.is_loopback:
            print(words("server.shared"))
        print(words("server.stop"), flush=True)
        if browser:
            Thread(
                target=webbrowser.open, args=[self.address(shared.roles[0])], daemon=True
            ).start()
        with self.socket, suppress(KeyboardInterrupt):
            self.server(shared).run(sockets=[self.socket])

    def _names(self) -> set[str]:
        own = socket.gethostname().lower()
        return {self.host.lower(), own, f"{own}.local"} if self.host != LOOPBACK else set()


def _own_address() -> str:
    """How other machines can reach this one: its address if it knows it, or else its name."""
    name = socket.gethostname()
    with suppress(OSError):
        for address in socket.gethostbyname_ex(name)[2]:
            if not ipaddress.ip_address(address).is_loopback:
                return address
    return name
