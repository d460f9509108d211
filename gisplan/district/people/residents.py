"""Residents, jobs and school places in each hex, and residents along each street."""

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray, IntArray, whole_shares
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import OFF_BOARD
from gisplan.district.people.buildings import WORK_USES, floor_m2
from gisplan.district.streets.networks import FRAGMENT_M, at_grade, reach_m
from gisplan.language.message import Message, message
from gisplan.rules.land import Land

# Doors per metre, beside a residential street's.
FRONTAGE = {
    **dict.fromkeys(("residential", "living_street", "pedestrian", "tertiary", "secondary"), 1.0),
    **dict.fromkeys(("primary", "unclassified", "road"), 0.6),
}
OTHER_FRONTAGE = 0.1
# With less mapped floor than this for each metre of street, a town's buildings are not mapped.
MAPPED_M2_PER_STREET_M = 1.0


def estimate_residents(
    buildings: pd.DataFrame, streets: GeoDataFrame, grid: HexGrid, land: Land
) -> tuple[IntArray, Message]:
    """Residents from living space or, where buildings are hardly mapped, from streets."""
    homes_m2 = floor_m2(buildings, grid, "residential")
    street_m = grid.total(streets["hex"], _frontage_m(streets) * streets["drive"].to_numpy())
    if buildings["floor_m2"].sum() > MAPPED_M2_PER_STREET_M * street_m.sum():
        basis, each, key = homes_m2, land.floor_m2_per_resident, "district.people_from_buildings"
    else:
        basis, each, key = street_m, land.street_m_per_resident, "district.people_from_streets"
    return whole_shares(basis.sum() / each, basis), message(key, each=each)


def count_jobs(
    counts: pd.DataFrame, buildings: pd.DataFrame, grid: HexGrid, land: Land
) -> tuple[IntArray, list[Message]]:
    """As given; else in mapped workplaces as far as they have room, and the rest near homes."""
    if "jobs" in counts:
        return _as_given(counts["jobs"]), []
    residents = counts["population"].to_numpy()
    total = land.jobs_per_resident * residents.sum()
    room = floor_m2(buildings, grid, *WORK_USES) / land.floor_m2_per_job
    placed = min(total, room.sum())
    jobs = whole_shares(placed, room) + whole_shares(total - placed, residents)
    key = "district.jobs_from_buildings" if placed else "district.jobs_from_residents"
    return jobs, [message(key, share=land.jobs_per_resident)]


def count_school_places(
    counts: pd.DataFrame, sites: GeoDataFrame, grid: HexGrid, land: Land
) -> tuple[IntArray, list[Message]]:
    """As given; else the town's pupils, shared among its known schools or else left near home."""
    if "school_places" in counts:
        return _as_given(counts["school_places"]), []
    residents = counts["population"].to_numpy()
    total = land.pupils_per_resident * residents.sum()
    listed = sites[sites["kind"] == "school"]
    if len(listed) and listed["capacity"].notna().all() and (listed["source"] == "given").all():
        return _as_given(pd.Series(grid.total(listed["hex"], listed["capacity"]))), []
    schools = counts["schools"].fillna(0) if "schools" in counts else grid.total(listed["hex"])
    weights = np.asarray(schools, float)
    # One school in a city's data says nothing about where the city's children are.
    placed = min(total, weights.sum() * land.most_pupils_per_school)
    places = whole_shares(placed, weights) + whole_shares(total - placed, residents)
    key = "district.pupils_at_schools" if placed else "district.pupils_near_homes"
    return places, [message(key, share=land.pupils_per_resident)]


def people_along(
    streets: GeoDataFrame, residents: IntArray, buildings: pd.DataFrame, grid: HexGrid, land: Land
) -> FloatArray:
    """Share each hex's residents among its streets: by the homes nearest, else by frontage."""
    hexes = streets["hex"].to_numpy()
    walk = streets["walk"].to_numpy()
    # Doors are on a hex's best streets: walkable first, then well connected, then at grade.
    rank = 4 * walk + 2 * (reach_m(streets, "walk") >= FRAGMENT_M) + at_grade(streets)
    best = pd.Series(rank).groupby(hexes).transform("max").to_numpy()
    doors = (rank == best) & (hexes != OFF_BOARD)
    homes_m2 = _nearest_homes_m2(streets, doors & walk, buildings, grid)
    mapped = grid.total(hexes, homes_m2) > land.mapped_m2_per_resident * residents
    weight = doors * np.where(mapped[hexes], homes_m2, _frontage_m(streets))
    total = np.maximum(grid.total(hexes, weight), 1e-9)
    return np.asarray(weight * (residents / total)[hexes])


def far_from_streets(residents: IntArray, streets: GeoDataFrame, grid: HexGrid) -> list[Message]:
    """Say how many residents are on no street, and so have no route and no depth of water."""
    count = residents[grid.total(streets["hex"]) == 0].sum()
    return [message("district.people_off_streets", count=count)] if count else []


def _as_given(column: pd.Series) -> IntArray:
    return whole_shares(column.sum(), column.fillna(0).to_numpy(float))


def _frontage_m(streets: GeoDataFrame) -> FloatArray:
    doors = streets["highway"].map(FRONTAGE).fillna(OTHER_FRONTAGE)
    return np.asarray(doors * streets["length_m"], dtype=float)


def _nearest_homes_m2(
    streets: GeoDataFrame, doors: np.ndarray, buildings: pd.DataFrame, grid: HexGrid
) -> FloatArray:
    homes = buildings[buildings["use"] == "residential"]
    if homes.empty or not doors.any():
        return np.zeros(len(streets))
    tree = shapely.STRtree(grid.flatten(streets.geometry.to_numpy()[doors]))
    nearest = np.flatnonzero(doors)[tree.nearest(grid.flatten(homes["point"].to_numpy()))]
    return np.bincount(nearest, homes["floor_m2"], len(streets)).astype(float)
