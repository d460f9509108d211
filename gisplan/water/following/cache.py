"""Solved water, kept in the user's cache under a digest of the problem and of the solver's code."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from functools import cache as once
from pathlib import Path

import numpy as np

from gisplan.errors import OutputError
from gisplan.storage import cache
from gisplan.storage.bundles import UNREADABLE
from gisplan.water.depths.readings import Readings
from gisplan.water.following.course import Course, Problem
from gisplan.water.rasters import Rasters

FIGURES = [field.name for field in fields(Course) if field.name not in ("readings", "rasters")]


def name_for(problem: Problem) -> str:
    return f"flood-{cache.object_key(_code_key(), problem)}.npz"


def recall(name: str, keep_rasters: bool) -> Course | None:
    """A cached flood, or None if it is absent, is damaged or lacks wanted rasters."""
    path = cache.find(name)
    with suppress(*UNREADABLE, KeyError):
        if path and _is_whole(path):
            stored = np.load(path, allow_pickle=False)
            figures = {key: stored[key] for key in FIGURES}
            return Course(
                Readings.from_arrays(stored),
                Rasters.from_arrays(stored) if keep_rasters else None,
                **{key: value if value.ndim else value.item() for key, value in figures.items()},
            )
    return None


def remember(name: str, course: Course) -> None:
    """Cache a flood. A failure to write is ignored, since it only costs time."""
    with suppress(OutputError), cache.storing(name) as draft, zipfile.ZipFile(draft, "w") as bundle:
        for key, array in _arrays(course):
            with bundle.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _arrays(course: Course) -> Iterator[tuple[str, np.ndarray]]:
    yield from ((key, np.asarray(getattr(course, key))) for key in FIGURES)
    yield from course.readings.to_arrays().items()
    yield from course.rasters.arrays() if course.rasters else ()


def _is_whole(path: Path) -> bool:
    with zipfile.ZipFile(path) as bundle:
        return bundle.testzip() is None


@once
def _code_key() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return cache.content_key(*(source.read_bytes() for source in sources))
