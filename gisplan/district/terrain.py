"""The ground that water flows over."""

from dataclasses import dataclass

from affine import Affine

from gisplan.arrays import BoolArray, FloatArray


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

    @property
    def cell_m(self) -> float:
        return float(self.transform.a)
