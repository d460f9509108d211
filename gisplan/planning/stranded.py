"""Who is stranded in one storm with no plan: all who must leave it get the usual order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.evacuation.dispatch import Router, allot, count_leavers, form_parties
from gisplan.evacuation.gathering import gather
from gisplan.evacuation.parties import NO_SHELTER, NO_SITE, Parties
from gisplan.evacuation.response import Response
from gisplan.evacuation.simulation import FATES, Evacuation, evacuate
from gisplan.evacuation.water import StreetWater
from gisplan.impact.count import Impact
from gisplan.planning.plan.network import Network
from gisplan.planning.surprise import Surprise
from gisplan.water.defences.fates import Fate
from gisplan.water.depths.readings import Readings

# A street that closes sooner than this after most people have set out is not worth trying.
HEAD_START_MIN = 15


@dataclass(frozen=True)
class Stranded:
    """The people whom one storm strands.

    `unsaved` is the sum of the five fates after it, which `Evacuation` explains.
    """

    unsaved: float = np.nan
    stayed: float = np.nan
    stopped: float = np.nan
    in_cars: float = np.nan
    not_fetched: float = np.nan
    no_place: float = np.nan
    unsaved_at_sites: float = np.nan  # of all in the hospitals, care homes, campsites and schools
    shelter_deficit: float = np.nan  # who would have no place if everyone left in good time
    by_hex: FloatArray | float = field(default=np.nan, compare=False)  # `unsaved`


def usual_order_min(network: Network, notice_min: float | None) -> FloatArray:
    """By hex, from the first drop: as soon as there is notice, or once the rain is believed."""
    rules = network.rules
    if notice_min is not None:
        return np.full(len(network.measured), -notice_min)
    return rules.decision_min - network.measured * rules.station_gain_min


def usual_surprise(
    network: Network, readings: Readings, impact: Impact, fates: Sequence[Fate], zero_min: float
) -> Surprise:
    """With no notice, a failure takes as long to act on as the first drop, at `zero_min`."""
    failures_min = (fate.failed_min for fate in fates)
    delay_min = usual_order_min(network, None)
    return Surprise.of(network, readings, impact, failures_min, delay_min, zero_min)


def router_in(
    network: Network, impact: Impact, water: StreetWater, orders_min: Sequence[float]
) -> Router:
    """The streets as seen by someone who knows this storm, for orders at any of those minutes."""
    region, rules = network.region, network.rules
    wet = np.isfinite(water.window_min(rules.route_depth_m)[0])
    close_min, open_min = water.window_min(region.rules.water.blocking_m)
    out_min = np.array(orders_min)[:, None] + rules.warning_delay_min + rules.preparation_min
    closed = ((close_min < out_min + HEAD_START_MIN) & (open_min > out_min)).any(axis=0)
    return Router(
        region, 1.0 * wet, closed | (wet & region.underpass), network.refuges(impact.reached)
    )


def improvise(
    network: Network, impact: Impact, water: StreetWater, order_min: FloatArray, surprise: Surprise
) -> Parties:
    """Everyone who must leave, sent to the nearest dry shelter with room."""
    region, town = network.region, network.town
    router = router_in(network, impact, water, [order_min.max(), *surprise.minutes])
    sites = region.sites_to_leave(impact.site_flooded, impact.no_refuge)
    to_safety_min = router.to_safety_min(impact.dry(town.shelters))
    groups = gather(region, impact.must_leave(town), sites, to_safety_min, surprise.home_min)
    seeking, friends = count_leavers(router, groups)
    allotted = allot(
        router, groups, seeking, region.places * ~impact.site_flooded, surprise.rank(groups)
    )
    return form_parties(router, groups, allotted, friends)


def carry_out(
    network: Network,
    parties: Parties,
    order_min: FloatArray,
    must_leave: FloatArray,
    site_flooded: BoolArray,
    water: StreetWater,
    response: Response,
) -> tuple[Evacuation, FloatArray]:
    """Simulate parties, ordered at those minutes by group; and count who in each must leave."""
    region, groups = network.region, parties.groups
    needed = groups.among_members(must_leave)
    # Those who must leave are those whose streets close, so it is their way out that counts.
    weighted = replace(groups, member_people=needed + 1e-6 * groups.member_people)
    done = evacuate(
        region.roads, replace(parties, groups=weighted), order_min, water, response,
        region.rules, site_flooded,
    )  # fmt: skip
    share = groups.total(needed) / np.maximum(groups.total(groups.member_people), 1e-9)
    return done, parties.everyone * share[parties.group]


def stranded(
    network: Network,
    impact: Impact,
    water: StreetWater,
    notice_min: float | None,
    response: Response,
    surprise: Surprise | None = None,
) -> Stranded:
    """Order out everyone who must leave, at the usual time. A notice leaves no `surprise`."""
    if surprise is None or notice_min is not None:
        surprise = Surprise.none(network)
    order_min = usual_order_min(network, notice_min)
    parties = improvise(network, impact, water, order_min, surprise)
    group_min = surprise.order_min(parties.groups, order_min)
    must_leave = impact.must_leave(network.town)
    done, needed = carry_out(
        network, parties, group_min, must_leave, impact.site_flooded, water, response
    )
    at_sites = parties.everyone * (parties.groups.site[parties.group] != NO_SITE)
    fates = by_fate(done, needed)
    del fates["safe"]
    lost = needed * (1 - done.safe)
    return Stranded(
        **fates,
        by_hex=np.bincount(parties.groups.hex[parties.group], lost, len(order_min)).astype(float),
        unsaved=min(sum(fates.values()), float(must_leave.sum())),
        unsaved_at_sites=float(at_sites @ (1 - done.safe)),
        shelter_deficit=float(parties.people[parties.shelter == NO_SHELTER].sum()),
    )


def by_fate(done: Evacuation, people: FloatArray) -> dict[str, float]:
    """How many of `people`, who are given by party, meet each of FATES."""
    return {fate: float(people @ getattr(done, fate)) for fate in FATES}
