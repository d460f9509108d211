"""Assess a district over many storms, and write the report and the evacuation plan."""

from pathlib import Path

from gisplan.export.planning.assessment.folder import write_assessment
from gisplan.export.planning.plan.orders import RULES_FILE
from gisplan.export.ruleset import format_rules
from gisplan.games.dice import DEFAULT_SEED
from gisplan.language.catalogue import catalogue
from gisplan.planning.assessment import Assessment, assess_study
from gisplan.planning.storms.trials import Shape, Trial
from gisplan.progress import stage
from gisplan.storage.atomic import result_folder
from gisplan.water.flood import Flood
from gisplan.water.simulate import flood_district
from gisplan.workflows.planning.batches import Batches
from gisplan.workflows.planning.studies import (
    describe,
    open_study,
    planning_rules,
    storm_count,
    storm_requests,
)
from gisplan.workflows.planning.workers import check_workers
from gisplan.workflows.results import Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import Scenario, StormRequest
from gisplan.workflows.storms import obtain_flood

USUAL_STORMS = 30


def assess(
    district: str | Path = "sample",
    scenario: Scenario | None = None,
    *,
    storms: int | None = None,
    notice: str | None = None,
    price: str | None = None,
    areas: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: Path | None = None,
    lang: str = "en",
) -> Result:
    """Run many storms, and write the plan, its papers and the report.

    Storms run on `workers` processes or on the Dask cluster at `scheduler`, to one result.
    """
    scenario, words = scenario or Scenario(), catalogue(lang)
    check_workers(workers, scheduler)
    seconds: Seconds = {}
    with stage(seconds, "load", "Reading the district"):
        study = open_study(district, scenario, notice, price, areas)
        rules = format_rules(planning_rules(scenario.rules), "planning")
    count, seed = storm_count(study, storms, USUAL_STORMS), scenario.seed or DEFAULT_SEED
    folder = choose_folder(out, study.district.name, "assess")
    with Batches(study, workers, scheduler) as run:
        with stage(seconds, "storms", "Running storms"):
            assessment = assess_study(study, count, seed, run)
        with stage(seconds, "rasters", "Mapping depth and hazard"):
            flood = _flood_to_map(assessment, scenario.storm)
        with result_folder(folder) as draft:
            with stage(seconds, "write", "Writing the report"):
                found = write_assessment(draft, assessment, words, bool(scenario.start), flood)
            # As they were given: --works and --climate add to them again wherever they are used.
            (draft / RULES_FILE).write_text(rules, encoding="utf-8")
            effort = {"runs": run.counts, "seconds": seconds}
            content = describe("assess", study, seed) | found | effort
            return Result(folder, write_summary(draft, content))


def _flood_to_map(assessment: Assessment, request: StormRequest) -> Flood:
    """The rarest design storm, or else the user's storm that puts most people in water."""
    study = assessment.study
    if periods_y := study.family.return_periods_y:
        trial = Trial(Shape(periods_y[1]))
    else:
        flooded = assessment.storms.groupby("own_storm")["flooded"].mean()
        number = int(flooded[::-1].idxmax()) - 1  # of equals, the last is the rarest or heaviest
        if study.maps:
            return obtain_flood(study.district, storm_requests(request)[number], study.rules)
        trial = Trial(number)
    return flood_district(study.district, study.storm(trial), study.rules, study.works, cached=True)
