"""GeoPackages whose layers open already styled, with field aliases and units."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import pyogrio

from gisplan.export.gis.layers import Layer
from gisplan.export.gis.qml import layer_style, render
from gisplan.language.catalogue import Catalogue

GEOPACKAGE = "results.gpkg"
VERSION = "1.2"  # later versions make long-term releases of QGIS warn


def write_package(path: Path, layers: Sequence[Layer], words: Catalogue) -> None:
    """Write the layers' tables and styles to a new GeoPackage."""
    for layer in stored(layers):
        pyogrio.write_dataframe(
            layer.table,
            path,
            layer=layer.name,
            driver="GPKG",
            use_arrow=True,
            dataset_options={"VERSION": VERSION},
        )
    add_styles(path, layers, words)


def add_styles(path: Path, layers: Sequence[Layer], words: Catalogue) -> None:
    """Store styles and aliases for those of the tables that the GeoPackage holds."""
    with closing(sqlite3.connect(path)) as package, package:
        package.executescript(f"BEGIN; {render('descriptions.sql')}")
        geometry = dict(
            package.execute("SELECT table_name, column_name FROM gpkg_geometry_columns")
        )
        layers = [layer for layer in layers if layer.name in geometry]
        defaults = stored(layers)
        for layer in defaults:
            _describe(package, layer, words)
        for layer in layers:
            # QGIS loads a default style only if its schema is empty rather than null.
            package.execute(
                "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, "
                "f_geometry_column, styleName, description, styleQML, styleSLD, useAsDefault) "
                "VALUES ('', '', :table, :geometry, :name, :title, :qml, '', :default)",
                {
                    "table": layer.name,
                    "geometry": geometry[layer.name],
                    "name": words(layer.title)[:30],
                    "title": words(layer.title),
                    "qml": layer_style(layer, words),
                    "default": layer in defaults,
                },
            )


def stored(layers: Iterable[Layer]) -> list[Layer]:
    """The first layer of each name."""
    first: dict[str, Layer] = {}
    for layer in layers:
        first.setdefault(layer.name, layer)
    return list(first.values())


def _describe(package: sqlite3.Connection, layer: Layer, words: Catalogue) -> None:
    package.execute("DELETE FROM layer_styles WHERE f_table_name = ?", [layer.name])
    package.execute(
        "UPDATE gpkg_contents SET description = ? WHERE table_name = ?",
        [words(layer.title), layer.name],
    )
    package.executemany(
        "INSERT OR REPLACE INTO gpkg_data_columns (table_name, column_name, name, title) "
        "VALUES (?, ?, ?, ?)",
        [(layer.name, field, alias, alias) for field, alias in layer.aliases(words).items()],
    )
