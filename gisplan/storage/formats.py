"""Version checks for everything that users store."""

from pathlib import Path

from gisplan.errors import InputError


def check_format(path: Path, kind: str, found: object, supported: int) -> int:
    """Return a stored file's format version, refusing one that this release cannot read."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise InputError(
            f"{path} is not a gisplan {kind}: it has no valid format number. "
            f"Give a {kind} that gisplan wrote."
        )
    if found > supported:
        raise InputError(
            f"{path} is a {kind} in format {found}, from a newer gisplan; this one reads up to "
            f"format {supported}. Upgrade gisplan to open it."
        )
    return found
