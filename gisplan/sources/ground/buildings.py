"""Read the user's buildings: their outlines, with floors or a height."""

import re

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.source import TABLE_SETTINGS, Given, opened
from gisplan.sources.files.text import plain
from gisplan.sources.geometry.crs import DEGREES, Bounds, describe, rough_area_m2
from gisplan.sources.geometry.vectors import read_vector
from gisplan.sources.osm.tags import BUILDING_USES, MOST_FLOORS, STOREY_M
from gisplan.sources.tables.table import Table

FLOORS = re.compile(
    r"floors|(num|nb|no|n)_?floor|floor_?(count|num)|^floor$|stor(e?ys?|ies)(?![a-z])|levels"
    r"|etages?|niveaux|nb_?niv|pavimentos|andares|pisos|plantas|geschoss|bouwlagen"
)
HEIGHT = re.compile(r"height|hauteur|altura|hoe?he|hoogte|hgt")
# Columns that hold such a word and something else.
OTHER = re.compile(r"under|basement|below|sous|area|(^|_)(min|ground|sol|base|floor_h|source|date)")
USE = ("use", "usage", "usage_1", "usage1", "building", "class", "type", "uso")
USES = BUILDING_USES | {"residentiel": "residential", "industriel": "industrial", "annexe": "minor"}
TALLEST_M = 830
USUAL_M = 60  # if half of a town's buildings are taller than this, these are not their heights


def read_buildings(given: Given, bounds: Bounds) -> tuple[GeoDataFrame, Message]:
    """Those over `bounds`, with the columns of `Osm.buildings`; and what was understood."""
    with opened(given, *TABLE_SETTINGS, "floors", "height", "units", "use", folder=True) as source:
        table = read_vector(source, bounds, "polygons", ("floors", "height"))
        drawn = shapely.area(table.geometry.to_numpy()) > 0
        if not drawn.any():
            raise InputError(f"{source} has no polygons. Give the outline of each building.")
        table = table.take(drawn & table.geometry.intersects(shapely.box(*bounds)).to_numpy())
        if not len(table):
            raise InputError(
                f"{source} has no building in the area ({describe(bounds)}). Give a file of the "
                "same place, and check its ::crs."
            )
        levels, facts = _levels(table)
        use = table.find(*USE)
        uses = [USES.get(plain(text), "") for text in table.texts(use)] if use else ""
    counted = message("read.buildings", count=len(table), known=np.isfinite(levels).sum())
    return as_buildings(table.geometry.to_numpy(), levels, uses), source.understood(counted, *facts)


def as_buildings(shapes: np.ndarray, levels: FloatArray, uses: list[str] | str) -> GeoDataFrame:
    """Outlines from elsewhere, with the columns of `Osm.buildings`."""
    columns = {"osm_id": 0, "building": "yes", "levels": levels, "use": uses}
    return GeoDataFrame(columns | {"area_m2": rough_area_m2(shapes)}, geometry=shapes, crs=DEGREES)


def floors_in(height_m: FloatArray) -> FloatArray:
    """The floors in a building of that height, as for OSM's `height`. A roof is not a floor.

    >>> floors_in(np.array([0, 2.5, 5, 6, 31])).tolist()
    [nan, 1.0, 1.0, 2.0, 10.0]
    """
    return np.where(height_m > 0, np.floor(height_m / STOREY_M + 0.25).clip(1), np.nan)


def _levels(table: Table) -> tuple[FloatArray, list[Message]]:
    """The floors or, where they are blank or 0, what the height gives. A named column is alone."""
    named = {role for role in ("floors", "height") if table.source.get(role)}
    levels, facts = np.full(len(table), np.nan), []
    if named != {"height"} and (header := _column(table, "floors", FLOORS)):
        floors = table.numbers(header)
        fix = "Give floors above the ground, or mark this value as ::nodata."
        table.refuse(floors > MOST_FLOORS, header, "is too many floors", fix)
        levels = np.where(floors > 0, np.floor(floors + 0.25).clip(1), np.nan)
        facts.append(message("read.floors", name=header))
    wanted = "height" in named or (not named and np.isnan(levels).any())
    if wanted and (header := _column(table, "height", HEIGHT)):
        height_m, units = _height_m(table, header)
        levels = np.where(np.isnan(levels), floors_in(height_m), levels)
        facts.append(message("read.height", name=header, units=units, storey_m=STOREY_M))
    return levels, facts or [message("read.no_floors")]


def _column(table: Table, role: str, words: re.Pattern[str]) -> str | None:
    fitting = [h for h in table.headers if words.search(plain(h)) and not OTHER.search(plain(h))]
    if not (fitting or table.source.get(role)):
        return None
    return table.choose(role, f"Which column is the {role}?", table.named(role) or fitting)


def _height_m(table: Table, header: str) -> tuple[FloatArray, str]:
    source, (heights_m, units) = table.source, table.lengths_m(header)
    usual_m = np.median(heights_m[heights_m > 0]) if (heights_m > 0).any() else 0
    if usual_m > USUAL_M and len(table) > 20 and not source.get("units"):
        raise InputError(
            f"{source}: half of its buildings have {header} over {usual_m:,.0f} m. Give heights "
            f"above the ground, not above the sea, or their units: {source.spelled(units='ft')}."
        )
    fix = "Give the height above the ground, or mark this value as ::nodata."
    table.refuse(heights_m > TALLEST_M, header, "is taller than any building", fix)
    return heights_m, units
