"""Elevation from the Copernicus DEM, in tiles of one degree."""

import math
from itertools import product
from pathlib import Path

import numpy as np
from affine import Affine

from gisplan.sources.downloads.rasters import check_geotiff, write_geotiff
from gisplan.sources.downloads.transfer import Transfer, kept
from gisplan.sources.geometry.crs import DEGREES, Bounds, widen
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.ground.dem import read_dem

CELLS = 3600
# Cells are centred on whole degrees, so a tile's edges are half a cell off them.
HALF_CELL_M = 50


def read_glo30(transfer: Transfer, bounds: Bounds, cell_m: float | None) -> Raster:
    """Heights over `bounds`, with zeros for open sea. Whole tiles are cached, for the catchment."""
    west, south, east, north = map(math.floor, widen(bounds, HALF_CELL_M))
    corners = list(product(range(west, min(east, 179) + 1), range(south, north + 1)))
    tiles = {corner: _land(transfer, *corner) for corner in corners}
    land = [path for path in tiles.values() if path]
    if not land:
        raise transfer.no_tile(bounds)
    sea = [_sea(*corner) for corner, path in tiles.items() if not path]
    return read_dem([*land, *sea], bounds, cell_m)


def tile_name(lon: int, lat: int, arc_tenths: int = 10) -> str:
    """The name of the tile with that south-west corner.

    >>> tile_name(43, -12)
    'Copernicus_DSM_COG_10_S12_00_E043_00_DEM'
    """
    north, east = "S" if lat < 0 else "N", "W" if lon < 0 else "E"
    return f"Copernicus_DSM_COG_{arc_tenths}_{north}{abs(lat):02}_00_{east}{abs(lon):03}_00_DEM"


def _land(transfer: Transfer, lon: int, lat: int) -> Path | None:
    """A tile's file, or None for sea. Some countries are withheld at 30 m, so try 90 m too."""
    coarse_url = transfer.url.replace("copernicus-dem-30m", "copernicus-dem-90m")
    for url, name in ((transfer.url, tile_name(lon, lat)), (coarse_url, tile_name(lon, lat, 30))):
        if path := transfer.tile(f"{url}/{name}/{name}.tif", ".tif", check_geotiff):
            return path
    return None


def _sea(lon: int, lat: int) -> Path:
    grid = Affine(1 / CELLS, 0, lon - 0.5 / CELLS, 0, -1 / CELLS, lat + 1 + 0.5 / CELLS)
    zeros = np.zeros((CELLS, CELLS), np.int32)
    return kept(["sea", lon, lat], ".tif", lambda draft: write_geotiff(draft, zeros, grid, DEGREES))
