"""How long solving will take, told before it starts."""

import numpy as np

from gisplan.district.terrain.model import Terrain
from gisplan.progress import warn
from gisplan.water.storms.storm import Storm

LONG_S = 60
CELL_STEP_S = 3e-9  # on one ordinary core; a fast one takes half, and a slow one twice as long
WAVE_M_S = 8  # a step is about the time that this speed takes to cross a cell
RIVER_SHARE = 0.15  # of the land, that an inflow sets moving
AFTERWARDS_MIN = 120  # what the fall of a flood costs, in minutes of its height


def expected_s(terrain: Terrain, storm: Storm, until_min: float | None = None) -> float:
    """Roughly how long the solver will take.

    Rain moves water on all the land, a level on the land under it, and an inflow on a share.
    """
    land = ~np.isnan(terrain.bed_m) & ~terrain.open_water
    end_min = until_min or np.inf
    rainy = storm.rain_mm.any(axis=1) & (storm.minutes - storm.step_min < end_min)
    rain_min = float(storm.step_min[rainy].sum() + AFTERWARDS_MIN * rainy.any())
    cells = RIVER_SHARE * int(land.sum()) * bool(storm.inflows)
    if storm.level_m:
        cells += int((land & (terrain.bed_m < storm.level_m.values.max())).sum())
    river_min = min(storm.lasts_min + 3 * AFTERWARDS_MIN, end_min)
    cell_minutes = int(land.sum()) * min(rain_min, end_min) + cells * river_min
    return float(cell_minutes * 60 * WAVE_M_S / terrain.cell_m * CELL_STEP_S)


def warn_if_long(seconds: float, terrain: Terrain, storm: Storm, *other_ways: str) -> None:
    """Say that a job will take over a minute, and what would shorten it."""
    if seconds <= LONG_S:
        return
    ways = [*other_ways, f"build with --cell-size {2 * terrain.cell_m:g} (8 times as fast)"]
    if storm.lasts_min > 24 * 60:
        ways.insert(0, "keep only the days that matter, with ::from= and ::to= after the file")
    minutes = round(seconds / 60)
    time = f"{minutes / 60:.0f} hours" if minutes > 120 else f"{max(minutes, 2)} minutes"
    warn(f"This will take roughly {time}. To shorten it, {', or '.join(ways)}.")
