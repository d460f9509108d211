"""Landlab's `OverlandFlow`, the peer that every speed is measured against."""

import os
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import rasterio
from scipy import ndimage

from gisplan.arrays import FloatArray

DATA = Path(os.environ.get("GISPLAN_DATA") or Path(__file__).resolve().parents[2] / "shared/data")
BENCHMARK_DEM = DATA / "porto-alegre" / "benchmark-dem.tif"
CELL_M = 30.0
MANNING_N = 0.05
TURN_S, RAIN_TURNS, TURNS = 600, 12, 24
LONGEST_STEP_S = 10.0


@dataclass(frozen=True, eq=False)
class Reference:
    """Landlab's answer. Row t of `depth_m` is the end of turn t."""

    depth_m: FloatArray
    peak_m: FloatArray
    seconds: float
    steps: int


def benchmark_heights() -> FloatArray:
    """Porto Alegre's raw 30 m terrain, with the lake as NaN."""
    with rasterio.open(BENCHMARK_DEM) as dem:
        return dem.read(1, masked=True).filled(np.nan)


def run_landlab(bed_m: FloatArray, rain_mm: float, threads: int | None = None) -> Reference:
    """Four hours, with the rain in the first two. NaN cells and the outer ring are outlets.

    Landlab's kernels use OpenMP, on every core unless `threads` is given.
    """
    from landlab import RasterModelGrid
    from landlab.components import OverlandFlow
    from threadpoolctl import threadpool_limits

    lake = np.isnan(bed_m)
    shore_m = ndimage.minimum_filter(np.where(lake, np.inf, bed_m), 3)
    heights_m = np.where(lake, np.where(np.isinf(shore_m), 0, shore_m), bed_m)
    grid = RasterModelGrid(bed_m.shape, xy_spacing=CELL_M)
    grid.add_field("topographic__elevation", heights_m.astype(float).ravel(), at="node")
    depth_m = grid.add_zeros("surface_water__depth", at="node")
    grid.status_at_node[lake.ravel()] = grid.BC_NODE_IS_FIXED_VALUE
    flow = OverlandFlow(grid, mannings_n=MANNING_N, steep_slopes=True, h_init=1e-6)
    peak_m, frames, steps = np.zeros_like(depth_m), [np.zeros_like(depth_m)], 0
    rain_m_s, started = rain_mm / 1000 / (RAIN_TURNS * TURN_S), time.perf_counter()
    with threadpool_limits(threads):
        for turn in range(TURNS):
            flow.rainfall_intensity = rain_m_s * (turn < RAIN_TURNS)
            left_s = float(TURN_S)
            while left_s > 1e-9:
                step_s = min(flow.calc_time_step(), LONGEST_STEP_S, left_s)
                flow.run_one_step(step_s)
                np.maximum(peak_m, depth_m, out=peak_m)
                left_s, steps = left_s - step_s, steps + 1
            frames.append(depth_m.copy())
    seconds = time.perf_counter() - started
    frames_m = np.array(frames, np.float32).reshape(-1, *bed_m.shape)
    return Reference(frames_m, peak_m.reshape(bed_m.shape).astype(np.float32), seconds, steps)


@cache
def landlab_reference() -> Reference:
    """70 mm on the raw benchmark terrain with every core, run once per process."""
    return run_landlab(benchmark_heights(), 70)


def landlab_seconds() -> float:
    """How long Landlab takes for the water alone, on this machine and in this run."""
    return landlab_reference().seconds
