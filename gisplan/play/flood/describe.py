"""The briefing, the feed and each order in words. All of it comes from a `Knowledge`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from babel.dates import get_day_names

from gisplan.export.flood.known import event_lines, time_at, time_of
from gisplan.export.flood.works import works_data
from gisplan.games.flood.board.counters import Event, UnitKind
from gisplan.games.flood.board.model import Board, shelter_code
from gisplan.games.flood.board.opening import DAYS, turn_holding
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.desk import preview_order
from gisplan.language.catalogue import Catalogue


def briefing_heading(board: Board, words: Catalogue) -> str:
    weekday = DAYS.index(board.opening.day)
    day = get_day_names(locale=words.locale)[weekday].capitalize()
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
    works = works_data(board.town.district, board.town.works, board.rules, words)
    if built := [words("play.works.at", work=work["title"], place=work["place"]) for work in works]:
        yield words("play.briefing.works", works=" · ".join(built))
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


def shelter_title(board: Board, shelter: int) -> str:
    """One with no name is told by its quarter."""
    title, quarter = board.shelters.title(shelter), board.quarter_of(board.shelters.hex[shelter])
    return f"{title} ({quarter})" if title == shelter_code(shelter) else title


def feed_lines(events: Sequence[Event], words: Catalogue) -> list[dict[str, Any]]:
    bulletins = (words(event.message) for event in events if event.kind == "bulletin")
    issued = [{"kind": "bulletin", "text": text, "hex": None} for text in bulletins]
    return issued + event_lines(events, words)


def describe_order(
    knowledge: Knowledge, given: Sequence[str], text: str, words: Catalogue
) -> dict[str, Any]:
    """What an order would do after those `given`: its words, and its marks for the map."""
    board, preview = knowledge.board, preview_order(knowledge, given, text)
    if preview.refusal or not preview.title:
        refusal = preview.refusal and words(preview.refusal)
        return {"text": text, "title": text[:80], "refusal": refusal, "lines": [], "hexes": []}
    lines, warnings = list(map(words, preview.lines)), list(map(words, preview.warnings))
    if (minute := preview.arrival_min) is not None:
        turn, key = turn_holding(board.rules, minute), "arrival" if preview.trips else "ready"
        lines.append(words(f"play.order.{key}", clock=time_at(board, minute, words), turn=turn))
        warnings += [words("play.order.too_late")] if turn > knowledge.turns else []
    walked = sorted({int(link) for trip in preview.trips for link in trip.links})
    return {
        "text": text,
        "title": words(preview.title),
        "lines": lines,
        "warning": " ".join(warnings) or None,
        "undoes": preview.undoes,
        "hexes": preview.hexes,
        "route": preview.route,
        "walks": board.links.ends[walked].tolist(),
        "links": board.links.ends[list(preview.links)].tolist(),
        "shelters": sorted({trip.shelter for trip in preview.trips if not trip.by_convoy}),
    }
