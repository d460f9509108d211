"""Choose works on some storms, then measure them on others."""

from dataclasses import dataclass

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.evacuation.response import Response
from gisplan.evacuation.water import Water
from gisplan.impact.count import count as count_impact
from gisplan.planning import trials
from gisplan.planning.options import Option, at_hexes, list_options, works_of, zones_of
from gisplan.planning.portfolio import average_classes, choose
from gisplan.planning.prospects import prospects_of
from gisplan.planning.rainfall import Rainfall
from gisplan.planning.stranded import stranded
from gisplan.planning.study import Runner, Study, readings_of, run_trial
from gisplan.planning.trials import Purpose, Trial
from gisplan.progress import report
from gisplan.rules.works import Works


@dataclass(frozen=True, eq=False)
class Verdict:
    """People in one storm, for each of several sets of works."""

    must_leave: FloatArray
    unsaved: FloatArray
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

    @property
    def spent(self) -> FloatArray:
        return np.cumsum([0.0, *(option.cost for option in self.chosen)])

    @property
    def saved(self) -> FloatArray:
        return np.asarray(self.unsaved[:, :1] - self.unsaved)


def invest_in(study: Study, budget: float, count: int, seed: int, run: Runner) -> Investment:
    """Choose on `count` storms and measure on as many others."""
    options, chosen = choose_works(study, budget, count, seed, run)
    steps = [works_of(chosen[:step]) for step in range(len(chosen) + 1)]
    sets = (where_most_people_live(study, budget), *steps)
    unseen = trials.draw(study.family, study.rules.planning, count, seed, Purpose.CHECK)
    totals, hex_must_leave = [], np.zeros(1)
    for verdict in run(verify, [(trial, sets) for trial in unseen], "Checking on other storms"):
        totals.append((verdict.unsaved, verdict.must_leave))
        hex_must_leave = hex_must_leave + verdict.hex_must_leave / count
    left, must_leave = np.array(totals).transpose(1, 0, 2)
    return Investment(
        study, budget, options, chosen,
        left[:, 1:], must_leave[:, 1:], left[:, 0], hex_must_leave,
    )  # fmt: skip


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
    must_leave, left, by_hex = [], [], []
    for works in sets:
        drains = tuple(work for work in works if work.kind == "drains")
        if flood is None or drains != solved_with:
            solved_with, flood = drains, study.flood(trial, drains)
        network, readings = study.network(works), readings_of(flood)
        impact = count_impact(network.town, readings)
        need = impact.must_leave(network.town)
        must_leave.append(need.sum())
        water = Water.in_town(network.town, readings, Rainfall.of(flood.storm).first_drop_min)
        response = Response.at(study.rules, trial.obedience, trial.haste)
        left.append(stranded(network, impact, water, study.notice_min, response).unsaved)
        by_hex.append(network.town.by_hex(need))
    return Verdict(np.array(must_leave), np.array(left), by_hex[sets.index(())])


def where_most_people_live(study: Study, budget: float) -> Works:
    """The obvious choice: as many shelters as the budget buys, in the most populous hexes."""
    residents = study.district.hexes["population"].to_numpy()
    count = int(min(budget / study.rules.works.costs.shelter + 1e-9, (residents > 0).sum()))
    hexes = np.argsort(-residents, kind="stable")[:count].tolist()
    return at_hexes(study, "shelter", hexes).works
