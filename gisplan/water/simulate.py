"""A storm's water, turn by turn, over a district or a bare DEM."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import OFF_BOARD, District
from gisplan.district.terrain.model import Terrain
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.water.basins import district_basin
from gisplan.water.defences.fates import defence_fates, late_failures
from gisplan.water.flood import Balance, Flood
from gisplan.water.levels import Levels
from gisplan.water.readings import Readings, terrain_probes
from gisplan.water.runoff import hex_of_cells, hex_surface
from gisplan.water.solver.basin import Basin
from gisplan.water.solver.boundaries import make_basin
from gisplan.water.solver.stepping import Solver
from gisplan.water.storms.storm import Storm

BARE_MANNING_N = 0.05
STILL_RISING_PER_H = 0.1  # of the water on the ground


@dataclass(frozen=True, eq=False)
class Setup:
    """What an engineer may choose in place of the defaults."""

    manning_n: FloatArray | float | None = None  # on the terrain's grid; NaN keeps the default
    closed: tuple[str, ...] = ()  # edges that water cannot cross
    until_s: float | None = None  # cuts the last turn short

    def roughness(self, default: FloatArray | float) -> FloatArray | float:
        if self.manning_n is None:
            return default
        return np.where(np.isnan(self.manning_n), default, self.manning_n).astype(np.float32)


AS_GIVEN = Setup()


def flood_district(
    district: District,
    storm: Storm,
    rules: Rules,
    works: Works = (),
    threads: int = 1,
    keep_rasters: bool = True,
    setup: Setup = AS_GIVEN,
) -> Flood:
    """Rain becomes runoff by fabric, and flows over the terrain while drains take their share.

    Rasters hold the depth above the uncarved ground, and NaN on open water and off the DEM.
    """
    terrain, zones = district.terrain, hex_of_cells(district)
    surface = hex_surface(district, rules, works)
    manning_n = setup.roughness(surface.manning_n[zones])
    basin, notes, built = district_basin(district, storm, rules, manning_n, setup.closed)
    basin = replace(basin, drains_mm_h=surface.drains_mm_h[zones])
    carved_m = np.where(basin.land, (terrain.ground_m - basin.bed_m).clip(0), np.float32(np.nan))
    probes = terrain_probes(district, basin.land)
    watched_m = np.empty((storm.turns + 1, len(probes.cells)), np.float32)
    depth_m = np.empty((storm.turns + 1, *zones.shape), np.float32) if keep_rasters else None

    def record(turn: int, water_m: FloatArray) -> None:
        above_m = np.maximum(water_m - carved_m, 0)
        watched_m[turn] = probes.read(above_m)
        if depth_m is not None:
            depth_m[turn] = above_m

    runoff_mm = surface.runoff_mm(storm.rain_mm, storm.turn_min)
    peak_m, balance, seconds, late, solver = _solve(
        basin, storm, runoff_mm, zones, threads, setup, record
    )
    until_min = (setup.until_s or storm.turns * storm.turn_min * 60) / 60
    fates = defence_fates(built, solver, storm.failures, until_min) if built else ()
    late += late_failures(storm.failures, until_min)
    peak_depth_m = np.maximum(peak_m - carved_m, 0) if keep_rasters else None
    minutes = np.arange(storm.turns + 1.0) * storm.turn_min
    readings = Readings(probes, Levels.compact(minutes, watched_m))
    street_m = readings.streets.at(minutes)
    notes = [message("water.method"), *notes, *late, *_unknown_streets(district, street_m[0])]
    return Flood(
        storm, runoff_mm, street_m, depth_m, peak_depth_m, balance, seconds,
        assumptions=(*storm.assumptions, *notes), readings=readings, defences=fates,
    )  # fmt: skip


def flood_dem(
    terrain: Terrain, storm: Storm, zones: IntArray, threads: int = 1, setup: Setup = AS_GIVEN
) -> Flood:
    """All rain runs off and nothing drains. `zones` gives each cell's column of the storm."""
    manning_n = setup.roughness(BARE_MANNING_N)
    basin, notes = make_basin(terrain, storm, manning_n, setup.closed, as_it_is=True)
    depth_m = np.empty((storm.turns + 1, *zones.shape), np.float32)
    record = depth_m.__setitem__
    rain_mm, blank = storm.rain_mm, np.isnan(terrain.bed_m) | (terrain.open_water & ~basin.land)
    peak_m, balance, seconds, late, _ = _solve(basin, storm, rain_mm, zones, threads, setup, record)
    depth_m[:, blank] = peak_m[blank] = np.nan
    no_streets = np.empty((storm.turns + 1, 0), np.float32)
    return Flood(
        storm, storm.rain_mm, no_streets, depth_m, peak_m, balance, seconds,
        assumptions=(*storm.assumptions, message("water.bare"), *notes, *late),
    )  # fmt: skip


def _solve(
    basin: Basin,
    storm: Storm,
    runoff_mm: FloatArray,
    zones: IntArray,
    threads: int,
    setup: Setup,
    record: Callable[[int, FloatArray], None],
) -> tuple[FloatArray, Balance, float, list[Message], Solver]:
    """Hand each turn's depths to `record`; return the peak, balance, solver's time and warnings."""
    turn_s, seconds = storm.turn_min * 60.0, 0.0
    ends_s = np.minimum(np.arange(storm.turns + 1) * turn_s, setup.until_s or np.inf)
    lengths_s = np.diff(ends_s, prepend=0)
    spells_s = _rainy_seconds(storm)
    rainy_s = np.minimum(spells_s, lengths_s)
    report("Preparing the flow solver")
    with Solver(basin, threads) as solver:
        record(0, solver.depth_m)
        for turn in range(1, storm.turns + 1):
            report("Moving the water", (turn - 1) / storm.turns)
            before_m3 = solver.stored_m3 if turn == storm.turns else 0.0
            started = time.perf_counter()
            solver.advance(rainy_s[turn], (runoff_mm[turn] * (3600 / float(spells_s[turn])))[zones])
            if rainy_s[turn] < lengths_s[turn]:
                solver.advance(lengths_s[turn] - rainy_s[turn])
            seconds += time.perf_counter() - started
            record(turn, solver.depth_m)
    zone_m2 = np.bincount(zones[basin.land], minlength=runoff_mm.shape[1]) * basin.cell_m**2
    rain_m3, runoff_m3 = (
        float((rainy_s / spells_s) @ (mm @ zone_m2)) / 1000 for mm in (storm.rain_mm, runoff_mm)
    )
    balance = Balance(
        rain=rain_m3,
        inflow=solver.inflow_m3,
        lost=rain_m3 - runoff_m3,
        drained=solver.drained_m3,
        outflow=solver.outflow_m3,
        stored=solver.stored_m3,
    )
    gained_m3_h = (balance.stored - before_m3) * 3600 / lengths_s[-1]
    rising = (storm.inflows or storm.level_m) and gained_m3_h > STILL_RISING_PER_H * balance.stored
    late = [message("water.still_rising")] if rising else []
    return solver.peak_m, balance, round(seconds, 3), late, solver


def _rainy_seconds(storm: Storm) -> FloatArray:
    """How long each turn's rain takes to fall: the whole turn, unless the rain ends within it."""
    spells_s = np.full(storm.turns + 1, storm.turn_min * 60.0)
    whole, rest_min = divmod(storm.rain_ends_min or 0, storm.turn_min)
    if rest_min > 1e-3 and whole < storm.turns:
        spells_s[int(whole) + 1] = rest_min * 60
    return spells_s


def _unknown_streets(district: District, street_m: FloatArray) -> list[Message]:
    unknown = np.isnan(street_m) & (district.streets["hex"].to_numpy() != OFF_BOARD)
    if not unknown.any():
        return []
    length_km = district.streets["length_m"].to_numpy()[unknown].sum() / 1000
    return [message("water.unknown_streets", length_km=length_km)]
