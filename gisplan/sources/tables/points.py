"""Tables of readings at named points, such as gauges and inflows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from geopandas import GeoSeries
from pyproj import CRS

from gisplan.arrays import IntArray, first_true
from gisplan.errors import InputError
from gisplan.sources.files.archives import is_archive, listing, of_layer, unpacked
from gisplan.sources.files.source import Source
from gisplan.sources.files.text import plain
from gisplan.sources.geometry.coordinates import LAT, LON, WKT, has_coordinates, locate_rows
from gisplan.sources.geometry.crs import ask
from gisplan.sources.geometry.vectors import is_vector, read_vector
from gisplan.sources.tables.numbers import lone_number
from gisplan.sources.tables.spreadsheets import is_table, read_table
from gisplan.sources.tables.table import Table
from gisplan.sources.tables.times import TIME_HEADERS, time_columns

MOST_PACKED = 50
NOTES = re.compile(r"(?i)^\.|metadat|read_?me|_notes?\.|lisez|licen[cs]e|\.(html?|pdf|md)$")
STATION_HEADERS = (
    "gauge", "station", "name", "point", "site", "river", "nom", "poste", "station id",
    "gauge id", "site no", "stations id", "code station", "monitoring location id", "num poste",
    "station number", "station reference", "codestacao",
    "id",  # last, since it may as well number the readings
)  # fmt: skip


def is_series_table(source: Source) -> bool:
    """A spreadsheet, or a vector file whose attributes are one."""
    return not source.path.is_dir() and bool(
        is_table(source) or _packed_tables(source) or is_vector(source)
    )


def read_series_table(source: Source, expect: Sequence[str]) -> Table:
    """The rows of either kind of file. `::lon` and `::lat` may be numbers, for all the rows."""
    expect = (*expect, *TIME_HEADERS, "date", *LON, *LAT)
    if names := _packed_tables(source):
        names = of_layer(source, names, strict=True)
        if len(names) > 1:
            source.ask("layer", "Which file holds the readings?", dict.fromkeys(names, ""))
        name = names[0]
        with unpacked(source) as folder:
            table = replace(read_table(source.at(folder.path / name), expect), source=source)
    elif is_vector(source) and not is_table(source):
        table = read_vector(source, shapes="points").only()
    else:
        table = read_table(source, expect)
    position = {key: lone_number(source.settings.get(key, "")) for key in ("lon", "lat")}
    if None in position.values():
        return table
    columns = {str(source.get(key)): value for key, value in position.items()}  # named as typed
    cells = table.cells.drop(columns=[h for name in (*LON, *LAT, *WKT) for h in table.named(name)])
    return replace(table, source=source, cells=cells.assign(**columns), geometry=None)


def has_places(table: Table) -> bool:
    """The rows have points, or columns that give them."""
    return table.geometry is not None or has_coordinates(table)


def series_rows(table: Table, role: str) -> list[tuple[str, IntArray]]:
    """Each series' name and rows. Positions tell them apart; a blank one repeats its name's."""
    header = table.find(role, *STATION_HEADERS)
    names = table.texts(header) if header else [""] * len(table)
    if table.geometry is not None:
        columns = [list(table.geometry.to_wkt().fillna(""))]
    else:
        columns = [table.texts(h) for words in (LON, LAT, WKT) if (h := table.find(*words))]
    if len(set(names)) == 1 and all(len(set(column)) == 1 for column in columns):
        return [(names[0], np.arange(len(table)))]
    groups: dict[tuple[str, ...], list[int]] = {}
    keys: dict[str, tuple[str, ...]] = {}
    for row, (name, *place) in enumerate(zip(names, *columns, strict=True)):
        key = tuple(place) if any(place) else keys.get(name, (name,))
        keys[name] = keys[""] = key
        groups.setdefault(key, []).append(row)
    return [(names[rows[0]], np.array(rows)) for rows in groups.values()]


def one_station(table: Table, role: str, placed: bool = True) -> Table:
    """Of several stations' records that no position tells apart, ask which is meant. Unless
    the records are to be `placed`, positions tell nothing."""
    if placed and has_places(table) and len(series_rows(table, role)) > 1:
        return table
    header, times = table.find(role, *STATION_HEADERS), time_columns(table)
    names = np.array(table.texts(header) if header and times else [""])
    stations = list(dict.fromkeys(filter(None, names.tolist())))
    # A name on rows that share no time may only label them, as in "high water".
    labels = len(stations) == len(table) or plain(header or "") in ("name", "nom")
    if len(stations) < 2 or (labels and not table.cells[times].duplicated().any()):
        return table
    question = (
        f"It holds {len(stations)} stations, and no positions tell them apart. Which is meant?"
    )
    table.source.ask("only", question, {f"{header}:{name}": "" for name in stations})
    return table.take(names == stations[0])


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


def _packed_tables(source: Source) -> list[str]:
    """The names in an archive that holds tables and no other data, less the notes on them."""
    if not is_archive(source):
        return []
    names = listing(source, MOST_PACKED)
    data = [Path(name) for name in names if not NOTES.search(Path(name).name)]
    # Many text files are a series of ASCII grids.
    grids = sum(path.suffix.lower() in (".txt", ".dat") for path in data) > 1
    tables = all(is_table(Source(path)) for path in data) and not grids
    return [path.name for path in data] if tables else []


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
