"""The seven steps of a round, and the game as a pure function: `step(state, order) -> state`."""

from dataclasses import dataclass, replace

from gisplan.arrays import BoolArray
from gisplan.games.dice import Dice
from gisplan.games.radiation import contamination, moves
from gisplan.games.radiation.board import KINDS, Kind, RadiationBoard
from gisplan.games.radiation.doses import sicken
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
from gisplan.games.radiation.state import RadiationState, RoundStep, Step, set_out, swapped
from gisplan.language.catalogue import error_from
from gisplan.language.message import message

STEPS: tuple[Step, ...] = ("leak", "bus", "leak", "car", "repair", "helicopter", "sickness")


@dataclass(frozen=True)
class Luck:
    """The die, the decks and who is dealt each card. Players never see it."""

    board: RadiationBoard
    dice: Dice

    def die(self, round_number: int, step_number: int) -> int:
        """A reactor's number, or one more than the last for none: a d8 with seven reactors."""
        return 1 + self.dice.pick(round_number, f"die {step_number}", len(self.board.reactors) + 1)

    def deck(self, seat: int) -> BoolArray:
        """Which of a player's cards are harmful, from the top."""
        rules = self.board.rules.contamination
        return self.dice.shuffled(0, f"deck {seat}", rules.cards) >= rules.quiet_cards

    def holder(self, card: str) -> int:
        return self.dice.pick(0, f"holder of {card}", len(self.board.seats))


def begin(board: RadiationBoard, luck: Luck) -> RadiationState:
    """The state in which the first decision of the game is due."""
    return _advance(board, set_out(board), luck)


def step(board: RadiationBoard, state: RadiationState, order: Order, luck: Luck) -> RadiationState:
    """Carry out an order of the player whose turn it is, and go on to the next decision."""
    if state.ending:
        raise error_from("radiation.refused.over")
    seat, vehicle = state.task.seat, state.mover
    match order:
        case Go(place) if vehicle:
            return moves.go(board, state, vehicle, place)
        case Load() | Unload() if vehicle:
            return moves.transfer(board, state, vehicle, order)
        case Stop() if vehicle:
            state = moves.stop(board, state, vehicle)
        case FlyOut() if vehicle:
            state = moves.fly_out(board, state, vehicle)
        case Salvage(owner, kind) if state.task.step == "choice":
            state = contamination.salvage(board, state, seat, state.vehicle(owner, kind))
        case Vent() if state.task.step == "choice":
            state = contamination.vent(board, state, seat)
        case SpreadCloud(chosen) if state.task.step == "spread":
            state = contamination.spread(state, seat, chosen)
        case _:
            raise error_from(f"radiation.refused.due.{state.task.step}", player=seat + 1)
    return _advance(board, replace(state, agenda=state.agenda[1:]), luck)


def playing_order(board: RadiationBoard, number: int) -> list[int]:
    """Seats in the order of that round. The first rotates, and a team's members move together."""
    players = len(board.seats)
    rotated = [(number - 1 + offset) % players for offset in board.seats]
    teams = [board.team(seat) for seat in rotated]
    return sorted(rotated, key=lambda seat: teams.index(board.team(seat)))


def leak(board: RadiationBoard, state: RadiationState, roll: int) -> RadiationState:
    """Add a token to the reactor of that number, unless that token would end the game."""
    if roll > len(state.tokens):
        return state.noting("no_leak", roll=roll)
    count = state.tokens[roll - 1] + 1
    if count >= board.rules.reactor_limit:
        return replace(state, ending=message("radiation.ending.reactor", reactor=roll, count=count))
    if (total := sum(state.tokens) + 1) >= board.rules.board_limit:
        return replace(state, ending=message("radiation.ending.board", reactor=roll, count=total))
    state = replace(state, tokens=swapped(state.tokens, roll - 1, count))
    return state.noting("leak", reactor=roll, count=count)


def repair(state: RadiationState, roll: int) -> RadiationState:
    if roll > len(state.tokens) or not state.tokens[roll - 1]:
        return state.noting("no_repair", roll=roll)
    count = state.tokens[roll - 1] - 1
    state = replace(state, tokens=swapped(state.tokens, roll - 1, count))
    return state.noting("repair", reactor=roll, count=count)


def _advance(board: RadiationBoard, state: RadiationState, luck: Luck) -> RadiationState:
    """Play what needs no decision, until a player must give an order or the game ends."""
    while not state.ending:
        if not state.waiting.any() and not any(each.on_board for each in state.vehicles):
            return replace(state, ending=message("radiation.ending.nobody"))
        if not state.agenda:
            state = _next_round(board, state, luck)
        task = state.task
        match task.step:
            case "choice" | "spread":
                return state
            case "leak":
                state = leak(board, state, luck.die(state.round, task.number))
            case "repair":
                state = repair(state, luck.die(state.round, task.number))
            case "sickness":
                state = sicken(board, state)
            case kind if state.vehicle(task.seat, kind).on_board:
                state = _face_decks(board, state, task.seat, luck)
                if state.services[task.seat].stamina:
                    return _ready(board, state, kind)
        state = replace(state, agenda=state.agenda[1:])
    return state


def _ready(board: RadiationBoard, state: RadiationState, kind: Kind) -> RadiationState:
    return replace(state, range_left=board.fleet(kind).range_hexes)


def _next_round(board: RadiationBoard, state: RadiationState, luck: Luck) -> RadiationState:
    number, rules = state.round + 1, board.rules.contamination
    cards: dict[Step, int] = {"choice": rules.choice_round, "spread": rules.spread_round}
    agenda = [
        RoundStep(0, card, luck.holder(card))
        for card, due in cards.items()
        if board.contamination and due == number
    ]
    for position, name in enumerate(STEPS, 1):
        seats = playing_order(board, number) if name in KINDS else [-1]
        agenda += [RoundStep(position, name, seat) for seat in seats]
    return replace(
        state,
        round=number,
        agenda=tuple(agenda),
        vehicles=tuple(replace(each, trail=(each.hex,)) for each in state.vehicles),
        events=(),
        past=(*state.past, replace(state, past=())),
    )


def _face_decks(
    board: RadiationBoard, state: RadiationState, seat: int, luck: Luck
) -> RadiationState:
    """Before a team's first move of the round, each of its members discards from their own deck."""
    if board.contamination and state.services[seat].discard_round < state.round:
        for member in board.seats:
            if board.team(member) == board.team(seat):
                state = contamination.discard(board, state, member, luck.deck(member))
    return state
