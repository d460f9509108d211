"""Brief a duty officer on one forecast."""

from dataclasses import replace
from pathlib import Path

from gisplan.errors import InputError
from gisplan.export.planning.brief.page import write_brief
from gisplan.export.planning.plan.orders import PLAN_FILE, RULES_FILE
from gisplan.impact.town import Town
from gisplan.language.catalogue import catalogue
from gisplan.planning.forecast import plan_forecast
from gisplan.planning.plan.standing import StandingPlan, town_key
from gisplan.progress import stage
from gisplan.storage.atomic import result_folder
from gisplan.storage.bundles import UNREADABLE
from gisplan.storage.records import load_record
from gisplan.workflows.planning.batches import Batches
from gisplan.workflows.planning.forecasts import as_range
from gisplan.workflows.planning.studies import describe, open_study
from gisplan.workflows.planning.workers import check_workers
from gisplan.workflows.results import Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import Scenario

PLAN_FIX = "Give --plan a folder that this version of gisplan assess wrote."


def brief(
    district: str | Path,
    scenario: Scenario,
    *,
    plan: Path | None = None,
    notice: str | None = None,
    workers: int | None = None,
    out: Path | None = None,
    lang: str = "en",
) -> Result:
    """Write orders for a forecast.

    `plan` is the folder of an assessment. Its sheets hold, and so do its rules if none are given.
    """
    words = catalogue(lang)
    check_workers(workers, None)
    if scenario.storm.is_empty:
        raise InputError(
            "A brief needs a forecast. Give --storm 90-140mm/3h, --level 3.5..4.5, or --rain DIR."
        )
    if plan and out and plan.resolve() == out.resolve():
        raise InputError(f"--out would replace the plan in {plan}. Give another folder.")
    if plan and not scenario.rules:
        scenario = replace(scenario, rules=str(_in_plan(plan, RULES_FILE)))
    seconds: Seconds = {}
    with stage(seconds, "load", "Reading the district"):
        study = open_study(district, replace(scenario, storm=as_range(scenario.storm)), notice)
        standing = read_plan(plan, study.network().town) if plan else None
    folder = choose_folder(out, study.district.name, "brief")
    with Batches(study, workers) as run, stage(seconds, "storms", "Running storms"):
        forecast = plan_forecast(study, run, standing)
    with result_folder(folder) as draft:
        with stage(seconds, "write", "Writing the brief"):
            found = write_brief(draft, forecast, words, on_clock=bool(scenario.start))
        content = describe("brief", study, 0) | found | {"seconds": seconds}
        return Result(folder, write_summary(draft, content))


def read_plan(folder: Path, town: Town) -> StandingPlan:
    """What the sheets of an assessment of that town tell its residents."""
    try:
        standing = load_record(_in_plan(folder, PLAN_FILE), StandingPlan)
    except (*UNREADABLE, KeyError):
        raise InputError(f"{folder / PLAN_FILE} is damaged. {PLAN_FIX}") from None
    if standing.town_key != town_key(town):
        raise InputError(
            f"{folder} is a plan for other streets, homes or sites than those of "
            f"{town.district.name}. Give the district and the --works that it was made with, "
            "or assess this district again."
        )
    return standing


def _in_plan(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise InputError(f"{folder} holds no {name}. {PLAN_FIX}")
    return folder / name
