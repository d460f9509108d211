"""A district as one GeoPackage: terrain rasters, vector layers, and a table of everything else."""

import json
import sqlite3
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
import rasterio
import shapely
from affine import Affine
from geopandas import GeoDataFrame

from gisplan.district.defences import no_defences
from gisplan.district.edits.layers import (
    DERIVED_SITE_FIELDS,
    EDITABLE,
    SITE_FIELDS,
    Digests,
    corrections_layer,
    edited_corrections,
    read_defences_layer,
    read_sites_layer,
    refuse_changes,
)
from gisplan.district.edits.merge import with_edits_marked
from gisplan.district.edits.rework import rework
from gisplan.district.fingerprint import column_digests, raster_digest, with_fingerprint
from gisplan.district.model import BuildRecord, District
from gisplan.district.terrain.model import Terrain
from gisplan.errors import InputError
from gisplan.language.message import Message
from gisplan.migrations.district import from_format_1
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.places.corrections import Correction
from gisplan.storage.formats import check_format

FORMAT = 2
TABLE = "gisplan_district"
LAYERS = {
    "hexes": "Polygon",
    "links": "LineString",
    "streets": "LineString",
    "homes": "Point",
    "sites": "Point",
    "backdrop": "Unknown",
    "defences": "Unknown",
    "catchments": "MultiPolygon",
    "rivers": "Polygon",
}
FIRST_DRAWN = {"corrections": "Point", "defences": "LineString"}
RASTERS = {
    "raw_m": "terrain_raw",
    "ground_m": "terrain_ground",
    "bed_m": "terrain_bed",
    "open_water": "terrain_open_water",
    "channels": "terrain_channels",
    "buildings": "terrain_buildings",
    "crest_east_m": "terrain_crest_east",
    "crest_south_m": "terrain_crest_south",
    "cover": "terrain_cover",
}
MASKS = ("open_water", "channels", "buildings")
NODATA = -32768.0


def save_district(district: District, path: Path) -> None:
    """Write a district to a file that holds none. The caller makes that atomic."""
    terrain = district.terrain
    rasters = [name for name in RASTERS if getattr(terrain, name) is not None]
    for name in rasters:
        _write_raster(path, name, terrain)
    layers = {name: getattr(district, name) for name in LAYERS}
    layers["corrections"] = corrections_layer([*map(Correction.from_json, district.corrections)])
    for name, layer in layers.items():
        write_layer(path, name, layer)
    scalars = {f.name: getattr(terrain, f.name) for f in fields(terrain) if f.name not in RASTERS}
    facts = {
        "format": FORMAT,
        "name": district.name,
        "resolution": district.resolution,
        "rows": {name: len(layer) for name, layer in layers.items()},
        "columns": {name: list(layer) for name, layer in layers.items()},
        "terrain": scalars | {"transform": list(terrain.transform)[:6]},
        "rasters": rasters,
        "idf": district.idf,
        "source_population": district.source_population,
        "origins": {key: origin.to_json() for key, origin in district.origins.items()},
        "assumptions": [assumption.to_json() for assumption in district.assumptions],
        "credits": district.credits,
        "fictional": district.fictional,
        "corrections": district.corrections,
        "record": vars(district.record),
        "as_built": {
            name: editable_fields(district, name).to_wkb(hex=True).to_dict("list")
            for name in ("sites", "defences")
        },
    }
    # Digests of what is read back do not depend on how a GeoPackage stores each type.
    write_facts(path, facts | {"digests": _digests(*_read_stored(path, facts))})


def load_district(path: Path) -> District:
    """Read a district, refusing a file that is not one, is from a newer gisplan, or is damaged."""
    facts = read_facts(path)
    try:
        if facts["format"] > 1:
            return _open(path, facts)
        stored = with_fingerprint(_assemble(facts, *_read_stored(path, facts)))
        return from_format_1(stored, facts, path)
    except (KeyError, ValueError, TypeError, AttributeError, OSError, RuntimeError) as error:
        raise InputError(
            f"{path} is damaged, or was edited outside gisplan ({error}). Build it again, which "
            "keeps your own layers and your edits to sites. Change streets and hexes in the layer "
            "corrections, or with --corrections."
        ) from error


def read_layer(path: Path, name: str) -> GeoDataFrame:
    """A layer in degrees, with any fields that the analyst added."""
    layer = pyogrio.read_dataframe(path, layer=name, use_arrow=name not in EDITABLE)
    if name in EDITABLE:
        # A GeoPackage takes Capacity and capacity for one field, and so do other programs.
        known = {*SITE_FIELDS, *no_defences()}
        layer = layer.rename(
            columns={each: each.lower() for each in layer if each.lower() in known}
        )
    if not LAYERS.get(name, "Unknown").startswith(("Multi", "Unknown")):
        # Many of a GIS's tools save each shape as a collection of one.
        shapes = layer.geometry.to_numpy()
        wrapped = shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT
        wrapped &= shapely.get_num_geometries(shapes) == 1
        layer.loc[wrapped, "geometry"] = shapely.get_geometry(shapes[wrapped], 0)
    return layer.to_crs(DEGREES) if layer.crs else layer.set_crs(DEGREES)


def write_layer(path: Path, name: str, layer: GeoDataFrame) -> None:
    shape = LAYERS.get(name, "Unknown")
    # QGIS draws in a layer of any geometry only what it already holds, and nothing in an empty one.
    if name in FIRST_DRAWN and layer.geometry.isna().all():
        shape = FIRST_DRAWN[name]
    pyogrio.write_dataframe(layer, path, layer=name, driver="GPKG", geometry_type=shape)


def editable_fields(district: District, name: str) -> GeoDataFrame:
    """The sites or the defences, without the fields that follow from a row's place."""
    return getattr(district, name).drop(columns=DERIVED_SITE_FIELDS, errors="ignore")


def as_built(facts: dict[str, Any], name: str) -> GeoDataFrame:
    """The `editable_fields` of a layer as the sources gave them, before any edit."""
    table = pd.DataFrame(facts["as_built"][name])
    shapes = shapely.from_wkb(table.pop("geometry").to_numpy(object))
    return GeoDataFrame(table, geometry=shapes, crs=DEGREES)


def write_facts(path: Path, facts: dict[str, Any]) -> None:
    with closing(sqlite3.connect(path)) as package, package:
        package.execute(
            f"CREATE TABLE IF NOT EXISTS {TABLE} (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
        )
        rows = [(key, json.dumps(value, ensure_ascii=False)) for key, value in facts.items()]
        package.executemany(f"INSERT OR REPLACE INTO {TABLE} VALUES (?, ?)", rows)


def is_district(path: Path) -> bool:
    """Whether gisplan wrote this file as a district, in any format."""
    return "format" in _facts(path)


def read_facts(path: Path) -> dict[str, Any]:
    """What a district file holds beside its layers, once its format is known to be readable."""
    facts = _facts(path)
    if not facts:
        raise InputError(
            f"{path} is not a gisplan district, or is damaged. Make one with `gisplan build`."
        )
    check_format(path, "district", facts.get("format"), FORMAT)
    return facts


def _facts(path: Path) -> dict[str, Any]:
    try:
        with closing(sqlite3.connect(path)) as package:
            rows = package.execute(f"SELECT key, value FROM {TABLE}").fetchall()
        return {key: json.loads(value) for key, value in rows}
    except (sqlite3.Error, ValueError, TypeError):
        return {}


def _write_raster(path: Path, name: str, terrain: Terrain) -> None:
    values = np.nan_to_num(getattr(terrain, name).astype(np.float32), nan=NODATA)
    with rasterio.open(
        path,
        "w",
        driver="GPKG",
        height=values.shape[0],
        width=values.shape[1],
        count=1,
        dtype="float32",
        nodata=NODATA,
        crs=terrain.crs,
        transform=terrain.transform,
        RASTER_TABLE=RASTERS[name],
        APPEND_SUBDATASET="YES",
        VERSION="1.3",
    ) as raster:
        raster.write(values, 1)
    with closing(sqlite3.connect(path)) as package, package:
        # GDAL leaves out a tile that is all nodata, and reads it as zeros unless this is set.
        package.execute(
            "UPDATE gpkg_2d_gridded_coverage_ancillary SET data_null = ? "
            "WHERE tile_matrix_set_name = ?",
            [NODATA, RASTERS[name]],
        )


def _read_raster(path: Path, name: str) -> Any:
    with rasterio.open(path, driver="GPKG", TABLE=RASTERS[name]) as raster:
        values = raster.read(1)
    return values == 1 if name in MASKS else np.where(values == NODATA, np.nan, values)


def _read_stored(path: Path, facts: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The layers and the rasters, as they stand in the file."""
    layers = {name: read_layer(path, name) for name in facts["rows"]}
    return layers, {name: _read_raster(path, name) for name in facts["rasters"]}


def _digests(layers: dict[str, GeoDataFrame], rasters: dict[str, Any]) -> Digests:
    heights = {RASTERS[name]: {"values": raster_digest(grid)} for name, grid in rasters.items()}
    return {name: column_digests(layer) for name, layer in layers.items()} | heights


def _assemble(facts: dict[str, Any], layers: dict[str, Any], rasters: dict[str, Any]) -> District:
    scalars = facts["terrain"] | {"transform": Affine(*facts["terrain"]["transform"])}
    return District(
        name=facts["name"],
        resolution=facts["resolution"],
        **({"homes": GeoDataFrame(geometry=[])} | layers),
        terrain=Terrain(**rasters, **scalars),
        idf=tuple((years, minutes, mm) for years, minutes, mm in facts["idf"]),
        source_population=facts["source_population"],
        origins={key: Message.from_json(origin) for key, origin in facts["origins"].items()},
        assumptions=tuple(map(Message.from_json, facts["assumptions"])),
        credits=tuple(facts["credits"]),
        fictional=facts["fictional"],
        fingerprint="",
        corrections=tuple(facts["corrections"]),
        record=BuildRecord(**facts.get("record", {})),
    )


def _open(path: Path, facts: dict[str, Any]) -> District:
    """A district in the current format, with what follows from the analyst's edits."""
    stored, rasters = _read_stored(path, facts)
    found = _digests(stored, rasters)
    refuse_changes(path, found, facts["digests"])
    layers = {
        name: stored[name].filter(facts["columns"][name]) for name in LAYERS if name in stored
    }
    defences = read_defences_layer(stored["defences"], path)
    layers["defences"], notes = with_edits_marked(defences, as_built(facts, "defences"), "defences")
    district = with_fingerprint(_assemble(facts, layers, rasters))
    district = replace(district, assumptions=(*district.assumptions, *notes))
    corrections = edited_corrections(stored["corrections"], district, path)
    if corrections is None and facts["digests"]["sites"].items() <= found["sites"].items():
        return district
    sites = read_sites_layer(stored["sites"], path)
    return rework(district, sites, as_built(facts, "sites"), corrections)
