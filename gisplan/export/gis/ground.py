"""The ground under a result's depths, so that a depth can be turned into a water level."""

from pathlib import Path

import numpy as np
import rasterio

from gisplan.district.terrain.model import Terrain
from gisplan.export.gis.rasters import COG, NODATA

GROUND_FILE = "ground.tif"


def write_ground(folder: Path, terrain: Terrain) -> None:
    height, width = terrain.ground_m.shape
    place = {"crs": terrain.crs or None, "transform": terrain.transform}
    profile = COG | {"dtype": "float32", "nodata": NODATA}
    with rasterio.MemoryFile() as memory:
        with memory.open(count=1, height=height, width=width, **place, **profile) as file:
            file.units = ["m"]
            file.write(np.nan_to_num(terrain.ground_m, nan=NODATA).astype(np.float32), 1)
        (folder / GROUND_FILE).write_bytes(memory.getbuffer())
