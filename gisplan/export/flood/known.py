"""What a map may show before the debrief. All of it comes from the board and a `Knowledge`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gisplan.arrays import IntArray
from gisplan.district.model import District
from gisplan.export.flood.works import works_data
from gisplan.export.frame.basemap import land_data
from gisplan.export.frame.projection import Projection
from gisplan.games.flood.board.counters import BLOCKING, Card, Event, Status, Unit
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.opening import DAY_MIN, time_of_day
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.expectation import expected_trips
from gisplan.games.flood.orders.tasks import task_title
from gisplan.language.catalogue import Catalogue

# The catalogue's tables that the flood layers word in the browser.
WORDING = ("flood", "season_page.work_letter")
# A disc fills its hex at about this percentile of the people with no upper floor.
FULL_DISC_PERCENTILE = 99


def board_data(
    district: District, board: Board, projection: Projection, words: Catalogue
) -> dict[str, Any]:
    """What stays the same through an episode: `scene.board` in a page."""
    water, shelters = board.rules.water, board.shelters
    sites = district.sites.iloc[shelters.site]
    classes_m = water.limits_m
    crowded = np.percentile(board.no_upper_floor, FULL_DISC_PERCENTILE)
    return {
        "land": land_data(district, words),
        "works": works_data(district, board.town.works, board.rules, words),
        "present": board.present,
        "no_upper_floor": board.no_upper_floor,
        "routed": board.routed,
        "stations": board.stations,
        "shelters": projection.points(sites.geometry.x, sites.geometry.y)
        | {"name": shelters.names, "hex": shelters.hex, "places": shelters.places}
        | {"assumed": sites["assumed"]},
        "class_cm": [round(100 * depth_m, 1) for depth_m in classes_m],
        "turn_min": board.rules.clock.turn_min,
        "fade_turns": board.rules.observation.fade_min / board.rules.clock.turn_min,
        "disc_people": max(10, int(float(f"{crowded:.1g}"))),
    }


def known_turn(knowledge: Knowledge, words: Catalogue, routes: bool = True) -> dict[str, Any]:
    """One turn as the centre sees it: `scene.turn` in a page.

    The `routes` that it expects are slow to work out. A finished game can show the real ones.
    """
    board, turn = knowledge.board, knowledge.turn
    caption = "flood.caption.night" if knowledge.night else "flood.caption.day"
    return {
        "turn": turn,
        "clock": time_of(board, turn, words),
        "caption": words(caption, turn=turn, turns=knowledge.turns),
        "bulletin": words(knowledge.bulletin.message),
        "events": event_lines(knowledge.events, words),
        "status": knowledge.status,
        "occupants": knowledge.occupants,
        "forecast": knowledge.forecast,
        "units": [_unit(board, unit, words) for unit in knowledge.units],
        "incidents": [
            _incident(knowledge, card, words)
            for card in knowledge.cards
            if card.hexes and knowledge.minute < card.until_min
        ],
        "known": _picture(knowledge) | (_expected_routes(knowledge) if routes else {}),
    }


def time_of(board: Board, turn: int, words: Catalogue) -> str:
    """The clock at the end of a turn."""
    return time_at(board, turn * board.rules.clock.turn_min, words)


def time_at(board: Board, elapsed_min: int, words: Catalogue) -> str:
    """The time of day, with the day once the same time has come round again."""
    time = time_of_day(board.opening, elapsed_min)
    if elapsed_min < DAY_MIN:
        return time
    day = 1 + (board.opening.start_min + elapsed_min) // DAY_MIN
    return words("flood.clock_and_day", clock=time, day=day)


def event_lines(events: Iterable[Event], words: Catalogue) -> list[dict[str, Any]]:
    """The feed, less the bulletin, which has its own place."""
    return [
        {
            "kind": event.kind,
            "text": words(event.message),
            "hex": event.hexes[len(event.hexes) // 2] if event.hexes else None,
        }
        for event in events
        if event.kind != "bulletin"
    ]


def known_blocked(knowledge: Knowledge) -> IntArray:
    """For each hex, the people whose evacuation is blocked."""
    return np.where(
        knowledge.status == Status.BLOCKED, knowledge.ordered_out - knowledge.arrived, 0
    )


def figure_list(**values: float) -> list[dict[str, Any]]:
    """The large numbers beside the map, by their keys under `flood.figure`."""
    return [{"kind": kind, "value": value} for kind, value in values.items()]


def _picture(knowledge: Knowledge) -> dict[str, Any]:
    picture = knowledge.picture
    return {
        "hex_class": picture.hex_class,
        "hex_age": np.where(picture.hex_class < 0, 0, knowledge.turn - picture.hex_turn),
        "hex_exact": picture.hex_exact,
        "walk_class": picture.walk_class,
        "drive_class": picture.drive_class,
        "link_gone": picture.link_gone,
        "link_cut": knowledge.link_cut,
        "shelter_open": knowledge.shelter_open,
        "out": knowledge.arrived,
        "zone": knowledge.zone.people,
        "zone_unordered": knowledge.zone_unordered,
        "shelter_in_zone": knowledge.zone.shelters,
        "figures": figure_list(
            ordered=knowledge.ordered_out.sum(),
            out=knowledge.arrived.sum(),
            blocked=known_blocked(knowledge).sum(),
            known_flooded=(picture.hex_class >= BLOCKING).sum(),
        ),
    }


def _expected_routes(knowledge: Knowledge) -> dict[str, IntArray]:
    walkers = np.zeros(len(knowledge.board.links.ends), int)
    for trip in expected_trips(knowledge):
        walkers[np.asarray(trip.links, int)] += trip.people
    return {"walkers": walkers}


def _unit(board: Board, unit: Unit, words: Catalogue) -> dict[str, Any]:
    shown = ("name", "kind", "status", "hex", "route", "unreachable", "destination")
    task = unit.task and unit.task._asdict() | {"title": words(task_title(board, unit.task))}
    return {name: getattr(unit, name) for name in shown} | {"task": task}


def _incident(knowledge: Knowledge, card: Card, words: Catalogue) -> dict[str, Any]:
    ends = card.until_min < knowledge.turns * knowledge.board.rules.clock.turn_min
    return {
        "title": words(f"game.card_name.{card.kind}"),
        "hex": card.hexes[len(card.hexes) // 2],
        "link": card.link,
        "shelter": card.shelter,
        "since": time_of(knowledge.board, card.turn - 1, words),
        "until": time_at(knowledge.board, card.until_min, words) if ends else None,
    }
