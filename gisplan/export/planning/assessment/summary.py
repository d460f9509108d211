"""An assessment's `summary.json`."""

import json
from dataclasses import asdict
from typing import Any

from pandas import DataFrame, Series

from gisplan.evacuation.parties import Mode
from gisplan.export.planning.assessment.advice import FLEET, is_assumed, rescue_places, shelter_gaps
from gisplan.export.planning.assessment.tables import Tables
from gisplan.planning.assessment import Assessment
from gisplan.storage.cache import content_key

PEOPLE = (
    "flooded", "cut_off", "unknown", "upstairs", "must_leave", "past_limits", "unsafe", "seats",
    "shelter_deficit", "unsaved", "stayed", "stopped", "in_cars", "not_fetched", "no_place",
    "unsaved_at_sites",
)  # fmt: skip
STREETS_LISTED = 20


def assessment_summary(tables: Tables, plan_rows: DataFrame) -> dict[str, Any]:
    assessment = tables.assessment
    network, plan, found = assessment.network, assessment.plan, assessment.activation
    closing = ["name", "structure", "quarter", "label", "closure_probability", "first_close_min"]
    drawn = (
        assessment.seed,
        assessment.study.terrain_error_m,
        assessment.storms["rain_mm"].round(3).tolist(),
    )
    return {
        "storms": assessment.tally.storms,
        # Equal for two assessments that met the same storms, and so can be compared fairly.
        "storms_key": content_key(assessment.study.storms_key, *drawn),
        "probability": "per storm",
        "timed": assessment.study.timed,
        "people": {
            "present": int(network.hex_people.sum()),
            "without_route": int(network.hex_without_route.sum()),
            **{name: over_storms(assessment.storms[name]) for name in PEOPLE},
        },
        "activation": found and {"threshold_mm": found.threshold_mm, **asdict(found)},
        "streets_closed": records(tables.named_streets[closing].head(STREETS_LISTED)),
        "lifelines": records(tables.lifelines.drop(columns="geometry")),
        "shelter_gaps": records(shelter_gaps(plan_rows)),
        "rescue": records(rescue_places(plan_rows)),
        "plan": {
            "share_of_storms": network.rules.plan_share,
            "notice_min": assessment.study.notice_min,
            "leaving": int(plan.parties.everyone.sum()),
            "placed": int(plan.parties.people.sum()) - plan.without_place,
            "without_place": plan.without_place,
            "to_friends": int(plan.parties.friends.sum()),
            "needing_rescue": int(plan.parties.everyone @ plan.needs_rescue),
            "by_mode": {
                mode.name.lower(): int(plan.parties.everyone @ (plan.parties.mode == mode))
                for mode in Mode
            },
            "fleet": fleet_summary(assessment),
            "stranded": over_storms(assessment.stranded_with_plan),
            "stranded_by_cause": assessment.stranded_by_cause.round(1).to_dict(),
            "check": {
                "storms": len(assessment.given) or len(assessment.checks),
                **assessment.check.round(1),
            },
            "check_by_storm": records(assessment.given_checks.round(1)),
            "check_varied": {"storms": len(assessment.checks), **assessment.checks.mean().round(1)},
        },
        "zones": records(tables.zones.drop(columns="geometry")),
        "gauge": _gauge(tables),
        "doubts": {name: asdict(change) for name, change in assessment.doubts.items()},
    }


def fleet_summary(assessment: Assessment) -> dict[str, Any]:
    names = *FLEET, "before_rain", "before_dark", "late_min"
    return {
        mode.name.lower(): {name: getattr(each, name) for name in names}
        | {"assumed": is_assumed(assessment, mode)}
        for mode, each in assessment.plan.schedule.transport.items()
    }


def _gauge(tables: Tables) -> dict[str, Any] | None:
    if (gauge := tables.assessment.gauge) is None:
        return None
    lon, lat = tables.assessment.network.region.home_lon_lat[gauge.home].round(6).tolist()
    return {
        "street": tables.gauge_street,
        "lon": lon,
        "lat": lat,
        "ground_m": round(gauge.ground_m, 2),
    }


def over_storms(values: Series) -> dict[str, float]:
    found = values.agg(["min", "median", "mean", "max"]).round(1)
    return {name: float(value) for name, value in found.items()}


def records(table: DataFrame) -> list[dict[str, Any]]:
    """Rows of plain values, with null for what is unknown."""
    rows: list[dict[str, Any]] = json.loads(DataFrame(table).to_json(orient="records"))
    return rows
