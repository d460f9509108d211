"""The radiological game at the server: one page, on which people take their seats in turn."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from gisplan.export.frame.page import render_page
from gisplan.export.radiation.pages import STYLES, outcome, title_of
from gisplan.export.radiation.picture import basemap_of, board_picture, state_picture
from gisplan.games.radiation import moves
from gisplan.games.radiation.board import KINDS, RadiationBoard
from gisplan.games.radiation.game import give, undo
from gisplan.games.radiation.layout import assumptions
from gisplan.games.radiation.orders import text_to_order
from gisplan.games.radiation.state import RadiationState, Vehicle, swapped
from gisplan.language.catalogue import Catalogue, error_from
from gisplan.play.radiation.session import RadiationSession
from gisplan.play.server.shared_game import Role, SharedGame


def share(session: RadiationSession) -> SharedGame:
    def order(text: str) -> None:
        session.go_on(give(session.game, text_to_order(text, session.game.board)))

    def take_back() -> None:
        session.go_on(undo(session.game))

    def seat(player: int, played_by: Literal["human", "good", "random"]) -> None:
        game = session.game
        if player - 1 not in game.board.seats or game.state.ending:
            raise error_from("radiation.refused.no_seat", player=player)
        session.go_on(replace(game, seating=swapped(game.seating, player - 1, played_by)))

    page = _page(session)
    role = Role(
        title=title_of(session.game, session.words),
        page=lambda: page,
        view=lambda: _view(session),
        moves={"order": order, "undo": take_back, "seat": seat},
        folder=lambda: session.result.folder if session.result else None,
        premises={"order": lambda: session.game.log, "seat": lambda: None},
    )
    return SharedGame(session.words, role)


def _page(session: RadiationSession) -> str:
    board, words = session.game.board, session.words
    basemap = basemap_of(board.ground, session.match.district)
    rules = board.rules.contamination
    cards = {
        "supplies": rules.salvage_supplies,
        "dose": rules.vent_damage // rules.damage_per_sv,
        "counters": rules.vent_counters,
    }
    return render_page(
        "play/radiation/page.html",
        words,
        title=title_of(session.game, words),
        basemap=basemap,
        script="play/radiation/page.js",
        data={
            "board": board_picture(board),
            "cards": cards,
            "driverScore": board.rules.driver_score,
        },
        wording=["radiation", "server"],
        styles=[*STYLES, "play/server/notices.css", "play/radiation/page.css"],
        lessons=_lessons(board, words),
        contamination=_contamination_lessons(board, cards, words) if board.contamination else [],
        save=str(session.save_file),
        assumptions=[words(assumption) for assumption in assumptions(board)],
        credits=basemap.credits,
    )


def _lessons(board: RadiationBoard, words: Catalogue) -> list[str]:
    rules = board.rules
    figures = {"most": rules.reactor_limit, "limit": rules.board_limit, "count": rules.driver_score}
    for kind in KINDS:
        fleet = board.fleet(kind)
        figures |= {f"{kind}_hexes": fleet.range_hexes, f"{kind}_seats": fleet.seats}
    topics = ("aim", "fleet", "move", "passing", "dose", "repair", "drivers", "end", "ties")
    return [
        words(f"radiation.play.how.{topic}", fatal=rules.driver_fatal_sv, **figures)
        for topic in topics
    ]


def _contamination_lessons(
    board: RadiationBoard, cards: dict[str, int], words: Catalogue
) -> list[str]:
    rules = board.rules.contamination
    figures = rules.model_dump() | cards | {"harmful": rules.cards - rules.quiet_cards}
    topics = ("counters", "deck", "stamina", "supplies", "choice", "spread")
    return [words(f"radiation.play.contamination.{topic}", **figures) for topic in topics]


def _view(session: RadiationSession) -> dict[str, Any]:
    """All that is on the table. The seed, and so the die and the decks, stay out of it."""
    game = session.game
    board, state = game.board, game.state
    return {
        "state": state_picture(board, state),
        "lastRound": state.past[-1].events,
        "seating": game.seating,
        "task": state.task._asdict() if not state.ending else None,
        "move": state.mover and _move(board, state, state.mover) | {"undo": bool(game.before)},
        "outcome": state.ending and outcome(game, session.words),
        "written": session.result is not None,
    }


def _move(board: RadiationBoard, state: RadiationState, vehicle: Vehicle) -> dict[str, Any]:
    steps = board.steps[vehicle.kind][vehicle.hex]
    return {
        "hex": vehicle.hex,
        "rangeLeft": state.range_left,
        "steps": [int(count) if np.isfinite(count) else None for count in steps],
        "legal": moves.destinations(board, state, vehicle).tolist(),
        "mayStop": moves.may_stop(board, state, vehicle.seat).tolist(),
        "mayFly": vehicle.hex in board.exits,
        "freeSeats": moves.free_seats(board, vehicle),
        "aboard": vehicle.aboard,
        "waiting": state.waiting[vehicle.seat, vehicle.hex].tolist(),
    }
