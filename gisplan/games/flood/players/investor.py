"""How players spend a season's budget: on the people whom a storm leaves unsaved.

`forecast` and `oracle` rehearse the design storms, which are public. `reactive` goes by the floods
that it has lived through. Each then buys, one at a time, the work that promises most for its cost.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.games.flood.board.counters import BLOCKING
from gisplan.games.flood.board.hazard import BoardFlood
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked, parts
from gisplan.games.flood.board.world import World
from gisplan.games.flood.board.zones import make_zones
from gisplan.games.flood.episode import Episode, play
from gisplan.games.flood.players.planner import Planner
from gisplan.games.flood.score import unsaved_by_hex
from gisplan.rules.works import Work, WorkKind, Works

# The share of the unsaved within its reach that a work is expected to save: rules of thumb.
PROMISE: dict[WorkKind, float] = {"drains": 0.2, "underpass": 0.3, "sirens": 0.04, "station": 0.01}
NEARBY_HEXES = 19
LEAST_PEOPLE = 1


class Offer(NamedTuple):
    """A work that could be bought, and the people whom it promises to help."""

    work: Work
    people: float
    reach: BoolArray  # the hexes whose unsaved it draws on


def choose_works(
    player: str,
    played: Sequence[Episode],
    library: Sequence[BoardFlood],
    budget: float,
    built: Works,
) -> Works:
    """What an automatic player buys between storms.

    Money is kept if the best work costs more than is left. `none` and `blanket` buy nothing.
    """
    board = played[-1].board
    if player in ("forecast", "oracle"):
        planner = Planner(board, library)
        worlds = (World(board, hazard, 0, make_zones(hazard, library)) for hazard in library)
        played = [play(world, planner) for world in worlds]
    elif player != "reactive":
        return ()
    unsaved = np.array([unsaved_by_hex(episode.world, episode.states[-1]) for episode in played])
    worst = played[int(unsaved.sum(axis=1).argmax())].hazard
    return _spend(board, worst, unsaved.max(axis=0), budget, built)


def best_shelter_site(board: Board, hazard: BoardFlood, unsaved: FloatArray) -> Offer:
    """A hex that stays dry enough, among the most unsaved people.

    Those who can still walk to it at the peak are no longer threatened; those nearby get a place.
    """
    walkable = np.isfinite(board.links.walk_steps) & (hazard.walk_class.max(axis=0) < BLOCKING)
    island = parts(board, walkable)
    cut = unsaved * hazard.no_route.any(axis=0)
    rescued = np.bincount(island, cut, board.hexes)[island]
    nearby = np.minimum(board.discs(NEARBY_HEXES) @ unsaved, board.rules.works.shelter_places)
    people = np.maximum(rescued, nearby) + 0.01 * np.minimum(rescued, nearby)
    people[~board.active | (hazard.hex_class.max(axis=0) >= BLOCKING)] = 0
    site = int(people.round(6).argmax())
    reach = marked(board, board.disc(site, NEARBY_HEXES)) | ((island == island[site]) & (cut > 0))
    return Offer(Work(kind="shelter", place=board.labels[site]), people[site], reach)


def _spend(
    board: Board, hazard: BoardFlood, unsaved: FloatArray, budget: float, built: Works
) -> Works:
    costs, bought = board.rules.works.costs, Works()
    while True:
        offers = [o for o in _offers(board, hazard, unsaved) if o.work not in built + bought]
        best = max(offers, key=lambda o: o.people / costs.of(o.work.kind), default=None)
        if not best or best.people < LEAST_PEOPLE or costs.of(best.work.kind) > budget:
            return bought
        budget, bought = budget - costs.of(best.work.kind), (*bought, best.work)
        unsaved = unsaved * (1 - best.reach * min(best.people / unsaved[best.reach].sum(), 1))


def _offers(board: Board, hazard: BoardFlood, unsaved: FloatArray) -> Iterator[Offer]:
    def offer(kind: WorkKind, place: str, reach: BoolArray) -> Offer:
        return Offer(Work(kind=kind, place=place), PROMISE[kind] * unsaved[reach].sum(), reach)

    def around(row: int) -> BoolArray:
        return marked(board, board.disc(row, NEARBY_HEXES))

    yield best_shelter_site(board, hazard, unsaved)
    for quarter in np.unique(board.quarter[unsaved > 0]):
        name, inside = board.quarter_names[quarter], board.quarter == quarter
        yield offer("drains", name, inside)
        if not board.sirens[quarter]:
            yield offer("sirens", name, inside)
    failing = board.links.underpass & (hazard.walk_class.max(axis=0) >= BLOCKING)
    for row in np.intersect1d(board.links.ends[failing], board.underpasses).tolist():
        yield offer("underpass", board.labels[row], around(row))
    if (row := int(unsaved.argmax())) not in board.stations:
        yield offer("station", board.labels[row], around(row))
