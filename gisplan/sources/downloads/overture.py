"""Buildings from Overture Maps: only those parts of its GeoParquet files that lie over a box.

Overture's own package cannot be pointed at a mirror, so this follows the same STAC index itself.
"""

import io
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from geopandas import GeoDataFrame, read_parquet
from pyarrow import parquet

from gisplan.sources.downloads.transfer import Transfer, kept
from gisplan.sources.geometry.crs import Bounds
from gisplan.sources.ground.buildings import as_buildings, floors_in
from gisplan.sources.osm.tags import BUILDING_USES, MOST_FLOORS

SIDES = ("xmin", "ymin", "xmax", "ymax")
COLUMNS = ["geometry", "bbox", "height", "num_floors", "class", "is_underground"]


class _RemoteFile(io.RawIOBase):
    """A file that is read by range."""

    def __init__(self, transfer: Transfer, url: str) -> None:
        self._transfer, self._url = transfer, url
        self._at, self._size = 0, self._part(0, 4)[1]

    def _part(self, start: int, size: int) -> tuple[bytes, int]:
        return self._transfer.retry(partial(self._transfer.part, self._url, start, size))

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        size = self._size - self._at if size < 0 else min(size, self._size - self._at)
        body = self._part(self._at, size)[0] if size else b""
        self._at += len(body)
        return body


def read_overture(transfer: Transfer, bounds: Bounds) -> GeoDataFrame | None:
    """The latest release's buildings over `bounds`, with the columns of `Osm.buildings`."""
    key = transfer.url, tuple(map(float, bounds))
    path = kept(key, ".parquet", lambda draft: _buildings(transfer, bounds).to_parquet(draft))
    return buildings if len(buildings := read_parquet(path)) else None


def _buildings(transfer: Transfer, bounds: Bounds) -> GeoDataFrame:
    try:
        parts = [part for url in _files(transfer, bounds) for part in _rows(transfer, url, bounds)]
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
        raise transfer.failure("its reply was damaged, or not what was asked for") from error
    rows = pd.concat(parts or [pd.DataFrame(columns=COLUMNS)], ignore_index=True)
    rows = rows[~rows["is_underground"].eq(True)]
    floors, height_m = (rows[n].to_numpy(float, na_value=np.nan) for n in ("num_floors", "height"))
    floors = np.where(floors > 0, floors, floors_in(height_m))
    floors[floors > MOST_FLOORS] = np.nan
    uses = [BUILDING_USES.get(kind, "") for kind in rows["class"]]
    return as_buildings(shapely.make_valid(shapely.from_wkb(rows["geometry"])), floors, uses)


def _files(transfer: Transfer, bounds: Bounds) -> list[str]:
    """The addresses of the building files. Old releases are deleted, so this is never cached."""
    release = json.loads(transfer.body(f"{transfer.url}/catalog.json", json.loads))["latest"]
    index = transfer.body(f"{transfer.url}/{release}/collections.parquet", _items)
    items = [item for item in _items(index) if _overlaps(item["bbox"], bounds)]
    return [url for item in items if "/type=building/" in (url := item["assets"]["aws"]["href"])]


def _items(body: bytes) -> Any:
    return parquet.read_table(pa.BufferReader(body), columns=["bbox", "assets"]).to_pylist()


def _rows(transfer: Transfer, url: str, bounds: Bounds) -> Iterator[pd.DataFrame]:
    file = parquet.ParquetFile(_RemoteFile(transfer, url), pre_buffer=False)
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        spans = {
            c.path_in_schema: c.statistics for c in map(group.column, range(group.num_columns))
        }
        if _overlaps({side: getattr(spans[f"bbox.{side}"], side[1:]) for side in SIDES}, bounds):
            rows = file.read_row_group(number, COLUMNS, use_threads=False).flatten().to_pandas()
            yield rows[_overlaps({side: rows[f"bbox.{side}"] for side in SIDES}, bounds)]


def _overlaps(box: dict[str, Any], bounds: Bounds) -> Any:
    west, south, east, north = bounds
    return (
        (box["xmin"] < east) & (box["xmax"] > west) & (box["ymin"] < north) & (box["ymax"] > south)
    )
