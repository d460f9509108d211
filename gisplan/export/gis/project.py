"""A QGIS project that opens results grouped, styled and on the time slider, from any folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from pyproj import CRS, Transformer

from gisplan.export.gis.layers import Atlas, Layer, RasterLayer, Timeline
from gisplan.export.gis.package import GEOPACKAGE
from gisplan.export.gis.qml import render
from gisplan.export.gis.styles import equals, quoted
from gisplan.language.catalogue import Catalogue
from gisplan.sources.geometry.crs import DEGREES, Bounds

PROJECT = "project.qgz"
PROJECT_MARK = b"gisplan project"  # ends the file, until QGIS saves it
MARGIN = 0.03


@dataclass(frozen=True)
class _ReferenceSystem:
    wkt: str = ""
    authority: str = ""
    name: str = ""


@dataclass(frozen=True)
class _Entry:
    layer: Layer | RasterLayer
    id: str
    title: str
    group: str
    source: str
    provider: str
    crs: _ReferenceSystem


def write_project(
    path: Path,
    title: str,
    layers: Sequence[Layer | RasterLayer],
    words: Catalogue,
    timeline: Timeline | None = None,
    notes: Sequence[str] = (),
    package: str = GEOPACKAGE,
    atlas: Atlas | None = None,
) -> None:
    """Write a project beside its files. Layers go from the top down; neighbours share a group."""
    entries = [_entry(number, layer, words, package) for number, layer in enumerate(layers)]
    crs, bounds = _view(layers)
    document = render(
        "project.qgs",
        title=title,
        notes=notes,
        entries=entries,
        groups=[(name, list(members)) for name, members in groupby(entries, lambda e: e.group)],
        crs=_reference_system(crs),
        bounds=bounds,
        timeline=timeline,
        atlas=_layout(atlas, entries) if atlas else None,
        second=timedelta(seconds=1),
        words=words,
    )
    with ZipFile(path, "w") as archive:
        archive.comment = PROJECT_MARK
        member = ZipInfo("project.qgs")  # undated, so that equal results are equal files
        member.external_attr = 0o644 << 16
        archive.writestr(member, document, ZIP_DEFLATED)


def _entry(number: int, layer: Layer | RasterLayer, words: Catalogue, package: str) -> _Entry:
    if isinstance(layer, RasterLayer):
        name, provider, crs = layer.table or Path(layer.file).stem, "gdal", layer.crs
        source = f"GPKG:./{layer.file}:{layer.table}" if layer.table else f"./{layer.file}"
    else:
        name, provider, crs = layer.name, "ogr", DEGREES
        source = f"./{package}|layername={name}"
        source += f"|geometrytype={layer.shape}" if layer.shape else ""
    return _Entry(
        layer,
        # QGIS replaces an id of ten characters or fewer, and the legend then loses the layer.
        id=f"{name}_gisplan_{number:03}",
        title=words(layer.title),
        group=words(layer.group) if layer.group else "",
        source=source,
        provider=provider,
        crs=_reference_system(crs),
    )


def _layout(atlas: Atlas, entries: Sequence[_Entry]) -> dict[str, Any]:
    """An atlas as its template takes it. A label's text is an expression between [% and %]."""

    def literal(text: str) -> str:
        return quoted(text.replace("%]", "% ]"))

    def by_page(part: int) -> str:
        cases = (
            f"WHEN {equals(atlas.field, page)} THEN {literal(texts[part])}"
            for page, texts in atlas.pages.items()
        )
        return f"[% CASE {' '.join(cases)} END %]"

    return {
        "name": atlas.name,
        "field": atlas.field,
        "raster_title": atlas.raster_title,
        "heading": by_page(0),
        "text": by_page(1),
        "footer": f"[% {literal(atlas.footer)} %]",
        "coverage": next(e for e in entries if e.id.startswith(f"{atlas.coverage}_gisplan")),
        "drawn": [entry for entry in entries if entry.layer in atlas.layers],
    }


def _view(layers: Sequence[Layer | RasterLayer]) -> tuple[str, Bounds]:
    """A metric CRS and the opening extent: the hexes if there are any, else all that is drawn."""
    rasters = [layer for layer in layers if isinstance(layer, RasterLayer)]
    vectors = [layer for layer in layers if isinstance(layer, Layer) and len(layer.table)]
    if not vectors:
        return rasters[0].crs, rasters[0].bounds
    framed = [layer for layer in vectors if layer.name == "hexes"] or vectors
    boxes = np.array([layer.table.total_bounds for layer in framed])
    crs = rasters[0].crs if rasters else framed[0].table.estimate_utm_crs().to_string()
    west, south, east, north = Transformer.from_crs(DEGREES, crs, always_xy=True).transform_bounds(
        *boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)
    )
    margin = MARGIN * max(east - west, north - south)
    return crs, (west - margin, south - margin, east + margin, north + margin)


@cache
def _reference_system(text: str) -> _ReferenceSystem:
    if not text:
        return _ReferenceSystem()
    crs = CRS(text)
    return _ReferenceSystem(crs.to_wkt(), ":".join(crs.to_authority(None, 100) or ()), crs.name)
