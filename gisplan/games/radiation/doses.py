"""Doses and what they do. They are a game's figures, not a dispersion model's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gisplan.arrays import IntArray
from gisplan.games.radiation.board import RadiationBoard
from gisplan.games.radiation.state import HEALTH, RadiationState


def dose_sv(tokens: IntArray, distance: IntArray) -> IntArray:
    """One reactor's dose in one round, where a neighbouring hex is at distance 1.

    >>> dose_sv(np.array(3), np.array([1, 2, 3, 4, 5])).tolist()
    [3, 2, 1, 0, 0]
    """
    return np.asarray(np.maximum(0, tokens - (np.maximum(distance, 1) - 1)))


def reactor_doses_sv(board: RadiationBoard, tokens: Sequence[int] | IntArray) -> IntArray:
    """Each reactor's dose on each hex: (..., reactors) tokens give (..., reactors, hexes)."""
    return dose_sv(np.asarray(tokens)[..., None], board.reactor_distance)


def sicken(board: RadiationBoard, state: RadiationState) -> RadiationState:
    """Step 7: people add up every reactor's dose, and drivers face the worst single one."""
    doses = reactor_doses_sv(board, state.tokens)
    total, worst = doses.sum(axis=0), doses.max(axis=0)
    state = irradiate(board, state, total)
    for vehicle in state.vehicles:
        if vehicle.on_board and board.contamination and (gained := int(total[vehicle.hex])):
            counters = state.services[vehicle.seat].counters + gained
            state = state.with_service(vehicle.seat, counters=counters)
            state = state.noting("counters", vehicle=vehicle.name, count=gained, total=counters)
        if vehicle.on_board and worst[vehicle.hex] >= board.rules.driver_fatal_sv:
            state = state.without_vehicle(vehicle, "driver_dead").noting(
                "driver_dead", vehicle=vehicle.name, hex=board.ground.labels[vehicle.hex]
            )
    return state


def irradiate(board: RadiationBoard, state: RadiationState, dose: IntArray) -> RadiationState:
    """Give everyone on the board their hex's dose in Sv, on foot or in a vehicle."""
    waiting = _worsened(state.waiting, dose)
    after = replace(state, waiting=waiting)
    dosed = state.waiting[:, dose > 0].sum(axis=(1, 2))
    for vehicle in state.vehicles:
        if dose[vehicle.hex] and any(vehicle.aboard):
            aboard = _worsened(np.array(vehicle.aboard), dose[vehicle.hex])
            after = after.with_vehicle(replace(vehicle, aboard=tuple(aboard.tolist())))
            dosed[vehicle.seat] += sum(vehicle.aboard)
    for seat in board.seats:
        died = state.stranded(seat) - after.stranded(seat)
        if dosed[seat] > died:
            after = after.noting("sickened", player=seat + 1, count=dosed[seat] - died)
        if died:
            after = after.with_service(seat, dead=state.services[seat].dead + died)
            after = after.noting("died", player=seat + 1, count=died)
    return after


def _worsened(people: IntArray, dose: IntArray) -> IntArray:
    """People by health after a dose; the dead fall off the end.

    >>> _worsened(np.array([5, 2, 1]), np.array(1)).tolist()
    [0, 5, 2]
    """
    after = np.zeros_like(people)
    for sv in range(len(HEALTH)):
        after[..., sv:] += people[..., : len(HEALTH) - sv] * np.asarray(dose == sv)[..., None]
    return after
