"""The zones as areas on the map: whole street blocks, which people recognise.

A block with homes of two zones is drawn in the earlier.
"""

from typing import Any

import numpy as np
import shapely
from affine import Affine
from geopandas import GeoDataFrame
from rasterio.features import shapes as raster_shapes
from scipy import ndimage
from scipy.spatial import KDTree

from gisplan.arrays import FloatArray
from gisplan.planning.assessment import Assessment
from gisplan.sources.geometry.crs import METRES_PER_DEGREE

LARGEST_BLOCK_M2 = 60_000  # a larger one is fields or a park, and only its homes are drawn
AROUND_HOME_M = 60
CELL_M = 20  # of the grid on which homes outside any block are joined into areas


def zones_table(assessment: Assessment) -> GeoDataFrame:
    """Each zone holds those before it, and so do its `people`. Its times are its own."""
    plan = assessment.plan
    added = np.array([zone.people for zone in plan.zones], np.int64)
    times = {
        name: np.array(
            [getattr(zone, field) if plan.timed else np.nan for zone in plan.zones], float
        )
        for name, field in (("order_by_min", "order_min"), ("in_by_min", "in_by_min"))
    }
    triggers = {
        f"trigger_{name}": np.array([getattr(zone.trigger, field) for zone in plan.zones], float)
        for name, field in (("mm", "rain_mm"), ("hours", "hours"), ("level_m", "level_m"))
    }
    columns = {
        "zone": np.array([zone.name for zone in plan.zones], str),
        "people": added.cumsum(),
        "people_added": added,
        "clearance_min": np.array([zone.clearance_min for zone in plan.zones], float),
        "people_unfetched": np.array([zone.unfetched for zone in plan.zones], np.int64),
        "people_too_late": np.array([zone.too_late for zone in plan.zones], np.int64),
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

    xy_m = (lon_lat - lon_lat[0]) * scale
    middles = (district.hexes[["lon", "lat"]].to_numpy()[plan.hex_zone >= 0] - lon_lat[0]) * scale
    roads, reach_m = network.region.roads, np.sqrt(flat(district.hexes.geometry.iloc[0]).area) + 200
    ends_m = (roads.lon_lat[roads.tail[::2]] - lon_lat[0]) * scale
    near = np.isfinite(KDTree(middles).query(ends_m, distance_upper_bound=reach_m)[0])
    blocks = shapely.get_parts(shapely.polygonize(flat(district.streets.geometry.to_numpy()[near])))
    blocks = blocks[shapely.area(blocks) <= LARGEST_BLOCK_M2]
    # Many homes lie on their street, and so belong to the blocks on both sides.
    block, home = shapely.STRtree(shapely.points(xy_m)).query(
        shapely.buffer(blocks, 1, quad_segs=1), "contains"
    )
    loose = ~np.isin(np.arange(len(xy_m)), home)
    areas, area = [], shapely.Polygon()
    for number in range(len(plan.zones)):
        own = blocks[np.unique(block[zone[home] == number])]
        area = shapely.union_all([area, *own, *_around(xy_m[loose & (zone == number)])])
        outline = shapely.transform(area.buffer(2, quad_segs=1).simplify(1), degrees)
        outline = shapely.make_valid(outline, method="structure", keep_collapsed=False)
        areas.append(shapely.multipolygons(shapely.get_parts(outline)))
    return areas


def _around(xy_m: FloatArray) -> list[Any]:
    """Polygons that reach about `AROUND_HOME_M` from those points."""
    if not len(xy_m):
        return []
    reach = AROUND_HOME_M // CELL_M
    cells = (xy_m // CELL_M).astype(int)
    corner = cells.min(axis=0) - reach
    column, row = (cells - corner).T
    homes = np.zeros((row.max() + reach + 1, column.max() + reach + 1), bool)
    homes[row, column] = True
    disc = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) <= reach + 0.3
    inside = ndimage.binary_dilation(homes, disc)
    grid = Affine(CELL_M, 0, corner[0] * CELL_M, 0, CELL_M, corner[1] * CELL_M)
    found = raster_shapes(inside.view(np.uint8), inside, transform=grid)
    return [shapely.geometry.shape(shape).simplify(0.75 * CELL_M) for shape, _ in found]
