"""A district's defences: the user's, those on the map, and the banks that the DEM shows."""

from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from gisplan.sources.defences import FIGURES, parse_defences
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.source import Source
from gisplan.sources.tables.table import Table


def no_defences() -> GeoDataFrame:
    text, number = pd.Series(dtype="str"), pd.Series(dtype=float)
    columns = {"kind": text, "name": text, **dict.fromkeys(FIGURES, number), "source": text}
    return GeoDataFrame(columns, geometry=[], crs=DEGREES)


def tidy_defences(layer: GeoDataFrame, where: str | Path) -> GeoDataFrame:
    """The `defences` layer as an analyst left it: checked, and with a name for every row."""
    if layer.empty:
        return no_defences()
    layer = layer.to_crs(DEGREES).reset_index(drop=True)
    cells = pd.DataFrame(layer.drop(columns="geometry")).set_axis(layer.index + 1)
    shapes = layer.geometry.force_2d().where(~layer.geometry.is_empty)
    table = Table(Source(Path(where)), cells, shapes, "defence")
    tidy = parse_defences(table)
    sources = table.texts("source") if "source" in cells else [""] * len(cells)
    tidy.insert(len(tidy.columns) - 1, "source", [source or "given" for source in sources])
    return _named(tidy)


def _named(defences: GeoDataFrame) -> GeoDataFrame:
    """Call what has no name "Dike 1", "Dike 2" and so on, so that `--fail` can name it."""
    names, taken = defences["name"].tolist(), set(defences["name"].str.casefold())
    numbers = dict.fromkeys(defences["kind"], 1)
    for row in np.flatnonzero(defences["name"] == ""):
        kind = defences["kind"].iloc[row]
        while f"{kind} {numbers[kind]}" in taken:
            numbers[kind] += 1
        names[row] = f"{kind.capitalize()} {numbers[kind]}"
        numbers[kind] += 1
    return defences.assign(name=names)
