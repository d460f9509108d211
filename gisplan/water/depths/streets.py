"""Depth on streets, read from a raster: the deepest water along each segment."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from affine import Affine
from geopandas import GeoDataFrame
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.sources.geometry.crs import from_degrees
from gisplan.sources.grids.rasters import apply
from gisplan.sources.osm.ways import RAMPS, STAIRS

SAMPLE_CELLS = 0.5  # between samples along a street
SHORE_REACH_M = 250  # how far out over open water a street is still read from the shore
NOWHERE = -1


@dataclass(frozen=True, eq=False)
class StreetCells:
    """The raster cells that each street is read in: street n has `cells[starts[n]:starts[n+1]]`."""

    cells: IntArray  # flat, or NOWHERE
    starts: IntArray
    along: FloatArray  # each sample's share of the way along its street

    def ashore(self, solved: BoolArray, beside: BoolArray, cell_m: float) -> "StreetCells":
        """Read the nearest `solved` cell in place of each `beside` one, such as open water."""
        distance, nearest = ndimage.distance_transform_edt(~solved, return_indices=True)
        own = np.arange(solved.size).reshape(solved.shape)
        target = np.where(beside & (distance * cell_m <= SHORE_REACH_M), own[tuple(nearest)], own)
        return StreetCells(np.append(target, NOWHERE)[self.cells], self.starts, self.along)


def locate(
    streets: GeoDataFrame, transform: Affine, crs: str, shape: tuple[int, ...]
) -> StreetCells:
    """The cells under each street. A bridge or a hill tunnel has those at its ends instead."""
    lon_lat, street = shapely.get_coordinates(streets.geometry.values, return_index=True)
    places = to_grid(lon_lat, transform, crs)
    aloft = off_the_ground(streets)
    end_places, end_street = _landings(streets, aloft, places, street)
    places, street = _densify(places[~aloft[street]], street[~aloft[street]])
    street = np.concatenate([street, end_street])
    order = np.argsort(street, kind="stable")
    return _samples(np.vstack([places, end_places])[order], street[order], len(streets), shape)


def locate_lines(lines: Any, transform: Affine, crs: str, shape: tuple[int, ...]) -> StreetCells:
    """The cells under lines that lie on the ground."""
    lon_lat, line = shapely.get_coordinates(lines, return_index=True)
    return _samples(*_densify(to_grid(lon_lat, transform, crs), line), len(lines), shape)


def to_grid(lon_lat: FloatArray, transform: Affine, crs: str) -> FloatArray:
    """Fractional columns and rows."""
    x, y = from_degrees(crs).transform(*lon_lat.T)
    return np.column_stack(apply(~transform, x, y))


def cells_at(places: FloatArray, shape: tuple[int, ...]) -> IntArray:
    """The flat cell at each fractional column and row, or NOWHERE."""
    column, row = np.floor(places).T
    inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
    return np.where(inside, row * shape[1] + column, NOWHERE).astype(np.int64)


def _samples(places: FloatArray, line: IntArray, count: int, shape: tuple[int, ...]) -> StreetCells:
    starts = np.searchsorted(line, np.arange(count + 1))
    steps = np.nan_to_num(np.hypot(*np.diff(places, axis=0, prepend=places[:1]).T), posinf=0)
    gone = np.cumsum(steps)
    gone -= gone[starts[line]]
    along = gone / np.maximum(gone[starts[line + 1] - 1], 1e-9)
    return StreetCells(cells_at(places, shape), starts, along)


def off_the_ground(streets: GeoDataFrame) -> BoolArray:
    """Bridges, tunnels and spans over culverts, whose surface a DEM need not show."""
    apart = streets.get("tunnel", False) | streets.get("culvert", False)
    return np.asarray((streets["structure"] == "bridge") | apart, bool)


def _densify(places: FloatArray, street: IntArray) -> tuple[FloatArray, IntArray]:
    """Points along each street, at most SAMPLE_CELLS apart, from its vertices."""
    stride = np.diff(places, axis=0, append=places[-1:])
    stride[(np.diff(street, append=-1) != 0) | ~np.isfinite(stride).all(axis=1)] = 0
    parts = np.ceil(np.hypot(*stride.T) / SAMPLE_CELLS).clip(1).astype(np.int64)
    vertex, part = unroll(parts)
    share = part / parts[vertex]
    return places[vertex] + stride[vertex] * share[:, None], street[vertex]


def _landings(
    streets: GeoDataFrame, aloft: BoolArray, places: FloatArray, street: IntArray
) -> tuple[FloatArray, IntArray]:
    """For both ends of each segment aloft, the nearest place where its structure meets the ground.

    A bridge is cut into segments at hex edges and junctions, which may stand in mid-river. Stairs
    or a footpath may join its deck high above the ground, so a road lands only by roads, and a path
    by stairs only if it has no other way down. The same holds for a through road and its ramps.
    """
    rows, ends = np.flatnonzero(aloft), streets[["u", "v"]].to_numpy()
    if not rows.size:
        return places[:0], rows
    nodes, local = np.unique(ends[rows], return_inverse=True)
    local = local.reshape(-1, 2)
    node_places = np.empty((len(nodes), 2))
    node_places[local[:, 0]] = places[np.searchsorted(street, rows)]
    node_places[local[:, 1]] = places[np.searchsorted(street, rows, "right") - 1]
    lengths_m = streets["length_m"].to_numpy()[rows].clip(0.01)
    highway, drive = np.asarray(streets.get("highway", "")), np.asarray(streets.get("drive", False))
    landing = local.copy()
    for by in (True, ~np.isin(highway, list(STAIRS)), drive, drive & ~np.isin(highway, RAMPS)):
        used = np.broadcast_to(by, len(streets))
        deck = used[rows]
        joins = tuple(local[deck].T.astype(np.int32))
        graph = coo_array((lengths_m[deck], joins), shape=(len(nodes),) * 2)
        landed = np.flatnonzero(np.isin(nodes, ends[used & ~aloft]))
        *_, nearest = dijkstra(graph, False, landed, return_predecessors=True, min_only=True)
        landing = np.where(deck[:, None] & (nearest[local] >= 0), nearest[local], landing)
    return node_places[landing.ravel()], np.repeat(rows, 2)
