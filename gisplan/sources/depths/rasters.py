"""Depths from another model: one raster, or a series in bands, a folder or NetCDF."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

import numpy as np
from affine import Affine
from pyproj import CRS

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.depths.model import DEEPEST_M, MOST_CELLS, Canvas, DepthMaps
from gisplan.sources.geometry.crs import in_feet
from gisplan.sources.grids.files import open_frames
from gisplan.sources.grids.frame import Frame, Wanted
from gisplan.sources.grids.grid import AffineGrid, CurvilinearGrid
from gisplan.sources.grids.steps import holes, positions, usual_step_min
from gisplan.sources.quantities import parse_minutes
from gisplan.sources.source import Source
from gisplan.sources.units import metres_in

DEPTH_NAMES = (r"h|(water_?|flood_?)?depth|wd", r"hmax|.*depth.*")
LEVEL_NAMES = re.compile(
    r"(?<![a-z])(wse|wsel|zs|zsmax|velocity|water.surface|water.level)(?![a-z])"
)
NODATA_BELOW_M = -5
USUAL_MOST_M = 10  # the median depth of a flood is far less; a median level or centimetres are not
SHALLOW_M, LEAST_SHALLOW_SHARE = 1, 0.02  # near the coast, levels are as small as depths
MAPPED_DRY_SHARE = 0.1
STRIP_ROWS = 1024
CURVILINEAR_CELL_M = 10

Cut = tuple[Callable[[Frame], FloatArray], Affine, CRS]


@contextmanager
def open_depth_rasters(source: Source, canvas: Canvas, step: str | None) -> Iterator[DepthMaps]:
    """Only the part under the canvas is read."""
    with open_frames(source, Wanted("water depth", DEPTH_NAMES)) as frames:
        grid = frames[0].grid
        cut, transform, crs = (
            _cut(source, grid, canvas)
            if isinstance(grid, AffineGrid)
            else _straightened(source, grid, canvas)
        )
        scale, unit_notes = _metres(source, frames[0])

        def metres(frame: Frame) -> FloatArray:
            values = cut(frame) * np.float32(scale)
            return np.where(
                (values < NODATA_BELOW_M) | np.isinf(values), np.nan, np.maximum(values, 0)
            )

        first_m = metres(frames[0])
        peak_m = reduce(np.fmax, map(metres, frames[1:]), first_m)
        doubt = _check_depths(source, peak_m)
        unknown, nodata_notes = _unknown(source, first_m, peak_m)
        minutes, time_notes = _minutes(source, frames, step)

        def read(index: int) -> FloatArray:
            values = peak_m if minutes is None else metres(frames[index])
            return np.where(np.isnan(peak_m) & unknown, np.nan, np.nan_to_num(values))

        yield DepthMaps(
            read, minutes, transform, crs, (*unit_notes, *doubt, *nodata_notes, *time_notes)
        )


def _cut(source: Source, grid: AffineGrid, canvas: Canvas) -> Cut:
    """The window under the canvas, thinned if it would not fit in memory."""
    rim = canvas.points(*(np.linspace(0, size, 9) for size in canvas.shape))
    (top, bottom), (left, right) = (
        (int(np.clip(np.floor(at.min()), 0, size)), int(np.clip(np.ceil(at.max()), 0, size)))
        for at, size in zip(np.nan_to_num(grid.locate(*rim, canvas.crs)), grid.shape, strict=True)
    )
    if top >= bottom or left >= right:
        raise no_overlap(source)
    every = int(np.ceil(((bottom - top) * (right - left) / MOST_CELLS) ** 0.5))
    strip = max(STRIP_ROWS // every, 1) * every

    def cut(frame: Frame) -> FloatArray:
        windows = (
            (slice(at, min(at + strip, bottom)), slice(left, right))
            for at in range(top, bottom, strip)
        )
        return np.concatenate([frame.read(window)[::every, ::every].copy() for window in windows])

    assert grid.crs is not None
    corner = Affine.translation(left - (every - 1) / 2, top - (every - 1) / 2)
    return cut, grid.transform @ corner @ Affine.scale(every), grid.crs


def _straightened(source: Source, grid: CurvilinearGrid, canvas: Canvas) -> Cut:
    """A rotated or curved grid, read at the centres of the canvas's cells that it covers."""
    fine = canvas.finer(CURVILINEAR_CELL_M)
    centres = fine.points(*(np.arange(size) + 0.5 for size in fine.shape))
    rows, columns = np.floor(np.nan_to_num(grid.locate(*centres, fine.crs), nan=-1))
    inside = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    if not inside.any():
        raise no_overlap(source)
    down, across = (slice(int(at.min()), int(at.max()) + 1) for at in np.nonzero(inside))
    inside = inside[down, across]
    rows, columns = (at[down, across][inside].astype(int) for at in (rows, columns))
    window = slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)

    def cut(frame: Frame) -> FloatArray:
        values = np.full(inside.shape, np.nan, np.float32)
        values[inside] = frame.read(window)[rows - rows.min(), columns - columns.min()]
        return values

    return cut, fine.transform @ Affine.translation(across.start, down.start), fine.crs


def no_overlap(source: Source) -> InputError:
    """The refusal of a map of somewhere else."""
    return InputError(
        f"{source} does not overlap the district. Give a map that covers it, or correct its CRS, "
        f"as in {source.spelled(crs='EPSG:32722')}."
    )


def _metres(source: Source, frame: Frame) -> tuple[float, tuple[Message, ...]]:
    words = f"{frame.source.path.stem} {frame.about}".lower()
    if (other := LEVEL_NAMES.search(words)) and "depth" not in words and not source.get("units"):
        raise InputError(
            f"{source} looks like a map of {other[1]}, not of depth. Export the depth above the "
            f"ground; if that is what it holds, give it as {source.spelled(units='m')}."
        )
    units = source.get("units") or frame.units
    if not units and isinstance(frame.grid, AffineGrid) and in_feet(frame.grid.crs):
        raise InputError(
            f"{source} has coordinates in feet and does not say what its depths are in. "
            f"Give {source.spelled(units='ft')} or {source.spelled(units='m')}."
        )
    if (scale := metres_in(units or "m")) is None:
        raise InputError(
            f"{source} is in {units}, which is not a depth. Give a map of water depth; if its "
            f"units are mislabelled, give it as {source.spelled(units='m')}."
        )
    return scale, () if units else (message("depth.metres"),)


def _check_depths(source: Source, peak_m: FloatArray) -> tuple[Message, ...]:
    wet_m = peak_m[peak_m > 0]
    if len(wet_m) and (
        wet_m.max() > DEEPEST_M or (np.median(wet_m) > USUAL_MOST_M and not source.get("units"))
    ):
        raise InputError(
            f"{source} has depths of up to {wet_m.max():,.0f} m, half of them over "
            f"{np.median(wet_m):,.1f} m: these are water levels, other units or undeclared nodata. "
            f"Export the depth above the ground, or give it as {source.spelled(units='cm')} "
            "or with nodata=VALUE."
        )
    whole = len(wet_m) and np.array_equal(wet_m, wet_m.round())
    if whole:
        return (message("depth.whole_numbers"),)
    deep = len(wet_m) and np.mean(wet_m < SHALLOW_M) < LEAST_SHALLOW_SHARE
    return (message("depth.no_shallows"),) if deep else ()


def _unknown(
    source: Source, first_m: FloatArray, peak_m: FloatArray
) -> tuple[bool, tuple[Message, ...]]:
    """A map that writes zero on dry ground keeps nodata for what it did not model."""
    choice = source.choice("gaps", "dry", "unknown")
    blank = int(np.isnan(peak_m).sum())
    maps_dry = (first_m == 0).sum() > MAPPED_DRY_SHARE * (peak_m.size - blank)
    unknown = choice == "unknown" or bool(maps_dry and not choice)
    said = message("depth.nodata_unknown" if unknown else "depth.nodata_dry")
    return unknown, (said,) if blank else ()


def _minutes(
    source: Source, frames: Sequence[Frame], step: str | None
) -> tuple[FloatArray | None, tuple[Message, ...]]:
    if len(frames) == 1:
        return None, ()
    if frames[0].end_min is None:
        if not step:
            return None, (message("depth.deepest_of", count=len(frames)),)
        step_min = parse_minutes(step, f"The step of {source}")
        minutes = positions(frames, step_min) * step_min
    else:
        minutes = np.array([frame.end_min for frame in frames], float)
        minutes -= minutes[0] if frames[0].dated else min(minutes[0], 0)
    if not np.diff(minutes).all():
        raise InputError(f"{source} has two maps for one time. Keep one run, and join any tiles.")
    missing = int(holes(minutes, usual_step_min(minutes)).sum())
    return minutes, (message("depth.missing_maps", count=missing),) if missing else ()
