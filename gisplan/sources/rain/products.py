"""What a series of rain grids means: its variable, its units and the period of each value."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gisplan.errors import InputError
from gisplan.sources.files.text import words
from gisplan.sources.files.units import header_units, rain_units
from gisplan.sources.grids.frame import Frame
from gisplan.sources.grids.names import Wanted, period_in_name
from gisplan.sources.grids.steps import positions, usual_step_min
from gisplan.sources.rain.model import RainRequest
from gisplan.sources.rain.timeline import (
    Timeline,
    counted,
    make_timeline,
    refuse_climate,
)
from gisplan.sources.rain.totals import is_running, typed_totals
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.times import Times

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


def from_ecmwf(frame: Frame) -> bool:
    """ERA5 gives each hour's rain, ERA5-Land the total since 00 UTC and a forecast the total since
    its start, all as `tp` in metres with nothing to tell them apart."""
    named = any(
        words(name) in ("tp", "total_precipitation", "total_precipitation_m")
        for name in frame.names
    )
    return named and frame.units == "m" and frame.start_min is None


def possible_periods(request: RainRequest, frames: Sequence[Frame]) -> dict[float, str]:
    """The minutes that each value may cover, where the file gives only the end of each."""
    first, last = frames[0], frames[-1]
    rate = (
        units := rain_units(request.source.get("units") or request.units or first.units)
    ) and units.per_min
    if len(frames) < 2 or first.end_min is None or last.start_min is not None or rate:
        return {}
    step_min = round(usual_step_min(np.array([frame.end_min for frame in frames])), 1)
    periods = {step_min: "the time since the value before"}
    if from_ecmwf(first) and step_min > REANALYSIS_MIN:
        periods[REANALYSIS_MIN] = "as in ERA5, whose other hours are then gaps; add ::gaps=fill"
    if typed_min := typed_totals(request.source)[1]:
        return periods | {typed_min: ""}
    # A file of many steps may be named for the length of the whole storm.
    apart = first.source.path != frames[1].source.path
    one, other = ([*frame.names, frame.source.path.stem * apart] for frame in (first, last))
    for minutes in set(map(period_in_name, one)) & set(map(period_in_name, other)):
        periods = {minutes: "as its name says"} | periods if minutes else periods
    return periods


def grid_timeline(
    request: RainRequest, frames: Sequence[Frame], periods: dict[float, str]
) -> Timeline:
    """The file's own periods, else whole days, else the one of `periods` that the user chose."""
    first = frames[0]
    ends = Times(np.array([frame.end_min for frame in frames], float), first.dated)
    if first.end_min is not None and len(frames) > 1:
        refuse_climate(request.source, float(np.diff(ends.minutes).min()))
    declared = declared_units(frames)
    if first.end_min and first.start_min and rain_units(declared):
        # A day's total in mm is a rate in mm/day too.
        as_rate = rain_units(f"{declared}/{first.end_min - first.start_min:.0f}min")
        request = (
            replace(request, units=None) if as_rate == rain_units(request.units or "") else request
        )
    units = request.settle_units(declared, first.integers)
    running = is_running(request.source, *first.names)
    starts_min = np.array([frame.start_min for frame in frames], float)
    days = all(frame.whole_day for frame in frames) and not from_ecmwf(first)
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


def declared_units(frames: Sequence[Frame]) -> str:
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
