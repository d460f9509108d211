"""Turn away what does not come from our own pages, before any game sees it."""

import ipaddress
import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gisplan.language.catalogue import Catalogue

MAX_REQUEST_BYTES = 256 * 1024
HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]{1,5})?")
ONLINE_MAP = "https://tiles.openfreemap.org"
REPLY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'self'; connect-src 'self' " + ONLINE_MAP,
    "Referrer-Policy": "same-origin",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
}


def is_own_host(header: str, names: Collection[str]) -> bool:
    """Whether a Host header names this server.

    Another site can point its own name at this machine, but it cannot be a bare address.

    With no `names`, the server is for this machine alone.

    >>> is_own_host("localhost:8000", ()), is_own_host("rebound.example:8000", ())
    (True, False)
    """
    found = HOST.fullmatch(header.lower())
    if not found:
        return False
    host = found[1] or found[2]
    try:
        return ipaddress.ip_address(host).is_loopback or bool(names)
    except ValueError:
        return host == "localhost" or host in names


class Guard:
    """Checks Host, Origin and size, and keeps replies out of caches and other sites' frames."""

    def __init__(self, app: ASGIApp, names: Collection[str], words: Catalogue) -> None:
        self.app, self.names, self.words = app, names, words
        self.too_large = words("errors.server.too_large", size=MAX_REQUEST_BYTES // 1024)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(REPLY_HEADERS)
            await send(message)

        if scope["type"] == "http" and (refusal := self._refusal(Headers(scope=scope))):
            status, reason = refusal
            await JSONResponse({"error": reason}, status)(scope, receive, send_guarded)
        else:
            await self.app(scope, _limited(receive, self.too_large), send_guarded)

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        if not is_own_host(host, self.names):
            return 400, self.words("errors.server.host")
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}".lower():
            return 403, self.words("errors.server.origin")
        if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > MAX_REQUEST_BYTES:
            return 413, self.too_large
        return None


def _limited(receive: Receive, too_large: str) -> Receive:
    """Count a body's bytes as they come, since one that is sent in chunks declares no length."""
    size = 0

    async def receive_counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_REQUEST_BYTES:
            raise HTTPException(413, too_large)
        return message

    return receive_counted
