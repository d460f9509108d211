"""Read points, lines and polygons from any GIS file, or from a table with coordinates."""

import io
import json
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple, TypeAlias

import pandas as pd
import pyogrio

from gisplan.errors import InputError
from gisplan.sources.files.archives import is_bundle, members, need_members
from gisplan.sources.files.limits import MAX_ROWS, check_limit
from gisplan.sources.files.source import TABLE_SETTINGS, Given, Source, decode, open_source, reading
from gisplan.sources.geometry.coordinates import LAT, LON, WKT, locate_rows, place
from gisplan.sources.geometry.crs import Bounds
from gisplan.sources.tables.spreadsheets import is_table, read_table
from gisplan.sources.tables.table import Table

Shapes: TypeAlias = Literal["points", "polygons"]

JSON = {".geojson", ".json", ".geojsonl", ".topojson"}
GIS = {".gpkg", ".shp", ".kml", ".gml", ".gpx", ".fgb", ".gdb", ".mif", ".tab", ".sqlite"}
SUFFIXES = JSON | GIS
GEOMETRY_WORD = {"points": "Point", "polygons": "Polygon"}
# Columns that GDAL adds to every KML feature.
KML_FURNITURE = ["timestamp", "begin", "end", "altitudeMode", "tessellate", "extrude", "visibility"]


class FileLayer(NamedTuple):
    file: str | bytes
    number: int
    name: str
    geometry_type: str


def is_vector(source: Source) -> bool:
    """Whether the file holds features, judged by its name or, in an archive, by theirs."""
    suffix = source.path.suffix.lower()
    if is_bundle(source):
        return bool(members(source, SUFFIXES))
    if suffix == ".gpkg":
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            return len(pyogrio.list_layers(_handle(str(source.path)))) > 0
        return False
    return suffix in SUFFIXES


def read_vector(
    given: Given,
    near: Bounds | None = None,
    shapes: Shapes | None = None,
    expect: Sequence[str] = (),
) -> Table:
    """Read one layer, in degrees.

    `near` is where it should lie. `shapes` picks among layers, and `expect` helps to find a
    table's header row.
    """
    source = open_source(given, *TABLE_SETTINGS, folder=True)
    if is_table(source):
        return locate_rows(read_table(source, (*expect, *LON, *LAT, *WKT)), near)
    with reading(source, "a vector file"), warnings.catch_warnings(action="ignore"):
        frames = [_read_layer(source, layer) for layer in _choose(source, _layers(source), shapes)]
        frame = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
        if not len(frame):
            raise InputError(f"{source} has no features. Check that it is the right file.")
        cells = pd.DataFrame(frame.drop(columns=frame.geometry.name))
        cells.index = pd.RangeIndex(1, len(cells) + 1)
        table = Table(source, cells, row_word="feature")
        return place(table, frame.geometry.to_numpy(), frame.crs, near).only()


def read_vectors(given: Given, near: Bounds | None, expect: Sequence[str] = ()) -> list[Table]:
    """Like `read_vector`, for things that a GIS keeps in several layers, as lines and points."""
    source = open_source(given, *TABLE_SETTINGS, folder=True)
    if is_table(source) or source.get("layer"):
        return [read_vector(source, near, expect=expect)]
    with reading(source, "a vector file"), warnings.catch_warnings(action="ignore"):
        layers = _layers(source)
    if len(layers) < 2 or all(map(_is_kml, layers)):
        return [read_vector(source, near)]
    each = (replace(source, settings={**source.settings, "layer": one.name}) for one in layers)
    return [read_vector(one, near) for one in each]


def _layers(source: Source) -> list[FileLayer]:
    if source.path.suffix.lower() in {".osm", ".pbf"}:
        raise InputError(f"{source} is OpenStreetMap data, which only --osm takes.")
    files: Sequence[str | bytes] = need_members(source, SUFFIXES, "vector file")
    if source.path.suffix.lower() in JSON:
        files = [decode(source, source.path.read_bytes()).encode()]
    if source.path.suffix.lower() == ".shp":
        beside = {file.name.lower() for file in source.path.parent.iterdir()}
        for part in (source.path.with_suffix(suffix).name for suffix in (".shx", ".dbf")):
            if part.lower() not in beside:
                raise InputError(f"{source} is one part of a Shapefile. Put {part} beside it.")
    return [
        FileLayer(file, number, name, kind)
        for file in files
        for number, (name, kind) in enumerate(pyogrio.list_layers(_handle(file)))
        if kind
    ]


def _choose(source: Source, layers: list[FileLayer], shapes: Shapes | None) -> list[FileLayer]:
    if not layers:
        raise InputError(f"{source} has no layer with geometry. Check that it is the right file.")
    if not source.get("layer") and all(map(_is_kml, layers)):
        return layers  # they are only the folders of one drawing
    likely = [each for each in layers if GEOMETRY_WORD.get(shapes or "", "") in each.geometry_type]
    if not likely or any(layer.geometry_type == "Unknown" for layer in layers):
        likely = layers
    names = [layer.name for layer in layers]
    name = source.pick("layer", names, {layer.name: layer.geometry_type for layer in likely})
    if names.count(name) > 1 and not _is_kml(layers[0]):
        raise InputError(f"{source} has several layers named {name}. Unpack it, and give one.")
    return [layer for layer in layers if layer.name == name]


def _read_layer(source: Source, layer: FileLayer) -> Any:
    count = pyogrio.read_info(_handle(layer.file), layer=layer.number)["features"]
    check_limit(source, count, MAX_ROWS, "features", "Clip it to the district in a GIS.")
    shapefile = isinstance(layer.file, str) and layer.file.lower().endswith(".shp")
    encoding = source.get("encoding") if shapefile else None
    frame = pyogrio.read_dataframe(
        _handle(layer.file), layer=layer.number, encoding=encoding, on_invalid="fix"
    )
    if shapefile:
        if len(frame) < count or frame.geometry.iloc[-1:].isna().any():
            raise InputError(f"{source} is cut short: features are missing. Copy it again.")
        for column in frame.select_dtypes(["object", "string"]):
            frame[column] = frame[column].map(_as_utf8)
    if isinstance(layer.file, bytes) and _lost_features(layer.file, frame.geometry):
        raise InputError(
            f'{source} has features whose type is not "Feature", or whose coordinates are not '
            "numbers. Export it again."
        )
    if _is_kml(layer):
        frame = frame.drop(columns=KML_FURNITURE, errors="ignore").dropna(axis=1, how="all")
    return frame


def _lost_features(geojson: bytes, read: Any) -> bool:
    """Whether GDAL skipped a malformed feature or shape, which it does without a warning."""
    try:
        shapes = [feature.get("geometry") or {} for feature in json.loads(geojson)["features"]]
        drawn = sum(bool(shape.get("coordinates") or shape.get("geometries")) for shape in shapes)
    except (ValueError, KeyError, TypeError, AttributeError):
        return False
    return bool(len(read) < len(shapes) or read.notna().sum() < drawn)


def _as_utf8(cell: Any) -> Any:
    """Mend UTF-8 text that was read as Latin-1, as from a Shapefile that has lost its .cpg."""
    try:
        return cell.encode("latin-1").decode("utf-8")
    except (UnicodeError, AttributeError):
        return cell


def _is_kml(layer: FileLayer) -> bool:
    return isinstance(layer.file, str) and PurePosixPath(layer.file).suffix.lower() == ".kml"


def _handle(file: str | bytes) -> str | io.BytesIO:
    if isinstance(file, bytes):
        return io.BytesIO(file)
    # pyogrio takes a plain path for a URL and cuts it at these marks, but leaves GDAL's own alone.
    risky = not file.startswith("/vsi") and any(mark in file for mark in "!#?;")
    return f"/vsisubfile/0,{file}" if risky else file
