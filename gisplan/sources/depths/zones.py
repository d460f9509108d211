"""Official flood zones: polygons with a depth, a depth class, or neither."""

import re
from collections.abc import Callable

import numpy as np
from rasterio.features import rasterize
from rasterio.transform import array_bounds

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.depths.model import DEEPEST_M, Canvas, DepthMaps
from gisplan.sources.geometry.crs import DEGREES, project_bounds
from gisplan.sources.geometry.vectors import read_vector
from gisplan.sources.quantities import NUMBER
from gisplan.sources.source import Source
from gisplan.sources.tables.table import Table
from gisplan.sources.text import plain
from gisplan.sources.units import header_units, metres_in

ZONE_SETTINGS = ("depth", "depth_m", "classes", "only")
DEPTH_WORDS = r"depth|prof|hauteur|tiefe|diepte|calado|^ht?_?(max|min)|^h_eau|^h(_c?m)?$"
CLASS_WORDS = r"class|band|cat|code"
OVER = r"^(>|≥|over|more|above|greater|plus|sup)|\+$"
AREAS = ("Polygon", "MultiPolygon", "GeometryCollection")
NO_TOP = (99, 999, 9999, 99999)  # the upper bound of an open class
CELL_M = 5
JUST_OVER_M = 0.01
DEEPEST_ZONE_M = 25


def read_zones(source: Source, canvas: Canvas, default_m: float) -> DepthMaps:
    """Where zones overlap the deepest counts, and outside them all the ground is dry."""
    bounds = project_bounds(array_bounds(*canvas.shape, canvas.transform), canvas.crs, DEGREES)
    table = read_vector(source, near=bounds, shapes="polygons")
    table = table.take(np.asarray(table.geometry.geom_type.isin(AREAS)))
    if not len(table):
        raise InputError(f"{source} has no polygons. Give flood zones as areas, or a depth raster.")
    table = _flooded(table)
    depths_m, notes = _depths_m(table, default_m)
    order = np.argsort(depths_m, kind="stable")
    shapes = zip(table.geometry.to_crs(canvas.crs).iloc[order], depths_m[order], strict=True)
    fine = canvas.finer(CELL_M)
    depth_m = rasterize(shapes, fine.shape, transform=fine.transform, dtype="float32")
    return DepthMaps(
        lambda _: depth_m, None, fine.transform, fine.crs, (*notes, message("depth.dry_outside"))
    )


def class_depth_m(text: str, usual_m: float = 1.0) -> float | None:
    """The deep end of a depth class, as its shallow end would understate the danger.

    >>> [class_depth_m(text) for text in ("0,5 - 1 m", "< 30 cm", "> 2", "deep")]
    [0.99, 0.29, 2.01, None]
    """
    words = text.strip().lower()
    found = re.findall(rf"({NUMBER}) ?([a-z]*)", words)
    if not 1 <= len(found) <= 2:
        return None
    last_m = metres_in(found[-1][1]) or usual_m
    ends_m = [
        float(number.replace(",", ".")) * (metres_in(unit) or last_m) for number, unit in found
    ]
    if len(found) == 1 and re.search(OVER, re.sub(r"^h ?", "", words)):
        return round(ends_m[0] + JUST_OVER_M, 4)
    if len(found) == 2 or re.search(r"<|≤|under|less|below|up to|moins|inf", words):
        return round(max(max(ends_m) - JUST_OVER_M, 0), 4)
    return ends_m[0] if re.fullmatch(rf"{NUMBER} ?[a-z]*", words) else None


def _flooded(table: Table) -> Table:
    """The rows that `::only` keeps. FEMA's layers also outline the land outside the hazard."""
    source = table.source
    only = source.get("only") or ("SFHA_TF:T" if table.find("sfha tf") else None)
    if not only:
        zones = table.find("fld zone")
        hazard = [text[:1] in ("A", "V") for text in table.texts(zones)] if zones else []
        return table.take(np.array(hazard)) if any(hazard) else table
    column, _, kept = only.partition(":")
    values = np.array([plain(text) for text in table.texts(table.need("zone", column))])
    table = table.take(np.isin(values, [plain(value) for value in kept.split(",")]))
    if not len(table):
        listed = ", ".join(np.unique(values)[:12])
        raise InputError(
            f"{source} has no zone with {column} = {kept!r}; it has {listed}. "
            "Choose zones as in ::only=COLUMN:A,AE."
        )
    return table


def _depths_m(table: Table, default_m: float) -> tuple[FloatArray, tuple[Message, ...]]:
    source = table.source
    if text := source.get("depth_m"):
        default_m = _typed_m(source, text)
    header = _depth_header(table)
    depths_m, notes = np.full(len(table), np.nan), list[Message]()
    if header:
        depths_m, classed = _column_m(table, header)
        notes.append(
            message("depth.zone_classes" if classed else "depth.zone_column", column=header)
        )
    elif not source.get("only") and (unused := _telling(table)):
        notes.append(message("depth.zones_alike", columns=", ".join(unused), column=unused[0]))
    if count := int(np.isnan(depths_m).sum()):
        notes.append(message("depth.zone_default", count=count, depth_m=default_m))
    return np.where(np.isnan(depths_m), default_m, depths_m), tuple(notes)


def _telling(table: Table) -> list[str]:
    """The first few columns in which zones differ, those with the fewest values first."""
    kinds = {header: len(set(table.texts(header))) for header in table.headers}
    return sorted((header for header in kinds if kinds[header] > 1), key=kinds.__getitem__)[:4]


def _depth_header(table: Table) -> str | None:
    source = table.source
    if source.get("depth") or source.get("classes"):
        return table.need("depth", *_named(table, DEPTH_WORDS), *_named(table, CLASS_WORDS))
    named = _named(table, DEPTH_WORDS)
    named = [header for header in named if "max" in header.lower()] or named
    if len(named) > 1:
        raise InputError(
            f"{source} has several columns of depth: {', '.join(named)}. "
            f"Choose one, as in {source.spelled(depth=named[0])}."
        )
    if named:
        return named[0]
    return next((h for h in table.headers if all(map(_is_range, table.texts(h)))), None)


def _is_range(text: str) -> bool:
    return bool(re.search(r"\d ?(c?m|ft)\b", text) and re.search(r"[-<>+]|\d.* \d", text))


def _named(table: Table, words: str) -> list[str]:
    return [header for header in table.headers if re.search(words, plain(header))]


def _column_m(table: Table, header: str) -> tuple[FloatArray, bool]:
    """Each zone's depth, NaN if blank, and whether the column holds classes."""
    source, texts = table.source, table.texts(header)
    usual = "ft" if table.find("sfha tf", "fld zone") else "m"  # FEMA's layers are in feet
    units = source.get("units") or header_units(header) or usual
    if (scale := metres_in(units)) is None:
        raise InputError(f"{source}: {header!r} is in {units}. Use ::units=m, cm or ft.")
    classes = _typed_classes(source)
    numeric = all(re.fullmatch(r"[-+\d.,e]*", text) and "-" not in text[1:] for text in texts)
    coded = numeric and re.search(CLASS_WORDS, plain(header)) and not source.get("units")
    if classes or coded:
        depths_m = _classes_m(table, header, lambda text: classes.get(text.casefold()))
    elif numeric:
        depths_m = _numbers_m(table, header, scale)
    else:
        depths_m = _classes_m(table, header, lambda text: class_depth_m(text, scale))
    if (depths_m > DEEPEST_ZONE_M).any():
        raise InputError(
            f"{source}: {header!r} reaches {np.nanmax(depths_m):,g} m, so it holds water levels or "
            f"other units. Give depths above the ground, as in {source.spelled(units='cm')}."
        )
    return depths_m, bool(classes) or not numeric


def _numbers_m(table: Table, header: str, scale: float) -> FloatArray:
    """A column of depths. One of maxima that leaves a class open takes its minimum's."""
    values = table.numbers(header)
    depths_m = np.where(values < 0, np.nan, values * scale)
    lower = re.sub("(?i)max", "min", header)
    if lower != header and (lower_header := table.find(lower)):
        topless = np.isnan(depths_m) | np.isin(values, NO_TOP)
        depths_m[topless] = table.numbers(lower_header)[topless] * scale + JUST_OVER_M
    return depths_m


def _classes_m(table: Table, header: str, depth_of: Callable[[str], float | None]) -> FloatArray:
    source, texts = table.source, table.texts(header)
    known = {text: depth_of(text) for text in texts if text}
    for text, depth_m in known.items():
        if depth_m is None:
            example = ",".join(f"{name}:0.5" for name in list(known)[:4])
            raise InputError(
                f"{source}: the class {text!r} in {header!r} names no depth. "
                f"Give the metres of each, as in {source.spelled(classes=example)}."
            )
    return np.array([known.get(text) for text in texts], float)


def _typed_classes(source: Source) -> dict[str, float]:
    """The depths of `::classes=low:0.3,high:1`."""
    pairs = (pair.rpartition(":") for pair in (source.get("classes") or "").split(",") if pair)
    return {name.strip().casefold(): _typed_m(source, depth) for name, _, depth in pairs}


def _typed_m(source: Source, text: str) -> float:
    depth_m = class_depth_m(text)
    if depth_m is None or depth_m > DEEPEST_M:
        raise InputError(f"{source}: {text!r} is not a depth. Give metres, as in 0.5.")
    return depth_m
