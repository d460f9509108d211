"""Defences in results: as layers for a GIS, and as entries of a summary."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import pandas as pd
import pyogrio
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.export import palette
from gisplan.export.gis.layers import Layer
from gisplan.export.gis.styles import Labels, Line, Marker, Style, Symbol, categories
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.sources.files.source import reading, split_source
from gisplan.sources.places.defences import LINE_KINDS
from gisplan.water.defences.fates import Fate, over_storms
from gisplan.water.storms.clock import NO_CLOCK, Clock

FIELDS = "defences.field"
NAMES = Labels('"name"', from_scale=30_000, colour=palette.DEFENCE)
LINES: dict[str, Symbol] = {
    "embankment": Line(palette.DEFENCE, 0.4, dashed=True),
    "dike": Line(palette.DEFENCE, 0.9),
    "wall": Line(palette.INK, 0.7),
}
POINTS: dict[str, Symbol] = {
    "culvert": Marker(palette.MUTED, 1.6),
    "gate": Marker(palette.DEFENCE, 2.4, "square"),
    "pump": Marker(palette.DEFENCE, 3),
    "breach": Marker(palette.DANGER, 4, "star"),
}
OUTCOMES: dict[str, Symbol] = {
    "dry": Line(palette.DEFENCE, 0.6),
    "held": Line(palette.SAFE, 1),
    "overtopped": Line(palette.SERIES[4], 1.2),
    "failed": Line(palette.DANGER, 1.2, dashed=True),
}
MOST_TOLD = 8
GRAVEST_FIRST = ("failed", "overtopped", "held", "worked", "idle", "dry")


def with_fates(defences: GeoDataFrame, fates: Sequence[Fate]) -> GeoDataFrame:
    """With the figures and the `outcome` of each, and a point wherever a line broke."""
    if not fates:
        return defences
    columns = [field.name for field in fields(Fate)][2:]
    known = pd.DataFrame([asdict(fate) | {"outcome": fate.outcome} for fate in fates])
    known = known.drop(columns="kind").astype(dict.fromkeys(columns, float))
    broken = known[known["breach_lon"].notna()]
    places = shapely.points(broken[["breach_lon", "breach_lat"]].to_numpy())
    gaps = {"kind": "breach", "name": broken["name"].to_numpy(), "source": "assumed"}
    gaps = GeoDataFrame(gaps, geometry=places, crs=defences.crs)
    drawn = defences["name"][defences["kind"] == "breach"]
    table = pd.concat([defences, gaps[~gaps["name"].isin(drawn)]], ignore_index=True)
    return table.merge(known.drop(columns=["breach_lon", "breach_lat"]), "left", "name")


def with_worst_fates(figures: Sequence[FloatArray], defences: GeoDataFrame) -> GeoDataFrame:
    """For an assessment: each line has its worst outcome in any storm."""
    fates, shares = over_storms(figures, defences)
    return with_fates(defences.assign(overtopped_share=defences["name"].map(shares)), fates)


def defence_layers(defences: GeoDataFrame, fates: Sequence[Fate] = ()) -> list[Layer]:
    """Points over lines, which are coloured by their `outcome` if they have one."""
    table, by_kind = with_fates(defences, fates), categories("kind", LINES, "defences.kind")
    if "outcome" in table:
        by_kind += categories("outcome", OUTCOMES, "defences.outcome")
    line = table["kind"].isin(LINE_KINDS)
    parts = (
        ("defence_points", "points", table[~line], categories("kind", POINTS, "defences.kind")),
        ("defences", "lines", table[line], by_kind),
    )
    return [
        Layer(name, rows, message(f"defences.layer.{key}"), Style(classes, NAMES), fields=FIELDS)
        for name, key, rows, classes in parts
        if len(rows)
    ]


def stored_defences(package: Path) -> GeoDataFrame | None:
    """Those in a result's GeoPackage, if there is one and it has any."""
    if not package.is_file():
        return None
    with reading(split_source(package), "a GeoPackage"):
        names = {"defences", "defence_points"} & set(pyogrio.list_layers(package)[:, 0])
        layers = [pyogrio.read_dataframe(package, layer=name) for name in sorted(names)]
    return pd.concat(layers, ignore_index=True) if layers else None


def defence_summary(
    fates: Sequence[Fate], words: Catalogue, clock: Clock = NO_CLOCK
) -> list[dict[str, Any]]:
    """Each fate with its `outcome` and a sentence, the gravest and earliest first."""

    def rank(fate: Fate) -> tuple[int, float]:
        return GRAVEST_FIRST.index(fate.outcome), fate.failed_min or fate.overtopped_min or 0

    return [
        {**asdict(fate), "outcome": fate.outcome, "text": _sentence(fate, words, clock)}
        for fate in sorted(fates, key=rank)
    ]


def summary_over_storms(
    figures: Sequence[FloatArray], defences: GeoDataFrame, words: Catalogue, clock: Clock = NO_CLOCK
) -> list[dict[str, Any]]:
    fates, shares = over_storms(figures, defences)
    entries = defence_summary(fates, words, clock)
    for entry in entries:
        entry["overtopped_share"] = shares[entry["name"]]
        if len(figures) > 1 and entry["outcome"] != "failed":
            level = entry["outcome"] == "held" and not entry["freeboard_m"]
            key = "just_held" if level else entry["outcome"]
            entry["text"] = words(f"defences.storms.{key}", **entry, **_times(entry, clock))
    return entries


def defence_findings(entries: Sequence[Mapping[str, Any]], words: Catalogue) -> list[str]:
    """The sentences worth printing. An embankment that holds is seldom news."""
    lines = [
        each["text"]
        for each in entries
        if each["kind"] not in ("embankment", "culvert")
        or each["outcome"] in ("failed", "overtopped")
        or (len(entries) <= MOST_TOLD and (each["freeboard_m"] or each["volume_m3"]))
    ]
    if len(lines) > MOST_TOLD + 1:
        lines[MOST_TOLD:] = [words("defences.more", count=len(lines) - MOST_TOLD)]
    return lines


def _times(fate: Mapping[str, Any], clock: Clock) -> dict[str, Message]:
    minutes = {event: fate[f"{event}_min"] for event in ("overtopped", "failed")}
    return {event: clock.when(minute) for event, minute in minutes.items() if minute is not None}


def _sentence(fate: Fate, words: Catalogue, clock: Clock) -> str:
    key = fate.outcome
    if key == "failed" and fate.overtopped_min is not None:
        key = "overtopped_and_failed"
    over_m = -(fate.freeboard_m or 0)
    key = f"just_{key}" if key in ("overtopped", "held") and not over_m else key
    return words(
        f"defences.fate.{key}", **asdict(fate), **_times(asdict(fate), clock), over_m=over_m
    )
