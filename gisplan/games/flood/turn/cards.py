"""Event cards. Which one comes, and when, depends on the seed alone."""

import numpy as np

from gisplan.arrays import IntArray
from gisplan.games.dice import Dice
from gisplan.games.flood.board.counters import Card, CardKind, Event, Status, UnitKind
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.opening import time_of_day, turn_span
from gisplan.games.flood.board.paths import crow_field, marked
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.grammar import Refusal
from gisplan.games.flood.state import State
from gisplan.games.flood.turn.observation import hear_rumour
from gisplan.games.flood.turn.units import reinforce
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules

MAJOR_ROAD = 2
ON_LINKS = (CardKind.ACCIDENT, CardKind.ROADWORKS)
PASSING = (CardKind.ACCIDENT, CardKind.JAM, CardKind.CRUSH, CardKind.POWER_CUT)
SECRET = (CardKind.ROADWORKS, CardKind.RUMOUR)


def card_due(dice: Dice, rules: Rules, turn: int) -> CardKind | None:
    """The card of a turn, if any. A second political order is drawn again."""
    kind = _drawn(dice, rules, turn)
    if kind is CardKind.POLITICAL and any(_drawn(dice, rules, t) is kind for t in range(turn)):
        others = [other for other in CardKind if other is not kind]
        return others[dice.pick(turn, "card again", len(others))]
    return kind


def deal(world: World, state: State) -> None:
    """Play the turn's card. One with nowhere to fall, on a small board, passes."""
    kind = card_due(world.dice, world.rules, state.turn)
    if kind and world.board.opening.cards and not _objection(world, state, kind):
        play_card(world, state, kind)


def play_card(world: World, state: State, kind: CardKind, near: int | None = None) -> None:
    """Put a card where the dice say, or as near as it can be to a facilitator's hex."""
    if objection := _objection(world, state, kind):
        raise objection
    board, (places, hexes) = world.board, _places(world.board, state, kind)
    if near is None:
        earlier = sum(card.kind is kind and card.turn == state.turn for card in state.cards)
        place = places[world.dice.pick(state.turn, f"{kind} {earlier}", len(places))]
    else:
        steps = crow_field(board, marked(board, (near,))).cost
        place = places[steps[hexes].reshape(len(places), -1).sum(axis=1).argmin()]
    card = _lay(world, kind, state.turn, int(place))
    state.cards += (card,)
    _take_effect(board, state, card)
    state.events += (_event(board, card),)


def _drawn(dice: Dice, rules: Rules, turn: int) -> CardKind | None:
    span = turn_span(rules, turn)
    chance = 1 - (1 - rules.cards.chance) ** span.steps(rules)
    if span.start_min < rules.cards.from_min or dice.uniform(turn, "card")[0] >= chance:
        return None
    return list(CardKind)[dice.pick(turn, "card kind", len(CardKind))]


def _objection(world: World, state: State, kind: CardKind) -> Refusal | None:
    if kind is CardKind.POLITICAL and (
        not world.rules.score.kept or any(card.kind is kind for card in state.cards)
    ):
        return Refusal("one_demand")
    return None if len(_places(world.board, state, kind)[0]) else Refusal("no_place")


def _places(board: Board, state: State, kind: CardKind) -> tuple[IntArray, IntArray]:
    """The links, shelters or hexes on which a card can fall, and the hexes of each."""
    if kind in ON_LINKS:
        least = MAJOR_ROAD if kind is CardKind.ACCIDENT else 1
        links = np.flatnonzero(board.links.road_class >= least)
        return links, board.links.ends[links]
    if kind is CardKind.CRUSH:
        return np.arange(len(board.shelters.hex)), board.shelters.hex
    allowed = board.active
    if kind is CardKind.POLITICAL:
        allowed = allowed & np.isin(board.fabrics, board.rules.politics.fabrics)
    if kind is CardKind.COUNTERFLOW:
        alerted = np.isin(state.status, (Status.ALERTED, Status.MOVING, Status.BLOCKED))
        allowed = alerted if alerted.any() else allowed
    return np.flatnonzero(allowed), np.flatnonzero(allowed)


def _lay(world: World, kind: CardKind, turn: int, place: int) -> Card:
    board, rules = world.board, world.rules.cards
    minutes = {
        CardKind.ACCIDENT: rules.accident_min,
        CardKind.JAM: rules.jam_min,
        CardKind.CRUSH: rules.crush_min,
        CardKind.POWER_CUT: rules.power_cut_min,
    }
    for_good = kind in (CardKind.ROADWORKS, CardKind.REINFORCEMENTS)
    span = turn_span(world.rules, turn)
    until_min = span.start_min + minutes.get(kind, span.minutes)
    card = Card(kind, turn, turn_span(world.rules, world.turns).end_min if for_good else until_min)
    if kind in ON_LINKS:
        return card._replace(hexes=tuple(board.links.ends[place].tolist()), link=place)
    if kind is CardKind.CRUSH:
        return card._replace(hexes=(int(board.shelters.hex[place]),), shelter=place)
    if kind is CardKind.REINFORCEMENTS:
        return card
    around = board.disc(place, rules.area_hexes if kind in PASSING else rules.sector_hexes).tolist()
    return card._replace(hexes=(place, *(row for row in around if row != place)))


def _take_effect(board: Board, state: State, card: Card) -> None:
    """What a card does at once. Those that last are read wherever they matter."""
    rules, hexes = board.rules, np.array(card.hexes, np.int64)
    if card.kind is CardKind.COUNTERFLOW:
        lost = rules.cards.counterflow_min / rules.clock.step_min
        state.progress[hexes] = np.maximum(state.progress[hexes] - lost, 0)
    elif card.kind is CardKind.REINFORCEMENTS:
        state.units = reinforce(board, state.units, UnitKind.PATROL, rules.cards.reinforcements)
    elif card.kind is CardKind.POLITICAL:
        state.demand = card.hexes
    elif card.kind is CardKind.RUMOUR:
        hear_rumour(board, state, hexes)


def _event(board: Board, card: Card) -> Event:
    values: dict[str, object] = {"until": time_of_day(board.opening, card.until_min)}
    if card.hexes:
        values["hex"] = board.labels[card.hexes[0]]
        values["quarter"] = board.quarter_names[board.quarter[card.hexes[0]]]
    if card.link >= 0:
        values["other"] = board.labels[card.hexes[1]]
        values["street"] = board.links.names[card.link] or message("game.unnamed_street")
    if card.shelter >= 0:
        values["shelter"] = board.shelters.names[card.shelter]
    if card.kind is CardKind.REINFORCEMENTS:
        values["count"] = board.rules.cards.reinforcements
    if card.kind is CardKind.POLITICAL:
        values["cost"] = board.rules.politics.refusal_cost
    said = message(f"game.card.{card.kind}", **values)
    return Event(card.turn, "card", said, card.hexes, card.kind in SECRET)
