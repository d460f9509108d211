"""Who is stranded in one storm with no plan: all who must leave it are ordered out at one time."""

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


def router_in(network: Network, impact: Impact, water: StreetWater, order_min: float) -> Router:
    """The streets as seen by someone who knows this storm."""
    region, rules = network.region, network.rules
    wet = np.isfinite(water.window_min(rules.route_depth_m)[0])
    close_min, open_min = water.window_min(region.rules.water.blocking_m)
    out_min = order_min + rules.warning_delay_min + rules.preparation_min
    closed = (close_min < out_min + HEAD_START_MIN) & (open_min > out_min)
    return Router(
        region, 1.0 * wet, closed | (wet & region.underpass), network.refuges(impact.reached)
    )


def improvise(
    network: Network, impact: Impact, water: StreetWater, order_min: FloatArray
) -> Parties:
    """Everyone who must leave, sent to the nearest dry shelter with room."""
    region, town = network.region, network.town
    router = router_in(network, impact, water, order_min.max())
    sites = region.sites_to_leave(impact.site_flooded, impact.no_refuge)
    groups = gather(
        region, impact.must_leave(town), sites, router.to_safety_min(impact.dry(town.shelters))
    )
    seeking, friends = count_leavers(router, groups)
    allotted = allot(router, groups, seeking, region.places * ~impact.site_flooded)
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
    """Simulate parties, ordered at those minutes by hex; and count those in each who must leave."""
    region, groups = network.region, parties.groups
    needed = groups.among_members(must_leave)
    # Those who must leave are those whose streets close, so it is their way out that counts.
    weighted = replace(groups, member_people=needed + 1e-6 * groups.member_people)
    done = evacuate(
        region.roads, replace(parties, groups=weighted), order_min[groups.hex], water, response,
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
) -> Stranded:
    """Order out everyone who must leave, at the usual time."""
    order_min = usual_order_min(network, notice_min)
    parties = improvise(network, impact, water, order_min)
    must_leave = impact.must_leave(network.town)
    done, needed = carry_out(
        network, parties, order_min, must_leave, impact.site_flooded, water, response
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
