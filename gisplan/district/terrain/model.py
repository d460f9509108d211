"""The ground that water flows over."""

from dataclasses import dataclass

import numpy as np
from affine import Affine
from geopandas import GeoDataFrame
from rasterio.transform import array_bounds
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray, values_at
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.sources.geometry.crs import DEGREES, Bounds, from_degrees

# The cells on either side of the east faces, and of the south faces.
NEIGHBOURS = (np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1, :], np.s_[1:, :])
# A catchment's columns for what its hollows keep, and the runoff in mm of which they keep it.
PONDED = {f"ponded_of_{mm}_mm": mm for mm in (10, 50, 250)}


@dataclass(frozen=True, eq=False)
class Terrain:
    """Square, north-up cells in a metric CRS. Heights are float32 metres, NaN where unknown."""

    raw_m: FloatArray  # the DEM on this grid, untouched
    ground_m: FloatArray  # street depth is read above this: smoothed, but not carved
    bed_m: FloatArray  # what the solver uses: breached, with channels cut and buildings raised
    open_water: BoolArray  # sea, lakes and large rivers: outlets unless a level raises them
    transform: Affine
    crs: str
    source_cell_m: float  # the DEM's own resolution
    fine: bool  # a survey-grade DEM; if not, results are for screening only
    channels: BoolArray | None = None  # cells on a mapped waterway or culvert
    buildings: BoolArray | None = None  # cells that are obstacles
    # The top of a bank between a cell and the next to the east, or to the south. NaN for no bank.
    crest_east_m: FloatArray | None = None
    crest_south_m: FloatArray | None = None
    cover: FloatArray | None = None  # each cell's code in COVERS, or NaN

    @property
    def cell_m(self) -> float:
        return float(self.transform.a)

    @property
    def grid(self) -> TerrainGrid:
        return TerrainGrid(self.crs, self.transform, self.raw_m.shape)

    @property
    def bounds(self) -> Bounds:
        """In its own CRS."""
        west, south, east, north = array_bounds(*self.raw_m.shape, self.transform)
        return west, south, east, north

    @property
    def footprint(self) -> BoolArray:
        """The cells that the DEM reaches, holes and all. It may stop short of the grid's edge."""
        return np.asarray(ndimage.binary_fill_holes(~np.isnan(self.bed_m) | self.open_water))

    def to_grid(self, lon: FloatArray, lat: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Fractional rows and columns of places. The floor of each is the cell that holds it."""
        x, y = from_degrees(self.crs).transform(lon, lat)
        rows = (self.transform.f - np.asarray(y)) / self.cell_m
        return rows, (np.asarray(x) - self.transform.c) / self.cell_m

    def on_open_water(self, lon: FloatArray, lat: FloatArray) -> BoolArray:
        return np.asarray(values_at(self.open_water, *self.to_grid(lon, lat), False))


def no_catchments() -> GeoDataFrame:
    names = "area_km2", "lag_min", "slope_lag_min", "stream_share", *PONDED, "lon", "lat", "width_m"
    columns = dict.fromkeys(names, np.empty(0))
    return GeoDataFrame(columns, geometry=[], crs=DEGREES)
