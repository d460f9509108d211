"""Ask real QGIS, which lives in the system's Python, what it makes of a file."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

from tests.conftest import missing_tool

PYTHON = Path(os.environ.get("GISPLAN_QGIS_PYTHON", "/usr/bin/python3"))
SCRIPT = Path(__file__).with_name("in_qgis.py")


@cache
def _installed():
    probe = "import importlib.util as u, sys; sys.exit(not u.find_spec('qgis'))"
    return PYTHON.exists() and not subprocess.run([PYTHON, "-c", probe]).returncode


def run_in_qgis(script, scratch, *arguments):
    """What a script prints as JSON. The clock is set far from UTC, which must shift no turn."""
    if not _installed():
        missing_tool(f"QGIS (python3-qgis) is not installed for {PYTHON}")
    settings = {"QT_QPA_PLATFORM": "offscreen", "TZ": "Asia/Tokyo", "HOME": str(scratch)}
    environment = settings | {"PATH": os.defpath, "LC_ALL": "C.UTF-8"}
    command = [PYTHON, script, *map(str, arguments)]
    done = subprocess.run(
        command, env=environment, cwd=scratch, capture_output=True, text=True, timeout=900
    )
    assert done.stdout, done.stderr
    warnings = [line for line in done.stderr.splitlines() if line.startswith("Warning")]
    printed = json.loads(done.stdout)
    return printed | {"warnings": printed.get("warnings", []) + warnings}


def open_in_qgis(file, scratch, *frames):
    """See in_qgis.py."""
    return run_in_qgis(SCRIPT, scratch, file, scratch, *frames)


def assert_valid_and_styled(opened):
    assert opened["layers"]
    assert opened["warnings"] == []
    for layer in opened["layers"]:
        assert (layer["valid"], layer["crs"]) == (True, True), layer
        assert layer["renderer"] in ("RuleRenderer", "singlebandpseudocolor"), layer
        if "aliases" in layer:
            assert layer["symbols"] == len(layer["legend"]) > 0, layer
            assert layer["broken_filters"] == [], layer
            assert [name for name, alias in layer["aliases"].items() if not alias] == ["fid"]
