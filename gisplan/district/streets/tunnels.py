"""Tell a tunnel that dips, and so fills with water, from one that goes through a hill."""

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.district.streets.networks import networks
from gisplan.sources.geometry.crs import EARTH, METRES_PER_DEGREE
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.osm.streets import LONGEST_UNDERPASS_M, SURELY_UNDERPASS_M

# Cover is the ground above the straight line between a tunnel's mouths. A road and its roof need
# about this much, so with less the road must dip.
HEADROOM_M = 6.0
# More cover than this is a hill, and not an embankment or the roofs that a global DEM shows.
HILL_M = 15.0
SAMPLE_M = 10.0


def judge_tunnels(ways: GeoDataFrame, waterways: GeoDataFrame, dem: Raster) -> GeoDataFrame:
    """OSM's streets, with `structure` and `tunnel` put right where the DEM settles them."""
    ways, buried = ways.copy(), ways["buried"].to_numpy()
    outside = ways.loc[~buried, ["u", "v"]].to_numpy()
    rivers = waterways.geometry[waterways["kind"].isin(["river", "canal"]) & ~waterways["culvert"]]
    stretch = pd.Series(networks(ways, buried), ways.index)[buried]
    for rows in stretch.groupby(stretch).groups.values():
        tunnel = ways.loc[rows]
        lines = tunnel.geometry.to_numpy()
        ends = shapely.get_point(lines[:, None], [0, -1])
        mouths = shapely.get_coordinates(ends[np.isin(tunnel[["u", "v"]], outside)])
        mouths = np.unique(mouths, axis=0)
        cover_m = _cover_m(shapely.segmentize(lines, SAMPLE_M / METRES_PER_DEGREE), mouths, dem)
        line, river = rivers.sindex.query(lines, "crosses")
        crossings = shapely.intersection(lines[line], rivers.to_numpy()[river])
        # It must dip to pass under a low river, whatever stands on the banks.
        dips = cover_m < HEADROOM_M or _cover_m(crossings, mouths, dem) < HEADROOM_M
        length_m = sum(map(EARTH.geometry_length, lines))
        if dips and length_m > SURELY_UNDERPASS_M:
            ways.loc[rows, "structure"] = "underpass"
            # Water gets into a long one at its mouths, whatever stands on the ground above it.
            ways.loc[rows, "tunnel"] |= length_m > LONGEST_UNDERPASS_M
        elif cover_m > HILL_M:
            ways.loc[rows, ["structure", "tunnel"]] = "road", True
    return ways


def _cover_m(shapes: np.ndarray, mouths: FloatArray, dem: Raster) -> float:
    """The most ground above the line between the mouths, at those vertices. NaN if unknown."""
    along = shapely.get_coordinates(shapes)
    mouth_m, ground_m = dem.at(mouths), dem.at(along)
    if not len(mouths) or np.isnan(mouth_m).any() or np.isnan(ground_m).all():
        return np.nan
    # Weights by inverse distance give that line, and serve for any number of mouths.
    nearness = 1 / np.linalg.norm(along[:, None] - mouths, axis=2).clip(1e-9)
    return float(np.nanmax(ground_m - nearness @ mouth_m / nearness.sum(axis=1)))
