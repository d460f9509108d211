"""Damage to buildings against Delft-FIAT's, and its share of the time of `assess`.

    python -m benchmarks.damage [DISTRICT]

`fiat` must be on the PATH: `pip install delft-fiat`, in an environment that has GDAL.
It runs with GDAL 3.11, and crashed with Debian 12's 3.6.
"""

import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import rasterio
import shapely
from geopandas import GeoDataFrame, read_file

from gisplan.arrays import FloatArray, values_at
from gisplan.export.planning.assessment.risk import RiskReport
from gisplan.impact.damage import Buildings
from gisplan.impact.town import Town
from gisplan.planning import risk
from gisplan.planning.storms import outcome
from gisplan.workflows.planning.assess import assess
from gisplan.workflows.planning.studies import open_study
from gisplan.workflows.scenario import Scenario, StormRequest
from gisplan.workflows.storms import obtain_flood

USES = "homes", "commerce", "industry"
PRICE = 1000  # FIAT rounds each object's damage to cents
STORMS = 10
SETTINGS = """
[model]
type = "geom"
threads = 1
srs.value = "{crs}"
[output]
path = "out"
geom.name1 = "damage.gpkg"
[hazard]
file = "depth.tif"
elevation_reference = "DEM"
[exposure.geom]
file1 = "floors.gpkg"
[vulnerability]
file = "curves.csv"
step_size = 0.01
"""


def floors(town: Town) -> Iterator[GeoDataFrame]:
    """FIAT's objects have one floor each, so every storey of every use is an object."""
    buildings, rules = town.buildings, town.rules.damage
    points = town.district.homes.geometry.to_crs(town.district.terrain.crs)
    for use, floor_m2 in zip(USES, buildings.floor_m2, strict=True):
        for storey in range(int(np.ceil(buildings.floors.max()))):
            area_m2 = floor_m2 / buildings.floors * (buildings.floors - storey).clip(0, 1)
            columns = {
                "home": np.arange(len(points)),
                "extract_method": "centroid",
                "ground_flht": rules.floor_height_m + storey * rules.storey_m,
                "ground_elevtn": 0.0,
                "fn_damage_structure": use,
                "max_damage_structure": area_m2 * PRICE,
            }
            yield GeoDataFrame(columns, geometry=points)[area_m2 > 0]


def fiat_damage_m2(town: Town, depth_m: FloatArray, folder: Path) -> FloatArray:
    """By home. FIAT reads the raster itself."""
    terrain, objects = town.district.terrain, pd.concat(floors(town), ignore_index=True)
    objects.assign(object_id=objects.index + 1).to_file(folder / "floors.gpkg")
    grid = {"crs": terrain.crs, "transform": terrain.transform, "nodata": -9999, "count": 1}
    size = dict(zip(("height", "width"), depth_m.shape, strict=True))
    with rasterio.open(folder / "depth.tif", "w", dtype="float32", **grid, **size) as raster:
        raster.write(np.nan_to_num(depth_m, nan=-9999), 1)
    depths_m = town.buildings.curves[0][0]
    curves = {use: shares for use, (_, shares) in zip(USES, town.buildings.curves, strict=True)}
    table = pd.DataFrame({"water depth": depths_m, **curves}, dtype=float).to_csv(index=False)
    (folder / "curves.csv").write_text(f"#UNIT=meter\n#METHOD,mean,mean,mean\n{table}")
    (folder / "fiat.toml").write_text(SETTINGS.format(crs=terrain.crs))
    subprocess.run(["fiat", "run", "fiat.toml"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    found = read_file(folder / "out" / "damage.gpkg")
    return np.bincount(found["home"], found["total_damage"].fillna(0), len(town.hex)) / PRICE


def against_fiat(district: str) -> None:
    study = open_study(district, Scenario())
    town, terrain = study.network().town, study.district.terrain
    storm = obtain_flood(study.district, StormRequest("100y"), study.rules)
    assert storm.rasters
    rows, columns = terrain.bed_m.shape
    cells = terrain.to_grid(*shapely.get_coordinates(town.district.homes.geometry.to_numpy()).T)
    ramp_m = np.linspace(0, 8, rows * columns, dtype=np.float32).reshape(rows, columns)
    for name, depth_m, at_homes_m in (
        ("the 100-year storm", storm.rasters.peak_depth_m, storm.readings.homes.peak_m),
        ("depths from 0 to 8 m", ramp_m, values_at(ramp_m, *cells, np.nan)),
    ):
        ours = town.buildings.damage_m2(at_homes_m)
        with TemporaryDirectory() as folder:
            theirs = fiat_damage_m2(town, depth_m, Path(folder))
        print(
            f"{name}: {ours.sum():,.0f} m2 at {(ours > 0).sum():,} homes, and FIAT "
            f"{theirs.sum():,.0f} ({ours.sum() / theirs.sum() - 1:+.2%}). Home by home, the "
            f"differences add up to {np.abs(ours - theirs).sum() / theirs.sum():.2%}",
            flush=True,
        )


def share_of_time(district: str) -> None:
    """The processor time of all that counts damage, lives and losses per year, or reports them."""
    spent_s, depth = 0.0, 0

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            nonlocal spent_s, depth
            started, depth = time.process_time(), depth + 1
            result = function(*args)
            depth -= 1
            spent_s += (time.process_time() - started) * (depth == 0)
            return result

        return call

    parts = [(outcome, "danger"), (risk.Risk, "add"), (risk.Years, "of"), (Buildings, "of")]
    parts += [(RiskReport, name) for name in ("summary", "findings", "notes", "layer", "answer")]
    with ExitStack() as stack, TemporaryDirectory() as folder:
        for owner, name in parts:
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        unseen, started = Scenario(seed=secrets.randbelow(2**30)), time.process_time()
        assess(district, unseen, storms=STORMS, price="900EUR", workers=1, out=Path(folder) / "out")
        total_s = time.process_time() - started
    print(f"assess, {STORMS} storms: {total_s:.1f} s, of which damage adds {spent_s:.2f} s", end="")
    print(f" ({spent_s / (total_s - spent_s):.1%})")


def main() -> None:
    district = sys.argv[1] if sys.argv[1:] else "sample"
    if shutil.which("fiat"):
        against_fiat(district)
    else:
        print("Delft-FIAT is not on the PATH, so damage is not compared with it.")
    share_of_time(district)


if __name__ == "__main__":
    main()
