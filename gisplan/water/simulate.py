"""A storm's water over a district or a bare DEM, from the opening until it has gone down."""

import time
from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import OFF_BOARD, District
from gisplan.district.terrain.model import Terrain
from gisplan.district.works import with_basins, with_defences
from gisplan.language.message import Message, message
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.water.defences.fates import defence_fates, late_failures
from gisplan.water.depths.fords import probes_on_beds, with_fords, with_unknown_fords
from gisplan.water.depths.readings import Probes, terrain_probes
from gisplan.water.flood import Balance, Flood
from gisplan.water.following import cache
from gisplan.water.following.cost import expected_s, warn_if_long
from gisplan.water.following.course import READING_MIN, Course, Problem, follow
from gisplan.water.setup.basins import dem_basin, district_basin
from gisplan.water.setup.runoff import by_hex, patch_surface
from gisplan.water.storms.storm import Storm

BARE_MANNING_N = 0.05


@dataclass(frozen=True, eq=False)
class Setup:
    """What an engineer may choose in place of the defaults."""

    manning_n: FloatArray | float | None = None  # on the terrain's grid; NaN keeps the default
    closed: tuple[str, ...] = ()  # edges that water cannot cross
    until_min: float | None = None  # stop then, whatever the water is doing
    reading_min: float = READING_MIN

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
    cached: bool = False,
) -> Flood:
    """Rain becomes runoff by land use, and flows over the terrain while drains take their share.

    Depths are above the uncarved ground, and unknown on open water and off the DEM. `cached`
    takes the water from the user's cache if any command has solved it, and else puts it there.
    """
    district = with_basins(with_defences(district, works), works)
    terrain = district.terrain
    surface, zones, hex_of_zone = patch_surface(district, rules, works)
    manning_n = setup.roughness(surface.manning_n[zones])
    basin, notes, built = district_basin(district, storm, rules, manning_n, setup.closed)
    basin = replace(basin, drains_mm_h=surface.drains_mm_h[zones])
    buried_m = (terrain.ground_m - basin.bed_m).clip(0)
    probes, on_beds = probes_on_beds(terrain_probes(district, basin.land), district)
    problem = Problem(
        basin,
        storm.minutes,
        surface.runoff_mm(storm.rain_mm[:, hex_of_zone], storm.step_min),
        zones,
        np.where(basin.land, buried_m, np.float32(np.nan)),
        probes,
        setup.until_min,
        setup.reading_min,
        on_beds,
    )
    course, seconds = _solve(problem, terrain, storm, threads, keep_rasters, cached)
    readings = with_fords(course.readings, district, basin)
    readings, ford_notes = with_unknown_fords(readings, district, basin, rules.water.blocking_m)
    notes = [message("water.method"), *notes, *_unknown_streets(district, course), *ford_notes]
    course = replace(course, readings=readings)
    notes += late_failures(storm.failures, course.end_min)
    fates = defence_fates(built, course, storm.failures, course.end_min) if built else ()
    flood = _flood(storm, problem, course, seconds, notes, hex_of_zone)
    return replace(flood, defences=fates, runoff_mm=by_hex(flood.runoff_mm, zones, hex_of_zone))


def flood_dem(
    terrain: Terrain, storm: Storm, zones: IntArray, threads: int = 1, setup: Setup = AS_GIVEN
) -> Flood:
    """All rain runs off and nothing drains. `zones` gives each cell's column of the storm."""
    manning_n = setup.roughness(BARE_MANNING_N)
    basin, notes = dem_basin(terrain, storm, manning_n, setup.closed)
    blank = np.isnan(terrain.bed_m) | (terrain.open_water & ~basin.land)
    buried_m = np.where(blank, np.float32(np.nan), np.float32(0))
    problem = Problem(
        basin, storm.minutes, storm.rain_mm, zones, buried_m, Probes.on_no_street(blank.size),
        setup.until_min, setup.reading_min,
    )  # fmt: skip
    course, seconds = _solve(problem, terrain, storm, threads, keep_rasters=True, cached=False)
    return _flood(storm, problem, course, seconds, [message("water.bare"), *notes])


def _solve(
    problem: Problem, terrain: Terrain, storm: Storm, threads: int, keep_rasters: bool, cached: bool
) -> tuple[Course, float | None]:
    """With the seconds that it took, or None if it came from the cache."""
    name = cache.name_for(problem) if cached else None
    if name and (course := cache.recall(name, keep_rasters)):
        return course, None
    warn_if_long(expected_s(terrain, storm, problem.until_min) / threads, terrain, storm)
    started = time.perf_counter()
    course = follow(problem, threads, keep_rasters)
    seconds = round(time.perf_counter() - started, 3)
    if name:
        cache.remember(name, course)
    return course, seconds


def _flood(
    storm: Storm,
    problem: Problem,
    course: Course,
    seconds: float | None,
    notes: list[Message],
    rain_columns: IntArray | slice = np.s_[:],
) -> Flood:
    basin, runoff_mm = problem.basin, problem.runoff_mm
    zone_m2 = np.bincount(problem.zones[basin.land], minlength=runoff_mm.shape[1]) * basin.cell_m**2
    fallen = 1 - ((storm.minutes - course.end_min) / storm.step_min.clip(1e-9)).clip(0, 1)
    totals_mm = (fallen @ storm.rain_mm)[rain_columns], fallen @ runoff_mm
    rain_m3, runoff_m3 = (float(mm @ zone_m2) / 1000 for mm in totals_mm)
    moved_m3 = course.drained, course.outflow, course.stored
    balance = Balance(rain_m3, course.inflow, rain_m3 - runoff_m3, *moved_m3)
    if storm.rain_mm[fallen < 1].any():
        notes.append(message("storm.cut_short"))
    if course.still_rising and (storm.inflows or storm.level_m):
        notes.append(message("water.rising_at_end", hours=course.end_min / 60))
    assumptions = *storm.assumptions, *notes
    return Flood(storm, runoff_mm, course.readings, course.rasters, balance, seconds, assumptions)


def _unknown_streets(district: District, course: Course) -> list[Message]:
    unknown = course.readings.unknown_streets & (district.streets["hex"].to_numpy() != OFF_BOARD)
    if not unknown.any():
        return []
    length_km = district.streets["length_m"].to_numpy()[unknown].sum() / 1000
    return [message("water.unknown_streets", length_km=length_km)]
