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
from gisplan.sources.osm import ways as meaning
from gisplan.sources.osm.scan import Found, Way
from gisplan.sources.osm.stretches import split_ways
from gisplan.sources.osm.tags import quantity

# An edge ends wherever one of these changes, so that a bridge does not spread along its street.
DISTINCT = [
    *("highway", "level", "name", "walk", "drive"),
    *("ford", "culvert", "oneway", "lanes", "speed_kmh"),
]
# A tunnel this short is an underpass unless it is a gateway: a roads-only file does not show
# what it passes under. A longer one must cross something. Only the terrain can tell whether the
# longest dip or go through a hill.
SURELY_UNDERPASS_M = 120
LONGEST_UNDERPASS_M = 300


def street_edges(
    found: Found, railways: GeoDataFrame, waterways: GeoDataFrame, buildings: GeoSeries
) -> GeoDataFrame:
    """One row per edge."""
    parts = split_ways(found, waterways)
    described = pd.DataFrame([_describe(way) | values for way, values in parts])
    segments = _segments([way for way, _ in parts]).join(described, on="way").drop(columns="way")
    edges = _join(segments, _chains(segments))
    level = edges.pop("level").to_numpy()
    underpass = _underpasses(edges, level, [*railways.geometry, *waterways.geometry], buildings)
    edges["structure"] = np.select([level == "bridge", underpass], ["bridge", "underpass"], "road")
    edges["buried"] = level == "tunnel"
    channels = waterways.geometry[~waterways["culvert"]]
    under_water = np.isin(edges.index, channels.sindex.query(edges.geometry, "crosses")[0])
    edges["tunnel"] = (level == "indoors") | (edges["buried"] & (under_water | ~underpass))
    return edges


def _describe(way: Way) -> dict[str, Any]:
    tags = way.tags
    width_m, lanes = quantity(tags.get("width")), quantity(tags.get("lanes"))
    if np.isnan(lanes):
        lanes = quantity(tags.get("lanes:forward")) + quantity(tags.get("lanes:backward"))
    drive = meaning.can_drive(tags)
    return {
        "osm_id": way.osm_id,
        "name": tags.get("name") or tags.get("ref", ""),
        "highway": tags["highway"],
        "level": meaning.level(tags),
        "ford": meaning.is_ford(tags),
        "culvert": False,
        "walk": meaning.can_walk(tags),
        "drive": drive,
        "oneway": meaning.oneway(tags) if drive else 0,
        "width_m": width_m if 0.5 <= width_m <= 100 else np.nan,
        "lanes": lanes if 1 <= lanes <= 20 else np.nan,
        "speed_kmh": meaning.speed_kmh(tags),
    }


def _segments(ways: list[Way]) -> GeoDataFrame:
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
    segment, along = unroll(last - first + 1)
    return GeoDataFrame(
        {"u": nodes[first], "v": nodes[last], "way": owner[first]},
        geometry=shapely.linestrings(points[first[segment] + along], indices=segment),
        crs=DEGREES,
    )


def _chains(segments: GeoDataFrame) -> list[list[int]]:
    """The runs of segments that OSMnx joins into one edge, each in order."""
    import networkx as nx
    import osmnx as ox

    ends = pd.concat([segments.u, segments.v]).value_counts()
    through = ends.index[ends == 2]
    loose = segments[segments.u.isin(through) | segments.v.isin(through)]
    graph = nx.MultiDiGraph(crs=DEGREES)
    for nodes, vertex in ((loose.u, 0), (loose.v, -1)):
        points = shapely.get_coordinates(shapely.get_point(loose.geometry.to_numpy(), vertex))
        rows = zip(nodes.tolist(), points.tolist(), nodes.isin(through), strict=True)
        graph.add_nodes_from(
            (node, {"x": x, "y": y, "junction": None if plain else True})
            for node, (x, y), plain in rows
        )
    kind = loose.groupby(DISTINCT, dropna=False).ngroup()
    for segment, u, v, same in zip(loose.index, loose.u, loose.v, kind, strict=True):
        graph.add_edge(u, v, segments=segment, kind=same)
    simple = ox.simplify_graph(
        graph,
        node_attrs_include=["junction"],
        edge_attrs_differ=["kind"],
        remove_rings=False,
        edge_attr_aggs={"segments": list},
    )
    return [run for _, _, run in simple.edges(data="segments") if isinstance(run, list)]


def _join(segments: GeoDataFrame, chains: list[list[int]]) -> GeoDataFrame:
    """Stretch the first segment of each chain over the rest."""
    lines, v = segments.geometry.to_numpy().copy(), segments.v.to_numpy().copy()
    ids = segments.osm_id.tolist()
    joined_ids = [(osm_id,) for osm_id in ids]
    kept = np.ones(len(segments), bool)
    for first, *rest in chains:
        onward = [shapely.get_coordinates(lines[segment])[1:] for segment in rest]
        lines[first] = shapely.LineString(np.vstack([lines[first].coords, *onward]))
        v[first] = v[rest[-1]]
        joined_ids[first] = tuple(dict.fromkeys(ids[segment] for segment in (first, *rest)))
        kept[rest] = False
    edges = segments.assign(v=v, osm_ids=joined_ids).set_geometry(lines, crs=DEGREES)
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
