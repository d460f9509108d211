"""An assessment: many storms tallied, a plan made from them, and that plan checked on others."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from pandas import DataFrame, concat

from gisplan.planning import trials
from gisplan.planning.activation import Activation, find_activation
from gisplan.planning.lifelines import Islands, Lifeline, find_lifelines, islands_of
from gisplan.planning.network import Network
from gisplan.planning.outcome import Outcome
from gisplan.planning.plan import Plan, make_plan, nearest_shelter_plan
from gisplan.planning.rainfall import Rainfall
from gisplan.planning.rehearsal import rehearse
from gisplan.planning.study import Runner, Study, run_trial
from gisplan.planning.tally import Tally, totals_of
from gisplan.planning.trials import Purpose, Shape, Trial

LIFELINE_STORMS = 24
MOST_CHECKS = 6
FEWEST_FOR_YEARLY = 10


@dataclass(frozen=True)
class Change:
    """What one wrong input does to the typical storm."""

    share: float  # of the people reached with or without it, those whose lot differs
    reached_usually: int  # in water or cut off
    reached: int


@dataclass(frozen=True, eq=False)
class Assessment:
    """The storms behind `doubts` and `checks` go on running until either is read.

    The plan can be written meanwhile, but the runner must still be open.
    """

    study: Study
    seed: int
    tally: Tally
    storms: DataFrame  # a row for each storm tallied: its shape and totals
    lighter: DataFrame  # totals of the lighter storms, which serve only to find the activation
    activation: Activation | None  # None if rain does not make the flood
    lifelines: list[Lifeline]
    plan: Plan
    first_drop_min: float  # on the clock of the typical storm
    yearly: bool  # whether chances per year can be told
    doubted: tuple[str, ...]  # the inputs that are made wrong
    later: Iterator[Outcome]  # a storm for each of those, then the storms of the check

    @property
    def network(self) -> Network:
        return self.tally.network

    @property
    def doubts(self) -> dict[str, Change]:
        """By input."""
        return self._tests[0]

    @property
    def checks(self) -> DataFrame:
        """A `Rehearsal` for each other storm, and `nearest`: people sheltered without the plan."""
        return self._tests[1]

    @cached_property
    def _tests(self) -> tuple[dict[str, Change], DataFrame]:
        doubts = _changes(self.network, dict(zip(self.doubted, self.later, strict=False)))
        return doubts, check_plan(self.network, self.plan, self.later)


def assess_study(study: Study, count: int, seed: int, run: Runner) -> Assessment:
    """Run `count` storms, and a few more for the activation, the doubts and the check."""
    network, family, rules = study.network(), study.family, study.rules.planning
    main = trials.draw(family, rules, count, seed, Purpose.CHOOSE)
    lighter = trials.lighter(family, study.has_river_or_sea) if study.has_rain else []
    doubted = _doubted(study, seed)
    checked = main if study.maps else trials.draw(
        family, rules, int(np.clip(count // 5, 2, MOST_CHECKS)), seed, Purpose.CHECK
    )  # fmt: skip
    outcomes = run(run_trial, [*main, *lighter, *doubted.values(), *checked], "Running storms")

    tally, islands = _tally(study, main, outcomes)
    light = DataFrame(_tally_lighter(tally, each) for each in islice(outcomes, len(lighter)))
    plan = make_plan(network, tally, study.timed)
    lifelines = find_lifelines(network, islands)
    people = max(1, round(rules.activation_share * network.hex_people.sum()))
    return Assessment(
        study=study,
        seed=seed,
        tally=tally,
        storms=concat([DataFrame(map(_described, main)), tally.totals], axis=1),
        lighter=light,
        activation=find_activation(concat([tally.totals, light]), people) if lighter else None,
        lifelines=lifelines,
        plan=plan,
        first_drop_min=Rainfall.of(study.storm(trials.typical(family))).first_drop_min,
        yearly=main[0].per_year is not None and count >= FEWEST_FOR_YEARLY,
        doubted=tuple(doubted),
        later=outcomes,
    )


def check_plan(network: Network, plan: Plan, outcomes: Iterator[Outcome]) -> DataFrame:
    """Walk the plan through each storm, and beside it the same people to their nearest shelter."""
    nearest = nearest_shelter_plan(network, plan)
    return DataFrame(
        asdict(rehearse(network, plan, outcome))
        | {"nearest": rehearse(network, nearest, outcome).sheltered}
        for outcome in outcomes
    )


def _tally(
    study: Study, main: list[Trial], outcomes: Iterator[Outcome]
) -> tuple[Tally, list[Islands]]:
    """The tally of all the storms, and the islands of an even sample of them."""
    network, islands = study.network(), []
    rains = [Rainfall.of(storm) for storm in (*study.storms, study.storm(main[-1]))]
    span_min = max(study.rules.planning.ensemble.longest_min, *(r.minutes[-1] for r in rains))
    tally = Tally(network, span_min, max(rain.total_mm for rain in rains))
    sampled = set(((np.arange(LIFELINE_STORMS) + 0.5) * len(main) // LIFELINE_STORMS).tolist())
    for index, (trial, outcome) in enumerate(zip(main, outcomes, strict=False)):
        tally.add(outcome, trial.per_year)
        if index in sampled:
            islands.append(islands_of(network, outcome))
    return tally, islands


def _tally_lighter(tally: Tally, outcome: Outcome) -> dict[str, float]:
    tally.add_lightest(outcome)
    return totals_of(tally.network, outcome)


def _doubted(study: Study, seed: int) -> dict[str, Trial]:
    if study.maps:
        return {}
    wrong = trials.doubts(study.family, study.rules.planning, seed)
    if not study.has_rain:
        del wrong["rain"]
    return {"none": trials.typical(study.family), **wrong}


def _changes(network: Network, outcomes: dict[str, Outcome]) -> dict[str, Change]:
    fates = {name: 2 * each.flooded + each.cut_off for name, each in outcomes.items()}
    usual, people = fates.pop("none", 0), network.town.people
    return {
        name: Change(
            share=float(people[fate != usual].sum() / max(people[fate + usual > 0].sum(), 1)),
            reached_usually=round(people[usual > 0].sum()),
            reached=round(people[fate > 0].sum()),
        )
        for name, fate in fates.items()
    }


def _described(trial: Trial) -> dict[str, float | None]:
    if isinstance(trial.storm, Shape):
        return asdict(trial.storm)
    return {"own_storm": trial.storm + 1}
