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
from benchmarks.release import environment

PORTO_ALEGRE = DATA / "porto-alegre"


@dataclass(frozen=True)
class Measured:
    seconds: float  # from start to exit, imports included
    peak_mb: float  # resident, with any workers; sampled every 50 ms
    summary: dict[str, Any]
    cpu_seconds: float  # of the command and its workers, which other load barely changes


def measure(folder: Path, *args: object, release: bool = False) -> Measured:
    """Run in `folder`, with a cache of its own there. `release` runs the last release instead."""
    env = environment(folder, release)
    command = [sys.executable, "-m", "gisplan", *map(str, args), "--json"]
    with TemporaryFile() as printed:
        started, peak, cpu_before_s = time.perf_counter(), 0, sum(os.times()[2:4])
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
        cpu_seconds = sum(os.times()[2:4]) - cpu_before_s
        return Measured(seconds, peak / 1e6, json.load(printed), cpu_seconds)


def forget_storms(folder: Path) -> None:
    """Empty that cache of everything but the compiled kernels."""
    for file in folder.glob("*cache/files/*"):
        if file.is_file():
            file.unlink()


def build_porto_alegre(folder: Path, release: bool = False) -> Measured:
    """Build it as `poa`."""
    inputs = {"osm": "streets.osm.pbf", "dem": "elevation.tif", "population": "population.csv"}
    flags = (f"--{flag}={PORTO_ALEGRE / file}" for flag, file in inputs.items())
    return measure(folder, "build", "poa", "--offline", *flags, release=release)
