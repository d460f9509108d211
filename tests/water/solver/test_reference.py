from dataclasses import replace

import numpy as np
import pytest

from gisplan.water.solver import reference
from gisplan.water.solver.basin import open_basin
from gisplan.water.solver.stepping import Solver, smoothing_rate
from gisplan.water.solver.structures import Breach, Crests, Gate, Pump
from gisplan.water.storms.storm import Series

STEP_S = 0.25


def random_basin(seed, relief_m):
    """Rough ground with holes, a rising sea, a wall that is overtopped and breaks, and works."""
    rng = np.random.default_rng(seed)
    bed_m = (50 + relief_m * rng.random((21, 37))).astype(np.float32)
    bed_m[:, :2] = bed_m[9, 25] = np.nan
    plain = open_basin(bed_m, 8, rng.uniform(0.02, 0.1, bed_m.shape), closed=["south"])
    rows, columns = np.r_[0:21, [12] * 10], np.r_[[15] * 21, 20:30]
    crests = Crests(rows, columns, np.arange(31) > 20, 50 + rng.uniform(0, 1.2, 31), 0.8)
    return replace(
        plain,
        drains_mm_h=rng.uniform(0, 300, bed_m.shape),
        raised=np.isnan(bed_m) & (np.arange(37) < 2),
        level_m=Series(np.array([0.0, 1]), np.array([49.0, 51])),
        crests=crests,
        breaches=(Breach(np.array([4, 5, 24]), 12, 0.2, 0.4, 50.1),),
        pumps=(Pump(np.array([5]), np.array([31]), 0.5, stops_min=0.7),),
        gates=(Gate((16, 8), None, 2, 0.2),),
    )


@pytest.mark.parametrize(("seed", "relief_m"), [(1, 0.1), (2, 0.8), (3, 6)])
def test_the_fast_kernels_follow_the_reference(seed, relief_m):
    basin = random_basin(seed, relief_m)
    start_m = basin.land * np.random.default_rng(seed).uniform(-0.3, 0.8, (21, 37)).clip(0)
    with Solver(basin, depth_m=start_m, skip_still=False) as solver:
        for _ in range(20):
            solver.advance(2.5, 200)
            sea_m = np.fmax(np.interp(solver.seconds, [0, 60], [49, 51]) - basin.bed_m, 0)
            depth_m = solver.depth_m + sea_m * basin.raised
            water = reference.ReferenceRun(solver.seconds, depth_m, solver.flows_m2_s[::-1])
            smoothing = smoothing_rate(depth_m.max(), basin.cell_m) * STEP_S
            for _ in range(2):
                water = reference.step(basin, water, STEP_S, smoothing, 200 / 3.6e6)
            solver.advance(2 * STEP_S, 200)
            # The kernels' roots are good to 0.1 %, and float32 holds a height here to 4e-6 m.
            flows_m2_s = np.array(solver.flows_m2_s[::-1])
            np.testing.assert_allclose(flows_m2_s, water.flows, rtol=1e-3, atol=1e-4)
            np.testing.assert_allclose(solver.depth_m, water.depth_m * basin.land, atol=2e-5)
