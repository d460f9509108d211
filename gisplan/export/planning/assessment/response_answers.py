"""Questions 6 to 10 of an assessment: shelters, routes, lifelines, facilities and doubts."""

import math

from pandas import DataFrame

from gisplan.export import palette
from gisplan.export.frame.charts import Bar, bar_chart
from gisplan.export.planning.assessment.advice import best_input, shelter_gaps, street_name
from gisplan.export.planning.assessment.findings import finding
from gisplan.export.planning.phrases import about
from gisplan.export.planning.plan.itineraries import shelter_names
from gisplan.export.planning.sections import MOST_BARS, Answer, AnswerTable, Writer

# By the share of people whose lot changes when one input is made wrong.
FIRM_BELOW, WEAK_FROM = 0.2, 0.5
SITE_CHANCES = ["flooded_probability", "no_vehicle_probability"]


def shelters(w: Writer) -> Answer:
    sites = w.tables.shelters.assign(shelter=shelter_names(w.tables, w.words))
    usable = sites[sites["usable"]]
    counts = {"count": len(sites), "places": sites["capacity"].sum(), "usable": len(usable)}
    sentences = [
        w.say("shelters.places", **counts, usable_places=usable["capacity"].sum()),
        w.words(finding(w.assessment, "shelter_deficit")),
    ]
    colours = {
        "seeking": palette.INK,
        "dry_places": palette.SAFE,
        "shelter_deficit": palette.DANGER,
    }
    charts = [w.range_chart(colours)]
    gaps = [
        Bar(
            w.say("shelters.gap", quarter=gap.quarter, label=gap.label),
            about(gap.people),
            palette.DANGER,
        )
        for gap in shelter_gaps(w.plan).head(MOST_BARS).itertuples()
    ]
    charts += [bar_chart(w.words, w.say("shelters.gaps"), gaps)] if gaps else []
    status = [
        w.say(
            "key.floods" if not row.usable else "key.shelter" if row.confirmed else "key.candidate"
        )
        for row in sites.itertuples()
    ]
    rows = sites.assign(status=status).sort_values(["usable", "planned"], ascending=[True, False])
    figures = ["capacity", "planned", *SITE_CHANCES]
    table = w.table("shelters", rows, ["shelter", "label", "status"], figures)
    note = w.say("shelters.note", share=w.rules.caution_share)
    return Answer("shelters", sentences, charts, table=table, note=note)


def routes(w: Writer) -> Answer:
    checks, streets = w.assessment.checks, w.tables.streets
    if not checks["sent"].any():
        return Answer("routes", [w.say("routes.none")])
    means = {name: about(value) for name, value in checks.mean().items()}
    checked = f"routes.checked_on_{w.study.checked_on}"
    sentences = [w.say(checked, count=len(checks)), w.say("routes.sheltered", **means)]
    used = streets[(streets["plan_walkers"] > 0) & (streets["name"] != "")]
    used = used.sort_values("holds_probability", na_position="first", kind="stable")
    used = used.assign(
        people_walking=used.groupby(["name", "quarter"])["plan_walkers"].transform("max")
    )
    rows = used.drop_duplicates(["name", "quarter"])
    rows = rows.assign(
        street=rows["name"], verdict=[_verdict(w, p) for p in rows["holds_probability"]]
    )
    table = w.table(
        "routes",
        rows.sort_values("people_walking", ascending=False, kind="stable"),
        ["street", "quarter", "label", "verdict"],
        ["people_walking", "holds_probability"],
    )
    note = w.say("routes.note", depth_m=w.rules.route_depth_m)
    colours = {"seeking": palette.INK, "sheltered": palette.SAFE, "stayed": palette.MUTED}
    labels = {"seeking": "must_leave"}
    bars = [Bar(w.say(f"bar.{labels.get(n, n)}"), means[n], colours[n]) for n in colours]
    chart = bar_chart(w.words, w.say("routes.chart"), bars)
    return Answer("routes", sentences, [chart], ["plan"], table, note)


def lifelines(w: Writer) -> Answer:
    found = w.tables.lifelines
    if found.empty:
        return Answer("lifelines", [w.say("lifelines.none", length_m=w.rules.lifeline_length_m)])
    people = {"people": about(found["people"].sum()), "all": about(w.storms["cut_off"].mean())}
    names = [
        f"{row.rank}. {street_name(row.name, row.structure, w.words)}" for row in found.itertuples()
    ]
    rows = found.assign(
        street=names,
        name=w.tables.lifeline_worst["name"],
        people_joined=found["people"],
        people_joined_max=found["people_max"],
    )
    figures = ["people_joined", "people_joined_max", "first_close_min", "depth_when_closed_m"]
    table = w.table("lifelines", rows, ["street", "quarter", "label"], figures)
    sentence = w.say("lifelines.found", count=len(found), **people)
    return Answer("lifelines", [sentence], table=table, note=w.say("lifelines.note"))


def facilities(w: Writer) -> Answer:
    sites = w.tables.facilities
    if sites.empty:
        return Answer("facilities", [w.say("facilities.none")])
    lost = sites[sites["lost"] > 0]
    sentences = [w.say("facilities.lost", count=len(lost), all=len(sites))]
    if len(moved := lost.loc[lost["kind"] != "school", "capacity"]):
        sentences.append(w.say("facilities.seats", seats=moved.sum(), unknown=moved.isna().sum()))
    rows = sites[sites["lost"] != 0]
    rows = rows.assign(
        site=rows["name"], kind=[w.words(f"land.site.{kind}") for kind in rows["kind"]]
    )
    table = w.table(
        "facilities", rows, ["site", "kind", "quarter", "label"], [*SITE_CHANCES, "capacity"]
    )
    note = w.say("facilities.note", depth_m=w.rules.vehicle_depth_m)
    return Answer("facilities", sentences, table=table, note=note)


def doubts(w: Writer) -> Answer:
    changes, doubt, count = w.assessment.doubts, w.rules.doubt, len(w.storms)
    if not changes:
        return Answer("doubts", [w.say("doubts.maps")])
    better = best_input(w.tables)
    sentences = [w.words(better)] if better else []
    sentences.append(w.say("doubts.sampling", count=count, points=round(100 / math.sqrt(count))))
    sizes = {
        "error_m": w.study.terrain_error_m,
        "rain": doubt.rain_error_share,
        "drains": doubt.drains_lost_share,
    }
    bars = []
    for name, change in changes.items():
        people = {"usual": about(change.reached_usually), "wrong": about(change.reached)}
        text = w.say("doubts.change", share=change.share, **people)
        bars.append(Bar(w.say(f"doubts.bar.{name}", **sizes), change.share, text=text))
    chart = bar_chart(w.words, w.say("doubts.chart"), bars)
    return Answer("doubts", sentences, [chart], table=_confidence(w), note=w.say("doubts.note"))


def _verdict(w: Writer, holds: float) -> str:
    if math.isnan(holds):
        return w.say("unknown")
    if holds == 1:
        return w.say("routes.holds")
    return w.say("routes.mostly" if 1 - holds < w.rules.caution_share - 1e-9 else "routes.early")


def _confidence(w: Writer) -> AnswerTable | None:
    """Each answer is graded by the worst of the inputs that it rests on."""
    changes = {name: change.share for name, change in w.assessment.doubts.items()}
    worst = max(changes.values())
    water = "firm" if worst < FIRM_BELOW else "indicative" if worst < WEAK_FROM else "weak"
    local = "weak" if w.study.screening and changes["terrain"] >= FIRM_BELOW else water
    grades = {
        "rain": "indicative",
        "where": local,
        "how_many": "indicative" if w.study.assumed_curve or water != "firm" else "firm",
        "when": "weak" if local == "weak" else "indicative",
        "shelters": local if w.tables.shelters["confirmed"].all() else "weak",
    }
    rows = DataFrame(
        {
            "answers": w.say(f"doubts.answers.{name}"),
            "grade": w.say(f"doubts.grade.{grade}"),
            "rests_on": w.say(f"doubts.rests_on.{name}"),
        }
        for name, grade in grades.items()
    )
    return w.table("doubts", rows, list(rows.columns), [])
