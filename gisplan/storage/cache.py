"""The user's cache: files keyed by content, written atomically and bounded in size."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import platformdirs

from gisplan.errors import InputError, OutputError
from gisplan.storage.atomic import atomic_file

DEFAULT_LIMIT_MB = 2000


def cache_dir() -> Path:
    """Where cached files live: `GISPLAN_CACHE`, else the platform's cache directory."""
    return Path(os.environ.get("GISPLAN_CACHE") or platformdirs.user_cache_dir("gisplan", False))


def content_key(*parts: object) -> str:
    """A digest of arrays, bytes and values with a stable `repr`. Include an algorithm version.

    Saved games store such digests, so the way that it is worked out must never change.

    >>> content_key(1, np.arange(3)) == content_key(1, np.arange(3)) != content_key(1, np.zeros(3))
    True
    """
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.dtype.str, part.shape)).encode())
            data = repr(part.tolist()).encode() if part.dtype.hasobject else part.tobytes()
        else:
            data = part if isinstance(part, bytes) else repr(part).encode()
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()[:32]


def object_key(*objects: object) -> str:
    """A digest of every field of dataclasses, however nested, so that none can be forgotten."""

    def parts(value: object) -> Iterator[object]:
        if is_dataclass(value):
            yield type(value).__name__
            yield from parts([getattr(value, field.name) for field in fields(value)])
        elif isinstance(value, tuple | list):
            yield len(value)
            for item in value:
                yield from parts(item)
        elif isinstance(value, dict):
            yield from parts(sorted(value.items()))
        else:
            yield value

    return content_key(*parts(objects))


def find(name: str) -> Path | None:
    """The cached file of that name, marked as just used, or None."""
    path = cache_dir() / "files" / name
    if not path.is_file():
        return None
    with suppress(OSError):
        os.utime(path)
    return path


@contextmanager
def storing(name: str) -> Iterator[Path]:
    """Yield a scratch path to write; afterwards `find(name)` returns the finished file."""
    path = cache_dir() / "files" / name
    limit_bytes = _limit_bytes()
    try:
        with atomic_file(path) as draft:
            yield draft
    except OutputError as error:
        raise OutputError(f"{error} This is the cache: set GISPLAN_CACHE to move it.") from error
    _evict(path, limit_bytes)


def _limit_bytes() -> int:
    text = os.environ.get("GISPLAN_CACHE_MB", str(DEFAULT_LIMIT_MB))
    if not text.isdecimal():
        raise InputError(f"GISPLAN_CACHE_MB is {text!r}. Set it to a whole number of megabytes.")
    return int(text) * 1_000_000


def _evict(newest: Path, limit_bytes: int) -> None:
    """Remove the least recently used files until the cache fits."""
    # Another command may be evicting at the same moment; then its pass does the job.
    with suppress(OSError), os.scandir(newest.parent) as entries:
        files = [(entry.stat(), entry.name) for entry in entries if entry.is_file()]
        total = sum(stat.st_size for stat, _ in files)
        for stat, name in sorted(files, key=lambda entry: entry[0].st_mtime):
            if total > limit_bytes and name != newest.name:
                newest.with_name(name).unlink()
                total -= stat.st_size
