"""Write the QGIS plugin's zip, with a description of the commands that it offers."""

import inspect
import json
import re
import shutil
import sysconfig
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from gisplan.errors import InputError, OutputError
from gisplan.language import languages
from gisplan.storage.atomic import atomic_file
from gisplan.workflows.jobs import JOBS
from gisplan.workflows.options import Declared, Takes, options_of

SOURCE = Path(__file__).parents[1] / "qgis_plugin"
PLUGIN = "gisplan_processing"  # its folder in QGIS, where "gisplan" could hide the real package
MARK = b"gisplan QGIS plugin"
# The commands, each with the layers that a model can pass on to another algorithm.
OFFERED = {
    "build": ("hexes", "streets", "sites"),
    "run": ("hexes", "streets"),
    "assess": ("zones", "plan", "shelters", "hexes", "streets"),
    "brief": ("plan",),
    "invest": ("works",),
    "verify": (),
}
ADVANCED = {
    *("forget_corrections", "forget_edits", "resolution", "cell_size", "land_cover", "idf"),
    *("rain_units", "rain_step", "transpose", "climate", "fail", "day", "gathering"),
    *("half_staff", "cards", "seed", "workers", "scheduler", "orders", "rules", "works"),
}
# In QGIS nothing is kept in layers/ or outputs/, of which the commands' help speaks.
LABELS = {
    Takes.DISTRICT: "District (blank: the one that is open)",
    Takes.NEW_DISTRICT: "District",
    Takes.NEW_FOLDER: "Folder for the results",
}


def write_plugin(path: Path) -> None:
    if path.suffix.lower() != ".zip":
        raise InputError(f"QGIS installs only a .zip. Give --out a name such as {path.stem}.zip.")
    if path.exists() and not (path.is_file() and path.read_bytes().endswith(MARK)):
        raise OutputError(f"{path} exists and is not gisplan's plugin. Give --out another name.")
    # QGIS is seldom started with the PATH of a terminal.
    program = shutil.which("gisplan", path=sysconfig.get_path("scripts")) or ""
    texts = {file.name: file.read_text("utf-8") for file in SOURCE.iterdir() if file.is_file()}
    texts["metadata.txt"] = Template(texts["metadata.txt"]).substitute(version=version("gisplan"))
    described = {"program": program, "commands": [*map(describe_command, OFFERED)]}
    texts["commands.json"] = json.dumps(described, indent=1)
    with atomic_file(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        archive.comment = MARK
        for name, text in sorted(texts.items()):
            archive.writestr(f"{PLUGIN}/{name}", text)


def describe_command(name: str) -> dict[str, Any]:
    paragraphs = inspect.cleandoc(JOBS[name].__doc__ or "").partition("\b")[0].strip().split("\n\n")
    return {
        "name": name,
        "help": [" ".join(paragraph.split()) for paragraph in paragraphs],
        "options": [*map(_describe_option, options_of(JOBS[name]))],
        "layers": OFFERED[name],
    }


def _describe_option(option: Declared) -> dict[str, Any]:
    kind = option.takes.name.lower() if option.takes else option.type.__name__
    text, form, default = (
        option.info.help or "",
        option.info.metavar or "",
        option.parameter.default,
    )
    choices = form.split("|") if re.fullmatch(r"[a-z/]+(\|[a-z/]+)+", form) else []
    if option.name == "lang":
        kind, choices = "str", languages()
    elif kind == "bool":
        default = False
    elif option.required or option.repeats or option.takes:
        default = None
    typed = f"{option.flag} {form}" if kind == "str" and not choices else option.flag
    label = text.split(". ")[0].rstrip(".").replace("`", "") + (f" ({typed})" if typed else "")
    is_output = option.takes in (Takes.NEW_DISTRICT, Takes.NEW_FOLDER)
    name = (option.flag or option.name).lstrip("-").replace("-", "_").upper()
    return {
        "name": "OUTPUT" if is_output else name,
        "flag": option.flag,
        "label": LABELS.get(option.takes, label) if option.takes else label,
        "help": "" if option.takes in LABELS else text,
        "kind": kind,
        "choices": choices,
        "default": default,
        "required": option.required,
        "repeats": option.repeats,
        "advanced": option.name in ADVANCED,
    }
