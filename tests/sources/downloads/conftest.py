"""A loopback server that stands in for every service."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus

import pytest

from gisplan.sources.downloads import transfer
from gisplan.sources.downloads.catalogue import CATALOGUE


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append(
            (unquote_plus(self.path + body), {**self.headers, "": self.command})
        )
        script = next((s for part, s in self.server.scripts.items() if part in self.path), [404])
        self.answer(script.pop(0) if len(script) > 1 else script[0])

    do_POST = do_HEAD = do_GET

    def answer(self, reply):
        if callable(reply):
            reply(self)
        elif isinstance(reply, int):
            self.send(b"no", reply)
        elif isinstance(reply, bytes) and (span := self.headers.get("Range")) and reply[:1] != b"<":
            first, last = map(int, span.removeprefix("bytes=").split("-"))
            part = reply[first : last + 1]
            self.send(
                part, 206, Content_Range=f"bytes {first}-{first + len(part) - 1}/{len(reply)}"
            )
        else:
            self.send(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def send(self, body, status=200, **headers):
        self.send_response(status)
        for key, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(key.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Answers a path with the next reply of its script, and repeats the last one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self.requests, self.waits = {}, [], []
        self.closing = threading.Event()

    def on(self, path_part, *replies):
        self.scripts[path_part] = list(replies)

    def asked(self, path_part, method=None):
        found = [each for each in self.requests if path_part in each[0]]
        return [each for each in found if method in (None, each[1][""])]

    def stall(self, _):
        self.closing.wait()

    def trickle(self, handler):
        handler.send(b"", Content_Length=10_000)
        while not self.closing.wait(0.05):
            handler.wfile.write(b" ")

    def cut_off(self, handler):
        handler.send(b'{"elements": [', Content_Length=10_000)

    def handle_error(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Every address points here, so that no test can reach a real service."""
    with Server() as server:
        for key, service in CATALOGUE.items():
            monkeypatch.setenv(service.variable, f"{server.url}/{key}")
        monkeypatch.setenv("GISPLAN_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(transfer, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
