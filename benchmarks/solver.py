"""The solver's CPU time on one thread, side by side with the release, on Porto Alegre's terrain."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks import peer, release
from benchmarks.water import critical_success
from benchmarks.water_cases import ALL_EDGES, lake_level_2024
from gisplan.water.solver.basin import bodies_at, open_basin, outer_ring

STORM_MM_H = np.repeat([35.0, 0.0], 12)  # one for every 10 minutes
TURNS_A_DAY = 144
WAYS = "release", "skip", "no-skip"


def main() -> None:
    print(f"CPU seconds on one thread, with {release.instruction_set()}")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for title, (job, repeats) in jobs().items():
            np.savez(folder / "job.npz", **job)
            with ThreadPoolExecutor() as pool:  # all three at once, so that they meet the same load
                runs = [list(pool.map(solve, [folder] * 3, WAYS)) for _ in range(repeats)]
            old, new, whole = (
                min(way, key=lambda run: run["seconds"]) for way in zip(*runs, strict=True)
            )
            print(
                f"{title}: {new['seconds']:.2f} s in {new['steps']:,} steps; "
                f"the release {old['seconds']:.2f} s in {old['steps']:,}; "
                f"ratio {new['seconds'] / old['seconds']:.2f}\n"
                f"  not skipping: {whole['seconds']:.2f} s; CSI at 30 cm against it "
                f"{critical_success(new['peak_m'], whole['peak_m']):.4f} at the peak, "
                f"{critical_success(new['last_m'], whole['last_m']):.4f} at the end; "
                f"balance error {new['error']:.0e}",
                flush=True,
            )


def jobs() -> dict[str, tuple[dict[str, Any], int]]:
    """Each job's inputs, and how many runs to take the best of."""
    heights_m = peer.benchmark_heights()
    rained_on, by_lake = (open_basin(heights_m, 30, 0.05, closed) for closed in ((), ALL_EDGES))
    lake = bodies_at(np.isnan(heights_m), outer_ring(heights_m.shape))
    level_m = lake_level_2024(peer.DATA)
    storm = {
        "bed_m": rained_on.bed_m, "land": rained_on.land, "outlets": rained_on.outlets,
        "raised": np.zeros_like(lake), "minutes": [0.0], "level_m": [0.0],
        "rain_mm_h": STORM_MM_H,
    }  # fmt: skip
    five_days = storm | {
        "bed_m": by_lake.bed_m, "land": by_lake.land, "outlets": by_lake.outlets, "raised": lake,
        "minutes": level_m.minutes, "level_m": level_m.values,
        "rain_mm_h": np.zeros(5 * TURNS_A_DAY),
    }  # fmt: skip
    return {
        "70 mm in 2 h, for 4 h": (storm, 3),
        "Five days of the 2024 lake level": (five_days, 1),
    }


def solve(folder: Path, way: str) -> dict[str, Any]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("solver_job.py")), way]
    env = release.environment(folder, release=way == "release")
    subprocess.run(command, check=True, cwd=folder, env=env)
    with np.load(folder / f"{way}.npz") as result:
        return dict(result)


if __name__ == "__main__":
    main()
