"""The plan's flow problem: people along routes over time, within shelter and street capacity.

Street capacity binds in few places, so a street joins the problem only once a solution crowds it.
The routes through it may then also leave in earlier waves.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array, vstack

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.planning.routes import Routes

WAVE_MIN = 5
WAVES = 12
CROWDED_SHARE = 0.7
WAVE_COST = 0.004  # in people placed: enough to prefer the latest wave, and no more


@dataclass(frozen=True, eq=False)
class Moves:
    """So many people take a route, leaving home in the wave that ends at `leave_min`."""

    route: IntArray
    people: IntArray
    leave_min: FloatArray


@dataclass(frozen=True, eq=False)
class Problem:
    routes: Routes
    worth: FloatArray  # of one person placed by each route
    leave_min: FloatArray  # each route's last wave
    seeking: IntArray  # in each group
    places: FloatArray  # in each shelter
    walkers_per_min: FloatArray  # on each street


def allocate(problem: Problem) -> Moves:
    """Place as many as can be, the worthiest first, as late as is safe."""
    routes = problem.routes
    watched = np.zeros(len(problem.walkers_per_min), bool)
    steps, owner = routes.steps_of(np.arange(len(routes)))
    while True:
        waves = np.where(np.bincount(owner, watched[routes.street[steps]], len(routes)), WAVES, 1)
        route = np.repeat(np.arange(len(routes)), waves)
        wave = np.arange(len(route)) - (waves.cumsum() - waves)[route]
        leave_min = problem.leave_min[route] - wave * WAVE_MIN
        people = _solve(problem, route, leave_min, problem.worth[route] - wave * WAVE_COST, watched)
        taken = people > 0
        moves = Moves(route[taken], people[taken], leave_min[taken])
        load = street_load(routes, moves, problem.walkers_per_min)
        if load.max() <= 1 + 1e-9:
            return moves
        watched |= _narrowest(routes, moves, load)


def street_load(routes: Routes, moves: Moves, walkers_per_min: FloatArray) -> FloatArray:
    """Each street's busiest wave, as a share of what it can carry."""
    everywhere = np.ones(len(walkers_per_min), bool)
    use, street = _street_use(routes, moves.route, moves.leave_min, everywhere)
    load = np.zeros(len(walkers_per_min))
    np.maximum.at(load, street, use @ moves.people / (walkers_per_min[street] * WAVE_MIN))
    return load


def _narrowest(routes: Routes, moves: Moves, load: FloatArray) -> BoolArray:
    """Of the crowded streets, the most crowded on each route: the others mostly follow from it."""
    steps, move = routes.steps_of(moves.route)
    street, worst = routes.street[steps], np.zeros(len(moves.route))
    np.maximum.at(worst, move, load[street])
    narrowest = np.zeros(len(load), bool)
    narrowest[street[(load[street] == worst[move]) & (load[street] > CROWDED_SHARE)]] = True
    return narrowest | (load > 1)


def _street_use(
    routes: Routes, route: IntArray, leave_min: FloatArray, streets: BoolArray
) -> tuple[csr_array, IntArray]:
    """A row for each of those streets in each wave, marking who enters; and each row's street."""
    steps, column = routes.steps_of(route)
    kept = streets[routes.street[steps]]
    steps, column = steps[kept], column[kept]
    wave = np.rint((leave_min[column] + routes.enter_min[steps]) / WAVE_MIN).astype(np.int64)
    cells, row = np.unique(wave * len(streets) + routes.street[steps], return_inverse=True)
    return _ones(row, column, len(cells), len(route)), cells % len(streets)


def _solve(
    problem: Problem, route: IntArray, leave_min: FloatArray, worth: FloatArray, watched: BoolArray
) -> IntArray:
    if not len(route):
        return route
    routes, column = problem.routes, np.arange(len(route))
    use, street = _street_use(routes, route, leave_min, watched)
    leave = _ones(routes.group[route], column, len(problem.seeking), len(route))
    arrive = _ones(routes.shelter[route], column, len(problem.places), len(route))
    limits = problem.seeking, problem.places, problem.walkers_per_min[street] * WAVE_MIN
    within = LinearConstraint(vstack([leave, arrive, use]), ub=np.floor(np.concatenate(limits)))
    people = milp(-worth, constraints=within).x
    whole = np.floor(people + 1e-6)
    if (people - whole).max() > 1e-6:
        # Keep the whole people, and place the few that were split.
        people = milp(-worth, constraints=within, bounds=Bounds(whole), integrality=1).x
    return np.asarray(np.rint(people), np.int64)


def _ones(row: IntArray, column: IntArray, rows: int, columns: int) -> csr_array:
    return csr_array(
        (np.ones(len(row)), (row.astype(np.int32), column.astype(np.int32))), (rows, columns)
    )
