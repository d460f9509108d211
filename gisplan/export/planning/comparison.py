"""Everything that `compare` writes, but for the summary."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gisplan.export.defences import MOST_TOLD, defence_layers
from gisplan.export.frame.basemap import board_basemap
from gisplan.export.frame.page import render_page, write_page
from gisplan.export.gis.district import in_base, streets_layer
from gisplan.export.gis.results import write_gis
from gisplan.export.planning.assessment.layers import difference_layer
from gisplan.export.planning.assessment.report import STYLES
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.comparison import Comparison

SIGNED = "+#,##0;-#,##0"
PLACES_NAMED = 3
DAMAGE_COLUMNS = {"storm": "damage_floor_m2", "year": "damage_floor_m2_per_year"}


def write_comparison(folder: Path, comparison: Comparison, words: Catalogue) -> dict[str, Any]:
    """Write the report and layers, and return the summary's content."""
    first, second = comparison.first, comparison.second
    totals = {
        name: {
            "first": value,
            "second": second.totals[name],
            "change": round(second.totals[name] - value, 1),
        }
        for name, value in first.totals.items()
    }
    heads = [
        words(f"compare.people.{first.kind}"),
        first.name,
        second.name,
        words("compare.change"),
    ]
    rows = [
        _row(words, words(f"compare.total.{name}"), each["first"], each["second"])
        for name, each in totals.items()
    ]
    rows += [_row(words, *each) for each in _damages(comparison, words)]
    notes = [_unlike(comparison, name, words) for name in comparison.unlike]
    summary: dict[str, Any] = {
        "kind": first.kind,
        "first": first.name,
        "second": second.name,
        "people": totals,
        "headline": words(_headline(comparison, comparison.about)),
        "screening": first.screening or second.screening,
        "findings": _findings(comparison, words),
        "table": [heads, *rows],
        "assumptions": [*notes, *_assumptions(comparison, words)],
    }
    write_page(folder / "report.html", _report(comparison, words, summary, notes))
    layers = [
        replace(
            difference_layer(comparison.hexes, measure), visible=measure == comparison.measures[0]
        )
        for measure in comparison.measures
    ]
    defences = [] if comparison.defences is None else defence_layers(comparison.defences)
    base = map(in_base, [*defences, streets_layer(comparison.streets)])
    write_gis(folder, summary["headline"], [*base, *layers], words, notes=summary["assumptions"])
    return summary


def _headline(comparison: Comparison, measure: str) -> Message:
    """It counts a row of the table, so the two always agree."""
    first, second = comparison.first, comparison.second
    about = "unsaved" if measure == "unsaved" else first.kind
    change = comparison.change("left_behind" if about == "run" else measure)
    verdict = "same" if change == 0 else "fewer" if change < 0 else "more"
    names = {"first": first.name, "second": second.name}
    return message(f"compare.headline.{about}.{verdict}", count=abs(change), **names)


def _findings(comparison: Comparison, words: Catalogue) -> list[str]:
    """The climate, what weakens the headline, where most changes, and each side's works."""
    sides = comparison.first, comparison.second
    found = [
        words("compare.climate", name=side.name, percent=side.climate_percent)
        for side in sides
        if side.climate_percent and sides[0].climate_percent != sides[1].climate_percent
    ]
    if (
        sides[0].kind == "assess"
        and comparison.change("affected") * comparison.change("unsaved") < 0
    ):
        other = "affected" if comparison.about == "unsaved" else "unsaved"
        found.append(f"{words(_headline(comparison, other))}.")
    for label, first, second in _damages(comparison, words)[-1:]:
        if np.sign(second - first) not in (0, np.sign(comparison.change(comparison.about))):
            sums = {"first": words.number(first), "second": words.number(second)}
            names = {"first_name": sides[0].name, "second_name": sides[1].name}
            found.append(words("compare.damage.against", measure=label, **sums, **names))
    found += _defences(comparison, words)
    found += _splits(comparison, words)
    places = [f"{row[0]} ({row[-1]})" for row in _quarters(comparison, words)[:PLACES_NAMED]]
    if places:
        found.append(words("compare.places", places=", ".join(places)))
    for side, rival in (sides, sides[::-1]):
        own = [work for work in side.works if work not in rival.works]
        named = [
            f"{words(f'invest.kind.{work.kind}')} ({work.place or work.count})" for work in own
        ]
        if named:
            found.append(words("compare.only_in", name=side.name, text="; ".join(named)))
    return found


def _unlike(comparison: Comparison, setting: str, words: Catalogue) -> str:
    said, sides = [words(f"compare.unlike.{setting}")], (comparison.first, comparison.second)
    if setting in ("storm", "storms_key") and sides[0].storm != sides[1].storm:
        said += [
            words("compare.storm_of", name=side.name, storm=side.storm.rstrip("."))
            for side in sides
            if side.storm
        ]
    return " ".join(said)


def _defences(comparison: Comparison, words: Catalogue) -> list[str]:
    """Each line that fares otherwise on one side, where it is overtopped or fails on either."""
    sides, found = (comparison.first, comparison.second), []
    for name in sides[0].defences | sides[1].defences:
        fates = [side.defences.get(name, ("absent", None)) for side in sides]
        if fates[0] != fates[1] and {"overtopped", "failed"} & {outcome for outcome, _ in fates}:
            first, second = (
                words(f"compare.fate.{'share' if share else outcome}", side=side.name, share=share)
                for side, (outcome, share) in zip(sides, fates, strict=True)
            )
            found.append(words("compare.fate.both", name=name, first=first, second=second))
    return found[:MOST_TOLD]


def _splits(comparison: Comparison, words: Catalogue) -> list[str]:
    """Each change whose sign other storms might reverse."""
    if comparison.first.kind != "assess":
        return []
    labels = {total: words(f"compare.total.{total}") for total in ("affected", "unsaved")}
    for basis, unit in (key.split(maxsplit=1) for key in comparison.first.damage):
        labels[DAMAGE_COLUMNS[basis]] = words(f"compare.damage.{basis}", unit=unit)
    return [
        words("compare.split", measure=label, fell=split[0], rose=split[1])
        for total, label in labels.items()
        if (split := comparison.split(total))
    ]


def _quarters(comparison: Comparison, words: Catalogue) -> list[list[str]]:
    rows = comparison.quarters[["quarter", "first", "second"]].to_numpy()
    return [_row(words, *row) for row in rows]


def _damages(comparison: Comparison, words: Catalogue) -> list[tuple[str, int, int]]:
    """Each label with both sides' figures, to three significant figures of the greater."""
    found, second = [], comparison.second.damage
    for key, first in comparison.first.damage.items():
        if key in second:
            basis, unit = key.split(maxsplit=1)
            digits = min(3 - len(f"{max(first, second[key]):.0f}"), 0)
            rounded = int(round(first, digits)), int(round(second[key], digits))
            found.append((words(f"compare.damage.{basis}", unit=unit), *rounded))
    return found


def _row(words: Catalogue, label: str, first: float, second: float) -> list[str]:
    first, second = round(first), round(second)
    signed = words.number(second - first, SIGNED) if second != first else "0"
    return [label, words.number(first, "#,##0"), words.number(second, "#,##0"), signed]


def _assumptions(comparison: Comparison, words: Catalogue) -> list[str]:
    """What only one side assumes comes first, since it may explain the difference."""
    sides = comparison.first, comparison.second
    shared = [line for line in sides[0].assumptions if line in sides[1].assumptions]
    own = [(side.name, line) for side in sides for line in side.assumptions if line not in shared]
    return [*(words("compare.only_in", name=name, text=line) for name, line in own), *shared]


def _report(
    comparison: Comparison, words: Catalogue, summary: dict[str, Any], notes: list[str]
) -> str:
    hexes, sides = comparison.hexes, (comparison.first, comparison.second)
    credits = tuple(dict.fromkeys(credit for side in sides for credit in side.credits))
    basemap = board_basemap(hexes["h3"].tolist(), hexes["label"].tolist(), comparison.defences)
    basemap = replace(basemap, credits=credits)
    parts, water = ("first", "second"), comparison.water
    return render_page(
        "export/planning/comparison.html",
        words,
        title=words("compare.title", first=sides[0].name, second=sides[1].name),
        basemap=basemap,
        script="export/planning/comparison.js",
        data={
            "names": [side.name for side in sides],
            "streets": basemap.projection.shapes(comparison.streets.geometry),
            "water": basemap.projection.shapes([] if water is None else water.geometry),
            "quarter": hexes["quarter"].tolist(),
            "lived_in": sides[0].hexes["lived_in"].tolist(),
            "measures": {
                measure: [hexes[f"{measure}_{part}"].to_numpy(np.float32) for part in parts]
                for measure in comparison.measures
            },
        },
        wording=["compare.measure", "compare.map", "land"],
        styles=STYLES,
        summary=summary,
        notes=notes,
        credits=credits,
        measure=words(f"compare.measure.{comparison.measures[0]}"),
        stamp=words("frame.stamp.screening") if any(side.screening for side in sides) else "",
        quarters=_quarters(comparison, words),
    )
