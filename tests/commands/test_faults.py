"""Commands that are killed, run out of room or run at once."""

import json
import subprocess
import sys
import time

import pytest

from gisplan.storage.atomic import PARTIAL, check_replaceable
from tests.towns import flags, write_town

STORM = "--storm", "120mm/2h"


def start(*args, **options):
    command = [sys.executable, "-m", "gisplan", *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and PARTIAL not in str(file))
    return {file: file.read_bytes() for file in files}


@pytest.fixture(params=["build", "run", "water", "season", "assess", "radiation"])
def writing(request, bowl, tmp_path_factory):
    """The arguments of a command that writes into the working directory."""
    if request.param == "build":
        return "build", "./town.gpkg", *flags(write_town(tmp_path_factory.mktemp("sources")))
    options = {
        "run": [bowl, *STORM],
        "water": [bowl, *STORM],
        "season": [bowl, "--episodes", 1],
        "assess": [bowl, *STORM, "--storms", 2, "--workers", 1],
        "radiation": ["run", "--players", 1],
    }
    return request.param, *options[request.param], "--out", "result"


def test_a_command_killed_while_writing_leaves_the_earlier_result(gisplan, writing, tmp_path):
    assert gisplan(*writing).code == 0
    before = contents(tmp_path)
    with start(*writing) as process:
        while process.poll() is None and not list(tmp_path.glob(f"{PARTIAL}*/*")):
            time.sleep(0.002)
        process.kill()
    assert list(tmp_path.glob(f"{PARTIAL}*")), "it finished before it could be killed"
    assert contents(tmp_path) == before


def test_a_command_with_no_room_says_so_and_leaves_the_earlier_result(gisplan, writing, tmp_path):
    resource = pytest.importorskip("resource", reason="file size limits need POSIX")
    assert gisplan(*writing).code == 0
    before = contents(tmp_path)
    limit = max(map(len, before.values())) // 2
    cap = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))  # noqa: E731
    with start(*writing, preexec_fn=cap) as process:
        said = process.stderr.read().decode()
    assert (process.returncode, said.count("\n")) == (2, 1), said
    assert "Cannot write" in said
    assert contents(tmp_path) == before
    assert not list(tmp_path.glob(f"{PARTIAL}*"))


@pytest.mark.usefixtures("gisplan")
def test_two_runs_into_one_folder_leave_one_of_them_whole(bowl, tmp_path):
    runs = [start("run", bowl, *STORM, "--seed", seed, "--out", "result") for seed in (1, 2)]
    said = [run.communicate()[1] for run in runs]
    assert min(run.returncode for run in runs) == 0
    assert b"Traceback" not in b"".join(said)
    summary, save = (
        json.loads((tmp_path / "result" / name).read_text("utf-8"))
        for name in ("summary.json", "game.json")
    )
    assert summary["seed"] == save["seed"]
    check_replaceable(tmp_path / "result")
