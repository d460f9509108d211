"""Depth rasters, as Cloud-Optimised GeoTIFFs that state their nodata, units and times."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.transform import array_bounds

from gisplan.arrays import FloatArray
from gisplan.export import palette
from gisplan.export.gis.layers import Raster, Timeline
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import message

NODATA = -9999.0
COG = {
    "driver": "COG",
    "dtype": "float32",
    "nodata": NODATA,
    "compress": "deflate",
    "level": 1,
    "blocksize": 256,
    "overview_resampling": "average",
    "bigtiff": "if_safer",
}
DEPTH_STEPS = ((0.05, "#dcecf7"), *zip((0.15, 0.3, 0.5, 0.7), palette.WATER[1:], strict=True))


def write_depth_rasters(
    folder: Path,
    depth_m: FloatArray,
    peak_depth_m: FloatArray,
    transform: Affine,
    crs: str,
    timeline: Timeline,
    words: Catalogue,
) -> list[Raster]:
    """Write `depth.tif` and `peak_depth.tif`, and return them as layers for a project.

    Row 0 of `depth_m`, the opening, is left out, so that band n is the end of turn n.
    """
    bounds = array_bounds(*peak_depth_m.shape, transform)
    title = message("gis.layer.peak_depth")
    peak = Raster("peak_depth.tif", title, crs, bounds, DEPTH_STEPS, visible=False)
    turns = range(1, len(depth_m))
    by_turn = [
        replace(
            peak,
            file="depth.tif",
            title=message("gis.layer.depth", turn=turn, clock=f"{timeline.end_of(turn):%H:%M}"),
            band=turn,
            turn=turn,
            group=message("gis.group.depth"),
            visible=True,
        )
        for turn in turns
    ]
    times = [
        {
            "time": timeline.end_of(n).isoformat(),
            "minutes": f"{timeline.minutes(n):.10g}",
            "turn": n,
        }
        for n in turns
    ]
    _write_bands(folder, by_turn, depth_m[1:], times, transform, words)
    _write_bands(folder, [peak], peak_depth_m[None], [{}], transform, words)
    return [peak, *by_turn]


def _write_bands(
    folder: Path,
    bands: Sequence[Raster],
    depth_m: FloatArray,
    tags: Sequence[Mapping[str, object]],
    transform: Affine,
    words: Catalogue,
) -> None:
    count, height, width = depth_m.shape
    # Made in memory, because GDAL may only log a failure to write a file that it is closing.
    with rasterio.MemoryFile() as memory:
        with memory.open(
            count=count,
            height=height,
            width=width,
            crs=bands[0].crs or None,
            transform=transform,
            **COG,
        ) as file:
            file.units = ["m"] * count
            for band, grid, band_tags in zip(bands, depth_m, tags, strict=True):
                file.write(np.where(np.isnan(grid), NODATA, grid).astype(np.float32), band.band)
                file.set_band_description(band.band, words(band.title))
                file.update_tags(band.band, units="m", **band_tags)
        (folder / bands[0].file).write_bytes(memory.getbuffer())
