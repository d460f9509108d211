"""Turn OSM ways into the edges of a simplified street graph."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gisplan.arrays import BoolArray, FloatArray, IntArray, unroll
from gisplan.sources.geometry.crs import DEGREES, EARTH, sides_m
from gisplan.sources.osm import ways as meaning
from gisplan.sources.osm.scan import Found, Way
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
BARRIER_M = 2.0  # the stretch of street that a barrier closes
FORD_M = 10.0  # on each side of a ford that is mapped as a point
# From the middle of a channel to where a street over its culvert is clear of both banks.
CLEAR_OF_BANKS_M = {"river": 30.0, "canal": 30.0, "stream": 20.0, "drain": 15.0, "ditch": 15.0}
BANK_M = 10.0
LONGEST_CULVERT_M = 120  # a longer one is a buried stream, under streets that lie on the ground
FIRST_NEW_NODE = 1 << 60


class Stretch(NamedTuple):
    """A stretch of a way that differs from the rest, in metres from the way's start."""

    start_m: float
    end_m: float
    values: dict[str, bool]


def street_edges(
    found: Found, railways: GeoDataFrame, waterways: GeoDataFrame, buildings: GeoSeries
) -> GeoDataFrame:
    """One row per edge."""
    spans: dict[int, list[Stretch]] = defaultdict(list)
    for row, span in (*_barriers(found), *_fords(found), *_culverts(found.streets, waterways)):
        spans[row].append(span)
    new_nodes = count(FIRST_NEW_NODE)
    parts: list[tuple[Way, dict[str, bool]]] = []
    for row, way in enumerate(found.streets):
        parts += _split(way, spans[row], new_nodes) if row in spans else [(way, {})]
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


def _barriers(found: Found) -> Iterator[tuple[int, Stretch]]:
    """The stretches that barriers close. At a junction, only the lesser street is closed."""
    arms: dict[int, list[tuple[int, bool, int, tuple[float, float]]]] = defaultdict(list)
    for row, index, at_m in _visits(found.streets, set(found.barriers)):
        way = found.streets[row]
        highway, last = way.tags["highway"], len(way.nodes) - 1
        rank = meaning.ROADS.index(highway) if highway in meaning.ROADS else len(meaning.ROADS)
        sides = [(at_m - BARRIER_M, at_m)] * (index > 0) + [(at_m, at_m + BARRIER_M)] * (
            index < last
        )
        arms[way.nodes[index]] += [(rank, len(sides) == 1, row, side) for side in sides]
    for node, streets in arms.items():
        stopped = dict.fromkeys(found.barriers[node], False)
        for _, _, row, side in sorted(streets)[2 if len(streets) > 2 else 1 :]:
            yield row, Stretch(*side, stopped)


def _fords(found: Found) -> Iterator[tuple[int, Stretch]]:
    for row, _, at_m in _visits(found.streets, found.fords):
        if meaning.level(found.streets[row].tags) == "ground":
            yield row, Stretch(at_m - FORD_M, at_m + FORD_M, {"ford": True})


def _culverts(ways: list[Way], waterways: GeoDataFrame) -> Iterator[tuple[int, Stretch]]:
    """Where a street on the ground passes over a culvert, from one bank to the other."""
    culverts = waterways[waterways["culvert"]]
    short = [EARTH.geometry_length(line) <= LONGEST_CULVERT_M for line in culverts.geometry]
    if not any(short):
        return
    culverts = culverts[short]
    reach_m = np.fmax(culverts["kind"].map(CLEAR_OF_BANKS_M), culverts["width_m"] / 2 + BANK_M)
    owner = np.repeat(np.arange(len(ways)), [len(way.points) for way in ways])
    lines = shapely.linestrings(np.concatenate([way.points for way in ways]), indices=owner)
    for row, culvert in culverts.sindex.query(lines, "intersects").T:
        way = ways[row]
        if meaning.level(way.tags) != "ground" or meaning.is_ford(way.tags):
            continue
        degrees = np.r_[0, np.hypot(*np.diff(way.points, axis=0).T).cumsum()]
        for place in shapely.get_coordinates(lines[row] & culverts.geometry.iloc[culvert]):
            at_m = np.interp(lines[row].project(shapely.Point(place)), degrees, _along_m(way))
            clear_m = reach_m.iloc[culvert]
            yield row, Stretch(at_m - clear_m, at_m + clear_m, {"culvert": True})


def _visits(ways: list[Way], nodes: set[int]) -> Iterator[tuple[int, int, float]]:
    """Each way that passes one of `nodes`: its row, the node's index in it, and its distance."""
    for row, way in enumerate(ways):
        if not nodes.isdisjoint(way.nodes):
            along_m = _along_m(way)
            yield from ((row, i, along_m[i]) for i, node in enumerate(way.nodes) if node in nodes)


def _along_m(way: Way) -> FloatArray:
    return np.asarray(np.r_[0, np.cumsum(EARTH.line_lengths(*way.points.T))])


def _split(way: Way, spans: list[Stretch], new_nodes: Iterator[int]) -> Iterator[tuple[Way, Any]]:
    """The way cut at both ends of each span, and for each part what the spans say of it."""
    along_m, nodes, cuts_m = _along_m(way), list(way.nodes), []
    for end_m in np.clip([end_m for span in spans for end_m in span[:2]], 0, along_m[-1]):
        if np.abs(along_m - end_m).min() > 0.1:
            index = int(np.searchsorted(along_m, end_m))
            along_m = np.insert(along_m, index, end_m)
            nodes.insert(index, next(new_nodes))
        cuts_m.append(end_m)
    points = np.column_stack([np.interp(along_m, _along_m(way), axis) for axis in way.points.T])
    cuts = {0, len(nodes) - 1, *(int(np.abs(along_m - cut_m).argmin()) for cut_m in cuts_m)}
    for first, last in pairwise(sorted(cuts)):
        middle_m, part = (along_m[first] + along_m[last]) / 2, slice(first, last + 1)
        over = (span.values for span in spans if span.start_m <= middle_m <= span.end_m)
        values = {column: value for values in over for column, value in values.items()}
        yield way._replace(nodes=nodes[part], points=points[part]), values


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
