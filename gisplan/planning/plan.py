"""The evacuation plan: who goes to which shelter, by which streets, leaving by when."""

from dataclasses import dataclass, replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.planning.allocation import WAVE_MIN, Moves, Problem, allocate
from gisplan.planning.groups import Groups, form_groups
from gisplan.planning.network import Network
from gisplan.planning.routes import Routes, find_routes
from gisplan.planning.tally import Tally

SHELTERS_PER_GROUP, MOST_SHELTERS_PER_GROUP = 8, 40
# A street that is wet in every storm, or of unknown depth, counts as this many times its length.
WET_DETOUR = 6
# In people placed. Small, so that they only settle ties between plans that place as many.
COST_PER_MIN_WALKED = 0.002
COST_PER_MIN_EARLIER = 0.001


@dataclass(frozen=True, eq=False)
class Plan:
    """Minutes count from the first drop, and mean nothing unless `timed`."""

    groups: Groups
    routes: Routes
    moves: Moves
    group_leave_min: FloatArray  # when to be out of the group's own streets, with a place or not
    usable: BoolArray  # the shelters that stay dry often enough to be used
    timed: bool

    @property
    def move_group(self) -> IntArray:
        return self.routes.group[self.moves.route]

    @property
    def move_shelter(self) -> IntArray:
        return self.routes.shelter[self.moves.route]

    @property
    def without_place(self) -> IntArray:
        """People, by group."""
        placed = np.bincount(self.move_group, self.moves.people, len(self.groups))
        return self.groups.seeking - placed.astype(np.int64)

    @property
    def arrivals(self) -> IntArray:
        """People, by shelter."""
        return np.bincount(self.move_shelter, self.moves.people, len(self.usable)).astype(np.int64)

    def walkers(self, streets: int) -> IntArray:
        """People, by street."""
        steps, move = self.routes.steps_of(self.moves.route)
        people = np.bincount(self.routes.street[steps], self.moves.people[move], streets)
        return people.astype(np.int64)


def make_plan(network: Network, tally: Tally, timed: bool) -> Plan:
    """Plan for the streets that must often be left, against the water of the faster storms."""
    rules, graph = network.rules, network.walking
    usable = tally.mean("site_flooded")[network.shelters] < rules.caution_share
    risk = np.maximum(tally.mean("wet"), tally.mean("depth_unknown"))
    cost = network.walk_min * (1 + (WET_DETOUR - 1) * risk)
    goals = graph.ends(network.door[network.shelters[usable]])
    groups = form_groups(network, tally, graph.weighted(cost).towards(goals).cost)

    def plan_with(each: IntArray) -> Plan:
        routes = find_routes(network, groups, cost, np.flatnonzero(usable), each)
        return Plan(
            groups, routes, *_schedule(network, tally, groups, routes, timed), usable, timed
        )

    plan = plan_with(np.full(len(groups), SHELTERS_PER_GROUP))
    # Where shelters are small, a group's nearest few may all be full while a farther one has room.
    full = plan.arrivals >= np.floor(network.places)
    hemmed_in = (
        np.bincount(plan.routes.group, full[plan.routes.shelter], len(groups)) == SHELTERS_PER_GROUP
    )
    if hemmed_in.any() and plan.without_place.any() and not full[usable].all():
        return plan_with(np.where(hemmed_in, MOST_SHELTERS_PER_GROUP, SHELTERS_PER_GROUP))
    return plan


def nearest_shelter_plan(network: Network, plan: Plan) -> Plan:
    """The same people, leaving as early, each group by the shortest way to its nearest shelter."""
    groups, shelters = plan.groups, np.arange(len(network.shelters))
    routes = find_routes(network, groups, network.walk_min, shelters, np.ones(len(groups), int))
    leave_min = plan.group_leave_min.copy()
    np.minimum.at(leave_min, plan.move_group, plan.moves.leave_min)
    moves = Moves(np.arange(len(routes)), groups.seeking[routes.group], leave_min[routes.group])
    return replace(plan, routes=routes, moves=moves)


def _schedule(
    network: Network, tally: Tally, groups: Groups, routes: Routes, timed: bool
) -> tuple[Moves, FloatArray]:
    """Who takes which route and when, and each group's own deadline."""
    floods = tally.mean("site_flooded")[network.shelters]
    group_min: FloatArray = np.zeros(len(groups))
    route_min: FloatArray = np.zeros(len(routes))
    if timed:
        group_min, route_min = _deadlines(network, tally, groups, routes)
    # With no clock, people have all the time that a narrow street takes.
    walkers_per_min = np.where(timed, network.walkers_per_min, np.inf)
    worth = (
        1
        + groups.need_share[routes.group] * (1 - floods[routes.shelter])
        - COST_PER_MIN_WALKED * np.minimum(routes.walk_min, 120)
        - COST_PER_MIN_EARLIER * np.minimum(group_min[routes.group] - route_min, 240)
    )
    problem = Problem(routes, worth, route_min, groups.seeking, network.places, walkers_per_min)
    return allocate(problem), group_min


def _deadlines(
    network: Network, tally: Tally, groups: Groups, routes: Routes
) -> tuple[FloatArray, FloatArray]:
    """The last wave of each group and of each route, never later than the hex's own deadline."""
    rules = network.rules
    wet_min = tally.wet_min.quantile(rules.caution_share, of=tally.storms)
    close_min = np.nan_to_num(wet_min, nan=np.inf) - rules.margin_min
    hex_min = tally.order_min.quantile(rules.caution_share) + network.delay_min
    group_min = np.nan_to_num(hex_min[groups.hex], nan=np.inf)
    own_min = groups.latest_start_min(network.walk_min, close_min)
    np.minimum.at(group_min, groups.street_group, own_min)
    # No street closes on people whose own shelter floods: they leave with the first drop.
    group_min[~np.isfinite(group_min)] = 0
    route_min = routes.latest_start_min(network.walk_min, close_min)
    route_min = np.minimum(route_min, group_min[routes.group])
    return group_min // WAVE_MIN * WAVE_MIN, route_min // WAVE_MIN * WAVE_MIN
