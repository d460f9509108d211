"""Set a result's peak depths beside an observed outline or surveyed marks."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.terrain.grid import TerrainGrid
from gisplan.errors import InputError
from gisplan.export.defences import stored_defences
from gisplan.export.gis.package import GEOPACKAGE
from gisplan.export.gis.rasters import GROUND_FILE
from gisplan.export.verification.folder import Verification, write_verification
from gisplan.language.assumptions import word_assumptions
from gisplan.language.catalogue import catalogue
from gisplan.language.message import Message, message
from gisplan.sources.files.source import Given, reading, split_source
from gisplan.sources.grids.rasters import ANY_METRIC_CRS, Raster, apply, read_raster
from gisplan.sources.places.observed import Observed, read_observed, read_within
from gisplan.storage.atomic import result_folder
from gisplan.water import verification as compare
from gisplan.workflows.results import SUMMARY_FILE, Result, choose_folder, write_summary

PEAK_FILE = "peak_depth.tif"
FLOODED_FROM_M = 0.1
OTHER_DATUM_M = 30


def verify(
    result: Path,
    observed: Given,
    *,
    within: Given | None = None,
    from_depth: float = FLOODED_FROM_M,
    out: Path | None = None,
    lang: str = "en",
) -> Result:
    """Score the folder of `water` or `run`, and write a folder with the scores and their map."""
    words = catalogue(lang)
    if not 0 < from_depth < 10:
        raise InputError(f"--from-depth is {from_depth:g}. Give metres above zero, such as 0.1.")
    if out is not None and result.resolve().is_relative_to(out.resolve()):
        raise InputError(f"--out {out} would replace the result that is checked. Choose another.")
    folder = choose_folder(out, result.resolve().name, "verify")
    peak, ground_m, theirs = _open_result(result)
    grid = TerrainGrid(peak.crs or ANY_METRIC_CRS, peak.transform, peak.values.shape)
    seen, scored = read_observed(observed, peak), ~np.isnan(peak.values)
    if within is not None:
        scored &= grid.cover(read_within(within, peak))
        if not scored.any():
            raise InputError(f"{split_source(within)} covers none of the result's land. Check it.")
    notes, marks, name = [seen.note], None, split_source(observed)
    wet = peak.values >= from_depth
    if seen.marks is None:
        outcomes, figures = _outline(seen, grid, wet, ground_m, scored, name)
        notes += [message("verify.area", depth_m=from_depth)]
        notes += [message("verify.all_seen")] if within is None and seen.wet is None else []
    else:
        outcomes = compare.agreement(wet, wet, scored)
        marks, figures = _marks(seen.marks, grid, peak.values, ground_m, scored, name, notes)
    notes.append(message("verify.rule" if figures["plain_rule"] else "verify.no_ground"))
    summary = {"command": "verify", "result": str(result), **theirs, **figures}
    summary |= {"flooded_from_m": from_depth, **word_assumptions(notes, words)}
    backdrop = _streets(result), stored_defences(result / GEOPACKAGE)
    checked = Verification(summary, grid, outcomes, marks, *backdrop, bool(peak.crs))
    with result_folder(folder) as draft:
        write_verification(draft, checked, words)
        summary = write_summary(draft, summary)
    return Result(folder, summary)


def _open_result(folder: Path) -> tuple[Raster, FloatArray, dict[str, Any]]:
    """Peak depths, the ground under them (NaN if the folder lacks it), its storm and credits."""
    if not (folder / PEAK_FILE).is_file() or not (folder / SUMMARY_FILE).is_file():
        raise InputError(
            f"{folder} is not a result with {PEAK_FILE} and {SUMMARY_FILE}. "
            "Give a folder that `gisplan water` or `gisplan run` wrote."
        )
    with reading(split_source(folder / SUMMARY_FILE), "a summary"):
        summary = json.loads((folder / SUMMARY_FILE).read_text("utf-8"))
        credits = list(map(str, summary.get("credits", ())))
        facts = {
            "storm": str(summary.get("mapped_storm") or summary.get("storm", "")),
            "peak_level_m": summary.get("peak_level_m") and float(summary["peak_level_m"]),
            "credits": credits,
        }
    peak = read_raster(folder / PEAK_FILE)
    if (folder / GROUND_FILE).is_file():
        return peak, read_raster(folder / GROUND_FILE).values, facts
    return peak, np.full_like(peak.values, np.nan), facts


def _streets(folder: Path) -> GeoDataFrame | None:
    if not (package := folder / GEOPACKAGE).is_file():
        return None
    with reading(split_source(package), "a GeoPackage"):
        if "streets" not in pyogrio.list_layers(package)[:, 0]:
            return None
        columns = ["name", "structure", "road_class"]
        return pyogrio.read_dataframe(package, layer="streets", columns=columns)


def _outline(
    seen: Observed,
    grid: TerrainGrid,
    wet: BoolArray,
    ground_m: FloatArray,
    scored: BoolArray,
    name: object,
) -> tuple[IntArray, dict[str, Any]]:
    seen_wet = grid.cover(seen.outline) if seen.wet is None else seen.wet == 1
    scored = scored if seen.wet is None else scored & ~np.isnan(seen.wet)
    if not (seen_wet & scored).any():
        raise InputError(
            f"{name} shows no flooding on the land that is scored. Check that it is the right "
            "file, and that it lies in the result and in --within."
        )
    outcomes = compare.agreement(wet, seen_wet, scored)
    cells = np.bincount(outcomes.ravel(), minlength=len(compare.OUTCOMES))
    areas_ha = dict(zip(compare.OUTCOMES, (cells * grid.cell_m**2 / 1e4).round(2), strict=True))
    rule, known = None, scored & ~np.isnan(ground_m)
    if (known & seen_wet).any():
        height_m = compare.best_height_m(ground_m[known], seen_wet[known])
        theirs = compare.scores(compare.agreement(ground_m <= height_m, seen_wet, scored))
        rule = {"height_m": round(height_m, 3), **asdict(theirs)}
    areas = {key: float(areas_ha[key]) for key in compare.OUTCOMES[1:]}
    return outcomes, {**asdict(compare.scores(outcomes)), "area_ha": areas, "plain_rule": rule}


def _marks(
    marks: GeoDataFrame,
    grid: TerrainGrid,
    depth_m: FloatArray,
    ground_m: FloatArray,
    scored: BoolArray,
    name: object,
    notes: list[Message],
) -> tuple[GeoDataFrame, dict[str, Any]]:
    placed = marks.geometry.to_crs(grid.crs)
    cells = np.floor(apply(~grid.transform, placed.x, placed.y)[::-1]).astype(int)
    kept = np.asarray(((cells.T >= 0) & (grid.shape > cells.T)).all(axis=1))
    kept[kept] = scored[*cells[:, kept]]
    if not kept.any():
        raise InputError(f"{name} has no mark on the land that is scored. Check its positions.")
    levels = "level_m" in marks
    if levels and np.isnan(ground_m).all():
        raise InputError(
            f"{name} gives water levels, but the result has no {GROUND_FILE} to compare them on. "
            "Make the result again, or give depths."
        )
    notes += [] if kept.all() else [message("verify.marks_left_out", count=np.sum(~kept))]
    table = compare.at_marks(marks[kept], cells[:, kept], depth_m, ground_m)
    if levels and abs(off_m := (table["observed_m"] - table["ground_m"]).median()) > OTHER_DATUM_M:
        raise InputError(
            f"{name} has levels about {off_m:+,.0f} m from the ground. Give them in metres on the "
            "DEM's datum, with ::units or ::offset; or, if they are depths, name them with ::depth."
        )
    rule, seen_m = None, table["observed_m"] + (0 if levels else table["ground_m"])
    if seen_m.notna().all():
        height_m, rmse_m = compare.level_rule(seen_m.to_numpy(), table["ground_m"].to_numpy())
        rule = {"height_m": height_m, "rmse_m": rmse_m}
    figures = {
        "rmse_m": compare.rmse_m(table["error_m"].to_numpy()),
        "bias_m": round(float(table["error_m"].mean()), 4),
        "marks": len(table),
        "dry_marks": int(table["dry"].sum()),
        "plain_rule": rule,
    }
    return marks[kept][["name", "geometry"]].join(table.round(3)).reset_index(drop=True), figures
