"""A second device: the server and a client in two network namespaces, joined to nothing else."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

SERVER, CLIENT = "192.0.2.1", "192.0.2.2"
PLAYER = """
import json, sys, urllib.request as web
address = sys.argv[1]
own = {"Origin": address.rsplit("/", 2)[0]}
fetch = web.build_opener(web.ProxyHandler({})).open
assert b"<html" in fetch(address, timeout=60).read()
move = web.Request(address + "move/order?revision=0", b'{"text": "stop"}', own)
print(json.load(fetch(move, timeout=60))["revision"])
"""


@pytest.fixture
def room():
    """The commands that run something on the trainer's machine, and on a player's."""
    if getattr(os, "geteuid", lambda: 1)() or not shutil.which("ip"):
        pytest.skip("making a network namespace needs root and iproute2's `ip`")
    names = [f"gisplan-{os.getpid()}-{end}" for end in ("trainer", "player")]

    def ip(line):
        done = subprocess.run(["ip", *line.split()], capture_output=True, text=True, check=False)
        if done.returncode:
            pytest.skip(f"this machine refuses `ip {line}`: {done.stderr.strip()}")

    with ExitStack() as stack:
        for name in names:
            ip(f"netns add {name}")
            stack.callback(ip, f"netns delete {name}")
        ip(f"-n {names[0]} link add room type veth peer name room netns {names[1]}")
        for name, address in zip(names, (SERVER, CLIENT), strict=True):
            ip(f"-n {name} address add {address}/24 dev room")
            ip(f"-n {name} link set room up")
            ip(f"-n {name} link set lo up")
        yield [["ip", "netns", "exec", name, sys.executable] for name in names]


def test_another_device_can_play_at_the_address_that_is_printed(room, tmp_path):
    trainer, player = room
    options = "--host", "0.0.0.0", "--no-browser", "--seed", "1", "--out", str(tmp_path / "game")
    command = [*trainer, "-m", "gisplan", "radiation", "play", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line.strip() for line in server.stdout if "http://" in line)
            assert address.startswith(f"http://{SERVER}:")
            played = subprocess.run(
                [*player, "-c", PLAYER, address], capture_output=True, text=True, check=False
            )
        finally:
            server.terminate()
    assert (played.stdout, played.stderr) == ("1\n", "")
