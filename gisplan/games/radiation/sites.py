"""Where reactors and airfields stand: on the user's points, and the rest where the seed says."""

from collections.abc import Sequence

import h3
import numpy as np
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, IntArray
from gisplan.district.hexes.grid import RESOLUTIONS
from gisplan.games.dice import Dice
from gisplan.games.radiation.board import Site
from gisplan.games.radiation.ground import BoardMap, networks
from gisplan.language.catalogue import error_from
from gisplan.rules.radiation import Radiation

CLEARANCE_HEXES = 3
REMOTER_THAN = 0.75  # the share of the free hexes that are less remote than an airfield

Sites = tuple[Site, ...]


def given_sites(ground: BoardMap, points: GeoDataFrame, kind: str) -> Sites:
    """The points of one kind, each on its hex."""
    grid, sites = ground.grid, []
    chosen = points[points["kind"] == kind]
    for name, point in zip(chosen["name"], chosen.geometry, strict=True):
        # A cell's children overhang it a little, and a point in one of them is in the district.
        finer = (
            h3.latlng_to_cell(point.y, point.x, r) for r in range(grid.resolution, RESOLUTIONS.stop)
        )
        cells = (h3.cell_to_parent(cell, grid.resolution) for cell in finer)
        place = next((grid.rows[cell] for cell in cells if cell in grid.rows), None)
        if place is None:
            raise error_from(
                "errors.radiation.site_outside",
                name=name,
                lon=f"{point.x:.4f}",
                lat=f"{point.y:.4f}",
                board=ground.name,
            )
        sites.append(Site(place, name, assumed=False))
    return tuple(sites)


def place_sites(
    ground: BoardMap,
    reactors: Sites,
    airfields: Sites,
    rules: Radiation,
    dice: Dice,
    land: BoolArray,
) -> tuple[Sites, Sites]:
    """Keep the given reactors and airfields, and add to them until the rules' numbers are met."""
    _check_given(ground, reactors, airfields, rules)
    order = dice.shuffled(0, "sites", len(ground.cells))
    if land.sum() > rules.reactors + rules.airfields:
        order = order[land[order]]
    while len(airfields) < rules.airfields:
        airfields += (_next_airfield(ground, _hexes(reactors), _hexes(airfields), order),)
    while len(reactors) < rules.reactors:
        reactors += (_next_reactor(ground, _hexes(reactors), _hexes(airfields), order),)
    return reactors, airfields


def served_by_road(ground: BoardMap, closed: Sequence[int], airfields: Sequence[int]) -> BoolArray:
    """The hexes from which a road leads to an airfield."""
    network = networks(len(ground.cells), ground.roads, closed)
    return np.isin(network, network[list(airfields)])


def _check_given(ground: BoardMap, reactors: Sites, airfields: Sites, rules: Radiation) -> None:
    if len(reactors) > rules.reactors:
        raise error_from("errors.radiation.reactors", count=len(reactors), most=rules.reactors)
    for airfield in airfields:
        if airfield.hex in _hexes(reactors):
            raise error_from(
                "errors.radiation.shared_hex", name=airfield.name, hex=ground.labels[airfield.hex]
            )


def _next_airfield(
    ground: BoardMap, reactors: list[int], airfields: list[int], order: IntArray
) -> Site:
    """On the largest road network: the first on its outskirts, each other far from those."""
    network = networks(len(ground.cells), ground.roads, reactors)
    free = order[~np.isin(order, reactors + airfields)]
    size = np.bincount(network)[network[free]]
    free = free[size == size.max()]
    if airfields:
        remoteness = ground.distance[np.ix_(free, airfields)].min(axis=1)
    else:
        remoteness = ground.distance[np.ix_(free, free)].mean(axis=1)
    return Site(int(free[remoteness >= np.quantile(remoteness, REMOTER_THAN)][0]))


def _next_reactor(
    ground: BoardMap, reactors: list[int], airfields: list[int], order: IntArray
) -> Site:
    """Well clear of other sites if there is room, and where it cuts no road."""
    served = served_by_road(ground, reactors, airfields)

    def cuts_a_road(place: int) -> bool:
        lost = served & ~served_by_road(ground, [*reactors, place], airfields)
        return bool(np.delete(lost, place).any())

    clearance = np.minimum(ground.distance[reactors + airfields].min(axis=0), CLEARANCE_HEXES)
    roomiest = sorted(order[clearance[order] > 0].tolist(), key=lambda place: -clearance[place])
    return Site(next((place for place in roomiest if not cuts_a_road(place)), roomiest[0]))


def _hexes(sites: Sites) -> list[int]:
    return [site.hex for site in sites]
