"""The sample's streets: main roads cut the town into blocks, and each block gets its own grid."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, product
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import shapely
from shapely import LineString, Polygon
from shapely.ops import substring

from gisplan.arrays import FloatArray
from gisplan.district.sample.plan import TownPlan, curve, nearest_quarter, to_lon_lat

MARGIN_M = 250
DYKE_WIDTH_M = 150  # streets keep this far from the water
RAILWAY_WIDTH_M = 45  # and from the railway
OVERSHOOT_M = 2  # a street runs just past the one that it joins, so that the two cross for sure
GAP_SHARE = 0.07  # of local street segments are left out, which makes T junctions


@dataclass(frozen=True)
class TaggedLine:
    line: LineString
    tags: dict[str, str]


@dataclass(frozen=True)
class Block:
    shape: Polygon
    quarter: dict[str, Any]


def main_roads(plan: TownPlan) -> list[TaggedLine]:
    town = plan.board.buffer(MARGIN_M)
    return [
        TaggedLine(
            curve(road["path"]).intersection(town), {key: road[key] for key in ("name", "highway")}
        )
        for road in plan.town["roads"]
    ]


def street_blocks(plan: TownPlan) -> list[Block]:
    """The land between main roads, less water, woods and the railway."""
    edges = [road.line for road in main_roads(plan)]
    outline = plan.board.buffer(MARGIN_M - 10).exterior
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([*edges, outline])]))
    shapes = shapely.get_parts(shapely.difference(faces, _unbuilt(plan)))
    shapes = shapes[shapely.area(shapes) > 5000]
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    return list(map(Block, shapes, nearest_quarter(plan, centres)))


def street_network(
    plan: TownPlan, blocks: list[Block], rng: np.random.Generator
) -> list[TaggedLine]:
    """Every street, in segments that run from one junction to the next."""
    words = list(product(plan.town["street_words"], plan.town["street_kinds"]))
    names = cycle(" ".join(words[word]) for word in rng.permutation(len(words)))
    quays = _quays(plan, blocks)
    grids = [line for block in blocks for line in _grid(plan, block, rng)]
    ways = main_roads(plan)
    first_grid = len(ways) + len(quays)
    ways += [
        TaggedLine(line, {"name": next(names), "highway": "residential"}) for line in quays + grids
    ]

    bridged = plan.water.buffer(DYKE_WIDTH_M - 5)
    tunnelled = plan.railway.buffer(RAILWAY_WIDTH_M - 5)
    lines = [way.line for way in ways] + [bridged.boundary, tunnelled.boundary]
    segments = shapely.get_parts(shapely.union_all(lines, grid_size=0.25))
    middles = shapely.line_interpolate_point(segments, 0.5, normalized=True)
    sources = shapely.STRtree(lines).nearest(middles)
    ends = Counter(end for segment in segments for end in _ends(segment))
    shapely.prepare([bridged, tunnelled])

    network = []
    for segment, middle, source in zip(segments, middles, sources, strict=True):
        fewest_streets = min(ends[end] for end in _ends(segment))
        stub = fewest_streets == 1 and segment.length < 30
        gap = source >= first_grid and fewest_streets == 4 and rng.random() < GAP_SHARE
        if source >= len(ways) or stub or gap:
            continue
        tags = ways[source].tags
        if bridged.contains(middle):
            tags = tags | {"bridge": "yes", "layer": "1"}
        elif tunnelled.contains(middle):
            tags = tags | {"tunnel": "yes", "layer": "-1"}
        network.append(TaggedLine(segment, tags))
    return network


def _ends(line: LineString) -> tuple[tuple[float, ...], tuple[float, ...]]:
    points = shapely.get_coordinates(line)
    return tuple(points[0]), tuple(points[-1])


def _unbuilt(plan: TownPlan) -> Polygon:
    barriers = shapely.buffer([plan.water, plan.railway], [DYKE_WIDTH_M, RAILWAY_WIDTH_M])
    return shapely.union_all([*barriers, *plan.woods]).simplify(1)


def _quays(plan: TownPlan, blocks: list[Block]) -> list[LineString]:
    """Streets along the edge of unbuilt land, where the town reaches it."""
    town = [block.shape for block in blocks if block.quarter["fabric"] != "farmland"]
    edge = _unbuilt(plan).boundary.intersection(shapely.union_all(shapely.buffer(town, 3)))
    return [
        substring(line, start, start + 900)
        for line in shapely.get_parts(shapely.line_merge(edge))
        for start in np.arange(0, line.length - 1, 900)
    ]


def _grid(plan: TownPlan, block: Block, rng: np.random.Generator) -> Iterator[LineString]:
    """Two families of streets, parallel to the block's sides and bent as its fabric wants."""
    fabric = plan.town["fabrics"][block.quarter["fabric"]]
    corners = shapely.get_coordinates(block.shape.minimum_rotated_rectangle)
    sides = [corners[1] - corners[0], corners[3] - corners[0]]
    inside = block.shape.buffer(OVERSHOOT_M)
    phases = rng.uniform(0, 2 * np.pi, 2)
    for (along, across), spacing_m in zip(
        (sides, sides[::-1]), rng.permutation(fabric["spacing_m"]), strict=True
    ):
        count = max(2, round(np.hypot(*across) / spacing_m))
        steps = np.linspace(-0.1, 1.1, max(2, int(np.hypot(*along) / 45)))[:, None]
        for share in (np.arange(1, count) + rng.uniform(-0.12, 0.12, count - 1)) / count:
            points = corners[0] + share * across + steps * along
            line = LineString(points + fabric["wander_m"] * _swirl(points, phases)).simplify(2)
            yield from (p for p in shapely.get_parts(line.intersection(inside)) if p.length > 40)


def _swirl(points: FloatArray, phases: FloatArray) -> FloatArray:
    """A smooth displacement of about unit size, so that neighbouring streets bend together."""
    east, north = points.T
    bends = [
        np.sin(north / 150 + east / 410 + phases[0]),
        np.sin(east / 170 - north / 370 + phases[1]),
    ]
    return np.stack(bends, axis=1)


def write_osm(path: Path, plan: TownPlan, streets: list[TaggedLine]) -> None:
    ways = streets + _landmarks(plan)
    points, way_of_point = shapely.get_coordinates([way.line for way in ways], return_index=True)
    nodes, node_of_point = np.unique(points, axis=0, return_inverse=True)
    node_ids = np.split(node_of_point.ravel() + 1, np.flatnonzero(np.diff(way_of_point)) + 1)
    with osmium.SimpleWriter(path) as writer:
        for number, (lon, lat) in enumerate(to_lon_lat(nodes).tolist(), 1):
            writer.add_node(osmium.osm.mutable.Node(id=number, location=(lon, lat)))
        for number, (way, ids) in enumerate(zip(ways, node_ids, strict=True), 1):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=ids.tolist(), tags=way.tags))


def _landmarks(plan: TownPlan) -> list[TaggedLine]:
    town = plan.town
    near, far = plan.board.buffer(MARGIN_M), plan.board.buffer(4 * MARGIN_M)
    woods = [
        TaggedLine(part.exterior, {"leisure": "park", "name": wood["name"]})
        for wood, shape in zip(town["woods"], plan.woods, strict=True)
        for part in shapely.get_parts(shape.intersection(near).difference(plan.water))
    ]
    water = {"natural": "water", "water": "river", "name": town["river"]["name"]}
    railway = {"railway": "rail", "name": town["railway"]["name"]}
    return [
        TaggedLine(plan.water.intersection(far).exterior, water),
        TaggedLine(plan.railway.intersection(near), railway),
        *woods,
    ]
