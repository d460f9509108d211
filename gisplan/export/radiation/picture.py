"""A board and its states as plain data, which `board.js` draws on every page of this game."""

from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
from geopandas import GeoDataFrame

from gisplan.district.model import District
from gisplan.export import palette
from gisplan.export.frame.basemap import Basemap, board_basemap, district_basemap
from gisplan.games.radiation.board import KINDS, RadiationBoard
from gisplan.games.radiation.doses import reactor_doses_sv
from gisplan.games.radiation.ground import BoardMap
from gisplan.games.radiation.ranking import standings
from gisplan.games.radiation.state import RadiationState, Vehicle
from gisplan.language.message import Message, message

PLAYER_COLOURS = (*palette.SERIES[:4], palette.FORECAST)
DOSE_COLOURS = ("#fbf1c0", "#f7d982", "#eeb05a")  # 1, 2, and 3 Sv or more: pale, under the pieces


def basemap_of(ground: BoardMap, district: District | None) -> Basemap:
    """The game's hexes, over the district's streets and water if it has any."""
    if district is None:
        return board_basemap(ground.cells, ground.labels)
    hexes = GeoDataFrame({"h3": ground.cells, "label": ground.labels, "active": True})
    return district_basemap(replace(district, hexes=hexes.assign(quarter="")))


def board_picture(board: RadiationBoard) -> dict[str, Any]:
    ground, rules = board.ground, board.rules
    return {
        "reactors": [asdict(site) for site in board.reactors],
        "airfields": [asdict(site) for site in board.airfields],
        "tiles": ground.tiles,
        "roadless": sorted(set(map(tuple, ground.grid.pairs.tolist())) - set(ground.roads)),
        "seats": {kind: board.fleet(kind).seats for kind in KINDS},
        "people": rules.people,
        "reactorLimit": rules.reactor_limit,
        "boardLimit": rules.board_limit,
        "contamination": board.contamination,
        "inTeams": board.teams < len(board.seats),
        "playerColours": PLAYER_COLOURS,
        "doseColours": DOSE_COLOURS,
    }


def state_picture(board: RadiationBoard, state: RadiationState) -> dict[str, Any]:
    doses, people = reactor_doses_sv(board, state.tokens), state.waiting.tolist()
    return {
        "round": state.round,
        "tokens": state.tokens,
        "dose": doses.sum(axis=0).tolist(),
        "killsDrivers": (doses.max(axis=0) >= board.rules.driver_fatal_sv).tolist(),
        "groups": [
            {"seat": seat, "hex": place, "health": health, "count": people[seat][place][health]}
            for seat, place, health in np.argwhere(state.waiting).tolist()
        ],
        "vehicles": [_vehicle(board, each) for each in state.vehicles],
        "standings": [asdict(standing) for standing in standings(board, state)],
        "events": [*state.events, *([state.ending] if state.ending else [])],
    }


def way_taken(board: RadiationBoard, vehicle: Vehicle) -> list[int]:
    """Every hex of the vehicle's move in this round, from where it began."""
    legs = (board.way(vehicle.kind, *leg) for leg in pairwise(vehicle.trail))
    return [vehicle.trail[0], *(place for leg in legs for place in leg)]


def board_name(board: RadiationBoard) -> Message | str:
    return message("radiation.classic") if board.ground.classic else board.ground.name


def verdict(board: RadiationBoard, state: RadiationState) -> Message:
    """Who has won, in one sentence."""
    results = standings(board, state)
    first = [standing for standing in results if standing.rank == 1]
    saved = sum(standing.saved for standing in first)
    people = board.rules.people * len(first)
    if board.teams == 1:
        return message("radiation.verdict.alone", saved=saved, people=people)
    side = "team" if board.teams < len(results) else "player"
    winners = sorted({standing.team for standing in first})
    if len(winners) > 1:
        return message(f"radiation.verdict.{side}_tie", names=", ".join(map(str, winners)))
    drivers = sum(standing.drivers_saved for standing in first)
    return message(
        f"radiation.verdict.{side}", number=winners[0], saved=saved, people=people, count=drivers
    )


def _vehicle(board: RadiationBoard, vehicle: Vehicle) -> dict[str, Any]:
    return {
        "seat": vehicle.seat,
        "kind": vehicle.kind,
        "hex": vehicle.hex,
        "aboard": vehicle.aboard,
        "onBoard": vehicle.on_board,
        "way": way_taken(board, vehicle),
    }
