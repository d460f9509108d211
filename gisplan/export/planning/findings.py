"""Page one of an assessment: what was found, what to do about it, and what it leaves out."""

import math
from collections.abc import Sequence

import numpy as np
from pandas import DataFrame

from gisplan.export.planning.phrases import about, listed, ranged, spread, when
from gisplan.export.planning.tables import Tables
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.assessment import Assessment

NAMED_ON_PAGE_ONE = 3
FEWEST_FOR_A_CREW = 5
WIDER_THAN_A_STORM = 1.25


def headline(assessment: Assessment) -> Message:
    affected = spread(assessment.storms["affected"])
    if affected["most"] == 0:
        return message("assess.headline.none")
    if affected["least"] == affected["most"]:
        return message("assess.headline.one", **affected)
    return message(
        "assess.headline.rare" if affected["middle"] == 0 else "assess.headline.range", **affected
    )


def findings(assessment: Assessment) -> list[Message]:
    names = ["unsaved", "flooded", "cut_off", "must_leave", "shelter_deficit"]
    names += ["unknown"] if assessment.storms["unknown"].max() >= 0.5 else []
    return [finding(assessment, name) for name in names]


def finding(assessment: Assessment, name: str) -> Message:
    """People, in the median storm and from the least to the most."""
    return message(f"assess.finding.{name}", people=ranged(assessment.storms[name]))


def actions(tables: Tables, plan: DataFrame, words: Catalogue) -> dict[str, str]:
    """By topic, in the order in which they would be done."""
    assessment = tables.assessment
    found: dict[str, Sequence[Message | None]] = {
        "activate": [activation(assessment)],
        "evacuate": [_first_orders(assessment, plan), _coverage(assessment)],
        "zones": [zone_order(tables, row) for row in range(len(tables.zones))],
        "transport": _transport(assessment),
        "shelters": _shelters(tables, plan),
        "streets": [_lifelines(tables, words)],
        "sites": [_facilities(tables, words)],
        "data": [best_input(tables)],
    }
    worded = {
        topic: " ".join(words(each) for each in said if each) for topic, said in found.items()
    }
    return {topic: text for topic, text in worded.items() if text}


def activation(assessment: Assessment) -> Message:
    found = assessment.activation
    if found is None:
        return message("assess.activate.no_rain")
    if found.harmful_mm is None:
        return message("assess.activate.never", mm=int(found.heaviest_mm), people=found.people)
    key = "without_rain" if found.harmful_mm == 0 else "from" if found.threshold_mm else "below"
    rain = {"mm": found.threshold_mm, "harmful": math.ceil(found.harmful_mm)}
    return message(f"assess.activate.{key}", **rain, people=found.people)


def best_input(tables: Tables) -> Message | None:
    doubts = {name: change.share for name, change in tables.assessment.doubts.items()}
    if not doubts or max(doubts.values()) == 0:
        return None
    worst = max(doubts, key=lambda name: doubts[name])
    return message(f"assess.better.{worst}", share=doubts[worst])


def shelter_gaps(plan: DataFrame) -> DataFrame:
    """People in the plan with no place, by quarter, with the hex that has most of them."""
    left = plan[plan["shelter"] == ""].groupby(["quarter", "label"], as_index=False)["people"].sum()
    by_quarter = left.sort_values("people", ascending=False, kind="stable").groupby("quarter")
    gaps = by_quarter.agg(people=("people", "sum"), label=("label", "first")).reset_index()
    return gaps.sort_values("people", ascending=False, kind="stable")


def street_name(name: str, structure: str, words: Catalogue) -> str:
    """With what it is, if it is not a plain road."""
    name = name or words("assess.unnamed")
    return name if structure == "road" else words(f"assess.structure.{structure}", name=name)


def _first_orders(assessment: Assessment, plan: DataFrame) -> Message | None:
    if plan.empty:
        rare = assessment.storms["must_leave"].max() >= 1
        return message(
            "assess.order.rare" if rare else "assess.order.nobody",
            share=assessment.network.rules.plan_share,
        )
    largest = plan.groupby("quarter")["people"].sum().nlargest(NAMED_ON_PAGE_ONE)
    leaving = int(assessment.plan.parties.everyone.sum())
    values = {
        "people": about(leaving),
        "quarters": listed(largest.index),
        "seats": about(plan["seats"].sum()),
    }
    if not assessment.study.timed:
        return message("assess.order.untimed", **values)
    first_min = plan["order_by_min"].min()
    half_min = np.quantile(plan["order_by_min"], 0.5, weights=plan["people"], method="inverted_cdf")
    times = {"first": when(first_min, assessment.study), "half": when(half_min, assessment.study)}
    return message(
        "assess.order.forecast" if first_min < 0 else "assess.order.timed", **values, **times
    )


def zone_order(tables: Tables, row: int) -> Message:
    """A zone's trigger, people, clearance time and order."""
    zone, study = tables.zones.iloc[row], tables.assessment.study
    trigger = tables.assessment.plan.zones[row].trigger
    rain = message("assess.trigger.rain", mm=trigger.rain_mm or 0, hours=trigger.hours or 0)
    level = message("assess.trigger.level", level_m=trigger.level_m or 0)
    if gauge := tables.assessment.gauge:
        depths = {
            "level_m": trigger.level_m or 0,
            "depth_m": (trigger.level_m or 0) - gauge.ground_m,
        }
        depths["depth_m"] = max(depths["depth_m"], 0)
        level = message("assess.trigger.gauge", place=tables.gauge_street, **depths)
    if trigger.level_m is None:
        cue = message("assess.trigger.any") if trigger.rain_mm is None else rain
    else:
        cue = (
            level if trigger.rain_mm is None else message("assess.trigger.either", a=rain, b=level)
        )
    values = {"zone": zone["zone"], "people": about(zone["people"]), "trigger": cue}
    values["minutes"] = int(zone["clearance_min"])
    if not study.timed:
        return message("assess.zone.untimed", **values)
    return message("assess.zone.timed", **values, when=when(zone["order_by_min"], study))


def _transport(assessment: Assessment) -> list[Message]:
    plan = assessment.plan
    found = [
        message(f"assess.more.{mode.name.lower()}", count=each.more, on_hand=each.on_hand)
        for mode, each in plan.schedule.transport.items()
        if each.more
    ]
    if rescue := int(plan.parties.everyone @ plan.needs_rescue):
        found.append(message("assess.more.rescue", people=about(rescue)))
    return found


def _coverage(assessment: Assessment) -> Message | None:
    """No plan fits every storm, and its reader must know by how much."""
    sheltered, seeking, sent = assessment.check[["sheltered", "seeking", "sent"]]
    if not sent or seeking < 1:
        return None
    return message("assess.order.coverage", share=sheltered / seeking)


def _shelters(tables: Tables, plan: DataFrame) -> list[Message]:
    shelters, gaps, found = tables.shelters, shelter_gaps(plan), []
    if storms := int((tables.assessment.storms["dry_places"] == 0).sum()):
        found.append(message("assess.no_dry_shelter", count=storms))
    if len(gaps):
        quarters = listed(gaps["quarter"].head(NAMED_ON_PAGE_ONE))
        usual = tables.assessment.storms["must_leave"].median()
        wide = tables.assessment.plan.parties.everyone.sum() > WIDER_THAN_A_STORM * usual
        key = "assess.find_places_wide" if wide else "assess.find_places"
        found.append(message(key, people=about(gaps["people"].sum()), quarters=quarters))
    if candidates := int((~shelters["confirmed"]).sum()):
        found.append(message("assess.confirm_shelters", count=candidates))
    flooding = shelters[shelters["confirmed"] & ~shelters["usable"]]
    if len(flooding):
        names = listed(
            flooding["name"]
            .where(flooding["name"] != "", flooding["label"])
            .head(NAMED_ON_PAGE_ONE)
        )
        found.append(message("assess.drop_shelters", count=len(flooding), names=names))
    return found


def _lifelines(tables: Tables, words: Catalogue) -> Message | None:
    first = tables.lifelines.head(NAMED_ON_PAGE_ONE)
    if first["people"].sum() < FEWEST_FOR_A_CREW:
        return None
    names = []
    for row in first.itertuples():
        name = street_name(row.name, row.structure, words)
        names.append(words("assess.in_hex", name=name, label=row.label) if row.label else name)
    return message("assess.keep_open", streets=listed(names), people=about(first["people"].sum()))


def _facilities(tables: Tables, words: Catalogue) -> Message | None:
    lost = tables.facilities[
        tables.facilities["lost"] >= tables.assessment.network.rules.caution_share
    ]
    if lost.empty:
        return None
    first = lost.sort_values("rank", kind="stable").head(NAMED_ON_PAGE_ONE)
    names = (
        row.name or words("assess.in_hex", name=words(f"land.site.{row.kind}"), label=row.label)
        for row in first.itertuples()
    )
    return message("assess.warn_sites", count=len(lost), names=listed(names))
