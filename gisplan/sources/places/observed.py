"""Read what was seen of a real flood: its outline, or surveyed marks."""

import re
from dataclasses import dataclass, replace

import numpy as np
import shapely
from geopandas import GeoDataFrame, GeoSeries
from rasterio.transform import array_bounds
from rasterio.warp import Resampling

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.depths.zones import flooded_zones
from gisplan.sources.files.source import RASTER_SETTINGS, TABLE_SETTINGS, Given, Source, opened
from gisplan.sources.files.text import plain
from gisplan.sources.files.units import offset_m
from gisplan.sources.geometry.coordinates import LAT, LON
from gisplan.sources.geometry.crs import DEGREES, Bounds, project_bounds
from gisplan.sources.geometry.vectors import is_vector, read_vector
from gisplan.sources.grids.rasters import ANY_METRIC_CRS, Raster, is_raster, read_raster, resample
from gisplan.sources.tables.spreadsheets import is_table, read_table
from gisplan.sources.tables.table import Table

LEVEL_WORDS = {"level", "stage", "elevation", "elev", "wse", "wsel", "z", "niveau", "cote", "cota"}
DEPTH_WORDS = {"depth", "profondeur", "profundidade", "profundidad"}
NAME = ("name", "id", "mark", "point", "site", "nom")
DEEPEST_M = 50
BEYOND_DEGREES = re.compile(r"-?(\d{4,}|\d{1,3}([ ,.]\d{3})+(?=[.,]))([.,]\d*)?")


@dataclass(frozen=True, eq=False)
class Observed:
    """What was seen of a flood.

    Exactly one of `outline`, `wet` and `marks` is set. Shapes are in degrees.
    """

    note: Message
    outline: GeoSeries | None = None
    wet: FloatArray | None = None  # on the result's grid: 1, 0, or NaN where it was not seen
    marks: GeoDataFrame | None = None  # name, and level_m or depth_m


def read_observed(given: Given, result: Raster) -> Observed:
    """Polygons or a raster of the flooded area, or points with a water level or a depth."""
    known = (*TABLE_SETTINGS, *RASTER_SETTINGS, "level", "depth", "name", "offset", "wet")
    with opened(given, *known, folder=True) as source:
        if not is_table(source) and not is_vector(source) and is_raster(source):
            return _raster(source, result)
        table = _placed(source, result)
        dimensions = shapely.get_dimensions(table.geometry.to_numpy())
        if (dimensions == 2).any():
            outline = flooded_zones(table.take(dimensions == 2)).geometry
            note = source.understood(message("verify.polygons", count=len(outline)))
            return Observed(note, outline)
        if (dimensions == 1).any():
            raise InputError(
                f"{source} holds lines, which do not say which side was flooded. "
                "Give polygons of the flooded area, or points of surveyed marks."
            )
        return _marks(table)


def read_within(given: Given, result: Raster) -> GeoSeries:
    """Polygons, in degrees."""
    with opened(given, *TABLE_SETTINGS, folder=True) as source:
        shapes = _placed(source, result).geometry
    if not (polygons := shapely.get_dimensions(shapes.to_numpy()) == 2).any():
        raise InputError(f"{source} has no polygon. Give --within the area that was surveyed.")
    return shapes[polygons]


def _bounds(result: Raster) -> Bounds:
    own = array_bounds(*result.values.shape, result.transform)
    return project_bounds(own, result.crs or ANY_METRIC_CRS, DEGREES)


def _placed(source: Source, result: Raster) -> Table:
    """The file's features. Plain coordinates that cannot be degrees are in the result's CRS."""
    expect, plain_metres = (*LEVEL_WORDS, *DEPTH_WORDS), False
    if is_table(source) and "crs" not in source.settings:
        table = read_table(source, (*expect, *LON, *LAT))
        eastings = table.texts(x) if (x := table.find(*LON)) else []
        plain_metres = any(BEYOND_DEGREES.fullmatch(text) for text in eastings)
    if plain_metres or not result.crs:
        source = replace(source, settings={**source.settings, "crs": result.crs or ANY_METRIC_CRS})
    return read_vector(source, _bounds(result), None if is_table(source) else "polygons", expect)


def _raster(source: Source, result: Raster) -> Observed:
    """Observed water on the result's grid.

    Above 0 is flooded. Nodata was not seen, unless the file has no other way to say "dry".
    """
    seen = read_raster(source)
    values, chosen = seen.values, source.get("wet")
    found = np.unique(values[values > 0])
    if not chosen and 1 < found.size <= 12 and not (found % 1).any():
        answers = {f"{value:g}": f"{np.sum(values == value):,} cells" for value in found}
        source.ask("wet", "It holds classes. Which mean flooded? Put commas between them.", answers)
    try:
        wet = np.isin(values, np.array(chosen.split(","), np.float32)) if chosen else values > 0
    except ValueError:
        raise InputError(f"{source}: ::wet is {chosen!r}. Give numbers, as in ::wet=1,2.") from None
    has_dry = (~wet & ~np.isnan(values)).any()
    flags = np.where(np.isnan(values) & has_dry, np.nan, wet).astype(np.float32)
    grids = (seen.transform, seen.crs), (result.transform, result.crs)
    share = resample(flags, *grids, result.values.shape, Resampling.average)
    if np.isnan(share).all():
        raise InputError(f"{source} does not overlap the result. Check its position and its CRS.")
    note = source.understood(message("verify.raster_masked" if has_dry else "verify.raster_all"))
    return Observed(note, wet=np.where(np.isnan(share), np.nan, share >= 0.5))


def _marks(table: Table) -> Observed:
    source = table.source
    table.need_positions()
    words = {header: set(plain(header).split("_")) for header in table.headers}
    depths = [header for header in words if words[header] & DEPTH_WORDS]
    levels = [
        h for h in words if words[h] & LEVEL_WORDS and not words[h] & {"ground", *DEPTH_WORDS}
    ]
    kind = "depth" if source.get("depth") or not (source.get("level") or levels) else "level"
    if kind == "depth" and not depths and not source.get("depth"):
        raise InputError(
            f"{source} has no column of water levels or depths; it has {', '.join(table.headers)}. "
            f"Name it, as in {source.spelled(level='COLUMN')} or ::depth=COLUMN."
        )
    question = f"It has several columns of {kind}s. Which was surveyed?"
    header = table.choose(kind, question, levels if kind == "level" else depths)
    values_m, units = table.lengths_m(header)
    if kind == "level":
        values_m += offset_m(source)
    else:
        wrong = (values_m < 0) | (values_m > DEEPEST_M)
        table.refuse(wrong, header, "is no depth in metres", "Give its ::units, or correct it.")
    name = table.find(*NAME)
    names = table.texts(name) if name else [str(row + 1) for row in range(len(table))]
    points = shapely.centroid(table.geometry.to_numpy())
    marks = GeoDataFrame({"name": names, f"{kind}_m": values_m}, geometry=points, crs=DEGREES)
    marks = marks[~np.isnan(values_m)].reset_index(drop=True)
    facts = message(f"verify.{kind}_marks", count=len(marks)), message("read.column", name=header)
    return Observed(source.understood(*facts, message("read.units", units=units)), marks=marks)
