from dataclasses import replace

import numpy as np
import pytest

from gisplan.district.resolve import resolve
from gisplan.impact.count import count
from gisplan.impact.presence import Hour
from gisplan.impact.town import Town
from gisplan.progress import heeding
from gisplan.rules.ruleset import Rules
from gisplan.rules.storm import ClockRules
from gisplan.sources.typed.rulesets import read_rules
from gisplan.water.depths.readings import Probes, Readings
from gisplan.water.depths.series import DepthSeries
from gisplan.water.depths.turns import with_window
from gisplan.water.following.cost import expected_s, warn_if_long
from gisplan.water.following.course import Problem, follow
from gisplan.water.following.recorder import MOST_MOMENTS, Recorder
from gisplan.water.recession.stepping import Recession
from gisplan.water.simulate import Setup, flood_district
from gisplan.water.solver.basin import InflowCells, open_basin
from gisplan.water.solver.stepping import Solver
from gisplan.water.solver.structures import Crests, Gate, Pump
from gisplan.water.storms.design import steady_storm
from gisplan.water.storms.storm import Series
from tests.planning.planted import planted_town
from tests.towns import shared_town

RULES = read_rules("planning")  # in which the time in water counts
EDGES = "north", "east", "south", "west"
ROWS, COLUMNS = np.indices((12, 30))
ROW = np.arange(12)


def problem_of(basin):
    dry = np.zeros(basin.land.shape, np.float32)
    return Problem(basin, np.zeros(1), dry[:1, :1], dry.astype(int), dry, Probes.on_no_street(1))


def test_the_cheap_end_counts_the_same_people_as_a_plain_long_solve():
    district = resolve(planted_town(), RULES)
    town, storm = Town(district, RULES, Hour(180)), steady_storm(district, RULES, 70, 120)
    cheap, plain = (
        flood_district(district, storm, RULES, setup=Setup(until_min=until))
        for until in (None, 16 * 60)
    )
    counted = [count(town, flood.readings).people(town) for flood in (cheap, plain)]
    for name, people in counted[1].items():
        assert counted[0][name].sum() == pytest.approx(people.sum(), rel=0.05)
    assert counted[0]["must_leave"].sum() > 1000
    assert np.nanmax(np.abs(cheap.rasters.depth_m(900) - plain.rasters.depth_m(900))) < 0.05
    assert abs(cheap.balance.error) < 1e-5


def test_turns_change_nothing_in_the_water():
    town, floods = shared_town(), []
    for rules in Rules(), Rules(clock=ClockRules(turn_min=7, turns=3)):
        floods.append(flood_district(town, steady_storm(town, rules, 60, 45), rules))
    assert np.array_equal(*(flood.readings.levels.depth_m for flood in floods), equal_nan=True)
    assert with_window(rules, floods[1]).clock.turns == 7


def test_a_pond_takes_as_long_to_go_as_its_drains_need():
    pour = InflowCells(
        np.array([6]), np.array([15]), Series(np.array([0, 60.0]), np.array([80, 0.0]))
    )
    basin = open_basin(np.zeros(ROWS.shape, np.float32), 20, 0.05, EDGES)
    course = follow(problem_of(replace(basin, drains_mm_h=5.0, sources=(pour,))))
    assert course.rasters.depth_m(100 * 60) == pytest.approx(0.5, abs=0.01)  # a metre at first
    assert course.stored == 0
    assert 196 <= course.end_min / 60 <= 300


def test_a_steady_flow_is_followed_until_it_settles():
    """A hollow fills for a day and a half, and only then spills onto the slope below."""
    bed_m = np.where(COLUMNS < 20, 0, 1 - 0.1 * (COLUMNS - 20)).astype(np.float32)
    flow = InflowCells(np.array([6]), np.array([3]), Series(np.zeros(1), np.array([0.75])))
    basin = replace(open_basin(bed_m, 20, 0.05, ("north", "south", "west")), sources=(flow,))
    course = follow(problem_of(basin))
    with Solver(basin, depth_m=(COLUMNS < 20).astype(np.float32)) as solver:  # full to the rim
        solver.advance(8 * 3600)
    assert course.rasters.peak_depth_m == pytest.approx(solver.depth_m, abs=0.02)
    assert course.rasters.depth_m(30 * 60)[:, 22].max() == 0
    assert course.rasters.depth_m(np.inf)[:, 22].min() > 0.003
    assert not course.still_rising


def test_a_river_that_soon_settles_is_not_followed_for_long():
    bed_m = (2 - 0.05 * COLUMNS + 0.1 * np.abs(ROW[:, None] - 6)).astype(np.float32)
    flow = InflowCells(np.array([6]), np.array([3]), Series(np.zeros(1), np.array([20.0])))
    basin = replace(open_basin(bed_m, 20, 0.05, ("north", "south", "west")), sources=(flow,))
    course = follow(problem_of(basin))
    with Solver(basin) as solver:
        solver.advance(12 * 3600)
    assert course.rasters.depth_m(np.inf) == pytest.approx(solver.depth_m, abs=0.02, nan_ok=True)
    assert course.end_min <= 240


@pytest.mark.parametrize(
    "works",
    [
        {"crests": Crests(ROW, ROW * 0 + 14, ROW < 0, np.where(ROW == 5, 0.4, 3.0))},
        {"pumps": (Pump(ROW[4:7], ROW[:3] * 0 + 2, 1.0, (5, 28)),)},
        {"gates": (Gate((5, 2), None, 1.5),)},
    ],
)
def test_a_recession_passes_crests_pumps_and_gates_as_the_full_solver_does(works):
    wall = {"crests": Crests(ROW, ROW * 0 + 14, ROW < 0, ROW * 0 + 3.0)}
    basin = replace(open_basin(np.zeros(ROWS.shape, np.float32), 20, 0.05, EDGES), **wall | works)
    with Solver(basin, depth_m=(COLUMNS < 15).astype(np.float32)) as solver:
        solver.advance(1800)
        slow, start_m3 = Recession(basin, solver.depth_m, solver.flows_m2_s, 3600), solver.stored_m3
        for model in solver, slow:
            model.advance(6 * 3600)
    assert solver.depth_m[5, 8] < 0.8
    assert slow.depth_m == pytest.approx(solver.depth_m, abs=0.03)
    assert slow.stored_m3 + slow.outflow_m3 == pytest.approx(start_m3, rel=1e-3)


def test_a_long_record_keeps_few_moments_and_its_one_short_flood():
    recorder, minutes = Recorder(2, keep_rasters=False), np.arange(0, 14 * 1440, 30.0)
    flash_m = np.interp(minutes, [9000, 9030, 9090], [0, 1, 0])
    for minute, depth_m in zip(minutes, flash_m, strict=True):
        recorder.add(minute, np.array([depth_m, np.nan], np.float32))
    levels = recorder.depths(np.array([1, np.nan]))
    assert len(levels.minutes) == MOST_MOMENTS
    assert levels.at(minutes)[:, 0] == pytest.approx(flash_m)
    assert levels.unknown.tolist() == [False, True]


def test_fast_shallow_water_cuts_people_off_and_a_torrent_leaves_no_refuge():
    district = resolve(planted_town(), RULES)
    town, minutes = Town(district, read_rules("planning"), Hour(180)), np.array([0, 10.0])
    wet = np.outer([0, 1], district.streets["structure"] == "underpass")
    still = Readings.by_street(district, minutes, wet * 0.01)
    swift = replace(still, flows=DepthSeries.compact(minutes, wet * 0.35))
    assert not count(town, still).cut_off.any()
    assert count(town, swift).cut_off.any()
    deep = Readings.by_street(district, minutes, np.outer([0, 1], np.ones(len(district.streets))))
    for hazard in 4, 5:
        impact = count(town, replace(deep, hazard=np.full(len(district.streets), hazard, np.uint8)))
        assert impact.no_refuge.any() == (hazard == 5)


def test_only_a_long_job_is_announced_and_only_once():
    town, said = shared_town(), []
    with heeding(said.append):
        for minutes, runs in (120, 1), (30 * 1440, 10), (30 * 1440, 10):
            storm = steady_storm(town, RULES, 100, minutes)
            warn_if_long(runs * expected_s(town.terrain, storm), town.terrain, storm)
    assert ["::from=" in text for text in said] == [True]
