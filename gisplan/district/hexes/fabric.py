"""The urban fabric of each hex: from buildings and land use where mapped, else from density."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.people.buildings import floor_m2
from gisplan.errors import InputError
from gisplan.language import languages
from gisplan.language.catalogue import catalogue
from gisplan.rules.land import Land
from gisplan.sources.files.text import name_key

ZONES = ("residential", "commercial", "industrial", "park", "farmland", "informal")
MOSTLY = 0.5
# A hex is sampled this far towards each corner, so that each point stands for an equal area.
SAMPLE_RINGS = (0.37, 0.65, 0.85)


def known_fabrics(texts: Iterable[str], fabrics: Mapping[str, object], where: str) -> list[str]:
    """Fabric keys from keys, or from the legend's names in any language, however they are typed.

    >>> known_fabrics(["Old-Town", "", "Shops and offices"], {"old_town": 0, "commercial": 0}, "")
    ['old_town', '', 'commercial']
    """
    keys = {name_key(key): key for key in fabrics} | {"": ""}
    found = []
    for text in texts:
        if name_key(text) not in keys:
            keys = _legend_names(fabrics) | keys
        if name_key(text) not in keys:
            raise InputError(
                f"{where} has the fabric {text!r}, which the rules lack. Use one of "
                f"{', '.join(fabrics)}, or define it in a ruleset and give that with --rules."
            )
        found.append(keys[name_key(text)])
    return found


def _legend_names(fabrics: Iterable[str]) -> dict[str, str]:
    return {
        name_key(words(key)): fabric
        for words in map(catalogue, languages())
        for fabric in fabrics
        if (key := f"land.fabric.{fabric}") in words.entries
    }


def sample_points(grid: HexGrid) -> Any:
    """(hexes, points) spread evenly over each hex."""
    xy, owner = shapely.get_coordinates(grid.polygons, return_index=True)
    corners = xy[np.searchsorted(owner, np.arange(len(grid)))[:, None] + np.arange(6)]
    spokes = corners - grid.centres[:, None]
    offsets = np.hstack([ring * spokes for ring in SAMPLE_RINGS])
    return shapely.points(grid.centres[:, None] + offsets)


def zone_shares(landuse: GeoDataFrame, water: GeoDataFrame, points: Any) -> pd.DataFrame:
    """The share of each hex in each kind of zone. Water lies on top, then the smallest zone."""
    zones = landuse.sort_values("area_m2", ascending=False, kind="stable")
    shapes = np.concatenate([zones.geometry.to_numpy(), water.geometry.to_numpy()])
    kinds = np.array([*zones["kind"], *["water"] * len(water), ""], dtype=object)
    shape, point = shapely.STRtree(points.ravel()).query(shapes, predicate="contains")
    top = np.full(points.size, -1)
    np.maximum.at(top, point, shape)
    found = kinds[top].reshape(points.shape)
    return pd.DataFrame({kind: (found == kind).mean(axis=1) for kind in (*ZONES, "water")})


def infer_fabrics(
    counts: pd.DataFrame, buildings: pd.DataFrame, zones: pd.DataFrame, grid: HexGrid, land: Land
) -> tuple[list[str], BoolArray]:
    """Each hex's fabric, and whether OSM said enough to decide it.

    `counts` has `population`, and `jobs` if they were counted.
    """
    people = counts["population"].to_numpy()
    people_ha = people / grid.area_ha
    jobs_ha = np.nan_to_num(np.asarray(counts.get("jobs", 0.0), float)) / grid.area_ha
    dry_m2 = grid.area_ha * 10_000 * np.maximum(1 - zones["water"].to_numpy(), 0.2)
    cover = grid.total(buildings["hex"], buildings["area_m2"]) / dry_m2
    floor = grid.total(buildings["hex"], buildings["floor_m2"])
    built = (cover >= land.built_cover) & (floor >= land.mapped_m2_per_resident * people)
    # A modelled population spreads thinly over fields and woods; mapped buildings know better.
    mapped = people[built].sum() > people.sum() / 4
    unbuilt_under = land.unbuilt_people_per_ha if mapped else land.rural_people_per_ha
    open_under = np.where(cover < land.built_cover / 3, unbuilt_under, land.rural_people_per_ha)
    rural = ~built & (people_ha + jobs_ha < open_under)
    few_homes = people_ha < land.block_people_per_ha / 4
    cases = {
        "water": (zones["water"] > MOSTLY) & (people == 0) & ~built,
        "urban_village": (zones["informal"] > MOSTLY / 2) & ~rural,
        "industrial": (zones["industrial"] > MOSTLY) & few_homes,
        "commercial": (zones["commercial"] > MOSTLY) & ~built,
        "farmland": rural & (zones["farmland"] > MOSTLY),
        "park": rural & (zones["park"] > MOSTLY) & (people == 0),
    }
    zoned = np.select([np.asarray(case) for case in cases.values()], list(cases), "")
    by_form = _from_buildings(buildings, cover, grid, land)
    by_density = _from_density(people_ha, jobs_ha, rural, land)
    fabric = np.select([zoned != "", built], [zoned, by_form], by_density)
    return fabric.tolist(), built | (zoned != "")


def fabrics_by_density(people: FloatArray, grid: HexGrid, land: Land) -> Any:
    """Each hex's fabric from its residents alone."""
    people_ha = people / grid.area_ha
    return _from_density(people_ha, 0 * people_ha, people_ha < land.rural_people_per_ha, land)


def _from_buildings(buildings: pd.DataFrame, cover: FloatArray, grid: HexGrid, land: Land) -> Any:
    homes = buildings[buildings["use"] == "residential"]
    homes_m2 = floor_m2(buildings, grid, "residential")
    industry_m2 = floor_m2(buildings, grid, "industrial")
    trade_m2 = floor_m2(buildings, grid, "commercial", "civic")
    workplace = industry_m2 + trade_m2 > homes_m2
    # Weighted by floor space, so that it is the height of the typical resident's building.
    levels = grid.total(homes["hex"], homes["floor_m2"] * homes["levels"]) / np.maximum(homes_m2, 1)
    footprint_m2 = grid.total(homes["hex"], homes["area_m2"]) / grid.total(homes["hex"]).clip(1)
    dense = cover >= land.dense_cover
    cases = {
        "industrial": workplace & (industry_m2 > trade_m2),
        "commercial": workplace,
        "towers": levels >= land.tower_levels,
        "old_town": dense & (levels >= 2) & (footprint_m2 < 2 * land.small_house_m2),
        "slab_blocks": levels >= land.block_levels,
        "urban_village": dense & (footprint_m2 < land.small_house_m2),
    }
    return np.select(list(cases.values()), list(cases), "low_rise")


def _from_density(people_ha: FloatArray, jobs_ha: FloatArray, rural: BoolArray, land: Land) -> Any:
    cases = {
        "park": rural & (people_ha == 0),
        "farmland": rural,
        "commercial": (jobs_ha > people_ha) & (jobs_ha >= land.centre_jobs_per_ha),
        "industrial": (jobs_ha > people_ha) & (people_ha < land.rural_people_per_ha),
        "slab_blocks": people_ha >= land.block_people_per_ha,
    }
    return np.select(list(cases.values()), list(cases), "low_rise")
