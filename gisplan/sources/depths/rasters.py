"""Depths from another model: one raster, or a series in bands, a folder or NetCDF."""

from collections.abc import Callable, Sequence

import numpy as np
from affine import Affine
from pyproj import CRS

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.depths.model import (
    DEEPEST_M,
    DEPTH,
    MOST_CELLS,
    Canvas,
    DepthMaps,
    typed_classes_m,
    typed_m,
)
from gisplan.sources.files.source import Source
from gisplan.sources.files.text import words
from gisplan.sources.files.units import length_unit, metres_in
from gisplan.sources.grids.frame import Frame, Reader
from gisplan.sources.grids.grid import AffineGrid, Grid
from gisplan.sources.grids.rasters import cell_size_m
from gisplan.sources.grids.steps import holes, positions, usual_step_min
from gisplan.sources.tables.times import window_min, written
from gisplan.sources.typed.quantities import parse_minutes

NODATA_BELOW_M = -5
USUAL_MOST_M = 10  # the median depth of a flood is far less; a median level or centimetres are not
SHALLOW_M, LEAST_SHALLOW_SHARE = 1, 0.02  # near the coast, levels are as small as depths
MAPPED_DRY_SHARE = 0.1
MOST_CLASSES = 12
CLASS_WORDS = {"hazard", "class", "classes", "reclass", "risk", "alea", "extent", "outline", "mask"}
STRIP_ROWS = 1024
CURVILINEAR_CELL_M = 10

Cut = tuple[Callable[[Reader], FloatArray], Affine, CRS]


def depth_rasters(source: Source, frames: Sequence[Frame], canvas: Canvas) -> DepthMaps:
    """Depths in metres from a raster's frames. Only the part under the canvas is read."""
    frames, minutes, time_notes = _timed(source, frames)
    first, grid = frames[0], frames[0].grid
    cut, transform, crs = (
        _cut(source, grid, canvas)
        if isinstance(grid, AffineGrid) and grid.transform.b == grid.transform.d == 0
        else _straightened(source, grid, canvas)
    )
    opening = cut(first.read)
    most, amounts = opening, [np.nansum(np.fmax(opening, 0))]
    for frame in frames[1:]:
        values = cut(frame.read)
        most, amounts = np.fmax(most, values), [*amounts, np.nansum(np.fmax(values, 0))]
    whole_run = first.peak and not source.get("from", "to")
    peak = np.fmax(most, cut(first.peak)) if first.peak and whole_run else most
    metres, units, doubts = _meaning(source, first, peak)
    peak_m, fullest = metres(peak), int(np.argmax(amounts))
    unknown, nodata_notes = _unknown(source, first, metres(opening), peak_m)

    def read(index: int) -> FloatArray:
        values = peak if minutes is None else cut(frames[index].read)
        if whole_run and minutes is not None:
            # A peak that fell between two maps is put in the map where that cell is deepest.
            values = np.where(np.where(most > 0, values == most, index == fullest), peak, values)
        return np.where(np.isnan(peak_m) & unknown, np.nan, np.nan_to_num(metres(values)))

    name = first.names[0] if first.names else first.source.path.name
    start, end = (written(frames[at].end_min or 0, first.dated) for at in (0, -1))
    line = source.understood(
        None if name == source.path.name else message("grid.named", name=name),
        units,
        message("grid.maps", count=len(frames)),
        None
        if minutes is None or first.end_min is None
        else message("read.period", first=start, last=end),
        message("read.peak", amount=np.fmax.reduce(peak_m, axis=None, initial=0), units="m"),
    )
    return DepthMaps(read, minutes, transform, crs, (line, *doubts, *nodata_notes, *time_notes))


def _cut(source: Source, grid: AffineGrid, canvas: Canvas) -> Cut:
    """The window under the canvas, thinned if it would not fit in memory."""
    rim = canvas.points(*(np.linspace(0, size, 9) for size in canvas.shape))
    (top, bottom), (left, right) = (
        (int(np.clip(np.floor(at.min()), 0, size)), int(np.clip(np.ceil(at.max()), 0, size)))
        for at, size in zip(np.nan_to_num(grid.locate(*rim, canvas.crs)), grid.shape, strict=True)
    )
    if top >= bottom or left >= right:
        raise _no_overlap(source)
    every = int(np.ceil(((bottom - top) * (right - left) / MOST_CELLS) ** 0.5))
    strip = max(STRIP_ROWS // every, 1) * every

    def cut(read: Reader) -> FloatArray:
        windows = (
            (slice(at, min(at + strip, bottom)), slice(left, right))
            for at in range(top, bottom, strip)
        )
        return np.concatenate([read(window)[::every, ::every].copy() for window in windows])

    assert grid.crs is not None
    corner = Affine.translation(left - (every - 1) / 2, top - (every - 1) / 2)
    return cut, grid.transform @ corner @ Affine.scale(every), grid.crs


def _straightened(source: Source, grid: Grid, canvas: Canvas) -> Cut:
    """A rotated or curved grid, read at the centres of the canvas's cells that it covers."""
    affine = isinstance(grid, AffineGrid) and grid
    fine = canvas.finer(
        cell_size_m(affine.transform, affine.crs) / 2 if affine else CURVILINEAR_CELL_M
    )
    centres = fine.points(*(np.arange(size) + 0.5 for size in fine.shape))
    rows, columns = np.floor(np.nan_to_num(grid.locate(*centres, fine.crs), nan=-1))
    inside = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    if not inside.any():
        raise _no_overlap(source)
    down, across = (slice(int(at.min()), int(at.max()) + 1) for at in np.nonzero(inside))
    inside = inside[down, across]
    rows, columns = (at[down, across][inside].astype(int) for at in (rows, columns))
    window = slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)

    def cut(read: Reader) -> FloatArray:
        values = np.full(inside.shape, np.nan, np.float32)
        values[inside] = read(window)[rows - rows.min(), columns - columns.min()]
        return values

    return cut, fine.transform @ Affine.translation(across.start, down.start), fine.crs


def _no_overlap(source: Source) -> InputError:
    return InputError(
        f"{source} does not overlap the district. Give a map that covers it, or correct its CRS, "
        f"as in {source.spelled(crs='EPSG:32722')}."
    )


def _meaning(
    source: Source, frame: Frame, peak: FloatArray
) -> tuple[Callable[[FloatArray], FloatArray], Message | None, list[Message]]:
    """What turns the file's values into metres, how to say so, and any doubt that is left."""
    wet, names = peak[peak > 0], [*frame.names[:1], frame.source.path.stem]
    if text := source.get("depth_m"):
        depth_m = np.float32(typed_m(source, text))
        return lambda values: np.sign(_depths(values)) * depth_m, message("grid.outline"), []
    if source.get("classes"):
        codes = _classes(source, wet)
        return lambda values: codes(_depths(values)), message("grid.classes"), []
    crs = frame.grid.crs if isinstance(frame.grid, AffineGrid) else None
    units = length_unit(source, frame.units, names, crs)
    whole = len(wet) > 0 and np.array_equal(wet, wet.round())
    named_depth = DEPTH.judge(names) != len(DEPTH.patterns)
    classed = not named_depth and CLASS_WORDS & set(words(" ".join(names)).split("_"))
    if not units and whole and (classed or frame.integers):
        _ask_codes(source, np.unique(wet), bool(classed))
    scale = np.float32(metres_in(units or "m") or 1)
    if not frame.zero_when_dry:
        _refuse_too_deep(
            source, wet * scale, sure=bool(source.get("units") or (units and named_depth))
        )
    doubts = [] if units else [message("depth.metres")]
    if whole and not units:
        doubts.append(message("depth.whole_numbers"))
    elif len(wet) and np.mean(wet * scale < SHALLOW_M) < LEAST_SHALLOW_SHARE:
        doubts.append(message("depth.no_shallows"))
    return lambda values: _depths(values * scale), message("read.units", units=units or "m"), doubts


def _depths(values: FloatArray) -> FloatArray:
    return np.where(values < NODATA_BELOW_M, np.nan, np.maximum(values, 0))


def _classes(source: Source, wet: FloatArray) -> Callable[[FloatArray], FloatArray]:
    if not np.array_equal(wet, wet.round()):
        raise InputError(f"{source} has fractions, so it holds no classes. Leave ::classes out.")
    typed = typed_classes_m(source, (f"{code:.0f}" for code in [0, *np.unique(wet)]))
    codes = sorted(map(int, typed))
    depths_m = [typed[str(code)] for code in codes]
    return lambda values: np.interp(values, codes, depths_m).astype(np.float32)


def _ask_codes(source: Source, codes: FloatArray, classed: bool) -> None:
    """Ask whether whole numbers with no units are classes, or depths in a small unit."""
    if len(codes) <= MOST_CLASSES and (classed or codes[0] <= MOST_CLASSES):
        form = ",".join(f"{code:.0f}:METRES" for code in codes)
        question = "Its values are whole numbers. How deep is each class?"
        source.ask(
            "classes", question, {form: "" if classed else "if they are depths, give their ::units"}
        )
    else:
        scales = {unit: codes[-1] * (metres_in(unit) or 1) for unit in ("cm", "mm", "dm")}
        meanings = {unit: f"{m:g} m at most" for unit, m in scales.items() if m <= DEEPEST_M / 4}
        if meanings:
            source.ask("units", "Its values are whole numbers. In which units?", meanings)
    source.settle()


def _refuse_too_deep(source: Source, wet_m: FloatArray, sure: bool) -> None:
    """Ask for the units or nodata of a map that is too deep, or refuse it.

    A flood has shallow edges. Water levels have none, so no other unit makes depths of them.
    """
    if not len(wet_m) or (wet_m.max() <= DEEPEST_M and (sure or np.median(wet_m) <= USUAL_MOST_M)):
        return
    most_m, rest_m = wet_m.max(), wet_m[wet_m < wet_m.max()]
    if not sure and len(rest_m) and most_m > DEEPEST_M and most_m > 10 * rest_m.max():
        source.ask("nodata", f"Does {most_m:g} mean no data?", {f"{most_m:.8g}": "it does"})
    elif not sure and (wet_m.min() < np.median(wet_m) / 4 or not (wet_m % 1).any()):
        scales = {unit: most_m * (metres_in(unit) or 1) for unit in ("cm", "mm", "ft", "m")}
        meanings = {unit: f"{m:.3g} m at most" for unit, m in scales.items() if m <= DEEPEST_M}
        if meanings:
            source.ask("units", "It is very deep for metres. Which units?", meanings)
    source.settle()
    raise InputError(
        f"{source} has depths of up to {most_m:,.0f} m, half of them over {np.median(wet_m):,.1f} "
        "m, so it holds water levels or undeclared nodata. Export the depth above the ground, with "
        "its units and its nodata value."
    )


def _unknown(
    source: Source, first: Frame, first_m: FloatArray, peak_m: FloatArray
) -> tuple[bool, tuple[Message, ...]]:
    """Whether nodata means unknown, as it does in a map that writes zero on dry ground."""
    choice = source.choice("gaps", "dry", "unknown")
    blank = int(np.isnan(peak_m).sum())
    maps_dry = first.zero_when_dry or (first_m == 0).sum() > MAPPED_DRY_SHARE * (
        peak_m.size - blank
    )
    unknown = choice == "unknown" or bool(maps_dry and not choice)
    said = message("depth.nodata_unknown" if unknown else "depth.nodata_dry")
    return unknown, (said,) if blank else ()


def _timed(
    source: Source, frames: Sequence[Frame]
) -> tuple[Sequence[Frame], FloatArray | None, tuple[Message, ...]]:
    """The maps between `::from` and `::to`, and their minutes since the opening."""
    if len(frames) == 1:
        return frames, None, ()
    if frames[0].end_min is None:
        if not (step := source.get("step")):
            return frames, None, (message("depth.deepest_of", count=len(frames)),)
        step_min = parse_minutes(step, f"The step of {source}")
        minutes = positions(frames, step_min) * step_min
    else:
        start_min, end_min = window_min(source, frames[0].dated)
        span = " to ".join(written(frames[at].end_min or 0, True) for at in (0, -1))
        frames = [frame for frame in frames if start_min <= (frame.end_min or 0) <= end_min]
        if len(frames) < 2:
            raise InputError(f"{source} runs from {span}. Keep two maps between ::from and ::to.")
        minutes = np.array([frame.end_min for frame in frames], float)
        minutes -= minutes[0] if frames[0].dated else min(minutes[0], 0)
    if not np.diff(minutes).all():
        raise InputError(f"{source} has two maps for one time. Keep one run, and join any tiles.")
    missing = int(holes(minutes, usual_step_min(minutes)).sum())
    return frames, minutes, (message("depth.missing_maps", count=missing),) if missing else ()
