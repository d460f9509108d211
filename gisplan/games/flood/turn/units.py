"""Patrols, pump trucks and boats: how many there are, how they move, and how long work takes."""

import math
from functools import cache, partial

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.games.flood.board.counters import (
    CLEAR,
    ROUNDING,
    Event,
    Job,
    Task,
    Unit,
    UnitKind,
    UnitStatus,
    convoy_under_way,
)
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked, shortest_path
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.state import State
from gisplan.games.flood.turn import link_costs
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules

PREFIXES = {UnitKind.PATROL: "", UnitKind.PUMP: "P", UnitKind.BOAT: "B"}
MOST_UNITS = 500  # of one kind


def muster(board: Board) -> tuple[Unit, ...]:
    """The units on duty at the opening, shared among their bases."""
    services = board.rules.services
    units: tuple[Unit, ...] = ()
    for kind, count in zip(
        UnitKind, (services.patrols, services.pumps, services.boats), strict=True
    ):
        scaled = min(max(round(count * board.fleet_share), min(count, 1)), MOST_UNITS)
        on_duty = math.ceil(scaled / 2) if board.opening.half_staff else scaled
        units = reinforce(board, units, kind, on_duty)
    return units


def reinforce(
    board: Board, units: tuple[Unit, ...], kind: UnitKind, count: int
) -> tuple[Unit, ...]:
    bases = board.police if kind is UnitKind.PATROL else board.depots
    first = sum(unit.kind is kind for unit in units)
    return units + tuple(
        Unit(f"{PREFIXES[kind]}{number + 1}", kind, int(bases[number % len(bases)]))
        for number in range(first, first + count)
    )


def move_points(rules: Rules, kind: UnitKind) -> float:
    return rules.services.patrol_points if kind is UnitKind.PATROL else rules.services.pump_points


def work_min(rules: Rules, job: Job) -> int:
    """The minutes, after the travel, before a job has its effect."""
    return {
        Job.MOVE: 0,
        Job.PUMP: rules.actions.pump_min,
        Job.FOOTBRIDGE: rules.actions.footbridge_min,
        Job.CLEAR: rules.actions.clear_min,
        Job.CORRIDOR: rules.actions.corridor_min,
        Job.SUPPLY: rules.supplies.boat_min,
    }[job]


def covered(board: Board, units: tuple[Unit, ...], kind: UnitKind, size: int = 1) -> BoolArray:
    """The ground round the units of one kind, except those that a convoy has taken."""
    mask = np.zeros(board.hexes, bool)
    for row in {u.hex for u in units if u.kind is kind and u.status is not UnitStatus.CONVOY}:
        mask[board.disc(row, size)] = True
    return mask


def advance_units(knowledge: Knowledge, state: State) -> None:
    """Each unit either travels or works. It meets the water as the last step left it."""
    board = knowledge.board
    if convoy_under_way(state.directive, state.status):
        state.units = tuple(unit.afresh(UnitStatus.CONVOY) for unit in state.units)
        return
    cut = link_costs.cut_by_cards(board, state.cards, state.units, state.minute)
    worse = cut | (state.drive_class > np.maximum(state.picture.drive_class, CLEAR))
    steps = state.span.steps(board.rules)
    advanced, true_costs = [], cache(partial(_true_costs, board, state))
    for unit in state.units:
        if unit.task is None:
            after = unit.afresh()
        elif unit.kind is UnitKind.BOAT or unit.hex in unit.task.hexes:
            after = _work(board, state, unit, unit.task)
        else:
            after = _travel(knowledge, unit, unit.task, true_costs(), worse, steps)
        advanced.append(after)
        if after.status is not unit.status and after.task:
            if after.status is UnitStatus.BLOCKED:
                _report(board, state, after, "unit_blocked", after.hex)
            elif after.status is UnitStatus.ON_STATION:
                _report(board, state, after, f"unit_{after.task.job}", after.hex)
    state.units = tuple(advanced)


def release_from_convoy(state: State) -> None:
    if not convoy_under_way(state.directive, state.status):
        state.units = tuple(
            unit.afresh() if unit.status is UnitStatus.CONVOY else unit for unit in state.units
        )


def _travel(
    knowledge: Knowledge,
    unit: Unit,
    task: Task,
    costs: FloatArray,
    worse: BoolArray,
    time_steps: float,
) -> Unit:
    """Follow the best known route as far as the points go, or until the way is worse than known."""
    board = knowledge.board
    path = shortest_path(board, knowledge.drive_costs, unit.hex, marked(board, task.hexes))
    if path is None:
        return unit._replace(status=UnitStatus.BLOCKED, route=(), unreachable=True)
    points = move_points(board.rules, unit.kind) * time_steps + unit.spare_points
    spent = np.cumsum(costs[path.links])
    steps, status = 0, UnitStatus.MOVING
    for link, cost in zip(path.links, spent, strict=True):
        if worse[link]:
            status = UnitStatus.BLOCKED
        if worse[link] or cost > points + ROUNDING:
            break
        steps += 1
    if steps == len(path.links):
        status = UnitStatus.WORKING if work_min(board.rules, task.job) else UnitStatus.ON_STATION
    here, route = int(path.hexes[steps]), tuple(path.hexes[steps:].tolist())
    spare = points if not steps and status is UnitStatus.MOVING else 0.0
    return Unit(
        unit.name, unit.kind, here, status, task, route if route[1:] else (), spare_points=spare
    )


def _true_costs(board: Board, state: State) -> FloatArray:
    jam = link_costs.jammed(board, state.cards, state.units, state.minute)
    return link_costs.drive_costs(board, state.drive_class, np.zeros_like(jam), jam)


def _work(board: Board, state: State, unit: Unit, task: Task) -> Unit:
    if task.job is Job.CLEAR and not link_costs.clearable(
        board, state.cards, state.minute, task.links[0]
    ):
        return unit.afresh()
    if unit.status is UnitStatus.ON_STATION:
        return unit
    worked = unit.worked_min + state.span.minutes
    if worked < work_min(board.rules, task.job):
        status = UnitStatus.MOVING if task.job is Job.SUPPLY else UnitStatus.WORKING
        return unit._replace(status=status, worked_min=worked)
    if task.job is Job.SUPPLY:
        state.supplies[task.hexes[0]] += board.rules.supplies.boat_load
        _report(board, state, unit, "supplied", task.hexes[0])
        return unit.afresh()
    return unit._replace(status=UnitStatus.ON_STATION, worked_min=worked)


def _report(board: Board, state: State, unit: Unit, key: str, row: int) -> None:
    subject = message(f"game.unit_subject.{unit.kind}", unit=unit.name)
    said = message(f"game.event.{key}", unit=subject, hex=board.labels[row])
    state.events += (Event(state.turn, "unit", said, (row,)),)
