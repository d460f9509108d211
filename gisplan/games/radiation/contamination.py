"""The optional rule of lingering contamination: counters, decks, stamina and the two cards."""

from collections.abc import Sequence

import numpy as np

from gisplan.arrays import BoolArray
from gisplan.games.radiation.board import RadiationBoard
from gisplan.games.radiation.doses import irradiate
from gisplan.games.radiation.state import RadiationState, Vehicle
from gisplan.language.catalogue import error_from


def discard(
    board: RadiationBoard, state: RadiationState, seat: int, deck: BoolArray
) -> RadiationState:
    """Discard a card for each counter. Each harmful one trades a counter for a point of stamina.

    `deck` says which of the player's cards are harmful, from the top.
    """
    service = state.services[seat]
    cards = deck[service.cards_drawn : service.cards_drawn + service.counters]
    harmful = int(cards.sum())
    reaction = board.rules.contamination.reaction_supplies if harmful else 0
    stamina, counters = max(0, service.stamina - harmful), service.counters - harmful
    state = state.with_service(
        seat,
        stamina=stamina,
        counters=counters,
        supplies=service.supplies + reaction,
        cards_drawn=service.cards_drawn + len(cards),
        discard_round=state.round,
    )
    if len(cards):
        left = {"stamina": stamina, "counters": counters}
        state = state.noting("discard", player=seat + 1, count=len(cards), harmful=harmful, **left)
    if service.stamina and not stamina:
        state = state.noting("exhausted", player=seat + 1)
    return state


def salvage(
    board: RadiationBoard, state: RadiationState, seat: int, vehicle: Vehicle
) -> RadiationState:
    """Destroy any player's vehicle, and gain supply tokens."""
    if not vehicle.on_board:
        raise error_from("radiation.refused.gone", vehicle=vehicle.name)
    gained = board.rules.contamination.salvage_supplies
    state = state.with_service(seat, supplies=state.services[seat].supplies + gained)
    state = state.without_vehicle(vehicle, "destroyed")
    return state.noting("salvage", player=seat + 1, vehicle=vehicle.name, count=gained)


def vent(board: RadiationBoard, state: RadiationState, seat: int) -> RadiationState:
    """Dose everyone on the board, and give every player counters."""
    rules = board.rules.contamination
    dose = rules.vent_damage // rules.damage_per_sv
    state = state.noting("vent", player=seat + 1, dose=dose, count=rules.vent_counters)
    for other, service in enumerate(state.services):
        state = state.with_service(other, counters=service.counters + rules.vent_counters)
    return irradiate(board, state, np.full(len(board.ground.cells), dose))


def spread(state: RadiationState, seat: int, chosen: Sequence[int]) -> RadiationState:
    """One more counter for each chosen player who has at least one."""
    state = state.noting("spread", player=seat + 1)
    for other in sorted(set(chosen)):
        if counters := state.services[other].counters:
            state = state.with_service(other, counters=counters + 1)
            state = state.noting("spread_to", player=other + 1, total=counters + 1)
    return state
