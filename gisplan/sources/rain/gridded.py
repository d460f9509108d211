"""Rain from radar, satellite or model grids, as the mean over each shape."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoSeries

from gisplan.arrays import BoolArray, FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.sources.files.limits import MAX_FRAME_PIXELS, MAX_RAIN_PIXELS
from gisplan.sources.geometry.crs import EARTH, LON_LAT, Pair, project_points
from gisplan.sources.grids.coverage import Coverage, closed_rings, cover, pixels_under
from gisplan.sources.grids.files import open_frames
from gisplan.sources.grids.frame import Frame
from gisplan.sources.grids.grid import Grid
from gisplan.sources.rain.amounts import check_records, step_depths
from gisplan.sources.rain.gaps import fill_gaps
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.products import (
    RAIN,
    declared_units,
    from_ecmwf,
    grid_timeline,
    possible_periods,
)
from gisplan.sources.rain.timeline import Timeline
from gisplan.sources.rain.totals import doubt_record, typed_totals
from gisplan.sources.rain.transpose import (
    Heaviest,
    by_centrality,
    choose_anchor,
    find_heaviest,
    moved,
)
from gisplan.sources.tables.times import Dating, written

COARSE_M = 3000
STORM_PIXEL_M = 5000  # a single larger pixel may hold a whole storm


def read_grids(request: RainRequest, shapes: GeoSeries) -> Rain:
    """Only the window under the shapes is read, unless the storm must first be found."""
    source = request.source
    request = replace(request, step_min=typed_totals(source)[1] or request.step_min)
    with open_frames(source, replace(RAIN, unplaced=shapes.crs is None)) as frames:
        periods = possible_periods(request, frames)
        line, grid = grid_timeline(request, frames, periods), frames[0].grid
        source.settle()
        request.check_minutes(line.ends_min[-1] - line.starts_min[0])
        notes, faulty = list[Message](), None
        if not request.transpose:
            rings = grid.locate(*closed_rings(shapes), shapes.crs)
        elif (heaviest := find_heaviest(frames, line, _pixel_m(grid) < STORM_PIXEL_M)).total_mm:
            rings, faulty = _transposed(grid, heaviest, shapes), heaviest.faulty
            notes.append(heaviest.note(grid))
            notes += [message("grid.spikes", count=faulty.sum())] if faulty.any() else []
        elif heaviest.measured.any():
            edges_min = np.array([line.starts_min[0], line.ends_min[-1]])
            return Rain(edges_min, np.zeros((1, len(shapes))), line.dated)
        else:
            raise InputError(f"{source} holds nothing but nodata. Give a file with rain in it.")
        amounts_mm, partly = _sample(frames, line, _coverage(request, grid, rings), faulty)
    rain = step_depths(request, line, amounts_mm, from_ecmwf(frames[0]))
    if len(periods) == 1 and not (line.bounded or line.carried.any() or source.get("totals")):
        wettest_mm = amounts_mm[:, np.nansum(amounts_mm, axis=0).argmax()]
        partly += doubt_record(source, line.ends_min, wettest_mm)
    if len(periods) > 1 and not (request.step_min or line.carried.any()):
        answers = {f"{minutes:g}min": meaning for minutes, meaning in periods.items()}
        source.ask("step", "How long a period does each value cover?", answers)
        source.settle()
    check_records(source, rain)
    rain = fill_gaps(source, rain, shapely.get_coordinates(shapes.centroid))
    if shapes.crs and (pixel_m := _pixel_m(grid)) > COARSE_M:
        partly.append(message("rain.coarse_pixels", km=pixel_m / 1000))
    said = _understood(request, frames[0], rain)
    dating = Dating() if frames[0].utc else Dating(zone=None)
    return replace(rain, notes=(said, *notes, *rain.notes, *partly), dating=dating)


def _understood(request: RainRequest, first: Frame, rain: Rain) -> Message:
    start, end = (written(rain.edges_min[at], rain.dated) for at in (0, -1))
    zone = message("read.zone", zone="UTC") if first.utc else message("read.no_zone")
    return request.source.understood(
        message("read.variable", name=first.names[0][:60]) if first.names else None,
        message(
            "read.units",
            units=request.source.get("units") or request.units or declared_units([first]),
        ),
        message("read.period", first=start, last=end),
        zone if rain.dated else None,
        message("read.step", minutes=np.median(np.diff(rain.edges_min))),
        message("read.total", amount=rain.mm.sum(axis=0).mean(), units="mm"),
    )


def _sample(
    frames: Sequence[Frame], line: Timeline, coverage: Coverage, faulty: BoolArray | None
) -> tuple[FloatArray, list[Message]]:
    places = coverage.shares.shape[0]
    amounts_mm, ever_partly = np.empty((len(line.rows), places)), np.zeros(places, bool)
    for step, row in enumerate(line.rows):
        report("Reading the rain", step / len(line.rows))
        pixels_mm = line.amount_mm(step, frames[row].read(coverage.window))
        if faulty is not None:
            pixels_mm[faulty[coverage.window]] = np.nan
        amounts_mm[step], partly = coverage.mean(pixels_mm)
        ever_partly |= partly
    said = message("rain.gap_in_part", count=ever_partly.sum(), places=places)
    return amounts_mm, [said] if ever_partly.any() else []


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


def _pixel_m(grid: Grid) -> float:
    """The width on the ground of the middle pixel, from its diagonal."""
    row, column = (size // 2 for size in grid.shape)
    return (
        float(EARTH.inv(*grid.centre(row, column), *grid.centre(row - 1, column - 1))[2]) / 2**0.5
    )
