"""Write the page and the GIS files of a verification."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely
from geopandas import GeoDataFrame
from rasterio.features import shapes
from rasterio.transform import array_bounds

from gisplan.arrays import IntArray
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.export import palette
from gisplan.export.defences import defence_layers
from gisplan.export.frame.basemap import area_basemap
from gisplan.export.frame.page import render_page, write_page
from gisplan.export.gis.district import in_base, streets_layer
from gisplan.export.gis.layers import Layer
from gisplan.export.gis.results import write_gis
from gisplan.export.gis.styles import Class, Fill, Labels, Marker, Style, categories
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import message
from gisplan.sources.geometry.crs import DEGREES, project_bounds
from gisplan.water.verification import OUTCOMES

CLOSE_M = 0.25  # a mark is drawn as right within this
CLEAR_CSI, CLEAR_RMSE_M = 0.02, 0.02  # a smaller lead over the plain rule is a tie
CLEAR_OFF_M = 0.5  # between the plain rule's height and the level that was given
COLOURS = {
    "dry": palette.BASE["land"],
    "hit": palette.WATER[2],
    "miss": palette.VERDICT["missed"],
    "false_alarm": palette.VERDICT["needless"],
}
MARK_CLASSES = {
    "low": (palette.VERDICT["missed"], f'"error_m" < -{CLOSE_M}'),
    "close": (palette.SAFE, f'abs("error_m") <= {CLOSE_M}'),
    "high": (palette.SERIES[4], f'"error_m" > {CLOSE_M}'),
}


@dataclass(frozen=True, eq=False)
class Verification:
    """A result's scores, with all that its map shows."""

    summary: Mapping[str, Any]
    grid: TerrainGrid
    outcomes: IntArray  # by cell; with marks, a hit is only where the model is wet
    marks: GeoDataFrame | None
    streets: GeoDataFrame | None
    defences: GeoDataFrame | None
    on_earth: bool  # false for a bare grid with no CRS


def write_verification(folder: Path, checked: Verification, words: Catalogue) -> None:
    summary, grid, marks = checked.summary, checked.grid, checked.marks
    title = words("verify.title", storm=summary["storm"])
    write_gis(folder, title, _layers(checked), words, notes=summary["assumptions"])
    bounds = project_bounds(array_bounds(*grid.shape, grid.transform), grid.crs, DEGREES)
    basemap = area_basemap(bounds, checked.streets, checked.on_earth, checked.defences)
    projection = basemap.projection
    data = {
        "cells": projection.image(checked.outcomes, grid.transform, grid.crs),
        "outcomes": [{"name": name, "colour": COLOURS.get(name)} for name in OUTCOMES],
        "close_m": CLOSE_M,
        "mark_colours": {name: colour for name, (colour, _) in MARK_CLASSES.items()},
    }
    if marks is not None:
        columns = {name: marks[name] for name in ("name", "observed_m", "modelled_m", "error_m")}
        data["marks"] = projection.points(marks.geometry.x, marks.geometry.y) | columns
    html = render_page(
        "export/verification/page.html",
        words,
        title=title,
        basemap=basemap,
        script="export/verification/page.js",
        wording=["verify"],
        data=data,
        summary=summary,
        headline=headline(summary, words),
        verdict=verdict(summary, words),
        rows=score_rows(summary, words),
        marks=[] if marks is None else list(marks.itertuples()),
        credits=summary["credits"] or basemap.credits,
    )
    write_page(folder / "index.html", html)


def headline(summary: Mapping[str, Any], words: Catalogue) -> str:
    if "csi" not in summary:
        return words("verify.headline_marks", count=summary["marks"], rmse_m=summary["rmse_m"])
    if summary["false_alarm_ratio"] is None:
        return words("verify.headline_dry")
    return words("verify.headline", hits=summary["hit_rate"], alarms=summary["false_alarm_ratio"])


def verdict(summary: Mapping[str, Any], words: Catalogue) -> str:
    """Whether the model beats the plain rule, and what the rule says of the DEM."""
    if not (rule := summary["plain_rule"]):
        return ""
    if "csi" in summary:
        lead = (summary["csi"] - rule["csi"]) / CLEAR_CSI
    else:
        lead = (rule["rmse_m"] - summary["rmse_m"]) / CLEAR_RMSE_M
    key = "better" if lead > 1 else "worse" if lead < -1 else "tied"
    said, level_m = words(f"verify.{key}", height_m=rule["height_m"]), summary.get("peak_level_m")
    if "csi" not in summary or level_m is None or abs(rule["height_m"] - level_m) < CLEAR_OFF_M:
        return said
    key = "above_level" if rule["height_m"] > level_m else "below_level"
    return (
        f"{said} {words(f'verify.{key}', level_m=level_m, off_m=abs(rule['height_m'] - level_m))}"
    )


def score_rows(summary: Mapping[str, Any], words: Catalogue) -> list[list[str]]:
    """Each score's name, the model's, and the plain rule's."""

    def figure(value: float | None) -> str:
        return "–" if value is None else words.number(value, "0.00")  # noqa: RUF001

    rule = summary["plain_rule"] or {}
    keys = ("hit_rate", "false_alarm_ratio", "csi") if "csi" in summary else ("rmse_m", "bias_m")
    return [[words(f"verify.score.{k}"), figure(summary[k]), figure(rule.get(k))] for k in keys]


def _layers(checked: Verification) -> list[Layer]:
    grid, marks = checked.grid, checked.marks
    found = list(shapes(checked.outcomes, checked.outcomes > 0, transform=grid.transform))
    outlines = [shapely.geometry.shape(shape) for shape, _ in found]
    names = {name: name for name in COLOURS} if marks is None else {"hit": "wet", "dry": "dry"}
    outcomes = [names[OUTCOMES[int(number)]] for _, number in found]
    areas = GeoDataFrame({"outcome": outcomes}, geometry=outlines, crs=grid.crs)
    areas = areas.assign(area_ha=(areas.area / 1e4).round(4)).to_crs(DEGREES)
    fills = {name: Fill(COLOURS[outcome]) for outcome, name in names.items()}
    style = Style(categories("outcome", fills, "verify.outcome"))
    title = message("verify.layer.agreement" if marks is None else "verify.layer.water")
    layers = [Layer("agreement", areas, title, style, fields="verify.field")]
    if checked.streets is not None:
        layers.insert(0, in_base(streets_layer(checked.streets)))
    if checked.defences is not None:
        layers[:0] = defence_layers(checked.defences)
    if marks is not None:
        classes = [
            Class(message(f"verify.mark.{name}", close_m=CLOSE_M), Marker(colour), where)
            for name, (colour, where) in MARK_CLASSES.items()
        ]
        style, title = Style(classes, Labels('round("error_m", 2)')), message("verify.layer.marks")
        layers.insert(0, Layer("marks", marks, title, style, fields="verify.field"))
    return layers
