"""Choose works for a budget, check them on other storms, and write the report."""

import math
from pathlib import Path

from gisplan.errors import InputError
from gisplan.export.planning.works.investment import write_investment
from gisplan.games.dice import DEFAULT_SEED
from gisplan.language.catalogue import catalogue
from gisplan.planning.works.investment import invest_in
from gisplan.progress import stage
from gisplan.storage.atomic import result_folder
from gisplan.workflows.planning.batches import Batches
from gisplan.workflows.planning.studies import describe, open_study, storm_count
from gisplan.workflows.planning.workers import check_workers
from gisplan.workflows.results import Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import Scenario

USUAL_STORMS = 24


def invest(
    district: str | Path = "sample",
    scenario: Scenario | None = None,
    *,
    budget: float,
    storms: int | None = None,
    price: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: Path | None = None,
    lang: str = "en",
) -> Result:
    """The works are chosen on `storms` storms, and every figure is measured on as many others."""
    scenario, words = scenario or Scenario(), catalogue(lang)
    if not (math.isfinite(budget) and budget >= 0):
        raise InputError(
            f"--budget is {budget:g}. Give a sum of 0 or more; a shelter costs 5 by default."
        )
    check_workers(workers, scheduler)
    seconds: Seconds = {}
    with stage(seconds, "load", "Reading the district"):
        study = open_study(district, scenario, price=price)
    count, seed = storm_count(study, storms, USUAL_STORMS), scenario.seed or DEFAULT_SEED
    folder = choose_folder(out, study.district.name, "invest")
    with stage(seconds, "storms", "Running storms"), Batches(study, workers, scheduler) as run:
        investment = invest_in(study, budget, count, seed, run)
    with result_folder(folder) as draft:
        with stage(seconds, "write", "Writing the report"):
            found = write_investment(draft, investment, words)
        content = describe("invest", study, seed) | found | {"runs": run.counts, "seconds": seconds}
        return Result(folder, write_summary(draft, content))
