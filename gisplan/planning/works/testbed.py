"""Simulate sets of works on the same floods, and weigh what they do for people and for damage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.works import raised_homes_m
from gisplan.evacuation.response import Response
from gisplan.evacuation.water import StreetWater
from gisplan.impact.count import count as count_impact
from gisplan.planning.risk import Years
from gisplan.planning.storms.rainfall import Rainfall
from gisplan.planning.storms.trials import Trial
from gisplan.planning.stranded import stranded, usual_surprise
from gisplan.planning.study import Runner, Study
from gisplan.planning.works.benefits import annuity, life_cost
from gisplan.planning.works.options import Goal, Option
from gisplan.rules.works import LEAST_MONEY, WATER_WORKS, Works, water_works

LEAST_SAVED = 2  # people in the average storm: less is within the noise of the simulation
LEAST_PREVENTED_SHARE = 0.001  # of the town's damage


@dataclass(frozen=True, eq=False)
class Losses:
    """People and damage. The first axis is floods or, for one flood, sets of works."""

    unsaved: FloatArray
    hex_unsaved: FloatArray
    hex_must_leave: FloatArray
    hex_damage_m2: FloatArray

    @property
    def must_leave(self) -> FloatArray:
        return np.asarray(self.hex_must_leave.sum(axis=1, dtype=float))

    @property
    def damage_m2(self) -> FloatArray:
        return np.asarray(self.hex_damage_m2.sum(axis=1, dtype=float))


@dataclass(frozen=True, eq=False)
class TestedFlood:
    """One flood, with sets of works that all give the same water."""

    losses: Losses
    ground_m: FloatArray  # at each home, where it is over a floor's height; else 0
    overtopped: BoolArray  # for each of the works that change the water


def simulate(study: Study, task: tuple[Trial, tuple[Works, ...]]) -> TestedFlood:
    """One storm's losses under each set of works. The sets share one solve of the water."""
    trial, sets = task
    flood = study.flood(trial, water_works(sets[0]), keep=True)
    readings, first_drop_min = flood.readings, Rainfall.of(flood.storm).first_drop_min
    response = Response.at(study.rules, trial.obedience, trial.haste)
    buildings, unsaved, by_hex = study.network().town.buildings, [], []
    for works in sets:
        # Water works act through the readings alone, so they need no network of their own.
        network = study.network(tuple(work for work in works if work.kind not in WATER_WORKS))
        town = network.town
        impact = count_impact(town, readings)
        water = StreetWater.in_town(town, readings, first_drop_min)
        surprise = usual_surprise(network, readings, impact, flood.defences, first_drop_min)
        left = stranded(network, impact, water, study.notice_min, response, surprise)
        at_homes = impact.must_leave(town), buildings.damage_m2(impact.peak_m)
        unsaved.append(left.unsaved)
        by_hex.append([left.by_hex, *map(town.by_hex, at_homes)])
    ground_m = readings.homes.peak_m
    over = {fate.name for fate in flood.defences if fate.outcome == "overtopped"}
    return TestedFlood(
        Losses(np.array(unsaved), *np.array(by_hex, np.float32).transpose(1, 0, 2)),
        np.where(buildings.flooded(ground_m), ground_m, np.float32(0)),
        np.array([work.place in over for work in water_works(sets[0])], bool),
    )


class Testbed:
    """Some storms and, if their chances are known, the frequent floods that go with them.

    People are weighed in the average storm. Damage is weighed per year, where that can be told.
    """

    def __init__(
        self, study: Study, storms: list[Trial], frequent: list[Trial], run: Runner, activity: str
    ) -> None:
        self.study, self.count, self._run, self._activity = study, len(storms), run, activity
        self.years = Years.of(study, [*storms, *frequent])
        self.floods = [*storms, *frequent] if self.years else storms
        average = (np.arange(len(self.floods)) < self.count) / self.count
        self.weights: dict[Goal, FloatArray] = {
            "people": average,
            "damage": self.years.weights[0] if self.years else average,
        }
        self._losses: dict[Works, Losses] = {}
        self._ground_m: dict[Works, csr_array] = {}
        self._overtopped: dict[Works, BoolArray] = {}

    def losses(self, sets: Iterable[Works]) -> list[Losses]:
        """For each set, by flood. Only new sets are simulated, so ask for many at once."""
        sets = [tuple(sorted(works, key=repr)) for works in sets]
        groups: dict[Works, list[Works]] = {}
        for works in dict.fromkeys(sets):
            if works not in self._losses:
                groups.setdefault(water_works(works), []).append(works)
        tasks = [(trial, tuple(group)) for group in groups.values() for trial in self.floods]
        records = self._run(simulate, tasks, self._activity)
        for water, group in groups.items():
            floods = [next(records) for _ in self.floods]
            self._ground_m[water] = csr_array(np.array([each.ground_m for each in floods]))
            self._overtopped[water] = np.array([each.overtopped for each in floods])
            parts = [vars(each.losses).values() for each in floods]
            stacked = [np.stack(part, axis=1) for part in zip(*parts, strict=True)]
            for number, works in enumerate(group):
                self._losses[works] = Losses(*(part[number] for part in stacked))
        return [self._losses[works] for works in sets]

    @cached_property
    def today_m2(self) -> float:
        """The town's damage with no new works."""
        return float(self.losses([()])[0].damage_m2 @ self.weights["damage"])

    def home_depth_m(self, works: Works) -> FloatArray:
        """(floods, homes), for a set that has been simulated. It is 0 where no floor can be wet."""
        raised_m = raised_homes_m(self.study.district, (*self.study.works, *works))
        return np.asarray(self._ground_m[water_works(works)].toarray() - raised_m).clip(0)

    def overtopped(self, works: Works) -> dict[str, int]:
        """In how many storms water comes over each wall or dike of a simulated set."""
        water = water_works(works)
        storms = self._overtopped[water][: self.count].sum(axis=0).tolist()
        return {work.place: count for work, count in zip(water, storms, strict=True) if count}

    def gains(self, goal: Goal, sets: Sequence[Works]) -> FloatArray:
        """For each set, the people that it saves or the damage that it prevents."""
        each = self.losses([(), *sets])
        totals = [found.unsaved if goal == "people" else found.damage_m2 for found in each]
        return np.asarray((totals[0] - np.array(totals[1:])) @ self.weights[goal])

    def local_gains(self, goal: Goal, sets: Sequence[Works]) -> FloatArray:
        """The same, with a column for each hex of each flood in which any set matters."""
        each = self.losses([(), *sets])
        local = [found.hex_unsaved if goal == "people" else found.hex_damage_m2 for found in each]
        gains = (local[0] - np.array(local)) * self.weights[goal][:, None]
        gains = gains.reshape(len(local), -1)[1:]
        return np.asarray(gains[:, gains.any(axis=0)])

    def noise(self, goal: Goal) -> float:
        """The gain or the harm that is too small to mean anything."""
        return LEAST_SAVED if goal == "people" else max(LEAST_PREVENTED_SHARE * self.today_m2, 1e-6)

    def least(self, goal: Goal, option: Option) -> float:
        """The gain under which a work is not worth building. For damage, it must pay its way."""
        return max(self.noise(goal), (goal == "damage" and self._break_even_m2(option)) or 0)

    def outlay(self, goal: Goal, option: Option) -> float:
        """What a gain is divided by to rank works, so that benefit-cost ratios come in order."""
        return (goal == "damage" and self._break_even_m2(option)) or option.cost

    def _break_even_m2(self, option: Option) -> float | None:
        price, rules = self.study.price, self.study.rules.damage
        if not (price and self.years and option.cost >= LEAST_MONEY):
            return None
        return life_cost(option, rules) / annuity(option, rules) / price.per_m2 / rules.loss_share
