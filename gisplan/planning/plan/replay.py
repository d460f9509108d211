"""Orders, from a plan's file or typed by hand, carried out on the streets in one storm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pandas import DataFrame, concat

from gisplan.arrays import FloatArray, IntArray
from gisplan.evacuation.dispatch import Router, allot, count_leavers, form_parties, friends_share
from gisplan.evacuation.gathering import gather
from gisplan.evacuation.parties import NO_SHELTER, NO_SITE, Groups, Parties
from gisplan.evacuation.response import Response
from gisplan.evacuation.simulation import Evacuation
from gisplan.evacuation.water import StreetWater
from gisplan.impact.count import Impact
from gisplan.planning.plan.network import Network
from gisplan.planning.stranded import carry_out, router_in
from gisplan.planning.surprise import Surprise


@dataclass(frozen=True)
class PlanOrder:
    """An order for one hex to leave. Those of a hex who must leave are the first to go."""

    hex: int
    minute: float
    shelter: int | None = None  # a site, or NO_SHELTER; None is the nearest dry one with room
    people: int | None = None  # who need a place; None is all who are told to go
    everyone: bool = False  # told to go, whether or not the flood reaches them


@dataclass(frozen=True, eq=False)
class Replay:
    """What came of some orders in one storm."""

    parties: Parties
    order_min: FloatArray  # the first in each hex, NaN for never
    evacuation: Evacuation
    needed: FloatArray  # by party: its people who must leave


def replay(
    network: Network,
    orders: Sequence[PlanOrder],
    impact: Impact,
    water: StreetWater,
    surprise: Surprise | None = None,
) -> Replay:
    """Simulate written orders in one flood. A hex keeps the earliest time that it is given."""
    region, town, hexes = network.region, network.town, len(network.hex_people)
    surprise = surprise or Surprise.none(network)
    order_min, counted = np.full(hexes, np.nan), np.zeros(hexes)
    everyone = np.zeros(hexes, bool)
    for order in orders:
        order_min[order.hex] = np.fmin(order_min[order.hex], order.minute)
        counted[order.hex] += np.nan if order.people is None else order.people
        everyone[order.hex] |= order.everyone and order.people is None
    ordered, must_leave = np.isfinite(order_min), impact.must_leave(town)
    # A head count in a hex that this storm spares is made up of anyone there.
    anyone = everyone | ((counted > 0) & (town.by_hex(must_leave) < 0.5))
    leaving = np.where(anyone[town.hex], town.people, must_leave) * ordered[town.hex]
    site_hex = town.district.sites["hex"].to_numpy(np.int64)
    sites = region.sites_to_leave(impact.site_flooded, impact.no_refuge) | everyone[site_hex]

    router = router_in(network, impact, water, [np.nan_to_num(order_min).max(), *surprise.minutes])
    if (counted > 0).any():  # the orders of a plan, whose routes take no underpass
        router = replace(router, shunned=region.underpass)
    to_safety_min = router.to_safety_min(impact.dry(town.shelters))
    groups = gather(region, leaving, sites & ordered[site_hex], to_safety_min, surprise.home_min)
    groups = _with_head_counts(router, groups, counted)
    seeking, friends = count_leavers(router, groups)
    places = region.places.copy()
    named = _to_named_shelters(orders, groups, seeking, places)
    others = allot(router, groups, seeking, places * ~impact.site_flooded, surprise.rank(groups))
    allotted = concat([named, others])
    allotted = allotted.groupby(["group", "shelter"], as_index=False).sum()
    parties = form_parties(router, groups, allotted, friends)
    response = Response.at(region.rules)
    group_min = surprise.order_min(groups, np.nan_to_num(order_min))
    done, needed = carry_out(
        network, parties, group_min, must_leave, impact.site_flooded, water, response
    )
    first_min = np.full(hexes, np.nan)
    np.fmin.at(first_min, groups.hex, group_min)
    return Replay(
        parties, np.maximum(order_min, np.nan_to_num(first_min, nan=-np.inf)), done, needed
    )


def _with_head_counts(router: Router, groups: Groups, counted: FloatArray) -> Groups:
    """Scale each hex's households to the people that its orders count. NaN leaves them be."""
    seeking = groups.total(groups.member_people) * (1 - friends_share(router, groups))
    household = groups.site == NO_SITE
    homes, sites = (
        np.bincount(groups.hex, seeking * kind, len(counted)) for kind in (household, ~household)
    )
    scale = np.nan_to_num((counted - sites).clip(1e-6) / np.maximum(homes, 1e-9), nan=1)
    scale = np.where(household, scale[groups.hex], 1)[groups.member_group]
    return replace(groups, member_people=groups.member_people * scale)


def _to_named_shelters(
    orders: Sequence[PlanOrder], groups: Groups, seeking: IntArray, places: IntArray
) -> DataFrame:
    """Rows as `allot` gives them, taken off `seeking` and `places`. Sites are served first."""
    rows, first = [], np.argsort(groups.site == NO_SITE, kind="stable")
    for order in sorted(orders, key=lambda each: each.shelter == NO_SHELTER):
        if order.shelter is None:
            continue
        left = order.people or int(seeking.sum())
        for group in first[groups.hex[first] == order.hex].tolist():
            people = min(left, seeking[group])
            placed = 0 if order.shelter == NO_SHELTER else min(people, places[order.shelter])
            rows += [(group, order.shelter, placed), (group, NO_SHELTER, people - placed)]
            places[order.shelter] -= placed
            seeking[group] -= people
            left -= people
    table = DataFrame(rows, columns=["group", "shelter", "people"], dtype=np.int64)
    return table[table["people"] > 0]
