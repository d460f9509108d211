"""Where storms run: in this process, in processes on this machine, or on a Dask cluster.

A worker is sent the study once and then small tasks. It needs none of the user's files.
"""

import atexit
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any, Protocol

import gisplan
from gisplan.errors import GisplanError, InputError
from gisplan.progress import listening, report, stopping_when
from gisplan.storage.cache import content_key

# Each holds a copy of the district, so more would mostly cost memory.
MOST_DEFAULT_WORKERS = 6
MOST_WORKERS = 61  # the limit on Windows
CONNECT_S = 10
WAIT_FOR_WORKERS_S = 60
COMPUTING_PACKAGES = ("district", "water", "impact", "evacuation", "planning")
RESUME = "Start the scheduler and run this again: it will resume."

Job = Callable[[Any, Any], Any]


class Workers(Protocol):
    """Runs `job(study, task)`. A future fails with a `lost` error if its worker died."""

    lost: tuple[type[Exception], ...]

    @property
    def slots(self) -> int: ...

    def submit(self, job: Job, task: Any) -> Future[Any]: ...

    def close(self) -> None: ...


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("--workers is for this machine and --scheduler for a cluster. Give one.")
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--workers is {workers}. Give a number from 1 to {MOST_WORKERS}.")


def start_workers(study: object, workers: int | None, scheduler: str | None) -> Workers:
    if scheduler is not None:
        return Cluster(study, scheduler)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = workers or min(cores or 1, MOST_DEFAULT_WORKERS)
    return Here(study) if count == 1 else Processes(study, count)


@cache
def code_digest() -> str:
    """A digest of the code that computes a storm, for cache keys and for checking workers."""
    package = Path(gisplan.__file__).parent
    files = (file for name in COMPUTING_PACKAGES for file in (package / name).rglob("*.py"))
    return content_key(*sorted(file.read_text("utf-8") for file in files))


class Here:
    """Runs each storm at once, in this process."""

    lost: tuple[type[Exception], ...] = ()
    slots = 0

    def __init__(self, study: object) -> None:
        self._study = study

    def submit(self, job: Job, task: Any) -> Future[Any]:
        done: Future[Any] = Future()
        with listening(lambda *_: None):  # the batch's own progress is the one to show
            done.set_result(job(self._study, task))
        return done

    def close(self) -> None:
        pass


class Processes:
    """Runs storms in several processes on this machine.

    This process is one of the workers, which spares a start and its memory.

    The others are spawned, never forked, on every system. If one dies, all are started again.
    """

    lost: tuple[type[Exception], ...] = (BrokenProcessPool,)

    def __init__(self, study: object, count: int) -> None:
        self.slots = count
        self._parcel = _pack(study)
        self._pool = self._new_pool()
        self._starting, self._closed = threading.Lock(), threading.Event()
        self._threads = ThreadPoolExecutor(count)
        self._idle: SimpleQueue[Job] = SimpleQueue()
        for worker in (self._run_here, *[self._run_elsewhere] * (count - 1)):
            self._idle.put(worker)

    def submit(self, job: Job, task: Any) -> Future[Any]:
        return self._threads.submit(self._run, job, task)

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
        self._pool.shutdown()

    def _run(self, job: Job, task: Any) -> Any:
        worker = self._idle.get()
        try:
            return worker(job, task)
        finally:
            self._idle.put(worker)

    def _run_here(self, job: Job, task: Any) -> Any:
        with stopping_when(self._closed):
            return job(self._own_study, task)

    @cached_property
    def _own_study(self) -> Any:
        """A copy, since neither pandas nor GEOS is safe to share with the main thread."""
        return _unpack(self._parcel)

    def _run_elsewhere(self, job: Job, task: Any) -> Any:
        with self._starting, _main_module_hidden():
            try:
                future = self._pool.submit(_run_on_held_study, job, task)
            except BrokenProcessPool:
                self._pool = self._new_pool()
                future = self._pool.submit(_run_on_held_study, job, task)
        return future.result()

    def _new_pool(self) -> ProcessPoolExecutor:
        spawn = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(self.slots - 1, spawn, _hold_study, (self._parcel,))


class Cluster:
    """Runs storms on a Dask cluster.

    The scheduler keeps the study's parcel, so it can hand a lost worker's storms to another.
    """

    def __init__(self, study: object, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise InputError(
                "--scheduler needs Dask. Run: pip install 'gisplan[cluster]'"
            ) from None
        self.lost: tuple[type[Exception], ...] = (KilledWorker,)
        self._address = address
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        with self._explaining("Check the address, such as tcp://host:8786, and that it runs."):
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        try:
            report("Waiting for the cluster's workers")
            with self._explaining(f"Start one with: dask worker {address}"):
                self._client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_S)
            with self._explaining("Install this gisplan on the scheduler and on every worker."):
                self._study = self._client.submit(_unpack, _pack(study), pure=False)
                if set(self._client.run(code_digest).values()) != {code_digest()}:
                    raise ValueError("a worker has another release of gisplan")
        except BaseException:
            self._client.close()
            raise
        self._executor = self._client.get_executor(pure=False)

    @property
    def slots(self) -> int:
        with self._explaining(RESUME):
            return max(1, sum(self._client.nthreads().values()))

    def submit(self, job: Job, task: Any) -> Future[Any]:
        with self._explaining(RESUME):
            future: Future[Any] = self._executor.submit(_run_packed, job, self._study, _pack(task))
        return future

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _explaining(self, fix: str) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except Exception as error:
            cause = str(error).splitlines()[0].rstrip(".") if str(error) else type(error).__name__
            raise GisplanError(
                f"Cannot use the cluster at {self._address}: {cause}. {fix}"
            ) from None


def _pack(value: object) -> bytes:
    """Pickle a value for our own workers. Nothing stored or brought by a user is ever unpickled."""
    return zlib.compress(pickle.dumps(value), 1)


def _unpack(parcel: bytes) -> Any:
    return pickle.loads(zlib.decompress(parcel))


def _run_packed(job: Job, study: object, task: bytes) -> Any:
    """Run a task that was sent as bytes, because Dask would take tuples and dataclasses apart."""
    return job(study, _unpack(task))


_held: list[bytes] = []


def _hold_study(parcel: bytes) -> None:
    """Start a worker process. Ctrl-C is for its parent, and it must not outlive that parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    atexit.register(os._exit, 0)  # it holds nothing to save, and its parent waits for it
    _held.append(parcel)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _held_study() -> Any:
    return _unpack(_held.pop())


def _run_on_held_study(job: Job, task: Any) -> Any:
    return job(_held_study(), task)


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep a spawned process from running the caller's script again, guarded or not."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
