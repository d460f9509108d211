"""Rain from a table of gauges. Each shape takes the rain of its nearest gauge (Thiessen)."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoSeries
from scipy.spatial import KDTree

from gisplan.arrays import FloatArray, IntArray
from gisplan.errors import InputError
from gisplan.language.message import message
from gisplan.sources.geometry.crs import LON_LAT, project_points
from gisplan.sources.limits import MAX_GAUGE_READINGS
from gisplan.sources.rain.amounts import check_records, spread, step_depths
from gisplan.sources.rain.gaps import fill_gaps
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.timeline import counted, is_running, make_timeline
from gisplan.sources.rain.transpose import by_centrality, moved
from gisplan.sources.tables.points import has_places, read_places, series_rows
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.times import (
    TIME_HEADERS,
    Times,
    read_starts,
    read_times,
    rising_rows,
    time_columns,
)
from gisplan.sources.text import plain
from gisplan.sources.units import column_units, rain_units

RAIN_WORDS = (
    "rain",
    "precip",
    "pluie",
    "chuva",
    "lluvia",
    "niederschlag",
    "prcp",
    "intensit",
    "cumul",
    "rr",
    "mm",
)
GAUGE_HEADERS = ("gauge", "station", "name", "id", "site", "station id", "gauge id", "poste")
EXPECTED = ("rain", "rainfall", "precipitation", "pluie", "date", *TIME_HEADERS)
FURTHEST_M = 50_000


def read_gauges(request: RainRequest, table: Table, shapes: GeoSeries) -> Rain:
    """One row per gauge and time. A single gauge needs no position."""
    source, header = request.source, _rain_header(table)
    groups = [rows for _, rows in series_rows(table, "gauge", *GAUGE_HEADERS)]
    if len(groups) > 1 and not has_places(table):
        raise InputError(
            f"{source} has {len(groups)} gauges but no positions. "
            "Add lon and lat columns, or keep one gauge."
        )
    rain = _together(request, list(_each_gauge(request, table, header, groups)))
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
    said = message("rain.gauges", count=len(set(nearest)))
    return replace(rain, mm=rain.mm[:, (np.cumsum(near) - 1)[nearest]], notes=(*rain.notes, said))


def _rain_header(table: Table) -> str:
    if table.source.get("rain", "variable"):
        asked = table.source.get("variable")
        return table.need("rain", *([asked] if asked else []))
    others: list[str] = list(table.cells.columns.drop(time_columns(table)))
    starts = re.compile(rf"(?<![a-z])({'|'.join(RAIN_WORDS)})")
    likely = [header for header in others if starts.search(plain(header))]
    likely = [h for h in likely if not re.search("qual|flag|code", plain(h))]
    likely = likely or [header for header in others if plain(header) == "value"] or others
    if len(likely) != 1:
        raise InputError(
            f"{table.source} has no single column of rain among {', '.join(table.headers[:12])}. "
            f"Name one rain_mm, or give the file as {table.source.spelled(rain='HEADER')}. "
            "Several gauges go one below the other, with the columns gauge, lon and lat."
        )
    return likely[0]


def _each_gauge(
    request: RainRequest, table: Table, header: str, groups: list[IntArray]
) -> Iterator[Rain]:
    declared = column_units(table, header)
    units = request.settle_units(declared if rain_units(declared) else "")
    values = table.numbers(header)
    times = None if request.source.choice("times", "ignore") else read_times(table)
    starts = None if times is None else read_starts(table, times)
    running = is_running(request.source, header)
    for rows in groups:
        if len(rows) == 1 < len(table) and not request.step_min:
            raise InputError(
                f"{table.where(rows[0])} is the only reading at its position. Write a gauge's "
                "position alike on all its rows, or add --rain-step if each has one reading."
            )
        if times is None:
            ends = counted(request, _positions(table, rows), units)
        else:
            rows = rising_rows(table, rows, times)
            ends = Times(times.minutes[rows], times.dated)
        line = make_timeline(
            request, units, ends, None if starts is None else starts[rows], running
        )
        request.check_minutes(line.ends_min[-1] - line.starts_min[0])
        readings = values[rows[line.rows], None]
        amounts = [line.amount_mm(step, reading) for step, reading in enumerate(readings)]
        yield step_depths(request, line, np.array(amounts))


def _positions(table: Table, rows: IntArray) -> FloatArray:
    """Each row's place from 1: by a column that numbers the steps, so that a missing one shows."""
    names = [header for header in table.headers if plain(header) in ("step", "timestep", "turn")]
    numbers = table.numbers(names[0])[rows] if names else np.zeros(0)
    if len(numbers) > 1 and np.diff(numbers).min() == 1:
        return np.asarray(numbers - numbers[0] + 1)
    return np.arange(1.0, len(rows) + 1)


def _together(request: RainRequest, gauges: list[Rain]) -> Rain:
    """Gauges keep their own clocks, so each is cut at the times of all."""
    edges_min = np.unique(np.concatenate([gauge.edges_min for gauge in gauges]))
    request.check_minutes(float(np.ptp(edges_min)))
    if len(edges_min) * len(gauges) > MAX_GAUGE_READINGS:
        raise InputError(
            f"{request.source} has {len(gauges):,} gauges at {len(edges_min):,} different times. "
            "Keep only the gauges near the district."
        )
    columns = [spread(g.edges_min[:-1], g.edges_min[1:], g.mm, edges_min) for g in gauges]
    notes = {note.key: note for gauge in gauges for note in gauge.notes}
    return Rain(edges_min, np.hstack(columns), gauges[0].dated, tuple(notes.values()))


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
