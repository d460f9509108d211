"""Solve a saved job with whichever gisplan is on the path, and save the peaks and the CPU time.

`benchmarks.solver` runs this file in a process of its own, so it uses only what the release has.
"""

import sys
import time

import numpy as np

try:
    from gisplan.water.solver.basin import Basin
    from gisplan.water.solver.stepping import Solver
    from gisplan.water.storms.storm import Series
except ModuleNotFoundError:  # the release
    # isort: off
    from gisplan.water.basin import Basin
    from gisplan.water.solver import Solver
    from gisplan.water.storm import Series


def main(way: str) -> None:
    job = dict(np.load("job.npz"))
    basin = Basin(
        job["bed_m"], 30.0, job["land"], job["outlets"], 0.05,
        raised=job["raised"], level_m=Series(job["minutes"], job["level_m"]),
    )  # fmt: skip
    with Solver(basin) as solver:
        solver.advance(1)  # compiles or loads the kernels
    with Solver(basin, skip_still=False) if way == "no-skip" else Solver(basin) as solver:
        started = time.process_time()
        for rain_mm_h in job["rain_mm_h"]:
            solver.advance(600, rain_mm_h)
        seconds = time.process_time() - started
    came_m3 = solver.runoff_m3 + solver.inflow_m3
    error = (solver.stored_m3 + solver.outflow_m3 + solver.drained_m3) / came_m3 - 1
    np.savez(
        f"{way}.npz", peak_m=solver.peak_m, last_m=solver.depth_m, seconds=seconds,
        steps=solver.steps, error=error,
    )  # fmt: skip


if __name__ == "__main__":
    main(sys.argv[1])
