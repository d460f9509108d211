"""An assessment: many storms tallied, a plan made from them, and that plan checked on others."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from tempfile import TemporaryFile

import numpy as np
from pandas import DataFrame, Series, concat

from gisplan.evacuation.simulation import FATES
from gisplan.planning.lifelines import Islands, Lifeline, find_lifelines, islands_of
from gisplan.planning.plan.activation import Activation, find_activation
from gisplan.planning.plan.check import Encounter, Spool, check_plan
from gisplan.planning.plan.model import Plan, make_plan
from gisplan.planning.plan.network import Network
from gisplan.planning.plan.zones import Gauge, Onsets
from gisplan.planning.risk import Risk, Years, frequent_rates
from gisplan.planning.storms import trials
from gisplan.planning.storms.outcome import Outcome
from gisplan.planning.storms.rainfall import Rainfall
from gisplan.planning.storms.tally import Tally, totals_of
from gisplan.planning.storms.trials import Purpose, Shape, Trial
from gisplan.planning.study import Runner, Study, run_trial

LIFELINE_STORMS = 24
MOST_CHECKS = 6
# Up to this many storms of the user's own, the plan covers each in full.
MOST_GIVEN = 10


@dataclass(frozen=True)
class Sensitivity:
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
    with_plan: DataFrame  # `check_plan` on each storm tallied
    gauge: Gauge | None  # where a trigger's level is read, unless it is the sea's or a lake's
    given: tuple[Outcome, ...]  # the storms that the user named, on the terrain as it is
    first_drop_min: float  # on the clock of the typical storm
    risk: Risk
    doubted: tuple[str, ...]  # the inputs that are made wrong
    later: Iterator[Outcome]  # a storm for each of those, then the storms of the check

    @property
    def network(self) -> Network:
        return self.tally.network

    @property
    def yearly(self) -> bool:
        """Whether chances per year can be told."""
        return self.risk.years is not None

    @property
    def doubts(self) -> dict[str, Sensitivity]:
        """For each input that is made wrong, how much that changes who is reached."""
        return self._tests[0]

    @property
    def checks(self) -> DataFrame:
        """`check_plan` on other storms, terrains and responses than the plan was made for."""
        return self._tests[1]

    @property
    def given_checks(self) -> DataFrame:
        """`check_plan` on each of the given storms, as `run` has them."""
        return self.with_plan.iloc[: len(self.given)]

    @property
    def check(self) -> Series:
        """The mean of the checks on the given storms; with none, on the others."""
        return (self.given_checks if self.given else self.checks).mean()

    @property
    def stranded_with_plan(self) -> Series:
        """By storm, to set beside `unsaved` in `storms`."""
        return (self.with_plan["seeking"] - self.with_plan["sheltered"]).clip(lower=0)

    @property
    def stranded_by_cause(self) -> Series:
        """The parts of the mean of `stranded_with_plan`."""
        return self.with_plan[[*FATES[1:], "not_in_plan"]].mean()

    @cached_property
    def _tests(self) -> tuple[dict[str, Sensitivity], DataFrame]:
        doubts = _changes(self.network, dict(zip(self.doubted, self.later, strict=False)))
        storms = (Encounter.of(self.network, each) for each in self.later)
        return doubts, DataFrame(check_plan(self.network, self.plan, each) for each in storms)


def assess_study(study: Study, count: int, seed: int, run: Runner) -> Assessment:
    """Run `count` storms, and a few more for the triggers, the doubts and the check."""
    network, family, rules = study.network(), study.family, study.rules.planning
    main = trials.draw(family, rules, count, seed, Purpose.CHOOSE)
    lighter = trials.lighter(family, study.has_rain, study.has_river_or_sea)
    doubted = _doubted(study, seed)
    checks = family.own if study.maps else int(np.clip(count // 5, 2, MOST_CHECKS))
    checked = trials.draw(family, rules, checks, seed, Purpose.CHECK)
    outcomes = run(run_trial, [*main, *lighter, *doubted.values(), *checked], "Running storms")

    scale = _Scale(study)
    risk = Risk(network.town, Years.of(study, [*main, *lighter]), count)
    first_drop_min = Rainfall.of(study.storm(trials.typical(family))).first_drop_min
    clock_min = study.opening.start_min + first_drop_min if study.timed else None
    people = max(1, round(rules.activation_share * network.hex_people.sum()))
    with TemporaryFile() as scratch:
        spool = Spool(scratch)
        tally, islands, given = _tally(study, main, outcomes, scale, risk, spool)
        light = DataFrame(
            _tally_lighter(tally, risk, scale.add(trial, outcome), rate)
            for trial, rate, outcome in zip(
                lighter, frequent_rates(study, lighter), outcomes, strict=False
            )
        )
        plan = make_plan(network, tally, scale.onsets, given, study.notice_min, clock_min)
        with_plan = DataFrame(check_plan(network, plan, storm) for storm in spool)
    return Assessment(
        study=study,
        seed=seed,
        tally=tally,
        storms=concat([DataFrame(map(_described, main)), tally.totals], axis=1).assign(
            damage_floor_m2=risk.in_storms("floor_m2"),
            damage_floor_m2_per_year=risk.in_storms("floor_m2")
            * (risk.years.weights[0, :count] if risk.years else np.nan),
        ),
        lighter=light,
        activation=find_activation(concat([tally.totals, light]), people, plan.zones)
        if study.has_rain
        else None,
        lifelines=find_lifelines(network, islands),
        plan=plan,
        with_plan=with_plan,
        gauge=scale.gauge,
        given=tuple(given),
        first_drop_min=first_drop_min,
        risk=risk,
        doubted=tuple(doubted),
        later=outcomes,
    )


class _Scale:
    """Places each storm on the scale of what a duty officer sees: rain, or a level."""

    def __init__(self, study: Study) -> None:
        own = study.family.return_periods_y is None
        hours = Rainfall.of(study.storms[0]).forecast_hours if own else 1
        self.study, self.network = study, study.network()
        self.onsets = Onsets(len(self.network.hex_people), hours, self.network.lowest_home_m)
        self.gauge: Gauge | None = None

    def add(self, trial: Trial, outcome: Outcome) -> Outcome:
        study, town, hours = self.study, self.network.town, self.onsets.hours
        rain_mm = outcome.wettest_hour_mm
        if hours != 1:
            rain_mm = Rainfall.of(study.storm(trial)).wettest_mm(hours)
        # A river's level on a wrong terrain is no level that anyone will read.
        if rain_mm > 0 or trial.terrain_seed is None:
            sites = self.network.region.sites_to_leave(outcome.site_flooded, outcome.no_refuge)
            sites &= self.network.region.occupants > 0
            hexes = np.flatnonzero(town.by_hex(outcome.must_leave(town)) >= 0.5)
            hexes = np.append(hexes, town.district.sites["hex"].to_numpy(int)[sites])
            self.onsets.add(hexes, rain_mm, np.nan if rain_mm else self._level_m(trial, outcome))
        return outcome

    def _level_m(self, trial: Trial, outcome: Outcome) -> float:
        """The gauge is the deepest home of the first flood that reaches one."""
        if level := self.study.storm(trial).level_m:
            return float(level.values.max())
        ground_m, depth_m = self.network.home_ground_m, np.nan_to_num(outcome.peak_m)
        ground_m = ground_m + self.network.town.raised_m
        if self.gauge is None and (known_m := depth_m * np.isfinite(ground_m)).any():
            home = int(known_m.argmax())
            self.gauge = Gauge(home, float(ground_m[home]))
            self.onsets.lowest_m = self.gauge.ground_m
        return self.gauge.ground_m + float(depth_m[self.gauge.home]) if self.gauge else np.nan


def _tally(
    study: Study,
    main: list[Trial],
    outcomes: Iterator[Outcome],
    scale: _Scale,
    risk: Risk,
    spool: Spool,
) -> tuple[Tally, list[Islands], list[Outcome]]:
    """The tally of all the storms, the islands of an even sample of them, and the given ones."""
    network, islands, given = study.network(), [], []
    rains = [Rainfall.of(storm) for storm in (*study.storms, study.storm(main[-1]))]
    span_min = max(study.family.durations_min[1], *(r.minutes[-1] for r in rains))
    tally = Tally(network, span_min, max(rain.total_mm for rain in rains))
    sampled = set(((np.arange(LIFELINE_STORMS) + 0.5) * len(main) // LIFELINE_STORMS).tolist())
    if 1 < study.family.own <= LIFELINE_STORMS:  # they take turns, so a stride could miss some
        sampled = set(range(LIFELINE_STORMS))
    for index, (trial, outcome) in enumerate(zip(main, outcomes, strict=False)):
        tally.add(scale.add(trial, outcome), trial.per_year)
        risk.add(outcome)
        spool.add(Encounter.of(network, outcome))
        if index in sampled:
            islands.append(islands_of(network, outcome))
        if trial.terrain_seed is None and study.family.own <= MOST_GIVEN:
            given.append(outcome)
    return tally, islands, given


def _tally_lighter(tally: Tally, risk: Risk, outcome: Outcome, per_year: float) -> dict[str, float]:
    tally.add_lightest(outcome, per_year)
    risk.add(outcome)
    return totals_of(tally.network, outcome)


def _doubted(study: Study, seed: int) -> dict[str, Trial]:
    if study.maps:
        return {}
    wrong = trials.doubts(study.family, study.rules.planning, seed)
    if not study.has_rain:
        del wrong["rain"]
    return {"none": trials.typical(study.family), **wrong}


def _changes(network: Network, outcomes: dict[str, Outcome]) -> dict[str, Sensitivity]:
    fates = {name: 2 * each.flooded + each.cut_off for name, each in outcomes.items()}
    usual, people = fates.pop("none", 0), network.town.people
    return {
        name: Sensitivity(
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
