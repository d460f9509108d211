"""Read elevation from one or several tiles, in metres."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer
from rasterio.warp import Resampling
from rasterio.windows import Window

from gisplan.errors import InputError
from gisplan.language.message import message
from gisplan.sources.files.archives import is_archive, need_members, of_layer, stem_of
from gisplan.sources.files.limits import (
    MAX_AVERAGED_CELLS,
    MAX_DEM_CELL_M,
    MAX_RASTER_CELLS,
    check_limit,
)
from gisplan.sources.files.source import (
    RASTER_SETTINGS,
    Given,
    Source,
    open_source,
    opened,
    split_source,
)
from gisplan.sources.files.units import length_unit, metres_in, offset_m
from gisplan.sources.geometry.crs import (
    DEGREES,
    Bounds,
    project_bounds,
    sides_m,
)
from gisplan.sources.grids import rasters
from gisplan.sources.grids.names import Wanted
from gisplan.sources.grids.rasters import (
    Raster,
    apply,
    cell_size_m,
    open_raster,
    raster_crs,
    resample,
)

# Below the Dead Sea's shore and above Everest, a height is a marker for "unknown".
LOWEST_M, HIGHEST_M = -450, 8900
ENOUGH_CELLS = 16_000_000
# Global models are in metres. Three mapped heights that are this far out are no slip.
COARSEST_SURVEY_M, FEWEST_SPOTS, CLEAR_ERROR_M = 20, 3, 8
STRIP_CELLS = 4_000_000
VOID_MARKERS = (-999, -9999, -32767, -32768, 32767, 65535)
SETTINGS = (*RASTER_SETTINGS, "offset")
HEIGHTS = Wanted(
    "heights",
    (),
    {"a picture or measure of the relief": r"hill_?shade|shaded|(?<=d[est]m_)slope|aspect|ombrage"},
)


def read_dem(
    givens: Sequence[Given],
    bounds: Bounds | None = None,
    finest_m: float | None = None,
    highest: bool = False,
) -> Raster:
    """Heights over `bounds`, or all of them, on the grid of the finest tile.

    Where tiles overlap the finer wins, then the first given. Cells much smaller than `finest_m`
    are averaged as they are read; by default, only if `bounds` holds more than any terrain needs.
    With `highest`, the highest of them is taken in place of their mean.
    """
    if bounds and finest_m is None:
        finest_m = math.sqrt(math.prod(sides_m(bounds)) / ENOUGH_CELLS)
    with ExitStack() as readers:
        sources = [readers.enter_context(opened(g, *SETTINGS, folder=True)) for g in givens]
        tiles = list(_tiles(sources))
        parts = [part for tile in tiles if (part := _read_tile(*tile, bounds, finest_m, highest))]
    source, name = tiles[0]
    if bounds and not parts:
        with open_raster(source, name) as dataset:
            rasters.placed_window(source, dataset, bounds)  # says where it lies instead
    parts = [part for part in parts if np.isfinite(part.values).any()]
    if not parts:
        raise InputError(f"{source} has only nodata over the area. Give a DEM that covers it.")
    if len({part.crs is None for part in parts}) > 1:
        raise InputError(f"{source}: only some of the tiles have a CRS. Give each its ::crs.")
    parts.sort(key=lambda part: round(part.source_cell_m, 2))
    notes = {str(note): note for part in parts for note in part.notes}
    return replace(_merge(source, parts), notes=tuple(notes.values()))


def dem_footprint(givens: Sequence[Given]) -> shapely.Geometry:
    """The ground that the tiles cover, in degrees, from their headers alone."""
    outlines = []
    for source, name in _tiles(givens):
        with open_raster(source, name) as dataset:
            to_degrees = Transformer.from_crs(raster_crs(source, dataset), DEGREES, always_xy=True)
            frame = shapely.box(0, 0, dataset.width, dataset.height).exterior
            cells = shapely.get_coordinates(frame.segmentize(frame.length / 64))
            outline = to_degrees.transform(*apply(dataset.transform, *cells.T), errcheck=True)
        outlines.append(shapely.make_valid(shapely.Polygon(np.column_stack(outline))))
    return shapely.union_all(outlines)


def doubt_feet(given: Given, dem: Raster, spots: Sequence[tuple[float, float, float]]) -> None:
    """Ask for the units of a survey that fits the map's spot heights only if it is in feet."""
    source = split_source(given)
    if not spots or "units" in source.settings or dem.source_cell_m > COARSEST_SURVEY_M:
        return
    heights, mapped_m = dem.at(np.array(spots)[:, :2]), np.array(spots)[:, 2]
    errors_m = np.abs([heights - mapped_m, heights * 0.3048 - mapped_m])[:, np.isfinite(heights)]
    if errors_m.shape[1] >= FEWEST_SPOTS:
        as_m, as_ft = np.median(errors_m, axis=1)
        readings = {"ft": f"{as_ft:.0f} m from them", "m": f"{as_m:.0f} m from them"}
        if as_m > max(CLEAR_ERROR_M, 5 * as_ft):
            source.ask("units", "It fits OpenStreetMap's heights only if it is in feet.", readings)


def _tiles(givens: Sequence[Given]) -> Iterator[tuple[Source, str]]:
    for given in givens:
        source = open_source(given, *SETTINGS, folder=True)
        files = [source]
        if source.path.is_dir():
            inside = [path for path in sorted(source.path.iterdir()) if path.name[0] != "."]
            files = [file for file in map(source.at, inside) if rasters.is_raster(file)]
        if not files:
            raise InputError(f"{source} holds no raster. Give the folder that has the tiles.")
        file_of = {
            name: file for file in files for name in need_members(file, rasters.SUFFIXES, "raster")
        }
        alone = not (source.path.is_dir() or is_archive(source))
        names = list(file_of) if alone else of_layer(source, list(file_of), strict=True)
        tiles = [(file_of[n], n) for n in compress(names, HEIGHTS.among(list(map(stem_of, names))))]
        if isinstance(other := HEIGHTS.judge([stem_of(tiles[0][1])]), str):
            raise HEIGHTS.refusal(source, other)
        if len(tiles) > 1:
            _refuse_companions(source, tiles)
        yield from tiles


def _refuse_companions(source: Source, tiles: list[tuple[Source, str]]) -> None:
    """Refuse several rasters of the same ground, such as a DEM with its mask or its hillshade."""
    seen: dict[Bounds, str] = {}
    for file, name in (tile for tile in tiles if not tile[1].lower().endswith(".vrt")):
        stem = stem_of(name)
        with open_raster(file, name) as dataset:
            other = seen.setdefault(rasters.extent(dataset), stem)
        if other != stem:
            raise InputError(
                f"{source} holds several rasters of the same ground, such as {other} and {stem}. "
                f"Choose the heights by a word of their names, as in {source.spelled(layer='DEM')}."
            )


def _read_tile(
    source: Source, name: str, bounds: Bounds | None, finest_m: float | None, highest: bool
) -> Raster | None:
    with open_raster(source, name) as dataset:
        placed = bounds is not None or max(dataset.res) < 0.005
        crs = raster_crs(source, dataset) if placed else rasters.declared_crs(source, dataset)
        whole = Window(0, 0, dataset.width, dataset.height)
        window = rasters.covering_window(dataset, crs, bounds) if crs else whole
        if window is None:
            source.used.update(source.settings)  # a tile elsewhere has no use for them
            return None
        cell_m = cell_size_m(
            dataset.transform @ Affine.translation(window.col_off, window.row_off), crs
        )
        if bounds:
            fix = "Give a DEM with cells of 90 m or less."
            check_limit(source, cell_m, MAX_DEM_CELL_M, "m between heights", fix)
        units, added_m = _units(source, dataset, stem_of(name), crs), offset_m(source)
        step = max(int((finest_m or 0) / cell_m + 1e-6), 1)
        unit_m = metres_in(units) or 1
        heights, transform = _averaged(source, dataset, window, step, unit_m, highest)
    line = source.understood(
        message("grid.heights", units=units or "m", cell_m=round(cell_m, 2)),
        message("read.offset", metres=added_m) if added_m else None,
    )
    heights += added_m
    return Raster(heights, transform, crs.to_2d().to_wkt() if crs else None, cell_m, (line,))


def _averaged(
    source: Source, dataset: Any, window: Window, step: int, unit_m: float, highest: bool
) -> tuple[Any, Affine]:
    """Heights in metres, read in strips so that voids are known before cells are averaged."""
    cells = window.height * window.width
    check_limit(source, cells, MAX_AVERAGED_CELLS, "cells in the area", rasters.SMALLER)
    check_limit(source, cells / step**2, MAX_RASTER_CELLS, "cells to read", rasters.SMALLER)
    a, b, x, d, e, y = dataset.transform[:6]
    # Blocks are counted from the CRS's origin, so that those of neighbouring tiles line up.
    left = (math.floor(x / (a or 1) + 1e-3) + window.col_off) % step
    first = window.row_off - (math.floor(y / (e or 1) + 1e-3) + window.row_off) % step
    end, right = window.row_off + window.height, -(left + window.width) % step
    tall = max(STRIP_CELLS // (window.width * step), 1) * step
    band, strips = rasters.only_band(source, dataset), []
    for top in range(first, end, tall):
        start, stop = max(top, window.row_off), min(top + tall, end)
        strip = Window(window.col_off, start, window.width, stop - start)
        heights = _in_metres(source, rasters.read_band(source, dataset, band, strip), unit_m)
        margins = (start - top, (top - stop) % step), (left, right)
        heights = np.pad(heights, margins, constant_values=np.nan)
        blocks = heights.reshape(len(heights) // step, step, -1, step)
        merge: Any = np.nanmax if highest else np.nanmean
        strips.append(merge(blocks, axis=(1, 3)) if step > 1 else heights)
    x, y = apply(dataset.transform, window.col_off - left, first)
    grid = Affine(a * step, b * step, x, d * step, e * step, y)
    return rasters.north_up(np.concatenate(strips), grid)


def _in_metres(source: Source, heights: Any, unit_m: float) -> Any:
    heights[np.isin(heights, VOID_MARKERS) | (np.abs(heights) > 1e8)] = np.nan
    heights *= unit_m
    if (heights > HIGHEST_M).sum() > 0.2 * np.isfinite(heights).sum():
        raise InputError(
            f"{source} has heights up to {np.nanmax(heights):,.0f} m, above any mountain. Give "
            f"their units, as in {source.spelled(units='ft')} (or cm), or the ::nodata value."
        )
    heights[(heights < LOWEST_M) | (heights > HIGHEST_M)] = np.nan
    return heights


def _units(source: Source, dataset: Any, name: str, crs: CRS | None) -> str:
    """The unit of the heights. The file's vertical CRS counts even if `::crs` is given."""
    declared = rasters.band_units(dataset, rasters.only_band(source, dataset))
    own = rasters.declared_crs(Source(source.path), dataset)
    vertical = own if own and own.is_compound else crs
    return length_unit(source, declared if metres_in(declared) else "", [name], vertical)


def _merge(source: Source, parts: list[Raster]) -> Raster:
    first = parts[0]
    a, b, _, d, _, _ = first.transform[:6]
    if len(parts) == 1 and b == d == 0 and a > 0:
        return first
    transform, shape = _common_grid(parts)
    check_limit(source, shape[0] * shape[1], MAX_RASTER_CELLS, "cells to join", rasters.SMALLER)
    heights = np.full(shape, np.nan, np.float32)
    filled = []
    for part in parts:
        window, values = _onto(part, transform, shape, first.crs)
        gaps = np.isnan(heights[window]) & np.isfinite(values)
        heights[window][gaps] = values[gaps]
        filled.append(gaps.sum())
    # Survey-grade ground patched at its edges with a global DEM is still survey-grade.
    typical = int(np.searchsorted(np.cumsum(filled), 0.5 * sum(filled)))
    return Raster(heights, transform, first.crs, parts[typical].source_cell_m)


def _common_grid(parts: list[Raster]) -> tuple[Affine, tuple[int, int]]:
    """A north-up grid that continues the first part's cells over all the parts."""
    a, b, x, d, e, y = parts[0].transform[:6]
    wide, tall = math.hypot(a, d), math.hypot(b, e)
    boxes = []
    for part in parts:
        rows, columns = part.values.shape
        xs, ys = apply(part.transform, *np.meshgrid([0, columns], [0, rows]))
        box = xs.min(), ys.min(), xs.max(), ys.max()
        same = part.crs == parts[0].crs
        boxes.append(box if same else project_bounds(box, part.crs, parts[0].crs))
    (west, south, _, _), (_, _, east, north) = np.min(boxes, axis=0), np.max(boxes, axis=0)
    left, right = math.floor((west - x) / wide + 1e-3), math.ceil((east - x) / wide - 1e-3)
    top, bottom = math.floor((y - north) / tall + 1e-3), math.ceil((y - south) / tall - 1e-3)
    return Affine(wide, 0, x + left * wide, 0, -tall, y - top * tall), (bottom - top, right - left)


def _onto(
    part: Raster, transform: Affine, shape: tuple[int, int], crs: str | None
) -> tuple[tuple[slice, slice], Any]:
    """Where a part goes on the grid, and its values there: copied if aligned, else resampled."""
    rows, columns = part.values.shape
    corners = apply(part.transform, np.array([0, columns, 0]), np.array([0, 0, rows]))
    column, row = apply(~transform, *corners)
    left, top = round(column[0]), round(row[0])
    expected = [[left, left + columns, left], [top, top, top + rows]]
    if part.crs == crs and np.allclose([column, row], expected, atol=1e-3, rtol=0):
        return (slice(top, top + rows), slice(left, left + columns)), part.values
    origin = part.transform, part.crs
    values = resample(part.values, origin, (transform, crs), shape, Resampling.bilinear)
    return (slice(None), slice(None)), values
