"""Choose works within a budget: a facility-location problem over classes of storm, for HiGHS.

In each class and zone, people who must leave are saved by a place in a shelter that they can reach,
or because a work spares them from leaving at all. Works are whole; people are not.
"""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import block_array, coo_array, csr_array, diags_array, eye_array

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.planning.works.gains import Gains
from gisplan.planning.works.options import Option

# Shelters overflow only in the worst storms, which an average would hide. So each storm is a class
# of its own, as far as the size of the problem allows.
FEWEST_CLASSES, MOST_CLASSES = 3, 24
MOST_ZONE_CLASSES = 5000
NEW_SHELTERS_PER_ZONE = 10
# Not having to leave is a little better than being sheltered, so spare money removes exposure.
SPARED_BONUS = 0.01
# A work must be worth this many people in the average storm; of equals, the cheaper is taken.
LEAST_WORTH = 0.5
GAP, MOST_NODES = 0.01, 200


@dataclass(frozen=True, eq=False)
class Average:
    """The mean `Gains` of a class of storms, with its tables as sparse matrices."""

    share: float  # of the storms
    need: FloatArray
    cut_off: FloatArray
    mobile: FloatArray
    dry: FloatArray
    reach: csr_array
    drained: csr_array
    reconnected: csr_array
    freed: csr_array


def average_classes(storms: Iterable[Gains], count: int, options: int, zones: int) -> list[Average]:
    """Average runs of consecutive storms: design storms come from lightest to heaviest."""
    classes = np.clip(MOST_ZONE_CLASSES // zones, FEWEST_CLASSES, MOST_CLASSES)
    member = np.arange(count) * min(classes, count) // count
    sizes = np.bincount(member)
    sums: list[dict[str, FloatArray | csr_array]] = [{} for _ in sizes]
    for group, storm in zip(member, storms, strict=True):
        for name in (field.name for field in fields(Average)[1:]):
            part = getattr(storm, name) / 1
            if part.ndim == 2:
                shape = len(storm.dry) if name == "reach" else options, zones
                part = csr_array((part[:, 2], part[:, :2].T.astype(np.int32)), shape)
            part = part / sizes[group]
            sums[group][name] = sums[group][name] + part if name in sums[group] else part
    return [Average(size / count, **parts) for size, parts in zip(sizes, sums, strict=True)]


def choose(
    classes: list[Average],
    options: tuple[Option, ...],
    places: FloatArray,
    budget: float,
    caution_share: float,
) -> list[Option]:
    """The best works within the budget, those that do most for their cost first.

    `places` is how many of those who must leave each shelter provides for, old and new. No shelter
    is built that floods in `caution_share` of the storms, since no plan would use it.
    """
    cost = np.array([option.cost for option in options])
    allowed = cost <= budget
    new = _shelters_among(options)
    floods = 1 - np.sum([each.share * each.dry for each in classes], axis=0)
    allowed[new] &= floods[len(places) - len(new) :] < caution_share - 1e-9
    if not allowed.any():
        return []
    model = _Model(classes, options, places)
    chosen = model.best(cost / budget, allowed)
    return [options[n] for n in _best_value_first(model, np.flatnonzero(chosen).tolist(), cost)]


def knapsack(options: tuple[Option, ...], worth: FloatArray, budget: float) -> list[Option]:
    """The same, for works whose worth simply adds up."""
    cost = np.array([option.cost for option in options])
    within = LinearConstraint(cost / budget, ub=1 + 1e-9)
    found = milp(-worth, integrality=1, bounds=Bounds(0, worth > 0), constraints=within)
    return [options[n] for n in np.argsort(-worth / cost, kind="stable") if found.x[n] > 0.5]


def _shelters_among(options: tuple[Option, ...]) -> IntArray:
    return np.flatnonzero([option.kind == "shelter" for option in options])


def _best_value_first(model: "_Model", chosen: list[int], cost: FloatArray) -> list[int]:
    """Each next work adds most, for its cost, to those before it.

    A work is valued again only when it comes to the top (Minoux's lazy greedy search, 1978).
    """
    order: list[int] = []
    built = np.zeros(len(cost), bool)
    so_far = model.worth_of(built)
    heap = [(-np.inf, n, -1, 0.0) for n in chosen]
    while heap:
        _, n, valued_at, worth = heapq.heappop(heap)
        if valued_at == len(order):
            order.append(n)
            built[n], so_far = True, worth
        else:
            worth = model.worth_of(built | (np.arange(len(cost)) == n))
            heapq.heappush(heap, ((so_far - worth) / cost[n], n, len(order), worth))
    return order


class _Model:
    """Variables: the options, then for each class its flows to shelters and people reconnected."""

    def __init__(
        self, classes: list[Average], options: tuple[Option, ...], places: FloatArray
    ) -> None:
        parts = [_one_class(average, _shelters_among(options), places) for average in classes]
        blocks = [
            [part.on_options, *(part.own if other is part else None for other in parts)]
            for part in parts
        ]
        self.options = len(options)
        self.matrix = block_array(blocks, format="csr")
        self.limit = np.concatenate([part.limit for part in parts])
        self.most = np.concatenate([np.ones(len(options)), *(part.most for part in parts)])
        drained = sum(each.share * each.drained.maximum(0).sum(axis=1) for each in classes)
        self.worth = np.concatenate([(1 + SPARED_BONUS) * drained, *(part.worth for part in parts)])

    def best(self, budget_share: FloatArray, allowed: BoolArray) -> BoolArray:
        spend = np.pad(budget_share, (0, len(self.worth) - self.options))
        most = np.concatenate([allowed, self.most[self.options :]])
        # The gap is to be measured on what the works add, not on what the district already does.
        nothing = self.worth_of(np.zeros(self.options, bool))
        constant = csr_array((self.matrix.shape[0], 1))
        found = milp(
            np.append(LEAST_WORTH * (spend > 0) * (1 + spend) - self.worth, nothing),
            integrality=np.append(spend > 0, False),
            bounds=Bounds(np.append(np.zeros(len(most)), 1), np.append(most, 1)),
            constraints=[
                LinearConstraint(block_array([[self.matrix, constant]]), ub=self.limit),
                LinearConstraint(np.append(spend, 0), ub=1 + 1e-9),
            ],
            options={"mip_rel_gap": GAP, "node_limit": MOST_NODES},
        )
        return np.asarray(found.x[: self.options] > 0.5)

    def worth_of(self, chosen: BoolArray) -> float:
        least = np.pad(chosen, (0, len(self.worth) - self.options))
        most = np.concatenate([chosen, self.most[self.options :]])
        within = LinearConstraint(self.matrix, ub=self.limit)
        return -float(milp(-self.worth, constraints=within, bounds=Bounds(least, most)).fun)


@dataclass(frozen=True, eq=False)
class _Part:
    on_options: csr_array
    own: csr_array
    limit: FloatArray
    most: FloatArray
    worth: FloatArray


def _one_class(average: Average, new: IntArray, places: FloatArray) -> _Part:
    zones, options, old = len(average.need), average.drained.shape[0], len(places) - len(new)
    shelter, zone, reach = _useful_reach(average.reach.tocoo(), old)
    flows = np.arange(len(reach))
    from_zone = csr_array((np.ones(len(flows)), (zone, flows)), (zones, len(flows)))
    to_shelter = csr_array((np.ones(len(flows)), (shelter, flows)), (len(places), len(flows)))
    opens = csr_array((np.ones(len(new)), (old + np.arange(len(new)), new)), (len(places), options))
    room, is_new = np.minimum(places, average.need.sum()) * average.dry, shelter >= old
    each_new = eye_array(len(flows), format="csr")[np.flatnonzero(is_new)]
    drained = average.drained.maximum(0).T
    rows = [
        # Nobody is saved twice.
        (drained, from_zone, eye_array(zones), average.need),
        # Nobody whom the water traps is saved, unless a work frees them.
        (drained - average.freed.T, from_zone, eye_array(zones), average.mobile),
        # People are reconnected only by works that are built.
        (-average.reconnected.maximum(0).T, None, eye_array(zones), np.zeros(zones)),
        # A shelter holds its places, and a new one takes nobody unless it is built.
        (-diags_array(room) @ opens, to_shelter, None, room * (np.arange(len(room)) < old)),
        (-diags_array(reach[is_new]) @ opens[shelter[is_new]], each_new, None, 0 * reach[is_new]),
    ]
    matrix = block_array([row[:3] for row in rows], format="csr")
    return _Part(
        on_options=matrix[:, :options],
        own=matrix[:, options:],
        limit=np.concatenate([row[3] for row in rows]),
        most=np.concatenate([reach, average.cut_off]),
        worth=average.share * np.append(np.ones(len(flows)), np.full(zones, 1 + SPARED_BONUS)),
    )


def _useful_reach(reach: coo_array, old: int) -> tuple[IntArray, IntArray, FloatArray]:
    """Each zone's flows to the district's shelters, and to the new ones that most of it reaches."""
    # Ties are broken in a scattered order, or every zone would keep the same few shelters.
    scatter = np.random.default_rng(0).random(reach.nnz)
    order = np.lexsort((scatter, -reach.data, reach.row < old, reach.col))
    shelter, zone, people = reach.row[order], reach.col[order], reach.data[order]
    rank = np.arange(len(zone)) - np.searchsorted(zone, zone)
    kept = ((shelter < old) | (rank < NEW_SHELTERS_PER_ZONE)) & (people >= 0.1)
    return shelter[kept], zone[kept], people[kept]
