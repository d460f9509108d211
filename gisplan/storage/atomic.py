"""Files and folders that appear whole or not at all."""

import errno
import hashlib
import os
import secrets
import shutil
import sqlite3
import time
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gisplan.errors import GisplanError, OutputError

PARTIAL = ".gisplan-partial-"
MANIFEST = ".gisplan-files"
# These report a failed write as errors of any type, not as OSError.
WRITERS = ("pyogrio", "rasterio", "sqlite3")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SPARE_BYTES = 1 << 14
ABANDONED_AFTER_S = 7 * 24 * 3600
# QGIS, SQLite and file browsers leave these beside files that they merely opened.
VIEWER_LEFTOVERS = (".aux.xml", ".gpkg-wal", ".gpkg-shm", ".DS_Store", "Thumbs.db")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, and move it onto `path` if the block succeeds."""
    with _scratch_folder(path) as scratch:
        draft = scratch / path.name
        yield draft
        _check_room(scratch)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)


@contextmanager
def atomic_package(path: Path) -> Iterator[Path]:
    """Like `atomic_file`, for a GeoPackage that a GIS may have open.

    One that exists is overwritten in a single transaction. Were it replaced, the GIS would go on
    reading the old file, and save its edits there.
    """
    if not path.exists():
        with atomic_file(path) as draft:
            yield draft
        return
    with _scratch_folder(path) as scratch, closing(sqlite3.connect(path)) as target:
        version = target.execute("PRAGMA data_version").fetchone()
        yield scratch / path.name
        _check_room(scratch)
        if target.execute("PRAGMA data_version").fetchone() != version:
            raise OutputError(f"{path} was changed meanwhile, so it was left alone. Try again.")

        def unless_locked(status: int, *_: int) -> None:
            if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise OutputError(f"{path} is locked, perhaps by QGIS. Close it and try again.")

        with closing(sqlite3.connect(scratch / path.name)) as new:
            new.backup(target, progress=unless_locked)
        target.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def result_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, and put it in place as `path` if the block succeeds.

    An earlier result at `path` is replaced only if it holds nothing but what gisplan wrote.
    """
    check_replaceable(path)
    with _scratch_folder(path) as scratch:
        draft = scratch / "new"
        draft.mkdir()
        yield draft
        _check_room(draft)
        record_contents(draft)
        check_replaceable(path)
        target, earlier = path.resolve(), scratch / "earlier"
        if target.exists():
            target.rename(earlier)
        try:
            draft.rename(target)
        except OSError:
            if earlier.exists() and not target.exists():
                earlier.rename(target)
            raise


def check_replaceable(path: Path) -> None:
    """Refuse a results folder that holds anything which gisplan did not write."""
    if not path.exists():
        return
    if not path.is_dir():
        raise OutputError(f"{path} is a file. Give --out the name of a new folder.")
    if path.resolve() == Path.cwd().resolve():
        raise OutputError(f"{path} is the working directory. Give --out the name of a new folder.")
    manifest = path / MANIFEST
    entries = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
    ours = {name: digest for digest, _, name in (entry.partition(" ") for entry in entries)}
    for package in path.rglob("*.gpkg"):
        if has_pending_edits(package):
            raise OutputError(
                f"{package} has edits that were saved since gisplan wrote it, perhaps in QGIS. "
                "Give --out a new or empty folder."
            )
    for name in _names(path):
        if name not in ours or (path / name).is_symlink() or ours[name] != _digest(path / name):
            raise OutputError(
                f"{path} holds {name}, which gisplan did not write or which was changed since. "
                "Give --out a new or empty folder."
            )


def has_pending_edits(package: Path) -> bool:
    """Whether saved edits are in a GeoPackage's write-ahead log, as while QGIS has it open."""
    log = package.with_name(f"{package.name}-wal")
    return log.is_file() and log.stat().st_size > 0


def check_closed(package: Path) -> None:
    """Refuse a GeoPackage that is being edited: SQLite would replay the edits onto the new file."""
    if has_pending_edits(package):
        raise OutputError(
            f"{package} is being edited, perhaps in QGIS. Close it there and try again."
        )


def copy_package(source: Path, target: Path) -> None:
    """Copy a GeoPackage as one file, with any edits that are still in its write-ahead log."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
        new.execute("PRAGMA journal_mode = DELETE")


def record_contents(folder: Path) -> None:
    """Note everything now in a results folder as gisplan's own, and so as replaceable."""
    entries = sorted(f"{_digest(folder / name)} {name}" for name in _names(folder))
    (folder / MANIFEST).write_text("\n".join(entries), encoding="utf-8")


def _names(folder: Path) -> Iterator[str]:
    for file in folder.rglob("*"):
        is_folder = file.is_dir() and not file.is_symlink()
        if not is_folder and not file.name.endswith((MANIFEST, *VIEWER_LEFTOVERS)):
            yield file.relative_to(folder).as_posix()


def _digest(file: Path) -> str:
    """A digest of a result, by which to tell that its user has edited it."""
    with file.open("rb") as stream:
        # QGIS rewrites SQLite's 100-byte header whenever it opens a GeoPackage.
        stream.seek(100 if file.suffix == ".gpkg" else 0)
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


@contextmanager
def _scratch_folder(beside: Path) -> Iterator[Path]:
    parent = beside.resolve().parent
    scratch = parent / f"{PARTIAL}{secrets.token_hex(6)}"
    try:
        scratch.mkdir(parents=True)
        _sweep_abandoned(parent)
        yield scratch
    except Exception as error:
        if isinstance(error, GisplanError):
            raise
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        reported = isinstance(error, OSError) or type(error).__module__.startswith(WRITERS)
        if _disk_is_full(error, scratch):
            raise OutputError(
                f"Cannot write {beside}: the disk is full. Free some space or write elsewhere."
            ) from error
        if reported or frame.f_globals.get("__name__", "").startswith(WRITERS):
            said = getattr(error, "strerror", None) or " ".join(str(error).split())[:200]
            # A library that trips over a failed write says nothing of use.
            cause = said if reported and "sqlite3_" not in said else "the disk may be full"
            raise OutputError(
                f"Cannot write {beside}: {cause}. Check that there is room and that no other "
                "program has it open, or write elsewhere."
            ) from error
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _disk_is_full(error: Exception, folder: Path) -> bool:
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return True
    if any(words in str(error) for words in ("disk is full", "No space left")):
        return True
    try:
        _check_room(folder)
    except OSError as refusal:
        return refusal.errno in NO_ROOM
    return False


def _check_room(folder: Path) -> None:
    """Fail unless the largest file can grow. GDAL may cut a file short without a word."""
    files = [file for file in folder.rglob("*") if file.is_file()]
    if files:
        with max(files, key=lambda file: file.stat().st_size).open("rb+") as largest:
            size = largest.seek(0, os.SEEK_END)
            largest.write(bytes(SPARE_BYTES))
            largest.truncate(size)


def _sweep_abandoned(folder: Path) -> None:
    """Remove what killed commands left behind, once no live command can still own it."""
    for scratch in folder.glob(f"{PARTIAL}*"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > ABANDONED_AFTER_S:
                shutil.rmtree(scratch)
