import multiprocessing
import pickle
import socket
import time
import weakref
from dataclasses import replace

import numpy as np
import pytest

from gisplan.errors import GisplanError
from gisplan.planning.storms.tally import Tally
from gisplan.planning.storms.trials import Trial
from gisplan.planning.study import run_trial
from gisplan.progress import listening
from gisplan.storage import cache
from gisplan.workflows.planning import workers
from gisplan.workflows.planning.assess import assess
from gisplan.workflows.planning.batches import Batches
from gisplan.workflows.planning.studies import open_study
from gisplan.workflows.scenario import StormRequest
from tests.planning.planted import planted_files

STORMS = 6
RUNS = STORMS + 9


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return planted_files(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def alone(planted):
    return assess(*planted, storms=STORMS, workers=1, out=planted[0].parent / "alone")


@pytest.fixture
def no_stored_storms(alone, tmp_path, monkeypatch):
    """Only this process forgets them: workers still find the compiled kernels."""
    monkeypatch.setattr(cache, "cache_dir", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "files"


def at_storm(number, action):
    """Do something once, when the progress report reaches that storm."""
    pending = [action]

    def listener(activity, share):
        if activity.startswith(f"Running storms: {number} of") and pending:
            pending.pop()()

    return listening(listener)


def assert_identical(result, alone):
    ignored = {"seconds": None, "runs": None}
    assert result.summary | ignored == alone.summary | ignored
    for name in ("tables/hexes.csv", "tables/streets.csv", "tables/plan.csv", "report.html"):
        assert (result.folder / name).read_bytes() == (alone.folder / name).read_bytes()


def test_an_interrupted_run_resumes_where_it_stopped(planted, alone, no_stored_storms, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with at_storm(5, interrupt), pytest.raises(KeyboardInterrupt):
        assess(*planted, storms=STORMS, workers=1, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    next(no_stored_storms.glob("?" * 32 + ".npz")).write_bytes(b"PK\x03\x04 cut short")
    result = assess(*planted, storms=STORMS, workers=1, out=tmp_path / "out")
    assert result.summary["runs"] == {"resumed": 3, "computed": RUNS - 3}
    assert_identical(result, alone)


def test_two_processes_give_the_same_result_though_one_is_killed(
    planted, alone, no_stored_storms, tmp_path
):
    others = set(multiprocessing.active_children())

    def kill_the_worker():
        """This process can finish a storm before the other has started."""
        for _ in range(6000):
            if started := set(multiprocessing.active_children()) - others:
                return started.pop().kill()
            time.sleep(0.01)
        return pytest.fail("no worker was started")

    with at_storm(2, kill_the_worker):
        result = assess(*planted, storms=STORMS, workers=2, out=tmp_path / "out")
    assert result.summary["runs"]["computed"] >= RUNS
    assert_identical(result, alone)
    assert set(multiprocessing.active_children()) == others


def test_a_cluster_with_no_shared_disk_gives_the_same_result_though_a_worker_is_lost(
    alone, no_stored_storms, tmp_path
):
    from distributed import LocalCluster

    town, scenario = planted_files(tmp_path)
    on_loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=on_loopback,
        local_directory=str(tmp_path / "dask"),
    ) as cluster:

        def lose_a_worker_and_the_files():
            town.unlink()
            (tmp_path / "rules.toml").unlink()
            cluster.workers[0].process.process._process.kill()

        with at_storm(2, lose_a_worker_and_the_files):
            address = cluster.scheduler_address
            result = assess(town, scenario, storms=STORMS, scheduler=address, out=tmp_path / "out")
    assert result.summary["runs"]["computed"] >= RUNS
    assert_identical(result, alone)


def test_a_scheduler_that_does_not_answer_is_one_clear_error(
    planted, no_stored_storms, tmp_path, monkeypatch
):
    monkeypatch.setattr(workers, "CONNECT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(GisplanError, match=f"Cannot use the cluster at {address}"):
            assess(*planted, scheduler=address, out=tmp_path / "out")


def test_memory_stays_flat_as_storms_grow(planted):
    study, held, sizes = open_study(*planted), weakref.WeakSet(), []
    tally = Tally(study.network(), 240, 70)
    with Batches(study, workers=1) as run:
        for outcome in run(run_trial, [Trial(0)] * 30, ""):
            held.add(outcome)
            tally.add(outcome)
            assert len(held) == 1
            sizes.append(len(pickle.dumps(vars(tally) | {"network": None})))
    assert np.diff(sizes).max() < len(pickle.dumps(outcome)) / 50


def test_no_storm_is_resumed_from_a_study_with_other_inputs(planted, tmp_path):
    town, scenario = planted
    (tmp_path / "rules.toml").write_text("[planning]\nflooded_m = 0.2", encoding="utf-8")
    others = [
        replace(scenario, storm=StormRequest("70mm/1h")),
        replace(scenario, day="sun"),
        replace(scenario, start="14:00"),
        replace(scenario, rules=str(tmp_path / "rules.toml")),
    ]
    resumed = []
    for each in (scenario, *others, scenario):
        with Batches(open_study(town, each), workers=1) as run:
            list(run(run_trial, [Trial(0, rain_share=0.01)], ""))
        resumed.append(run.counts["resumed"])
    assert resumed == [0, 0, 0, 0, 0, 1]
