"""The orders that give a unit a task: `move`, `pump`, `footbridge` and the other jobs."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gisplan.games.flood.board.counters import ROUNDING, Job, Task, Unit, UnitKind, UnitStatus
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.paths import marked, shortest_path
from gisplan.games.flood.board.world import World
from gisplan.games.flood.orders.grammar import (
    NAME,
    Refusal,
    misspelt,
    plain_words,
    read_hex,
    read_place,
)
from gisplan.games.flood.orders.order import Order, Preview
from gisplan.games.flood.state import State
from gisplan.games.flood.turn import link_costs
from gisplan.games.flood.turn.units import move_points, work_min
from gisplan.language.message import Message, message

if TYPE_CHECKING:
    from gisplan.games.flood.orders.desk import Desk

ABLE = {
    Job.MOVE: (UnitKind.PATROL, UnitKind.PUMP),
    Job.PUMP: (UnitKind.PUMP,),
    Job.FOOTBRIDGE: (UnitKind.PUMP,),
    Job.CLEAR: (UnitKind.PATROL, UnitKind.PUMP),
    Job.CORRIDOR: (UnitKind.PATROL,),
    Job.SUPPLY: (UnitKind.BOAT,),
}
ONE_HEX = (Job.MOVE, Job.SUPPLY)  # any other job names two
ON_A_CROSSING = (Job.PUMP, Job.FOOTBRIDGE, Job.CLEAR)
CROSSINGS_LISTED = 4


@dataclass(frozen=True)
class Assign(Order):
    """An order that sends one unit to a job."""

    verbs = tuple(Job)

    name: str  # of the unit
    task: Task
    unit: int = -1  # settled by the desk, as the task's links are

    @classmethod
    def read(cls, board: Board, verb: str, words: list[str]) -> "Assign":
        job, (name, *places) = Job(verb), plain_words(words) or [""]
        if job in ON_A_CROSSING and len(places) == 1 and places[0].startswith(NAME):
            return cls(name.upper(), Task(job, _crossing(board, places[0])))
        if len(places) != (1 if job in ONE_HEX else 2):
            raise misspelt(verb)
        return cls(name.upper(), Task(job, tuple(read_hex(board, word) for word in places)))

    def judge(self, desk: "Desk") -> "Assign":
        units, job = desk.knowledge.units, self.task.job
        names = [unit.name for unit in units]
        if self.name not in names:
            raise Refusal("unit", word=self.name[:40], units=", ".join(names))
        unit = units[names.index(self.name)]
        if unit.kind not in ABLE[job]:
            deed, kind = message(f"game.job.{job}"), message(f"game.unit.{unit.kind}")
            raise Refusal("unable", unit=unit.name, kind=kind, job=deed)
        desk.check_no_convoy()
        if unit.name in desk.tasked or (unit.kind is UnitKind.BOAT and unit.task):
            raise Refusal("busy", unit=unit.name)
        task = _with_links(desk, self.task)
        if task == unit.task:
            raise Refusal("already_tasked", unit=unit.name)
        _check_reachable(desk, unit, task)
        desk.tasked.append(unit.name)
        return replace(self, task=task, unit=names.index(self.name))

    def title(self, desk: "Desk") -> Message:
        unit = message(f"flood.unit.kind.{desk.knowledge.units[self.unit].kind}", name=self.name)
        return message("play.order.task", unit=unit, task=task_title(desk.board, self.task))

    def preview(self, desk: "Desk") -> Preview:
        known, board, task = desk.knowledge, desk.board, self.task
        unit = known.units[self.unit]
        route, travel_steps = (unit.hex, *task.hexes), 0
        if unit.kind is not UnitKind.BOAT:
            path = shortest_path(board, known.drive_costs, unit.hex, marked(board, task.hexes))
            assert path
            route, left = tuple(path.hexes.tolist()), 0.0
            points = move_points(board.rules, unit.kind)
            for cost in known.drive_costs[path.links]:
                if cost > left + ROUNDING:
                    steps = math.ceil(cost / points - ROUNDING)
                    travel_steps, left = travel_steps + steps, steps * points
                left -= cost
        step_min = board.rules.clock.step_min
        minutes = max(travel_steps * step_min + work_min(board.rules, task.job), step_min)
        dropped = unit.task and message("play.order.drops", task=task_title(board, unit.task))
        return Preview(
            warnings=(dropped,) if dropped else (),
            undoes=unit.task is not None and unit.task.job is not Job.MOVE,
            hexes=task.hexes,
            route=route,
            links=task.links,
            arrival_min=known.minute + minutes,
        )

    def carry_out(self, world: World, state: State) -> None:
        unit = state.units[self.unit].afresh(UnitStatus.MOVING, self.task)
        state.units = (*state.units[: self.unit], unit, *state.units[self.unit + 1 :])


def task_title(board: Board, task: Task) -> Message:
    """The job and its place: a hex and its quarter, or a crossing and its street."""
    place, where = (
        "-".join(board.labels[row] for row in task.hexes),
        board.quarter_of(task.hexes[0]),
    )
    if task.job in ON_A_CROSSING:
        where = board.links.names[task.links[0]] or where
    return message("play.order.job", job=message(f"play.job.{task.job}"), place=place, where=where)


def _crossing(board: Board, word: str) -> tuple[int, ...]:
    """The two hexes of a street that runs between no others."""
    name, links = read_place(board, word).name, board.links
    ends = links.ends[[n for n, each in enumerate(links.names) if each == name]].tolist()
    if not ends:
        raise Refusal("no_link")
    if len(ends) > 1:
        pairs = ", ".join(
            f"{board.labels[a]} {board.labels[b]}" for a, b in ends[:CROSSINGS_LISTED]
        )
        raise Refusal("crossings", street=name, count=len(ends), pairs=pairs)
    return tuple(ends[0])


def _with_links(desk: "Desk", task: Task) -> Task:
    board, known = desk.board, desk.knowledge
    if task.job in ONE_HEX:
        return task
    if task.job is Job.CORRIDOR:
        return _corridor(desk, *task.hexes)
    link = board.link_between(*task.hexes)
    if link < 0 or not board.links.road_class[link]:
        raise Refusal("no_link")
    if task.job is Job.FOOTBRIDGE and np.isinf(board.links.walk_steps[link]):
        raise Refusal("no_link")
    if task.job is Job.CLEAR and not link_costs.clearable(board, known.cards, known.minute, link):
        raise Refusal("nothing_to_clear")
    return Task(task.job, tuple(sorted(task.hexes)), (link,))


def _corridor(desk: "Desk", start: int, end: int) -> Task:
    board = desk.board
    path = shortest_path(board, desk.knowledge.walk_costs, start, marked(board, (end,)))
    if path is None or start == end:
        raise Refusal("no_corridor")
    longest = max(round(board.rules.actions.corridor_hexes / board.scale), 1)
    if len(path.links) > longest:
        raise Refusal("long_corridor", count=longest)
    return Task(Job.CORRIDOR, (start,), tuple(path.links.tolist()))


def _check_reachable(desk: "Desk", unit: Unit, task: Task) -> None:
    board = desk.board
    if unit.kind is UnitKind.BOAT:
        if not board.present[task.hexes[0]]:
            raise Refusal("nobody")
    elif (
        shortest_path(board, desk.knowledge.drive_costs, unit.hex, marked(board, task.hexes))
        is None
    ):
        raise Refusal("no_route", unit=unit.name)
