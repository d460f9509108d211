"""The plan in words: a row for each party of people, with its streets, shelter, route and time."""

from itertools import groupby
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame
from pandas import DataFrame

from gisplan.arrays import IntArray
from gisplan.evacuation.parties import FETCHED, NO_SHELTER, NO_SITE, Mode
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.phrases import isolated
from gisplan.export.planning.plan.directions import Guide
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
        route=[directions(tables, routes.streets_of(n), words) for n in range(len(parties))],
        route_unknown=(routes.total(unknown[routes.street]) > 0) | door_unknown,
        route_underpass=routes.total(region.underpass[routes.street]) > 0,
    )
    for name in ("order_by", "leave_by") * (tables.on_clock and plan.timed):
        table[name] = [words(tables.clock.short(minute)) for minute in table[f"{name}_min"]]
    table = table.astype(COLUMNS).reset_index(drop=True)
    table = GeoDataFrame(table, geometry=_route_lines(tables), crs=4326)
    order = ["zone", "quarter", "meeting_number", "party"]
    return table.sort_values(order, kind="stable", ignore_index=True)


def _route_lines(tables: Tables) -> list[Any]:
    """A party that takes no street gets a straight line to its goal."""
    network, parties = tables.assessment.network, tables.assessment.plan.parties
    lines, shapes = network.district.streets.geometry.to_numpy(), []
    for party, (group, goal) in enumerate(zip(parties.group, parties.goal, strict=True)):
        streets, start = parties.routes.streets_of(party), parties.groups.lon_lat[group]
        end = network.region.roads.lon_lat[goal] if goal >= 0 else start
        # A line needs some length to be valid, even from a meeting point at the shelter's door.
        way = lines[streets] if len(streets) else [shapely.LineString([start, end + 1e-7])]
        shapes.append(shapely.multilinestrings(way))
    return shapes


def shelter_names(tables: Tables, words: Catalogue) -> list[str]:
    """A shelter that gisplan placed has only its street's name, or none."""
    shelters = tables.shelters
    return [
        name if name and source in ("given", "osm") else words("assess.site_at", label=label)
        for name, source, label in zip(
            shelters["name"], shelters["source"], shelters["label"], strict=True
        )
    ]


def directions(tables: Tables, streets: IntArray, words: Catalogue) -> str:
    """The names along a route, in order."""
    steps = zip(
        tables.street_names[streets], tables.assessment.network.length_m[streets], strict=True
    )
    legs = [(name, sum(m for _, m in leg)) for name, leg in groupby(steps, lambda step: step[0])]
    long = [name for name, length_m in legs if length_m >= LEAST_LEG_M] or [n for n, _ in legs]
    return " → ".join(isolated(name) or words("assess.unnamed") for name, _ in groupby(long))


def _describe_groups(tables: Tables, words: Catalogue) -> list[dict[str, Any]]:
    network, plan = tables.assessment.network, tables.assessment.plan
    groups, guide, sites = plan.groups, Guide(network, words), network.district.sites
    labels, quarters = (network.district.hexes[name].to_numpy() for name in ("label", "quarter"))
    present = np.append(network.people, 0)[groups.member_street]
    everyone = groups.member_people >= present - 1e-6
    from_mm = tables.hexes["order_from_mm_h"].to_numpy()
    # Points are numbered quarter by quarter, and neighbours follow each other.
    numbers = np.lexsort((groups.lon_lat[:, 0], groups.hex, quarters[groups.hex])).argsort() + 1
    members = DataFrame({"group": groups.member_group}).groupby("group").indices

    def named(streets: IntArray) -> str:
        nameless = [words("assess.nameless")] if (tables.street_names[streets] == "").any() else []
        return ", ".join(filter(None, [tables.names_of(streets), *nameless]))

    def place(group: int) -> dict[str, str | None]:
        """A street is in one list only: if everyone must leave a part of it, in that one."""
        if (site := groups.site[group]) != NO_SITE:
            kind = words(f"land.site.{sites['kind'].iloc[site]}")
            label = labels[groups.hex[group]]
            name = sites["name"].iloc[site] or words("assess.in_hex", name=kind, label=label)
            return {"site": name, "everyone_from": name, "meeting_point": name}
        if groups.meeting_street[group] < 0:
            where = guide.near(groups.lon_lat[group])
            return {"everyone_from": words("assess.off_street"), "meeting_point": where}
        streets = groups.member_street[members[group]]
        names = tables.street_names[streets]
        all_go = np.isin(names, names[everyone[members[group]]])
        return {
            "everyone_from": named(streets[all_go]),
            "without_upper_floor_from": named(streets[~all_go]),
            "meeting_point": guide.place(groups.lon_lat[group], int(groups.meeting[group])),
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
