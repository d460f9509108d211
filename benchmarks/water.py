"""The solver's speed beside Landlab, with the agreement that the speed must not cost."""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio

from benchmarks import peer, release
from benchmarks.measure import build_porto_alegre, measure
from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.water.solver.basin import open_basin
from gisplan.water.solver.stepping import Solver
from gisplan.workflows.districts import open_district

REPEATS = 3
BLOCKING_M = 0.3


def main() -> None:
    print(f"With {release.instruction_set()}")
    landlab = peer.landlab_reference()
    alone_s = peer.run_landlab(peer.benchmark_heights(), 70, threads=1).seconds
    peers_s = {"on one thread": alone_s, "on every core": landlab.seconds}
    for how, seconds in peers_s.items():
        print(f"Landlab {how}: {seconds:.1f} s, {landlab.steps:,} steps")
    with TemporaryDirectory() as name:
        folder = Path(name)
        peaks_m = [_time_command(folder, threads, peers_s) for threads in (1, 2)]
        build_porto_alegre(folder)
        bed_m = conditioned_heights(open_district(folder / "layers" / "poa.gpkg"))
    peaks_m += [solve(peer.benchmark_heights(), 70, threads).peak_m for threads in (3, 8)]
    same = all(np.array_equal(peak_m, peaks_m[0]) for peak_m in peaks_m)
    print(f"Identical on 1, 2, 3 and 8 threads: {same}")
    print(f"CSI at 30 cm, raw: {critical_success(peaks_m[0], landlab.peak_m):.4f}")
    ours, theirs = solve(bed_m, 70), peer.run_landlab(bed_m, 70)
    print(
        f"CSI at 30 cm, conditioned: {critical_success(ours.peak_m, theirs.peak_m):.4f}, "
        f"in {ours.seconds:.2f} s against Landlab's {theirs.seconds:.1f} s"
    )
    _scaling()


def solve(bed_m: FloatArray, rain_mm: float, threads: int = 1) -> peer.Reference:
    """Our answer to `peer.run_landlab`'s problem."""
    with Solver(open_basin(bed_m, peer.CELL_M, peer.MANNING_N), threads) as solver:
        frames_m, seconds = [solver.depth_m], 0.0
        for turn in range(peer.TURNS):
            rain_mm_h = rain_mm * 3600 / (peer.RAIN_TURNS * peer.TURN_S) * (turn < peer.RAIN_TURNS)
            started = time.perf_counter()
            solver.advance(peer.TURN_S, rain_mm_h)
            seconds += time.perf_counter() - started
            frames_m.append(solver.depth_m)
    return peer.Reference(np.array(frames_m), solver.peak_m, seconds, solver.steps)


def conditioned_heights(district: District) -> FloatArray:
    """The bed that a district's water flows over, with its open water as NaN."""
    return np.where(district.terrain.open_water, np.float32(np.nan), district.terrain.bed_m)


def critical_success(
    ours_m: FloatArray, theirs_m: FloatArray, depth_m: float = BLOCKING_M
) -> float:
    """Of the places that either model puts at that depth or more, the share that both do."""
    ours, theirs = ours_m >= depth_m, theirs_m >= depth_m
    return float(np.sum(ours & theirs) / np.sum(ours | theirs))


def _time_command(folder: Path, threads: int, peers_s: dict[str, float]) -> FloatArray:
    """Print the best of a few runs of `gisplan water`, and return its peak depths."""
    storm = "--storm=70mm/2h", "--hours=4", f"--threads={threads}", "--out=water"
    runs = [measure(folder, "water", peer.BENCHMARK_DEM, *storm) for _ in range(REPEATS)]
    seconds = min(run.summary["seconds"]["water"] for run in runs)
    updates = runs[0].summary["cells"] * solve(peer.benchmark_heights(), 70).steps
    print(f"{threads} thread(s): {seconds:.3f} s, {updates / seconds:,.0f} cell updates a second")
    for how, peer_s in peers_s.items():
        print(f"  {peer_s / seconds:.0f} times as fast as Landlab {how}")
    with rasterio.open(folder / "water" / "peak_depth.tif") as peak:
        return peak.read(1, masked=True).filled(0)


def _scaling() -> None:
    """The same terrain mirrored into ten copies, five down and two across."""
    small_m = peer.benchmark_heights()
    rows, columns = small_m.shape
    costs = []
    for bed_m in (small_m, np.pad(small_m, ((0, 4 * rows), (0, columns)), "symmetric")):
        step_s = min((run := solve(bed_m, 70)).seconds / run.steps for _ in range(2))
        tracemalloc.start()
        solve(bed_m, 0)
        costs.append((step_s, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    times, memory = np.divide(costs[1], costs[0])
    print(
        f"Ten times the cells: {times:.1f} times the time per step, {memory:.2f} times the memory"
    )


if __name__ == "__main__":
    main()
