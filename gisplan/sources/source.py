"""A user's file, with the settings written after its name: `zones.gpkg::layer=q100::crs=2154`.

Two colons cannot occur in a Windows file name and mean nothing to any shell, so the same text
serves every option that takes a file, everywhere.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from gisplan.errors import GisplanError, InputError

SEPARATOR = "::"
TABLE_SETTINGS = (
    *("layer", "sheet", "encoding", "decimal", "nodata"),
    *("crs", "axes", "lon", "lat", "geometry"),
)
RASTER_SETTINGS = ("crs", "layer", "variable", "band", "units", "nodata")


@dataclass(frozen=True)
class Source:
    """Prints as the path alone, so that messages can start with it."""

    path: Path
    settings: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return str(self.path)

    def get(self, *keys: str) -> str | None:
        """The value of the first of those settings that was given."""
        return next((self.settings[key] for key in keys if key in self.settings), None)

    def choice(self, key: str, *allowed: str) -> str:
        """A setting that is one of a few words, in any case; "" if it was not given."""
        chosen = (self.get(key) or "").lower()
        if chosen and chosen not in allowed:
            raise InputError(
                f"{self}: {SEPARATOR}{key}={chosen} is unknown. Use {' or '.join(allowed)}."
            )
        return chosen

    def spelled(self, **settings: str) -> str:
        """What to type to read this file with those settings, for error messages to quote.

        >>> Source(Path("dem.asc"), {"units": "ft"}).spelled(crs="EPSG:2263")
        '"dem.asc::units=ft::crs=EPSG:2263"'
        """
        pairs = (f"{key}={value}" for key, value in {**self.settings, **settings}.items())
        return '"' + SEPARATOR.join([str(self.path), *pairs]) + '"'

    def at(self, path: Path) -> "Source":
        """Another file, such as one in this folder or archive, with the same settings."""
        return Source(path, self.settings)


Given: TypeAlias = str | Path | Source


def split_source(given: Given) -> Source:
    """Separate a file's name from its settings, without looking at the disk.

    >>> split_source(r"rain.nc::Variable=tp::units=mm\\h").settings
    {'variable': 'tp', 'units': 'mm/h'}
    """
    if isinstance(given, Source):
        return given
    name, *pairs = re.split(rf"{SEPARATOR}(?=[^\W\d][\w -]*(?:=|$))", str(given))
    settings = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if not value.strip():
            raise InputError(
                f"{name}: the setting {SEPARATOR}{pair} has no value. "
                f'Write each as key=value, as in "{name}{SEPARATOR}crs=EPSG:4326".'
            )
        # A Windows path has already turned the slash of `mm/h` round.
        settings[key.strip().lower().replace("-", "_")] = value.strip().replace("\\", "/")
    return Source(Path(os.path.expanduser(name)), settings)  # noqa: PTH111 (this one never raises)


def open_source(given: Given, *known: str, folder: bool = False) -> Source:
    """Check that the file is there, is not empty, and has no settings but those `known`.

    A Source passes with any settings: the reader that made it has checked them already.
    """
    source = split_source(given)
    unknown = [key for key in source.settings if key not in known]
    if unknown and not isinstance(given, Source):
        fix = f"Use {', '.join(dict.fromkeys(known))}." if known else "Leave it out."
        raise InputError(f"{source}: {SEPARATOR}{unknown[0]} is not a setting of this input. {fix}")
    try:
        if source.path.is_dir():
            if not folder:
                raise InputError(f"{source} is a folder. Give a file in it.")
            return source
        with source.path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{source} is empty. Save or download it again.")
    except FileNotFoundError:
        raise InputError(f"{source} does not exist. Check the name and the folder.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{source} cannot be opened: {cause}. Check the name, and close any program using it."
        ) from error
    return source


@contextmanager
def reading(source: Source, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged or foreign file into one clear error.

    `kind` completes "cannot be read as", for instance "a raster".
    """
    try:
        yield
    except (GisplanError, MemoryError):
        raise
    except Exception as error:
        said = " ".join(str(error.__cause__ or error).split()).split("; It might")[0]
        cause = re.sub(r"'?/vsi\S+", "it", said)[:160]
        raise InputError(
            f"{source} cannot be read as {kind} ({cause.rstrip('.') or type(error).__name__}). "
            "Check that it is the right file and that it is complete."
        ) from error
