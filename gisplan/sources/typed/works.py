"""The works file: investments in TOML, as `invest` writes them and `--works` reads them."""

from pathlib import Path

import tomlkit

from gisplan.rules.section import Section
from gisplan.rules.works import Works
from gisplan.sources.typed.documents import read_toml, validated

WORKS_FORMAT = 2


class WorksFile(Section):
    works: Works = ()


def read_works(path: Path | None) -> Works:
    """The works in a file; none for no file. Their places are checked against a district later."""
    if path is None:
        return ()
    return validated(WorksFile, read_toml(path, "works file", WORKS_FORMAT), str(path)).works


def format_works(works: Works) -> str:
    """The text of a works file."""
    listed = {"works": [work.model_dump() for work in works]} if works else {}
    return tomlkit.dumps({"format": WORKS_FORMAT, **listed})
