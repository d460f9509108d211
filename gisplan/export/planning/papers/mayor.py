"""The mayor's paper: the stranded, the zones on a map, and what to decide."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from geopandas import GeoDataFrame
from shapely import Point

from gisplan.export.planning import caveats
from gisplan.export.planning.assessment import advice, findings
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.press import MAP_MM, WIDTH_MM, Link, Press, map_mm, text_mm
from gisplan.export.planning.papers.sketch import WIDTH, Pin, Sketch, shelter_pins
from gisplan.export.planning.phrases import NOTHING, about, first_few
from gisplan.export.planning.plan.clock import duration
from gisplan.language.catalogue import Catalogue
from gisplan.planning.plan.zones import Zone

DECISIONS = "evacuate", "result", "rescue", "transport", "shelters", "sites", "river"
QUARTERS_NAMED = 2
MOST_SHELTERS_DRAWN = 10
TALL_FROM = 0.7  # of its width
KEY_MM = 8  # more, for the key of a narrow map


def write_mayor(press: Press, plan: GeoDataFrame, summary: Mapping[str, Any]) -> Link:
    words, tables, actions = press.words, press.tables, summary["actions"]
    title = words("paper.mayor.title")
    alarms = [f"{summary['headline']}."]
    if unknown := about(tables.assessment.storms["unknown"].mean()):
        alarms.append(words("assess.warning.unknown", unknown=unknown))
    alarms += map(words, advice.not_cleared(tables.assessment.plan.zones))
    tried = caveats.storms_tried(press.study, len(tables.assessment.storms))
    lead = f"{findings.why_stranded(tables, words)} {words(tried)}"
    lines = [actions[topic] for topic in DECISIONS if topic in actions]
    people = plan.groupby(["zone", "quarter"])["people"].sum()
    rows = [
        [
            zone.zone,
            first_few(people[zone.zone].sort_values(ascending=False).index, QUARTERS_NAMED, words),
            words(advice.trigger(tables, row)),
            words.number(zone.people_added),
            press.moment(zone.order_by_min),
            *_clearance(press, tables.assessment.plan.zones[row]),
        ]
        for row, zone in enumerate(tables.zones.itertuples())
        if zone.zone in people
    ]
    grid = press.grid(
        "zones", zone=5, quarters=26, trigger=24, people=9, order_by=11, clearance=11, in_by=14
    )
    room_mm = press.room_mm(title, [*alarms, lead]) - grid.height_mm(rows)
    tall = tallness(tables) > TALL_FROM
    # A tall town's map is larger beside the text than under it.
    beside = tall and sum(text_mm(line, WIDTH_MM / 2 - 12) + 1 for line in lines) < room_mm
    if beside:
        size = room_mm - KEY_MM, WIDTH // 2
    else:
        room_mm = press.room_mm(title, [*alarms, lead, *lines]) - grid.height_mm(rows)
        size = map_mm(room_mm - MAP_MM[0]), WIDTH
    sketch = zones_sketch(tables, words, *size)
    page = {
        "alarms": alarms,
        "lead": lead,
        "lines": lines,
        "sketch": sketch,
        "beside": beside,
        "footnote": words("paper.mayor.clearance") * bool(rows),
        "grids": [(grid, rows)] * bool(rows),
    }
    return press.write("paper", "papers/mayor", title, [page])


def _clearance(press: Press, zone: Zone) -> list[str]:
    """A zone that the water reaches first has no time at which it is clear."""
    if zone.cleared:
        return [press.words(duration(zone.clearance_min)), press.moment(zone.in_by_min)]
    return [NOTHING, press.words("paper.mayor.left", people=zone.left)]


def tallness(tables: Tables) -> float:
    """The height of the zones on a map, for a width of 1."""
    west, south, east, north = (tables.zones if len(tables.zones) else tables.hexes).total_bounds
    return float((north - south) / (east - west) / math.cos(math.radians(south)))


def zones_sketch(
    tables: Tables,
    words: Catalogue,
    height_mm: float,
    width: int,
    shelters: int = MOST_SHELTERS_DRAWN,
    pins: Sequence[Pin] = (),
) -> Sketch:
    """The zones, the places that were not assessed, and the busiest shelters."""
    zones = tables.zones
    hexes, used = tables.hexes, tables.shelters[tables.shelters["planned"] > 0]
    styles = [f"zone-{row}" for row in range(len(zones))]
    layers = {"unknown": hexes.geometry[hexes["people_unknown"] > 0]}
    layers |= {style: [area] for style, area in [*zip(styles, zones.geometry, strict=True)][::-1]}
    keys = {
        style: words("assess.zone.name", zone=name)
        for style, name in zip(styles, zones["zone"], strict=True)
    } | {style: words(f"paper.key.{style}") for style in ("unknown", "shelter")}
    keys["lifeline"] = words("assess.map.layer.lifelines")
    busiest = used.nlargest(shelters, "planned")
    pins = [*pins, *shelter_pins(words, busiest, named=False)]
    shown = [*zones.geometry, *(Point(pin.lon, pin.lat) for pin in pins)] or hexes.geometry
    return tables.sketcher(words).sketch(shown, height_mm, layers, pins, keys, width)
