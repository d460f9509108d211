"""Depth at fords, where a street has that of the water which it crosses."""

from dataclasses import replace

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import District
from gisplan.language.message import Message, message
from gisplan.water.depths.readings import Probes, Readings
from gisplan.water.depths.series import DRY, FILM_M, UNKNOWN, DepthSeries
from gisplan.water.depths.streets import NOWHERE, StreetCells, locate
from gisplan.water.solver.basin import Basin


def probes_on_beds(probes: Probes, district: District) -> tuple[Probes, int]:
    """Give fords probes of their own, and count them.

    A ford lies on its waterway's bed, as that was cut, while homes in its cell are on the bank.

    So such cells are watched twice. Returns the probes, and how many were added at their end.
    """
    channels, cells = district.terrain.channels, probes.cells[probes.stretches]
    fords = np.flatnonzero(district.streets.get("ford", False))
    if channels is None or not fords.size:
        return probes, 0
    on_bed = np.isin(probes.street, fords) & channels.take(cells) & (cells != NOWHERE)
    stretches = np.where(on_bed, len(probes.cells) + on_bed.cumsum() - 1, probes.stretches)
    probes = replace(probes, cells=np.r_[probes.cells, cells[on_bed]], stretches=stretches)
    return probes, int(on_bed.sum())


def with_unknown_fords(
    readings: Readings, district: District, basin: Basin, closed_m: float
) -> tuple[Readings, list[Message]]:
    """Mark as unknown the fords through open water that is an outlet, since it never rises."""
    fords, samples = _fords(district)
    if samples is None:
        return readings, []
    outlet = district.terrain.open_water & ~basin.land
    outlet &= True if basin.raised is None else ~basin.raised
    wading = outlet.take(samples.cells) & (samples.cells != NOWHERE)
    fords = np.unique(np.repeat(fords, np.diff(samples.starts))[wading])
    probes = readings.probes
    fords = np.setdiff1d(fords, probes.street[readings.stretches.peak_m >= closed_m])
    if not fords.size:
        return readings, []
    readings = _with_places(readings, np.array([NOWHERE]), readings.levels.depth_m, [UNKNOWN])
    readings.probes.stretches[np.isin(probes.street, fords)] = len(probes.cells)
    return readings, [message("water.fords_unknown")]


def with_fords(readings: Readings, district: District, basin: Basin) -> Readings:
    """In water that a level holds, give a ford's lowest stretch the level's height above it.

    Any other street in open water is taken for a quay, and is read from the shore.
    """
    if basin.raised is None:
        return readings
    terrain, (fords, samples) = district.terrain, _fords(district)
    if samples is None:
        return readings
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

    probes, known_m, new = readings.probes, readings.levels.depth_m, np.arange(len(lowest))
    cells, columns = samples.cells[lowest], known_m.shape[1] + new
    readings = _with_places(readings, cells, np.hstack([known_m, depth_m]), columns.tolist())
    stretches = probes.stretch_at(street[lowest], samples.along[lowest])
    readings.probes.stretches[stretches] = len(probes.cells) + new
    return replace(readings, lasts=readings.lasts or bool(depth_m[-1].max() > FILM_M))


def _fords(district: District) -> tuple[IntArray, StreetCells | None]:
    streets, terrain = district.streets, district.terrain
    fords = np.flatnonzero(streets.get("ford", False))
    grid = terrain.transform, terrain.crs, terrain.bed_m.shape
    return fords, locate(streets.iloc[fords], *grid) if fords.size else None


def _with_places(
    readings: Readings, cells: IntArray, depth_m: FloatArray, columns: list[int]
) -> Readings:
    """With more watched cells, which have those columns of a new table, and its own `stretches`."""
    probes, levels, flows = readings.probes, readings.levels, readings.flows
    return replace(
        readings,
        probes=replace(probes, cells=np.r_[probes.cells, cells], stretches=probes.stretches.copy()),
        levels=DepthSeries(levels.minutes, depth_m, np.append(levels.column, columns)),
        flows=flows and replace(flows, column=np.append(flows.column, [DRY] * len(cells))),
        hazard=None if readings.hazard is None else np.pad(readings.hazard, (0, len(cells))),
    )
