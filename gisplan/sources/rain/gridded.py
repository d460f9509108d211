"""Rain from radar, satellite or model grids: what their values mean, and each shape's mean."""

import re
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
from gisplan.sources.files.text import words
from gisplan.sources.files.units import header_units, rain_units
from gisplan.sources.geometry.crs import EARTH, LON_LAT, Pair, project_points
from gisplan.sources.grids.coverage import Coverage, closed_rings, cover, pixels_under
from gisplan.sources.grids.files import open_frames
from gisplan.sources.grids.frame import Frame
from gisplan.sources.grids.grid import Grid
from gisplan.sources.grids.names import Wanted, period_in_name
from gisplan.sources.grids.steps import positions, usual_step_min
from gisplan.sources.rain.amounts import check_records, step_depths
from gisplan.sources.rain.gaps import fill_gaps
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.timeline import (
    Periods,
    counted,
    make_timeline,
    refuse_climate,
)
from gisplan.sources.rain.totals import doubt_record, is_running, typed_totals
from gisplan.sources.rain.transpose import (
    Heaviest,
    by_centrality,
    choose_anchor,
    find_heaviest,
    moved,
)
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.times import Dating, Times, written

COARSE_M = 3000
STORM_PIXEL_M = 5000  # a single larger pixel may hold a whole storm
RAIN = Wanted(
    "rain",
    (
        r"precipitation(_cal)?|precip(_?rate)?|pr|tp|apcp|tprate|prcp|rain(fall)?(_?rate)?|rate|rr",
        r"acrr|prate|(lwe_)?(thickness_of_)?(precipitation|rainfall)_(amount|flux|rate)",
        r"(?!.*(prob|qual(?!ity_control)|error|flag|type|snow|dbz))"
        r".*(precip|rain(?<!terrain)|qpe).*",
    ),
    {
        "radar reflectivity (dBZ)": r"dbz[a-z]?|^t[hv]$|reflectivity",
        "a measure of quality": r"qind|quality(?!_control)|prob(ability)?|error|flags?|mask",
        "other weather": r"^(snow.*|k|h?pa|t2m|[uv]10)$|type_instant|p(recip[a-z]*_)?type"
        r"|temperature|wind|pressure|humidity",
    },
)
REANALYSIS_MIN = 60


def read_grids(request: RainRequest, shapes: GeoSeries) -> Rain:
    """Rain on each shape, from grids.

    Only the window under the shapes is read, unless the storm must first be found.
    """
    source = request.source
    request = replace(request, step_min=typed_totals(source)[1] or request.step_min)
    with open_frames(source, replace(RAIN, unplaced=shapes.crs is None)) as frames:
        periods = _possible_periods(request, frames)
        line, grid = _grid_timeline(request, frames, periods), frames[0].grid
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
    rain = step_depths(request, line, amounts_mm, _from_ecmwf(frames[0]))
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
            units=request.source.get("units") or request.units or _declared_units([first]),
        ),
        message("read.period", first=start, last=end),
        zone if rain.dated else None,
        message("read.step", minutes=np.median(np.diff(rain.edges_min))),
        message("read.total", amount=rain.mm.sum(axis=0).mean(), units="mm"),
    )


def _sample(
    frames: Sequence[Frame], line: Periods, coverage: Coverage, faulty: BoolArray | None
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


def _from_ecmwf(frame: Frame) -> bool:
    """Whether it is ECMWF's `tp`, whose periods only the user can tell.

    ERA5 gives each hour's rain, ERA5-Land the total since 00 UTC and a forecast the total since
    its start, all as `tp` in metres with nothing to tell them apart.
    """
    named = any(
        words(name) in ("tp", "total_precipitation", "total_precipitation_m")
        for name in frame.names
    )
    return named and frame.units == "m" and frame.start_min is None


def _possible_periods(request: RainRequest, frames: Sequence[Frame]) -> dict[float, str]:
    """The minutes that each value may cover, where the file gives only the end of each."""
    first, last = frames[0], frames[-1]
    rate = (
        units := rain_units(request.source.get("units") or request.units or first.units)
    ) and units.per_min
    if len(frames) < 2 or first.end_min is None or last.start_min is not None or rate:
        return {}
    step_min = round(usual_step_min(np.array([frame.end_min for frame in frames])), 1)
    periods = {step_min: "the time since the value before"}
    if _from_ecmwf(first) and step_min > REANALYSIS_MIN:
        periods[REANALYSIS_MIN] = "as in ERA5, whose other hours are then gaps; add ::gaps=fill"
    if typed_min := typed_totals(request.source)[1]:
        return periods | {typed_min: ""}
    # A file of many steps may be named for the length of the whole storm.
    apart = first.source.path != frames[1].source.path
    one, other = ([*frame.names, frame.source.path.stem * apart] for frame in (first, last))
    for minutes in set(map(period_in_name, one)) & set(map(period_in_name, other)):
        periods = {minutes: "as its name says"} | periods if minutes else periods
    return periods


def _grid_timeline(
    request: RainRequest, frames: Sequence[Frame], periods: dict[float, str]
) -> Periods:
    """The file's own periods, else whole days, else the one of `periods` that the user chose."""
    first = frames[0]
    ends = Times(np.array([frame.end_min for frame in frames], float), first.dated)
    if first.end_min is not None and len(frames) > 1:
        refuse_climate(request.source, float(np.diff(ends.minutes).min()))
    declared = _declared_units(frames)
    if first.end_min and first.start_min and rain_units(declared):
        # A day's total in mm is a rate in mm/day too.
        as_rate = rain_units(f"{declared}/{first.end_min - first.start_min:.0f}min")
        request = (
            replace(request, units=None) if as_rate == rain_units(request.units or "") else request
        )
    units = request.settle_units(declared, first.integers)
    running = is_running(request.source, *first.names)
    starts_min = np.array([frame.start_min for frame in frames], float)
    days = all(frame.whole_day for frame in frames) and not _from_ecmwf(first)
    if first.end_min is None:
        ends = counted(request, positions(frames, request.step_min or 1), units)
    elif running or np.isfinite(starts_min).any():
        pass
    elif days and (request.step_min or DAY_MIN * (len(frames) > 1)) == DAY_MIN:
        starts_min, ends = ends.minutes, replace(ends, minutes=ends.minutes + DAY_MIN)
    elif len(periods) > 1 and request.step_min in periods:
        starts_min = ends.minutes - (request.step_min or 0)
    # A forecast's first field, at hour 0, has no period.
    bounded = np.isfinite(starts_min[1:]).all() and np.isfinite(starts_min).any()
    return make_timeline(request, units, ends, starts_min if bounded else None, running)


def _declared_units(frames: Sequence[Frame]) -> str:
    """The units that all the frames share, from their metadata, a band's label or the name."""
    first = frames[0]
    for frame in frames:
        if "dbz" in frame.units.lower():
            raise RAIN.refusal(frame.source, "radar reflectivity (dBZ)")
        if frame.units != first.units and rain_units(frame.units) != rain_units(first.units):
            raise InputError(
                f"{frame.source} is in {frame.units or 'no units'}, but {first.source.path.name} "
                f"is in {first.units or 'no units'}. Keep to one product."
            )
    named = re.search(r"[a-z]_(mm(_?(per_)?hr?)?|inch(es)?)[_\dt]*$", words(first.source.path.stem))
    labels = filter(rain_units, map(header_units, first.names))
    return first.units or next(labels, named[1] if named else "")
