"""Questions 1 to 5 of an assessment: the rain, the streets, the people and their deadlines."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from gisplan.export import palette
from gisplan.export.frame.charts import Bar, ChartSeries, bar_chart, column_chart
from gisplan.export.planning.assessment.advice import activation, street_name
from gisplan.export.planning.assessment.findings import finding
from gisplan.export.planning.phrases import ranged
from gisplan.export.planning.sections import MOST_BARS, Answer, Writer

RAIN_BANDS_MM = (2, 5, 10, 20, 50, 1000)
MOST_BANDS = 10
DEADLINE_STEP_MIN = 15


def rain(w: Writer) -> Answer:
    sentences = [w.words(activation(w.assessment))]
    if not w.assessment.activation:
        return Answer("rain", sentences)
    storms = pd.concat([w.storms, w.assessment.lighter], ignore_index=True)
    rain_mm = storms["wettest_hour_mm"]
    step = next(step for step in RAIN_BANDS_MM if rain_mm.max() <= MOST_BANDS * step)
    bars = [
        w.range_bar(
            w.say("rain.band", low=low, high=low + step, count=len(people)), people, palette.DANGER
        )
        for low, people in storms["affected"].groupby(rain_mm // step * step)
    ]
    chart = bar_chart(w.words, w.say("rain.chart"), bars)
    return Answer("rain", sentences, [chart], note=w.say("rain.note"))


def streets(w: Writer) -> Answer:
    closing, km = w.tables.named_streets, w.storms["closed_km"].round(1)
    sentence = w.say("streets.closed", depth_m=w.study.rules.water.blocking_m, km=km.mean())
    if km.min() < km.max():
        sentence += " " + w.say("streets.range", least=km.min(), most=km.max())
    names = [street_name(row.name, row.structure, w.words) for row in closing.itertuples()]
    figures = ["closure_probability", "closure_per_year", "first_close_min", "median_close_min"]
    table = w.table(
        "streets", closing.assign(street=names), ["street", "quarter", "label"], figures
    )
    note = f"{w.say('streets.note')} {w.clock_note()}"
    charts = [_closing_chart(w, closing.assign(street=names))] if table and w.study.timed else []
    return Answer("streets", [sentence], charts, ["closure"], table, note)


def exposure(w: Writer) -> Answer:
    names = ["flooded", "cut_off", *(["unknown"] if w.storms["unknown"].max() >= 0.5 else [])]
    sentences = [
        " ".join(w.words(finding(w.assessment, name)) for name in names),
        w.say("exposure.residents", people=ranged(w.storms["residents_affected"])),
    ]
    fields = [f"people_{name}" for name in names]
    quarters = w.tables.hexes.groupby("quarter", as_index=False)[
        [*fields, "people_must_leave"]
    ].sum()
    reached = quarters.assign(reached=quarters[fields].sum(axis=1)).query("reached >= 0.5")
    ranked = reached.sort_values("reached", ascending=False, kind="stable")
    table = w.table("quarters", ranked, ["quarter"], [*fields, "people_must_leave"])
    return Answer("exposure", sentences, [], ["flooded", "cut_off"], table, w.say("exposure.note"))


def upstairs(w: Writer) -> Answer:
    limits = {"depth_m": w.rules.upstairs_max_depth_m, "hours": w.rules.upstairs_max_hours}
    key = "upstairs.limits" if w.study.timed else "upstairs.untimed"
    sentences = [
        f"{w.words(finding(w.assessment, 'must_leave'))} {w.say(key, **limits)}",
        w.say("upstairs.stay", people=ranged(w.storms["upstairs"])),
    ]
    colours = {
        "upstairs": palette.MUTED,
        "must_leave": palette.DANGER,
        "past_limits": palette.HEAT[4],
        "seats": palette.ACCENT,
    }
    chart = w.range_chart(colours)
    return Answer("upstairs", sentences, [chart], ["must_leave"], note=w.say("upstairs.note"))


def deadlines(w: Writer) -> Answer:
    hexes = w.tables.hexes.dropna(subset="latest_order_min")
    if hexes.empty:
        return Answer("deadlines", [w.say("deadlines.none" if w.study.timed else "no_clock")])
    order_min = hexes["latest_order_min"]
    first = w.tables.clock.by(order_min.min())
    sentences = [w.say("deadlines.first", count=len(hexes), first=first)]
    if early := int((order_min < 0).sum()):
        sentences.append(w.say("deadlines.forecast", count=early))
    rows = hexes.assign(zone=hexes["zone"].fillna(""), rare=hexes["zone"].isna())
    table = w.table(
        "deadlines",
        rows.sort_values(["rare", "latest_order_min"], kind="stable"),
        ["label", "quarter", "zone"],
        ["latest_order_min", "order_probability", "people_must_leave"],
    )
    note = f"{w.say('deadlines.note')} {w.clock_note()}"
    return Answer("deadlines", sentences, [_deadline_chart(w, hexes)], ["order"], table, note)


def _closing_chart(w: Writer, closing: pd.DataFrame) -> Markup:
    first = (
        closing.drop_duplicates("street")
        .head(MOST_BARS)
        .sort_values("first_close_min", kind="stable")
    )
    times = zip(first["street"], first["first_close_min"], first["median_close_min"], strict=True)
    bars = [
        Bar(
            street,
            early,
            palette.WATER[3],
            (early, median),
            w.say("streets.minutes", early=w.moment(early), median=w.moment(median))
            if early < median
            else w.moment(early),
        )
        for street, early, median in times
    ]
    return bar_chart(w.words, w.say("streets.chart"), bars)


def _deadline_chart(w: Writer, hexes: pd.DataFrame) -> Markup:
    order_min = hexes["latest_order_min"]
    step = DEADLINE_STEP_MIN * (1 + int(np.ptp(order_min) // (16 * DEADLINE_STEP_MIN)))
    people = hexes["people_must_leave"].groupby((order_min // step).astype(int)).sum()
    people = people.reindex(range(people.index.min(), people.index.max() + 1), fill_value=0)
    steps = [w.words.number(start * step) for start in people.index]
    title = w.say("deadlines.chart", step=step, origin=w.tables.clock.origin)
    return column_chart(w.words, title, steps, [ChartSeries(title, people, palette.DANGER)])
