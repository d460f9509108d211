"""A seeded layout that is fair to all players."""

import math
from dataclasses import replace

import numpy as np
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.dice import Dice
from gisplan.games.radiation.board import KINDS, Kind, RadiationBoard, Start, check_table
from gisplan.games.radiation.ground import BoardMap
from gisplan.games.radiation.sites import given_sites, place_sites
from gisplan.language.catalogue import error_from
from gisplan.language.message import Message, message
from gisplan.rules.radiation import Radiation

# How much worse a start is for each reactor within reach, in hexes of extra travel.
REACTOR_NUISANCE = {1: 2.0, 2: 0.7}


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
