"""Runoff from the catchment beyond the terrain, brought to its edge with its delay.

Each catchment is a cascade of reservoirs whose storage goes as flow^0.6, as in a kinematic wave.
So heavier rain arrives sooner, and no water is made or lost on the way.
"""

from dataclasses import dataclass

import numpy as np
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.terrain.catchment import LAG_RUNOFF_MM_H
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.district.terrain.model import Terrain
from gisplan.rules.ruleset import Rules
from gisplan.water.setup.runoff import catchment_runoff_mm
from gisplan.water.solver.basin import Source, outer_ring
from gisplan.water.storms.steps import USUAL_STEP_MIN
from gisplan.water.storms.storm import Series, Storm, in_steps

RESERVOIRS = 3
STEPS_PER_TURN, LONGEST_STEP_MIN = 2, 5
TAIL_SHARE = 0.02  # of the peak flow, under which the last of it is left out
INSET = 2  # cells from the edge
ABUTTING_M = 45


@dataclass(frozen=True, eq=False)
class Upstream:
    sources: tuple[Source, ...]
    edge: BoolArray  # cells of the terrain's edge where water comes in, and so cannot leave


def upstream_water(
    catchments: GeoDataFrame, terrain: Terrain, storm: Storm, rules: Rules
) -> Upstream | None:
    """The catchments lie under their own rain, or else under the district's mean."""
    rain_mm = storm.rain_mm.mean(axis=1, keepdims=True)
    rain_mm = rain_mm if storm.upstream_mm is None else storm.upstream_mm
    runoff_mm = catchment_runoff_mm(rain_mm, storm.step_min, catchments, rules)
    if catchments.empty or not runoff_mm.any():
        return None
    lag_min = catchments["lag_min"].to_numpy()
    even_min = np.arange(0.0, storm.minutes[-1] + USUAL_STEP_MIN, USUAL_STEP_MIN)
    runoff_mm = in_steps(runoff_mm, storm.minutes, even_min)
    minutes, rates_mm_h = route(runoff_mm[1:], USUAL_STEP_MIN, lag_min)
    flows_m3_s = rates_mm_h * catchments["area_km2"].to_numpy() / 3.6
    total_m3_s = flows_m3_s.sum(axis=1)
    end = np.flatnonzero(total_m3_s >= TAIL_SHARE * total_m3_s.max())[-1] + 2
    flows_m3_s[end - 1] = 0

    land = ~np.isnan(terrain.bed_m) & ~terrain.open_water
    shape = land.shape
    inset = np.pad(outer_ring((shape[0] - 2 * INSET, shape[1] - 2 * INSET)), INSET)
    rows, columns = np.nonzero(inset & land)
    places = terrain.to_grid(catchments["lon"].to_numpy(), catchments["lat"].to_numpy())
    sources = []
    for row, column, width_m, flow in zip(
        *places, catchments["width_m"], flows_m3_s.T, strict=True
    ):
        away = np.hypot(rows + 0.5 - row, columns + 0.5 - column)
        if away.size:
            near = away <= away.min() + width_m / 2 / terrain.cell_m
            bed_m = terrain.bed_m[rows[near], columns[near]]
            near[near] = bed_m <= np.median(bed_m)  # the channel, and not its banks
            sources.append(Source(rows[near], columns[near], Series(minutes[:end], flow[:end])))
    outlines = catchments.geometry.to_crs(terrain.crs).buffer(ABUTTING_M + terrain.cell_m, 1)
    edge = TerrainGrid(terrain.crs, terrain.transform, shape).cover(outlines) & outer_ring(shape)
    return Upstream(tuple(sources), edge)


def route(
    runoff_mm: FloatArray, turn_min: float, lag_min: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Minutes, and each catchment's outflow in mm/h, from its runoff in each turn.

    >>> minutes, mm_h = route(np.full((60, 1), 10 / 6), turn_min=10, lag_min=np.array([60.0]))
    >>> round(float(np.interp(500, minutes, mm_h[:, 0])), 1)
    10.0
    """
    steps = max(STEPS_PER_TURN, int(np.ceil(turn_min / LONGEST_STEP_MIN)))
    step_h = turn_min / steps / 60
    held_mm = LAG_RUNOFF_MM_H * np.maximum(lag_min, 0.1) / 60 / RESERVOIRS  # by each, at that rate
    stored_mm = np.zeros((RESERVOIRS, lag_min.size))
    rates_mm_h, peak_mm_h = [np.zeros(lag_min.size)], np.zeros(lag_min.size)
    wet_turns = np.flatnonzero(runoff_mm.any(axis=1))[-1] + 1
    while (turn := (len(rates_mm_h) - 1) // steps) < wet_turns or (
        stored_mm.any() and (rates_mm_h[-1] > peak_mm_h * TAIL_SHARE / 2).any()
    ):
        passed_mm = runoff_mm[turn] / steps if turn < wet_turns else np.zeros(1)
        for reservoir_mm in stored_mm:
            # Taken at the middle of the step, and never more than is there.
            middle_mm = reservoir_mm + passed_mm / 2
            turnover = LAG_RUNOFF_MM_H * step_h / held_mm * (middle_mm / held_mm) ** (2 / 3)
            reservoir_mm += passed_mm
            passed_mm = np.minimum(middle_mm * turnover / (1 + turnover / 2), reservoir_mm)
            reservoir_mm -= passed_mm
        rates_mm_h.append(passed_mm / step_h)
        peak_mm_h = np.maximum(peak_mm_h, rates_mm_h[-1])
    rates_mm_h.append(np.zeros(lag_min.size))
    return (np.arange(len(rates_mm_h)) - 0.5).clip(0) * step_h * 60, np.array(rates_mm_h)
