"""With no rain and no inflow, water comes to the level that is held, and stays there."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from gisplan.water.depths.readings import Probes
from gisplan.water.following.course import Problem, follow
from gisplan.water.recession.stepping import Recession
from gisplan.water.solver.basin import open_basin
from gisplan.water.solver.stepping import Solver
from gisplan.water.solver.structures import Breach, Crests, Gate, Pump
from gisplan.water.storms.storm import Series

SEA_M = 3.0
DAY_MIN = 24 * 60


def polder(seed):
    """Low ground beside a sea that rises and stays. The seed's bits choose what else it has."""
    random = np.random.default_rng(seed)
    rows, columns = random.integers(12, 45, 2)
    row, column = np.indices((rows, columns))
    bumps_m = ndimage.gaussian_filter(random.normal(size=row.shape), 2) * random.uniform(0, 3)
    bed_m = random.uniform(0, 2) + random.uniform(0, 3) * column / columns + bumps_m
    basin = replace(
        open_basin(
            bed_m.astype(np.float32), random.choice([10, 30]), 0.05, ("north", "east", "south")
        ),
        raised=column == 0,
        level_m=Series(np.array([0, 360.0]), np.array([0, SEA_M])),
        drains_mm_h=random.choice([0, 2, 25.0]),
    )
    along = np.arange(rows)
    if seed & 1:
        crest_m = SEA_M + (0.5 if seed & 2 else -0.3)
        basin = replace(basin, crests=Crests(along, along * 0 + 3, along < 0, along * 0 + crest_m))
    if seed & 3 == 3:
        breach = Breach(along[4:6], random.uniform(0.3, 2) * basin.cell_m, 60, 30)
        basin = replace(basin, breaches=(breach,), gates=(Gate((9, 4), (9, 0), 2.0),))
    if seed & 4:
        basin = replace(basin, pumps=(Pump(along[7:9], along[:2] * 0 + 5, random.uniform(0.2, 3)),))
    return basin


def above_the_sea_m(basin, depth_m):
    return np.where(depth_m > 0.01, basin.bed_m + depth_m - SEA_M, -SEA_M).max()


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 5, 6, 7, 15, 19])
def test_no_water_stands_above_the_sea_and_the_flood_ends_once_it_has_settled(seed):
    basin = polder(seed)
    dry = np.zeros(basin.land.shape, np.float32)
    course = follow(
        Problem(basin, np.zeros(1), dry[:1, :1], dry.astype(int), dry, Probes.on_no_street(1))
    )
    assert above_the_sea_m(basin, course.rasters.peak_depth_m) < 0.06  # the pool's own swing
    assert above_the_sea_m(basin, course.rasters.depth_m(np.inf)) < 0.03
    assert course.end_min < 7 * DAY_MIN


@pytest.mark.parametrize("seed", [11])
def test_a_recession_keeps_the_level_of_the_full_solver_for_weeks(seed):
    basin = polder(seed)
    with Solver(basin) as solver:
        solver.advance(8 * 3600)
        slow = Recession(basin, solver.depth_m, solver.flows_m2_s, 3 * 3600)
        solver.advance(16 * 3600)
    slow.advance(16 * 3600)
    for _ in range(4):
        assert slow.depth_m == pytest.approx(solver.depth_m, abs=0.05)
        slow.advance(4 * DAY_MIN * 60)


def test_a_deep_pool_that_overshoots_the_level_does_not_slosh_for_days():
    column, along = np.indices((6, 270))[1], np.arange(6)
    basin = replace(
        open_basin((0.001 * column).astype(np.float32), 10, 0.05, ("north", "east", "south")),
        raised=column == 0,
        level_m=Series(np.array([0, 30.0]), np.array([0, SEA_M + 0.5])),
        crests=Crests(along, along * 0 + 10, along < 0, along * 0 + SEA_M),
        drains_mm_h=12.0,
    )
    dry = np.zeros(column.shape, np.float32)
    probes = Probes.on_no_street(dry.size)
    course = follow(Problem(basin, np.zeros(1), dry[:1, :1], dry.astype(int), dry, probes))
    assert above_the_sea_m(basin, course.rasters.depth_m(np.inf)) == pytest.approx(0.5, abs=0.01)
    assert course.end_min < 1.5 * DAY_MIN


def test_a_long_drained_channel_stays_at_the_level_that_feeds_it():
    column = np.indices((8, 200))[1]
    basin = replace(
        open_basin(np.ones(column.shape, np.float32), 20, 0.05, ("north", "east", "south")),
        raised=column == 0,
        level_m=Series(np.array([0, 30.0]), np.array([0, SEA_M])),
        drains_mm_h=12.0,
    )
    dry = np.zeros(column.shape, np.float32)
    probes = Probes.on_no_street(dry.size)
    course = follow(Problem(basin, np.zeros(1), dry[:1, :1], dry.astype(int), dry, probes))
    late_m = [course.rasters.depth_m(at)[4, -1] for at in np.arange(8 * 60, 10 * DAY_MIN, 120)]
    assert late_m == pytest.approx([SEA_M - 1] * len(late_m), abs=0.03)
