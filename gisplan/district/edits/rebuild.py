"""Write a new build over a district's file, and keep all that an analyst put in it."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
from geopandas import GeoDataFrame

from gisplan.district import store
from gisplan.district.corrections import by_index
from gisplan.district.edits.layers import (
    CANDIDATE_LAYERS,
    EDITABLE,
    candidates_layer,
    read_corrections_layer,
    read_defences_layer,
    read_sites_layer,
)
from gisplan.district.edits.merge import (
    MAY_BE_BLANK,
    find_edits,
    match_rows,
    merge_corrections,
    merge_rows,
)
from gisplan.district.fingerprint import column_digests
from gisplan.district.model import District
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.migrations.district import sites_as_built, was_written_since
from gisplan.sources.places.corrections import Correction
from gisplan.storage.atomic import copy_package
from gisplan.storage.cache import content_key

SET_ASIDE = "{}_before_rebuild"
READERS = {"sites": read_sites_layer, "defences": read_defences_layer}


@dataclass(frozen=True, eq=False)
class Earlier:
    """The parts of an existing district that an analyst may have edited, read before a rebuild.

    `layers` has `sites` and `defences`, with any fields of the analyst's own.
    """

    path: Path
    facts: dict[str, Any]
    layers: dict[str, GeoDataFrame]
    listed: tuple[Correction, ...]  # the corrections of its --corrections file
    corrections: tuple[Correction, ...]  # those in its layer
    forgotten: tuple[str, ...]  # the editable layers whose edits are to be dropped


def read_earlier(path: Path, forgotten: Sequence[str] = ()) -> Earlier:
    """What a rebuild keeps of the old file. Other layers are not read, so they may be damaged."""
    try:
        return _read_earlier(path, store.read_facts(path), forgotten)
    except (KeyError, ValueError, TypeError, RuntimeError, sqlite3.Error) as error:
        raise InputError(
            f"{path} is too damaged to keep what you added to it ({error}). Move it away, or "
            "build under another name."
        ) from error


def _read_earlier(path: Path, facts: dict[str, Any], forgotten: Sequence[str]) -> Earlier:
    present = set(facts["rows"]) & set(_tables(path)) - set(forgotten)
    layers = {}
    for name in present & set(READERS):
        layer = store.read_layer(path, name)
        own = layer.columns.difference([*facts["columns"][name], "geometry"], sort=False)
        layers[name] = READERS[name](layer, path).join(_as_declared(layer[own], path, name))
    stored = [] if "corrections" in forgotten else facts["corrections"]
    listed = stored
    if "corrections" not in forgotten and facts["format"] > 1:
        listed = facts["record"]["listed_corrections"]
    corrections = tuple(map(Correction.from_json, stored))
    if "corrections" in present:
        corrections = read_corrections_layer(store.read_layer(path, "corrections"), path)
        if any(each.hex for each in corrections):
            corrections = by_index(corrections, store.read_layer(path, "hexes"))
    kept = tuple(replace(each, kept=True) for each in corrections)
    listed_before = tuple(map(Correction.from_json, listed))
    return Earlier(path, facts, layers, listed_before, kept, tuple(forgotten))


def _as_declared(fields: pd.DataFrame, path: Path, layer: str) -> pd.DataFrame:
    """Whole numbers and yes-or-no fields in their own types: blanks make them read as floats."""
    info = pyogrio.read_info(path, layer=layer)
    kinds = {n: np.dtype(t).kind for n, t in zip(info["fields"], info["dtypes"], strict=True)}
    return fields.astype({n: MAY_BE_BLANK[kinds[n]] for n in fields if kinds[n] in MAY_BE_BLANK})


def corrections_to_apply(
    earlier: Earlier | None, given: Sequence[Correction] | None
) -> tuple[Correction, ...]:
    """The earlier ones, or else a new file's with the analyst's edits."""
    if earlier is None:
        return tuple(given or ())
    if given is None:
        return earlier.corrections
    return merge_corrections(earlier.listed, earlier.corrections, given)


def write_district(
    district: District, draft: Path, style: Callable[[Path], None], earlier: Earlier | None
) -> tuple[District, list[Message]]:
    """Write a build, into a copy of any earlier file. Return it as edited, and what was kept."""
    if earlier is None:
        store.save_district(district, draft)
        _add_candidate_layers(draft)
        style(draft)
        _note_styles(draft)
        return district, []
    copy_package(earlier.path, draft)
    now = read_earlier(draft, earlier.forgotten)
    if [c.content for c in now.corrections] != [c.content for c in earlier.corrections]:
        raise InputError(f"{earlier.path} was edited during the build. Build it again.")
    notes, merged = [], {}
    ours = [*now.facts["rows"], *(store.RASTERS[name] for name in now.facts["rasters"])]
    theirs = [name for name in _tables(draft) if name not in (*ours, "layer_styles")]
    clashing = [name for name in theirs if name.lower() in (*store.LAYERS, "corrections")]
    aside = [*clashing, *_edited_elsewhere(draft, now.facts)]
    for name, edited in now.layers.items():
        fresh = store.editable_fields(district, name)
        if now.facts["format"] > 1:
            built = store.as_built(now.facts, name)
        else:
            built, doubtful = sites_as_built(draft, edited, fresh, now.facts["rows"][name])
            aside += [name] * doubtful
        if any(find_edits(built, edited).counts.values()) or {*edited} != {*built}:
            merged[name] = merge_rows(built, edited, fresh)
    if others := [name for name in theirs if name not in (*clashing, *CANDIDATE_LAYERS)]:
        notes.append(message("read.kept_layers", names=", ".join(others)))
    for name in aside:
        notes.append(message("read.set_aside", layer=name, copy=_set_aside(draft, name)))
    styles = _own_styles(draft, now.facts)
    _drop(draft, [*ours, *clashing, store.TABLE])
    store.save_district(district, draft)
    for name, rows in merged.items():
        store.write_layer(draft, name, _with_derived_fields(rows, getattr(district, name)))
    _add_candidate_layers(draft)
    style(draft)
    _note_styles(draft)
    _restore_styles(draft, styles)
    return store.load_district(draft) if merged else district, notes


def _add_candidate_layers(path: Path) -> None:
    """Add the empty layers for drawing works, where the file lacks them."""
    present = [table.lower() for table in _tables(path)]
    for name, shape in zip(CANDIDATE_LAYERS, ("Point", "LineString", "Polygon"), strict=True):
        if name not in present:
            pyogrio.write_dataframe(candidates_layer(name), path, layer=name, geometry_type=shape)


def _edited_elsewhere(path: Path, facts: dict[str, Any]) -> list[str]:
    """Layers that a build writes afresh, but in which the analyst has changed or added fields."""
    found = []
    for name in facts["rows"].keys() & set(_tables(path)) - set(EDITABLE):
        layer = store.read_layer(path, name)
        if facts["format"] > 1:
            same = column_digests(layer) == facts["digests"][name]
        else:
            same = (len(layer), {*layer}) == (facts["rows"][name], {*facts["columns"][name]})
            same &= not was_written_since(path, name)
        found += [] if same else [name]
    return sorted(found)


def _set_aside(path: Path, name: str) -> str:
    copy, taken = SET_ASIDE.format(name.lower()), [table.lower() for table in _tables(path)]
    copies = (f"{copy}_{number}" for number in range(2, len(taken) + 3))
    copy = next(each for each in (copy, *copies) if each not in taken)
    pyogrio.write_dataframe(pyogrio.read_dataframe(path, layer=name), path, layer=copy)
    return copy


def _with_derived_fields(rows: GeoDataFrame, built: GeoDataFrame) -> GeoDataFrame:
    """Restore the fields that follow from a row's place, unless the analyst added or moved it."""
    derived = [name for name in built if name not in rows]
    origin = match_rows(rows, built)
    unmoved = rows.geometry.geom_equals_exact(built.geometry.reindex(origin), 1e-7, align=False)
    known = built[derived].convert_dtypes().reindex(origin).set_axis(rows.index)
    whole = rows.join(known[unmoved])
    return whole[list(dict.fromkeys([*built, *whole]))]


def _tables(path: Path) -> list[str]:
    with closing(sqlite3.connect(path)) as package:
        return [name for (name,) in package.execute("SELECT table_name FROM gpkg_contents")]


def _drop(path: Path, names: Iterable[str]) -> None:
    """Remove layers and rasters, with every entry for them in the GeoPackage's own tables."""
    with closing(sqlite3.connect(path)) as package:
        entries = package.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.name LIKE 'gpkg%' AND c.name IN "
            "('table_name', 'tpudt_name', 'tile_matrix_set_name')"
        ).fetchall()
        shapes = dict(package.execute("SELECT table_name, column_name FROM gpkg_geometry_columns"))
        for name in names:
            package.execute(f"DROP TABLE IF EXISTS {_quoted(name)}")
            if name in shapes:
                package.execute(f"DROP TABLE IF EXISTS {_quoted(f'rtree_{name}_{shapes[name]}')}")
            for table, column in entries:
                package.execute(f"DELETE FROM {_quoted(table)} WHERE {column} = ?", [name])
        package.commit()
        package.execute("VACUUM")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _styles(package: sqlite3.Connection) -> pd.DataFrame:
    """The styles of the layers that gisplan writes, each with a digest."""
    if not package.execute("SELECT 1 FROM sqlite_master WHERE name = 'layer_styles'").fetchone():
        return pd.DataFrame(columns=["f_table_name", "digest"])
    styles = pd.read_sql("SELECT * FROM layer_styles", package)
    styles = styles[styles["f_table_name"].isin([*store.LAYERS, "corrections", *CANDIDATE_LAYERS])]
    return styles.assign(digest=[content_key(text) for text in styles["styleQML"]])


def _own_styles(path: Path, facts: dict[str, Any]) -> pd.DataFrame:
    with closing(sqlite3.connect(path)) as package:
        styles = _styles(package)
    return styles[~styles["digest"].isin(facts.get("styles", ()))]


def _note_styles(path: Path) -> None:
    """Record the styles now in a district as gisplan's own, which a rebuild may replace."""
    with closing(sqlite3.connect(path)) as package:
        digests = _styles(package)["digest"].tolist()
    store.write_facts(path, {"styles": digests})


def _restore_styles(path: Path, styles: pd.DataFrame) -> None:
    if styles.empty:
        return
    with closing(sqlite3.connect(path)) as package, package:
        styles = styles[~styles["digest"].isin(_styles(package)["digest"])]
        defaults = styles["f_table_name"][styles["useAsDefault"] == 1]
        unset = "UPDATE layer_styles SET useAsDefault = 0 WHERE f_table_name = ?"
        package.executemany(unset, [[name] for name in defaults])
        rows = styles.drop(columns=["id", "fid", "digest"], errors="ignore")
        rows.to_sql("layer_styles", package, if_exists="append", index=False)
