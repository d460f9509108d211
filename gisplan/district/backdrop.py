"""Water, railways and parks, kept only so that maps show a town that people recognise."""

import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.sources.geometry.crs import DEGREES, Bounds
from gisplan.sources.osm import Osm

TOLERANCE_DEGREES = 2e-5


def make_backdrop(osm: Osm, bounds: Bounds) -> GeoDataFrame:
    """What lies in the open, cut to the bounds, in the order to draw it."""
    layers = {
        "park": osm.landuse[osm.landuse["kind"] == "park"].assign(name=""),
        "water": osm.water,
        "waterway": osm.waterways[~osm.waterways["culvert"]],
        "railway": osm.railways[~osm.railways["tunnel"]],
    }
    parts = [layer[["name", "geometry"]].assign(kind=kind) for kind, layer in layers.items()]
    table = pd.concat(parts, ignore_index=True)
    shapes = shapely.clip_by_rect(table.geometry.to_numpy(), *bounds)
    shapes = shapely.simplify(shapes, TOLERANCE_DEGREES)
    backdrop = GeoDataFrame(table[["kind", "name"]], geometry=shapes, crs=DEGREES)
    return backdrop[~shapely.is_empty(shapes)].reset_index(drop=True)
