"""Any file or folder given to `--depth`."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.features import geometry_mask

from gisplan.errors import InputError
from gisplan.language.message import message
from gisplan.sources.depths.model import DEPTH, Canvas, DepthMaps
from gisplan.sources.depths.rasters import depth_rasters
from gisplan.sources.depths.zones import depth_columns, read_areas, read_zones
from gisplan.sources.files.archives import is_bundle, of_layer
from gisplan.sources.files.source import TABLE_SETTINGS, Given, Source, opened, split_source
from gisplan.sources.geometry.vectors import is_vector, read_vector
from gisplan.sources.grids.files import FRAME_SETTINGS, is_grid, open_frames
from gisplan.sources.tables.points import is_series_table
from gisplan.sources.typed.quantities import minutes_in

SETTINGS = (*FRAME_SETTINGS, *TABLE_SETTINGS, "depth", "depth_m", "classes", "hours", "within")
RETURN_PERIOD = re.compile(
    r"(?i)(?<![a-z])(?:rp|hq|tr)[-_ ]?(\d{1,5}(?:\.\d(?!\d))?)(?!\d)"
    r"|(?<![\d.])(\d{1,5}(?:\.\d)?)[-_ ]?(?:y|yrs?|years?|ans)(?![a-z])"
)


@contextmanager
def open_depths(
    given: Given, canvas: Canvas, zone_m: float, step: str | None = None
) -> Iterator[DepthMaps]:
    """Open a flood map of any kind.

    `zone_m` is the depth of a zone that gives none; `step` times an untimed series.
    """
    with ExitStack() as files:
        with opened(given, *SETTINGS, folder=True) as folder:
            if step:
                folder = replace(folder, settings={"step": step, **folder.settings})
            source, years = _one_flood(folder)
            if is_series_table(source):
                maps = read_zones(source, canvas, zone_m)
                years = _years(Path(source.settings.get("depth", ""))) or years
            else:
                classed = source.settings.keys() & {"classes", "depth_m"}
                others = {"velocity": DEPTH.others["velocity"]} if classed else DEPTH.others
                frames = files.enter_context(open_frames(source, replace(DEPTH, others=others)))
                maps = depth_rasters(source, frames, canvas)
            lasts_min = _lasts_min(source) if maps.minutes is None else None
            maps = replace(
                _within(source, maps, canvas), lasts_min=lasts_min, return_period_y=years
            )
        yield maps


def maps_by_return_period(given: Given) -> dict[float, str]:
    """What to give `--depth` for each return period in a folder or in a layer's columns, from the
    commonest flood up."""
    source, found = split_source(given), {}
    for years, paths in _periods(source).items():
        alone = source.at(paths[0]).spelled()
        found[years] = (alone if len(paths) == 1 else source.spelled(layer=_tag(paths[0])))[1:-1]
    if not found and "depth" not in source.settings and is_vector(source):
        with suppress(InputError):  # it is raised again when the map is read
            columns = depth_columns(read_vector(source, shapes="polygons"))
            dated = {period: header for header in columns if (period := _years(Path(header)))}
            found = {years: source.spelled(depth=dated[years])[1:-1] for years in sorted(dated)}
    return found


def _periods(source: Source) -> dict[float, list[Path]]:
    """A folder's maps and subfolders, by the return period in their names."""
    found: dict[float, list[Path]] = {}
    for path in _entries(source):
        if years := _years(path):
            found.setdefault(years, []).append(path)
    return dict(sorted(found.items()))


def _entries(source: Source) -> list[Path]:
    inside = sorted(source.path.glob("[!.]*")) if source.path.is_dir() else []
    maps = [
        p
        for p in inside
        if p.is_dir() or is_vector(each := source.at(p)) or is_grid(each) or is_bundle(each)
    ]
    return list(map(Path, of_layer(source, list(map(str, maps))))) if maps else []


def _one_flood(source: Source) -> tuple[Source, float | None]:
    """The map that a folder holds, and its return period. Between several, the user chooses."""
    periods = _periods(source)
    if len(periods) > 1:
        tags = {_tag(paths[0]): f"{years:g} years" for years, paths in periods.items()}
        source.ask("layer", "Which return period?", tags)
        source.settle()
    years, entries = next(iter(periods), _years(source.path)), _entries(source)
    if len(entries) == 1 and not is_grid(inner := source.at(entries[0])):
        if _years(inner.path):  # any ::layer has chosen this entry
            inner = inner.without("layer")
        inner, inner_years = _one_flood(inner)
        return inner, inner_years or years
    return source, years


def _tag(path: Path) -> str:
    found = RETURN_PERIOD.search(path.name)
    return found[0] if found else ""


def _years(path: Path) -> float | None:
    found = RETURN_PERIOD.search(path.name)
    return float(found[1] or found[2]) or None if found else None


def _lasts_min(source: Source) -> float | None:
    if (text := source.get("hours")) is None:
        return None
    if minutes := minutes_in(f"{text}h") or minutes_in(text):
        return minutes
    raise InputError(f"{source}: ::hours is {text!r}. Give a number above zero, as in ::hours=72.")


def _within(source: Source, maps: DepthMaps, canvas: Canvas) -> DepthMaps:
    """The maps, with the depth unknown outside the polygons of `::within`."""
    if not (given := source.get("within")):
        return maps
    shapes = read_areas(given, canvas).geometry.to_crs(maps.crs)
    outside = geometry_mask(shapes, maps.read(0).shape, maps.transform)
    said = message("grid.within", file=Path(given).name)
    return replace(
        maps,
        read=lambda index: np.where(outside, np.nan, maps.read(index)),
        notes=(*maps.notes, said),
    )
