"""Rain from radar, satellite or model grids, as the mean over each shape."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoSeries

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.sources.geometry.crs import LON_LAT, Pair, project_points
from gisplan.sources.grids.coverage import Coverage, closed_rings, cover, pixels_under
from gisplan.sources.grids.files import open_frames
from gisplan.sources.grids.frame import Frame, Wanted
from gisplan.sources.grids.grid import Grid
from gisplan.sources.grids.steps import positions
from gisplan.sources.limits import MAX_FRAME_PIXELS, MAX_RAIN_PIXELS
from gisplan.sources.rain.amounts import check_records, step_depths
from gisplan.sources.rain.gaps import fill_gaps
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.timeline import (
    Timeline,
    counted,
    is_running,
    make_timeline,
    refuse_climate,
)
from gisplan.sources.rain.transpose import (
    Heaviest,
    by_centrality,
    choose_anchor,
    find_heaviest,
    moved,
)
from gisplan.sources.tables.times import Times
from gisplan.sources.units import header_units, rain_units

RAIN_NAMES = (
    r"precipitation(cal)?|precip(rate)?|pr|tp|apcp|tprate|prcp|rain(fall)?(_?rate)?|rate|rr",
    r"acrr|prate|(lwe_)?(thickness_of_)?(precipitation|rainfall)_(amount|flux|rate)",
    r"(?!.*(prob|qual|error|flag|type|snow)).*(precip|rain(?<!terrain)|qpe).*",
    r"dbz.*|th|.*reflectivity.*",
)
REFLECTIVITY = re.compile(r"(?<![a-z])dbz|reflectivity", re.IGNORECASE)
COARSE_M = 3000


def read_grids(request: RainRequest, shapes: GeoSeries) -> Rain:
    """Only the window under the shapes is read, unless the storm must first be found."""
    source = request.source
    with open_frames(source, Wanted("rain", RAIN_NAMES, shapes.crs is None)) as frames:
        line, grid = _timeline(request, frames), frames[0].grid
        request.check_minutes(line.ends_min[-1] - line.starts_min[0])
        notes: tuple[Message, ...] = ()
        if not request.transpose:
            rings = grid.locate(*closed_rings(shapes), shapes.crs)
        elif (heaviest := find_heaviest(frames, line)).total_mm:
            rings, notes = _transposed(grid, heaviest, shapes), (heaviest.note(grid),)
        elif heaviest.measured.any():
            edges_min = np.array([line.starts_min[0], line.ends_min[-1]])
            return Rain(edges_min, np.zeros((1, len(shapes))), line.dated)
        else:
            raise InputError(f"{source} holds nothing but nodata. Give a file with rain in it.")
        amounts_mm, partly = _sample(frames, line, _coverage(request, grid, rings))
    rain = step_depths(request, line, amounts_mm)
    check_records(source, rain)
    rain = fill_gaps(source, rain, shapely.get_coordinates(shapes.centroid))
    return replace(rain, notes=(*notes, *rain.notes, *partly, *_coarseness(shapes, rings)))


def _sample(
    frames: Sequence[Frame], line: Timeline, coverage: Coverage
) -> tuple[FloatArray, list[Message]]:
    places = coverage.shares.shape[0]
    amounts_mm, ever_partly = np.empty((len(line.rows), places)), np.zeros(places, bool)
    for step, row in enumerate(line.rows):
        report("Reading the rain", step / len(line.rows))
        pixels_mm = line.amount_mm(step, frames[row].read(coverage.window))
        amounts_mm[step], partly = coverage.mean(pixels_mm)
        ever_partly |= partly
    said = message("rain.gap_in_part", count=ever_partly.sum(), places=places)
    return amounts_mm, [said] if ever_partly.any() else []


def _timeline(request: RainRequest, frames: Sequence[Frame]) -> Timeline:
    first = frames[0]
    ends = Times(np.array([frame.end_min for frame in frames], float), first.dated)
    if first.end_min is not None and len(frames) > 1:
        refuse_climate(request.source, float(np.diff(ends.minutes).min()))
    units = request.settle_units(_declared_units(frames))
    running = is_running(request.source, first.about)
    if first.end_min is None:
        ends = counted(request, positions(frames, request.step_min or 1), units)
    starts_min = np.array([frame.start_min for frame in frames], float)
    # A forecast's first field, at hour 0, has no period.
    bounded = np.isfinite(starts_min[1:]).all() and np.isfinite(starts_min).any()
    return make_timeline(request, units, ends, starts_min if bounded else None, running)


def _declared_units(frames: Sequence[Frame]) -> str:
    """The units that all the frames share, from their metadata or a band's label."""
    first = frames[0]
    for frame in frames:
        if REFLECTIVITY.search(
            frame.units if rain_units(frame.units) else f"{frame.units} {frame.about}"
        ):
            raise InputError(
                f"{frame.source} holds radar reflectivity (dBZ), which is not rain and cannot be "
                "read as millimetres. Give the provider's rain rate or accumulation product."
            )
        if frame.units != first.units and rain_units(frame.units) != rain_units(first.units):
            raise InputError(
                f"{frame.source} is in {frame.units or 'no units'}, but {first.source.path.name} "
                f"is in {first.units or 'no units'}. Keep to one product."
            )
    labelled = header_units(first.about.split("\n")[0])
    return first.units or (labelled if rain_units(labelled) else "")


def _transposed(grid: Grid, heaviest: Heaviest, shapes: GeoSeries) -> Pair:
    centres_m = shapely.get_coordinates(shapes.centroid)
    lon, lat = project_points(centres_m[:, 0], centres_m[:, 1], shapes.crs, LON_LAT)
    anchor = choose_anchor(grid, heaviest, (lon, lat), by_centrality(centres_m))
    rings = project_points(*closed_rings(shapes), shapes.crs, LON_LAT)
    target = grid.centre(heaviest.row, heaviest.column)
    return grid.locate(*moved(*rings, (lon[anchor], lat[anchor]), target), LON_LAT)


def _coverage(request: RainRequest, grid: Grid, rings: Pair) -> Coverage:
    source = request.source
    too_fine = InputError(
        f"{source} has over {MAX_RAIN_PIXELS:,} pixels on the district, far finer than rain is "
        "measured. Average it to pixels of 50 m or more."
    )
    if pixels_under(grid, *rings) > MAX_RAIN_PIXELS:
        raise too_fine
    coverage = cover(grid, *rings)
    if coverage is None:
        lon, lat = grid.centre(grid.shape[0] // 2, grid.shape[1] // 2)
        raise InputError(
            f"{source} does not overlap the district: its centre is at longitude {lon:.2f}, "
            f"latitude {lat:.2f}. Add --transpose to move its heaviest rain over the district, "
            f"or correct its CRS, as in {source.spelled(crs='EPSG:4326')}."
        )
    if coverage.shares.shape[1] > MAX_FRAME_PIXELS:
        raise too_fine
    return coverage


def _coarseness(shapes: GeoSeries, rings: Pair) -> tuple[Message, ...]:
    """Warn of pixels wider than a cloudburst."""
    outline = np.nan_to_num(np.stack(rings, axis=-1), posinf=0, neginf=0)
    pixels = shapely.area(shapely.polygons(outline))
    pixel_m = np.sqrt(shapes.area.to_numpy()[np.argmax(pixels)] / pixels.max())
    return (message("rain.coarse_pixels", km=pixel_m / 1000),) if pixel_m > COARSE_M else ()
