"""Flows and water levels over time: the files of `--inflow` and `--level`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from gisplan.arrays import FloatArray, IntArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.quantities import NUMBER
from gisplan.sources.source import TABLE_SETTINGS, Given, open_source
from gisplan.sources.tables.points import has_places, read_places, read_series_table, series_rows
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.times import (
    TIME_HEADERS,
    TIME_SETTINGS,
    Times,
    read_times,
    rising_rows,
    time_columns,
)
from gisplan.sources.text import plain
from gisplan.sources.units import column_units, header_units, m3_s_in, metres_in

FLOW_WORDS = ("flow", "inflow", "discharge", "debit", "vazao", "caudal", "q")
LEVEL_WORDS = ("level", "stage", "height", "tide", "niveau", "hauteur", "cote", "nivel", "wse", "h")
SPELL = re.compile(r"(start|begin|end|stop|until|duration|debut|fin|duree)(?![a-z])")
SETTINGS = (*TABLE_SETTINGS, *TIME_SETTINGS, "units")
GREATEST_FLOW_M3_S = 400_000  # the Amazon in flood carries less
LEVELS_M = -450, 6500  # from the Dead Sea to the highest lakes
GREATEST_RANGE_M = 30
GREATEST_RADIUS_M = 10_000


@dataclass(frozen=True, eq=False)
class Hydrograph:
    """Values at rising times. A steady one has a single value."""

    times: Times
    values: FloatArray
    notes: tuple[Message, ...] = ()


@dataclass(frozen=True, eq=False)
class InflowPoint:
    """`x` and `y` are in the CRS that was asked for."""

    name: str
    x: float
    y: float
    radius_m: float
    flow_m3_s: Hydrograph


def read_inflows(given: Given, crs: CRS | None, bounds: Sequence[float]) -> list[InflowPoint]:
    """One row per point and time. Every point must lie within the terrain's `bounds`."""
    source = open_source(given, *SETTINGS, "flow", "name", "radius")
    table = read_series_table(source, (*FLOW_WORDS, *TIME_HEADERS))
    if not has_places(table):
        raise InputError(f"{source} does not say where the water enters. Add lon and lat columns.")
    flows = _quantity(table, "flow", FLOW_WORDS, m3_s_in, "m3/s")
    if (row := first_true((flows < 0) | (flows > GREATEST_FLOW_M3_S))) is not None:
        cause = "is negative" if flows[row] < 0 else "is more than any river carries"
        raise InputError(
            f"{table.where(row)}: a flow of {flows[row]:,.7g} m3/s {cause}. Correct it, leave "
            f"a missing value blank, or give the units, as in {source.spelled(units='l/s')}."
        )
    groups = series_rows(table, "name", "id", "point", "site", "river", "nom")
    firsts = [int(rows[0]) for _, rows in groups]
    places = _inside(table, firsts, crs, bounds)
    times, radii_m = read_times(table), _radii_m(table)
    spells = [header for header in table.headers if SPELL.match(plain(header))]
    if spells and len(groups) == len(table):
        raise InputError(
            f"{source}: {spells[0]!r} is not read, so the inflow would never start or stop. Give "
            "one row per time instead, with a minutes column and a flow of 0 where there is none."
        )
    return [
        InflowPoint(name or str(n), x, y, radii_m[rows[0]], _hydrograph(table, rows, times, flows))
        for n, ((name, rows), (x, y)) in enumerate(zip(groups, places, strict=True), 1)
    ]


def read_level(given: str) -> Hydrograph:
    """A level in metres: a number, with or without its unit, or a table of times and levels."""
    if typed := re.fullmatch(rf"([-+]?{NUMBER}) ?([a-zA-Z]*)", given.strip()):
        scale = metres_in(typed[2] or "m")
        if scale is None:
            raise InputError(f"--level is {given!r}. Give metres, as in 2.5, or add cm or ft.")
        value_m = float(typed[1].replace(",", ".")) * scale
        level, origin = Hydrograph(Times(np.zeros(1), False), np.array([value_m])), "--level"
    else:
        source = open_source(given, *SETTINGS, "level")
        table = read_series_table(source, (*LEVEL_WORDS, "date", *TIME_HEADERS))
        levels_m = _quantity(table, "level", LEVEL_WORDS, metres_in, "m")
        level = _hydrograph(table, np.arange(len(table)), read_times(table), levels_m)
        origin = str(source)
    low_m, high_m = level.values.min(), level.values.max()
    if low_m < LEVELS_M[0] or high_m > LEVELS_M[1] or high_m - low_m > GREATEST_RANGE_M:
        span = f"{low_m:,g}" if low_m == high_m else f"from {low_m:,g} to {high_m:,g}"
        raise InputError(
            f"{origin} gives a level of {span} m, which no sea, lake or river has. Give metres on "
            "the DEM's datum and leave missing values blank; for other units, add ::units=cm or "
            "::units=ft after a file's name."
        )
    return level


def _quantity(
    table: Table,
    role: str,
    words: Sequence[str],
    scale_of: Callable[[str], float | None],
    usual: str,
) -> FloatArray:
    """The column whose header holds one of `words`, in the usual unit."""
    others = list(table.cells.columns.drop(time_columns(table)))
    named = [header for header in others if set(re.findall("[a-z]+", plain(header))) & set(words)]
    if not table.source.get(role) and len(named) > 1:
        raise InputError(
            f"{table.source} has several columns that may be the {role}: {', '.join(named)}. "
            f"Choose one, as in {table.source.spelled(**{role: named[0]})}."
        )
    by_unit = [header for header in others if role == "flow" and scale_of(header)]
    header = table.need(role, *(named or by_unit or (others if len(others) == 1 else ())))
    units = table.source.get("units") or column_units(table, header) or usual
    if (scale := scale_of(units)) is None:
        raise InputError(
            f"{table.source}: {header!r} is in {units}, which are the wrong units for a {role}. "
            f"Convert it or, if it is in {usual}, give it as {table.source.spelled(units=usual)}."
        )
    return table.numbers(header) * scale


def _hydrograph(
    table: Table, rows: IntArray, times: Times | None, values: FloatArray
) -> Hydrograph:
    if times is None and len(rows) > 1:
        raise InputError(
            f"{table.where(int(rows[1]))} is a second value for one place, but the file has no "
            f"times. Add a column named minutes, or use {table.source.spelled(time='COLUMN')}."
        )
    times = times or Times(np.zeros(len(table)), dated=False)
    rows = rising_rows(table, rows, times)
    known = rows[np.isfinite(values[rows])]
    if not len(known):
        raise InputError(f"{table.where(int(rows[0]))} has no value. Fill it in.")
    blanks = message(
        "storm.blank_readings", file=table.source.path.name, count=len(rows) - len(known)
    )
    notes = (blanks,) if len(known) < len(rows) else ()
    return Hydrograph(Times(times.minutes[known], times.dated), values[known], notes)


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
