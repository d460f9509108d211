"""Read local knowledge: rows that each pick streets or hexes and say what is true of them."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from typing import Any

import shapely

from gisplan.errors import InputError
from gisplan.sources.files.limits import MAX_CORRECTIONS, check_limit
from gisplan.sources.files.source import TABLE_SETTINGS, Given, opened
from gisplan.sources.files.text import plain
from gisplan.sources.geometry.coordinates import LAT, LON, WKT, has_coordinates, locate_rows
from gisplan.sources.geometry.crs import Bounds
from gisplan.sources.geometry.vectors import read_vector
from gisplan.sources.tables.numbers import BLANKS, lone_number
from gisplan.sources.tables.spreadsheets import is_table, read_table
from gisplan.sources.tables.table import Table, header_key

TARGETS = {"osm_id": ("way",), "street": ("rue",), "hex": ("h3", "label")}
STRUCTURES = ("road", "bridge", "underpass")  # in rising order of hindrance
STREET_CHANGES = ("structure", "closed", "walk", "drive")
HEX_CHANGES = ("fabric", "population", "jobs", "must_leave_share", "quarter")
CHANGES = (*STREET_CHANGES, *HEX_CHANGES)

ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1", "x", "oui", "vrai"], True),
    **dict.fromkeys(["no", "n", "false", "0", "non", "faux"], False),
}


@dataclass(frozen=True)
class Correction:
    """Changes to streets, or else to hexes. It applies where all its targets agree."""

    where: str  # the file and line, for messages
    changes: Mapping[str, Any]
    osm_id: int | None = None
    street: str = ""
    hex: str = ""  # a label or an H3 index
    geometry: shapely.Geometry | None = None
    notes: Mapping[str, str] = field(default_factory=dict)  # an analyst's own fields
    kept: bool = field(default=False, compare=False)  # from an earlier build, so no typing slip

    @property
    def content(self) -> str:
        """What two corrections that do the same have in common."""
        place = self.geometry and shapely.to_wkt(self.geometry, rounding_precision=7)
        return json.dumps([self.osm_id, self.street, self.hex, place, self.changes], sort_keys=True)

    @property
    def on_streets(self) -> bool:
        return any(change in STREET_CHANGES for change in self.changes)

    def to_json(self) -> dict[str, Any]:
        stored = {name: value for name, value in asdict(self).items() if name != "kept"}
        return stored | {"geometry": self.geometry.wkt if self.geometry else None}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Correction":
        return cls(**{**data, "geometry": shapely.from_wkt(data["geometry"])})


def read_corrections(given: Given, near: Bounds | None = None) -> tuple[Correction, ...]:
    """The corrections in a table or a GIS file."""
    with opened(given, *TABLE_SETTINGS, *TARGETS, *CHANGES, folder=True) as source:
        if is_table(source):
            table = read_table(source, (*TARGETS, *CHANGES, *LON, *LAT, *WKT))
            table = locate_rows(table, near) if has_coordinates(table) else table
        else:
            table = read_vector(source, near)
        return parse_corrections(table)


def parse_corrections(table: Table) -> tuple[Correction, ...]:
    """One correction for each row, or two for a row that changes both streets and hexes."""
    fix = "Correct the sources instead."
    check_limit(table.source, len(table), MAX_CORRECTIONS, "corrections", fix)
    _refuse_misspelt(table)
    targets = {role: _column(table, role, *aliases) for role, aliases in TARGETS.items()}
    # A Shapefile cuts column names at ten letters.
    changes = {role: _column(table, role, role[:10]) for role in CHANGES}
    return tuple(
        correction
        for row in range(len(table))
        for correction in _corrections(table, row, _filled(targets, row), _filled(changes, row))
    )


def _refuse_misspelt(table: Table) -> None:
    """Refuse a header that nearly spells one of ours. Any other column is the user's own notes."""
    known = {header_key(role): role for role in (*TARGETS, *CHANGES)}
    for header in table.headers:
        close = get_close_matches(header_key(header), known, 1, 0.8)
        if close and not table.find(role := known[close[0]], role[:10]):
            raise InputError(f"{table.source} has a column {header}. Rename it {role}.")


def _column(table: Table, role: str, *aliases: str) -> list[Any]:
    header = table.find(role, *aliases)
    if header is None:
        return [None] * len(table)
    if role in {"population", "jobs"}:
        return [None if math.isnan(count) else round(count) for count in table.counts(header)]
    values = []
    for row, text in enumerate(table.texts(header)):
        blank = text.lower() in BLANKS
        value, allowed = (None, "") if blank else _value(role, text)
        if value is None and not blank:
            raise table.fault(row, header, "is not understood", f"Give {allowed}.")
        values.append(value)
    return values


def _value(role: str, text: str) -> tuple[Any, str]:
    """What a cell means, or None, and what such a cell may hold."""
    if role == "structure":
        return plain(text) if plain(text) in STRUCTURES else None, "road, bridge or underpass"
    if role in STREET_CHANGES:
        return ANSWERS.get(plain(text)), "yes or no"
    if role == "osm_id":
        way = re.fullmatch(r"(?:.*way/|w)?(-?\d{1,18})(?:\.0+)?", text, re.ASCII)
        return int(way[1]) if way else None, "the number of an OSM way"
    if role == "must_leave_share":
        number = lone_number(text.rstrip("% \u00a0\u202f"))
        share = -1 if number is None else number / (100 if text.endswith("%") else 1)
        return share if 0 <= share <= 1 else None, "a share from 0 to 1, or a percentage with %"
    if role == "fabric":
        return plain(text) or None, "a name"
    return " ".join(text.split()), "a name"


def _filled(columns: dict[str, list[Any]], row: int) -> dict[str, Any]:
    return {role: values[row] for role, values in columns.items() if values[row] is not None}


def _corrections(
    table: Table, row: int, targets: dict[str, Any], changes: dict[str, Any]
) -> list[Correction]:
    where = table.where(row)
    geometry = None if table.geometry is None else table.geometry[row]
    if not changes:
        raise InputError(f"{where} changes nothing. Fill in one of {', '.join(CHANGES)}.")
    if not targets and geometry is None:
        raise InputError(f"{where} does not say where. Fill in osm_id, street, hex or lon and lat.")
    if geometry is None and "hex" not in targets and not changes.keys().isdisjoint(HEX_CHANGES):
        raise InputError(f"{where} changes a hex but names only a street. Fill in hex.")
    on_streets = {role: value for role, value in changes.items() if role in STREET_CHANGES}
    on_hexes = {role: value for role, value in changes.items() if role in HEX_CHANGES}
    corrections = [
        Correction(where, on_streets, geometry=geometry, **targets),
        Correction(where, on_hexes, hex=targets.get("hex", ""), geometry=geometry),
    ]
    return [correction for correction in corrections if correction.changes]
