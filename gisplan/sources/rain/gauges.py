"""Rain from a table of gauges. Each shape takes the rain of its nearest gauge (Thiessen)."""

import re
from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoSeries
from scipy.spatial import KDTree

from gisplan.arrays import FloatArray, IntArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.limits import MAX_GAUGE_READINGS
from gisplan.sources.files.text import plain
from gisplan.sources.files.units import RainUnits
from gisplan.sources.geometry.crs import LON_LAT, project_points
from gisplan.sources.grids.steps import usual_step_min
from gisplan.sources.rain.amounts import check_records, spread, step_depths
from gisplan.sources.rain.gaps import fill_gaps
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.timeline import counted, make_timeline
from gisplan.sources.rain.totals import doubt_record, stated_totals, unrolled
from gisplan.sources.rain.transpose import by_centrality, moved
from gisplan.sources.tables.codes import DAY_STARTS_MIN, DAYS_COVERED, SINCE_HOURLY_REPORT
from gisplan.sources.tables.points import (
    has_places,
    one_station,
    read_places,
    read_series_table,
    series_rows,
)
from gisplan.sources.tables.series import (
    RAIN,
    Column,
    faults,
    in_order,
    once_each,
    period_facts,
    read_column,
    settle_units,
)
from gisplan.sources.tables.stamps import DAY_MIN
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.times import (
    START_HEADER,
    Times,
    period_lengths_min,
    read_times,
    time_columns,
)

TRACES = dict.fromkeys(("t", "tr", "trace", "traces", "ip", "<0.1", "<0,1", "<0.01"), "0")
FURTHEST_M = 50_000
ABOUT_TOTALS = re.compile(r"(?i)total|sum\b|cumul|amount|value|rolling")
LARGEST_TIP_MM = 1.0
LONGEST_TIP_MIN = 60.0  # a bucket that tips after a longer wait has filled in this time
LEAST_JUMP_MM = 25


def read_gauges(request: RainRequest, shapes: GeoSeries) -> Rain:
    """One row per gauge and time. A single gauge needs no position."""
    source = request.source
    table = read_series_table(source, ("rain", "rainfall", "precipitation", "pluie"))
    table = one_station(table, "gauge")
    table, column = read_column(table, RAIN, TRACES)
    column = replace(column, values=_as_fallen(table, column))
    groups: list[IntArray] = [np.arange(len(table))]
    if has_places(table):
        groups = [rows for _, rows in series_rows(table, "gauge")]
    units = _units(request, table, column)
    rain = _together(request, _logs(request, table, column, request.settle_units(units), groups))
    check_records(source, rain)
    centres_m = shapely.get_coordinates(shapes.centroid)
    gauges_m = centres_m[:1]
    if has_places(table):
        first_rows = [rows[0] for rows in groups]
        rain, gauges_m = _placed(request, table, first_rows, rain, shapes)
    distances_m, nearest = KDTree(gauges_m).query(centres_m)
    if has_places(table) and distances_m.min() > FURTHEST_M:
        raise InputError(
            f"{source}: the nearest gauge is {distances_m.min() / 1000:,.0f} km from the district. "
            "Check that lon and lat are not swapped, or add --transpose."
        )
    near = KDTree(centres_m).query(gauges_m)[0] <= FURTHEST_M
    near[nearest] = True
    rain = fill_gaps(source, replace(rain, mm=rain.mm[:, near]), gauges_m[near], gauges=True)
    mm = rain.mm[:, (np.cumsum(near) - 1)[nearest]]
    line = source.understood(
        message("read.column", name=column.header.removeprefix("column ")),
        message("read.units", units="inches" if units == "in" else units),
        *period_facts(Times(rain.edges_min, rain.dated, rain.dating), *rain.edges_min[[0, -1]]),
        message("read.total", amount=mm.sum(axis=0).mean(), units="mm"),
    )
    said = message("rain.gauges", count=len(set(nearest)))
    return replace(rain, mm=mm, notes=(line, *rain.notes, said))


def _as_fallen(table: Table, column: Column) -> FloatArray:
    """The values, with zero for a comment's mark of a trace, and with a total of several days
    shared among the blank ones before it."""
    values = column.values.copy()
    for mark in re.findall(r"(-\d+) for <", column.about):
        values[values == int(mark)] = 0
    for header in (header for header in table.headers if plain(header) == DAYS_COVERED):
        days = table.numbers(header).clip(max=len(table))
        for row in np.flatnonzero(days > 1):
            covered = slice(max(row + 1 - int(days[row]), 0), row + 1)
            if np.isnan(values[covered][:-1]).all():
                values[covered] = values[row] / len(values[covered])
    return values


def _units(request: RainRequest, table: Table, column: Column) -> str:
    """The rain's units. `--rain-units` counts only where the file does not state them."""
    if request.units and not column.sure and not table.source.get("units"):
        return request.units
    possible = {"mm": "a total for each step", "mm/h": "a rate", "in": "inches in each step"}
    if not (np.nan_to_num(column.values) % 1).any():
        possible["0.1mm"] = "tenths in each step"
    return settle_units(table, column, dict.fromkeys(column.units, "") | possible)


def _together(request: RainRequest, gauges: list[Rain]) -> Rain:
    """One record from all the gauges, each cut at the times of all the others."""
    edges_min = np.unique(np.concatenate([gauge.edges_min for gauge in gauges]))
    request.check_minutes(float(np.ptp(edges_min)))
    if len(edges_min) * len(gauges) > MAX_GAUGE_READINGS:
        raise InputError(
            f"{request.source} has {len(gauges):,} gauges at {len(edges_min):,} different times. "
            "Keep only the gauges near the district."
        )
    columns = [spread(g.edges_min[:-1], g.edges_min[1:], g.mm, edges_min) for g in gauges]
    notes = {note.key: note for gauge in gauges for note in gauge.notes}
    return replace(
        gauges[0], edges_min=edges_min, mm=np.hstack(columns), notes=tuple(notes.values())
    )


def _placed(
    request: RainRequest, table: Table, rows: list[int], rain: Rain, shapes: GeoSeries
) -> tuple[Rain, FloatArray]:
    """The gauges in the shapes' CRS, with the wettest at their middle if it is transposed."""
    west, south, east, north = shapes.total_bounds
    around = west - FURTHEST_M, south - FURTHEST_M, east + FURTHEST_M, north + FURTHEST_M
    points = read_places(table, rows, shapes.crs, around)
    if request.transpose:
        lon, lat = shapely.get_coordinates(points.to_crs(LON_LAT)).T
        totals_mm = np.nansum(rain.mm, axis=0)
        wettest = int(np.argmax(totals_mm))
        centres = shapes.centroid
        middle = centres.to_crs(LON_LAT).iloc[by_centrality(shapely.get_coordinates(centres))[0]]
        east_of, north_of = moved(lon, lat, (lon[wettest], lat[wettest]), (middle.x, middle.y))
        said = message(
            "rain.transposed_gauge", mm=totals_mm[wettest], lon=lon[wettest], lat=lat[wettest]
        )
        gauges_m = np.stack(project_points(east_of, north_of, LON_LAT, shapes.crs), axis=1)
        return replace(rain, notes=(said, *rain.notes)), gauges_m
    gauges_m = shapely.get_coordinates(points.to_crs(shapes.crs) if shapes.crs else points)
    return rain, np.nan_to_num(gauges_m, posinf=2e7, neginf=-2e7)


def _logs(
    request: RainRequest, table: Table, column: Column, units: RainUnits, groups: list[IntArray]
) -> list[Rain]:
    """The rain of each gauge, whose rows are in `groups`."""
    for rows in groups:
        if len(rows) == 1 < len(table) and not request.step_min:
            raise InputError(
                f"{table.where(rows[0])} is the only reading at its position. Write a gauge's "
                "position alike on all its rows, or add --rain-step if each has one reading."
            )
    timed = None if request.source.choice("times", "ignore") else read_times(table, groups)
    lengths_min = period_lengths_min(table, timed[0][1].dating) if timed else None
    if timed and plain(column.header) in SINCE_HOURLY_REPORT:
        lengths_min = np.zeros(len(table))
        for rows, times in timed:
            lengths_min[rows] = _since_report_min(times.minutes)
    stamped_first = timed and START_HEADER.match(plain(time_columns(table)[0]))
    timed = timed or [(rows, counted(request, _positions(table, rows), units)) for rows in groups]
    return [
        _log(request, table, column, units, rows, times, lengths_min, bool(stamped_first))
        for rows, times in timed
    ]


def _log(
    request: RainRequest,
    table: Table,
    column: Column,
    units: RainUnits,
    rows: IntArray,
    times: Times,
    lengths_min: FloatArray | None,
    stamped_first: bool,
) -> Rain:
    stamps = np.unique(times.minutes)
    step_min = usual_step_min(stamps) if len(stamps) > 1 else request.step_min or 0
    rate = bool(units.per_min)
    source, notes = table.source, list[Message]()
    comments = " ".join(filter(ABOUT_TOTALS.search, table.preamble))
    totals, period_min = (
        ("", 0.0) if rate else stated_totals(source, column.about, comments, step_min)
    )
    doubts: tuple[Message, ...] = ()
    whole_mm = column.values[rows] * units.mm
    if times.dated and not (
        rate or totals or lengths_min is not None or _are_tips(times, whole_mm)
    ):
        order = np.argsort(times.minutes, kind="stable")
        doubts = doubt_record(source, times.minutes[order], whole_mm[order])
    rows, times = in_order(table, rows, times, period_min if totals == "rolling" else 0)
    stepped = not rate and totals != "running" and lengths_min is None
    tips = stepped and _are_tips(times, column.values[rows] * units.mm)
    if rate or totals == "rolling":
        rows, times = once_each(table, rows, times, column.values)
    rows, times, values = _merged(table, rows, times, column.values[rows], totals, tips)
    ends, starts = times.minutes, None
    if tips:
        totals, notes = "step", [message("gauge.tips")]
        ends, values = _with_dry_spells(ends, values)
        starts = np.insert(
            ends[:-1], 0, ends[0] - min(np.diff(ends)[:1].sum() or 1, LONGEST_TIP_MIN)
        )
    elif totals == "rolling":
        totals, notes = "step", [message("gauge.rolling", minutes=period_min)]
        ends, mm = unrolled(source, ends, values * units.mm, step_min, period_min)
        values = mm / units.mm
    elif lengths_min is not None:
        starts = ends - lengths_min[rows]
    elif stepped and _are_days(times, step_min):
        late_min = DAY_STARTS_MIN.get(plain(column.header), 0)
        # A date alone in ::from or ::to means the service's day too.
        first, last = (at + late_min * _is_midnight(times, at) for at in times.window or ())
        ends, times = ends + step_min + late_min, replace(times, window=(first, last))
    elif stepped and stamped_first:
        ends = ends + step_min
    elif 0 < period_min < 0.9 * step_min:
        starts = ends - period_min
    if totals:
        request = replace(request, source=request.source.given(totals=totals))
    line = make_timeline(request, units, replace(times, minutes=ends), starts, totals == "running")
    request.check_minutes(line.ends_min[-1] - line.starts_min[0])
    periods = (line.ends_min - line.starts_min) / units.per_min if units.per_min else 1
    readings = values[line.rows]
    amounts_mm = np.where(readings >= 0, readings, np.nan) * units.mm * periods
    rain = step_depths(request, line, amounts_mm[:, None], may_run="cumul" in plain(column.about))
    if not notes and (known := np.isfinite(rain.mm[:, 0])).any():
        at = replace(times, minutes=rain.edges_min[1:][known])
        mm = rain.mm[known, 0].round(3)
        notes += faults(table.source.path.name, at, mm, LEAST_JUMP_MM, "mm")
    return replace(rain, notes=(*notes, *doubts, *rain.notes), dating=times.dating)


def _since_report_min(minutes: FloatArray) -> FloatArray:
    """The time since an airport's hourly report, which resets its total. That comes at the
    commonest minute, where readings every five minutes count for half."""
    past = minutes.round().astype(int) % 60
    report = np.bincount(past, np.where(past % 5, 1, 0.5)).argmax()
    return np.asarray((past - report - 1) % 60 + 1.0)


def _are_days(times: Times, step_min: float) -> bool:
    """Whether the rows are dates with no time, so that each total is that day's."""
    return times.dated and step_min == DAY_MIN and _is_midnight(times, times.minutes[0])


def _is_midnight(times: Times, minutes: float) -> bool:
    return bool(np.isfinite(minutes)) and times.shown(minutes).endswith("00:00")


def _are_tips(times: Times, mm: FloatArray) -> bool:
    """Whether the rows are a tipping bucket's: small, alike and at uneven times."""
    wet, steps = mm[mm > 0], np.diff(times.minutes)
    if len(wet) < max(3, 0.8 * len(mm)) or wet.min() > LARGEST_TIP_MM or np.isnan(mm).any():
        return False
    tips = wet / wet.min()
    if (steps == 0).any() and steps[steps > 0].min(initial=1) <= 1:  # within a minute
        return bool(np.allclose(tips, tips.round(), atol=0.01) and np.median(tips) < 3)
    uneven = (steps == 0).any() or np.mean(np.isclose(steps, np.median(steps), 0.1)) < 0.8
    return bool(uneven and np.mean(tips == 1) >= 0.6)


def _merged(
    table: Table, rows: IntArray, times: Times, values: FloatArray, totals: str, tips: bool
) -> tuple[IntArray, Times, FloatArray]:
    """One value for each time. Tips add up, and a running total's last reading holds the rest."""
    minutes, first = np.unique(times.minutes, return_index=True)
    most, added = (
        np.fmax.reduceat(values, first),
        np.add.reduceat(np.nan_to_num(values).clip(0), first),
    )
    twice = added > np.maximum(most, 0) * 1.001
    if twice.any() and totals != "running":
        when = times.shown(minutes[twice.argmax()])
        readings = {"add": "each row is more rain", "once": "the rows tell of the same rain"}
        typed = table.source.choice("repeats", *readings)
        question = f"It has several rows with rain for {when}. What are they?"
        if (
            typed or ("add" if tips else table.source.decide("repeats", question, readings))
        ) == "add":
            most = np.where(twice, added, most)
    return rows[first], replace(times, minutes=minutes), most


def _with_dry_spells(ends: FloatArray, mm: FloatArray) -> tuple[FloatArray, FloatArray]:
    long = np.flatnonzero(np.diff(ends) > LONGEST_TIP_MIN) + 1
    return np.insert(ends, long, ends[long] - LONGEST_TIP_MIN), np.insert(mm, long, 0)


def _positions(table: Table, rows: IntArray) -> FloatArray:
    """Each row's place from 1: by a column that numbers the steps, so that a missing one shows."""
    names = [header for header in table.headers if plain(header) in ("step", "timestep", "turn")]
    numbers = table.numbers(names[0])[rows] if names else np.zeros(0)
    if len(numbers) > 1 and np.diff(numbers).min() == 1:
        return np.asarray(numbers - numbers[0] + 1)
    return np.arange(1.0, len(rows) + 1)
