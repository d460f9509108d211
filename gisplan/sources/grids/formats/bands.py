"""Frames from the bands of a raster that GDAL reads: GeoTIFF, GRIB, ASCII grids and the like."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import rasterio
from rasterio.windows import Window as RasterWindow

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.grids.formats import radolan
from gisplan.sources.grids.formats.grib import grib_frames
from gisplan.sources.grids.frame import Frame, Window
from gisplan.sources.grids.grid import AffineGrid
from gisplan.sources.grids.names import Wanted, timed_by
from gisplan.sources.grids.rasters import (
    band_tags,
    band_units,
    open_raster,
    packing,
    raster_crs,
    read_band,
)
from gisplan.sources.tables.stamps import DAY_MIN, clock_min
from gisplan.sources.typed.quantities import minutes_in

CACHE_BYTES = 32_000_000
NAME_TAGS = (
    "standard_name",
    "long_name",
    "name",
    "quantity",
    "description",
    "tifftag_imagedescription",
)
ODIM_UNITS = {"RATE": "mm/h", "ACRR": "mm"}
TIME_TAGS = ("time", "datetime", "timestamp", "valid_time", "end_time", "end")


def raster_frames(source: Source, wanted: Wanted, files: ExitStack | None) -> list[Frame]:
    """One frame per band. With `files` the raster stays open; without, each read opens it."""
    with ExitStack() as briefly:
        dataset = (files or briefly).enter_context(open_raster(source))
        colours = [use.name for use in dataset.colorinterp[:3]] == ["red", "green", "blue"]
        if colours and not source.get("units"):
            raise InputError(f"{source} is a colour picture. Give the data that it was drawn from.")
        crs = wanted.crs(source, radolan.SPHERE) if radolan.on_its_grid(dataset) else None
        crs = crs or (None if wanted.unplaced else raster_crs(source, dataset))
        grid = AffineGrid(dataset.shape, dataset.transform, crs)
        frames, tags = [], [band_tags(dataset, band) for band in dataset.indexes]
        for band, own in enumerate(tags, 1):
            label = dataset.descriptions[band - 1] or ""
            integers = "int" in dataset.dtypes[band - 1] and packing(dataset, band) == (1, 0)
            read = partial(_read, source, dataset if files else None, band)
            names = tuple(filter(None, [label, *map(own.get, NAME_TAGS)]))
            units = band_units(dataset, band) or _product_units(source, dataset, own, integers)
            frame = Frame(source, grid, read, units, names, integers=integers)
            frame = _timed(frame, label, own)
            frames.append(_from_odim(frame, own) if "undetect" in own else frame)
        if all("grib_valid_time" in own for own in tags):
            return grib_frames(frames, tags, wanted)
        labels = [label or "" for label in dataset.descriptions]
    if "variable" in source.settings and any(labels):
        chosen = wanted.choose(source, {label: [label] for label in labels})
        return [frame for frame, label in zip(frames, labels, strict=True) if label == chosen]
    if source.get("band"):
        return frames
    if frames[0].product and len(frames) == 2 and frames[0].end_min == frames[1].end_min:
        return frames[:1]  # the other band is its quality
    return list(compress(frames, wanted.among(labels)))


def _product_units(source: Source, dataset: Any, tags: Mapping[str, str], integers: bool) -> str:
    """The units of well-known products whose files carry none."""
    name = source.path.name
    if "3IMERG" in name and integers and not source.get("units"):
        raise InputError(
            f"{source} is an IMERG GeoTIFF, whose whole numbers are tenths. Add ::units=0.1mm "
            "after its name if it is a total, or ::units=0.1mm/h if it is a rate."
        )
    derived = dataset.descriptions[0] in ODIM_UNITS  # its tags may say what from
    if not derived and any(re.search("(?i)dbz|reflectivity", text) for text in tags.values()):
        return "dBZ"
    # RADOLAN's grids are in tenths; those of its climatology, RADKLIM, have decimals.
    if radolan.GRID_NAME.match(name) or (
        radolan.on_its_grid(dataset) and dataset.driver == "AAIGrid"
    ):
        return (
            "0.1mm" if integers and "2017.002" not in name else "mm" * (dataset.driver == "AAIGrid")
        )
    return "mm" if name.lower().startswith("chirps") else ""


def _from_odim(frame: Frame, tags: Mapping[str, str]) -> Frame:
    """The frame with the units and times in its ODIM tags, as in OPERA's GeoTIFFs."""
    name = frame.source.path.name
    if not (found := re.search("|".join(ODIM_UNITS), " ".join([*frame.names, name]))):
        return frame
    frame = replace(frame, units=frame.units or ODIM_UNITS[found[0]], product=found[0])
    frame = replace(frame if frame.end_min else timed_by(frame, name), utc=True)
    start, end = (clock_min(tags.get(f"{when}time", "")[-6:]) for when in ("start", "end"))
    if found[0] != "ACRR" or frame.end_min is None:
        return frame
    if start is None or end is None:  # OPERA's totals are of an hour, however often they come
        return replace(frame, start_min=frame.end_min - 60) if "OPERA" in name else frame
    return replace(frame, start_min=frame.end_min - ((end - start) % DAY_MIN or DAY_MIN))


def _timed(frame: Frame, label: str, tags: Mapping[str, str]) -> Frame:
    """The frame with the time in its label or tags. Our own depth rasters have a `minutes` tag."""
    if (elapsed_min := minutes_in(f"{tags.get('minutes')}min")) is not None:
        return replace(frame, end_min=elapsed_min, dated=False)
    for text in (label, *(tags[key] for key in TIME_TAGS if key in tags)):
        if (dated := timed_by(frame, text)) is not frame:
            return dated
    elapsed = re.search(r"(?<![\w.:/-])[\d.]+ ?(?:min|h)\w*", label)
    return replace(frame, end_min=minutes_in(elapsed[0]), dated=False) if elapsed else frame


def _read(source: Source, dataset: Any, band: int, window: Window) -> FloatArray:
    # Each block is read once, so GDAL's cache of them would only double the memory.
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), ExitStack() as briefly:
        dataset = dataset or briefly.enter_context(open_raster(source))
        part = RasterWindow.from_slices(*window, height=dataset.height, width=dataset.width)
        return read_band(source, dataset, band, part)
