"""Cases with a known answer, shared by the tests and by `benchmarks.validation`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import shapely
from rasterio.features import geometry_mask

from gisplan.arrays import FloatArray
from gisplan.water.solver.basin import Basin, InflowCells, open_basin, outer_ring
from gisplan.water.solver.stepping import Solver
from gisplan.water.storms.storm import Series
from gisplan.workflows.scenario import StormRequest
from gisplan.workflows.verify import FLOODED_FROM_M
from gisplan.workflows.water import run_water

ALL_EDGES = ("north", "east", "south", "west")
RAMP_MIN = 5


def steady(value: float) -> Series:
    return Series(np.zeros(1), np.array([value]))


def lake_at_rest() -> float:
    """The greatest change of depth in an hour, in a lake with a rough bed and islands."""
    bed_m = np.random.default_rng(1).uniform(100, 106, (60, 60)).astype(np.float32)
    still_m = np.maximum(105 - bed_m, 0)
    with Solver(open_basin(bed_m, 10, 0.03, ALL_EDGES), depth_m=still_m) as solver:
        solver.advance(3600)
    return float(np.abs(solver.depth_m - still_m).max())


def tilted_plane() -> tuple[float, float]:
    """Rain on a 500 m plane at 2 %, against the kinematic wave (Henderson and Wooding 1964).

    Returns the hydrograph's worst error as a share of the final flow, and the steady profile's
    worst as a share of the depth.
    """
    cell_m, slope, manning_n, rain_m_s, length_m = 5.0, 0.02, 0.03, 100 / 3.6e6, 500
    along_m = (np.arange(101) + 1) * cell_m
    bed_m = (20 - slope * along_m[None]).astype(np.float32)
    conveyance, minutes, flows_m2_s = slope**0.5 / manning_n, np.arange(40), []
    with Solver(open_basin(bed_m, cell_m, manning_n, ("north", "south", "west"))) as solver:
        for _ in minutes:
            before_m3 = solver.outflow_m3
            solver.advance(60, rain_m_s * 3.6e6)
            flows_m2_s.append((solver.outflow_m3 - before_m3) / 60 / cell_m)
    final_m2_s = rain_m_s * length_m
    rising_m2_s = conveyance * (rain_m_s * (minutes + 0.5) * 60) ** (5 / 3)
    exact_m = (rain_m_s * along_m[:-1] / conveyance) ** 0.6
    return (
        float(np.abs(flows_m2_s - np.minimum(rising_m2_s, final_m2_s)).max() / final_m2_s),
        float(np.abs(solver.depth_m[0, :-1] / exact_m - 1).max()),
    )


def macdonald(data: Path, rain: bool) -> FloatArray:
    """The error in steady depth along a MacDonald channel, held at its true level downstream."""
    exact = pd.read_csv(data / "macdonald" / f"mcdo_{'rain' if rain else 'norain'}.csv")
    bed_m = exact["topo"].to_numpy(np.float32)[None]
    end = np.arange(bed_m.size)[None] == bed_m.size - 1
    source = InflowCells(np.zeros(1, int), np.zeros(1, int), steady(5.0 * (1 if rain else 2)))
    level_m = steady(exact["wse"].iloc[-1])
    basin = Basin(bed_m, 5.0, ~end, end, 0.033, sources=(source,), raised=end, level_m=level_m)
    with Solver(basin) as solver:
        solver.advance(7200, 3600 * rain)
    return (solver.depth_m[0] - (exact["wse"] - exact["topo"]).to_numpy())[:-1]


def merewether(data: Path, folder: Path) -> pd.DataFrame:
    """The June 2007 flood in its usual set-up, run from files as a user would: peak levels."""
    case = data / "merewether"
    with rasterio.open(f"zip://{case / 'topography1.zip'}!topography1.asc") as source:
        bed_m, transform = source.read(1, masked=True).filled(np.nan), source.transform

    def inside(files: list[Path]) -> FloatArray:
        outlines = [shapely.Polygon(np.loadtxt(file, delimiter=",")) for file in files]
        return geometry_mask(outlines, bed_m.shape, transform, invert=True)

    left_out = {"house030", "house032", "house033"}
    bed_m += 3 * inside([f for f in (case / "houses").glob("*.csv") if f.stem not in left_out])
    manning_n = np.where(inside([case / "RoadPolygon.csv"]), 0.02, 0.04)
    height, width = bed_m.shape
    for name, values in ("dem.tif", bed_m), ("n.tif", manning_n):
        grid = width, height, 1, "EPSG:32756", transform, "float32", np.nan
        with rasterio.open(folder / name, "w", "GTiff", *grid) as raster:
            raster.write(values.astype(np.float32), 1)
    inflow = folder / "inflow.csv"
    # A flow that started at once would surge down the dry street, and set the peaks.
    flows = f"382265,6354280,10,0,0\n382265,6354280,10,{RAMP_MIN},19.7\n"
    inflow.write_text("x,y,radius_m,minutes,flow_m3_s\n" + flows, encoding="utf-8")
    result = run_water(
        folder / "dem.tif",
        StormRequest(inflow=inflow),
        hours=1000 / 3600,
        manning=str(folder / "n.tif"),
        closed="south,west",
        out=folder / "out",
    )
    points = pd.read_csv(case / "ObservationPoints.csv", skipinitialspace=True).set_index("ID")
    cells = rasterio.transform.rowcol(transform, points["x"], points["y"])
    levels_m = {
        "ground": bed_m[cells],
        "surveyed": points["stage (ARR Report Final)"],
        "tuflow": points["TUFLOW (ARR Report Final)"],
    }
    for name, file in ("peak", "peak_depth.tif"), ("final", "depth.tif"):
        with rasterio.open(result.folder / file) as depths:
            levels_m[name] = bed_m[cells] + depths.read(depths.count)[cells]
    return pd.DataFrame(levels_m).sort_index()


def buscot(data: Path) -> dict[str, float]:
    """The Thames in December 1992, steady, against the extent seen by satellite radar.

    The channel is cut into the DEM a whole cell wide, and the east edge is held at its true level.
    """
    grids = {}
    for name in ("dem", "channel-bed", "flooded"):
        with rasterio.open(data / "buscot" / f"{name}.tif") as raster:
            grids[name] = raster.read(1, masked=True).astype(np.float32).filled(np.nan)
            row, column = raster.index(422_972, 198_081)
    bed_m = np.fmin(grids["dem"], grids["channel-bed"])
    east = outer_ring(bed_m.shape, ("north", "south", "west"))
    river = InflowCells(np.array([row]), np.array([column]), steady(73))
    basin = Basin(bed_m, 50, ~east, east, 0.05, 0, (river,), east, steady(68.43))
    with Solver(basin) as solver:
        solver.advance(48 * 3600)
    ours = (bed_m + solver.depth_m - grids["dem"] > FLOODED_FROM_M)[~east]
    seen = grids["flooded"][~east] > 0
    return {
        "csi": float(np.sum(ours & seen) / np.sum(ours | seen)),
        "hit_rate": float(np.mean(ours[seen])),
        "false_alarm_ratio": float(np.mean(~seen[ours])),
    }


def plain_test_4() -> FloatArray:
    """Test 4 of the Environment Agency's 2D benchmark: our peak depths less the published ones.

    Those are from the second-order solver of LISFLOOD-FP (Shaw et al. 2021).
    """
    flow_m3_s = Series(np.array([5.0, 60, 240, 300]), np.array([0.0, 20, 20, 0]))
    breach = InflowCells(np.arange(198, 202), np.zeros(4, int), flow_m3_s)
    plain = open_basin(np.zeros((400, 200), np.float32), 5, 0.05, ALL_EDGES)
    with Solver(replace(plain, sources=(breach,))) as solver:
        solver.advance(5 * 3600)
    # Each point is a corner of four cells.
    corners = (200, 10), (200, 20), (200, 40), (200, 60), (200, 80), (140, 60)
    peaks_m = [solver.peak_m[r - 1 : r + 1, c - 1 : c + 1].mean() for r, c in corners]
    return np.subtract(peaks_m, [0.325, 0.275, 0.228, 0.200, 0.180, 0.176])


def lake_level_2024(data: Path) -> Series:
    """Porto Alegre's lake in the five days to 6 May 2024, less the hours when the gauge failed."""
    gauge = pd.read_csv(data / "porto-alegre" / "may-2024" / "gauge.csv", names=["time", "cm"])
    gauge.index = pd.to_datetime(gauge["time"], dayfirst=True)
    level_m = gauge["cm"].dropna().sort_index() / 100
    level_m = level_m.drop(level_m["2024-05-02 23:15":"2024-05-03 12:30"].index)
    level_m = level_m[level_m.index[-1] - pd.Timedelta(days=5) :]
    minutes = (level_m.index - level_m.index[0]).total_seconds() / 60
    return Series(minutes.to_numpy(), level_m.to_numpy())


def stress(basin: Basin, rain_mm: float, hours: float) -> dict[str, float]:
    """Steady rain, watched closely for its last half hour and then left to recede for an hour.

    `swing_m` is how far any cell both rose and fell in that half hour: steady rain cannot do that.
    """
    with Solver(basin) as solver:
        solver.advance(hours * 3600 - 1800, rain_mm / hours)
        last_m = solver.depth_m
        rose_m, fell_m, least_m = np.zeros_like(last_m), np.zeros_like(last_m), 0.0
        for _ in range(60):
            solver.advance(30, rain_mm / hours)
            now_m = solver.depth_m
            rose_m = np.maximum(rose_m, now_m - last_m)
            fell_m = np.maximum(fell_m, last_m - now_m)
            last_m, least_m = now_m, min(least_m, now_m.min())
        solver.advance(3600)
    kept_m3 = solver.outflow_m3 + solver.drained_m3 + solver.stored_m3
    return {
        "deepest_m": float(solver.peak_m.max()),
        "swing_m": float(np.minimum(rose_m, fell_m).max()),
        "least_m": float(min(least_m, solver.depth_m.min())),
        "mass_error": abs(kept_m3 / solver.runoff_m3 - 1),
    }
