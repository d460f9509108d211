from dataclasses import replace

import numpy as np
import pytest

from benchmarks.water_cases import ALL_EDGES, steady
from gisplan.water.solver.basin import Basin, open_basin
from gisplan.water.solver.stepping import Solver
from gisplan.water.solver.structures import Breach, Crests, Gate, Pump
from gisplan.water.storms.storm import Series

WEIR = 1.705  # m2/s under a head of 1 m on a broad crest


def polder(level_m, columns=20, **structures):
    """Level land 50 m wide at 0 m, behind a wall at 3 m. Column 0 is the sea."""
    sea = np.zeros((5, columns), bool)
    sea[:, 0] = True
    wall = Crests(np.arange(5), np.zeros(5, int), np.zeros(5, bool), np.full(5, 3.0))
    bed_m = np.zeros(sea.shape, np.float32)
    return Basin(bed_m, 10, ~sea, sea, 0.02, raised=sea, level_m=level_m, crests=wall, **structures)


def tank(**structures):
    return replace(open_basin(np.zeros((4, 40), np.float32), 10, 0.03, ALL_EDGES), **structures)


def test_a_crest_lets_no_water_through():
    with Solver(polder(steady(2.9))) as solver:
        solver.advance(3600)
    assert solver.peak_m.max() == 0
    assert np.isnan(solver.overtopped_min).all()
    assert solver.crest_head_m == pytest.approx(-0.1, abs=1e-5)


@pytest.mark.parametrize("head_m", [0.05, 0.4])
def test_an_overtopped_crest_is_a_weir(head_m):
    with Solver(polder(steady(3 + head_m))) as solver:
        solver.advance(300)
    assert solver.stored_m3 == pytest.approx(WEIR * head_m**1.5 * 50 * 300, rel=0.01)


def test_a_crest_says_when_it_was_overtopped_and_the_land_fills_to_the_level():
    with Solver(polder(Series(np.array([0.0, 400]), np.array([0.0, 4])))) as solver:
        solver.advance(10 * 3600)
    assert solver.overtopped_min == pytest.approx(300, abs=0.5)
    assert solver.depth_m[:, 1:] == pytest.approx(4, abs=0.01)


def test_a_breach_narrower_than_a_cell_opens_on_time_and_passes_its_own_width():
    breach = Breach(np.array([2]), width_m=4, start_min=60, duration_min=10, floor_m=1)
    with Solver(polder(steady(2), columns=100, breaches=(breach,))) as solver:
        solver.advance(65 * 60)  # the gap's floor is then down to the sea
        assert solver.stored_m3 == 0
        solver.advance(5 * 60)
        opening_m3 = solver.stored_m3
        solver.advance(600)
    assert opening_m3 == pytest.approx(WEIR * 4 * 300 / 2.5, rel=0.03)
    assert solver.stored_m3 - opening_m3 == pytest.approx(WEIR * 4 * 600, rel=0.01)


def test_a_pump_lifts_its_rate_until_it_stops():
    pump = Pump(np.array([1, 2]), np.array([20, 20]), 2.0, stops_min=25)
    with Solver(tank(pumps=(pump,)), depth_m=np.ones((4, 40))) as solver:
        solver.advance(3600)
    assert solver.pumped_m3 == pytest.approx([3000], rel=1e-4)
    assert solver.outflow_m3 + solver.stored_m3 == pytest.approx(16_000, rel=1e-6)


def test_a_pump_takes_no_more_than_there_is_and_delivers_it_over_a_wall():
    wall = Crests(np.arange(4), np.full(4, 15), np.zeros(4, bool), np.full(4, 9.0))
    pump = Pump(np.arange(4), np.full(4, 8), 5.0, outfall=(1, 35))
    start_m = np.zeros((4, 40)) + 0.5 * (np.arange(40) < 16)
    with Solver(tank(crests=wall, pumps=(pump,)), depth_m=start_m) as solver:
        solver.advance(4 * 3600)
    assert 0 <= solver.depth_m[:, :16].min() <= solver.depth_m[:, :16].max() < 0.005
    assert solver.stored_m3 == pytest.approx(3200, rel=1e-6)


def test_a_gate_lets_water_out_at_low_tide_and_none_in_at_high():
    tide_m = Series(np.array([0.0, 60, 61, 300, 301]), np.array([2.5, 2.5, 0.4, 0.4, 2.5]))
    basin = polder(tide_m, gates=(Gate((2, 1), (2, 0), width_m=2),))
    with Solver(basin, depth_m=np.ones((5, 20))) as solver:
        solver.advance(3600)
        assert solver.stored_m3 == pytest.approx(9500)
        solver.advance(6 * 3600)
    assert solver.depth_m[:, 1:] == pytest.approx(0.4, abs=0.02)
    assert solver.inflow_m3 == pytest.approx(0, abs=2.1 * 500 + 1)  # only the sea's own cells
    assert solver.gated_m3 == pytest.approx([9500 - solver.stored_m3], rel=1e-5)


def test_a_drowned_breach_passes_a_steady_flow_without_chattering():
    breach = Breach(np.array([2]), width_m=10, start_min=0, duration_min=1)
    basin = replace(polder(steady(2), breaches=(breach,)), drains_mm_h=4000.0)
    with Solver(basin, depth_m=np.full((5, 20), 2.0)) as solver:
        solver.advance(2 * 3600)
        behind_m = [solver.advance(7) or solver.depth_m[2, 1] for _ in range(20)]
    flow_m2_s = 95 * 100 * 4 / 3600 / 10
    assert 2 - np.array(behind_m) == pytest.approx((flow_m2_s / 2) ** 2 / 2 / 9.81, rel=0.1)
