"""Open any raster that GDAL reads, and take from it only the window that is needed."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS, Proj
from rasterio.warp import Resampling, reproject
from rasterio.windows import Window

from gisplan.arrays import FloatArray, values_at
from gisplan.errors import InputError
from gisplan.language.message import Message
from gisplan.sources.files.archives import is_archive, members, need_members, of_layer, stem_of
from gisplan.sources.files.limits import MAX_RASTER_CELLS, check_limit
from gisplan.sources.files.source import RASTER_SETTINGS, Given, Source, opened, reading
from gisplan.sources.geometry.crs import (
    DEGREES,
    LON_LAT,
    METRES_PER_DEGREE,
    Bounds,
    ask,
    describe,
    project_bounds,
    project_points,
    source_crs,
    stated_crs,
)
from gisplan.sources.tables.numbers import is_nodata

SUFFIXES = {
    *(".tif", ".tiff", ".vrt", ".asc", ".hgt", ".img", ".bil", ".flt", ".dem", ".xyz", ".jp2"),
    *(".nc", ".grd", ".sdat", ".dt1", ".dt2"),
}
UNIT_TAGS = ("grib_unit", "units", "unit", "unittype", "z_units", "vertical_units")
ANY_METRIC_CRS = "EPSG:3857"
TRUE_SCALE = 0.05  # a map's metres within this share of the ground's are taken as they are
SMALLER = "Give a smaller area, or resample it to larger cells."


@dataclass(frozen=True, eq=False)
class Raster:
    """One band with its position.

    North-up float32 values, NaN where there are none. A local grid in metres has no CRS.
    """

    values: FloatArray
    transform: Affine
    crs: str | None
    source_cell_m: float  # before any averaging
    notes: tuple[Message, ...] = ()

    @property
    def cell_m(self) -> float:
        return cell_size_m(self.transform, self.crs)

    def at(self, lon_lat: FloatArray) -> FloatArray:
        """The value of the cell that holds each of (places, 2); NaN beyond the raster."""
        x, y = project_points(lon_lat[:, 0], lon_lat[:, 1], LON_LAT, CRS(self.crs))
        columns, rows = apply(~self.transform, x, y)
        return np.asarray(values_at(self.values, rows, columns, np.nan))


def cell_size_m(transform: Affine, crs: Any) -> float:
    """The height on the ground of the first cell. Web Mercator's metres shrink with latitude.

    >>> round(cell_size_m(Affine.scale(1 / 3600, -1 / 3600), "EPSG:4326"), 1)
    30.9
    >>> cell_size_m(Affine(10, 0, 0, 0, -10, 8_399_738), "EPSG:3857")
    5.0
    """
    size = math.hypot(transform.b, transform.e)
    if crs is None:
        return size
    system = CRS.from_user_input(crs)
    if system.is_geographic:
        return size * METRES_PER_DEGREE
    size *= system.axis_info[0].unit_conversion_factor
    if not system.is_projected:
        return size
    projection = Proj(system)
    scale = projection.get_factors(
        *projection(transform.c, transform.f, inverse=True)
    ).meridional_scale
    return float(f"{size / scale:.2g}") if TRUE_SCALE < abs(scale - 1) < math.inf else size


def is_raster(source: Source) -> bool:
    """Whether the file is named as a raster is or, as an archive, holds one."""
    suffix = source.path.suffix.lower()
    return bool(members(source, SUFFIXES)) if is_archive(source) else suffix in SUFFIXES


def raster_names(source: Source) -> list[str]:
    """GDAL's name for each raster in the file, narrowed in an archive by `::layer`."""
    names = need_members(source, SUFFIXES, "raster")
    return of_layer(source, names, strict=True) if is_archive(source) else names


@contextmanager
def open_raster(source: Source, name: str | None = None) -> Iterator[Any]:
    """The rasterio dataset. Whatever goes wrong while it is open becomes an InputError."""
    names = [name] if name else raster_names(source)
    if len(names) > 1:
        source.ask("layer", "Which raster?", dict.fromkeys(map(stem_of, names), ""))
        source.settle()
    with (
        reading(source, "a raster"),
        warnings.catch_warnings(action="ignore"),
        rasterio.Env(CPL_VSIL_GZIP_WRITE_PROPERTIES=False),
        rasterio.open(names[0]) as dataset,
    ):
        if dataset.count or not dataset.subdatasets:
            if dataset.driver in ("netCDF", "GPKG"):
                source.get("variable", "layer")  # these may name the only raster
            yield dataset
            return
        parts = {part.rsplit(":", 1)[1].strip('/"'): part for part in dataset.subdatasets}
        chosen = source.pick("variable layer", parts, dict.fromkeys(parts, ""))
        with rasterio.open(parts[chosen]) as part:
            yield part


def declared_crs(source: Source, dataset: Any) -> CRS | None:
    """The CRS that is given, in the file, or in a .prj beside its archive."""
    if dataset.transform.is_identity or dataset.transform.is_degenerate:
        raise InputError(f"{source} has no cell size or position. Export it as a GeoTIFF.")
    declared = dataset.crs.to_wkt() if dataset.crs else None
    with suppress(OSError):
        declared = declared or source.path.with_suffix(".prj").read_text("latin-1")
    return stated_crs(source, declared)


def raster_crs(source: Source, dataset: Any) -> CRS:
    """The raster's CRS. One that names none is in degrees only if its cells are small enough."""
    declared = declared_crs(source, dataset)
    telling = declared is not None or max(dataset.res) < 0.1
    return source_crs(source, declared, extent(dataset) if telling else None)


def extent(dataset: Any) -> Bounds:
    """The box round a raster in its own CRS, whichever way up it is stored."""
    columns, rows = np.meshgrid([0, dataset.width], [0, dataset.height])
    x, y = apply(dataset.transform, columns, rows)
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def apply(transform: Affine, x: Any, y: Any) -> tuple[Any, Any]:
    """`transform @ (x, y)` for arrays, which Affine's own types do not allow."""
    a, b, c, d, e, f = transform[:6]
    return a * x + b * y + c, d * x + e * y + f


def covering_window(dataset: Any, crs: CRS, bounds: Bounds | None) -> Window | None:
    """The cells that cover a box in degrees, with one to spare, or None if it misses them."""
    if bounds is None:
        return Window(0, 0, dataset.width, dataset.height)
    west, south, east, north = project_bounds(bounds, DEGREES, crs)
    if not np.isfinite([west, south, east, north]).all():
        return None
    if crs.is_geographic and east < 0 and extent(dataset)[2] > 181:
        west, east = west + 360, east + 360
    columns, rows = apply(~dataset.transform, *np.meshgrid([west, east], [south, north]))
    spans = []
    for cells, size in ((rows, dataset.height), (columns, dataset.width)):
        if cells.max() <= 0 or cells.min() >= size:
            return None
        spans.append((max(math.floor(cells.min()) - 1, 0), min(math.ceil(cells.max()) + 1, size)))
    return Window.from_slices(*spans)


def placed_window(source: Source, dataset: Any, bounds: Bounds) -> tuple[CRS, Window]:
    """The raster's CRS and its `covering_window`, which must exist."""
    crs = raster_crs(source, dataset)
    if window := covering_window(dataset, crs, bounds):
        return crs, window
    raise no_overlap(source, dataset, crs, bounds)


def thinned(dataset: Any, band: int, window: Window, crs: CRS, cell_m: float) -> tuple[Any, Affine]:
    """A window's stored values, masked, in cells no smaller than needed; and their grid."""
    grid = dataset.window_transform(window)
    step = max(int(cell_m / cell_size_m(grid, crs)), 1)
    rows, columns = math.ceil(window.height / step), math.ceil(window.width / step)
    values = dataset.read(band, window=window, out_shape=(rows, columns), masked=True)
    return values, grid @ Affine.scale(window.width / columns, window.height / rows)


def no_overlap(source: Source, dataset: Any, crs: CRS, bounds: Bounds) -> InputError:
    """The error for a raster that lies elsewhere."""
    covered = describe(project_bounds(extent(dataset), crs, DEGREES))
    west, south, east, north = bounds
    fix = f"Check that it is the right file, and really in {crs.name}. {ask(source)}"
    if max(abs(west), abs(east)) < 90 and covering_window(dataset, crs, (south, west, north, east)):
        fix = "The area has its longitudes and latitudes swapped: put longitude first."
    return InputError(
        f"{source} covers {covered} and does not overlap the district at {describe(bounds)}. {fix}"
    )


def only_band(source: Source, dataset: Any) -> int:
    """The band set by `::band`, else the only one."""
    bands = [n for n, use in enumerate(dataset.colorinterp, 1) if use.name != "alpha"]
    chosen = source.get("band")
    if chosen is None and len(bands) == 1:
        return bands[0]
    for band in bands:
        if chosen and chosen in (str(band), dataset.descriptions[band - 1]):
            return band
    raise InputError(
        f"{source} has {dataset.count} band(s), and one band of values is needed. If it is a "
        f"picture, find the data behind it; else choose, as in {source.spelled(band='1')}."
    )


def read_band(source: Source, dataset: Any, band: int, window: Window | None = None) -> FloatArray:
    """Values with scale and offset applied, and NaN for nodata."""
    window = window or Window(0, 0, dataset.width, dataset.height)
    check_limit(source, window.height * window.width, MAX_RASTER_CELLS, "cells to read", SMALLER)
    stored = dataset.read(band, window=window, masked=True, out_dtype=np.float32)
    missing = np.ma.getmaskarray(stored) | is_nodata(source, stored.data)
    values: FloatArray = stored.data
    scale, offset = packing(dataset, band)
    no_echo: Any = False
    if undetect := (tags := band_tags(dataset, band)).get("undetect"):  # a radar saw no rain
        missing |= values == float(tags.get("nodata", "nan"))
        no_echo = np.isclose(values, float(undetect), rtol=1e-6, equal_nan=True) & ~missing
    with np.errstate(over="ignore", invalid="ignore"):
        values *= scale
        values += offset
    values[no_echo] = 0
    values[missing | ~np.isfinite(values)] = np.nan
    return values


def packing(dataset: Any, band: int) -> tuple[float, float]:
    """A band's scale and offset. Whole numbers from NetCDF or ODIM may have them as tags."""
    own = dataset.scales[band - 1], dataset.offsets[band - 1]
    if own != (1, 0) or "int" not in dataset.dtypes[band - 1]:
        return own
    tags = band_tags(dataset, band)
    if "gain" in tags and "undetect" in tags:
        return float(tags["gain"]), float(tags.get("offset", 0))
    return float(tags.get("scale_factor", 1)), float(tags.get("add_offset", 0))


def band_tags(dataset: Any, band: int) -> dict[str, str]:
    """The metadata of a band and of its file, by keys in lower case."""
    return {key.lower(): text for key, text in (dataset.tags() | dataset.tags(band)).items()}


def band_units(dataset: Any, band: int) -> str:
    """The units in a band's metadata, or "" if it gives none."""
    tags = band_tags(dataset, band)
    units = dataset.units[band - 1] or next((tags[key] for key in UNIT_TAGS if key in tags), "")
    return "" if units.lower() in ("-", "none", "unknown", "unspecified") else units


def read_window(source: Source, dataset: Any, window: Window) -> tuple[Any, Affine]:
    """The only band's values in a window, turned north-up if stored otherwise, and their grid."""
    values = read_band(source, dataset, only_band(source, dataset), window)
    a, b, _, d, e, _ = dataset.transform[:6]
    x, y = apply(dataset.transform, window.col_off, window.row_off)
    return north_up(values, Affine(a, b, x, d, e, y))


def north_up(values: FloatArray, transform: Affine) -> tuple[FloatArray, Affine]:
    """The same grid with its northern row first."""
    a, b, x, d, e, y = transform[:6]
    if b == d == 0 and e > 0:
        return values[::-1].copy(), Affine(a, 0, x, 0, -e, y + e * len(values))
    return values, transform


def resample(
    values: FloatArray,
    origin: tuple[Affine, Any],
    target: tuple[Affine, Any],
    shape: tuple[int, ...],
    method: Resampling,
) -> FloatArray:
    """Values on another grid, NaN where there are none. A grid is its transform and its CRS.

    With no CRS on one side, both are taken to be in the same coordinates, whichever it is.
    """
    (origin_transform, origin_crs), (target_transform, target_crs) = origin, target
    if not (origin_crs and target_crs):
        origin_crs = target_crs = ANY_METRIC_CRS
    result = np.full(shape, np.nan, np.float32)
    reproject(
        values,
        result,
        src_transform=origin_transform,
        src_crs=origin_crs,
        src_nodata=np.nan,
        dst_transform=target_transform,
        dst_crs=target_crs,
        dst_nodata=np.nan,
        resampling=method,
    )
    return result


def read_raster(given: Given, bounds: Bounds | None = None) -> Raster:
    """One band on its own grid: the part over `bounds`, or all of it, even without a CRS."""
    with opened(given, *RASTER_SETTINGS) as source, open_raster(source) as dataset:
        crs, window = declared_crs(source, dataset), Window(0, 0, dataset.width, dataset.height)
        if bounds:
            crs, window = placed_window(source, dataset, bounds)
        values, transform = read_window(source, dataset, window)
    return Raster(values, transform, crs.to_wkt() if crs else None, cell_size_m(transform, crs))
