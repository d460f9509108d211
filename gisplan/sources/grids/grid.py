"""Where a file's pixels lie. Pixel (r, c) spans rows r to r + 1 and columns c to c + 1."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from affine import Affine
from pyproj import CRS
from scipy.spatial import KDTree

from gisplan.arrays import FloatArray, IntArray
from gisplan.sources.geometry.crs import LON_LAT, Pair, project_points


@dataclass(frozen=True)
class AffineGrid:
    """Evenly spaced pixels. With no CRS, they share the coordinates of whatever they meet."""

    shape: tuple[int, int]
    transform: Affine
    crs: CRS | None

    @property
    def wraps(self) -> bool:
        """The columns go right round the globe."""
        width = abs(self.transform.a)
        return self._geographic and abs(width * self.shape[1] - 360) < width / 2

    def locate(self, x: FloatArray, y: FloatArray, crs: CRS | None) -> Pair:
        """The fractional rows and columns of points that lie close together."""
        x, y = project_points(x, y, crs, self.crs)
        with np.errstate(invalid="ignore"):
            if self._geographic:
                middle = (self.transform @ (self.shape[1] / 2, self.shape[0] / 2))[0]
                x = _near(x, _near(x.ravel()[:1], middle))
            columns, rows = ~self.transform @ (x, y)
        return rows, columns

    def centre(self, row: int, column: int) -> tuple[float, float]:
        """A pixel's longitude and latitude."""
        x, y = self.transform @ (column + 0.5, row + 0.5)
        lon, lat = project_points(np.array(x), np.array(y), self.crs, LON_LAT)
        return float(_near(lon, 0.0)), float(lat)

    def matches(self, other: "Grid") -> bool:
        """The same pixels, to within a twentieth of one."""
        if not isinstance(other, AffineGrid) or (self.shape, self.crs) != (other.shape, other.crs):
            return False
        corners = np.array([[0, self.shape[1]], [0, self.shape[0]]])
        return np.allclose(~self.transform @ (other.transform @ tuple(corners)), corners, atol=0.05)

    @property
    def _geographic(self) -> bool:
        return self.crs is not None and self.crs.is_geographic


@dataclass(frozen=True, eq=False)
class CurvilinearGrid:
    """Pixels known only by the longitude and latitude of their centres."""

    lon: FloatArray
    lat: FloatArray
    wraps = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.lon.shape[0], self.lon.shape[1]

    def locate(self, x: FloatArray, y: FloatArray, crs: CRS | None) -> Pair:
        """The nearest centre, then a linear step along the grid's two directions there."""
        lon, lat = project_points(x, y, crs, LON_LAT)
        tree, known = self._centres
        row, column = np.unravel_index(known[tree.query(_on_sphere(lon, lat))[1]], self.shape)
        east, north = _near(lon - self.lon[row, column], 0.0), lat - self.lat[row, column]
        (east_r, east_c), (north_r, north_c) = self._slopes[:, :, row, column]
        with np.errstate(divide="ignore", invalid="ignore"):
            determinant = east_r * north_c - east_c * north_r
            down = (east * north_c - east_c * north) / determinant
            across = (east_r * north - east * north_r) / determinant
        return row + 0.5 + down, column + 0.5 + across

    def centre(self, row: int, column: int) -> tuple[float, float]:
        """A pixel's longitude and latitude."""
        return float(_near(self.lon[row, column], 0.0)), float(self.lat[row, column])

    def matches(self, other: "Grid") -> bool:
        """The same pixels."""
        return (
            isinstance(other, CurvilinearGrid)
            and self.shape == other.shape
            and np.allclose([self.lon, self.lat], [other.lon, other.lat], equal_nan=True)
        )

    @cached_property
    def _centres(self) -> tuple[KDTree, IntArray]:
        known = np.flatnonzero(np.isfinite(self.lon + self.lat))
        points = _on_sphere(self.lon.ravel()[known], self.lat.ravel()[known])
        return KDTree(points, balanced_tree=False, compact_nodes=False), known

    @cached_property
    def _slopes(self) -> FloatArray:
        lon = _near(self.lon, float(self.lon.flat[np.argmax(np.isfinite(self.lon))]))
        return np.array([np.gradient(lon), np.gradient(self.lat)])


Grid: TypeAlias = AffineGrid | CurvilinearGrid


def _near(lon: FloatArray, middle: float | FloatArray) -> FloatArray:
    """The same meridians, within half a turn of `middle`."""
    return np.asarray((lon - middle + 180) % 360 - 180 + middle)


def _on_sphere(lon: FloatArray, lat: FloatArray) -> FloatArray:
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)
