"""Choose works on some storms, then measure them on others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from gisplan.arrays import FloatArray
from gisplan.evacuation.response import Response
from gisplan.evacuation.water import Water
from gisplan.impact.count import count as count_impact
from gisplan.planning.risk import Years
from gisplan.planning.storms import trials
from gisplan.planning.storms.rainfall import Rainfall
from gisplan.planning.storms.trials import Purpose, Trial
from gisplan.planning.stranded import stranded
from gisplan.planning.study import Runner, Study, readings_of, run_trial
from gisplan.planning.works.benefits import Benefit, benefit_of
from gisplan.planning.works.gains import prospects_of
from gisplan.planning.works.options import Option, at_hexes, list_options, works_of, zones_of
from gisplan.planning.works.portfolio import average_classes, choose
from gisplan.progress import report
from gisplan.rules.works import Costs, Work, Works

LEAST_SAVED = 2  # people in the average storm: less is within the noise of the simulation
MOST_ORDERS = 5  # each is another round of simulations


@dataclass(frozen=True, eq=False)
class Verdict:
    """People in one storm, for each of several sets of works."""

    must_leave: FloatArray
    unsaved: FloatArray
    damage_m2: FloatArray
    hex_must_leave: FloatArray  # by hex, with the set that is empty


@dataclass(frozen=True, eq=False)
class Investment:
    """Column k of a (storms, steps) array is with the first k of `chosen` built."""

    study: Study
    budget: float
    options: tuple[Option, ...]
    chosen: list[Option]
    unsaved: FloatArray
    must_leave: FloatArray
    unsaved_by_crowds: FloatArray  # for each storm, had the money gone where most people live
    hex_must_leave: FloatArray  # in the average storm, before any work
    damage_m2: FloatArray  # (floods, steps): the storms, then the lighter ones of `years`
    years: Years | None

    def prevented_m2(self, first: int, last: int) -> FloatArray:
        """In each flood, by the works from `first` up to `last`."""
        return np.asarray(self.damage_m2[:, first] - self.damage_m2[:, last])

    def benefit(self, first: int, last: int) -> Benefit | None:
        """Of those works. A cost that is still the default is only a rank, and no sum of money."""
        if self.years is None:
            return None
        works, rules = self.chosen[first:last], self.study.rules
        priced = all(rules.works.costs.of(each.kind) != Costs().of(each.kind) for each in works)
        cost = sum(each.cost for each in works) if works and priced else None
        prevented_m2 = self.prevented_m2(first, last)
        return benefit_of(prevented_m2, self.years, rules.damage, self.study.price, cost)

    @property
    def spent(self) -> FloatArray:
        return np.cumsum([0.0, *(option.cost for option in self.chosen)])

    @property
    def saved(self) -> FloatArray:
        return np.asarray(self.unsaved[:, :1] - self.unsaved)


def invest_in(study: Study, budget: float, count: int, seed: int, run: Runner) -> Investment:
    """Choose on `count` storms and measure on as many others."""
    options, chosen = choose_works(study, budget, count, seed, run)
    unseen = trials.draw(study.family, study.rules.planning, count, seed, Purpose.CHECK)
    floods = [*unseen, *trials.frequent(study.family)]
    years = Years.of(study, floods)
    floods = floods if years else unseen
    crowds = where_most_people_live(study, budget)
    checked: dict[frozenset[Work], FloatArray] = {}  # (measures, floods)
    hex_must_leave = np.zeros(len(study.district.hexes))

    def step_by_step(order: list[Option]) -> FloatArray:
        """(unsaved, must leave and damage; floods; steps), simulating only what is new."""
        steps = [works_of(order[:step]) for step in range(len(order) + 1)]
        if new := [each for each in (crowds, *steps) if frozenset(each) not in checked]:
            sets, totals = tuple(dict.fromkeys([(), *new])), []
            hex_must_leave[:] = 0
            verdicts = run(verify, [(trial, sets) for trial in floods], "Checking on other storms")
            for number, verdict in enumerate(verdicts):
                totals.append((verdict.unsaved, verdict.must_leave, verdict.damage_m2))
                hex_must_leave[:] += verdict.hex_must_leave / count * (number < count)
            checked.update(zip(map(frozenset, sets), np.transpose(totals), strict=True))
        return np.stack([checked[frozenset(each)] for each in steps], axis=-1)

    chosen = by_true_value(
        chosen, lambda order: -np.diff(step_by_step(order)[0, :count].mean(axis=0))
    )
    steps = step_by_step(chosen)
    left, must_leave = shared_out(steps[:2, :count], np.array([o.cost for o in chosen]))
    by_crowds = checked[frozenset(crowds)][0, :count]
    return Investment(
        study, budget, options, chosen, left, must_leave, by_crowds, hex_must_leave, steps[2], years
    )


def by_true_value(
    order: list[Option], gains_of: Callable[[list[Option]], FloatArray]
) -> list[Option]:
    """Sort works by what each adds to those before it, for its cost, and drop the useless.

    A work is dropped only from the end, where it has had the help of all the others.
    """
    tried: list[list[Option]] = []
    while True:
        gain = dict(zip(order, gains_of(order), strict=True))
        while order and gain[order[-1]] < LEAST_SAVED:
            order = order[:-1]
        tried.append(order)
        value = {each: gain[each] / each.cost * (gain[each] >= LEAST_SAVED) for each in order}
        better = sorted(order, key=value.__getitem__, reverse=True)
        if better in tried or len(tried) == MOST_ORDERS:
            return order
        order = better


def shared_out(steps: FloatArray, costs: FloatArray) -> FloatArray:
    """Let works that help only together share their gain by cost, so that value never rises.

    `steps` is (measures, storms, works built), and its first measure decides.

    >>> shared_out(np.array([[[100.0, 100, 10, 5]]]), np.array([1.0, 2, 1]))
    array([[[100.,  70.,  10.,   5.]]])
    """
    if not len(costs):
        return steps
    spent, value = np.cumsum([0, *costs]), -np.diff(steps[0].mean(axis=0)) / costs
    ends = isotonic_regression(value, weights=costs, increasing=False).blocks
    return np.apply_along_axis(lambda row: np.interp(spent, spent[ends], row[ends]), -1, steps)


def choose_works(
    study: Study, budget: float, count: int, seed: int, run: Runner
) -> tuple[tuple[Option, ...], list[Option]]:
    """Every option, and those chosen."""
    family, rules = study.family, study.rules.planning
    (pilot,) = run(run_trial, [trials.typical(family)], "Finding sites")
    options = list_options(study, pilot)
    seen = trials.draw(family, rules, count, seed, Purpose.CHOOSE)
    prospects = run(prospects_of, [(trial, options) for trial in seen], "Trying works")
    classes = average_classes(prospects, count, len(options), zones_of(study.network()).max() + 1)
    report("Choosing works")
    shelters = study.network(works_of([each for each in options if each.kind == "shelter"]))
    provided_for = shelters.places / max(1 - rules.friends_share, 1e-3)
    return options, choose(classes, options, provided_for, budget, rules.caution_share)


def verify(study: Study, task: tuple[Trial, tuple[Works, ...]]) -> Verdict:
    """Simulate one storm with each set of works; only new drains make the water be solved again."""
    trial, sets = task
    solved_with, flood = None, None
    must_leave, left, damage_m2, by_hex = [], [], [], []
    for works in sets:
        drains = tuple(work for work in works if work.kind == "drains")
        if flood is None or drains != solved_with:
            solved_with, flood = drains, study.flood(trial, drains)
        network, readings = study.network(works), readings_of(flood)
        impact = count_impact(network.town, readings)
        need = impact.must_leave(network.town)
        must_leave.append(need.sum())
        damage_m2.append(study.network().town.buildings.damage_m2(impact.peak_m).sum())
        water = Water.in_town(network.town, readings, Rainfall.of(flood.storm).first_drop_min)
        response = Response.at(study.rules, trial.obedience, trial.haste)
        left.append(stranded(network, impact, water, study.notice_min, response).unsaved)
        by_hex.append(network.town.by_hex(need))
    return Verdict(
        np.array(must_leave), np.array(left), np.array(damage_m2), by_hex[sets.index(())]
    )


def where_most_people_live(study: Study, budget: float) -> Works:
    """The obvious choice: as many shelters as the budget buys, in the most populous hexes."""
    residents = study.district.hexes["population"].to_numpy()
    count = int(min(budget / study.rules.works.costs.shelter + 1e-9, (residents > 0).sum()))
    hexes = np.argsort(-residents, kind="stable")[:count].tolist()
    return at_hexes(study, "shelter", hexes).works
