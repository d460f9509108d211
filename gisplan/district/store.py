"""A district as one GeoPackage: terrain rasters, vector layers, and a table of everything else."""

import json
import sqlite3
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import rasterio
from affine import Affine
from geopandas import GeoDataFrame

from gisplan.district.defences import tidy_defences
from gisplan.district.fingerprint import with_fingerprint
from gisplan.district.migrations import from_format_1
from gisplan.district.model import OFF_BOARD, District
from gisplan.district.terrain.model import Terrain
from gisplan.errors import InputError
from gisplan.language.message import Message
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
}
RASTERS = {
    "raw_m": "terrain_raw",
    "ground_m": "terrain_ground",
    "bed_m": "terrain_bed",
    "open_water": "terrain_open_water",
    "channels": "terrain_channels",
    "buildings": "terrain_buildings",
    "crest_east_m": "terrain_crest_east",
    "crest_south_m": "terrain_crest_south",
}
MAY_BE_BLANK = (
    "must_leave_share",
    "lanes",
    "speed_kmh",
    "elevation_m",
    "capacity",
    "floor_area_m2",
    "floors",
)
NODATA = -32768.0


def save_district(district: District, path: Path) -> None:
    """Write a new file at `path`. The caller makes that atomic."""
    terrain = district.terrain
    rasters = [name for name in RASTERS if getattr(terrain, name) is not None]
    for name in rasters:
        _write_raster(path, name, terrain)
    for layer, shape in LAYERS.items():
        table = getattr(district, layer)
        pyogrio.write_dataframe(table, path, layer=layer, driver="GPKG", geometry_type=shape)
    scalars = {f.name: getattr(terrain, f.name) for f in fields(terrain) if f.name not in RASTERS}
    facts = {
        "format": FORMAT,
        "name": district.name,
        "resolution": district.resolution,
        "rows": {layer: len(getattr(district, layer)) for layer in LAYERS},
        "columns": {layer: list(getattr(district, layer)) for layer in LAYERS},
        "terrain": scalars | {"transform": list(terrain.transform)[:6]},
        "rasters": rasters,
        "idf": district.idf,
        "source_population": district.source_population,
        "origins": {key: origin.to_json() for key, origin in district.origins.items()},
        "assumptions": [assumption.to_json() for assumption in district.assumptions],
        "credits": district.credits,
        "fictional": district.fictional,
        "corrections": district.corrections,
    }
    with closing(sqlite3.connect(path)) as package, package:
        # GDAL leaves out a tile that is all nodata, and reads it as zeros unless this is set.
        package.execute("UPDATE gpkg_2d_gridded_coverage_ancillary SET data_null = ?", [NODATA])
        package.execute(f"CREATE TABLE {TABLE} (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
        rows = [(key, json.dumps(value, ensure_ascii=False)) for key, value in facts.items()]
        package.executemany(f"INSERT INTO {TABLE} VALUES (?, ?)", rows)


def load_district(path: Path) -> District:
    """Read a district, refusing a file that is not one, is from a newer gisplan, or is damaged."""
    facts = read_facts(path)
    try:
        district = _assemble(path, facts)
        _check_tables(district, facts)
        _check_references(district)
    except (KeyError, ValueError, TypeError, AttributeError, OSError, RuntimeError) as error:
        raise InputError(
            f"{path} is damaged, or was edited outside gisplan ({error}). Build it again; "
            "--corrections keeps local knowledge across rebuilds."
        ) from error
    district = with_fingerprint(district)
    return from_format_1(district) if facts["format"] == 1 else district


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


def _read_raster(path: Path, name: str) -> Any:
    with rasterio.open(path, driver="GPKG", TABLE=RASTERS[name]) as raster:
        values = raster.read(1)
    return np.where(values == NODATA, np.nan, values) if name.endswith("_m") else values == 1


def _assemble(path: Path, facts: dict[str, Any]) -> District:
    layers: dict[str, GeoDataFrame] = {
        layer: pyogrio.read_dataframe(path, layer=layer, use_arrow=layer == "homes")
        for layer in LAYERS
        if layer in facts["rows"]
    }
    layers.setdefault("homes", GeoDataFrame(geometry=[]))
    if "defences" in layers:
        layers["defences"] = tidy_defences(layers["defences"], path)
    rasters = {name: _read_raster(path, name) for name in facts["rasters"]}
    scalars = facts["terrain"] | {"transform": Affine(*facts["terrain"]["transform"])}
    return District(
        name=facts["name"],
        resolution=facts["resolution"],
        **layers,
        terrain=Terrain(**rasters, **scalars),
        idf=tuple((years, minutes, mm) for years, minutes, mm in facts["idf"]),
        source_population=facts["source_population"],
        origins={key: Message.from_json(origin) for key, origin in facts["origins"].items()},
        assumptions=tuple(map(Message.from_json, facts["assumptions"])),
        credits=tuple(facts["credits"]),
        fictional=facts["fictional"],
        fingerprint="",
        corrections=tuple(facts["corrections"]),
    )


def _check_tables(district: District, facts: dict[str, Any]) -> None:
    """Tables refer to each other by row, so a row added or deleted would shift them in silence."""
    for layer in facts["rows"].keys() & {"hexes", "links", "streets", "homes", "sites"}:
        table = getattr(district, layer)
        if len(table) != facts["rows"][layer]:
            raise ValueError(f"{layer} had {facts['rows'][layer]} rows")
        for column in facts.get("columns", {}).get(layer, ()):
            if column not in table or (column not in MAY_BE_BLANK and table[column].isna().any()):
                raise ValueError(f"{layer} lacks values of {column}")


def _check_references(district: District) -> None:
    hexes, streets, sites = district.hexes, district.streets, district.sites
    cells = hexes["h3"].reindex
    for table, row, cell in (
        (district.links, "a", "h3_a"),
        (district.links, "b", "h3_b"),
        (sites, "hex", "h3"),
    ):
        if cells(table[row]).tolist() != table[cell].tolist():
            raise ValueError(f"{row} and {cell} disagree")
    if not streets["hex"].between(OFF_BOARD, len(hexes) - 1).all():
        raise ValueError("a street is in no hex")
    homes, residents = district.homes, hexes["population"]
    by_hex = (
        homes["population"].groupby(homes["hex"])
        if len(homes)
        else streets["people"].groupby(streets["hex"])
    )
    counted = by_hex.sum().drop(OFF_BOARD, errors="ignore")
    if not (residents >= 0).all() or not (abs(counted - residents[counted.index]) < 1).all():
        raise ValueError("hexes and their homes hold different people")
