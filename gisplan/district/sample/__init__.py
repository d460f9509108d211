"""The sample: a fictional river city, written as the ordinary files that a real one would have.

Start at `plan`, which reads `town.toml`. `streets`, `relief` and `census` each make files from it.
"""

from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

from gisplan.district.sample import census, relief
from gisplan.district.sample.plan import CRS, origin_m, read_plan
from gisplan.district.sample.streets import street_blocks, street_network, write_osm

NAME = "Valmere"
CELL_M = relief.CELL_M


def write_sources(folder: Path) -> None:
    """Write streets.osm.pbf, elevation.tif, population.csv, sites.csv and idf.csv."""
    street_rng, people_rng, relief_rng = np.random.default_rng(1).spawn(3)
    plan = read_plan()
    blocks = street_blocks(plan)
    streets = street_network(plan, blocks, street_rng)
    write_osm(folder / "streets.osm.pbf", plan, streets)
    tables = {
        "population": census.population_table(plan, blocks, streets, people_rng),
        "sites": census.sites_table(plan),
        "idf": census.idf_table(plan),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)

    heights, corner = relief.heights(plan, relief_rng)
    west, north = origin_m() + corner
    with rasterio.open(
        folder / "elevation.tif",
        "w",
        height=heights.shape[0],
        width=heights.shape[1],
        count=1,
        dtype="float32",
        crs=CRS,
        transform=Affine(relief.CELL_M, 0, west, 0, -relief.CELL_M, north),
    ) as raster:
        raster.write(heights, 1)
