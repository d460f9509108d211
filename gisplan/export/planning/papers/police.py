"""The roads to close, and the police's paper."""

from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.export.gis.tables import write_csv
from gisplan.export.planning.assessment.advice import street_name
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.press import MAP_MM, Link, Press
from gisplan.export.planning.papers.sketch import Pin
from gisplan.export.planning.phrases import isolated
from gisplan.export.planning.plan.directions import distance
from gisplan.language.catalogue import Catalogue

LEAST_MAP_MM = 90
FIELDS = {
    "number": int, "name": str, "structure": str, "quarter": str, "place": str, "length_m": float,
    "first_close_min": float, "close_by": str, "closure_probability": float,
    "lon": float, "lat": float,
}  # fmt: skip


def road_blocks(tables: Tables, words: Catalogue) -> GeoDataFrame:
    """Underpasses, main roads and the plan's own that often close.

    Underpasses come first, then named main roads, then the rest; each by class, then by time.
    A row is one street in one quarter, or the unnamed ones of a hex.
    """
    assessment, streets = tables.assessment, tables.streets
    network = assessment.network
    closes = streets["closure_probability"] >= network.rules.caution_share - 1e-9
    for storm in assessment.given:
        closes |= np.isfinite(storm.close_min)
    underpass = streets["structure"] == "underpass"
    matters = (streets["road_class"] > 1) | (streets["plan_riders"] > 0)
    matters = underpass | (matters & network.district.streets["drive"])
    closing = streets.assign(
        road=~underpass, key=streets["name"].where(streets["name"] != "", streets["label"])
    )[closes & matters & (streets["label"] != "")]
    closing = closing.sort_values(
        ["road", "first_close_min", "depth_when_closed_m"],
        ascending=[True, True, False],
        kind="stable",
    )
    row_keys = ["road", "quarter", "key"]
    largest = closing.groupby(row_keys)["road_class"].transform("max")
    named_main = (closing["name"] != "") & (largest > 1)
    closing["standing"] = -(largest + 10 * named_main) * closing["road"]
    closing = closing.sort_values(["road", "standing"], kind="stable")
    stretch = closing.groupby(row_keys, sort=False).ngroup().to_numpy()
    first = closing.iloc[np.unique(stretch, return_index=True)[1]]
    middles = shapely.line_interpolate_point(first.geometry.to_numpy(), 0.5, normalized=True)
    lon_lat, guide = shapely.get_coordinates(middles), tables.guide(words)
    table = first.assign(
        number=np.arange(len(first)) + 1,
        place=[guide.near(at, [name]) for at, name in zip(lon_lat, first["name"], strict=True)],
        length_m=np.bincount(stretch, closing["length_m"]).round(),
        close_by=[words(tables.clock.short(minute)) for minute in first["first_close_min"]],
        closure_probability=closing["closure_probability"].groupby(stretch).max().to_numpy(),
        lon=lon_lat[:, 0].round(6),
        lat=lon_lat[:, 1].round(6),
    )
    lines = closing.geometry.to_numpy()
    shapes = [shapely.multilinestrings(lines[stretch == row]) for row in range(len(first))]
    table = table[list(FIELDS)].astype(FIELDS).reset_index(drop=True)
    return GeoDataFrame(table, geometry=shapes, crs=4326)


def write_police(press: Press, blocks: GeoDataFrame) -> list[Link]:
    """One page with the most important, and a list of them all if some do not fit on it."""
    words, tables = press.words, press.tables
    title = words("paper.police.title")
    depth_m = press.study.rules.water.blocking_m
    lines = [words("paper.police.close", depth_m=depth_m), words("paper.police.others")]
    if blocks.empty:
        lines[0] = words("paper.police.none")
    if len(tables.zones):
        lines.append(press.orders())
    if tables.streets["depth_unknown"].any():
        lines.append(words("paper.police.unknown"))
    grid = press.grid("blocks", number=5, road=25, quarter=16, place=34, length=8, close_by=12)
    rows = [
        [
            str(row.number),
            street_name(row.name, row.structure, words),
            isolated(row.quarter),
            row.place,
            words(distance(row.length_m)),
            row.close_by,
        ]
        for row in blocks.itertuples()
    ]
    room_mm = press.room_mm(title, [*lines, words("paper.police.more", count=len(blocks))])
    listed = grid.fitting(rows, room_mm - LEAST_MAP_MM)
    own, others = blocks.iloc[: len(listed)], blocks.iloc[len(listed) :]
    lines += [words("paper.police.more", count=len(others))] * (len(others) > 0)
    sketch = press.sketcher.sketch(
        own.geometry if listed else tables.hexes.geometry,
        min(room_mm - grid.height_mm(listed), MAP_MM[1]),
        {"also-closed": others.geometry, "closed": own.geometry},
        [Pin("block", str(row.number), row.lon, row.lat) for row in own.itertuples()],
        {style: words(f"paper.key.{style}") for style in ("closed", "also-closed", "block")},
    )
    page = {"lines": lines, "grids": [(grid, listed)] * bool(listed), "sketch": sketch}
    link = press.write("paper", "papers/police", title, [page])
    write_csv(press.folder / "papers" / "roads.csv", blocks.drop(columns="geometry"))
    links = [replace(link, table="papers/roads.csv")]
    if len(others):
        soonest = [rows[row] for row in np.argsort(blocks["first_close_min"], kind="stable")]
        grids = [(replace(grid, title=words("paper.table.all_blocks")), soonest)]
        links.append(
            press.write_tables("papers/roads", words("paper.police.all"), [], lines[:1], grids)
        )
    return links
