"""The Global Human Settlement Layer: people, and the height of buildings, in cells of 100 m."""

import io
import itertools
import math
import zipfile
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

from gisplan.sources.downloads.transfer import Transfer, cached, stored
from gisplan.sources.files.source import Source
from gisplan.sources.geometry.crs import DEGREES, Bounds, project_bounds, widen
from gisplan.sources.grids import rasters
from gisplan.storage import cache

POPULATION = "GHS_POP_GLOBE_R2023A", "GHS_POP_E2025_GLOBE_R2023A_54009_100"
HEIGHTS = "GHS_BUILT_H_GLOBE_R2023A", "GHS_BUILT_H_ANBH_E2018_GLOBE_R2023A_54009_100"
MOLLWEIDE = "ESRI:54009"
WEST_M, NORTH_M, TILE_M, CELL_M = -18_041_000, 9_000_000, 1_000_000, 100
MARGIN_M = 500


def download_population(transfer: Transfer, bounds: Bounds) -> Path:
    """A raster of counts."""
    return _download(transfer, bounds, *POPULATION)


def read_heights(transfer: Transfer, bounds: Bounds) -> rasters.Raster | None:
    """The mean height of each cell's buildings in metres, and 0 where it has none."""
    heights = rasters.read_raster(_download(transfer, bounds, *HEIGHTS))
    return heights if (heights.values > 0).any() else None


def _download(transfer: Transfer, bounds: Bounds, family: str, product: str) -> Path:
    """A raster over `bounds`, copied cell for cell from the tiles that it touches."""
    name = f"download-{cache.content_key(transfer.url, product, bounds)}.tif"
    if path := cached(name):
        return path
    bounds = widen(bounds, MARGIN_M)
    folder = f"{transfer.url}/{family}/{product}/V1-0/tiles"
    urls = [f"{folder}/{product}_V1_0_{tile}.zip" for tile in tile_names(bounds)]
    # Tiles that are all sea do not exist.
    tiles = [path for url in urls if (path := transfer.file(url, ".zip", _test_archive))]
    if not tiles:
        raise transfer.no_tile(bounds)
    counts, grid = _mosaic(tiles, bounds)
    height, width = counts.shape
    profile = {"count": 1, "dtype": "float32", "compress": "deflate", "crs": MOLLWEIDE}
    with (
        cache.storing(name) as draft,
        rasterio.open(draft, "w", width=width, height=height, transform=grid, **profile) as raster,
    ):
        raster.write(counts, 1)
    return stored(name)


def tile_names(bounds: Bounds) -> list[str]:
    """The tiles that a box in degrees touches.

    >>> tile_names((106.7, -6.3, 106.9, -6.1))  # Jakarta
    ['R10_C29']
    """
    west, south, east, north = project_bounds(bounds, DEGREES, MOLLWEIDE)
    top, bottom = (int((NORTH_M - y) // TILE_M) + 1 for y in (north, south))
    left, right = (int((x - WEST_M) // TILE_M) + 1 for x in (west, east))
    return [
        f"R{r}_C{c}" for r, c in itertools.product(range(top, bottom + 1), range(left, right + 1))
    ]


def _test_archive(body: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        if archive.testzip() or not any(name.endswith(".tif") for name in archive.namelist()):
            raise zipfile.BadZipFile


def _mosaic(tiles: list[Path], bounds: Bounds) -> tuple[np.ndarray, Affine]:
    west, south, east, north = (s / CELL_M for s in project_bounds(bounds, DEGREES, MOLLWEIDE))
    # Two cells wider than the box, since each tile's window has one to spare.
    left, top = math.floor(west) - 2, math.ceil(north) + 2
    counts = np.zeros((top - math.floor(south) + 2, math.ceil(east) + 2 - left), np.float32)
    for path in tiles:
        part = rasters.read_raster(Source(path), bounds)
        row, column = (
            top - round(part.transform.f / CELL_M),
            round(part.transform.c / CELL_M) - left,
        )
        height, width = part.values.shape
        counts[row : row + height, column : column + width] = np.fmax(part.values, 0)
    return counts, Affine(CELL_M, 0, left * CELL_M, 0, -CELL_M, top * CELL_M)
