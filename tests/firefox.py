"""Debian's Firefox, driven through its Marionette port. Playwright drives only its own build."""

import base64
import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.conftest import missing_tool

PATIENCE_S = 120
# With no names resolved, neither Firefox nor a page can reach beyond loopback.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "fission.autostart": False}
UNTIL = """selector => new Promise(function look(found) {
  document.querySelector(selector) ? found() : setTimeout(look, 20, found);
})"""


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self._send("NewSession", timeouts={"script": 1000 * PATIENCE_S})
        self._send("SetWindowRect", width=1360, height=940)

    def open(self, address):
        self._send("Navigate", url=address)
        self.wait_for("body[data-ready]")

    def run(self, function, *values):
        """Call a JavaScript function in the page, and wait for its result."""
        script = f"return ({function})(...arguments)"
        return self._send("ExecuteScript", script=script, args=values)["value"]

    def wait_for(self, selector):
        self.run(UNTIL, selector)

    def click(self, selector):
        found = self._send("FindElement", using="css selector", value=selector)["value"]
        self._send("ElementClick", id=next(iter(found.values())))

    def text(self, selector):
        self.wait_for(selector)
        return self.run("selector => document.querySelector(selector).innerText", selector)

    def screenshot(self):
        return base64.b64decode(self._send("TakeScreenshot", full=False)["value"])

    def _send(self, command, **values):
        body = json.dumps([0, 0, f"WebDriver:{command}", values]).encode()
        self._stream.write(b"%d:%b" % (len(body), body))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result

    def _read(self):
        digits = b""
        while (byte := self._stream.read(1)) not in (b":", b""):
            digits += byte
        return json.loads(self._stream.read(int(digits)))


@contextmanager
def firefox(profile):
    """`profile` is an empty folder."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        missing_tool("Firefox is not on the PATH")
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines), "utf-8")
    command = [executable, "--headless", "--no-remote", "--marionette", "--profile", profile]
    port = profile / "MarionetteActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + PATIENCE_S
            while not (port.exists() and port.read_text("utf-8")):
                assert process.poll() is None, "Firefox stopped"
                assert time.monotonic() < deadline, "Firefox did not open its port"
                time.sleep(0.05)
            address = "127.0.0.1", int(port.read_text("utf-8"))
            with (
                socket.create_connection(address, 2 * PATIENCE_S) as line,
                line.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()
