"""What the mapped buildings say about each hex: floor space, height, and who has an upstairs."""

import h3
import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD
from gisplan.language.message import Message, message
from gisplan.rules.land import Land
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.ground.buildings import floors_in

# Fewer tagged buildings than this, in number or in share, are a mapper's notable exceptions.
FEW_TAGGED, FEW_TAGGED_SHARE = 3, 0.1
LEVELS_BY_TYPE = {
    "house": 1,
    "bungalow": 1,
    "apartments": 4,
    "hotel": 3,
    "office": 3,
    "dormitory": 3,
    "terrace": 2,
}
MOST_LEVELS_BY_TYPE = {"bungalow": 1, "hut": 1, "cabin": 1, "house": 2, "detached": 2}
TWIN_OVERLAP = 0.3  # of the smaller outline: two sources seldom draw a building in the same place
# Footprints and levels in a city centre, where none are mapped.
CITY_FOOTPRINTS_M2, CITY_LEVELS = (40, 100, 300, 600), (1, 3, 4, 6)
LARGEST_HOME_M2 = 3000
BLOCK_RESOLUTION = 9  # neighbouring buildings are compared in these cells, whatever the hexes
WORK_USES = ("commercial", "industrial", "civic")


def merge_buildings(better: GeoDataFrame, other: GeoDataFrame) -> GeoDataFrame:
    """All of `better`, and those of `other` that it lacks or that fill in its blank fields."""
    ours, theirs = better.geometry.to_numpy(), other.geometry.to_numpy()
    mine, twin = shapely.STRtree(theirs).query(ours, "intersects")
    sizes = np.minimum(shapely.area(ours[mine]), shapely.area(theirs[twin]))
    shared = shapely.area(shapely.intersection(ours[mine], theirs[twin])) / sizes
    order = np.argsort(shared)
    mine, twin = (rows[order][shared[order] > TWIN_OVERLAP] for rows in (mine, twin))
    merged = better.reset_index(drop=True)
    lent = other.iloc[twin].set_axis(mine).groupby(level=0).tail(1).reindex(merged.index)
    merged["levels"] = merged["levels"].fillna(lent["levels"])
    for column, blank in (("use", ""), ("building", "yes")):
        merged[column] = merged[column].where(merged[column] != blank, lent[column].fillna(blank))
    return pd.concat([merged, other[~np.isin(np.arange(len(other)), twin)]], ignore_index=True)


def survey_buildings(
    buildings: GeoDataFrame,
    landuse: GeoDataFrame,
    grid: HexGrid,
    land: Land,
    heights: Raster | None = None,
) -> pd.DataFrame:
    """The buildings, sheds aside, each with a hex or OFF_BOARD, a use and a number of levels.

    Columns: point, hex, use, area_m2, levels, counted (the levels are known), floor_m2, sensed (the
    levels that `heights` gives, or NaN). A cell's mean height cannot show that one house has an
    upper floor, but a low one shows that hardly any has.
    """
    standing = buildings[buildings["use"] != "minor"]
    points = shapely.centroid(standing.geometry.to_numpy())
    found = pd.DataFrame(standing[["building", "use", "area_m2", "levels"]])
    found = found.assign(point=points, hex=grid.locate(points), counted=found["levels"].notna())
    found = found.reset_index(drop=True)
    lon_lat = shapely.get_coordinates(points).tolist()
    blocks = [h3.latlng_to_cell(lat, lon, BLOCK_RESOLUTION) for lon, lat in lon_lat]
    found["block"] = pd.factorize(np.array(blocks))[0]
    found["use"] = _uses(found, landuse)
    found["sensed"] = floors_in(heights.at(shapely.get_coordinates(points))) if heights else np.nan
    found["levels"] = _levels(found, _levels_by_size(found, land), land)
    found["counted"] |= (found["sensed"] == 1) & (found["levels"] == 1)
    return found.drop(columns="block").assign(floor_m2=found["area_m2"] * found["levels"])


def floor_m2(buildings: pd.DataFrame, grid: HexGrid, *uses: str) -> FloatArray:
    """Floor space of those uses in each hex."""
    chosen = buildings[buildings["use"].isin(uses)]
    return grid.total(chosen["hex"].to_numpy(), chosen["floor_m2"].to_numpy())


def must_leave_shares(buildings: pd.DataFrame, grid: HexGrid, land: Land) -> FloatArray:
    """The share of each hex's living space that is in single-storey homes.

    NaN, which leaves it to the fabric, unless levels are mapped for most of the homes.
    """
    homes = buildings[buildings["use"] == "residential"]
    counted = homes[homes["counted"]]
    known = grid.total(counted["hex"]) >= np.maximum(grid.total(homes["hex"]) / 2, FEW_TAGGED)
    low_m2 = floor_m2(counted[counted["levels"] < 2], grid, "residential")
    share = low_m2 / np.maximum(floor_m2(counted, grid, "residential"), 1)
    return np.where(known, np.maximum(share, land.least_must_leave_share).round(3), np.nan)


def level_notes(buildings: pd.DataFrame) -> list[Message]:
    """Say how many buildings have a height that is not their own."""
    unknown = buildings[~buildings["counted"] & (buildings["hex"] != OFF_BOARD)]
    counts = {"guessed": unknown["sensed"].isna().sum(), "sensed": unknown["sensed"].notna().sum()}
    return [message(f"district.levels_{how}", count=n) for how, n in counts.items() if n]


def _uses(buildings: pd.DataFrame, landuse: GeoDataFrame) -> pd.Series:
    """Each building's use: as mapped, else its zone's, else a home unless it is vast and low."""
    zones = landuse[landuse["kind"].isin(WORK_USES)]
    tree = shapely.STRtree(buildings["point"].to_numpy())
    zone, building = tree.query(zones.geometry.to_numpy(), predicate="contains")
    vast = (buildings["area_m2"] > LARGEST_HOME_M2) & ~(buildings["levels"] > 2)
    guess = np.where(vast, "commercial", "residential").astype(object)
    guess[building] = zones["kind"].to_numpy()[zone]
    return buildings["use"].where(buildings["use"] != "", guess)


def _levels_by_size(buildings: pd.DataFrame, land: Land) -> pd.Series:
    """Levels guessed from the footprint. Only in dense blocks are larger buildings taller."""
    area_m2 = buildings["area_m2"]
    large = (area_m2 * (area_m2 >= 2 * land.small_house_m2)).groupby(buildings["block"])
    block_m2 = h3.average_hexagon_area(BLOCK_RESOLUTION, "m^2")
    in_town = large.transform("sum") / block_m2 >= land.city_cover
    storeys = np.interp(area_m2, CITY_FOOTPRINTS_M2, CITY_LEVELS).round()
    levels = np.where(in_town & (buildings["use"] != "industrial"), storeys, 1.0)
    return pd.Series(levels, buildings.index)


def _levels(buildings: pd.DataFrame, by_size: pd.Series, land: Land) -> pd.Series:
    """As mapped, else like others of its size in its block, else as sensed, else like others in
    its town, else by type and size."""
    mapped = buildings["levels"].clip(lower=1)
    large = buildings["area_m2"] >= land.small_house_m2
    highest = buildings["building"].map(MOST_LEVELS_BY_TYPE).astype(float)
    levels = mapped
    for alike in ([buildings["block"], large], [large]):
        group = mapped.groupby(alike)
        enough = np.maximum(FEW_TAGGED, FEW_TAGGED_SHARE * group.transform("size"))
        levels = levels.fillna(group.transform("median").where(group.transform("count") >= enough))
        levels = levels.fillna(buildings["sensed"].clip(upper=highest))
    by_type = buildings["building"].map(LEVELS_BY_TYPE).astype(float)
    return levels.fillna(by_type).fillna(by_size)
