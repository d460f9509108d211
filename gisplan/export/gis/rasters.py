"""A flood's rasters, as Cloud-Optimised GeoTIFFs that state their nodata, units and times."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from affine import Affine
from rasterio.transform import array_bounds

from gisplan.arrays import FloatArray
from gisplan.district.terrain.model import Terrain
from gisplan.export import palette
from gisplan.export.gis.layers import RasterLayer, Timeline
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.water.rasters import Rasters

GROUND_FILE = "ground.tif"
NODATA = -9999.0
COG = {
    "driver": "COG",
    "compress": "deflate",
    "level": 1,
    "blocksize": 256,
    "bigtiff": "if_safer",
}
SPEED_STEPS = tuple(zip((0.1, 0.5, 1, 2, 4), palette.SPEED, strict=True))
# In QGIS a value on a bound takes the colour below it, so the bounds lie between the classes.
HAZARD_STEPS = tuple((n + 0.5, colour) for n, colour in enumerate(palette.HAZARD))
HAZARD_LABELS = "H1", "H2", "H3", "H4", "H5", "H6"
SHOWN_FROM_M = 0.05  # thinner water is a film on the ground, and has no class
CACHE_BYTES = 4_000_000  # GDAL's own default is a share of the machine's memory


def write_flood_rasters(
    folder: Path,
    rasters: Rasters,
    transform: Affine,
    crs: str,
    timeline: Timeline,
    rules: Rules,
    words: Catalogue,
) -> list[RasterLayer]:
    """Write `depth.tif` and the peaks, and return them as layers for a project.

    Band n of `depth.tif` is the end of turn n. The peaks are those of the whole flood.
    """
    peaks = write_peak_rasters(folder, rasters, transform, crs, rules, words)
    turns = range(1, timeline.turns + 1)
    by_turn = [
        replace(
            peaks[0],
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
    depths_m = (rasters.depth_m(timeline.minutes(turn)) for turn in turns)
    _write_bands(folder, by_turn, depths_m, times, transform, words, "m")
    return [*peaks, *by_turn]


def write_peak_rasters(
    folder: Path,
    rasters: Rasters,
    transform: Affine,
    crs: str,
    rules: Rules,
    words: Catalogue,
    with_speed: bool = True,
) -> list[RasterLayer]:
    """Write the greatest depth and, if speeds are known, the greatest speed and hazard."""
    bounds = array_bounds(*rasters.peak_depth_m.shape, transform)
    grids: list[tuple[str, Sequence[tuple[float, str]], FloatArray, str]] = [
        ("peak_depth", depth_steps(rules), rasters.peak_depth_m, "m")
    ]
    if rasters.peak_speed_m_s is not None and rasters.hazard is not None:
        classes = np.where(rasters.peak_depth_m >= SHOWN_FROM_M, rasters.hazard, np.nan)
        grids += [("peak_speed", SPEED_STEPS, rasters.peak_speed_m_s, "m/s")] * with_speed
        grids.append(("hazard", HAZARD_STEPS, classes, ""))
    layers = []
    for name, steps, grid, units in grids:
        title, labels = message(f"gis.layer.{name}"), () if units else HAZARD_LABELS
        layers.append(
            RasterLayer(f"{name}.tif", title, crs, bounds, steps, visible=False, labels=labels)
        )
        _write_bands(folder, layers[-1:], [grid], [{}], transform, words, units)
    return layers


def write_ground(folder: Path, terrain: Terrain) -> None:
    """The ground under the depths, so that a depth can be turned into a water level."""
    height, width = terrain.ground_m.shape
    place = {"crs": terrain.crs or None, "transform": terrain.transform}
    profile = COG | {"dtype": "float32", "nodata": NODATA}
    with rasterio.MemoryFile() as memory:
        with memory.open(count=1, height=height, width=width, **place, **profile) as file:
            file.units = ["m"]
            file.write(np.nan_to_num(terrain.ground_m, nan=NODATA).astype(np.float32), 1)
        (folder / GROUND_FILE).write_bytes(memory.getbuffer())


def depth_steps(rules: Rules) -> list[tuple[float, str]]:
    """The ruleset's water classes, over one for shallower water."""
    steps = list(zip(rules.water.limits_m, palette.WATER[1:], strict=True))
    return [(SHOWN_FROM_M, "#dcecf7")] * (steps[0][0] > SHOWN_FROM_M) + steps


def _write_bands(
    folder: Path,
    bands: Sequence[RasterLayer],
    grids: Iterable[FloatArray],
    tags: Sequence[Mapping[str, object]],
    transform: Affine,
    words: Catalogue,
    units: str,
) -> None:
    """One band at a time, by way of a plain GeoTIFF. Values with no units are classes."""
    path, (west, south, east, north) = folder / bands[0].file, bands[0].bounds
    dtype, nodata = ("float32", NODATA) if units else ("uint8", 0)
    profile = {
        "crs": bands[0].crs or None,
        "transform": transform,
        "dtype": dtype,
        "nodata": nodata,
        "compress": "deflate",
        "zlevel": 1,
    }
    size = round((east - west) / transform.a), round((south - north) / transform.e), len(bands)
    # Made in memory, because GDAL may only log a failure to write a file that it is closing.
    with (
        rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES),
        rasterio.MemoryFile() as plain,
        rasterio.MemoryFile() as memory,
    ):
        with plain.open("GTiff", *size, interleave="band", tiled=True, **profile) as file:
            file.units = [units] * len(bands)
            for band, grid, band_tags in zip(bands, grids, tags, strict=True):
                file.write(np.where(np.isnan(grid), nodata, grid).astype(dtype), band.band)
                file.set_band_description(band.band, words(band.title))
                file.update_tags(band.band, units=units, **band_tags)
        overviews = "average" if units else "nearest"
        rasterio.shutil.copy(plain.name, memory.name, overview_resampling=overviews, **COG)
        path.write_bytes(memory.getbuffer())
