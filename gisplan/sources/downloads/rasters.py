"""Windows of remote rasters: from files that GDAL reads by range, and from map services."""

import json
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import shapely
from affine import Affine
from geopandas import GeoDataFrame, GeoSeries
from pyproj import CRS
from rasterio.transform import from_bounds
from rasterio.warp import Resampling

from gisplan.sources.downloads.transfer import (
    USER_AGENT,
    NotThereError,
    PassingError,
    Transfer,
    kept,
)
from gisplan.sources.geometry.crs import DEGREES, Bounds, project_bounds, sides_m, widen
from gisplan.sources.grids.rasters import (
    Raster,
    apply,
    cell_size_m,
    covering_window,
    resample,
    thinned,
)
from gisplan.sources.ground.cover import COVERS, ENOUGH_CELLS, LEGENDS

TILE_CELLS = 2000  # along each side; every service in the catalogue allows this many
NODATA_BEYOND = 9000  # services mark gaps with -9999 or 3.4e38, and do not always say so
RIVER_YEARS = (10, 20, 50, 75, 100, 200, 500)


@dataclass(frozen=True)
class Tiled:
    """A service that draws heights for any box. With no `crs`, it is asked in the UTM zone."""

    crs: str | None
    query: str

    def __call__(self, transfer: Transfer, bounds: Bounds, cell_m: int) -> Raster | None:
        crs = self.crs or GeoSeries([shapely.box(*bounds)], crs=DEGREES).estimate_utm_crs().srs
        box = np.array(project_bounds(bounds, DEGREES, crs)) / cell_m
        (left, bottom), (right, top) = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
        heights = np.full((top - bottom, right - left), np.nan, np.float32)
        grid = Affine(cell_m, 0, left * cell_m, 0, -cell_m, top * cell_m)
        for row, column in product(*(range(0, size, TILE_CELLS) for size in heights.shape)):
            tile = heights[row : row + TILE_CELLS, column : column + TILE_CELLS]
            (rows, columns), west, north = tile.shape, left + column, top - row
            sides = {"west": west, "east": west + columns, "south": north - rows, "north": north}
            query = self.query.format(
                **{side: cells * cell_m for side, cells in sides.items()},
                **{"rows": rows, "columns": columns, "per_metre": 1 / cell_m},
                epsg=CRS(crs).to_epsg(),
            )
            if path := transfer.tile(f"{transfer.url}?{query}", ".tif", check_geotiff):
                part, target = _load(path), (grid @ Affine.translation(column, row), crs)
                # Past their cover, some services fill a tile with zeros.
                part.values[part.values == 0] = np.nan
                origin = part.transform, crs
                tile[:] = resample(part.values, origin, target, tile.shape, Resampling.average)
        return None if np.isnan(heights).all() else Raster(heights, grid, crs, cell_m)


def check_geotiff(body: bytes) -> None:
    """Raise unless this is a whole GeoTIFF of one band."""
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.MemoryFile(body) as file,
        file.open(driver="GTiff") as tile,
    ):
        if len(tile.read()) != 1 or tile.transform.is_identity:
            raise ValueError("a picture")


def read_gedtm(transfer: Transfer, bounds: Bounds, _cell_m: int) -> Raster | None:
    """Heights over `bounds`. Whole numbers are decimetres, whatever scale the file declares."""
    heights = _load(_window(transfer, transfer.url, widen(bounds, 100)), whole_scale=0.1)
    return None if np.isnan(heights.values).all() else heights


def read_worldcover(transfer: Transfer, bounds: Bounds) -> Raster | None:
    """The codes of COVERS. Tiles are of 3 degrees, and those that are all sea do not exist."""
    cell_m = max(math.sqrt(math.prod(sides_m(bounds)) / ENOUGH_CELLS), 10)
    columns, rows = (math.ceil(side / cell_m) for side in sides_m(bounds))
    grid, codes = from_bounds(*bounds, columns, rows), np.full((rows, columns), np.nan, np.float32)
    west, south, east, north = (3 * math.floor(side / 3) for side in bounds)
    for lon, lat in product(range(west, east + 1, 3), range(south, north + 1, 3)):
        tile = f"{'NS'[lat < 0]}{abs(lat):02}{'EW'[lon < 0]}{abs(lon):03}"
        url = f"{transfer.url}/v200/2021/map/ESA_WorldCover_10m_2021_v200_{tile}_Map.tif"
        with suppress(NotThereError):
            part = _load(_window(transfer, url, bounds, cell_m))
            planes = (part.transform, part.crs), (grid, DEGREES)
            theirs = resample(part.values, *planes, codes.shape, Resampling.nearest)
            for code, cover in LEGENDS["worldcover"].items():
                codes[theirs == int(code)] = COVERS[cover]
    return None if np.isnan(codes).all() else Raster(codes, grid, DEGREES, cell_m)


def read_rivers(transfer: Transfer, bounds: Bounds) -> GeoDataFrame:
    """The cells that a large river ever floods, with a depth for each of RIVER_YEARS."""
    index = transfer.file(f"{transfer.url}/tile_extents.geojson", ".json", _river_tiles)
    parts: list[GeoDataFrame] = []
    for name, outline in _river_tiles(index.read_bytes()).items():
        if outline.intersects(shapely.box(*bounds)):
            parts += _river_cells(transfer, name, bounds)
    return pd.concat(parts, ignore_index=True) if parts else GeoDataFrame(geometry=[], crs=DEGREES)


def _river_tiles(body: bytes) -> dict[str, shapely.Geometry]:
    return {
        "ID{id}_{name}".format(**tile["properties"]): shapely.geometry.shape(tile["geometry"])
        for tile in json.loads(body)["features"]
    }


def _river_cells(transfer: Transfer, tile: str, bounds: Bounds) -> Iterator[GeoDataFrame]:
    """One tile's flooded cells. If the rarest flood leaves it dry, the others are not fetched."""
    depths_m = {}
    for years in reversed(RIVER_YEARS):
        url = f"{transfer.url}/RP{years}/{tile}_RP{years}_depth.tif"
        part = _load(_window(transfer, url, bounds))
        depths_m[years] = np.fmax(part.values, 0)
        if not depths_m[RIVER_YEARS[-1]].any():
            return
    rows, columns = np.nonzero(np.any([*depths_m.values()], axis=0))
    corners = *apply(part.transform, columns, rows + 1), *apply(part.transform, columns + 1, rows)
    table = {
        f"depth_{y}y_m": depths_m[y][rows, columns].astype(float).round(2) for y in RIVER_YEARS
    }
    yield GeoDataFrame(table, geometry=shapely.box(*corners), crs=DEGREES)


def write_geotiff(path: Path, values: Any, grid: Affine, crs: str) -> None:
    """One band, with nodata where it is masked."""
    nodata, (rows, columns) = -999_999, values.shape
    values = np.ma.asarray(values, np.float32 if values.dtype.kind == "f" else np.int32)
    shape = columns, rows, 1, crs, grid, values.dtype, nodata
    with rasterio.open(path, "w", "GTiff", *shape, compress="deflate") as file:
        file.write(values.filled(nodata), 1)


def _window(transfer: Transfer, url: str, bounds: Bounds, cell_m: float = 0) -> Path:
    """A cached copy of the part of a remote GeoTIFF over `bounds`."""
    read = partial(_read_remote, transfer, url, bounds, cell_m)
    key = url, tuple(map(float, bounds)), cell_m
    return kept(key, ".tif", lambda draft: write_geotiff(draft, *transfer.retry(read)))


def _read_remote(
    transfer: Transfer, url: str, bounds: Bounds, cell_m: float
) -> tuple[Any, Affine, str]:
    # GDAL's errors do not tell a missing file from a busy server or an error page.
    if transfer.part(url, 0, 2)[0] not in (b"II", b"MM"):
        raise PassingError("its reply was not what was asked for")
    settings = {
        "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
        "GDAL_HTTP_USERAGENT": USER_AGENT,
        "GDAL_HTTP_TIMEOUT": math.ceil(5 * transfer.service.silence_s),
        "CPL_VSIL_CURL_NON_CACHED": f"/vsicurl/{url}",  # or one bad reply would be kept
    }
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE"):
        settings["GDAL_CURL_CA_BUNDLE"] = bundle
    try:
        with rasterio.Env(**settings), rasterio.open(f"/vsicurl/{url}", driver="GTiff") as dataset:
            crs = CRS(dataset.crs.to_wkt()).to_2d()
            if window := covering_window(dataset, crs, bounds):
                return *thinned(dataset, 1, window, crs, cell_m), crs.to_wkt()
            return np.ma.MaskedArray([[0.0]], True), dataset.transform, crs.to_wkt()
    except (rasterio.errors.RasterioError, AttributeError) as error:
        raise PassingError("its reply was damaged, or cut off") from error


def _load(path: Path, whole_scale: float = 1) -> Raster:
    with rasterio.open(path) as dataset:
        values = dataset.read(1, masked=True).astype(np.float32).filled(np.nan)
        values *= whole_scale if "int" in dataset.dtypes[0] else 1
        values[np.abs(values) > NODATA_BEYOND] = np.nan
        crs = dataset.crs.to_wkt() if dataset.crs else None
        return Raster(values, dataset.transform, crs, cell_size_m(dataset.transform, crs))
