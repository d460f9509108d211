"""The GIS side of a results folder: the GeoPackage, its QGIS project and its tables as CSV."""

from collections.abc import Sequence
from pathlib import Path

from gisplan.export.gis.layers import Atlas, Layer, RasterLayer, Timeline
from gisplan.export.gis.package import GEOPACKAGE, stored, write_package
from gisplan.export.gis.project import PROJECT, write_project
from gisplan.export.gis.tables import write_csv
from gisplan.language.catalogue import Catalogue


def write_gis(
    folder: Path,
    title: str,
    layers: Sequence[Layer | RasterLayer],
    words: Catalogue,
    timeline: Timeline | None = None,
    notes: Sequence[str] = (),
    atlas: Atlas | None = None,
) -> None:
    """Write `results.gpkg`, `tables/` and `project.qgz`, with layers listed from the top down.

    Rasters are already in `folder`. `notes`, such as assumptions, become the project's abstract.
    """
    vectors = [layer for layer in layers if isinstance(layer, Layer)]
    if vectors:
        write_package(folder / GEOPACKAGE, vectors, words)
        (folder / "tables").mkdir(exist_ok=True)
    for layer in stored(vectors):
        write_csv(folder / "tables" / f"{layer.name}.csv", layer.table[layer.attributes])
    write_project(folder / PROJECT, title, layers, words, timeline, notes, atlas=atlas)
