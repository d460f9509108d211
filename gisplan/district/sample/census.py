"""The sample's tables: who lives and works in each hex, its sites and its rainfall curve."""

import numpy as np
import pandas as pd
import shapely

from gisplan.arrays import FloatArray, whole_shares
from gisplan.district.sample.plan import TownPlan, nearest_quarter, to_lon_lat
from gisplan.district.sample.streets import Block, TaggedLine

SHELTER_PLACES = 1800
SETTLED_SHARE = 0.45
SETTLED_STREET_M = 520


def population_table(
    plan: TownPlan, blocks: list[Block], streets: list[TaggedLine], rng: np.random.Generator
) -> pd.DataFrame:
    hexes = np.array(plan.hexes)
    centres = shapely.centroid(hexes)
    shapes = [block.shape for block in blocks]
    quarters = [blocks[block].quarter for block in shapely.STRtree(shapes).nearest(centres)]
    built = _share(hexes, shapely.union_all(shapes))
    local = np.array([way.line for way in streets])
    row, street = shapely.STRtree(local).query(hexes, "intersects")
    inside_m = shapely.length(shapely.intersection(hexes[row], local[street]))
    street_m = np.bincount(row, inside_m, len(hexes))
    settled = (built > SETTLED_SHARE) & (street_m > SETTLED_STREET_M)

    fabric = np.array([quarter["fabric"] for quarter in quarters], dtype=object)
    figures = pd.DataFrame([plan.town["fabrics"][name] for name in fabric])
    weight = settled * built * rng.lognormal(0, 0.2, len(hexes))
    residents = whole_shares(plan.town["residents"], weight * figures["residents"].to_numpy())
    fabric[_share(hexes, shapely.union_all(plan.woods)) > 0.5] = "park"
    fabric[_share(hexes, plan.water) > 0.5] = "water"
    # Woods and water belong to no block, so they join the quarter whose seed is nearest.
    around = nearest_quarter(plan, shapely.get_coordinates(centres))
    names = [(quarters if share > 0 else around)[row]["name"] for row, share in enumerate(built)]
    return pd.DataFrame(
        {
            "h3": plan.cells,
            "population": residents,
            "jobs": whole_shares(plan.town["jobs"], weight * figures["jobs"].to_numpy()),
            "school_places": whole_shares(plan.town["pupils"], residents),
            "fabric": fabric,
            "quarter": names,
        }
    )


def sites_table(plan: TownPlan) -> pd.DataFrame:
    shelters = [{"kind": "shelter", "capacity": SHELTER_PLACES} | s for s in plan.town["shelters"]]
    sites = pd.DataFrame(shelters + plan.town["services"]).astype({"capacity": "Int64"})
    sites[["lon", "lat"]] = to_lon_lat(np.array(list(sites.pop("at"))) * 1000).round(6)
    return sites


def idf_table(plan: TownPlan) -> pd.DataFrame:
    table = pd.DataFrame(plan.town["idf"]).rename(columns={"minutes": "duration_min"})
    return table.melt("duration_min", var_name="return_period_y", value_name="depth_mm")


def _share(hexes: np.ndarray, cover: shapely.Geometry) -> FloatArray:
    return np.asarray(shapely.area(shapely.intersection(hexes, cover)) / shapely.area(hexes))
