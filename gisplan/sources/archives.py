"""Files inside zip and gzip archives, named so that GDAL reads them in place."""

import zipfile
from collections.abc import Collection
from pathlib import PurePosixPath

from gisplan.errors import InputError
from gisplan.sources.source import Source, reading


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
