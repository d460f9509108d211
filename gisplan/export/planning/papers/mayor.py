"""The mayor's paper: the stranded, the zones on a map, and what to decide."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from geopandas import GeoDataFrame

from gisplan.export.planning.assessment import findings
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.press import MAP_MM, Link, Press, map_mm
from gisplan.export.planning.papers.sketch import WIDTH, Sketch, Sketcher, shelter_pins
from gisplan.export.planning.phrases import about, listed
from gisplan.export.planning.plan.clock import duration
from gisplan.language.catalogue import Catalogue

DECISIONS = "evacuate", "rescue", "transport", "shelters", "sites"
QUARTERS_NAMED = 3
MOST_SHELTERS_DRAWN = 15


def write_mayor(press: Press, plan: GeoDataFrame, summary: Mapping[str, Any]) -> Link:
    words, tables, actions = press.words, press.tables, summary["actions"]
    title = words("paper.mayor.title")
    alarms = [f"{summary['headline']}."]
    if unknown := about(tables.assessment.storms["unknown"].max()):
        alarms.append(words("assess.warning.unknown", unknown=unknown))
    lines = [findings.why_stranded(tables, words)]
    lines += [actions[topic] for topic in DECISIONS if topic in actions]
    people = plan.groupby(["zone", "quarter"])["people"].sum()
    rows = [
        [
            zone.zone,
            listed(people[zone.zone].nlargest(QUARTERS_NAMED).index)
            + "…" * (len(people[zone.zone]) > QUARTERS_NAMED),
            words(findings.trigger(tables, row)),
            words.number(about(zone.people_added)),
            words(duration(zone.clearance_min)),
            press.moment(zone.order_by_min),
        ]
        for row, zone in enumerate(tables.zones.itertuples())
        if zone.zone in people
    ]
    grid = press.grid(
        "zones", zone=6, quarters=27, trigger=30, people=10, clearance=13, order_by=14
    )
    room_mm = press.room_mm(title, [*alarms, *lines]) - grid.head_mm - sum(map(grid.row_mm, rows))
    sketch = zones_sketch(press.sketcher, tables, tables.zones, words, map_mm(room_mm - MAP_MM[0]))
    page = {
        "alarms": alarms,
        "lines": lines,
        "sketch": sketch,
        "grids": [(grid, rows)] * bool(rows),
    }
    return press.write("paper", "papers/mayor", title, [page])


def zones_sketch(
    sketcher: Sketcher,
    tables: Tables,
    zones: GeoDataFrame,
    words: Catalogue,
    height_mm: float,
    width: int = WIDTH,
) -> Sketch:
    """The zones, the places that were not assessed, and the busiest shelters."""
    hexes, used = tables.hexes, tables.shelters[tables.shelters["planned"] > 0]
    styles = [f"zone-{row}" for row in range(len(zones))]
    layers = {"unknown": hexes.geometry[hexes["people_unknown"] > 0]}
    layers |= {style: [area] for style, area in zip(styles, own_areas(zones), strict=True)}
    keys = {
        style: words("assess.zone.name", zone=name)
        for style, name in zip(styles, zones["zone"], strict=True)
    } | {style: words(f"paper.key.{style}") for style in ("unknown", "shelter")}
    busiest = used.nlargest(MOST_SHELTERS_DRAWN, "planned")
    pins = shelter_pins(words, busiest, named=False)
    shown = [*zones.geometry, *busiest.geometry] or hexes.geometry
    return sketcher.sketch(shown, height_mm, layers, pins, keys, width)


def own_areas(zones: GeoDataFrame) -> list[Any]:
    """Each zone without those before it."""
    areas = list(zones.geometry.make_valid())
    return areas[:1] + [outer.difference(inner) for inner, outer in pairwise(areas)]
