"""How an option is declared, and the options that several commands share.

An option is a parameter of a job, annotated with Typer's `Option` or `Argument`, and with `Takes`
if it is more than a number, a text or a file. A parameter whose type is a dataclass stands for that
class's fields. The command line, the Python API and the QGIS plugin all read `options_of`.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from enum import Enum, auto
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, get_args, get_origin

from typer import Argument, Option
from typer.models import OptionInfo, ParameterInfo

from gisplan.language import languages

T = TypeVar("T")


class Takes(Enum):
    """What an option's value is, so that a GIS can offer its own layers for it."""

    FILE = auto()
    DISTRICT = auto()
    NEW_DISTRICT = auto()
    RESULT = auto()  # the folder of an earlier job
    NEW_FOLDER = auto()
    EXTENT = auto()
    VECTOR = auto()  # one layer, or a table
    POLYGONS = auto()
    VECTORS = auto()  # lines and points, which a GIS keeps in separate layers
    RASTER = auto()
    LAYER = auto()  # a raster or a vector


@dataclass(frozen=True)
class Declared:
    """One option of a job."""

    parameter: inspect.Parameter
    info: ParameterInfo
    type: type  # of one value
    repeats: bool
    takes: Takes | None

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def required(self) -> bool:
        return self.parameter.default is inspect.Parameter.empty

    @property
    def flag(self) -> str | None:
        """As it is typed, or None for an argument. What is on by default has a `--no-` flag."""
        if not isinstance(self.info, OptionInfo):
            return None
        return ("--no-" if self.parameter.default is True else "--") + self.name.replace("_", "-")


def options_of(job: Callable[..., object]) -> list[Declared]:
    found = []
    for parameter in inspect.signature(job).parameters.values():
        if _is_group(parameter):
            found += options_of(parameter.annotation)
            continue
        kind, *notes = get_args(parameter.annotation)
        if isinstance(kind, UnionType):
            kind = next(each for each in get_args(kind) if each is not NoneType)
        repeats = get_origin(kind) is not None
        kind = get_args(kind)[0] if repeats else kind
        info = next(note for note in notes if isinstance(note, ParameterInfo))
        takes = (note for note in notes if isinstance(note, Takes))
        usual = Takes.FILE if kind is Path else None
        found.append(Declared(parameter, info, kind, repeats, next(takes, usual)))
    return found


def call(job: Callable[..., T], values: Mapping[str, Any]) -> T:
    """Run a job, given its options by name. One that is absent or None keeps its default."""
    given = {
        name: call(parameter.annotation, values) if _is_group(parameter) else values.get(name)
        for name, parameter in inspect.signature(job).parameters.items()
    }
    return job(**{name: value for name, value in given.items() if value is not None})


def _is_group(parameter: inspect.Parameter) -> bool:
    return get_origin(parameter.annotation) is None and is_dataclass(parameter.annotation)


def option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


DistrictName = Annotated[
    str,
    Argument(metavar="[DISTRICT]", help="A name in layers/, or a path to a district."),
    Takes.DISTRICT,
]
Out = Annotated[
    Path | None,
    option("DIR", "Folder for the results. Default: new, in outputs/."),
    Takes.NEW_FOLDER,
]
LANGUAGES = "|".join([*languages(), "FILE"])
Lang = Annotated[str, option(LANGUAGES, "Language of maps and reports."), Takes.FILE]
SavedLang = Annotated[str | None, option(LANGUAGES, "Language. Default: a saved game's, or en.")]
Json = Annotated[bool, Option("--json", help="Print the summary as JSON, and nothing else.")]
RulesName = Annotated[str | None, option("exercise|planning|FILE", "The ruleset."), Takes.FILE]
WorksFile = Annotated[
    Path | None, option("FILE", "Works to build first: a works.toml from `invest`, or your own.")
]
Seed = Annotated[
    int | None, Option(min=0, max=2**63 - 1, metavar="N", help="Seed for everything random.")
]
PlayerName = Annotated[
    str | None, option("none|blanket|reactive|forecast|oracle", "Who plays. Default: forecast.")
]
Maps = Annotated[bool, Option(help="Leave out the map of each turn.")]
Episodes = Annotated[
    int | None, Option(min=1, max=100, metavar="N", help="Length of a season. Default: 8.")
]
Resume = Annotated[Path | None, option("FILE", "Go on from a game.json.")]
Notice = Annotated[
    str | None, option("TIME", "How long before the storm it is forecast, as in 12h.")
]
Price = Annotated[
    str | None, option("900EUR", "Cost of building a square metre, to give damage in money.")
]
Workers = Annotated[
    int | None, option("N", "Processes on this machine. Default: one per core, up to 6.")
]
Scheduler = Annotated[str | None, option("ADDRESS", "Run the storms on this Dask cluster instead.")]
