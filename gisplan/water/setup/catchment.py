"""Runoff from the catchment beyond the terrain, brought to its edge with its delay.

Each catchment is a slope that feeds a stream, and each of the two is a chain of reservoirs that
behave as a kinematic wave: heavier rain arrives sooner. On the way the water meets what it would
meet in the solver: drains take their share wherever it runs, and hollows fill before they spill.
"""

import math
from dataclasses import dataclass

import numpy as np
from geopandas import GeoDataFrame
from scipy import ndimage

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.terrain.catchment import LAG_RUNOFF_MM_H
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.district.terrain.model import PONDED, Terrain
from gisplan.rules.ruleset import Rules
from gisplan.storage.kernels import kernel
from gisplan.water.setup.runoff import SOIL_DRYING_MIN, catchment_drains_mm_h, catchment_runoff_mm
from gisplan.water.solver.basin import InflowCells
from gisplan.water.storms.storm import Series, Storm, in_steps

RESERVOIRS = 8  # in each chain
SHEET, VALLEY = 3 / 5, 9 / 13  # by Manning's formula, storage goes as the flow to these powers
STEP_MIN = 5
TAIL_SHARE = 0.02  # of the peak flow, under which the last of it is left out
TAIL_LAGS = 20  # how long the flow is followed after the rain
INSET = 2  # cells from the edge
ABUTTING_M = 45
DRAINS_HOLD_MIN = 6 * 60  # at their full rate; from then on, what goes in comes out in the stream


@dataclass(frozen=True, eq=False)
class Upstream:
    """The catchments' water as inflows, and the cells of the edge where it comes in."""

    sources: tuple[InflowCells, ...]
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
    even_min = np.arange(0.0, storm.minutes[-1] + STEP_MIN, STEP_MIN)
    runoff_mm = in_steps(runoff_mm, storm.minutes, even_min)[1:]
    minutes, rates_mm_h = route(runoff_mm, catchment_drains_mm_h(catchments, rules), catchments)
    flows_m3_s = rates_mm_h * catchments["area_km2"].to_numpy() / 3.6
    total_m3_s = flows_m3_s.sum(axis=1)
    if not total_m3_s.any():
        return None
    end = np.flatnonzero(total_m3_s >= TAIL_SHARE * total_m3_s.max())[-1] + 2
    flows_m3_s[end - 1] = 0

    inward = ndimage.distance_transform_cdt(np.pad(terrain.footprint, 1))[1:-1, 1:-1] - 1
    rows, columns = np.nonzero((inward == INSET) & ~np.isnan(terrain.bed_m) & ~terrain.open_water)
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
            sources.append(
                InflowCells(rows[near], columns[near], Series(minutes[:end], flow[:end]))
            )
    outlines = catchments.geometry.to_crs(terrain.crs).buffer(ABUTTING_M + terrain.cell_m, 1)
    edge = TerrainGrid(terrain.crs, terrain.transform, inward.shape).cover(outlines) & (inward <= 0)
    return Upstream(tuple(sources), edge)


def route(
    runoff_mm: FloatArray, drains_mm_h: FloatArray, catchments: GeoDataFrame
) -> tuple[FloatArray, FloatArray]:
    """Minutes, and each catchment's outflow in mm/h, from its runoff in steps of `STEP_MIN`."""
    lag_min, slope_min = catchments[["lag_min", "slope_lag_min"]].to_numpy().T
    stream = catchments["stream_share"].to_numpy().clip(0, 1)
    tail = math.ceil(TAIL_LAGS * lag_min.max() / STEP_MIN) + 2
    runoff_mm = np.pad(
        runoff_mm[: np.flatnonzero(runoff_mm.any(axis=1))[-1] + 1], ((0, tail), (0, 0))
    )
    net_mm = runoff_mm - _drains_mm(runoff_mm, drains_mm_h * STEP_MIN / 60)
    passed_mm = _chain(net_mm * (1 - stream), slope_min, SHEET)
    passed_mm = _chain(passed_mm + net_mm * stream, lag_min - slope_min, VALLEY)
    for column_mm, ponded_mm in zip(passed_mm.T, catchments[list(PONDED)].to_numpy(), strict=True):
        kept_mm = np.interp(column_mm.cumsum(), [0, *PONDED.values()], [0, *ponded_mm])
        column_mm -= np.diff(kept_mm, prepend=0)
    rates_mm_h = np.pad(passed_mm.clip(0), ((1, 1), (0, 0))) * 60 / STEP_MIN
    return (np.arange(len(rates_mm_h)) - 0.5).clip(0) * STEP_MIN, rates_mm_h


def _drains_mm(runoff_mm: FloatArray, full_rate_mm: FloatArray) -> FloatArray:
    """What drains can take in each step. They fill in a long rain, and empty as the soil dries."""
    able_mm = np.tile(full_rate_mm.astype(float), (len(runoff_mm), 1))
    held_mm, kept = np.zeros(len(full_rate_mm)), math.exp(-STEP_MIN / SOIL_DRYING_MIN)
    for step_mm, own_mm in zip(runoff_mm, able_mm, strict=True):
        held_mm *= kept
        np.minimum(own_mm, full_rate_mm * DRAINS_HOLD_MIN / STEP_MIN - held_mm, out=own_mm)
        held_mm += np.minimum(step_mm, own_mm)
    return able_mm


def _chain(given_mm: FloatArray, lag_min: FloatArray, power: float) -> FloatArray:
    """What leaves a chain of reservoirs in each step. Each gets an equal part of `given_mm`."""
    steady_mm = np.arange(1, RESERVOIRS + 1) / RESERVOIRS * LAG_RUNOFF_MM_H * STEP_MIN / 60
    parts = steady_mm**power / np.sum(steady_mm**power)
    held_mm = np.outer(np.maximum(lag_min, 0.01) / 60 * LAG_RUNOFF_MM_H, parts)
    return _pour(np.ascontiguousarray(given_mm / RESERVOIRS, float), held_mm, steady_mm, 1 / power)


@kernel
def _pour(
    given_mm: FloatArray, held_mm: FloatArray, steady_mm: FloatArray, power: float
) -> FloatArray:
    """A reservoir that holds its `held_mm` passes on its `steady_mm` in a step."""
    stored_mm, left_mm = np.zeros(held_mm.shape), np.zeros(given_mm.shape)
    for step in range(len(given_mm)):
        for one in range(len(held_mm)):
            passed_mm = 0.0
            for part in range(len(steady_mm)):
                full_mm = max(stored_mm[one, part] + passed_mm + given_mm[step, one], 0.0)
                usual_mm, rate_mm = held_mm[one, part], steady_mm[part]
                # Newton's method, from above, shares that between what stays and what goes.
                kept_mm = min(full_mm, usual_mm * (full_mm / rate_mm) ** (1 / power))
                for _ in range(3 if full_mm > 1e-12 else 0):
                    going_mm = rate_mm * (kept_mm / usual_mm) ** power
                    kept_mm -= (kept_mm + going_mm - full_mm) / (1 + power * going_mm / kept_mm)
                stored_mm[one, part], passed_mm = kept_mm, max(full_mm - kept_mm, 0.0)
            left_mm[step, one] = passed_mm
    return left_mm
