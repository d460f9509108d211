"""The evacuation plan: zones, and for each the parties, their shelters, routes and times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.evacuation.dispatch import Router
from gisplan.evacuation.gathering import gather, number_points, share_meeting_points
from gisplan.evacuation.parties import NO_SHELTER, Groups, Mode, Parties
from gisplan.evacuation.roads import Nearest
from gisplan.evacuation.water import SLOWING_M
from gisplan.planning.plan.network import Network
from gisplan.planning.plan.schedule import Schedule, last_departure_min, schedule
from gisplan.planning.plan.standing import Change, Moves, Ordered, send
from gisplan.planning.plan.zones import Onsets, Zone, divide, zone_name
from gisplan.planning.storms.outcome import Outcome
from gisplan.planning.storms.tally import Tally


@dataclass(frozen=True, eq=False)
class Plan:
    """Who leaves each zone, for where, by which route and when.

    Minutes count from the first drop. Unless `timed`, they rest on an assumed notice.

    A hex is in one zone, and a zone has one order time.
    """

    parties: Parties
    zones: tuple[Zone, ...]
    hex_zone: IntArray  # or NO_ZONE
    schedule: Schedule
    usable: BoolArray  # of the town's shelters, those that stay dry often enough to be used
    timed: bool
    no_refuge: BoolArray  # by home: an upper floor is no reason to stay
    way_out: Nearest  # on foot, from each meeting point to dry ground
    meeting_number: IntArray  # by group
    change: IntArray  # by party: its `Change` from the sheets that residents hold already

    @property
    def groups(self) -> Groups:
        return self.parties.groups

    @property
    def hex_order_min(self) -> FloatArray:
        """NaN outside the zones."""
        return np.append(self.schedule.order_min, np.nan)[self.hex_zone]

    @property
    def needs_rescue(self) -> BoolArray:
        """Parties with no street to safety, or too little notice to be ahead of the water."""
        return np.asarray((self.parties.mode == Mode.BOAT) | ~self.schedule.in_time)

    @property
    def without_place(self) -> int:
        return int(self.parties.people[self.parties.shelter == NO_SHELTER].sum())

    def arrivals(self, shelters: IntArray) -> IntArray:
        """People, for each of those sites."""
        parties = self.parties
        people = np.bincount(parties.shelter + 1, parties.people, shelters.max(initial=0) + 2)
        return people[shelters + 1].astype(np.int64)

    def travellers(self, streets: int, *modes: Mode) -> IntArray:
        """People who pass along each street in those ways."""
        parties, routes = self.parties, self.parties.routes
        people = (parties.everyone * np.isin(parties.mode, modes))[routes.owner]
        return np.bincount(routes.street, people, streets).astype(np.int64)


def make_plan(
    network: Network,
    tally: Tally,
    onsets: Onsets,
    given: Sequence[Outcome],
    notice_min: float | None,
    clock_min: float | None,
    ordered: Ordered | None = None,
) -> Plan:
    """Plan for those who must often leave, and for all who must leave a `given` storm.

    Times are set by the water of the faster storms. `clock_min` is the time of day of the first
    drop, or None for flood maps with no times. Zones that are `ordered` out keep their sheets.
    """
    rules, town, region = network.rules, network.town, network.region
    often = rules.plan_share - 1e-9
    reached, sites = tally.mean("affected") >= often, tally.mean("site_leaves") >= often
    leaving = (
        np.where(tally.mean("past_limits") >= often, town.people, town.no_upper_floor) * reached
    )
    floods = tally.mean("site_flooded") >= rules.caution_share
    risk = np.maximum(tally.mean("wet"), tally.mean("depth_unknown"))
    wet_min = tally.wet_min.quantile(rules.caution_share, of=tally.storms)
    order_min = tally.order_min.quantile(rules.caution_share)
    for storm in given:
        leaving, reached = np.maximum(leaving, storm.must_leave(town)), reached | storm.reached
        sites |= region.sites_to_leave(storm.site_flooded, storm.no_refuge)
        floods |= storm.site_flooded
        wet_min, order_min = np.fmin(wet_min, storm.wet_min), np.fmin(order_min, storm.order_min)
    if ordered:
        floods[town.shelters[~ordered.standing.usable]] = True
    close_min = np.where(np.isnan(wet_min), np.inf, wet_min) - rules.margin_min
    hex_min = np.where(np.isnan(order_min), np.inf, order_min) + network.delay_min

    refuges = _dry_ground(network, tally, given, reached, np.isfinite(wet_min))
    router, usable = Router(region, risk, region.underpass, refuges), ~floods[town.shelters]
    to_safety_min = router.to_safety_min(town.shelters[usable])
    places = region.places * ~floods
    if ordered:
        out_min = network.delay_min - (np.inf if notice_min is None else notice_min)
        moves = ordered.moves(router, leaving, sites, places, to_safety_min, close_min, out_min)
    else:
        groups = gather(region, leaving, sites, to_safety_min)
        heads = np.bincount(groups.hex, groups.whole_people(), len(hex_min)).astype(float)
        drawn = divide(onsets, heads, hex_min)
        groups = share_meeting_points(region, groups, drawn, router.walking, to_safety_min)
        sent = send(router, groups, groups.whole_people(), places, drawn)
        unlisted = np.full(len(sent), Change.ADDED)
        moves = Moves(sent, drawn, number_points(region, groups, drawn), leaving, unlisted)
    parties, hex_zone, leaving = moves.parties, moves.hex_zone, moves.leaving
    groups, zone = parties.groups, hex_zone[parties.groups.hex].clip(0)
    people = np.bincount(groups.hex[parties.group], parties.everyone, len(hex_min))
    last_min = last_departure_min(region, parties, close_min, hex_min)
    times = schedule(region, parties, zone, last_min, notice_min, clock_min)
    zones = []
    for number in range(hex_zone.max() + 1):
        hexes = np.flatnonzero(hex_zone == number)
        own = zone[parties.group] == number
        zones.append(
            Zone(
                name=zone_name(number),
                hexes=hexes,
                people=int(people[hexes].sum()),
                trigger=onsets.trigger(np.flatnonzero(hex_zone >= number)),
                order_min=float(times.order_min[number]),
                clearance_min=float(times.clearance_min[number]),
                unfetched=int(times.unfetched @ own),
                too_late=int(parties.everyone @ (own & ~times.in_time)),
                left=int(np.where(times.in_time, times.unfetched, parties.everyone) @ own),
            )
        )
    way_out = router.walking.towards(refuges, wanted=groups.meeting)
    no_refuge = leaving > town.no_upper_floor + 1e-6
    return Plan(
        parties, tuple(zones), hex_zone, times, usable, clock_min is not None, no_refuge, way_out,
        moves.meeting_number, moves.change,
    )  # fmt: skip


def _dry_ground(
    network: Network, tally: Tally, given: Sequence[Outcome], reached: BoolArray, wet: BoolArray
) -> IntArray:
    """Nodes for people with no place. One that gets wet, or was not assessed, is a last resort."""
    refuges, tail = network.refuges(reached), network.region.roads.tail
    doubtful = wet | (tally.mean("depth_unknown") > 0)
    damp = np.any([doubtful, *(storm.street_peak_m >= SLOWING_M[0] for storm in given)], axis=0)
    sure = (np.setdiff1d(refuges, tail[np.repeat(streets, 2)]) for streets in (damp, doubtful))
    return next((nodes for nodes in sure if len(nodes)), refuges)
