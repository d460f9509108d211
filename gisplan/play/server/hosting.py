"""Put a game on a port, say where it is, and serve it until Ctrl+C."""

import ipaddress
import socket
import webbrowser
from contextlib import suppress
from threading import Thread

import psutil
import uvicorn

from gisplan.language.catalogue import error_from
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
            raise error_from(
                "errors.server.port", host=self.host, port=str(port), cause=str(error)
            ) from error
        # Without this, a small reply can wait 40 ms for the browser to acknowledge its headers.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, self.port = self.socket.getsockname()[:2]
        self._bound = ipaddress.ip_address(bound)

    def addresses(self, role: Role) -> list[str]:
        """One for each network that it listens on."""
        hosts = _own_addresses(self.socket.family) if self._bound.is_unspecified else [self.host]
        hosts = [f"[{host}]" if ":" in host else host for host in hosts]
        return [f"http://{host}:{self.port}/{role.token}/" for host in hosts]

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

    def serve(self, shared: SharedGame, browser: bool = True) -> None:
        """Print every role's address, open the first in a browser, and return after Ctrl+C."""
        words = shared.words
        for role in shared.roles:
            print(role.title, *self.addresses(role), sep="\n  ")
        if not self._bound.is_loopback:
            print(words("server.shared"))
        print(words("server.stop"), flush=True)
        if browser:
            first = self.addresses(shared.roles[0])[0]
            Thread(target=webbrowser.open, args=[first], daemon=True).start()
        with self.socket, suppress(KeyboardInterrupt):
            self.server(shared).run(sockets=[self.socket])

    def _names(self) -> set[str]:
        own = socket.gethostname().lower()
        return {self.host.lower(), own, f"{own}.local"} if self.host != LOOPBACK else set()


def _own_addresses(family: socket.AddressFamily) -> list[str]:
    """This machine on each network that is up, or else on loopback.

    They come from the interfaces, since a machine's name often resolves to loopback alone.
    """
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = [
        ipaddress.ip_address(each.address)
        for name, interface in psutil.net_if_addrs().items()
        for each in interface
        if name in up and each.family == family
    ]
    # A browser cannot open an IPv6 address that holds for one link only.
    usable = [each for each in addresses if not (each.version == 6 and each.is_link_local)]
    shared = sorted(
        (each for each in usable if not each.is_loopback), key=lambda each: each.is_link_local
    )
    return list(map(str, shared or usable)) or ["localhost"]
