"""A saved radiological game. It carries its board, so it outlives changes to the layout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import h3
from pydantic import Field, model_validator

from gisplan.district.model import District
from gisplan.errors import InputError
from gisplan.games.radiation.board import MOST_PLAYERS, RadiationBoard, Site, Start
from gisplan.games.radiation.game import RadiationGame, new_game, replayed
from gisplan.games.radiation.ground import BoardMap
from gisplan.language.catalogue import error_from, reason_for
from gisplan.rules.ruleset import Rules
from gisplan.workflows.games.saves.files import (
    Save,
    StoredDistrict,
    beside,
    keep_district,
    read_save,
    restore_district,
    save_path,
    stored_orders,
)

MOST_HEXES = 1000


@dataclass(frozen=True, eq=False)
class Match:
    """A game with what it was set up from. The classic board has no district."""

    game: RadiationGame
    rules: Rules
    district: District | None = None
    district_file: Path | None = None


class RadiationSave(Save):
    game: str = "radiation"
    seating: tuple[Literal["human", "good", "random"], ...]
    teams: int = Field(ge=1)
    contamination: bool
    ground: BoardMap
    reactors: tuple[Site, ...] = Field(min_length=1, max_length=100)
    airfields: tuple[Site, ...] = Field(min_length=1, max_length=MOST_HEXES)
    starts: tuple[Start, ...] = Field(min_length=1, max_length=MOST_PLAYERS)
    district: StoredDistrict | None

    @property
    def board(self) -> RadiationBoard:
        pieces = self.reactors, self.airfields, self.starts
        return RadiationBoard(
            self.ground, self.rules.radiation, *pieces, self.teams, self.contamination
        )

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if not _is_ground(self.ground):
            raise ValueError("its hexes and roads do not make a board")
        if not len(self.seating) == len(self.starts) >= self.teams:
            raise ValueError("its seats, teams and starts do not match")
        if not _pieces_fit(self.board):
            raise ValueError("a piece is missing, off the board or on a reactor")
        return self


def keep_match(folder: Path, match: Match) -> StoredDistrict | None:
    """Write what never changes during a game: the district, which its maps are drawn on."""
    if match.district is None or match.district_file is None:
        return None
    return keep_district(folder, match.district_file, match.district)


def save_of(match: Match, district: StoredDistrict | None) -> RadiationSave:
    game, board = match.game, match.game.board
    return RadiationSave(
        seed=game.seed,
        orders=stored_orders(game.log),
        rules=match.rules,
        seating=game.seating,
        teams=board.teams,
        contamination=board.contamination,
        ground=board.ground,
        reactors=board.reactors,
        airfields=board.airfields,
        starts=board.starts,
        district=district,
    )


def restore_match(path: Path) -> Match:
    """Open a saved game, given its `game.json` or its folder, and play its orders again."""
    save = read_save(path, RadiationSave)
    try:
        game = replayed(new_game(save.board, save.seed, save.seating), save.log)
    except InputError as error:
        raise error_from(
            "errors.save.damaged", file=str(save_path(path)), cause=reason_for(error)
        ) from error
    if save.district is None:
        return Match(game, save.rules)
    district = restore_district(path, save.district)
    return Match(game, save.rules, district, beside(path, save.district.file))


def _is_ground(ground: BoardMap) -> bool:
    cells = ground.cells
    sizes = {len(cells), len(set(cells)), len(set(ground.labels)), len(ground.labels)}
    if sizes != {len(ground.population)} or not 1 < len(cells) <= MOST_HEXES:
        return False
    try:
        measurable = all(map(h3.is_valid_cell, cells)) and ground.distance.any()
        tiled = not ground.classic or all(ground.tiles)
    except (h3.H3BaseException, ValueError, OverflowError):
        return False
    countable = all(0 <= people < 2**31 for people in ground.population)
    touching = set(map(tuple, ground.grid.pairs.tolist())) if measurable else set()
    return bool(measurable and tiled and countable and set(ground.roads) <= touching)


def _pieces_fit(board: RadiationBoard) -> bool:
    hexes = set(range(len(board.ground.cells)))
    pieces = {place for start in board.starts for place in (*start.people, *start.vehicles)}
    vehicles = [place for start in board.starts for place in set(start.vehicles) - board.exits]
    return (
        board.closed <= hexes
        and pieces | board.exits <= hexes - board.closed
        and len(vehicles) == len(set(vehicles))
        and all(len(start.people) == board.rules.people for start in board.starts)
    )
