"""The plan in words: a row for each party of people, with its streets, shelter, route and time."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame
from pandas import DataFrame

from gisplan.arrays import BoolArray, IntArray
from gisplan.evacuation.parties import FETCHED, NO_SHELTER, NO_SITE, Mode
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.phrases import isolated
from gisplan.language.catalogue import Catalogue

# A shorter stretch is a crossing or a jog, and would only clutter the directions.
LEAST_LEG_M = 30
COLUMNS = {
    "zone": str, "quarter": str, "label": str, "site": object, "everyone_from": str,
    "without_upper_floor_from": str, "meeting_point": str, "mode": str, "people": int,
    "to_friends": int, "seats": int, "order_by_min": float, "leave_by_min": float,
    "needs_rescue": bool, "shelter": str, "shelter_number": int, "shelter_confirmed": bool,
    "walk_min": float, "travel_min": float, "route": str, "route_unknown": bool,
    "route_underpass": bool, "order_from_mm_h": float, "meeting_lon": float, "meeting_lat": float,
    "meeting_number": int, "order_by": object, "leave_by": object, "party": int,
    "dry_ground": str,
}  # fmt: skip
NOWHERE = {
    "shelter": "",
    "shelter_number": 0,
    "shelter_confirmed": False,
    "route": "",
    "route_unknown": False,
}


def plan_table(tables: Tables, words: Catalogue) -> GeoDataFrame:
    """`party` is a row's number in the plan. A row with no shelter has only a way out."""
    network, plan = tables.assessment.network, tables.assessment.plan
    parties, routes, region = plan.parties, plan.parties.routes, network.region
    shelters = DataFrame(
        {
            "shelter": shelter_names(tables, words),
            "shelter_number": tables.shelters["number"].to_numpy(),
            "shelter_confirmed": tables.shelters["confirmed"].to_numpy(),
        },
        index=network.shelters,
    )
    shelters.loc[NO_SHELTER] = [NOWHERE[name] for name in shelters]
    unknown = tables.streets["depth_unknown"].to_numpy()
    door_unknown = np.append(unknown[network.door], False)[parties.shelter]
    door_unknown |= np.append(unknown, False)[plan.groups.meeting_street[parties.group]]
    travel_min = parties.travel_min(region.roads, region.rules.evacuation.fleet)
    travel_min = np.ceil(travel_min + plan.groups.gather_min[parties.group])
    timed = 1 if plan.timed else np.nan
    groups = DataFrame(_describe_groups(tables, words), columns=list(COLUMNS))
    table = groups.iloc[parties.group].assign(
        **shelters.loc[parties.shelter].to_dict("list"),
        party=np.arange(len(parties)),
        mode=[Mode(mode).name.lower() for mode in parties.mode],
        people=parties.people,
        to_friends=parties.friends,
        seats=parties.everyone * np.isin(parties.mode, FETCHED),
        order_by_min=plan.hex_order_min[plan.groups.hex[parties.group]] * timed,
        leave_by_min=plan.schedule.leave_by_min * timed,
        needs_rescue=plan.needs_rescue,
        walk_min=np.where(parties.mode == Mode.WALK, travel_min, np.nan),
        travel_min=travel_min,
        route=_route_names(tables, words),
        dry_ground=_dry_ground(tables, words),
        route_unknown=(routes.total(unknown[routes.street]) > 0) | door_unknown,
        route_underpass=routes.total(region.underpass[routes.street]) > 0,
    )
    for name in ("order_by", "leave_by") * (tables.on_clock and plan.timed):
        minutes = table[f"{name}_min"]
        table[name] = minutes.map({at: words(tables.clock.short(at)) for at in minutes.unique()})
    table = table.astype(COLUMNS).reset_index(drop=True)
    table = GeoDataFrame(table, geometry=_route_lines(tables), crs=4326)
    order = ["zone", "quarter", "meeting_number", "party"]
    return table.sort_values(order, kind="stable", ignore_index=True)


def _route_lines(tables: Tables) -> Any:
    """A party that takes no street gets a straight line to its goal."""
    network, parties = tables.assessment.network, tables.assessment.plan.parties
    routes, shapes = parties.routes, np.empty(len(parties), object)
    if len(routes.street):
        shapely.multilinestrings(
            tables.street_lines[routes.street], indices=routes.owner, out=shapes
        )
    for party in np.flatnonzero(np.diff(routes.first) == 0):
        start, goal = parties.groups.lon_lat[parties.group[party]], parties.goal[party]
        end = network.region.roads.lon_lat[goal] if goal >= 0 else start
        # A line needs some length to be valid, even from a meeting point at the shelter's door.
        shapes[party] = shapely.MultiLineString([[start, end + 1e-7]])
    return shapes


def shelter_names(tables: Tables, words: Catalogue) -> list[str]:
    """A shelter that gisplan placed has only its street's name, or none."""
    return [
        row.name
        if row.name and row.source in ("given", "osm")
        else words("assess.site_at", place=tables.site_address(site, words))
        for site, row in zip(
            tables.assessment.network.shelters, tables.shelters.itertuples(), strict=True
        )
    ]


def _route_names(tables: Tables, words: Catalogue) -> list[str]:
    """By party: the names along its route, in order."""
    routes, length_m = tables.assessment.plan.parties.routes, tables.assessment.network.length_m
    names, unnamed = tables.street_names[routes.street], words("assess.unnamed")
    new_leg = np.diff(routes.owner, prepend=-1) != 0
    new_leg[1:] |= names[1:] != names[:-1]
    long = np.bincount(new_leg.cumsum() - 1, length_m[routes.street]) >= LEAST_LEG_M
    owner, names = routes.owner[new_leg], names[new_leg]
    kept = long | (np.bincount(owner, long)[owner] == 0)
    legs: list[list[str]] = [[] for _ in range(len(routes))]
    for party, name in zip(owner[kept].tolist(), names[kept], strict=True):
        legs[party].append(name)
    return [" → ".join(isolated(name) or unnamed for name, _ in groupby(own)) for own in legs]


def _dry_ground(tables: Tables, words: Catalogue) -> list[str]:
    """By party: where the way out ends, for those with no shelter place."""
    parties, guide = tables.assessment.plan.parties, tables.guide(words)
    lon_lat = tables.assessment.network.region.roads.lon_lat
    goals = np.where(parties.shelter == NO_SHELTER, parties.goal, -1).tolist()
    places = {goal: guide.place(lon_lat[goal], goal) for goal in set(goals) if goal >= 0}
    return [places.get(goal, "") for goal in goals]


def everyone_leaves(tables: Tables) -> BoolArray:
    """By member of a group: whether people with an upper floor must leave its street too."""
    network, plan = tables.assessment.network, tables.assessment.plan
    groups = plan.groups
    deep = np.bincount(groups.home_member + 1, plan.no_refuge, len(groups.member_group) + 1)[1:]
    present = np.append(network.people, 0)[groups.member_street]
    return np.asarray((deep > 0) | (groups.member_people >= present - 1e-6))


def street_lists(
    tables: Tables, streets: IntArray, everyone: BoolArray, nameless: str
) -> Sequence[str]:
    """The streets that everyone leaves, and those that only people with no upper floor do.

    A name is in one list only: if everyone must leave a part of its street, in the first.
    `nameless` stands for the streets with no name.
    """
    names = tables.street_names[streets]
    all_go = set(names[everyone]) - {""}
    first = everyone | np.array([name in all_go for name in names], bool)
    return [
        ", ".join(filter(None, [tables.names_of(streets[own]), nameless * ("" in names[own])]))
        for own in (first, ~first)
    ]


def _describe_groups(tables: Tables, words: Catalogue) -> list[dict[str, Any]]:
    network, plan = tables.assessment.network, tables.assessment.plan
    groups, guide = plan.groups, tables.guide(words)
    labels, quarters = (network.district.hexes[name].to_numpy() for name in ("label", "quarter"))
    everyone, from_mm = everyone_leaves(tables), tables.hexes["order_from_mm_h"].to_numpy()
    numbers, points = plan.meeting_number, dict[int, str]()
    members = DataFrame({"group": groups.member_group}).groupby("group").indices

    def place(group: int) -> dict[str, str | None]:
        if (site := groups.site[group]) != NO_SITE:
            name = where = tables.site_name(site, words)
            if tables.sites["name"].iloc[site]:
                where = f"{isolated(name)}, {tables.site_address(site, words)}"
            return {"site": name, "everyone_from": name, "meeting_point": where}
        if groups.meeting_street[group] < 0:
            where = guide.near(groups.lon_lat[group])
            return {"everyone_from": words("assess.off_street"), "meeting_point": where}
        if numbers[group] not in points:
            points[numbers[group]] = guide.place(groups.lon_lat[group], groups.meeting[group])
        own, nameless = members[group], words("assess.nameless")
        lists = street_lists(tables, groups.member_street[own], everyone[own], nameless)
        return {
            "everyone_from": lists[0],
            "without_upper_floor_from": lists[1],
            "meeting_point": points[numbers[group]],
        }

    return [
        {
            "zone": plan.zones[plan.hex_zone[row]].name if plan.hex_zone[row] >= 0 else "",
            "quarter": quarters[row],
            "label": labels[row],
            "site": None,
            "order_from_mm_h": from_mm[row],
            "without_upper_floor_from": "",
            "meeting_number": numbers[group],
            "meeting_lon": lon,
            "meeting_lat": lat,
            **place(group),
        }
        for group, (row, (lon, lat)) in enumerate(
            zip(groups.hex, groups.lon_lat.round(6), strict=True)
        )
    ]
