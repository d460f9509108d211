"""Compare two runs or two assessments, from the folders that they wrote."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from geopandas import GeoDataFrame, list_layers, read_file
from pandas import DataFrame, read_csv

from gisplan.errors import InputError
from gisplan.export.defences import OUTCOMES, stored_defences
from gisplan.export.gis.package import GEOPACKAGE
from gisplan.export.planning.comparison import write_comparison
from gisplan.language.catalogue import catalogue
from gisplan.planning.comparison import Comparison, Side, measured
from gisplan.progress import report
from gisplan.rules.works import Work
from gisplan.sources.files.source import open_source, reading
from gisplan.sources.osm import CREDIT
from gisplan.sources.typed.documents import read_text
from gisplan.storage.atomic import result_folder
from gisplan.storage.formats import check_format
from gisplan.workflows.results import (
    SUMMARY_FILE,
    SUMMARY_FORMAT,
    Result,
    choose_folder,
    write_summary,
)

TOTALS = {
    "assess": ("flooded", "cut_off", "must_leave", "shelter_deficit", "unsaved", "unknown"),
    "run": ("flooded", "cut_off", "threatened", "saved", "left_behind", "needless"),
}
SETTINGS = {
    "assess": ("storms_key", "seed", "start", "present"),
    "run": ("storm", "seed", "present"),
}


def compare(
    first: str | Path, second: str | Path, *, out: Path | None = None, lang: str = "en"
) -> Result:
    """Compare two result folders. Every change is the second less the first."""
    words, folders = catalogue(lang), (Path(first), Path(second))
    report("Reading the results")
    a, b = map(read_side, folders)
    if a.kind != b.kind:
        raise InputError(
            f"{first} is from {a.kind} and {second} is from {b.kind}. Give two of the same kind."
        )
    if sorted(a.hexes["h3"]) != sorted(b.hexes["h3"]):
        raise InputError(
            f"{first} and {second} cover different hexes. Give two results for the same district."
        )
    if a.name == b.name:
        a, b = replace(a, name=f"{a.name} (1)"), replace(b, name=f"{b.name} (2)")
    if out is not None and any(
        folder.resolve().is_relative_to(out.resolve()) for folder in folders
    ):
        raise InputError(
            f"--out {out} would replace a result that is being compared. Give a new folder."
        )
    folder = choose_folder(out, a.kind, "compare")
    streets = _layer(folders[0], "streets", columns=["name", "road_class"], where="road_class > 1")
    if (defences := stored_defences(folders[1] / GEOPACKAGE)) is not None:
        defences = defences.drop(columns="outcome", errors="ignore")  # it is one side's alone
    water = None
    if "backdrop_areas" in list_layers(open_source(folders[0] / GEOPACKAGE).path)["name"].tolist():
        water = _layer(folders[0], "backdrop_areas", where="kind = 'water'")
    with result_folder(folder) as draft:
        found = write_comparison(draft, Comparison(a, b, streets, defences, water), words)
        return Result(folder, write_summary(draft, {"command": "compare", **found}))


def read_side(folder: Path) -> Side:
    """What a run or an assessment is compared on."""
    path = folder / SUMMARY_FILE
    fix = "Give a folder that gisplan run or gisplan assess wrote."
    if not path.is_file():
        raise InputError(f"{folder} holds no summary.json. {fix}")
    try:
        summary = json.loads(read_text(path, "summary"))
        check_format(path, "summary", summary.get("format"), SUMMARY_FORMAT)
        kind = summary.get("command", "run")
        people = summary["people"]
        totals = {name: _mean(people[name]) for name in TOTALS[kind]}
        if kind == "assess":
            totals = {"affected": round(totals["flooded"] + totals["cut_off"], 1)} | totals
        return Side(
            name=folder.resolve().name,
            kind=kind,
            totals=totals,
            setting={name: (summary | people)[name] for name in SETTINGS[kind]},
            hexes=measured(_layer(folder, "hexes"), kind),
            assumptions=[str(line) for line in summary["assumptions"]],
            works=tuple(Work(**work) for work in summary.get("works_built", ())),
            damage=_damage(summary.get("damage")),
            screening=bool(summary.get("screening")),
            credits=tuple(map(str, summary.get("credits", [CREDIT]))),
            climate_percent=float(summary.get("climate_percent", 0)),
            storms=_storms(folder / "tables" / "storms.csv"),
            storm=str(summary.get("storms_tried") or summary.get("storm", "")),
            defences={
                str(each["name"]): _fate(each)
                for each in summary.get("defences", ())
                if each["outcome"] in OUTCOMES
            },
        )
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        NameError,
        ArithmeticError,
        RecursionError,
    ):
        raise InputError(f"{folder} is not a whole run or assessment. {fix}") from None


def _fate(entry: Any) -> tuple[str, float | None]:
    share = entry.get("overtopped_share") if entry["outcome"] == "overtopped" else None
    return entry["outcome"], None if share is None else float(share)


def _storms(path: Path) -> DataFrame | None:
    return read_csv(path).select_dtypes("number") if path.is_file() else None


def _damage(damage: Any) -> dict[str, float]:
    """Per year if that is known, and else in the average storm."""
    if not damage:
        return {}
    yearly = damage["floor_m2_per_year"] is not None
    basis = "year" if yearly else "storm"
    found = {f"{basis} m²": _mean(damage["floor_m2_per_year" if yearly else "floor_m2"])}
    if "currency" in damage:
        found[f"{basis} {damage['currency']}"] = _mean(damage["per_year" if yearly else "cost"])
    return found


def _mean(people: Any) -> float:
    """A summary's count of people: a run's one figure, or an assessment's mean."""
    value = float(people["mean"] if isinstance(people, dict) else people)
    if not 0 <= value < 1e20:
        raise ValueError(value)
    return value


def _layer(folder: Path, name: str, **filters: Any) -> GeoDataFrame:
    source = open_source(folder / GEOPACKAGE)
    with reading(source, "gisplan's results"):
        return read_file(source.path, layer=name, **filters)
