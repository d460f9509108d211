from dataclasses import replace

import numpy as np
import pytest

from benchmarks.water_cases import ALL_EDGES
from gisplan.water.solver.basin import InflowCells, open_basin
from gisplan.water.solver.stepping import Solver
from gisplan.water.storms.storm import Series

Y, X = np.indices((60, 150)) * 20.0
HILLS_M = (0.004 * X + 0.6 * np.sin(X / 90) * np.cos(Y / 70)).astype(np.float32)


def both_ways(basin, periods, depth_m=None):
    solvers = [Solver(basin, depth_m=depth_m, skip_still=skip) for skip in (True, False)]
    for solver in solvers:
        with solver:
            for seconds, rain_mm_h in periods:
                solver.advance(seconds, rain_mm_h)
    return solvers


def test_a_lake_that_rises_and_falls_costs_only_the_ground_it_wets():
    lake = X < 40
    basin = open_basin(np.where(lake, np.nan, HILLS_M), 20, 0.05, ALL_EDGES)
    level_m = Series(np.array([0.0, 240, 480]), np.array([-1.0, 1.5, 0]))
    skipping, whole = both_ways(replace(basin, raised=lake, level_m=level_m), [(8 * 3600, 0)])
    assert skipping.peak_m == pytest.approx(whole.peak_m, abs=0.01)
    assert skipping.depth_m == pytest.approx(whole.depth_m, abs=0.01)
    assert skipping.cell_steps < 0.25 * whole.cell_steps
    assert skipping.inflow_m3 - skipping.outflow_m3 == pytest.approx(skipping.stored_m3, rel=1e-5)


def test_ponds_go_on_draining_while_they_are_left_alone():
    basin = replace(open_basin(HILLS_M, 20, 0.05), drains_mm_h=10)
    skipping, whole = both_ways(basin, [(1800, 120), (10 * 3600, 0)])
    assert whole.depth_m.max() > 0.1
    assert skipping.depth_m == pytest.approx(whole.depth_m, abs=0.005)
    kept_m3 = skipping.stored_m3 + skipping.outflow_m3 + skipping.drained_m3
    assert kept_m3 == pytest.approx(skipping.runoff_m3, rel=1e-6)


def test_still_ponds_drain_without_a_single_step():
    basin = replace(open_basin(HILLS_M, 20, 0.05, ALL_EDGES), drains_mm_h=10)
    with Solver(basin, depth_m=(1 - HILLS_M).clip(0)) as solver:
        solver.advance(5 * 3600)
    assert solver.depth_m == pytest.approx((0.95 - HILLS_M).clip(0), abs=1e-4)
    assert solver.cell_steps == 0


@pytest.mark.parametrize("standing_m", [0, 1])
def test_a_sudden_late_inflow_wakes_dry_land_and_still_water(standing_m):
    flow_m3_s = Series(np.array([60.0, 61]), np.array([0.0, 150]))
    burst = InflowCells(np.array([30]), np.array([70]), flow_m3_s)
    basin = replace(open_basin(0 * HILLS_M, 20, 0.03, ALL_EDGES), sources=(burst,))
    skipping, whole = both_ways(basin, [(3600, 0), (900, 0)], np.full(X.shape, standing_m))
    assert skipping.peak_m == pytest.approx(whole.peak_m, abs=0.01)
    assert skipping.inflow_m3 == pytest.approx(150 * 870)


def test_a_level_that_creeps_up_is_followed():
    lake = X < 40
    basin = open_basin(np.where(lake, np.nan, 0 * HILLS_M)[:8], 20, 0.05, ALL_EDGES)
    level_m = Series(np.array([0.0, 2880]), np.array([0.5, 0.53]))
    basin = replace(basin, raised=lake[:8], level_m=level_m)
    with Solver(basin, depth_m=np.full((8, 150), 0.5)) as solver:
        solver.advance(2 * 86400)
    assert solver.depth_m[:, 2:] == pytest.approx(0.53, abs=0.003)


def test_calm_water_beside_a_deep_pit_floods_as_if_it_took_every_step():
    pit = np.hypot(X - 400, Y - 300) < 60
    basin = open_basin(HILLS_M - 6 * pit, 20, 0.05)
    skipping, whole = both_ways(basin, [(1800, 80)], 6.0 * pit)
    assert skipping._activity.plan.calm.mean() > 0.25
    assert skipping.peak_m == pytest.approx(whole.peak_m, abs=0.01)
    assert skipping.stored_m3 == pytest.approx(whole.stored_m3, rel=1e-3)
