"""The sea as polygons. OpenStreetMap draws only the coast, with the sea on its right."""

from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.sources.geometry.crs import Bounds

OFFSET_DEGREES = 1e-7
# Piers and marina paths are streets too, but more than this share means that it is land.
MOST_STREETS_AT_SEA = 0.05


def sea(coast: list[Any], bounds: Bounds, streets: GeoDataFrame) -> tuple[list[Any], bool]:
    """The sea inside `bounds`, and whether all of the coast there could be used."""
    frame = shapely.box(*bounds)
    if not coast or not frame.intersects(shapely.MultiLineString(coast)):
        return [], True
    lines = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(coast), directed=True))
    ends = shapely.get_parts(shapely.boundary(shapely.multilinestrings(lines)))
    loose = ends[shapely.contains(frame, ends)]
    if len(loose):
        # The extract stops short of the box, and says nothing of what lies beyond it.
        frame = frame.intersection(shapely.box(*shapely.total_bounds([*lines, *streets.geometry])))
        loose = loose[shapely.contains(frame, loose)]
    if not frame.area:
        return [], False
    closing = shapely.shortest_line(loose, frame.exterior)
    edges = shapely.union_all([*lines, *closing, frame.exterior], grid_size=OFFSET_DEGREES / 100)
    faces = shapely.get_parts(shapely.polygonize([edges]))
    faces = faces[shapely.contains(frame, shapely.point_on_surface(faces))]
    right, left = (_hits(faces, points) for points in _either_side(lines))
    on_ground = streets[(streets.structure == "road") & ~streets.tunnel]
    built = _hits(faces, shapely.get_point(on_ground.geometry.to_numpy(), 0))
    wet = (right > 9 * left) & (built <= MOST_STREETS_AT_SEA * built.sum())
    return list(faces[wet]), bool(right[wet].sum() >= 0.9 * right.sum())


def _either_side(lines: Any) -> tuple[Any, Any]:
    """Points just to the right and just to the left of the coast, all along it."""
    points, line = shapely.get_coordinates(shapely.segmentize(lines, 1e-3), return_index=True)
    step = np.diff(points, axis=0)
    length = np.hypot(*step.T)
    real = (line[1:] == line[:-1]) & (length > 0)
    middle = (points[:-1] + step / 2)[real]
    offset = step[real][:, ::-1] * [1, -1] / length[real, None] * OFFSET_DEGREES
    return shapely.points(middle + offset), shapely.points(middle - offset)


def _hits(faces: Any, points: Any) -> Any:
    return np.bincount(shapely.STRtree(points).query(faces, "contains")[0], minlength=len(faces))
