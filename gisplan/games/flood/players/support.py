"""Where the planner sends its pumps and patrols: to the evacuations that the water may overtake."""

from typing import NamedTuple

import numpy as np

from gisplan.games.flood.board.counters import Job, Status, UnitKind
from gisplan.games.flood.board.opening import turn_holding
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.orders.expectation import arrival_min
from gisplan.games.flood.orders.reservations import Trip
from gisplan.games.flood.players.deadlines import Deadlines
from gisplan.games.flood.players.moves import ranked, send_nearest
from gisplan.games.flood.turn import link_costs

MARGIN_STEPS = 2  # for failed rolls and crowding
MOST_PUMPS_A_ROUTE = 2


class Late(NamedTuple):
    """An evacuation that the water may overtake."""

    trip: Trip
    due: int  # the step by which it should be in
    overrun: int  # steps between its route closing and that


def support(knowledge: Knowledge, storm: Deadlines, trips: list[Trip], most: int) -> list[str]:
    trips = [trip for trip in trips if storm.hazard.threatened[trip.hex] and len(trip.links)]
    if most <= 0 or not trips:
        return []
    late, step_min = [], knowledge.board.rules.clock.step_min
    for trip in trips:
        due = min(arrival_min(knowledge, trip) // step_min + MARGIN_STEPS, storm.last_step)
        if (overrun := due - int(storm.link_step[trip.links].min())) > 0:
            late.append(Late(trip, due, overrun))
    if not late:
        return []
    pumps = _pumps(knowledge, storm, late, (most + 1) // 2)
    return pumps + _escorts(knowledge, late, most - len(pumps))


def _pumps(knowledge: Knowledge, storm: Deadlines, late: list[Late], most: int) -> list[str]:
    """A link is worth the people whose whole route would stay open if it were pumped."""
    board, rules = knowledge.board, knowledge.board.rules
    if not rules.actions.pump_m:
        return []
    worth = np.zeros(len(board.links.ends))
    for trip, due, _ in late:
        closing = trip.links[storm.link_step[trip.links] < due]
        if len(closing) > MOST_PUMPS_A_ROUTE:
            continue
        due_turn = max(turn_holding(rules, due * rules.clock.step_min), knowledge.turn)
        deepest_m = storm.hazard.walk_m[knowledge.turn : due_turn + 1, closing].max()
        if deepest_m < rules.water.blocking_m + rules.actions.pump_m:
            worth[closing] += trip.people / len(closing)
    needed = {link for trip, _, _ in late for link in trip.links.tolist()}
    free = [
        unit
        for unit in knowledge.units
        if unit.kind is UnitKind.PUMP and not (unit.task and needed.intersection(unit.task.links))
    ]
    worth[link_costs.tasked(knowledge.units, Job.PUMP)] = 0
    targets = (tuple(board.links.ends[link].tolist()) for link in ranked(worth))
    return send_nearest(knowledge, free, Job.PUMP, targets, most)


def _escorts(knowledge: Knowledge, late: list[Late], most: int) -> list[str]:
    """A patrol doubles the pace, so it can make up about half of the steps still to walk."""
    worth, progress = np.zeros(knowledge.board.hexes), knowledge.board.rules.progress
    if progress.escorted <= progress.alone:
        return []
    for trip, due, overrun in late:
        walking_steps = due - MARGIN_STEPS - knowledge.minute / knowledge.board.rules.clock.step_min
        if overrun - MARGIN_STEPS <= walking_steps / 2:
            worth[trip.hex] += trip.people * min(overrun, MARGIN_STEPS + 1)
    worth[knowledge.status == Status.BLOCKED] = 0
    patrols = [unit for unit in knowledge.units if unit.kind is UnitKind.PATROL]
    free = [unit for unit in patrols if unit.destination is None or not worth[unit.destination]]
    worth[[unit.destination for unit in patrols if unit.destination is not None]] = 0
    return send_nearest(knowledge, free, Job.MOVE, ((row,) for row in ranked(worth)), most)
