"""From the homes and sites that leave to groups, each with a meeting point."""

from dataclasses import replace

import numpy as np
from geopandas import GeoSeries
from pandas import DataFrame
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.evacuation.parties import NO_SITE, Groups
from gisplan.evacuation.region import Region
from gisplan.evacuation.roads import NO_LINKS, Roads, Routes, Search

# To share a meeting point, people walk up to this much farther: the usual reach of a bus stop.
SHARED_POINT_MIN = 6
# It may lengthen their way to safety by this much, with wet streets counted as routes count them.
SHARED_DETOUR_MIN = 12


def gather(
    region: Region,
    leaving: FloatArray,
    sites: BoolArray,
    to_safety_min: FloatArray,
    wave: FloatArray | None = None,
) -> Groups:
    """Group the people `leaving` each home, and the occupants of those `sites`.

    Households whose streets join inside their hex are one group, which meets at the corner nearest
    to safety. Those of a hex who are far from any street are another. Homes that differ in `wave`
    are ordered out at different times, and never share a group.
    """
    town, roads = region.town, region.roads
    street_hex = np.array(town.district.streets["hex"], np.int64)
    # A school leaves whole, if it or any of its pupils must.
    emptied = (region.school >= 0) & ((leaving > 0) | np.append(sites, False)[region.school])
    leaving = without_residents_of(region, np.where(emptied, town.people, leaving), sites)
    homes = np.flatnonzero(leaving > 0)
    school, street = region.school[homes], town.street[homes]
    # A street in the margin belongs with the homes that use it.
    outside = (street >= 0) & (street_hex[street] < 0)
    street_hex[street[outside]] = town.hex[homes[outside]]
    hex_ = town.hex[homes]

    whole = np.flatnonzero(sites & (region.occupants > 0))
    site = np.concatenate([school, whole])
    at_site, site_hex = site != NO_SITE, np.append(town.district.sites["hex"], -1)[site]
    rows = DataFrame(
        {
            "site": site,
            "hex": np.where(at_site & (site_hex >= 0), site_hex, np.append(hex_, whole * 0)),
            "street": np.where(
                at_site, np.append(town.site_street, -1)[site], np.append(street, whole)
            ),
            "wave": 0 if wave is None else np.where(at_site, 0, np.append(wave[homes], whole)),
            "people": np.append(leaving[homes], region.occupants[whole]),
            "walk_m": np.append(town.district.homes["walk_m"].to_numpy()[homes], whole * 0)
            * ~at_site,
        }
    )
    by_member = rows.groupby(["site", "hex", "street", "wave"], as_index=False)
    members = by_member.agg(people=("people", "sum"), walk_m=("walk_m", "max"))
    home_member = np.full(len(leaving), -1)
    home_member[homes] = by_member.ngroup().to_numpy()[: len(homes)]

    inside, node = _parted(roads, street_hex, street[street >= 0], region.underpass)
    member_street = members["street"].to_numpy(np.int64)
    along = np.flatnonzero((members["site"] == NO_SITE) & (member_street >= 0))
    component = np.full(len(members), -1)
    component[along] = _components(inside)[inside.tail[2 * member_street[along]]]
    group = (
        members.assign(component=component)
        .groupby(["site", "hex", "component", "wave"])
        .ngroup()
        .to_numpy(np.int64)
    )
    first = np.unique(group, return_index=True)[1]
    group_site, group_hex = (members[name].to_numpy(np.int64)[first] for name in ("site", "hex"))

    # Each link of the members' streets offers the corner at which it ends. Groups on the same
    # component of street meet at the same one.
    links = (2 * member_street[along, None] + np.arange(2)).ravel()
    link_component, corner = np.repeat(component[along], 2), inside.head[links]
    cost = np.minimum(to_safety_min, 1e6) + region.awkward_min
    order = np.lexsort((cost[node[corner]], link_component))
    components, best = np.unique(link_component[order], return_index=True)
    met = np.flatnonzero(component[first] >= 0)
    best = order[best][np.searchsorted(components, component[first[met]])]
    nearest = inside.walking(roads.walk_min).towards(corner[best])
    nearer = nearest.cost[corner].reshape(-1, 2).argmin(axis=1)
    own_link = 2 * member_street
    own_link[along] += nearer
    member_route = nearest.routes_after(own_link, onward=component >= 0)
    walk_min = member_route.total(roads.walk_min[member_route.street]) * (component >= 0)
    walk_min += members["walk_m"].to_numpy(float) / region.rules.planning.walk_m_s / 60
    gather_min = np.zeros(len(first))
    np.maximum.at(gather_min, group, walk_min)

    meeting, meeting_street = np.zeros(len(first), np.int64), member_street[first]
    meeting[met], meeting_street[met] = node[corner[best]], links[best] // 2
    lon_lat, own = roads.lon_lat[meeting], group_site != NO_SITE
    meeting[own] = region.site_node[group_site[own]]
    lon_lat[own] = region.site_lon_lat[group_site[own]]
    remote = np.flatnonzero(~own & (meeting_street < 0))
    largest = homes[np.argsort(leaving[homes], kind="stable")]
    largest_home = np.zeros(len(first), np.int64)
    largest_home[group[home_member[largest]]] = largest
    lon_lat[remote] = region.home_lon_lat[largest_home[remote]]
    meeting[remote] = region.nearest_node(lon_lat[remote])

    preparation = region.rules.evacuation.preparation_min.model_dump()
    preparation_min = town.district.sites["kind"].map(preparation).to_numpy(float)
    return Groups(
        hex=group_hex,
        site=group_site,
        preparation_min=np.append(preparation_min, np.nan)[group_site],
        sirens=region.sirens[group_hex],
        meeting=meeting,
        meeting_street=meeting_street,
        lon_lat=lon_lat,
        gather_min=gather_min,
        member_group=group,
        member_street=member_street,
        member_people=members["people"].to_numpy(float),
        member_route=member_route,
        home_member=home_member,
    )


def share_meeting_points(
    region: Region, groups: Groups, hex_zone: IntArray, walking: Search, to_safety_min: FloatArray
) -> Groups:
    """Fewer points, for a plan's sheets and buses.

    A point has one order time and is on one sheet, so it serves one zone of one quarter.

    The point nearest to safety takes in those around it, then the nearest of the rest, and so on.
    Groups of one hex that share a point become one.
    """
    roads, reach_m = region.roads, SHARED_POINT_MIN * 60 * region.rules.planning.walk_m_s
    kind = (region.town.quarter * (hex_zone.max() + 2) + hex_zone + 1)[groups.hex]
    to_safety_min = np.minimum(to_safety_min, 1e6)[groups.meeting]
    xy_m = roads.xy_m[groups.meeting]
    free = (groups.site == NO_SITE) & (groups.meeting_street >= 0)
    host, onward = np.arange(len(groups)), [NO_LINKS] * len(groups)
    for group in np.argsort(to_safety_min + region.awkward_min[groups.meeting], kind="stable"):
        if not free[group]:
            continue
        in_reach = np.hypot(*(xy_m - xy_m[group]).T) <= reach_m
        near = np.flatnonzero(free & in_reach & (kind == kind[group]))
        spare_min = SHARED_DETOUR_MIN + to_safety_min[near] - to_safety_min[group]
        nodes = groups.meeting[near]
        nearest = walking.towards(groups.meeting[[group]], spare_min.max(), nodes)
        close = nearest.total(nodes, roads.walk_min) <= SHARED_POINT_MIN
        for guest in near[close & (nearest.cost[nodes] <= spare_min)]:
            free[guest], host[guest] = False, group
            onward[guest] = nearest.path(groups.meeting[guest])

    _, first, merged = np.unique(
        host * (groups.hex.max(initial=0) + 1) + groups.hex, return_index=True, return_inverse=True
    )
    farther = Routes.of(onward)
    gather_min = np.zeros(len(first))
    np.maximum.at(
        gather_min, merged, groups.gather_min + farther.total(roads.walk_min[farther.street])
    )
    routes = [
        np.append(groups.member_route.links_of(member), onward[group])
        for member, group in enumerate(groups.member_group)
    ]
    return replace(
        groups,
        hex=groups.hex[first],
        site=groups.site[first],
        preparation_min=groups.preparation_min[first],
        sirens=groups.sirens[first],
        meeting=groups.meeting[host[first]],
        meeting_street=groups.meeting_street[host[first]],
        lon_lat=groups.lon_lat[host[first]],
        gather_min=gather_min,
        member_group=merged[groups.member_group],
        member_route=Routes.of(routes),
    )


def number_points(region: Region, groups: Groups, hex_zone: IntArray) -> IntArray:
    """By group. Points are numbered quarter by quarter, and neighbours follow each other."""
    if not len(groups):
        return groups.hex
    quarter = np.unique(region.town.district.hexes["quarter"], return_inverse=True)[1][groups.hex]
    west, south = groups.lon_lat.min(axis=0)
    span = np.ptp(groups.lon_lat, axis=0).max() + 1e-6
    square = west, south, west + span, south + span
    along = GeoSeries.from_xy(*groups.lon_lat.T).hilbert_distance(square)
    remote = groups.meeting_street < 0
    own = quarter, along, groups.meeting, hex_zone[groups.hex], groups.site, remote
    return np.unique(np.column_stack(own), axis=0, return_inverse=True)[1].ravel() + 1


def without_residents_of(region: Region, leaving: FloatArray, sites: BoolArray) -> FloatArray:
    """`leaving`, less those sites' residents and patients, whom their hex's homes also count."""
    town, table = region.town, region.town.district.sites
    lived_in = np.flatnonzero(sites & (region.occupants > 0) & (table["kind"] != "campsite"))
    households = leaving * (region.school < 0)
    around = town.by_hex(households)
    inside = np.bincount(
        table["hex"].to_numpy(int)[lived_in], region.occupants[lived_in], len(around)
    )
    # A trace is left, so that each home still belongs to a group.
    share = np.minimum(inside / np.maximum(around, 1e-9), 1 - 1e-9)
    return np.asarray(leaving - households * share[town.hex])


def _parted(
    roads: Roads, street_hex: IntArray, lived_in: IntArray, underpass: BoolArray
) -> tuple[Roads, IntArray]:
    """The streets of the hexes with leavers, with a node of their own in each; and what each was.

    An underpass parts its two sides too.
    """
    kept = np.isin(street_hex, street_hex[lived_in]) & roads.on_foot[::2] & ~underpass
    kept[lived_in] = True
    links = np.flatnonzero(np.repeat(kept, 2))
    keys = street_hex[links // 2] * roads.nodes + roads.tail[links]
    unique, parted = np.unique(keys, return_inverse=True)
    tail = np.zeros_like(roads.tail)
    tail[links] = parted
    head, node = tail.reshape(-1, 2)[:, ::-1].ravel(), np.append(unique % roads.nodes, 0)
    inside = replace(
        roads, tail=tail, head=head, on_foot=np.repeat(kept, 2), lon_lat=roads.lon_lat[node]
    )
    return inside, node


def _components(roads: Roads) -> IntArray:
    ends = roads.tail[roads.on_foot].astype(np.int32), roads.head[roads.on_foot].astype(np.int32)
    matrix = csr_array((np.ones(len(ends[0])), ends), (roads.nodes, roads.nodes))
    return np.asarray(connected_components(matrix, directed=False)[1])
