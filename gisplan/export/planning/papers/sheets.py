"""Each quarter's sheets, for the public, and the same as a table to edit.

They show no trace of a shelter that the user did not supply, nor of the way to it.
"""

from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame
from pandas import DataFrame

from gisplan.export.gis.tables import write_csv
from gisplan.export.planning.papers.press import (
    MAP_MM,
    WIDTH_MM,
    Link,
    Press,
    file_name,
    map_mm,
    paginate,
    text_mm,
)
from gisplan.export.planning.papers.sketch import Pin, Sketch, shelter_pins
from gisplan.export.planning.phrases import about, isolated
from gisplan.export.planning.plan.itineraries import NOWHERE

OWN_WAY = "walk", "car"
POINT_MM = 2.4  # the rule above a meeting point
INDENT_MM = 10
# Directions are full of spaces and narrow letters, so their lines hold more.
DIRECTIONS_MM = 1.15 * (WIDTH_MM - INDENT_MM)


@dataclass(frozen=True)
class Point:
    number: int
    place: str
    who: str


@dataclass(frozen=True)
class Way:
    """A paragraph under a meeting point."""

    lead: str
    text: str
    alarm: bool = False


def write_sheets(press: Press, plan: GeoDataFrame) -> list[Link]:
    hexes, words, links = press.tables.hexes, press.words, []
    peopled = hexes["quarter"][(hexes["people"] > 0) | (hexes["population"] > 0)]
    public = for_the_public(plan)
    for number, quarter in enumerate(sorted({*peopled, *plan["quarter"]}), 1):
        rows, stem = public[public["quarter"] == quarter], f"sheets/{file_name(number, quarter)}"
        title = words("sheet.title", quarter=isolated(quarter))
        pages = _pages(press, title, hexes[hexes["quarter"] == quarter], rows)
        link = press.write("sheet", stem, title, pages)
        links.append(replace(link, title=quarter, table=f"{stem}.csv"))
        editable = DataFrame(rows).drop(
            columns=["geometry", "shelter_confirmed", "shelter_number", "unconfirmed", "party"]
        )
        editable.loc[rows["unconfirmed"], "shelter"] = words("sheet.unconfirmed")
        editable = editable.rename(columns=lambda name: words(f"assess.field.{name}"))
        write_csv(press.folder / f"{stem}.csv", editable)
    return links


def for_the_public(plan: GeoDataFrame) -> GeoDataFrame:
    hidden = (plan["shelter"] != "") & ~plan["shelter_confirmed"]
    public = plan.assign(unconfirmed=hidden)
    blank = NOWHERE | {"walk_min": np.nan, "travel_min": np.nan, "route_underpass": False}
    for name, nothing in blank.items():
        public.loc[hidden, name] = nothing
    return public.sort_values(["meeting_number", "party"])


def _pages(
    press: Press, title: str, hexes: GeoDataFrame, rows: GeoDataFrame
) -> list[dict[str, Any]]:
    words = press.words
    alarms = _alarms(press, hexes, planned=len(rows) > 0)
    reached = (hexes["people_flooded_max"] + hexes["people_cut_off_max"]).max() > 0
    if len(rows):
        keys = ["find", "leave", "others", "never"]
    else:
        keys = ["reached"] if reached else [] if alarms else ["not_reached"]
        keys += ["if_water", "never"]
    lines = [words(f"sheet.{key}") for key in keys]

    def height_mm(above: tuple[Point, list[Way]] | None, row: tuple[Point, list[Way]]) -> float:
        point, ways = row
        texts = [f"{way.lead} {way.text}" for way in ways]
        # Bold letters are wider.
        own_mm = POINT_MM + text_mm(point.place, 0.83 * WIDTH_MM)
        own_mm += text_mm(point.who, WIDTH_MM - INDENT_MM)
        head_mm = own_mm * (above is None or above[0] != point)
        return head_mm + sum(text_mm(text, DIRECTIONS_MM) for text in texts)

    room_mm, blocks = press.room_mm(title, [*alarms, *lines]) - MAP_MM[0], []
    for _, same_point in groupby(rows.itertuples(), lambda row: row.meeting_number):
        parties = list(same_point)
        point, ways = _point(press, parties[0]), _ways(press, parties)
        # A meeting point is parted only if it would not fit on a sheet of its own.
        whole = height_mm(None, (point, ways)) <= room_mm
        blocks += [(point, ways)] if whole else [(point, [way]) for way in ways]
    pages = []
    for page, spare_mm in paginate(blocks, height_mm, room_mm):
        points = [
            (point, [way for _, ways in own for way in ways])
            for point, own in groupby(page, itemgetter(0))
        ]
        own_rows = rows[rows["meeting_number"].isin([point.number for point, _ in points])]
        sketch = _sketch(press, hexes, own_rows, map_mm(spare_mm))
        pages.append({"alarms": alarms, "lines": lines, "points": points, "sketch": sketch})
    return pages


def _alarms(press: Press, hexes: GeoDataFrame, planned: bool) -> list[str]:
    """What a sheet must say before anything that could reassure."""
    unknown, cut = hexes["people_unknown"].sum(), hexes["people_without_route"].sum()
    found = [press.words("sheet.not_assessed", people=max(about(unknown), 1))] * int(unknown > 0)
    if cut >= 1:
        found.append(press.words("sheet.without_route", people=about(cut)))
    if not planned and hexes["people_must_leave"].sum() > 0:
        found.append(press.words("sheet.rare"))
    return found


def _point(press: Press, row: Any) -> Point:
    words, site = press.words, isinstance(row.site, str)
    order = words("sheet.order", zone=row.zone, when=press.tables.clock.by(row.order_by_min))
    who = [words("sheet.site")] if site else []
    if row.everyone_from and not site:
        who.append(words("sheet.everyone", streets=row.everyone_from))
    if row.without_upper_floor_from:
        who.append(words("sheet.without_floor", streets=row.without_upper_floor_from))
    place = isolated(row.meeting_point) if site else row.meeting_point
    return Point(row.meeting_number, place[:1].upper() + place[1:], " ".join([order, *who]))


def _ways(press: Press, parties: list[Any]) -> list[Way]:
    """What to fear, then for each shelter the ways to it."""
    words, routes = press.words, press.tables.assessment.plan.parties.routes
    by_street = [row for row in parties if row.mode != "boat"]
    fears = {
        "no_route": len(by_street) < len(parties),
        "too_soon": any(row.needs_rescue for row in by_street),
        "no_shelter": any(row.unconfirmed for row in by_street),
        "underpass": any(row.route_underpass for row in by_street),
        "unknown": any(row.route_unknown for row in by_street),
    }
    ways = [Way("", words(f"sheet.fear.{name}"), alarm=True) for name in fears if fears[name]]
    known = sorted((r for r in by_street if not r.unconfirmed), key=lambda r: -r.shelter_number)
    for number, same_shelter in groupby(known, lambda row: row.shelter_number):
        rows = list(same_shelter)
        people = sum(row.people for row in rows)
        if number:
            lead = words("sheet.shelter", number=number, name=isolated(rows[0].shelter))
            shared = any(row.shelter_number != number for row in parties)
            ways.append(Way(lead, words("sheet.places", people=people) if shared else ""))
        elif people:
            ways.append(Way("", words("sheet.fear.no_place", people=people), alarm=True))
        told: list[list[str]] = []
        for row in rows:
            # With no shelter to go to, one way out is enough.
            if row.mode in OWN_WAY and (number or (row.route and not told)):
                steps = press.guide.steps(routes.links_of(row.party))
                text = "; ".join(steps) or words("sheet.next_door")
                key = f"sheet.{row.mode}" if number else f"sheet.{row.mode}_out"
                lead = words(key, minutes=row.travel_min)
                ways.append(
                    Way("", f"{lead} {words('sheet.same') if steps and steps in told else text}.")
                )
                told.append(steps)
        fetched = dict.fromkeys(row.mode for row in rows if row.mode not in OWN_WAY)
        at_site = isinstance(rows[0].site, str)
        if fetched:
            far = not any(row.mode == "walk" for row in rows)
            key = "fetch_site" if at_site else "fetch_far" if far else "fetch"
            ways.append(Way("", words(f"sheet.{key}")))
    return ways


def _sketch(press: Press, hexes: GeoDataFrame, rows: GeoDataFrame, height_mm: float) -> Sketch:
    tables, plan = press.tables, press.tables.assessment.plan
    groups, party = plan.groups, rows["party"].to_numpy()
    streets = groups.member_street[np.isin(groups.member_group, plan.parties.group[party])]
    leave = tables.streets.geometry.to_numpy()[streets[streets >= 0]]
    sent = rows[~rows["unconfirmed"] & (rows["route"] != "")]
    sent = sent[(sent["shelter"] != "") | ~sent.duplicated(["meeting_number", "shelter"])]
    walks, drives = (sent.geometry[sent["mode"] == mode].to_numpy() for mode in OWN_WAY)
    points = rows.drop_duplicates("meeting_number")
    pins = [
        Pin("meeting", str(row.meeting_number), row.meeting_lon, row.meeting_lat)
        for row in points.itertuples()
    ]
    shown = [*leave, *walks, *(shapely.Point(pin.lon, pin.lat) for pin in pins)]
    shelters = tables.shelters[tables.shelters["number"].isin(rows["shelter_number"])]
    layers = {
        "area": [] if pins else [shapely.union_all(hexes.geometry.to_numpy())],
        "unknown": hexes.geometry[hexes["people_unknown"] > 0],
        "leave": leave,
        "drive": drives,
        "walk": walks,
    }
    keys = {style: press.words(f"paper.key.{style}") for style in (*layers, "meeting", "shelter")}
    pins += shelter_pins(press.words, shelters)
    return press.sketcher.sketch(shown or hexes.geometry, height_mm, layers, pins, keys)
