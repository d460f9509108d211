"""Rain from a table of gauges. Each shape takes the rain of its nearest gauge (Thiessen)."""

from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoSeries
from scipy.spatial import KDTree

from gisplan.arrays import FloatArray, IntArray
from gisplan.errors import InputError
from gisplan.language.message import message
from gisplan.sources.files.limits import MAX_GAUGE_READINGS
from gisplan.sources.geometry.crs import LON_LAT, project_points
from gisplan.sources.rain.amounts import check_records, spread
from gisplan.sources.rain.gaps import fill_gaps
from gisplan.sources.rain.logs import read_logs
from gisplan.sources.rain.model import Rain, RainRequest
from gisplan.sources.rain.transpose import by_centrality, moved
from gisplan.sources.tables.points import (
    has_places,
    one_station,
    read_places,
    read_series_table,
    series_rows,
)
from gisplan.sources.tables.series import RAIN, Column, period_facts, read_column, settle_units
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.times import Times

TRACES = dict.fromkeys(("t", "tr", "trace", "traces", "ip", "<0.1", "<0,1", "<0.01"), "0")
FURTHEST_M = 50_000


def read_gauges(request: RainRequest, shapes: GeoSeries) -> Rain:
    """One row per gauge and time. A single gauge needs no position."""
    source = request.source
    table = read_series_table(source, ("rain", "rainfall", "precipitation", "pluie"))
    table = one_station(table, "gauge")
    table, column = read_column(table, RAIN, TRACES)
    groups: list[IntArray] = [np.arange(len(table))]
    if has_places(table):
        groups = [rows for _, rows in series_rows(table, "gauge")]
    units = _units(request, table, column)
    rain = _together(
        request, read_logs(request, table, column, request.settle_units(units), groups)
    )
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


def _units(request: RainRequest, table: Table, column: Column) -> str:
    """`--rain-units` speaks where the file does not."""
    if request.units and not column.sure and not table.source.get("units"):
        return request.units
    possible = {"mm": "a total for each step", "mm/h": "a rate", "in": "inches in each step"}
    if not (np.nan_to_num(column.values) % 1).any():
        possible["0.1mm"] = "tenths in each step"
    return settle_units(table, column, dict.fromkeys(column.units, "") | possible)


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
