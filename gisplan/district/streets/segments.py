"""Streets cut at hex edges, so that each segment lies in one hex."""

from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD
from gisplan.rules.land import Land
from gisplan.sources.geometry.crs import DEGREES, line_lengths_m

ROAD_CLASSES = {"motorway": 4, "trunk": 4, "primary": 3, "secondary": 2, "tertiary": 2}
KEPT = [
    *("osm_id", "name", "highway", "structure", "tunnel", "ford", "culvert"),
    *("walk", "drive", "oneway", "lanes", "speed_kmh"),
]
# A place along a line is a whole number: its vertex, times this, plus the way to the next one.
STEPS = 1 << 24
SHORTEST_M = 0.01  # a sparse graph reads a length of zero as no street at all


def cut_streets(ways: GeoDataFrame, grid: HexGrid, wider: HexGrid, land: Land) -> GeoDataFrame:
    """The segments of `ways` in `wider`, which is `grid` and then its margin.

    `way` is each segment's row in `ways`, and `leaves` marks those that run past the margin.
    """
    near = np.unique(wider.tree.query(ways.geometry.to_numpy())[0])
    lines, line, ends = _split(ways.geometry.to_numpy()[near], wider)
    way = near[line]
    cell = wider.locate(shapely.line_interpolate_point(lines, 0.5, normalized=True))
    nodes = _nodes(ways[["u", "v"]].to_numpy()[way], ends)
    inside = cell != OFF_BOARD
    leaves = np.isin(nodes[inside], nodes[~inside]).any(axis=1)
    lines, way, cell = lines[inside], way[inside], cell[inside]
    u, v = np.unique(nodes[inside], return_inverse=True)[1].reshape(-1, 2).T
    source = ways.iloc[way].reset_index(drop=True)
    road_class = source["highway"].str.removesuffix("_link").map(ROAD_CLASSES).fillna(1)
    streets = source[KEPT].assign(
        u=u,
        v=v,
        hex=np.where(cell < len(grid), cell, OFF_BOARD),
        length_m=np.maximum(line_lengths_m(lines).round(2), SHORTEST_M),
        width_m=_widths_m(source, road_class.to_numpy(int), land),
        road_class=road_class.astype("int64"),
        way=way,
        leaves=leaves,
    )
    return GeoDataFrame(streets, geometry=lines, crs=DEGREES)


def _split(lines: Any, grid: HexGrid) -> tuple[Any, IntArray, BoolArray]:
    """Segments of lines, the line of each, and whether each starts and ends where its line does."""
    xy, owner = shapely.get_coordinates(lines, return_index=True)
    is_first, is_last = np.diff(owner, prepend=-1) != 0, np.diff(owner, append=-1) != 0
    vertices = np.arange(len(xy)) * STEPS
    cuts = _crossings(xy, np.flatnonzero(~is_last), grid)
    cuts = np.setdiff1d(cuts, vertices[is_first | is_last])
    starts = np.sort(np.concatenate([vertices[is_first], cuts]))
    stops = np.sort(np.concatenate([vertices[is_last], cuts]))
    # A cut is listed twice: as the end of one segment, then as the start of the next.
    places = np.sort(np.concatenate([np.union1d(vertices, cuts), cuts]))
    segment = np.searchsorted(starts, places, side="right") - 1
    segment[np.searchsorted(places, cuts)] -= 1
    vertex, along = np.divmod(places, STEPS)
    onward = xy[np.minimum(vertex + 1, len(xy) - 1)] - xy[vertex]
    segments = shapely.linestrings(xy[vertex] + onward * (along / STEPS)[:, None], indices=segment)
    ends = np.column_stack([~np.isin(starts, cuts), ~np.isin(stops, cuts)])
    return segments, owner[starts // STEPS], ends


def _crossings(xy: FloatArray, stretches: IntArray, grid: HexGrid) -> IntArray:
    """The places where the straight stretches that start at those vertices meet a hex edge."""
    edges = _edges(grid)
    ends = np.stack([xy[stretches], xy[stretches + 1]], axis=1)
    stretch, edge = shapely.STRtree(shapely.linestrings(edges)).query(shapely.linestrings(ends))
    street, side = np.diff(ends[stretch], axis=1)[:, 0], np.diff(edges[edge], axis=1)[:, 0]
    gap = edges[edge, 0] - ends[stretch, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        along_street = _cross(gap, side) / _cross(street, side)
        along_side = _cross(gap, street) / _cross(street, side)
    reach = 0.5 + 0.5 / STEPS
    meets = (np.abs(along_street - 0.5) < reach) & (np.abs(along_side - 0.5) < reach)
    steps = np.rint(along_street[meets] * STEPS).astype(np.int64)
    return np.asarray(stretches[stretch[meets]] * STEPS + steps)


def _edges(grid: HexGrid) -> FloatArray:
    """(edges, 2 ends, 2) coordinates, each edge once."""
    xy, owner = shapely.get_coordinates(grid.polygons, return_index=True)
    corners = xy[:, 0] + 1j * xy[:, 1]
    ends = np.sort(np.column_stack([corners[:-1], corners[1:]])[np.diff(owner) == 0], axis=1)
    ends = ends[np.unique(ends.sum(axis=1).round(9), return_index=True)[1]]
    return np.stack([ends.real, ends.imag], axis=2)


def _cross(first: FloatArray, second: FloatArray) -> FloatArray:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]


def _nodes(way_ends: IntArray, is_way_end: BoolArray) -> IntArray:
    """(segments, 2) nodes: a way's own at its ends, and a new one at each cut."""
    known = np.unique(way_ends, return_inverse=True)[1].reshape(-1, 2)
    new = known.size + np.arange(len(known))[:, None] + [0, 1]
    return np.where(is_way_end, known, new)


def _widths_m(ways: GeoDataFrame, road_class: IntArray, land: Land) -> FloatArray:
    """As tagged, else from the lanes, else by the kind of road."""
    lanes = ways["lanes"].fillna(ways["drive"] * np.where(road_class >= 3, 3.0, 2.0))
    from_lanes = np.maximum(lanes * land.lane_width_m, land.path_width_m)
    return np.asarray(ways["width_m"].fillna(from_lanes), dtype=float)
