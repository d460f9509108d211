"""What can be built where, between two episodes of a season."""

from typing import Any, cast, get_args

from gisplan.errors import InputError
from gisplan.export.flood.season import hexes_of
from gisplan.games.flood.board.counters import ROUNDING
from gisplan.games.flood.board.model import Board
from gisplan.play.flood.season import SeasonGame
from gisplan.rules.works import QUARTER_WORKS, Work, WorkKind

KINDS: tuple[WorkKind, ...] = get_args(WorkKind)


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
        "there": (kind in ("sirens", "station") and work in standing.works)
        or (kind == "sirens" and board.sirens[quarter])
        or (kind == "station" and row in board.stations),
    }
    for reason, holds in objections.items():
        if holds:
            raise InputError(season.words(f"play.works.refused.{reason}"))
    return work


def describe_work(season: SeasonGame, work: Work) -> dict[str, Any]:
    """In the shape of an order's description, so that the page shows both alike."""
    words, offer = season.words, describe_offer(season, cast(WorkKind, work.kind))
    place = work.place if work.kind in QUARTER_WORKS else words("land.hex", label=work.place)
    return {
        "kind": work.kind,
        "title": words("play.works.at", work=offer["title"], place=place),
        "lines": [offer["effect"]],
        "hexes": hexes_of(season.district, work),
    }


def describe_offer(season: SeasonGame, kind: WorkKind) -> dict[str, Any]:
    words, rules = season.words, season.save.rules.works
    figures = {"mm_h": rules.drains_mm_h, "places": rules.shelter_places}
    return {
        "kind": kind,
        "title": words(f"season_page.work_kind.{kind}"),
        "effect": words(f"play.works.effect.{kind}", **figures),
        "cost": rules.costs.of(kind),
    }


def places_for_works(board: Board) -> dict[str, Any]:
    """What the map must show for a kind of work to be placed well."""
    return {"underpasses": board.underpasses, "sirens": board.sirens[board.quarter]}
