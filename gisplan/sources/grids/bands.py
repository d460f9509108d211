"""Frames from the bands of a raster that GDAL reads: GeoTIFF, GRIB, ASCII grids and the like."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import rasterio
from rasterio.windows import Window as RasterWindow

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.grids.frame import Frame, Wanted, Window
from gisplan.sources.grids.grid import AffineGrid
from gisplan.sources.grids.rasters import open_raster, raster_crs, read_band
from gisplan.sources.quantities import minutes_in
from gisplan.sources.source import Source
from gisplan.sources.tables.times import time_in_name

UNIT_TAGS = ("grib_unit", "units", "unit", "unittype")
CACHE_BYTES = 32_000_000
TIME_TAGS = ("time", "datetime", "timestamp", "valid_time", "end_time", "end")


def raster_frames(source: Source, wanted: Wanted, files: ExitStack | None) -> list[Frame]:
    """One frame per band. With `files` the raster stays open; without, each read opens it."""
    with ExitStack() as briefly:
        dataset = (files or briefly).enter_context(open_raster(source))
        _refuse_disguised(source, dataset)
        crs = None if wanted.unplaced else raster_crs(source, dataset)
        grid = AffineGrid(dataset.shape, dataset.transform, crs)
        frames = []
        for band in _bands(source, dataset, wanted):
            tags = {k.lower(): v for k, v in (dataset.tags() | dataset.tags(band)).items()}
            label = dataset.descriptions[band - 1] or ""
            units = dataset.units[band - 1] or next((tags[k] for k in UNIT_TAGS if k in tags), "")
            read = partial(_read, source, dataset if files else None, band)
            frame = Frame(source, grid, read, units, "\n".join([label, *tags.values()]))
            grib = "grib_valid_time" in tags
            frames.append(_grib_times(frame, tags) if grib else _band_times(frame, label, tags))
        return frames


def _refuse_disguised(source: Source, dataset: Any) -> None:
    """Rasters whose numbers are not what they seem. Giving `::units` vouches for them."""
    if source.get("units"):
        return
    if [use.name for use in dataset.colorinterp[:3]] == ["red", "green", "blue"]:
        raise InputError(
            f"{source} is a colour picture. Give the data behind it or, if its bands really are "
            f"time steps, give their units, as in {source.spelled(units='mm')}."
        )
    if "3IMERG" in source.path.name and "int" in dataset.dtypes[0] and dataset.scales[0] == 1:
        raise InputError(
            f"{source} is an IMERG GeoTIFF, whose whole numbers are usually tenths. "
            f"Give its units, as in {source.spelled(units='0.1mm')} or with units=0.1mm/h."
        )


def _bands(source: Source, dataset: Any, wanted: Wanted) -> list[int]:
    """Every band, but for a GRIB file only those of one element."""
    if dataset.driver != "GRIB":
        return list(dataset.indexes)
    # GDAL appends the hours of an accumulation to its element, as in APCP06.
    elements = {
        band: re.sub(r"\d+m?$", "", dataset.tags(band).get("GRIB_ELEMENT", ""))
        for band in dataset.indexes
    }
    chosen = wanted.choose(source, {element: [element] for element in elements.values()})
    return [band for band, element in elements.items() if element == chosen]


def _grib_times(frame: Frame, tags: Mapping[str, str]) -> Frame:
    end_min, reference_min, forecast_min = (
        float(tags.get(f"grib_{key}", "0").split()[0]) / 60
        for key in ("valid_time", "ref_time", "forecast_seconds")
    )
    start_min = reference_min + forecast_min
    if hours := re.search(r"_(\d\d)H", tags.get("grib_element", "")):
        start_min = end_min - int(hours[1]) * 60
    return replace(frame, end_min=end_min, start_min=start_min if start_min < end_min else None)


def _band_times(frame: Frame, label: str, tags: Mapping[str, str]) -> Frame:
    """gisplan's own depth rasters tag each band with its `minutes` since the opening."""
    if (elapsed_min := minutes_in(f"{tags.get('minutes')}min")) is not None:
        return replace(frame, end_min=elapsed_min, dated=False)
    for text in (label, *(tags[key] for key in TIME_TAGS if key in tags)):
        if (end_min := time_in_name(text)) is not None:
            return replace(frame, end_min=end_min)
    elapsed = re.search(r"(?<![\w.:/-])[\d.]+ ?(?:min|h)\w*", label)
    return replace(frame, end_min=minutes_in(elapsed[0]), dated=False) if elapsed else frame


def _read(source: Source, dataset: Any, band: int, window: Window) -> FloatArray:
    # Each block is read once, so GDAL's cache of them would only double the memory.
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), ExitStack() as briefly:
        dataset = dataset or briefly.enter_context(open_raster(source))
        part = RasterWindow.from_slices(*window, height=dataset.height, width=dataset.width)
        return read_band(source, dataset, band, part)
