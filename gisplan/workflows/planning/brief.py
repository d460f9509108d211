"""Brief a duty officer on one forecast."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from pandas import DataFrame, isna

from gisplan.arrays import BoolArray
from gisplan.district.model import District
from gisplan.errors import InputError
from gisplan.export.planning.brief.page import write_brief
from gisplan.language.catalogue import catalogue
from gisplan.planning.forecast import StandingPlan, plan_forecast
from gisplan.planning.plan.zones import NO_ZONE, Trigger
from gisplan.progress import stage
from gisplan.sources.typed.documents import read_text
from gisplan.storage.atomic import result_folder
from gisplan.workflows.planning.batches import Batches
from gisplan.workflows.planning.forecasts import as_range
from gisplan.workflows.planning.studies import describe, open_study
from gisplan.workflows.planning.workers import check_workers
from gisplan.workflows.results import SUMMARY_FILE, Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import Scenario

SAME_PLACE_DEG = 2e-6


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
    """Write orders for a forecast. `plan` is the folder of an assessment, whose zones are used."""
    words = catalogue(lang)
    check_workers(workers, None)
    if scenario.storm.is_empty:
        raise InputError(
            "A brief needs a forecast. Give --storm 90-140mm/3h, --level 3.5..4.5, or --rain DIR."
        )
    if plan and out and plan.resolve() == out.resolve():
        raise InputError(f"--out would replace the plan in {plan}. Give another folder.")
    seconds: Seconds = {}
    with stage(seconds, "load", "Reading the district"):
        study = open_study(district, replace(scenario, storm=as_range(scenario.storm)), notice)
        standing = read_plan(plan, study.network().district) if plan else None
    folder = choose_folder(out, study.district.name, "brief")
    with Batches(study, workers) as run, stage(seconds, "storms", "Running storms"):
        forecast = plan_forecast(study, run, standing)
    with result_folder(folder) as draft:
        with stage(seconds, "write", "Writing the brief"):
            found = write_brief(draft, forecast, words, on_clock=bool(scenario.start))
        content = describe("brief", study, 0) | found | {"seconds": seconds}
        return Result(folder, write_summary(draft, content))


def read_plan(folder: Path, district: District) -> StandingPlan:
    """The zones of an assessment of that district."""
    fix = "Give --plan a folder that this version of gisplan assess wrote."
    if not (folder / SUMMARY_FILE).is_file():
        raise InputError(f"{folder} holds no summary.json. {fix}")
    try:
        result = Result(folder, json.loads(read_text(folder / SUMMARY_FILE, "summary")))
        zones, gauge = result.summary["zones"], result.summary["gauge"]
        hexes, parties = result.layer("hexes"), result.layer("plan")
        shelters = result.layer("shelters")
        if list(hexes["h3"]) != list(district.hexes["h3"]):
            raise InputError(
                f"{folder} is a plan for other hexes than those of {district.name}. "
                "Assess this district, and give that folder."
            )
        numbers = {zone["zone"]: number for number, zone in enumerate(zones)}
        homes = parties[isna(parties["site"])]
        people = (homes["people"] + homes["to_friends"]).groupby(homes["label"]).sum()
        levels = [None if gauge else zone["trigger_level_m"] for zone in zones]
        return StandingPlan(
            hex_zone=np.array([numbers.get(name, NO_ZONE) for name in hexes["zone"]]),
            hex_people=people.reindex(hexes["label"], fill_value=0).to_numpy(float),
            sites=_at(district, parties.dropna(subset="site")[["meeting_lon", "meeting_lat"]]),
            unusable=_at(district, shelters[~shelters["usable"].astype(bool)].get_coordinates()),
            triggers=tuple(
                Trigger(zone["trigger_mm"], zone["trigger_hours"], level_m)
                for zone, level_m in zip(zones, levels, strict=True)
            ),
            shelters=parties[["zone", "shelter_number", "people"]],
        )
    except (ValueError, LookupError, TypeError, RuntimeError):
        raise InputError(f"{folder} holds no plan with zones. {fix}") from None


def _at(district: District, lon_lat: DataFrame) -> BoolArray:
    """The sites at those places. Names would not do: many sites have none, or share one."""
    sites = district.sites.get_coordinates().to_numpy()
    apart = np.abs(sites[:, None] - lon_lat.to_numpy(float)).max(axis=2)
    return np.asarray((apart < SAME_PLACE_DEG).any(axis=1))
