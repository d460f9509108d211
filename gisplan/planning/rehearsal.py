"""Check a plan by walking it through a storm: parties queue on streets, and water stops them."""

import heapq
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray, IntArray
from gisplan.planning.allocation import WAVE_MIN
from gisplan.planning.network import Network
from gisplan.planning.outcome import Outcome
from gisplan.planning.plan import Plan
from gisplan.storage.kernels import kernel

PARTY = 25


@dataclass(frozen=True)
class Rehearsal:
    """People in one storm."""

    seeking: float  # had to leave and needed a place, on the plan's streets or not
    sheltered: float  # those of them whom the plan brought to a dry place
    sent: float  # set out, whether or not this storm reached them
    stopped: float  # of those sent, met water that stops walkers
    turned_away: float  # of those sent, found their shelter full or flooded


def rehearse(network: Network, plan: Plan, outcome: Outcome) -> Rehearsal:
    groups = plan.groups
    close_min = (
        outcome.close_min.astype(float) if plan.timed else np.full(len(network.people), np.inf)
    )
    move, people, start_min = _parties(plan)
    group, shelter = plan.move_group[move], plan.move_shelter[move]
    arrive_min = _walk(
        plan.moves.route[move], people, start_min + groups.gather_min[group], plan.routes.first,
        plan.routes.street, network.walk_min, network.walkers_per_min, close_min,
    )  # fmt: skip

    must_leave = network.town.by_street(outcome.must_leave(network.town))
    needed = np.minimum(must_leave[groups.streets], groups.street_leaving)
    gathered, gathered_needed = _gathered(network, plan, close_min, needed)
    arriving = people * gathered[move] * np.isfinite(arrive_min)
    places = network.places * ~outcome.site_flooded[network.shelters]
    admitted = _admit(arriving, arrive_min, shelter, places)
    return Rehearsal(
        seeking=float(must_leave.sum() * (1 - network.rules.friends_share)),
        sheltered=float((admitted * gathered_needed[move]).sum()),
        sent=float(people.sum()),
        stopped=float(people.sum() - arriving.sum()),
        turned_away=float(arriving.sum() - admitted.sum()),
    )


def _parties(plan: Plan) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each party's move, size and start: a move's people set out evenly through their wave."""
    moves = plan.moves
    counts = -(-moves.people // PARTY)
    move = np.repeat(np.arange(len(counts)), counts)
    behind = np.arange(len(move)) - (counts.cumsum() - counts)[move]
    start_min = moves.leave_min[move] - WAVE_MIN * (behind + 1) / counts[move]
    return move, moves.people[move] / counts[move], start_min


def _gathered(
    network: Network, plan: Plan, close_min: FloatArray, needed: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """By move: the share who get to the meeting point, and the share of those who had to leave."""
    groups = plan.groups
    latest = groups.latest_start_min(network.walk_min, close_min)
    planned = groups.total(groups.street_leaving)
    gathered, gathered_needed = np.zeros((2, len(plan.moves.route)))
    for minute in np.unique(plan.moves.leave_min):
        wave, in_time = plan.moves.leave_min == minute, latest >= minute
        group = plan.move_group[wave]
        came = groups.total(groups.street_leaving * in_time)[group]
        gathered[wave] = came / planned[group]
        gathered_needed[wave] = groups.total(needed * in_time)[group] / np.maximum(came, 1e-9)
    return gathered, gathered_needed


@kernel
def _walk(
    route: IntArray,
    people: FloatArray,
    start_min: FloatArray,
    first: IntArray,
    street_of: IntArray,
    walk_min: FloatArray,
    walkers_per_min: FloatArray,
    close_min: FloatArray,
) -> FloatArray:
    """When each party arrives, or +inf. A street lets walkers in at its rate, first come first."""
    arrive_min = np.full(len(route), np.inf)
    free_min = np.full(len(walk_min), -np.inf)
    heap = [(start_min[party], party, first[route[party]]) for party in range(len(route))]
    heapq.heapify(heap)
    while heap:
        minute, party, step = heapq.heappop(heap)
        if step == first[route[party] + 1]:
            arrive_min[party] = minute
            continue
        street = street_of[step]
        enter_min = max(minute, free_min[street])
        all_in_min = enter_min + people[party] / walkers_per_min[street]
        if all_in_min + walk_min[street] <= close_min[street]:
            free_min[street] = all_in_min
            heapq.heappush(heap, (enter_min + walk_min[street], party, step + 1))
    return arrive_min


def _admit(
    arriving: FloatArray, arrive_min: FloatArray, shelter: IntArray, places: FloatArray
) -> FloatArray:
    """People let in from each party, in order of arrival."""
    admitted, left = np.zeros(len(arriving)), places.astype(float)
    for party in np.argsort(arrive_min, kind="stable").tolist():
        admitted[party] = min(arriving[party], left[shelter[party]])
        left[shelter[party]] -= admitted[party]
    return admitted
