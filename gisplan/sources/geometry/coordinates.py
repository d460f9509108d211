"""Bring geometry into degrees, and catch what puts it in the wrong part of the world."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from geopandas import GeoSeries
from pyproj import CRS, Transformer

from gisplan.arrays import BoolArray, FloatArray, first_true
from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.geometry.crs import DEGREES, LON_LAT, Bounds, ask, describe, source_crs, widen
from gisplan.sources.tables.numbers import angle_degrees
from gisplan.sources.tables.table import Table

LON: tuple[str, ...] = ("lon", "longitude", "long", "lng")
LON += ("x", "easting", "xcoord", "coord_x", "point_x", "east")
LON += tuple(f"{name}_{datum}" for name in LON[:3] for datum in ("wgs84", "dd", "deg"))
LAT: tuple[str, ...] = ("lat", "latitude", "y", "northing", "ycoord", "coord_y", "point_y", "north")
LAT += tuple(f"{name}_{datum}" for name in LAT[:2] for datum in ("wgs84", "dd", "deg"))
WKT = ("geometry", "wkt", "geom", "the_geom", "wkt_geom")
NEARBY_M = 20_000


def has_coordinates(table: Table) -> bool:
    """Whether a plain table says where its rows are."""
    return bool(table.find(*LON) or table.find(*LAT) or table.find(*WKT))


def locate_rows(table: Table, near: Bounds | None) -> Table:
    """Give a plain table the geometry of its coordinate columns, or of its WKT column."""
    wkt = table.find(*WKT)
    if wkt and (table.source.get("geometry") or not table.find(*LON)):
        texts = np.array([text or None for text in table.texts(wkt)], dtype=object)
        with np.errstate(all="ignore"):
            shapes = shapely.from_wkt(texts, on_invalid="fix")
        if (row := first_true(shapely.is_missing(shapes) & texts.astype(bool))) is not None:
            raise table.fault(row, wkt, "is not WKT", "Write it as in POINT (7.42 43.73).")
        return place(table, shapes, None, near)
    lon, lat = table.need(*LON), table.need(*LAT)
    x, y = _ordinates(table, lon), _ordinates(table, lat)
    if (row := first_true(np.isnan(x) != np.isnan(y))) is not None:
        raise InputError(f"{table.where(row)} has only one of {lon} and {lat}. Fill in the other.")
    return place(table, np.where(np.isnan(x), None, shapely.points(x, y)), None, near)


def place(table: Table, shapes: Any, declared_crs: Any, near: Bounds | None) -> Table:
    """Attach shapes to their rows: flat, valid, in degrees and, if `near` is given, checked."""
    source = table.source
    shapes = shapely.force_2d(np.where(shapely.is_empty(shapes), None, shapes))
    if shapely.is_missing(shapes).all():
        return replace(table, geometry=GeoSeries(shapes, crs=DEGREES))
    shapes = _swap(shapes) if _latitude_first(source) else shapes
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise InputError(f"{source} has coordinates that are not numbers. Export it again.")
    crs = source_crs(source, declared_crs, tuple(shapely.total_bounds(shapes)))
    placed = _in_degrees(shapes, crs)
    _check_position(table, shapes, placed, crs, near)
    broken = ~shapely.is_valid(placed) & ~shapely.is_missing(placed)
    placed[broken] = shapely.make_valid(placed[broken], method="structure", keep_collapsed=False)
    placed[shapely.is_empty(placed)] = None
    geometry = GeoSeries(placed, crs=DEGREES)
    geometry.attrs["crs"] = crs  # the file's own, whose feet may be those of its columns too
    return replace(table, geometry=geometry)


def check_near(table: Table, near: Bounds) -> None:
    """Check the position of a table that was read before the district's place was known."""
    shapes = table.geometry.to_numpy()
    _check_position(table, shapes, shapes, LON_LAT, near)


def _ordinates(table: Table, header: str) -> FloatArray:
    texts = table.texts(header)
    if not any(map(_is_angle, texts)):
        return table.numbers(header)
    angles = [angle_degrees(text) if text else np.nan for text in texts]
    if None in angles:
        raise table.fault(angles.index(None), header, "is not an angle", "Use decimal degrees.")
    return np.array(angles, dtype=float)


def _is_angle(text: str) -> bool:
    """It has a degree sign, or a compass letter after its digits."""
    return "°" in text or "º" in text or (text[-1:].upper() in set("NSEW") and text[0].isdigit())


def _latitude_first(source: Source) -> bool:
    return source.choice("axes", "xy", "yx") == "yx"


def _swap(shapes: Any) -> Any:
    return shapely.transform(shapes, lambda points: points[:, ::-1])


def _in_degrees(shapes: Any, crs: CRS) -> Any:
    """Shapes in degrees. Points that the CRS cannot place come out beyond the pole."""
    transformer = Transformer.from_crs(crs, DEGREES, always_xy=True)

    def move(points: FloatArray) -> FloatArray:
        lon, lat = np.nan_to_num(transformer.transform(*points.T), nan=99, posinf=99, neginf=99)
        return np.column_stack([np.where(lon > 180, lon - 360, lon), lat])

    return shapely.transform(shapes, move)


def _touching(shapes: Any, box: Bounds) -> BoolArray:
    west, south, east, north = shapely.bounds(shapes).T
    return np.asarray((west <= box[2]) & (east >= box[0]) & (south <= box[3]) & (north >= box[1]))


def _check_position(table: Table, shapes: Any, placed: Any, crs: CRS, near: Bounds | None) -> None:
    source = table.source
    box = widen(near, NEARBY_M) if near else (-180, -90, 180, 90)
    off_earth = np.abs(shapely.bounds(placed)[:, 1::2]).max(axis=1) > 90
    there = _touching(placed, box) & ~off_earth
    astray = np.flatnonzero(~there & ~shapely.is_missing(shapes))
    swapped = astray[_touching(_in_degrees(_swap(shapes[astray]), crs), box)]
    if len(swapped) and not there.any():
        other = "xy" if _latitude_first(source) else "yx"
        raise InputError(
            f"{source} has its longitudes and latitudes swapped. "
            f"Correct the file, or give it as {source.spelled(axes=other)}."
        )
    # In a national file, one town's mirror image may hold real rows.
    if 0 < len(swapped) >= len(astray) / 2:
        raise InputError(
            f"{table.where(swapped[0])} has its longitude and latitude swapped. Correct it."
        )
    if (row := first_true(off_earth)) is not None:
        raise InputError(f"{table.where(row)} is nowhere on Earth in {crs.name}. {ask(source)}")
    if not there.any():
        raise InputError(
            f"{source} lies at {describe(shapely.total_bounds(placed))} and does not overlap the "
            f"district at {describe(near or box)}. Check that it is the right file, in the right "
            f"coordinate system. {ask(source)}"
        )
