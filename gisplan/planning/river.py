"""Whom a large river's floods reach, by the maps that a district holds. Rain is not in them."""

import re

import numpy as np
from pyproj import CRS
from rasterio.features import rasterize

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.impact.count import count
from gisplan.impact.town import Town
from gisplan.sources.depths.model import DepthMaps
from gisplan.water.depths.readings import Readings
from gisplan.water.mapped import mapped_flood

COUNTS = ("flooded", "cut_off", "must_leave")


def river_floods(town: Town) -> list[dict[str, int]]:
    """`years` and the people in each of COUNTS, for each return period from the shortest."""
    district, terrain, rivers = town.district, town.district.terrain, town.district.rivers
    if rivers.empty:
        return []
    numbered = zip(rivers.geometry.to_crs(terrain.crs), range(len(rivers)), strict=True)
    row = rasterize(numbered, terrain.raw_m.shape, -1, transform=terrain.transform, dtype="int32")
    floods = []
    for column in rivers:
        if period := re.fullmatch(r"depth_(\d+)y_m", column):
            depth_m = np.append(rivers[column], 0).astype(np.float32)[row]
            people = count(town, _readings(district, depth_m)).people(town)
            totals = {name: round(float(people[name].sum())) for name in COUNTS}
            floods.append({"years": int(period[1]), **totals})
    return floods


def _readings(district: District, depth_m: FloatArray) -> Readings:
    terrain = district.terrain
    maps = DepthMaps(lambda _: depth_m, None, terrain.transform, CRS(terrain.crs), ())
    return mapped_flood(district, maps, "rivers", keep_rasters=False).readings
