"""The area of a district, from a box or a boundary file, and its quarters."""

import re

import h3
import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.errors import InputError
from gisplan.sources.files.limits import MAX_HEXES, MAX_LATITUDE, MAX_SPAN_KM, check_limit
from gisplan.sources.files.source import TABLE_SETTINGS, Given, opened
from gisplan.sources.files.text import plain
from gisplan.sources.geometry.crs import DEGREES, EARTH, Bounds, describe, sides_m
from gisplan.sources.geometry.vectors import read_vector
from gisplan.sources.tables.numbers import is_number, lone_number
from gisplan.sources.tables.spreadsheets import DRAWN
from gisplan.sources.tables.table import Table

NAME = ("name", "quarter", "nom", "nome", "nombre", "naam", "quartier", "bairro", "barrio", "ward")
ANTIMERIDIAN = (
    "crosses the 180th meridian, which gisplan cannot do. Build each side as its own district."
)


def parse_bbox(text: str) -> shapely.Polygon:
    """A box typed as west, south, east, north in degrees.

    >>> parse_bbox("[7.40, 43.72, 7.44, 43.76]").bounds
    (7.4, 43.72, 7.44, 43.76)
    """
    inner = text.strip().strip("[]()").strip()
    splits = [re.split(between, inner) for between in (r"\s*,\s*", r"\s*;\s*", r",?\s+")]
    parts = next((parts for parts in splits if len(parts) == 4), [])
    sides = [lone_number(part) for part in parts]
    numbers = [side for side in sides if side is not None]
    example = "Give west,south,east,north in degrees, as in --bbox 43.225,-11.745,43.285,-11.665."
    if len(numbers) != 4:
        raise InputError(f"--bbox {text!r} is not four numbers. {example}")
    west, south, east, north = numbers
    if max(abs(west), abs(east)) > 180 or max(abs(south), abs(north)) > 90:
        raise InputError(f"--bbox {text!r} is beyond the range of degrees. {example}")
    if west > 170 and east < -170:
        raise InputError(f"--bbox {text!r} {ANTIMERIDIAN}")
    if west >= east or south >= north:
        raise InputError(f"--bbox {text!r} has its sides in the wrong order. {example}")
    return shapely.box(west, south, east, north)


def read_boundary(given: Given, near: Bounds | None = None) -> shapely.Geometry:
    """All the polygons of a file as one area, or only those that `::name=TEXT` picks."""
    with opened(given, *TABLE_SETTINGS, "name", folder=True) as source:
        table = read_vector(source, near, "polygons")
        if chosen := source.get("name"):
            columns = [[plain(text) for text in table.texts(header)] for header in table.headers]
            matches = (np.array(columns, dtype=object) == plain(chosen)).reshape(-1, len(table))
            if not matches.any():
                raise InputError(f"{source} has no feature named {chosen!r}. Check the spelling.")
            table = table.take(matches.any(axis=0))
    area = shapely.union_all(_polygons(table))
    # An outline may be drawn as several lines that meet.
    area = area or shapely.build_area(shapely.union_all(table.geometry.to_numpy()))
    if not area:
        raise InputError(f"{source} has no polygons. Give a file with the district's outline.")
    return area


def read_quarters(given: Given, near: Bounds | None = None) -> GeoDataFrame:
    """Named polygons. Those without a name are numbered by their place in the file."""
    with opened(given, *TABLE_SETTINGS, "name", folder=True) as source:
        table = read_vector(source, near, "polygons", NAME)
        areas = _polygons(table)
        if not (drawn := ~shapely.is_empty(areas)).any():
            raise InputError(f"{source} has no polygons. Give a file with one for each quarter.")
        names = table.texts(header) if (header := _name_column(table)) else [""] * len(table)
    named = [" ".join(name.split()) or str(number) for number, name in enumerate(names, 1)]
    return GeoDataFrame({"name": named}, geometry=areas, crs=DEGREES)[drawn].reset_index(drop=True)


def check_area(area: shapely.Geometry, resolution: int) -> None:
    """Refuse an area that cannot be a district, before it is filled with hexes."""
    west, south, east, north = area.bounds
    where = f"The area {describe(area.bounds)}"
    if east - west > 180 and west < -170 and east > 170:
        raise InputError(f"{where} {ANTIMERIDIAN}")
    if max(abs(south), abs(north)) > MAX_LATITUDE:
        raise InputError(f"{where} is beyond latitude {MAX_LATITUDE}. Check its coordinates.")
    smaller = "Give a smaller area with --bbox or --boundary"
    span_km = max(sides_m(area.bounds)) / 1000
    check_limit(where, span_km, MAX_SPAN_KM, "km from side to side", f"{smaller}.")
    hexes = area_m2(area) / h3.average_hexagon_area(resolution, "m^2")
    unit = f"hexes at resolution {resolution}"
    check_limit(where, hexes, MAX_HEXES, unit, f"{smaller}, or a lower --resolution.")


def area_m2(area: shapely.Geometry) -> float:
    """The size on the ground of polygons in degrees.

    >>> round(area_m2(shapely.box(0, 0, 0.01, 0.01)) / 1e6, 2)
    1.23
    """
    return abs(EARTH.geometry_area_perimeter(shapely.orient_polygons(area))[0])


def _polygons(table: Table) -> np.ndarray:
    """The area of each feature: its polygons, or what its lines enclose. It may be empty."""
    table.need_positions()
    areas = []
    for shape in table.geometry:
        parts = shapely.get_parts(shapely.get_parts(shape))
        polygons = parts[shapely.get_dimensions(parts) == 2]
        lines = shapely.union_all(parts[shapely.get_dimensions(parts) == 1])
        areas.append(shapely.union_all(polygons) if len(polygons) else shapely.build_area(lines))
    return np.array(areas, dtype=object)


def _name_column(table: Table) -> str | None:
    """The usual name, else the only column of words that tells the features apart."""
    if header := table.find(*NAME):
        return header
    columns = {header: set(table.texts(header)) - {""} for header in table.headers}
    worded = [
        header
        for header, texts in columns.items()
        if len(texts) > len(table) / 2 and not all(is_number(t) or DRAWN.match(t) for t in texts)
    ]
    return table.choose("name", "Which column names the quarters?", worded) if worded else None
