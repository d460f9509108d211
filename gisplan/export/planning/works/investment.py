"""Everything that `invest` writes, but for the summary: its report, note, works file and layers."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame
from markupsafe import Markup

from gisplan.district.works import shape_of
from gisplan.export import palette
from gisplan.export.frame.basemap import district_basemap
from gisplan.export.frame.charts import ChartSeries, line_chart
from gisplan.export.frame.page import render_page, write_page
from gisplan.export.gis.layers import Layer
from gisplan.export.gis.results import write_gis
from gisplan.export.gis.styles import Marker, Style, single
from gisplan.export.planning import caveats
from gisplan.export.planning.assessment.layers import investment_layers
from gisplan.export.planning.assessment.report import STYLES
from gisplan.export.planning.works import findings, tables
from gisplan.export.planning.works.figures import Appraisal
from gisplan.export.planning.works.note import (
    key_figures,
    loss_chart,
    render_note,
    round_homes,
)
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import message
from gisplan.planning.works.investment import Investment
from gisplan.planning.works.options import works_of
from gisplan.sources.typed.works import format_works

MOST_STEPS = 40
OUTLINE_DEGREES = 1e-4  # round a line or a point, since the layer `works` holds areas
TEXT_FIELDS = "kind", "place", "description"


def write_investment(folder: Path, investment: Investment, words: Catalogue) -> dict[str, Any]:
    """Return the summary's content. People are the mean over the storms of the check."""
    study, terms, appraisal = investment.study, investment.terms, Appraisal(investment, words)
    before = investment.average(investment.today.unsaved)
    listed = tables.works_table(appraisal), tables.candidates_table(appraisal)
    summary: dict[str, Any] = {
        "storms": investment.check.count,
        "goal": terms.goal,
        "budget": None if math.isinf(terms.budget) else terms.budget,
        "spent": investment.chosen.cost,
        "currency": (terms.in_money and terms.currency) or None,
        "unsaved_before": round(before, 1),
        "unsaved_after": abs(round(before - investment.average(investment.chosen.saved), 1)),
        "unsaved_where_most_people_live": abs(round(before - investment.saved_by_crowds, 1)),
        "checked_on_unseen_storms": study.checked_on == "storms",
        "works": appraisal.works,
        "damage": appraisal.whole | {"currency": study.price and study.price.currency},
        "candidates": appraisal.candidates,
        "choices": appraisal.choices,
        "worse_off": appraisal.worse_off,
        "headline": words(findings.headline(appraisal)),
        "findings": list(map(words, findings.findings(appraisal))),
        "tables": [table for table in listed if table["rows"]],
        **caveats.assumptions(study, words, *findings.assumed(investment)),
    }
    title = words("invest.title", name=study.district.name)
    # --works takes one file, so it must hold those that were already built too.
    every_work = (*study.works, *works_of(investment.chosen.options))
    (folder / "works.toml").write_text(format_works(every_work), encoding="utf-8")
    write_page(folder / "report.html", _report(appraisal, summary, title))
    write_page(folder / "note.html", render_note(appraisal))
    write_gis(folder, title, _layers(appraisal), words, notes=summary["assumptions"])
    return summary


def _must_leave(investment: Investment) -> Any:
    return investment.check.weights["people"] @ investment.today.hex_must_leave


def _layers(appraisal: Appraisal) -> list[Layer]:
    investment, fields = appraisal.investment, ["rank", *TEXT_FIELDS, *appraisal.whole, "share"]
    shapes = [appraisal.shape(option) for option in investment.chosen.options]
    areas = [s if s.geom_type.endswith("Polygon") else s.buffer(OUTLINE_DEGREES, 2) for s in shapes]
    works = GeoDataFrame(appraisal.works, columns=fields).set_geometry(areas, crs=4326)
    works = works.astype(
        dict.fromkeys(fields, float) | dict.fromkeys(TEXT_FIELDS, str) | {"rank": int}
    )
    dots, title = Style(single(Marker(palette.DANGER, 2))), message("invest.worse.title")
    return [
        Layer("worse_off", appraisal.worse_homes, title, dots, fields="invest.column"),
        *investment_layers(investment.study.district, works, _must_leave(investment)),
    ]


def _report(appraisal: Appraisal, summary: dict[str, Any], title: str) -> str:
    investment, study, words = appraisal.investment, appraisal.study, appraisal.words
    basemap, options = district_basemap(study.district), investment.chosen.options
    placed = [(row, each) for row, each in enumerate(options) if each.kind != "buses"]
    lon, lat = shapely.get_coordinates([appraisal.pin(each) for _, each in placed]).T
    drawn = [shape_of(part) for _, each in placed for part in each.parts]
    drawn = [shape for shape in drawn if shapely.get_dimensions(shape)]
    worked = tables.works_table(appraisal, "saved_min", "saved_max", "spared", "over_life")
    return render_page(
        "export/planning/works/investment.html",
        words,
        title=title,
        basemap=basemap,
        script="export/planning/works/investment.js",
        data={
            "must_leave": _must_leave(investment).astype(np.float32),
            "works": [summary["works"][row] | {"hexes": list(each.hexes)} for row, each in placed],
            "pins": basemap.projection.points(lon, lat),
            "drawn": basemap.projection.shapes(drawn),
            "worse": basemap.projection.shapes(round_homes(study, appraisal.changes.worse_off)),
        },
        wording=["invest.kind", "invest.map", "assess.map", "land"],
        styles=STYLES,
        summary=summary,
        figures=key_figures(appraisal),
        gains=[
            words(
                "invest.cost_and_gain",
                cost=findings.sum_text(investment.terms, work["cost"]),
                saved=row[2],
                damage=findings.prevented(appraisal, work),
            )
            for work, row in zip(appraisal.works, worked["rows"], strict=True)
        ],
        tables=[
            worked,
            tables.losses_table(appraisal),
            tables.candidates_table(appraisal),
            tables.choices_table(appraisal),
            tables.worse_off_table(appraisal),
        ],
        stamp=caveats.stamp(study, words),
        standfirst=words(findings.scope(investment)),
        warnings=[words(each) for each in caveats.warnings(study)],
        charts=([_returns(investment, words)] if len(options) > 1 else []) + loss_chart(appraisal),
        credits=study.district.credits,
    )


def _returns(investment: Investment, words: Catalogue) -> Markup:
    """People saved by the works that each sum has paid for in full."""
    chosen = investment.chosen
    spent = np.cumsum([0, *(option.cost for option in chosen.options)])
    steps = int(spent[-1]) if spent[-1] <= MOST_STEPS and not (spent % 1).any() else MOST_STEPS
    money = np.linspace(0, spent[-1], steps + 1)
    so_far = np.pad(chosen.saved[:, : investment.check.count].cumsum(axis=0), ((1, 0), (0, 0)))
    saved = so_far[np.searchsorted(spent, money * (1 + 1e-9), side="right") - 1]
    band = saved.min(axis=1), saved.max(axis=1)
    series = ChartSeries(words("invest.column.saved"), saved.mean(axis=1), palette.SAFE, band=band)
    return line_chart(
        words, words("invest.curve"), [words.number(sum_) for sum_ in money], [series], "#,##0"
    )
