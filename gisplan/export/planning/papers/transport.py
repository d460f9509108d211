"""The transport officer's paper, with vehicles and trips, and the list of places to rescue."""

from dataclasses import replace
from typing import Any

import numpy as np
from pandas import DataFrame, concat

from gisplan.evacuation.parties import NO_SITE
from gisplan.export.gis.tables import write_csv
from gisplan.export.planning.assessment.findings import (
    assumed_fleet,
    is_assumed,
    more_vehicles,
    rescue_places,
)
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.press import SPARE_MM, Link, Press
from gisplan.export.planning.phrases import first_few, isolated
from gisplan.export.planning.plan.clock import duration

PLACE = ["zone", "quarter", "site", "meeting_number", "meeting_point", "meeting_lon", "meeting_lat"]
DESTINATIONS_LISTED, SITES_LISTED = 1, 3


def calls_table(tables: Tables, plan: DataFrame) -> DataFrame:
    """The timetable: a row for each stop of each vehicle."""
    calls = concat(
        DataFrame(vars(each.calls)).assign(mode=mode.name.lower())
        for mode, each in tables.assessment.plan.schedule.transport.items()
    )
    calls = calls.merge(
        DataFrame(plan[["party", *PLACE, "shelter_number", "shelter", "dry_ground"]]), on="party"
    )
    calls[["vehicle", "trip"]] += 1
    return calls.sort_values(["mode", "vehicle", "leave_min"], kind="stable")


def write_transport(press: Press, plan: DataFrame) -> Link:
    words, assessment = press.words, press.tables.assessment
    title, calls = words("paper.transport.title"), calls_table(press.tables, plan)
    rows = _trips(press, calls)
    fleet = [
        [
            words(f"paper.mode.{mode.name.lower()}"),
            *map(words.number, (each.people, len(set(each.calls.trip)), each.needed)),
            words("paper.transport.assumed", number=each.on_hand)
            if is_assumed(assessment, mode)
            else words.number(each.on_hand),
            words.number(each.more),
        ]
        for mode, each in assessment.plan.schedule.transport.items()
        if each.people
    ]
    alarms = [words(each) for each in more_vehicles(assessment)]
    lines = [words("paper.transport.none")]
    if fleet:
        how = " ".join([words("paper.transport.how"), *map(words, assumed_fleet(assessment))])
        lines = [how, press.orders(), *_sites(press)]
    vehicles = press.grid("fleet", vehicle=18, people=14, trips=14, needed=20, fleet=20, more=14)
    trips = press.grid(
        "trips", vehicle=11, pick_up=20, destination=37, people=7, trips=7, first=9, last=9
    )
    cells = [_cells(press, row) for row in rows.itertuples()]
    room_mm = press.room_mm(title, [*alarms, *lines, _left_off(press, rows)])
    listed = trips.fitting(cells, room_mm - SPARE_MM - vehicles.height_mm(fleet))
    if len(listed) < len(rows):
        lines.append(_left_off(press, rows.iloc[len(listed) :]))
    link = press.write_tables(
        "papers/transport", title, alarms, lines, [(vehicles, fleet), (trips, listed)]
    )
    for name in ("leave", "arrive"):
        minutes = calls[f"{name}_min"] // 1
        calls[name] = minutes.map({at: press.moment(at) for at in minutes.unique()})
    columns = ["mode", "vehicle", "trip", "leave", *PLACE, "people"]
    columns += ["shelter_number", "shelter", "dry_ground"]
    write_csv(
        press.folder / "papers" / "trips.csv", calls[[*columns, "arrive"]].round({"people": 1})
    )
    return replace(link, table="papers/trips.csv")


def write_rescue(press: Press, plan: DataFrame) -> list[Link]:
    """No paper if nobody needs rescue; else as many pages as it takes to list every place."""
    words = press.words
    rows = [
        [
            str(row.meeting_number),
            isolated(row.quarter),
            row.meeting_point,
            f"{row.meeting_lat:.5f}, {row.meeting_lon:.5f}",
            words.number(row.people),
        ]
        for row in rescue_places(plan).itertuples()
    ]
    if not rows:
        return []
    grid = press.grid("rescue", point=7, quarter=20, where=42, position=22, people=9)
    title, lines = words("paper.rescue.title"), [words("paper.rescue.why"), press.orders()]
    return [press.write_tables("papers/rescue", title, [], lines, [(grid, rows)])]


def _sites(press: Press) -> list[str]:
    """Why the first vehicle leaves a site so long after the order, and if its size is a guess."""
    tables, words = press.tables, press.words
    groups = tables.assessment.plan.groups
    at_site = np.flatnonzero((groups.site != NO_SITE) & (groups.whole_people() > 0))
    sites = tables.sites.iloc[groups.site[at_site]]
    ready_min = dict(zip(sites["kind"], groups.preparation_min[at_site], strict=True))
    times = [f"{words(f'land.site.{k}')} {words(duration(m))}" for k, m in ready_min.items()]
    lines = [words("paper.transport.ready", times="; ".join(times))] * bool(times)
    guessed = groups.site[at_site][sites["capacity"].isna() | sites["assumed"]]
    names = first_few((tables.site_name(site, words) for site in guessed), SITES_LISTED, words)
    return lines + [words("paper.transport.guessed", names=names)] * bool(names)


def _trips(press: Press, calls: DataFrame) -> DataFrame:
    """A row for each site or quarter: ambulances, then boats, then buses; the most people first.

    A trip that calls at several of them counts where it takes most people on.
    """
    words = press.words
    to = [
        f"{words('paper.shelter_code', number=row.shelter_number)} {isolated(row.shelter)}"
        if row.shelter_number
        else words("paper.transport.dry_ground", place=row.dry_ground)
        for row in calls.itertuples()
    ]
    at_site = calls["site"].notna()
    origin = calls["meeting_point"].where(at_site, calls["quarter"].map(isolated))
    calls = calls.assign(to=to, origin=origin, bus=calls["mode"] == "bus")
    calls = calls.sort_values("people", ascending=False, kind="stable")
    calls["counted"] = ~calls.duplicated(["mode", "trip"])
    rows = calls.groupby(["bus", "mode", "origin"], as_index=False).agg(
        people=("people", "sum"),
        trips=("counted", "sum"),
        first=("leave_min", "min"),
        last=("arrive_min", "max"),
        to=("to", "unique"),
    )
    return rows.sort_values(["bus", "mode", "people"], ascending=[True, True, False], kind="stable")


def _cells(press: Press, row: Any) -> list[str]:
    words = press.words
    return [
        words(f"paper.mode.{row.mode}"),
        row.origin,
        first_few(row.to, DESTINATIONS_LISTED, words),
        words.number(round(row.people)),
        words.number(row.trips) if row.trips else words("paper.transport.shared"),
        press.moment(row.first),
        press.moment(row.last),
    ]


def _left_off(press: Press, rows: DataFrame) -> str:
    people, trips = round(rows["people"].sum()), int(rows["trips"].sum())
    return press.words("paper.transport.left_off", people=people, trips=trips)
