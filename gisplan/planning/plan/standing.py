"""A plan whose sheets residents hold already, carried out in one forecast.

People keep the meeting point, mode, shelter and route of their sheet. Only what this forecast's
water forbids is changed, and only those whom no sheet covers are planned afresh.
"""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from pandas import Index

from gisplan.arrays import BoolArray, FloatArray, IntArray, round_together
from gisplan.evacuation.dispatch import Router, allot, count_leavers, form_parties
from gisplan.evacuation.gathering import (
    gather,
    number_points,
    share_meeting_points,
    without_residents_of,
)
from gisplan.evacuation.parties import NO_SHELTER, NO_SITE, Groups, Mode, Parties
from gisplan.evacuation.region import Region
from gisplan.evacuation.roads import Routes
from gisplan.impact.town import Town
from gisplan.planning.plan.zones import NO_ZONE, Trigger
from gisplan.storage.cache import content_key

BY_GROUP = (
    "hex", "site", "preparation_min", "sirens", "meeting", "meeting_street", "lon_lat", "gather_min"
)  # fmt: skip
BY_PARTY = "group", "mode", "people", "friends", "shelter", "goal"


class Change(IntEnum):
    """How a party differs from what the sheets say."""

    NONE = 0
    ADDED = 1  # no sheet counts these people
    SHELTER = 2  # theirs floods
    WAY = 3  # theirs floods before they can pass
    GROUND = 4  # they have no place, and make for other dry ground


@dataclass(frozen=True, eq=False)
class StandingPlan:
    """What a brief takes from an earlier assessment. The fields are those of its `Plan`."""

    town_key: str
    parties: Parties
    meeting_number: IntArray
    hex_zone: IntArray
    no_refuge: BoolArray
    usable: BoolArray
    trigger_figures: FloatArray  # (zones, 3), NaN for none; a level is the sea's or a lake's

    @property
    def triggers(self) -> list[Trigger]:
        rows = self.trigger_figures.tolist()
        return [Trigger(*(None if np.isnan(each) else each for each in row)) for row in rows]


@dataclass(frozen=True, eq=False)
class Moves:
    """Who goes where, before there are times."""

    parties: Parties
    hex_zone: IntArray
    meeting_number: IntArray  # by group
    leaving: FloatArray  # by home
    change: IntArray  # by party


def town_key(town: Town) -> str:
    """Equal for two towns in which a plan's numbers mean the same streets, homes and shelters."""
    district = town.district
    shapes = [each.get_coordinates().to_numpy(float) for each in (district.homes, district.sites)]
    places = district.sites["capacity"].to_numpy(float)[town.shelters]
    numbers = district.streets[["u", "v"]], town.hex, town.street, town.shelters, places
    return content_key(*shapes, *(np.asarray(each, np.int64) for each in numbers))


def send(
    router: Router, groups: Groups, everyone: IntArray, places: IntArray, hex_zone: IntArray
) -> Parties:
    """That many of each group, to the `places` that are left. Earlier zones are served first."""
    seeking, friends = count_leavers(router, groups, everyone)
    allotted = allot(router, groups, seeking, places, hex_zone[groups.hex].clip(0))
    return form_parties(router, groups, allotted, friends)


@dataclass(frozen=True, eq=False)
class Ordered:
    """The zones of a standing plan that are ordered out."""

    standing: StandingPlan
    zones: BoolArray  # the last is for the hexes outside the plan's zones

    @property
    def hex_zone(self) -> IntArray:
        own = self.standing.hex_zone
        return np.where(own == NO_ZONE, len(self.zones) - 1, own)

    def moves(
        self,
        router: Router,
        leaving: FloatArray,
        sites: BoolArray,
        places: IntArray,
        to_safety_min: FloatArray,
        close_min: FloatArray,
        out_min: FloatArray,
    ) -> Moves:
        """All whom the zones' sheets send, and the others of those `leaving` and of those `sites`.

        `close_min` is by street. `out_min` is, by hex, the soonest that people can be out of doors.
        """
        region, standing, zone = router.region, self.standing, self.hex_zone
        town, old, ordered = region.town, standing.parties, self.zones[zone]
        # A school that is shut at this hour has nobody to fetch.
        pupils = np.bincount(region.school + 1, town.people, len(sites) + 1)[1:]
        manned = np.append(region.occupants + pupils > 0, True)[old.groups.site]
        kept = (ordered & (standing.hex_zone != NO_ZONE))[old.groups.hex] & manned
        held = _only(old.groups, kept)
        whole = standing.no_refuge | (region.school >= 0)
        on_sheet = np.where(whole, town.people, town.no_upper_floor) * (held.home_member >= 0)
        leaving = np.maximum(leaving * ordered[town.hex], on_sheet)
        listed = np.isin(np.arange(len(sites)), held.site)
        homes = without_residents_of(region, leaving, listed)
        held, more = _with_neighbours(region, held, homes)

        others = sites & ~listed & ordered[town.district.sites["hex"].to_numpy(int)]
        new = gather(region, homes * (held.home_member < 0), others, to_safety_min)
        new = share_meeting_points(region, new, zone, router.walking, to_safety_min)
        groups = _together(held, new)
        after = standing.meeting_number.max(initial=0) + number_points(region, new, zone)

        flooded = (old.shelter != NO_SHELTER) & (places[old.shelter] == 0)
        old = replace(old, groups=groups, group=np.where(kept, kept.cumsum() - 1, -1)[old.group])
        lost = flooded & (old.group >= 0)
        same = _joined(groups, [old], (old.group >= 0) & ~flooded)
        same, diversions = _round_the_water(router, same, close_min, out_min)
        parts, changes = [same], [diversions]
        for change, people in (
            (Change.SHELTER, np.bincount(old.group[lost], old.everyone[lost], len(groups))),
            (Change.ADDED, np.append(more, new.whole_people())),
        ):
            taken = np.bincount(parts[-1].shelter + 1, parts[-1].people, len(places) + 1)[1:]
            places = places - taken.astype(np.int64)
            parts.append(send(router, groups, people.astype(np.int64), places, zone))
            changes.append(np.full(len(parts[-1]), change))

        parties, hex_zone = _joined(groups, parts), np.full(len(zone), NO_ZONE)
        left = np.unique(groups.hex[parties.group])
        hex_zone[left] = np.unique(zone[left], return_inverse=True)[1]
        numbers = np.append(standing.meeting_number[kept], after)
        return Moves(parties, hex_zone, numbers, leaving, np.concatenate(changes))


def _with_neighbours(
    region: Region, groups: Groups, leaving: FloatArray
) -> tuple[Groups, IntArray]:
    """Those `leaving` a street of the sheets join its group. Also, how many each group gains."""
    town, span = region.town, len(region.roads.length_m) + 1
    households = np.flatnonzero(groups.site[groups.member_group] == NO_SITE)
    keys = (groups.hex[groups.member_group] * span + groups.member_street + 1)[households]
    found = np.append(households, -1)[Index(keys).get_indexer(town.hex * span + town.street + 1)]
    member = np.where((leaving > 0) & (region.school < 0), found, -1)
    member = np.where(groups.home_member >= 0, groups.home_member, member)
    people = np.bincount(member + 1, leaving, len(groups.member_group) + 1)[1:]
    more = (people - groups.member_people).clip(0)
    grown = replace(groups, home_member=member, member_people=groups.member_people + more)
    return grown, round_together(groups.total(more))


def _round_the_water(
    router: Router, parties: Parties, close_min: FloatArray, out_min: FloatArray
) -> tuple[Parties, IntArray]:
    """Another route for each party whose own fails, if one does not; and each one's `Change`."""
    region, roads, groups = router.region, router.region.roads, parties.groups
    start_min = (out_min[groups.hex] + groups.gather_min)[parties.group]
    wet = np.append(np.bincount(roads.tail, np.repeat(close_min < np.inf, 2), roads.nodes), 0) > 0
    soon = close_min < out_min.max() + region.rules.planning.longest_walk_min
    router = replace(router, shunned=router.shunned | soon)

    def fails(each: Parties) -> BoolArray:
        step_min = each.step_min(roads, region.rules.evacuation.fleet)
        late = each.routes.latest_start_min(step_min, close_min[each.routes.street]) < start_min
        return np.asarray(late | ((each.shelter == NO_SHELTER) & wet[each.goal]))

    failing, walks = fails(parties) & (parties.mode != Mode.BOAT), parties.mode == Mode.WALK
    own = parties.routes.paths()
    paths, goal = own.copy(), parties.goal.copy()
    for shelter, on_foot in np.unique(np.column_stack([parties.shelter, walks])[failing], axis=0):
        bound = np.flatnonzero(failing & (parties.shelter == shelter) & (walks == on_foot))
        ends = router.refuges if shelter == NO_SHELTER else region.site_node[[shelter]]
        starts, search = groups.meeting[parties.group[bound]], router.walking
        if not on_foot:
            starts, ends, search = roads.kerb[starts], roads.kerb[ends], router.driving
        nearest = search.towards(np.unique(ends[ends >= 0]), wanted=starts)
        for party, start in zip(bound, starts, strict=True):
            if nearest.goal[start] >= 0:
                paths[party], goal[party] = nearest.path(start), nearest.goal[start]
    better = failing & ~fails(replace(parties, goal=goal, routes=Routes.of(paths)))
    routes = Routes.of([(paths if new else own)[party] for party, new in enumerate(better)])
    goal = np.where(better, goal, parties.goal)
    change = np.select([goal != parties.goal, better], [Change.GROUND, Change.WAY], Change.NONE)
    return replace(parties, goal=goal, routes=routes), change


def _only(groups: Groups, kept: BoolArray) -> Groups:
    members, paths = kept[groups.member_group], groups.member_route.paths()
    number = np.append(np.where(members, members.cumsum() - 1, -1), -1)
    return Groups(
        **{name: getattr(groups, name)[kept] for name in BY_GROUP},
        member_group=(kept.cumsum() - 1)[groups.member_group[members]],
        member_street=groups.member_street[members],
        member_people=groups.member_people[members],
        member_route=Routes.of([paths[member] for member in np.flatnonzero(members)]),
        home_member=number[groups.home_member],
    )


def _together(first: Groups, second: Groups) -> Groups:
    names = *BY_GROUP, "member_street", "member_people"
    later = second.home_member + len(first.member_group)
    return Groups(
        **{name: np.concatenate([getattr(first, name), getattr(second, name)]) for name in names},
        member_group=np.append(first.member_group, second.member_group + len(first)),
        member_route=Routes.of(first.member_route.paths() + second.member_route.paths()),
        home_member=np.where(second.home_member >= 0, later, first.home_member),
    )


def _joined(groups: Groups, parts: list[Parties], kept: BoolArray | None = None) -> Parties:
    paths = [path for each in parts for path in each.routes.paths()]
    rows = np.arange(len(paths)) if kept is None else np.flatnonzero(kept)
    columns = {name: np.concatenate([getattr(p, name) for p in parts])[rows] for name in BY_PARTY}
    return Parties(groups, **columns, routes=Routes.of([paths[row] for row in rows]))
