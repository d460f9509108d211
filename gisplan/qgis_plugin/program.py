"""Find the gisplan program and run it, with its progress, its errors and a way to stop it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from typing import IO, Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException

SETTING = "GISPLAN_PROGRAM"
WHERE_TO_SET = "Settings > Options > Processing > Providers > gisplan"
NOT_FOUND = (
    "Install it apart from QGIS, with `uv tool install .` or `pipx install .` in its source "
    f"folder. Then give the path that `which gisplan` (on Windows, `where gisplan`) prints in "
    f"{WHERE_TO_SET}."
)
# QGIS points these at its own Python, GDAL and PROJ, which would break the ones that gisplan has.
OF_QGIS = ("PYTHONHOME", "PYTHONPATH", "GDAL_DATA", "GDAL_DRIVER_PATH", "PROJ_LIB", "PROJ_DATA")
POLL_S = 0.1
TIME_TO_STOP_S = 10


def find_program(maker: str) -> str:
    """The program in the setting, else the one that made this plugin, else one on the PATH."""
    chosen = (ProcessingConfig.getSetting(SETTING) or "").strip().strip('"')
    usual = [maker, "gisplan", "~/.local/bin/gisplan"]
    for name in [chosen] if chosen else filter(None, usual):
        found = shutil.which(str(Path(name).expanduser()))
        if found:
            return found
    where = f" at {chosen}" if chosen else ""
    raise QgsProcessingException(f"The gisplan program was not found{where}. {NOT_FOUND}")


def run_program(command: list[str], feedback: Any) -> dict[str, Any] | None:
    """The summary that the command prints, or None if it was cancelled."""
    environment = {name: value for name, value in os.environ.items() if name not in OF_QGIS}
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**environment, "GISPLAN_PROGRESS": "json"},
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise QgsProcessingException(
            f"{command[0]} cannot be started: {error.strerror}. {NOT_FOUND}"
        ) from None
    assert process.stdout
    assert process.stderr
    lines: Queue[str | None] = Queue()
    with process, ThreadPoolExecutor(2) as threads:
        printed = threads.submit(process.stdout.read)
        threads.submit(_pass_on, process.stderr, lines)
        try:
            said = _follow(lines, feedback)
            while process.poll() is None and not feedback.isCanceled():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_S)
        finally:
            _stop(process)
    if process.returncode == 0:
        with suppress(ValueError):
            return dict(json.loads(printed.result()))
        raise QgsProcessingException(f"{command[0]} is not gisplan. Correct it in {WHERE_TO_SET}.")
    if feedback.isCanceled():
        return None
    unexplained = f"gisplan stopped with the code {process.returncode}. It may have lacked memory."
    raise QgsProcessingException(said.split("error: ", 1)[-1].strip() or unexplained)


def _pass_on(stream: IO[str], lines: Queue[str | None]) -> None:
    for line in stream:
        lines.put(line)
    lines.put(None)


def _follow(lines: Queue[str | None], feedback: Any) -> str:
    """Show each report until the last, and return whatever else was said."""
    said, activity = "", ""
    while not feedback.isCanceled():
        try:
            line = lines.get(timeout=POLL_S)
        except Empty:
            continue
        if line is None:
            break
        if line.startswith('{"warning"'):
            feedback.pushWarning(json.loads(line)["warning"])
        elif line.startswith('{"activity"'):
            report = json.loads(line)
            if report["activity"] != activity:
                activity = report["activity"]
                feedback.setProgressText(activity)
            feedback.setProgress(100 * (report["done"] or 0))
        else:
            said += line
    return said


def _stop(process: subprocess.Popen[str]) -> None:
    """Asked first, gisplan removes what it had begun to write."""
    process.terminate()
    try:
        process.wait(TIME_TO_STOP_S)
    except subprocess.TimeoutExpired:
        process.kill()
