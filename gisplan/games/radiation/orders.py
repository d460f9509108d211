"""What a player can order, and the line of text that stands for each order in a save."""

import re
from dataclasses import dataclass

from gisplan.games.radiation.board import KINDS, Kind, RadiationBoard
from gisplan.games.radiation.state import HEALTH
from gisplan.language.catalogue import error_from

FORMS = (
    "go HEX, load N HEALTH, unload N HEALTH, fly, stop, vent, salvage PLAYER VEHICLE, "
    "spread PLAYER..."
)


@dataclass(frozen=True)
class Go:
    """Travel to a hex by the shortest way. A move may have several such legs."""

    hex: int


@dataclass(frozen=True)
class Load:
    count: int
    health: int


@dataclass(frozen=True)
class Unload:
    count: int
    health: int


@dataclass(frozen=True)
class FlyOut:
    pass


@dataclass(frozen=True)
class Stop:
    """End the move."""


@dataclass(frozen=True)
class Salvage:
    seat: int
    kind: Kind


@dataclass(frozen=True)
class Vent:
    pass


@dataclass(frozen=True)
class SpreadCloud:
    seats: tuple[int, ...]


Order = Go | Load | Unload | FlyOut | Stop | Salvage | Vent | SpreadCloud
ONE_WORD: dict[str, Order] = {"fly": FlyOut(), "stop": Stop(), "vent": Vent()}


def order_to_text(order: Order, board: RadiationBoard) -> str:
    match order:
        case Go(place):
            return f"go {board.ground.labels[place]}"
        case Load(count, health) | Unload(count, health):
            return f"{'load' if isinstance(order, Load) else 'unload'} {count} {HEALTH[health]}"
        case Salvage(seat, kind):
            return f"salvage {seat + 1} {kind}"
        case SpreadCloud(seats):
            return " ".join(["spread", *(str(seat + 1) for seat in seats)])
    return next(word for word, known in ONE_WORD.items() if known == order)


def text_to_order(text: str, board: RadiationBoard) -> Order:
    """Read an order. Whether it is legal at this moment is for the rules to say."""
    match text.lower().split():
        case [word] if word in ONE_WORD:
            return ONE_WORD[word]
        case ["go", place]:
            return Go(_hex(place, board))
        case ["load" | "unload" as verb, count, health] if health in HEALTH and _whole(count):
            return (Load if verb == "load" else Unload)(int(count), HEALTH.index(health))
        case ["salvage", player, kind] if kind in KINDS:
            return Salvage(_seat(player, board), kind)
        case ["spread", *players]:
            return SpreadCloud(tuple(sorted({_seat(player, board) for player in players})))
    raise error_from("radiation.refused.verb", text=text[:60], forms=FORMS)


def _whole(text: str) -> bool:
    return bool(re.fullmatch(r"[1-9][0-9]{0,2}", text))


def _hex(text: str, board: RadiationBoard) -> int:
    labels = board.ground.labels
    if text in labels:
        return labels.index(text)
    if text in board.ground.grid.rows:
        return board.ground.grid.rows[text]
    raise error_from("radiation.refused.hex", word=text[:20], example=labels[0])


def _seat(text: str, board: RadiationBoard) -> int:
    if _whole(text) and int(text) - 1 in board.seats:
        return int(text) - 1
    raise error_from("radiation.refused.player", word=text[:20], most=len(board.seats))
