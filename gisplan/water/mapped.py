"""A flood from someone else's map, in place of our own water."""

from dataclasses import replace

import numpy as np
from pyproj import CRS
from rasterio.warp import Resampling
from scipy import ndimage

from gisplan.arrays import FloatArray
from gisplan.district.model import OFF_BOARD, District
from gisplan.district.terrain.model import Terrain
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.sources.depths.model import Canvas, DepthMaps
from gisplan.sources.grids.rasters import resample
from gisplan.water.depths.readings import Readings, place_probes
from gisplan.water.flood import Flood
from gisplan.water.following.recorder import Recorder
from gisplan.water.rasters import Rasters
from gisplan.water.storms.steps import check_duration
from gisplan.water.storms.storm import Storm

AT_ONCE_MIN = 1.0  # when the water of a map with no times stands


def canvas_of(terrain: Terrain) -> Canvas:
    """The terrain's grid, for a map to be read onto."""
    rows, columns = terrain.raw_m.shape
    return Canvas((rows, columns), terrain.transform, CRS(terrain.crs))


def mapped_flood(
    district: District, maps: DepthMaps, name: str, keep_rasters: bool = True
) -> Flood:
    """A flood from the user's depth maps.

    Maps keep their own times. Depth is linear between them, and rises from nothing before.
    """
    timed, end_min = maps.minutes is not None, max(maps.lasts_min or 0, AT_ONCE_MIN)
    minutes = np.unique([AT_ONCE_MIN, end_min]) if maps.minutes is None else maps.minutes
    check_duration(minutes[-1], name)
    values = maps.read(0)
    if {"depth.metres", "depth.no_shallows"} <= {note.key for note in maps.notes}:
        _refuse_levels(_on_terrain(values, maps, district.terrain), district.terrain, name)
    probes = place_probes(district, maps.transform, maps.crs.to_wkt(), values.shape)
    recorder = Recorder(len(probes.cells), keep_rasters)
    watched_peak_m = probes.read(values)
    peak_m = np.full(district.terrain.raw_m.shape, np.nan, np.float32)
    for index, minute in enumerate(minutes):
        report("Reading the depths", index / len(minutes))
        values = maps.read(index) if timed and index else values
        watched_m = probes.read(values)
        watched_peak_m = np.fmax(watched_peak_m, watched_m)
        moments = [(0.0, 0)] * int(index == 0 and minute > 0) + [(minute, 1)]
        for moment, share in moments:
            recorder.add(moment, watched_m * share)
        if recorder.frames is not None:
            on_terrain = _on_terrain(values, maps, district.terrain)
            peak_m = np.fmax(peak_m, on_terrain)
            for moment, share in moments:
                recorder.frames.add(moment, on_terrain * share)
    readings = Readings(probes, recorder.depths(watched_peak_m), timed, lasts=timed)
    notes = (
        message("depth.mapped", file=name),
        *maps.notes,
        *_timing(maps, still_wet=bool((watched_m > 0).any())),
        *_reach(district, readings, name),
    )
    storm = Storm.dry(message("depth.title", file=name), len(district.hexes), minutes[-1])
    storm = replace(storm, assumptions=notes)
    frames = recorder.frames
    rasters = None if frames is None else Rasters(recorder.minutes, frames, peak_m)
    return Flood(storm, storm.rain_mm, readings, rasters, None, None, notes)


def _on_terrain(values: FloatArray, maps: DepthMaps, terrain: Terrain) -> FloatArray:
    origin, target = (maps.transform, maps.crs), (terrain.transform, terrain.crs)
    return resample(values, origin, target, terrain.raw_m.shape, Resampling.nearest)


def _refuse_levels(values_m: FloatArray, terrain: Terrain, name: str) -> None:
    """Refuse a map of water levels: at a flood's edge they equal the ground, and depths are 0."""
    wet = values_m > 0
    edge = wet & ~ndimage.binary_erosion(wet, border_value=1) & ~terrain.open_water
    edge &= ~np.isnan(terrain.ground_m)
    if not edge.any():
        return
    edge_m, ground_m = values_m[edge], terrain.ground_m[edge]
    on_the_ground = np.mean(np.abs(edge_m - ground_m) < edge_m / 4) > 0.5
    if on_the_ground and np.nanmedian(terrain.ground_m[wet]) < np.median(ground_m):
        raise InputError(
            f"{name} seems to hold water levels: at the flood's edge it has the ground's height, "
            f"about {np.median(edge_m):.1f} m. Export the depth above the ground. If it does hold "
            "depths, add ::units=m after its name."
        )


def _timing(maps: DepthMaps, still_wet: bool) -> list[Message]:
    if maps.minutes is not None:
        return [message("depth.ends_wet", hours=maps.minutes[-1] / 60)] if still_wet else []
    if maps.lasts_min:
        return [message("depth.stands", hours=maps.lasts_min / 60)]
    return [message("depth.untimed")]


def _reach(district: District, readings: Readings, name: str) -> list[Message]:
    """How much of the district the map leaves out, and whether it floods any of it."""
    peak_m = readings.streets.peak_m[district.streets["hex"].to_numpy() != OFF_BOARD]
    unknown = np.isnan(peak_m)
    if unknown.all():
        raise InputError(
            f"{name} gives no depth on any street of the district. Give a map that covers it, or "
            "add ::gaps=dry after its name if nodata means dry ground."
        )
    said = [message("depth.uncovered", share=unknown.mean())] if unknown.any() else []
    return said if (peak_m > 0).any() else [*said, message("depth.no_water")]
