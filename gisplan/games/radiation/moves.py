"""A vehicle's move: legs of travel, with loading and unloading anywhere along it."""

from dataclasses import replace

import numpy as np

from gisplan.arrays import BoolArray
from gisplan.errors import GisplanError
from gisplan.games.radiation.board import RadiationBoard
from gisplan.games.radiation.orders import Load, Unload
from gisplan.games.radiation.state import HEALTH, NOBODY, RadiationState, Vehicle, swapped
from gisplan.language.catalogue import error_from
from gisplan.language.message import message


def may_stop(board: RadiationBoard, state: RadiationState, seat: int) -> BoolArray:
    """Where a player's move may end: not on a reactor, nor on another's vehicle off an airfield."""
    free = np.ones(len(board.ground.cells), dtype=bool)
    free[[each.hex for each in state.vehicles if each.on_board and each.seat != seat]] = False
    free[list(board.exits)] = True
    free[list(board.closed)] = False
    return free


def reach(state: RadiationState, vehicle: Vehicle) -> int:
    """Hexes that the moving vehicle can still cover, if its player spends every supply token."""
    return state.range_left + state.services[vehicle.seat].supplies


def destinations(board: RadiationBoard, state: RadiationState, vehicle: Vehicle) -> BoolArray:
    """Where the next leg may go: within reach, and with a hex to stop on within reach of that."""
    steps = board.steps[vehicle.kind]
    onward = steps[:, may_stop(board, state, vehicle.seat)].min(axis=1)
    legal: BoolArray = steps[vehicle.hex] + onward <= reach(state, vehicle)
    legal[vehicle.hex] = False
    return legal


def free_seats(board: RadiationBoard, vehicle: Vehicle) -> int:
    return board.fleet(vehicle.kind).seats - sum(vehicle.aboard)


def go(
    board: RadiationBoard, state: RadiationState, vehicle: Vehicle, place: int
) -> RadiationState:
    """Travel one leg. Range is spent before supply tokens, and an airfield saves the passengers."""
    if not destinations(board, state, vehicle)[place]:
        raise _why_not(board, state, vehicle, place)
    cost = int(board.steps[vehicle.kind][vehicle.hex, place])
    service = state.services[vehicle.seat]
    if (bought := cost - state.range_left) > 0:
        state = state.with_service(vehicle.seat, supplies=service.supplies - bought)
        state = state.noting("supplies_spent", vehicle=vehicle.name, count=bought)
    state = replace(state, range_left=max(0, state.range_left - cost))
    vehicle = replace(vehicle, trail=(*vehicle.trail, place))
    if place in board.exits and any(vehicle.aboard):
        saved = tuple(a + b for a, b in zip(service.saved, vehicle.aboard, strict=True))
        state = state.with_service(vehicle.seat, saved=saved)
        state = state.noting("saved", vehicle=vehicle.name, count=sum(vehicle.aboard))
        vehicle = replace(vehicle, aboard=NOBODY)
    return state.with_vehicle(vehicle)


def transfer(
    board: RadiationBoard, state: RadiationState, vehicle: Vehicle, order: Load | Unload
) -> RadiationState:
    """Move the player's own people between the vehicle and its hex."""
    place, health = board.ground.labels[vehicle.hex], order.health
    loading = isinstance(order, Load)
    present = state.waiting[vehicle.seat, vehicle.hex] if loading else vehicle.aboard
    if not 0 < order.count <= present[health]:
        people = message(f"radiation.people.{HEALTH[health]}", count=present[health])
        raise error_from(
            f"radiation.refused.{'load' if loading else 'unload'}",
            player=vehicle.seat + 1,
            people=people,
            hex=place,
            count=order.count,
        )
    if loading and order.count > free_seats(board, vehicle):
        raise error_from(
            "radiation.refused.full", free=free_seats(board, vehicle), count=order.count
        )
    boarding = order.count if loading else -order.count
    waiting = state.waiting.copy()
    waiting[vehicle.seat, vehicle.hex, health] -= boarding
    aboard = swapped(vehicle.aboard, health, vehicle.aboard[health] + boarding)
    return replace(state, waiting=waiting).with_vehicle(replace(vehicle, aboard=aboard))


def stop(board: RadiationBoard, state: RadiationState, vehicle: Vehicle) -> RadiationState:
    place = board.ground.labels[vehicle.hex]
    if not may_stop(board, state, vehicle.seat)[vehicle.hex]:
        raise error_from("radiation.refused.taken", hex=place)
    if len(vehicle.trail) == 1:
        return state
    return state.noting("moved", vehicle=vehicle.name, hex=place, aboard=sum(vehicle.aboard))


def fly_out(board: RadiationBoard, state: RadiationState, vehicle: Vehicle) -> RadiationState:
    if vehicle.hex not in board.exits:
        airfields = ", ".join(sorted(board.ground.labels[place] for place in board.exits))
        raise error_from("radiation.refused.fly", hexes=airfields)
    return state.without_vehicle(vehicle, "flown_out").noting("flown_out", vehicle=vehicle.name)


def _why_not(
    board: RadiationBoard, state: RadiationState, vehicle: Vehicle, place: int
) -> GisplanError:
    cost, left = board.steps[vehicle.kind][vehicle.hex, place], reach(state, vehicle)
    reasons = {
        "same_hex": place == vehicle.hex,
        "reactor": place in board.closed,
        "no_way": np.isinf(cost),
        "too_far": cost > left,
    }
    reason = next((reason for reason, holds in reasons.items() if holds), "stop_short")
    labels = {"start": board.ground.labels[vehicle.hex], "hex": board.ground.labels[place]}
    return error_from(f"radiation.refused.{reason}", count=cost, left=left, **labels)
