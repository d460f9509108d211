"""Lay a district out as a board, under a ruleset, an opening and some works."""

from dataclasses import replace

import numpy as np

from gisplan.arrays import IntArray
from gisplan.district.model import OFF_BOARD, District
from gisplan.games.flood.board.model import Board, Links, Shelters, hex_scale, shelter_code
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.board.paths import crow_field, marked, parts, reaches, shortest_path
from gisplan.impact.presence import venue
from gisplan.impact.town import Town
from gisplan.language.message import Message, message
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works

USUAL_OPENING = Opening()


def make_board(
    district: District, rules: Rules, opening: Opening = USUAL_OPENING, works: Works = ()
) -> Board:
    """The board of a district that was resolved under the same rules and works."""
    hexes, links = district.hexes, _links(district, rules)
    neighbours, hex_links = _adjacency(links.ends, len(hexes))
    town = Town(district, rules, opening, works)
    board = Board(
        town=town,
        rules=rules,
        opening=opening,
        resolution=district.resolution,
        labels=tuple(hexes["label"]),
        h3=tuple(hexes["h3"]),
        fabrics=tuple(hexes["fabric"]),
        quarter=town.quarter,
        quarter_names=town.quarter_names,
        neighbours=neighbours,
        hex_links=hex_links,
        links=links,
        exit=hexes["exit"].to_numpy(bool, copy=True),
        routed=np.zeros(len(hexes), bool),
        active=hexes["population"].to_numpy() > 0,
        present=town.whole_by_hex(town.people),
        no_upper_floor=town.whole_by_hex(town.no_upper_floor),
        gathering=_crowded_hexes(town),
        sirens=town.sirens,
        cell_coverage=~hexes["fabric"].isin(rules.alert.no_cell_fabrics).to_numpy(),
        shelters=_shelters(district),
        stations=_site_hexes(district, "station"),
        police=_site_hexes(district, "police"),
        depots=_site_hexes(district, "depot"),
        underpasses=_underpass_hexes(district),
        fleet_share=float(hexes["population"].sum() / rules.sites.reference_population),
        assumptions=_assumptions(town),
    )
    board = replace(board, links=_with_footpaths(board))
    routed = reaches(board, np.isfinite(board.links.walk_steps), marked(board, board.shelters.hex))
    return replace(
        board,
        routed=routed,
        active=routed & (board.active | (board.present > 0)),
        police=_on_main_roads(board, district, board.police),
        depots=_on_main_roads(board, district, board.depots),
    )


def _links(district: District, rules: Rules) -> Links:
    links, scale = district.links, hex_scale(district.resolution)
    road_class = links["link_class"].to_numpy(np.int64)
    walkers = np.array(rules.progress.link_walkers, float)
    drive_cost = np.array([np.inf, *rules.services.link_costs])[road_class] * scale
    return Links(
        ends=np.ascontiguousarray(links[["a", "b"]].to_numpy(np.int64)),
        road_class=road_class,
        underpass=(links["structure"] == "underpass").to_numpy(bool),
        bridge=(links["structure"] == "bridge").to_numpy(bool),
        names=tuple(links["name"].fillna("")),
        walk_steps=np.where(links["walk"].to_numpy(bool) & (road_class > 0), scale, np.inf),
        drive_cost=np.where(links["drive"].to_numpy(bool), drive_cost, np.inf),
        walkers=walkers[np.maximum(road_class - 1, 0)],
    )


def _adjacency(ends: IntArray, hexes: int) -> tuple[IntArray, IntArray]:
    here, there = np.concatenate([ends, ends[:, ::-1]]).T
    order = np.lexsort((there, here))
    here = here[order]
    side = np.arange(len(here)) - np.searchsorted(here, here)
    neighbours, hex_links = np.full((2, hexes, 6), -1, np.int64)
    neighbours[here, side] = there[order]
    hex_links[here, side] = np.tile(np.arange(len(ends)), 2)[order]
    return neighbours, hex_links


def _shelters(district: District) -> Shelters:
    sites = district.sites
    shelters = sites[(sites["kind"] == "shelter") & (sites["hex"] != OFF_BOARD)]
    return Shelters(
        names=tuple(name or shelter_code(n) for n, name in enumerate(shelters["name"].fillna(""))),
        site=shelters.index.to_numpy(np.int64),
        hex=shelters["hex"].to_numpy(np.int64),
        places=shelters["capacity"].to_numpy(float).astype(np.int64),
    )


def _site_hexes(district: District, kind: str) -> IntArray:
    sites = district.sites
    found: IntArray = sites["hex"][(sites["kind"] == kind) & (sites["hex"] != OFF_BOARD)].to_numpy(
        np.int64
    )
    return found


def _underpass_hexes(district: District) -> IntArray:
    streets = district.streets
    hexes = streets["hex"][(streets["structure"] == "underpass") & (streets["hex"] != OFF_BOARD)]
    return np.unique(hexes.to_numpy(np.int64))


def _crowded_hexes(town: Town) -> IntArray:
    if not town.hour.gathering:
        return np.zeros(0, np.int64)
    centre, around = venue(town.district, town.rules.presence), town.hex[town.visitors > 0]
    return np.append(centre, np.setdiff1d(around, centre))


def _with_footpaths(board: Board) -> Links:
    """Let walkers over land from each hex that has a route by its homes, and none by its links.

    They head for the hex of their street, and from there for the nearest that has a route. No path
    joins two parts that both have one, so it never makes a way across a river for others.
    """
    town, links = board.town, board.links
    part = parts(board, np.isfinite(links.walk_steps))
    served = marked(board, part[board.shelters.hex])
    homes = np.flatnonzero(town.routed & (town.people > 0) & ~served[part[town.hex]])
    if not homes.size or not served.any():
        return links
    homes = homes[np.argsort(-town.people[homes], kind="stable")]
    hexes, fullest = np.unique(town.hex[homes], return_index=True)
    doors = town.district.streets["hex"].to_numpy()[town.street[homes[fullest]]]
    onward, any_way = crow_field(board, served[part]), np.ones(len(links.ends))
    walk_steps = links.walk_steps.copy()
    for row, door in zip(hexes, np.where(doors == OFF_BOARD, hexes, doors), strict=True):
        legs = shortest_path(board, any_way, row, marked(board, (door,))), onward.path(door)
        for link in (link for leg in legs if leg for link in leg.links):
            here, there = part[links.ends[link]]
            if served[part[row]]:
                break
            if here != there:
                walk_steps[link], served[here] = board.scale, served[here] or served[there]
                part[part == there] = here
    return replace(links, walk_steps=walk_steps)


def _on_main_roads(board: Board, district: District, bases: IntArray) -> IntArray:
    """Move each base to the nearest hex of the largest road network, so that its units can leave.

    With no base at all, units start where most people are.
    """
    part = parts(board, np.isfinite(board.links.drive_cost))
    on_roads = np.flatnonzero(part == np.bincount(part).argmax())
    lon, lat = np.radians(district.hexes[["lon", "lat"]].to_numpy(float)).T
    nearest = [
        np.hypot((lon[on_roads] - lon[b]) * np.cos(lat[b]), lat[on_roads] - lat[b]).argmin()
        for b in (bases if len(bases) else [int(board.present.argmax())])
    ]
    return on_roads[nearest]


def _assumptions(town: Town) -> tuple[Message, ...]:
    sirens, notes = town.assumed_sirens, list(town.assumptions)
    if town.works:
        notes.insert(0, message("game.assumed.works", count=len(town.works)))
    if sirens.any():
        notes.append(message("game.assumed.sirens", count=sirens.sum(), of=len(sirens)))
    elif not town.rules.alert.siren_quarters:
        notes.append(message("game.assumed.no_sirens"))
    return (*notes, message("game.assumed.exercise"))
