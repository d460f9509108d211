"""The funding note: the case for the chosen works, on two A4 pages that need no script.

Lists are cut to a few rows and texts to a few lines, and the map takes what the text leaves.
"""

from typing import Any

import numpy as np
import shapely
from markupsafe import Markup

from gisplan.arrays import BoolArray
from gisplan.export import palette
from gisplan.export.frame.charts import ChartSeries, line_chart
from gisplan.export.frame.page import render_page
from gisplan.export.planning import caveats
from gisplan.export.planning.money import in_money, loss_curve, money_text, rough, uncounted
from gisplan.export.planning.papers.sketch import Pin, Sketch, Sketcher
from gisplan.export.planning.phrases import about, cut, isolated
from gisplan.export.planning.plan.directions import Guide
from gisplan.export.planning.works import findings, tables
from gisplan.export.planning.works.figures import Appraisal
from gisplan.language.message import Message, message
from gisplan.planning.study import Study
from gisplan.planning.works.benefits import benefit_of, upkeep
from gisplan.planning.works.options import Goal

MOST_WORKS, MOST_CANDIDATES, MOST_PLACES = 6, 4, 3
LONGEST_CELL, LONGEST_NAME, LONGEST_SENTENCE = 95, 60, 440  # letters
MAP_MM = 130
HOME_DEGREES = 2e-4  # half the width of a home on a map
OTHER_RATES = 0.02, 0.08
# The other warnings are about the evacuation plan.
WARNINGS = ("screening", "no_river", "assumed_rain", "assumed_people", "level_global_dem")
HINTS = "risk.works.no_years", "risk.works.no_price", "risk.works.no_ratio"  # not for a funder
STYLES = [f"export/planning/{name}.css" for name in ("papers/paper", "papers/sketch", "works/note")]


def render_note(appraisal: Appraisal) -> str:
    investment, study, words = appraisal.investment, appraisal.study, appraisal.words

    def paragraphs(*parts: list[Message]) -> list[str]:
        """Only users' names can make a sentence too long."""
        said = ([words(each) for each in part if each.key not in HINTS] for part in parts)
        return [" ".join(cut(text, LONGEST_SENTENCE) for text in part) for part in said if part]

    def first(table: tables.Worded, most: int) -> dict[str, Any]:
        rows = [[cut(cell, LONGEST_CELL) for cell in row] for row in table["rows"][:most]]
        return {**table, "rows": rows, "more": len(table["rows"]) - len(rows)}

    warnings = [each for each in caveats.warnings(study) if each.key.endswith(WARNINGS)]
    basis = [findings.scope(investment), *findings.money_notes(investment)]
    return render_page(
        "export/planning/works/note.html",
        words,
        title=words(_title(appraisal)),
        styles=STYLES,
        district=isolated(cut(study.district.name, LONGEST_NAME)),
        stamp=caveats.stamp(study, words),
        figures=key_figures(appraisal),
        case=paragraphs(
            _setting(appraisal),
            [*findings.damage_prevented(appraisal), *uncounted(study)],
            findings.overtopping(investment)[:MOST_PLACES],
            [*findings.people_saved(appraisal), message("invest.note.stranded")],
            *([each] for each in findings.harm(appraisal)),
            findings.basins_on_homes(investment)[:MOST_PLACES],
        ),
        doubts=paragraphs(findings.doubts(appraisal)),
        sketch=_sketch(appraisal),
        works=first(tables.works_table(appraisal, "benefit"), MOST_WORKS),
        losses=first(tables.losses_table(appraisal), MOST_WORKS),
        charts=loss_chart(appraisal),
        rates=paragraphs(_at_other_rates(appraisal)),
        others=paragraphs(findings.trade_off(appraisal)),
        candidates=first(tables.candidates_table(appraisal), MOST_CANDIDATES),
        worse_off=first(tables.worse_off_table(appraisal), MOST_PLACES),
        warnings=list(map(words, warnings)),
        basis=[*map(words, basis), words("invest.note.unchecked")],
        credits=cut(" · ".join(study.district.credits), LONGEST_SENTENCE),
    )


def key_figures(appraisal: Appraisal) -> list[tuple[str, str]]:
    """Up to four, each with its caption."""
    whole, words, investment = appraisal.whole, appraisal.words, appraisal.investment
    if not investment.chosen.options:
        before = about(investment.average(investment.today.unsaved))
        return [(words.number(before), words("invest.figure.before"))]

    def caption(name: str, goal: Goal) -> str:
        text = words(f"invest.figure.{name}")
        doubted = findings.doubt(appraisal, goal)
        return words("invest.figure.unproven", caption=text) if doubted else text

    found = [
        (words(findings.sum_text(investment.terms, whole["cost"])), words("invest.figure.spent"))
    ]
    if whole["benefit"]:
        benefit = money_text(appraisal.study, about(whole["benefit"]))
        found.append((words(benefit), caption("benefit", "damage")))
    if whole["benefit_cost_ratio"]:
        ends = {end: rough(whole[f"benefit_cost_ratio_{end}"]) for end in ("low", "high")}
        ratio = words.number(rough(whole["benefit_cost_ratio"]), tables.RATIO_PATTERN)
        found.append((ratio, words("invest.figure.ratio", **ends)))
    return [*found, (words.number(about(whole["saved"])), caption("saved", "people"))]


def loss_chart(appraisal: Appraisal) -> list[Markup]:
    """Damage against chance, today and with the works; none if there is no curve, or no change."""
    investment, study, words = appraisal.investment, appraisal.study, appraisal.words
    years, today_m2 = investment.check.years, investment.today.damage_m2
    if years is None or np.ptp(years.chances) == 0 or not investment.chosen.prevented_m2.any():
        return []
    each, series = in_money(study) if study.price else 1, []
    for name, colour, damage_m2 in (
        ("today", palette.DANGER, today_m2),
        ("with", palette.SAFE, today_m2 - investment.chosen.prevented_m2.sum(axis=0)),
    ):
        chances, values = loss_curve(years, damage_m2)
        series.append(
            ChartSeries(words(f"invest.note.{name}"), values * each, colour, name == "today")
        )
    title = words("risk.curve.floor_m2")
    title = words("risk.curve.cost", currency=study.price.currency) if study.price else title
    return [line_chart(words, title, [words.number(c, "0.#%") for c in chances], series, "#,##0")]


def round_homes(study: Study, wanted: BoolArray) -> list[Any]:
    """Areas that show where those homes are."""
    points = shapely.get_coordinates(study.district.homes.geometry.to_numpy()[wanted])
    half = HOME_DEGREES * np.array([1 / np.cos(np.radians(study.district.hexes["lat"][0])), 1])
    spots = np.unique((points / half).round(), axis=0) * half
    return [
        *shapely.get_parts(shapely.union_all(shapely.box(*(spots - half).T, *(spots + half).T)))
    ]


def _setting(appraisal: Appraisal) -> list[Message]:
    study, terms = appraisal.study, appraisal.investment.terms
    tried = caveats.storms_tried(study, appraisal.investment.check.count)
    residents = int(study.district.hexes["population"].sum())
    said = [message("invest.note.town", residents=residents, tried=tried)]
    said += [each for each in study.storms[0].assumptions if each.key == "storm.climate"]
    if study.works:
        said.append(message("assess.assumed.works", count=len(study.works)))
    if np.isfinite(terms.budget):
        said.append(message("invest.note.budget", budget=findings.sum_text(terms, terms.budget)))
    if terms.in_money and (options := appraisal.investment.chosen.options):
        yearly = about(sum(upkeep(each, study.rules.damage) for each in options))
        said.append(message("invest.note.upkeep", upkeep=findings.sum_text(terms, yearly)))
    return said


def _title(appraisal: Appraisal) -> Message:
    options, terms = appraisal.investment.chosen.options, appraisal.investment.terms
    if not options:
        return findings.headline(appraisal)
    cost = findings.sum_text(terms, appraisal.whole["cost"])
    if len(options) == 1 and options[0] in terms.candidates:
        name = isolated(cut(options[0].places[0], LONGEST_NAME))
        return message("invest.note.title_named", name=name, cost=cost)
    return message("invest.note.title", count=len(options), cost=cost)


def _at_other_rates(appraisal: Appraisal) -> list[Message]:
    """A funder has a discount rate of its own."""
    study, chosen = appraisal.study, appraisal.investment.chosen
    years, said = appraisal.investment.check.years, []
    if not (years and study.price and appraisal.whole["benefit_cost_ratio"]):
        return []
    for rate in OTHER_RATES:
        rules = study.rules.damage.model_copy(update={"discount_share": rate})
        ratio = benefit_of(chosen.options, chosen.prevented_m2, years, rules, study.price).ratio
        assert ratio
        said.append(message("invest.note.rate", rate=rate, ratio=rough(ratio.value)))
    return said


def _sketch(appraisal: Appraisal) -> Sketch:
    study, words, changes = appraisal.study, appraisal.words, appraisal.changes
    ranked = enumerate(appraisal.investment.chosen.options, 1)
    placed = {rank: option for rank, option in ranked if option.kind != "buses"}
    drawn = placed.values() or appraisal.investment.terms.candidates
    shapes = shapely.get_parts([appraisal.shape(option) for option in drawn])
    layers = {
        "better": round_homes(study, changes.better_off),
        "worse": round_homes(study, changes.worse_off),
        "work": [shape for shape in shapes if shapely.get_dimensions(shape)],
    }
    points = {rank: appraisal.pin(option) for rank, option in placed.items()}
    pins = [Pin("numbered", str(rank), at.x, at.y) for rank, at in points.items()]
    shown = [*shapes, *layers["better"], *layers["worse"]] or study.district.hexes.geometry
    keys = {style: words(f"invest.map.{style}") for style in layers}
    if not placed:
        keys["work"] = words("invest.map.not_chosen")
    sketcher = Sketcher(study.network(), Guide(study.network(), words), words)
    return sketcher.sketch(shown, MAP_MM, layers, pins, keys)
