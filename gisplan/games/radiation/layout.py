"""A seeded layout of reactors, airfields and people that is fair to all players."""

import math
from collections.abc import Sequence
from dataclasses import replace

import h3
import numpy as np
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.hexes.grid import RESOLUTIONS
from gisplan.games.dice import Dice
from gisplan.games.radiation.board import KINDS, Kind, RadiationBoard, Site, Start, check_table
from gisplan.games.radiation.ground import BoardMap, networks
from gisplan.language.catalogue import error_from
from gisplan.language.message import Message, message
from gisplan.rules.radiation import Radiation

# How much worse a start is for each reactor within reach, in hexes of extra travel.
REACTOR_NUISANCE = {1: 2.0, 2: 0.7}

CLEARANCE_HEXES = 3
REMOTER_THAN = 0.75  # the share of the free hexes that are less remote than an airfield

Sites = tuple[Site, ...]


def lay_out(
    ground: BoardMap,
    rules: Radiation,
    dice: Dice,
    players: int,
    teams: int | None = None,
    contamination: bool = False,
    points: GeoDataFrame | None = None,
    land: BoolArray | None = None,
) -> RadiationBoard:
    """Set up a game. `points` may give reactors and airfields, by `kind` and `name`.

    What the seed places stands on `land` for as long as there is any left.
    """
    land = np.ones(len(ground.cells), bool) if land is None else land
    teams = players if teams is None else teams
    check_table(players, teams)
    reactors = () if points is None else given_sites(ground, points, "reactor")
    airfields = () if points is None else given_sites(ground, points, "airfield")
    reactors, airfields = place_sites(ground, reactors, airfields, rules, dice, land)
    board = RadiationBoard(ground, rules, reactors, airfields, (), teams, contamination)
    people = _deal_people(board, dice, players, land)
    vehicles = _deal_vehicles(board, dice, players, land)
    starts = tuple(Start(*start) for start in zip(people, vehicles, strict=True))
    return replace(board, starts=starts)


def _deal_people(
    board: RadiationBoard, dice: Dice, players: int, land: BoolArray
) -> list[tuple[int, ...]]:
    """Draw hexes in proportion to population, and deal them so that no hand is harder."""
    rules, hardship = board.rules, _hardship(board)
    weights = np.array(board.ground.population) * _open_ground(board, "helicopter")
    if not weights.any():
        raise error_from("errors.radiation.nobody", board=board.ground.name)
    if (ashore := np.flatnonzero(land & _open_ground(board, "helicopter"))).size:
        # Those on the shore of a hex that is mostly sea are drawn on the next one inland.
        nearest = ashore[board.ground.distance[:, ashore].argmin(axis=1)]
        weights = np.bincount(nearest, weights, len(weights)).astype(int)
    order = dice.shuffled(0, "people", len(weights))
    edges = np.cumsum(weights[order])
    groups = math.ceil(rules.people / rules.group_size) * players
    # Evenly spaced draws follow the population closely, and share a hex only if they must.
    draws = (np.arange(groups) + dice.uniform(0, "first draw")[0]) / groups * edges[-1]
    hands = _deal(order[np.searchsorted(edges, draws, "right")], hardship, players)
    return [
        tuple(np.repeat(hands[hand], rules.group_size)[: rules.people].tolist())
        for hand in dice.shuffled(0, "hands", players)
    ]


def _deal(places: IntArray, hardship: FloatArray, players: int) -> list[list[int]]:
    """From the hardest down, a place each, the hardest to whoever has had it easiest so far."""
    hands: list[list[int]] = [[] for _ in range(players)]
    for band in places[np.argsort(-hardship[places], kind="stable")].reshape(-1, players):
        for hand, place in zip(sorted(hands, key=lambda h: hardship[h].sum()), band, strict=True):
            hand.append(int(place))
    return hands


def _deal_vehicles(
    board: RadiationBoard, dice: Dice, players: int, land: BoolArray
) -> list[tuple[int, int, int]]:
    """Each kind starts on free hexes about a move from an airfield; failing those, at one."""
    taken: list[int] = []
    for kind in KINDS:
        order = dice.shuffled(0, f"{kind} starts", len(board.ground.cells))
        free = order[_open_ground(board, kind)[order] & ~np.isin(order, taken)]
        misfit = np.abs(board.steps_to_airfield[kind][free] - board.fleet(kind).range_hexes)
        places = free[np.lexsort((misfit, ~land[free]))][:players]
        if len(places) < players:
            places = np.full(players, board.airfields[0].hex)
        taken += places[dice.shuffled(0, f"{kind} owners", players)].tolist()
    return list(zip(*np.reshape(taken, (len(KINDS), players)).tolist(), strict=True))


def _open_ground(board: RadiationBoard, kind: Kind) -> BoolArray:
    """Hexes other than airfields from which that vehicle can reach one."""
    steps = board.steps_to_airfield[kind]
    return np.isfinite(steps) & (steps > 0)


def _hardship(board: RadiationBoard) -> FloatArray:
    """How hard it is to save someone from each hex, in hexes of travel."""
    by_air = board.steps_to_airfield["helicopter"]
    travel = np.minimum(board.steps_to_airfield["car"], 2 * by_air)
    danger = sum(w * (board.reactor_distance == d).sum(axis=0) for d, w in REACTOR_NUISANCE.items())
    return np.asarray(travel + danger)


def assumptions(board: RadiationBoard) -> list[Message]:
    """What a game on this board rests on, beside its ruleset."""
    ground, said = board.ground, [message("radiation.assumed.doses")]
    for name, sites in (("reactors", board.reactors), ("airfields", board.airfields)):
        if count := sum(site.assumed for site in sites):
            said.append(message(f"radiation.assumed.{name}", count=count))
    if ground.classic:
        return [*said, message("radiation.assumed.classic")]
    population = np.array(ground.population)
    housed = _open_ground(board, "helicopter")
    said.append(
        message(
            "radiation.assumed.district",
            hexes=len(ground.cells),
            people=board.rules.people,
            residents=population[housed].sum(),
            others=population[~housed].sum(),
        )
    )
    if count := int((housed & ~_open_ground(board, "car") & (population > 0)).sum()):
        said.append(message("radiation.assumed.roadless", count=count))
    return said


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
