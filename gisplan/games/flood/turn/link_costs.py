"""What it costs to use each link, given some water, the cards in force and the units at work.

The engine gives these functions the true water; the centre gives them the water that it knows of.
"""

from collections.abc import Iterable

import numpy as np

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.games.flood.board.counters import CLEAR, Card, CardKind, Job, Unit, UnitStatus
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked


def in_force(cards: Iterable[Card], minute: int, *kinds: CardKind) -> list[Card]:
    return [card for card in cards if card.kind in kinds and minute < card.until_min]


def under_card(board: Board, cards: Iterable[Card], minute: int, kind: CardKind) -> BoolArray:
    """The hexes that cards of one kind cover."""
    return marked(board, [row for card in in_force(cards, minute, kind) for row in card.hexes])


def held(units: Iterable[Unit], job: Job) -> list[int]:
    """The links on which a job is in effect, which it is for as long as its unit stays."""
    return tasked((unit for unit in units if unit.status is UnitStatus.ON_STATION), job)


def tasked(units: Iterable[Unit], job: Job) -> list[int]:
    """The links to which units have been sent for a job, whether or not they are there yet."""
    tasks = (unit.task for unit in units)
    return [link for task in tasks if task and task.job is job for link in task.links]


def cut_by_cards(
    board: Board, cards: Iterable[Card], units: Iterable[Unit], minute: int
) -> BoolArray:
    """The links under roadworks, or under an accident that nobody has cleared."""
    cut = np.zeros(len(board.links.ends), bool)
    for card in in_force(cards, minute, CardKind.ACCIDENT, CardKind.ROADWORKS):
        cut[card.link] |= card.kind is CardKind.ROADWORKS or card.link not in held(units, Job.CLEAR)
    return cut


def jammed(board: Board, cards: Iterable[Card], units: Iterable[Unit], minute: int) -> BoolArray:
    """The links that touch a traffic jam, unless cleared."""
    if not in_force(cards, minute, CardKind.JAM):
        return np.zeros(len(board.links.ends), bool)
    jam, ends = under_card(board, cards, minute, CardKind.JAM), board.links.ends
    links: BoolArray = jam[ends[:, 0]] | jam[ends[:, 1]]
    links[held(units, Job.CLEAR)] = False
    return links


def clearable(board: Board, cards: Iterable[Card], minute: int, link: int) -> bool:
    """Whether an accident or a jam lies on a link."""
    accident = any(card.link == link for card in in_force(cards, minute, CardKind.ACCIDENT))
    return accident or bool(jammed(board, cards, (), minute)[link])


def crushed(board: Board, cards: Iterable[Card], minute: int) -> BoolArray:
    """The shelters that a crush has closed."""
    closed = np.zeros(len(board.shelters.hex), bool)
    closed[[card.shelter for card in in_force(cards, minute, CardKind.CRUSH)]] = True
    return closed


def walk_costs(board: Board, closed: BoolArray, units: Iterable[Unit]) -> FloatArray:
    """Steps on foot. A footbridge restores a closed link."""
    costs = np.where(closed, np.inf, board.links.walk_steps)
    bridged = held(units, Job.FOOTBRIDGE)
    costs[bridged] = board.links.walk_steps[bridged]
    return costs


def drive_costs(board: Board, drive_class: IntArray, cut: BoolArray, jam: BoolArray) -> FloatArray:
    """Move points: the link's cost and the water's surcharge, more in a jam."""
    rules = board.rules
    surcharges = np.array([0, rules.services.slowed_cost, rules.services.blocking_cost, np.inf])
    surcharge = (surcharges * board.scale).take(np.maximum(drive_class, CLEAR), mode="clip")
    costs: FloatArray = board.links.drive_cost + surcharge
    costs[jam] *= rules.cards.jam_factor
    costs[cut] = np.inf
    return costs
