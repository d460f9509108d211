"""The automatic players. Each sees the board and the state, never the dice or the decks."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from gisplan.games.radiation import moves
from gisplan.games.radiation.board import RadiationBoard
from gisplan.games.radiation.orders import (
    FlyOut,
    Go,
    Load,
    Order,
    Salvage,
    SpreadCloud,
    Stop,
    Unload,
    Vent,
)
from gisplan.games.radiation.planner import plan_move
from gisplan.games.radiation.state import RadiationState, Vehicle

# A player is handed a whim, from 0 up to 1, and answers with one or more orders of its turn.
Player = Callable[[RadiationBoard, RadiationState, float], list[Order]]


def legal_orders(board: RadiationBoard, state: RadiationState) -> list[Order]:
    """Every order that the rules allow now."""
    if state.ending:
        return []
    if vehicle := state.mover:
        return _legal_for_vehicle(board, state, vehicle)
    if state.task.step == "choice":
        return [Vent(), *(Salvage(v.seat, v.kind) for v in state.vehicles if v.on_board)]
    sizes = range(len(board.seats) + 1)
    return [SpreadCloud(chosen) for size in sizes for chosen in combinations(board.seats, size)]


def random_player(board: RadiationBoard, state: RadiationState, whim: float) -> list[Order]:
    """Any kind of legal order is as likely as another, and so is any order of that kind."""
    kinds: dict[type, list[Order]] = {}
    for order in legal_orders(board, state):
        kinds.setdefault(type(order), []).append(order)
    kind, rest = divmod(whim * len(kinds), 1)
    orders = list(kinds.values())[int(kind)]
    return [orders[int(rest * len(orders))]]


def good_player(board: RadiationBoard, state: RadiationState, whim: float) -> list[Order]:
    """Plans its moves, and plays its cards against its rivals."""
    if vehicle := state.mover:
        return plan_move(board, state, vehicle)
    seat = state.task.seat
    rivals = tuple(other for other in board.seats if board.team(other) != board.team(seat))
    if state.task.step == "spread":
        return [SpreadCloud(rivals)]
    return [_salvage_or_vent(state, rivals, whim)]


PLAYERS: dict[str, Player] = {"good": good_player, "random": random_player}


def _legal_for_vehicle(
    board: RadiationBoard, state: RadiationState, vehicle: Vehicle
) -> list[Order]:
    places = np.flatnonzero(moves.destinations(board, state, vehicle))
    orders: list[Order] = [Go(int(place)) for place in places]
    seats = moves.free_seats(board, vehicle)
    for health, present in enumerate(state.waiting[vehicle.seat, vehicle.hex]):
        orders += [Load(count + 1, health) for count in range(min(present, seats))]
        orders += [Unload(count + 1, health) for count in range(vehicle.aboard[health])]
    if vehicle.hex in board.exits:
        orders.append(FlyOut())
    if moves.may_stop(board, state, vehicle.seat)[vehicle.hex]:
        orders.append(Stop())
    return orders


def _salvage_or_vent(state: RadiationState, rivals: tuple[int, ...], whim: float) -> Order:
    """Destroy a rival's fullest vehicle; with none, give up an empty one if Vent would do harm."""
    vehicles = [each for each in state.vehicles if each.on_board]
    if targets := [each for each in vehicles if each.seat in rivals]:
        fullest = max(sum(each.aboard) for each in targets)
        targets = [each for each in targets if sum(each.aboard) == fullest]
    elif state.waiting[state.task.seat, :, -1].sum() > 2:
        targets = [each for each in vehicles if not any(each.aboard)]
    if not targets:
        return Vent()
    target = targets[int(whim * len(targets))]  # by whim, so that no seat is picked on
    return Salvage(target.seat, target.kind)
