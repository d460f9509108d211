"""The last release, unpacked from git, to run side by side with this checkout."""

import io
import os
import subprocess
import tarfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from llvmlite import binding
from numba import config

COMMIT = "a579b25"
CHECKOUT = Path(__file__).resolve().parents[1]


@cache
def _unpacked() -> TemporaryDirectory[str]:
    """Kept until the process ends."""
    command = ["git", "-C", str(CHECKOUT), "archive", COMMIT, "gisplan"]
    archive = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    folder = TemporaryDirectory(prefix="gisplan-release-")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return folder


def environment(folder: Path, release: bool) -> dict[str, str]:
    """For a process started in `folder`: the release's gisplan or ours, and a cache there."""
    return os.environ | {
        "PYTHONPATH": _unpacked().name if release else str(CHECKOUT),
        "GISPLAN_CACHE": str(folder / ("release-cache" if release else "cache")),
    }


def instruction_set() -> str:
    """The widest vector instructions that kernels are compiled for, to name beside any speed."""
    features = (config.CPU_FEATURES or binding.get_host_cpu_features().flatten()).split(",")
    names = {"+avx512f": "AVX-512", "+avx2": "AVX2", "+neon": "NEON"}
    return next((name for flag, name in names.items() if flag in features), "no AVX2")
