"""Read the layers that an analyst may edit, and refuse a change to those that follow from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from gisplan.district.defences import no_defences, tidy_defences
from gisplan.district.model import District
from gisplan.errors import InputError
from gisplan.sources.files.source import Source
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.places.candidates import CANDIDATE_FIELDS, CANDIDATE_KINDS
from gisplan.sources.places.corrections import CHANGES, TARGETS, Correction, parse_corrections
from gisplan.sources.places.sites import parse_sites
from gisplan.sources.tables.table import Table, cell_text

T = TypeVar("T")
Digests = Mapping[str, Mapping[str, str]]  # by layer, then by column

EDITABLE = ("sites", "corrections", "defences")
SITE_FIELDS = ["kind", "name", "capacity", "floor_area_m2"]
DERIVED_SITE_FIELDS = ["h3", "hex", "street", "assumed"]
SITE_SOURCES = ("given", "osm", "assumed")
CORRECTION_FIELDS = [*TARGETS, *CHANGES]
# The kinds of work that each layer is for. Only `invest` reads them.
CANDIDATE_LAYERS = {
    "candidates_points": ("pump", "shelter"),
    "candidates_lines": ("dike", "wall", "raised_road"),
    "candidates_polygons": ("basin", "raised_homes"),
}
# Nothing follows from the backdrop, which is only drawn.
RIGHT_WAY = {
    "hexes": "To change a hex's fabric, quarter, population, jobs or must_leave_share, add a row "
    "to the layer corrections.",
    "streets": "To close or open a street, or to mark a bridge or an underpass, add a row to the "
    "layer corrections. To add or move one, edit the OSM file.",
    "links": "Links follow from the streets: to close or open one, add a row for its street to the "
    "layer corrections.",
    "homes": "To change a hex's population or jobs, add a row to the layer corrections. To place "
    "people yourself, give points with --population.",
    "catchments": "Catchments follow from the DEM. Give a river's own flow with --inflow.",
    "terrain": "Give other heights with --dem, and draw a dike or a wall in the layer defences.",
}


def refuse_changes(path: Path, found: Digests, built: Digests) -> None:
    """Refuse edits to a derived layer, which would reach some results and not others."""
    for layer, columns in built.items():
        right_way = RIGHT_WAY.get(layer.partition("_")[0])
        changed = [name for name, digest in columns.items() if found[layer].get(name) != digest]
        if right_way and changed:
            what = "rows" if len(changed) > 3 else ", ".join(changed)
            raise InputError(
                f"{path}: the layer {layer} was edited outside gisplan ({what}), and that edit "
                f"cannot be used. {right_way} Undo the edit, or build the district again, which "
                "keeps your layers and your edits to sites, corrections and defences."
            )


def read_sites_layer(layer: GeoDataFrame, path: Path) -> GeoDataFrame:
    """SITE_FIELDS and `source`. The other fields follow from those, so they are not read."""
    own = layer.reindex(columns=[*SITE_FIELDS, "geometry"])
    sites = _parse(own, path, "sites", lambda table: parse_sites(table)[0])
    source = layer.reindex(columns=["source"])["source"].to_numpy(object)
    return sites.assign(source=np.where(pd.Series(source).isin(SITE_SOURCES), source, "given"))


def read_defences_layer(layer: GeoDataFrame, path: Path) -> GeoDataFrame:
    return tidy_defences(layer.filter([*no_defences().columns]), f"{path}, layer defences")


def read_corrections_layer(layer: GeoDataFrame, path: Path) -> tuple[Correction, ...]:
    """The layer's corrections, each with its row's other fields as the analyst's notes."""
    others = layer.columns.difference([*CORRECTION_FIELDS, "geometry"], sort=False)

    def parse(table: Table) -> tuple[Correction, ...]:
        notes = {
            table.where(row): {name: text for name in others if (text := cell_text(cells[name]))}
            for row, cells in enumerate(layer.to_dict("records"))
        }
        return tuple(replace(each, notes=notes[each.where]) for each in parse_corrections(table))

    return _parse(layer, path, "corrections", parse)


def edited_corrections(
    layer: GeoDataFrame, district: District, path: Path
) -> tuple[Correction, ...] | None:
    """The layer's corrections, or None if they are those that the district was built with."""
    built = [Correction.from_json(each).content for each in district.corrections]
    found = read_corrections_layer(layer, path)
    if [each.content for each in found] == built:
        return None
    known = set(built)
    return tuple(replace(each, kept=each.content in known) for each in found)


def correction_row(correction: Correction) -> dict[str, Any]:
    """Its cells in a table, without its geometry."""
    street, hex_ = correction.street or None, correction.hex or None
    changes = {
        name: ("yes" if value else "no") if isinstance(value, bool) else value
        for name, value in correction.changes.items()
    }
    return {
        "osm_id": correction.osm_id,
        "street": street,
        "hex": hex_,
        **changes,
        **correction.notes,
    }


def corrections_layer(corrections: Sequence[Correction]) -> GeoDataFrame:
    """The same fields as a corrections file, and `note`."""
    rows = [*map(correction_row, corrections)]
    columns = dict.fromkeys([*CORRECTION_FIELDS, "note", *(key for row in rows for key in row)])
    numbers = {"osm_id": "Int64", "population": "Int64", "jobs": "Int64", "must_leave_share": float}
    table = pd.DataFrame(rows, columns=list(columns), dtype=object).astype(numbers)
    return GeoDataFrame(table, geometry=[each.geometry for each in corrections], crs=DEGREES)


def candidates_layer(name: str) -> GeoDataFrame:
    """An empty layer, without the figures that only other kinds of work take."""
    own = {figure for kind in CANDIDATE_LAYERS[name] for figure in CANDIDATE_KINDS[kind]}
    others = {figure for figures in CANDIDATE_KINDS.values() for figure in figures} - own
    fields = {name: kind for name, kind in CANDIDATE_FIELDS.items() if name not in others}
    columns = {name: pd.Series(dtype=kind) for name, kind in fields.items()}
    return GeoDataFrame(columns, geometry=[], crs=DEGREES)


def _parse(layer: GeoDataFrame, path: Path, name: str, parse: Callable[[Table], T]) -> T:
    cells = pd.DataFrame(layer.drop(columns="geometry")).set_axis(range(1, len(layer) + 1))
    shapes = layer.geometry.force_2d().make_valid()
    source = Source(Path(f"{path}, layer {name}"))
    try:
        return parse(Table(source, cells, shapes.where(~shapes.is_empty, None), "row"))
    except InputError as error:
        # Settings after a file's name, which some messages offer, cannot be given for a layer.
        cause = " ".join(s for s in str(error).replace(". ", ".\n").splitlines() if "::" not in s)
        raise InputError(f"{cause} Put it right in your GIS.") from error
