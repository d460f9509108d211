"""The zones as areas on the map: whole street blocks, which people recognise."""

from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.evacuation.roads import METRES_PER_DEGREE
from gisplan.planning.assessment import Assessment

LARGEST_BLOCK_M2 = 60_000  # a larger one is fields or a park, and only its homes are drawn
AROUND_HOME_M = 50


def zones_table(assessment: Assessment) -> GeoDataFrame:
    """Each zone holds those before it, and so do its `people` and its `clearance_min`."""
    plan = assessment.plan
    added = np.array([zone.people for zone in plan.zones], np.int64)
    times = {
        name: np.array(
            [getattr(zone, field) if plan.timed else np.nan for zone in plan.zones], float
        )
        for name, field in (("order_by_min", "order_min"), ("in_by_min", "due_min"))
    }
    triggers = {
        f"trigger_{name}": np.array([getattr(zone.trigger, field) for zone in plan.zones], float)
        for name, field in (("mm", "rain_mm"), ("hours", "hours"), ("level_m", "level_m"))
    }
    columns = {
        "zone": np.array([zone.name for zone in plan.zones], str),
        "people": added.cumsum(),
        "people_added": added,
        "clearance_min": np.maximum.accumulate(
            np.array([z.clearance_min for z in plan.zones], float)
        ),
    }
    return GeoDataFrame(columns | triggers | times, geometry=_areas(assessment), crs=4326)


def _areas(assessment: Assessment) -> list[Any]:
    plan, network = assessment.plan, assessment.network
    if not plan.zones:
        return []
    groups, district = plan.groups, network.district
    homes = np.flatnonzero(groups.home_member >= 0)
    lon_lat = np.vstack([network.region.home_lon_lat[homes], groups.lon_lat])
    group = np.append(groups.member_group[groups.home_member[homes]], np.arange(len(groups)))
    zone = plan.hex_zone[groups.hex[group]]
    scale = METRES_PER_DEGREE * np.array([np.cos(np.radians(lon_lat[0, 1])), 1])

    def flat(shapes: Any) -> Any:
        return shapely.transform(shapes, lambda points: (points - lon_lat[0]) * scale)

    def degrees(points: FloatArray) -> FloatArray:
        return np.asarray(points / scale + lon_lat[0])

    hexes, lines = (
        flat(district.hexes.geometry.to_numpy()),
        flat(district.streets.geometry.to_numpy()),
    )
    near = shapely.STRtree(lines).query(shapely.buffer(hexes[plan.hex_zone >= 0], 200, quad_segs=1))
    blocks = shapely.get_parts(shapely.polygonize(lines[np.unique(near[1])]))
    blocks = blocks[shapely.area(blocks) <= LARGEST_BLOCK_M2]
    xy_m = (lon_lat - lon_lat[0]) * scale
    home, block = shapely.STRtree(blocks).query(shapely.points(xy_m), "dwithin", 1)
    loose = ~np.isin(np.arange(len(xy_m)), home)
    areas, area = [], shapely.Polygon()
    for number in range(len(plan.zones)):
        spots = np.unique((xy_m[loose & (zone == number)] / 30).round() * 30, axis=0)
        own = shapely.union_all(
            [
                *blocks[np.unique(block[zone[home] == number])],
                *shapely.buffer(shapely.points(spots), AROUND_HOME_M, quad_segs=3),
            ]
        )
        later = shapely.union_all(hexes[plan.hex_zone > number])
        kept = own.difference(later)
        area = area.union(own if kept.is_empty else kept)
        outline = shapely.make_valid(area.buffer(2, quad_segs=1).simplify(1), method="structure")
        areas.append(shapely.multipolygons(shapely.get_parts(shapely.transform(outline, degrees))))
    return areas
