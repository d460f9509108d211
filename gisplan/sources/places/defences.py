"""Read the user's dikes, walls, pumps and gates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, FloatArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.limits import MAX_DEFENCES, check_limit
from gisplan.sources.files.source import TABLE_SETTINGS, Given, opened
from gisplan.sources.files.units import header_units, m3_s_in, metres_in, units_named
from gisplan.sources.geometry.crs import DEGREES, Bounds, in_feet
from gisplan.sources.geometry.vectors import read_vectors
from gisplan.sources.tables.table import KIND, Table

LINE_KINDS = ("dike", "wall", "embankment")
POINT_KINDS = ("pump", "gate", "culvert", "breach")
SYNONYMS = {
    "dike": ("dyke", "levee", "digue", "dique", "dijk", "deich", "sea_dike", "river_dike"),
    "wall": ("flood_wall", "floodwall", "sea_wall", "seawall", "mur", "muro", "muret"),
    "embankment": ("bank", "remblai"),
    "pump": ("pumping_station", "pump_station", "pompe", "station_de_pompage", "bomba"),
    "gate": ("flap_gate", "sluice", "tide_gate", "floodgate", "vanne", "clapet", "comporta"),
    "culvert": ("buse",),
    "breach": ("breche",),
}
KIND_OF = {word: kind for kind, words in SYNONYMS.items() for word in (kind, *words)}
NAME = ("name", "nom", "nome", "nombre", "naam")
# Each figure, and the words that its column may have before its units.
FIGURES = {
    "crest_m": ("crest", "crest_level", "crest_elevation", "crete", "cote"),
    "height_m": ("height", "hauteur", "altura"),
    "width_m": ("width", "largeur", "largura"),
    "flow_m3_s": ("flow", "capacity", "discharge", "debit", "vazao"),
}
LIMITS = {
    "crest_m": (-450, 8900),
    "height_m": (0, 100),
    "width_m": (0.1, 5000),
    "flow_m3_s": (0, 2000),
}


def read_defences(
    given: Given, near: Bounds | None = None, notes: list[Message] | None = None
) -> GeoDataFrame:
    """Lines and points from every layer, with `kind`, `name`, and NaN for a missing figure.
    The line that says what was read is added to `notes`."""
    with opened(given, *TABLE_SETTINGS, "kind", "name", "units", *FIGURES, folder=True) as source:
        tables = read_vectors(source, near, (*KIND, *NAME, *FIGURES))
        facts: list[Message] = []
        parts = [parse_defences(table, facts) for table in tables]
    for table, part in zip(tables, parts, strict=True):
        lacking = part["kind"].isin(LINE_KINDS) & part["crest_m"].isna() & part["height_m"].isna()
        if (row := first_true(lacking)) is not None:
            raise InputError(
                f"{table.where(row)} has no height. Give crest_m, the level of its top on the "
                "DEM's datum, or height_m, its height above the ground."
            )
    if notes is not None:
        notes.append(source.understood(message("read.rows", count=sum(map(len, parts))), *facts))
    return pd.concat(parts, ignore_index=True)


def parse_defences(table: Table, facts: list[Message] | None = None) -> GeoDataFrame:
    """Check a table of defences, from a user's file or from a district's own layer."""
    check_limit(table.source, len(table), MAX_DEFENCES, "defences", "Clip it to the district.")
    table.need_positions()
    shapes = table.geometry.to_numpy().copy()
    kinds, names = table.kinds(KIND_OF, "defence"), table.names(*NAME)
    line, dimensions = np.isin(kinds, LINE_KINDS), shapely.get_dimensions(shapes)
    if (row := first_true(line & (dimensions == 0))) is not None:
        raise InputError(f"{table.where(row)} is a {kinds[row]} drawn as a point. Draw its line.")
    shapes[line & (dimensions == 2)] = shapely.boundary(shapes[line & (dimensions == 2)])
    shapes[~line] = shapely.centroid(shapes[~line])
    applies = {
        "crest_m": line,
        "height_m": line,
        "width_m": np.isin(kinds, ("gate", "culvert", "breach")),
        "flow_m3_s": np.isin(kinds, "pump"),
    }
    facts = [] if facts is None else facts
    figures = {figure: _figure(table, figure, applies[figure], facts) for figure in FIGURES}
    if (row := first_true(applies["flow_m3_s"] & np.isnan(figures["flow_m3_s"]))) is not None:
        raise InputError(f"{table.where(row)} is a pump with no rate. Give it flow_m3_s.")
    return GeoDataFrame({"kind": kinds, "name": names, **figures}, geometry=shapes, crs=DEGREES)


def figure_column(table: Table, figure: str, words: Sequence[str]) -> str | None:
    """The header that is `figure`, or one of those words with or without its units."""
    units = ("m3s", "ls", "m3h", "cfs") if figure == "flow_m3_s" else ("m", "cm", "mm", "ft")
    return table.find(figure, *(f"{word}_{unit}" for word in words for unit in ("", *units)))


def read_figure(table: Table, figure: str, header: str) -> tuple[FloatArray, str]:
    """A column in metres or, for `flow_m3_s`, in m3/s; and the unit that it was in."""
    flow = figure == "flow_m3_s"
    convert = m3_s_in if flow else metres_in
    stated = header_units(header)
    if stated and not convert(stated) and set(header) & set("(["):
        raise InputError(
            f"{table.source}: the units of {header!r} are unknown. Name the column {figure}, "
            f"and give it in {'m3/s' if flow else 'metres'}."
        )
    if flow:
        stated = stated if convert(stated) else _flow_unit(table, header)
        return table.numbers(header) * (convert(stated) or 1), stated
    source = table.source.without("units") if convert(stated) else table.source
    return replace(table, source=source).lengths_m(header)


def _figure(table: Table, figure: str, applies: BoolArray, facts: list[Message]) -> FloatArray:
    """A figure for the rows that it applies to, and NaN for the others."""
    header = figure_column(table, figure, FIGURES[figure])
    if header is None or not applies.any():
        return np.full(len(table), np.nan)
    values, units = read_figure(table, figure, header)
    facts.append(message("read.column_in", name=header, units=units))
    values = np.where(applies, values, np.nan)
    low, high = LIMITS[figure]
    fix = f"Give {'m3/s' if figure == 'flow_m3_s' else 'metres'}, from {low:g} to {high:,}."
    table.refuse((values < low) | (values > high), header, "is out of range", fix)
    return values


def _flow_unit(table: Table, header: str) -> str:
    """As a column of units or a comment says, else m3/s, unless the coordinates are in feet."""
    units = [*filter(m3_s_in, table.units()), *units_named("; ".join(table.preamble), m3_s_in)]
    if len({*map(m3_s_in, units)}) > 1 or (in_feet(table.crs) and not units):
        raise InputError(
            f"{table.source}: the units of {header!r} are unclear. Put them in its header, as in "
            "flow_m3_s or flow_cfs."
        )
    return next(iter(units), "m3/s")
