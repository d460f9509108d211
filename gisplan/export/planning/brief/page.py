"""The brief: one page for a phone, its layers, and each zone's alert."""

import math
from pathlib import Path
from typing import Any

from geopandas import GeoDataFrame
from pandas import DataFrame

from gisplan.export.defences import defence_findings, summary_over_storms
from gisplan.export.frame.page import render_page, write_page
from gisplan.export.gis.results import write_gis
from gisplan.export.planning import caveats
from gisplan.export.planning.assessment import advice
from gisplan.export.planning.assessment.layers import assessment_layers
from gisplan.export.planning.assessment.summary import fleet_summary, over_storms, records
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.brief.alerts import draft_alert, own_areas
from gisplan.export.planning.brief.instructions import (
    departures,
    instruction,
    upper_floors_stay,
    with_changes,
)
from gisplan.export.planning.papers.mayor import zones_sketch
from gisplan.export.planning.papers.police import road_blocks
from gisplan.export.planning.phrases import about, first_few, isolated, listed
from gisplan.export.planning.plan.itineraries import plan_table, shelter_names
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.planning.forecast import Forecast, top_level_m
from gisplan.planning.plan.zones import zone_name

LAYERS = "shelters", "road_blocks", "plan", "zones", "streets", "defences", "defence_points"
MAP_MM, MAP_WIDTH = 72, 400
QUARTERS_NAMED = SCHOOLS_NAMED = 3
ROADS_FIRST = 5  # with the line after them, as many as the page shows unfolded


def write_brief(
    folder: Path, forecast: Forecast, words: Catalogue, on_clock: bool
) -> dict[str, Any]:
    """Write the page, layers and alerts, and return the summary's content."""
    assessment = forecast.assessment
    study, storms, tables = assessment.study, assessment.storms, Tables(assessment, on_clock)
    plan, blocks = with_changes(forecast, plan_table(tables, words)), road_blocks(tables, words)
    title = words("brief.title", name=isolated(study.district.name))
    shelters = _shelters(tables, words)
    stranded, leave = float(assessment.stranded_with_plan.max()), storms["must_leave"].max()
    sent = int(assessment.plan.parties.everyone.sum())
    tried = message("brief.tried", count=len(forecast.storms), all=len(study.storms))
    told = caveats.assumptions(study, words, tried, caveats.people_counted(study))
    by_topic = {
        "zones": _orders(forecast, tables, plan, words),
        "rescue": _rescue(plan, words),
        "sites": _sites(tables, plan, words),
        "sheets": _sheets(tables, plan, words) if forecast.standing else [],
        "roads": _roads(tables, blocks, words),
        "shelters": _shelter_lines(tables, shelters, words),
        "transport": _vehicles(tables, plan, words),
        "changes": [words(each) for each in _changes(forecast, tables)],
    }
    zones = tables.zones.drop(columns=["geometry", *tables.zones.filter(like="trigger_")])
    zones["order_by"] = [words(tables.clock.short(minute)) for minute in zones["order_by_min"]]
    worst = {"leave": about(leave), "stranded": about(stranded)}
    said = [message("brief.worst", **worst)] * (worst["leave"] > 0) + _level_too_low(tables)
    said += advice.not_cleared(assessment.plan.zones)
    if sent > advice.WIDER_THAN_A_STORM * leave:
        said.append(message(f"brief.{'whole' if forecast.standing else 'any_storm'}", people=sent))
    said.append(_what_was_run(forecast))
    said += [tables.clock.note] * (len(zones) + len(blocks) > 0)
    lines = assessment.tally.defences, assessment.network.district.defences
    defences = summary_over_storms(*lines, words, assessment.study.clock)
    summary = {
        "headline": words(_headline(tables)),
        "findings": [*map(words, said), *defence_findings(defences, words)],
        "defences": defences,
        "advice": {topic: lines for topic, lines in by_topic.items() if lines},
        "storms": len(storms),
        "people": {
            n: over_storms(storms[n]) for n in ("flooded", "cut_off", "must_leave", "unknown")
        },
        "stranded": round(stranded, 1),
        "zones": records(zones),
        "road_blocks": records(blocks.drop(columns="geometry")),
        "shelters": records(shelters),
        "fleet": fleet_summary(assessment),
        "alerts": _write_alerts(folder, forecast, tables, plan, words),
        **told,
    }
    stored = plan.drop(columns=["on_sheet", *["change"] * (not forecast.standing)])
    layers = [each for each in assessment_layers(tables, stored, blocks) if each.name in LAYERS]
    write_gis(folder, title, layers, words, notes=told["assumptions"])
    html = render_page(
        "export/planning/brief/brief.html",
        words,
        title=title,
        styles=["export/planning/papers/sketch.css", "export/planning/brief/brief.css"],
        stamp=caveats.stamp(study, words),
        summary=summary,
        sketch=zones_sketch(tables, words, MAP_MM, MAP_WIDTH, shelters=0),
        warnings=[words(each) for each in caveats.warnings(study, storms["unknown"].max())],
        credits=study.district.credits,
    )
    write_page(folder / "brief.html", html)
    return summary


def _headline(tables: Tables) -> Message:
    zones, storms = tables.zones, tables.assessment.storms
    if len(zones):
        when, names = tables.clock.by(zones["order_by_min"].min()), ", ".join(zones["zone"])
        return message("brief.headline.order", count=len(zones), zones=names, when=when)
    if unknown := about(storms["unknown"].max()):
        return message("brief.headline.unknown", people=unknown)
    affected = about(storms["affected"].max())
    if not affected and _level_too_low(tables):
        return message("brief.headline.datum")
    return message(f"brief.headline.{'upstairs' if affected else 'none'}", people=affected)


def _level_too_low(tables: Tables) -> list[Message]:
    """A level on the wrong datum floods nothing, which must not read as an all-clear."""
    notes = tables.assessment.study.solver_notes
    return [note for note in notes if note.key == "water.level_too_low"]


def _what_was_run(forecast: Forecast) -> Message:
    study = forecast.assessment.study
    if len({str(storm.title) for storm in study.storms}) == 1:
        return message("brief.forecast", title=study.storms[0].title)
    ends = {"low": _size(forecast, 0), "high": _size(forecast, len(forecast.storms) - 1)}
    return message("brief.members", count=len(forecast.storms), all=len(study.storms), **ends)


def _quarters(plan: DataFrame, zone: str) -> list[str]:
    people = plan[plan["zone"] == zone].groupby("quarter")["people"].sum()
    return list(people.sort_values(ascending=False, kind="stable").index)


def _orders(forecast: Forecast, tables: Tables, plan: DataFrame, words: Catalogue) -> list[str]:
    outside = zone_name(len(forecast.standing.triggers)) if forecast.standing else None
    lines = []
    for zone, own in zip(tables.zones.itertuples(), tables.assessment.plan.zones, strict=True):
        quarters, sites = _quarters(plan, zone.zone), plan["site"][plan["zone"] == zone.zone]
        line = words(
            "brief.order",
            zone=zone.zone,
            when=tables.clock.by(zone.order_by_min),
            count=zone.people_added,
            quarters=first_few(quarters, QUARTERS_NAMED, words),
        )
        more = [words("brief.left", people=own.left)] * (not own.cleared)
        if own.cleared and tables.clock.timed:
            waits = plan["seats"][(plan["zone"] == zone.zone) & (plan["shelter"] == "")].any()
            when = tables.clock.by(own.in_by_min)
            more.append(words("brief.clear_if" if waits else "brief.clear", when=when))
        more += [words("brief.outside")] * (zone.zone == outside)
        more += [words("brief.sites")] * int(sites.notna().any())
        lines.append(" ".join([line, *more]))
    if lines and all(zone.cleared for zone in tables.assessment.plan.zones):
        lines.append(" ".join(map(words, advice.clearing(tables))))
    return lines


def _position(lon: float, lat: float) -> str:
    """As a phone's map takes it, in any language."""
    return f"{lat:.5f}, {lon:.5f}"


def _rescue(plan: DataFrame, words: Catalogue) -> list[str]:
    return [
        words(
            "brief.rescue",
            quarter=isolated(row.quarter),
            place=row.meeting_point,
            position=_position(row.meeting_lon, row.meeting_lat),
            people=row.people,
        )
        for row in advice.rescue_places(plan).itertuples()
    ]


def _sites(tables: Tables, plan: DataFrame, words: Catalogue) -> list[str]:
    """Those that are emptied, flood or lose road access; hospitals first, and schools last."""
    parties, lines, schools = tables.assessment.plan.parties, [], []
    site = parties.groups.site[parties.group[plan["party"]]]
    for row in tables.facilities.sort_values("rank", kind="stable").itertuples():
        own, said = plan[site == row.Index], []
        floods, cut_off = row.flooded_probability > 0, row.no_vehicle_probability > 0
        if own.empty and not floods and not cut_off:
            continue
        name = tables.site_name(row.Index, words)
        if own.empty and row.kind == "school":
            schools.append(name)
            continue
        if len(own):
            lacking = own["people"][own["shelter"] == ""].sum()
            said += [words("brief.site.leaves", zone=own["zone"].min(), people=own["people"].sum())]
            said += [words("brief.site.no_place", people=lacking)] * int(lacking > 0)
        else:
            said += [words(f"brief.site.{'floods' if floods else 'cut_off'}")]
        said += [words("brief.site.hospital")] * (row.kind == "hospital")
        position = _position(row.geometry.x, row.geometry.y)
        lines.append(f"{isolated(name)} ({position}). {' '.join(said)}")
    names = first_few(schools, SCHOOLS_NAMED, words)
    return lines + [words("brief.site.schools", count=len(schools), names=names)] * bool(schools)


def _sheets(tables: Tables, plan: DataFrame, words: Catalogue) -> list[str]:
    """Where the standing plan's sheets do not hold, or that they all do."""
    lines, added = departures(tables, plan, words, public=False), plan[plan["change"] == "added"]
    people = added["people"] + added["to_friends"]
    if more := people[added["on_sheet"]].sum():
        lines.append(words("brief.differs.more", people=more))
    if new := people[~added["on_sheet"]].sum():
        first = str(added["meeting_number"][~added["on_sheet"]].min())
        lines.append(words("brief.differs.new", people=new, first=first))
    return lines or [words("brief.differs.none")] * (len(plan) > 0)


def _roads(tables: Tables, blocks: GeoDataFrame, words: Catalogue) -> list[str]:
    """Underpasses, then streets that have a name, then the rest; each by time."""
    other = blocks["structure"] != "underpass"
    blocks = blocks.assign(standing=other * (1 + (blocks["name"] == "")))
    lines = [
        words(
            "brief.road",
            name=advice.street_name(row.name, row.structure, words),
            quarter=isolated(row.quarter),
            place=row.place,
            position=_position(row.lon, row.lat),
            when=tables.clock.by(row.first_close_min),
        )
        for row in blocks.sort_values(["standing", "first_close_min"], kind="stable").itertuples()
    ]
    if len(nameless := blocks[blocks["standing"] == 2]) not in (0, len(blocks)):
        when = tables.clock.by(nameless["first_close_min"].min())
        said = words("brief.nameless", count=len(nameless), when=when)
        lines.insert(min(len(blocks) - len(nameless), ROADS_FIRST), said)
    return [line[0].upper() + line[1:] for line in lines]


def _shelters(tables: Tables, words: Catalogue) -> DataFrame:
    """Those to which people are sent, and those of the user's own that flood."""
    shelters = tables.shelters.assign(name=shelter_names(tables, words))
    shelters["cut_off"] = shelters["no_vehicle_probability"] > 0
    shown = shelters[(shelters["planned"] > 0) | (shelters["confirmed"] & ~shelters["usable"])]
    shown = shown.sort_values(
        ["usable", "cut_off", "planned"], ascending=[True, False, False], kind="stable"
    )
    fields = ["number", "name", "planned", "capacity", "usable", "confirmed", "cut_off"]
    return DataFrame(shown[fields])


def _shelter_lines(tables: Tables, shelters: DataFrame, words: Catalogue) -> list[str]:
    lacking = tables.assessment.plan.without_place
    lines = [words("brief.shelter.lacking", people=lacking)] * (lacking > 0)
    for row in records(shelters):
        key = "floods" if not row["usable"] else "open" if row["confirmed"] else "candidate"
        said = [words(f"brief.shelter.{key}", **row | {"name": isolated(row["name"])})]
        said += [words("brief.shelter.cut_off")] * (row["usable"] and row["cut_off"])
        lines.append(" ".join(said))
    return lines


def _vehicles(tables: Tables, plan: DataFrame, words: Catalogue) -> list[str]:
    assessment = tables.assessment
    lines = [
        words(f"brief.fleet.{mode.name.lower()}", **advice.fleet(assessment, mode))
        for mode, each in assessment.plan.schedule.transport.items()
        if each.people
    ]
    lines += filter(None, [" ".join(map(words, advice.more_vehicles(assessment)))])
    if seats := advice.seats_with_no_place(plan):
        lines.append(words("brief.fleet.no_place", people=seats))
    return lines + [words(each) for each in advice.assumed_fleet(assessment)]


def _size(forecast: Forecast, rank: int) -> Message:
    """A storm in the forecast's own terms."""
    level_m = top_level_m(forecast.assessment.study, forecast.storms[rank])
    rain_mm = round(forecast.assessment.given[rank].rain_mm)
    if math.isnan(level_m):
        return message(f"brief.size.{'rain' if rain_mm else 'flood'}", mm=rain_mm, number=rank + 1)
    return message(f"brief.size.{'both' if rain_mm else 'level'}", mm=rain_mm, level_m=level_m)


def _changes(forecast: Forecast, tables: Tables) -> list[Message]:
    leave, found = forecast.assessment.storms["must_leave"].map(about).tolist(), []
    if len(leave) > 1 and any(leave):
        ends = {"low": _size(forecast, 0), "high": _size(forecast, len(leave) - 1)}
        found.append(message("brief.change.range", **ends, least=leave[0], most=leave[-1]))
    for zone, first in zip(tables.zones["zone"], forecast.first_needed, strict=True):
        if first:
            found.append(message("brief.change.wait", zone=zone, size=_size(forecast, first - 1)))
        elif len(leave) > 1:
            found.append(message("brief.change.anyway", zone=zone))
    found.append(message("brief.change.worse"))
    return found + [message("brief.change.late")] * (len(tables.zones) > 0)


def _write_alerts(
    folder: Path, forecast: Forecast, tables: Tables, plan: DataFrame, words: Catalogue
) -> list[str]:
    """Each covers its zone without those before it, so that a place gets one alert."""
    study, zones, files = forecast.assessment.study, tables.zones, []
    for zone, area, first in zip(
        zones["zone"], own_areas(list(zones.geometry)), forecast.first_needed, strict=True
    ):
        rows = plan[plan["zone"] == zone]
        values = {"zone": zone, "name": isolated(study.district.name)}
        who = "some" if upper_floors_stay(tables, rows) else "all"
        when = tables.clock.by(rows["order_by_min"].min())
        texts = {
            "note": words("brief.alert.note", when=when),
            "event": words("brief.alert.event"),
            "headline": words(f"brief.alert.headline.{who}", **values),
            "description": words("brief.alert.description", **values),
            "instruction": instruction(forecast, tables, rows, words),
            "areaDesc": words("brief.alert.area", **values, quarters=listed(_quarters(plan, zone))),
        }
        files.append(f"alerts/zone-{zone}.xml")
        (folder / "alerts").mkdir(exist_ok=True)
        likely = first < len(forecast.storms) / 2
        (folder / files[-1]).write_bytes(draft_alert(texts, words.lang, area, likely))
    return files
