"""The briefing, the feed and each order in words. All of it comes from a `Knowledge`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from babel.dates import get_day_names

from gisplan.export.flood.known import event_lines, time_at, time_of
from gisplan.games.flood.board.counters import CONVOY, Event, UnitKind
from gisplan.games.flood.board.model import Board, shelter_code
from gisplan.games.flood.board.opening import DAYS, turn_holding
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.grammar import Answer, Assign, Evacuate, Paint, Stay, parse_order
from gisplan.games.flood.orders.previews import Preview, preview_order
from gisplan.language.catalogue import Catalogue

SHELTERS_NAMED = 3


def briefing_heading(board: Board, words: Catalogue) -> str:
    weekday = DAYS.index(board.opening.day)
    day = get_day_names(locale=words.lang)[weekday].capitalize()
    return words("play.briefing.heading", day=day, clock=time_of(board, 0, words))


def briefing_lines(knowledge: Knowledge, words: Catalogue) -> Iterator[str]:
    """What is special about this opening."""
    board, opening = knowledge.board, knowledge.board.opening
    fleet = Counter(unit.kind for unit in knowledge.units)
    yield words("play.briefing.units", **{kind: fleet[kind] for kind in UnitKind})
    if board.is_night(1):
        yield words("play.briefing.night")
    elif any(board.is_night(turn) for turn in range(2, knowledge.turns + 1)):
        yield words("play.briefing.dusk")
    if board.gathering.size:
        yield words("play.briefing.gathering", hex=board.labels[board.gathering[0]])
    if opening.half_staff:
        yield words("play.briefing.half_staff")
    if opening.credibility is not None:
        rolls = board.rules.season.roll_modifiers
        effect = ("doubt", "usual", "trust")[int(np.sign(rolls[opening.credibility])) + 1]
        standing = {"credibility": opening.credibility, "most": len(rolls) - 1}
        yield words(f"play.briefing.credibility.{effect}", **standing)


def briefing_figures(board: Board, words: Catalogue) -> list[tuple[str, str]]:
    counts = {
        "present": board.present.sum(),
        "no_upper_floor": board.no_upper_floor.sum(),
        "places": board.shelters.places.sum(),
    }
    return [(words.number(n), words(f"play.briefing.{name}")) for name, n in counts.items()]


def feed_lines(events: Sequence[Event], words: Catalogue) -> list[dict[str, Any]]:
    bulletins = (words(event.message) for event in events if event.kind == "bulletin")
    issued = [{"kind": "bulletin", "text": text, "hex": None} for text in bulletins]
    return issued + event_lines(events, words)


def describe_order(
    knowledge: Knowledge, given: Sequence[str], text: str, words: Catalogue
) -> dict[str, Any]:
    """What an order would do after those `given`: its words, and its marks for the map."""
    board, preview = knowledge.board, preview_order(knowledge, given, text)
    if preview.refusal:
        return {"title": text[:80], "refusal": words(preview.refusal), "lines": [], "hexes": []}
    walked = sorted({int(link) for trip in preview.trips for link in trip.links})
    shelters = sorted({trip.shelter for trip in preview.trips if trip.shelter >= 0})
    return _wording(knowledge, text, preview, words) | {
        "hexes": preview.hexes,
        "route": preview.route,
        "walks": board.links.ends[walked].tolist(),
        "links": board.links.ends[list(preview.links)].tolist(),
        "shelters": shelters,
    }


def _wording(knowledge: Knowledge, text: str, preview: Preview, words: Catalogue) -> dict[str, Any]:
    board = knowledge.board
    match parse_order(board, text):
        case Evacuate(hexes=(centre, *_), shelter=shelter, zone=zone):
            kind = "convoy" if shelter == CONVOY else "evacuate"
            quarter = board.quarter_names[board.quarter[centre]]
            key = "evacuate_zone" if zone and kind == "evacuate" else kind
            title = words(f"play.order.{key}", count=preview.people, quarter=quarter)
            return {"kind": kind, "title": title} | _leaving(knowledge, preview, words)
        case Stay(quarter):
            title = words("play.order.stay", quarter=board.quarter_names[quarter])
            exposed = preview.unplaced and words("play.order.exposed", count=preview.unplaced)
            lines = [words("play.order.climbing", count=preview.people)]
            return {"kind": "stay", "title": title, "lines": lines, "warning": exposed or None}
        case Assign(job, name, hexes):
            kind = next(unit.kind for unit in knowledge.units if unit.name == name)
            unit = words(f"flood.unit.kind.{kind}", name=name)
            place = "-".join(board.labels[row] for row in hexes)
            title = words("play.order.task", unit=unit, job=words(f"play.job.{job}"), place=place)
            return {"kind": "task", "title": title} | _timing(knowledge, preview, "ready", words)
        case Answer(True):
            title = words("play.order.obey", count=preview.people)
            return {"kind": "obey", "title": title} | _leaving(knowledge, preview, words)
        case Paint(hexes):
            title = words("play.forecast.painted", count=len(hexes))
            return {"kind": "forecast", "title": title, "lines": []}
    cost = board.rules.politics.refusal_cost
    return {"kind": "refuse", "title": words("play.order.refuse", cost=cost), "lines": []}


def _leaving(knowledge: Knowledge, preview: Preview, words: Catalogue) -> dict[str, Any]:
    bound: Counter[int] = Counter()
    for trip in preview.trips:
        bound[trip.shelter] += trip.people
    ranked = bound.most_common()
    lines = [
        words("play.order.bound", count=people, place=_destination(knowledge.board, goal, words))
        for goal, people in ranked[:SHELTERS_NAMED]
    ]
    if others := ranked[SHELTERS_NAMED:]:
        lines.append(words("play.order.elsewhere", count=sum(people for _, people in others)))
    timing = _timing(knowledge, preview, "arrival", words)
    unplaced = preview.unplaced and words("play.order.unplaced", count=preview.unplaced)
    return {"lines": lines + timing["lines"], "warning": unplaced or timing["warning"]}


def _timing(knowledge: Knowledge, preview: Preview, key: str, words: Catalogue) -> dict[str, Any]:
    minute = preview.arrival_min
    if minute is None:
        return {"lines": [], "warning": None}
    turn = turn_holding(knowledge.board.rules, minute)
    line = words(f"play.order.{key}", clock=time_at(knowledge.board, minute, words), turn=turn)
    late = words("play.order.too_late") if turn > knowledge.turns else None
    return {"lines": [line], "warning": late}


def _destination(board: Board, shelter: int, words: Catalogue) -> str:
    return words("play.order.away") if shelter == CONVOY else shelter_name(board, shelter)


def shelter_name(board: Board, shelter: int) -> str:
    """Its number in orders, then its name if it has one."""
    code, name = shelter_code(shelter), board.shelters.names[shelter]
    return code if name in ("", code) else f"{code} {name}"
