"""What can be built where, between two episodes of a season."""

from typing import Any

from gisplan.errors import InputError
from gisplan.export.flood.works import KINDS, kind_data, works_data
from gisplan.games.flood.board.counters import ROUNDING
from gisplan.games.flood.board.model import Board
from gisplan.play.flood.season import SeasonGame
from gisplan.rules.works import QUARTER_WORKS, Work, WorkKind, Works


def work_at(season: SeasonGame, kind: WorkKind, row: int) -> Work:
    """The work that a hex stands for. InputError says why money would be wasted there."""
    board, standing = season.game.world.board, season.standing
    quarter = int(board.quarter[row])
    work = Work(
        kind=kind,
        place=board.quarter_names[quarter] if kind in QUARTER_WORKS else board.labels[row],
    )
    objections = {
        "dear": board.rules.works.costs.of(kind) > standing.budget + ROUNDING,
        "no_underpass": kind == "underpass" and row not in board.underpasses,
        "no_street": kind == "shelter" and not (board.routed[row] or board.present[row]),
        "there": (kind in ("sirens", "station", "underpass") and work in standing.works)
        or (kind == "sirens" and board.sirens[quarter])
        or (kind == "station" and row in board.stations),
    }
    for reason, holds in objections.items():
        if holds:
            raise InputError(season.words(f"play.works.refused.{reason}"))
    return work


def describe_works(season: SeasonGame, works: Works) -> list[dict[str, Any]]:
    """In the shape of an order's description, so that the page shows both alike."""
    words = season.words
    return [
        work
        | {
            "title": words("play.works.at", work=work["title"], place=work["place"]),
            "lines": [work["effect"]],
        }
        for work in works_data(season.district, works, season.save.rules, words)
    ]


def describe_offers(season: SeasonGame) -> list[dict[str, Any]]:
    """Underpasses are offered only in a town that has one."""
    rules, has_underpass = season.save.rules, season.game.world.board.underpasses.size > 0
    return [
        kind_data(kind, rules, season.words) | {"cost": rules.works.costs.of(kind)}
        for kind in KINDS
        if kind != "underpass" or has_underpass
    ]


def places_for_works(board: Board) -> dict[str, Any]:
    """What the map must show for a kind of work to be placed well."""
    return {"underpasses": board.underpasses, "sirens": board.sirens[board.quarter]}
