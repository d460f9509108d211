"""A square of made-up ground, and rain files over it."""

import numpy as np
import rasterio
import shapely
from affine import Affine
from geopandas import GeoSeries
from pyproj import Transformer

from gisplan.language.catalogue import catalogue

CRS = "EPSG:32631"
WEST, NORTH = 500_000, 5_200_000
TO_DEGREES = Transformer.from_crs(CRS, 4326, always_xy=True)
# North-west, north-east, south-west, south-east; each 1 km across.
QUADRANTS = GeoSeries(
    [
        shapely.box(x, y - 1000, x + 1000, y)
        for y in (NORTH, NORTH - 1000)
        for x in (WEST, WEST + 1000)
    ],
    crs=CRS,
)
PATTERN = np.array([[1.0, 2.0], [3.0, 4.0]])


def write_raster(path, bands, cell=1000, corner=(WEST, NORTH), crs=CRS, labels=(), **profile):
    """A GeoTIFF of one band or several. `tags` and `units` describe them."""
    bands = np.asarray(bands, profile.pop("dtype", "float32"))
    bands = bands[None] if bands.ndim == 2 else bands
    tags, units, scale = (
        profile.pop("tags", {}),
        profile.pop("units", None),
        profile.pop("scale", 1),
    )
    count, height, width = bands.shape
    grid = {"transform": Affine(cell, 0, corner[0], 0, -cell, corner[1]), "crs": crs}
    profile = {"driver": "GTiff", **grid, **profile}
    path.parent.mkdir(exist_ok=True)
    shape = {"count": count, "height": height, "width": width}
    with rasterio.open(path, "w", dtype=bands.dtype, **shape, **profile) as file:
        file.write(bands)
        file.update_tags(**tags)
        file.scales = [scale] * count
        if units:
            file.units = [units] * count
        for band, label in enumerate(labels, 1):
            file.set_band_description(band, label)
    return path


def write_text(folder, text, name="table.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def said(notes):
    """The keys of some messages, each of which must have wording in both languages."""
    assert all(catalogue(lang)(note) for note in notes for lang in ("en", "fr"))
    return [note.key for note in notes]
