"""Homes: the points where people live, work or learn, each with a way to its street."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame
from scipy.spatial import KDTree

from gisplan.arrays import BoolArray, FloatArray, IntArray, values_at
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.model import NO_STREET, OFF_BOARD
from gisplan.district.people.residents import COUNTS, Dwellings
from gisplan.district.streets.networks import FRAGMENT_M, at_grade, networks, reach_m
from gisplan.district.terrain.model import Terrain
from gisplan.language.message import Message, message
from gisplan.rules.land import Land
from gisplan.sources.geometry.crs import DEGREES
from gisplan.sources.population.read import Census

LONGEST_WALK_M = 1000  # over land, from a home to its street
GROUNDS_M = 150
KERB_SPACING_M = 10
# Where the nearest street is across water, these next nearest kerb points are tried.
FURTHER_KERBS = list(range(4, 3000, 25))
SMALLEST_COUNT = 1e-9


def place_people(
    dwellings: Dwellings,
    census: Census | None,
    corrected: Mapping[str, pd.Series],
    schools: pd.DataFrame,
    grid: HexGrid,
    area: Any,
    mapped: Any,
) -> list[Message]:
    """Fill `dwellings` from the census or by estimate, and keep those in the district.

    `corrected` gives counts that replace those of some hexes. `area` is the outline that the user
    asked for, if any. `mapped` is the ground whose streets and buildings are known.
    """
    notes, given = [], pd.DataFrame() if census is None else census.counts
    if census is None:
        notes.append(dwellings.estimate_residents())
    else:
        zones, inside = _within(census.places, mapped)
        for column in given.columns.intersection(COUNTS):
            dwellings.share(column, zones, given[column].to_numpy() * inside)
        dwellings.estimate_uncounted(zones[given["population"].isna()])
    dwellings.keep(_in_district(dwellings, census, grid, area))

    before = round(dwellings.table["population"].sum())
    correct_counts(dwellings, "population", corrected, grid)
    if (after := round(dwellings.table["population"].sum())) != before:
        notes.append(message("district.people_corrected", before=before, after=after))
    if "jobs" not in given:
        notes.append(dwellings.estimate_jobs())
    correct_counts(dwellings, "jobs", corrected, grid)
    if "school_places" not in given:
        notes += place_pupils(dwellings, census, schools, grid)
    return notes


def make_homes(
    table: pd.DataFrame, streets: GeoDataFrame, shelters: Any, terrain: Terrain, grid: HexGrid
) -> GeoDataFrame:
    """The homes layer, from the rows of `Dwellings.table` that hold someone or are a building."""
    table = table[(table[list(COUNTS)] > SMALLEST_COUNT).any(axis=1) | (table["floor_m2"] > 0)]
    points = table["point"].to_numpy()
    street, along, walk_m = find_doors(points, streets, shelters, terrain, grid)
    homes = pd.DataFrame(
        {
            "hex": nearest_hex(points, grid),
            **{column: table[column].to_numpy(float) for column in COUNTS},
            "use": table["use"].to_numpy(object),
            "floor_m2": table["floor_m2"].to_numpy(float).round(1),
            "floors": table["levels"].to_numpy(float),
            "floors_mapped": table["counted"].to_numpy(bool),
            "street": street,
            "along": along.round(4),
            "walk_m": walk_m.round(1),
        }
    )
    return GeoDataFrame(homes, geometry=points, crs=DEGREES)


def with_residents(streets: GeoDataFrame, homes: GeoDataFrame) -> GeoDataFrame:
    """The streets with `people`: the residents whose door is on each."""
    people = np.bincount(homes["street"] + 1, homes["population"], len(streets) + 1)[1:]
    return streets.assign(people=people)


def nearest_hex(points: Any, grid: HexGrid) -> IntArray:
    hexes = grid.locate(points)
    outside = np.flatnonzero(hexes == OFF_BOARD)
    hexes[outside] = grid.tree.nearest(points[outside])
    return hexes


def upstairs_shares(homes: GeoDataFrame, stated: BoolArray, land: Land) -> FloatArray:
    """The share of each home's people who cannot go upstairs. NaN leaves it to the hex.

    `stated` marks the hexes whose fabric or share the user gave, which outranks mapped floors.
    """
    known = homes["floors_mapped"].to_numpy() & ~stated[homes["hex"].to_numpy()]
    return np.where(known, np.where(homes["floors"] < 2, 1.0, land.least_must_leave_share), np.nan)


def find_doors(
    points: Any, streets: GeoDataFrame, shelters: Any, terrain: Terrain, grid: HexGrid
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each point's street or NO_STREET, its door's share of the way along it, and the walk there.

    People walk over land to the nearest street, up to LONGEST_WALK_M and not across open water.
    They pass by a fragment, such as a garden's paths, unless it has one of the `shelters` or is
    all that they can reach.
    """
    lines = grid.flatten(streets.geometry.to_numpy())
    walk = streets["walk"].to_numpy(bool)
    usable = walk & at_grade(streets)
    network = networks(streets, walk)
    doors = find_site_doors(shelters, streets, terrain, grid)
    leads_on = (reach_m(streets, "walk") >= FRAGMENT_M) | np.isin(
        network, network[doors[doors >= 0]]
    )
    street = np.full(len(points), NO_STREET)
    for choice in (usable & leads_on, usable & ~leads_on):
        lost = np.flatnonzero(street == NO_STREET)
        street[lost] = _nearest_by_land(points[lost], streets, choice, terrain, grid)
    line, flat = np.array([*lines, None])[street], grid.flatten(points)
    along = shapely.line_locate_point(line, flat, normalized=True)
    return street, np.nan_to_num(along), np.nan_to_num(shapely.distance(line, flat))


def find_site_doors(
    points: Any, streets: GeoDataFrame, terrain: Terrain, grid: HexGrid
) -> IntArray:
    """Each site's street or NO_STREET: the nearest over land, as for a home.

    The paths in a site's own grounds are a fragment, which it passes by for a street within
    GROUNDS_M more. Farther off, it is taken to be as cut off as the map shows.
    """
    usable = streets["walk"].to_numpy(bool) & at_grade(streets)
    lines = np.array([*grid.flatten(streets.geometry.to_numpy()), None])
    choices = usable & (reach_m(streets, "walk") >= FRAGMENT_M), usable
    doors = np.array([_nearest_by_land(points, streets, each, terrain, grid) for each in choices])
    joined_m, nearest_m = shapely.distance(lines[doors], grid.flatten(points))
    return np.asarray(np.where(joined_m <= nearest_m + GROUNDS_M, doors[0], doors[1]))


def _nearest_by_land(
    points: Any, streets: GeoDataFrame, choice: BoolArray, terrain: Terrain, grid: HexGrid
) -> IntArray:
    """Each point's nearest of the streets in `choice`, or NO_STREET."""
    lines = streets.geometry.to_numpy()
    real = np.flatnonzero(choice & (shapely.length(lines) > 0))
    if not real.size or not len(points):
        return np.full(len(points), NO_STREET)
    step = KERB_SPACING_M / np.ptp(grid.to_metres(np.eye(2))[:, 1])
    dense = shapely.segmentize(lines[real], step)
    kerbs, street = shapely.get_coordinates(dense, return_index=True)
    tree, homes = KDTree(grid.to_metres(kerbs)), shapely.get_coordinates(points)
    found = np.full(len(homes), len(kerbs))
    left = np.arange(len(homes))
    for ranks in ([1], FURTHER_KERBS):
        walk_m, kerb = tree.query(grid.to_metres(homes[left]), ranks, 0, 2, LONGEST_WALK_M)
        near = np.isfinite(walk_m)
        dry = near.copy()
        start = homes[left[np.nonzero(near)[0]]]
        dry[near] = ~_crosses_water(start, kerbs[kerb[near]], walk_m[near], terrain)
        reached = dry.any(axis=1)
        found[left[reached]] = kerb[reached, dry[reached].argmax(axis=1)]
        left = left[near[:, 0] & ~reached]
    return np.asarray(np.append(real[street], NO_STREET)[found])


def _crosses_water(
    start: FloatArray, end: FloatArray, length_m: FloatArray, terrain: Terrain
) -> BoolArray:
    """Whether each straight line crosses open water, leaving out its end cells as shore."""
    start, end = (np.column_stack(terrain.to_grid(*ends.T)) for ends in (start, end))
    cells = length_m / terrain.cell_m
    wet = np.zeros(len(start), bool)
    for step in np.arange(1, cells.max(initial=0) - 1, 0.5):
        on = np.flatnonzero(~wet & (step < cells - 1))
        place = start[on] + (end[on] - start[on]) * (step / cells[on])[:, None]
        wet[on] = values_at(terrain.open_water, place[:, 0], place[:, 1], False)
    return wet


def _within(places: Any, mapped: Any) -> tuple[Any, FloatArray]:
    """The part of each zone on mapped ground, and that part's share of the zone's area."""
    partly = ~shapely.covered_by(places, mapped) & (shapely.area(places) > 0)
    parts, share = places.copy(), np.ones(len(places))
    parts[partly] = shapely.intersection(shapely.make_valid(places[partly]), mapped)
    share[partly] = shapely.area(parts[partly]) / shapely.area(places[partly])
    return parts, share


def _in_district(
    dwellings: Dwellings, census: Census | None, grid: HexGrid, area: Any
) -> BoolArray:
    """Which dwellings count. The area's edge decides, since large hexes overlap it by more."""
    inside: BoolArray = grid.locate(dwellings.points) != OFF_BOARD
    by_cell = census is not None and census.by_cell
    if by_cell and area is None:
        # The board is then the table's cells, whose children do not quite fill them.
        inside |= (dwellings.table[list(COUNTS)] > 0).any(axis=1).to_numpy()
    elif area is not None and not by_cell:
        shapely.prepare(area)
        inside &= shapely.intersects(area, dwellings.points)
    return inside


def correct_counts(
    dwellings: Dwellings, column: str, corrected: Mapping[str, pd.Series], grid: HexGrid
) -> None:
    if column in corrected:
        counts = corrected[column]
        had = dwellings.replace(column, grid.polygons[counts.index], counts.to_numpy(float))
        dwellings.uncorrected[column] = [
            [int(r), float(n)] for r, n in zip(counts.index, had, strict=True)
        ]


def place_pupils(
    dwellings: Dwellings, census: Census | None, schools: pd.DataFrame, grid: HexGrid
) -> list[Message]:
    points = schools["point"].to_numpy()
    if len(schools) and schools["capacity"].notna().all() and (schools["source"] == "given").all():
        dwellings.share("school_places", points, schools["capacity"].to_numpy(float))
        return []
    if census is None or "schools" not in census.counts:
        return [dwellings.estimate_pupils(points, np.ones(len(points)))]
    on_board = grid.locate(shapely.point_on_surface(census.places)) != OFF_BOARD
    return [
        dwellings.estimate_pupils(census.places, census.counts["schools"].to_numpy() * on_board)
    ]
