"""Write the sample's streets and landmarks as an OpenStreetMap file."""

from pathlib import Path

import numpy as np
import osmium
import shapely

from gisplan.district.sample.plan import TownPlan, to_lon_lat
from gisplan.district.sample.streets import MARGIN_M, Street


def write_osm(path: Path, plan: TownPlan, streets: list[Street]) -> None:
    ways = streets + _landmarks(plan)
    points, way_of_point = shapely.get_coordinates([way.line for way in ways], return_index=True)
    nodes, node_of_point = np.unique(points, axis=0, return_inverse=True)
    node_ids = np.split(node_of_point.ravel() + 1, np.flatnonzero(np.diff(way_of_point)) + 1)
    with osmium.SimpleWriter(path) as writer:
        for number, (lon, lat) in enumerate(to_lon_lat(nodes).tolist(), 1):
            writer.add_node(osmium.osm.mutable.Node(id=number, location=(lon, lat)))
        for number, (way, ids) in enumerate(zip(ways, node_ids, strict=True), 1):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=ids.tolist(), tags=way.tags))


def _landmarks(plan: TownPlan) -> list[Street]:
    town = plan.town
    near, far = plan.board.buffer(MARGIN_M), plan.board.buffer(4 * MARGIN_M)
    woods = [
        Street(part.exterior, {"leisure": "park", "name": wood["name"]})
        for wood, shape in zip(town["woods"], plan.woods, strict=True)
        for part in shapely.get_parts(shape.intersection(near).difference(plan.water))
    ]
    water = {"natural": "water", "water": "river", "name": town["river"]["name"]}
    railway = {"railway": "rail", "name": town["railway"]["name"]}
    return [
        Street(plan.water.intersection(far).exterior, water),
        Street(plan.railway.intersection(near), railway),
        *woods,
    ]
