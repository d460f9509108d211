import subprocess
import sys
from importlib.metadata import version

import pytest

from gisplan.commands import COMMANDS
from tests.commands.reference import PAGE, reference

EVERY_COMMAND = [name for name in COMMANDS if name != "radiation"]
EVERY_COMMAND += ["radiation run", "radiation play"]


@pytest.mark.parametrize("command", EVERY_COMMAND)
def test_every_help_has_an_example(gisplan, command):
    help_text = gisplan(*command.split(), "--help").out
    assert f"gisplan {command}" in help_text.partition("Example")[2]


def test_help_loads_nothing_heavy():
    script = "import sys, gisplan.commands as c; c.make_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "pydantic", "numba", "fastapi"} & set(loaded)


def test_the_list_of_commands_cuts_no_description_short(gisplan):
    assert "..." not in gisplan("-h").out.partition("Commands:")[2]


def test_the_version_is_the_installed_one(gisplan):
    assert gisplan("--version").out == f"gisplan {version('gisplan')}\n"


def test_the_manuals_list_of_commands_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run: python -m tests.commands.reference"
