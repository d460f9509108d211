"""The public functions: each of `jobs`, with Python's own values for its options."""

import inspect
import logging
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill
from typing import Any

from geopandas import GeoDataFrame, GeoSeries
from pandas import DataFrame

from gisplan.errors import GisplanError, InputError
from gisplan.progress import heeding, listening
from gisplan.workflows import jobs
from gisplan.workflows.options import Declared, Takes, call, options_of
from gisplan.workflows.results import Result

__all__ = ["Result", "assess", "brief", "build", "compare", "invest", "run", "verify", "water"]

log = logging.getLogger("gisplan")

ALSO_TAKEN = {
    Takes.DISTRICT: "Result",
    Takes.RESULT: "Result",
    Takes.EXTENT: "four numbers",
    **dict.fromkeys((Takes.VECTOR, Takes.VECTORS, Takes.POLYGONS, Takes.LAYER), "GeoDataFrame"),
}
RETURNS = """\
Returns
-------
Result
    The folder that was written, its summary and its layers.

Raises
------
GisplanError
    If an input cannot be used. The message says what to do."""


def _public(job: Callable[..., Result]) -> Callable[..., Result]:
    options = options_of(job)
    signature = inspect.Signature([*map(_parameter, options)], return_annotation=Result)

    def function(*args: Any, **keywords: Any) -> Result:
        given = signature.bind(*args, **keywords).arguments
        with (
            TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            listening(_log_each_activity()),
            heeding(log.warning),
        ):
            folder = Path(scratch)
            values = {each.name: _value(each, given.get(each.name), folder) for each in options}
            try:
                result = call(job, values)
            except GisplanError as error:
                # A table's file is named after its keyword, and is gone once this is read.
                error.args = (str(error).replace(scratch + os.sep, ""),)
                raise
        log.info("Wrote %s", result.folder)
        return result

    function.__name__ = function.__qualname__ = job.__name__
    function.__module__, function.__doc__ = "gisplan", _docstring(job, options)
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _parameter(option: Declared) -> inspect.Parameter:
    plain = option.parameter.replace(annotation=inspect.Parameter.empty)
    return plain.replace(kind=plain.KEYWORD_ONLY) if option.flag and not option.required else plain


def _value(option: Declared, value: Any, scratch: Path) -> Any:
    """The value as the command line would pass it. A table is written to a file in `scratch`."""
    if value is None:
        return None
    if option.repeats:
        values = [value] if isinstance(value, str | Path) else value
        return [option.type(each) for each in values]
    if isinstance(value, DataFrame | GeoSeries):
        value = _as_file(option.name, value, scratch)
    elif isinstance(value, Result):
        value = value.folder / value.geopackage if option.takes is Takes.DISTRICT else value.folder
    elif option.takes is Takes.EXTENT and not isinstance(value, str):
        value = ",".join(map(str, value))
    low, high = option.info.min, option.info.max
    if low is not None and high is not None and not low <= value <= high:
        raise InputError(f"{option.name} is {value}. Give a number from {low} to {high}.")
    return option.type(value) if option.type in (str, Path) else value


def _as_file(name: str, table: DataFrame | GeoSeries, scratch: Path) -> Path:
    if not isinstance(table, GeoDataFrame | GeoSeries):
        table.to_csv(path := scratch / f"{name}.csv", index=table.index.name is not None)
        return path
    if table.crs is None:
        raise InputError(f"{name} has no CRS. Give it one, as in {name}.set_crs(4326).")
    # A GeoPackage would take a column called fid or geom for its own.
    own = {"FID": "gisplan_fid", "GEOMETRY_NAME": "gisplan_geometry"}
    table.to_file(path := scratch / f"{name}.gpkg", layer_options=own)
    return path


def _log_each_activity() -> Callable[[str, float | None], None]:
    last = ""

    def listener(activity: str, _share_done: float | None) -> None:
        nonlocal last
        if activity != last:
            log.info("%s", last := activity)

    return listener


def _docstring(job: Callable[..., Result], options: list[Declared]) -> str:
    lines = [inspect.cleandoc(job.__doc__ or "").partition("\b")[0], "Parameters", "-" * 10]
    for each in options:
        plain = "str or Path" if each.takes and each.takes is not Takes.EXTENT else ""
        kinds = [plain or each.type.__name__, "a list of them" * each.repeats]
        kinds += [ALSO_TAKEN.get(each.takes, "")] if each.takes else []
        text = each.info.help or ""
        if each.parameter.default is True:
            text = f"If False: {text[0].lower()}{text[1:]}"
        elif each.info.metavar and each.type is str and not each.takes:
            text += f" Form: {each.info.metavar}."
        lines.append(f"{each.name} : {', or '.join(filter(None, kinds))}")
        lines.append(fill(text, 88, initial_indent=" " * 4, subsequent_indent=" " * 4))
    return "\n".join([*lines, "", RETURNS])


build = _public(jobs.build)
run = _public(jobs.run)
water = _public(jobs.water)
verify = _public(jobs.verify)
assess = _public(jobs.assess)
brief = _public(jobs.brief)
invest = _public(jobs.invest)
compare = _public(jobs.compare)

# `gisplan.water` names both this function and a package. With one namespace between them,
# `gisplan.water.solver` is still found through the function.
_package = vars(import_module("gisplan.water"))
_package.update(vars(water))
water.__dict__ = _package
