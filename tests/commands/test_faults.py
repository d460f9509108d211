"""Commands that are killed, run out of room or run at once."""

import io
import json
import multiprocessing
import os
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout

import pytest

from gisplan.commands import main
from gisplan.storage.atomic import PARTIAL, check_replaceable
from tests.towns import flags, write_town

resource = pytest.importorskip("resource", reason="these tests need POSIX")

STORM = "--storm", "120mm/2h"
# Each process is forked from one that has already paid for the imports.
PROCESSES = multiprocessing.get_context("forkserver")
JOBS = "building.build", "games.run", "games.season", "games.radiation", "planning.assess", "water"
LOADED_LATE = "osmnx", "gisplan.commands.printing.terminal"
PROCESSES.set_forkserver_preload(
    ["pytest", *LOADED_LATE, *(f"gisplan.workflows.{job}" for job in JOBS)]
)


def command(args, folder, pipe, most_bytes):
    os.chdir(folder)
    if most_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    os.dup2(pipe.fileno(), 2)
    sys.stdout, sys.stderr = io.StringIO(), open(2, "w", buffering=1)  # noqa: SIM115
    main([str(arg) for arg in args])


class Started:
    def __init__(self, args, folder, most_bytes=None):
        self._errors, theirs = PROCESSES.Pipe(duplex=False)
        self.process = PROCESSES.Process(target=command, args=(args, folder, theirs, most_bytes))
        self.process.start()
        theirs.close()

    def finish(self):
        """The exit code, and all that it said on standard error."""
        with self._errors, open(self._errors.fileno(), closefd=False) as errors:
            said = errors.read()
        self.process.join()
        return self.process.exitcode, said


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and PARTIAL not in str(file))
    return {file: file.read_bytes() for file in files}


@pytest.fixture(scope="module", params=["build", "run", "water", "season", "assess", "radiation"])
def earlier(request, bowl, tmp_path_factory):
    """A command's arguments, the folder in which it has run once, and what that holds."""
    if request.param == "build":
        sources = write_town(tmp_path_factory.mktemp("sources"), rings=1)
        args = "build", "./town.gpkg", *flags(sources)
    else:
        options = {
            "run": [bowl, *STORM, "--player", "reactive", "--no-maps"],
            "water": [bowl, *STORM],
            "season": [bowl, "--episodes", 1, "--player", "reactive"],
            "assess": [bowl, *STORM, "--storms", 2, "--workers", 1],
            "radiation": ["run", "--players", 1],
        }
        args = request.param, *options[request.param], "--out", "result"
    folder = tmp_path_factory.mktemp("earlier")
    quiet = io.StringIO()
    with chdir(folder), redirect_stdout(quiet), redirect_stderr(quiet):  # noqa: SIM117
        with pytest.raises(SystemExit, match=r"^0$"):
            main([str(arg) for arg in args])
    return args, folder, contents(folder)


def test_a_command_with_no_room_says_so_and_leaves_the_earlier_result(earlier):
    args, folder, before = earlier
    drafts = set(folder.glob(f"{PARTIAL}*"))
    code, said = Started(args, folder, max(map(len, before.values())) // 2).finish()
    assert (code, said.count("\n")) == (2, 1), said
    assert "Cannot write" in said
    assert contents(folder) == before
    assert set(folder.glob(f"{PARTIAL}*")) == drafts


def test_a_command_killed_while_writing_leaves_the_earlier_result(earlier):
    args, folder, before = earlier
    started = Started(args, folder)
    while started.process.is_alive() and not list(folder.glob(f"{PARTIAL}*/*")):
        time.sleep(0.02)
    started.process.kill()
    started.finish()
    assert list(folder.glob(f"{PARTIAL}*")), "it finished before it could be killed"
    assert contents(folder) == before


def test_two_runs_into_one_folder_leave_one_of_them_whole(bowl, tmp_path):
    run = "run", bowl, *STORM, "--player", "none", "--no-maps", "--out", "result"
    both = ((*run, "--seed", seed) for seed in (1, 2))
    runs = [Started(args, tmp_path) for args in both]
    codes, said = zip(*(run.finish() for run in runs), strict=True)
    assert min(codes) == 0
    assert "Traceback" not in "".join(said)
    summary, save = (
        json.loads((tmp_path / "result" / name).read_text("utf-8"))
        for name in ("summary.json", "game.json")
    )
    assert summary["seed"] == save["seed"]
    check_replaceable(tmp_path / "result")
