"""Any file or folder given to `--depth`."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from gisplan.errors import InputError
from gisplan.sources.depths.model import Canvas, DepthMaps
from gisplan.sources.depths.rasters import open_depth_rasters
from gisplan.sources.depths.zones import ZONE_SETTINGS, read_zones
from gisplan.sources.grids.files import FRAME_SETTINGS
from gisplan.sources.quantities import minutes_in
from gisplan.sources.source import TABLE_SETTINGS, Given, Source, open_source, split_source
from gisplan.sources.tables.points import is_series_table

RETURN_PERIOD = re.compile(
    r"(?<![a-z])(?:rp|hq|tr)[-_ ]?(\d{1,5})(?!\d)"
    r"|(?<![\d.])(\d{1,5})[-_ ]?(?:y|yrs?|years?|ans)(?![a-z])",
    re.IGNORECASE,
)


@contextmanager
def open_depths(
    given: Given, canvas: Canvas, zone_m: float, step: str | None = None
) -> Iterator[DepthMaps]:
    """`zone_m` is the depth of a zone that gives none; `step` times an untimed series."""
    settings = *FRAME_SETTINGS, *ZONE_SETTINGS, *TABLE_SETTINGS, "hours"
    source = open_source(given, *settings, folder=True)
    with ExitStack() as files:
        if is_series_table(source):
            maps = read_zones(source, canvas, zone_m)
        else:
            maps = files.enter_context(
                open_depth_rasters(source, canvas, source.get("step") or step)
            )
        years = _years(source.path.name)
        yield replace(maps, lasts_min=_lasts_min(source), return_period_y=years)


def maps_by_return_period(given: Given) -> dict[float, str]:
    """What to give `--depth` for each return period in a folder, from the commonest flood up."""
    source = split_source(given)
    inside = sorted(source.path.iterdir()) if source.path.is_dir() else []
    found = {_years(path.name): source.at(path).spelled().strip('"') for path in inside}
    return {years: found[years] for years in sorted(filter(None, found))}


def _years(name: str) -> float | None:
    found = RETURN_PERIOD.search(name)
    return float(found[1] or found[2]) if found else None


def _lasts_min(source: Source) -> float | None:
    if (text := source.get("hours")) is None:
        return None
    if minutes := minutes_in(f"{text}h") or minutes_in(text):
        return minutes
    raise InputError(f"{source}: ::hours is {text!r}. Give a number above zero, as in ::hours=72.")
