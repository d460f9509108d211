"""The roads to close, and the police's paper."""

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.export.planning.assessment.findings import street_name
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.press import MAP_MM, Link, Press, grid_pages, map_mm
from gisplan.export.planning.papers.sketch import Pin
from gisplan.export.planning.phrases import isolated
from gisplan.export.planning.plan.directions import Guide, distance
from gisplan.language.catalogue import Catalogue

FIELDS = {
    "number": int, "name": str, "structure": str, "quarter": str, "place": str, "length_m": float,
    "first_close_min": float, "close_by": str, "closure_probability": float,
    "lon": float, "lat": float,
}  # fmt: skip


def road_blocks(tables: Tables, words: Catalogue) -> GeoDataFrame:
    """Underpasses, then main roads and the plan's own, that often close; the soonest first.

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
        ["road", "first_close_min", "road_class", "depth_when_closed_m"],
        ascending=[True, True, False, False],
        kind="stable",
    )
    stretch = closing.groupby(["road", "quarter", "key"], sort=False).ngroup().to_numpy()
    first = closing.iloc[np.unique(stretch, return_index=True)[1]]
    middles = shapely.line_interpolate_point(first.geometry.to_numpy(), 0.5, normalized=True)
    lon_lat, guide = shapely.get_coordinates(middles), Guide(network, words)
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


def write_police(press: Press, blocks: GeoDataFrame) -> Link:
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
    grid = press.grid("blocks", number=6, road=27, quarter=17, place=27, length=9, close_by=14)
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
    pages, done = [], 0
    keys = {style: words(f"paper.key.{style}") for style in ("closed", "block")}
    for grids, spare_mm in grid_pages([(grid, rows)], press.room_mm(title, lines) - MAP_MM[0]):
        own = blocks.iloc[done : (done := done + sum(len(rows) for _, rows in grids))]
        pins = [Pin("block", str(row.number), row.lon, row.lat) for row in own.itertuples()]
        shown = own.geometry if len(own) else tables.hexes.geometry
        sketch = press.sketcher.sketch(
            shown, map_mm(spare_mm), {"closed": own.geometry}, pins, keys
        )
        pages.append({"lines": lines, "grids": grids, "sketch": sketch})
    return press.write("paper", "papers/police", title, pages)
