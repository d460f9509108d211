"""Files inside zip and gzip archives: named so that GDAL reads them in place, or unpacked."""

import gzip
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from gisplan.errors import InputError
from gisplan.sources.limits import MAX_UNPACKED_MB, check_limit
from gisplan.sources.source import Source, reading
from gisplan.sources.text import plain


def members(source: Source, suffixes: Collection[str]) -> list[str]:
    """GDAL's name for each file of a wanted kind in an archive, or for the plain file itself."""
    path = source.path.absolute()
    if path.suffix.lower() == ".gz":
        return [f"/vsigzip/{path.as_posix()}"]
    if path.suffix.lower() not in {".zip", ".kmz"} or path.is_dir():
        return [str(path)]
    with reading(source, "a zip archive"), zipfile.ZipFile(path) as archive:
        entries = [PurePosixPath(name.replace("\\", "/")) for name in archive.namelist()]
    # A File Geodatabase is a folder; macOS adds a hidden twin of every file.
    entries += [entry.parent for entry in entries if entry.parent.suffix.lower() == ".gdb"]
    wanted = {e for e in entries if e.suffix.lower() in suffixes and not e.name.startswith(".")}
    return [f"/vsizip/{{{path.as_posix()}}}/{entry}" for entry in sorted(wanted)]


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


def of_layer(source: Source, names: list[str]) -> list[str]:
    """The files named by `::layer`: wholly, else at the end, else anywhere. Failing that, all.

    >>> of_layer(Source(Path("a.zip"), {"layer": "dem"}), ["1_DEM.tif", "1_MSK.tif", "dem_2.tif"])
    ['1_DEM.tif']
    """
    chosen = plain(source.get("layer") or "")
    for pattern in (chosen, f".*_{chosen}", f"(.*_)?{chosen}_.*") if chosen else ():
        if found := [n for n in names if re.fullmatch(pattern, plain(stem_of(n)))]:
            return found
    return names


@contextmanager
def unpacked(source: Source) -> Iterator[Source]:
    """A temporary folder of an archive's files. Errors raised meanwhile name the archive."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        with reading(source, "an archive"):
            size_mb = 0.0
            for name, packed in _contents(source):
                with (Path(scratch) / name).open("xb") as file:
                    while chunk := packed.read(1 << 20):
                        size_mb += file.write(chunk) / 1e6
                        _check_unpacked(source, size_mb)
        try:
            yield source.at(Path(scratch))
        except InputError as error:
            inside = re.escape(scratch) + r'([/\\].+?\.\w+(?=::|[ ",:]))?'
            raise InputError(re.sub(inside, lambda _: str(source), str(error))) from error


def _contents(source: Source) -> Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]:
    if source.path.suffix.lower() == ".gz":
        with gzip.open(source.path) as single:
            yield source.path.stem, single
        return
    with zipfile.ZipFile(source.path) as archive:
        _check_unpacked(source, sum(entry.file_size for entry in archive.infolist()) / 1e6)
        for entry in archive.infolist():
            name = re.split(r"[/\\:]", entry.filename)[-1]
            if name and not name.startswith("."):
                with archive.open(entry) as packed:
                    yield name, packed


def _check_unpacked(source: Source, size_mb: float) -> None:
    check_limit(source, size_mb, MAX_UNPACKED_MB, "MB once unpacked", "Unpack it yourself.")
