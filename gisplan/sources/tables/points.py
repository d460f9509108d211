"""Tables of readings at named points, such as gauges and inflows."""

from collections.abc import Sequence

import numpy as np
from geopandas import GeoSeries
from pyproj import CRS

from gisplan.arrays import IntArray, first_true
from gisplan.errors import InputError
from gisplan.sources.geometry.coordinates import LAT, LON, WKT, has_coordinates, locate_rows
from gisplan.sources.geometry.crs import ask
from gisplan.sources.geometry.vectors import is_vector, read_vector
from gisplan.sources.source import Source
from gisplan.sources.tables.spreadsheets import is_table, read_table
from gisplan.sources.tables.table import Table


def is_series_table(source: Source) -> bool:
    """A spreadsheet, or a vector file whose attributes are one."""
    return not source.path.is_dir() and (is_table(source) or is_vector(source))


def read_series_table(source: Source, expect: Sequence[str]) -> Table:
    """The rows of either kind of file."""
    if is_table(source):
        return read_table(source, (*expect, *LON, *LAT))
    return read_vector(source, shapes="points")


def has_places(table: Table) -> bool:
    """The rows have points, or columns that give them."""
    return table.geometry is not None or has_coordinates(table)


def series_rows(table: Table, role: str, *aliases: str) -> list[tuple[str, IntArray]]:
    """Each series' name and rows. Positions tell them apart; a blank one repeats its name's."""
    header = table.find(role, *aliases)
    names = table.texts(header) if header else [""] * len(table)
    if table.geometry is not None:
        columns = [list(table.geometry.to_wkt().fillna(""))]
    else:
        columns = [table.texts(h) for words in (LON, LAT, WKT) if (h := table.find(*words))]
    groups: dict[tuple[str, ...], list[int]] = {}
    keys: dict[str, tuple[str, ...]] = {}
    for row, (name, *place) in enumerate(zip(names, *columns, strict=True)):
        key = tuple(place) if any(place) else keys.get(name, (name,))
        keys[name] = keys[""] = key
        groups.setdefault(key, []).append(row)
    return [(names[rows[0]], np.array(rows)) for rows in groups.values()]


def read_places(
    table: Table, rows: Sequence[int], crs: CRS | None, near: Sequence[float]
) -> GeoSeries:
    """The points of some rows, in order. Plain x and y within `near` are taken to be in `crs`."""
    chosen = table.take(np.isin(np.arange(len(table)), rows))
    points = _own_coordinates(chosen, crs, near)
    if points is None and crs is None:
        raise InputError(
            f"{table.source} cannot be placed on a DEM with no CRS. Add ::crs=EPSG:... after the "
            "DEM's name, or give a table of x and y in its coordinates."
        )
    if points is None:
        points = (chosen if chosen.geometry is not None else locate_rows(chosen, None)).geometry
    if (blank := first_true(~points.is_valid)) is not None:
        raise InputError(f"{chosen.where(blank)} has no position. Fill in both coordinates.")
    return points.representative_point()


def _own_coordinates(table: Table, crs: CRS | None, near: Sequence[float]) -> GeoSeries | None:
    headers = table.find(*LON), table.find(*LAT)
    if table.geometry is not None or table.source.get("crs") or not (headers[0] and headers[1]):
        return None
    if any("°" in text for text in table.texts(headers[0])):
        return None
    x, y = table.numbers(headers[0]), table.numbers(headers[1])
    if crs is not None and not (np.abs([x, y]) > 360).any():
        return None
    west, south, east, north = near
    if crs is not None and not ((west <= x) & (x <= east) & (south <= y) & (y <= north)).any():
        raise InputError(
            f"{table.where(0)}: ({x[0]:.8g}, {y[0]:.8g}) is outside the terrain, if it is in the "
            f"terrain's CRS ({crs.name}). Move it, or give lon and lat. For another CRS: "
            f"{ask(table.source)}"
        )
    return GeoSeries.from_xy(x, y, crs=crs)
