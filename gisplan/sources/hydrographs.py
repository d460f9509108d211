"""Flows and water levels over time: the files of `--inflow` and `--level`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pyproj import CRS

from gisplan.arrays import FloatArray, IntArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.source import TABLE_SETTINGS, Given, opened
from gisplan.sources.files.text import plain
from gisplan.sources.files.units import header_units, m3_s_in, metres_in, offset_m
from gisplan.sources.grids.steps import usual_step_min
from gisplan.sources.tables.points import (
    has_places,
    one_station,
    read_places,
    read_series_table,
    series_rows,
)
from gisplan.sources.tables.series import (
    FLOW,
    LEAST_JUDGED,
    LEVEL,
    Column,
    faults,
    gaps,
    in_order,
    once_each,
    period_facts,
    read_column,
    settle_units,
)
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.times import TIME_SETTINGS, Times, read_times
from gisplan.sources.typed.quantities import NUMBER

SPELL = re.compile(r"(start|begin|end|stop|until|duration|debut|fin|duree)(?![a-z])")
INFLOW_SETTINGS = (*TABLE_SETTINGS, *TIME_SETTINGS, "units", "flow", "name", "radius")
LEVEL_SETTINGS = (*TABLE_SETTINGS, *TIME_SETTINGS, "units", "level", "name", "offset")
TYPED_LEVEL = re.compile(rf"\s*([-+]?{NUMBER}) ?([a-zA-Z]*)\s*")
NO_FLOW = {"dry": "0", "zfl": "0"}  # as the USGS writes it
LEAST_JUMP_M, LEAST_JUMP_M3_S = 0.25, 1.0
GREATEST_FLOW_M3_S = 400_000  # the Amazon in flood carries less
LEVELS_M = -450, 6500  # from the Dead Sea to the highest lakes
GREATEST_RANGE_M = 30
GREATEST_RADIUS_M = 10_000


@dataclass(frozen=True, eq=False)
class Hydrograph:
    """A flow or a level over time. A steady one has a single value."""

    times: Times
    values: FloatArray
    notes: tuple[Message, ...] = ()


@dataclass(frozen=True, eq=False)
class InflowPoint:
    """A place where water enters. `x` and `y` are in the CRS that was asked for."""

    name: str
    x: float
    y: float
    radius_m: float
    flow_m3_s: Hydrograph


def read_inflows(given: Given, crs: CRS | None, bounds: Sequence[float]) -> list[InflowPoint]:
    """One row per point and time. Every point must lie within the terrain's `bounds`."""
    with opened(given, *INFLOW_SETTINGS) as source:
        table = read_series_table(source, ("flow", "inflow", "discharge", "debit", "q"))
        if not (placed := has_places(table)):
            source.ask("lon", "Say where the water enters, in degrees or with ::crs.", {"X": ""})
            source.ask("lat", "And its latitude or northing.", {"Y": ""})
        table, column = read_column(one_station(table, "name"), FLOW, NO_FLOW)
        most = np.nan_to_num(column.values).max()
        peaks = {u: most * (m3_s_in(u) or 1) for u in (*column.units, "m3/s", "cfs", "l/s")}
        shown = {u: f"{float(f'{m3_s:.4g}'):,g} m3/s at most" for u, m3_s in peaks.items()}
        units = settle_units(table, column, shown, {"flow": "m3/s", "inflow": "m3/s"})
        if (scale := m3_s_in(units)) is None:
            raise InputError(f"{source}: {units} is no unit of flow. Use m3/s, l/s or cfs.")
        flows = column.values * scale
        groups = series_rows(table, "name")
        if len(groups) == len(table) and (
            spells := list(filter(SPELL.match, map(plain, table.headers)))
        ):
            raise InputError(
                f"{source}: {spells[0]!r} is not read, so the inflow would never start or stop. "
                "Give one row per time instead, with a minutes column and a flow of 0 where there "
                "is none."
            )
        series = _hydrographs(table, [rows for _, rows in groups], flows, "m3/s")
        if not placed:  # enough to go on to the questions of the other files
            return [InflowPoint("", bounds[0], bounds[1], 0, series[0])]
        places = _inside(table, [int(rows[0]) for _, rows in groups], crs, bounds)
        radii_m = _radii_m(table)
        peak = message("read.peak", amount=max(s.values.max() for s in series), units="m3/s")
        series[0] = _saying_what_was_read(table, column, units, series[0], peak)
        return [
            InflowPoint(name or str(n), x, y, radii_m[rows[0]], flow)
            for n, ((name, rows), (x, y), flow) in enumerate(
                zip(groups, places, series, strict=True), 1
            )
        ]


def read_level(given: Given) -> Hydrograph:
    """A level in metres: a number, with or without its unit, or a table of times and levels."""
    if isinstance(given, str) and (typed := TYPED_LEVEL.fullmatch(given)):
        scale = metres_in(typed[2] or "m")
        if scale is None:
            raise InputError(f"--level is {given!r}. Give metres, as in 2.5, or add cm or ft.")
        level_m = np.array([float(typed[1].replace(",", ".")) * scale])
        _check_levels("--level", level_m)
        return Hydrograph(Times(np.zeros(1), False), level_m)
    with opened(given, *LEVEL_SETTINGS) as source:
        table = read_series_table(source, ("level", "stage", "height", "tide", "niveau", "cote"))
        table, column = read_column(one_station(table, "name", placed=False), LEVEL)
        (level,) = _hydrographs(table, [np.arange(len(table))], column.values, "")
        added_m = offset_m(source)
        ends = np.array([level.values.min(), level.values.max()])
        ends_m = {
            u: ends * (metres_in(u) or 1) + added_m for u in (*column.units, "m", "ft", "cm", "mm")
        }
        shown = {u: "from {:,.2f} to {:,.2f} m".format(*m) for u, m in ends_m.items() if _can_be(m)}
        units = settle_units(table, column, shown or {"m": ""}, {"level": "m"})
        if (scale := metres_in(units)) is None:
            raise InputError(f"{source}: {units} is no unit of height. Use m, cm, mm or ft.")
        (level,) = _hydrographs(
            table, [np.arange(len(table))], column.values * scale + added_m, "m"
        )
        _check_levels(str(source), level.values)
        added = message("read.offset", metres=added_m) if added_m else None
        peak = message("read.peak", amount=level.values.max(), units="m")
        return _saying_what_was_read(table, column, units, level, added, peak)


def _can_be(levels_m: FloatArray) -> bool:
    low_m, high_m = levels_m.min(), levels_m.max()
    return bool(low_m >= LEVELS_M[0] and high_m <= min(LEVELS_M[1], low_m + GREATEST_RANGE_M))


def _check_levels(origin: str, levels_m: FloatArray) -> None:
    if not _can_be(levels_m):
        low_m, high_m = levels_m.min(), levels_m.max()
        span = f"{low_m:,g}" if low_m == high_m else f"from {low_m:,g} to {high_m:,g}"
        raise InputError(
            f"{origin} gives a level of {span} m, which no sea, lake or river has. After a file's "
            "name, add ::nodata=VALUE for a mark of missing readings, or ::units=cm or ::units=ft."
        )


def _hydrographs(
    table: Table, groups: list[IntArray], values: FloatArray, units: str
) -> list[Hydrograph]:
    timed = read_times(table, groups)
    if timed is None and (second := next((rows[1] for rows in groups if len(rows) > 1), 0)):
        raise InputError(
            f"{table.where(int(second))} is a second value for one place, but the file has no "
            f"times. Add a column named minutes, or use {table.source.spelled(time='COLUMN')}."
        )
    timed = timed or [(rows, Times(np.zeros(1), dated=False)) for rows in groups]
    return [_hydrograph(table, rows, times, values, units) for rows, times in timed]


def _hydrograph(
    table: Table, rows: IntArray, times: Times, values: FloatArray, units: str
) -> Hydrograph:
    """One series between `::from` and `::to`, with its blanks bridged."""
    name, known = table.source.path.name, np.isfinite(values[rows])
    if not known.any():
        raise InputError(f"{table.where(int(rows[0]))} has no value. Fill it in.")
    blank_min, stamps = times.minutes[~known], np.unique(times.minutes)
    rows, times = in_order(table, rows[known], replace(times, minutes=times.minutes[known]))
    rows, times = once_each(table, rows, times, values)
    wrong = (values[rows] < 0) | (values[rows] > GREATEST_FLOW_M3_S)
    if units == "m3/s" and (row := first_true(wrong)) is not None:
        cause = "is negative" if values[rows[row]] < 0 else "is more than any river carries"
        raise InputError(
            f"{table.where(rows[row])}: a flow of {values[rows[row]]:,.7g} m3/s {cause}. Correct "
            "it, or add ::nodata=VALUE for a mark of missing readings, or ::units for other units."
        )
    minutes = np.unique(np.clip(times.minutes, *(times.window or (None, None))))
    kept = np.interp(minutes, times.minutes, values[rows])
    notes = gaps(name, times, usual_step_min(stamps)) if len(stamps) >= LEAST_JUDGED else []
    times = replace(times, minutes=minutes)
    notes += faults(name, times, kept, LEAST_JUMP_M if units == "m" else LEAST_JUMP_M3_S, units)
    if blanks := int(((minutes[0] <= blank_min) & (blank_min <= minutes[-1])).sum()):
        notes.append(message("storm.blank_readings", file=name, count=blanks))
    return Hydrograph(times, kept, tuple(notes))


def _saying_what_was_read(
    table: Table, column: Column, units: str, series: Hydrograph, *more: Message | None
) -> Hydrograph:
    minutes = series.times.minutes
    stated = column.sure or table.source.get("units")
    line = table.source.understood(
        message("read.column", name=column.header.removeprefix("column ")),
        message("read.units" if stated else "read.units_assumed", units=units),
        *(period_facts(series.times, minutes[0], minutes[-1]) if len(minutes) > 1 else ()),
        *more,
    )
    return replace(series, notes=(line, *series.notes))


def _inside(
    table: Table, rows: list[int], crs: CRS | None, bounds: Sequence[float]
) -> list[tuple[float, float]]:
    given = read_places(table, rows, crs, bounds)
    points = given.to_crs(crs) if crs else given
    west, south, east, north = bounds
    for row, written, point in zip(rows, given, points, strict=True):
        if not (west <= point.x <= east and south <= point.y <= north):
            raise InputError(
                f"{table.where(row)}: the inflow at ({written.x:.7g}, {written.y:.7g}) is outside "
                "the terrain. Check that its coordinates are not swapped, or move it to where the "
                "water enters the terrain."
            )
    return [(point.x, point.y) for point in points]


def _radii_m(table: Table) -> list[float]:
    named = [h for h in table.headers if re.match("radius|rayon", plain(h))]
    header = table.find("radius", "radius_m", *named)
    if not header:
        return [0.0] * len(table)
    if (scale := metres_in(header_units(header) or "m")) is None:
        raise InputError(f"{table.source}: {header!r} is not a length. Give radius_m, in metres.")
    radii_m = np.nan_to_num(table.numbers(header)) * scale
    if (row := first_true((radii_m < 0) | (radii_m > GREATEST_RADIUS_M))) is not None:
        raise InputError(
            f"{table.where(row)}: give a radius from 0 to {GREATEST_RADIUS_M:,} metres."
        )
    return [float(radius_m) for radius_m in radii_m]
