import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import water_cases as cases
from gisplan.water.hazard import hazard_class
from gisplan.water.solver.basin import Basin, InflowCells, open_basin
from gisplan.water.solver.stepping import Solver
from gisplan.water.solver.structures import Breach, Crests, Gate, Pump
from gisplan.water.storms.storm import Series


def rough_ground(seed, shape, relief_m):
    rng = np.random.default_rng(seed)
    bed_m = (rng.random(shape) * relief_m + 3000).astype(np.float32)
    bed_m[rng.random(shape) < 0.02] = np.nan
    return bed_m


def test_a_lake_at_rest_stays_at_rest():
    assert cases.lake_at_rest() < 1e-6


def test_runoff_on_a_tilted_plane_follows_the_kinematic_wave():
    hydrograph, profile = cases.tilted_plane()
    assert hydrograph < 0.04
    assert profile < 0.08


@pytest.mark.parametrize(("rain", "limit_m"), [(False, 0.03), (True, 0.04)])
def test_macdonald_channels_settle_near_their_exact_depth(data, rain, limit_m):
    assert np.sqrt(np.mean(cases.macdonald(data, rain) ** 2)) < limit_m


def test_merewether_is_as_near_its_surveyed_levels_as_tuflow(data, tmp_path):
    levels_m = cases.merewether(data, tmp_path)
    errors_m = levels_m[["peak", "tuflow"]].sub(levels_m["surveyed"], axis=0).abs().max()
    assert errors_m["peak"] <= errors_m["tuflow"]
    assert (levels_m["peak"] - levels_m["final"]).max() < 0.05  # no surge at the start


def test_porto_alegre_floods_where_landlab_says(data):
    import rasterio

    with rasterio.open(data / "porto-alegre" / "benchmark-dem.tif") as dem:
        bed_m = dem.read(1, masked=True).filled(np.nan)
    with rasterio.open(data / "porto-alegre" / "landlab-70mm-peak.tif") as peak:
        theirs = peak.read(1) >= 0.3
    with Solver(open_basin(bed_m, 30, 0.05)) as solver:
        solver.advance(7200, 35)
        solver.advance(7200)
    ours = solver.peak_m >= 0.3
    # Landlab's friction sees one face's flow. SFINCS, like us, sees all, and is 0.95 from that.
    assert np.sum(ours & theirs) / np.sum(ours | theirs) > 0.95


@pytest.mark.parametrize("depth_m", [0.003, 0.02, 0.11, 0.4, 1.3])
def test_steady_flow_down_a_gentle_channel_has_mannings_depth(depth_m):
    slope, manning_n, cell_m = 0.002, 0.05, 10
    bed_m = -slope * cell_m * np.arange(400, dtype=np.float32)[None]
    channel = open_basin(bed_m, cell_m, manning_n, closed=("north", "south", "west"))
    flow_m3_s = cell_m * depth_m ** (5 / 3) * slope**0.5 / manning_n
    source = InflowCells(np.zeros(1, int), np.zeros(1, int), cases.steady(flow_m3_s))
    start_m = np.full(bed_m.shape, depth_m * 1.2, np.float32)
    with Solver(Basin(**vars(channel) | {"sources": (source,)}), depth_m=start_m) as solver:
        solver.advance(40_000)
    assert solver.depth_m[0, 20] == pytest.approx(depth_m, rel=1e-3)
    assert solver.speed_m_s[0, 20] == pytest.approx(flow_m3_s / cell_m / depth_m, rel=2e-3)


def test_flow_across_the_grid_has_mannings_depth_speed_and_hazard():
    slope, depth_m = 0.01, 0.45
    bed_m = (-slope * 10 * np.indices((90, 90)).sum(axis=0) / 2**0.5).astype(np.float32)
    with Solver(open_basin(bed_m, 10, 0.06), depth_m=np.full(bed_m.shape, depth_m)) as solver:
        solver.advance(100)  # before the edges make themselves felt
    assert solver.peak_speed_m_s[55, 55] == pytest.approx(depth_m ** (2 / 3) / 0.6, rel=0.005)
    assert hazard_class(solver.peak_m, solver.peak_speed_m_s, solver.peak_flow_m2_s)[55, 55] == 2


def test_water_poured_on_a_plain_spreads_round():
    pour = InflowCells(np.array([50]), np.array([50]), cases.steady(12))
    plain = open_basin(np.zeros((101, 101), np.float32), 10, 0.06)
    with Solver(Basin(**vars(plain) | {"sources": (pour,)})) as solver:
        solver.advance(3600)
    assert solver.depth_m[50, 75] == pytest.approx(solver.depth_m[65, 70], rel=0.02)


@given(
    st.integers(0, 99), st.integers(3, 40), st.integers(3, 40),
    st.sampled_from([0, 0.1, 5, 200]), st.sampled_from([2, 30]), st.sampled_from([0, 20]),
)  # fmt: skip
def test_water_is_conserved_and_never_negative(seed, rows, columns, relief_m, cell_m, drains):
    bed_m = rough_ground(seed, (rows, columns), relief_m)
    basin = Basin(**vars(open_basin(bed_m, cell_m, 0.03)) | {"drains_mm_h": drains})
    with Solver(basin) as solver:
        solver.advance(900, 300)
        solver.advance(900)
    kept_m3 = solver.stored_m3 + solver.outflow_m3 + solver.drained_m3
    assert kept_m3 == pytest.approx(solver.runoff_m3, rel=1e-6)
    assert solver.depth_m.min() >= 0
    assert solver.inflow_m3 < 1e-9


@pytest.mark.parametrize("columns", [48, 900])
def test_threads_do_not_change_a_single_bit(columns):
    bed_m = rough_ground(1, (170, columns), 1)
    plain = open_basin(bed_m, 30, 0.04)
    rows = np.flatnonzero(plain.land[:, 9])
    source = InflowCells(rows, np.full(len(rows), 9), cases.steady(30))
    level_m = Series(np.array([0.0, 20]), np.array([3000.0, 3001]))
    extras = {"sources": (source,), "raised": np.isnan(bed_m), "level_m": level_m}
    wall = np.arange(170)
    extras |= {
        "crests": Crests(wall, wall % 3 + 14, wall % 2 == 0, np.full(170, 3000.7)),
        "breaches": (Breach(wall[80:90], 100, 5, 5),),
        "pumps": (Pump(rows[70:100], np.full(30, 9), 9, (20, 30)),),
        "gates": (Gate((rows[84], 9), (90, 31), 3),),
    }
    basin = Basin(**vars(plain) | extras | {"drains_mm_h": 10})
    results = []
    for threads in (1, 2, 4):
        with Solver(basin, threads) as solver:
            solver.advance(1200, 80 * (np.arange(170)[:, None] % 60 < 30))
            solver.advance(600)
        volumes = solver.inflow_m3, solver.outflow_m3, solver.drained_m3
        arrays = solver.depth_m, solver.peak_m, solver.peak_speed_m_s, solver.overtopped_min
        results.append(([array.tobytes() for array in arrays], volumes))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("slope", [0, 0.3])
def test_a_day_of_heavy_rain_neither_swings_nor_leaks(slope):
    y, x = np.indices((40, 40)) * 30.0
    bed_m = (slope * (x + np.abs(y - 600))).astype(np.float32)
    found = cases.stress(open_basin(bed_m, 30, 0.05), 300, 24)
    assert found["swing_m"] < 0.001
    assert found["mass_error"] < 1e-6


def test_drains_take_their_rate_and_no_more():
    closed = open_basin(np.zeros((5, 5), np.float32), 10, 0.05, cases.ALL_EDGES)
    with Solver(Basin(**vars(closed) | {"drains_mm_h": 15})) as solver:
        solver.advance(3600, 40)
    assert solver.depth_m == pytest.approx(0.025, rel=1e-3)
