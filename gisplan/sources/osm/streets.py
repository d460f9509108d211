"""Turn OSM ways into the edges of a simplified street graph."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gisplan.arrays import BoolArray, IntArray, unroll
from gisplan.sources.geometry.crs import DEGREES, sides_m
from gisplan.sources.osm.scan import Way
from gisplan.sources.osm.tags import Tags, can_drive, can_walk, is_set, quantity

# An edge ends wherever one of these changes, so that a bridge does not spread along its street.
DISTINCT = ["highway", "level", "name", "walk", "drive"]
AT_GROUND = {"building_passage", "passage", "avalanche_protector", "covered"}
# A tunnel this short is an underpass unless it is a gateway: a roads-only file does not show
# what it passes under. A longer one must cross something, and the longest go through hills.
SURELY_UNDERPASS_M = 120
LONGEST_UNDERPASS_M = 300


def street_edges(ways: list[Way], obstacles: list[Any], buildings: GeoSeries) -> GeoDataFrame:
    """One row per edge. `obstacles` are the other lines that a street may dip under."""
    described = pd.DataFrame([_describe(way) for way in ways])
    pieces = _pieces(ways)
    pieces = pieces.join(described, on="way").drop(columns="way")
    edges = _join(pieces, _chains(pieces))
    level = edges.pop("level").to_numpy()
    underpass = _underpasses(edges, level, obstacles, buildings)
    edges["structure"] = np.select([level == "bridge", underpass], ["bridge", "underpass"], "road")
    edges["tunnel"] = np.isin(level, ["tunnel", "indoors"]) & ~underpass
    return edges


def _describe(way: Way) -> dict[str, Any]:
    tags = way.tags
    width_m, lanes = quantity(tags.get("width")), quantity(tags.get("lanes"))
    return {
        "osm_id": way.osm_id,
        "name": tags.get("name") or tags.get("ref", ""),
        "highway": tags["highway"],
        "level": _level(tags),
        "walk": can_walk(tags),
        "drive": can_drive(tags),
        "width_m": width_m if 0.5 <= width_m <= 100 else np.nan,
        "lanes": lanes if 1 <= lanes <= 20 else np.nan,
    }


def _level(tags: Tags) -> str:
    if is_set(tags, "bridge") and tags["bridge"] != "low_water_crossing":
        return "bridge"
    below = tags.get("layer", "").startswith("-")
    covered = is_set(tags, "tunnel") and tags["tunnel"] not in AT_GROUND
    inside = is_set(tags, "indoor") or tags["highway"] in {"corridor", "elevator"}
    if (covered or below) and (inside or tags.get("service") == "parking_aisle"):
        return "indoors"
    if covered:
        return "tunnel"
    return "cutting" if below and not is_set(tags, "tunnel") else "ground"


def _pieces(ways: list[Way]) -> GeoDataFrame:
    """Ways cut at every node that they share. Bends never enter the graph, which keeps it small."""
    owner = np.repeat(np.arange(len(ways)), [len(way.nodes) for way in ways])
    nodes = np.concatenate([way.nodes for way in ways])
    points = np.concatenate([way.points for way in ways])
    fresh = np.r_[True, (nodes[1:] != nodes[:-1]) | (owner[1:] != owner[:-1])]
    owner, nodes, points = owner[fresh], nodes[fresh], points[fresh]
    _, which, uses = np.unique(nodes, return_inverse=True, return_counts=True)
    change = owner[1:] != owner[:-1]
    cuts = np.flatnonzero((uses[which] > 1) | np.r_[True, change] | np.r_[change, True])
    same_way = owner[cuts[:-1]] == owner[cuts[1:]]
    first, last = cuts[:-1][same_way], cuts[1:][same_way]
    piece, along = unroll(last - first + 1)
    return GeoDataFrame(
        {"u": nodes[first], "v": nodes[last], "way": owner[first]},
        geometry=shapely.linestrings(points[first[piece] + along], indices=piece),
        crs=DEGREES,
    )


def _chains(pieces: GeoDataFrame) -> list[list[int]]:
    """The runs of pieces that OSMnx joins into one edge, each in order."""
    import networkx as nx
    import osmnx as ox

    ends = pd.concat([pieces.u, pieces.v]).value_counts()
    through = ends.index[ends == 2]
    loose = pieces[pieces.u.isin(through) | pieces.v.isin(through)]
    graph = nx.MultiDiGraph(crs=DEGREES)
    for nodes, vertex in ((loose.u, 0), (loose.v, -1)):
        points = shapely.get_coordinates(shapely.get_point(loose.geometry.to_numpy(), vertex))
        rows = zip(nodes.tolist(), points.tolist(), nodes.isin(through), strict=True)
        graph.add_nodes_from(
            (node, {"x": x, "y": y, "junction": None if plain else True})
            for node, (x, y), plain in rows
        )
    kind = loose.groupby(DISTINCT).ngroup()
    for piece, u, v, same in zip(loose.index, loose.u, loose.v, kind, strict=True):
        graph.add_edge(u, v, pieces=piece, kind=same)
    simple = ox.simplify_graph(
        graph,
        node_attrs_include=["junction"],
        edge_attrs_differ=["kind"],
        remove_rings=False,
        edge_attr_aggs={"pieces": list},
    )
    return [run for _, _, run in simple.edges(data="pieces") if isinstance(run, list)]


def _join(pieces: GeoDataFrame, chains: list[list[int]]) -> GeoDataFrame:
    """Stretch the first piece of each chain over the rest."""
    lines, v = pieces.geometry.to_numpy().copy(), pieces.v.to_numpy().copy()
    ids = pieces.osm_id.tolist()
    joined_ids = [(osm_id,) for osm_id in ids]
    kept = np.ones(len(pieces), bool)
    for first, *rest in chains:
        onward = [shapely.get_coordinates(lines[piece])[1:] for piece in rest]
        lines[first] = shapely.LineString(np.vstack([lines[first].coords, *onward]))
        v[first] = v[rest[-1]]
        joined_ids[first] = tuple(dict.fromkeys(ids[piece] for piece in (first, *rest)))
        kept[rest] = False
    edges = pieces.assign(v=v, osm_ids=joined_ids).set_geometry(lines, crs=DEGREES)
    return edges[kept].reset_index(drop=True)


def _underpasses(
    edges: GeoDataFrame, level: Any, obstacles: list[Any], buildings: GeoSeries
) -> BoolArray:
    """The sunken edges that dip under something, judged by the whole stretch they belong to."""
    underpass = np.zeros(len(edges), bool)
    sunken = np.isin(level, ["tunnel", "cutting"])
    if not sunken.any():
        return underpass
    lines = edges.geometry.to_numpy()
    above = shapely.STRtree([*lines[~sunken & (level != "indoors")], *obstacles])
    sunken_rows = np.flatnonzero(sunken)
    crossing, built_over = np.zeros((2, len(edges)), bool)
    crossing[sunken_rows[above.query(lines[sunken], "crosses")[0]]] = True
    built_over[sunken_rows[buildings.sindex.query(lines[sunken], "intersects")[0]]] = True
    for kind in ("tunnel", "cutting"):
        rows = np.flatnonzero(level == kind)
        stretch = _stretches(edges.u.to_numpy()[rows], edges.v.to_numpy()[rows])
        for members in pd.Series(rows).groupby(stretch).agg(list):
            length_m = np.hypot(*sides_m(shapely.total_bounds(lines[members])))
            short = kind == "tunnel" and length_m <= SURELY_UNDERPASS_M
            under = crossing[members].any() and length_m <= LONGEST_UNDERPASS_M
            underpass[members] = under or (short and not built_over[members].any())
    return underpass


def _stretches(u: IntArray, v: IntArray) -> IntArray:
    """A number for each edge, shared by those that are connected."""
    nodes, ends = np.unique([u, v], return_inverse=True)
    starts, stops = ends.reshape(2, -1)
    graph = coo_array((np.ones(len(u)), (starts, stops)), shape=(len(nodes), len(nodes)))
    return np.asarray(connected_components(graph, directed=False)[1][starts])
