"""How good the advice is, on storms that were not used to choose it."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pandas import DataFrame

from benchmarks.measure import build_porto_alegre
from gisplan.arrays import FloatArray
from gisplan.planning.assessment import assess_study
from gisplan.planning.plan.check import Encounter, check_plan
from gisplan.planning.storms import trials
from gisplan.planning.storms.trials import Purpose, Trial
from gisplan.planning.study import Study, run_trial
from gisplan.planning.works.choice import Choice
from gisplan.planning.works.investment import where_most_people_live
from gisplan.planning.works.options import Option, Terms, works_of
from gisplan.planning.works.testbed import Testbed
from gisplan.rules.works import Works
from gisplan.workflows.planning.batches import Batches
from gisplan.workflows.planning.studies import open_study
from gisplan.workflows.scenario import Scenario

SEED = 0
BUDGET = 20
STORMS_TO_PLAN, STORMS_TO_CHOOSE, UNSEEN_STORMS = 30, 24, 24
RANDOM_SETS = 4


def random_works(options: tuple[Option, ...], rng: np.random.Generator) -> Works:
    """A kind at random, then one of that kind, until the budget buys no more."""
    bought: list[Option] = []
    while left := [
        option
        for option in options
        if option not in bought and option.cost + sum(each.cost for each in bought) <= BUDGET
    ]:
        kind = rng.choice(sorted({option.kind for option in left}))
        of_kind = [option for option in left if option.kind == kind]
        bought.append(of_kind[rng.integers(len(of_kind))])
    return works_of(bought)


def standing(lead: FloatArray) -> str:
    """In how many storms a lead is won and lost, and its mean with the standard error."""
    ahead, behind = (lead >= 0.5).sum(), (lead <= -0.5).sum()
    error = lead.std(ddof=1) / np.sqrt(len(lead))
    return f"ahead in {ahead} storms and behind in {behind}, by {lead.mean():,.0f} ± {error:,.0f}"


def report_works(study: Study, unseen: list[Trial], run: Batches) -> None:
    choice = Choice(study, Terms(BUDGET), STORMS_TO_CHOOSE, SEED, run)
    options, chosen = choice.suggestions, choice.best()["people"]
    rng = np.random.default_rng(SEED)
    randoms = [random_works(options, rng) for _ in range(RANDOM_SETS)]
    sets = (), where_most_people_live(study, Terms(BUDGET)), works_of(chosen), *randoms
    losses = Testbed(study, unseen, [], run, "").losses(sets)
    unsaved = np.column_stack([each.unsaved for each in losses])
    _, crowds, ours, *lucky = (unsaved[:, :1] - unsaved).mean(axis=0)
    print(f"  unsaved with no works: {unsaved[:, 0].mean():,.0f}")
    print(f"  saved by invest: {ours:,.0f}, with {dict(Counter(each.kind for each in chosen))}")
    print(f"  saved by random works: {np.mean(lucky):,.0f} (the best set: {max(lucky):,.0f})")
    print(f"  saved by shelters where most people live: {crowds:,.0f}")
    print(f"  against those, invest is {standing(unsaved[:, 1] - unsaved[:, 2])}", flush=True)


def report_plan(study: Study, unseen: list[Trial], run: Batches) -> None:
    plan = assess_study(study, STORMS_TO_PLAN, SEED, run).plan
    storms = (Encounter.of(study.network(), storm) for storm in run(run_trial, unseen, ""))
    mean = DataFrame(check_plan(study.network(), plan, storm) for storm in storms).mean()
    print("  " + "; ".join(f"{name}: {people:,.0f}" for name, people in mean.items()), flush=True)


def main(workers: int | None = None) -> None:
    with TemporaryDirectory() as name:
        build_porto_alegre(Path(name))
        porto_alegre = Path(name) / "layers" / "poa.gpkg"
        for district in (porto_alegre, "sample"):
            study = open_study(district, Scenario())
            unseen = trials.draw(
                study.family, study.rules.planning, UNSEEN_STORMS, SEED, Purpose.CHECK
            )
            print(f"{study.district.name}, people in the average of {UNSEEN_STORMS} unseen storms")
            with Batches(study, workers) as run:
                report_plan(study, unseen, run)
                report_works(study, unseen, run)


if __name__ == "__main__":
    main()
