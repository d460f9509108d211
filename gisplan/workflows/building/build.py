"""Build a district, and write it with the map for checking it and its QGIS project."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from gisplan.district.assemble import assemble
from gisplan.district.edits.rebuild import read_earlier, write_district
from gisplan.district.resolve import resolve
from gisplan.district.store import is_district
from gisplan.errors import InputError, OutputError
from gisplan.export.checking.page import write_checking_map
from gisplan.export.gis.editing import style_district, write_district_project
from gisplan.export.gis.project import PROJECT_MARK
from gisplan.language.catalogue import catalogue
from gisplan.progress import report, stage
from gisplan.sources.typed.rulesets import read_rules
from gisplan.storage.atomic import atomic_file, atomic_package
from gisplan.workflows.building.inputs import gather
from gisplan.workflows.building.request import BuildRequest
from gisplan.workflows.building.sample import SAMPLE
from gisplan.workflows.districts import district_path, summarise
from gisplan.workflows.results import Result, Seconds

# Windows allows none of these in a file's name, and keeps these names for its devices.
NOT_IN_NAMES = set('<>:"\\|?*')
DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\..*)?", re.IGNORECASE)
MAP_MARK = "<!-- gisplan district map -->"


def build_district(request: BuildRequest, lang: str = "en") -> Result:
    """Build a district. One of that name is replaced, but not an analyst's work in it."""
    words, rules, path = catalogue(lang), read_rules(request.rules), _target(request.name)
    map_path = _beside(path, ".html", MAP_MARK.encode())
    project = _beside(path, ".qgz", PROJECT_MARK)
    seconds: Seconds = {}
    with stage(seconds, "sources", "Reading the sources"):
        forgotten = ["corrections"] * request.forget_corrections
        forgotten += ["sites", "defences"] * request.forget_edits
        earlier = read_earlier(path, forgotten) if path.exists() else None
        inputs = gather(request, path.stem, earlier)
    with stage(seconds, "district", "Building the district"):
        district = assemble(inputs, rules)
    with (
        stage(seconds, "write", "Writing the district"),
        atomic_file(map_path) as map_draft,
        atomic_file(project) as project_draft,
        atomic_package(path) as draft,
    ):
        style = partial(style_district, district=district, words=words)
        district, kept = write_district(district, draft, style, earlier)
        resolved = resolve(replace(district, assumptions=(*district.assumptions, *kept)), rules)
        report("Drawing the checking map")
        write_checking_map(map_draft, resolved, words)
        with map_draft.open("a", encoding="utf-8") as page:
            page.write(MAP_MARK)
        write_district_project(project_draft, path.name, resolved, words)
        _check_replaceable(path)
    files = {"district": str(path), "project": str(project), "map": str(map_path)}
    summary = summarise(resolved, words) | {"files": files, "seconds": seconds}
    return Result(path.parent, summary, path.name)


def _target(name: str | Path) -> Path:
    text = Path(name).name
    if str(name) == SAMPLE:
        raise InputError(f"{SAMPLE} is the name of the bundled district. Choose another name.")
    if not text.strip(". ") or not text.isprintable() or NOT_IN_NAMES & set(text) or len(text) > 80:
        raise InputError(
            f"{str(name)!r} cannot name a district. Use up to 80 letters, digits and hyphens."
        )
    if DEVICE_NAME.fullmatch(text):
        raise InputError(f"Windows cannot open a file called {text!r}. Choose another name.")
    path = district_path(name)
    _check_replaceable(path)
    return path


def _check_replaceable(path: Path) -> None:
    if path.exists() and not is_district(path):
        raise OutputError(
            f"{path} exists and is not a gisplan district, so it was left alone. "
            "Choose another name, or move that file."
        )


def _beside(district: Path, suffix: str, mark: bytes) -> Path:
    """A file with the district's name, or with a number too if someone else's file has that."""
    file, number = district.with_suffix(suffix), 1
    while file.exists() and not (file.is_file() and file.read_bytes().endswith(mark)):
        number += 1
        file = district.with_name(f"{district.stem}-{number}{suffix}")
    return file
