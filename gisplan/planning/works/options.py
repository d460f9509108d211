"""The works that could be built, the terms of the choice, and the zones that count effects."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import h3
import numpy as np
import pandas as pd

from gisplan.arrays import FloatArray, IntArray
from gisplan.district.model import OFF_BOARD
from gisplan.impact.graph import Graph
from gisplan.language.message import Message
from gisplan.planning.plan.network import Network
from gisplan.planning.storms.outcome import Outcome
from gisplan.planning.study import Study
from gisplan.rules.works import MOST_BUSES, AnyKind, Work, WorkKind, Works

# Up to this many hexes, each is a zone. Past it, a zone is the seven or so of one H3 parent.
MOST_SINGLE_HEXES = 80
BUS_LOTS = 0.5, 1, 2  # of the fleet, or of FEWEST_BUSES
FEWEST_BUSES = 10

Goal = Literal["people", "damage"]
GOALS: tuple[Goal, ...] = "people", "damage"
OUR_KINDS: tuple[AnyKind, ...] = "shelter", "drains", "underpass", "sirens", "station", "buses"


@dataclass(frozen=True)
class Option:
    """Works that are bought together: one, an underpass that spans hexes, or a user's scheme."""

    kind: AnyKind  # of the first
    places: tuple[str, ...]
    hexes: tuple[int, ...]  # where one of our suggestions stands or acts
    cost: float
    parts: Works = ()  # the works, unless their kind and places say all
    upkeep: float | None = None  # a year; this and the life are the ruleset's if None
    life_y: int | None = None

    @property
    def works(self) -> Works:
        return self.parts or tuple(Work(kind=self.kind, place=place) for place in self.places)


@dataclass(frozen=True)
class Terms:
    """What `invest` is asked. A kind of ours that has no cost in money cannot compete for money."""

    budget: float  # +inf for no limit
    goal: Goal = "people"
    kinds: tuple[AnyKind, ...] = OUR_KINDS  # those of our own that compete
    candidates: tuple[Option, ...] = ()  # the user's
    in_money: bool = False  # the budget, and all that competes for it
    currency: str = ""  # of the costs that are money, if anything names it
    notes: tuple[Message, ...] = ()  # on what was read, and what was left out

    @property
    def other_goal(self) -> Goal:
        return GOALS[self.goal == GOALS[0]]

    def affords(self, options: Iterable[Option]) -> bool:
        return cost_of(options) <= self.budget * (1 + 1e-9)


def cost_of(options: Iterable[Option]) -> float:
    return round(math.fsum(option.cost for option in options), 9)


def more_buses(study: Study) -> list[Option]:
    fleet = max(study.rules.evacuation.fleet.buses, FEWEST_BUSES)
    counts = dict.fromkeys(min(round(share * fleet), MOST_BUSES) for share in BUS_LOTS)
    return [
        Option("buses", (), (), n * study.rules.works.costs.bus, (Work(kind="buses", count=n),))
        for n in counts
    ]


def works_of(options: Iterable[Option]) -> Works:
    return tuple(work for option in options for work in option.works)


def zones_of(network: Network) -> IntArray:
    """Each hex's zone."""
    cells = network.district.hexes["h3"]
    if len(cells) <= MOST_SINGLE_HEXES:
        return np.arange(len(cells))
    return np.asarray(pd.factorize(cells.map(h3.cell_to_parent))[0])


def list_options(study: Study, pilot: Outcome) -> tuple[Option, ...]:
    """A shelter in each zone, placed by the `pilot` storm; each underpass; each quarter's works."""
    network = study.network()
    town = network.town
    dry = town.by_hex(town.people * ~pilot.flooded)
    cut_off = town.by_hex(town.people * pilot.cut_off)
    sites = _best_of_each(zones_of(network), cut_off + dry / 100)
    options = _with_a_door(study, [at_hexes(study, "shelter", [site]) for site in sites])
    options += [at_hexes(study, "underpass", hexes) for hexes in _underpasses(network)]

    wettest = _best_of_each(town.quarter, town.by_hex(town.people) - dry + dry / 100)
    if study.timed:
        options += [
            at_hexes(study, "station", [row]) for row in wettest if not network.measured[row]
        ]
    for quarter in town.quarter[wettest].tolist():
        if study.timed and not town.sirens[quarter]:
            options.append(_in_quarter(study, "sirens", quarter))
        if not study.maps:
            options.append(_in_quarter(study, "drains", quarter))
    return tuple(option for option in options if not set(option.works) & set(study.works))


def at_hexes(study: Study, kind: WorkKind, hexes: list[int]) -> Option:
    labels = tuple(study.district.hexes["label"].iloc[hexes])
    return Option(kind, labels, tuple(hexes), study.rules.works.costs.of(kind) * len(hexes))


def _with_a_door(study: Study, shelters: list[Option]) -> list[Option]:
    """Leave out a shelter that nobody could enter, as in a hex whose only street is a bridge."""
    built = study.network(works_of(shelters))
    new = built.shelters[len(study.network().shelters) :]
    entered = set(built.street_hex[built.door[new]].tolist())
    return [option for option in shelters if option.hexes[0] in entered]


def _in_quarter(study: Study, kind: WorkKind, quarter: int) -> Option:
    town = study.network().town
    hexes = tuple(np.flatnonzero(town.quarter == quarter).tolist())
    return Option(kind, (town.quarter_names[quarter],), hexes, study.rules.works.costs.of(kind))


def _best_of_each(group: IntArray, score: FloatArray) -> list[int]:
    """The hex with the highest score in each group, if that score is above zero."""
    order = np.lexsort((-score, group))
    best = order[np.unique(group[order], return_index=True)[1]]
    return [int(row) for row in best if score[row] > 0]


def _underpasses(network: Network) -> list[list[int]]:
    """The hexes of each underpass on foot. Raising only its half in one hex would open nothing."""
    graph, hexes = network.walking, len(network.hex_people)
    below = (network.district.streets["structure"] == "underpass").to_numpy() & graph.usable
    streets = np.flatnonzero(below & (network.street_hex != OFF_BOARD))
    rows = network.street_hex[streets]
    every = np.ones(2 * len(streets), bool)
    joins = Graph(np.tile(rows, 2), hexes + graph.ends(streets), every, hexes + graph.nodes)
    component = joins.components(every)[rows]
    return [np.unique(rows[component == each]).tolist() for each in np.unique(component)]
