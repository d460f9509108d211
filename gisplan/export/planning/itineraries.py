"""The plan in words: a row for each party of people, with its streets, shelter, route and time."""

from collections import defaultdict
from itertools import groupby
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray, IntArray
from gisplan.export.planning.tables import Tables
from gisplan.language.catalogue import Catalogue
from gisplan.planning.groups import Groups
from gisplan.planning.network import Network

# A shorter stretch is a crossing or a jog, and would only clutter the directions.
LEAST_LEG_M = 30
COLUMNS = {
    "quarter": str, "label": str, "everyone_from": str, "without_upper_floor_from": str,
    "meeting_point": str, "people": int, "seats": int, "leave_by_min": float, "order_by_min": float,
    "shelter": str, "shelter_number": int, "shelter_confirmed": bool, "walk_min": float,
    "route": str, "route_unknown": bool, "order_from_mm_h": float,
    "meeting_lon": float, "meeting_lat": float,
}  # fmt: skip
NOWHERE = {
    "shelter": "",
    "shelter_number": 0,
    "shelter_confirmed": False,
    "route": "",
    "route_unknown": False,
}


def plan_table(tables: Tables, words: Catalogue) -> GeoDataFrame:
    """A row with no shelter is people for whom no place is left; its line is their own streets."""
    assessment = tables.assessment
    network, plan = assessment.network, assessment.plan
    lines = network.district.streets.geometry.to_numpy()
    groups, shelters = _describe_groups(tables, words), shelter_names(tables, words)
    confirmed, numbers = (tables.shelters[name].tolist() for name in ("confirmed", "number"))
    unknown, doors = tables.streets["depth_unknown"].to_numpy(), network.door[network.shelters]
    rows, shapes = [], []

    def add(group: int, people: int, leave_min: float, streets: IntArray, **more: Any) -> None:
        leave_min = leave_min if plan.timed else np.nan
        delay_min = network.delay_min[plan.groups.hex[group]]
        times = {"leave_by_min": leave_min, "order_by_min": leave_min - delay_min}
        seats = round(people * network.rules.help_share)
        rows.append(groups[group] | {"people": people, "seats": seats} | times | more)
        shapes.append(shapely.multilinestrings(lines[streets]))

    moves = plan.moves
    for route, people, leave_min in zip(moves.route, moves.people, moves.leave_min, strict=True):
        group, shelter = plan.routes.group[route], plan.routes.shelter[route]
        streets = plan.routes.streets_of(route)
        add(
            group, people, leave_min, streets if len(streets) else groups[group]["streets"],
            shelter=shelters[shelter], shelter_number=numbers[shelter],
            shelter_confirmed=confirmed[shelter], walk_min=np.ceil(plan.routes.walk_min[route]),
            route=directions(tables, streets, words),
            route_unknown=unknown[streets].any() or unknown[doors[shelter]],
        )  # fmt: skip
    for group in np.flatnonzero(left := plan.without_place).tolist():
        add(group, left[group], plan.group_leave_min[group], groups[group]["streets"], **NOWHERE)
    table = GeoDataFrame(rows, columns=list(COLUMNS), geometry=shapes, crs=4326).astype(COLUMNS)
    order = ["quarter", "label", "meeting_point", "leave_by_min"]
    return table.sort_values(order, kind="stable", ignore_index=True)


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
    return " → ".join(name or words("assess.unnamed") for name, _ in groupby(long))


def _describe_groups(tables: Tables, words: Catalogue) -> list[dict[str, Any]]:
    network, groups = tables.assessment.network, tables.assessment.plan.groups
    town, corners = network.town, _corner_names(tables)
    everyone = groups.street_leaving >= network.people[groups.streets] - 1e-9
    from_mm = tables.hexes["order_from_mm_h"].to_numpy()
    order = np.argsort(groups.street_group, kind="stable")
    members = np.split(
        order, np.searchsorted(groups.street_group[order], np.arange(1, len(groups)))
    )

    def named(streets: IntArray) -> str:
        nameless = [words("assess.unnamed")] if (tables.street_names[streets] == "").any() else []
        return ", ".join(filter(None, [tables.names_of(streets), *nameless]))

    def who_leaves(member: IntArray) -> dict[str, str]:
        """A street is in one list only: if everyone must leave a part of it, in that one."""
        streets = groups.streets[member]
        names = tables.street_names[streets]
        all_go = np.isin(names, names[everyone[member]])
        return {
            "everyone_from": named(streets[all_go]),
            "without_upper_floor_from": named(streets[~all_go]),
        }

    return [
        {
            "quarter": town.quarter_names[town.quarter[row]],
            "label": town.district.hexes["label"].iloc[row],
            "order_from_mm_h": from_mm[row],
            **who_leaves(member),
            "meeting_point": " / ".join(sorted(corners[node])) or words("assess.unnamed"),
            "meeting_lon": lon,
            "meeting_lat": lat,
            "streets": groups.streets[member],
        }
        for row, node, (lon, lat), member in zip(
            groups.hex,
            groups.meeting.tolist(),
            _meeting_lon_lat(network, groups),
            members,
            strict=False,
        )
    ]


def _meeting_lon_lat(network: Network, groups: Groups) -> FloatArray:
    """Each meeting point is an end of one of its group's streets, whose line runs from u to v."""
    graph = network.walking
    street = np.tile(groups.streets, 2)
    there = np.flatnonzero(
        graph.ends(groups.streets) == np.tile(groups.meeting[groups.street_group], 2)
    )
    there = there[np.unique(np.tile(groups.street_group, 2)[there], return_index=True)[1]]
    lines = network.district.streets.geometry.to_numpy()[street[there]]
    points = shapely.get_point(lines, np.where(there < len(groups.streets), 0, -1))
    return np.asarray(shapely.get_coordinates(points).round(6))


def _corner_names(tables: Tables) -> dict[int, set[str]]:
    """The streets that meet at each meeting point."""
    graph, meeting = tables.assessment.network.walking, tables.assessment.plan.groups.meeting
    names: dict[int, set[str]] = defaultdict(set)
    for end in (graph.u, graph.v):
        for street in np.flatnonzero(np.isin(end, meeting) & (tables.street_names != "")):
            names[int(end[street])].add(tables.street_names[street])
    return names
