"""The projection that pages draw in: Web Mercator pixels at one zoom, from a local origin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from affine import Affine
from numpy.typing import ArrayLike
from rasterio.transform import array_bounds
from rasterio.warp import calculate_default_transform, reproject

from gisplan.arrays import FloatArray, IntArray

ZOOM = 18  # a unit is 0.6 m at the equator
WORLD_UNITS = 256 * 2**ZOOM
WORLD_M = 40_075_016.686
SIMPLIFY_UNITS = 1.5
LARGEST_IMAGE = 2400


@dataclass(frozen=True)
class Projection:
    """Turns degrees into a page's pixels. x runs east and y south of the origin."""

    lon: float
    lat: float

    def project(self, lon_lat: FloatArray) -> FloatArray:
        """Rows of (lon, lat) as rows of (x, y), unbroken across the antimeridian.

        >>> Projection(179.5, 0).project(np.array([[-179.5, 0]])).round().tolist()
        [[186414.0, 0.0]]
        """
        east = (lon_lat[:, 0] - self.lon + 180) % 360 - 180
        south = _northing(self.lat) - _northing(lon_lat[:, 1])
        return np.column_stack([east / 360 * WORLD_UNITS, south * WORLD_UNITS])

    def points(self, lon: ArrayLike, lat: ArrayLike) -> dict[str, IntArray]:
        """Places for a page, as `x` and `y` arrays."""
        xy = np.rint(self.project(np.column_stack([lon, lat]))).astype(np.int32)
        return {"x": xy[:, 0], "y": xy[:, 1]}

    def shapes(self, geometries: ArrayLike) -> dict[str, IntArray]:
        """Lines or polygons in EPSG:4326, for `new Shapes(...)` in a page."""
        flat = shapely.transform(np.asarray(geometries, dtype=object), self.project)
        flat = shapely.simplify(flat, SIMPLIFY_UNITS, preserve_topology=False)
        outlines = np.where(shapely.get_dimensions(flat) == 2, shapely.boundary(flat), flat)
        parts, owner = shapely.get_parts(outlines, return_index=True)
        xy = np.rint(shapely.get_coordinates(parts)).astype(np.int32)
        return {
            "dx": np.diff(xy[:, 0], prepend=0),
            "dy": np.diff(xy[:, 1], prepend=0),
            "points": shapely.get_num_coordinates(parts),
            "parts": np.bincount(owner, minlength=len(flat)),
        }

    def image(self, classes: IntArray, transform: Affine, crs: str) -> dict[str, Any]:
        """A raster of small whole numbers, 0 for nothing, for `painter.image` in a page."""
        rows, columns = classes.shape
        mercator = f"+proj=merc +R=6378137 +lon_0={self.lon}"
        bounds = array_bounds(rows, columns, transform)
        grid, width, height = calculate_default_transform(crs, mercator, columns, rows, *bounds)
        shrink = max(1.0, max(width, height) / LARGEST_IMAGE)
        grid = Affine(grid.a * shrink, 0, grid.c, 0, grid.e * shrink, grid.f)
        cells = np.zeros((int(height / shrink), int(width / shrink)), np.uint8)
        source = {"src_transform": transform, "src_crs": crs}
        reproject(classes.astype(np.uint8), cells, dst_transform=grid, dst_crs=mercator, **source)
        per_m = WORLD_UNITS / WORLD_M
        top = float(_northing(self.lat)) * WORLD_UNITS - grid.f * per_m
        return {"cells": cells, "left": grid.c * per_m, "top": top, "cell": grid.a * per_m}


def _northing(lat: ArrayLike) -> FloatArray:
    """In widths of the world."""
    return np.asarray(np.arcsinh(np.tan(np.radians(lat))) / (2 * np.pi))
