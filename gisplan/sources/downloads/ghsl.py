"""The Global Human Settlement Layer: people, and the height of buildings, in cells of 100 m."""

import io
import itertools
import zipfile
from pathlib import Path

import numpy as np
from rasterio.merge import merge

from gisplan.sources.downloads.rasters import write_geotiff
from gisplan.sources.downloads.transfer import Transfer, kept
from gisplan.sources.files.source import Source
from gisplan.sources.geometry.crs import DEGREES, Bounds, project_bounds, widen
from gisplan.sources.grids import rasters

POPULATION = "GHS_POP_GLOBE_R2023A", "GHS_POP_E2025_GLOBE_R2023A_54009_100"
HEIGHTS = "GHS_BUILT_H_GLOBE_R2023A", "GHS_BUILT_H_ANBH_E2018_GLOBE_R2023A_54009_100"
MOLLWEIDE = "ESRI:54009"
WEST_M, NORTH_M, TILE_M = -18_041_000, 9_000_000, 1_000_000
MARGIN_M = 750


def download_population(transfer: Transfer, bounds: Bounds) -> Path:
    """The file of a raster of residents over `bounds`."""
    return _download(transfer, bounds, *POPULATION)


def read_heights(transfer: Transfer, bounds: Bounds) -> rasters.Raster | None:
    """The mean height of each cell's buildings in metres, and 0 where it has none."""
    heights = rasters.read_raster(_download(transfer, bounds, *HEIGHTS))
    return heights if (heights.values > 0).any() else None


def _download(transfer: Transfer, bounds: Bounds, family: str, product: str) -> Path:
    """A raster over `bounds`, copied cell for cell from the tiles that it touches."""
    wide, folder = widen(bounds, MARGIN_M), f"{transfer.url}/{family}/{product}/V1-0/tiles"

    def write(draft: Path) -> None:
        urls = [f"{folder}/{product}_V1_0_{tile}.zip" for tile in tile_names(wide)]
        # Tiles that are all sea do not exist.
        tiles = [path for url in urls if (path := transfer.tile(url, ".zip", _test_archive))]
        if not tiles:
            raise transfer.no_tile(wide)
        names = [rasters.raster_names(Source(path))[0] for path in tiles]
        box = np.round(project_bounds(wide, DEGREES, MOLLWEIDE), -2)  # on the edges of cells
        values, grid = merge(names, tuple(box), nodata=0, dtype="float32")
        write_geotiff(draft, np.fmax(values[0], 0), grid, MOLLWEIDE)

    return kept([transfer.url, product, bounds], ".tif", write)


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
