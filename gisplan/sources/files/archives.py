"""Files inside archives: named so that GDAL reads them in place, or unpacked."""

import bz2
import gzip
import re
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from gisplan.errors import InputError
from gisplan.sources.files.limits import MAX_UNPACKED_MB, check_limit
from gisplan.sources.files.source import Source, reading
from gisplan.sources.files.text import plain

TAR = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}  # of a single compressed file


def is_bundle(source: Source) -> bool:
    """A zip or tar archive, which may hold many files."""
    return source.path.name.lower().endswith((".zip", ".kmz", *TAR)) and source.path.is_file()


def is_archive(source: Source) -> bool:
    """Anything that `unpacked` takes: a bundle, or a single compressed file."""
    return is_bundle(source) or source.path.suffix.lower() in OPENERS


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file, decompressing it as it is read if its name says so."""
    file: IO[bytes] = OPENERS.get(path.suffix.lower(), open)(path, "rb")
    return file


def listing(source: Source, most: int | None = None) -> list[str]:
    """The paths of an archive's files. To list `most` of them, a tar need not be read whole."""
    with reading(source, "an archive"):
        names = [name.replace("\\", "/") for name, _ in islice(_contents(source), most)]
    return [name for name in names if not name.endswith("/")]


def members(source: Source, suffixes: Collection[str]) -> list[str]:
    """GDAL's name for each file of a wanted kind in an archive, or for the plain file itself."""
    path = source.path.absolute()
    if not is_bundle(source):
        return [f"/vsigzip/{path.as_posix()}" if path.suffix.lower() == ".gz" else str(path)]
    system = "vsitar" if path.name.lower().endswith(TAR) else "vsizip"
    entries = list(map(PurePosixPath, listing(source)))
    # A File Geodatabase is a folder; macOS adds a hidden twin of every file.
    entries += [entry.parent for entry in entries if entry.parent.suffix.lower() == ".gdb"]
    wanted = {e for e in entries if e.suffix.lower() in suffixes and not e.name.startswith(".")}
    return [f"/{system}/{{{path.as_posix()}}}/{entry}" for entry in sorted(wanted)]


def need_members(source: Source, suffixes: Collection[str], kind: str) -> list[str]:
    """Like `members`, refusing an archive that holds nothing of that kind."""
    if found := members(source, suffixes):
        return found
    raise InputError(f"{source} holds no {kind}. Check that it is the right archive.")


def stem_of(name: str) -> str:
    r"""A file's own name without its suffix, from GDAL's name for it or its path on any system.

    >>> stem_of("/vsizip/{C:/a.zip}/dem.tif"), stem_of(r"C:\tiles\dem.tif")
    ('dem', 'dem')
    """
    return PurePosixPath(name.replace("\\", "/")).stem


def of_layer(source: Source, names: list[str], strict: bool = False) -> list[str]:
    """The files named by `::layer`: wholly, else at the end, else anywhere. Failing that, all,
    unless `strict`.

    >>> of_layer(Source(Path("a.zip"), {"layer": "dem"}), ["1_DEM.tif", "1_MSK.tif", "dem_2.tif"])
    ['1_DEM.tif']
    """
    chosen = plain(source.get("layer") or "")
    if whole := [name for name in names if plain(PurePosixPath(name).name) == chosen]:
        return whole
    for pattern in (chosen, f".*_{chosen}", f"(.*_)?{chosen}_.*") if chosen else ():
        if found := [n for n in names if re.fullmatch(pattern, plain(stem_of(n)))]:
            return found
    if chosen and strict:
        listed = ", ".join(map(stem_of, names[:12]))
        raise InputError(f"{source} has no file that ::layer names. It holds {listed}.")
    return names


@contextmanager
def unpacked(source: Source) -> Iterator[Source]:
    """A temporary folder of an archive's files. Errors raised meanwhile name the archive."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        with reading(source, "an archive"):
            size_mb = 0.0
            for entry, opened in _contents(source):
                name = re.split(r"[/\\:]", entry)[-1]
                if not name or name.startswith("."):
                    continue
                with opened() as packed, (Path(scratch) / name).open("xb") as file:
                    while chunk := packed.read(1 << 20):
                        size_mb += file.write(chunk) / 1e6
                        check_limit(
                            source, size_mb, MAX_UNPACKED_MB, "MB unpacked", "Unpack it yourself."
                        )
        try:
            yield source.at(Path(scratch))
        except InputError as error:
            inside = re.escape(scratch) + r'([/\\].+?\.\w+(?=::|[ ",:]))?'
            raise InputError(re.sub(inside, lambda _: str(source), str(error))) from error


def _contents(source: Source) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each file's name in the archive, and what opens it."""
    if source.path.name.lower().endswith(TAR):
        with tarfile.open(source.path) as tar:
            yield from ((e.name, partial(tar.extractfile, e)) for e in tar if e.isfile())
    elif source.path.suffix.lower() in OPENERS:
        yield source.path.stem, partial(open_bytes, source.path)
    else:
        with zipfile.ZipFile(source.path) as archive:
            yield from ((name, partial(archive.open, name)) for name in archive.namelist())
