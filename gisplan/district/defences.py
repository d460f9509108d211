"""A district's defences: the user's, those on the map, and the banks that the DEM shows."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from gisplan.arrays import FloatArray
from gisplan.district.terrain.banks import bank_lines
from gisplan.district.terrain.model import Terrain
from gisplan.language.message import Message, message
from gisplan.sources.files.source import Source
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.places.defences import FIGURES, LINE_KINDS, parse_defences
from gisplan.sources.tables.table import Table

if TYPE_CHECKING:  # opening a district should not load the OSM reader
    from gisplan.sources.osm import Osm

SAME_LINE_M = 25
UNDERPASS_M = 6.0  # the width of one for vehicles
ALONGSIDE = 0.9  # the cosine from which a waterway runs beside a line, and not through it


def no_defences() -> GeoDataFrame:
    text, number = pd.Series(dtype="str"), pd.Series(dtype=float)
    columns = {"kind": text, "name": text, **dict.fromkeys(FIGURES, number), "source": text}
    return GeoDataFrame(columns, geometry=[], crs=DEGREES)


def make_defences(
    given: GeoDataFrame | None, osm: "Osm", terrain: Terrain
) -> tuple[GeoDataFrame, list[Message]]:
    """The `defences` layer. The user's lines replace the map's, and both name the DEM's banks."""
    box = shapely.box(*terrain.bounds)
    own = (no_defences() if given is None else given).assign(source="given").to_crs(terrain.crs)
    beyond = ~own.intersects(box)
    notes = [message("defences.beyond", count=beyond.sum())] if beyond.any() else []
    notes += [] if given is None else [_understood(own[~beyond])]
    banks = GeoDataFrame(geometry=_bank_lines(terrain)).assign(kind="embankment", name="")
    same_m = max(SAME_LINE_M, 1.5 * terrain.cell_m)
    mapped = osm.defences.drop(columns="osm_id").to_crs(terrain.crs)
    # Most mapped embankments have no height, and are worth a row only if the DEM shows them.
    shown = mapped.geometry.dwithin(shapely.GeometryCollection([*banks.geometry]), same_m)
    measured = mapped["crest_m"].notna() | mapped["height_m"].notna()
    mapped = mapped[mapped.intersects(box) & ((mapped["kind"] != "embankment") | measured | shown)]
    table = pd.concat([no_defences().to_crs(terrain.crs), own[~beyond]])
    for source, lines, within_m in (("osm", mapped, SAME_LINE_M), ("dem", banks, same_m)):
        table = pd.concat([table, _not_yet_in(table, lines, within_m).assign(source=source)])
    crossings = _crossings(table, _passages(osm).to_crs(terrain.crs), same_m)
    table = pd.concat([table, crossings], ignore_index=True).to_crs(DEGREES)
    counts = table["source"].value_counts()
    notes += [message(f"defences.from_{s}", count=n) for s, n in counts.items() if s != "given"]
    return _named(table[no_defences().columns].astype(dict.fromkeys(FIGURES, float))), notes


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


def _understood(given: GeoDataFrame) -> Message:
    """The line that says what was read from the user's file. `given` is in the terrain's CRS."""
    lines, pumps = given[given["kind"].isin(LINE_KINDS)], given[given["kind"] == "pump"]
    return message(
        "read.defences",
        length_km=lines.length.sum() / 1000,
        pumps=len(pumps),
        flow=pumps["flow_m3_s"].sum(),
        gates=(given["kind"] == "gate").sum(),
    )


def _bank_lines(terrain: Terrain) -> GeoSeries:
    if terrain.crest_east_m is None or terrain.crest_south_m is None:
        return GeoSeries([], crs=terrain.crs)
    grid = terrain.grid
    return bank_lines(terrain.crest_east_m, terrain.crest_south_m, grid)


def _not_yet_in(table: GeoDataFrame, lines: GeoDataFrame, within_m: float) -> GeoDataFrame:
    """The parts of `lines` that `table` lacks. A line that only crosses its lines is kept whole."""
    known = table.geometry[table["kind"].isin(LINE_KINDS)].buffer(within_m).union_all()
    if known.is_empty:
        return lines
    apart = lines.difference(known)
    whole = apart.length > 0.5 * lines.length
    left = lines.set_geometry(lines.geometry.where(whole, apart))
    return left[whole | (apart.length > 4 * within_m)]


def _passages(osm: "Osm") -> GeoDataFrame:
    """The mapped ways by which water may pass under a line, the widest first."""
    under = osm.streets[osm.streets["structure"] == "underpass"]
    under = under[["geometry"]].assign(width_m=np.where(under["drive"], UNDERPASS_M, np.nan))
    ways = pd.concat([under, osm.waterways[["geometry"]]], ignore_index=True)
    return ways.sort_values("width_m", kind="stable").explode()


def _crossings(table: GeoDataFrame, passages: GeoDataFrame, near_m: float) -> GeoDataFrame:
    """A gate where a passage goes through a dike or a wall, and a culvert in an embankment."""
    lines, streams = table[table["kind"].isin(LINE_KINDS)], passages.geometry.to_numpy()
    lines = lines.explode().sort_values("kind", key=lambda kinds: kinds == "embankment")
    taken = [*table.geometry[table["kind"].isin(["gate", "culvert"])]]
    kinds: list[str] = []
    widths_m: list[float] = []
    points: list[shapely.Point] = []
    for row, stream in sorted(
        shapely.STRtree(streams).query(lines.geometry, "intersects").T.tolist()
    ):
        line, kind = lines.geometry.iloc[row], lines["kind"].iloc[row]
        for point in shapely.points(shapely.get_coordinates(line & streams[stream])):
            across = abs(direction(line, point, near_m) @ direction(streams[stream], point, near_m))
            if across < ALONGSIDE and not shapely.dwithin(point, [*taken, *points], near_m).any():
                kinds.append("culvert" if kind == "embankment" else "gate")
                widths_m.append(passages["width_m"].iloc[stream])
                points.append(point)
    found = GeoDataFrame({"kind": pd.Series(kinds, dtype="str")}, geometry=points, crs=table.crs)
    return found.assign(name="", width_m=widths_m, source="assumed")


def direction(line: shapely.Geometry, point: shapely.Point, reach_m: float) -> FloatArray:
    """The unit vector along a line, over `reach_m` each way from its nearest place to a point."""
    along_m = (line.project(point) + np.array([-reach_m, reach_m])).clip(0, line.length)
    start, end = shapely.get_coordinates(shapely.line_interpolate_point(line, along_m))
    length_m = np.hypot(*(end - start))
    return np.asarray((end - start) / length_m if length_m else (1.0, 0.0))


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
    return defences.assign(name=pd.array(names, "str"))
