"""A flood from someone else's map, in place of our own water."""

import numpy as np
from pyproj import CRS
from rasterio.warp import Resampling

from gisplan.arrays import FloatArray
from gisplan.district.model import OFF_BOARD, District
from gisplan.district.terrain.model import Terrain
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.rules.ruleset import Rules
from gisplan.sources.depths.model import Canvas, DepthMaps
from gisplan.sources.grids.rasters import resample
from gisplan.water.flood import Flood
from gisplan.water.levels import Levels
from gisplan.water.readings import Probes, Readings, place_probes
from gisplan.water.storms.storm import Storm
from gisplan.water.storms.turns import turn_ends_min


def canvas_of(terrain: Terrain) -> Canvas:
    """The terrain's grid, for a map to be read onto."""
    rows, columns = terrain.raw_m.shape
    return Canvas((rows, columns), terrain.transform, CRS(terrain.crs))


def mapped_flood(
    district: District, maps: DepthMaps, name: str, rules: Rules, keep_rasters: bool = True
) -> Flood:
    """Depth is linear in time between maps. A map with no time stands from turn 1 on."""
    minutes = np.array([float(rules.clock.turn_min)]) if maps.minutes is None else maps.minutes
    ends_min = turn_ends_min(minutes[-1], rules.clock, name)
    grid = district.terrain.raw_m.shape
    depth_m = np.zeros((len(ends_min) if keep_rasters else 0, *grid), np.float32)
    peak_m = np.full(grid, np.nan, np.float32)
    probes: Probes | None = None
    watched_m = np.zeros(0, np.float32)
    for index in range(len(minutes)):
        report("Reading the depths", index / len(minutes))
        values, weights = maps.read(index), _weights(index, minutes, ends_min)
        if weights.any():
            if probes is None:
                probes = place_probes(district, maps.transform, maps.crs.to_wkt(), values.shape)
                watched_m = np.zeros((len(ends_min), len(probes.cells)), np.float32)
            _blend(watched_m, weights, probes.read(values))
        if keep_rasters:
            on_terrain = _on_terrain(values, maps, district.terrain)
            _blend(depth_m, weights, on_terrain)
            peak_m = np.fmax(peak_m, on_terrain)
    assert probes is not None
    watched_m[:, np.isnan(watched_m[-1])] = depth_m[:, np.isnan(peak_m)] = np.nan
    readings = Readings(probes, Levels.compact(ends_min, watched_m), maps.minutes is not None)
    street_m = readings.streets.at(ends_min)
    notes = (
        message("depth.mapped", file=name),
        *maps.notes,
        *_timing(maps, ends_min),
        *_reach(district, street_m, name),
    )
    dry = np.zeros((len(ends_min), len(district.hexes)), np.float32)
    return Flood(
        storm=Storm(
            message("depth.title", file=name), rules.clock.turn_min, dry, assumptions=notes
        ),
        runoff_mm=dry,
        street_ground_m=street_m,
        depth_m=depth_m if keep_rasters else None,
        peak_depth_m=peak_m if keep_rasters else None,
        balance=None,
        solver_seconds=None,
        timed=maps.minutes is not None,
        assumptions=notes,
        readings=readings,
    )


def _weights(index: int, minutes: FloatArray, ends_min: FloatArray) -> FloatArray:
    """One map's share in each turn. Before the first map, the water rises from nothing."""
    alone = (np.arange(len(minutes)) == index).astype(float)
    if minutes[0] > 0:
        minutes, alone = np.insert(minutes, 0, 0), np.insert(alone, 0, 0)
    return np.asarray(np.interp(ends_min, minutes, alone))


def _blend(turns_m: FloatArray, weights: FloatArray, map_m: FloatArray) -> None:
    for turn in np.flatnonzero(weights):
        turns_m[turn] += np.float32(weights[turn]) * map_m


def _on_terrain(values: FloatArray, maps: DepthMaps, terrain: Terrain) -> FloatArray:
    origin, target = (maps.transform, maps.crs), (terrain.transform, terrain.crs)
    return resample(values, origin, target, terrain.raw_m.shape, Resampling.nearest)


def _timing(maps: DepthMaps, ends_min: FloatArray) -> list[Message]:
    if maps.minutes is None:
        return [message("depth.untimed")]
    held = maps.minutes[-1] <= ends_min[-2]
    return [message("depth.held", minutes=maps.minutes[-1])] if held else []


def _reach(district: District, street_m: FloatArray, name: str) -> list[Message]:
    """How much of the district the map leaves out, and whether it floods any of it."""
    on_board = street_m[:, district.streets["hex"].to_numpy() != OFF_BOARD]
    unknown = np.isnan(on_board[-1])
    if unknown.all():
        raise InputError(
            f"{name} gives no depth on any street of the district. Give a map that covers it, or "
            "add ::gaps=dry after its name if nodata means dry ground."
        )
    said = [message("depth.uncovered", share=unknown.mean())] if unknown.any() else []
    return said if (on_board > 0).any() else [*said, message("depth.no_water")]
