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
# Footprints and levels in a city centre, where none are mapped.
CITY_FOOTPRINTS_M2, CITY_LEVELS = (40, 100, 300, 600), (1, 3, 4, 6)
LARGEST_HOME_M2 = 3000
BLOCK_RESOLUTION = 9  # neighbouring buildings are compared in these cells, whatever the hexes
WORK_USES = ("commercial", "industrial", "civic")


def survey_buildings(
    buildings: GeoDataFrame, landuse: GeoDataFrame, grid: HexGrid, land: Land
) -> pd.DataFrame:
    """The buildings, sheds aside, each with a hex or OFF_BOARD, a use and a number of levels.

    Columns: point, hex, use, area_m2, levels, counted (the levels were mapped), floor_m2.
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
    found["levels"] = _levels(found, _levels_by_size(found, land), land)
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
    """Say how many buildings have a guessed height."""
    count = (~buildings["counted"] & (buildings["hex"] != OFF_BOARD)).sum()
    return [message("district.levels_guessed", count=count)] if count else []


def _uses(buildings: pd.DataFrame, landuse: GeoDataFrame) -> pd.Series:
    """A building of unknown use takes that of its zone, else is a home unless vast and low."""
    zones = landuse[landuse["kind"].isin(WORK_USES)]
    tree = shapely.STRtree(buildings["point"].to_numpy())
    zone, building = tree.query(zones.geometry.to_numpy(), predicate="contains")
    vast = (buildings["area_m2"] > LARGEST_HOME_M2) & ~(buildings["levels"] > 2)
    guess = np.where(vast, "commercial", "residential").astype(object)
    guess[building] = zones["kind"].to_numpy()[zone]
    return buildings["use"].where(buildings["use"] != "", guess)


def _levels_by_size(buildings: pd.DataFrame, land: Land) -> pd.Series:
    """Where large buildings stand close together land is dear, and the larger are the taller."""
    area_m2 = buildings["area_m2"]
    large = (area_m2 * (area_m2 >= 2 * land.small_house_m2)).groupby(buildings["block"])
    block_m2 = h3.average_hexagon_area(BLOCK_RESOLUTION, "m^2")
    in_town = large.transform("sum") / block_m2 >= land.city_cover
    storeys = np.interp(area_m2, CITY_FOOTPRINTS_M2, CITY_LEVELS).round()
    levels = np.where(in_town & (buildings["use"] != "industrial"), storeys, 1.0)
    return pd.Series(levels, buildings.index)


def _levels(buildings: pd.DataFrame, by_size: pd.Series, land: Land) -> pd.Series:
    """As mapped, else like others of its size in its block or its town, else by type and size."""
    mapped = buildings["levels"].clip(lower=1)
    large = buildings["area_m2"] >= land.small_house_m2
    levels = mapped
    for alike in ([buildings["block"], large], [large]):
        group = mapped.groupby(alike)
        enough = np.maximum(FEW_TAGGED, FEW_TAGGED_SHARE * group.transform("size"))
        levels = levels.fillna(group.transform("median").where(group.transform("count") >= enough))
    by_type = buildings["building"].map(LEVELS_BY_TYPE).astype(float)
    return levels.fillna(by_type).fillna(by_size)
