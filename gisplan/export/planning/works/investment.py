"""Everything that `invest` writes, but for the summary: its report, works file and layers."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame
from markupsafe import Markup

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.export import palette
from gisplan.export.frame.basemap import district_basemap
from gisplan.export.frame.charts import Bar, Series, bar_chart, line_chart
from gisplan.export.frame.page import render_page, write_page
from gisplan.export.gis.results import write_gis
from gisplan.export.planning import caveats
from gisplan.export.planning.assessment.layers import investment_layers
from gisplan.export.planning.assessment.report import STYLES
from gisplan.export.planning.assessment.summary import records
from gisplan.export.planning.phrases import about, listed
from gisplan.export.planning.works.benefits import benefit_figures, benefit_findings, benefit_notes
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.study import Study
from gisplan.planning.works.investment import Investment
from gisplan.planning.works.options import Option, works_of
from gisplan.sources.typed.works import format_works

MOST_STEPS = 40


def write_investment(folder: Path, investment: Investment, words: Catalogue) -> dict[str, Any]:
    """Return the summary's content. People are the mean over the storms of the check."""
    study, works = investment.study, works_table(investment, words)
    before, after = investment.unsaved.mean(axis=0)[[0, -1]].round(1).tolist()
    notes = _scope(investment), caveats.people_counted(study), _costs(study)
    summary = {
        "storms": len(investment.unsaved),
        "budget": investment.budget,
        "spent": float(investment.spent[-1]),
        "unsaved_before": before,
        "unsaved_after": after,
        "unsaved_where_most_people_live": round(float(investment.unsaved_by_crowds.mean()), 1),
        "checked_on_unseen_storms": study.checked_on == "storms",
        "works": [
            work | benefit_figures(investment, step, step + 1)
            for step, work in enumerate(records(works.drop(columns="geometry")))
        ],
        "damage": benefit_figures(investment, 0, len(investment.chosen))
        | {"currency": study.price and study.price.currency},
        "headline": words(_headline(investment)),
        "findings": [
            words(each) for each in (*_findings(investment), *benefit_findings(investment))
        ],
        **caveats.assumptions(study, words, *notes, *benefit_notes(investment)),
    }
    title = words("invest.title", name=study.district.name)
    # --works takes one file, so it must hold those that were already built too.
    every_work = (*study.works, *works_of(investment.chosen))
    (folder / "works.toml").write_text(format_works(every_work), encoding="utf-8")
    write_page(folder / "report.html", _report(investment, words, summary, title))
    layers = investment_layers(study.district, works, investment.hex_must_leave)
    write_gis(folder, title, layers, words, notes=summary["assumptions"])
    return summary


def works_table(investment: Investment, words: Catalogue) -> GeoDataFrame:
    """A work's `saved` is what it adds to those before it, so the shares add up to one."""
    study, chosen = investment.study, investment.chosen
    added = np.diff(investment.saved, axis=1)
    total, hexes = investment.saved[:, -1].mean(), study.district.hexes.geometry.to_numpy()
    return GeoDataFrame(
        {
            "rank": np.arange(1, len(chosen) + 1),
            "kind": np.array([option.kind for option in chosen], str),
            "place": np.array([", ".join(option.places) for option in chosen], str),
            "description": np.array([describe(study, option, words) for option in chosen], str),
            "cost": np.diff(investment.spent),
            "saved": added.mean(axis=0).round(1),
            "saved_min": added.min(axis=0).round(1),
            "saved_max": added.max(axis=0).round(1),
            "share": (added.mean(axis=0) / (total if total > 0 else np.nan)).round(3),
            "spared": -np.diff(investment.must_leave.mean(axis=0)).round(1),
        },
        geometry=[shapely.union_all(hexes[list(option.hexes)]) for option in chosen],
        crs=4326,
    )


def describe(study: Study, option: Option, words: Catalogue) -> str:
    streets, hexes = study.district.streets, study.district.hexes
    there = streets[streets["hex"].isin(option.hexes) & (streets["structure"] == "underpass")]
    return words(
        f"invest.work.{option.kind}",
        place=", ".join(option.places),
        quarter=hexes["quarter"].iloc[option.hexes[0]],
        name=listed(filter(None, there["name"])) or words("assess.unnamed"),
        places=study.rules.works.shelter_places,
        mm_h=study.rules.works.drains_mm_h,
    )


def pin(district: District, option: Option) -> FloatArray:
    """A place on land: the home nearest the middle of those served. A hex's centre may be sea."""
    homes = district.homes[district.homes["hex"].isin(option.hexes)]
    if homes.empty:
        return np.asarray(district.hexes[["lon", "lat"]].to_numpy()[option.hexes[0]])
    points = shapely.get_coordinates(homes.geometry.to_numpy())
    middle = np.average(points, axis=0, weights=homes["population"] + 1e-9)
    return np.asarray(points[np.hypot(*(points - middle).T).argmin()])


def _scope(investment: Investment) -> Message:
    tried = caveats.storms_tried(investment.study, len(investment.unsaved))
    return message(f"invest.scope_{investment.study.checked_on}", tried=tried)


def _costs(study: Study) -> Message:
    return message("invest.assumed.costs", **study.rules.works.costs.model_dump())


def _headline(investment: Investment) -> Message:
    saved, costs = about(investment.saved[:, -1].mean()), [o.cost for o in investment.options]
    if investment.chosen:
        sums = {"spent": investment.spent[-1], "budget": investment.budget}
        return message("invest.headline.saved", saved=saved, **sums)
    if investment.budget < min(costs, default=0):
        return message("invest.headline.too_little", budget=investment.budget, cost=min(costs))
    return message("invest.headline.nothing", budget=investment.budget)


def _findings(investment: Investment) -> list[Message]:
    before, after = investment.unsaved.mean(axis=0)[[0, -1]]
    saved, storms = investment.saved[:, -1], len(investment.unsaved)
    if about(before) == 0:
        return [message("invest.finding.nobody")]
    found = [message("invest.finding.unsaved", before=about(before), after=about(after))]
    if about(saved.min()) < about(saved.max()):
        error = 2 * saved.std(ddof=1) / math.sqrt(storms)
        values = {"least": about(saved.min()), "most": about(saved.max()), "error": about(error)}
        found.append(message("invest.finding.range", **values))
    if investment.budget >= investment.study.rules.works.costs.shelter:
        crowds = about(before - investment.unsaved_by_crowds.mean())
        found.append(message("invest.finding.crowds", saved=crowds))
    return found


def _report(investment: Investment, words: Catalogue, summary: dict[str, Any], title: str) -> str:
    study, works = investment.study, summary["works"]
    shares = [
        Bar(
            f"{work['rank']}. {work['description']}",
            work["saved"],
            palette.SAFE,
            text=words.number(about(work["saved"])),
        )
        for work in works
    ]
    basemap = district_basemap(study.district)
    lon, lat = np.reshape([pin(study.district, each) for each in investment.chosen], (-1, 2)).T
    mapped = [
        {"kind": option.kind, "hexes": list(option.hexes), "description": work["description"]}
        for option, work in zip(investment.chosen, works, strict=True)
    ]
    return render_page(
        "export/planning/works/investment.html",
        words,
        title=title,
        basemap=basemap,
        script="export/planning/works/investment.js",
        data={
            "must_leave": investment.hex_must_leave.astype(np.float32),
            "works": mapped,
            "pins": basemap.projection.points(lon, lat),
        },
        wording=["invest.kind", "invest.map", "assess.map", "land"],
        styles=STYLES,
        summary=summary,
        about=about,
        stamp=caveats.stamp(study, words),
        standfirst=words(_scope(investment)),
        warnings=[words(each) for each in caveats.warnings(study)],
        charts=[_curve(investment, words), bar_chart(words, words("invest.shares"), shares)]
        if works
        else [],
        credits=study.district.credits,
    )


def _curve(investment: Investment, words: Catalogue) -> Markup:
    """People saved by the works that each sum has paid for in full."""
    spent = investment.spent
    steps = int(spent[-1]) if spent[-1] <= MOST_STEPS and not (spent % 1).any() else MOST_STEPS
    money = np.linspace(0, spent[-1], steps + 1)
    saved = investment.saved[:, np.searchsorted(spent, money * (1 + 1e-9), side="right") - 1]
    band = saved.min(axis=0), saved.max(axis=0)
    series = Series(words("invest.column.saved"), saved.mean(axis=0), palette.SAFE, band=band)
    return line_chart(
        words, words("invest.curve"), [words.number(sum_) for sum_ in money], [series], "#,##0"
    )
