"""A digest of a district's content, so that an edit in a GIS never meets stale water.

Saved games store it. It must not change with a library's version or its choice of types.
"""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.storage.cache import content_key


def with_fingerprint(district: District) -> District:
    terrain = district.terrain
    grids = terrain.raw_m, terrain.ground_m, terrain.bed_m
    masks = terrain.open_water, terrain.channels, terrain.buildings
    parts: list[object] = [terrain.crs, bool(terrain.fine)]
    parts += map(_plain, (list(terrain.transform), district.idf))
    parts += (_plain(grid, "<f4") for grid in grids)
    parts += (None if mask is None else mask.astype(bool) for mask in masks)
    extras = terrain.crest_east_m, terrain.crest_south_m, terrain.cover
    parts += (_plain(grid, "<f4") for grid in extras if grid is not None)
    optional = filter(
        len, (district.homes, district.defences, district.catchments, district.rivers)
    )
    for table in (district.hexes, district.links, district.streets, district.sites, *optional):
        parts += (_column(table[name]) for name in sorted(table) if name != "geometry")
        parts.append(_plain(shapely.get_coordinates(table.geometry.to_numpy())))
    return replace(district, fingerprint=content_key(*parts))


def column_digests(layer: GeoDataFrame) -> dict[str, str]:
    """A digest of each column as it was read from a file, by which to tell that it was edited."""
    digests = {name: content_key(_column(layer[name])) for name in layer if name != "geometry"}
    places = shapely.get_coordinates(layer.geometry.to_numpy())
    return digests | {"geometry": content_key(_plain(places))}


def raster_digest(values: FloatArray) -> str:
    return content_key(_plain(values, "<f4"))


def _column(values: pd.Series) -> FloatArray | bytes:
    if len(values) and pd.api.types.is_numeric_dtype(values):
        return _plain(values.to_numpy(float, na_value=np.nan))
    return json.dumps(values.to_numpy(object, na_value=None).tolist(), default=str).encode()


def _plain(numbers: object, dtype: str = "<f8") -> FloatArray:
    """Floats in one byte order, with one pattern of bits for NaN."""
    array = np.asarray(numbers, dtype)
    return np.where(np.isnan(array), np.nan, array).astype(dtype)
