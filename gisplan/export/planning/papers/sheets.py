"""Each quarter's sheets, for the public, and the same as a table to edit.

They show no trace of a shelter that the user did not supply, nor of the way to it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame
from pandas import DataFrame

from gisplan.arrays import BoolArray, IntArray
from gisplan.evacuation.parties import Mode
from gisplan.export.gis.tables import write_csv
from gisplan.export.planning.assessment.advice import is_assumed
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
from gisplan.export.planning.papers.sketch import TAG, Pin, Sketch, shelter_pins
from gisplan.export.planning.phrases import about, isolated
from gisplan.export.planning.plan.directions import distance
from gisplan.export.planning.plan.itineraries import NOWHERE, everyone_leaves, street_lists

OWN_WAY = "walk", "car"
POINT_MM = 2.4  # the rule above a meeting point
INDENT_MM = 10
BUS_STEP_MIN = 5
# Directions are full of spaces and narrow letters, so their lines hold more.
DIRECTIONS_MM = 1.08 * (WIDTH_MM - INDENT_MM)
# A longer drive is told by its main streets, since nobody reads so many turns at the wheel.
MOST_DRIVING_STEPS, MOST_DRIVING_STREETS = 6, 3
# The map takes in the walks to the shelters if that makes it no more than this much wider.
WIDEST_FOR_WALKS = 1.8
# A point this far from the one before starts a sheet, or the map would be too small to follow.
FARTHEST_NEIGHBOUR_M = 1500


@dataclass(frozen=True, eq=False)
class Point:
    """A meeting point, with its rows of the plan and the members of its groups."""

    number: int
    place: str
    who: str
    parties: list[Any]
    members: IntArray
    everyone: BoolArray  # by member: those with an upper floor leave too
    way_out: IntArray | None  # links to dry ground, for those who are told no other walk


@dataclass(frozen=True)
class Paragraph:
    """A paragraph under a meeting point."""

    lead: str
    text: str
    alarm: bool = False


def write_sheets(press: Press, plan: GeoDataFrame) -> list[Link]:
    hexes, words, links = press.tables.hexes, press.words, []
    peopled = hexes["quarter"][(hexes["people"] > 0) | (hexes["population"] > 0)]
    public, everyone = for_the_public(plan), everyone_leaves(press.tables)
    points: dict[str, list[Point]] = {}
    for _, rows in groupby(public.itertuples(), attrgetter("meeting_number")):
        point = _point(press, list(rows), everyone)
        points.setdefault(point.parties[0].quarter, []).append(point)
    editable = DataFrame(public).drop(
        columns=["geometry", "shelter_confirmed", "shelter_number", "unconfirmed", "party"]
    )
    editable.loc[public["unconfirmed"], "shelter"] = words("sheet.unconfirmed")
    editable["mode"] = [words(f"paper.mode.{mode}") for mode in editable["mode"]]
    editable = editable.rename(columns=lambda name: words(f"assess.field.{name}"))
    for number, quarter in enumerate(sorted({*peopled, *points}), 1):
        stem = f"sheets/{file_name(number, quarter)}"
        title = words("sheet.title", quarter=isolated(quarter))
        pages = _pages(press, title, hexes[hexes["quarter"] == quarter], points.get(quarter, []))
        link = press.write("sheet", stem, title, pages)
        links.append(replace(link, title=quarter, table=f"{stem}.csv"))
        if len(pages) > 1:
            links.append(_write_index(press, stem, quarter, pages))
        write_csv(press.folder / f"{stem}.csv", editable[public["quarter"] == quarter])
    return links


def _write_index(press: Press, stem: str, quarter: str, pages: list[dict[str, Any]]) -> Link:
    """Which sheet is whose: by street, and on a map for the streets with no name."""
    words, tables = press.words, press.tables
    member_street = tables.assessment.plan.groups.member_street
    sheet: dict[Point, int] = {}
    for number, page in enumerate(pages, 1):
        for point, _ in page["points"]:
            sheet.setdefault(point, number)
    streets = {point: np.setdiff1d(member_street[point.members], -1) for point in sheet}
    by_name: dict[str, list[Point]] = {}
    for point, own in streets.items():
        site = point.parties[0].site
        for name in {site} if isinstance(site, str) else set(tables.street_names[own]) - {""}:
            by_name.setdefault(name, []).append(point)

    def where(points: Iterable[Point]) -> str:
        return "; ".join(
            words("sheet.index.on", points=", ".join(str(p.number) for p in own), sheet=number)
            for number, own in groupby(points, sheet.__getitem__)
        )

    names = sorted(by_name, key=lambda name: (file_name(0, name), name))  # without accents
    rows = [[words("sheet.index.all"), where(sheet)]]
    rows += [[isolated(name), where(by_name[name])] for name in names]
    pins = [
        Pin("meeting", str(point.number), row.meeting_lon, row.meeting_lat)
        for point in sheet
        for row in point.parties[:1]
    ]
    lines = tables.street_lines[np.concatenate(list(streets.values()))]
    sketch = press.sketcher.sketch(
        [*lines, *(shapely.Point(pin.lon, pin.lat) for pin in pins)],
        MAP_MM[1],
        {"leave": lines},
        pins,
        {"leave": words("sheet.index.key"), "meeting": words("paper.key.meeting")},
    )
    title = words("sheet.index.title", quarter=isolated(quarter))
    grids = [(press.grid("index", street=40, points=60), rows)]
    return press.write_tables(f"{stem}-index", title, [], [words("sheet.index.how")], grids, sketch)


def for_the_public(plan: GeoDataFrame) -> GeoDataFrame:
    hidden = (plan["shelter"] != "") & ~plan["shelter_confirmed"]
    public = plan.assign(unconfirmed=hidden)
    blank = NOWHERE | {"walk_min": np.nan, "travel_min": np.nan, "route_underpass": False}
    for name, nothing in blank.items():
        public.loc[hidden, name] = nothing
    return public.sort_values(["meeting_number", "party"])


def _pages(
    press: Press, title: str, hexes: GeoDataFrame, points: list[Point]
) -> list[dict[str, Any]]:
    words = press.words
    alarms = _alarms(press, hexes, planned=bool(points))
    # If that goes for the whole quarter, it is said once.
    no_shelter = bool(points) and all(row.unconfirmed for each in points for row in each.parties)
    alarms += [words("sheet.fear.no_shelter")] * no_shelter
    by_bus = any(row.mode == "bus" and row.shelter for each in points for row in each.parties)
    if by_bus and press.tables.assessment.plan.schedule.transport[Mode.BUS].more:
        alarms.append(words("sheet.fear.few_buses"))
    reached = (hexes["people_flooded_max"] + hexes["people_cut_off_max"]).max() > 0
    if points:
        keys = ["find", "leave", "others", "never"]
    else:
        keys = ["reached"] if reached else [] if alarms else ["not_reached"]
        keys += ["if_water", "never"]
    lines = [words(f"sheet.{key}") for key in keys]

    def height_mm(
        above: tuple[Point, list[Paragraph]] | None, row: tuple[Point, list[Paragraph]]
    ) -> float:
        point, paragraphs = row
        if above and _apart_m(press, above[0], point) > FARTHEST_NEIGHBOUR_M:
            return np.inf
        texts = [f"{paragraph.lead} {paragraph.text}" for paragraph in paragraphs]
        own_mm = POINT_MM + text_mm(f"{point.place} {point.who}", WIDTH_MM - 2 * INDENT_MM)
        head_mm = own_mm * (above is None or above[0] is not point)
        return head_mm + sum(text_mm(text, DIRECTIONS_MM) for text in texts)

    several = words("sheet.several")
    room_mm, blocks = press.room_mm(title, [*alarms, *lines, several]) - MAP_MM[0], []
    for point in points:
        paragraphs = _paragraphs(press, point.parties, no_shelter)
        if point.way_out is not None:
            if all(row.unconfirmed for row in point.parties):
                paragraphs.append(Paragraph("", words("sheet.indoors")))
            paragraphs += _to_dry_ground(press, point.way_out)
        # A meeting point is parted only if it would not fit on a sheet of its own.
        whole = height_mm(None, (point, paragraphs)) <= room_mm
        blocks += (
            [(point, paragraphs)] if whole else [(point, [paragraph]) for paragraph in paragraphs]
        )
    filled, pages = paginate(blocks, height_mm, room_mm), []
    lines[1:1] = [several] * (len(filled) > 1)
    areas = hexes.geometry.to_numpy()
    unknown = areas[hexes["people_unknown"] > 0]
    for page, spare_mm in filled:
        told = [
            (point, [paragraph for _, paragraphs in own for paragraph in paragraphs])
            for point, own in groupby(page, itemgetter(0))
        ]
        sketch = _sketch(press, areas, unknown, [point for point, _ in told], map_mm(spare_mm))
        pages.append({"alarms": alarms, "lines": lines, "points": told, "sketch": sketch})
    return pages


def _apart_m(press: Press, *points: Point) -> float:
    lon_lat = [(each.parties[0].meeting_lon, each.parties[0].meeting_lat) for each in points]
    xy_m = press.tables.assessment.network.region.roads.in_metres(np.array(lon_lat))
    return float(np.hypot(*np.ptp(xy_m, axis=0)))


def _alarms(press: Press, hexes: GeoDataFrame, planned: bool) -> list[str]:
    """What a sheet must say before anything that could reassure."""
    unknown, cut = hexes["people_unknown"].sum(), hexes["people_without_route"].sum()
    found = [press.words("sheet.not_assessed", people=max(about(unknown), 1))] * int(unknown > 0)
    if cut >= 1:
        found.append(press.words("sheet.without_route", people=about(cut)))
    if not planned and hexes["people_must_leave"].sum() > 0:
        found.append(press.words("sheet.rare"))
    return found


def _point(press: Press, parties: list[Any], everyone: BoolArray) -> Point:
    words, plan, row = press.words, press.tables.assessment.plan, parties[0]
    groups = plan.parties.group[[each.party for each in parties]]
    members = np.flatnonzero(np.isin(plan.groups.member_group, groups))
    streets, site = plan.groups.member_street[members], isinstance(row.site, str)
    who = [words("sheet.order", zone=row.zone, when=press.tables.clock.by(row.order_by_min))]
    if site:
        who.append(words("sheet.site"))
    elif (streets < 0).any():
        who.append(words("sheet.everyone", streets=row.everyone_from))
    else:
        lists = street_lists(press.tables, streets, everyone[members], words("assess.nameless"))
        for key, names in zip(("everyone", "without_floor"), lists, strict=True):
            who += [words(f"sheet.{key}", streets=names)] * bool(names)
    place = row.meeting_point[:1].upper() + row.meeting_point[1:]
    hidden = not site and all(each.unconfirmed and each.mode != "boat" for each in parties)
    no_place = {each.mode for each in parties if not (each.shelter or each.unconfirmed)}
    no_walk = not site and bool(no_place) and not no_place & {"walk", "boat"}
    way_out = _way_out(press, plan.groups.meeting[groups[0]]) if hidden or no_walk else None
    return Point(
        row.meeting_number, place, " ".join(who), parties, members, everyone[members], way_out
    )


def _way_out(press: Press, node: int) -> IntArray | None:
    """None if no way leads to dry ground, or it was not assessed."""
    nearest, unknown = press.tables.assessment.plan.way_out, press.tables.streets["depth_unknown"]
    links = nearest.path(node)
    return None if nearest.goal[node] < 0 or unknown.to_numpy()[links // 2].any() else links


def _to_dry_ground(press: Press, links: IntArray) -> list[Paragraph]:
    words, region = press.words, press.tables.assessment.network.region
    if not (steps := press.guide.steps(links)):
        return [Paragraph("", words("sheet.dry_here"))]
    goal = region.roads.head[links[-1]]
    place = press.guide.place(region.roads.lon_lat[goal], goal)
    way = Paragraph("", f"{words('sheet.walk_out', place=place)} {'; '.join(steps)}.")
    fear = Paragraph("", words("sheet.fear.underpass"), alarm=True)
    return [fear, way] if region.underpass[links // 2].any() else [way]


def _paragraphs(press: Press, parties: list[Any], warned: bool) -> list[Paragraph]:
    """What to fear, then the ways to each shelter. `warned`: that no shelter is confirmed."""
    words = press.words
    by_street = [row for row in parties if row.mode != "boat"]
    fears = {
        "no_route": len(by_street) < len(parties),
        "too_soon": any(row.needs_rescue for row in by_street),
        "no_shelter": not warned and any(row.unconfirmed for row in by_street),
        "underpass": any(row.route_underpass for row in by_street),
        "unknown": any(row.route_unknown for row in by_street),
    }
    paragraphs = [
        Paragraph("", words(f"sheet.fear.{name}"), alarm=True) for name in fears if fears[name]
    ]
    known = sorted((r for r in by_street if not r.unconfirmed), key=lambda r: -r.shelter_number)
    for number, same_shelter in groupby(known, lambda row: row.shelter_number):
        rows = list(same_shelter)
        people = sum(row.people for row in rows)
        by_mode = {row.mode: row for row in rows}
        at_site, bus = isinstance(rows[0].site, str), by_mode.get("bus")
        if bus and not at_site:  # whoever has a car after all can go the bus's way
            by_mode.setdefault("car", bus)
        told = _own_ways(press, {m: by_mode[m] for m in OWN_WAY if m in by_mode}, number > 0)
        if riders := [row for row in rows if row.seats]:
            told += _vehicles(press, riders, "walk" in by_mode)
        elif "walk" not in by_mode:  # so few live here that the plan has them all drive
            told.append(words("sheet.no_bus"))
        lead = ""
        if number:
            shared = any(row.shelter_number != number for row in parties)
            name = {"number": number, "name": isolated(rows[0].shelter), "people": people}
            lead = words("sheet.shelter_shared" if shared else "sheet.shelter", **name)
        elif people:
            key = "some_places" if any(row.shelter_number for row in parties) else "no_place"
            paragraphs.append(Paragraph("", words(f"sheet.fear.{key}", count=people), alarm=True))
            told.insert(0, words("sheet.indoors"))
        paragraphs += [Paragraph(lead, " ".join(told))] * bool(lead or told)
    return paragraphs


def _vehicles(press: Press, riders: list[Any], can_walk: bool) -> list[str]:
    """For the people of one point and one shelter. A time is promised only if it holds."""
    words, assessment = press.words, press.tables.assessment
    schedule, modes = assessment.plan.schedule, [Mode[row.mode.upper()] for row in riders]
    if not riders[0].shelter_number:
        return [words("sheet.no_ride")]
    short = any(schedule.transport[mode].more for mode in modes)
    if isinstance(riders[0].site, str):
        return [words("sheet.site_short" if short else "sheet.fetch_site")]
    if short:
        return [words("sheet.fetch_short")]
    told = [words("sheet.fetch" if can_walk else "sheet.fetch_far")]
    sure = not (is_assumed(assessment, Mode.BUS) or any(row.needs_rescue for row in riders))
    if sure and press.study.timed:
        last_min = max(schedule.last_call_min[row.party] for row in riders)
        when = press.tables.clock.by(-(-last_min // BUS_STEP_MIN) * BUS_STEP_MIN)
        told.append(words("sheet.last_bus", when=when))
    return told


def _own_ways(press: Press, by_mode: dict[str, Any], to_shelter: bool) -> list[str]:
    """On foot and by car. With no shelter to go to, one way out is enough."""
    words, plan, told, before = press.words, press.tables.assessment.plan, [], None
    roads = press.tables.assessment.network.region.roads
    for mode, row in list(by_mode.items())[: None if to_shelter else 1]:
        links = plan.parties.routes.links_of(row.party)
        steps = press.guide.steps(links)
        text = "; ".join(steps) or words("sheet.next_door")
        if steps and steps == before:
            text = words("sheet.same")
        elif mode == "car" and len(steps) > MOST_DRIVING_STEPS:
            far = distance(roads.length_m[links // 2].sum())
            if names := press.guide.main_streets(links, MOST_DRIVING_STREETS):
                text = words("sheet.along", distance=far, streets="; ".join(names))
        key = f"sheet.{mode}" if to_shelter else f"sheet.{mode}_out"
        minutes = max(np.ceil(roads.walk_min[links // 2].sum()), 1)
        if to_shelter or steps:
            told.append(f"{words(key, minutes=minutes, place=row.dry_ground)} {text}.")
        else:
            told.append(words("sheet.dry_here"))
        before = steps
    return told


def _sketch(
    press: Press, areas: Any, unknown: Any, points: list[Point], height_mm: float
) -> Sketch:
    """`areas` are the quarter's hexes, and `unknown` those of them that were not assessed."""
    tables, plan = press.tables, press.tables.assessment.plan
    groups, lines = plan.groups, tables.street_lines
    streets: dict[str, set[int]] = {
        style: set() for style in ("gather", "ground-floor", "leave", "drive", "walk")
    }
    pins, tags, numbers = [], [], set()
    for point in points:
        first = point.parties[0]
        pins.append(Pin("meeting", str(point.number), first.meeting_lon, first.meeting_lat))
        for member, everyone in zip(point.members, point.everyone, strict=True):
            streets["leave" if everyone else "ground-floor"].add(groups.member_street[member])
            streets["gather"].update(groups.member_route.streets_of(member).tolist())
        tags += _tags(press, point)
        numbers |= {row.shelter_number for row in point.parties}
        if point.way_out is not None:
            streets["walk"].update((point.way_out // 2).tolist())
        own = [row for row in point.parties if row.route]
        ways_out = [row for row in own if not row.shelter]
        for row in [row for row in own if row.shelter] + ways_out[:1]:
            style = "walk" if row.mode == "walk" else "drive"
            streets[style].update(plan.parties.routes.streets_of(row.party).tolist())
    layers = {"area": [] if pins else [shapely.coverage_union_all(areas)], "unknown": unknown}
    layers |= {style: lines[sorted(own - {-1})] for style, own in streets.items()}
    shown = [*layers["leave"], *layers["ground-floor"]]
    shown += [shapely.Point(pin.lon, pin.lat) for pin in pins]
    span_m = press.sketcher.span_m
    if shown and span_m(wider := [*shown, *layers["walk"]]) <= WIDEST_FOR_WALKS * span_m(shown):
        shown = wider
    keys = {style: press.words(f"paper.key.{style}") for style in (*layers, "meeting", "shelter")}
    pins += shelter_pins(press.words, tables.shelters[tables.shelters["number"].isin(numbers)])
    return press.sketcher.sketch(shown or areas, height_mm, layers, pins + tags, keys)


def _tags(press: Press, point: Point) -> list[Pin]:
    """The point's number on the longest street of each of its groups, to show whose it is."""
    groups, length_m = press.tables.assessment.plan.groups, press.tables.assessment.network.length_m
    members = point.members[groups.member_street[point.members] >= 0]
    members = members[np.argsort(length_m[groups.member_street[members]], kind="stable")]
    longest = dict(zip(groups.member_group[members], groups.member_street[members], strict=True))
    lines = press.tables.street_lines[list(longest.values())]
    middles = shapely.get_coordinates(shapely.line_interpolate_point(lines, 0.5, normalized=True))
    return [Pin(TAG, str(point.number), lon, lat) for lon, lat in middles]
