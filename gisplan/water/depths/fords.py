"""Depth at fords through water that a level holds, which the solver does not solve."""

from dataclasses import replace

import numpy as np

from gisplan.district.model import District
from gisplan.water.depths.readings import Readings
from gisplan.water.depths.series import DRY, FILM_M, Levels
from gisplan.water.depths.streets import NOWHERE, locate
from gisplan.water.solver.basin import Basin


def with_fords(readings: Readings, district: District, basin: Basin) -> Readings:
    """Give the lowest stretch of each such ford the height of the level above it.

    Any other street in open water is taken for a quay, and is read from the shore.
    """
    streets, terrain = district.streets, district.terrain
    fords = np.flatnonzero(streets.get("ford", False))
    if basin.raised is None or not fords.size:
        return readings
    samples = locate(streets.iloc[fords], terrain.transform, terrain.crs, basin.raised.shape)
    street = np.repeat(fords, np.diff(samples.starts))
    level_m = np.interp(readings.minutes, basin.level_m.minutes, basin.level_m.values)
    # Where the DEM leaves its water blank, the ford is where the level starts from.
    ground_m = np.nan_to_num(terrain.raw_m.take(samples.cells), nan=level_m[0])
    wet = np.flatnonzero(basin.raised.take(samples.cells) & (samples.cells != NOWHERE))
    if not wet.size:
        return readings
    wet = wet[np.argsort(ground_m[wet], kind="stable")]
    lowest = wet[np.unique(street[wet], return_index=True)[1]]
    depth_m = np.maximum(level_m[:, None] - ground_m[lowest], 0).astype(np.float32)

    probes, levels, flows = readings.probes, readings.levels, readings.flows
    new, stretches = np.arange(len(lowest)), probes.stretches.copy()
    stretches[probes.stretch_at(street[lowest], samples.along[lowest])] = len(probes.cells) + new
    columns = np.append(levels.column, levels.depth_m.shape[1] + new)
    return replace(
        readings,
        probes=replace(
            probes, cells=np.r_[probes.cells, samples.cells[lowest]], stretches=stretches
        ),
        levels=Levels(levels.minutes, np.hstack([levels.depth_m, depth_m]), columns),
        lasts=readings.lasts or bool(depth_m[-1].max() > FILM_M),
        flows=flows and replace(flows, column=np.append(flows.column, np.full_like(new, DRY))),
        hazard=None if readings.hazard is None else np.pad(readings.hazard, (0, len(new))),
    )
