"""Choose works for people, and for damage, on storms that serve for nothing else.

Drawn works and buses are simulated one by one. A few ways to split the budget between them and our
own suggestions are then simulated whole, and each goal takes the plan that does most for it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.planning.storms import trials
from gisplan.planning.storms.trials import Purpose
from gisplan.planning.study import Runner, Study, run_trial
from gisplan.planning.works.gains import Gains, gains_of
from gisplan.planning.works.options import (
    GOALS,
    Goal,
    Option,
    Terms,
    cost_of,
    list_options,
    more_buses,
    works_of,
    zones_of,
)
from gisplan.planning.works.portfolio import Average, average_classes, choose, knapsack
from gisplan.planning.works.testbed import Testbed
from gisplan.progress import report
from gisplan.rules.works import Works

SPLITS = 1, 1 / 2, 1 / 4, 1 / 8, 0  # shares of the budget that may go to drawn works and buses
MOST_STARTS = 8
LIGHTER = 0.9  # these frequent storms are so much of the check's, so that the two sets share none


class Choice:
    """Searches the options for the best set of works for each goal."""

    def __init__(self, study: Study, terms: Terms, count: int, seed: int, run: Runner) -> None:
        self.study, self.terms, self._run = study, terms, run
        storms = trials.draw(study.family, study.rules.planning, count, seed, Purpose.CHOOSE)
        frequent = trials.frequent(study.family)
        frequent = [replace(each, rain_share=each.rain_share * LIGHTER) for each in frequent]
        self.bed = Testbed(study, storms, frequent, run, "Trying works")
        self._estimates: dict[Works, tuple[list[Average], FloatArray]] = {}
        self._simulated = [*terms.candidates, *more_buses(study) * ("buses" in terms.kinds)]

    @cached_property
    def suggestions(self) -> tuple[Option, ...]:
        """Our own works, but for buses."""
        if not set(self.terms.kinds) - {"buses"}:
            return ()
        (pilot,) = self._run(run_trial, [trials.typical(self.study.family)], "Finding sites")
        return tuple(o for o in list_options(self.study, pilot) if o.kind in self.terms.kinds)

    @property
    def least_cost(self) -> float:
        return min((each.cost for each in (*self._simulated, *self.suggestions)), default=0)

    def best(self) -> dict[Goal, list[Option]]:
        """For each goal, roughly the best value first."""
        if not any(self.terms.affords([each]) for each in (*self._simulated, *self.suggestions)):
            return {goal: [] for goal in GOALS}
        plans = [plan for goal in GOALS for plan in self._plans(goal)]
        return {goal: self._best_of(goal, plans) for goal in GOALS}

    def _best_of(self, goal: Goal, plans: list[list[Option]]) -> list[Option]:
        """By simulation. Each work in a plan must earn its place, and of equals the first wins."""
        gains = self.bed.gains(goal, [works_of(plan) for plan in plans])
        needed = [sum(self.bed.least(goal, each) for each in plan) for plan in plans]
        return plans[int(np.argmax(gains - needed))]

    def _plans(self, goal: Goal) -> Iterator[list[Option]]:
        bed, budget = self.bed, self.terms.budget
        options = [each for each in self._simulated if self.terms.affords([each])]
        gains = bed.local_gains(goal, [each.works for each in options])
        least = np.array([bed.least(goal, each) for each in options])
        costs = np.array([each.cost for each in options])
        shares = SPLITS if self.suggestions and np.isfinite(budget) else SPLITS[:1]
        picks = dict.fromkeys(tuple(pick(gains, least, costs, budget * share)) for share in shares)
        for number, rows in enumerate(picks):
            plan = [options[row] for row in rows]
            plan = self._topped_up(goal, plan) if plan and number == 0 else plan
            yield [*plan, *self._suggested(goal, plan)]

    def _topped_up(self, goal: Goal, plan: list[Option]) -> list[Option]:
        """Try each other candidate on top of a plan: a pump may help only behind its wall."""
        while others := [
            [*plan, each]
            for each in self.terms.candidates
            if each not in plan and self.terms.affords([*plan, each])
        ]:
            best = self._best_of(goal, [plan, *others])
            if best is plan:
                break
            plan = best
        return plan

    def _suggested(self, goal: Goal, plan: list[Option]) -> list[Option]:
        """The best of our own works for what is left of the budget, with a plan built."""
        options, study = self.suggestions, self.study
        left = min(self.terms.budget - cost_of(plan), cost_of(options))
        useful = [each for each in options if goal == "people" or each.kind == "drains"]
        if not any(each.cost <= left for each in useful):
            return []
        built = works_of(each for each in plan if each.kind != "buses")
        classes, prevented_m2 = self._estimated(tuple(sorted(built, key=repr)))
        report("Choosing works")
        if goal == "damage":
            least = np.array([self.bed.least(goal, each) for each in options])
            return knapsack(options, prevented_m2 - least, left)
        rules = study.rules.planning
        shelters = works_of(each for each in options if each.kind == "shelter")
        places = study.network((*sorted(built, key=repr), *shelters)).places
        provided_for = places / max(1 - rules.friends_share, 1e-3)
        return choose(classes, options, provided_for, left, rules.caution_share)

    def _estimated(self, built: Works) -> tuple[list[Average], FloatArray]:
        """What each suggestion does for people, by class of storm, and the damage it prevents."""
        if built not in self._estimates:
            bed, options = self.bed, self.suggestions
            prevented_m2: list[FloatArray] = []
            # A new price must not make a storm be solved again.
            unpriced = tuple(replace(each, cost=0) for each in options)
            tasks = [(trial, built, unpriced) for trial in bed.floods]

            def storms() -> Iterator[Gains]:
                for number, each in enumerate(self._run(gains_of, tasks, "Placing works")):
                    prevented_m2.append(each.prevented_m2)
                    if number < bed.count:
                        yield each

            zones = zones_of(self.study.network()).max() + 1
            classes = average_classes(storms(), bed.count, len(options), zones)
            self._estimates[built] = classes, bed.weights["damage"] @ np.array(prevented_m2)
        return self._estimates[built]


def pick(gains: FloatArray, least: FloatArray, costs: FloatArray, budget: float) -> list[int]:
    """The rows of `gains` (works, places) that do most together, less the `least` of each.

    At each place only the best of the works counts, so two walls for one street are not both
    taken; harm adds up. The search is greedy, from each of the few greatest works in turn.

    >>> gains = np.array([[9.0, 0], [8, 0], [0, 5]])
    >>> [sorted(pick(gains, np.ones(3), np.array([3, 1, 1]), sum_)) for sum_ in (1, 3, 9)]
    [[1], [1, 2], [0, 2]]
    """
    good, fixed = gains.clip(0), gains.clip(max=0).sum(axis=1) - least

    def worth(rows: list[int]) -> float:
        return float(good[rows].max(axis=0, initial=0).sum() + fixed[rows].sum())

    def filled(rows: list[int]) -> list[int]:
        while True:
            added = (good - good[rows].max(axis=0, initial=0)).clip(0).sum(axis=1) + fixed
            added[costs > budget * (1 + 1e-9) - costs[rows].sum()] = 0
            if not (added > 0).any():
                return rows
            rows = [*rows, int((added / costs).argmax())]
            for row in rows[:-1]:
                if worth(rest := [each for each in rows if each != row]) >= worth(rows):
                    rows = rest

    greatest = np.argsort(-gains.sum(axis=1), kind="stable")
    starts = [[int(row)] for row in greatest if costs[row] <= budget * (1 + 1e-9)][:MOST_STARTS]
    return max(map(filled, [[], *starts]), key=lambda rows: (worth(rows), -costs[rows].sum()))
