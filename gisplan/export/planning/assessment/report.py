"""An assessment's report: one page to act on, then its answers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pandas import DataFrame

from gisplan.export import palette
from gisplan.export.frame.basemap import district_basemap
from gisplan.export.frame.page import render_page, write_page
from gisplan.export.frame.projection import Projection
from gisplan.export.planning import caveats
from gisplan.export.planning.assessment import advice, findings, hazard_answers, response_answers
from gisplan.export.planning.assessment.layers import THEMES
from gisplan.export.planning.assessment.risk import risk
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.folder import Papers
from gisplan.export.planning.papers.mayor import tallness, zones_sketch
from gisplan.export.planning.papers.sketch import Pin, Sketch
from gisplan.export.planning.phrases import spread
from gisplan.export.planning.plan.itineraries import shelter_names
from gisplan.export.planning.sections import Writer
from gisplan.export.themes import for_page
from gisplan.language.catalogue import Catalogue

QUESTIONS = (
    hazard_answers.rain,
    hazard_answers.streets,
    hazard_answers.exposure,
    hazard_answers.upstairs,
    hazard_answers.deadlines,
    response_answers.shelters,
    response_answers.routes,
    response_answers.lifelines,
    response_answers.facilities,
    response_answers.doubts,
    risk,
)
FIGURE_COLOURS = {
    "unsaved": palette.DANGER,
    "with_plan": palette.DANGER,
    "flooded": palette.WATER[3],
}
HEX_DATA = (
    "people", "people_flooded", "people_cut_off", "people_must_leave", "people_unknown",
    "cut_off_probability", "latest_order_min",
)  # fmt: skip
STREET_DATA = ("closure_probability", "first_close_min", "plan_walkers")
SKETCH_MM, SKETCH_HEIGHTS_MM = 72, (60, 120)  # its width follows report.css
STYLES = ["export/planning/assessment/report.css"]


def write_report(
    path: Path,
    tables: Tables,
    plan: DataFrame,
    words: Catalogue,
    summary: Mapping[str, Any],
    papers: Papers,
) -> None:
    """`summary` lends the sentences shared with the terminal."""
    writer = Writer(tables, plan, words)
    study, storms = writer.study, writer.storms
    basemap = district_basemap(study.district, tables.defences)
    html = render_page(
        "export/planning/assessment/report.html",
        words,
        title=words("assess.title", name=study.district.name),
        basemap=basemap,
        script="export/planning/assessment/report.js",
        data=_map_data(tables, plan, basemap.projection, words),
        wording=["assess.map", "assess.key", "assess.zone", "assess.unnamed", "land"],
        styles=[*STYLES, "export/planning/papers/sketch.css"],
        sketch=_sketch(tables, words),
        summary=summary,
        stamp=caveats.stamp(study, words),
        standfirst=[
            findings.why_stranded(tables, words),
            words(caveats.storms_tried(study, len(storms))),
            words(caveats.people_counted(study)),
        ],
        figures=[
            (name, spread(people), FIGURE_COLOURS.get(name, palette.INK))
            for name, people in findings.key_figures(tables.assessment).items()
        ],
        warnings=[words(each) for each in caveats.warnings(study, storms["unknown"].mean())],
        answers=[answer(writer) for answer in QUESTIONS],
        papers=papers,
        yearly=tables.assessment.yearly,
        credits=study.district.credits,
    )
    write_page(path, html)


def _sketch(tables: Tables, words: Catalogue) -> Sketch:
    """Page one's map on paper: the zones, and the streets to keep open that it names."""
    first = tables.lifelines.head(advice.NAMED_ON_PAGE_ONE)
    points = zip(first["rank"], first.geometry.representative_point(), strict=True)
    pins = [Pin("lifeline", str(rank), at.x, at.y) for rank, at in points]
    height_mm = float(np.clip(SKETCH_MM * tallness(tables), *SKETCH_HEIGHTS_MM))
    return zones_sketch(tables, words, height_mm, 5 * SKETCH_MM, shelters=0, pins=pins)


def _map_data(
    tables: Tables, plan: DataFrame, projection: Projection, words: Catalogue
) -> dict[str, Any]:
    hexes, streets, shelters = tables.hexes, tables.streets, tables.shelters
    no_place = plan[plan["shelter"] == ""].groupby("label")["people"].sum()
    minutes = np.append(hexes["latest_order_min"].dropna(), streets["first_close_min"].dropna())
    minutes = np.unique(minutes.astype(int)).tolist()
    zone, nested = tables.assessment.plan.hex_zone, tables.zones.geometry.to_numpy()
    return {
        "times": {str(minute): words(tables.clock.short(minute)) for minute in minutes},
        "themes": for_page(THEMES, {"hexes": hexes, "streets": streets}, words),
        "zones": tables.zones["zone"].tolist(),
        "areas": projection.shapes(shapely.difference(nested, [shapely.Polygon(), *nested][:-1])),
        "hexes": {name: hexes[name].to_numpy(np.float32) for name in HEX_DATA}
        | {"zone": zone.astype(np.int32)}
        | {"no_place": no_place.reindex(hexes["label"], fill_value=0).to_numpy(np.int32)},
        "streets": {name: streets[name].to_numpy(np.float32) for name in STREET_DATA}
        | {"lifeline": streets["lifeline"].fillna(0).to_numpy(np.int32)},
        "shelters": projection.points(shelters.geometry.x, shelters.geometry.y)
        | {
            name: shelters[name].to_numpy()
            for name in ("capacity", "planned", "usable", "confirmed")
        }
        | {"name": shelter_names(tables, words)},
        "lifelines": _anchors(tables, projection),
    }


def _anchors(tables: Tables, projection: Projection) -> dict[str, Any]:
    lifelines = tables.lifelines
    points = lifelines.geometry.representative_point()
    return projection.points(points.x, points.y) | {
        "name": lifelines["name"].tolist(),
        "people": lifelines["people"].to_numpy(float),
    }
