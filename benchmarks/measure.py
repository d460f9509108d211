"""Run a gisplan command as its user would, and measure its time and memory."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import psutil

from benchmarks.peer import DATA

PORTO_ALEGRE = DATA / "porto-alegre"


@dataclass(frozen=True)
class Measured:
    seconds: float  # from start to exit, imports included
    peak_mb: float  # resident, with any workers; sampled every 50 ms
    summary: dict[str, Any]


def measure(folder: Path, *args: object) -> Measured:
    """Run in `folder`, with a cache of its own there."""
    env = os.environ | {"GISPLAN_CACHE": str(folder / "cache")}
    command = [sys.executable, "-m", "gisplan", *map(str, args), "--json"]
    with TemporaryFile() as printed:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=folder, env=env, stdout=printed)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        printed.seek(0)
        return Measured(seconds, peak / 1e6, json.load(printed))


def forget_storms(folder: Path) -> None:
    """Empty that cache of everything but the compiled kernels."""
    for file in (folder / "cache" / "files").glob("*"):
        if file.is_file():
            file.unlink()


def build_porto_alegre(folder: Path) -> Measured:
    """Build it as `poa`."""
    inputs = {"osm": "streets.osm.pbf", "dem": "elevation.tif", "population": "population.csv"}
    flags = (f"--{flag}={PORTO_ALEGRE / file}" for flag, file in inputs.items())
    return measure(folder, "build", "poa", "--offline", *flags)
