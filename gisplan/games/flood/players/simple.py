"""Players that do not look ahead: `none`, `blanket` and `reactive`."""

import numpy as np

from gisplan.arrays import IntArray
from gisplan.games.flood.board.counters import BLOCKING, SLOWED, Directive, Job, Status, UnitKind
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.players.moves import best_centre, ranked, send_nearest
from gisplan.games.flood.turn import link_costs

SMALL_BRUSH = 7
SCOUTS_A_TURN = 3


def idle(knowledge: Knowledge) -> list[str]:
    return []


def blanket(knowledge: Knowledge) -> list[str]:
    """Order everyone out, the most crowded places first, as fast as the centre can."""
    strokes = _cover(knowledge, knowledge.board.no_upper_floor + 1, knowledge.brush, "evacuate")
    return ["obey", *strokes] if knowledge.demand else strokes


def reactive(knowledge: Knowledge) -> list[str]:
    """Evacuate the flood zone where water has been seen, pump where people are stuck, and scout.

    Residents often report class 1 on a dry street, so their word counts only from class 2.
    """
    picture = knowledge.picture
    wet = picture.hex_class >= np.where(picture.hex_exact, SLOWED, BLOCKING)
    orders = _cover(
        knowledge, wet * knowledge.zone.people, min(SMALL_BRUSH, knowledge.brush), "evacuate zone"
    )
    orders += _pump_out(knowledge, knowledge.orders_allowed - len(orders))
    orders += _scout(knowledge, min(knowledge.orders_allowed - len(orders), SCOUTS_A_TURN))
    if knowledge.demand:
        orders.append("obey" if wet[list(knowledge.demand)].any() else "refuse")
    return orders


def _cover(knowledge: Knowledge, people: IntArray, brush: int, verb: str) -> list[str]:
    board, orders = knowledge.board, list[str]()
    unordered = board.active & (knowledge.directive == Directive.NONE)
    worth = np.where(unordered & (board.present > 0), people, 0.0)
    worth[list(knowledge.demand)] = 0
    while len(orders) < knowledge.orders_allowed:
        centre = best_centre(knowledge, worth, brush)
        if centre is None:
            break
        worth[board.disc(centre, brush)] = 0
        orders.append(f"{verb} {board.labels[centre]} brush {brush}")
    return orders


def _pump_out(knowledge: Knowledge, most: int) -> list[str]:
    board, ends = knowledge.board, knowledge.board.links.ends
    free = [unit for unit in knowledge.units if unit.kind is UnitKind.PUMP and not unit.task]
    if not free or not board.rules.actions.pump_m:
        return []
    stuck = (knowledge.ordered_out - knowledge.arrived) * (knowledge.status == Status.BLOCKED)
    worth = stuck[ends].max(axis=1) * (knowledge.picture.walk_class == BLOCKING)
    worth[np.isinf(board.links.walk_steps)] = 0
    worth[link_costs.tasked(knowledge.units, Job.PUMP)] = 0
    targets = (tuple(ends[link].tolist()) for link in ranked(worth.astype(float)))
    return send_nearest(knowledge, free, Job.PUMP, targets, most)


def _scout(knowledge: Knowledge, most: int) -> list[str]:
    """Patrols take turns to visit the flood zones that the centre knows least about."""
    board, picture = knowledge.board, knowledge.picture
    patrols = [unit for unit in knowledge.units if unit.kind is UnitKind.PATROL]
    free = [unit for unit in patrols if unit.destination in (None, unit.hex)]
    doubt = np.where(picture.hex_exact, knowledge.turn - 1 - picture.hex_turn, knowledge.turn)
    worth = (knowledge.zone.people * doubt * (knowledge.directive == Directive.NONE)).astype(float)
    worth[[unit.destination for unit in patrols if unit.destination is not None]] = 0
    targets: list[tuple[int, ...]] = []
    while len(targets) < most and worth.max() > 0:
        targets.append((int(worth.argmax()),))
        worth[board.disc(targets[-1][0], knowledge.brush)] = 0
    return send_nearest(knowledge, free, Job.MOVE, targets, most)
