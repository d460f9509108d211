"""Choose works on some storms, then measure them on others."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from gisplan.arrays import BoolArray, FloatArray
from gisplan.planning.risk import Range
from gisplan.planning.storms import trials
from gisplan.planning.storms.trials import Purpose
from gisplan.planning.study import Runner, Study
from gisplan.planning.works.benefits import Benefit, benefit_of
from gisplan.planning.works.choice import Choice
from gisplan.planning.works.options import GOALS, Goal, Option, Terms, at_hexes, cost_of, works_of
from gisplan.planning.works.testbed import Losses, Testbed
from gisplan.rules.works import Works, water_works

MOST_ORDERS = 5  # each is another round of simulations
LEAST_CHANGE_M = 0.05  # in the water over a floor: less is within the solver's noise


@dataclass(frozen=True, eq=False)
class Effect:
    """What works do in the floods of the check. Arrays are (works, floods), and add up."""

    options: list[Option]
    saved: FloatArray
    spared: FloatArray  # who no longer have to leave
    prevented_m2: FloatArray

    @property
    def cost(self) -> float:
        return cost_of(self.options)

    def part(self, row: int) -> "Effect":
        arrays = self.saved, self.spared, self.prevented_m2
        return Effect([self.options[row]], *(each[[row]] for each in arrays))


@dataclass(frozen=True, eq=False)
class HomeChanges:
    """What works do to the water in each home. Damage is weighed as in the `Testbed`."""

    deeper_m: FloatArray  # the most that they add over its floor, in any flood
    shallower_m: FloatArray
    added_m2: FloatArray  # damage; negative where they prevent some

    @property
    def worse_off(self) -> BoolArray:
        return (self.deeper_m >= LEAST_CHANGE_M) & (self.added_m2 > 0)

    @property
    def better_off(self) -> BoolArray:
        return (self.shallower_m >= LEAST_CHANGE_M) & (self.added_m2 < 0)


@dataclass(frozen=True, eq=False)
class Investment:
    """The chosen works, their rivals, and what each does in the storms of the check."""

    terms: Terms
    check: Testbed
    least_cost: float  # of any work that competed; 0 if none did
    chosen: Effect  # each work is credited with what it adds to those before it
    rival: Effect  # the choice for the other goal, in one row
    alone: list[Effect]  # each of the user's candidates by itself
    crowds: Works  # what the budget would buy where most people live
    in_choice: dict[Goal, float]  # what `chosen` gains in the other storms; 0 if it moves no water
    disputed: list[Option]  # candidates that pass the check, but that the other storms gainsay

    @property
    def study(self) -> Study:
        return self.check.study

    @property
    def today(self) -> Losses:
        return self.check.losses([()])[0]

    def average(self, by_flood: FloatArray) -> float:
        """In the average storm, of an array by flood or of an `Effect`'s."""
        return float(np.sum(by_flood @ self.check.weights["people"]))

    def gain(self, goal: Goal, effect: Effect) -> float:
        """People saved or damage prevented, as the choice weighs them."""
        gained = effect.saved if goal == "people" else effect.prevented_m2
        return float(np.sum(gained @ self.check.weights[goal]))

    def prevented_per_year(self, effect: Effect) -> Range | None:
        return self.per_year(effect.prevented_m2.sum(axis=0)) if self.check.years else None

    def per_year(self, damage_m2: FloatArray) -> Range:
        assert self.check.years
        return self.check.years.per_year(damage_m2).widened(self.study.rules.damage.error_share)

    @property
    def saved_by_crowds(self) -> float:
        return float(self.check.gains("people", [self.crowds])[0])

    def benefit(self, effect: Effect) -> Benefit | None:
        """None unless the floods have chances and there is a price."""
        study, years = self.study, self.check.years
        if years is None or study.price is None:
            return None
        return benefit_of(
            effect.options, effect.prevented_m2, years, study.rules.damage, study.price
        )

    def at_homes(self, effect: Effect) -> HomeChanges:
        """For the chosen works together, or for one of `alone`."""
        buildings = self.study.network().town.buildings
        depths_m = np.array([self.check.home_depth_m(w) for w in ((), works_of(effect.options))])
        damage_m2 = np.apply_along_axis(buildings.damage_m2, 2, depths_m)
        change_m = np.diff(depths_m.clip(buildings.rules.floor_height_m), axis=0)[0]
        added_m2 = self.check.weights["damage"] @ (damage_m2[1] - damage_m2[0])
        return HomeChanges(change_m.max(axis=0), -change_m.min(axis=0), added_m2)


def invest_in(study: Study, terms: Terms, count: int, seed: int, run: Runner) -> Investment:
    """Choose on `count` storms and measure on as many others."""
    choice, goal = Choice(study, terms, count, seed, run), terms.goal
    best = choice.best()
    order, rival = best[goal], best[terms.other_goal]
    unseen = trials.draw(study.family, study.rules.planning, count, seed, Purpose.CHECK)
    check = Testbed(study, unseen, trials.frequent(study.family), run, "Checking on other storms")
    crowds = where_most_people_live(study, terms)
    # In one batch, so that sets with the same water share their solves.
    check.losses([*_steps(order), works_of(rival), crowds, *(o.works for o in terms.candidates)])

    def judged(order: list[Option]) -> list[Option]:
        return by_true_value(
            order,
            lambda order: np.diff(check.gains(goal, _steps(order))),
            lambda option: check.least(goal, option),
            lambda option: check.outlay(goal, option),
        )

    passed = judged(order)
    order, disputed = with_runners_up(passed, terms, choice.bed, check)
    order = order if order == passed else judged(order)
    needed = sum(check.least(terms.other_goal, each) for each in rival)
    if check.gains(terms.other_goal, [works_of(rival)])[0] < needed:
        rival = []
    rival, _ = with_runners_up(rival, replace(terms, goal=terms.other_goal), choice.bed, check)
    # A wall can help in some storms and harm in others, so a second set may gainsay the first.
    in_choice = dict.fromkeys(GOALS, 0.0)
    if any(water_works(each.parts) for each in order):
        in_choice = {each: float(choice.bed.gains(each, [works_of(order)])[0]) for each in GOALS}
    return Investment(
        terms=terms,
        check=check,
        least_cost=choice.least_cost,
        chosen=_credited(check, order, goal),
        rival=Effect(rival, *_gained(check, [(), works_of(rival)])),
        alone=[Effect([o], *_gained(check, [(), o.works])) for o in terms.candidates],
        crowds=crowds,
        in_choice=in_choice,
        disputed=disputed,
    )


def with_runners_up(
    plan: list[Option], terms: Terms, choice: Testbed, check: Testbed
) -> tuple[list[Option], list[Option]]:
    """Spend what is left on candidates that pass the check. Return the plan, and those disputed.

    The check may have freed their money, or they may help in a storm that the choice did not draw.
    So that a lucky check cannot buy one, it must do no harm in the choice, and pass over both sets.
    """
    goal, disputed = terms.goal, []
    useful = [
        each
        for each in terms.candidates
        if each not in plan
        and terms.affords([*plan, each])
        and check.gains(goal, [each.works])[0] >= check.least(goal, each)
    ]
    value = {
        each: choice.gains(goal, [each.works])[0] / check.outlay(goal, each) for each in useful
    }
    for option in sorted(useful, key=value.__getitem__, reverse=True):
        steps, least = [works_of(plan), works_of([*plan, option])], check.least(goal, option)
        if not terms.affords([*plan, option]) or (gain := _added(check, goal, steps)) < least:
            continue
        other = _added(choice, goal, steps)
        if other < -choice.noise(goal) or (gain + other) / 2 < least:
            disputed.append(option)
        else:
            plan = [*plan, option]
    return plan, disputed


def by_true_value(
    order: list[Option],
    gains_of: Callable[[list[Option]], FloatArray],
    least: Callable[[Option], float],
    outlay: Callable[[Option], float],
) -> list[Option]:
    """Sort works by what each adds to those before it, for its outlay, and drop the useless.

    A work that adds too little stays only if the others would do much less without it.
    """
    tried: list[list[Option]] = []
    while True:
        gain = dict(zip(order, gains_of(order), strict=True))
        while order and gain[order[-1]] < least(order[-1]):
            order = order[:-1]
        tried.append(order)
        value = {each: gain[each] / outlay(each) * (gain[each] >= least(each)) for each in order}
        better = sorted(order, key=value.__getitem__, reverse=True)
        if better in tried or len(tried) == MOST_ORDERS:
            break
        order = better
    for weak in (each for each in order if not value[each]):
        rest = [each for each in order if each != weak]
        if gains_of(order).sum() - gains_of(rest).sum() < least(weak):
            return by_true_value(rest, gains_of, least, outlay)
    return order


def shared_out(gains: FloatArray, weights: FloatArray, outlays: FloatArray) -> FloatArray:
    """Let works that help only together share their gain by outlay, so that value never rises.

    `gains` is (measures, works, floods), and its first measure decides.

    >>> shared_out(np.array([[[0.0], [90], [5]]]), np.ones(1), np.array([1.0, 2, 1])).ravel()
    array([30., 60.,  5.])
    """
    value = gains[0] @ weights / outlays
    starts = isotonic_regression(value, weights=outlays, increasing=False).blocks
    block = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    share = outlays / np.bincount(block, outlays)[block]
    return np.asarray(np.add.reduceat(gains, starts[:-1], axis=1)[:, block] * share[:, None])


def where_most_people_live(study: Study, terms: Terms) -> Works:
    """The obvious choice: as many shelters as the budget buys, in the most populous hexes."""
    if "shelter" not in terms.kinds or np.isinf(terms.budget):
        return ()
    residents = study.district.hexes["population"].to_numpy()
    count = int(min(terms.budget / study.rules.works.costs.shelter + 1e-9, (residents > 0).sum()))
    hexes = np.argsort(-residents, kind="stable")[:count].tolist()
    return at_hexes(study, "shelter", hexes).works


def _steps(order: list[Option]) -> list[Works]:
    return [works_of(order[:step]) for step in range(len(order) + 1)]


def _added(bed: Testbed, goal: Goal, steps: list[Works]) -> float:
    before, after = bed.gains(goal, steps)
    return float(after - before)


def _gained(check: Testbed, steps: list[Works]) -> FloatArray:
    """(saved, spared and prevented; steps after the first; floods)."""
    each = check.losses(steps)
    return -np.diff([[f.unsaved, f.must_leave, f.damage_m2] for f in each], axis=0).swapaxes(0, 1)


def _credited(check: Testbed, order: list[Option], goal: Goal) -> Effect:
    gained = _gained(check, _steps(order))
    if order:
        measures = np.s_[:2] if goal == "people" else np.s_[2:]
        outlays = np.array([check.outlay(goal, each) for each in order])
        gained[measures] = shared_out(gained[measures], check.weights[goal], outlays)
    return Effect(order, *gained)
