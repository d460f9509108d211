"""Run a study's storms on workers. Each result is cached as it comes, so a stopped run resumes."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, Self, get_type_hints

from gisplan.errors import GisplanError
from gisplan.planning.study import Record, Study, Task
from gisplan.progress import report
from gisplan.storage import cache
from gisplan.storage.bundles import UNREADABLE
from gisplan.storage.records import load_record, save_record
from gisplan.water.following.cost import expected_s, warn_if_long
from gisplan.workflows.planning.workers import RESUME, Job, Workers, code_digest, start_workers

ATTEMPTS = 4
AHEAD_PER_SLOT = 5


class Batches:
    """Runs a study's storms on workers, as its `Runner`.

    Results come back in order, and only a few are held at a time. Workers are started when the
    first storm that is not in the cache needs them.
    """

    def __init__(self, study: Study, workers: int | None = None, scheduler: str | None = None):
        self.counts = {"computed": 0, "resumed": 0}
        self._start = partial(start_workers, study, workers, scheduler)
        self._workers: Workers | None = None
        self._study, self._key = study, _key_of(study)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        if self._workers:
            self._workers.close()

    def __call__(
        self, function: Callable[[Study, Task], Record], tasks: Sequence[Task], activity: str
    ) -> Iterator[Record]:
        kind = get_type_hints(function)["return"]
        names = [f"{cache.content_key(self._key, function.__name__, task)}.npz" for task in tasks]
        ready: dict[int, Record] = {}
        running: dict[Future[Any], int] = {}
        attempts: Counter[int] = Counter()
        started = 0
        for index in range(len(tasks)):
            report(f"{activity}: {index + 1} of {len(tasks)}", index / len(tasks))
            while started < min(index + 1 + self._ahead(), len(tasks)):
                if (record := _load(names[started], kind)) is not None:
                    ready[started] = record
                    self.counts["resumed"] += 1
                else:
                    running[self._submit(function, tasks[started])] = started
                    self._warn_if_long(len(tasks) - started)
                started += 1
            while index not in ready:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    number = running.pop(future)
                    attempts[number] += 1
                    if self._was_lost(future, attempts[number]):
                        running[self._submit(function, tasks[number])] = number
                    else:
                        ready[number] = _store(names[number], future.result())
                        self.counts["computed"] += 1
            yield ready.pop(index)

    def _warn_if_long(self, storms: int) -> None:
        assert self._workers
        if not self._study.maps and not self.counts["computed"]:
            terrain, storm = self._study.district.terrain, self._study.storms[0]
            seconds = expected_s(terrain, storm) * math.ceil(storms / max(self._workers.slots, 1))
            warn_if_long(seconds, terrain, storm, "give fewer --storms or more --workers")

    def _ahead(self) -> int:
        return AHEAD_PER_SLOT * self._workers.slots if self._workers else 0

    def _submit(self, function: Job, task: object) -> Future[Any]:
        self._workers = self._workers or self._start()
        return self._workers.submit(function, task)

    def _was_lost(self, future: Future[Any], attempt: int) -> bool:
        assert self._workers
        try:
            future.result()
        except self._workers.lost:
            if attempt < ATTEMPTS:
                return True
            raise GisplanError(
                f"Workers died {ATTEMPTS} times on one storm, most likely for want of memory. "
                "Run the same command with fewer or larger workers: it will resume."
            ) from None
        except CancelledError:
            raise GisplanError(f"The cluster went away. {RESUME}") from None
        return False


def _key_of(study: Study) -> str:
    sums = {"works": {"costs"}, "damage": {"life_y", "discount_share", "upkeep_share"}}
    rules = study.rules.model_dump_json(exclude=sums)  # no storm depends on those
    setting = study.district.fingerprint, rules, study.opening, study.works
    return cache.content_key(code_digest(), study.storms_key, study.notice, *setting)


def _store(name: str, record: Any) -> Any:
    with cache.storing(name) as path:
        save_record(path, record)
    return record


def _load(name: str, kind: Any) -> Any:
    """The cached record, or None if it is absent or damaged."""
    path: Path | None = cache.find(name)
    if path is None:
        return None
    try:
        return load_record(path, kind)
    except (*UNREADABLE, KeyError):
        return None
